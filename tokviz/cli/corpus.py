"""Commands over a body of text: profile and languages."""

from pathlib import Path

import click

import tokviz
from tokviz.cli import models, options, output


def _savings(
    corpus: "tokviz.Corpus", tokenizers: "list[tokviz.Tokenizer]", add: int
) -> "list[tokviz.Savings]":
    """One that can't be extended is named, and still profiled."""
    from tokviz.analysis.adapting.learner import refusal_to_extend

    if any(file.size is None for file in corpus.files):
        raise tokviz.TokvizError("--extend reads the corpus again, so it can't be a pipe.")
    found = []
    for tokenizer in tokenizers:
        if refusal := refusal_to_extend(tokenizer):
            output.remark(refusal)
            continue
        with output.progress(f"Extending {tokenizer.name}") as progress:
            found.append(tokviz.savings(corpus, tokenizer, add, progress=progress))
    return found


@click.command()
@options.corpus()
@models.tokenizers(load=models.load_for_chats)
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
@click.option(
    "--details",
    is_flag=True,
    help="Also give Rényi efficiency and other measures, and the corpus against the scores.",
)
@click.option(
    "--extend",
    "add",
    type=click.IntRange(1),
    metavar="N",
    help="Also say what about N more entries would save. This reads the corpus again.",
)
@options.parse_special
@options.report_formats
def profile(
    corpus: "tokviz.Corpus",
    tokenizers: "list[tokviz.Tokenizer]",
    context: int | None,
    prices: tuple[str, ...],
    parse_special: bool,
    details: bool,
    add: int | None,
    format_: str,
) -> None:
    """Measure how well tokenizers suit a corpus or a chat dataset.

    \b
    Examples:
      tokviz profile -i docs -m gpt2 -m llama-3 --context 2048
      tokviz profile -i docs -m gpt2 -m llama-3 --price gpt2=2.50 --price llama-3=0.075
    """
    from tokviz.view.reports.of_corpora import profile_report

    price = options.prices(prices, [tokenizer.name for tokenizer in tokenizers])
    savings = _savings(corpus, tokenizers, add) if add else []
    with output.progress("Profiling") as progress:
        profiles = tokviz.profile(
            corpus, tokenizers, parse_special=parse_special, progress=progress
        )
    summaries = profiles.summaries(context=context, price=price)
    gains = []
    for found in savings:
        from tokviz.view.reports.of_adapting import savings_report

        gains += savings_report(found, f"{found.tokenizer.name}: ")
    if add:
        shares = {found.tokenizer.name: found.share for found in savings}
        summaries = [s | {"saved_by_extending": shares.get(s["tokenizer"])} for s in summaries]
    if format_ == "json":
        lists = [p.lists() | (p.chats.lists(context) if p.chats else {}) for p in profiles]
        output.json([summary | more for summary, more in zip(summaries, lists, strict=True)])
    elif format_ == "csv":
        output.rows(summaries, format_)
    elif format_ == "html":
        from tokviz.view.results import report_page

        output.write(report_page(profiles, profile_report(profiles, summaries, context) + gains))
    else:
        output.report(profile_report(profiles, summaries, context, details=details) + gains)
    output.notes(dict.fromkeys([*profiles.notes, *(n for found in savings for n in found.notes)]))


@click.command()
@options.paths("A folder with a file for each language, or a table with a column for each.")
@models.tokenizers()
@click.option(
    "--baseline", metavar="NAME", help="The language to compare with.  [default: English]"
)
@click.option(
    "--column", multiple=True, metavar="NAME", help="A column that is a language. Repeatable."
)
@click.option("--unaligned", is_flag=True, help="Compare texts whose numbers of lines differ.")
@options.encoding
@options.report_formats
def languages(
    paths: tuple[Path, ...],
    tokenizers: "list[tokviz.Tokenizer]",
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
    from tokviz.view.reports.of_corpora import premiums_report

    corpus = tokviz.Corpus(paths, column=column, encoding=encoding)
    premiums = tokviz.languages(
        corpus if paths else None, tokenizers, baseline=baseline, unaligned=unaligned
    )
    output.result(premiums, format_, lambda: premiums_report(premiums), premiums.rows)
