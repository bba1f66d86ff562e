"""Commands that cut text to a budget: truncate and split."""

import click

import tokviz
from tokviz.cli import models, options, output
from tokviz.cli.inputs import Inputs, with_inputs

_budget = click.option(
    "-t", "--tokens", "limit", type=click.IntRange(0), required=True, help="The budget."
)


@click.command()
@with_inputs
@models.tokenizer()
@options.switches
@_budget
def truncate(
    inputs: Inputs, tokenizer: "tokviz.Tokenizer", switches: dict[str, bool], limit: int
) -> None:
    """Print the longest start of the text that fits a budget.

    \b
    Example:
      tokviz truncate -t 20 -i README.md
    """
    output.write(tokviz.truncate(inputs.pieces(), tokenizer, limit, **switches))


@click.command()
@with_inputs
@models.tokenizer()
@options.switches
@_budget
@click.option(
    "--overlap", type=click.IntRange(0), default=0, help="Tokens to repeat from the chunk before."
)
@options.column
@options.skip_bad_rows
@options.formats("jsonl", "table", "json", "csv")
def split(
    inputs: Inputs,
    tokenizer: "tokviz.Tokenizer",
    switches: dict[str, bool],
    limit: int,
    overlap: int,
    column: tuple[str, ...],
    skip_bad_rows: bool,
    format_: str,
) -> None:
    """Cut text into chunks that fit a budget, as JSON Lines with spans.

    A chunk ends at a paragraph, a sentence, a line or a word. With --column, each row of a table
    is cut on its own.

    \b
    Example:
      tokviz split -t 200 --overlap 20 -i README.md
    """
    from tokviz.analysis.chunks.budget import overrun

    corpus = inputs.table(column, skip_bad_rows)
    texts = corpus.placed_texts() if corpus else ((name, "".join(own)) for name, own in inputs)
    counts, rows = [], []
    for source, text in texts:
        for chunk in tokviz.split(text, tokenizer, limit, overlap=overlap, **switches):
            rows.append(chunk._asdict() | {"source": source})
            counts.append(chunk.tokens)
            if format_ == "jsonl":
                output.json(rows.pop())
    if format_ != "jsonl":
        output.rows(rows, format_)
    warning = overrun(counts, tokenizer, switches["add_special"])
    output.notes([*(corpus.notes if corpus else ()), *([warning] if warning else ())])
