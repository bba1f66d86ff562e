"""Seams: places in a text that a tokenizer can never join across."""

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tokviz.columns import ByteColumn, Flags, Ints, code_points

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
    # There is also a seam between a line feed and spaces that lead up to one of these characters.
    # It lets indented lines repeat, which halves the distinct text in code.
    indented: str = ""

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

    def _are_seams(self, values: Ints, spaces: Ints, ends: Ints) -> Flags:
        """Judge some spaces of texts that are laid end to end, and stop at `ends`."""
        before = values[spaces - 1]
        allowed = ~self._blocked_endings[values[spaces - 2].astype(np.uint16) << 8 | before]
        if self.indented and len(indents := np.flatnonzero(before == 0x0A)):
            starts, is_space = spaces[indents], values == 0x20
            run_ends = np.flatnonzero(is_space[:-1] > is_space[1:]) + 1
            firsts = run_ends[run_ends.searchsorted(starts, side="right")]
            in_same_text = firsts < ends[ends.searchsorted(starts, side="right")]
            is_plain = np.isin(np.arange(256), code_points(self.indented))
            allowed[indents] = in_same_text & is_plain[values[firsts]]
        return allowed

    def spaces(self, texts: ByteColumn) -> Ints:
        """The byte offset of every seam before a space, inside the texts."""
        values = np.frombuffer(texts.data + b"\0", np.uint8)
        is_space = values == 0x20
        is_space[1:] &= values[:-1] != 0x20
        is_space[texts.offsets] = False
        spaces = np.flatnonzero(is_space)
        return spaces[self._are_seams(values, spaces, texts.offsets)]

    def follow_on(self, words: ByteColumn) -> Flags:
        """Which words would start at a seam, if they were written after the one before."""
        values = np.frombuffer(words.data + b"\0\0", np.uint8)
        follows = (words.first_bytes == 0x20) & np.append(False, words.lengths[:-1] > 0)
        follows[follows] = self._are_seams(values, words.offsets[:-1][follows], words.offsets)
        return follows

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
    ends_at_line_feeds: bool = False,
) -> Seams | None:
    """The seams left once every token that could span one is allowed for.

    `pieces` are entries that may hold a space or separator anywhere. `reserved` are spellings
    matched before the model runs: what follows one counts as a new text, so it ends no part.
    `ends_at_line_feeds` says that a token with a line feed never takes the next line's indent.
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
    indented = ""
    if ends_at_line_feeds and "\n▁" not in joined and not set("".join(reserved)) & {*WHITESPACE}:
        # Before a reserved token, an indent ends a text, and patterns treat that differently.
        indented = "".join(sorted(set(map(chr, range(0x21, 0x7F))) - {s[0] for s in reserved}))
    lead_in = lead_in if marks_start else ""
    return Seams(frozenset(never_after), separators, lead_in, after_anything, indented)
