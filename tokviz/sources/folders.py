"""Where tokviz keeps downloads, and where it looks for the user's own tokenizers."""

import os
import re
from pathlib import Path

from tokviz import limits
from tokviz.errors import TokvizError

# The names that models give their tokenizer's file, in order of preference.
TOKENIZER_FILES = (
    *("tokenizer.json", "tekken.json", "tokenizer.model", "tiktoken.model", "spiece.model"),
    *("sentencepiece.bpe.model", "sentencepiece.model", "spm.model", "spm_char.model"),
    *("vocab.json", "vocab.txt"),
)
_SUFFIX = re.compile(r"\.(model|spm|json|txt|tiktoken|gguf|v\d+(m1)?)", re.IGNORECASE)
_NOT_TOKENIZERS = (
    *("config.json", "merges.txt", "special_tokens_map.json", "added_tokens.json"),
    *("chat_template.json", "index.json", "modules.json", "params.json", "requirements.txt"),
    # What transformers' Trainer leaves in a checkpoint.
    *("trainer_state.json", "_results.json"),
)
# Of a model in several GGUF files, only the first holds the vocabulary. A projector has none.
_GGUF_WITHOUT_VOCABULARY = re.compile(r"mmproj|imatrix|-(?!00001)\d{5}-of-\d{5}\.gguf")
_QUANTIZATION = re.compile(r"[-._/](ud-|i1-)?([it]?q\d|bf16|fp?16|fp?32|mxfp4)\w*|-\d{5}-of-\d{5}")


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


def _readable_files() -> list[Path]:
    folder = models_folder()
    paths = sorted([*folder.glob("*"), *folder.glob("*/*"), *folder.glob("*/tokenizer/*")])
    return [path for path in paths if os.access(path, os.R_OK) and path.is_file()]


def model_files() -> list[Path]:
    """The files in the models folder and its subfolders that are small enough to be tokenizers."""
    return [p for p in _readable_files() if p.stat().st_size <= limits.TOKENIZER_FILE_BYTES]


def may_be_tokenizer(path: Path) -> bool:
    """Judged by name alone, which is enough to choose what to offer or to try first."""
    return (
        bool(_SUFFIX.fullmatch(path.suffix))
        and not path.name.startswith(".")
        and not path.name.endswith(_NOT_TOKENIZERS)
        and not _GGUF_WITHOUT_VOCABULARY.search(path.name)
    )


def has_usual_name(name: str) -> bool:
    """Whether a file is named as a model's tokenizer is, so that its neighbours are the model's."""
    return name in TOKENIZER_FILES or name.startswith("tokenizer.model.") or name == "source.spm"


def choose_file(names: list[str], where: str) -> str | None:
    """The one among a model's files that holds its vocabulary."""
    likely = [name for name in names if may_be_tokenizer(Path(name))]
    versioned = [name for name in likely if name.startswith("tokenizer.model.")]
    for preferred in (*TOKENIZER_FILES, *versioned):
        if preferred in likely:
            return preferred
    # Quantizations of one model share its vocabulary.
    ggufs = [name for name in likely if name.lower().endswith(".gguf")]
    if len({_QUANTIZATION.sub("", Path(name).name.lower()) for name in ggufs}) == 1:
        return ggufs[0]
    likely = ggufs or [name for name in likely if "/" not in name]
    if len(likely) > 1:
        raise TokvizError(f"{where} could mean any of {', '.join(likely[:8])}. Choose one file.")
    return likely[0] if likely else None


def local_names() -> list[str]:
    """The files and subfolders of the models folder that `load` can be given by name."""
    folder = models_folder()
    paths = filter(may_be_tokenizer, _readable_files())
    names = (path.relative_to(folder).parts[0] for path in paths)
    return [name for name in dict.fromkeys(names) if not name.startswith(".")]
