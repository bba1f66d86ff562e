"""The train command."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tokviz
from tokviz.cli import options, output

if TYPE_CHECKING:
    pass


@click.command()
@options.corpus_paths
@click.option(
    "--algorithm",
    type=click.Choice(["bpe", "wordpiece", "unigram", "sentencepiece"]),
    default="bpe",
    show_default=True,
)
@click.option("--vocab-size", type=click.IntRange(1), default=8000, show_default=True, metavar="N")
@click.option(
    "-o",
    "--output",
    "target",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.",
)
@click.option("--force", "overwrite", is_flag=True, help="Overwrite that file if it exists.")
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
@options.column
@options.encoding
@options.formats()
def train(
    paths: tuple[Path, ...],
    target: Path,
    overwrite: bool,
    special: tuple[str, ...],
    column: str | None,
    encoding: str,
    format_: str,
    **settings: Any,
) -> None:
    """Train a tokenizer, and report how it does on held-out text.

    \b
    Example:
      tokviz train -i docs --algorithm bpe --vocab-size 500 -o mine.json
    """
    from tokviz.analysis.training.train import check_free

    check_free(target, overwrite)
    corpus = tokviz.Corpus(paths, column=column, encoding=encoding)
    # The trainers never look at Python's signals, so Ctrl-C has to end the process itself.
    previous = signal.signal(signal.SIGINT, signal.SIG_DFL)
    with output.progress("Reading, then training") as progress:
        trained = tokviz.train(
            corpus.texts(),
            special_tokens=special or None,
            name=target.name,
            progress=progress,
            **settings,
        )
    signal.signal(signal.SIGINT, previous)
    trained.save(target, overwrite=overwrite)
    for note in corpus.notes:
        output.remark(note)
    held_out = (
        "Every tenth line at most was held out."
        if trained.held_out
        else "The text was too short to hold any out."
    )
    output.remark(f"Saved {target}: {trained.tokenizer.description}. {held_out}")
    output.rows(trained.report(), format_)
