"""Train a tokenizer, and see how it does on text that it wasn't shown."""

import os
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from operator import length_hint
from pathlib import Path
from typing import Any

from tokviz import limits
from tokviz.analysis.compare.comparison import compare
from tokviz.analysis.explain.replay import explain
from tokviz.analysis.training import backends
from tokviz.core.fast.parts import size_of
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import Remedy, TokvizError, reported_as
from tokviz.loading import TokenizerLike, load_files
from tokviz.progress import Progress
from tokviz.sources.catalog import entries
from tokviz.sources.catalog_files import local_file
from tokviz.sources.download import atomic_file

ALGORITHMS = tuple(backends.SPECIAL_TOKENS)
_RIVALS = ("gemini-1.5", "o200k_base", "gpt2", "llama-3", "mistral-v3")
# A line with its line breaks, or as much of a long one as the trainers take at once.
_PASSAGE = re.compile(r"[^\n]{0,2000}(?:\n{1,100}|\Z)|[^\n]{1,2000}(?= )|[^\n]{2000}")
_HELD_OUT_EVERY = 10
_MOST_HELD_OUT = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Trained:
    tokenizer: Tokenizer
    # A tokenizer.json, or a SentencePiece .model.
    file: bytes
    # Empty if the text was too short to spare any.
    held_out: str

    def __repr__(self) -> str:
        return f"<Trained {self.tokenizer.name}: {self.tokenizer.description}>"

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        check_free(Path(path), overwrite)
        with atomic_file(Path(path), "Choose another place.") as file:
            file.write(self.file)

    def report(self, rivals: Iterable[TokenizerLike] | None = None) -> list[dict[str, Any]]:
        """Counts on the held-out text, beside built-in tokenizers that need no download."""
        if rivals is None:
            rivals = [name for name in _RIVALS if local_file(entries()[name])]
        if not self.held_out:
            return []
        comparison = compare(self.held_out, [self.tokenizer, *rivals])
        sizes = (len(lane.tokenizer.vocabulary) for lane in comparison.tokenizations)
        return [row | {"entries": size} for row, size in zip(comparison.rows(), sizes, strict=True)]


def check_free(path: Path, overwrite: bool) -> None:
    if os.path.lexists(path) and not overwrite:
        raise TokvizError(
            f"{path} already exists. Choose another name.", Remedy("To replace it", "overwrite")
        )


def train(
    texts: str | Iterable[str],
    algorithm: str = "bpe",
    vocab_size: int = 1000,
    *,
    special_tokens: Sequence[str] | None = None,
    normalization: str = "none",
    name: str = "",
    progress: Progress | None = None,
) -> Trained:
    """Train on `texts`. From 20 lines up, every tenth line is held out for `Trained.report`.

    `progress` follows the trainer's reading of the text. It then learns without reporting.
    """
    for value, known in ((algorithm, ALGORITHMS), (normalization, backends.NORMALIZATIONS)):
        if value not in known:
            raise TokvizError(f"{value!r} is not one of {', '.join(known)}.")
    if not 1 <= vocab_size <= limits.TRAINED_ENTRIES:
        raise TokvizError(f"The vocabulary size must be from 1 to {limits.TRAINED_ENTRIES:,}.")
    passages: list[str] = []
    size = 0
    for text in [texts] if isinstance(texts, str) else texts:
        size += size_of(text)
        limits.check_size("The training text", size, limits.TRAINING_BYTES, "Train on a sample.")
        passages += filter(str.strip, _PASSAGE.findall(text))
    if not passages:
        raise TokvizError(
            "There is no text to train on. A page of text can fill about 300 entries."
        )
    every = max(_HELD_OUT_EVERY, len(passages) // _MOST_HELD_OUT)
    spared = slice(every - 1, None, every) if len(passages) >= 2 * every else slice(0)
    held_out = "".join(text if text[-1].isspace() else text + "\n" for text in passages[spared])
    del passages[spared]

    specials = backends.SPECIAL_TOKENS[algorithm] if special_tokens is None else special_tokens
    specials = specials.split() if isinstance(specials, str) else specials
    settings = vocab_size, list(dict.fromkeys(filter(None, specials))), normalization
    unread = iter(passages)
    # The trainers read on threads of their own, and `progress` belongs on the caller's.
    with reported_as("The trainer gave up on this text."), ThreadPoolExecutor(1) as pool:
        job = pool.submit(backends.run, algorithm, unread, *settings)
        while progress:
            is_done = wait([job], timeout=0.1).done
            progress(size - size * length_hint(unread) // len(passages), size)
            if is_done:
                break
        file = job.result()
    name = name or f"{algorithm}-{vocab_size}{backends.suffix(algorithm)}"
    return Trained(load_files({name: file}), file, held_out)


def after_merges(text: str, tokenizer: Tokenizer, count: int) -> list[bytes]:
    """The pieces of `text` if a byte-level BPE had stopped learning after `count` merges."""
    pieces: list[bytes] = []
    for word in explain(text, tokenizer).words:
        done = [step["pieces"] for step in word.steps if step["rank"] < count]
        pieces += done[-1] if done else [bytes([byte]) for byte in word.word]
    return pieces
