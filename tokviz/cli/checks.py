"""Commands that test tokenizers: diff and check."""

import click

import tokviz
from tokviz.cli import models, options, output

_formats = options.formats("table", "json", "csv", "html", "text")


@click.command()
@click.argument("first", metavar="A", shell_complete=models.complete_name)
@click.argument("second", metavar="B", shell_complete=models.complete_name)
@options.corpus("Also try a corpus.", required=False)
@click.option("--ignore-ids", is_flag=True, help="Compare splits alone, as for a pruned tokenizer.")
@models.pattern
@_formats
def diff(
    first: str,
    second: str,
    corpus: "tokviz.Corpus | None",
    ignore_ids: bool,
    pattern: str | None,
    format_: str,
) -> int:
    """Find out whether two tokenizers give the same IDs, and what differs.

    A and B are catalog names, model names, Hub IDs, files or folders. The exit status is 0 for
    the same IDs, 1 for different ones and 2 for an error.

    \b
    Example:
      tokviz diff gpt2 openai-community/gpt2 -i docs
    """
    from tokviz.view.reports.of_checks import diff_report

    one, other = models.load(first, pattern), models.load(second, pattern)
    models.note_if_unused(pattern, [one, other])
    with output.progress("Comparing") as progress:
        found = tokviz.diff(one, other, corpus, ignore_ids=ignore_ids, progress=progress)
    output.result(found, format_, lambda: diff_report(found))
    return 0 if found.same else 1


@click.command()
@models.tokenizer(as_argument=True)
@_formats
def check(tokenizer: "tokviz.Tokenizer", format_: str) -> int:
    """Look for faults in a model's tokenizer, settings and chat template.

    The exit status is 1 if a finding is an error, 0 if there are only warnings and notes, and 2
    if the model can't be loaded.

    \b
    Example:
      tokviz check smollm2
    """
    from tokviz.view.reports.of_checks import checkup_report

    found = tokviz.check(tokenizer)
    output.result(found, format_, lambda: checkup_report(found))
    return 0 if found.ok else 1
