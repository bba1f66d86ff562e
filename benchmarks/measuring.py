"""Time things, and report each as a row against its target."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple


class Row(NamedTuple):
    job: str
    result: str
    peer: str
    ratio: str
    target: str = ""
    met: bool | None = None


def milliseconds(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments)
    return 1000 * (time.perf_counter() - start), result


def duration(ms: float) -> str:
    return f"{ms / 1000:.2f} s" if ms >= 1000 else f"{ms:.{0 if ms >= 10 else 2}f} ms"


def faster(
    job: str, ours: Sequence[float], peer: str, theirs: Sequence[float], times: float | None
) -> Row:
    ratio = median(theirs) / median(ours)
    cells = (
        job,
        duration(median(ours)),
        f"{peer}: {duration(median(theirs))}",
        f"{ratio:.2f}× the speed",
    )
    return Row(*cells, f"at least {times:g}×", ratio >= times) if times else Row(*cells)


def within(
    job: str, ours: Sequence[float], peer: str, theirs: Sequence[float], times: float
) -> Row:
    ratio = median(ours) / median(theirs)
    cells = (
        job,
        duration(median(ours)),
        f"{peer}: {duration(median(theirs))}",
        f"{ratio:.2f}× the time",
    )
    return Row(*cells, f"at most {times:g}×", ratio <= times)


def under(job: str, value: float, limit: float, unit: str = "ms") -> Row:
    shown = duration(value) if unit == "ms" else f"{value:,.0f} {unit}"
    return Row(job, shown, "", "", f"under {limit:,g} {unit}", value < limit)


class Finished(NamedTuple):
    ms: float
    peak_megabytes: float
    output: bytes


def process(command: Sequence[str | Path]) -> Finished:
    """Run a command from a small parent, since a child's peak memory starts at its parent's."""
    program = (
        "import resource, subprocess, sys, time\n"
        "start = time.perf_counter()\n"
        "subprocess.run(sys.argv[1:], check=True)\n"
        "peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss\n"
        "print(1000 * (time.perf_counter() - start), peak)"
    )
    lines = subprocess.check_output([sys.executable, "-c", program, *command]).splitlines()
    ms, peak = map(float, lines.pop().split())
    return Finished(ms, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), b"\n".join(lines))
