"""Check a tokenizer, showing the findings as they come."""

from collections.abc import Callable

from tokviz.analysis.checks.check import Checkup, check_in_steps
from tokviz.app.state import jobs
from tokviz.core.tokenizer import Tokenizer


def _in_steps(tokenizer: Tokenizer, show: Callable[[Checkup], object]) -> Checkup:
    for found in check_in_steps(tokenizer):
        if found.pending:
            show(found)
    return found


def checkup(tokenizer: Tokenizer, show: Callable[[Checkup], object]) -> Checkup:
    return jobs.run(_in_steps, tokenizer, show=show)


def was_hindered(found: Checkup) -> bool:
    """Whether a check met an error, such as a failed download, and might pass another time."""
    return any(gap.what in found.skipped for gap in found.gaps)
