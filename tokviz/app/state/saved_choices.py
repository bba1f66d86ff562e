"""Choices as a tab keeps them, and from there back again."""

from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import reduce
from typing import Any

import msgspec

from tokviz import limits
from tokviz.app.state.choices import Choice, Choices

FORMAT = 2

# Format 1 had a plain value under each of these names, and its pages' values under "widgets".
_RENAMED = {
    **{name: name for name in ("mode", "chosen", "rival", "compared", "training", "budget")},
    **{name: name for name in ("add_special", "parse_special", "id_field")},
    "addressee": "request_model",
    "addressees": "request_models",
}
_WIDGETS = {
    "Kind of input": "input_view",
    "What to do": "check_view",
    "Vocabulary view": "vocabulary.view",
    "query": "vocabulary.query",
    "Search by": "vocabulary.search_by",
    **{name: f"vocabulary.filters.{name}" for name in ("lengths", "kinds", "scripts", "flags")},
    "ignore case": "vocabulary.filters.ignore_case",
    "reserved": "vocabulary.reserved",
    "extremes": "vocabulary.list_length",
    "Entries to list": "vocabulary.overlap_group",
    "batch texts": "batch.texts",
    "batch pairs": "batch.pairs",
    "paired": "batch.is_paired",
    "Pad to": "batch.pad_to",
    "Truncate to": "batch.truncate_to",
    "padding_side": "batch.padding_side",
    "truncation_side": "batch.truncation_side",
    "batch special": "batch.add_special",
    "batch parse": "batch.parse_special",
    "Corpus view": "corpus.view",
    "context": "corpus.context",
    "format": "corpus.chat_format",
    "Rows": "corpus.row_list",
    "language order": "corpus.language_order",
    "algorithm": "train.algorithm",
    "normalization": "train.normalization",
    "training pattern": "train.pattern",
    "training text": "train.text",
    "lesson": "train.lesson_words",
    "Embeddings view": "embeddings.view",
    "word": "embeddings.neighbours_of",
    "mapped": "embeddings.mapped",
    "prompt": "embeddings.prompt",
    "word in context": "embeddings.word",
    "Sentences that have it, one a line": "embeddings.sentences",
    "Texts, one a line": "embeddings.texts",
}
# The rest of such a widget's name said what it was about.
_WIDGET_PREFIXES = {
    "price of ": "corpus.prices",
    "pad token ": "batch.pad_tokens",
    "size ": "train.sizes",
    "specials ": "train.special_tokens",
}


def _from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    saved: dict[str, Any] = {"awaiting_consent": old.get("awaiting_consent"), "vocabulary": {}}

    def put(path: list[str], value: Any) -> None:
        group = reduce(lambda outer, name: outer.setdefault(name, {}), path[:-1], saved)
        group[path[-1]] = {"value": str(value) if type(value) in (int, float) else value}

    for name in _RENAMED.keys() & old.keys():
        put([_RENAMED[name]], old[name])
    widgets = msgspec.convert(old.get("widgets", {}), dict[str, Any])
    for name, value in widgets.items():
        if name in _WIDGETS:
            put(_WIDGETS[name].split("."), value)
        for prefix, path in _WIDGET_PREFIXES.items():
            if name.startswith(prefix) and value is not None:
                put([*path.split("."), name.removeprefix(prefix)], value)
    saved["vocabulary"] |= {
        "order": widgets.get("entry order"),
        "opened": widgets.get("opened entry"),
    }
    replaced = msgspec.convert(old.get("replaced", {}), dict[str, dict[str, Any]])
    saved["replaced"] = {
        draft: {_RENAMED.get(name, name): pair for name, pair in pairs.items()}
        for draft, pairs in replaced.items()
    }
    return saved


def _fill(group: Any, saved: Any) -> None:
    """A value that doesn't fit its type costs only that choice."""
    for part in fields(group) if isinstance(saved, dict) else ():
        own = getattr(group, part.name)
        if is_dataclass(own) and not isinstance(own, Choice):
            _fill(own, saved.get(part.name))
        elif part.name in saved:
            with suppress(msgspec.ValidationError):
                setattr(group, part.name, msgspec.convert(saved[part.name], part.type))


def restored(saved: dict[str, Any], version: int) -> Choices:
    choices = Choices()
    with suppress(msgspec.ValidationError):
        _fill(choices, _from_format_1(saved) if version == 1 else saved)
    return choices


def _without_long_texts(group: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _without_long_texts(value) if isinstance(value, dict) else value
        for name, value in group.items()
        if not (isinstance(value, str) and len(value) > limits.APP_TEXT_BYTES)
    }


def saved(choices: Choices) -> dict[str, Any]:
    """Without a text that is over the limit, for which the tab's greeting would be refused."""
    return _without_long_texts(msgspec.to_builtins(choices))
