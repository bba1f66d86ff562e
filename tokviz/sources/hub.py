"""A Hugging Face Hub repository: its name, and its files at one commit."""

import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from tokviz.errors import TokvizError
from tokviz.progress import Progress
from tokviz.sources import hub_cache, hub_client
from tokviz.sources.catalog import owner_of
from tokviz.sources.download import atomic_file
from tokviz.sources.folders import TOKENIZER_FILES
from tokviz.sources.model_files import CHUNK_BYTES, TEMPLATE_FOLDER, ModelFiles
from tokviz.sources.settings import CONFIG, SETTINGS_FILES, TEMPLATE

_SITE = re.compile(r"(https?://)?(www\.)?(huggingface|hf)\.co/")
_ID = r"(?P<id>\w[\w.-]{0,95}/\w[\w.-]{0,95})"
_WORD = r"\w[\w.+-]{0,199}"
_INSIDE = rf"(?P<inside>(/{_WORD}){{0,8}})/?"
_ADDRESS = rf"{_ID}/(tree|blob|resolve|raw|commit)/(?P<revision>refs/\w+/{_WORD}|{_WORD}){_INSIDE}"
_NAME = rf"{_ID}{_INSIDE}(@(?P<revision>{_WORD}(/{_WORD}){{0,8}}))?"
_ASK_AGAIN_SECONDS = 60


@dataclass(frozen=True)
class Repo:
    id: str
    revision: str = "main"
    # A folder or file inside it.
    inside: str = ""

    @classmethod
    def parse(cls, name: str) -> "Repo | None":
        """From `owner/name`, then `/folder` and `@revision` if need be, or from an address."""
        name = name.strip()
        if site := _SITE.match(name):
            name = unquote(re.split("[?#]", name[site.end() :])[0])
        first = re.split("[/@]", name)[0]
        if (owner := owner_of(first)) and not re.match(r"[^/@]+/(?!tree/|blob/|$)", name):
            found = cls.parse(f"{owner}/{name}")
            # transformers keeps a model under the name that it was asked for.
            is_cached = found is not None and hub_cache.known_commit(first, found.revision)
            return replace(found, id=first) if found and is_cached else found
        match = re.fullmatch(_ADDRESS, name, re.ASCII) or re.fullmatch(_NAME, name, re.ASCII)
        if not match or ".." in name or re.search(r"--|(\.|-|\.git)$", match["id"]):
            return None
        return cls(match["id"], match["revision"] or "main", match["inside"].strip("/"))

    def __str__(self) -> str:
        return f"{self.id}/{self.inside}" if self.inside else self.id

    @property
    def is_on_this_machine(self) -> bool:
        """Whether its tokenizer has been downloaded."""
        commit = hub_cache.known_commit(self.id, self.revision)
        names = [
            *hub_cache.snapshot_files(self.id, commit),
            *hub_cache.earlier_files(self.id, self.revision),
        ]
        if commit:
            parts = hub_cache.parts_folder(self.id, commit)
            names += [path.relative_to(parts).as_posix() for path in parts.rglob("*.gguf")]
        return any(
            name.startswith(self.inside) and name.endswith((*TOKENIZER_FILES, ".gguf"))
            for name in names
        )

    def file(self, filename: str) -> Path | None:
        """A small file, downloaded once. None if the repository doesn't have it."""
        files = RepoFiles(self)
        if (path := files.path(filename)) is None and files.shortfall:
            raise TokvizError(files.shortfall)
        return path


class Snapshot(NamedTuple):
    # None for files from tokviz's earlier cache, until the Hub can be asked about them.
    commit: str | None
    names: list[str]
    # Where the Hub can't be asked: the files at hand, and why.
    at_hand: dict[str, Path] | None = None
    shortfall: str = ""


def _move_over(repo: Repo, commit: str, names: list[str], progress: Progress | None) -> None:
    """Empty tokviz's earlier cache into the Hugging Face cache. A changed file is fetched anew."""
    earlier, is_unchanged = hub_cache.earlier_files(repo.id, repo.revision), True
    folder = hub_cache.parts_folder(repo.id, repo.revision)
    for name in filter(names.__contains__, earlier):
        target = hub_cache.snapshot_folder(repo.id, commit) / name
        if not hub_client.has_hash(earlier[name], hub_client.published_hash(repo.id, commit, name)):
            is_unchanged = False
            hub_client.fetch_file(repo.id, commit, name, progress)
        elif not target.exists():
            with atomic_file(target, "Set HF_HUB_CACHE to a folder with room.") as file:
                file.write(earlier[name].read_bytes())
    with suppress(OSError):
        table = folder / hub_cache.EMBEDDINGS
        if is_unchanged and table.exists():
            hub_cache.parts_folder(repo.id, commit).mkdir(parents=True, exist_ok=True)
            table.replace(hub_cache.parts_folder(repo.id, commit) / table.name)
        for path in earlier.values():
            path.unlink()
    shutil.rmtree(folder / ".absent", ignore_errors=True)


def _is_settings(name: str, folder: str) -> bool:
    name = name.removeprefix(f"{folder}/")
    return name in SETTINGS_FILES or name.startswith(f"{TEMPLATE_FOLDER}/")


