"""Check a tokenizer, showing the findings as they come."""

from collections.abc import Callable
from dataclasses import replace

from tokviz import limits
from tokviz.analysis.checks.check import Checkup, check_in_steps
from tokviz.app.state import jobs
from tokviz.core.tokenizer import Tokenizer


def _without_paths(found: Checkup) -> Checkup:
    """An error about a file names its folder, which is no business of a stranger's."""
    origin, name = found.tokenizer.origin, found.tokenizer.name
    if not (limits.serves_strangers and origin.path):
        return found
    folder = str(origin.folder or origin.path.parent)
    return replace(
        found,
        findings=[replace(f, problem=f.problem.replace(folder, name)) for f in found.findings],
        skipped={check: why.replace(folder, name) for check, why in found.skipped.items()},
    )


def _in_steps(tokenizer: Tokenizer, show: Callable[[Checkup], object]) -> Checkup:
    for found in map(_without_paths, check_in_steps(tokenizer)):
        if found.pending:
            show(found)
    return found


def checkup(tokenizer: Tokenizer, show: Callable[[Checkup], object]) -> Checkup:
    return jobs.run(_in_steps, tokenizer, show=show)


def was_hindered(found: Checkup) -> bool:
    """Whether a check met an error, such as a failed download, and might pass another time."""
    return any(gap.what in found.skipped for gap in found.gaps)
