"""The models that Ollama has on this disk."""

import json
import os
import platform
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from tokviz import limits
from tokviz.errors import TokvizError
from tokviz.sources.folders import TOKENIZER_FILES

TEMPLATE_NOTE = (
    "Ollama may write chats with a template of its own, which can differ from the one in this "
    "model's files."
)
NO_TEMPLATE_NOTE = (
    "Ollama keeps only this model's JSON files, and none has a chat template. For chats, load the "
    "original model's tokenizer."
)
_WEIGHTS = "application/vnd.ollama.image.model"
# A safetensors model has one of these layers for each of its JSON files.
_JSON = "application/vnd.ollama.image.json"
# Where both have a name, Ollama reads the first.
_LAYOUTS = ("manifests-v2", "manifests")
_IMPLIED = re.compile(r"^((registry\.ollama\.ai|ollama\.com)/)?(library/)?", re.IGNORECASE)


class Model(NamedTuple):
    # As `ollama list` shows it.
    name: str
    # A GGUF file, or the files of a safetensors model's tokenizer by their names.
    files: Path | dict[str, Path]


def _stores() -> list[Path]:
    if limits.serves_strangers:
        return []
    if configured := os.environ.get("OLLAMA_MODELS"):
        return [Path(configured).expanduser()]
    # The second is where the Linux service keeps them.
    return [Path("~/.ollama/models").expanduser(), Path("/usr/share/ollama/.ollama/models")]


def _manifests() -> dict[str, Path]:
    """Each name's manifest, which is at STORE/LAYOUT/host/owner/model/tag."""
    found: dict[str, Path] = {}
    for store in _stores():
        for layout in _LAYOUTS:
            with suppress(OSError):
                # Ollama passes over a link whose manifest an older version of it has deleted.
                for manifest in sorted(filter(Path.is_file, store.glob(f"{layout}/*/*/*/[!.]*"))):
                    host, owner, model, tag = manifest.parts[-4:]
                    name = _IMPLIED.sub("", f"{unquote(host)}/{owner}/{model}:{tag}")
                    found.setdefault(name, manifest)
    return found


def _blob(store: Path, layer: dict[str, Any]) -> Path:
    if not re.fullmatch("sha256[:-][0-9a-fA-F]{64}", layer["digest"]):
        raise ValueError("not a digest")
    blob = store / "blobs" / layer["digest"].replace(":", "-")
    blob.stat()  # Raises if it isn't pulled.
    return blob


def _variant(store: Path, listed: list[dict[str, Any]]) -> dict[str, Any]:
    """Of a tag's manifests for several runners, the pulled one that Ollama prefers here."""
    prefers_mlx = sys.platform == "darwin" and platform.machine() == "arm64"

    def rank(variant: dict[str, Any]) -> tuple[bool, bool]:
        runner = variant.get("runner", "").lower()
        return (runner == "mlx") != prefers_mlx, runner != "llamacpp"

    for variant in sorted(listed, key=rank):
        with suppress(FileNotFoundError):
            if "layers" not in variant:
                variant = json.loads(_blob(store, variant).read_bytes())
            _files(store, variant)
            return variant
    raise FileNotFoundError


def _files(store: Path, manifest: dict[str, Any]) -> Path | dict[str, Path]:
    """As `Model.files`, and empty if the manifest has no tokenizer."""
    layers = manifest["layers"] or []
    if weights := [layer for layer in layers if layer["mediaType"] == _WEIGHTS]:
        return _blob(store, weights[0])
    named = {layer.get("name", ""): layer for layer in layers if layer["mediaType"] == _JSON}
    # An image model keeps its text encoder's tokenizer in a folder.
    for folder in ("", "tokenizer/"):
        if any(folder + name in named for name in TOKENIZER_FILES):
            inside = (name for name in named if name.startswith(folder))
            return {name.removeprefix(folder): _blob(store, named[name]) for name in inside}
    return {}


def _read(name: str, path: Path) -> Model:
    store = path.parents[4]
    try:
        manifest = json.loads(path.read_bytes())
        if "manifests" in manifest:
            manifest = _variant(store, manifest["manifests"])
        files = _files(store, manifest)
    except FileNotFoundError as error:
        raise TokvizError(f"Ollama has only part of {name} on this disk. Pull it again.") from error
    except OSError as error:
        raise TokvizError(f"Can't read {error.filename}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise TokvizError(
            f"{path} is damaged, or in a form that tokviz doesn't know. Pull {name} again."
        ) from error
    if not files:
        why = "came with no tokenizer" if manifest["layers"] else "runs in Ollama's cloud"
        raise TokvizError(f"{name} {why}. Load the original model's tokenizer instead.")
    return Model(name, files)


def models() -> list[str]:
    """The names of those whose tokenizer is on this disk."""
    names = []
    for name, path in _manifests().items():
        with suppress(TokvizError):
            names.append(_read(name, path).name)
    return names


def _manifest_of(name: str) -> tuple[str, Path] | None:
    """As in Ollama, case is ignored, and the usual host, owner and tag may be left out."""
    wanted = _IMPLIED.sub("", name.strip()).lower()
    wanted += "" if ":" in wanted.rpartition("/")[2] else ":latest"
    return next((found for found in _manifests().items() if found[0].lower() == wanted), None)


def find(name: str) -> Model | None:
    with suppress(TokvizError):
        if found := _manifest_of(name):
            return _read(*found)
    return None


def why_not_found(name: str) -> TokvizError | None:
    """None for a name that doesn't seem meant for Ollama."""
    if found := _manifest_of(name):
        try:
            _read(*found)
        except TokvizError as error:
            return error
    if ":" in name and "://" not in name:
        return TokvizError(
            f"Ollama has no model {name!r} on this disk. Pull it, or set OLLAMA_MODELS to the "
            "folder that Ollama uses."
        )
    return None
