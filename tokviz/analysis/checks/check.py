"""Examine one model's tokenizer, settings and chat template for known faults."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from tokviz.analysis.checks import of_copies, of_reach, of_settings, of_sizes, of_vocabulary
from tokviz.analysis.checks.findings import (
    Finding,
    Gap,
    NothingToCheckError,
    Severity,
    one_for_each_cause,
)
from tokviz.analysis.checks.of_template import ChatChecks
from tokviz.analysis.prompts.formats.sandbox import start_worker
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.loading import TokenizerLike, load
from tokviz.result import Result, ResultRows
from tokviz.wording import counted, listed

# The checks in the order in which they run, the quick ones first. Each of the last four can take
# seconds.
_STEPS = (
    ("vocab-size", "settings", "round-trip", "missing-bytes"),
    ("template", "double-bos", "pad-token", "stop-token", "markers", "tool-calls", "earlier-turns"),
    ("embedding-rows",),
    ("unreachable",),
    ("copies",),
    ("auto-tokenizer",),
)


@dataclass(frozen=True, eq=False, repr=False)
class Checkup(Result):
    tokenizer: Tokenizer
    # One for each cause, the gravest first.
    findings: list[Finding]
    # The checks that found nothing.
    passed: list[str]
    # The checks that couldn't run, each with the reason.
    skipped: dict[str, str]
    # What those leave unchecked. A check that doesn't apply to the model leaves nothing.
    gaps: list[Gap]
    # The checks that are still to run. `check` leaves none.
    pending: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<Checkup: {self.verdict}>"

    @property
    def ok(self) -> bool:
        """Whether no finding is an error."""
        return all(finding.severity != Severity.ERROR for finding in self.findings)

    @property
    def verdict(self) -> str:
        severities = [finding.severity for finding in self.findings]
        counts = [counted(severities.count(s), s) for s in Severity if s in severities]
        found = {each.check for first in self.findings for each in (first, *first.also)}
        run = len(found) + len(self.passed)
        name, tally = self.tokenizer.name, ", ".join(counts) or "no findings"
        if self.pending:
            return f"So far: {name} has {tally}, with {counted(len(self.pending), 'check')} to go."
        if not self.gaps:
            word = "Passed" if self.ok else "Failed"
            return f"{word}: {name} has {tally} in {counted(run, 'check')}."
        total = len({*found, *self.passed, *self.skipped})
        return (
            f"{'Passed in part' if self.ok else 'Failed'}: {name} has {tally} in {run} of {total} "
            f"checks. {_unchecked(self.gaps)}"
        )

    @property
    def notes(self) -> list[str]:
        reasons: dict[str, list[str]] = {}
        for name, reason in self.skipped.items():
            reasons.setdefault(reason, []).append(name)
        return [f"Not run: {', '.join(names)}. {reason}" for reason, names in reasons.items()]

    def rows(self) -> ResultRows:
        """One for each finding."""
        names = ("check", "severity", "problem", "fix")
        return [{name: str(getattr(found, name)) for name in names} for found in self.findings]

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "ok": self.ok,
            "unchecked": [gap._asdict() for gap in self.gaps],
            "tokenizer": self.tokenizer.name,
            "findings": [finding.to_dict() for finding in self.findings],
            "passed": self.passed,
            "skipped": self.skipped,
            "notes": self.notes,
        }


def _unchecked(gaps: list[Gap]) -> str:
    """What wasn't checked, and how to have it checked."""

    def topics(some: list[Gap]) -> str:
        return listed([*dict.fromkeys(gap.what for gap in some)], most=len(gaps))

    sentences = [f"Not checked: {topics(gaps)}."]
    if files := [*dict.fromkeys(gap.file for gap in gaps if gap.file)]:
        sentences.append(f"Add {listed(files)}, if the model has {'them' if files[1:] else 'it'}.")
    if elsewhere := [gap for gap in gaps if gap.needs_folder]:
        which = "those" if elsewhere == gaps and gaps[1:] else topics(elsewhere)
        sentences.append(f"For {which}, run tokviz check on the model's folder or Hub ID.")
    return " ".join(sentences)


def checks_of(tokenizer: Tokenizer) -> dict[str, Callable[[], Iterator[Finding]]]:
    chat = ChatChecks(tokenizer)
    return {
        "template": chat.renders,
        "double-bos": chat.double_bos,
        "pad-token": chat.pad_token,
        "stop-token": chat.stop_token,
        "markers": chat.markers,
        "tool-calls": chat.tool_calls,
        "earlier-turns": chat.earlier_turns,
        "vocab-size": partial(of_sizes.vocab_size, tokenizer),
        "embedding-rows": partial(of_sizes.embedding_rows, tokenizer),
        "settings": partial(of_settings.contradictions, tokenizer),
        "copies": partial(of_copies.copies, tokenizer),
        "auto-tokenizer": partial(of_copies.auto_tokenizer, tokenizer),
        "round-trip": partial(of_vocabulary.round_trip, tokenizer),
        "missing-bytes": partial(of_vocabulary.missing_bytes, tokenizer),
        "unreachable": partial(of_reach.unreachable_entries, tokenizer),
    }


def _within_reach(gap: Gap, tokenizer: Tokenizer) -> Gap:
    """No file can be put beside a catalog entry or a live object."""
    origin = tokenizer.origin
    has_no_folder = origin.entry or not origin.file_name
    return (
        gap._replace(file="", needs_folder=True)
        if gap.needs_folder or (gap.file and has_no_folder and not origin.repo)
        else gap
    )


class _Outcome(NamedTuple):
    findings: list[Finding]
    # Why the check stopped short, if it did.
    reason: str | None = None
    gap: Gap | None = None


def _run(name: str, run: Callable[[], Iterator[Finding]], tokenizer: Tokenizer) -> _Outcome:
    findings: list[Finding] = []
    try:
        for finding in run():
            findings.append(replace(finding, check=name))
    except TokvizError as error:
        gap = error.gap if isinstance(error, NothingToCheckError) else Gap(name)
        return _Outcome(findings, error.problem, _within_reach(gap, tokenizer) if gap else None)
    return _Outcome(findings)


def check_in_steps(tokenizer: TokenizerLike) -> Iterator[Checkup]:
    """The result so far after each group of checks, quick ones first. The last is `check`'s."""
    loaded = load(tokenizer)
    with suppress(TokvizError):  # The checks report damaged settings.
        if loaded.origin.settings.chat_templates:
            start_worker()
    checks = checks_of(loaded)
    outcomes: dict[str, _Outcome] = {}
    for step in _STEPS:
        outcomes |= {name: _run(name, checks[name], loaded) for name in step}
        done = {name: outcomes[name] for name in checks if name in outcomes}
        yield Checkup(
            loaded,
            one_for_each_cause(finding for each in done.values() for finding in each.findings),
            [name for name, each in done.items() if not (each.findings or each.reason)],
            {name: each.reason for name, each in done.items() if each.reason},
            [*dict.fromkeys(each.gap for each in done.values() if each.gap)],
            [name for name in checks if name not in done],
        )


def check(tokenizer: TokenizerLike) -> Checkup:
    """Look for the faults that conversions, added tokens and edited templates bring in.

    A model's folder or Hub ID gets every check. A bare file gets those that need no settings.
    """
    *_, whole = check_in_steps(tokenizer)
    return whole
