"""Commands over a body of text: profile and languages."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tokviz
from tokviz.cli import options, output

if TYPE_CHECKING:
    from tokviz.core.tokenizer import Tokenizer
    from tokviz.readers.corpus import Corpus


def _report_notes(corpus: "Corpus") -> None:
    for note in corpus.notes:
        output.remark(note)


@click.command()
@options.corpus_paths
@options.tokenizers()
@options.column
@options.encoding
@click.option("--skip-bad-rows", is_flag=True, help="Report malformed rows and go on.")
@click.option(
    "--context",
    type=click.IntRange(1),
    metavar="N",
    help="Give the share of documents over N tokens.",
)
@click.option(
    "--price", type=click.FloatRange(0, 1e9), help="Give the cost, at this price a million tokens."
)
@options.parse_special
@options.formats()
def profile(
    paths: tuple[Path, ...],
    tokenizers: "list[Tokenizer]",
    context: int | None,
    price: float | None,
    parse_special: bool,
    format_: str,
    **reading: Any,
) -> None:
    """Measure how well tokenizers suit a corpus.

    \b
    Example:
      tokviz profile -i docs -m gpt2 -m llama-3 --context 2048 --price 2.50
    """
    corpus, profiles = tokviz.Corpus(paths, **reading), []
    for tokenizer in tokenizers:
        with output.progress(tokenizer.name) as progress:
            profiles.append(
                tokviz.profile(corpus, tokenizer, parse_special=parse_special, progress=progress)
            )
    _report_notes(corpus)
    summaries = [found.summary(context=context, price=price) for found in profiles]
    if format_ == "csv":
        return output.rows(summaries, format_)
    if format_ == "json":
        return output.json(
            [s | found.lists() for s, found in zip(summaries, profiles, strict=True)]
        )
    from tokviz.view import profile_tables

    output.table(profile_tables.side_by_side(summaries))
    if footnote := profile_tables.footnote(summaries):
        print(footnote)
    for found in profiles:
        for name, rows in found.lists(5).items():
            output.table(
                rows, f"{found.tokenizer.name}: {profile_tables.LIST_TITLES[name].lower()}"
            )
    return None


@click.command()
@options.paths("A folder with a file for each language, or a table with a column for each.")
@options.tokenizers()
@click.option(
    "--baseline", metavar="NAME", help="The language to compare with.  [default: English]"
)
@options.encoding
@options.formats()
def languages(
    paths: tuple[Path, ...],
    tokenizers: "list[Tokenizer]",
    baseline: str | None,
    encoding: str,
    format_: str,
) -> None:
    """Give each language's tokens over the baseline's, on translations of one text.

    Without -i, it uses a built-in, model-translated passage.

    \b
    Example:
      tokviz languages -m gpt2 -m gemini-1.5 -m t5
    """
    corpus = tokviz.Corpus(paths, encoding=encoding)
    premiums = tokviz.languages(corpus if paths else None, tokenizers, baseline=baseline)
    _report_notes(corpus)
    if not paths:
        output.remark("This is the built-in passage, model-translated from English.")
    if format_ != "table":
        return output.rows(premiums.rows, format_)
    table = {language: {"language": language} for language in premiums.order()}
    for row in premiums.rows:
        premium = "unknowns" if row["lossy"] else f"{row['premium'] or 0:.2f}×"
        table[row["language"]][row["tokenizer"]] = f"{premium:>8} {row['tokens']:>9,}"
    return output.table(list(table.values()))
