"""The built-in tokenizers and the model names that map to them."""

import re
import tomllib
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from tokviz import limits
from tokviz.errors import TokvizError

DEFAULT = "gemini-1.5"
# It ships inside a dependency, so it loads on a machine that has never been online.
OFFLINE_DEFAULT = "llama-3"
_GATEWAY_OWNERS = (
    *("", "openai", "azure", "google", "gemini", "vertex_ai", "models"),
    *("mistral", "mistralai", "ollama", "ollama_chat"),
)


@dataclass(frozen=True)
class CatalogEntry:
    """One built-in tokenizer. catalog.toml describes the fields."""

    name: str
    label: str
    sha256: str
    file: str = "tokenizer.json"
    size: int | None = None
    package: str = ""
    repo: str = ""
    revision: str = ""
    url: str = ""
    pattern: str = ""
    bos: str = ""
    specials: dict[str, str] = field(default_factory=dict, compare=False)
    borrowed: bool = False
    tokens: dict[str, str] = field(default_factory=dict, compare=False)
    max_length: int | None = None

    @property
    def source(self) -> str:
        if self.package:
            return f"{self.file} in the {self.package} package"
        return self.url or f"https://huggingface.co/{self.repo}/resolve/{self.revision}/{self.file}"

    @property
    def settings(self) -> dict[str, Any]:
        """What the catalog knows of the model's settings, as in a tokenizer_config.json."""
        named = {f"{role}_token": spelling for role, spelling in self.tokens.items()}
        return {**named, "model_max_length": self.max_length} if named else {}

    def special_ids(self) -> dict[str, int]:
        ids = {}
        for first_id, spellings in self.specials.items():
            names = [name for word in spellings.split() for name in _expand(word)]
            ids.update({name: id_ for id_, name in enumerate(names, int(first_id))})
        return ids


def _expand(word: str) -> list[str]:
    """ "<a{1..2}>" -> ["<a1>", "<a2>"]"""
    match = re.search(r"\{(\d+)\.\.(\d+)\}", word)
    if not match:
        return [word]
    return [word.replace(match[0], str(n)) for n in range(int(match[1]), int(match[2]) + 1)]


@cache
def _catalog() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("catalog.toml").read_text("utf-8"))


def _entries_in(table: str) -> dict[str, CatalogEntry]:
    return {name: CatalogEntry(name, **fields) for name, fields in _catalog()[table].items()}


@cache
def entries() -> dict[str, CatalogEntry]:
    return _entries_in("tokenizers")


@cache
def _with_unlisted() -> dict[str, CatalogEntry]:
    return entries() | _entries_in("unlisted")


def model_names() -> list[str]:
    """Model names that can be suggested: those with no wildcard."""
    from tiktoken.model import MODEL_TO_ENCODING

    own = (name for name in _catalog()["models"] if "*" not in name)
    return list(dict.fromkeys([*MODEL_TO_ENCODING, *own]))


def find_entry(name: str) -> CatalogEntry | None:
    """The entry with this catalog name or model name."""
    name = name.strip().lower()
    if name in _with_unlisted():
        return _with_unlisted()[name]
    if "/" in name:
        return None
    for pattern, entry_name in _catalog()["models"].items():
        if fnmatchcase(name, pattern):
            return _with_unlisted()[entry_name]
    from tiktoken.model import encoding_name_for_model

    try:
        return entries().get(encoding_name_for_model(name))
    except KeyError:
        return None


def bare_name(model: str) -> str:
    """Without what gateways and fine-tunes add: "openai/gpt-4o" and "ft:gpt-4o:x" -> "gpt-4o"."""
    name = model.strip().lower().rpartition("/")[2]
    return name.split(":")[1] if name.startswith("ft:") else name


def find_request_entry(model: str) -> CatalogEntry | None:
    """`find_entry` for a request's model, which may also be a Hub ID or have a gateway's prefix."""
    for entry in entries().values():
        if entry.repo and not entry.borrowed and entry.repo.lower() == model.lower():
            return entry
    return find_entry(bare_name(model)) if is_publishers(model) else None


def is_publishers(model: str) -> bool:
    """Any other owner's model may share a name with a publisher's and little else."""
    return model.lower().rpartition("/")[0].rpartition("/")[2] in _GATEWAY_OWNERS


def stand_in_by_name(model: str) -> str | None:
    """The tokenizer that fits the bills of models with such a name, if they have no other."""
    name, known = bare_name(model), _catalog()["stand_ins"].items()
    found = (stand_in for stand_in, names in known if re.fullmatch(names, name))
    return next(found, None) if is_publishers(model) else None


def owner_of(name: str) -> str | None:
    """The owner of a model that the Hub once listed with none, such as bert-base-uncased."""
    owners = _catalog()["owners"].items()
    return next((owner for pattern, owner in owners if fnmatchcase(name, pattern)), None)


def unknown_name(name: str, others: list[str]) -> TokvizError:
    """Why `name` can't be loaded. `others` are further names worth suggesting."""
    import difflib

    lowered = name.strip().lower()
    if lowered.startswith("claude"):
        return TokvizError(
            "Anthropic has published no tokenizer for Claude 3 and later, so tokviz can't show "
            "their tokens and offers no estimate. Anthropic's API can count them."
        )
    if stand_in := stand_in_by_name(name):
        return TokvizError(
            f"No tokenizer is published for {name!r}, and tokviz doesn't guess. For an estimate, "
            f"name {stand_in}, which `chat` and `profile` use for this model."
        )
    if re.match(r"gemini-(\d|pro|flash|exp|live)", lowered):
        return TokvizError(
            f"Google publishes no tokenizer mapping for {name!r}, and tokviz doesn't guess. "
            "Its published tokenizers are gemini-1.5, gemma-3 and gemma-4."
        )
    known = [*entries(), *others, *model_names()]
    begun = [candidate for candidate in known if len(lowered) > 2 and candidate.startswith(lowered)]
    close = begun or difflib.get_close_matches(lowered, known, n=1)
    hint = (
        "Choose one from the list."
        if limits.serves_strangers
        else "A Hub ID looks like owner/name."
    )
    advice = f"Did you mean {close[0]!r}?" if close else hint
    return TokvizError(f"No tokenizer, model or file is called {name!r}. {advice}")
