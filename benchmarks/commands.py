"""The command line against ttok."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from unittest import mock

from benchmarks import texts
from benchmarks.measuring import Finished, Row, duration, faster, process, under, within
from tokviz.sources.catalog import entries
from tokviz.sources.catalog_files import fetch

_BIN = Path(sys.executable).parent
_TOKVIZ, _TTOK = _BIN / "tokviz", _BIN / "ttok"
_MODEL = ("-m", "o200k_base")


@contextmanager
def _folder() -> Iterator[Path]:
    """A scratch folder, from which ttok also reads the vocabulary that tokviz has."""
    entry = entries()["o200k_base"]
    with (
        tempfile.TemporaryDirectory() as name,
        mock.patch.dict(os.environ, TIKTOKEN_CACHE_DIR=name),
    ):
        shutil.copy(fetch(entry), Path(name, hashlib.sha1(entry.url.encode()).hexdigest()))
        yield Path(name)


def _race(runs: int, *arguments: str | Path) -> tuple[list[Finished], list[float]]:
    ours, theirs = [], []
    for _ in range(runs):
        ours.append(process([_TOKVIZ, "count", *_MODEL, "--parse-special", *arguments]))
        peer = process([_TTOK, "-m", "gpt-4o", "--allow-special", *arguments])
        if ours[-1].output != peer.output:
            raise AssertionError(f"tokviz counts {ours[-1].output!r} and ttok {peer.output!r}.")
        theirs.append(peer.ms)
    return ours, theirs


def count() -> Iterator[Row]:
    with _folder() as folder:
        ours, theirs = _race(15, "A few words")
        yield faster("`tokviz count`, a few words", [run.ms for run in ours], "ttok", theirs, 1)
        for kind in texts.KINDS:
            if kind == "code":
                path, size = texts.write_code(folder / "text", 100_000_000), "100 MB of code"
            else:
                # Repeating a text would flatter tokviz, so these are only as long as they come.
                path, size = folder / "text", f"1M characters of {kind}"
                path.write_bytes(texts.fresh(kind, 1_000_000).encode())
            path.write_bytes(path.read_bytes().replace(b"\r", b""))  # ttok reads CRLF as LF.
            ours, theirs = _race(3, "-i", path)
            yield faster(
                f"`tokviz count`, {size}",
                [run.ms for run in ours],
                "ttok",
                theirs,
                2 if kind == "code" else None,
            )


def profile() -> Iterator[Row]:
    with _folder() as folder:
        for size, name, runs in ((10**7, "10 MB", 3), (10**8, "100 MB", 3), (10**9, "1 GB", 1)):
            path = texts.write_code(folder / "text", size)
            counts, profiles = [], []
            for _ in range(runs):
                counts.append(process([_TOKVIZ, "count", *_MODEL, "-i", path]))
                profiles.append(
                    process([_TOKVIZ, "profile", *_MODEL, "-i", path, "--format", "json"])
                )
                if json.loads(profiles[-1].output)[0]["tokens"] != int(counts[-1].output):
                    raise AssertionError("profile and count disagree.")
            times = [[run.ms for run in finished] for finished in (profiles, counts)]
            yield within(f"`tokviz profile`, {name} of code", times[0], "`count`", times[1], 1.5)
            yield under(
                f"`tokviz profile`, {name}, peak memory",
                max(run.peak_megabytes for run in profiles),
                1000,
                "MB",
            )
            yield under(
                f"`tokviz count`, {name}, peak memory",
                max(run.peak_megabytes for run in counts),
                400,
                "MB",
            )


def others() -> Iterator[Row]:
    """Commands with no peer, so that a slip still shows."""
    with _folder() as folder:
        (path := folder / "text").write_bytes(texts.fresh("prose", 1_000_000).encode())
        jobs = {
            "show`, a sentence": ["show", "Quantumization is rare."],
            "explain`, a word": ["explain", "Quantumization"],
            "split -t 512`, 1M characters": ["split", "-t", "512", "-i", str(path)],
            "languages`, 30 languages": ["languages", "--format", "json"],
        }
        for name, arguments in jobs.items():
            times = [process([_TOKVIZ, *arguments]).ms for _ in range(3)]
            yield Row(f"`tokviz {name}", duration(median(times)), "", "")
