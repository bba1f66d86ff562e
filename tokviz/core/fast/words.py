"""Cut texts into words at their seams, and find the distinct ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tokviz.columns import ByteColumn, Ints
from tokviz.core.fast.parts import Part
from tokviz.engines.seams import Seams

# Bytes of words in one call to the engine.
GROUP_BYTES = 4_000


class Words(NamedTuple):
    """A word here runs from one seam to the next, so it includes the space before it."""

    distinct: ByteColumn
    # The first so many of those start a text, which a tokenizer may treat differently.
    openers: int
    # The texts end to end, as indices into `distinct`.
    order: Ints
    # Where in `order` each part starts, and the end.
    parts: Ints


def cut_into_words(seams: Seams | None, parts: Sequence[Part]) -> Words:
    texts = ByteColumn.of([part.text.encode() for part in parts])
    bounds, firsts = texts.offsets, np.arange(len(parts) + 1)
    if seams:
        spaces = seams.spaces(texts)
        bounds = np.insert(spaces, spaces.searchsorted(bounds), bounds)
        extra = _seams_in_long_words(seams, texts.data, bounds)
        firsts += spaces.searchsorted(texts.offsets) + extra.searchsorted(texts.offsets)
        bounds = np.insert(bounds, bounds.searchsorted(extra), extra) if len(extra) else bounds
    words = ByteColumn(texts.data, bounds)
    opening = firsts[:-1][[not part.continues for part in parts]]
    openers, opener_order = words.take(opening).distinct()
    later, order = words.distinct(but_not=opening)
    order = order + len(openers)
    order[opening] = opener_order
    return Words(ByteColumn.concatenate([openers, later]), len(openers), order, firsts)


def _seams_in_long_words(seams: Seams, data: bytes, bounds: Ints) -> Ints:
    """Text without spaces is cut too, so that it still spreads over the cores."""
    found = []
    for index in np.flatnonzero(np.diff(bounds) > GROUP_BYTES).tolist():
        position = bounds[index]
        word, start = data[position : bounds[index + 1]].decode(), 0
        while match := seams.pattern.search(word, start + GROUP_BYTES // 4 + 1):
            position += len(word[start : match.start()].encode())
            found.append(position)
            start = match.start()
    return np.array(found, np.int64)


def group_bounds(seams: Seams | None, words: Words) -> Ints:
    """Which runs of the distinct words can go to the engine as one text, with seams between."""
    distinct = words.distinct
    if seams is None:
        return np.arange(len(distinct) + 1)
    starts_group = np.diff(distinct.offsets[:-1] // GROUP_BYTES, prepend=-1) > 0
    starts_group |= ~seams.follow_on(distinct)
    starts_group[: words.openers + 1] = True
    return np.append(np.flatnonzero(starts_group), len(distinct))
