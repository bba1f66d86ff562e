"""Commands that cut text to a budget: truncate and split."""

from typing import TYPE_CHECKING

import click

import tokviz
from tokviz.cli import options, output
from tokviz.cli.options import Inputs

if TYPE_CHECKING:
    from tokviz.core.tokenizer import Tokenizer


_budget = click.option(
    "-t", "--tokens", "limit", type=click.IntRange(0), required=True, help="The budget."
)


@click.command()
@options.inputs
@options.tokenizer()
@options.switches
@_budget
def truncate(inputs: Inputs, tokenizer: "Tokenizer", switches: dict[str, bool], limit: int) -> None:
    """Print the longest start of the text that fits a budget.

    \b
    Example:
      tokviz truncate -t 20 -i README.md
    """
    output.write(tokviz.truncate(inputs.pieces(), tokenizer, limit, **switches))


@click.command()
@options.inputs
@options.tokenizer()
@options.switches
@_budget
@click.option(
    "--overlap", type=click.IntRange(0), default=0, help="Tokens to repeat from the chunk before."
)
def split(
    inputs: Inputs, tokenizer: "Tokenizer", switches: dict[str, bool], limit: int, overlap: int
) -> None:
    """Cut text into chunks that fit a budget, as JSON Lines with spans.

    \b
    Example:
      tokviz split -t 200 --overlap 20 -i README.md
    """
    for source, pieces in inputs:
        for chunk in tokviz.split("".join(pieces), tokenizer, limit, overlap=overlap, **switches):
            output.json(chunk._asdict() | {"source": source})
