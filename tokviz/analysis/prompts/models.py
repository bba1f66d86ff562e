"""From the model that a request or a caller names, to a tokenizer and a way of counting."""

from typing import NamedTuple

from tokviz.analysis.prompts.estimates import gemini, openai
from tokviz.analysis.prompts.estimates.base import Estimate
from tokviz.analysis.prompts.formats.base import Format
from tokviz.analysis.prompts.formats.choice import format_of, published_format
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import Remedy, TokvizError
from tokviz.loading import TokenizerLike, load, load_named
from tokviz.sources import ollama
from tokviz.sources.catalog import OFFLINE_DEFAULT, entries, find_entry
from tokviz.sources.folders import local_names

_USUAL_GEMINI = "gemini-2.5-flash"
_KNOWN_OWNERS = ("", "openai", "azure", "google", "gemini", "vertex_ai", "models")


class Target(NamedTuple):
    tokenizer: Tokenizer
    method: Format | Estimate
    notes: list[str]


def _bare(model: str) -> str:
    """Without what gateways and fine-tunes add: "openai/gpt-4o" and "ft:gpt-4o:x" -> "gpt-4o"."""
    name = model.strip().lower().rpartition("/")[2]
    return name.split(":")[1] if name.startswith("ft:") else name


def tokenizer_for(model: str) -> str | None:
    """The name of the tokenizer for a request's `model`, if it is known. Nothing is downloaded."""
    if model in local_names():
        return model
    pulled = ollama.find(model) if model else None
    # As in `load`, a name with a tag is Ollama's first, and one without is the catalog's.
    if pulled and ":" in model:
        return pulled[0]
    for entry in entries().values():
        if entry.repo and not entry.borrowed and entry.repo.lower() == model.lower():
            return entry.name
    # Any other owner's model may share a name with one of these and little else.
    owner = model.lower().rpartition("/")[0].rpartition("/")[2]
    found = find_entry(_bare(model)) if owner in _KNOWN_OWNERS else None
    if found:
        return found.name
    return pulled[0] if pulled else None


def _default_for(model: str, api: str) -> tuple[Tokenizer, list[str]]:
    if name := tokenizer_for(model):
        return load_named(name), []
    if not model and api == "Gemini":  # Its REST API has the model in the address.
        note = f"The request names no model, so this is the count for {_USUAL_GEMINI}."
        return load_named(_USUAL_GEMINI), [note]
    if "claude" in model.lower():
        raise TokvizError(
            "Anthropic has published no tokenizer for Claude 3 and later, so tokviz offers no "
            "count for this request's model.",
            Remedy("To see the request under another model", "tokenizer", OFFLINE_DEFAULT),
        )
    notes = [f"tokviz knows no tokenizer for {model}, so this is {OFFLINE_DEFAULT}'s count."]
    return load_named(OFFLINE_DEFAULT), notes if model else []


def target_for(model: str, chosen: TokenizerLike | None, api: str = "") -> Target:
    """How to count a request for `model`, under the `chosen` tokenizer if there is one."""
    tokenizer, notes = _default_for(model, api) if chosen is None else (load(chosen), [])
    if "claude" in model.lower():
        notes.append(f"This is {tokenizer.name}'s count. Claude's tokenizer isn't published.")
    entry = tokenizer.origin.known_entry
    known = entry.name if entry else ""
    # Gemma 4 has a template, but Gemini shares only its vocabulary.
    asked = chosen if isinstance(chosen, str) else model
    is_gemini = _bare(asked).startswith("gemini") and tokenizer_for(asked) == known
    if known in gemini.TOKENIZERS and (is_gemini or not published_format(tokenizer)):
        return Target(tokenizer, gemini.ESTIMATE, notes)
    if known in openai.ESTIMATES and not published_format(tokenizer):
        return Target(tokenizer, openai.ESTIMATES[known], notes)
    return Target(tokenizer, format_of(tokenizer), notes)
