"""Train a tokenizer, and see how it does on text that it wasn't shown."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tokviz import limits
from tokviz.analysis.training import held_out, saving, trainers
from tokviz.analysis.training.recipe import Recipe, suffix
from tokviz.core.fast.parts import size_of
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.loading import TokenizerLike, load_files
from tokviz.progress import Progress
from tokviz.readers.corpus import Corpus, Paths, files_or_texts
from tokviz.result import Result, ResultRows
from tokviz.sources.settings import CONFIG

# A line with its line breaks, or as much of a long one as the trainers take at once.
_PASSAGE = re.compile(r"[^\n]{0,2000}(?:\n{1,100}|\Z)|[^\n]{1,2000}(?= )|[^\n]{2000}")
_HELD_OUT_EVERY = 10
_MOST_HELD_OUT = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Trained(Result):
    tokenizer: Tokenizer
    # A tokenizer.json, or a SentencePiece .model.
    file: bytes
    # Empty if the text was too short to spare any.
    held_out: str
    recipe: Recipe
    # What the corpus skipped, and whether the size was reached.
    notes: list[str]

    def __repr__(self) -> str:
        return " ".join(
            [f"<Trained {self.tokenizer.name}: {self.tokenizer.description}>", *self.notes]
        )

    def folder_files(self) -> dict[str, bytes]:
        """By name, the files of a folder that `AutoTokenizer.from_pretrained` loads."""
        return saving.folder_files(self.recipe, self.file)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write one file, or a folder if `path` is one or ends in a slash."""
        saving.check_free(path, overwrite)
        if saving.names_a_folder(path):
            saving.write_folder(Path(path), self.folder_files())
        else:
            saving.write_file(Path(path), self.file)

    def rows(self) -> ResultRows:
        return self.report()

    def report(self, rivals: Iterable[TokenizerLike] | None = None) -> ResultRows:
        """Counts on the held-out text, beside `rivals` or built-in tokenizers that are at hand."""
        if not self.held_out:
            return []
        if rivals is None:
            rivals = held_out.usual_rivals()
        listed = [rivals] if isinstance(rivals, str) else list(rivals)
        return held_out.table(self.held_out, [self.tokenizer, *listed])


def _passages(texts: Iterable[str]) -> tuple[list[str], int]:
    """The text a line at a time, and its size in bytes."""
    passages: list[str] = []
    size = 0
    for text in texts:
        size += size_of(text)
        limits.check_size("The training text", size, limits.TRAINING_BYTES, "Train on a sample.")
        passages += filter(str.strip, _PASSAGE.findall(text))
    if not passages:
        raise TokvizError(
            "There is no text to train on. A page of text can fill about 300 entries."
        )
    return passages, size


def _hold_out(passages: list[str]) -> str:
    """Take some passages out of the list, and return them as one text."""
    every = max(_HELD_OUT_EVERY, len(passages) // _MOST_HELD_OUT)
    spared = slice(every - 1, None, every) if len(passages) >= 2 * every else slice(0)
    taken = passages[spared]
    del passages[spared]
    return "".join(text if text[-1].isspace() else text + "\n" for text in taken)


def train(
    texts: Iterable[str] | Corpus | Paths,
    algorithm: str = "bpe",
    vocab_size: int = 1000,
    *,
    special_tokens: Sequence[str] | None = None,
    normalization: str = "none",
    pattern: str | None = None,
    name: str = "",
    progress: Progress | None = None,
) -> Trained:
    """Train on `texts`. From 20 lines up, every tenth line is held out for `Trained.report`.

    `pattern` is how byte-level BPE splits text into words: a name, or a regular expression.
    `progress` follows the trainer's reading of the text. It goes on being called while the
    trainer learns, and stops the training if it raises.
    """
    recipe = Recipe.checked(algorithm, vocab_size, special_tokens, normalization, pattern)
    source = files_or_texts(texts)
    if isinstance(source, Corpus):
        waiting = (lambda *_: progress(0, None)) if progress else None
        passages, size = _passages(text for _, text in source.placed_texts(waiting))
        notes = list(source.notes)
    else:
        passages, size = _passages([source] if isinstance(source, str) else source)
        notes = []
    spared = _hold_out(passages)
    file = trainers.run(recipe, passages, size, progress)
    own_name = f"{algorithm}-{vocab_size}{suffix(algorithm)}"
    loaded = load_files({own_name: file, CONFIG: saving.settings_file(recipe)})
    tokenizer = Tokenizer(name or own_name, loaded.engine, loaded.origin)
    if (reached := len(tokenizer.vocabulary)) < vocab_size:
        notes.append(
            f"This text has too little variety to fill {vocab_size:,} entries, so the tokenizer "
            f"has {reached:,}."
        )
    return Trained(tokenizer, file, spared, recipe, notes)
