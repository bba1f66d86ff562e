"""Translations of one text, as people keep them: a file, a column or a key for each language."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from tokviz import limits
from tokviz.errors import TokvizError
from tokviz.readers.corpus import Corpus
from tokviz.readers.language_names import is_language, language_columns
from tokviz.readers.notes import Notes
from tokviz.readers.storage import StoredFile
from tokviz.readers.tables.formats import FileOptions, open_content
from tokviz.readers.tables.headers import DoubtfulHeaderError
from tokviz.readers.tables.json_records import json_document, peek_at_lines
from tokviz.readers.tables.table import DataTable, quoted_names
from tokviz.readers.text_columns import mended, read_cells, usual_columns
from tokviz.readers.text_files import join_within

# A language's strings by their keys or rows, or its whole text under None.
Strings = dict[Any, str]

_NOT_A_TRANSLATION = re.compile(r"\..*|(readme|licen[cs]e)(\..*)?", re.IGNORECASE)
_NAMINGS: tuple[Callable[[PurePath], str], ...] = (
    lambda path: path.stem,
    lambda path: path.suffix[1:],
    lambda path: path.parent.name,
    lambda path: path.parent.parent.name,
    lambda path: path.name,
)


class Translations(dict[str, str]):
    """Each language's text."""

    # The languages whose strings were matched by row or key, so that their lines needn't match.
    matched: Collection[str] = ()
    # For files of pairs: each language's counterpart in the one language that all files have.
    counterparts: Mapping[str, str] = {}


def open_translations(
    file: StoredFile, reading: FileOptions, notes: Notes
) -> list[DataTable] | Iterator[str]:
    """A row of languages' names is a header beyond doubt, also under a title."""
    try:
        return open_content(file, reading, notes)
    except DoubtfulHeaderError as doubt:
        languages = tuple(filter(is_language, doubt.header))
        if not doubt.is_under_title or len(languages) < 2:
            raise
        return open_content(file, reading._replace(columns=languages), notes)


