"""Encode text quickly, with exactly the engine's IDs.

A long text is cut into words at its seams. The engine sees each distinct word once, in groups
spread over all cores, and array operations put the result back in order.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tokviz import limits
from tokviz.columns import ByteColumn, Ints, offsets_of, ranges, starts_character
from tokviz.engines.base import Engine
from tokviz.engines.seams import Seams
from tokviz.errors import TokvizError
from tokviz.spans import repair_spans, spans_of_bytes

# Below this many characters, cutting costs more than it saves.
SHORT_TEXT = 4_000
# Bytes of words in one call to the engine.
GROUP_BYTES = 4_000
# Characters worked on at a time. Larger parts repeat more words, and take more memory.
PART_CHARACTERS = 4_000_000


class Part(NamedTuple):
    """A stretch of a text that can be encoded on its own."""

    text: str
    # Whether it follows a seam, rather than starting the text.
    continues: bool = False


class Encoded(NamedTuple):
    ids: Ints
    starts: Ints
    ends: Ints
    # Whether the tokens spell the text byte for byte, apart from a space put before it.
    verbatim: bool


class _Words(NamedTuple):
    """The tokens of consecutive words, with spans into those words laid end to end."""

    tokens: Encoded
    counts: Ints


def cut_into_parts(engine: Engine, pieces: Iterable[str]) -> Iterator[Part]:
    """Regroup a text that arrives in arbitrary `pieces` into parts that end at seams."""
    held: list[str] = []
    size, continues = 0, False
    for piece in pieces:
        for start in range(0, len(piece), PART_CHARACTERS):
            latest = piece[start : start + PART_CHARACTERS]
            size += len(latest)
            if size > PART_CHARACTERS and engine.seams and (seam := engine.seams.last(latest)):
                yield Part("".join([*held, latest[:seam]]), continues)
                held, latest, continues = [], latest[seam:], True
                size = len(latest)
            held.append(latest)
            if size > limits.UNCUT_TEXT_CHARACTERS:
                raise TokvizError(
                    f"The text runs for over {limits.UNCUT_TEXT_CHARACTERS:,} characters with no "
                    "place where this tokenizer is known to be safe to cut. Split it into files."
                )
    yield Part("".join(held), continues)


def utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise TokvizError(
            f"The text holds a lone surrogate, U+{ord(text[error.start]):04X}, at character "
            f"{error.start:,}. That is half of a character: remove it, or decode the source again."
        ) from None


def encode_ids(engine: Engine, part: Part, parse_special: bool) -> Ints:
    data = utf8(part.text)
    if _is_plain(engine, part):
        return engine.encode([part.text], parse_special)[0]
    _, order, found = _encode_distinct(engine, data, part.continues, parse_special)
    return found.tokens.ids[ranges(offsets_of(found.counts)[order], found.counts[order])]


def count_ids(engine: Engine, part: Part, parse_special: bool) -> int:
    if _is_plain(engine, part):
        return len(encode_ids(engine, part, parse_special))
    _, order, found = _encode_distinct(engine, utf8(part.text), part.continues, parse_special)
    return int(found.counts[order].sum())


def encode_spans(engine: Engine, part: Part, parse_special: bool) -> Encoded:
    data = utf8(part.text)
    if _is_plain(engine, part):
        whole = ByteColumn(data, np.array([0, len(data)]))
        return _encode_groups(engine, [whole], [""], parse_special)[0].tokens
    words, order, found = _encode_distinct(engine, data, part.continues, parse_special)
    counts = found.counts[order]
    picked = ranges(offsets_of(found.counts)[order], counts)
    word_starts, word_ends = spans_of_bytes(words.data, words.offsets)
    shifts = np.repeat(
        offsets_of((word_ends - word_starts)[order])[:-1] - word_starts[order], counts
    )
    ids, starts, ends, verbatim = found.tokens
    return Encoded(ids[picked], starts[picked] + shifts, ends[picked] + shifts, verbatim)


def join_encoded(results: list[Encoded], lengths: list[int]) -> Encoded:
    """The tokens of consecutive texts, given each text's length in characters."""
    if len(results) == 1:
        return results[0]
    shifts = np.repeat(offsets_of(np.array(lengths))[:-1], [len(r.ids) for r in results])
    return Encoded(
        np.concatenate([result.ids for result in results]),
        np.concatenate([result.starts for result in results]) + shifts,
        np.concatenate([result.ends for result in results]) + shifts,
        all(result.verbatim for result in results),
    )


def _is_plain(engine: Engine, part: Part) -> bool:
    return not part.continues and (len(part.text) < SHORT_TEXT or engine.seams is None)


