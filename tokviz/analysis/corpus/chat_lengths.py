"""A chat dataset row by row: lengths, what is learned, and what a limit would cut."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tokviz.analysis.corpus.row_notes import RowNotes
from tokviz.columns import Ints, offsets_of
from tokviz.readers.tables.table import place_of
from tokviz.result import ResultRows

# A suggested limit fits this share of the conversations, and is a multiple of the step.
SUGGESTED_SHARE = 0.99
_STEP = 64
_NOTHING_TO_LEARN = "It has no assistant turn to learn from."


class ChatBlock(NamedTuple):
    """Some conversations of one source."""

    source: str
    unit: str
    numbers: Ints
    sides: tuple[str, ...]
    # Zero for a conversation that was refused.
    tokens: Ints
    # Each stretch of learned tokens: its conversation's index, its start and its end.
    stretches: Ints
    refusals: dict[int, str]
    notes: RowNotes
    # Whether they are requests, of which nothing is meant to be learned.
    is_log: bool


class ChatLengths:
    """A limit cuts tokens off the end, as trainers do by default."""

    def __init__(self, blocks: Sequence[ChatBlock]) -> None:
        self._blocks = blocks
        self._firsts = offsets_of(np.array([len(block.tokens) for block in blocks]))
        self.tokens: Ints = np.concatenate([block.tokens for block in blocks])
        owners, self._starts, self._ends = np.hstack([block.stretches for block in blocks])
        self._owners = owners + np.repeat(self._firsts[:-1], [b.stretches.shape[1] for b in blocks])
        self.learned = self.learned_within(int(self.tokens.max()))
        self.is_log = all(block.is_log for block in blocks)
        of_logs = np.repeat([block.is_log for block in blocks], np.diff(self._firsts))
        self._is_faulty = np.where(of_logs, self.tokens, self.learned) == 0
        self.notes = RowNotes.sum(block.notes for block in blocks)

    def learned_within(self, limit: int) -> Ints:
        """How many of each conversation's first `limit` tokens are learned from."""
        kept = np.minimum(self._ends, min(limit, 2**62)) - self._starts
        return np.bincount(self._owners, kept.clip(0), len(self.tokens)).astype(np.int64)

    @property
    def suggested_limit(self) -> int | None:
        lengths = np.sort(self.tokens[self.tokens > 0])
        if not len(lengths):
            return None
        needed = int(lengths[int(np.ceil(SUGGESTED_SHARE * len(lengths))) - 1])
        return -(-needed // _STEP) * _STEP

    def effect_of(self, limit: int) -> dict[str, Any]:
        kept, learned = self.learned_within(limit), self.learned.sum()
        return {
            "limit": limit,
            "rows_cut": int(np.count_nonzero(self.tokens > limit)),
            "rows_left_with_nothing": int(np.count_nonzero((kept == 0) & (self.learned > 0))),
            "learned_kept": float(kept.sum() / learned) if learned else None,
        }

    def limits(self, context: int | None = None) -> ResultRows:
        """What the usual limits around these lengths would do, and the suggested one."""
        if self.is_log or not (suggested := self.suggested_limit):
            return []
        lengths = self.tokens[self.tokens > 0]
        low, high = int(np.median(lengths)).bit_length(), int(lengths.max() - 1).bit_length()
        usual = {2**power for power in range(min(low, high), high + 1)}
        return list(map(self.effect_of, sorted({*usual, suggested, context or suggested})))

    def summary(self, context: int | None = None) -> dict[str, Any]:
        learned, tokens = int(self.learned.sum()), int(self.tokens.sum())
        found = {
            "learned_tokens": learned,
            "learned_share": learned / tokens if tokens else None,
            "suggested_limit": self.suggested_limit,
            "faulty_rows": int(np.count_nonzero(self._is_faulty)),
            "partial_rows": self.notes.partial_rows,
        }
        if self.is_log:
            return found | dict.fromkeys(("learned_tokens", "learned_share", "suggested_limit"))
        if context is None:
            return found
        effect = self.effect_of(context)
        return found | {key: effect[key] for key in ("rows_left_with_nothing", "learned_kept")}

    def _rows(self, indices: Ints) -> ResultRows:
        found = []
        owners = self._firsts.searchsorted(indices, side="right") - 1
        for index, owner in zip(indices.tolist(), owners.tolist(), strict=True):
            block, at = self._blocks[owner], index - int(self._firsts[owner])
            number, side = int(block.numbers[at]), block.sides[at]
            unlearned = _NOTHING_TO_LEARN if self._is_faulty[index] else ""
            found.append(
                {
                    "place": place_of(block.source, block.unit, number, side),
                    "source": block.source,
                    "row": number,
                    "side": side,
                    "tokens": int(self.tokens[index]),
                    "learned": int(self.learned[index]),
                    "fault": block.refusals.get(at, unlearned),
                }
            )
        return found

    def longest(self, count: int = 10) -> ResultRows:
        order = np.argsort(-self.tokens, kind="stable")[:count]
        return self._rows(order[self.tokens[order] > 0])

    def faulty(self, count: int | None = None) -> ResultRows:
        """Those that the format refuses, which aren't counted, or that have nothing to learn."""
        return self._rows(np.flatnonzero(self._is_faulty)[:count])

    def cut_at(self, limit: int, count: int | None = None) -> ResultRows:
        """Those that `limit` would cut. Those that it leaves nothing to learn from come first."""
        kept, over = self.learned_within(limit), np.flatnonzero(self.tokens > limit)
        over = over[np.argsort(kept[over] > 0, kind="stable")][:count]
        pairs = zip(self._rows(over), kept[over].tolist(), strict=True)
        return [row | {"learned_within_limit": within} for row, within in pairs]

    def lists(self, context: int | None = None, count: int | None = None) -> dict[str, ResultRows]:
        cut = {"cut": self.cut_at(context, count)} if context else {}
        return {"longest": self.longest(count or 10), "faulty": self.faulty(count), **cut}
