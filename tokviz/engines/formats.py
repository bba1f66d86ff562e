"""Tell a tokenizer's format by its content, and build the engine for it.

Each adapter is imported only when a file needs it, to keep start-up short.
"""

import codecs
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tokviz.engines.base import Engine
from tokviz.engines.patterns import PATTERNS
from tokviz.errors import Remedy, TokvizError, reported_as

FORMATS = (
    "a SentencePiece .model, tokenizer.json, vocab.json with merges.txt, vocab.txt, a tiktoken "
    "rank file or tekken.json"
)


class PatternNeededError(TokvizError):
    """A rank file was given without the pattern that splits text for it."""


@dataclass(frozen=True)
class RankSettings:
    """What a tiktoken rank file leaves out."""

    pattern: str
    specials: dict[str, int] = field(default_factory=dict)
    bos: str = ""


def is_merges(data: bytes) -> bool:
    first_line = data.removeprefix(codecs.BOM_UTF8)[:200].partition(b"\n")[0]
    return first_line.startswith(b"#version") or bool(
        re.fullmatch(rb"[^\s{\0-\x1f]\S* \S*[^\s\d]\S*\r?", first_line)
    )


def read_engine(
    name: str, data: bytes, merges: bytes | None = None, ranks: RankSettings | None = None
) -> Engine:
    """The engine for the file called `name`. A vocab.json also needs its `merges`."""
    body = data.removeprefix(codecs.BOM_UTF8)
    start = body[:200].lstrip()
    if not start:
        raise TokvizError(f"{name} is empty. Download or copy it again.")
    if start.startswith(b"version https://git-lfs"):
        raise TokvizError(
            f"{name} is a git-lfs pointer, not the tokenizer. Run `git lfs pull` in its repository."
        )
    if start.lower().startswith((b"<!doctype", b"<html")):
        raise TokvizError(f"{name} is a web page, not the tokenizer. Download the raw file.")
    with reported_as(f"{name} is damaged or incomplete. Download or copy it again."):
        # A SentencePiece file opens with its first piece: two nested protobuf fields numbered 1.
        if re.match(rb"\n[^\n]\n[\0-\x7f]", body) and b"\x15" in body[:200]:
            from tokviz.engines.sentencepiece.engine import SentencePieceEngine

            return SentencePieceEngine(data)
        if start.startswith(b"{"):
            return _read_json(name, body.decode(), merges)
        if re.match(rb"[A-Za-z0-9+/]+={0,2} \d+\r?(\n|$)", start):
            return _read_ranks(name, body, ranks)
        if re.search(rb"^\[UNK\]\r?$", body, re.MULTILINE):
            from tokviz.engines.huggingface.loose_files import from_wordpiece_list

            return from_wordpiece_list(body.decode())
    if is_merges(body):
        raise TokvizError(f"{name} is a list of merges. Load it together with its vocab.json.")
    raise TokvizError(f"{name} is not a tokenizer file. tokviz reads {FORMATS}.")


def _read_json(name: str, source: str, merges: bytes | None) -> Engine:
    # The pattern spares a large tokenizer.json a parse that the engine would only repeat.
    if re.search(r'"model"\s*:\s*\{', source):
        from tokviz.engines.huggingface.engine import HuggingFaceEngine

        return HuggingFaceEngine(source)
    document = json.loads(source)
    if isinstance(document.get("config"), dict) and "vocab" in document:
        from tokviz.engines.tiktoken.engine import TiktokenEngine

        return TiktokenEngine.from_tekken(document)
    if not document or not all(type(value) is int for value in document.values()):
        raise TokvizError(f"{name} is JSON but not a tokenizer. tokviz reads {FORMATS}.")
    if merges is None:
        raise TokvizError(f"{name} is half of a BPE tokenizer. Put its merges.txt beside it.")
    from tokviz.engines.huggingface.loose_files import from_vocabulary_and_merges

    return from_vocabulary_and_merges(document, merges.decode("utf-8-sig"))


def _read_ranks(name: str, data: bytes, settings: RankSettings | None) -> Engine:
    if settings is None:
        raise PatternNeededError(
            f"{name} is a tiktoken rank file, which doesn't say how to split text. Its "
            f"pattern is one of {', '.join(PATTERNS)}, or a regular expression.",
            Remedy("To give it", "pattern", None),
        )
    if settings.pattern not in PATTERNS and re.fullmatch(r"[\w-]*", settings.pattern):
        raise TokvizError(f"No pattern is called {settings.pattern!r}. Use {', '.join(PATTERNS)}.")
    if settings.pattern not in PATTERNS:
        import regex

        with reported_as("The pattern is not a regular expression."):
            if regex.match(settings.pattern, ""):  # tiktoken would panic on such a match.
                raise TokvizError("The pattern can match nothing at all. Use + rather than *.")
    from tokviz.engines.tiktoken.engine import TiktokenEngine

    return TiktokenEngine.from_rank_file(data, settings.pattern, settings.specials, settings.bos)


def adopt_engine(live: Any) -> Engine:
    """An engine with a copy of another library's tokenizer, which is left as it was."""
    if hasattr(live, "_mergeable_ranks"):
        from tokviz.engines.tiktoken.engine import TiktokenEngine

        return TiktokenEngine.from_encoding(live)
    if hasattr(live, "serialized_model_proto"):
        return read_engine("That SentencePiece model", live.serialized_model_proto())
    backend = getattr(live, "backend_tokenizer", live)
    if hasattr(backend, "to_str") and hasattr(backend, "encode_batch"):
        with reported_as("That tokenizer has a step written in Python, which can't be copied."):
            source = backend.to_str()
        return read_engine("That tokenizer", source.encode())
    raise TokvizError(
        f"Can't load a {type(live).__name__}. Pass a name, a path, or a tokenizer from tiktoken, "
        "sentencepiece, tokenizers or transformers (one that has a backend_tokenizer)."
    )


def read_with_transformers(name: str, folder: Path) -> Engine:
    """For a model saved without a tokenizer.json, whose class decides how its files are read."""
    with reported_as(f"transformers can't build {name}'s tokenizer without running its code."):
        from transformers import AutoTokenizer

        live = AutoTokenizer.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
    return adopt_engine(live)
