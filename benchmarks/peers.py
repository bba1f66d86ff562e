"""Other engines, ready to time."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from benchmarks import release
from tokviz.errors import TokvizError
from tokviz.sources.catalog import entries
from tokviz.sources.catalog_files import fetch

NEW_TOKENIZERS = "1.0.1"
_INSTALLED = (
    *("fastokens", "ttok", "tiktoken", "sentencepiece", "tokenizers", "transformers"),
    *("semantic-text-splitter", "llama-models", "mistral-common", "streamlit"),
)


def versions() -> str:
    found = [f"{name} {metadata.version(name)}" for name in _INSTALLED]
    return ", ".join([*found, f"tokenizers {NEW_TOKENIZERS} apart", f"tokviz {release.COMMIT}"])


def file_of(name: str) -> Path:
    return fetch(entries()[name])


def new_fastokens(name: str) -> Any:
    """One that has met no text yet."""
    import fastokens

    path, entry = str(file_of(name)), entries()[name]
    if path.endswith(".json"):
        return fastokens.Tokenizer.from_file(path)
    from tokviz.engines.patterns import PATTERNS

    return fastokens.Tokenizer.from_tiktoken(path, PATTERNS[entry.pattern], entry.special_ids())


@cache
def scratch() -> Path:
    """A folder that is deleted when this process ends."""
    path = Path(tempfile.mkdtemp(prefix="tokviz-benchmarks-"))
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return path


@cache
def new_tokenizers_environment() -> dict[str, str]:
    """transformers rules tokenizers 1.0 out, so it is installed in a folder of its own."""
    target = scratch() / "tokenizers"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", str(target)]
    if subprocess.run([*install, f"tokenizers=={NEW_TOKENIZERS}"], capture_output=True).returncode:
        raise TokvizError(f"pip can't install tokenizers {NEW_TOKENIZERS}.")
    return {"PYTHONPATH": str(target)}


def elsewhere(
    environment: Mapping[str, str], peer: str, tokenizer: str, text: str, runs: int
) -> list[dict[str, list[float]]]:
    """For each run and job, the milliseconds and the total of tokens."""
    (file := scratch() / "text").write_bytes(text.encode())
    script = Path(__file__).with_name("elsewhere.py")
    # -P keeps this folder off the path, where its modules would hide others of the same name.
    command = [sys.executable, "-P", str(script), peer, tokenizer, str(file), str(runs)]
    return json.loads(subprocess.check_output(command, env={**os.environ, **environment}))


def as_gguf(name: str, family: str) -> Path:
    """A byte-level tokenizer.json from the catalog, written as llama.cpp's converter would."""
    import gguf

    document = json.loads(file_of(name).read_bytes())
    ids, added = document["model"]["vocab"], document["added_tokens"]
    kinds = gguf.TokenType
    writer = gguf.GGUFWriter(path := scratch() / f"{name}.gguf", "llama")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(family)
    writer.add_token_list([*sorted(ids, key=ids.get), *(token["content"] for token in added)])
    reserved = [kinds.CONTROL if token["special"] else kinds.USER_DEFINED for token in added]
    writer.add_token_types([kinds.NORMAL for _ in ids] + reserved)
    writer.add_token_merges(list(map(" ".join, document["model"]["merges"])))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path
