"""Files from Hugging Face Hub repositories."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from tokviz.errors import TokvizError
from tokviz.progress import Progress
from tokviz.sources.download import RefusedError, atomic_file, download
from tokviz.sources.folders import cache_folder
from tokviz.sources.model_files import ModelFiles
from tokviz.sources.settings import SETTINGS_FILES

_HUB_ID = re.compile(r"(\w[\w.-]{0,95}/\w[\w.-]{0,95})(?:@(\w[\w.-]{0,95}))?", re.ASCII)
# In order of preference. Each of the first two is complete on its own.
TOKENIZER_FILES = (
    *("tokenizer.json", "tekken.json", "tokenizer.model", "spiece.model"),
    *("sentencepiece.bpe.model", "spm.model", "vocab.json", "vocab.txt"),
)
_SETTINGS_FILES = (
    *("merges.txt", "config.json", "tokenizer_config.json"),
    *("special_tokens_map.json", "added_tokens.json"),
)


@dataclass(frozen=True)
class Repo:
    id: str
    revision: str = "main"

    @classmethod
    def parse(cls, name: str) -> "Repo | None":
        """From `owner/name` or `owner/name@revision`."""
        match = _HUB_ID.fullmatch(name)
        if not match or ".." in name or "--" in name or match[1].endswith((".", "-", ".git")):
            return None
        return cls(match[1], match[2] or "main")

    @property
    def folder(self) -> Path:
        return cache_folder() / "hub" / self.id.replace("/", "--") / self.revision

    def request(self, filename: str) -> tuple[str, dict[str, str]]:
        """The address of a file, and the headers that carry HF_TOKEN."""
        from huggingface_hub import constants, get_token, hf_hub_url

        # Not build_hf_headers, which makes a request of its own and describes this machine.
        token = None if constants.HF_HUB_DISABLE_IMPLICIT_TOKEN else get_token()
        url = hf_hub_url(self.id, filename, revision=self.revision)
        return url, {"Authorization": f"Bearer {token}"} if token else {}

    def in_hub_cache(self, filename: str) -> Path | None:
        """The file, if other Hugging Face libraries have already downloaded it."""
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(self.id, filename, revision=self.revision)
        return Path(found) if isinstance(found, str) else None

    def file(self, filename: str, progress: Progress | None = None) -> Path | None:
        """A small file, downloaded once. None if the repository doesn't have it."""
        target = self.folder / filename
        absent = self.folder / ".absent" / quote(filename, safe="")
        if target.exists() or absent.exists():
            return target if target.exists() else None
        if shared := self.in_hub_cache(filename):
            with atomic_file(target) as file:
                file.write(shared.read_bytes())
            return target
        url, headers = self.request(filename)
        try:
            download(url, target, headers=headers, progress=progress)
        except RefusedError as error:
            if error.status != 404 or error.code not in ("", "EntryNotFound"):
                raise self.explain(error) from error
            with atomic_file(absent):  # Remembered, so that the repo then works offline.
                return None
        return target

    def explain(self, error: RefusedError) -> TokvizError:
        if error.code == "GatedRepo":
            return TokvizError(
                f"{self.id} is gated. Accept its licence at https://huggingface.co/{self.id} "
                "and set HF_TOKEN."
            )
        if error.code == "RevisionNotFound":
            return TokvizError(f"{self.id} has no revision {self.revision!r}.")
        if error.status in (401, 403, 404):
            return TokvizError(
                f"The Hub has no repository {self.id} that you can read. Check the spelling, or "
                "set HF_TOKEN if it is private."
            )
        return error

    def fetch_tokenizer(self, progress: Progress | None = None) -> Path:
        """A folder that holds the repository's tokenizer."""
        found = next((name for name in TOKENIZER_FILES if self.file(name, progress)), None)
        if found is None:
            for marker in self.folder.glob(".absent/*"):  # It may be published later.
                marker.unlink(missing_ok=True)
            raise TokvizError(f"{self.id} has no tokenizer file. Check the spelling.")
        if found not in TOKENIZER_FILES[:2]:
            for name in _SETTINGS_FILES:
                self.file(name, progress)
        return self.folder

    def discard_tokenizer(self) -> None:
        """Forget files that turned out to be unusable, so that the next try fetches them again."""
        for name in (*TOKENIZER_FILES, *_SETTINGS_FILES):
            with suppress(OSError):
                (self.folder / name).unlink()


class RepoFiles(ModelFiles):
    def __init__(self, repo: Repo) -> None:
        self.repo = repo

    def names(self) -> list[str]:
        return [name for name in SETTINGS_FILES if self.repo.file(name)]

    def path(self, name: str) -> Path | None:
        return self.repo.file(name)
