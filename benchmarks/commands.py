"""The command line against other tools, as whole processes."""

import base64
import hashlib
import json
import os
import random
import shutil
import sys
from collections.abc import Iterator
from math import isclose
from pathlib import Path
from unittest import mock

from benchmarks import peers, texts
from benchmarks.measuring import (
    TOKVIZ,
    Command,
    Row,
    alone,
    by_memory,
    by_speed,
    by_time,
    in_turn,
    process,
    script,
    times_of,
)
from tokviz.sources.catalog import entries

_TTOK = Path(sys.executable).with_name("ttok")
_MODEL = "o200k_base"
_FASTOKENS_PROGRAM = """
import sys, fastokens
tokenizer = fastokens.Tokenizer.from_file(sys.argv[1])
print(len(tokenizer.encode_batch_flat([open(sys.argv[2], encoding="utf-8").read()])[0]) // 4)
"""
_TOKENIZERS_PROGRAM = """
import sys, tokenizers
tokenizer, total = tokenizers.Tokenizer.from_file(sys.argv[1]), 0
with open(sys.argv[2], encoding="utf-8") as file:
    while lines := file.readlines(1_000_000):
        total += sum(map(len, tokenizer.encode_batch_fast(lines, add_special_tokens=False)))
print(total)
"""


def _file(text: str) -> Path:
    (path := peers.scratch() / "text").write_bytes(text.encode())
    return path


def _english() -> Path:
    return _file(texts.unrepeated("prose", 20_000_000))


def _count(name: str, *arguments: str | Path) -> Command:
    return [TOKVIZ, "count", "-m", name, *arguments]


def _race(job: str, ours: Command, peer: str, theirs: Command, runs: int) -> tuple[Row, Row]:
    """The time and the memory."""
    one, other = in_turn(runs, ours, theirs)
    if one[0].output != other[0].output:
        raise AssertionError(f"tokviz counts {one[0].output!r}, and {peer} {other[0].output!r}.")
    return (
        by_speed(job, times_of(one), peer, times_of(other)),
        by_memory(f"{job}, peak memory", one[0], peer, other[0]),
    )


def _against_ttok(what: str, arguments: Command, runs: int) -> tuple[Row, Row]:
    ours = _count(_MODEL, "--parse-special", *arguments)
    theirs: Command = [_TTOK, "-m", "gpt-4o", "--allow-special", *arguments]
    return _race(f"`tokviz count`, {_MODEL}, {what}", ours, "ttok", theirs, runs)


def count() -> Iterator[Row]:
    # ttok then reads the vocabulary that tokviz has, and downloads nothing.
    cached = hashlib.sha1(entries()[_MODEL].url.encode()).hexdigest()
    shutil.copy(peers.file_of(_MODEL), peers.scratch() / cached)
    with mock.patch.dict(os.environ, TIKTOKEN_CACHE_DIR=str(peers.scratch())):
        yield _against_ttok("a few words", ["A few words"], 7)[0]
        yield _against_ttok("1 MB of English", ["-i", _file(texts.fresh("prose", 10**6))], 7)[0]
        code = _file(texts.unrepeated("code", 80_000_000))
        yield from _against_ttok("80 MB of code", ["-i", code], 3)
    path = _english()
    yield _race(
        "`tokviz count`, qwen-3, 20 MB of English",
        _count("qwen-3", "--parse-special", "-i", path),
        "a fastokens script",
        script(_FASTOKENS_PROGRAM, peers.file_of("qwen-3"), path),
        5,
    )[0]


def profile() -> Iterator[Row]:
    path = _english()
    command: Command = [TOKVIZ, "profile", "-m", "qwen-3", "-i", path, "--format", "json"]
    profiles, counts = in_turn(3, command, _count("qwen-3", "-i", path))
    if json.loads(profiles[0].output)[0]["tokens"] != int(counts[0].output):
        raise AssertionError("profile and count disagree.")
    job = "`tokviz profile`, qwen-3, 20 MB of English"
    yield by_time(job, times_of(profiles), "`tokviz count`", times_of(counts))


def lint() -> Iterator[Row]:
    path = _english()
    # A finding of hidden text exits with 1, which is no failure here.
    command: Command = ["sh", "-c", '"$@"; [ $? -le 1 ]', "-", TOKVIZ, "lint", "-m", _MODEL, path]
    lints, counts = map(times_of, in_turn(3, command, _count(_MODEL, "-i", path)))
    yield by_time(f"`tokviz lint`, {_MODEL}, 20 MB of English", lints, "`tokviz count`", counts)


def memory() -> Iterator[Row]:
    name, path = "xlm-roberta", _english()
    ours = process(_count(name, "-i", path))
    theirs = process(script(_TOKENIZERS_PROGRAM, peers.file_of(name), path))
    # The script goes by lines and takes <s> for a special token, so the totals are only close.
    if not isclose(int(ours.output), int(theirs.output), rel_tol=0.01):
        raise AssertionError("tokviz and the script give very different totals.")
    job = f"`tokviz count`, {name}, 20 MB of English"
    yield by_speed(job, [ours.ms], "a tokenizers script", [theirs.ms])
    yield by_memory(f"{job}, peak memory", ours, "a tokenizers script", theirs)

    path = _file(base64.b64encode(random.Random(0).randbytes(75_000_000)).decode())
    peak = process(_count("qwen-3", "-i", path)).peak_megabytes
    yield alone("`tokviz count`, qwen-3, 100 MB of base64, peak memory", peak, "MB")


GROUPS = (count, profile, lint, memory)
