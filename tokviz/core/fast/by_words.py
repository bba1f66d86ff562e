"""Encode distinct words, with exactly the engine's IDs.

Words go to the engine in groups, which costs it far less than one by one. The tokens are then
shared out among the words by their lengths.
"""

import numpy as np

from tokviz.columns import ByteColumn, Flags, Ints, end_to_end, offsets_of, ranges
from tokviz.core.fast.flat import Flat
from tokviz.core.fast.spans import repair_spans, spans_of_bytes
from tokviz.core.fast.whole import lead_in_of
from tokviz.core.fast.words import Words, group_bounds
from tokviz.engines.base import Engine

# Below this many characters, cutting a text into words costs more than it saves.
SHORT_TEXT = 4_000


def in_texts(words: Words, found: Flat) -> Flat:
    """The tokens of each text, given those of its distinct words."""
    lengths = np.diff(words.distinct.character_offsets)[words.order] if len(found.spans) else None
    return found.take(words.order).joined(words.firsts, lengths)


def encode_distinct(
    engine: Engine, words: ByteColumn, follows: Flags, parse_special: bool, spans: bool
) -> Flat:
    """The tokens of each word. One that `follows` a seam isn't treated as starting a text."""
    if not len(words):
        return Flat.nothing(spans=spans)
    if not engine.spells_text:
        return _encode_singly(engine, words, follows, parse_special, spans)
    found, left = _encode_spelled(engine, words, follows, parse_special, spans)
    if not len(left):
        return found
    redone = _encode_singly(engine, words.take(left), follows[left], parse_special, spans)
    return found.replace(left, redone)


def _with_lead_ins(engine: Engine, texts: ByteColumn, follows: Flags) -> list[str]:
    """The texts, each with the engine's lead-in if it follows a seam."""
    strings = list(map(bytes.decode, texts.to_list()))
    if engine.seams and (lead_in := engine.seams.lead_in):
        pairs = zip(strings, follows.tolist(), strict=True)
        return [lead_in + text if is_later else text for text, is_later in pairs]
    return strings


def _after_lead_ins(engine: Engine, counts: Ints, follows: Flags) -> tuple[Ints | slice, Ints]:
    """Which tokens aren't a lead-in's, and how many of those each text has."""
    lead_in, its_tokens = lead_in_of(engine)
    if not lead_in:
        return slice(None), counts
    dropped = np.where(follows, its_tokens, 0)
    return ranges(offsets_of(counts)[:-1] + dropped, counts - dropped), counts - dropped


def _encode_spelled(
    engine: Engine, words: ByteColumn, follows: Flags, parse_special: bool, spans: bool
) -> tuple[Flat, Ints]:
    """For tokens that spell their text. Also returns the words of each group where they didn't."""
    can_follow = np.zeros(len(words), bool)
    if engine.seams:
        # After a word that starts a text, a tokenizer may have put a space that no word has.
        can_follow = engine.seams.follow_on(words) & follows & np.append(False, follows[:-1])
    cuts = group_bounds(words, can_follow)
    groups, group_follows = ByteColumn(words.data, words.offsets[cuts]), follows[cuts[:-1]]
    ids, counts = end_to_end(
        engine.encode(_with_lead_ins(engine, groups, group_follows), parse_special)
    )
    kept, counts = _after_lead_ins(engine, counts, group_follows)
    ids, firsts = ids[kept], offsets_of(counts)

    if engine.lossless:
        bounds = offsets_of(engine.entries.spellings.lengths[ids])
        failed = np.zeros(len(groups), bool)
    else:
        # Whoever needs spans has read the whole vocabulary.
        tokens = engine.entries.spellings.take(ids) if spans else engine.spellings_of(ids)
        bounds, failed = _fit_to_groups(tokens, firsts, groups)
    word_firsts = bounds.searchsorted(words.offsets)
    word_firsts[cuts] = firsts
    counts = np.diff(word_firsts)
    in_words = np.empty((0, len(ids)), np.int32)
    if spans:
        in_words = np.array(spans_of_bytes(words.data, bounds), np.int32)
        in_words -= np.repeat(words.character_offsets[:-1], counts)
    left = np.flatnonzero(np.repeat(failed, np.diff(cuts)))
    return Flat(ids, counts, in_words, verbatim=True), left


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
) -> Flat:
    """Words go in one by one, so that no ID depends on the engine's offsets, though spans do."""
    texts = _with_lead_ins(engine, words, follows)
    if not spans:
        ids, counts = engine.encode_flat(texts, parse_special)
        kept, counts = _after_lead_ins(engine, counts, follows)
        return Flat.of_ids(ids[kept], counts)
    ids, starts, ends, counts = engine.locate(texts, parse_special)
    kept, counts = _after_lead_ins(engine, counts, follows)
    ids, bounds = ids[kept], words.character_offsets
    word_starts = np.repeat(bounds[:-1], counts)
    lead_in = len(engine.seams.lead_in) if engine.seams else 0
    shifts = word_starts - np.repeat(np.where(follows, lead_in, 0), counts)
    laid_out = starts[kept] + shifts, ends[kept] + shifts
    in_words = np.array(repair_spans(words.data.decode(), ids, *laid_out, engine.entries.spellings))
    in_words = (in_words - word_starts).clip(0, np.repeat(np.diff(bounds), counts))
    return Flat(ids, counts, in_words.astype(np.int32), verbatim=False)
