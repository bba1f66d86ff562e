"""Commands for pipes: count, encode and decode."""

import sys

import click

import tokviz
from tokviz.cli import gates, models, options, output
from tokviz.cli.inputs import Inputs, with_counted_inputs, with_inputs
from tokviz.wording import counted, listed


@click.command()
@with_counted_inputs
@models.tokenizers()
@options.switches
@click.option("--max", "most", type=click.IntRange(0), help="Exit with 1 if a total is above this.")
@click.option(
    "--max-each", "most_each", type=click.IntRange(0), help="Exit with 1 if a file is above this."
)
@click.option(
    "--top", type=click.IntRange(1), metavar="N", help="List the N largest files and folders."
)
@options.column
@options.skip_bad_rows
@options.formats()
def count(
    inputs: Inputs,
    tokenizers: "list[tokviz.Tokenizer]",
    switches: dict[str, bool],
    most: int | None,
    most_each: int | None,
    top: int | None,
    column: tuple[str, ...],
    skip_bad_rows: bool,
    format_: str,
) -> int:
    """Count tokens. A folder is read without what .gitignore excludes.

    With --column, each row of a table is counted on its own. With --max-each, --exclude or
    --top, arguments are files and folders.

    \b
    Examples:
      tokviz count Hello world
      cat README.md | tokviz count -m gpt2 --max 100000
      tokviz count -i docs -m llama-3 -m gpt2
      tokviz count --max-each 20000 --exclude '*.png' --top 3 README.md docs
    """
    from tokviz.analysis.chunks.counting import count_documents, count_each, largest

    names = [tokenizer.name for tokenizer in tokenizers]
    if corpus := inputs.table(column, skip_bad_rows):
        sources = list(count_documents(corpus, tokenizers, **switches).items())
        output.notes(corpus.notes)
    else:
        size = inputs.size
        sources = [
            (name, count_each(pieces, tokenizers, size, **switches)) for name, pieces in inputs
        ]
    totals = [sum(counts[at] for _, counts in sources) for at in range(len(names))]
    lists = largest(sources, top) if top else {"source": sources}
    if format_ != "table":
        rows = [
            {"source": source, "tokenizer": name, "tokens": tokens}
            | ({"kind": kind} if top else {})
            for kind, lines in lists.items()
            for source, counts in lines
            for name, tokens in zip(names, counts, strict=True)
        ]
        output.rows(rows, format_)
    elif inputs.is_single and len(names) == 1 and most_each is None and not top:
        print(totals[0], flush=True)
        if sys.stdout.isatty():
            output.remark(f"Counted with {names[0]}.")
    else:
        (kind, lines), *others = lists.items()
        label = f"total of {counted(len(sources), 'file')}" if top else "total"
        _table(kind, [*lines, (label, totals)], names)
        for kind, lines in others:
            if lines:
                print()
                _table(kind, lines, names)
    sys.stdout.flush()
    excesses = [
        f"{source} has {counted(tokens, 'token')} under {name}, over the budget of {most_each:,}."
        for source, counts in sources
        for name, tokens in zip(names, counts, strict=True)
        if most_each is not None and tokens > most_each
    ]
    if most is not None and max(totals) > most:
        excesses.append(f"{counted(max(totals), 'token')} is over the budget of {most:,}.")
    output.notes(excesses if sources or not inputs.exclude else ["No file is left to count."])
    is_gate = most is not None or most_each is not None
    return gates.status(bool(excesses), gates.unread(inputs, dict(sources)) if is_gate else [])


def _table(heading: str, lines: list[tuple[str, list[int]]], names: list[str]) -> None:
    output.table([{heading: s, **dict(zip(names, counts, strict=True))} for s, counts in lines])


@click.command()
@with_inputs
@models.tokenizer()
@options.switches
def encode(inputs: Inputs, tokenizer: "tokviz.Tokenizer", switches: dict[str, bool]) -> None:
    """Print IDs separated by spaces, on one line for each input.

    \b
    Example:
      tokviz encode -m gpt2 Hello world
    """
    size = inputs.size
    for _, pieces in inputs:
        gap = ""
        for ids in filter(len, tokenizer.encode_stream(pieces, size=size, **switches)):
            sys.stdout.write(gap + " ".join(map(str, ids.tolist())))
            gap = " "
        print()


@click.command()
@with_inputs
@models.tokenizer()
@click.option("--field", metavar="NAME", help="Which list holds the IDs, where there are several.")
def decode(inputs: Inputs, tokenizer: "tokviz.Tokenizer", field: str | None) -> None:
    """Print the text of IDs, written as 1 2, [1, 2] or tensor([[1, 2]]).

    \b
    Example:
      tokviz encode -m gpt2 Hello world | tokviz decode -m gpt2
    """
    from tokviz.readers.id_lists import read_ids

    found = read_ids(inputs.text(), field)
    if found.field:
        output.remark(f"Read {counted(len(found.ids), 'ID')} from {found.field}.")
    if found.others:
        output.remark(f"The text also has {listed([*found.others])}. To read one, use --field.")
    output.write(tokenizer.decode(found.ids))
