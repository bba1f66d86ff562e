"""Make any token's text visible, for a page or a terminal."""

import re
import unicodedata

from tokviz.view.payloads.shapes import Label

_EXCERPT_CHARACTERS = 40
_MARKS = {" ": "·", "\n": "↵", "\t": "→", "\x7f": "␡"}
# Printable by Unicode's rules, yet they draw nothing.
_BLANKS = re.compile(
    "[\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0f\uffa0\ufffd\U000e0100-\U000e01ef]"
)
_CONTROLS = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def _mark(character: str) -> str:
    point = ord(character)
    if character in _MARKS:
        return _MARKS[character]
    if point < 0x20:
        return chr(0x2400 + point)
    if 0xDC80 <= point <= 0xDCFF:  # A stray byte, as `surrogateescape` writes it.
        return f"{point - 0xDC00:02X}"
    # Characters newer than Python's tables, such as recent emoji, are left to the font.
    hidden = not character.isprintable() and unicodedata.category(character) != "Cn"
    return f"⟨U+{point:04X}⟩" if hidden or _BLANKS.match(character) else ""


def label(text: str | bytes) -> Label:
    r"""b" the\xe7\x89" -> ["", "·", "the", "E7 89"]"""
    if isinstance(text, bytes):
        text = text.decode(errors="surrogateescape")
    # A combining mark needs something to sit on.
    parts = ["◌" if text and unicodedata.category(text[0])[0] == "M" and not _mark(text[0]) else ""]
    for character in text:
        mark = _mark(character)
        if bool(mark) == len(parts) % 2:
            parts.append("")
        if len(mark) == 2 and parts[-1][-1:].isalnum():  # One stray byte after another.
            parts[-1] += " "
        parts[-1] += mark or character
    return parts


def visible(text: str | bytes) -> str:
    return "".join(label(text))


def excerpt(text: str) -> Label:
    """A label for text of any length."""
    shown, hidden = label(text[:_EXCERPT_CHARACTERS]), len(text) - _EXCERPT_CHARACTERS
    if hidden <= 0:
        return shown
    if len(shown) % 2 == 0:
        shown.append("")
    return [*shown, f"… {hidden:,} more"]


def harmless(text: str) -> str:
    """Running text with its control characters made visible. Tabs and line feeds stay."""
    return _CONTROLS.sub(lambda match: _mark(match[0]), text.replace("\r\n", "\n"))


def number(value: float) -> str:
    """A score, with as many decimals as it needs, up to four."""
    return f"{value + 0.0:,.4f}".rstrip("0").rstrip(".")
