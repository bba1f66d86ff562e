"""Run a tokenizer over a corpus of any size."""

import os
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any

from tokviz.analysis.corpus.counts import Tally, tally
from tokviz.analysis.corpus.figures import Profile
from tokviz.core.fast import parts as text_parts
from tokviz.core.fast.parts import Part, in_order, size_of
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.loading import TokenizerLike, load
from tokviz.progress import Progress
from tokviz.readers.corpus import Corpus, Document

# What a document costs beyond its text, so that a job of tiny ones stays small too.
_OVERHEAD_BYTES = 50
_TALLIES_HELD = 12


def _jobs(tokenizer: Tokenizer, documents: Iterable[Document]) -> Iterator[list[Part]]:
    """Short documents gathered together, and long ones cut apart."""
    job: list[Part] = []
    size, most = 0, text_parts.PART_BYTES
    for document in documents:
        is_short = isinstance(document, str) and len(document) < most // 4
        pieces: Any = document if isinstance(document, Iterator) else [document]
        for part in [Part(pieces[0])] if is_short else tokenizer.parts(pieces):
            cost = size_of(part.text) + _OVERHEAD_BYTES
            if job and size + cost > most:
                yield job
                job, size = [], 0
            job.append(part)
            size += cost
    if job:
        yield job


def profile(
    corpus: Corpus | os.PathLike[str] | Iterable[str],
    tokenizer: TokenizerLike,
    *,
    parse_special: bool = False,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Profile:
    """Profile a `Corpus`, a `Path`, or any iterable of documents.

    It runs on threads, or on `executor`. `progress` is called with the bytes of a corpus read.
    """
    if isinstance(corpus, str | Mapping):
        raise TokvizError("Give documents as a list, and a path as tokviz.Corpus(path).")
    corpus = Corpus(corpus) if isinstance(corpus, os.PathLike) else corpus
    tokenizer = load(tokenizer)
    documents = corpus.documents(progress) if isinstance(corpus, Corpus) else corpus
    continuing: deque[list[bool]] = deque()

    def noted(job: list[Part]) -> list[Part]:
        continuing.append([part.continues for part in job])
        return job

    tallies: list[Tally] = []
    lengths: Counter[int] = Counter()
    length = None
    work = partial(tally, tokenizer, parse_special)
    for found, counts in in_order(work, map(noted, _jobs(tokenizer, documents)), executor):
        tallies = [Tally.sum(tallies), found] if len(tallies) > _TALLIES_HELD else [*tallies, found]
        for continues, count in zip(continuing.popleft(), counts.tolist(), strict=True):
            if length is not None and not continues:
                lengths[length] += 1
            length = count + (length if continues else 0)
    if length is None:
        raise TokvizError("The corpus has no documents.")
    lengths[length] += 1
    return Profile(tokenizer, Tally.sum(tallies)._replace(lengths=lengths))
