"""Extend a tokenizer by going on with its own BPE training (Purason et al., arXiv 2512.03989)."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tokviz.analysis.adapting import other_text
from tokviz.analysis.adapting.adapted import Adapted, loaded
from tokviz.analysis.adapting.learner import Learner, check_extendable
from tokviz.analysis.adapting.merging import Addition
from tokviz.analysis.adapting.reading import TextReading, TextsLike
from tokviz.analysis.adapting.savings import USUAL_ENTRIES, Savings, measure
from tokviz.analysis.adapting.settings_files import left_behind, settings_files
from tokviz.analysis.training.saving import OLD_IDS, PIPELINE
from tokviz.analysis.vocabulary.reachability import unreachable
from tokviz.engines.conversion import as_file
from tokviz.errors import TokvizError
from tokviz.loading import TokenizerLike, load
from tokviz.progress import Progress
from tokviz.result import Result, ResultRows
from tokviz.wording import counted


@dataclass(frozen=True, eq=False, repr=False)
class Extended(Adapted, Result):
    asked: int
    # For each new ID, the source's IDs that it stands for.
    old_ids: dict[int, list[int]]
    savings: Savings

    def __repr__(self) -> str:
        return f"<Extended: {self.verdict}>"

    @property
    def verdict(self) -> str:
        added = len(self.old_ids)
        amount = counted(added, "entry", "entries")
        if added < self.asked:
            amount = f"only {added:,} of {self.asked:,} entries"
        return f"Added {amount} to {self.source.name}. {self.savings.verdict}"

    def rows(self) -> ResultRows:
        """The held-out text's tokens at several sizes."""
        return self.savings.rows()

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "added": len(self.old_ids),
            "other_text": self.other_text,
            **super().to_dict(),
        }


def _shortfall(steps: list[Addition], add: int) -> Iterator[str]:
    if len(steps) < add:
        yield f"This text has too little variety to fill {add:,} entries. Give more text."
    if rare := sum(step.uses == 1 for step in steps):
        yield (
            f"The corpus has {rare:,} of the new entries only once, which is too little to train "
            "an embedding. Add fewer, or give more text."
        )


def extend(
    texts: TextsLike,
    tokenizer: TokenizerLike,
    add: int = USUAL_ENTRIES,
    *,
    name: str = "",
    progress: Progress | None = None,
) -> Extended:
    """Learn `add` more entries from `texts`. Every old ID stays, and the new ones follow them.

    The gain is measured by a trial that isn't shown every tenth passage. The tokenizer then learns
    from everything. `progress` follows the reading, goes on being called afterwards, and stops the
    job if it raises.
    """
    source = load(tokenizer)
    check_extendable(source, add)
    reading = TextReading(texts, progress)
    learner = Learner(source, reading)
    settings, barred = settings_files(source, learner.document), set[str]()
    while True:
        if not (steps := learner.learn(add, holds_out=False, barred=barred)):
            raise TokvizError(
                f"There is nothing to add: {source.name} already has each word of this text as "
                "one token, as far as its rules allow. Give more text."
            )
        document, old_ids = learner.extended(steps)
        files = {PIPELINE: as_file(document), **settings}
        extended = loaded(name or f"{source.name}-extended", files)
        reading.tick()
        # Part of a word, written alone, can be normalized or split differently.
        lost = unreachable(extended, learner.size)[learner.size : learner.size + len(steps)]
        if not lost.any():
            break
        barred |= {steps[at].piece for at in np.flatnonzero(lost)}
    found = measure(learner, len(steps))
    notes = [
        *_shortfall(steps, add),
        *found.notes,
        *other_text.conversion_notes(source, learner.converted),
        *left_behind(source),
    ]
    changes = other_text.changes(source, extended, np.arange(learner.size))
    files[OLD_IDS] = json.dumps(old_ids).encode()
    return Extended(extended, source, files, changes, notes, int(add), old_ids, found)
