"""The command that says what is wrong with texts."""

import codecs
import io
import sys
from collections.abc import Iterator
from functools import partial

import click

import tokviz
from tokviz import limits
from tokviz.cli import gates, models, options, output
from tokviz.cli.inputs import Inputs, with_inputs_or_files
from tokviz.errors import TokvizError, reported_as
from tokviz.wording import counted

_WAY_OUT = "Split it into files."
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def _with_mark(inputs: Inputs) -> tuple[str, Iterator[str], str]:
    """The one input's name and text, and the byte order mark that reading it drops."""
    from tokviz.readers.storage import stored_at
    from tokviz.readers.text_files import read_text

    if not (texts := list(inputs)):
        raise TokvizError("No file is left to fix.")
    if inputs.words:
        return *texts[0], ""
    (file,) = stored_at(inputs.files)
    # A pipe can be read only once.
    with file.open() as (_, unpacked), reported_as(f"{file.name} can't be read."):
        data = unpacked.read(limits.LINTED_BYTES + 1)
    limits.check_size(file.name, len(data), limits.LINTED_BYTES, _WAY_OUT)
    pieces = read_text(io.BytesIO(data), file.unpacked_name, inputs.encoding)
    return file.name, pieces, "\ufeff" * data.startswith(_MARKS)


def _print_fixed(found: "tokviz.Lint", mark: str) -> None:
    output.write(mark + found.fixed)
    sys.stdout.flush()
    left = [f"Not fixed: {own.problem}" for own in found.findings if not own.is_fixable]
    if found.fixed_completion != found.completion:
        left.append(f"Start the completion with what was cut: {found.fixed_completion!r}.")
    output.notes([found.summary, *left, *found.notes] if found.findings else found.notes)


@click.command()
@with_inputs_or_files
@models.tokenizer()
@options.parse_special
@click.option("--prompt", is_flag=True, help="Also look at the ending, which a model goes on from.")
@click.option("--completion", metavar="TEXT", help="What follows the prompt. Implies --prompt.")
@click.option("--fix", is_flag=True, help="Print the fixed text instead. No file changes.")
@options.report_formats
def lint(
    inputs: Inputs,
    tokenizer: "tokviz.Tokenizer",
    parse_special: bool,
    prompt: bool,
    completion: str | None,
    fix: bool,
    format_: str,
) -> int:
    """Find hidden text, wasted tokens, and text that a tokenizer has trouble with.

    Arguments that all name files or folders are read as those. The exit status is 1 only for
    hidden or deceptive text, and 2 if a folder has text that could not be read.

    \b
    Examples:
      tokviz lint README.md docs
      tokviz lint -m gpt2 --prompt "Answer: "
      printf 'Too   \\nwide' | tokviz lint --fix
    """
    from tokviz.readers.text_files import join_within
    from tokviz.view.reports.of_lints import lint_report

    def lint_of(name: str, pieces: Iterator[str]) -> "tokviz.Lint":
        text = join_within(pieces, name, limits.LINTED_BYTES, _WAY_OUT)
        return tokviz.lint(
            text, tokenizer, prompt=prompt, completion=completion, parse_special=parse_special
        )

    if fix and format_ != "table":
        raise TokvizError("--fix prints only the text. The JSON has it too, without --fix.")
    if inputs.is_single and fix:
        name, pieces, mark = _with_mark(inputs)
        _print_fixed(found := lint_of(name, pieces), mark)
        return int(not found.ok)
    if inputs.is_single:
        texts = [(name, lint_of(name, pieces)) for name, pieces in inputs]
        for name, found in texts:
            output.result(found, format_, partial(lint_report, found, name if inputs.paths else ""))
        output.notes([] if texts else ["No file is left to lint."])
        return int(not all(found.ok for _, found in texts))
    if fix or completion is not None or format_ == "html":
        raise TokvizError("--fix, --completion and --format html take one text, and not several.")
    rows, read, faulty, hidden = [], [], 0, 0
    for name, pieces in inputs:
        found = lint_of(name, pieces)
        read.append(name)
        faulty, hidden = faulty + bool(found.findings), hidden + (not found.ok)
        rows += [{"source": name} | row for row in found.rows(details=format_ == "json")]
        if found.findings and format_ == "table":
            output.report(lint_report(found, name))
            print()
    unread = gates.unread(inputs, set(read))
    if format_ == "table":
        files = counted(len(read), "file") + f", and {len(unread):,} not read" * bool(unread)
        print(f"{files}: {faulty:,} with findings, {hidden:,} with hidden text.")
    else:
        output.rows(rows, format_)
    output.notes(tokenizer.origin.notes)
    return gates.status(hidden > 0, unread)
