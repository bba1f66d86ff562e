"""`load`: join a name, path or object to its file and its engine."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

from tokviz import limits
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines import formats
from tokviz.engines.base import Engine
from tokviz.errors import TokvizError
from tokviz.progress import Progress
from tokviz.sources import catalog_files
from tokviz.sources.catalog import DEFAULT, entries, find_entry, unknown_name
from tokviz.sources.folders import local_names, may_be_tokenizer, models_folder
from tokviz.sources.hub import TOKENIZER_FILES, Repo, RepoFiles
from tokviz.sources.model_files import HeldFiles, files_in
from tokviz.sources.origin import Origin
from tokviz.sources.settings import Settings


class LiveTokenizer(Protocol):
    """A tokenizer from tiktoken, sentencepiece, tokenizers or transformers."""

    def decode(self, ids: Any, /) -> Any: ...


# Whatever `load` takes.
TokenizerLike = Tokenizer | str | os.PathLike[str] | LiveTokenizer


def load(
    source: TokenizerLike = DEFAULT, *, pattern: str | None = None, progress: Progress | None = None
) -> Tokenizer:
    """Load a catalog name, model name, Hub ID, file, folder, or another library's tokenizer.

    `pattern` says how a tiktoken rank file that isn't in the catalog splits text. `progress` is
    called with the bytes received and expected during a download.
    """
    if isinstance(source, Tokenizer):
        return source
    if not isinstance(source, str | os.PathLike):
        return _adopt(source)
    name, path = os.fspath(source), Path(os.path.expanduser(source))  # noqa: PTH111 (never raises)
    # A catalog name means the same in every folder. Any other name yields to a file.
    is_name = isinstance(source, str)
    if not (is_name and name in entries()) and name and os.path.lexists(path):
        return _load_path(path.name or name, path, pattern)
    looks_like_path = name.startswith((".", "/", "~")) or path.suffix in (".json", ".model")
    if not is_name or (looks_like_path and name not in local_names()):
        raise TokvizError(f"There is no file or folder at {name}.")
    return load_named(name, pattern=pattern, progress=progress)


def load_all(sources: TokenizerLike | Iterable[TokenizerLike]) -> list[Tokenizer]:
    """One tokenizer or several, each under a name of its own, since results are keyed by name."""
    if isinstance(sources, str) or not isinstance(sources, Iterable):
        sources = [sources]
    loaded = list(map(load, sources))
    if not loaded:
        raise TokvizError("Name at least one tokenizer.")
    names, places = [t.name for t in loaded], [t.origin.source for t in loaded]
    for index, tokenizer in enumerate(loaded):
        if names.count(tokenizer.name) > 1:
            is_unique = places.count(places[index]) == 1
            name = places[index] if is_unique else f"{tokenizer.name} ({index + 1})"
            loaded[index] = Tokenizer(name, tokenizer.engine, tokenizer.origin)
    return loaded


def load_named(
    name: str, *, pattern: str | None = None, progress: Progress | None = None
) -> Tokenizer:
    """Load from the catalog, the models folder or the Hub. The name is never read as a path."""
    if name not in entries() and name in local_names():
        return _load_path(name, models_folder() / name, pattern)
    if entry := find_entry(name):
        path = catalog_files.fetch(entry, progress)
        repo = Repo(entry.repo, entry.revision) if entry.repo and not entry.borrowed else None
        folder = path.parent if repo and path.parent != models_folder() else None
        settings = Settings(RepoFiles(repo) if repo else None, entry.settings or None)
        origin = Origin(entry.source, entry.sha256, entry, repo, folder, path, settings)
        return _read(entry.name, path, origin, None)
    if repo := Repo.parse(name.strip().removeprefix("https://huggingface.co/")):
        try:
            folder = repo.fetch_tokenizer(progress)
        except TokvizError as error:
            way_out = f"Or put its tokenizer.json in the models folder, {models_folder()}."
            raise TokvizError(f"Can't load {name}. {error} {way_out}") from error
        try:
            return _load_path(repo.id, folder, pattern, repo)
        except formats.PatternNeededError:
            raise
        except TokvizError as error:
            repo.discard_tokenizer()
            raise TokvizError(f"Can't load {name}. {error}") from error
    raise unknown_name(name, local_names())


def load_files(contents: Mapping[str, bytes], *, pattern: str | None = None) -> Tokenizer:
    """Load a tokenizer from files held in memory, by file name. Nothing is cached or written."""
    merges = next((data for data in contents.values() if formats.is_merges(data)), None)
    others = [name for name, data in contents.items() if data is not merges] or list(contents)
    likely = [name for name in others if may_be_tokenizer(Path(name))] or others
    name = _choose(likely, "The upload")
    data = contents[name]
    limits.check_size(name, len(data), limits.TOKENIZER_FILE_BYTES)
    origin = Origin(
        "uploaded", hashlib.sha256(data).hexdigest(), settings=Settings(HeldFiles(contents))
    )
    return Tokenizer(name, _engine(name, data, merges, origin, pattern), origin)


def _adopt(live: Any) -> Tokenizer:
    name = getattr(live, "name", None) or getattr(live, "name_or_path", None)
    # What a transformers tokenizer holds beyond its tokenizer.json.
    settings = {
        "chat_template": getattr(live, "chat_template", None),
        **getattr(live, "special_tokens_map", {}),
    }
    companions = {"tokenizer_config.json": json.dumps(settings, default=str).encode()}
    origin = Origin(
        f"a {type(live).__module__.partition('.')[0]} object",
        settings=Settings(HeldFiles(companions)),
    )
    return Tokenizer(name or type(live).__name__, formats.adopt_engine(live), origin)


def _choose(names: list[str], where: str) -> str:
    for preferred in TOKENIZER_FILES:
        if preferred in names:
            return preferred
    if len(names) > 1:
        raise TokvizError(f"{where} could mean any of {', '.join(names[:8])}. Choose one file.")
    if not names:
        raise TokvizError(f"{where} holds no tokenizer. tokviz reads {formats.FORMATS}.")
    return names[0]


def _load_path(name: str, path: Path, pattern: str | None, repo: Repo | None = None) -> Tokenizer:
    try:
        folder = None
        if path.is_dir():
            folder = path
            candidates = [file.name for file in sorted(path.iterdir()) if may_be_tokenizer(file)]
            path = folder / _choose(candidates, name)
        elif path.name == "merges.txt" and path.with_name("vocab.json").exists():
            path = path.with_name("vocab.json")
        if not path.is_file():
            raise TokvizError(f"{path} is not an ordinary file.")
        limits.check_size(path.name, path.stat().st_size, limits.TOKENIZER_FILE_BYTES)
        path = path.absolute()
        source = f"https://huggingface.co/{repo.id}" if repo else str(path)
        origin = Origin(
            source,
            catalog_files.sha256_of(path),
            None,
            repo,
            path.parent,
            path,
            Settings(RepoFiles(repo) if repo else files_in(path.parent)),
        )
        if folder and path.name not in TOKENIZER_FILES[:2] and _names_its_class(folder):
            return Tokenizer(name, formats.read_with_transformers(name, folder), origin)
        if path.name not in TOKENIZER_FILES:
            origin = replace(
                origin, folder=None, settings=Settings()
            )  # Its neighbours needn't be the same model's.
        return _read(name, path, origin, pattern, _merges_beside(path))
    except OSError as error:
        raise TokvizError(f"Can't read {path}: {error.strerror}.") from error


def _names_its_class(folder: Path) -> bool:
    settings = [folder / "config.json", folder / "tokenizer_config.json"]
    contents = b"".join(path.read_bytes() for path in settings if path.is_file())
    return b'"model_type"' in contents or b'"tokenizer_class"' in contents


def _merges_beside(path: Path) -> bytes | None:
    if not path.name.endswith(("vocab.json", "encoder.json")):
        return None
    names = (path.name.replace("vocab.json", "merges.txt"), "merges.txt", "vocab.bpe")
    found = [path.with_name(name) for name in names if name != path.name]
    return next((merges.read_bytes() for merges in found if merges.is_file()), None)


@lru_cache(maxsize=16)
def _read(
    name: str, path: Path, origin: Origin, pattern: str | None, merges: bytes | None = None
) -> Tokenizer:
    """Cached. The origin holds the file's hash, so a changed file is read again."""
    return Tokenizer(name, _engine(path.name, path.read_bytes(), merges, origin, pattern), origin)


def _engine(
    name: str, data: bytes, merges: bytes | None, origin: Origin, pattern: str | None
) -> Engine:
    known = origin.known_entry
    ranks = formats.RankSettings(pattern) if pattern is not None else None
    if known and known.pattern:
        ranks = formats.RankSettings(pattern or known.pattern, known.special_ids(), known.bos)
    engine = formats.read_engine(name, data, merges, ranks)
    origin.settings.vocabulary_files = [name]
    origin.settings.stored = engine.stored_settings() | (known.settings if known else {})
    return engine
