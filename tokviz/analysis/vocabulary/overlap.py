"""Match two vocabularies."""

from dataclasses import dataclass, field

import numpy as np

from tokviz.columns import ByteColumn, Ints
from tokviz.core.vocabulary import Vocabulary
from tokviz.engines.base import Kind
from tokviz.loading import TokenizerLike, load
from tokviz.result import Result, ResultRows


@dataclass(frozen=True, eq=False)
class Overlap(Result):
    """IDs in the first vocabulary or the second. `shared[i]` is `shared_in_second[i]` there."""

    shared: Ints
    shared_in_second: Ints
    only_first: Ints
    only_second: Ints
    notes: list[str] = field(default_factory=list)

    def rows(self) -> ResultRows:
        groups = ("shared", "only_first", "only_second")
        return [{"group": group, "entries": len(getattr(self, group))} for group in groups]

    def partners(self, ids: Ints) -> Ints:
        """The second vocabulary's IDs for some of `shared`."""
        return self.shared_in_second[self.shared.searchsorted(ids)]


def _keys(vocabulary: Vocabulary, codes: Ints, spellings: int) -> Ints:
    """One key for each entry: its spelling's code, and which of the entries so spelled it is.

    A character can be there twice, as itself and as a fallback byte. The former comes first.
    """
    ids = vocabulary.ids
    order = np.lexsort((vocabulary.kinds[ids] == Kind.BYTE, codes[ids]))
    ordered = codes[ids][order]
    keys = np.empty(len(ids), np.int64)
    keys[order] = ordered + spellings * (np.arange(len(ids)) - ordered.searchsorted(ordered))
    return keys


def overlap(first: TokenizerLike, second: TokenizerLike) -> Overlap:
    """Pair entries one to one, by the bytes that they stand for: `Ġthe` is `▁the`."""
    one, other = load(first), load(second)
    columns = [one.engine.word_spellings, other.engine.word_spellings]
    distinct, codes = ByteColumn.concatenate(columns).distinct()
    _, in_first, in_second = np.intersect1d(
        _keys(one.vocabulary, codes[: len(columns[0])], len(distinct)),
        _keys(other.vocabulary, codes[len(columns[0]) :], len(distinct)),
        assume_unique=True,
        return_indices=True,
    )
    order = np.argsort(in_first)
    return Overlap(
        one.vocabulary.ids[in_first[order]],
        other.vocabulary.ids[in_second[order]],
        np.delete(one.vocabulary.ids, in_first),
        np.delete(other.vocabulary.ids, in_second),
    )
