"""A model's files by name, wherever they are kept."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from tokviz import limits
from tokviz.errors import TokvizError

TEMPLATE_FOLDER = "additional_chat_templates"


class ModelFiles:
    """Files on this disk. Names have forward slashes."""

    # Why files may be missing from `names`, such as that the Hub can't be reached.
    shortfall = ""

    def __init__(self, paths: Mapping[str, Path] | None = None) -> None:
        self._paths = dict(paths or {})

    def names(self) -> list[str]:
        return list(self._paths)

    def path(self, name: str) -> Path | None:
        """Where the file is on this disk. None if there is no such file, or it is in memory."""
        return self._paths.get(name)

    def read(self, name: str) -> bytes | None:
        if (path := self.path(name)) is None:
            return None
        try:
            limits.check_size(name, path.stat().st_size, limits.TOKENIZER_FILE_BYTES)
            return path.read_bytes()
        except OSError as error:
            raise TokvizError(f"Can't read {path}: {error.strerror}.") from error


class HeldFiles(ModelFiles):
    """Files in memory: an upload, or what a live object would save."""

    def __init__(self, contents: Mapping[str, bytes]) -> None:
        super().__init__()
        self._contents = dict(contents)

    def names(self) -> list[str]:
        return list(self._contents)

    def read(self, name: str) -> bytes | None:
        if (data := self._contents.get(name)) is not None:
            limits.check_size(name, len(data), limits.TOKENIZER_FILE_BYTES)
        return data


def files_in(folder: Path) -> ModelFiles:
    """A folder's files, with the named templates and the settings of its modules."""
    nested: Iterable[Path] = [*folder.glob(f"{TEMPLATE_FOLDER}/*"), *folder.glob("[0-9]_*/*.json")]
    paths = sorted(path for path in [*folder.iterdir(), *nested] if path.is_file())
    return ModelFiles({path.relative_to(folder).as_posix(): path for path in paths})
