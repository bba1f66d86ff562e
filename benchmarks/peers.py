"""Other engines, ready to time."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import tokviz
from tokviz.engines.patterns import PATTERNS
from tokviz.engines.tiktoken.rank_files import read_ranks
from tokviz.errors import TokvizError
from tokviz.sources.catalog import entries
from tokviz.sources.catalog_files import fetch
from tokviz.sources.settings import CONFIG

NEW_TOKENIZERS = "1.0.1"
_INSTALLED = (
    *("fastokens", "ttok", "tiktoken", "sentencepiece", "tokenizers", "transformers"),
    *("semantic-text-splitter", "llama-models", "mistral-common", "streamlit"),
)


def versions() -> str:
    found = [f"{name} {metadata.version(name)}" for name in _INSTALLED]
    return ", ".join([*found, f"tokenizers {NEW_TOKENIZERS} apart"])


def file_of(name: str) -> Path:
    return fetch(entries()[name])


def new_fastokens(name: str) -> Any:
    """One that has met no text yet."""
    import fastokens

    path, entry = str(file_of(name)), entries()[name]
    if path.endswith(".json"):
        return fastokens.Tokenizer.from_file(path)
    return fastokens.Tokenizer.from_tiktoken(path, PATTERNS[entry.pattern], entry.special_ids())


def new_tiktoken(name: str) -> Any:
    import tiktoken

    entry, ranks = entries()[name], read_ranks(file_of(name).read_bytes())
    pattern, specials = PATTERNS[entry.pattern], entry.special_ids()
    return tiktoken.Encoding(name, pat_str=pattern, mergeable_ranks=ranks, special_tokens=specials)


def folder_of(name: str) -> Path:
    """Where transformers finds a catalog entry's tokenizer.json and its settings."""
    files = tokviz.load(name).origin.settings.files
    if not (files.path("tokenizer.json") and (config := files.path(CONFIG))):
        raise TokvizError(f"The settings of {name} can't be downloaded.")
    return config.parent


@cache
def scratch() -> Path:
    """A folder that is deleted when this process ends."""
    path = Path(tempfile.mkdtemp(prefix="tokviz-benchmarks-"))
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return path


@cache
def _new_tokenizers_environment() -> dict[str, str]:
    """transformers rules tokenizers 1.0 out, so it is installed in a folder of its own."""
    target = scratch() / "tokenizers"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", str(target)]
    if subprocess.run([*install, f"tokenizers=={NEW_TOKENIZERS}"], capture_output=True).returncode:
        raise TokvizError(f"pip can't install tokenizers {NEW_TOKENIZERS}.")
    return {"PYTHONPATH": str(target)}


def with_new_tokenizers(name: str, rows: list[str], runs: int) -> list[tuple[float, int]]:
    """Each run's milliseconds and total of tokens."""
    (file := scratch() / "rows.json").write_text(json.dumps(rows))
    script = Path(__file__).with_name("elsewhere.py")
    # -P keeps this folder off the path, where its modules would hide others of the same name.
    command = [sys.executable, "-P", *map(str, (script, file_of(name), file, runs))]
    environment = os.environ | _new_tokenizers_environment()
    return json.loads(subprocess.check_output(command, env=environment))
