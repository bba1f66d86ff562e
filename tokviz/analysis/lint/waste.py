"""Accents and whitespace that cost tokens and say nothing."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np
import regex

from tokviz.analysis.lint.faults import Edits, Fault, FaultKind
from tokviz.analysis.lint.sheet import BLANK_CELL, Sheet, Spot, Trait, runs_of
from tokviz.columns import Flags, Ints

_CJK = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\u3001-\u303f\uff01-\uff60]"
# Spaces that typography asks for, with a neighbour on each side: in 10 km, in French, Mongolian,
# Chinese and Japanese.
_TYPESET = regex.compile(
    r"[\d«‹§№°.–—][\xa0\u202f\u2009].|.[\xa0\u202f\u2009][;:!?»›%–—]|.\u202f\p{Mongolian}"
    rf"|{_CJK}\u3000+.|.\u3000+{_CJK}",
    regex.DOTALL,
)
_LINE_ENDS = "\x85\u2028\u2029"
_BLANKS = " \t"
_BETWEEN_CELLS = re.compile(r"\t(?<=\S\t)\t*\S")
_LAST_BLANKS = regex.compile(r"(?r)[ \t\r\n]*")
_MOST_LAST_LINE_ENDS = 2
_HUNK = re.compile(r"\n@@ -\d")
# A heading, a fence, a link or bold text.
_MARKDOWN = re.compile(r"^(?:#{1,6} \S|```)|\]\(|\*\*\w[^*\n]*\*\*", re.MULTILINE)
_BREAK = 2
_BRAILLE = re.compile("[\u2801-\u28ff]")


def _composed(excerpt: str) -> Iterator[Spot]:
    composed = unicodedata.normalize("NFC", excerpt)
    if len(composed) < len(excerpt):
        kept = int(composed[0] == excerpt[0])
        yield Spot(FaultKind.ACCENTS, kept, len(excerpt), composed[kept:])


def _plain_spaces(excerpt: str) -> Iterator[Spot]:
    if not _TYPESET.fullmatch(excerpt):
        plain = "".join("\n" if space in _LINE_ENDS else " " for space in excerpt[1:-1])
        yield Spot(FaultKind.SPACES, 1, len(excerpt) - 1, plain)


def _in_texts_with(pattern: re.Pattern[str], sheet: Sheet, owners: Ints, asked: Flags) -> Flags:
    having = [own for own in set(owners[asked].tolist()) if pattern.search(sheet.texts[own])]
    return asked & np.isin(owners, having)


def _with_strings_whole(sheet: Sheet, edits: Edits) -> Edits:
    """A line feed would break a string of JSON or code, so after a quote a space stands instead."""
    breaks = np.flatnonzero(["\n" in plain for plain in edits.replacements.tolist()])
    if len(breaks):
        quotes, starts = np.flatnonzero(sheet.points == ord('"')), edits.starts[breaks]
        firsts = sheet.line_feeds[sheet.line_feeds.searchsorted(starts) - 1]
        for index in breaks[quotes.searchsorted(starts) > quotes.searchsorted(firsts)].tolist():
            edits.replacements[index] = edits.replacements[index].replace("\n", " ")
    return edits


def _blank_line_ends(sheet: Sheet) -> Edits:
    text, feeds = sheet.text, sheet.line_feeds
    ends = feeds[1:] - sheet.is_among("\r", feeds[1:] - 1)
    lines = np.flatnonzero(sheet.is_among(_BLANKS, ends - 1))
    lines = lines[sheet.is_among(_BLANKS, ends[lines] - 2)]
    firsts, ends = feeds[lines] + 1, ends[lines]
    bounds = zip(firsts.tolist(), ends.tolist(), strict=True)
    starts = firsts + np.array([len(text[a:b].rstrip(_BLANKS)) for a, b in bounds], np.int64)
    owners, following = sheet.owners(ends), feeds[lines + 1] + 1
    # In Markdown, two spaces or more break a line inside a paragraph, so two stay.
    is_break = (starts > firsts) & (following < sheet.ends[owners])
    is_break &= ~sheet.is_among("\r\n", np.minimum(following, len(text) - 1))
    is_break &= sheet.is_among(" ", ends - 2) & sheet.is_among(" ", ends - 1)
    is_meant = is_break & (ends - starts == _BREAK)
    is_cut_short = _in_texts_with(_MARKDOWN, sheet, owners, is_break & ~is_meant)
    # In a table, tabs stand for empty cells.
    is_meant |= _in_texts_with(_BETWEEN_CELLS, sheet, owners, sheet.is_among("\t", ends - 1))
    # A patch only applies with its lines as they are.
    is_meant |= _in_texts_with(_HUNK, sheet, owners, ~is_meant)
    return Edits.of(starts, ends - _BREAK * is_cut_short).take(~is_meant)


def _blank_last_lines(sheet: Sheet) -> Edits:
    starts, ends = [], []
    for index in np.flatnonzero(sheet.is_among("\n", sheet.ends - 1)).tolist():
        text = sheet.texts[index]
        blank = _LAST_BLANKS.match(text)[0]
        if blank.count("\n") > _MOST_LAST_LINE_ENDS:
            ends.append(int(sheet.ends[index]))
            starts.append(ends[-1] - len(blank.partition("\n")[2]))
    return Edits.of(starts, ends)


def waste_faults(sheet: Sheet) -> Iterator[Fault]:
    trailing = Edits.merged([_blank_last_lines(sheet), _blank_line_ends(sheet)])
    if len(trailing.starts):
        yield Fault(FaultKind.TRAILING, trailing)
    spaces = sheet.places_of(Trait.ODD_SPACE)
    is_cell = sheet.is_among(BLANK_CELL, spaces)
    starts, ends = runs_of(spaces[~_in_texts_with(_BRAILLE, sheet, sheet.owners(spaces), is_cell)])
    for fault in sheet.faults(_plain_spaces, starts - 1, ends + 1):
        yield fault._replace(edits=_with_strings_whole(sheet, fault.edits))
    starts, ends = runs_of(sheet.places_of(Trait.COMPOSING))
    yield from sheet.faults(_composed, starts - 1, ends)
