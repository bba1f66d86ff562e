"""`load`: join a name, path or object to its files and its engine."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from tokviz import limits
from tokviz.core.encoder import derived
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines import formats
from tokviz.errors import TokvizError
from tokviz.loading import kept
from tokviz.loading.archives import unzipped
from tokviz.loading.reading import read_entry, read_model
from tokviz.progress import Progress
from tokviz.sources import catalog_files, hub, ollama
from tokviz.sources.catalog import DEFAULT, CatalogEntry, entries, unknown_name
from tokviz.sources.folders import (
    choose_file,
    has_usual_name,
    local_names,
    may_be_tokenizer,
    models_folder,
)
from tokviz.sources.hub import Repo, RepoFiles
from tokviz.sources.model_files import HeldFiles, ModelFiles, files_beside, files_in
from tokviz.sources.names import resolve, tokenizer_for
from tokviz.sources.origin import Origin
from tokviz.sources.settings import CONFIG, SETTINGS_FILES, Settings

# Where Diffusers and others keep a model's tokenizer.
_SUBFOLDER = "tokenizer"


class LiveTokenizer(Protocol):
    """A tokenizer from tiktoken, sentencepiece, tokenizers or transformers."""

    def decode(self, ids: Any, /) -> Any: ...


# Whatever `load` takes.
TokenizerLike = Tokenizer | str | os.PathLike[str] | LiveTokenizer


def load(
    source: TokenizerLike = DEFAULT, *, pattern: str | None = None, progress: Progress | None = None
) -> Tokenizer:
    """Load a catalog, model, Ollama or Hub name, a file, a folder, or another library's tokenizer.

    `pattern` says how a tiktoken rank file that isn't in the catalog splits text. `progress` is
    called with the bytes received and expected during a download.
    """
    if isinstance(source, Tokenizer):
        return source
    if not isinstance(source, str | os.PathLike):
        return _adopt(source)
    if path := _as_path(source):
        return _load_path(path.name or os.fspath(source), path, pattern)
    return load_named(os.fspath(source), pattern=pattern, progress=progress)


def _as_path(source: str | os.PathLike[str]) -> Path | None:
    """None for a name."""
    name, path = os.fspath(source), Path(os.path.expanduser(source))  # noqa: PTH111 (never raises)
    # A catalog name means the same in every folder. Any other name yields to a file.
    is_name = isinstance(source, str)
    if not (is_name and name in entries()) and name and os.path.lexists(path):
        return path
    is_in_repo = (repo := Repo.parse(name)) and repo.inside and not os.path.lexists(path.parts[0])
    has_suffix = path.suffix in (".json", ".model", ".gguf") and not is_in_repo
    looks_like_path = name.startswith((".", "/", "~")) or has_suffix
    if not is_name or (looks_like_path and name not in local_names()):
        raise TokvizError(f"There is no file or folder at {name}.")
    return None


def _named_as_asked(tokenizer: Tokenizer) -> Tokenizer:
    model = tokenizer.origin.model
    return Tokenizer(model, tokenizer.engine, tokenizer.origin) if model else tokenizer


def load_all(sources: TokenizerLike | Iterable[TokenizerLike]) -> list[Tokenizer]:
    """One tokenizer or several, each under a name of its own, since results are keyed by name."""
    if isinstance(sources, str) or not isinstance(sources, Iterable):
        sources = [sources]
    loaded = list(map(load, sources))
    if not loaded:
        raise TokvizError("Name at least one tokenizer.")
    shared = [tokenizer.name for tokenizer in loaded]
    loaded = [derived(t, _named_as_asked) if shared.count(t.name) > 1 else t for t in loaded]
    names, places = [t.name for t in loaded], [t.origin.source for t in loaded]
    for index, tokenizer in enumerate(loaded):
        if names.count(tokenizer.name) > 1:
            is_unique = places.count(places[index]) == 1
            name = places[index] if is_unique else f"{tokenizer.name} ({index + 1})"
            loaded[index] = Tokenizer(name, tokenizer.engine, tokenizer.origin)
    return loaded


def own_names() -> list[str]:
    """What this machine has besides the catalog: the models folder's names, then Ollama's."""
    return list(dict.fromkeys([*local_names(), *ollama.models()]))


def needs_outside_download(name: str) -> bool:
    """Whether `load_named` would download something that isn't in the catalog."""
    found = resolve(name)
    return isinstance(found, Repo) and not found.is_on_this_machine


