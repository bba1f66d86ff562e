"""One text's tokens, as columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tokviz.columns import Floats, Ints, code_points
from tokviz.core.fast.spans import IS_WHITESPACE
from tokviz.core.scores import Scores
from tokviz.engines.base import Kind

if TYPE_CHECKING:
    import pandas as pd

    from tokviz.core.tokenizer import Tokenizer


def count_words(text: str) -> int:
    """Runs of characters between whitespace."""
    spaces = IS_WHITESPACE[code_points(" " + text)]
    return int(np.count_nonzero(spaces[:-1] > spaces[1:]))


@dataclass(frozen=True, eq=False, repr=False)
class Tokenization:
    """Token `i` has ID `ids[i]` and covers `text[starts[i]:ends[i]]`."""

    tokenizer: "Tokenizer"
    text: str
    ids: Ints
    starts: Ints
    ends: Ints
    scores: Scores
    # The tokens that came from the text, rather than from `add_special`.
    body: slice
    # Whether those are known to spell the text byte for byte.
    verbatim: bool

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        shown = [repr(self.tokenizer.vocabulary.text(id_)) for id_ in self.ids[:12]]
        tokens = " ".join(shown + ["…"] * (len(self) > len(shown)))
        return f"<Tokenization by {self.tokenizer.name}, {len(self):,} tokens: {tokens}>"

    def _repr_html_(self) -> str:
        # Jupyter looks for this method here, so this import runs against the layers.
        from tokviz.view.document import notebook_html

        return notebook_html(self)

    @property
    def normalized(self) -> Floats:
        """Each token's min-max normalized score, or NaN where it has none."""
        return self.scores.normalized[self.ids]

    @property
    def characters_per_token(self) -> float:
        return len(self.text) / len(self) if len(self) else 0.0

    @property
    def unknowns(self) -> int:
        return int(np.count_nonzero(self.tokenizer.vocabulary.kinds[self.ids] == Kind.UNKNOWN))

    @property
    def byte_fallbacks(self) -> int:
        return int(np.count_nonzero(self.tokenizer.vocabulary.fallback[self.ids]))

    @cached_property
    def round_trips(self) -> bool:
        """Whether decoding the tokens gives the text back."""
        ids = self.ids[self.body]
        # The start usually settles it, without decoding a long text.
        opening = self.tokenizer.decode(ids[:200])
        if len(ids) <= 200:
            return opening == self.text
        if not self.text.startswith(opening[: len(opening) // 2].partition("\ufffd")[0]):
            return False
        return self.verbatim or self.tokenizer.decode(ids) == self.text

    def totals(self) -> dict[str, float]:
        return {
            "tokens": len(self),
            "characters": len(self.text),
            "words": count_words(self.text),
            "bytes": len(self.text.encode()),
            "characters_per_token": self.characters_per_token,
        }

    def lowest(self, count: int = 5) -> Ints:
        """Where each of the lowest-scoring distinct tokens first appears, lowest first.

        Single characters that BPE lists last are left out: their scores say nothing of rarity.
        """
        present = np.zeros(len(self.scores.raw), bool)
        present[self.ids] = True
        ids = np.flatnonzero(present)
        ids = ids[
            self.scores.learned[ids] & (self.tokenizer.vocabulary.kinds[ids] != Kind.CHARACTER)
        ]
        lowest = ids[np.argsort(self.scores.raw[ids], kind="stable")[:count]]
        return np.array([np.argmax(self.ids == id_) for id_ in lowest], np.int64)

    def to_frame(self) -> "pd.DataFrame":
        """One row for each token."""
        frame = self.tokenizer.vocabulary.to_frame(self.ids)
        return frame.assign(
            score=self.scores.raw[self.ids],
            normalized=self.normalized,
            start=self.starts.astype(np.int64),
            end=self.ends.astype(np.int64),
        )
