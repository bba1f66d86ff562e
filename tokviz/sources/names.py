"""What a name refers to, found without the network."""

from collections.abc import Callable
from pathlib import Path

from tokviz import limits
from tokviz.sources import ollama
from tokviz.sources.catalog import CatalogEntry, entries, find_entry, find_request_entry
from tokviz.sources.folders import local_names, models_folder
from tokviz.sources.hub import Repo


def resolve(
    name: str, in_catalog: Callable[[str], CatalogEntry | None] = find_entry
) -> Path | CatalogEntry | ollama.Model | Repo | None:
    """In the models folder, the catalog, Ollama or the Hub. Strangers get the first two."""
    if name not in entries() and name in local_names():
        return models_folder() / name
    # OpenAI's fine-tunes have colons in their names too, so a tag doesn't rule the catalog out.
    tagged = ollama.find(name) if ":" in name else None
    found = tagged or in_catalog(name) or ollama.find(name)
    return found or (None if limits.serves_strangers else Repo.parse(name))


def tokenizer_for(model: str) -> str | None:
    """The name of the tokenizer for a request's `model`, if it is known. Never a Hub ID."""
    match resolve(model, find_request_entry) if model else None:
        case Path():
            return model
        case CatalogEntry(name=name) | ollama.Model(name=name):
            return name
    # Publishers write a hyphen where Ollama has its tag: gpt-oss:20b is OpenAI's gpt-oss-20b.
    name, _, tag = model.partition(":")
    entry = find_request_entry(f"{name}-{tag or 'latest'}")
    if entry is None and tag in ("latest", "cloud"):  # These tags name no other model.
        entry = find_request_entry(name)
    return entry.name if entry else None
