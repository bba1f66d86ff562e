"""What a tokenizer makes of a corpus."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tokviz.analysis.corpus.counts import Tally
from tokviz.columns import Ints
from tokviz.core.scores import Scores
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import Kind, ScoreSort
from tokviz.errors import TokvizError

Rows = list[dict[str, Any]]

_RENYI_ORDER = 2.5
_PERCENTILES = (50, 90, 99, 100)
# Above this share of characters from scripts without spaces, counts of words mislead.
_UNSPACED_SHARE = 0.05


def renyi_efficiency(counts: ArrayLike, size: int) -> float | None:
    """Zouhar et al. (2023): 1 if all `size` entries are used equally, near 0 if a few dominate."""
    total = np.sum(counts)
    if size < 2 or not total:
        return None
    entropy = np.log2(np.sum((counts / total) ** _RENYI_ORDER)) / (1 - _RENYI_ORDER)
    return float(entropy / np.log2(size)) + 0.0


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    """Profiles by one tokenizer add up, with `+`, to the profile of all their documents."""

    tokenizer: Tokenizer
    tally: Tally

    def __repr__(self) -> str:
        return (
            f"<Profile by {self.tokenizer.name}: {self.documents:,} documents, {self.tokens:,} "
            "tokens>"
        )

    def __add__(self, other: "Profile") -> "Profile":
        one, two = ((p.tokenizer.name, p.tokenizer.origin.sha256) for p in (self, other))
        if one != two:
            raise TokvizError(f"Profiles by {one[0]} and by {two[0]} can't be added.")
        return Profile(self.tokenizer, Tally.sum([self.tally, other.tally]))

    def __radd__(self, zero: int) -> "Profile":
        """So that `sum` works."""
        return self if zero == 0 else NotImplemented

    @property
    def documents(self) -> int:
        return self.tally.lengths.total()

    @property
    def tokens(self) -> int:
        return int(self.tally.by_id.sum())

    @cached_property
    def lengths(self) -> tuple[Ints, Ints]:
        """Each document length in tokens, ascending, and how many documents have it."""
        return tuple(np.array(sorted(self.tally.lengths.items())).T)

    @cached_property
    def scores(self) -> Scores:
        """Each token's unigram log-probability in this corpus."""
        counts = self.tally.by_id
        shares = np.where(counts > 0, counts, np.nan) / max(self.tokens, 1)
        return Scores(ScoreSort.MEASURED, np.log(shares), counts > 0)

    def summary(self, *, context: int | None = None, price: float | None = None) -> dict[str, Any]:
        """The figures. `context` is a length in tokens, and `price` is for a million tokens."""
        if price is not None and not 0 <= price < np.inf:
            raise TokvizError(f"A price is a number from 0 up, not {price}.")
        counts, totals, tokens = self.tally.by_id, self.tally.totals, self.tokens
        vocabulary, used = self.tokenizer.vocabulary, int(np.count_nonzero(counts))
        lengths, documents = self.lengths
        reached = np.cumsum(documents) * 100
        found = {
            "tokenizer": self.tokenizer.name,
            "documents": self.documents,
            "tokens": tokens,
            "bytes_per_token": _ratio(totals["bytes"], tokens),
            "characters_per_token": _ratio(totals["characters"], tokens),
            "tokens_per_word": _ratio(tokens, totals["words"]),
            "unspaced_script": totals["unspaced"] > _UNSPACED_SHARE * totals["characters"],
            "split_word_share": _ratio(totals["split runs"], totals["runs"]),
            "byte_fallback_rate": _ratio(counts[vocabulary.fallback].sum(), tokens),
            "unknown_rate": _ratio(counts[vocabulary.kinds == Kind.UNKNOWN].sum(), tokens),
            "vocabulary_size": len(vocabulary),
            "vocabulary_used": used / len(vocabulary),
            "renyi_efficiency": renyi_efficiency(counts, len(vocabulary)),
            "renyi_efficiency_of_used": renyi_efficiency(counts, used),
        }
        for percent in _PERCENTILES:
            name = f"length_p{percent}" if percent < 100 else "length_max"
            found[name] = int(lengths[reached.searchsorted(percent * self.documents)])
        if context is not None:
            found["over_context"] = int(documents[lengths > context].sum()) / self.documents
        if price is not None:
            found["cost"] = tokens * price / 1e6
        return found

    def length_curve(self, points: int = 100) -> Rows:
        """The share of documents that fit in each length."""
        lengths, documents = self.lengths
        shares = np.cumsum(documents) / self.documents
        picked = np.unique(shares.searchsorted(np.linspace(0, shares[-1], points + 1)))
        return [
            {"tokenizer": self.tokenizer.name, "length": int(lengths[i]), "share": float(shares[i])}
            for i in picked
        ]

    @cached_property
    def _ranked(self) -> tuple[Ints, Any, Any]:
        """Merged or learned entries, with their ranks by score and by count."""
        vocabulary = self.tokenizer.vocabulary
        ids = np.flatnonzero(vocabulary.scores.learned & (vocabulary.kinds == Kind.LEARNED))
        negated = -self.tally.by_id[ids]
        return ids, vocabulary.scores.ranks(ids), np.sort(negated).searchsorted(negated) + 1

    def _rows(self, picked: Ints) -> Rows:
        ids, by_score, by_count = (column[picked].astype(int).tolist() for column in self._ranked)
        return [
            {
                "id": id_,
                "text": self.tokenizer.vocabulary.text(id_),
                "count": int(self.tally.by_id[id_]),
                "observed_rank": observed,
                "score_rank": expected,
            }
            for id_, expected, observed in zip(ids, by_score, by_count, strict=True)
        ]

    def ranks(self, most: int = 1500) -> Rows:
        """Observed rank against score rank, for tokens spread evenly over a log scale."""
        ids, _, by_count = self._ranked
        seen = np.argsort(by_count, kind="stable")[: np.count_nonzero(self.tally.by_id[ids])]
        if len(seen) > most:
            seen = seen[np.unique(np.geomspace(1, len(seen), most).astype(int)) - 1]
        return self._rows(seen)

    def over_represented(self, count: int = 10) -> Rows:
        """Tokens that this corpus ranks furthest above where their scores rank them."""
        ids, by_score, by_count = self._ranked
        order = np.argsort(by_count / by_score, kind="stable")
        return self._rows(order[self.tally.by_id[ids[order]] > 0][:count])

    def under_represented(self, count: int = 10) -> Rows:
        _, by_score, by_count = self._ranked
        return self._rows(np.argsort(by_score / by_count, kind="stable")[:count])

    def lists(self, count: int = 10) -> dict[str, Rows]:
        return {
            "split_words": self.split_words(count),
            "over_represented": self.over_represented(count),
            "under_represented": self.under_represented(count),
        }

    def split_words(self, count: int = 10) -> Rows:
        """The words that would save the most tokens as one entry. One-off words come last."""
        words, occurrences, tokens = self.tally.split_words
        alphabetical = words.order()
        keys = (occurrences - tokens)[alphabetical], occurrences[alphabetical] == 1
        best = alphabetical[np.lexsort(keys)[:count]]
        return [
            {
                "word": words[index].decode(),
                "count": int(occurrences[index]),
                "pieces": float(tokens[index] / occurrences[index]),
                "tokens_saved": int(tokens[index] - occurrences[index]),
            }
            for index in best
        ]
