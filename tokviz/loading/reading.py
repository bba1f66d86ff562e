"""From a model's files to its tokenizer, wherever those files are kept."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from tokviz.core.tokenizer import Tokenizer
from tokviz.engines import formats
from tokviz.engines.base import Engine
from tokviz.engines.formats import FileFormat, Supplement
from tokviz.errors import TokvizError, reported_as
from tokviz.loading.declared_tokens import is_kimi, with_declared_tokens
from tokviz.loading.truncated_files import check_length
from tokviz.sources import tokenizer_classes
from tokviz.sources.catalog import CatalogEntry
from tokviz.sources.folders import may_be_tokenizer
from tokviz.sources.model_files import ModelFiles
from tokviz.sources.origin import Origin
from tokviz.sources.settings import CONFIG, Settings

# Classes that change nothing about a file of this format, so its own engine is the authority.
_PLAIN_CLASSES = {
    FileFormat.SENTENCEPIECE: (
        "LlamaTokenizer",
        "CodeLlamaTokenizer",
        "GemmaTokenizer",
        "T5Tokenizer",
    ),
    FileFormat.WORDPIECE_LIST: ("BertTokenizer", "DistilBertTokenizer"),
}
_GGUF = b"GGUF"
_COMPLETE = (FileFormat.TOKENIZER_JSON, FileFormat.TEKKEN, FileFormat.RANKS)


def read_entry(entry: CatalogEntry, origin: Origin) -> Tokenizer:
    """A catalog file is complete as it is, so none of its settings is read until asked for."""
    data = origin.read_file() or b""
    engine = formats.read_engine(entry.name, data, _from_catalog(entry, None))
    origin.settings.vocabulary_files = [entry.file.rpartition("/")[2]]
    origin.settings.stored = engine.stored_settings()
    return Tokenizer(entry.name, engine, origin)


def _from_catalog(entry: CatalogEntry, pattern: str | None) -> Supplement:
    return Supplement(
        pattern or entry.pattern or None, None, entry.special_ids(), entry.bos, is_published=True
    )


def read_model(
    name: str, files: ModelFiles, file: str | None, origin: Origin, pattern: str | None
) -> Tokenizer:
    """The tokenizer in `file`, with the settings in `files`. A few classes need no file."""
    settings = Settings(files)
    notes: list[str] = []
    if file is None:
        engine = _read_without_file(name, settings)
    else:
        if file.lower().endswith(".gguf") or not may_be_tokenizer(Path(file)):
            chunks = files.chunks(file)
            first = next(chunks, b"")
            if first.startswith(_GGUF):
                return _read_gguf(name, file, chain([first], chunks), origin)
        data = files.read(file) or b""
        formats.refuse_failed_downloads(file, data)
        if data.startswith(_GGUF):
            return _read_gguf(name, file, iter([data]), origin)
        origin = replace(origin, sha256=hashlib.sha256(data).hexdigest(), path=files.path(file))
        engine, notes = _read_file(name, file, data, settings, origin.known_entry, pattern)
    known = origin.known_entry
    settings.stored = engine.stored_settings() | (known.settings if known else {})
    return Tokenizer(
        name, engine, replace(origin, settings=settings, notes=(*origin.notes, *notes))
    )


def _read_gguf(name: str, file: str, chunks: Iterator[bytes], origin: Origin) -> Tokenizer:
    """llama.cpp reads nothing beside the file, so nothing beside it applies."""
    from tokviz.engines.gguf.choosing import engine_for
    from tokviz.engines.gguf.header import read_header

    with reported_as(formats.damaged(file if "." in file else name)):
        fields, header = read_header(name, chunks)
        engine, notes = engine_for(name, fields)
        settings = Settings()
        settings.vocabulary_files, settings.stored = [file], engine.stored_settings()
    origin = replace(
        origin,
        sha256=hashlib.sha256(header).hexdigest(),
        settings=settings,
        notes=(*origin.notes, *notes),
    )
    return Tokenizer(name, engine, origin)


def _class_in_transformers(settings: Settings) -> str | None:
    name = settings.tokenizer_class
    is_own = name not in ("", tokenizer_classes.GENERIC)
    return name if is_own and name in tokenizer_classes.known_classes() else None


def _read_by_class(name: str, class_name: str, settings: Settings) -> Engine:
    from tokviz.engines.huggingface.classes import read_by_class

    settings.declared_tokens  # noqa: B018 (damaged settings get a clearer error from here)
    engine, settings.vocabulary_files = read_by_class(name, class_name, settings.raw)
    return engine


def _read_without_file(name: str, settings: Settings) -> Engine:
    if class_name := _class_in_transformers(settings):
        return _read_by_class(name, class_name, settings)
    raise TokvizError(f"{name} holds no tokenizer. tokviz reads {formats.FORMATS}.")


def _read_file(
    name: str,
    file: str,
    data: bytes,
    settings: Settings,
    known: CatalogEntry | None,
    pattern: str | None,
) -> tuple[Engine, list[str]]:
    form = formats.format_of(data)
    if form in (FileFormat.RANKS, FileFormat.WORDPIECE_LIST) and known is None:
        check_length(file, data, settings, is_ranks=form == FileFormat.RANKS)
    merges = _merges_for(file, settings.files) if form == FileFormat.OTHER_JSON else None
    supplement = Supplement(pattern, settings.raw(merges) if merges else None)
    class_name = None if form in _COMPLETE else _class_in_transformers(settings)
    if class_name and class_name not in _PLAIN_CLASSES.get(form, ()):
        _check_whole(file, form, data, supplement.merges)
        return _read_by_class(name, class_name, settings), []
    if known:
        supplement = _from_catalog(known, pattern)
    elif form == FileFormat.RANKS and is_kimi(settings):
        supplement = Supplement(pattern or "kimi")
    elif form not in _COMPLETE:
        assumed = {"do_lower_case": True} if class_name else {}
        supplement = replace(supplement, config=assumed | settings.config | settings.special_tokens)
    engine = formats.read_engine(file, data, supplement)
    settings.vocabulary_files = [file, merges] if merges else [file]
    settings.takes_pattern = form in (FileFormat.RANKS, FileFormat.OTHER_JSON)
    settings.stored = {"byte_level": engine.byte_level}  # `tokenizer_class` depends on it.
    with reported_as(f"{name}'s settings don't fit {file}."):
        engine, notes = with_declared_tokens(engine, settings)
    if form != FileFormat.TOKENIZER_JSON and settings.json(CONFIG).get("auto_map"):
        notes.append("This model has tokenizer code of its own, which tokviz never runs.")
    return engine, notes


def _check_whole(file: str, form: FileFormat, data: bytes, merges: bytes | None) -> None:
    """transformers would take a cut file for a small one, or for another format."""
    if form == FileFormat.SENTENCEPIECE or file.endswith(".model"):
        formats.read_engine(file, data)
    if form == FileFormat.OTHER_JSON:
        from tokviz.engines.huggingface.loose_files import checked_merges

        with reported_as(formats.damaged(file)):
            vocabulary = json.loads(data)
            if merges is not None and "Ġ" in vocabulary:
                checked_merges(vocabulary, merges.decode("utf-8-sig"))


def _merges_for(file: str, files: ModelFiles) -> str | None:
    usual = (file.replace("vocab.json", "merges.txt"), "merges.txt", "vocab.bpe")
    names = [name for name in files.names() if name != file]
    return next((name for name in usual if name in names), files.merges)
