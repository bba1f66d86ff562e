"""Stream a corpus in batches, with progress that goes on after the last of them."""

from collections.abc import Iterable, Iterator

from tokviz.core.fast import parts
from tokviz.core.fast.parts import TextBatch, cut_into_parts, gather_into_batches
from tokviz.engines.base import Engine
from tokviz.errors import TokvizError
from tokviz.progress import Progress
from tokviz.readers.corpus import Corpus, Paths, files_or_texts

TextsLike = Iterable[str] | Corpus | Paths


class TextReading:
    def __init__(self, texts: TextsLike, progress: Progress | None) -> None:
        given = files_or_texts(texts)
        if not isinstance(given, Corpus):
            given = Corpus.of([given] if isinstance(given, str) else given)
        self.corpus: Corpus = given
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
        for batch in self._gathered(engine):
            has_text = has_text or any(text and not text.isspace() for text in batch.texts)
            self._done += 0 if self.corpus.files else batch.size
            self.tick()
            yield batch
        if not has_text:
            raise TokvizError(" ".join(["The corpus has no text in it.", *self.corpus.notes[:3]]))
        self._advance(self._total or self._done, self._total or self._done)

    def _gathered(self, engine: Engine) -> Iterator[TextBatch]:
        held: list[str] = []
        size = 0
        for document in self.corpus.documents(self._advance):
            if not isinstance(document, str):
                yield from cut_into_parts(engine, document)
                continue
            held.append(document)
            size += len(document) + 1
            if size > parts.PART_BYTES // 2:
                yield from gather_into_batches(engine, held)
                held, size = [], 0
        yield from gather_into_batches(engine, held)
