"""The vocab command."""

from typing import Any

import click

import tokviz
from tokviz.cli import models, options, output
from tokviz.errors import TokvizError
from tokviz.wording import counted

_TABLE_ROWS = 1000


@click.command()
@models.tokenizer()
@click.option("--top", type=click.IntRange(0), metavar="N", help="The N highest scores.")
@click.option("--bottom", type=click.IntRange(0), metavar="N", help="The N lowest scores.")
@click.option(
    "--reserved", is_flag=True, help="Let --top and --bottom include entries with no learned score."
)
@click.option(
    "--word",
    "words",
    multiple=True,
    metavar="W",
    help="Only single tokens that spell W, in any case, with or without a space. Repeatable.",
)
@click.option("--search", "query", default="", metavar="S", help="Only entries that match S.")
@click.option(
    "--by",
    type=click.Choice(["text", "regex", "id"]),
    default="text",
    help="What S is. IDs can be ranges, as in 100-120.",
)
@click.option("--ignore-case", is_flag=True, help="In --search.")
@click.option("--kind", "kinds", multiple=True, help="Only this kind, such as special. Repeatable.")
@click.option(
    "--script", "scripts", multiple=True, help="Only this script, such as Thai. Repeatable."
)
@click.option(
    "--only",
    "flags",
    multiple=True,
    type=click.Choice(["unreachable", "partial"]),
    help="Only such entries.",
)
@click.option("--length", "lengths", type=(int, int), metavar="MIN MAX", help="In characters.")
@click.option("--shared-with", metavar="NAME", help="Only entries that this tokenizer has too.")
@click.option("--not-in", metavar="NAME", help="Only entries that this tokenizer lacks.")
@options.formats("table", "json", "csv", "logit-bias")
@click.option(
    "--bias",
    type=float,
    metavar="N",
    help="For logit-bias: from -100, which bans the tokens, to 100.  [default: 100]",
)
def vocab(
    tokenizer: "tokviz.Tokenizer",
    top: int | None,
    bottom: int | None,
    reserved: bool,
    words: tuple[str, ...],
    shared_with: str | None,
    not_in: str | None,
    format_: str,
    bias: float | None,
    **filters: Any,
) -> None:
    """List vocabulary entries. With no filter, a table has the highest and lowest ten.

    \b
    Examples:
      tokviz vocab --top 5 --bottom 5
      tokviz vocab -m gpt2 --search '^ [0-9]{4}$' --by regex --format csv
      tokviz vocab -m gpt2 --only unreachable
      tokviz vocab -m gpt2 --word yes --word no --format logit-bias
    """
    import numpy as np

    from tokviz.analysis.vocabulary.words import STRONGEST_BIAS, logit_bias

    if bias is not None and format_ != "logit-bias":
        raise TokvizError("--bias is for --format logit-bias.")
    if shared_with:
        filters["shared_with"] = models.load(shared_with)
    if not_in:
        filters["not_in"] = models.load(not_in)
    is_filtered = bool(words) or any(value for key, value in filters.items() if key != "by")
    if top is None and bottom is None and not is_filtered:
        if format_ == "logit-bias":
            raise TokvizError("Say which tokens to bias, with --word or another filter.")
        if format_ == "table":
            top = bottom = 10
    if words:
        spelled = tokviz.word_tokens(words, tokenizer, **filters)
        output.notes(spelled.notes)
        filters["among"] = spelled.ids
    if top is None and bottom is None:
        ids = spelled.ids if words else tokviz.search(tokenizer, **filters)
        shown = ids[:_TABLE_ROWS]
    else:
        top, bottom = top or 0, bottom or 0
        ends = tokviz.extremes(tokenizer, max(top, bottom), reserved=reserved, **filters)
        ids = shown = np.concatenate([ends.highest[:top], ends.lowest[:bottom]])
    if format_ == "logit-bias":
        return output.json(logit_bias(ids, STRONGEST_BIAS if bias is None else bias))
    if format_ != "table":
        return output.frame(tokenizer.vocabulary.to_frame(ids), format_)
    found = f"{counted(len(ids), 'entry', 'entries')}."
    if len(shown) < len(ids):
        found += f" The first {len(shown):,} are shown: --format csv has all."
    output.remark(f"{found} {tokenizer.vocabulary.scores.caption}")
    frame = tokenizer.vocabulary.to_frame(shown)
    return output.frame(
        frame.drop(columns="piece") if tokenizer.engine.has_base64_pieces else frame, "table"
    )