def load_named(
    name: str, *, pattern: str | None = None, progress: Progress | None = None
) -> Tokenizer:
    """Load from the catalog, the models folder, Ollama or the Hub. The name is never a path."""
    match resolve(name):
        case Path() as path:
            return _load_path(name, path, pattern)
        case CatalogEntry() as entry:
            return _for_model(_load_entry(entry, progress), name.strip().lower())
        case Repo() as repo:
            return _load_repo(name, repo, pattern, progress)
        case ollama.Model(full_name, Path() as path):
            return _load_path(full_name, path, pattern, notes=(ollama.TEMPLATE_NOTE,))
        case ollama.Model(full_name, dict(paths)):
            return _load_layers(full_name, paths, pattern)
    if limits.serves_strangers and ("/" in name or ":" in name):
        raise TokvizError(
            f"This server has no tokenizer called {name!r}, and downloads none. Choose one from "
            "the list, or upload its file."
        )
    error = ollama.why_not_found(name)
    if error and (published := tokenizer_for(name)):
        raise TokvizError(f"{error.problem} Its publisher's tokenizer is {published}.")
    raise error or unknown_name(name, own_names())


def fetch(name: str, *, progress: Progress | None = None) -> Tokenizer:
    """Load by name, with all that chats and batches need to work offline afterwards.

    A Hub repository is brought up to its newest commit, and damaged files are replaced.
    """
    found = None if _as_path(name) else resolve(name)
    if isinstance(found, Repo):
        try:
            hub.update(found, progress=progress)
        except TokvizError as error:
            raise TokvizError(f"Can't fetch {name}. {error.problem}") from error
    tokenizer = load(name, progress=progress)
    if isinstance(found, CatalogEntry) and isinstance(
        files := tokenizer.origin.settings.files, RepoFiles
    ):
        try:
            files = RepoFiles(files.repo)  # The Hub is asked again, even if it has just failed.
            if files.shortfall:
                raise TokvizError(files.shortfall)
            files.fetch_settings()
        except TokvizError as error:
            raise TokvizError(
                f"{name} counts offline, but its chat template and other settings are missing. "
                f"{error.problem}"
            ) from error
    return tokenizer


def load_files(contents: Mapping[str, bytes], *, pattern: str | None = None) -> Tokenizer:
    """Load a tokenizer from a model's files in memory, by file name. Nothing is cached.

    A GGUF file may be cut anywhere after its header. A ZIP file stands for the files in it.
    """
    contents = unzipped(contents)
    names = list(contents)
    merges = next((name for name in names if formats.is_merges(contents[name])), None)
    is_settings = (*SETTINGS_FILES, ".jinja")
    others = [name for name in names if name != merges and not name.endswith(is_settings)]
    file = choose_file(others, "The upload")
    if file is None and len(others) > 1:
        raise TokvizError(f"The upload could mean any of {', '.join(others[:8])}. Choose one file.")
    file = file or next(iter(others), merges)
    files = HeldFiles(contents, merges)
    tokenizer = read_model(file or "The upload", files, file, Origin("uploaded"), pattern)
    used = tokenizer.origin.settings.files_used
    if unused := [name for name in others if name not in used]:
        notes = (*tokenizer.origin.notes, f"The tokens come from {file}, not {', '.join(unused)}.")
        tokenizer.origin = replace(tokenizer.origin, notes=notes)
    return tokenizer


def _adopt(live: Any) -> Tokenizer:
    engine = formats.adopt_engine(live)
    # What a transformers tokenizer holds beyond its vocabulary.
    held = ("chat_template", "padding_side", "truncation_side", "model_max_length")
    config = {name: getattr(live, name) for name in held if hasattr(live, name)}
    if config:
        roles = ("bos", "eos", "unk", "pad")
        config |= {f"{role}_token": None for role in roles} | live.special_tokens_map
    files = {CONFIG: json.dumps(config, default=str).encode()} if config else {}
    settings = Settings(HeldFiles(files))
    settings.stored = engine.stored_settings()
    origin = Origin(f"a {type(live).__module__.partition('.')[0]} object", settings=settings)
    name = getattr(live, "name", None) or getattr(live, "name_or_path", None)
    return Tokenizer(name or type(live).__name__, engine, origin)


def _read_once(
    name: str, files: ModelFiles, file: str | None, origin: Origin, pattern: str | None
) -> Tokenizer:
    key = name, files.state(), file, origin, pattern
    return kept.once(key, partial(read_model, name, files, file, origin, pattern))


