"""A trained tokenizer as a file, or as a folder that transformers loads."""

import io
import json
import os
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tokviz.analysis.training.recipe import Recipe, suffix
from tokviz.errors import Remedy, TokvizError
from tokviz.sources.download import atomic_file
from tokviz.sources.settings import CONFIG

PIPELINE, _SENTENCEPIECE = "tokenizer.json", "tokenizer.model"
# Beside an extended tokenizer, each new ID's old IDs. Beside a pruned one, each old ID's new ID.
OLD_IDS, NEW_IDS = "old_ids.json", "new_ids.json"
# This class takes tokenizer.json as it stands, in transformers 4 and 5.
PLAIN_CLASS = "PreTrainedTokenizerFast"
# A folder may have these from another tokenizer, and any of them would be read with the new one.
_REPLACED = (
    *(PIPELINE, _SENTENCEPIECE, CONFIG, OLD_IDS, NEW_IDS),
    *("special_tokens_map.json", "added_tokens.json", "vocab.json", "merges.txt", "vocab.txt"),
)
# The first of these spellings that the tokenizer has fills the role.
_ROLES = {
    "bos_token": ("<s>", "<bos>", "[BOS]", "<|begin_of_text|>", "<|startoftext|>"),
    "eos_token": ("</s>", "<eos>", "[EOS]", "<|end_of_text|>", "<|endoftext|>"),
    "pad_token": ("<pad>", "[PAD]", "<|pad|>"),
    "cls_token": ("[CLS]", "<cls>"),
    "sep_token": ("[SEP]", "<sep>"),
    "mask_token": ("[MASK]", "<mask>"),
}


def json_file(value: Any) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False).encode()


def settings_file(recipe: Recipe) -> bytes:
    roles = {"unk_token": recipe.unknown_token} if recipe.unknown_token else {}
    for role, spellings in _ROLES.items():
        if found := [spelling for spelling in spellings if spelling in recipe.special_tokens]:
            roles[role] = found[0]
    settings = {
        "tokenizer_class": PLAIN_CLASS,
        "clean_up_tokenization_spaces": False,
        **roles,
        "additional_special_tokens": [t for t in recipe.special_tokens if t not in roles.values()],
    }
    return json_file(settings)


def folder_files(recipe: Recipe, file: bytes) -> dict[str, bytes]:
    if recipe.algorithm != "sentencepiece":
        return {PIPELINE: file, CONFIG: settings_file(recipe)}
    from tokviz.analysis.training.with_sentencepiece import as_tokenizer_json

    return {PIPELINE: as_tokenizer_json(file), _SENTENCEPIECE: file, CONFIG: settings_file(recipe)}


def names_a_folder(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).endswith(("/", os.sep)) or Path(path).is_dir()


def check_free(path: str | os.PathLike[str], overwrite: bool, also: Iterable[str] = ()) -> None:
    """Refuse a place where saving would replace a tokenizer, or `also` files of these names."""
    target, is_folder = Path(path), names_a_folder(path)
    if is_folder and target.exists() and not target.is_dir():
        raise TokvizError(f"{target} is a file, so no folder can have its name. Choose another.")
    places = [target / name for name in (*_REPLACED, *also)] if is_folder else [target]
    if (taken := [*filter(os.path.lexists, places)]) and not overwrite:
        others = ", ".join(place.name for place in taken[1:])
        raise TokvizError(
            f"{taken[0]} already exists{others and f', with {others}'}. Choose another name.",
            Remedy("To replace or remove them all" if others else "To replace it", "overwrite"),
        )


def notes_on_name(path: str, algorithm: str) -> list[str]:
    """tokviz reads a file by its content, and other programs go by its name."""
    own, given = suffix(algorithm), Path(path).suffix.lower()
    if given == own or given not in (".json", ".model") or names_a_folder(path):
        return []
    held = "a SentencePiece .model" if own == ".model" else "a tokenizer.json"
    return [
        f"{path} will hold {held}, despite its name. End the name in {own}, or in / for a folder "
        "that transformers loads."
    ]


def write_file(path: Path, content: bytes) -> None:
    with atomic_file(path, "Choose another place.") as file:
        file.write(content)


def write_folder(folder: Path, files: Mapping[str, bytes], stale: Iterable[str] = ()) -> None:
    for name, content in files.items():
        write_file(folder / name, content)
    for name in (*_REPLACED, *stale):
        if name not in files:
            (folder / name).unlink(missing_ok=True)


def zipped(folder: str, files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(f"{folder}/{name}", content)
    return buffer.getvalue()
