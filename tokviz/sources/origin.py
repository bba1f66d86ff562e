"""Where a loaded tokenizer came from."""

from dataclasses import dataclass, field
from pathlib import Path

from tokviz.sources.catalog import CatalogEntry, entries
from tokviz.sources.hub import Repo
from tokviz.sources.settings import Settings


@dataclass(frozen=True)
class Origin:
    source: str
    sha256: str = ""
    entry: CatalogEntry | None = None
    # Where the model's weights may be.
    repo: Repo | None = None
    folder: Path | None = None
    # The tokenizer's own file, unless it is only in memory.
    path: Path | None = None
    settings: Settings = field(default_factory=Settings, compare=False, repr=False)
    # What a user should know about this source, in whole sentences.
    notes: tuple[str, ...] = ()
    # The model's name that it was loaded by, if any. GPT-5 and GPT-4o share a tokenizer.
    model: str = ""

    @property
    def known_entry(self) -> CatalogEntry | None:
        """The catalog's entry for this file, even if it was loaded by path or uploaded."""
        return self.entry or next((e for e in entries().values() if e.sha256 == self.sha256), None)

    @property
    def file_name(self) -> str:
        """The name of the file that holds the vocabulary, or "" for a live object."""
        return next(iter(self.settings.vocabulary_files), "")

    def read_file(self) -> bytes | None:
        """That file's content. None for a GGUF file, of which only the header is read."""
        return self.path.read_bytes() if self.path else self.settings.raw(self.file_name)
