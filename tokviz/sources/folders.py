"""Where tokviz keeps downloads, and where it looks for the user's own tokenizers."""

import os
from pathlib import Path

from tokviz import limits

_SUFFIXES = {".model", ".spm", ".json", ".txt", ".tiktoken", ".v1", ".v2", ".v3", ".v7"}
_NOT_TOKENIZERS = ("config.json", "merges.txt", "special_tokens_map.json", "added_tokens.json")


def models_folder() -> Path:
    if configured := os.environ.get("TOKVIZ_MODELS"):
        return Path(configured).expanduser()
    if Path("models").is_dir():
        return Path("models").absolute()
    import platformdirs

    return platformdirs.user_data_path("tokviz", appauthor=False) / "models"


def cache_folder() -> Path:
    if configured := os.environ.get("TOKVIZ_CACHE"):
        return Path(configured).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("tokviz", appauthor=False)


def model_files() -> list[Path]:
    """The files in the models folder and its subfolders that are small enough to be tokenizers."""
    folder = models_folder()
    return [
        path
        for path in sorted([*folder.glob("*"), *folder.glob("*/*")])
        if os.access(path, os.R_OK)
        and path.is_file()
        and path.stat().st_size <= limits.TOKENIZER_FILE_BYTES
    ]


def may_be_tokenizer(path: Path) -> bool:
    """Judged by name alone, which is enough to choose what to offer or to try first."""
    return (
        path.suffix.lower() in _SUFFIXES
        and not path.name.startswith(".")
        and not path.name.endswith(_NOT_TOKENIZERS)
    )


def local_names() -> list[str]:
    """The files and subfolders of the models folder that `load` can be given by name."""
    folder = models_folder()
    names = (path.relative_to(folder).parts[0] for path in model_files() if may_be_tokenizer(path))
    return [name for name in dict.fromkeys(names) if not name.startswith(".")]
