"""Commands that show what a model receives: batch and chat."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tokviz
from tokviz.cli import options, output
from tokviz.cli.options import Inputs
from tokviz.errors import TokvizError

if TYPE_CHECKING:
    from tokviz.analysis.prompts.chats import Chat, ChatComparison
    from tokviz.analysis.prompts.prefixes import SharedPrefix
    from tokviz.core.tokenizer import Tokenizer
    from tokviz.loading import TokenizerLike
    from tokviz.readers.requests.conversation import Request

_SIDE: dict[str, Any] = {
    "type": click.Choice(["right", "left"]),
    "help": "[default: the model's own]",
}


def _batch_texts(
    inputs: Inputs, pairs: tuple[str, ...], pairs_from: Path | None
) -> tuple[list[str], list[str] | None]:
    from tokviz.analysis.prompts.batches import lines_of, paired

    if pairs and pairs_from:
        raise TokvizError("Give the second texts with --pair or with --pairs-from, not both.")
    if not pairs and not pairs_from:
        return inputs.lines(), None
    firsts = list(inputs.words)
    if inputs.paths or not inputs.words:
        files = Inputs((), inputs.paths, inputs.encoding)
        firsts += [line for _, pieces in files for line in lines_of("".join(pieces))]
    if pairs_from:
        return paired(firsts, lines_of(Inputs((), (pairs_from,), inputs.encoding).text()))
    # Blank lines are texts only if they were given second texts too. Either way none shifts.
    if len(firsts) != len(pairs) and not inputs.words:
        firsts = list(filter(None, firsts))
    return firsts, list(pairs)


@click.command()
@options.inputs
@options.tokenizer()
@click.option(
    "--pair", "pairs", multiple=True, metavar="TEXT", help="A second text. Give one for each text."
)
@click.option(
    "--pairs-from",
    type=click.Path(path_type=Path),
    help="A file of second texts, each on the line of its first.",
)
@click.option(
    "--padding",
    default="longest",
    show_default=True,
    metavar="longest|none|N",
    help="What to pad to.",
)
@click.option("--padding-side", **_SIDE)
@click.option(
    "--pad-token", metavar="TOKEN", help="A spelling or an ID, if the tokenizer has none."
)
@click.option(
    "-t",
    "--truncate",
    "--max-length",
    "truncation",
    type=click.IntRange(1),
    help="The most tokens in a row.",
)
@click.option("--truncation-side", **_SIDE)
@click.option(
    "--add-special/--no-add-special",
    default=True,
    show_default=True,
    help="Add CLS, BOS and the like.",
)
@options.parse_special
@options.formats()
def batch(
    inputs: Inputs,
    tokenizer: "Tokenizer",
    pairs: tuple[str, ...],
    pairs_from: Path | None,
    padding: str,
    format_: str,
    **settings: Any,
) -> None:
    """Show a batch as the model gets it. Each argument, or each line of a file, is one text.

    \b
    Examples:
      tokviz batch -m bert "I love AI" Hello
      tokviz batch -m bert -t 8 "Is it far?" --pair "About an hour" --format json
    """
    if padding not in ("longest", "none") and not padding.isdecimal():
        raise TokvizError(f"--padding is longest, none or a length, not {padding!r}.")
    width: Any = int(padding) if padding.isdecimal() else {"longest": "longest"}.get(padding)
    texts, seconds = _batch_texts(inputs, pairs, pairs_from)
    found = tokviz.batch(texts, tokenizer, pairs=seconds, padding=width, **settings)
    if found.typed_special:
        output.remark(
            f"{found.typed_special} is read as ordinary text. To read it as a special token, pass "
            "--parse-special."
        )
    if format_ == "json":
        output.json(found.to_dict())
    elif format_ == "csv":
        output.rows(found.rows(), format_)
    else:
        from tokviz.cli import drawing
        from tokviz.view.payloads.batch_grid import grid

        drawing.grid(grid(found))
        print(f"{found.padding_share:.0%} of the batch is padding.")


def _requests(inputs: Inputs) -> "list[Request]":
    from tokviz.readers.requests.bodies import parse_request, read_request

    requests = []
    for name, pieces in inputs:
        source = "".join(pieces)
        if name == "arguments" and not re.match(r'\s*(\[\s*)?\{\s*["\']', source):
            requests.append(read_request([{"role": "user", "content": source}]))
            continue
        if len(requests) == 2:
            raise TokvizError("Give one request, or two to see how much they share.")
        try:
            requests.append(parse_request(source))
        except TokvizError as error:
            if inputs.is_single:
                raise
            raise TokvizError(f"{name}: {error.problem}", error.remedy) from error
    if not requests:
        raise TokvizError("The folder holds no request.")
    return requests


def _fetched(name: str, pattern: str | None) -> "TokenizerLike":
    """Download with a progress bar. The name goes on, since Gemini's say how to count."""
    loaded = options.load(name, pattern)
    return loaded if pattern else name


