"""Text that one tokenizer loses, or that spells its special tokens or a known glitch token."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from tokviz.analysis.lint.faults import Edits, Fault, FaultKind
from tokviz.analysis.lint.savings import Meter, lead_in, window
from tokviz.analysis.lint.sheet import STEP, Sheet, Trait, runs_of, trait_of
from tokviz.columns import Ints, ranges
from tokviz.core.fast.spans import IS_WHITESPACE
from tokviz.core.rows import Rows
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import Kind, any_of


@cache
def known_glitches() -> dict[tuple[int, str], str]:
    """For an ID and its spelling, which together tell the vocabulary, the models it upsets."""
    listed = tomllib.loads(Path(__file__).with_name("known_glitches.toml").read_text("utf-8"))
    return {(id_, text): models for models in listed for text, id_ in listed[models].items()}


def _marked(kind: FaultKind, starts: Ints | list[int], ends: Ints, of: str) -> Fault:
    return Fault(kind, Edits.of(starts, ends), of, is_fixable=False)


def _lost_alone(tokenizer: Tokenizer, alphabet: str) -> tuple[str, bool]:
    """The characters that make no difference to the IDs, and whether any becomes unknown."""
    if tokenizer.engine.lossless:
        return "", False
    tried, bare = tokenizer.encode_rows([f"a {c}a" for c in alphabet]), tokenizer.encode("a a")
    alike = np.flatnonzero(tried.counts == len(bare)).tolist()
    vanishing = "".join(alphabet[at] for at in alike if np.array_equal(tried[at], bare))
    return vanishing, bool((tokenizer.vocabulary.kinds[tried.ids] == Kind.UNKNOWN).any())


def _has_bytes(tokenizer: Tokenizer) -> bool:
    return tokenizer.engine.byte_level or bool((tokenizer.vocabulary.kinds == Kind.BYTE).any())


def _uncovered(sheet: Sheet, starts: Ints, ends: Ints) -> Iterator[Ints]:
    """The places that no token spans, other than whitespace."""
    reached = 0
    for first in range(0, len(starts), STEP):
        covered = np.maximum.accumulate(np.append([reached], ends[first : first + STEP]))
        places = ranges(covered[:-1], np.maximum(starts[first : first + STEP] - covered[:-1], 0))
        yield places[~IS_WHITESPACE[sheet.points[places]]]
        reached = covered[-1]
    yield np.arange(reached, len(sheet.text))


def _losses(sheet: Sheet, meter: Meter, rows: Rows, vanishing: str) -> Iterator[Fault]:
    tokenizer = meter.tokenizer
    shifts = sheet.starts.repeat(rows.counts) if len(sheet.starts) > 1 else int(sheet.starts[0])
    starts, ends = rows.starts + shifts, rows.ends + shifts
    unknown = np.flatnonzero((tokenizer.vocabulary.kinds == Kind.UNKNOWN)[rows.ids])
    if meter.parse_special:  # A typed [UNK] is then no loss.
        spelled = [sheet.text[starts[i] : ends[i]] in tokenizer.engine.specials for i in unknown]
        unknown = unknown[~np.array(spelled, bool)]
    dropped = np.concatenate([*_uncovered(sheet, starts, ends)])
    # A token can also close over a character that was dropped.
    if seen := [ord(c) for c in vanishing if not c.isspace() and trait_of(c) != Trait.INVISIBLE]:
        dropped = np.union1d(dropped, np.flatnonzero(np.isin(sheet.points, seen)))
    lost = {
        FaultKind.UNKNOWN: ranges(starts[unknown], ends[unknown] - starts[unknown]),
        FaultKind.DROPPED: dropped,
    }
    for kind, places in lost.items():
        # Invisible characters have findings of their own, or are none of the text's substance.
        places = places[~IS_WHITESPACE[sheet.points[places]]]
        if len(places := places[sheet.traits[places] != Trait.INVISIBLE]):
            yield _marked(kind, *runs_of(places), "")


def _specials(sheet: Sheet, tokenizer: Tokenizer) -> Iterator[Fault]:
    engine = tokenizer.engine
    found: dict[str, list[int]] = {}
    # Some vocabularies have a thousand, which would all be tried at every bracket.
    openings = re.compile(
        any_of({spelling[:3] for spelling in engine.specials if spelling.strip()})
    )
    end = 0
    while opening := openings.search(sheet.text, end):
        end = opening.start() + 1
        if (match := engine.special_pattern.match(sheet.text, opening.start())) and match[0]:
            found.setdefault(match[0], []).append(match.start())
            end = match.end()
    for spelling, starts in found.items():
        yield _marked(FaultKind.SPECIAL, starts, np.array(starts) + len(spelling), spelling)


def _glitches(sheet: Sheet, tokenizer: Tokenizer, ids: Ints) -> Iterator[Fault]:
    present = np.zeros(1 + max(int(ids.max(initial=0)), max(known_glitches())[0]), bool)
    present[ids] = True
    for id_, spelling in known_glitches():
        if not present[id_] or tokenizer.vocabulary.text(id_) != spelling:
            continue
        # Its spelling can also be part of a longer token, so each place is encoded.
        word = spelling.lstrip()
        starts = np.array([m.start() for m in re.finditer(re.escape(word), sheet.text)], np.int64)
        owners = sheet.owners(starts)
        excerpts, places = [], []
        for owner, start in zip(
            owners.tolist(), (starts - sheet.starts[owners]).tolist(), strict=True
        ):
            text = sheet.texts[owner]
            left, right = window(tokenizer, text, start, start + len(word))
            excerpts.append(lead_in(tokenizer, left) + text[left:right])
            places.append(len(excerpts[-1]) - (right - start) + len(word))
        tokens = {excerpt: tokenizer.tokenize(excerpt) for excerpt in set(excerpts)}
        ends = {excerpt: set(t.ends[t.ids == id_].tolist()) for excerpt, t in tokens.items()}
        is_token = [end in ends[excerpt] for excerpt, end in zip(excerpts, places, strict=True)]
        if len(starts := starts[np.array(is_token, bool)]):
            yield _marked(FaultKind.GLITCH, starts, starts + len(word), spelling)


def glitch_models(tokenizer: Tokenizer, spelling: str) -> str:
    vocabulary = tokenizer.vocabulary
    return next(
        models
        for (id_, text), models in known_glitches().items()
        if text == spelling and id_ < len(vocabulary.kinds) and vocabulary.text(id_) == text
    )


def trouble_faults(sheet: Sheet, meter: Meter) -> Iterator[Fault]:
    """This encodes the texts, and leaves their counts with `meter`."""
    tokenizer = meter.tokenizer
    # With bytes to fall back on, only single characters can be lost, and spans are slow to find.
    vanishing, has_unknowns = _lost_alone(tokenizer, sheet.alphabet)
    may_lose = bool(vanishing) or has_unknowns or not _has_bytes(tokenizer)
    rows = tokenizer.encode_rows(sheet.texts, parse_special=meter.parse_special, spans=may_lose)
    meter.counts.update(zip(sheet.texts, rows.counts.tolist(), strict=True))
    if may_lose:
        yield from _losses(sheet, meter, rows, vanishing)
    if not meter.parse_special:
        yield from _specials(sheet, tokenizer)
    yield from _glitches(sheet, tokenizer, rows.ids)
