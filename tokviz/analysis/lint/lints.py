"""One text's findings, and the text with their fixes made."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from tokviz import limits
from tokviz.analysis.lint.endings import split_ending
from tokviz.analysis.lint.faults import RANK, Edits, Fault, FaultKind
from tokviz.analysis.lint.findings import TextFinding, finding_of, saving
from tokviz.analysis.lint.savings import Meter
from tokviz.analysis.lint.search import as_one, faults_in, measured
from tokviz.core.fast.parts import size_of
from tokviz.core.tokenizer import Tokenizer
from tokviz.loading import TokenizerLike, load
from tokviz.result import Result, ResultRows
from tokviz.wording import counted, listed

# Past this many findings of one kind, the rest are one finding.
_MOST_OF_A_KIND = 20
# Fixing these can't bring another fault to light.
_FINAL = (FaultKind.JSON, FaultKind.ACCENTS)
_MOST_ROUNDS = 8


@dataclass(frozen=True, eq=False, repr=False)
class Lint(Result):
    text: str
    # The gravest first.
    findings: list[TextFinding]
    meter: Meter
    is_prompt: bool
    completion: str | None
    # Whether the prompt and its completion have the same IDs apart and joined. None without one.
    tokenize_alike: bool | None
    notes: list[str]

    def __repr__(self) -> str:
        return f"<Lint by {self.tokenizer.name}: {self.summary}>"

    @property
    def tokenizer(self) -> Tokenizer:
        return self.meter.tokenizer

    @property
    def ok(self) -> bool:
        """Whether nothing is hidden or deceptive."""
        return all(finding.group != "hidden" for finding in self.findings)

    @property
    def tokens(self) -> int:
        return self.meter.count([self.text])[0]

    @cached_property
    def _fixing(self) -> tuple[str, int, str]:
        """The fixed text, the tokens saved, and what was cut from a prompt's end."""
        text, saved = self.text, 0
        fixes: list[Any] = [finding for finding in self.findings if finding.is_fixable]
        cut = "".join(text[fix.start :] for fix in fixes if fix.kind == FaultKind.ENDING)
        # A fix can overlap another, or uncover one, as when a letter meets its accent again.
        for _ in range(_MOST_ROUNDS):
            if not fixes:
                break
            edits = Edits.merged([fix.edits for fix in fixes])
            saved += fixes[0].saved if fixes == self.findings[:1] else self._saved(text, edits)
            text = edits.made(text)
            if all(fix.kind in _FINAL for fix in fixes):
                break
            (faults,) = faults_in([text], self.meter, trouble=False)
            (found,) = measured([text], [_capped(faults)], self.meter)
            fixes = [fault for fault, _ in found]
        completion = cut + self.completion if self.completion else ""
        if not self.is_prompt or not (ending := split_ending(self.tokenizer, text, completion)):
            return text, saved, cut
        saved += self._saved(text, Edits.of([ending.cut], [len(text)]))
        return text[: ending.cut], saved, text[ending.cut :] + cut

    def _saved(self, text: str, edits: Edits) -> int:
        return self.meter.saved([(text, edits)])[0]

    @property
    def fixed(self) -> str:
        """The text with every fix that needs no author."""
        return self._fixing[0]

    @property
    def saved(self) -> int:
        """The tokens of `text` less those of `fixed`."""
        fixes = [finding for finding in self.findings if finding.is_fixable]
        is_measured = len(fixes) == 1 and fixes[0].kind in _FINAL and not self.is_prompt
        return fixes[0].saved if is_measured else self._fixing[1]

    @property
    def fixed_completion(self) -> str | None:
        """The completion, after whatever `fixed` cut from the prompt's end."""
        return None if self.completion is None else self._fixing[2] + self.completion

    @property
    def summary(self) -> str:
        kinds = [*dict.fromkeys(finding.kind.value for finding in self.findings)]
        found = f"{counted(len(self.findings), 'finding')}: {listed(kinds, 4)}." if kinds else ""
        if any(finding.is_fixable for finding in self.findings):
            found += f" Fixing {saving(self.saved)}, of {self.tokens:,}."
        if self.tokenize_alike is None:
            return found or "No findings."
        how = "alike" if self.tokenize_alike else "differently"
        return f"{found or 'No findings.'} Apart and joined, the two texts tokenize {how}."

    def rows(self, *, details: bool = False) -> ResultRows:
        return [own.row() | ({"details": own.details} if details else {}) for own in self.findings]

    def to_dict(self) -> dict[str, Any]:
        found = {
            "tokenizer": self.tokenizer.name,
            "ok": self.ok,
            "tokens": self.tokens,
            "saved": self.saved,
            "findings": self.rows(details=True),
            "fixed": self.fixed,
            "notes": self.notes,
        }
        if self.completion is None:
            return found
        return found | {
            "tokenize_alike": self.tokenize_alike,
            "fixed_completion": self.fixed_completion,
        }


def _capped(faults: list[Fault]) -> list[Fault]:
    kept = []
    for _, alike in groupby(faults, lambda fault: fault.kind):
        own = list(alike)
        kept += own[:_MOST_OF_A_KIND] + (
            [as_one(own[_MOST_OF_A_KIND:])] if own[_MOST_OF_A_KIND:] else []
        )
    return kept


def _line_numbers(text: str, places: list[int]) -> dict[int, int]:
    lines, line, last = {}, 1, 0
    for place in sorted(places):
        lines[place] = line = line + text.count("\n", last, place)
        last = place
    return lines


def _cuts_cleanly(meter: Meter, text: str, cut: int) -> bool:
    texts = [text[:cut], text[cut:], text]
    *apart, joined = meter.tokenizer.encode(texts, parse_special=meter.parse_special)
    return np.array_equal(np.concatenate(apart), joined)


def lint(
    text: str,
    tokenizer: TokenizerLike,
    *,
    prompt: bool = False,
    completion: str | None = None,
    parse_special: bool = False,
) -> Lint:
    """What is hidden in a text, what it wastes, and what this tokenizer has trouble with.

    `prompt` says that a model will go on from its last character, and `completion` with what.
    With `parse_special`, a spelled special token is meant as one.
    """
    limits.check_size("The text", size_of(text), limits.LINTED_BYTES)
    loaded, is_prompt = load(tokenizer), prompt or completion is not None
    meter = Meter(loaded, parse_special)
    faults, alike = _capped(faults_in([text], meter)[0]), None
    if completion is not None:
        size_of(completion, name="The completion")
    if ending := split_ending(loaded, text, completion or "") if is_prompt else None:
        faults.append(Fault(FaultKind.ENDING, Edits.of([ending.cut], [len(text)])))
    if completion is not None:
        alike = _cuts_cleanly(meter, text + completion, len(text))
        # Ending earlier usually evens the join, which is then no second finding.
        if not alike and not (ending and _cuts_cleanly(meter, text + completion, ending.cut)):
            join = Edits.of([len(text)], [len(text)])
            faults.append(Fault(FaultKind.JOIN, join, is_fixable=False))
    (found,) = measured([text], [sorted(faults, key=lambda fault: RANK[fault.kind])], meter)
    starts = [int(fault.edits.starts[0]) for fault, _ in found]
    lines = _line_numbers(text, starts)
    findings = [
        finding_of(text, fault, saved, meter, lines[start], ending)
        for (fault, saved), start in zip(found, starts, strict=True)
    ]
    return Lint(text, findings, meter, is_prompt, completion, alike, [*loaded.origin.notes])
