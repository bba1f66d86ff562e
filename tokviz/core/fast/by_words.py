"""Encode text quickly, with exactly the engine's IDs.

The engine sees each distinct word of a long text once, in groups spread over all cores, and
array operations put the result back in order.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tokviz.columns import ByteColumn, Flags, Ints, offsets_of, ranges
from tokviz.core.fast.parts import PART_BYTES, Part, in_order, size_of
from tokviz.core.fast.spans import repair_spans, spans_of_bytes
from tokviz.core.fast.words import Words, cut_into_words, group_bounds
from tokviz.engines.base import Engine

# Below this many characters, cutting costs more than it saves.
SHORT_TEXT = 4_000


class Encoded(NamedTuple):
    ids: Ints
    starts: Ints
    ends: Ints
    # Whether the tokens spell the text byte for byte, apart from a space put before it.
    verbatim: bool


class WordTokens(NamedTuple):
    """The tokens of distinct words, end to end."""

    ids: Ints
    counts: Ints
    # Each token's start and end in its word, in characters. Empty unless spans were asked for.
    spans: Ints
    verbatim: bool

    def of(self, order: Ints) -> Ints:
        """Indices of the tokens of these words, in turn."""
        return ranges(offsets_of(self.counts)[order], self.counts[order])


def encode_ids(engine: Engine, part: Part, parse_special: bool) -> Ints:
    if _is_plain(engine, part):
        return engine.encode([part.text], parse_special)[0]
    words = cut_into_words(engine.seams, [part])
    found = encode_words(engine, words, parse_special, spans=False)
    return found.ids[found.of(words.order)]


def count_ids(engine: Engine, part: Part, parse_special: bool) -> int:
    if _is_plain(engine, part):
        return len(encode_ids(engine, part, parse_special))
    words = cut_into_words(engine.seams, [part])
    return int(encode_words(engine, words, parse_special, spans=False).counts[words.order].sum())


def encode_spans(engine: Engine, part: Part, parse_special: bool) -> Encoded:
    if _is_plain(engine, part):
        return _encode_whole(engine, part.text, parse_special)
    words = cut_into_words(engine.seams, [part])
    found = encode_words(engine, words, parse_special, spans=True)
    picked = found.of(words.order)
    word_starts = offsets_of(np.diff(words.distinct.character_offsets)[words.order])[:-1]
    shifts = np.repeat(word_starts, found.counts[words.order])
    starts, ends = (span[picked] + shifts for span in found.spans)
    return Encoded(found.ids[picked], starts, ends, found.verbatim)


def encode_rows(
    engine: Engine, texts: list[str], parse_special: bool, spans: bool
) -> tuple[Ints, ...]:
    """The IDs of many texts end to end, how many each has, and their starts and ends."""
    sizes = offsets_of(np.array([size_of(text) + 50 for text in texts], np.int64))
    cuts = [*np.flatnonzero(np.diff(sizes[:-1] // PART_BYTES, prepend=-1)).tolist(), len(texts)]
    nothing = np.zeros(0, np.int32)

    def work(share: list[str]) -> tuple[Ints, ...]:
        words = cut_into_words(engine.seams, list(map(Part, share)))
        found = encode_words(engine, words, parse_special, spans=spans)
        picked, in_words = found.of(words.order), found.counts[words.order]
        counts = np.diff(offsets_of(in_words)[words.parts])
        if not spans:
            return found.ids[picked], counts, nothing, nothing
        bounds = offsets_of(np.diff(words.distinct.character_offsets)[words.order])
        shifts = np.repeat(bounds[:-1], in_words) - np.repeat(bounds[words.parts[:-1]], counts)
        return found.ids[picked], counts, *(span[picked] + shifts for span in found.spans)

    shares = (texts[start:end] for start, end in pairwise(cuts))
    return tuple(map(np.concatenate, zip([nothing] * 4, *in_order(work, shares), strict=True)))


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


def _encode_whole(engine: Engine, text: str, parse_special: bool) -> Encoded:
    data, spellings = text.encode(), engine.entries.spellings
    if engine.spells_text:
        ids = engine.encode([text], parse_special)[0]
        if (spelled := spellings.join(ids)) in (data, b" " + data):
            bounds = np.maximum(offsets_of(spellings.lengths[ids]) - (len(spelled) - len(data)), 0)
            return Encoded(ids, *spans_of_bytes(data, bounds), verbatim=True)
    ids, starts, ends, _ = engine.locate([text], parse_special)
    return Encoded(ids, *repair_spans(text, ids, starts, ends, spellings), verbatim=False)


def encode_words(engine: Engine, words: Words, parse_special: bool, *, spans: bool) -> WordTokens:
    distinct = words.distinct
    follows = np.arange(len(distinct)) >= words.openers
    if not engine.spells_text:
        return _encode_singly(engine, distinct, follows, parse_special, spans)
    found, failed = _encode_groups(engine, words, parse_special, spans)
    if not len(failed):
        return found
    redone = _encode_singly(engine, distinct.take(failed), follows[failed], parse_special, spans)
    ids, counts, in_words = map(np.hstack, zip(found[:3], redone[:3], strict=True))
    order = np.arange(len(distinct))
    order[failed] = len(distinct) + np.arange(len(failed))
    picked = ranges(offsets_of(counts)[order], counts[order])
    return WordTokens(ids[picked], counts[order], in_words[:, picked], verbatim=False)


def _lead_in(engine: Engine) -> tuple[str, int]:
    """What goes before a word that doesn't start its text, and how many tokens that makes."""
    lead_in = engine.seams.lead_in if engine.seams else ""
    return lead_in, len(engine.encode([lead_in], False)[0]) if lead_in else 0


