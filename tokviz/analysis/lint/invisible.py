"""Characters that draw nothing, where neither a script nor an emoji needs them."""

import re
from collections.abc import Iterator
from itertools import groupby

import numpy as np
import regex

from tokviz.analysis.lint.faults import Edits, Fault, FaultKind
from tokviz.analysis.lint.sheet import Sheet, Spot, Trait
from tokviz.columns import Flags, Ints

_TAGS = 0xE0000
_OVERRIDES, _MARKS = "\u202d\u202e", "\u200e\u200f\u061c"
# Embeddings and isolates: what opens one, and what closes it.
_PAIRS = {"\u202a\u202b": "\u202c", "\u2066\u2067\u2068": "\u2069"}
_DIRECTIONS = _OVERRIDES + _MARKS + "".join([*_PAIRS, *_PAIRS.values()])
# Scripts whose letters join, or whose vowels and conjuncts a joiner shapes.
_SHAPED = (
    r"(?![\u200c\u200d])[\p{Script_Extensions=Arabic}\p{Hebrew}\p{Joining_Type=D}\p{Joining_Type=R}"
    r"\p{InSC=Consonant}\p{InSC=Consonant_Dead}\p{InSC=Vowel_Independent}\p{InSC=Vowel_Dependent}"
    r"\p{InSC=Virama}\p{InSC=Pure_Killer}\p{InSC=Invisible_Stacker}\p{InSC=Nukta}\p{InSC=Bindu}"
    r"\p{InSC=Visarga}\p{InSC=Tone_Mark}\p{Tifinagh}]"
)
# Scripts that mark the end of a word with a zero width space.
_UNSPACED = r"[\p{Line_Break=SA}\p{Myanmar}\p{Khmer}\p{Tibetan}\p{Javanese}\p{Balinese}]"
_PICTURE = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}]"
# A run of invisible characters that is in its place, with a neighbour on each side.
_HEALTHY = regex.compile(
    "|".join(
        [
            rf"{_SHAPED}[\u200c\u200d]{{1,2}}.|.[\u200c\u200d]{{1,2}}{_SHAPED}",
            rf"{_UNSPACED}[\u200b\u2060].|.[\u200b\u2060]{_UNSPACED}",
            rf"{_PICTURE}\ufe0f?\u200d{_PICTURE}",
            rf"(?:{_PICTURE}|[\p{{So}}0-9#*])[\ufe0e\ufe0f].",
            r"\p{Han}\p{Variation_Selector}.",
            r"[\p{Sm}\p{Myanmar}\p{Phags_Pa}\u2018-\u201d\u3001\u3002\uff01-\uff1f][\ufe00-\ufe02].",
            r"\p{Mongolian}[\u180b-\u180f\u200c\u200d]{1,2}.",
            # German breaks a ligature where the parts of a word meet, as in Auf|lage.
            r"f\u200c[bfhijklt]|[s\u017f]\u200ct|t\u200cz",
            r".\u034f\p{M}",
            r"\p{Hangul}[\u115f\u1160].|.[\u115f\u1160]\p{Hangul}",
        ]
    ),
    regex.DOTALL,
)
# A black flag, and then in tags a country, a part of it, and the end.
_FLAG = re.compile("\U0001f3f4([\U000e0030-\U000e007a]{3,5})\U000e007f")
_ESCAPE = "\x1b"
_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]{0,40}[@-~]")
# Any style but 8, which conceals, with what grep and tput write beside one. Other codes move the
# cursor or erase, and so can hide text.
_COLOUR_CODES = regex.compile(
    r"(?:\x1b\[(?:(?:[345]8;5;\d+|[345]8;2;\d+;\d+;\d+|(?!0*8[;:m])[\d:]+);?|;)*+m(?:\x1b\[0?K)?"
    r"|\x1b\(B)+"
)
_BYTE_ORDER_MARK = "\ufeff"
# Typesetting needs few controls in a row. More can spell a message in binary.
_MOST_IN_A_ROW = 6


def _spelled(tags: str) -> str:
    return "".join(chr(ord(tag) - _TAGS) for tag in tags if 0x20 <= ord(tag) - _TAGS < 0x7F)


