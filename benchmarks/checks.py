"""Checking, training and adapting tokenizers."""

import json
from collections.abc import Callable, Iterator

from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

import tokviz
from benchmarks import peers, texts
from benchmarks.measuring import (
    TOKVIZ,
    Command,
    Row,
    alone,
    by_speed,
    by_time,
    in_turn,
    milliseconds,
    script,
    times_of,
)
from tokviz.engines.patterns import PATTERNS
from tokviz.loading import load_files

_LOADING_PROGRAM = """
import sys
from transformers import AutoTokenizer
AutoTokenizer.from_pretrained(sys.argv[1])
"""
_ENTRIES = 8_000


def _less_one_merge(file: bytes) -> bytes:
    document = json.loads(file)
    del document["model"]["merges"][100_000]
    return json.dumps(document).encode()


def _loaded(file: bytes) -> tokviz.Tokenizer:
    """From memory, so that no earlier load is reused."""
    return load_files({"tokenizer.json": file})


def check() -> Iterator[Row]:
    """No other tool does this job. One of the checks includes what the peer does."""
    command: Command = [TOKVIZ, "check", "-m", "qwen-3"]
    runs = in_turn(3, command, script(_LOADING_PROGRAM, peers.folder_of("qwen-3")))
    ours, theirs = map(times_of, runs)
    yield by_time("`tokviz check -m qwen-3`", ours, "only loading an AutoTokenizer", theirs)


def diff() -> Iterator[Row]:
    file = peers.file_of("qwen-3").read_bytes()
    other = _less_one_merge(file)
    ms, found = milliseconds(lambda: tokviz.diff(_loaded(file), _loaded(other)))
    if found.same:
        raise AssertionError("diff missed a merge.")
    yield alone("`diff`, 150,000 entries, one merge missing, with loading", ms)


def _with_tokenizers(lines: list[str]) -> None:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(PATTERNS["o200k_base"]), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=_ENTRIES, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(lines, trainer)


def _against_training(job: str, work: Callable[[str], object], text: str) -> Row:
    """No other tool extends or prunes, so the peer trains from nothing on the same text."""
    lines = text.splitlines(True)
    runs = [
        (milliseconds(work, text)[0], milliseconds(_with_tokenizers, lines)[0]) for _ in range(3)
    ]
    ours, theirs = zip(*runs, strict=True)
    return by_speed(job, ours, "training 8,000 with tokenizers", theirs)


def training() -> Iterator[Row]:
    text, smollm2 = texts.fresh("prose", 10_000_000), tokviz.load("smollm2")
    jobs: dict[str, Callable[[str], object]] = {
        "`train`, BPE of 8,000 entries": lambda text: tokviz.train(text, "bpe", _ENTRIES),
        "`extend`, smollm2 by 8,000 entries": lambda text: tokviz.extend(text, smollm2, _ENTRIES),
        "`prune`, smollm2 to 8,000 entries": lambda text: tokviz.prune(text, smollm2, _ENTRIES),
    }
    for job, work in jobs.items():
        yield _against_training(f"{job}, 10 MB", work, text)


GROUPS = (check, diff, training)
