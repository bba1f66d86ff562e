"""Commands that cut text to a budget: truncate and split."""

from collections.abc import Iterator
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
@options.column
@options.skip_bad_rows
def split(
    inputs: Inputs,
    tokenizer: "Tokenizer",
    switches: dict[str, bool],
    limit: int,
    overlap: int,
    column: tuple[str, ...],
    skip_bad_rows: bool,
) -> None:
    """Cut text into chunks that fit a budget, as JSON Lines with spans.

    A chunk ends at a paragraph, a sentence, a line or a word. With --column, each row of a table
    is cut on its own.

    \b
    Example:
      tokviz split -t 200 --overlap 20 -i README.md
    """
    from tokviz.analysis.chunks.budget import overrun

    corpus = None
    texts: Iterator[tuple[str, str]]
    if not column:
        texts = ((source, "".join(pieces)) for source, pieces in inputs)
    elif inputs.words:
        raise tokviz.TokvizError("A column is part of a table. Give one with -i, and no arguments.")
    else:
        corpus = tokviz.Corpus(
            inputs.files, column=column, encoding=inputs.encoding, skip_bad_rows=skip_bad_rows
        )
        texts = corpus.placed_texts()
    counts = []
    for source, text in texts:
        for chunk in tokviz.split(text, tokenizer, limit, overlap=overlap, **switches):
            output.json(chunk._asdict() | {"source": source})
            counts.append(chunk.tokens)
    for note in corpus.notes if corpus else ():
        output.remark(note)
    if warning := overrun(counts, tokenizer, switches["add_special"]):
        output.remark(output.worded(warning, split))