def _word_bounds(seams: Seams, data: bytes) -> Ints:
    bounds = np.concatenate([[0], seams.spaces(data), [len(data)]])
    # Text without spaces is cut too, so that it still spreads over the cores.
    extra = []
    for index in np.flatnonzero(np.diff(bounds) > GROUP_BYTES).tolist():
        position = bounds[index]
        word, start = data[position : bounds[index + 1]].decode(), 0
        while match := seams.pattern.search(word, start + GROUP_BYTES // 4 + 1):
            position += len(word[start : match.start()].encode())
            extra.append(position)
            start = match.start()
    return np.insert(bounds, bounds.searchsorted(extra), extra) if extra else bounds


def _encode_distinct(
    engine: Engine, data: bytes, continues: bool, parse_special: bool
) -> tuple[ByteColumn, Ints, _Words]:
    """A text's distinct words, their order in the text, and their tokens."""
    assert engine.seams is not None
    bounds = _word_bounds(engine.seams, data)
    # The first word stays apart, since the start of a text can be tokenized differently.
    # The last may end in anything, but then it is also the last distinct word.
    later, order = ByteColumn(data, bounds[1:]).distinct()
    words = ByteColumn(data[: bounds[1]] + later.data, np.append(0, later.offsets + bounds[1]))
    order = np.append(0, order + 1)

    # Any word can be followed by one that starts with a space. Other words start a group.
    starts_group = np.diff(words.offsets[:-1] // GROUP_BYTES, prepend=-1) > 0
    cuts = [*np.flatnonzero(starts_group | (words.first_bytes != 0x20)).tolist(), len(words)]
    groups = []
    for first, stop in pairwise(cuts):
        offsets = words.offsets[first : stop + 1]
        groups.append(ByteColumn(words.data[offsets[0] : offsets[-1]], offsets - offsets[0]))
    lead_ins = [engine.seams.lead_in] * len(groups)
    if not continues:
        lead_ins[0] = ""
    found = _encode_groups(engine, groups, lead_ins, parse_special)
    lengths = [int(starts_character(group.data).sum()) for group in groups]
    tokens = join_encoded([group.tokens for group in found], lengths)
    return words, order, _Words(tokens, np.concatenate([group.counts for group in found]))


def _encode_groups(
    engine: Engine, groups: list[ByteColumn], lead_ins: list[str], parse_special: bool
) -> list[_Words]:
    """Encode each group of words, whose first word follows its lead-in."""
    dropped = {lead: len(engine.encode([lead], False)[0]) if lead else 0 for lead in {*lead_ins}}
    found: list[_Words | None] = [None] * len(groups)
    if engine.spells_text:
        texts = [lead + group.data.decode() for lead, group in zip(lead_ins, groups, strict=True)]
        for index, ids in enumerate(engine.encode(texts, parse_special)):
            found[index] = _measure(engine, groups[index], ids[dropped[lead_ins[index]] :])
    return [
        words or _locate(engine, group, lead_in, parse_special)
        for words, group, lead_in in zip(found, groups, lead_ins, strict=True)
    ]


def _measure(engine: Engine, group: ByteColumn, ids: Ints) -> _Words | None:
    """Spans as a running sum of the tokens' lengths, if the tokens spell the words."""
    spellings = engine.entries.spellings
    spelled = spellings.join(ids)
    if spelled not in (group.data, b" " + group.data):
        return None
    bounds = offsets_of(spellings.lengths[ids])
    if len(spelled) > len(group.data):
        bounds[1:] -= 1
    counts = np.diff(bounds[:-1].searchsorted(group.offsets))
    return _Words(Encoded(ids, *spans_of_bytes(group.data, bounds), verbatim=True), counts)


def _locate(engine: Engine, group: ByteColumn, first_lead_in: str, parse_special: bool) -> _Words:
    """Spans from the engine's offsets. Words go in one by one, so that no ID depends on those."""
    words = [word.decode() for word in group.to_list()]
    lead_in = engine.seams.lead_in if len(words) > 1 and engine.seams else first_lead_in
    leads = [first_lead_in, *[lead_in] * (len(words) - 1)]
    ids, starts, ends, counts = engine.locate(list(map(str.__add__, leads, words)), parse_special)
    word_starts = offsets_of(np.fromiter(map(len, words), np.int64, len(words)))[:-1]
    if lead_in:
        has_lead = np.array(leads) != ""
        dropped = has_lead * len(engine.encode([lead_in], False)[0])
        kept = ranges(offsets_of(counts)[:-1] + dropped, counts - dropped)
        ids, starts, ends, counts = ids[kept], starts[kept], ends[kept], counts - dropped
        word_starts -= has_lead * len(lead_in)
    shifts = np.repeat(word_starts, counts)
    spans = repair_spans(
        "".join(words), ids, starts + shifts, ends + shifts, engine.entries.spellings
    )
    return _Words(Encoded(ids, *spans, verbatim=False), counts)
