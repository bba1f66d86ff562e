"""Time things, and report each as a row beside its peer."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

TOKVIZ = Path(sys.executable).with_name("tokviz")

Command = Sequence[str | Path]


class Row(NamedTuple):
    job: str
    result: str
    peer: str = ""
    ratio: str = ""


def milliseconds(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments)
    return 1000 * (time.perf_counter() - start), result


def duration(ms: float) -> str:
    return f"{ms / 1000:.2f} s" if ms >= 1000 else f"{ms:.{0 if ms >= 10 else 2}f} ms"


def _beside(job: str, ours: float, peer: str, theirs: float, ratio: str) -> Row:
    return Row(job, duration(ours), f"{peer}: {duration(theirs)}", ratio)


def by_speed(job: str, ours: Sequence[float], peer: str, theirs: Sequence[float]) -> Row:
    one, other = median(ours), median(theirs)
    return _beside(job, one, peer, other, f"{other / one:.2f}× the speed")


def by_time(job: str, ours: Sequence[float], peer: str, theirs: Sequence[float]) -> Row:
    one, other = median(ours), median(theirs)
    return _beside(job, one, peer, other, f"{one / other:.2f}× the time")


def alone(job: str, value: float, unit: str = "ms") -> Row:
    """For a job that no other tool does."""
    return Row(job, duration(value) if unit == "ms" else f"{value:,.0f} {unit}")


class Finished(NamedTuple):
    ms: float
    peak_megabytes: float
    output: bytes


def process(command: Command) -> Finished:
    """Run a command from a small parent, since a child's peak memory starts at its parent's."""
    program = (
        "import resource, subprocess, sys, time\n"
        "start = time.perf_counter()\n"
        "subprocess.run(sys.argv[1:], check=True)\n"
        "peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss\n"
        "print(1000 * (time.perf_counter() - start), peak)"
    )
    finished = subprocess.run(script(program, *command), capture_output=True, check=False)
    if finished.returncode:
        raise RuntimeError(finished.stderr.decode(errors="replace"))
    lines = finished.stdout.splitlines()
    ms, peak = map(float, lines.pop().split())
    return Finished(ms, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), b"\n".join(lines))


def script(program: str, *arguments: str | Path) -> Command:
    return [sys.executable, "-c", program, *arguments]


def in_turn(runs: int, *commands: Command) -> list[tuple[Finished, ...]]:
    """Each command's runs. They take turns, so that a slow spell falls on all."""
    return list(zip(*([*map(process, commands)] for _ in range(runs)), strict=True))


def times_of(runs: Sequence[Finished]) -> list[float]:
    return [run.ms for run in runs]


def by_memory(job: str, ours: Finished, peer: str, theirs: Finished) -> Row:
    one, other = ours.peak_megabytes, theirs.peak_megabytes
    return Row(job, f"{one:,.0f} MB", f"{peer}: {other:,.0f} MB", f"{one / other:.2f}× the memory")
