"""One tokenization as the token view draws it: a head, and blocks that are made on demand."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tokviz.columns import Flags, Ints
from tokviz.core.tokenizer import Tokenization
from tokviz.view.payloads import chips
from tokviz.view.payloads.chips import Payload

BLOCK_TOKENS = 96
TABLE_ROWS = 48
TABLE_SORTS = ("text", "id", "kind", "score")


@dataclass(frozen=True, eq=False)
class TokenBlocks:
    tokens: Tokenization
    # Words to print on some tokens, such as "template", and which tokens get each.
    tags: Mapping[str, Flags] = field(default_factory=dict)
    # The model's probability of each token, or NaN.
    probabilities: np.ndarray | None = None
    notices: tuple[str, ...] = ()
    _orders: dict[str, Ints] = field(default_factory=dict)

    @cached_property
    def _line_starts(self) -> Ints:
        return chips.line_starts(self.tokens.text, self.tokens.ends)

    @cached_property
    def bounds(self) -> Ints:
        starts, ends = self.tokens.starts, self.tokens.ends
        bounds = chips.block_bounds(len(self.tokens), self._line_starts, BLOCK_TOKENS)
        inner = bounds[1:-1]
        for _ in range(8):  # Move on past tokens that share a character.
            inner += (inner < len(starts) - 1) & (starts[inner] < ends[inner - 1])
        return np.unique(bounds)

    def head(self) -> Payload:
        tokens, scores = self.tokens, self.tokens.scores
        lowest = tokens.lowest()
        ids = tokens.ids[lowest].tolist()
        blocks = self.bounds.searchsorted(lowest, side="right") - 1
        return {
            "kind": "tokens",
            "totals": tokens.totals(),
            "scores": {"sort": scores.sort, "meaning": scores.meaning, "caveat": scores.caveat},
            "notices": [*self.notices, *_losses(tokens)],
            "lowest": list(zip(ids, lowest.tolist(), blocks.tolist(), strict=True)),
            "entries": [chips.entries(tokens, ids)],
            "blockCount": len(self.bounds) - 1,
            "tableRows": TABLE_ROWS,
        }

    def blocks(self, indices: Iterable[int]) -> Payload:
        blocks = {i: self._block(i) for i in indices if 0 <= i < len(self.bounds) - 1}
        return self._with_entries(blocks)

    def table_blocks(self, indices: Iterable[int], sort: str, descending: bool) -> Payload:
        if sort not in self._orders:
            ranks = np.zeros(len(self.tokens.scores.raw), np.int32)
            if sort in TABLE_SORTS:
                ids = self.sorted_ids(sort)
                ranks[ids] = np.arange(len(ids))
            self._orders[sort] = np.argsort(ranks[self.tokens.ids], kind="stable")
        order = self._orders[sort][:: -1 if descending else 1]
        columns = {"ids": self.tokens.ids, "starts": self.tokens.starts, "ends": self.tokens.ends}
        blocks = {}
        for index in indices:
            rows = order[index * TABLE_ROWS : (index + 1) * TABLE_ROWS]
            blocks[index] = {name: column[rows].tolist() for name, column in columns.items()}
            blocks[index]["positions"] = rows.tolist()
        return self._with_entries(blocks)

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

    def _with_entries(self, blocks: dict[int, Payload]) -> Payload:
        ids = (id_ for block in blocks.values() for id_ in block["ids"])
        return {"blocks": blocks, "entries": [chips.entries(self.tokens, ids)]}

    def _block(self, index: int) -> Payload:
        first, stop = self.bounds[index : index + 2].tolist()
        block = chips.run(self.tokens, first, stop)
        low, high = self._line_starts.searchsorted([first + 1, stop])
        block["lineStarts"] = (self._line_starts[low:high] - first).tolist()
        for tag, flags in self.tags.items():
            for position in np.flatnonzero(flags[first:stop]).tolist():
                block["notes"][position].setdefault("tags", []).append(tag)
        if self.probabilities is not None:
            for position, value in enumerate(self.probabilities[first:stop].tolist()):
                if value == value:
                    block["notes"][position]["probability"] = value
        return block


def _losses(tokens: Tokenization) -> list[str]:
    if tokens.round_trips:
        return []
    unknowns = f" Unknown tokens: {tokens.unknowns:,}." if tokens.unknowns else ""
    return [
        "Decoding these tokens doesn't give the input back. Changed text is underlined, and "
        f"dropped text stands in a red box.{unknowns}"
    ]
