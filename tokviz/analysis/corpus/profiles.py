"""What a tokenizer makes of a corpus."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from tokviz.analysis.compare.loss import LOST_SHARE
from tokviz.analysis.corpus.chat_lengths import ChatLengths
from tokviz.analysis.corpus.counts import Tally
from tokviz.analysis.prompts import prices
from tokviz.columns import Ints
from tokviz.core.scores import Scores
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import Kind, ScoreSort
from tokviz.errors import TokvizError
from tokviz.result import Result, ResultRows
from tokviz.wording import counted

if TYPE_CHECKING:
    import pandas as pd


_RENYI_ORDER = 2.5
_PERCENTILES = (50, 90, 99, 100)
_CURVE_POINTS, _RANK_POINTS = 100, 1500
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
class Profile(Result):
    """Profiles by one tokenizer add up, with `+`, to the profile of all their documents."""

    tokenizer: Tokenizer
    tally: Tally
    # What reading left out or decided, and how conversations were counted.
    notes: list[str]

    def __repr__(self) -> str:
        totals = f"{counted(self.documents, 'document')}, {counted(self.tokens, 'token')}"
        return f"<Profile by {self.tokenizer.name}: {totals}>"

    def __add__(self, other: "Profile") -> "Profile":
        one, two = ((p.tokenizer.name, p.tokenizer.origin.sha256) for p in (self, other))
        if one != two:
            raise TokvizError(f"Profiles by {one[0]} and by {two[0]} can't be added.")
        notes = list(dict.fromkeys(self.notes + other.notes))
        return Profile(self.tokenizer, Tally.sum([self.tally, other.tally]), notes)

    def __radd__(self, zero: int) -> "Profile":
        """So that `sum` works."""
        return self if zero == 0 else NotImplemented

    @property
    def documents(self) -> int:
        return self.tally.lengths.total()

    @property
    def tokens(self) -> int:
        lengths, documents = self.lengths
        return int(lengths @ documents)

    @cached_property
    def chats(self) -> ChatLengths | None:
        """The conversations row by row, if there were any and the tokenizer has a chat format."""
        return ChatLengths(self.tally.chats) if self.tally.chats else None

    @property
    def is_estimate(self) -> bool:
        """Whether conversations were counted by a rule, which gives no IDs."""
        return self.chats is not None and int(self.tally.by_id.sum()) < self.tokens

    @property
    def unknown_share(self) -> float:
        """The share of the characters that became unknown tokens."""
        return _ratio(self.tally.totals["lost"], self.tally.totals["characters"]) or 0.0

    @property
    def lossy(self) -> bool:
        """Whether so much became unknown that the count is too low to compare with others."""
        return self.unknown_share > LOST_SHARE

    @cached_property
    def lengths(self) -> tuple[Ints, Ints]:
        """Each document length in tokens, ascending, and how many documents have it."""
        pairs = np.array(sorted(self.tally.lengths.items()), np.int64).reshape(-1, 2)
        return pairs[:, 0], pairs[:, 1]

    @cached_property
    def scores(self) -> Scores:
        """Each token's unigram log-probability in this corpus."""
        counts = self.tally.by_id
        shares = np.where(counts > 0, counts, np.nan) / max(counts.sum(), 1)
        return Scores(ScoreSort.MEASURED, np.log(shares), counts > 0)

    def summary(self, *, context: int | None = None, price: float | None = None) -> dict[str, Any]:
        """The figures. `context` is a length in tokens, and `price` is for a million tokens.

        A tokenizer that was loaded by a model's name has that model's list price by default.
        """
        prices.by_name(price, [self.tokenizer.name])
        counts, totals, tokens = self.tally.by_id, self.tally.totals, self.tokens
        vocabulary, used = self.tokenizer.vocabulary, int(np.count_nonzero(counts))
        lengths, documents = self.lengths
        reached = np.cumsum(documents) * 100
        found = {
            "tokenizer": self.tokenizer.name,
            "documents": self.documents,
            "tokens": tokens,
            "bytes_per_token": _ratio(totals["bytes"], totals["tokens"]),
            "characters_per_token": _ratio(totals["characters"], totals["tokens"]),
            "tokens_per_word": _ratio(totals["tokens"], totals["words"]),
            "unspaced_script": totals["unspaced"] > _UNSPACED_SHARE * totals["characters"],
            "split_word_share": _ratio(totals["split runs"], totals["runs"]),
            "byte_fallback_rate": _ratio(counts[vocabulary.fallback].sum(), counts.sum()),
            "unknown_rate": _ratio(counts[vocabulary.kinds == Kind.UNKNOWN].sum(), counts.sum()),
            "vocabulary_size": len(vocabulary),
            "vocabulary_used": used / len(vocabulary) if used or not tokens else None,
            "renyi_efficiency": renyi_efficiency(counts, len(vocabulary)),
            "renyi_efficiency_of_used": renyi_efficiency(counts, used),
        }
        for percent in _PERCENTILES:
            name = f"length_p{percent}" if percent < 100 else "length_max"
            at = reached.searchsorted(percent * self.documents)
            found[name] = int(lengths[at]) if self.documents else None
        found |= {"unknown_share": self.unknown_share, "lossy": self.lossy}
        if context is not None:
            over = int(documents[lengths > context].sum())
            found |= {"over_context": _ratio(over, self.documents), "documents_over_context": over}
        if price is not None:
            found |= {"price": price, "cost": tokens * price / 1e6}
        elif (listed := prices.list_price(model := self.tokenizer.origin.model)) is not None:
            found |= {"price": listed, "cost": tokens * listed / 1e6, "list_price_of": model}
        if self.chats:
            found |= self.chats.summary(context)
            found["counted_as"] = "estimate" if self.is_estimate else "whole prompt"
        return found

    def rows(self) -> ResultRows:
        return [self.summary()]

    def to_frame(self, *, context: int | None = None, price: float | None = None) -> "pd.DataFrame":
        """The summary, as one row."""
        return Profiles([self]).to_frame(context=context, price=price)

    def length_curve(self) -> ResultRows:
        """The share of documents that fit in each length."""
        if not self.documents:
            return []
        lengths, documents = self.lengths
        shares = np.cumsum(documents) / self.documents
        picked = np.unique(shares.searchsorted(np.linspace(0, shares[-1], _CURVE_POINTS + 1)))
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

    def _rows(self, picked: Ints) -> ResultRows:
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

    def ranks(self) -> ResultRows:
        """Observed rank against score rank, for tokens spread evenly over a log scale."""
        ids, _, by_count = self._ranked
        seen = np.argsort(by_count, kind="stable")[: np.count_nonzero(self.tally.by_id[ids])]
        if len(seen) > _RANK_POINTS:
            seen = seen[np.unique(np.geomspace(1, len(seen), _RANK_POINTS).astype(int)) - 1]
        return self._rows(seen)

    def over_represented(self, count: int = 10) -> ResultRows:
        """Tokens that this corpus ranks furthest above where their scores rank them."""
        ids, by_score, by_count = self._ranked
        order = np.argsort(by_count / by_score, kind="stable")
        return self._rows(order[self.tally.by_id[ids[order]] > 0][:count])

    def under_represented(self, count: int = 10) -> ResultRows:
        _, by_score, by_count = self._ranked
        return self._rows(np.argsort(by_score / by_count, kind="stable")[:count])

    def lists(self, count: int = 10) -> dict[str, ResultRows]:
        if not self.tally.totals["tokens"]:
            return {}
        return {
            "over_represented": self.over_represented(count),
            "under_represented": self.under_represented(count),
        }


class Profiles(list[Profile], Result):
    """One corpus under several tokenizers."""

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for profile in self for note in profile.notes))

    def summaries(
        self, *, context: int | None = None, price: float | Mapping[str, float] | None = None
    ) -> ResultRows:
        """A row for each, all with the same keys. `price` is one for all, or each one's by name."""
        own = prices.by_name(price, [profile.tokenizer.name for profile in self])
        rows = [p.summary(context=context, price=own.get(p.tokenizer.name)) for p in self]
        blank = dict.fromkeys(key for row in rows for key in row)
        if "counted_as" in blank:
            blank["counted_as"] = "text alone"
        return [blank | row for row in rows]

    def rows(self) -> ResultRows:
        return self.summaries()

    def to_frame(
        self, *, context: int | None = None, price: float | Mapping[str, float] | None = None
    ) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.summaries(context=context, price=price))
