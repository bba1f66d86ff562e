"""Read the embedding table, and nothing else, out of a safetensors checkpoint."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokviz import limits
from tokviz.errors import TokvizError, reported_as
from tokviz.progress import Progress
from tokviz.sources import hub_cache
from tokviz.sources.download import atomic_file
from tokviz.sources.hub import Repo, RepoFiles

_INPUT = re.compile(
    r"(^|\.)(wte|word_embeddings|embed_tokens|embed_in|tok_embeddings|shared)\.weight$"
)
_OUTPUT = re.compile(r"(^|\.)(lm_head(\.decoder)?|embed_out|predictions\.decoder|^output)\.weight$")
_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_WHOLE, _INDEX = "model.safetensors", "model.safetensors.index.json"
_HEADER_BYTES = 100_000_000

# A local file, or a file in a Hub repository.
File = Path | tuple[RepoFiles, str]


def _copy(file: File, start: int, size: int, write: Callable[[bytes], object]) -> None:
    if isinstance(file, Path):
        with file.open("rb") as opened:
            opened.seek(start)
            write(opened.read(size))
    elif file[0].read_range(file[1], start, size, write) < size:
        raise TokvizError(f"{file[1]} in {file[0].repo.id} is shorter than its header says.")


def _read(file: File, start: int, size: int) -> bytes:
    data = bytearray()
    _copy(file, start, size, data.extend)
    return bytes(data)


@dataclass(frozen=True)
class Tensor:
    file: File
    name: str
    dtype: str
    shape: tuple[int, ...]
    start: int
    size: int

    def opening(self) -> bytes:
        return _read(self.file, self.start, min(self.size, 1 << 16))


def _header(file: File) -> tuple[dict[str, Tensor], dict[str, str]]:
    length = int.from_bytes(_read(file, 0, 8), "little")
    if not 0 < length <= _HEADER_BYTES:
        raise ValueError(
            "it has no safetensors header; if it is a git-lfs pointer, run `git lfs pull`"
        )
    header = json.loads(_read(file, 8, length))
    metadata = header.pop("__metadata__", None) or {}
    tensors = {}
    for name, stored in header.items():
        start, stop = stored["data_offsets"]
        shape = tuple(stored["shape"])
        tensors[name] = Tensor(file, name, stored["dtype"], shape, 8 + length + start, stop - start)
    return tensors, metadata


@dataclass(frozen=True)
class Checkpoint:
    """Where a model's input embeddings are, and whether its output layer shares them."""

    tensor: Tensor
    tied: bool

    @property
    def download_bytes(self) -> int:
        return 0 if isinstance(self.tensor.file, Path) else self.tensor.size

    def vectors(self, progress: Progress | None = None) -> NDArray[np.float32]:
        tensor = self.tensor
        if not isinstance(tensor.file, Path):
            return _local(self._download(tensor.file[0], progress)).vectors()
        with reported_as(f"{tensor.file} is incomplete. Delete it, and download it again."):
            count = tensor.shape[0] * tensor.shape[1]
            stored = np.fromfile(tensor.file, _STORED_AS[tensor.dtype], count, offset=tensor.start)
            if tensor.dtype == "BF16":  # The upper half of a float32.
                stored = (stored.astype("<u4") << 16).view("<f4")
            return stored.astype(np.float32, copy=False).reshape(tensor.shape)

    def _download(self, files: RepoFiles, progress: Progress | None) -> Path:
        """Keep the table as a safetensors file of its own."""
        tensor = self.tensor
        stored = {"dtype": tensor.dtype, "shape": tensor.shape, "data_offsets": [0, tensor.size]}
        header = json.dumps(
            {"__metadata__": {"tied": json.dumps(self.tied)}, tensor.name: stored}
        ).encode()
        target, files.progress = _cached(files.pinned)[0], progress
        with atomic_file(target) as file:
            file.write(len(header).to_bytes(8, "little") + header)
            _copy(tensor.file, tensor.start, tensor.size, file.write)
        return target


def _cached(repo: Repo) -> list[Path]:
    """Where its table is kept: by commit, or by the revision's name in an earlier cache."""
    revisions = [hub_cache.known_commit(repo.id, repo.revision) or repo.revision, repo.revision]
    folders = (hub_cache.parts_folder(repo.id, revision) / repo.inside for revision in revisions)
    return [folder / hub_cache.EMBEDDINGS for folder in folders]


def _json(path: Path | None) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path and path.is_file() else {}


def _shards(index: dict[str, Any]) -> list[str]:
    """The files that hold embeddings. Only their names count: an index can't point elsewhere."""
    wanted = (
        file
        for name, file in index.get("weight_map", {}).items()
        if _INPUT.search(name) or _OUTPUT.search(name)
    )
    return [Path(file).name for file in dict.fromkeys(wanted)] or [_WHOLE]


def _checkpoint(files: list[File], config: dict[str, Any]) -> Checkpoint:
    headers = list(map(_header, files))
    tensors = [
        tensor for found, _ in headers for tensor in found.values() if len(tensor.shape) == 2
    ]
    table = max((t for t in tensors if _INPUT.search(t.name)), key=lambda t: t.size, default=None)
    if table is None:
        raise ValueError("no tensor has a name that embedding tables go by")
    if table.dtype not in _STORED_AS:
        raise ValueError(f"its embeddings are {table.dtype}, not float32, float16 or bfloat16")
    limits.check_size(
        "The embedding table", 4 * table.shape[0] * table.shape[1], limits.EMBEDDING_BYTES
    )
    output = next((tensor for tensor in tensors if _OUTPUT.search(tensor.name)), None)
    if "tied" in headers[0][1]:
        return Checkpoint(table, json.loads(headers[0][1]["tied"]))
    if output is None:
        return Checkpoint(table, bool(config.get("tie_word_embeddings", True)))
    return Checkpoint(table, output.opening() == table.opening())


def _local(path: Path) -> Checkpoint:
    folder = path if path.is_dir() else path.parent
    with reported_as(f"Can't read embeddings from {path}."):
        if path.is_dir() or path.name == _INDEX:
            files: list[File] = [folder / name for name in _shards(_json(folder / _INDEX))]
        else:
            files = [path]
        return _checkpoint(files, _json(folder / "config.json"))


def _on_this_machine(repo: Repo) -> Path | None:
    """The kept table, or a folder in the Hugging Face cache with every file that holds it."""
    if table := next(filter(Path.is_file, _cached(repo)), None):
        return table
    if (commit := hub_cache.known_commit(repo.id, repo.revision)) is None:
        return None
    folder = hub_cache.snapshot_folder(repo.id, commit) / repo.inside
    with reported_as(f"{repo.id}'s {_INDEX} is damaged."):
        shards = _shards(_json(folder / _INDEX))
    return folder if all((folder / name).is_file() for name in shards) else None


def find_checkpoint(source: Repo | Path) -> Checkpoint:
    """Read a checkpoint's headers alone. From the Hub, that is a few kilobytes."""
    if isinstance(source, Path):
        return _local(source)
    if local := _on_this_machine(source):
        return _local(local)
    files = RepoFiles(source)
    with reported_as(f"Can't read embeddings from {source.id}."):
        shards = _shards(_json(files.path(_INDEX)))
        if not set(shards) <= set(files.names()):
            raise TokvizError(
                files.shortfall
                or f"{source.id} has no safetensors weights, and tokviz reads no others."
            )
        return _checkpoint([(files, name) for name in shards], _json(files.path("config.json")))


def is_downloaded(source: Repo | Path) -> bool:
    return isinstance(source, Path) or _on_this_machine(source) is not None
