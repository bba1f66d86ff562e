"""What an extended and a pruned tokenizer share: a folder of files, saved apart from the source."""

import os
from dataclasses import dataclass
from pathlib import Path

from tokviz.analysis.adapting.settings_files import COPIED, WITH_IDS
from tokviz.analysis.training import saving
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.loading import load_files
from tokviz.result import ResultRows
from tokviz.sources.model_files import TEMPLATE_FOLDER
from tokviz.sources.settings import TEMPLATE


def loaded(name: str, files: dict[str, bytes]) -> Tokenizer:
    found = load_files(files)
    return Tokenizer(name, found.engine, found.origin)


def _templates_in(folder: Path) -> list[str]:
    named = folder.glob(f"{TEMPLATE_FOLDER}/*.jinja")
    return [TEMPLATE, *COPIED, *(path.relative_to(folder).as_posix() for path in named)]


def check_target(path: str | os.PathLike[str], source: Tokenizer, overwrite: bool) -> None:
    folder, origin = Path(path), source.origin
    if folder.suffix in (".json", ".model") and not saving.names_a_folder(path):
        raise TokvizError(
            f"{path} names a file, and this tokenizer is saved with its settings. Name a folder, "
            f"such as {folder.with_suffix('')}/."
        )
    # The source's files may be links, and the folder may hold what they lead to.
    files = [origin.path, *([*origin.folder.iterdir()] if origin.folder else [])]
    homes = [p.parent for file in files if file and file.is_file() for p in (file, file.resolve())]
    if origin.source == "a transformers object" and Path(source.name).is_dir():
        homes.append(Path(source.name))  # It is named after the folder that it was loaded from.
    if folder.is_dir() and any(map(folder.samefile, homes)):
        raise TokvizError(
            f"{folder} holds {source.name}'s own files, which are never changed. Choose another "
            "folder."
        )
    saving.check_free(f"{folder}/", overwrite, [*WITH_IDS, *_templates_in(folder)])


@dataclass(frozen=True, eq=False, repr=False)
class Adapted:
    tokenizer: Tokenizer
    source: Tokenizer
    files: dict[str, bytes]
    # For each built-in sample, its tokens before and after, and the share that changed.
    other_text: ResultRows
    notes: list[str]

    def folder_files(self) -> dict[str, bytes]:
        """By name, the files of a folder that `AutoTokenizer.from_pretrained` loads."""
        return dict(self.files)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the tokenizer, its settings and the map of IDs. Never into the source's folder."""
        check_target(folder, self.source, overwrite)
        saving.write_folder(Path(folder), self.files, _templates_in(Path(folder)))
