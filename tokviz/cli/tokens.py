"""Commands that draw tokens: show, compare and explain."""

from functools import partial
from typing import Any

import click

import tokviz
from tokviz.cli import figures, models, options, output
from tokviz.cli.inputs import Inputs, with_inputs
from tokviz.sources.catalog import DEFAULT


@click.command()
@with_inputs
@models.tokenizer()
@options.switches
@click.option(
    "--view",
    type=click.Choice(["bars", "flow"]),
    default="bars",
    show_default=True,
    help="flow is compact: the text alone, cut into its tokens.",
)
@figures.formats
def show(
    inputs: Inputs,
    tokenizer: "tokviz.Tokenizer",
    switches: dict[str, bool],
    view: str,
    format_: str,
    **style: Any,
) -> None:
    """Draw each token with its ID and its score's bar.

    \b
    Examples:
      tokviz show "Quantumization is rare"
      tokviz show --view flow -i README.md
      tokviz show -m t5 --format html -i README.md > tokens.html
      tokviz show --format svg --no-bars "Quantumization is rare" > tokens.svg
    """
    from tokviz.cli import drawing

    tokens = tokenizer.tokenize(figures.text_for(inputs, format_, style), **switches)
    if format_ == "svg":
        return figures.write(tokens, style, ids=view == "bars", bars=view == "bars")
    if format_ == "csv":  # Also with no token, it has a header.
        output.frame(tokens.to_frame(), format_)
        return output.notes(tokens.notes)
    draw = partial(drawing.tokens, tokens, as_flow=view == "flow")
    return output.result(tokens, format_, draw, tokens.rows)


@click.command()
@with_inputs
@models.tokenizers(DEFAULT, "llama-3", "gpt2")
@options.switches
@figures.formats
def compare(
    inputs: Inputs,
    tokenizers: "list[tokviz.Tokenizer]",
    switches: dict[str, bool],
    format_: str,
    **style: Any,
) -> None:
    """Align several tokenizers on one text.

    \b
    Example:
      tokviz compare -m gpt2 -m t5 "1234567 euros in München"
    """
    from tokviz.cli import drawing

    found = tokviz.compare(figures.text_for(inputs, format_, style), tokenizers, **switches)
    if format_ == "svg":
        return figures.write(found, style)
    if format_ != "csv":
        return output.result(found, format_, partial(drawing.lanes, found), found.rows)
    # Its columns are fixed. A lossy row has no ratio.
    output.rows([{key: row[key] for key in row if key != "lossy"} for row in found.rows()], format_)
    return output.notes(found.notes)


@click.command()
@with_inputs
@models.tokenizer()
@options.switches
@figures.formats
def explain(
    inputs: Inputs,
    tokenizer: "tokviz.Tokenizer",
    switches: dict[str, bool],
    format_: str,
    **style: Any,
) -> None:
    """Replay the tokenizer a step at a time. One word also gets its variants.

    \b
    Examples:
      tokviz explain Quantumization
      tokviz explain -m t5 --format json "Tokenizers differ"
    """
    from tokviz.cli import drawing

    found = tokviz.explain(figures.text_for(inputs, format_, style), tokenizer, **switches)
    if format_ == "svg":
        return figures.write(found, style)
    return output.result(found, format_, partial(drawing.explanation, found))
