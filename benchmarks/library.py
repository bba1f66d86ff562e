"""The library against the publishers' engines."""

import tracemalloc
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

import tokviz
from benchmarks import texts
from benchmarks.measuring import Row, faster, milliseconds, under, within
from tokviz.analysis.vocabulary.search import SORTS
from tokviz.core.tokenizer import Tokenizer
from tokviz.sources.catalog import entries
from tokviz.sources.catalog_files import fetch

_NAMES = ("o200k_base", "gemini-1.5", "gpt2", "qwen-3", "bert", "xlm-roberta")
_RUNS = 5
_MILLION = 1_000_000


def _peer(tokenizer: Tokenizer) -> tuple[str, Callable[[str], list[int]]]:
    """The engine's own way to get IDs with offsets."""
    engine: Any = tokenizer.engine
    path = str(fetch(entries()[tokenizer.name]))
    if engine.library == "tiktoken":
        import tiktoken

        encoding = tiktoken.Encoding(
            "", pat_str=engine.pattern, mergeable_ranks=engine.ranks, special_tokens=engine.specials
        )

        def with_offsets(text: str) -> list[int]:
            encoding.decode_with_offsets(ids := encoding.encode(text, allowed_special="all"))
            return ids

        return "tiktoken", with_offsets
    if engine.library == "SentencePiece":
        import sentencepiece

        processor = sentencepiece.SentencePieceProcessor(path)
        return "sentencepiece", lambda text: processor.encode_as_offset_mapping(text)["ids"]
    import tokenizers

    published = tokenizers.Tokenizer.from_file(path)

    def encode(text: str) -> list[int]:
        found = published.encode(text, add_special_tokens=False)
        return (found.ids, found.offsets)[0]

    return "tokenizers", encode


def _race(
    ours: Callable[[str], Any], theirs: Callable[[str], Any], kind: str, size: int
) -> tuple[list[float], list[float]]:
    """Each one's times, in turn on the same texts. Only equal IDs get a time."""
    times = []
    for _ in range(_RUNS):
        text = texts.fresh(kind, size)
        (one, found), (other, expected) = milliseconds(ours, text), milliseconds(theirs, text)
        if found.tolist() != list(expected):
            raise AssertionError(f"The IDs differ on {kind} text.")
        times.append((one, other))
    return [one for one, _ in times], [other for _, other in times]


def _tokenize_rows(tokenizer: Tokenizer) -> Iterator[Row]:
    peer, encode = _peer(tokenizer)

    def ours(text: str) -> Any:
        tokens = tokenizer.tokenize(text, parse_special=peer != "sentencepiece")
        return (tokens.ids, tokens.normalized)[0]

    ours("Tables are built on first use. " * 9000)
    for kind in texts.KINDS:
        one, other = _race(ours, encode, kind, _MILLION)
        yield faster(f"`tokenize`, {tokenizer.name}, 1M characters of {kind}", one, peer, other, 3)
    short = [ms for kind in texts.KINDS * 7 for ms in _race(ours, encode, kind, 100)[0]]
    yield under(f"`tokenize`, {tokenizer.name}, 100 characters", median(short), 0.3)


def tokenize() -> Iterator[Row]:
    for name in _NAMES:
        yield from _tokenize_rows(tokviz.load(name))


def ceiling() -> Iterator[Row]:
    import gigatoken

    tokenizer = tokviz.load("gpt2")
    for kind in texts.KINDS:
        # A new one for each text, since it keeps every word that it has seen.
        engines = [gigatoken.Tokenizer(fetch(entries()["gpt2"])) for _ in range(_RUNS)]
        one, other = _race(
            lambda text: tokenizer.encode(text, parse_special=True),
            lambda text, engines=engines: engines.pop().encode(text),  # type: ignore[misc]
            kind,
            _MILLION,
        )
        yield faster(f"`encode`, gpt2, 1M characters of {kind}", one, "gigatoken", other, None)


def scaling() -> Iterator[Row]:
    for name in ("o200k_base", "gemini-1.5", "bert"):
        work, times, peaks = tokviz.load(name).tokenize, [], []
        for size in (_MILLION, 10 * _MILLION):
            times.append([milliseconds(work, texts.fresh("code", size))[0] for _ in range(3)])
            text = texts.fresh("code", size)
            tracemalloc.start()
            work(text)
            peaks.append(tracemalloc.get_traced_memory()[1] / _MILLION)
            tracemalloc.stop()
        yield within(f"`tokenize`, {name}, 10M characters", times[1], "1M", times[0], 12)
        growth = peaks[1] / peaks[0]
        yield Row(
            "The same, peak memory of its arrays",
            f"{peaks[1]:.0f} MB",
            f"1M: {peaks[0]:.0f} MB",
            f"{growth:.1f}× the memory",
            "at most 12×",
            growth <= 12,
        )


def vocabulary() -> Iterator[Row]:
    gemma = tokviz.load("gemma-3")
    tokviz.search(gemma, "first")
    searches: dict[str, Callable[[str], Any]] = {
        "substring": lambda query: tokviz.search(gemma, query),
        "regular expression": lambda query: tokviz.search(gemma, f"^ ?{query}.*s$", by="regex"),
    }
    for name, search in searches.items():
        times = [milliseconds(search, query)[0] for query in ("ing", "the", "东", "q", "ана")]
        yield under(f"Search 262,144 entries by {name}", median(times), 50)
    orders = [(sort, descending) for sort in SORTS for descending in (False, True)]
    times = [
        milliseconds(lambda s, d: tokviz.search(gemma, sort=s, descending=d), *order)[0]
        for order in orders
    ]
    yield under("Sort 262,144 entries, the slowest column's first time", max(times), 50)


def neighbors() -> Iterator[Row]:
    table = tokviz.embeddings("gpt2")
    times = [
        milliseconds(table.neighbors, word)[0] for word in (" dog", " Paris", "ing", " 7", " red")
    ]
    yield under("Nearest neighbours, GPT-2", median(times), 100)
