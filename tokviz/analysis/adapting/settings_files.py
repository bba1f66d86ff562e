"""Carry a model's settings over to its adapted tokenizer, under new IDs if those change."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from tokviz.analysis.checks import conversations, turns
from tokviz.analysis.checks.stated import GENERATION_CONFIG, MODEL_CONFIG, role_id
from tokviz.analysis.prompts.formats.base import CodedFormat, succeeded
from tokviz.analysis.prompts.formats.choice import published_format
from tokviz.analysis.training.saving import PLAIN_CLASS, json_file
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.conversion import TokenizerJson
from tokviz.errors import TokvizError
from tokviz.sources.settings import CONFIG, TEMPLATE

WITH_IDS = (MODEL_CONFIG, GENERATION_CONFIG)
COPIED = ("chat_template.json", "sentence_bert_config.json")
_HOLDS_IDS = re.compile(r".*_token_(ids?|index)|(begin_)?suppress_tokens|(bad|force)_words_ids")
# These name code or files that the new folder doesn't have, or are written in another form.
_DROPPED = re.compile(r"auto_map|.*_file|_?name_or_path|(additional|extra)_special_tokens")

Renumber = Callable[[int], int]


def with_new_ids(value: Any, renumber: Renumber, *, is_id: bool = False) -> Any:
    """Settings with `renumber` applied to each token ID in them, however deep."""
    if isinstance(value, list):
        return [with_new_ids(item, renumber, is_id=is_id) for item in value]
    if not isinstance(value, dict):
        return renumber(value) if is_id and type(value) is int else value
    found = {
        key: with_new_ids(item, renumber, is_id=bool(_HOLDS_IDS.fullmatch(key)))
        for key, item in value.items()
    }
    if forced := value.get("forced_decoder_ids"):
        found["forced_decoder_ids"] = [[at, id_ and renumber(id_)] for at, id_ in forced]
    return found


def _tokenizer_config(source: Tokenizer, document: TokenizerJson) -> TokenizerJson:
    """What the source's class assumed is now said, since the plain class assumes nothing."""
    settings = source.origin.settings
    named, own = settings.special_tokens, settings.json(CONFIG)
    tokens = {token["content"]: token for token in document["added_tokens"]}
    extra = [t.content for t in settings.declared_tokens if t.special and t.content in tokens]
    has_segments = "cls_token" in named and any(s.type_id for s in source.engine.template(True))
    config = {
        "clean_up_tokenization_spaces": False,
        "model_input_names": ["input_ids", *["token_type_ids"] * has_segments, "attention_mask"],
        **{key: value for key, value in own.items() if not _DROPPED.fullmatch(key)},
        **named,
        "tokenizer_class": PLAIN_CLASS,
        "padding_side": settings.padding_side,
        "truncation_side": settings.truncation_side,
        "additional_special_tokens": [token for token in extra if token not in named.values()],
        "added_tokens_decoder": {
            str(token["id"]): {key: value for key, value in token.items() if key != "id"}
            for token in tokens.values()
        },
    }
    if settings.max_length:
        config["model_max_length"] = settings.max_length
    # transformers 4 writes this setting over the pre-tokenizer's own.
    if "add_prefix_space" in (splitting := document.get("pre_tokenizer") or {}):
        config["add_prefix_space"] = splitting["add_prefix_space"]
    return config


def coded_template(source: Tokenizer) -> str | None:
    """None if the source's chat format isn't code, and empty if no template stands for that."""
    settings = source.origin.settings
    if settings.files.shortfall or settings.chat_template_files:
        return None
    try:
        found = published_format(source)
        return found.as_template() if isinstance(found, CodedFormat) else None
    except TokvizError:
        return ""  # It has one, whose package is missing.


def stop_ids(source: Tokenizer) -> list[int]:
    """What generation stops on, if a GGUF's runtime or the chat format's code decides that."""
    if header := source.engine.model_header():
        return header.stop_ids
    if not coded_template(source):
        return []
    ending = turns.turn_end(source, succeeded(conversations.prompt(source, turns.TWO_TURNS)))
    return [id_ for id_ in dict.fromkeys([role_id(source, "eos"), *ending]) if id_ is not None]


def _unwritten(source: Tokenizer) -> dict[str, bytes]:
    """Files for what the source has in no file of transformers'."""
    files = {}
    if template := coded_template(source):
        files[TEMPLATE] = template.encode()
    if set(stops := stop_ids(source)) - {role_id(source, "eos")}:
        files[GENERATION_CONFIG] = json_file({"eos_token_id": stops})
    return files


def settings_files(source: Tokenizer, document: TokenizerJson) -> dict[str, bytes]:
    settings = source.origin.settings
    config = _tokenizer_config(source, document)
    templates = settings.chat_templates if settings.chat_template_files else {}
    template_files = [name for name in settings.chat_template_files if name.endswith(".jinja")]
    contents = {name: settings.raw(name) for name in (*WITH_IDS, *COPIED, *template_files)}
    if templates and not template_files and "chat_template" not in config:
        named = [{"name": name, "template": text} for name, text in templates.items()]
        config["chat_template"] = templates["default"] if [*templates] == ["default"] else named
    copies = {name: data for name, data in contents.items() if data is not None}
    return {CONFIG: json_file(config)} | _unwritten(source) | copies


def left_behind(source: Tokenizer) -> Iterator[str]:
    """Notes on what the source has, or may have, that no file carries over."""
    settings = source.origin.settings
    if shortfall := settings.files.shortfall:
        yield f"Some of {source.name}'s settings and its chat template may be missing. {shortfall}"
    elif template := coded_template(source):
        yield (
            f"{source.name}'s chat format is its publisher's code, so tokviz wrote it as a "
            "template. That takes text and tools, and writes JSON as you give it."
        )
    elif template is not None:
        yield (
            f"{source.name}'s chat format is its publisher's code, so the result has no chat "
            "template. To keep one, start from the model's folder or Hub ID."
        )
    if settings.json(CONFIG).get("auto_map"):
        yield f"{source.name}'s own tokenizer code is not carried over."
