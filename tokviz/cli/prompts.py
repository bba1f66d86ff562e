"""Commands that show what a model receives: batch and chat."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tokviz
from tokviz.cli import models, options, output
from tokviz.cli.inputs import Inputs, with_inputs
from tokviz.errors import TokvizError

if TYPE_CHECKING:
    from tokviz.core.tokenizer import Tokenizer
    from tokviz.loading import TokenizerLike
    from tokviz.readers.logs import LogEntry
    from tokviz.readers.requests.conversation import Request

# A smaller input is counted before a progress bar could be loaded.
_QUICK_BYTES = 1_000_000
_SIDE: dict[str, Any] = {
    "type": click.Choice(["right", "left"]),
    "help": "[default: the model's own]",
}


def _batch_texts(
    inputs: Inputs, pairs: tuple[str, ...], pairs_from: Path | None
) -> tuple[list[str], list[str] | None]:
    from tokviz.analysis.prompts.batches import paired, texts_by_line

    if pairs and pairs_from:
        raise TokvizError("Give the second texts with --pair or with --pairs-from, not both.")
    if not pairs and not pairs_from:
        return inputs.lines(), None
    firsts = inputs.lines(texts_by_line)
    if pairs_from:
        return paired(firsts, texts_by_line(Inputs((), (pairs_from,), inputs.encoding).text()))
    # Blank lines are texts only if they were given second texts too. Either way none shifts.
    if len(firsts) != len(pairs) and not inputs.words:
        firsts = list(filter(None, firsts))
    return firsts, list(pairs)


@click.command()
@with_inputs
@models.tokenizer()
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
@options.report_formats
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
    from tokviz.cli import drawing

    if padding not in ("longest", "none") and not padding.isdecimal():
        raise TokvizError(f"--padding is longest, none or a length, not {padding!r}.")
    width: Any = int(padding) if padding.isdecimal() else {"longest": "longest"}.get(padding)
    texts, seconds = _batch_texts(inputs, pairs, pairs_from)
    found = tokviz.batch(texts, tokenizer, pairs=seconds, padding=width, **settings)
    output.result(found, format_, partial(drawing.batch, found))


def _request_of(entry: "LogEntry", *, is_named: bool) -> "Request":
    from tokviz.readers.requests.bodies import read_body

    try:
        if isinstance(entry.record, TokvizError):
            raise entry.record
        return read_body(entry.record.body or {})
    except TokvizError as error:
        if not is_named:
            raise
        raise TokvizError(f"{entry.place}: {error.problem}", error.remedy) from error


def _read(
    inputs: Inputs, tokenizer: "TokenizerLike | None", only_requests: str
) -> "list[Request] | tokviz.RequestLog":
    """One request, two that each have a file of their own, or else a log.

    `only_requests` names an option that was given and that a log can't take.
    """
    from tokviz.readers.logs import entries_of
    from tokviz.readers.notes import BAD_ROWS, Notes
    from tokviz.readers.requests.bodies import parse_request, read_request
    from tokviz.readers.requests.pasted import is_request

    requests = []
    if said := " ".join(inputs.words):
        message = [{"role": "user", "content": said}]
        requests.append(parse_request(said) if is_request(said) else read_request(message))
    else:
        inputs.check_for_files()
    corpus, notes = tokviz.Corpus(inputs.files, encoding=inputs.encoding), Notes(skip_bad_rows=True)
    with output.progress("Counting") as progress:
        entries = entries_of(corpus, notes, progress if corpus.size > _QUICK_BYTES else None)
        first = list(islice(entries, 3))
        are_apart = all(entry.is_alone for entry in first) and not notes.totals[BAD_ROWS]
        is_batch = any(getattr(entry.record, "body", True) is None for entry in first)
        if are_apart and not is_batch and 0 < len(first) + len(requests) <= 2:
            output.notes(notes.worded())
            return requests + [_request_of(entry, is_named=not inputs.is_single) for entry in first]
        if requests or (only_requests and first):
            given = "arguments" if requests else only_requests
            raise TokvizError(f"The input is a log of requests, which goes with no {given}.")
        from tokviz.analysis.logs.scan import count_log

        return count_log(chain(first, entries), corpus, notes, tokenizer)


def _fetched(names: list[str], pattern: str | None) -> "Sequence[TokenizerLike]":
    """Download with a progress bar. A name goes on, since a model's says how to count."""
    from tokviz.analysis.prompts.formats.choice import get_ready_for

    for name in names:
        get_ready_for(name)
    loaded = [models.load_for_chats(name, pattern) for name in names]
    models.note_if_unused(pattern, loaded)
    return loaded if pattern else names


@click.command()
@with_inputs
@click.option(
    *("-m", "--model", "tokenizer"),
    multiple=True,
    metavar="NAME",
    shell_complete=models.complete_name,
    help="A catalog name, model name, Hub ID, file or folder. Repeatable.  "
    "[default: the request's model, or llama-3]",
)
@models.pattern
@click.option("--training", is_flag=True, help="As it is trained on: no reply header, and labels.")
@click.option(
    *("--price", "prices"),
    multiple=True,
    metavar="[MODEL=]PRICE",
    help="For a million tokens of input, in place of the list price. Repeatable.",
)
@options.report_formats
def chat(
    inputs: Inputs,
    tokenizer: tuple[str, ...],
    pattern: str | None,
    training: bool,
    prices: tuple[str, ...],
    format_: str,
) -> None:
    """Show where the tokens go, in a request or a log of them.

    A request is a list of messages in JSON, or a whole OpenAI, Anthropic or Gemini body. Plain
    arguments are one user message. Two requests give the tokens that they share from the start.
    More are a log, which also gives what a cache could reuse, and the cost.

    \b
    Examples:
      tokviz chat -m smollm2 "What is a token?"
      tokviz chat -m llama-3 -m tekken "What is a token?"
      echo '[{"role": "user", "content": "Hi"}]' | tokviz chat -m tekken --format json
    """
    from tokviz.view.reports import of_prompts

    names = list(dict.fromkeys(tokenizer))
    # Several names are loaded as they are compared, so that one that fails stops no other.
    sources = _fetched(names, pattern) if pattern or len(names) == 1 else names
    source = sources[0] if len(names) == 1 else None
    only_requests = "second -m" if names[1:] else "--training: `profile` takes a dataset" * training
    requests = _read(inputs, source, only_requests)
    if not isinstance(requests, list):
        from tokviz.view.reports.of_logs import log_report

        log = requests.with_prices(options.prices(prices, [t.model for t in requests.totals]))
        return output.result(log, format_, partial(log_report, log))
    if prices and len(names) < 2:
        raise TokvizError("--price is for a log, or for one request under several -m.")
    if len(names) > 1 and len(requests) > 1:
        raise TokvizError("Give two requests one -m, or give several -m one request.")
    if len(names) > 1:
        price = options.prices(prices, names)
        chats = tokviz.compare_chats(requests[0], sources, training=training, price=price)
        if not chats.chats:
            raise TokvizError(" ".join(output.worded(note, chat) for note in chats.notes))
        return output.result(chats, format_, partial(of_prompts.chats_report, chats))
    if len(requests) == 1:
        found = tokviz.chat(requests[0], source, training=training)
        return output.result(found, format_, partial(of_prompts.chat_report, found))
    prefix = tokviz.shared_prefix(requests[0], requests[1], source, training=training)
    return output.result(prefix, format_, partial(of_prompts.prefix_report, prefix))
