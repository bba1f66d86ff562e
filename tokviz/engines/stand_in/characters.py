"""Which characters every engine classes and normalizes alike."""

import unicodedata
from itertools import filterfalse

import numpy as np

from tokviz.columns import Flags, Ints, code_points

# Over the versions of Unicode, one has lost its case, and one has stopped being whitespace.
_RECLASSED = "\u0295\u180e"
_UNSEEN, _SETTLED, _COMPOSING, _UNSETTLED = range(4)
# What has been learned about each code point.
_CHARACTERS = np.zeros(0x110000, np.uint8)


def _judge(character: str) -> int:
    """Libraries know different versions of Unicode, so they can class a newer letter apart."""
    then, now = unicodedata.ucd_3_2_0.category(character), unicodedata.category(character)
    is_pictograph = "\U0001f300" <= character <= "\U0001faff" and now == "Cn"
    is_old = then != "Cn" and character not in _RECLASSED
    if character >= "\U00020000" or not (is_old or is_pictograph or now[0] in "PS"):
        return _UNSETTLED
    is_jamo = "\u1100" <= character <= "\u11ff"
    is_stable = now[0] != "M" and not is_jamo and unicodedata.is_normalized("NFC", character)
    if is_stable:
        return _SETTLED
    return _COMPOSING if is_old else _UNSETTLED


def _beyond_ascii(texts: list[str]) -> Ints:
    # UTF-16 is nearly how Python stores such text already, so this is little more than a copy.
    units = np.frombuffer("".join(filterfalse(str.isascii, texts)).encode("utf-16-le"), "<u2")
    points = code_points(units[units >= 0x80].tobytes().decode("utf-16-le"))
    for point in np.unique(points[_CHARACTERS[points] == _UNSEEN]).tolist():
        # With its neighbours, so that the table doesn't tell which characters a text had.
        first = point & ~0x7F
        if _CHARACTERS[point] == _UNSEEN:
            _CHARACTERS[first : first + 0x80] = [_judge(chr(first + i)) for i in range(0x80)]
    return points


def with_doubtful_characters(texts: list[str], *, composes: bool) -> Flags:
    """Which texts have an unsettled character, or would be changed by NFC if that `composes`."""
    verdicts, doubtful = _CHARACTERS[_beyond_ascii(texts)], np.zeros(len(texts), bool)
    if (verdicts == _UNSETTLED).any():
        ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)))
        places = np.flatnonzero(_CHARACTERS[code_points("".join(texts))] == _UNSETTLED)
        doubtful[ends.searchsorted(places, side="right")] = True
    if composes and (verdicts == _COMPOSING).any():
        doubtful |= [not unicodedata.is_normalized("NFC", text) for text in texts]
    return doubtful