def update(repo: Repo, revision: str | None = None, progress: Progress | None = None) -> Snapshot:
    """Ask the Hub for `revision`, by default the newest, with all that it needs to work offline."""
    earlier = hub_cache.earlier_files(repo.id, repo.revision)
    before = hub_cache.snapshot_files(repo.id, hub_cache.known_commit(repo.id, repo.revision))
    commit, names = hub_client.list_files(repo.id, revision or repo.revision)
    for name in names:
        is_wanted = _is_settings(name, repo.inside) or (
            name in before and name.endswith(TOKENIZER_FILES)
        )
        is_there = (hub_cache.snapshot_folder(repo.id, commit) / name).exists()
        # An update that the user asked for also checks the copies that are there.
        if is_wanted and name not in earlier and (revision is None or not is_there):
            hub_client.fetch_file(repo.id, commit, name, progress)
    _move_over(repo, commit, names, progress)
    hub_cache.remember(repo.id, repo.revision, commit, names)
    return Snapshot(commit, names)


def _find_snapshot(repo: Repo, progress: Progress | None) -> Snapshot:
    """The commit that this machine already has, and otherwise the newest."""
    commit = hub_cache.known_commit(repo.id, repo.revision)
    names, is_current = (commit and hub_cache.stored_listing(repo.id, commit)) or ([], False)
    if is_current:
        return Snapshot(commit, names)
    try:
        return update(repo, commit or repo.revision, progress)
    except TokvizError as error:
        if names:
            return Snapshot(commit, names)
        at_hand = hub_cache.snapshot_files(repo.id, commit)
        if earlier := hub_cache.earlier_files(repo.id, repo.revision):
            # Only files that are known to be of one commit are put together.
            at_hand, commit = (
                (at_hand | earlier, commit) if commit == repo.revision else (earlier, None)
            )
        is_complete = all(
            name in at_hand or hub_cache.is_known_absent(repo.id, commit, name)
            for name in (CONFIG, TEMPLATE)
        )
        has_tokenizer = any(name.endswith(TOKENIZER_FILES) for name in at_hand)
        shortfall = "" if is_complete and has_tokenizer else error.problem
        return Snapshot(commit, list(at_hand), at_hand, shortfall)


class RepoFiles(ModelFiles):
    """The files of one commit, each downloaded when it is first needed."""

    def __init__(self, repo: Repo, progress: Progress | None = None) -> None:
        self.repo, self.progress = repo, progress
        self._prefix = f"{repo.inside}/" if repo.inside else ""
        self._snapshot: Snapshot | None = None
        self._asked_at = 0.0

    def __reduce__(self) -> tuple[object, ...]:
        """Only the commit, so that use doesn't change a tokenizer's pickle."""
        return RepoFiles, (self.repo if self._is_pinned or not self._snapshot else self.pinned,)

    @property
    def snapshot(self) -> Snapshot:
        is_old = time.time() - self._asked_at > _ASK_AGAIN_SECONDS
        if self._snapshot is None or (self._snapshot.shortfall and is_old and self._is_pinned):
            self._snapshot, self._asked_at = _find_snapshot(self.repo, self.progress), time.time()
        return self._snapshot

    @property
    def _is_pinned(self) -> bool:
        return bool(hub_cache.COMMIT.fullmatch(self.repo.revision))

    @property
    def shortfall(self) -> str:
        return self.snapshot.shortfall

    @property
    def pinned(self) -> Repo:
        """The repository at this commit, so that its weights match its tokenizer."""
        return replace(self.repo, revision=self.snapshot.commit or self.repo.revision)

    def state(self) -> tuple[object, ...]:
        # The cache's folders are part of it, since the files are looked for there.
        places = hub_cache.storage(self.repo.id), hub_cache.parts_folder(self.repo.id, "")
        known = self._snapshot and (self._snapshot.commit, self._snapshot.shortfall)
        return self.repo, places, known, self._snapshot and len(self._snapshot.names)

    def within(self, folder: str) -> "RepoFiles":
        """The files of the same commit under `folder`, a path from the repository's root."""
        files = RepoFiles(replace(self.repo, inside=folder), self.progress)
        files._snapshot, files._asked_at = self.snapshot, self._asked_at
        return files

    def names(self) -> list[str]:
        names = self.snapshot.names
        return [name.removeprefix(self._prefix) for name in names if name.startswith(self._prefix)]

    def local_path(self, name: str) -> Path | None:
        """The whole file, if it has been downloaded."""
        commit, _, at_hand, _ = self.snapshot
        if at_hand is not None or commit is None:
            return (at_hand or {}).get(self._prefix + name)
        path = hub_cache.snapshot_folder(self.repo.id, commit) / (self._prefix + name)
        return path if path.is_file() else None

    def path(self, name: str) -> Path | None:
        if name not in self.names():
            return None
        return self.local_path(name) or hub_client.fetch_file(
            self.repo.id, self.pinned.revision, self._prefix + name, self.progress
        )

    def fetch_settings(self) -> None:
        """Download those that aren't on this machine, so that chats work offline too."""
        for name in self.names():
            if _is_settings(name, ""):
                self.path(name)

    def read_range(self, name: str, start: int, size: int, write: Callable[[bytes], object]) -> int:
        return hub_client.read_range(
            self.repo.id,
            self.pinned.revision,
            self._prefix + name,
            (start, size),
            write,
            self.progress,
        )

    def chunks(self, name: str) -> Iterator[bytes]:
        """What is downloaded of a large file is cached, so that it is fetched only once."""
        if self.local_path(name):
            yield from super().chunks(name)
            return
        kept = hub_cache.parts_folder(self.repo.id, self.pinned.revision) / (self._prefix + name)
        start = bytearray(kept.read_bytes() if kept.is_file() else b"")
        if start:
            yield bytes(start)
        while received := self.read_range(name, len(start), CHUNK_BYTES, start.extend):
            with atomic_file(kept) as file:
                file.write(start)
            yield bytes(start[-received:])

    def look_again(self) -> None:
        """Move on to the newest commit, if the Hub can be asked."""
        if not self.shortfall:
            self._snapshot = update(self.repo, progress=self.progress)