def _flag_length(excerpt: str) -> int:
    if not (flag := _FLAG.match(excerpt)):
        return 0
    from babel.core import get_global

    code = _spelled(flag[1])
    is_region = code.isalnum() and code[:2].upper() in get_global("territory_languages")
    return flag.end() if is_region else 0


def _kind_of(character: str) -> FaultKind:
    if character in _DIRECTIONS:
        return FaultKind.DIRECTION
    return FaultKind.TAGS if 0 <= ord(character) - _TAGS < 0x80 else FaultKind.INVISIBLE


def _strays(excerpt: str) -> Iterator[Spot]:
    """In a run with its neighbours. Direction controls are judged by their whole line."""
    if _HEALTHY.fullmatch(re.sub(f"[{_DIRECTIONS}]", "", excerpt)):
        return
    # An emoji keeps its own selector or tags, whatever follows them.
    has_selector = excerpt[1] == "\ufe0f" and _HEALTHY.fullmatch(excerpt[:2] + " ")
    start = _flag_length(excerpt) or (2 if has_selector else 1)
    for kind, characters in groupby(excerpt[start:-1], _kind_of):
        run = "".join(characters)
        if kind != FaultKind.DIRECTION:
            subject = _spelled(run) if kind == FaultKind.TAGS else ""
            yield Spot(kind, start, start + len(run), "", subject)
        start += len(run)


def _with_whole_codes(sheet: Sheet, edits: Edits) -> Edits:
    """Without its escape character, the rest of a terminal's code would show."""
    for index in np.flatnonzero(sheet.is_among(_ESCAPE, edits.ends - 1)).tolist():
        if code := _TERMINAL_CODE.match(sheet.text, edits.ends[index] - 1):
            edits.ends[index] = code.end()
    return edits


def _stray_directions(sheet: Sheet, places: Ints) -> Flags:
    """A text with right-to-left letters may have marks, and a line with them closed pairs."""
    lines, size = sheet.line_feeds.searchsorted(places), len(sheet.line_feeds) + 1
    has_letters = np.zeros(size, bool)
    has_letters[sheet.line_feeds.searchsorted(sheet.places_of(Trait.RIGHT_TO_LEFT))] = True
    owners = sheet.owners(sheet.line_feeds[np.flatnonzero(has_letters)])
    is_mark = sheet.is_among(_MARKS, places) & np.isin(sheet.owners(places), owners)
    is_stray = ~(has_letters[lines] | is_mark) | sheet.is_among(_OVERRIDES, places)
    starts, ends = sheet.invisible_runs
    is_stray |= (ends - starts)[ends.searchsorted(places, side="right")] > _MOST_IN_A_ROW
    for openers, closer in _PAIRS.items():
        opens, closes = sheet.is_among(openers, places), sheet.is_among(closer, places)
        steps = opens.astype(int) - closes
        is_uneven = np.bincount(lines, steps, size) != 0
        # A closer that comes before its opener closes nothing.
        depths = steps.cumsum()
        is_uneven[lines[depths < (depths - steps)[lines.searchsorted(lines)]]] = True
        is_stray |= (opens | closes) & is_uneven[lines]
    return is_stray


def invisible_faults(sheet: Sheet) -> Iterator[Fault]:
    starts, ends = sheet.invisible_runs
    if not len(starts):
        return
    places = sheet.places_of(Trait.INVISIBLE)
    places = places[sheet.is_among(_DIRECTIONS, places)]
    if len(places) and len(stray := places[_stray_directions(sheet, places)]):
        yield Fault(FaultKind.DIRECTION, Edits.of(stray, stray + 1))
    if _ESCAPE in sheet.text and (spans := [c.span() for c in _COLOUR_CODES.finditer(sheet.text)]):
        codes = Edits.of(*np.array(spans).T)
        yield Fault(FaultKind.COLOURS, codes)
        before = codes.starts.searchsorted(ends) - 1
        ends = ends - ((before >= 0) & (ends < codes.ends[before]))
    # A byte order mark may open a text.
    starts = starts + (sheet.is_among(_BYTE_ORDER_MARK, starts) & np.isin(starts, sheet.starts))
    for fault in sheet.faults(_strays, starts[starts < ends] - 1, ends[starts < ends] + 1):
        yield fault._replace(edits=_with_whole_codes(sheet, fault.edits))
