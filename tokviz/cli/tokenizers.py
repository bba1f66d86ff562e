"""Commands about tokenizers themselves: info, list and fetch."""

from typing import TYPE_CHECKING

import click

import tokviz
from tokviz.cli import options, output
from tokviz.errors import TokvizError
from tokviz.sources.catalog import DEFAULT, entries

if TYPE_CHECKING:
    from tokviz.core.tokenizer import Tokenizer

_LISTED_SPECIALS = 8


@click.command()
@options.tokenizer()
@options.formats()
def info(tokenizer: "Tokenizer", format_: str) -> None:
    """Describe a tokenizer: its size, kinds, scores, special tokens and source.

    \b
    Example:
      tokviz info -m llama-3
    """
    facts = tokviz.facts(tokenizer)
    if format_ != "table":
        return output.json(facts) if format_ == "json" else output.rows([facts], format_)
    specials = [f"{text} {id_}" for text, id_ in facts["special_tokens"].items()]
    hidden = len(specials) - _LISTED_SPECIALS
    facts |= {
        "kinds": ", ".join(f"{count:,} {kind}" for kind, count in facts["kinds"].items()),
        "special_tokens": ", ".join(
            specials[:_LISTED_SPECIALS] + [f"and {hidden:,} more"] * (hidden > 0)
        ),
        "add_special": " ".join(facts["add_special"]) or "nothing",
    }
    for name, value in facts.items():
        print(f"{name:15} {output.cell(name, value)}")
    return print(f"\n{tokenizer.vocabulary.scores.meaning} {tokenizer.vocabulary.scores.caveat}")


@click.command("list")
@options.formats()
def list_(format_: str) -> None:
    """List the catalog and the models folder, and what is ready offline.

    \b
    Example:
      tokviz list
    """
    from tokviz.sources.catalog_files import listing

    output.rows(listing(), format_)


@click.command()
@click.argument("names", nargs=-1, shell_complete=options.complete_name)
@click.option(
    "-m", "--model", "more", multiple=True, metavar="NAME", help="The same as an argument."
)
@click.option("--all", "everything", is_flag=True, help="The whole catalog.")
def fetch(names: tuple[str, ...], more: tuple[str, ...], everything: bool) -> int:
    """Download tokenizers ahead of time. One that fails doesn't stop the others.

    \b
    Example:
      tokviz fetch gemini-1.5 gpt2
    """
    status = 0
    for name in dict.fromkeys([*names, *more, *(entries() if everything else ())]) or [DEFAULT]:
        try:
            output.write(f"{options.load(name).name} is ready offline.\n")
        except TokvizError as error:
            output.remark(f"tokviz: {error}")
            status = 2
    return status
