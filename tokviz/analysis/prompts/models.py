"""From the model that a request or a caller names, to a tokenizer and a way of counting."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from os.path import lexists
from typing import NamedTuple

from tokviz.analysis.prompts.estimates import gemini, mistral, openai
from tokviz.analysis.prompts.estimates.base import Estimate
from tokviz.analysis.prompts.formats.base import Format
from tokviz.analysis.prompts.formats.choice import format_of, published_format
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import Remedy, TokvizError
from tokviz.loading import TokenizerLike, load, load_named
from tokviz.sources.catalog import OFFLINE_DEFAULT, bare_name, stand_in_by_name
from tokviz.sources.names import tokenizer_for

_USUAL_GEMINI = "gemini-2.5-flash"


class Target(NamedTuple):
    tokenizer: Tokenizer
    method: Format | Estimate
    notes: list[str]


def stand_in_for(model: str) -> str | None:
    """For a hosted model whose publisher names no tokenizer, the one that fits its bills."""
    stand_in = stand_in_by_name(model)
    return stand_in if stand_in and not tokenizer_for(model) else None


def standing_in(model: str, load_: Callable[[str], Tokenizer] = load_named) -> Tokenizer | None:
    """The tokenizer that `stand_in_for` names, which remembers the model and has a note."""
    if (name := stand_in_for(model)) is None:
        return None
    return _for_model(load_(name), model)


@lru_cache(16)
def _for_model(tokenizer: Tokenizer, model: str) -> Tokenizer:
    """Always the same object, since results are kept by it."""
    note = f"No tokenizer is published for {model}, so this estimate uses {tokenizer.name}."
    origin = replace(tokenizer.origin, model=model, notes=(note, *tokenizer.origin.notes))
    return Tokenizer(tokenizer.name, tokenizer.engine, origin)


def or_stand_in(
    source: TokenizerLike, load_: Callable[[str], Tokenizer] = load_named
) -> TokenizerLike:
    """`source`, or its stand-in if it names a hosted model with no published tokenizer."""
    # To `load`, a name with an owner is a repository on the Hub, and a file comes before a name.
    is_model = isinstance(source, str) and not ("/" in source or lexists(source))
    return (standing_in(str(source), load_) if is_model else None) or source


def _stand_in_estimate(model: str, stand_in: str, api: str) -> Estimate:
    name = bare_name(model)
    if stand_in in openai.TOKENIZERS:
        return openai.estimate_for(stand_in, name, api)
    if stand_in in gemini.TOKENIZERS:
        return gemini.estimate_for(stand_in, name)
    return mistral.estimate_for(name)


def _default_for(model: str, api: str) -> tuple[Tokenizer, list[str]]:
    if stand_in := standing_in(model):
        return stand_in, []
    if name := tokenizer_for(model):
        try:
            return load_named(name), []
        except TokvizError:
            # Gemini's estimate can use another vocabulary. Gemma 4's exact prompt can't.
            if name != "gemma-4" or not bare_name(model).startswith("gemini"):
                raise
            note = f"{name} can't be loaded, so this estimate uses gemma-3."
            return load_named("gemma-3"), [note]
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
    """How to count a request for `model`, under the `chosen` tokenizer if there is one.

    Models that share a tokenizer are billed differently. The rules are those of the model that
    `chosen` was named as, or else of `model`.
    """
    tokenizer, notes = (
        _default_for(model, api) if chosen is None else (load(or_stand_in(chosen)), [])
    )
    if "claude" in model.lower():
        notes.append(f"This is {tokenizer.name}'s count. Claude's tokenizer isn't published.")
    if stand_in := stand_in_for(tokenizer.origin.model):
        return Target(tokenizer, _stand_in_estimate(tokenizer.origin.model, stand_in, api), notes)
    entry = tokenizer.origin.known_entry
    known = entry.name if entry else ""
    name = bare_name(tokenizer.origin.model or model)
    # Gemma 4 has a template, but Gemini shares only its vocabulary.
    named = chosen if isinstance(chosen, str) else name
    is_gemini = bare_name(named).startswith("gemini") and (
        chosen is None or tokenizer_for(named) == known
    )
    if known in gemini.TOKENIZERS and (is_gemini or not published_format(tokenizer)):
        return Target(tokenizer, gemini.estimate_for(known, name), notes)
    if known in openai.TOKENIZERS and not published_format(tokenizer):
        return Target(tokenizer, openai.estimate_for(known, name, api), notes)
    return Target(tokenizer, format_of(tokenizer), notes)
