"""Words that mix alphabets, and would look the same in one. The twins are Unicode's (UTS #39)."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial

import numpy as np
import regex

from tokviz.analysis.lint.faults import Edits, Fault, FaultKind
from tokviz.analysis.lint.sheet import INVISIBLE, Sheet, Trait, trait_of
from tokviz.columns import Flags, Ints

# The letters that a word can be put right with: each alphabet's everyday ones.
_PLAIN = {
    Trait.LATIN: ("A", "z"),
    Trait.CYRILLIC: ("\u0400", "\u045f"),
    Trait.GREEK: ("\u0391", "\u03c9"),
    Trait.ARMENIAN: ("\u0531", "\u0586"),
}
# Formulas put these beside Latin letters, as in TNFα and hν, but hardly inside a long word.
_SYMBOL = regex.compile(r"(?!ο)(?=\p{Ll})\p{Greek}|\p{dt=Font}")
_INSIDE = regex.compile(rf"(?:^[A-Z]|(?=\p{{Ll}})\p{{Latin}})(?:{_SYMBOL.pattern})+[a-z]")
_FUNCTION = regex.compile(rf"(?:sin|cos|tan|log|exp)(?:{_SYMBOL.pattern})+(?:sin|cos|tan|d|$)")
# Greek and italic ones are variables, whose product can spell a short word, as in eαt.
_VARIABLE = regex.compile(r"[\p{Greek}\U0001d434-\U0001d467\u210e]")
_SHORTEST_WORD, _SHORTEST_WITH_SYMBOL, _LONGEST_SUBSCRIPT = 3, 5, 5
# Unicode doesn't pair this with k, and Russian uses it as a subscript.
_KA = "\u043a"
_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}\p{Cherokee}\p{dt=Font}]"
_BETWEEN = rf"(?:\p{{Mn}}|{INVISIBLE})*+"
_FORWARD = regex.compile(f"(?:{_BETWEEN}{_LETTER})*+")
_BACKWARD = regex.compile(f"(?r)(?:{_LETTER}{_BETWEEN})*+")
# The n of \n, the s of %s and the m of a colour code are no part of the word after them.
_ESCAPE = regex.compile(
    r"(?<=\\|\x1b\[[0-?]{0,40})[A-Za-z]|(?<=%(?:\(\w+\)|\d+\$)?[-+#\d.*]{0,6})l{0,2}[A-Za-z]"
)
# Where two ranges of a pattern meet, as Latin a-z and Cyrillic's own do.
_IN_RANGES = regex.compile(
    r"(?<=\[[^\]\n]{0,80})(?:(?<=-)\w{2,6}-|(?<=-)\w{2,3}\b|\w{2,3}-)[^\[\n]{0,80}\]"
)
# Cyrillic words with Latin letters on purpose: a stressed vowel, or the I of the Caucasus.
_CUSTOMARY = regex.compile(r"\p{Cyrillic}+(?:[áéóý]\p{Cyrillic}*|(?:I[\u0430-\u044f]+)+I?)")
# A Latin abbreviation with a Cyrillic ending.
_INFLECTED = regex.compile(r"[A-Za-z]+[A-Z]([\u0430-\u045f]{2,})")
_CYRILLIC_WORD = regex.compile(r"\b\p{Cyrillic}+\b")
# A word that could be IPA, and what shows that it is: other signs of IPA, or its brackets.
_PHONETIC = regex.compile(r"[\p{Latin}\p{Mn}\u03b2\u03b3\u03b8\u03c7]+")
_IPA = regex.compile(
    r"(?![\u0251\u0261])[\u0250-\u02b8\u02c8\u02cc\u02d0æðŋ]"
    r"|(?<![\w/:.\]])(?=.[\p{L} .']*[\u0251\u0261\p{Greek}])"
    r"(?:/[\p{L} .']+/|\[[\p{L} .']+\])(?![\w(])"
)
_ROMAN_NUMERAL = regex.compile(r"[IVX\u0406\u0425]+")
# How many characters on each side say which alphabet an ambiguous word belongs to.
_SURROUNDINGS = 30
# And how many say that it is among Cyrillic words, or IPA.
_PASSAGE = 100
_REMEMBERED = 4096

_alphabet_of = lru_cache(_REMEMBERED)(trait_of)


@lru_cache(_REMEMBERED)
def _twin(letter: str, alphabet: Trait) -> str:
    """The letter of `alphabet` that looks like this one, or ""."""
    from confusable_homoglyphs.confusables import confusables_data

    def neighbours(character: str) -> list[str]:
        return [other["c"] for other in confusables_data.get(character, ())]

    base, *accents = list(unicodedata.normalize("NFKD", letter))
    # The data links each character to one prototype, so two twins can be two steps apart.
    near = [base, *neighbours(base), *"k" * (base == _KA)]
    low, high = _PLAIN[alphabet]
    for other in [*near, *(far for one in near for far in neighbours(one))]:
        fits_case = other.isupper() == base.isupper() or _alphabet_of(base) == Trait.CHEROKEE
        if len(other) == 1 and low <= other <= high and other.isalpha() and fits_case:
            return unicodedata.normalize("NFC", "".join([other, *accents]))
    return ""


def _poses_as_latin(letters: str, twins: dict[str, str], is_word: Callable[[str], bool]) -> bool:
    """Where the mixture could be meant, as in a formula, it must spell a known word."""

    def is_known(word: str) -> bool:
        return len(word) >= _SHORTEST_WORD and is_word(word.translate(str.maketrans(twins)))

    if inflected := _INFLECTED.fullmatch(letters):
        return is_known(inflected[1])
    if _KA in letters:
        return sum(map(str.isascii, letters)) >= _SHORTEST_WORD or is_known(letters)
    if not (symbols := _SYMBOL.findall(letters)):
        return True
    if _FUNCTION.search(letters):
        return False
    is_long = len(letters) >= _SHORTEST_WITH_SYMBOL
    if _INSIDE.search(letters):
        is_product = len(letters) == _SHORTEST_WORD and _VARIABLE.search(letters)
        return is_long or (not is_product and is_known(letters))
    # A symbol can have a word as its subscript, as a density has "late" or "rice".
    rest = _SYMBOL.sub("", letters)
    has_subscript = len(symbols) == 1 and len(rest) <= _LONGEST_SUBSCRIPT and is_known(rest)
    return is_long and not has_subscript and is_known(letters)


def _readings(word: str, is_word: Callable[[str], bool]) -> dict[Trait, dict[str, str]]:
    """The alphabets that the word could be in, each with the letters that would change."""
    letters = "".join(letter for letter in word if _alphabet_of(letter) >= Trait.LATIN)
    counts, readings = Counter(map(_alphabet_of, letters)), {}
    if len(counts) < 2 or _CUSTOMARY.fullmatch(word):
        return {}
    for alphabet in filter(counts.__contains__, _PLAIN):
        twins = {c: _twin(c, alphabet) for c in letters if _alphabet_of(c) != alphabet}
        if not all(twins.values()):
            continue
        if alphabet == Trait.LATIN:
            is_likely = _poses_as_latin(letters, twins, is_word)
        else:
            is_most = counts[alphabet] > max(len(letters) / 2, 2 if alphabet == Trait.GREEK else 1)
            is_meant = _ROMAN_NUMERAL.fullmatch(word) or _INFLECTED.fullmatch(word)
            is_likely = (is_most or Trait.LATIN in readings) and not is_meant
        if is_likely:
            readings[alphabet] = twins
    return readings


@lru_cache(_REMEMBERED)
def _excuse(word: str) -> regex.Pattern[str] | None:
    """What shows, near the word, that it is meant as it is."""
    if _INFLECTED.fullmatch(word):
        return _CYRILLIC_WORD
    return _IPA if _PHONETIC.fullmatch(word) and not regex.search(r"\p{dt=Wide}", word) else None


def _meetings(sheet: Sheet) -> Ints:
    """Where a letter follows one of another alphabet, perhaps past invisible characters."""
    if not any(sheet.has(trait) for trait in Trait if trait > Trait.LATIN):
        return sheet.starts[:0]

    def meet(one: Ints, other: Ints) -> Flags:
        return (one != other) & (np.minimum(one, other) >= Trait.LATIN.value)

    traits, (starts, ends) = sheet.traits, sheet.invisible_runs
    direct = np.flatnonzero(meet(traits[:-1], traits[1:])) + 1
    return np.union1d(direct, ends[meet(traits[starts - 1], traits[ends])])


def _words(sheet: Sheet) -> Iterator[tuple[int, int]]:
    text, end = sheet.text, 0
    for place in _meetings(sheet).tolist():
        if place >= end:
            start, end = (
                _BACKWARD.match(text, end, place).start(),
                _FORWARD.match(text, place).end(),
            )
            if not _IN_RANGES.match(text, start):
                escape = _ESCAPE.match(text, start)
                yield escape.end() if escape else start, end


def look_alike_faults(sheet: Sheet, is_word: Callable[[str], bool]) -> Iterator[Fault]:
    text, readings_of = sheet.text, cache(partial(_readings, is_word=is_word))
    found: dict[str, list[tuple[int, str]]] = {}
    for start, end in _words(sheet):
        if not (readings := readings_of(word := text[start:end])):
            continue
        if excuse := _excuse(word):
            owner = sheet.owners(np.array(start))
            first, last = int(sheet.starts[owner]), int(sheet.ends[owner])
            if excuse.search(text, max(start - _PASSAGE, first), min(end + _PASSAGE, last)):
                continue
        twins = next(iter(readings.values()))
        if len(readings) > 1:
            before = text[max(start - _SURROUNDINGS, 0) : start].rpartition("\n")[2]
            after = text[end : end + _SURROUNDINGS].partition("\n")[0]
            around = Counter(map(_alphabet_of, before + after))
            twins = readings[max(readings, key=around.__getitem__)]
        changed = [(at, twins[letter]) for at, letter in enumerate(word, start) if letter in twins]
        found.setdefault(word, []).extend(changed)
    for word, changes in found.items():
        places, letters = zip(*changes, strict=True)
        starts = np.array(places)
        yield Fault(
            FaultKind.LOOK_ALIKE, Edits(starts, starts + 1, np.array(letters, object)), word
        )


def put_right(word: str, edits: Edits, text: str) -> str:
    """A fault's word as its first place in `text` is fixed."""
    first = int(edits.starts[0])
    start = text.index(word, max(first - len(word) + 1, 0))
    own = edits.take(slice(int(edits.starts.searchsorted(start + len(word)))))
    return own.made(text, start, start + len(word))
