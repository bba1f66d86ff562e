"""Commands that test tokenizers: diff and check."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tokviz
from tokviz.cli import options, output
from tokviz.errors import TokvizError
from tokviz.view.labels import harmless, visible

if TYPE_CHECKING:
    from tokviz.analysis.checks.check import Checkup
    from tokviz.analysis.checks.diff import Diff
    from tokviz.analysis.checks.evidence import Evidence
    from tokviz.core.tokenizer import Tokenizer

_SHOWN_PLACES = 5
_SHOWN_TOKENS = 24


def _say(text: str, depth: int = 0) -> None:
    print("  " * depth + harmless(text).replace("\n", "↵"))


def _heading(text: str) -> None:
    print()
    _say(text)


def _evidence(lines: "list[Evidence]", depth: int) -> None:
    width = max((len(line.label) for line in lines), default=0)
    for line in lines:
        ids = [*map(str, line.ids[:_SHOWN_TOKENS])]
        if len(line.ids) > _SHOWN_TOKENS:
            ids.append("…")
        tokens = " ".join(map(visible, line.spellings[:_SHOWN_TOKENS])) or "no tokens"
        _say(f"{line.label:<{width}}  [{', '.join(ids)}]  {tokens}", depth)


def _show_diff(found: "Diff") -> None:
    _say(found.verdict)
    if found.changes:
        _heading(found.files_title)
    for change in found.changes:
        _say(change.summary, 1)
        for example in change.examples:
            _say(example, 2)
    if found.groups:
        _heading("In the IDs, each cut down to its smallest text")
    for group in found.groups:
        _say(group.title, 1)
        for case in group.examples:
            _say(case.caption, 2)
            _evidence([case.first, case.second], 3)
    if found.corpus and found.corpus.affected:
        _heading(f"In the corpus: {found.corpus.summary}")
        for place in found.corpus.places[:_SHOWN_PLACES]:
            _say(f"{place.where}: {place.excerpt!r}", 1)


def _show_checkup(found: "Checkup") -> None:
    _say(found.verdict)
    for finding in found.findings:
        _heading(f"{finding.severity.upper()} {finding.check}: {finding.problem}")
        _evidence(finding.evidence, 1)
        _say(f"Fix: {finding.fix}", 1)
    if found.passed:
        _heading(f"Nothing found by: {', '.join(found.passed)}")
    if found.skipped:
        _heading("Not run")
    for reason in found.skipped_by_reason():
        _say(reason, 1)


@click.command()
@click.argument("first", metavar="A", shell_complete=options.complete_name)
@click.argument("second", metavar="B", shell_complete=options.complete_name)
@options.paths("Also try a corpus: a text file, folder, JSON Lines, CSV or Parquet. Repeatable.")
@options.column
@options.encoding
@options.skip_bad_rows
@click.option("--pattern", metavar="NAME", help="The split pattern, for a bare tiktoken rank file.")
@options.formats("text", "json")
def diff(
    first: str,
    second: str,
    paths: tuple[Path, ...],
    pattern: str | None,
    format_: str,
    **reading: Any,
) -> None:
    """Find out whether two tokenizers give the same IDs, and what differs.

    A and B are catalog names, model names, Hub IDs, files or folders. The exit status is 0 for
    the same IDs, 1 for different ones and 2 for an error.

    \b
    Example:
      tokviz diff gpt2 openai-community/gpt2 -i docs
    """
    if not paths and any(reading.values()):
        raise TokvizError(
            "--column, --encoding and --skip-bad-rows are for a corpus. Give it with -i."
        )
    corpus = tokviz.Corpus(paths, **reading) if paths else None
    one, other = options.load(first, pattern), options.load(second, pattern)
    with output.progress("Comparing") as progress:
        found = tokviz.diff(one, other, corpus, progress=progress)
    if format_ == "json":
        output.json(found.to_dict())
    else:
        _show_diff(found)
    for note in found.notes:
        output.remark(note)
    click.get_current_context().exit(0 if found.same else 1)


@click.command()
@options.tokenizer()
@options.formats("text", "json")
def check(tokenizer: "Tokenizer", format_: str) -> None:
    """Look for faults in a model's tokenizer, settings and chat template.

    The exit status is 1 if a finding is an error, 0 if there are only warnings and notes, and 2
    if the model can't be loaded.

    \b
    Example:
      tokviz check -m smollm2
    """
    found = tokviz.check(tokenizer)
    if format_ == "json":
        output.json(found.to_dict())
    else:
        _show_checkup(found)
    click.get_current_context().exit(0 if found.ok else 1)
