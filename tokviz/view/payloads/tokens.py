"""One tokenization as the token view draws it."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from tokviz.columns import Flags, Floats, Ints
from tokviz.core.tokenizer import Tokenization, count_words
from tokviz.view.payloads.blocks import Blocks, block_bounds, line_starts, note_dropped, run
from tokviz.view.payloads.shapes import (
    Block,
    Head,
    Order,
    TokenColumns,
    TokenNote,
    TokenPosition,
    TokensHead,
)

BLOCK_TOKENS = 96
TABLE_ROWS = 48
TABLE_SORTS = ("text", "id", "kind", "score")


class TokenBlocks(Blocks):
    """`tags` are words to print on some tokens, and `probabilities` are a model's, or NaN.

    Tokens that were made from IDs, not from a text, come with what they `decode` to.
    """

    def __init__(
        self,
        tokens: Tokenization,
        tags: Mapping[str, Flags] | None = None,
        probabilities: Floats | None = None,
        *,
        notices: Sequence[str] = (),
        decoded: str | None = None,
    ) -> None:
        self.tokens, self.lanes = tokens, [tokens]
        self._tags, self._probabilities = tags or {}, probabilities
        self._notices, self._decoded = notices, decoded
        self._is_from_text = decoded is None and not tokens.is_from_ids
        self._orders: dict[str, Ints] = {}
        self._line_starts = line_starts(tokens.text, tokens.ends)
        self.bounds = block_bounds(len(tokens), self._line_starts, BLOCK_TOKENS)
        inner = self.bounds[1:-1]
        for _ in range(8):  # Move on past tokens that share a character.
            shares = (inner < len(tokens) - 1) & (tokens.starts[inner] < tokens.ends[inner - 1])
            if not shares.any():
                break
            inner += shares

    def in_one_block(self) -> Self:
        """For a figure, whose rows break only where the text's lines do."""
        whole = copy(self)
        whole.bounds = self.bounds[[0, -1]]
        return whole

    @cached_property
    def _lowest(self) -> Ints:
        return self.tokens.lowest()

    def ids_in_head(self) -> list[int]:
        return self.tokens.ids[self._lowest].tolist()

    def place_of(self, position: int) -> TokenPosition:
        return {"block": self.block_of(position), "position": position}

    def head(self) -> Head:
        tokens, scores = self.tokens, self.tokens.scores
        lowest = zip(self.ids_in_head(), self._lowest.tolist(), strict=True)
        head = TokensHead(
            kind="tokens",
            totals=tokens.totals(),
            scores={"sort": scores.sort, "meaning": scores.meaning, "caveat": scores.caveat},
            notices=[*self._notices, *self._losses()],
            lowest=[{"id": id_, **self.place_of(position)} for id_, position in lowest],
            blockCount=self.block_count(),
            tableRows=TABLE_ROWS,
            drawnTokens=len(tokens),
            hasProbabilities=self._probabilities is not None,
        )
        if (text := self._decoded) is not None:
            head["decoded"] = text
            head["totals"] |= {
                "characters": len(text),
                "words": count_words(text),
                "bytes": len(text.encode()),
                "characters_per_token": len(text) / max(len(tokens), 1),
            }
        return head

    def _losses(self) -> list[str]:
        if not self._is_from_text or self.tokens.round_trips:
            return []
        unknowns = f" Unknown tokens: {self.tokens.unknowns:,}." if self.tokens.unknowns else ""
        return [
            "Decoding these tokens doesn't give the input back. Changed text is underlined, and "
            f"dropped text stands in a red box.{unknowns}"
        ]

    def block_count(self, order: Order | None = None) -> int:
        return -(-len(self.tokens) // TABLE_ROWS) if order else super().block_count()

    def block(self, index: int, order: Order | None) -> Block:
        found = self._rows(index, order) if order else self._lines(index)
        first = found["first"]
        self.annotate(
            found,
            np.array(found.get("positions", range(first, first + len(found["ids"]))), np.int64),
        )
        return {"runs": [found]}

    def annotate(self, found: TokenColumns, positions: Ints) -> None:
        for tag, flags in self._tags.items():
            for index in np.flatnonzero(flags[positions]).tolist():
                found["notes"].setdefault(index, TokenNote()).setdefault("tags", []).append(tag)
        if self._probabilities is not None:
            for index, value in enumerate(self._probabilities[positions].tolist()):
                if not np.isnan(value):
                    found["notes"].setdefault(index, TokenNote())["probability"] = value

    def _lines(self, index: int) -> TokenColumns:
        tokens = self.tokens
        first, stop = self.bounds[index : index + 2].tolist()
        found = run(tokens, first, stop, marks_changes=self._is_from_text)
        if not tokens.verbatim:
            start = int(tokens.ends[first - 1]) if first else 0
            end = len(tokens.text) if stop == len(tokens) else 0
            note_dropped(found, range(stop - first), tokens.text, start, end)
        low, high = self._line_starts.searchsorted([first + 1, stop])
        found["lineStarts"] = (self._line_starts[low:high] - first).tolist()
        return found

    def _rows(self, index: int, order: Order) -> TokenColumns:
        tokens, sort = self.tokens, order["sort"]
        if sort not in self._orders:
            ranks = np.zeros(len(tokens.scores.raw), np.int32)
            if sort in TABLE_SORTS:
                ids = self.sorted_ids(sort)
                ranks[ids] = np.arange(len(ids))
            self._orders[sort] = np.argsort(ranks[tokens.ids], kind="stable")
        ordered = self._orders[sort][:: -1 if order["descending"] else 1]
        rows = ordered[index * TABLE_ROWS : (index + 1) * TABLE_ROWS]
        return {
            "first": 0,
            "ids": tokens.ids[rows].tolist(),
            "starts": tokens.starts[rows].tolist(),
            "ends": tokens.ends[rows].tolist(),
            "notes": {},
            "positions": rows.tolist(),
        }

    def sorted_ids(self, sort: str) -> Ints:
        """The distinct IDs in ascending order of a table column. Those with no bar come last."""
        vocabulary = self.tokens.tokenizer.vocabulary
        ids = np.flatnonzero(np.bincount(self.tokens.ids))
        if sort == "text":
            return ids[vocabulary.spellings.take(ids).order()]
        keys = {
            "id": ids,
            "kind": vocabulary.kinds[ids],
            "score": self.tokens.scores.normalized[ids],
        }
        return ids[np.argsort(keys[sort], kind="stable")]
