"""Which writing system a piece of text is in."""

import numpy as np

from tokviz.columns import ByteColumn, Ints, code_points

_SCRIPTS = """
    Latin Cyrillic Greek Armenian Georgian Hebrew Arabic Ethiopic Devanagari Bengali Gurmukhi
    Gujarati Oriya Tamil Telugu Kannada Malayalam Sinhala Tibetan Thai Lao Khmer Myanmar
    Han Hiragana Katakana Hangul
"""
# A text takes the last class that any of its characters is in: "2nd" is Latin.
_CLASSES = {
    "Whitespace": r"\s",
    "Symbols": r"\S",
    "Digits": r"\p{N}",
    "Emoji": r"\p{Emoji_Presentation}",
    "Other scripts": r"[^\P{L}\p{Common}]",
    **{script: rf"\p{{{script}}}" for script in _SCRIPTS.split()},
}
SCRIPT_NAMES = tuple(_CLASSES)
# Written without spaces between words.
UNSPACED = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan")


def scripts_of(texts: ByteColumn) -> Ints:
    """For each text, an index into SCRIPT_NAMES."""
    import regex

    points = code_points(texts.data.decode() + " ")
    table = np.zeros(0x110000, np.uint8)
    table[points] = 1
    present = "".join(map(chr, np.flatnonzero(table).tolist()))
    for index, pattern in enumerate(_CLASSES.values()):
        table[code_points("".join(regex.findall(pattern + "+", present)))] = index
    highest = np.maximum.reduceat(table[points], texts.character_offsets)[:-1]
    return np.where(texts.lengths > 0, highest, 0)
