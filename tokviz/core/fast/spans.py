"""Work out which characters of the original text each token covers."""

import unicodedata

import numpy as np

from tokviz.columns import ByteColumn, Ints, code_points, starts_character
from tokviz.engines.seams import WHITESPACE

IS_WHITESPACE = np.zeros(0x110000, bool)
IS_WHITESPACE[code_points(WHITESPACE.replace("▁", ""))] = True


def spans_of_bytes(data: bytes, bounds: Ints) -> tuple[Ints, Ints]:
    """Character spans of the tokens that lie between consecutive byte `bounds` of `data`.

    A token spans every character that it has a byte of.
    """
    if data.isascii():
        return bounds[:-1], bounds[1:]
    first = np.append(starts_character(data), True)
    begun = np.cumsum(first, dtype=np.int32)[bounds]
    return begun[:-1] - 1, (begun - first[bounds])[1:]


def _attaches(character: str) -> bool:
    """Whether a normalizer may fold this character into the one before it."""
    is_later_jamo = "\u1160" <= character <= "\u11ff"
    return is_later_jamo or character in "\uff9e\uff9f" or unicodedata.category(character)[0] == "M"


def repair_spans(
    text: str, ids: Ints, starts: Ints, ends: Ints, spellings: ByteColumn
) -> tuple[Ints, Ints]:
    """Make an engine's own offsets follow the rules for spans, which each breaks its own way."""
    if not len(ids):
        return starts, ends
    size = len(text)
    starts = np.maximum.accumulate(np.minimum(starts, size))
    has_space = spellings.first_bytes[ids] == 0x20
    only_space = has_space & (spellings.lengths[ids] == 1)

    # SentencePiece gives a character to the last of its tokens, and no width to the others.
    ends = np.minimum(np.maximum(ends, starts + ~only_space), size)
    # tokenizers gives an inserted space the offsets of the character after it.
    inserted = only_space & (starts == np.append(starts[1:], -1))
    ends[inserted] = starts[inserted]

    # It also leaves out the space that a leading mark stands for...
    characters = code_points(text + "\0")
    covered = np.maximum.accumulate(ends)
    after_gap = starts > np.append(0, covered[:-1])
    widened = has_space & after_gap & IS_WHITESPACE[characters[starts - 1]]
    starts = starts - (widened & ~IS_WHITESPACE[characters[starts]])

    # ...and the combining marks that its normalizer composed or stripped.
    gap_ends = np.append(starts[1:], size)
    for index in np.flatnonzero((covered < gap_ends) & (characters[covered] >= 0x300)).tolist():
        end = gap_start = covered[index]
        while end < gap_ends[index] and _attaches(text[end]):
            end += 1
        while index >= 0 and ends[index] == gap_start > starts[index]:
            ends[index] = end
            index -= 1
    return starts, ends
