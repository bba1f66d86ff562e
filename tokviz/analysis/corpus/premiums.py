"""How many more tokens each language takes to say the same thing."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tokviz import limits
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import Kind
from tokviz.errors import Remedy, TokvizError
from tokviz.loading import TokenizerLike, load_all
from tokviz.readers.corpus import Corpus
from tokviz.readers.text_files import join_within

if TYPE_CHECKING:
    import pandas as pd

_ENGLISH = re.compile(r"(en|eng|english)([_.-].*)?", re.IGNORECASE)
_NOT_A_LANGUAGE = re.compile(r"\..*|(readme|licen[cs]e)(\..*)?|key|url|.+_id", re.IGNORECASE)
# With more of its characters than this lost as unknown, a count says nothing of a language's cost.
LOST_SHARE = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Premiums:
    texts: dict[str, str]
    baseline: str
    # One for each language and tokenizer.
    rows: list[dict[str, Any]]

    def __repr__(self) -> str:
        return f"<Premiums of {len(self.texts)} languages over {self.baseline}>"

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows)

    def order(self, tokenizer: str | None = None) -> list[str]:
        """Languages from cheap to dear, by one tokenizer or on average. Unranked ones go last."""

        def mean(language: str) -> float:
            own = (r for r in self.rows if r["language"] == language and r["rank"])
            premiums = [row["premium"] for row in own if tokenizer in (None, row["tokenizer"])]
            return sum(premiums) / len(premiums) if premiums else float("inf")

        return sorted(self.texts, key=mean)


def sample_translations() -> dict[str, str]:
    """One passage, written in English for tokviz and model-translated into other languages."""
    return tomllib.loads(Path(__file__).with_name("passage.toml").read_text("utf-8"))


def _columns(corpus: Corpus, name: str) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}

    def choose_all(found: list[str]) -> list[str]:
        # "id" is also Indonesian's code, but a first column of that name numbers the rows.
        found = found[1:] if found[:1] in (["id"], ["ID"]) else found
        columns.update(
            {language: [] for language in found if not _NOT_A_LANGUAGE.fullmatch(language)}
        )
        return list(columns)

    for number, row in enumerate(corpus.rows(name, choose_all), 1):
        for (language, cells), cell in zip(columns.items(), row, strict=True):
            if not cell.strip():
                raise TokvizError(f"{name}, row {number:,}, has no text under {language!r}.")
            cells.append(cell)
    return columns


def read_translations(corpus: Corpus) -> dict[str, str]:
    """A file for each language, named by its stem, or a table with a column for each."""
    texts: dict[str, str] = {}

    def add(language: str, pieces: Iterable[str]) -> None:
        if language in texts:
            raise TokvizError(f"Two files or columns are called {language!r}. Rename one.")
        texts[language] = join_within(
            pieces, language, limits.APP_TEXT_BYTES, "Profile it instead."
        )

    for name in corpus.files:
        if _NOT_A_LANGUAGE.fullmatch(Path(name).name):
            continue
        if not corpus.is_table(name):
            add(Path(name.removesuffix(".gz")).stem, corpus.text(name))
            continue
        for language, cells in _columns(corpus, name).items():
            add(language, ["\n".join(cells)])
    return texts


def english_among(names: list[str]) -> str | None:
    return next(filter(_ENGLISH.fullmatch, names), None)


def _baseline(names: list[str], wanted: str | None) -> str:
    found = {name.lower(): name for name in names}.get((wanted or "").lower())
    if not found and _ENGLISH.fullmatch(wanted or "English"):
        found = english_among(names)
    if not found:
        raise TokvizError(
            f"No language is called {wanted or 'English'!r}. There are {', '.join(names)}.",
            Remedy("To choose the baseline", "baseline", names[0]),
        )
    return found


def _count(tokenizer: Tokenizer, text: str) -> tuple[int, float]:
    """A text's tokens, and the share of its characters that became unknown."""
    tokens = tokenizer.tokenize(text)
    unknown = tokenizer.vocabulary.kinds[tokens.ids] == Kind.UNKNOWN
    return len(tokens), int((tokens.ends - tokens.starts)[unknown].sum()) / len(text)


def languages(
    translations: Mapping[str, str] | Corpus | str | os.PathLike[str] | None,
    tokenizers: Iterable[TokenizerLike],
    *,
    baseline: str | None = None,
) -> Premiums:
    """Each language's tokens over the baseline's, for translations of one text.

    `translations` are texts by language, a folder, a table, or None for the built-in passage.
    """
    if translations is None:
        translations = sample_translations()
    elif not isinstance(translations, Mapping):
        translations = read_translations(
            translations if isinstance(translations, Corpus) else Corpus(translations)
        )
    texts = dict(translations)
    if not texts:
        raise TokvizError("There are no translations. Give a file, or a column, for each language.")
    if empty := [language for language, text in texts.items() if not text.strip()]:
        raise TokvizError(f"The text for {empty[0]} is empty.")
    base, rows = _baseline(list(texts), baseline), []
    for tokenizer in load_all(tokenizers):
        counts = {language: _count(tokenizer, text) for language, text in texts.items()}
        base_tokens, base_lost = counts[base]
        ranked = sorted(count for count, lost in counts.values() if lost <= LOST_SHARE)
        for language, (count, lost) in counts.items():
            lossy = max(lost, base_lost) > LOST_SHARE
            rows.append(
                {
                    "language": language,
                    "tokenizer": tokenizer.name,
                    "tokens": count,
                    "premium": count / base_tokens if base_tokens else None,
                    "unknown_share": lost,
                    "lossy": lossy,
                    "rank": None if lossy or not base_tokens else ranked.index(count) + 1,
                }
            )
    return Premiums(texts, base, rows)
