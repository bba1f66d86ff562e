"""Texts on which tokenizers tend to go wrong."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from string import printable

ORDINARY = (
    "The quick brown fox jumps over the lazy dog.",
    "Hello world",
    "She paid $1,234.50 for 3 tickets (twice), and it wasn't enough!",
)
CODE = (
    "def area(r):\n    if r < 0:\n        raise ValueError(r)\n    return 3.14 * r ** 2\n",
    "func main() {\n\tfor i := 0; i < 10; i++ {\n\t\tgo run(i)\n\t}\n}\n",
    '{\n  "items": [\n    {"id": 1, "tags": []}\n  ]\n}\n',
    "- one\n  - two\n\n| a | b |\n|---|---|\n\n## Title\n",
)
SCRIPTS = (
    *("Grüße aus Köln", "Příliš žluťoučký kůň", "Tiếng Việt có dấu", "İstanbul'da ılık bir gün"),
    *("Привет, мир", "Καλημέρα ΚΟΣΜΟΣ", "Բարև աշխարհ", "გამარჯობა", "שָׁלוֹם עולם"),
    *("مَرْحَبًا بالعالم", "می\u200cخواهم", "सभी को अधिकार है।", "বাংলা ভাষা", "தமிழ் மொழி"),
    *("తెలుగు", "ශ්\u200dරී ලංකා", "ภาษาไทยน้ำใจ", "ພາສາລາວ", "ភាសាខ្មែរ", "မြန်မာစာ", "བོད་ཡིག"),
    *("አማርኛ", "ᏣᎳᎩ", "你好，世界。", "東京タワーへ行きました", "ｶﾞｲﾄﾞ", "안녕하세요", "𠮷野家", "𐌰𐌱"),
)
EMOJI = ("🙂", "🙂🙂", "👍🏽", "❤", "❤\ufe0f", "👩\u200d💻", "🇳🇴", "1\ufe0f\u20e3", "🪿", "©™")
_ACCENTED = ("café", "naïve", "Ångström", "ÉCOLE", "señor", "ệ", "й", "が", "한글", "क़")
_CONTRACTIONS = ("I'm", "don't", "it's", "we've", "they're", "she'll", "he'd", "o'clock", "l'eau")
_NUMBERS = (
    "3.14159",
    "1,000,000",
    "-42",
    "1e-9",
    "0x1F",
    "2024-01-31",
    "v2",
    "٣٤٥٦",
    "１２３４",
    "½",
)
_OTHERS = (
    *("camelCaseName", "HTTPServer", "snake_case", "kebab-case", "a/b/c.txt", "me@example.org"),
    *("...", "?!", "-->", "“quoted”", "a—b", "<b>x</b>", "\\n", "▁", "a▁b", "Ġ", "##ing", "</w>"),
    *("ﬁne", "Ｆｕｌｌ", "ß", "a" * 120),
)
_LINE_ENDS = ("\n", "\r\n", "\r", "\n\n", "\r\n\r\n", "\n\n\n", " \n", "\n \n", "\u2028", "\x0c")
_SPACES = (
    *(" " * count for count in (1, 2, 3, 4, 5, 8, 12, 16, 17, 33)),
    *("\t", "\t\t", " \t", "\t ", "\xa0", "\u2003", "\u3000"),
)
# What goes before a special token, and what goes after.
_BESIDE = (
    *(("", ""), ("a", "b"), ("a ", " b"), ("a  ", "  b")),
    *(("a\n", "\nb"), ("", "Hello"), (".", "1")),
)
_MOST_AIMED, _MOST_PAIRED = 100, 30


@cache
def written() -> tuple[str, ...]:
    """Spaces and indents, line ends, digits, contractions, accents, scripts and emoji."""
    accents = [unicodedata.normalize(form, w) for w in _ACCENTED for form in ("NFC", "NFD")]
    contractions = [v for w in _CONTRACTIONS for v in (w, w.upper(), w.replace("'", "’"))]
    digits = ["1234567890123"[:length] for length in range(1, 14)]
    words = [*SCRIPTS, *EMOJI, *accents, *contractions, *digits, *_NUMBERS, *_OTHERS]
    placed = product([*words, *_SPACES, *_LINE_ENDS], (("", ""), ("a ", " b"), ("a", "b")))
    indents = product(("a\n", "a:\r\n"), _SPACES, ("return", "1", "}", ""))
    return (
        *ORDINARY,
        *CODE,
        *(before + text + after for text, (before, after) in placed),
        *(f"{mark}{end}b" for mark, end in product(".;", _LINE_ENDS)),
        *map("".join, indents),
    )


@cache
def every_byte() -> tuple[str, ...]:
    """Rare characters that between them have every byte that UTF-8 uses."""
    starts = [*range(0x80, 0x800, 0x40), 0x800, *range(0x1000, 0x10000, 0x1000)]
    planes = [0x10000, 0x40000, 0x80000, 0xC0000, 0x100000]
    points = [*range(0x80), *range(0xE000, 0xE040), *(start + 0x3B for start in starts + planes)]
    return tuple(map(chr, points))


@cache
def normalizable() -> tuple[str, ...]:
    """Each character that a normalizer might change or drop, inside a word.

    They are from Unicode 3.2, on which every library's tables agree.
    """
    tables = unicodedata.ucd_3_2_0
    return tuple(
        f"a{character}b"
        for character in map(chr, range(0x10000))
        if (category := tables.category(character)) != "Cn"
        and (
            category[0] in "MZP"
            or category in ("Cc", "Cf", "Lu")
            or tables.decomposition(character)
        )
    )


def beside(spellings: Iterable[str]) -> Iterator[str]:
    """Each reserved token alone, doubled, in capitals, and beside letters, spaces and lines."""
    for spelling in spellings:
        yield from (spelling * 2, spelling.swapcase())
        yield from (before + spelling + after for before, after in _BESIDE)


def completed(spelling: bytes) -> str:
    """Text that holds these bytes, which may start or end inside a character. Empty if none can."""
    for start, end in product(_OPENINGS, _CLOSINGS):
        try:
            return (start + spelling + end).decode()
        except UnicodeDecodeError:
            continue
    return ""


_OPENINGS = (b"", b"\xdf", b"\xee", b"\xf3")
_CLOSINGS = (b"", b"\xbb", b"\xbb\xbb", b"\x8b\xbb", b"\xbb\xbb\xbb", b"\x8b\xbb\xbb")


def aimed_at(spellings: list[bytes]) -> Iterator[str]:
    """Texts in which entries whose merges or scores changed compete with their neighbours."""
    texts = list(filter(None, map(completed, spellings[:_MOST_AIMED])))
    for text, character in product(texts, printable):
        yield from (character + text, text + character)
    for left, right in product(texts[:_MOST_PAIRED], repeat=2):
        yield from (left + right[at:] for at in range(len(right)) if left.endswith(right[:at]))
