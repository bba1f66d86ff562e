"""How many more tokens each language takes to say the same thing."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from tokviz.analysis.compare.loss import LOST_SHARE, unknown_share
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import Remedy, TokvizError
from tokviz.loading import TokenizerLike, load_all
from tokviz.readers.corpus import Corpus, Paths
from tokviz.readers.text_files import filled_lines
from tokviz.readers.translations import Translations, read_translations
from tokviz.result import Result, ResultRows
from tokviz.wording import counted

SAMPLE_NOTE = (
    "This is one short passage, model-translated from English. For research, use FLORES-200."
)
_ENGLISH = "(en|eng|english)"
# The share by which a translation's number of lines may differ from the baseline's.
_STRAY_LINES = 0.02


@dataclass(frozen=True, eq=False, repr=False)
class Premiums(Result):
    texts: dict[str, str]
    baseline: str
    _rows: ResultRows
    notes: list[str]

    def __repr__(self) -> str:
        return f"<Premiums of {len(self.texts)} languages over {self.baseline}>"

    def rows(self) -> ResultRows:
        """One for each language and tokenizer."""
        return list(map(dict, self._rows))

    def order(self, tokenizer: str | None = None) -> list[str]:
        """Languages from cheap to dear, by one tokenizer or on average. Unranked ones go last."""

        def mean(language: str) -> float:
            own = (r for r in self._rows if r["language"] == language and r["rank"])
            premiums = [row["premium"] for row in own if tokenizer in (None, row["tokenizer"])]
            return sum(premiums) / len(premiums) if premiums else float("inf")

        return sorted(self.texts, key=mean)


def sample_translations() -> dict[str, str]:
    """One passage, written in English for tokviz and model-translated into other languages."""
    return tomllib.loads(Path(__file__).with_name("passage.toml").read_text("utf-8"))


def english_among(names: list[str]) -> str | None:
    """`English`, `eng_Latn`, `udhr_en` and the like."""
    # The end comes first, since only that tells `train.en-hi.en` from `train.en-hi.hi`.
    for place in ("(.*[ _.-])?{}", "{}[ _.-].*", ".*[ _.-]{}[ _.-].*"):
        pattern = re.compile(place.replace("{}", _ENGLISH), re.IGNORECASE)
        found = [name for name in names if pattern.fullmatch(name)]
        if found:
            return found[0]
    return None


def _baseline(names: list[str], wanted: str | None) -> str:
    asked = (wanted or "English").lower()
    ending = [name for name in names if re.split(r"[ _.-]", name.lower())[-1] == asked]
    by_name, file = {name.lower(): name for name in names}, Path(asked)
    spellings = (asked, file.stem, file.suffix[1:])
    found = next(iter([*(by_name[s] for s in spellings if s in by_name), *ending]), None)
    if not found and re.fullmatch(_ENGLISH, asked):
        found = english_among(names)
    if not found:
        raise TokvizError(
            f"No language is called {wanted or 'English'!r}. There are {', '.join(names)}.",
            Remedy("To choose the baseline", "baseline", names[0]),
        )
    return found


def _check_lines(texts: Translations, base: str) -> Iterator[str]:
    """Refuse texts that seem not to say the same thing, and note those that nearly line up."""

    def sizes(text: str) -> tuple[int, int]:
        return len(filled_lines(text)), len(re.split(r"\n\s*\n", text.strip()))

    base_lines, base_paragraphs = sizes(texts[base])
    for language, text in texts.items():
        lines, paragraphs = sizes(text)
        # Wrapped prose has other lines in each language, but the same paragraphs.
        if lines == base_lines or paragraphs == base_paragraphs > 1:
            continue
        if language in texts.matched and base in texts.matched:
            continue
        fault = f"{language} has {counted(lines, 'line')} and {base} has {base_lines:,}"
        if abs(lines - base_lines) > _STRAY_LINES * base_lines:
            raise TokvizError(
                f"{fault}, so they may not say the same thing, which a premium needs.",
                Remedy("If they do, to compare them whole", "unaligned"),
            )
        yield f"{fault}. Its premium holds only if they say the same thing."


def _count(tokenizer: Tokenizer, text: str) -> tuple[int, float]:
    tokens = tokenizer.tokenize(text)
    return len(tokens), unknown_share(tokens)


def languages(
    translations: Mapping[str, str] | Corpus | Paths | None,
    tokenizers: Iterable[TokenizerLike],
    *,
    baseline: str | None = None,
    unaligned: bool = False,
) -> Premiums:
    """Each language's tokens over the baseline's, for translations of one text.

    `translations` are texts by language, a folder, a table, or None for the built-in passage.
    They must have the same number of lines or paragraphs, unless they are called `unaligned`.
    """
    notes: list[str] = []
    if translations is None:
        translations, notes = sample_translations(), [SAMPLE_NOTE]
    elif not isinstance(translations, Mapping):
        corpus = translations if isinstance(translations, Corpus) else Corpus(translations)
        translations = read_translations(corpus)
        notes += corpus.notes
    texts = translations if isinstance(translations, Translations) else Translations(translations)
    if not all(isinstance(text, str) for text in texts.values()):
        raise TokvizError("Give each language's text, or all the files as tokviz.Corpus(paths).")
    if not texts:
        advice = "There are no translations. Give a file, or a column, for each language."
        raise TokvizError(" ".join([advice, *notes[:3]]))
    if empty := [language for language, text in texts.items() if not text.strip()]:
        raise TokvizError(f"The text for {empty[0]} is empty.")
    base, rows = _baseline(list(texts), baseline), []
    if not unaligned:
        notes += _check_lines(texts, base)
    for tokenizer in load_all(tokenizers):
        counts = {language: _count(tokenizer, text) for language, text in texts.items()}
        base_tokens, base_lost = counts[base]
        # Texts that say different things are first set against their own counterparts.
        scales = {text: tokenizer.count(text) or 1 for text in set(texts.counterparts.values())}
        costs = {
            language: Fraction(count, scales.get(texts.counterparts.get(language, ""), 1))
            for language, (count, _) in counts.items()
        }
        ranked = sorted(costs[name] for name, (_, lost) in counts.items() if lost <= LOST_SHARE)
        for language, (count, lost) in counts.items():
            lossy, cost = max(lost, base_lost) > LOST_SHARE, costs[language]
            rows.append(
                {
                    "language": language,
                    "tokenizer": tokenizer.name,
                    "tokens": count,
                    "premium": float(cost / costs[base]) if base_tokens else None,
                    "unknown_share": lost,
                    "lossy": lossy,
                    "rank": None if lossy or not base_tokens else ranked.index(cost) + 1,
                }
            )
    return Premiums(dict(texts), base, rows, notes)
