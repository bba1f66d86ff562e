"""Tokens that a model may never have learned, by the indicators of Land and Bartolo (2024)."""

from dataclasses import dataclass

import numpy as np

from tokviz.analysis.vocabulary.search import index_of
from tokviz.analysis.weights.embedding_table import Embeddings, Vectors
from tokviz.columns import Ints
from tokviz.engines.base import Kind, ScoreSort
from tokviz.result import Result, ResultRows

CANDIDATE_SHARE = 0.02
# The best-scoring entries, which any model has seen often.
_COMMON_SHARE = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Glitches(Result):
    table: Embeddings
    # What the indicator is for this model, or why there is none, in words.
    method: str
    # For each ID. Low means under-trained.
    indicator: Vectors
    centroid_distance: Vectors
    # IDs, lowest indicator first.
    candidates: Ints

    def __repr__(self) -> str:
        return f"<Glitches of {self.table.tokenizer.name}: {len(self.candidates):,} candidates>"

    @property
    def summary(self) -> str:
        if not len(self.candidates):
            return (
                f"There is no sound indicator of glitch tokens for {self.table.tokenizer.name}'s "
                f"model, so none is listed. {self.method}"
            )
        return (
            f"{self.method} Mean {self.indicator.mean():.3f}, standard deviation "
            f"{self.indicator.std():.3f}. The {len(self.candidates):,} candidates are the lowest "
            f"{CANDIDATE_SHARE:.0%}, without bytes, special tokens, parts of characters and "
            "unreachable entries. A candidate is a suspect, not a finding."
        )

    @property
    def notes(self) -> list[str]:
        return [self.summary]

    def rows(self, count: int | None = None) -> ResultRows:
        return [
            {
                "id": id_,
                "text": self.table.tokenizer.vocabulary.text(id_),
                "indicator": float(self.indicator[id_]),
                "centroid_distance": float(self.centroid_distance[id_]),
            }
            for id_ in self.candidates[:count].tolist()
        ]


def _known_unused(table: Embeddings) -> Ints:
    """Bytes from F5 up, which UTF-8 never has, or else the entries marked as unused."""
    vocabulary, rows = table.tokenizer.vocabulary, len(table.vectors)
    kinds = vocabulary.kinds[:rows]
    impossible = (kinds == Kind.BYTE) & (vocabulary.spellings.first_bytes[:rows] >= 0xF5)
    return np.flatnonzero(impossible if impossible.any() else kinds == Kind.UNUSED)


def _has_common_tokens(table: Embeddings, candidates: Ints) -> bool:
    """Whether the candidates include more of the commonest entries than chance would."""
    scores = table.tokenizer.vocabulary.scores
    if scores.sort == ScoreSort.VOCABULARY_ORDER:  # That order starts with rare characters.
        return False
    common = scores.ranks(candidates) <= _COMMON_SHARE * scores.learned.sum()
    return bool(common.sum() > 2 * _COMMON_SHARE * len(candidates))


def glitches(table: Embeddings) -> Glitches:
    """Where no indicator is sound for a model, there are no candidates, and `summary` says why."""
    vectors, unused = table.vectors, _known_unused(table)
    centroid = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    squared = table.norms**2 - 2 * (vectors @ centroid) + centroid @ centroid
    distance = np.sqrt(np.maximum(squared, 0))
    if not table.tied:
        indicator, method = table.norms, "The indicator is the length of the input vector."
    elif len(unused):
        indicator = 1 - table.cosines(vectors[unused].mean(axis=0))
        method = (
            f"The indicator is 1 minus the cosine to the mean of {len(unused):,} known-unused "
            "tokens."
        )
    else:
        reason = (
            "Its input and output embeddings are tied, and its vocabulary has no known-unused "
            "tokens to compare the others with."
        )
        return Glitches(table, reason, np.full_like(distance, np.nan), distance, unused)
    vocabulary = table.tokenizer.vocabulary
    ordinary = np.isin(vocabulary.kinds, (Kind.LEARNED, Kind.CHARACTER, Kind.ADDED))
    eligible = ordinary & ~vocabulary.partial & ~index_of(table.tokenizer).unreachable
    ids = np.flatnonzero(eligible[: len(vectors)])
    lowest = np.argsort(indicator[ids], kind="stable")[: int(np.ceil(CANDIDATE_SHARE * len(ids)))]
    if _has_common_tokens(table, ids[lowest]):
        reason = f"{method} Here that picks out the commonest tokens, which the model did learn."
        return Glitches(table, reason, indicator, distance, ids[:0])
    return Glitches(table, method, indicator, distance, ids[lowest])