def _print_notes(notes: list[str], whose: str = "") -> None:
    for note in notes:
        output.write(f"{whose}{note}\n")


def _show_chat(found: "Chat", format_: str) -> None:
    if format_ == "json":
        output.json(found.to_dict())
        return
    rows = found.rows()
    if format_ == "csv":
        output.rows(rows, format_)
        for note in found.notes:
            output.remark(note)
        return
    total = {"part": "Total", "tokens": found.count, "share": ""}
    if found.training:
        total["learned"] = sum(row["learned"] for row in rows)
    for row in rows:
        row["share"] = f"{output.bar(row['share'], 10)} {row['share']:4.0%}"
        row["starts with"] = row.pop("text")
        del row["kind"]
    output.table([*rows, total | {"starts with": ""}])
    print(f"\nThis is {found.format}.")
    _print_notes(found.notes)
    if found.tokens is not None:
        output.write(f"\n{found.tokens.text}\n")


def _show_comparison(found: "ChatComparison", format_: str) -> None:
    failures = [f"{name}: {output.worded(error, chat)}" for name, error in found.failures.items()]
    if not found.chats:
        raise TokvizError(" ".join(failures))
    if format_ == "json":
        output.json(found.to_dict())
    else:
        output.rows(found.rows(), format_)
        for name, each in found.chats.items():
            notes = [f"This is {each.format}.", *each.notes]
            if format_ == "table":
                _print_notes(notes, f"{name}: ")
            else:
                output.remark(f"{name}: {' '.join(notes)}")
    for failure in failures:
        output.remark(failure)


def _show_prefix(found: "SharedPrefix", format_: str) -> None:
    if format_ == "json":
        output.json(found.to_dict())
    elif format_ == "csv":
        output.rows(found.rows(), format_)
    else:
        _print_notes([found.sentence, f"This is {found.chats[0].format}.", *found.notes])


@click.command()
@options.inputs
@click.option(
    *("-m", "--model", "tokenizer"),
    multiple=True,
    metavar="NAME",
    shell_complete=options.complete_name,
    help="A catalog name, model name, Hub ID, file or folder. Repeatable.  "
    "[default: the request's model, or llama-3]",
)
@click.option("--pattern", metavar="NAME", help="The split pattern, for a bare tiktoken rank file.")
@click.option("--training", is_flag=True, help="As it is trained on: no reply header, and labels.")
@options.formats()
def chat(
    inputs: Inputs, tokenizer: tuple[str, ...], pattern: str | None, training: bool, format_: str
) -> None:
    """Show where a request's tokens go, and the prompt that the model gets.

    A request is a list of messages in JSON, or a whole OpenAI, Anthropic or Gemini body. Plain
    arguments are one user message. Two requests give the tokens that they share from the start.

    \b
    Examples:
      tokviz chat -m smollm2 "What is a token?"
      tokviz chat -m llama-3 -m tekken "What is a token?"
      echo '[{"role": "user", "content": "Hi"}]' | tokviz chat -m tekken --format json
    """
    from tokviz.analysis.prompts.chats import compare_chats

    requests, names = _requests(inputs), list(dict.fromkeys(tokenizer))
    if len(names) > 1 and len(requests) > 1:
        raise TokvizError("Give two requests one -m, or give several -m one request.")
    if len(names) > 1:
        sources = [_fetched(name, pattern) if pattern else name for name in names]
        _show_comparison(compare_chats(requests[0], sources, training=training), format_)
        return
    source = _fetched(names[0], pattern) if names else None
    if len(requests) == 1:
        _show_chat(tokviz.chat(requests[0], source, training=training), format_)
    else:
        first, second = requests
        _show_prefix(tokviz.shared_prefix(first, second, source, training=training), format_)
