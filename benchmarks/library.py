"""The library against the publishers' engines and the fastest ones, on English."""

import copy
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import median
from typing import Any

import tokviz
from benchmarks import peers, texts
from benchmarks.measuring import Row, alone, by_speed, by_time, milliseconds
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import THREADS

_RUNS = 3
_SIZE = 20_000_000
_WARM_UP = "Tables are built on first use. " * 9000

# Milliseconds, and a total of tokens.
Run = tuple[float, int]


def _english() -> str:
    """A new copy. Python keeps a text's UTF-8 once an engine has asked, which helps the next."""
    return texts.unrepeated("prose", _SIZE).encode().decode()


def _rows() -> list[str]:
    return texts.as_rows(_english())


def _total(result: Any) -> int:
    if isinstance(result, list):
        return sum(map(len, result))
    return result if isinstance(result, int) else len(result)


def _timed(work: Callable[[Any], Any], given: Any) -> Run:
    ms, result = milliseconds(work, given)
    return ms, _total(result)


def _row(job: str, ours: Sequence[Run], peer: str, theirs: Sequence[Run]) -> Row:
    """Only equal totals get a time."""
    if len(totals := {total for _, total in (*ours, *theirs)}) > 1:
        raise AssertionError(f"tokviz and {peer} count {sorted(totals)} tokens.")
    return by_speed(job, [ms for ms, _ in ours], peer, [ms for ms, _ in theirs])


def _race(job: str, ours: Callable[[], Run], peer: str, theirs: Callable[[], Run]) -> Row:
    """In turn, so that a slow spell falls on both."""
    one, other = zip(*((ours(), theirs()) for _ in range(_RUNS)), strict=True)
    return _row(job, one, peer, other)


def _ours(name: str, call: str, make: Callable[[], Any], parse_special: bool = True) -> Run:
    """With the vocabulary's tables built."""
    tokenizer = tokviz.load(name)
    tokenizer.tokenize(_WARM_UP)
    return _timed(partial(getattr(tokenizer, call), parse_special=parse_special), make())


def _count_with(fastokens: Any, text: str) -> int:
    return len(fastokens.encode_batch_flat([text])[0]) // 4


def _fastokens(name: str) -> Run:
    engine = peers.new_fastokens(name)
    _count_with(engine, _WARM_UP)
    return _timed(partial(_count_with, engine), _english())


def _with_loading(name: str) -> Row:
    loaded = tokviz.load(name)

    def ours(text: str) -> int:
        new = Tokenizer(name, copy.copy(loaded.engine), loaded.origin)
        return new.count(text, parse_special=True)

    return _race(
        f"`count`, {name}, 20 MB, with loading",
        lambda: _timed(ours, _english()),
        "fastokens",
        lambda: _timed(lambda text: _count_with(peers.new_fastokens(name), text), _english()),
    )


def byte_level() -> Iterator[Row]:
    name, job = "o200k_base", "`count`, o200k_base, 20 MB"
    count = partial(_ours, name, "count", _english)
    encode = partial(peers.new_tiktoken(name).encode_to_numpy, allowed_special="all")
    yield _race(job, count, "tiktoken", lambda: _timed(encode, _english()))
    yield _race(job, count, "fastokens", partial(_fastokens, name))
    yield _with_loading(name)
    yield _race(
        "`tokenize`, with spans, qwen-3, 20 MB",
        partial(_ours, "qwen-3", "tokenize", _english),
        "fastokens, IDs alone",
        partial(_fastokens, "qwen-3"),
    )


def wordpiece_and_unigram() -> Iterator[Row]:
    for name in ("bert", "xlm-roberta"):
        theirs = peers.with_new_tokenizers(name, _rows(), _RUNS)
        ours = [_ours(name, "encode", _rows) for _ in range(_RUNS)]
        job = f"`encode`, {name}, 20 MB as 100,000 rows"
        yield _row(job, ours, f"tokenizers {peers.NEW_TOKENIZERS}", theirs)


def sentencepiece() -> Iterator[Row]:
    from sentencepiece import SentencePieceProcessor

    name = "gemini-1.5"
    processor = SentencePieceProcessor(model_file=str(peers.file_of(name)))
    encode = partial(processor.encode, return_type="numpy", num_threads=THREADS)
    yield _race(
        f"`encode`, {name}, 20 MB as 100,000 rows",
        partial(_ours, name, "encode", _rows, parse_special=False),
        "sentencepiece",
        lambda: _timed(encode, _rows()),
    )


def short_jobs() -> Iterator[Row]:
    gemini = tokviz.load("gemini-1.5")
    gemini.tokenize(_WARM_UP)
    times = [milliseconds(gemini.tokenize, texts.fresh("prose", 100))[0] for _ in range(101)]
    yield alone("`tokenize`, gemini-1.5, 100 characters", median(times))

    tokviz.search(gemini, "first")
    times = [milliseconds(tokviz.search, gemini, query)[0] for query in ("ing", "the", "东", "q")]
    yield alone("`search`, 256,000 entries", median(times))


def figures() -> Iterator[Row]:
    """No other tool draws tokens as SVG, so the peer is our own page of the same tokens."""
    found = [tokviz.load("gemini-1.5").tokenize(texts.fresh("prose", 2000)) for _ in range(11)]
    figures, pages = (
        [milliseconds(draw, each)[0] for each in found] for draw in (tokviz.to_svg, tokviz.to_html)
    )
    yield by_time("`to_svg`, 2,000 characters", figures, "`to_html`", pages)


GROUPS = (byte_level, wordpiece_and_unigram, sentencepiece, short_jobs, figures)
