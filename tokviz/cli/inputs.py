"""A command's text: arguments, files and folders, or standard input."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

import click

import tokviz
from tokviz.cli import options, output
from tokviz.errors import TokvizError

_FILE_NAME = re.compile(r"[\w./\\-]*\w(?:\.[a-z]\w{0,5}|/)", re.ASCII)


@dataclass(frozen=True)
class Inputs:
    """Text from arguments, from files and folders, or from standard input."""

    words: tuple[str, ...]
    paths: tuple[Path, ...]
    encoding: str | None
    # Patterns of files to leave out, as in a .gitignore.
    exclude: tuple[str, ...] = ()

    @property
    def is_single(self) -> bool:
        return bool(self.words) + len(self.paths) <= 1 and not any(map(Path.is_dir, self.paths))

    @property
    def files(self) -> tuple[Path, ...]:
        return self.paths if self.paths or self.words else (Path("-"),)

    @property
    def size(self) -> int:
        """The bytes of all the files, as they are stored."""
        from tokviz.readers.storage import stored_at

        return sum(file.size or 0 for file in stored_at(self.paths, self.exclude))

    def check_for_files(self) -> None:
        """With no arguments and no -i, don't wait in silence for a terminal."""
        if not self.paths and (sys.stdin is None or sys.stdin.isatty()):
            raise TokvizError("Give text as arguments, with -i PATH, or on standard input.")

    def __iter__(self) -> Iterator[tuple[str, Iterator[str]]]:
        """Each input's name, and its text in pieces."""
        from tokviz.readers.storage import plain_texts

        if self.words:
            yield "arguments", iter([" ".join(self.words)])
        else:
            self.check_for_files()
        yield from plain_texts(self.files, self.encoding, output.remark, self.exclude)

    def table(self, column: tuple[str, ...], skip_bad_rows: bool) -> "tokviz.Corpus | None":
        """The files as tables, if a column was named."""
        if not column:
            return None
        if self.words:
            raise TokvizError("A column is part of a table. Give one with -i, and no arguments.")
        return tokviz.Corpus(
            self.files,
            column=column,
            encoding=self.encoding,
            skip_bad_rows=skip_bad_rows,
            exclude=self.exclude,
        )

    def pieces(self) -> Iterator[str]:
        if not self.is_single:
            raise TokvizError(
                "This command takes one text: arguments, one file, or standard input."
            )
        for _, pieces in self:
            yield from pieces

    def text(self) -> str:
        return "".join(self.pieces())

    def lines(self, cut: Callable[[str], list[str]] | None = None) -> list[str]:
        """The arguments, then each file's lines as `cut` gives them, or else those with text."""
        from tokviz.readers.text_files import filled_lines

        files = Inputs((), self.paths, self.encoding) if self.files else ()
        lines = (line for _, pieces in files for line in (cut or filled_lines)("".join(pieces)))
        return [*self.words, *lines]


def _inputs(words: tuple[str, ...], paths: tuple[Path, ...], encoding: str | None) -> Inputs:
    """A path is never taken for text, which would let a budget pass on a file's name."""
    # Only these commands read folders. To the others, `docs` is a word.
    command = click.get_current_context().command.name
    exists = os.path.exists if paths or command in ("count", "encode", "split") else os.path.isfile
    # In `-i a.md b.md`, b.md is a file even if it is missing.
    suffixes = {path.suffix for path in paths} - {""}
    named = [w for w in words if exists(w) or (Path(w).suffix in suffixes and " " not in w)]
    if words and len(named) == len(words):
        if not paths:
            raise TokvizError(
                f"{words[0]} is a {'folder' if Path(words[0]).is_dir() else 'file'}. To read it, "
                "put -i before it. To use its name as the text, send that on standard input."
            )
        return Inputs((), options.with_globbed(paths, words), encoding)
    if files := list(filter(os.path.isfile, named)):
        advice = f"{files[0]} is a file. To read it, put -i before it."
        if paths:
            raise TokvizError(advice)
        output.remark(f"{advice} Its name is taken as part of the text.")
    return Inputs(words, paths, encoding)


def _ends_like_a_file(word: str) -> bool:
    from tokviz.readers.text_files import TEXT_ENDINGS

    return word.lower().endswith(TEXT_ENDINGS) and "://" not in word


def _is_like_a_path(word: str) -> bool:
    """With a space in it, only if it starts with a folder that exists."""
    is_one_name = len(word.split()) == 1 or os.path.isdir(word.rpartition("/")[0])  # noqa: PTH112
    return bool(_FILE_NAME.fullmatch(word)) or (is_one_name and _ends_like_a_file(word))


def _inputs_or_files(
    words: tuple[str, ...], paths: tuple[Path, ...], encoding: str | None, exclude: tuple[str, ...]
) -> Inputs:
    """pre-commit gives its files as bare arguments."""
    missing = list(filterfalse(os.path.exists, words))
    if exclude or (words and not missing):
        return Inputs((), (*paths, *map(Path, words)), encoding, exclude)
    # A mistyped name mustn't pass as healthy text.
    if missing and (2 * len(missing) <= len(words) or all(map(_is_like_a_path, missing))):
        raise TokvizError(
            f"There is no file or folder at {missing[0]}. If that is the text, send it on "
            "standard input."
        )
    if missing and _ends_like_a_file(missing[-1]):
        output.remark("No file has this name, so it is taken as the text.")
    return _inputs(words, paths, encoding)


def _counted_inputs(
    words: tuple[str, ...], paths: tuple[Path, ...], encoding: str | None, exclude: tuple[str, ...]
) -> Inputs:
    """Options that are about files make every argument a file, as pre-commit gives them."""
    given = click.get_current_context().params
    if exclude or given["most_each"] is not None or given["top"]:
        return Inputs((), (*paths, *map(Path, words)), encoding, exclude)
    return _inputs(words, paths, encoding)


_INPUT_OPTIONS = {
    "words": click.argument("words", nargs=-1, metavar="[TEXT]..."),
    "paths": options.input_option("Read files or folders, or - for standard input. Repeatable."),
    "encoding": options.encoding,
}
_exclude = click.option(
    "--exclude",
    multiple=True,
    metavar="PATTERN",
    help="Leave out what this matches, as a line of a .gitignore would. Repeatable.",
)
with_inputs = options.bundle("inputs", _inputs, _INPUT_OPTIONS)
with_inputs_or_files = options.bundle(
    "inputs", _inputs_or_files, _INPUT_OPTIONS | {"exclude": _exclude}
)
with_counted_inputs = options.bundle(
    "inputs", _counted_inputs, _INPUT_OPTIONS | {"exclude": _exclude}
)
