"""Corrections to a chat template. Each is tried out, and offered only if it works."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice

from tokviz.analysis.checks.edits import Edit, Key
from tokviz.core.tokenizer import Tokenizer
from tokviz.readers.requests.conversation import dumped
from tokviz.sources.model_files import HeldFiles
from tokviz.sources.settings import CONFIG, TEMPLATE, Settings

# A new template, and the change in words, given where the template is.
Candidate = tuple[str, Callable[[str], str]]

# Each try starts the template's sandbox again.
_MOST_TRIED = 4
_SHOWN_CHARACTERS = 60
_BLOCK_END = re.compile(r"\{%[-+]?\s*end(?:for|if)\s*[-+]?%\}")
_ASKED = "{% if add_generation_prompt %}"


def _holders(tokenizer: Tokenizer) -> Iterator[tuple[str, Key]]:
    """Each file and key that has the template in use. All must change, or they would disagree."""
    settings = tokenizer.origin.settings
    if tokenizer.engine.model_header():
        yield tokenizer.origin.file_name, ("tokenizer.chat_template",)
    if TEMPLATE in settings.chat_template_files:
        yield TEMPLATE, ()
    for file in (CONFIG, "chat_template.json"):
        held = settings.json(file).get("chat_template")
        if isinstance(held, str):
            if held.strip() == (settings.chat_template or "").strip():
                yield file, ("chat_template",)
        elif file in settings.chat_template_files:
            yield file, ("chat_template", *_default_among(held))


def _default_among(named: object) -> Key:
    if not isinstance(named, list):
        return ("default",)
    at = next((at for at, item in enumerate(named) if item.get("name") == "default"), None)
    return () if at is None else (at, "template")


def place_of(tokenizer: Tokenizer) -> str:
    """Such as "chat_template in tokenizer_config.json"."""
    return next((Edit(file, key).place for file, key in _holders(tokenizer)), "the template")


def _with_template(tokenizer: Tokenizer, source: str) -> Tokenizer:
    config = tokenizer.origin.settings.special_tokens | {"chat_template": source}
    settings = Settings(HeldFiles({CONFIG: json.dumps(config).encode()}))
    return Tokenizer(tokenizer.name, tokenizer.engine, replace(tokenizer.origin, settings=settings))


def first_that_works(
    tokenizer: Tokenizer, candidates: Iterable[Candidate], works: Callable[[Tokenizer], bool]
) -> list[Edit]:
    for source, words in islice(candidates, _MOST_TRIED):
        if works(_with_template(tokenizer, source)):
            return [
                Edit(file, key, source, words=words(Edit(file, key).place))
                for file, key in _holders(tokenizer)
            ]
    return []


def _excerpt(text: str) -> str:
    return dumped(text[:_SHOWN_CHARACTERS] + ("…" if text[_SHOWN_CHARACTERS:] else ""))


def with_a_conditional_ending(source: str) -> Iterator[Candidate]:
    """What follows a block, from the last block back, is written only when a reply is wanted."""
    source = source.removesuffix("\n")  # As Jinja does.
    for block in reversed(list(_BLOCK_END.finditer(source))):
        start, ending = source[: block.end()], source[block.end() :]
        if ending.strip():
            said = f"put the ending {_excerpt(ending.strip())} between {_ASKED} and {{% endif %}}"
            yield f"{start}{_ASKED}{ending}{{% endif %}}", _saying(said)


def without_one_bos(source: str, spelling: str) -> Iterator[Candidate]:
    forms = rf"\{{\{{-?\s*bos_token\s*-?\}}\}}|bos_token\s*[+~]\s*|{re.escape(spelling)}"
    for number, found in enumerate(re.finditer(forms, source), 1):
        said = f"take out BOS number {number}, {_excerpt(found[0])}"
        yield source[: found.start()] + source[found.end() :], _saying(said)


def respelled(source: str, meant: dict[str, str]) -> Iterator[Candidate]:
    for wrong, right in meant.items():
        source = source.replace(wrong, right)
    pairs = " and ".join(f"{wrong} with {right}" for wrong, right in meant.items())
    if meant:
        yield source, _saying(f"replace {pairs}")


def _saying(change: str) -> Callable[[str], str]:
    return lambda place: f"in {place}, {change}"
