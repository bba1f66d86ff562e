"""Where a loaded tokenizer came from."""

from dataclasses import dataclass, field
from pathlib import Path

from tokviz.sources.catalog import Entry, entries
from tokviz.sources.hub import Repo


@dataclass(frozen=True)
class Origin:
    source: str
    sha256: str = ""
    entry: Entry | None = None
    # Where the model's other files are: its settings, chat template and weights.
    repo: Repo | None = None
    folder: Path | None = None
    uploaded: dict[str, bytes] = field(default_factory=dict, compare=False, repr=False)

    @property
    def known_entry(self) -> Entry | None:
        """The catalog's entry for this file, even if it was loaded by path or uploaded."""
        return self.entry or next((e for e in entries().values() if e.sha256 == self.sha256), None)

    def companion(self, filename: str) -> bytes | None:
        """A small file published beside the tokenizer, such as tokenizer_config.json."""
        if filename in self.uploaded:
            return self.uploaded[filename]
        if self.folder and (self.folder / filename).is_file():
            return (self.folder / filename).read_bytes()
        path = self.repo.file(filename) if self.repo else None
        return path.read_bytes() if path else None
