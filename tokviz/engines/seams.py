"""Seams: places in a text that a tokenizer can never join across."""

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tokviz.columns import ByteColumn, Flags, Ints

# Every character that Python, Rust or Oniguruma calls whitespace, and SentencePiece's mark for it.
WHITESPACE = (
    "\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u180e\u2028\u2029\u202f\u205f\u3000▁"
    + "".join(map(chr, range(0x2000, 0x200B)))
)
# Seams for text with no spaces: Chinese, minified data, one word a line.
SEPARATORS = "\n\r\t,。，、"
# Only characters that every Unicode version and every engine agrees are letters or digits.
_ALPHANUMERIC = "[0-9A-Za-z\u0e01-\u0e2e\u3041-\u3094\u30a1-\u30fa\u4e00-\u9fa5\uac00-\ud7a3]"


@dataclass(frozen=True)
class Seams:
    """A text can be cut before a space, and between a letter and a separator."""

    never_after: frozenset[str]
    separators: str
    # A tokenizer that treats the start of a text specially sees this before each later part.
    # Its tokens are then dropped.
    lead_in: str
    # Whether a separator is a seam after any character, as whitespace is for BERT.
    after_anything: bool = False

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Matches the character after each seam."""
        allowed = f"(?<=[^{re.escape(''.join(sorted(self.never_after)))}].)"
        pattern = f" {allowed}"
        if self.separators:
            letter = "" if self.after_anything else f"(?<={_ALPHANUMERIC}.)"
            pattern += f"|[{re.escape(self.separators)}]{letter}{allowed}"
        return re.compile(pattern, re.DOTALL)

    @cached_property
    def _blocked_endings(self) -> Flags:
        # Two bytes identify a character nearly always, and a false match only skips a seam.
        blocked = np.zeros((256, 256), bool)
        for ending in map(str.encode, self.never_after):
            blocked[ending[-2] if len(ending) > 1 else slice(None), ending[-1]] = True
        return blocked.ravel()

    def _allows_space_at(self, values: Ints, positions: Ints) -> Flags:
        endings = values[positions - 2].astype(np.uint16) << 8 | values[positions - 1]
        return ~self._blocked_endings[endings]

    def spaces(self, data: bytes, but_not: Ints) -> Ints:
        """The byte offset of every seam before a space."""
        values = np.frombuffer(data + b"\0", np.uint8)
        is_space = values == 0x20
        is_space[1:] &= values[:-1] != 0x20
        is_space[but_not] = False
        spaces = np.flatnonzero(is_space)
        return spaces[self._allows_space_at(values, spaces)]

    def can_follow(self, words: ByteColumn) -> Flags:
        """After which words a space would be a seam."""
        values = np.frombuffer(words.data + b"\0\0", np.uint8)
        return (words.lengths > 0) & self._allows_space_at(values, words.offsets[1:])

    def last(self, text: str) -> int:
        """The last seam in `text`, or 0."""
        reach = 256
        while True:
            found = [match.start() for match in self.pattern.finditer(text, len(text) - reach)]
            if found or reach >= len(text):
                return found[-1] if found else 0
            reach *= 8


def find_seams(
    *,
    pieces: Iterable[str] = (),
    reserved: Iterable[str] = (),
    separators: str = SEPARATORS,
    marks_start: bool = False,
    after_anything: bool = False,
) -> Seams | None:
    """The seams left once every token that could span one is allowed for.

    `pieces` are entries that may hold a space or separator anywhere. `reserved` are spellings
    matched before the model runs: what follows one counts as a new text, so it ends no part.
    """
    reserved = [spelling for spelling in reserved if spelling]
    # A space between entries can't be mistaken for their content once theirs are marks.
    joined = " ".join(piece.replace(" ", "▁") for piece in (*pieces, *reserved))
    never_after = {*WHITESPACE, *(spelling[-1] for spelling in reserved)}
    never_after.update(re.findall("▁(?<=([^ ▁])▁)", joined))
    before = "[^ ]" if after_anything else _ALPHANUMERIC
    separators = "".join(
        mark for mark in separators if not re.search(f"{mark}(?<={before}{mark})", joined)
    )
    lead_in = next((letter for letter in string.ascii_letters if letter not in never_after), None)
    if lead_in is None:
        return None
    return Seams(frozenset(never_after), separators, lead_in if marks_start else "", after_anything)
