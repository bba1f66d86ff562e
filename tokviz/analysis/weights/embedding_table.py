"""A model's vector for each token, before any context: its nearest neighbours, and a map."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokviz.columns import Ints
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import UNASSIGNED, Kind
from tokviz.errors import Remedy, TokvizError
from tokviz.loading import TokenizerLike, load
from tokviz.progress import Progress
from tokviz.sources.checkpoints import Checkpoint, find_checkpoint
from tokviz.sources.hub import Repo

Vectors = NDArray[np.float32]
Weights = str | os.PathLike[str] | Repo | None

_MAPPED_TOKENS = 24


def unit(vectors: Vectors) -> Vectors:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


@dataclass(frozen=True, eq=False, repr=False)
class Embeddings:
    tokenizer: Tokenizer
    # A row for each ID. Rows that only pad the table are left out.
    vectors: Vectors
    # Whether the output layer uses the same table.
    tied: bool

    def __repr__(self) -> str:
        return f"<Embeddings for {self.tokenizer.name}: {self.description}>"

    @property
    def description(self) -> str:
        rows, dimensions = self.vectors.shape
        tying = "tied to the output layer" if self.tied else "not tied to the output layer"
        return (
            f"{rows:,} tokens × {dimensions:,} dimensions = {self.vectors.size:,} numbers, {tying}"
        )

    @cached_property
    def norms(self) -> Vectors:
        return np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors))

    def cosines(self, vectors: Vectors) -> Vectors:
        """Each row's cosine to one vector, or to each of several."""
        return unit(vectors) @ self.vectors.T / np.maximum(self.norms, 1e-12)

    def _ids(self, text: str | int) -> Ints:
        ids = (
            self.tokenizer.encode(text)
            if isinstance(text, str)
            else self.tokenizer.from_ids([text]).ids
        )
        if not len(ids) or ids.max() >= len(self.vectors):
            raise TokvizError("That has no tokens in this table. Give a word, such as ' dog'.")
        return ids

    def _nearest(self, cosines: Vectors, but_not: Ints, count: int) -> Ints:
        eligible = self.tokenizer.vocabulary.kinds[: len(cosines)] != UNASSIGNED
        eligible[but_not] = False
        ids = np.flatnonzero(eligible)
        if count < len(ids):
            ids = ids[np.argpartition(-cosines[ids], max(count, 0))[: max(count, 0)]]
        return ids[np.argsort(-cosines[ids], kind="stable")]

    def neighbors(self, text: str | int, count: int = 10) -> list[dict[str, Any]]:
        """The tokens nearest by cosine to an ID, or to the mean of a text's tokens."""
        ids = self._ids(text)
        cosines = self.cosines(self.vectors[ids].mean(axis=0))
        return [
            {
                "id": id_,
                "text": self.tokenizer.vocabulary.text(id_),
                "similarity": float(cosines[id_]),
            }
            for id_ in self._nearest(cosines, ids, count).tolist()
        ]

    def map(self, text: str, neighbors: int = 4) -> list[dict[str, Any]]:
        """A text's tokens and their neighbours, on the two principal axes of their directions."""
        own = np.array(list(dict.fromkeys(self._ids(text).tolist())))
        if len(own) > _MAPPED_TOKENS:
            raise TokvizError(
                f"A map holds at most {_MAPPED_TOKENS} distinct tokens, not {len(own):,}."
            )
        near = [self._nearest(row, own, neighbors) for row in self.cosines(self.vectors[own])]
        ids = list(dict.fromkeys(np.concatenate([own, *near]).tolist()))
        directions = unit(self.vectors[ids])
        left, spread, _ = np.linalg.svd(directions - directions.mean(axis=0), full_matrices=False)
        points = np.pad(left * spread, [(0, 0), (0, 2)])[:, :2].tolist()
        return [
            {
                "id": id_,
                "text": self.tokenizer.vocabulary.text(id_),
                "x": x,
                "y": y,
                "in_text": id_ in own,
            }
            for id_, (x, y) in zip(ids, points, strict=True)
        ]


def weights_of(tokenizer: Tokenizer, weights: Weights = None) -> Repo | Path:
    """Where the model is: `weights`, a path or a Hub ID, or else where the tokenizer came from."""
    if isinstance(weights, Repo):
        return weights
    if weights is not None:
        found = (
            path
            if (path := Path(weights).expanduser()).exists()
            else Repo.parse(os.fspath(weights))
        )
        if found is None:
            raise TokvizError(f"{weights} is neither a file, a folder nor a Hub ID.")
        return found
    origin = tokenizer.origin
    if origin.folder and any(origin.folder.glob("model.safetensors*")):
        return origin.folder
    if origin.repo is None:
        raise TokvizError(
            f"No weights come with {tokenizer.name}. Choose a model's own tokenizer, such as gpt2, "
            "smollm2 or bert.",
            Remedy("To name another model", "weights", None),
        )
    return origin.repo


def check_rows(tokenizer: Tokenizer, rows: int) -> None:
    """Refuse a table that was made for another vocabulary."""
    kinds = tokenizer.vocabulary.kinds
    # A publisher may add a few special tokens that the model has no rows for.
    needed = np.flatnonzero((kinds != Kind.SPECIAL) & (kinds != UNASSIGNED)).max(initial=0) + 1
    # Tables are padded to a round size, for speed.
    most_padding = max(1024, len(kinds) // 50) if rows % 64 == 0 else 256
    if not needed <= rows <= len(kinds) + most_padding:
        raise TokvizError(
            f"This model has {rows:,} embeddings and {tokenizer.name} has {len(kinds):,} IDs, so "
            "they don't belong together. Use the model's own tokenizer."
        )


def checkpoint_for(tokenizer: Tokenizer, weights: Weights = None) -> Checkpoint:
    """The table's place and size, without downloading it."""
    checkpoint = find_checkpoint(weights_of(tokenizer, weights))
    check_rows(tokenizer, checkpoint.tensor.shape[0])
    return checkpoint


def embeddings(
    tokenizer: TokenizerLike, weights: Weights = None, *, progress: Progress | None = None
) -> Embeddings:
    """The input embeddings of the model that uses `tokenizer`. PyTorch isn't needed."""
    tokenizer = load(tokenizer)
    checkpoint = checkpoint_for(tokenizer, weights)
    vectors = checkpoint.vectors(progress)[: len(tokenizer.vocabulary.kinds)]
    table = Embeddings(tokenizer, vectors, checkpoint.tied)
    if not np.isfinite(table.norms).all():
        raise TokvizError("These embeddings hold values that aren't numbers. Download them again.")
    return table
