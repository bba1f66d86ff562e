"""Commands over a body of text: profile and languages."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tokviz
from tokviz.cli import options, output
from tokviz.sources.catalog import find_entry
from tokviz.view.exports import Rows

if TYPE_CHECKING:
    from tokviz.analysis.corpus.figures import Profiles
    from tokviz.core.tokenizer import Tokenizer

_ROWS_IN_A_TABLE = 5


def _prices(given: tuple[str, ...], names: list[str]) -> dict[str, float]:
    """One bare price is everyone's, and several are in the tokenizers' order."""
    amount = click.FloatRange(0, 1e9)
    pairs = [price.rpartition("=") for price in given]
    bare = [amount(value) for name, _, value in pairs if not name]
    if len(bare) not in (0, 1, len(names)):
        raise tokviz.TokvizError(
            f"There are {len(bare)} prices for {len(names)} tokenizer(s). Write each as NAME=PRICE."
        )
    prices = (
        dict.fromkeys(names, bare[0]) if len(bare) == 1 else dict(zip(names, bare, strict=False))
    )
    for name, _, value in pairs:
        if name:
            # A model's name stands for its tokenizer here, as it does after -m.
            own = entry.name if name not in names and (entry := find_entry(name)) else name
            if own not in names:
                raise tokviz.TokvizError(f"{name} has a price, but is none of {', '.join(names)}.")
            prices[own] = amount(value)
    return prices


def _print_profiles(profiles: "Profiles", summaries: Rows, context: int | None) -> None:
    from tokviz.view import profile_tables as tables

    output.table(tables.side_by_side(summaries))
    lines = [*tables.word_footnotes(summaries), *tables.loss_warnings(summaries), ""]
    lines += tables.answer(profiles, summaries)
    for found in profiles:
        if found.chats:
            lines.append(" ".join(tables.chat_answer(found.tokenizer.name, found.chats, context)))
    output.write("\n".join([*lines, ""]))
    for found in profiles:
        name = found.tokenizer.name
        if found.chats:
            output.table(tables.limit_rows(found.chats, context), f"{name}: what a limit would do")
            for kind, rows in found.chats.lists(context, _ROWS_IN_A_TABLE).items():
                if rows:
                    title = f"{name}: {tables.LIST_TITLES[kind].lower()}"
                    output.table(tables.conversation_rows(rows), title)
        for kind, rows in found.lists(_ROWS_IN_A_TABLE).items():
            if rows:
                output.table(rows, f"{name}: {tables.LIST_TITLES[kind].lower()}")


@click.command()
@options.corpus_paths
@options.tokenizers()
@options.column
@options.encoding
@options.skip_bad_rows
@click.option(
    "--context",
    type=click.IntRange(1),
    metavar="N",
    help="A length limit in tokens: say which documents are over it.",
)
@click.option(
    "--price",
    "prices",
    multiple=True,
    metavar="[NAME=]PRICE",
    help="Give the cost, at this price a million tokens. Repeatable, one for each tokenizer.",
)
@options.parse_special
@options.formats()
def profile(
    paths: tuple[Path, ...],
    tokenizers: "list[Tokenizer]",
    context: int | None,
    prices: tuple[str, ...],
    parse_special: bool,
    format_: str,
    **reading: Any,
) -> None:
    """Measure how well tokenizers suit a corpus or a chat dataset.

    \b
    Examples:
      tokviz profile -i docs -m gpt2 -m llama-3 --context 2048
      tokviz profile -i docs -m gpt2 -m llama-3 --price gpt2=2.50 --price llama-3=0.075
    """
    price = _prices(prices, [tokenizer.name for tokenizer in tokenizers])
    with output.progress("Profiling") as progress:
        corpus = tokviz.Corpus(paths, **reading)
        profiles = tokviz.profile(
            corpus, tokenizers, parse_special=parse_special, progress=progress
        )
    for note in profiles.notes:
        output.remark(note)
    summaries = profiles.summaries(context=context, price=price)
    if format_ == "table":
        _print_profiles(profiles, summaries, context)
    elif format_ == "csv":
        output.rows(summaries, format_)
    else:
        lists = [p.lists() | (p.chats.lists(context) if p.chats else {}) for p in profiles]
        output.json([summary | more for summary, more in zip(summaries, lists, strict=True)])


@click.command()
@options.paths("A folder with a file for each language, or a table with a column for each.")
@options.tokenizers()
@click.option(
    "--baseline", metavar="NAME", help="The language to compare with.  [default: English]"
)
@click.option(
    "--column", multiple=True, metavar="NAME", help="A column that is a language. Repeatable."
)
@click.option("--unaligned", is_flag=True, help="Compare texts whose numbers of lines differ.")
@options.encoding
@options.formats()
def languages(
    paths: tuple[Path, ...],
    tokenizers: "list[Tokenizer]",
    baseline: str | None,
    column: tuple[str, ...],
    unaligned: bool,
    encoding: str | None,
    format_: str,
) -> None:
    """Give each language's tokens over the baseline's, on translations of one text.

    Without -i, it uses a built-in, model-translated passage.

    \b
    Example:
      tokviz languages -m gpt2 -m gemini-1.5 -m t5
    """
    corpus = tokviz.Corpus(paths, column=column, encoding=encoding)
    premiums = tokviz.languages(
        corpus if paths else None, tokenizers, baseline=baseline, unaligned=unaligned
    )
    for note in premiums.notes:
        output.remark(note)
    if not paths:
        output.remark("This is the built-in passage, model-translated from English.")
    if format_ != "table":
        return output.rows(premiums.rows, format_)
    from tokviz.view.profile_tables import premium_rows

    return output.table(premium_rows(premiums))
