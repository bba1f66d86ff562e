"""Which of transformers' classes reads a model, and what that class assumes."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

# The class that takes a tokenizer's files as they are, and assumes nothing.
GENERIC = "TokenizersBackend"


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def known_classes() -> dict[str, dict[str, Any]]:
    return _table()["classes"]


def choose_class(declared: str, model_type: str) -> str:
    """As AutoTokenizer chooses, from the class that the files name and the type of model."""
    if not declared and not model_type:
        return ""
    declared = declared.removesuffix("Fast")
    if declared == "PreTrainedTokenizer":
        declared = GENERIC
    registered = next(
        (
            name
            for name, fields in known_classes().items()
            if model_type in fields.get("model_types", "").split()
        ),
        "",
    )
    if registered == GENERIC or model_type in _table()["overruling"].split():
        return registered
    return declared or registered


def defaults_of(class_name: str) -> dict[str, Any]:
    """In the shape of a tokenizer_config.json."""
    fields = known_classes().get(class_name, {}) if class_name else {}
    return {f"{role}_token": spelling for role, spelling in fields.get("tokens", {}).items()}


def padding_side_of(class_name: str) -> str:
    fields = known_classes().get(class_name, {}) if class_name else {}
    return fields.get("padding_side", "right")
