"""The models that Ollama has on this disk."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

TEMPLATE_NOTE = (
    "Ollama may write chats with a template of its own, which can differ from the one in this "
    "model's file."
)
_WEIGHTS = "application/vnd.ollama.image.model"


def _stores() -> list[Path]:
    if configured := os.environ.get("OLLAMA_MODELS"):
        return [Path(configured).expanduser()]
    # The second is where the Linux service keeps them.
    return [Path("~/.ollama/models").expanduser(), Path("/usr/share/ollama/.ollama/models")]


def _weights(store: Path, manifest: Path) -> Path | None:
    """None for a model that runs in Ollama's cloud, or that isn't fully pulled."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        for layer in json.loads(manifest.read_bytes())["layers"]:
            if layer["mediaType"] == _WEIGHTS and re.fullmatch(r"sha256:\w{64}", layer["digest"]):
                blob = store / "blobs" / layer["digest"].replace(":", "-")
                return blob if blob.is_file() else None
    return None


def models() -> dict[str, Path]:
    """Each model's GGUF file, by the name that `ollama list` shows."""
    found: dict[str, Path] = {}
    for store in _stores():
        with suppress(OSError):
            for manifest in sorted(store.glob("manifests/*/*/*/*")):
                name = "/".join(manifest.parts[-4:-1])
                name = name.removeprefix("registry.ollama.ai/").removeprefix("library/")
                if weights := _weights(store, manifest):
                    found.setdefault(f"{name}:{manifest.name}", weights)
    return found


def find(name: str) -> tuple[str, Path] | None:
    """A model's full name and file. As in Ollama, case is ignored and the tag may be left out."""
    wanted = (name if ":" in name else f"{name}:latest").strip().lower()
    return next((model for model in models().items() if model[0].lower() == wanted), None)
