"""What extending a tokenizer would save, measured on text that was kept from the learning."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice
from math import ceil

import regex

from tokviz.analysis.adapting.learner import Learner, check_extendable
from tokviz.analysis.adapting.reading import TextReading, TextsLike
from tokviz.core.tokenizer import Tokenizer
from tokviz.loading import TokenizerLike, load
from tokviz.progress import Progress
from tokviz.result import Result, ResultRows
from tokviz.wording import counted

USUAL_ENTRIES = 2_000
# The sizes on the curve, as multiples of the one that was asked for.
_MULTIPLES = (0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1, 3 / 2, 2)
_MARKED = regex.compile(r"\p{L}\p{M}")
# Marks matter where they are over this share of the characters in a sample.
_MARKED_SHARE, _TRIED_MARKS, _SEARCHED_CHARACTERS = 0.01, 50, 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Savings(Result):
    tokenizer: Tokenizer
    # The size that the headline is about: the one asked for, or all that the text could give.
    added: int
    # The held-out text's tokens at each number of added entries. Empty if the text is too short.
    tokens: dict[int, int]
    notes: list[str]

    def __repr__(self) -> str:
        return f"<Savings for {self.tokenizer.name}: {self.verdict}>"

    @property
    def share(self) -> float | None:
        """Of the held-out tokens, what `added` entries save."""
        return 1 - self.tokens[self.added] / self.tokens[0] if self.tokens else None

    @property
    def verdict(self) -> str:
        if self.share is None:
            return "The text is too short to hold any out, so the gain is not measured."
        takes = f"With {counted(self.added, 'more entry', 'more entries')}, held-out text takes"
        if not self.share:
            return f"{takes} no fewer tokens."
        after, before = self.tokens[self.added], self.tokens[0]
        return f"{takes} {self.share:.1%} fewer tokens: {after:,}, down from {before:,}."

    def rows(self) -> ResultRows:
        return [
            {"added": added, "tokens": tokens, "saved": 1 - tokens / self.tokens[0]}
            for added, tokens in self.tokens.items()
        ]


def _cut_marks(learner: Learner) -> Iterator[str]:
    text, source = learner.stretches.text, learner.source
    if text.isascii():
        return
    step = max(len(text) // 100, 1)
    width = min(step, _SEARCHED_CHARACTERS // 100)
    sample = "".join(text[start : start + width] for start in range(0, len(text), step))
    marked = _MARKED.findall(sample)
    if len(marked) <= _MARKED_SHARE * len(sample):
        return
    tried = islice(marked, 0, None, len(marked) // _TRIED_MARKS + 1)
    if cut := next((t for t in tried if len([*source.engine.words(t, False)]) > 1), None):
        counts = learner.words.counts
        cap = ceil(100 * (1 - counts.sum() / learner.tokens(counts)))
        yield (
            f"{source.name}'s split pattern cuts marks from their letters, as in {cut!r}, and no "
            f"entry can cross a cut. That caps the gain: no number of entries saves over {cap}% "
            "of this corpus's tokens."
        )


def measure(learner: Learner, add: int) -> Savings:
    notes = [*learner.notes, *_cut_marks(learner)]
    if not (before := learner.tokens(learner.words.held_out)):
        return Savings(learner.source, 0, {}, notes)
    steps = learner.learn(int(add * _MULTIPLES[-1]), holds_out=True)
    saved, added = [0, *accumulate(step.saved for step in steps)], min(add, len(steps))
    sizes = sorted({min(int(added * multiple), len(steps)) for multiple in _MULTIPLES})
    return Savings(learner.source, added, {size: before - saved[size] for size in sizes}, notes)


def savings(
    texts: TextsLike,
    tokenizer: TokenizerLike,
    add: int = USUAL_ENTRIES,
    *,
    progress: Progress | None = None,
) -> Savings:
    """What `extend` would save at several sizes around `add`, without making the tokenizer."""
    source = load(tokenizer)
    check_extendable(source, add)
    found = measure(Learner(source, TextReading(texts, progress)), add)
    if found.tokens and found.added < add:
        found.notes.append(f"This text has too little variety to fill {add:,} entries.")
    return found