def _load_entry(entry: CatalogEntry, progress: Progress | None) -> Tokenizer:
    path = catalog_files.fetch(entry, progress)
    repo = Repo(entry.repo, entry.revision) if entry.repo and not entry.borrowed else None
    # On a closed network, a subfolder of the models folder takes the place of the repository.
    folder = path.parent if repo and path.parent.parent == models_folder() else None
    if folder and (folder / CONFIG).is_file():
        files = files_in(folder)
    else:
        files = RepoFiles(repo) if repo else ModelFiles()
    settings = Settings(files, entry.settings or None)
    origin = Origin(entry.source, entry.sha256, entry, repo, folder, path, settings)
    return kept.once((origin, files.state()), partial(read_entry, entry, origin))


def _for_model(tokenizer: Tokenizer, name: str) -> Tokenizer:
    """The same engine, which remembers a model's name."""
    if name == tokenizer.name:
        return tokenizer
    origin = replace(tokenizer.origin, model=name)
    renamed = partial(Tokenizer, tokenizer.name, tokenizer.engine, origin)
    return kept.once((tokenizer, name), renamed, is_quick=True)


def _has_own_tokenizer(files: ModelFiles) -> bool:
    return any(map(has_usual_name, files.names()))


def _load_path(
    name: str, path: Path, pattern: str | None, notes: tuple[str, ...] = ()
) -> Tokenizer:
    try:
        path = path.absolute()
        folder: Path | None
        if path.is_dir():
            files = files_in(path)
            if (path / _SUBFOLDER).is_dir() and not _has_own_tokenizer(files):
                path, files = path / _SUBFOLDER, files_in(path / _SUBFOLDER)
            folder, file = path, choose_file(files.names(), name)
        else:
            if path.name == "merges.txt" and path.with_name("vocab.json").exists():
                path = path.with_name("vocab.json")
            if not path.is_file():
                raise TokvizError(f"{path} is not an ordinary file.")
            (files, folder), file = files_beside(path), path.name
        source = folder / file if folder and file else path
        return _read_once(
            name, files, file, Origin(str(source), folder=folder, notes=notes), pattern
        )
    except OSError as error:
        raise TokvizError(f"Can't read {path}: {error.strerror}.") from error


def _load_layers(name: str, paths: dict[str, Path], pattern: str | None) -> Tokenizer:
    """One of Ollama's safetensors models. Ollama leaves chat_template.jinja out of them."""
    files, file = ModelFiles(paths), choose_file(list(paths), name)
    note = ollama.TEMPLATE_NOTE if Settings(files).chat_templates else ollama.NO_TEMPLATE_NOTE
    origin = Origin(str(paths[file]) if file else name, notes=(note,))
    return _read_once(name, files, file, origin, pattern)


def _load_repo(name: str, repo: Repo, pattern: str | None, progress: Progress | None) -> Tokenizer:
    files, file = RepoFiles(repo, progress), None
    try:
        # What this machine knows of the repository may be from before it had a tokenizer.
        if not any(may_be_tokenizer(Path(n)) or CONFIG in n for n in files.snapshot.names):
            files.look_again()
        folder, _, last = repo.inside.rpartition("/")
        if repo.inside in files.snapshot.names:
            files, file = files.within(folder), last
        elif not _has_own_tokenizer(files) and any(
            other.startswith(f"{_SUBFOLDER}/") for other in files.names()
        ):
            files = files.within(f"{repo.inside}/{_SUBFOLDER}".lstrip("/"))
        file = file or choose_file(files.names(), str(repo))
        if file is None and (files.shortfall or CONFIG not in files.names()):
            problem = files.shortfall or f"{repo} has no tokenizer file."
            raise TokvizError(
                f"{problem} You can also put its tokenizer in the models folder, {models_folder()}."
            )
        files.fetch_settings()
        pinned = files.pinned
        shortfall = f"Only the files that are downloaded were read. {files.shortfall}"
        origin = Origin(
            f"https://huggingface.co/{repo.id}/tree/{pinned.revision}/{pinned.inside}".rstrip("/"),
            repo=replace(pinned, inside=repo.inside if file != last else folder),
            notes=(shortfall,) if files.shortfall else (),
        )
        return _read_once(str(repo), files, file, origin, pattern)
    except formats.PatternNeededError:
        raise
    except TokvizError as error:
        raise TokvizError(f"Can't load {name}. {error.problem}", error.remedy) from error
    finally:
        files.progress = None  # Later downloads mustn't report to this call's progress bar.
