"""Commands that read a model's weights: glitch, neighbors, predict and embed."""

from typing import Any

import click

import tokviz
from tokviz import limits
from tokviz.cli import models, options, output
from tokviz.cli.inputs import Inputs, with_inputs
from tokviz.view.reports.blocks import bar

_weights = click.option(
    "--weights",
    metavar="MODEL",
    help="A Hub ID, folder or safetensors file.  [default: the tokenizer's]",
)


def _count(default: int | None, help_: str) -> Any:
    return click.option(
        "-n", "--top", "count", type=click.IntRange(1), default=default, metavar="N", help=help_
    )


def _embeddings(tokenizer: "tokviz.Tokenizer", weights: str | None) -> "tokviz.Embeddings":
    from tokviz.analysis.weights.embedding_table import checkpoint_for

    if size := checkpoint_for(tokenizer, weights).download_bytes:
        output.remark(f"Downloading the embedding table alone: {size / limits.MEGABYTE:,.0f} MB.")
    with output.progress("Downloading") as progress:
        table = tokviz.embeddings(tokenizer, weights, progress=progress)
    output.remark(table.description)
    return table


@click.command()
@models.tokenizer("gpt2")
@_weights
@_count(None, "How many to list.  [default: 25 in a table, otherwise all]")
@click.option(
    "--verify", is_flag=True, help="Ask the model to repeat each. Needs the models extra."
)
@options.formats()
def glitch(
    tokenizer: "tokviz.Tokenizer",
    weights: str | None,
    count: int | None,
    verify: bool,
    format_: str,
) -> None:
    """List tokens that the model may never have learned, lowest indicator first.

    \b
    Example:
      tokviz glitch -m gpt2 -n 10
    """
    from tokviz.analysis.vocabulary.facts import histogram

    model = tokviz.LanguageModel(tokenizer, weights) if verify else None
    found = tokviz.glitches(_embeddings(tokenizer, weights))
    output.remark(found.summary)
    rows = found.rows(count or (25 if format_ == "table" or verify else None))
    output.rows([row | model.repeat(row["id"]) for row in rows] if model else rows, format_)
    if format_ == "table" and rows:
        bins = histogram(found.indicator, 12)
        most = max(row["count"] for row in bins)
        output.table(
            [row | {"": bar(row["count"] / most, 30)} for row in bins],
            "The indicator, over all tokens",
        )


@click.command()
@click.argument("text")
@models.tokenizer("gpt2")
@_weights
@_count(10, "How many to list.  [default: 10]")
@click.option("--id", "is_id", is_flag=True, help="TEXT is a token's ID.")
@click.option(
    "--map",
    "as_map",
    is_flag=True,
    help="Give 2-D positions of the text's tokens and their neighbours.",
)
@options.formats()
def neighbors(
    text: str,
    tokenizer: "tokviz.Tokenizer",
    weights: str | None,
    count: int,
    is_id: bool,
    as_map: bool,
    format_: str,
) -> None:
    """List the tokens whose embeddings are nearest, by cosine. A leading space counts.

    \b
    Example:
      tokviz neighbors -m gpt2 " dog"
    """
    table = _embeddings(tokenizer, weights)
    if as_map:
        return output.rows(table.map(text), format_)
    if not is_id and (pieces := tokenizer.count(text)) > 1:
        output.remark(f"That is {pieces} tokens. These are the neighbours of their mean.")
    return output.rows(table.neighbors(click.INT(text) if is_id else text, count), format_)


@click.command()
@with_inputs
@models.tokenizer("gpt2")
@_weights
@click.option(
    "--generate", type=click.IntRange(0), default=0, metavar="N", help="Continue for N tokens."
)
@options.formats()
def predict(
    inputs: Inputs, tokenizer: "tokviz.Tokenizer", weights: str | None, generate: int, format_: str
) -> None:
    """Give each token's next-token probability beside its score. Needs the models extra.

    \b
    Example:
      tokviz predict -m gpt2 --generate 3 "The capital of France is"
    """
    model = tokviz.LanguageModel(tokenizer, weights)
    *_, found = model.predict(inputs.text(), generate)
    hidden = ("piece", "start", "end") if format_ == "table" else ()
    output.rows(
        [{key: row[key] for key in row if key not in hidden} for row in found.rows()], format_
    )


@click.command()
@with_inputs
@click.option(
    "-m", "--model", metavar="NAME", help="[default: all-mpnet-base-v2, or bert with --word]"
)
@click.option("--word", help="Compare this word's contextual vectors, rather than whole texts.")
@options.formats()
def embed(inputs: Inputs, model: str | None, word: str | None, format_: str) -> None:
    """Give the cosine between texts, each an argument or a line. Needs the models extra.

    \b
    Examples:
      tokviz embed "A dog barks" "A puppy yaps" "Tax law"
      tokviz embed --word bank "the river bank" "a savings bank"
    """
    from tokviz.analysis.weights.language_models import SENTENCE_MODEL, similarity_rows

    texts = inputs.lines()
    if word:
        reader = tokviz.LanguageModel(models.load(model or "bert"))
        vectors, notes = reader.word_vectors(word, texts), reader.word_notes(word, texts)
    else:
        found = tokviz.embed_texts(texts, model or SENTENCE_MODEL)
        vectors, notes = found.vectors, found.notes
    output.notes(notes)
    output.remark(f"Each vector has {vectors.shape[1]:,} numbers.")
    rows = similarity_rows(texts, vectors)
    if format_ == "json":
        rows = [
            row | {"vector": vector} for row, vector in zip(rows, vectors.tolist(), strict=True)
        ]
    output.rows(rows, format_)
