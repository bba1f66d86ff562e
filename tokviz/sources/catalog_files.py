"""Find or fetch a built-in tokenizer's file, and check its hash."""

import hashlib
import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tokviz.errors import TokvizError
from tokviz.progress import Progress
from tokviz.sources.catalog import Entry, entries
from tokviz.sources.download import RefusedError, download
from tokviz.sources.folders import cache_folder, local_names, model_files, models_folder
from tokviz.sources.hub import Repo


def sha256_of(path: Path) -> str:
    status = path.stat()
    return _sha256_of(path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=256)
def _sha256_of(path: Path, size: int, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cached_path(entry: Entry) -> Path:
    return cache_folder() / entry.sha256 / Path(entry.file).name


def _candidates(entry: Entry) -> Iterator[Path]:
    if entry.package:
        from importlib import metadata

        for distribution in metadata.distributions(name=entry.package):
            yield Path(str(distribution.locate_file(entry.file)))
    yield _cached_path(entry)
    yield from model_files()
    if entry.repo and (shared := Repo(entry.repo, entry.revision).in_hub_cache(entry.file)):
        yield shared


def local_file(entry: Entry) -> Path | None:
    """The entry's file, if this machine has an intact copy."""
    for path in _candidates(entry):
        if (
            os.access(path, os.R_OK)
            and entry.size in (None, path.stat().st_size)
            and sha256_of(path) == entry.sha256
        ):
            return path
    return None


def fetch(entry: Entry, progress: Progress | None = None) -> Path:
    """The entry's file, downloaded if need be."""
    if found := local_file(entry):
        return found
    if entry.package:
        raise TokvizError(
            f"{entry.name} needs {entry.source}, which is missing or has changed. Run `pip "
            f"install --force-reinstall {entry.package}`."
        )
    target = _cached_path(entry)
    repo = Repo(entry.repo, entry.revision)
    url, headers = repo.request(entry.file) if entry.repo else (entry.url, {})
    try:
        download(url, target, sha256=entry.sha256, headers=headers, progress=progress)
    except TokvizError as error:
        gated = isinstance(error, RefusedError) and error.code == "GatedRepo"
        cause = repo.explain(error) if isinstance(error, RefusedError) and gated else error
        damaged = "The cached copy is damaged. " if os.access(target, os.F_OK) else ""
        raise TokvizError(
            f"{entry.name} isn't available. {damaged}{cause} To use it, put {entry.source} in the "
            f"models folder, {models_folder()}."
        ) from error
    return target


def listing() -> list[dict[str, Any]]:
    """The catalog and the models folder, and whether each entry loads with no network."""
    built_in = [
        {
            "name": entry.name,
            "label": entry.label,
            "offline": local_file(entry) is not None,
            "source": entry.package or entry.repo or urlsplit(entry.url).hostname,
        }
        for entry in entries().values()
    ]
    own = [
        {"name": name, "label": name, "offline": True, "source": "models folder"}
        for name in local_names()
    ]
    return [*built_in, *own]
