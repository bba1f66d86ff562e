"""Options that several commands share. Each set reaches the command as one object."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from itertools import filterfalse
from pathlib import Path
from typing import Any

import click

import tokviz
from tokviz.cli import output
from tokviz.errors import TokvizError
from tokviz.sources.catalog import DEFAULT, find_entry
from tokviz.wording import counted

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

_FILE_NAME = re.compile(r"[\w./\\-]*\w(?:\.[a-z]\w{0,5}|/)", re.ASCII)
# With spaces or any letters in it, a name is known by its ending.
_TEXT_FILE_NAME = re.compile(
    r"(?i)(?!.*://).*\S\.(?:txt|mdx?|rst|jsonl?|ya?ml|toml|[ct]sv|html?|xml|py|log|jinja|j2)"
)


def _bundle(name: str, build: Callable[..., Any], options: dict[str, Decorator]) -> Decorator:
    """Add `options` to a command, and pass it what `build` makes of them as `name`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> Any:
            value = build(**{key: arguments.pop(key) for key in options})
            return command(**arguments, **{name: value})

        decorated: Command = run
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate


def complete_name(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    from tokviz.loading import own_names
    from tokviz.sources.catalog import entries, model_names

    names = dict.fromkeys([*entries(), *own_names(), *model_names()])
    return [name for name in names if name.startswith(start)]


def load(name: str, pattern: str | None = None) -> "tokviz.Tokenizer":
    with output.progress(f"Downloading {name}") as progress:
        return tokviz.load(name, pattern=pattern, progress=progress)


pattern = click.option(
    "--pattern", metavar="NAME", help="The split pattern, for a bare rank file or vocab.json."
)


def _model_options(defaults: tuple[str, ...], more: str) -> dict[str, Decorator]:
    return {
        "names": click.option(
            *("-m", "--model", "names"),
            multiple=True,
            default=defaults,
            show_default=True,
            metavar="NAME",
            shell_complete=complete_name,
            help=f"A catalog, model or Ollama name, Hub ID, file or folder.{more}",
        ),
        "pattern": pattern,
    }


def tokenizer(default: str = DEFAULT, *, as_argument: bool = False) -> Decorator:
    def build(
        names: tuple[str, ...], pattern: str | None, name: str | None = None
    ) -> "tokviz.Tokenizer":
        source = click.get_current_context().get_parameter_source("names")
        if name is not None:
            names = (name,) if source == click.core.ParameterSource.DEFAULT else (name, *names)
        if len(names) > 1:
            raise TokvizError("This command takes one -m. `compare` and `count` take several.")
        return load(names[0], pattern)

    argument = click.argument("name", required=False, shell_complete=complete_name)
    given = _model_options((default,), "") | ({"name": argument} if as_argument else {})
    return _bundle("tokenizer", build, given)


def load_for_chats(name: str, pattern: str | None) -> "tokviz.Tokenizer":
    """As `load`, and a hosted model that has no published tokenizer gets its stand-in."""
    from tokviz.analysis.prompts.models import or_stand_in

    source = name if pattern else or_stand_in(name, load)
    return load(name, pattern) if source is name else tokviz.load(source)


def tokenizers(
    *defaults: str, load: "Callable[[str, str | None], tokviz.Tokenizer]" = load
) -> Decorator:
    def build(names: tuple[str, ...], pattern: str | None) -> "list[tokviz.Tokenizer]":
        from tokviz.loading import load_all

        return load_all([load(name, pattern) for name in dict.fromkeys(names)])

    return _bundle("tokenizers", build, _model_options(defaults or (DEFAULT,), " Repeatable."))


parse_special = click.option(
    "--parse-special", is_flag=True, help="Read a typed <|endoftext|> or <bos> as that token."
)
switches = _bundle(
    "switches",
    dict,
    {
        "add_special": click.option(
            "--add-special", is_flag=True, help="Add what the model expects, such as BOS."
        ),
        "parse_special": parse_special,
    },
)
encoding = click.option(
    "--encoding",
    metavar="NAME",
    help="Such as cp1252 or utf-32.  [default: UTF-8, or UTF-16 with a byte order mark]",
)


def _input_option(help_: str) -> Decorator:
    kind = click.Path(allow_dash=True, path_type=Path, readable=False)
    return click.option("-i", "--input", "paths", multiple=True, type=kind, help=help_)


def _with_globbed(paths: tuple[Path, ...], more: tuple[str, ...]) -> tuple[Path, ...]:
    """`-i *.md` gives -i the first file, and the others arrive as arguments."""
    if more and not paths:
        raise TokvizError(f"To read {more[0]}, put -i before it.")
    return (*paths, *map(Path, more))


def _path_options(help_: str) -> dict[str, Decorator]:
    more = click.argument("more", nargs=-1, metavar="")
    return {"paths": _input_option(f"{help_} Repeatable, or followed by several."), "more": more}


def paths(help_: str) -> Decorator:
    return _bundle("paths", _with_globbed, _path_options(help_))


column = click.option(
    "--column",
    multiple=True,
    metavar="NAME",
    help="A table's field with the text, such as body or meta.title. Repeatable.",
)
skip_bad_rows = click.option(
    "--skip-bad-rows", is_flag=True, help="Report malformed rows and go on."
)


def corpus(help_: str = "", *, required: bool = True) -> Decorator:
    def build(
        paths: tuple[Path, ...], more: tuple[str, ...], **reading: Any
    ) -> "tokviz.Corpus | None":
        if paths := _with_globbed(paths, more):
            return tokviz.Corpus(paths, **reading)
        if required or any(reading.values()):
            raise TokvizError("Give the corpus with -i.")
        return None

    sorts = "Text, JSON, CSV, Excel or Parquet, also compressed; a folder; or - for a pipe."
    reading = {"column": column, "encoding": encoding, "skip_bad_rows": skip_bad_rows}
    return _bundle("corpus", build, _path_options(f"{help_} {sorts}".strip()) | reading)


def formats(*names: str) -> Decorator:
    choices = names or ("table", "json", "csv")
    return click.option(
        "--format", "format_", type=click.Choice(choices), default=choices[0], show_default=True
    )


report_formats = formats("table", "json", "csv", "html")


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
        return Inputs((), _with_globbed(paths, words), encoding)
    if files := list(filter(os.path.isfile, named)):
        advice = f"{files[0]} is a file. To read it, put -i before it."
        if paths:
            raise TokvizError(advice)
        output.remark(f"{advice} Its name is taken as part of the text.")
    return Inputs(words, paths, encoding)


def _inputs_or_files(
    words: tuple[str, ...], paths: tuple[Path, ...], encoding: str | None, exclude: tuple[str, ...]
) -> Inputs:
    """pre-commit gives its files as bare arguments."""
    missing = list(filterfalse(os.path.exists, words))
    if exclude or (words and not missing):
        return Inputs((), (*paths, *map(Path, words)), encoding, exclude)
    # A mistyped name mustn't pass as healthy text.
    names = list(filter(_TEXT_FILE_NAME.fullmatch, missing))
    if missing and (2 * len(missing) <= len(words) or all(map(_FILE_NAME.fullmatch, missing))):
        names = missing
    if names:
        raise TokvizError(
            f"There is no file or folder at {names[0]}. If that is the text, send it on "
            "standard input."
        )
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
    "paths": _input_option("Read files or folders, or - for standard input. Repeatable."),
    "encoding": encoding,
}
_exclude = click.option(
    "--exclude",
    multiple=True,
    metavar="PATTERN",
    help="Leave out what this matches, as a line of a .gitignore would. Repeatable.",
)
inputs = _bundle("inputs", _inputs, _INPUT_OPTIONS)
inputs_or_files = _bundle("inputs", _inputs_or_files, _INPUT_OPTIONS | {"exclude": _exclude})
counted_inputs = _bundle("inputs", _counted_inputs, _INPUT_OPTIONS | {"exclude": _exclude})


def prices(given: tuple[str, ...], names: list[str]) -> dict[str, float]:
    """One bare price is everyone's, and several are in the tokenizers' order."""
    amount = click.FloatRange(0, 1e9)
    pairs = [price.rpartition("=") for price in given]
    bare = [amount(value) for name, _, value in pairs if not name]
    if len(bare) not in (0, 1, len(names)):
        raise TokvizError(
            f"There are {len(bare)} prices for {counted(len(names), 'model')}. Write each as "
            "NAME=PRICE."
        )
    found = (
        dict.fromkeys(names, bare[0]) if len(bare) == 1 else dict(zip(names, bare, strict=False))
    )
    for name, _, value in pairs:
        if name:
            # A model's name stands for its tokenizer here, as it does after -m.
            own = entry.name if name not in names and (entry := find_entry(name)) else name
            if own not in names:
                raise TokvizError(f"{name} has a price, but is none of {', '.join(names)}.")
            found[own] = amount(value)
    return found
