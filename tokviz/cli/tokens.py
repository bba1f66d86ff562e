"""Commands that draw tokens: show, compare and explain."""

from typing import TYPE_CHECKING

import click

import tokviz
from tokviz.cli import options, output
from tokviz.cli.options import Inputs
from tokviz.sources.catalog import DEFAULT

if TYPE_CHECKING:
    from tokviz.core.tokenizer import Tokenizer


@click.command()
@options.inputs
@options.tokenizer()
@options.switches
@options.formats("table", "json", "csv", "html")
def show(inputs: Inputs, tokenizer: "Tokenizer", switches: dict[str, bool], format_: str) -> None:
    """Draw each token with its ID and its score's bar.

    \b
    Examples:
      tokviz show "Quantumization is rare"
      tokviz show -m t5 --format html -i README.md > tokens.html
    """
    tokens = tokenizer.tokenize(inputs.text(), **switches)
    if format_ == "table":
        from tokviz.cli import drawing
        from tokviz.view.payloads.tokens import TokenBlocks

        drawing.tokens(TokenBlocks(tokens))
    elif format_ == "html":
        output.write(tokviz.to_html(tokens))
    else:
        output.frame(tokens.to_frame(), format_)


@click.command()
@options.inputs
@options.tokenizers(DEFAULT, "llama-3", "gpt2")
@options.switches
@options.formats("table", "json", "csv", "html")
def compare(
    inputs: Inputs, tokenizers: "list[Tokenizer]", switches: dict[str, bool], format_: str
) -> None:
    """Align several tokenizers on one text.

    \b
    Example:
      tokviz compare -m gpt2 -m t5 "1234567 euros in München"
    """
    comparison = tokviz.compare(inputs.text(), tokenizers, **switches)
    if format_ == "html":
        return output.write(tokviz.to_html(comparison))
    rows = comparison.rows()
    lossy = [row["tokenizer"] for row in rows if row["lossy"]]
    if format_ == "csv":  # Its columns are fixed. A lossy row has no ratio.
        rows = [{name: value for name, value in row.items() if name != "lossy"} for row in rows]
    output.rows(rows, format_)
    for name in lossy:
        output.remark(f"{name} loses text as unknown, so its count isn't ranked.")
    if format_ == "table":
        from tokviz.cli import drawing

        drawing.lanes(comparison)
    return None


@click.command()
@options.inputs
@options.tokenizer()
@options.switches
@options.formats("table", "json")
def explain(
    inputs: Inputs, tokenizer: "Tokenizer", switches: dict[str, bool], format_: str
) -> None:
    """Replay the tokenizer a step at a time. One word also gets its variants.

    \b
    Examples:
      tokviz explain Quantumization
      tokviz explain -m t5 --format json "Tokenizers differ"
    """
    explanation = tokviz.explain(inputs.text(), tokenizer, **switches)
    if format_ == "json":
        output.json(explanation.to_dict())
    else:
        from tokviz.cli import drawing
        from tokviz.view.payloads.sections import sections_for_text

        drawing.sections(sections_for_text(explanation))
        print("IDs:", *explanation.ids)
