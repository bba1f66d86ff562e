"""What reading left out or decided."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tokviz.errors import Remedy, TokvizError
from tokviz.readers.text_files import NotTextError

_MOST_NOTES = 50
BAD_ROWS = "Malformed rows left out"
SKIPPED_FILES = "Files left out"


@dataclass
class Notes:
    skip_bad_rows: bool = False
    # In order, without repeats. One more than is shown marks that there were others.
    lines: dict[str, None] = field(default_factory=dict)
    totals: Counter[str] = field(default_factory=Counter)
    # Where the first of each total was.
    firsts: dict[str, str] = field(default_factory=dict)

    def add(self, note: str) -> None:
        if len(self.lines) <= _MOST_NOTES:
            self.lines[note] = None

    def count(self, what: str, first: str = "", times: int = 1) -> None:
        """Something that can happen in every row, and is reported once, as a total."""
        self.totals[what] += times
        self.firsts.setdefault(what, first)

    def reject(self, fault: str) -> None:
        """Stop at a malformed row, or else leave it out."""
        if not self.skip_bad_rows:
            raise TokvizError(fault, Remedy("To leave such rows out", "skip_bad_rows"))
        self.count(BAD_ROWS)
        self.add(f"Skipped: {fault}")

    @contextmanager
    def skipping(self, is_optional: bool) -> Iterator[None]:
        """Stop at a file that has no text, or else leave it out."""
        try:
            yield
        except NotTextError as error:
            if not is_optional:
                raise
            self.count(SKIPPED_FILES)
            self.add(f"Skipped: {error.problem}")

    def extend(self, later: "Notes") -> None:
        for line in later.lines:
            self.add(line)
        for what, times in later.totals.items():
            self.count(what, later.firsts[what], times)

    def worded(self) -> list[str]:
        lines = list(self.lines)
        if len(lines) > _MOST_NOTES:
            lines[-1] = "There are further notes like these."
        for what, times in sorted(self.totals.items()):
            first = f" The first is in {self.firsts[what]}." if self.firsts[what] else ""
            lines.append(f"{what}: {times:,}.{first}")
        return lines
