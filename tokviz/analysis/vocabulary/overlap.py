"""Match two vocabularies."""

from typing import NamedTuple

import numpy as np

from tokviz.columns import ByteColumn, Ints
from tokviz.engines.base import Kind
from tokviz.loading import TokenizerLike, load


class Overlap(NamedTuple):
    """IDs in the first vocabulary or the second. `shared[i]` is `shared_in_second[i]` there."""

    shared: Ints
    shared_in_second: Ints
    only_first: Ints
    only_second: Ints


def overlap(first: TokenizerLike, second: TokenizerLike) -> Overlap:
    """Match two vocabularies by the bytes that their entries stand for: `Ġthe` is `▁the`."""
    one, other = load(first), load(second)
    columns = [one.engine.word_spellings, other.engine.word_spellings]
    distinct, codes = ByteColumn.concatenate(columns).distinct()
    own_codes = codes[one.vocabulary.ids]
    other_codes = codes[len(columns[0]) :]
    # A character can be there twice, as itself and as a fallback byte. The former stands for it.
    ids = other.vocabulary.ids
    partners = np.full(len(distinct), -1)
    partners[other_codes[ids]] = ids
    preferred = ids[other.vocabulary.kinds[ids] != Kind.BYTE]
    partners[other_codes[preferred]] = preferred
    shared = partners[own_codes] >= 0
    return Overlap(
        one.vocabulary.ids[shared],
        partners[own_codes[shared]],
        one.vocabulary.ids[~shared],
        ids[~np.isin(other_codes[ids], own_codes)],
    )
