"""Texts laid end to end as code points, so that NumPy can find the few places worth a look."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
import regex

from tokviz.analysis.lint.faults import Edits, Fault, FaultKind
from tokviz.columns import ByteColumn, Flags, Ints, code_points, offsets_of, ranges

LINE_FEED = 0x0A
INVISIBLE = r"[\p{Default_Ignorable_Code_Point}\ufff9-\ufffb\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f]"
BLANK_CELL = "\u2800"  # Of Braille.
_CODE_POINTS = 0x110000
# Items at a time. What fits in the processor's cache is several times as quick.
STEP = 100_000
# So few excerpts are quicker to judge again than Arrow is to import.
_FEW = 100


class Trait(IntEnum):
    """What a character is, as far as any rule cares. Of two that apply, the later counts."""

    NONE = 0
    RIGHT_TO_LEFT = 1
    COMPOSING = 2
    ODD_SPACE = 3
    INVISIBLE = 4
    # Alphabets whose letters are mistaken for each other's.
    LATIN = 5
    CYRILLIC = 6
    GREEK = 7
    ARMENIAN = 8
    CHEROKEE = 9
    # Full-width, mathematical and phonetic copies of Latin letters.
    STYLED = 10


_PATTERNS = {
    Trait.RIGHT_TO_LEFT: r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]",
    Trait.COMPOSING: r"\p{NFC_Quick_Check=Maybe}",
    Trait.ODD_SPACE: rf"(?! )[\p{{Z}}\x85{BLANK_CELL}]",
    Trait.INVISIBLE: INVISIBLE,
    Trait.LATIN: r"(?=\p{L})\p{Latin}",
    Trait.CYRILLIC: r"(?=\p{L})\p{Cyrillic}",
    Trait.GREEK: r"(?=\p{L})\p{Greek}",
    Trait.ARMENIAN: r"(?=\p{L})\p{Armenian}",
    Trait.CHEROKEE: r"(?=\p{L})\p{Cherokee}",
    Trait.STYLED: r"(?=\p{L})(?:\p{dt=Wide}|(?=\p{Common})\p{dt=Font}|[\u0251\u0261])",
}
_COMPILED = {trait: regex.compile(pattern) for trait, pattern in _PATTERNS.items()}


def trait_of(character: str) -> Trait:
    matching = (trait for trait in reversed(_COMPILED) if _COMPILED[trait].match(character))
    return next(matching, Trait.NONE)


class Spot(NamedTuple):
    """What a rule finds in an excerpt."""

    kind: FaultKind
    start: int
    end: int
    replacement: str = ""
    subject: str = ""


Rule = Callable[[str], Iterable[Spot]]


def runs_of(places: Ints) -> tuple[Ints, Ints]:
    """[1, 2, 5] -> starts [1, 5] and ends [3, 6]"""
    if not len(places):
        return places, places
    gaps = np.flatnonzero(np.diff(places) > 1)
    return places[np.append(0, gaps + 1)], places[np.append(gaps, -1)] + 1


class Sheet:
    """A line feed stands on each side of each text, so every character has two neighbours."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.text = "\n".join(["", *texts, ""])
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        self.starts = offsets_of(lengths + 1)[:-1] + 1
        self.ends = self.starts + lengths
        size, is_ascii = len(self.text), self.text.isascii()
        self.points: Ints = np.empty(size, np.uint8 if is_ascii else np.uint32)
        present = np.zeros(0x80 if is_ascii else _CODE_POINTS, bool)
        present[:0x80] = True
        steps = [slice(start, start + STEP) for start in range(0, size, STEP)]
        for step in steps:
            points = self.points[step] = code_points(self.text[step])
            present[points[points >= 0x80]] = True
        # All of ASCII, and each other character that the texts have.
        self.alphabet = "".join(map(chr, np.flatnonzero(present).tolist()))
        table = np.zeros(len(present), np.uint8)
        for trait, pattern in _COMPILED.items():
            table[code_points("".join(pattern.findall(self.alphabet)))] = trait
        self._has = set(table[present].tolist())
        self.traits: Ints = np.empty(size, np.uint8)
        for step in steps:
            table.take(self.points[step], out=self.traits[step], mode="wrap")
        self.line_feeds: Ints = np.flatnonzero(self.points == LINE_FEED)

    def has(self, trait: Trait) -> bool:
        return trait in self._has

    def is_among(self, characters: str, places: Ints) -> Flags:
        points = self.points[places]
        return np.logical_or.reduce([points == ord(character) for character in characters])

    def places_of(self, trait: Trait) -> Ints:
        return np.flatnonzero(self.traits == trait.value) if self.has(trait) else self.starts[:0]

    @cached_property
    def invisible_runs(self) -> tuple[Ints, Ints]:
        return runs_of(self.places_of(Trait.INVISIBLE))

    def owners(self, places: Ints) -> Ints:
        """Which text each place is in."""
        return self.starts.searchsorted(places, side="right") - 1

    def _distinct(self, starts: Ints, ends: Ints) -> tuple[list[str], Ints]:
        """The excerpts, without repeats if they are many, and each one's index among them."""
        if len(starts) <= _FEW:
            excerpts = [self.text[a:b] for a, b in zip(starts, ends, strict=True)]
            return excerpts, np.arange(len(excerpts))
        known: dict[bytes, int] = {}
        codes, sizes = [], ends - starts
        for first in range(0, len(starts), STEP):
            own, lengths = starts[first : first + STEP], sizes[first : first + STEP]
            points = self.points[ranges(own, lengths)].astype(np.uint32, copy=False)
            values, order = ByteColumn(points.tobytes(), 4 * offsets_of(lengths)).distinct()
            numbers = [known.setdefault(value, len(known)) for value in values.to_list()]
            codes.append(np.array(numbers)[order])
        return [value.decode("utf-32-le") for value in known], np.concatenate(codes)

    def faults(self, rule: Rule, starts: Ints, ends: Ints) -> Iterator[Fault]:
        """What `rule` finds in these excerpts, which are in order."""
        if not len(starts):
            return
        excerpts, codes = self._distinct(starts, ends)
        found = [list(rule(excerpt)) for excerpt in excerpts]
        if not (spots := [spot for own in found for spot in own]):
            return
        counts = np.array(list(map(len, found)))
        which = ranges(offsets_of(counts)[codes], counts[codes])
        origins = starts.repeat(counts[codes])
        kinds, firsts, stops, replacements, subjects = zip(*spots, strict=True)
        edits = Edits(
            origins + np.array(firsts)[which],
            origins + np.array(stops)[which],
            np.array(replacements, object)[which],
        )
        if len(set(zip(kinds, subjects, strict=True))) == 1:  # Then nothing needs sorting.
            yield Fault(kinds[0], edits, subjects[0])
            return
        numbers: dict[tuple[FaultKind, str], int] = {}
        keys = [numbers.setdefault(key, len(numbers)) for key in zip(kinds, subjects, strict=True)]
        for (kind, subject), own in zip(numbers, _grouped(np.array(keys)[which]), strict=True):
            yield Fault(kind, edits.take(own), subject)


def _grouped(keys: Ints) -> list[Ints]:
    """The indices of each distinct key, in the keys' order."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