def _strings_in(value: Any, key: tuple[Any, ...] = ()) -> Iterator[tuple[Any, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if not str(name).startswith("@"):  # Flutter's notes for translators.
                yield from _strings_in(inner, (*key, name))


def _table_strings(table: DataTable, columns: list[str]) -> dict[str, Strings]:
    found: dict[str, Strings] = {column: {} for column in columns}
    size = 0
    for _, by_column in read_cells(table, columns):
        for column, given in by_column.items():
            cells = [cell if isinstance(cell, str) else "" for cell in given]
            found[column].update(enumerate(cells, len(found[column])))
            size += sum(map(len, cells))
        limits.check_size(
            f"A language of {table.name}", size // len(columns), limits.APP_TEXT_BYTES
        )
    return found


def _only_column(table: DataTable, named: Sequence[str]) -> str | None:
    """The column to read, if the table is all in one language."""
    if len(named) < 2 and sum(map(is_language, language_columns(table.text_columns))) < 2:
        columns = list(named) or usual_columns(table)
        if len(columns) == 1 and table.route(columns[0]):
            return columns[0]
    return None


def usual_language_columns(table: DataTable, *, alone: bool) -> list[str]:
    """Those that are read unless others are named."""
    return (
        [only]
        if not alone and (only := _only_column(table, ()))
        else language_columns(table.text_columns)
    )


def _from_table(
    table: DataTable, own_name: str | None, named: Sequence[str], notes: Notes
) -> dict[str, Strings]:
    if own_name and (only := _only_column(table, named)):
        return {own_name: _table_strings(table, [only])[only]}
    columns = list(named) or language_columns(table.text_columns)
    if lacking := [column for column in columns if not table.route(column)]:
        raise TokvizError(
            f"{table.name} has no column {lacking[0]!r}. "
            f"It has: {quoted_names(table.text_columns)}."
        )
    if not columns:
        raise TokvizError(f"{table.name} has no column with a language's text in it.")
    if not named and (others := [name for name in table.text_columns if name not in columns]):
        notes.add(f"{table.name}: not taken for languages: {quoted_names(others)}.")
    found = _table_strings(table, columns)
    # {"translation": {"en": ..., "hi": ...}}
    parents = {route[:-1] for column in columns if (route := table.route(column))}
    prefix = ".".join([*parents.pop(), ""]) if len(parents) == 1 else ""
    return {column.removeprefix(prefix): strings for column, strings in found.items()}


def json_strings(
    file: StoredFile, own_name: str | None, encoding: str | None
) -> dict[str, Strings]:
    """An object of strings, in one language or under each of several. Empty for any other JSON."""
    if file.suffix not in (".json", ".arb") or file.size is None:
        return {}
    is_lines, pieces = peek_at_lines(file.name, file.text(encoding), expected=False)
    document = None if is_lines else json_document(file.name, pieces)
    if not isinstance(document, dict):
        return {}
    if own_name:
        return {own_name: dict(_strings_in(document))}
    if len(document) > 1 and all(map(is_language, document)):
        return {language: dict(_strings_in(inner)) for language, inner in document.items()}
    return {}


def _file_names(files: list[StoredFile]) -> dict[str, str]:
    """Each file's language: the part of its path that tells it from the others."""
    paths = [PurePath(file.unpacked_name) for file in files]
    for naming in _NAMINGS:
        if len(set(names := list(map(naming, paths)))) == len(paths) and all(names):
            return dict(zip((file.name for file in files), names, strict=True))
    return {file.name: file.name for file in files}


def _aligned(found: dict[str, Strings], notes: Notes) -> Translations:
    """Each language's text, made of the strings that all of them have."""
    numbered = {language: rows for language, rows in found.items() if 0 in rows}
    if len(set(map(len, numbered.values()))) > 1:
        # Lists of different lengths can't be matched by position, so they are whole texts.
        found = found | {name: {None: "\n".join(rows.values())} for name, rows in numbered.items()}
    keyed = [strings for strings in found.values() if None not in strings]
    keys = list(dict.fromkeys(key for strings in keyed for key in strings))
    shared = [key for key in keys if all(strings.get(key, "").strip() for strings in keyed)]
    if keyed and not shared:
        raise TokvizError(f"No row or key has a text in each of {quoted_names(list(found))}.")
    if len(shared) < len(keys):
        notes.add(
            f"Left out {len(keys) - len(shared):,} of {len(keys):,} strings that a language lacks."
        )
    texts = {
        language: strings[None] if None in strings else "\n".join(map(strings.__getitem__, shared))
        for language, strings in found.items()
    }
    whole = Translations(mended(texts))
    whole.matched = [language for language, strings in found.items() if None not in strings]
    if whole != texts:
        notes.add("Half of a character, such as a cut emoji, was read as U+FFFD.")
    return whole


def _from_file(corpus: Corpus, file: StoredFile, name: str, *, alone: bool) -> dict[str, Strings]:
    own_name = None if alone else name
    if found := json_strings(file, own_name, corpus.reading_of(file).encoding):
        return found
    content = open_translations(file, corpus.reading_of(file), corpus.report)
    if not isinstance(content, list):
        text = join_within(content, name, limits.APP_TEXT_BYTES, "Profile it instead.")
        return {name: {None: text}}
    first, *others = content
    for table in others:
        corpus.report.add(f"Skipped {table.name}: only a file's first table is read.")
    return _from_table(first, own_name, corpus.named_columns(file.name), corpus.report)


def _from_pairs(files: list[dict[str, Strings]], shared: str, notes: Notes) -> Translations:
    """Files such as en-hi.csv and en-th.csv, which needn't hold the same sentences."""
    found, counterparts = Translations(), {}
    for file in files:
        texts = _aligned(file, notes)
        for language in texts.keys() - found.keys():
            counterparts[language] = texts[shared]
        found.update({language: texts[language] for language in texts if language not in found})
    found.matched, found.counterparts = list(found), counterparts
    if len(set(counterparts.values())) > 1:
        notes.add(
            f"The files hold different texts in {shared}, so each language's premium is measured "
            "against its own file's, and only the premiums can be compared."
        )
    return found


def read_translations(corpus: Corpus) -> Translations:
    """The corpus's `notes` then say what was left out."""
    notes = corpus.report = Notes(corpus.report.skip_bad_rows)
    files = [f for f in corpus.files if not _NOT_A_TRANSLATION.fullmatch(PurePath(f.name).name)]
    names = _file_names(files)
    found: list[dict[str, Strings]] = []
    for file in files:
        with notes.skipping(file.optional):
            found.append(_from_file(corpus, file, names[file.name], alone=len(files) == 1))
    counts = Counter(language for each in found for language in each)
    repeated = [language for language, count in counts.items() if count > 1]
    if not repeated:
        return _aligned({language: each[language] for each in found for language in each}, notes)
    if len(repeated) == 1 and all(repeated[0] in each and len(each) > 1 for each in found):
        return _from_pairs(found, repeated[0], notes)
    raise TokvizError(f"Two files or columns are called {repeated[-1]!r}. Rename one.")
