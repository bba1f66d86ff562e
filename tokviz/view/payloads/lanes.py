"""A comparison as the token view draws it: columns of aligned lanes, in blocks."""

from collections.abc import Iterable

import numpy as np

from tokviz.analysis.compare.comparison import Comparison
from tokviz.columns import offsets_of
from tokviz.view.payloads import chips
from tokviz.view.payloads.chips import Payload

# A column can't wrap, and this many tokens fit across a phone.
COLUMN_TOKENS = 4
BLOCK_TOKENS = 160


class LaneBlocks:
    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        alignment = comparison.alignment
        self._firsts, stretches = alignment.columns(COLUMN_TOKENS)
        self._differs = alignment.differs[stretches]
        self._opens = self._differs & (np.diff(stretches, prepend=-1) > 0)
        line_starts = chips.line_starts(comparison.text, alignment.bounds[stretches + 1])
        size = BLOCK_TOKENS // len(comparison.tokenizations)
        self.bounds = chips.block_bounds(len(stretches), line_starts, size)

    def head(self) -> Payload:
        lanes = self.comparison.tokenizations
        return {
            "kind": "lanes",
            "rows": [
                row | {"label": lane.tokenizer.label, "sort": lane.scores.sort}
                for row, lane in zip(self.comparison.rows(), lanes, strict=True)
            ],
            "notices": [
                f"{lane.tokenizer.label} has the fewest tokens, but loses text as unknown."
                for lane in lanes
                if len(lane) == min(map(len, lanes)) and lane.unknowns
            ],
            "entries": [{} for _ in lanes],
            "blockCount": len(self.bounds) - 1,
            # How many differing stretches come before each block, and in all.
            "differences": offsets_of(self._opens)[self.bounds].tolist(),
        }

    def blocks(self, indices: Iterable[int]) -> Payload:
        blocks = {i: self._block(i) for i in indices if 0 <= i < len(self.bounds) - 1}
        entries = [
            chips.entries(
                lane, (id_ for block in blocks.values() for id_ in block["runs"][n]["ids"])
            )
            for n, lane in enumerate(self.comparison.tokenizations)
        ]
        return {"blocks": blocks, "entries": entries}

    def _block(self, index: int) -> Payload:
        first, stop = self.bounds[index : index + 2]
        firsts = self._firsts[:, first : stop + 1]
        lanes = zip(self.comparison.tokenizations, firsts.tolist(), strict=True)
        return {
            "runs": [chips.run(lane, own[0], own[-1]) for lane, own in lanes],
            "cuts": (firsts - firsts[:, :1]).tolist(),
            "differs": self._differs[first:stop].tolist(),
            "opens": self._opens[first:stop].tolist(),
        }
