"""Commands that show what a model receives: batch and chat."""

import re
from typing import TYPE_CHECKING, Any

import click

import tokviz
from tokviz.cli import options, output
from tokviz.cli.options import Inputs
from tokviz.errors import TokvizError

if TYPE_CHECKING:
    from tokviz.core.tokenizer import Tokenizer

_SIDE: dict[str, Any] = {
    "type": click.Choice(["right", "left"]),
    "default": "right",
    "show_default": True,
}


@click.command()
@options.inputs
@options.tokenizer()
@click.option(
    "--pair", "pairs", multiple=True, metavar="TEXT", help="A second text. Give one for each text."
)
@click.option(
    "--padding",
    default="longest",
    show_default=True,
    metavar="longest|none|N",
    help="What to pad to.",
)
@click.option("--padding-side", **_SIDE)
@click.option(
    "--pad-token", metavar="TOKEN", help="A spelling or an ID, if the tokenizer has none."
)
@click.option(
    "-t",
    "--truncate",
    "--max-length",
    "truncation",
    type=click.IntRange(1),
    help="The most tokens in a row.",
)
@click.option("--truncation-side", **_SIDE)
@click.option(
    "--add-special/--no-add-special",
    default=True,
    show_default=True,
    help="Add CLS, BOS and the like.",
)
@options.parse_special
@options.formats()
def batch(
    inputs: Inputs,
    tokenizer: "Tokenizer",
    pairs: tuple[str, ...],
    padding: str,
    format_: str,
    **settings: Any,
) -> None:
    """Show a batch as the model gets it. Each argument, or each line of a file, is one text.

    \b
    Examples:
      tokviz batch -m bert "I love AI" Hello
      tokviz batch -m bert -t 8 "Is it far?" --pair "About an hour" --format json
    """
    if padding not in ("longest", "none") and not padding.isdecimal():
        raise TokvizError(f"--padding is longest, none or a length, not {padding!r}.")
    width: Any = int(padding) if padding.isdecimal() else {"longest": "longest"}.get(padding)
    found = tokviz.batch(inputs.lines(), tokenizer, pairs=pairs or None, padding=width, **settings)
    if format_ == "json":
        output.json(found.to_dict())
    elif format_ == "csv":
        output.rows(found.rows(), format_)
    else:
        from tokviz.cli import drawing
        from tokviz.view.payloads.batch_grid import grid

        drawing.grid(grid(found))
        print(f"{found.padding_share:.0%} of the batch is padding.")


@click.command()
@options.inputs
@options.tokenizer("llama-3")
@options.formats("table", "json")
def chat(inputs: Inputs, tokenizer: "Tokenizer", format_: str) -> None:
    """Show the prompt for OpenAI-style messages JSON. Plain arguments are one user message.

    \b
    Examples:
      tokviz chat -m smollm2 "What is a token?"
      echo '[{"role": "user", "content": "Hi"}]' | tokviz chat -m tekken --format json
    """
    from tokviz.analysis.prompts.chats import parse_messages

    source = inputs.text()
    is_plain = inputs.words and not re.match(r'\s*(\[\s*)?\{\s*["\']', source)
    found = tokviz.chat(
        [{"role": "user", "content": source}] if is_plain else parse_messages(source), tokenizer
    )
    if format_ == "json":
        return output.json(found.to_dict())
    if found.tokens is not None:
        output.write(found.tokens.text + "\n\n")
    totals = [
        {"role": "(template)", "tokens": found.overhead},
        {"role": "total", "tokens": found.count},
    ]
    output.table([*found.messages, *totals])
    return print(f"This is {found.format}.")
