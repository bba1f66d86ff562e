"""Options for files, formats and prices. Each set reaches the command as one object."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

import tokviz
from tokviz.errors import TokvizError
from tokviz.sources.catalog import find_entry
from tokviz.wording import counted

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def bundle(name: str, build: Callable[..., Any], options: dict[str, Decorator]) -> Decorator:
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


parse_special = click.option(
    "--parse-special", is_flag=True, help="Read a typed <|endoftext|> or <bos> as that token."
)
switches = bundle(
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


def input_option(help_: str) -> Decorator:
    kind = click.Path(allow_dash=True, path_type=Path, readable=False)
    return click.option("-i", "--input", "paths", multiple=True, type=kind, help=help_)


def with_globbed(paths: tuple[Path, ...], more: tuple[str, ...]) -> tuple[Path, ...]:
    """`-i *.md` gives -i the first file, and the others arrive as arguments."""
    if more and not paths:
        raise TokvizError(f"To read {more[0]}, put -i before it.")
    return (*paths, *map(Path, more))


def _path_options(help_: str) -> dict[str, Decorator]:
    more = click.argument("more", nargs=-1, metavar="")
    return {"paths": input_option(f"{help_} Repeatable, or followed by several."), "more": more}


def paths(help_: str) -> Decorator:
    return bundle("paths", with_globbed, _path_options(help_))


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
        if paths := with_globbed(paths, more):
            return tokviz.Corpus(paths, **reading)
        if required or any(reading.values()):
            raise TokvizError("Give the corpus with -i.")
        return None

    sorts = "Text, JSON, CSV, Excel or Parquet, also compressed; a folder; or - for a pipe."
    reading = {"column": column, "encoding": encoding, "skip_bad_rows": skip_bad_rows}
    return bundle("corpus", build, _path_options(f"{help_} {sorts}".strip()) | reading)


def formats(*names: str) -> Decorator:
    choices = names or ("table", "json", "csv")
    return click.option(
        "--format", "format_", type=click.Choice(choices), default=choices[0], show_default=True
    )


report_formats = formats("table", "json", "csv", "html")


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
