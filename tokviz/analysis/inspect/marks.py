"""Mark the tokens that lie past a budget, or that a model may never have learned."""

from dataclasses import dataclass

import numpy as np

from tokviz.analysis.chunks.budget import budget_end
from tokviz.columns import Flags, Ints
from tokviz.core.tokenizer import Tokenization
from tokviz.result import Result, ResultRows
from tokviz.wording import counted


@dataclass(frozen=True, eq=False)
class Marks(Result):
    # A word or two, and which tokens it applies to.
    tags: dict[str, Flags]
    notes: list[str]

    def rows(self) -> ResultRows:
        marked = {tag: np.flatnonzero(flags).tolist() for tag, flags in self.tags.items()}
        return [{"position": position, "tag": tag} for tag in marked for position in marked[tag]]


def marks(
    tokens: Tokenization,
    *,
    budget: int | None = None,
    glitches: Ints | None = None,
    add_special: bool = False,
    parse_special: bool = False,
) -> Marks:
    """`glitches` are a model's candidates. The switches are those that made `tokens`."""
    tags, notes = {}, []
    if budget is not None and len(tokens) > budget:
        end = budget_end(tokens, budget, add_special=add_special, parse_special=parse_special)
        tags["over budget"] = (tokens.starts >= end) & (tokens.starts < len(tokens.text))
        notes.append(
            f"A budget of {counted(budget, 'token')} ends at character {end:,}. The text is "
            f"{len(tokens) - budget:,} over."
        )
    if glitches is not None and (flagged := np.isin(tokens.ids, glitches)).any():
        tags["glitch?"] = flagged
        notes.append(f"Tokens that the model may never have learned: {flagged.sum():,}.")
    return Marks(tags, notes)
