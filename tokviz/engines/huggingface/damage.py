"""Find the faults in a tokenizer.json that tokenizers panics on, since Rust prints a panic."""

import base64
import json
import re
from typing import Any

import numpy as np

_TABLE = re.compile(r'"precompiled_charsmap"\s*:\s*("[^"]*"|[^,}]*)')
_PREFIX = re.compile(r'"continuing_subword_prefix"\s*:\s*"[^"]')


def check_source(source: str) -> None:
    for match in _TABLE.finditer(source):
        if not isinstance(encoded := json.loads(match[1]), str):
            raise ValueError("its normalizer has no table")
        _check_table(base64.b64decode(encoded, validate=True), encoded)
    if _PREFIX.search(source) and re.search(r'"merges"\s*:\s*\[', source):
        model = json.loads(source)["model"]
        prefix = model["continuing_subword_prefix"]
        rights = (m.split(" ")[-1] if isinstance(m, str) else m[-1] for m in model["merges"])
        if not all(right[: len(prefix)] == prefix or _is_ascii(right, prefix) for right in rights):
            raise ValueError(f"one of its merges lacks the prefix {prefix!r}")


def _is_ascii(piece: str, prefix: str) -> bool:
    """tokenizers drops as many bytes as the prefix has, whatever they are."""
    return len(piece) >= len(prefix) and (piece[: len(prefix)] + prefix).isascii()


def _check_table(table: bytes, encoded: str) -> None:
    """SentencePiece's table: a size, a double-array trie of that size, and the replacements."""
    size = int.from_bytes(table[:4], "little")
    replacements = table[4 + size :]
    if size % 1024 or not size or not replacements or base64.b64encode(table).decode() != encoded:
        raise ValueError("its normalizer's table is cut")
    replacements.decode()
    units = np.frombuffer(table, "<u4", size // 4, 4).astype(np.int64)
    is_value = units >> 31 == 1
    children = np.arange(len(units)) ^ (units >> 10 << ((units & 512) >> 6))
    if (children[~is_value] >= len(units)).any():
        raise ValueError("its normalizer's table points outside itself")
    starts = units[children[~is_value & (units & 256 > 0)]] & 0x7FFFFFFF
    is_first_byte = np.frombuffer(replacements, np.int8) >= -0x40
    if (starts >= len(replacements)).any() or not is_first_byte[starts].all():
        raise ValueError("its normalizer's table points outside itself")


def check_post_processor(step: dict[str, Any]) -> None:
    for inner in step.get("processors", ()):
        check_post_processor(inner)
    if step["type"] != "TemplateProcessing":
        return
    for piece in step["single"] + step["pair"]:
        if "SpecialToken" in piece and piece["SpecialToken"]["id"] not in step["special_tokens"]:
            raise ValueError(f"its post-processor doesn't define {piece['SpecialToken']['id']}")
    if any(piece.get("Sequence", {}).get("id") == "B" for piece in step["single"]):
        raise ValueError("its post-processor adds a second text to a single one")
