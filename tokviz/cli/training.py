"""The train command."""

from pathlib import Path
from typing import Any

import click

import tokviz
from tokviz.cli import models, options, output
from tokviz.errors import TokvizError

# These describe a new tokenizer, or its report.
_FROM_NOTHING = ("algorithm", "vocab_size", "special", "normalization", "rivals")


def _adapt(
    corpus: "tokviz.Corpus",
    source: "tokviz.Tokenizer",
    add: int | None,
    keep: int | None,
    target: str,
    overwrite: bool,
    format_: str,
) -> None:
    from tokviz.analysis.adapting.adapted import check_target
    from tokviz.view.reports.of_adapting import adapted_report

    check_target(target, source, overwrite)
    adapt, size = (tokviz.extend, add) if add else (tokviz.prune, keep)
    assert size
    with output.progress("Reading, then learning" if add else "Reading, then pruning") as progress:
        adapted = adapt(corpus, source, size, name=Path(target).name, progress=progress)
    adapted.save(target, overwrite=overwrite)
    output.result(adapted, format_, lambda: adapted_report(adapted))
    output.remark(f"Saved {target}: {', '.join(adapted.files)}.")


def _check_adapting(source: str | None, add: int | None, keep: int | None) -> None:
    context = click.get_current_context()
    if source is None:
        raise TokvizError("--add and --keep change a model's tokenizer. Name it with --from.")
    if bool(add) == bool(keep):
        raise TokvizError("With --from, give either --add N to extend or --keep N to prune.")
    for option in context.command.params:
        is_given = (
            context.get_parameter_source(option.name or "") != click.core.ParameterSource.DEFAULT
        )
        if option.name in _FROM_NOTHING and is_given:
            raise TokvizError(
                f"{max(option.opts, key=len)} is for a new tokenizer, and not with --from."
            )


@click.command()
@options.corpus()
@click.option(
    *("--from", "source"),
    metavar="MODEL",
    shell_complete=models.complete_name,
    help="Start from this model's tokenizer, with --add or --keep. -o is then a folder.",
)
@click.option("--add", type=click.IntRange(1), metavar="N", help="Extend it by N entries.")
@click.option("--keep", type=click.IntRange(1), metavar="N", help="Prune it to N entries.")
@click.option(
    "--algorithm",
    type=click.Choice(["bpe", "character-bpe", "wordpiece", "unigram", "sentencepiece"]),
    default="bpe",
    show_default=True,
)
@click.option("--vocab-size", type=click.IntRange(1), default=8000, show_default=True, metavar="N")
@click.option(
    "-o",
    "--output",
    "target",
    required=True,
    type=click.Path(readable=False),
    help="The file to write. End it in / for a folder that transformers loads.",
)
@click.option(
    "--force", "overwrite", is_flag=True, help="Replace a tokenizer that is already there."
)
@click.option(
    "--special",
    multiple=True,
    metavar="TOKEN",
    help="A special token, in place of the usual ones. Repeatable.",
)
@click.option(
    "--normalization",
    type=click.Choice(["none", "nfc", "nfkc", "lowercase"]),
    default="none",
    show_default=True,
)
@click.option(
    "--pattern",
    metavar="NAME",
    help="How bpe splits words: gpt2, llama-3 and so on, or a regular expression. With "
    "--from, how a bare rank file does.  [default: o200k_base]",
)
@click.option(
    *("-m", "--model", "rivals"),
    multiple=True,
    metavar="NAME",
    shell_complete=models.complete_name,
    help="A tokenizer to count the held-out text with too. Repeatable.",
)
@options.formats()
def train(
    corpus: "tokviz.Corpus",
    source: str | None,
    add: int | None,
    keep: int | None,
    target: str,
    overwrite: bool,
    special: tuple[str, ...],
    rivals: tuple[str, ...],
    format_: str,
    **settings: Any,
) -> None:
    """Train a tokenizer, or extend or prune a model's, and report how it does.

    \b
    Examples:
      tokviz train -i docs --algorithm bpe --vocab-size 500 -o mine.json
      tokviz train -i docs --vocab-size 2000 -m gpt2 -o my-tokenizer/
      tokviz train --from gpt2 --add 200 -i docs -o extended/
    """
    if source is not None or add or keep:
        _check_adapting(source, add, keep)
        model = models.load(source or "", settings["pattern"])
        models.note_if_unused(settings["pattern"], [model])
        _adapt(corpus, model, add, keep, target, overwrite, format_)
        return
    from tokviz.analysis.compare.loss import loss_notes
    from tokviz.analysis.training.saving import check_free, notes_on_name

    check_free(target, overwrite)
    output.notes(notes_on_name(target, settings["algorithm"]))
    # A wrong name should show before the training, not after it.
    try:
        loaded = [models.load(name) for name in dict.fromkeys(rivals)]
    except TokvizError as error:
        # Without its remedy, since --pattern is for the new tokenizer here.
        raise TokvizError(error.problem) from error
    with output.progress("Reading, then training") as progress:
        trained = tokviz.train(
            corpus,
            special_tokens=special or None,
            name=Path(target).name,
            progress=progress,
            **settings,
        )
    trained.save(target, overwrite=overwrite)
    output.notes(trained.notes)
    held_out = (
        "Every tenth line at most was held out."
        if trained.held_out
        else "The text was too short to hold any out."
    )
    output.remark(f"Saved {target}: {trained.tokenizer.description}. {held_out}")
    rows = trained.report(loaded or None)
    output.rows(rows, format_)
    output.notes(loss_notes(rows))
