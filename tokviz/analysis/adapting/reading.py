"""Stream a corpus in batches, with progress that goes on after the last of them."""

from collections.abc import Iterable, Iterator
from itertools import chain

from tokviz.analysis.corpus.jobs import Event, jobs_of
from tokviz.core.fast.parts import TextBatch
from tokviz.engines.base import Engine
from tokviz.errors import TokvizError
from tokviz.progress import Progress
from tokviz.readers.corpus import Corpus, Paths, as_corpus

TextsLike = Iterable[str] | Corpus | Paths


class TextReading:
    def __init__(self, texts: TextsLike, progress: Progress | None) -> None:
        self.corpus = as_corpus(texts, one_row=str)
        self._progress = progress
        self._done, self._total = 0, self.corpus.size or None

    def tick(self) -> None:
        """Report again, so that a caller can stop the job by raising."""
        if self._progress:
            self._progress(self._done, self._total)

    def _advance(self, done: int, total: int | None) -> None:
        self._done, self._total = done, total
        self.tick()

    def batches(self, engine: Engine) -> Iterator[TextBatch]:
        has_text = False
        for batch in jobs_of(engine, self._events()):
            assert isinstance(batch, TextBatch)
            has_text = has_text or any(text and not text.isspace() for text in batch.texts)
            self._done += 0 if self.corpus.files else batch.size
            self.tick()
            yield batch
        if not has_text:
            raise TokvizError(" ".join(["The corpus has no text in it.", *self.corpus.notes[:3]]))
        self._advance(self._total or self._done, self._total or self._done)

    def _events(self) -> Iterator[Event]:
        for document in self.corpus.documents(self._advance):
            yield from [[document]] if isinstance(document, str) else chain(document, [None])