def _encode_groups(
    engine: Engine, words: Words, parse_special: bool, spans: bool
) -> tuple[WordTokens, Ints]:
    """Encode words in groups, and share the tokens out among them by their lengths in bytes.

    Also returns the words of each group whose tokens turned out not to spell it.
    """
    distinct, spellings = words.distinct, engine.entries.spellings
    cuts = group_bounds(engine.seams, words)
    groups = ByteColumn(distinct.data, distinct.offsets[cuts])
    (lead_in, lead_tokens), openers = _lead_in(engine), words.openers
    texts = list(map(bytes.decode, groups.to_list()))
    encoded = engine.encode(texts[:openers] + [lead_in + t for t in texts[openers:]], parse_special)
    encoded[openers:] = [ids[lead_tokens:] for ids in encoded[openers:]]
    ids, firsts = np.concatenate(encoded), offsets_of(np.fromiter(map(len, encoded), np.int64))

    bounds, failed = offsets_of(spellings.lengths[ids]), np.zeros(len(groups), bool)
    if not engine.lossless:
        bounds, failed = _fit_to_groups(ByteColumn(spellings.join(ids), bounds), firsts, groups)
    word_firsts = bounds.searchsorted(distinct.offsets)
    word_firsts[cuts] = firsts
    counts = np.diff(word_firsts)
    in_words = np.empty((0, len(ids)), np.int64)
    if spans:
        in_words = np.array(spans_of_bytes(distinct.data, bounds))
        in_words -= np.repeat(distinct.character_offsets[:-1], counts)
    redo = np.flatnonzero(np.repeat(failed, np.diff(cuts)))
    return WordTokens(ids, counts, in_words, verbatim=True), redo


def _fit_to_groups(tokens: ByteColumn, firsts: Ints, groups: ByteColumn) -> tuple[Ints, Flags]:
    """Where the tokens lie in the groups' bytes, and which groups their tokens don't spell."""
    spelled = ByteColumn(tokens.data, tokens.offsets[firsts])
    if spelled.data == groups.data and (spelled.offsets == groups.offsets).all():
        return tokens.offsets, np.zeros(len(groups), bool)
    pairs = zip(spelled.to_list(), groups.to_list(), strict=True)
    failed = np.array([found not in (group, b" " + group) for found, group in pairs])
    lengths, counts = np.diff(tokens.offsets), np.diff(firsts)
    lengths[firsts[:-1][~failed & (spelled.lengths > groups.lengths)]] -= 1  # The added space.
    lengths[np.repeat(failed, counts)] = 0
    # Each group's tokens are laid from its own start, so that one which failed upsets no other.
    laid = offsets_of(lengths)
    starts = laid[:-1] + np.repeat(groups.offsets[:-1] - laid[firsts[:-1]], counts)
    return np.append(starts, len(groups.data)), failed


def _encode_singly(
    engine: Engine, words: ByteColumn, follows: Flags, parse_special: bool, spans: bool
) -> WordTokens:
    """Words go in one by one, so that no ID depends on the engine's offsets, though spans do."""
    lead_in, lead_tokens = _lead_in(engine)
    texts = list(map(bytes.decode, words.to_list()))
    if lead_in:
        texts = [
            lead_in * later + text for text, later in zip(texts, follows.tolist(), strict=True)
        ]
    if spans:
        ids, starts, ends, counts = engine.locate(texts, parse_special)
    else:
        ids, counts = engine.encode_flat(texts, parse_special)
    kept = ranges(offsets_of(counts)[:-1] + follows * lead_tokens, counts - follows * lead_tokens)
    ids, counts = ids[kept], counts - follows * lead_tokens
    if not spans:
        return WordTokens(ids, counts, np.empty((0, len(ids)), np.int64), verbatim=False)
    bounds = words.character_offsets
    word_starts = np.repeat(bounds[:-1], counts)
    shifts = word_starts - np.repeat(follows * len(lead_in), counts)
    laid_out = starts[kept] + shifts, ends[kept] + shifts
    in_words = np.array(repair_spans(words.data.decode(), ids, *laid_out, engine.entries.spellings))
    in_words = (in_words - word_starts).clip(0, np.repeat(np.diff(bounds), counts))
    return WordTokens(ids, counts, in_words, verbatim=False)
