"""A request as the prompt that a chat model receives, and where its tokens go."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tokviz.analysis.lint.requests import notes_on_request
from tokviz.analysis.prompts import prices
from tokviz.analysis.prompts.attribution import Attribution, attribute_estimate, attribute_exactly
from tokviz.analysis.prompts.formats.base import Format
from tokviz.analysis.prompts.formats.mapping import in_messages
from tokviz.analysis.prompts.located import as_trained
from tokviz.analysis.prompts.models import target_for
from tokviz.analysis.prompts.parts import Part, places_in, tally
from tokviz.columns import Flags, Ints
from tokviz.core.tokenizer import Tokenization, Tokenizer
from tokviz.errors import Advice, TokvizError
from tokviz.loading import TokenizerLike, load
from tokviz.readers.requests.bodies import RequestLike, read_request
from tokviz.readers.requests.conversation import Request
from tokviz.readers.requests.notes import lacking_in
from tokviz.readers.requests.usage import Usage
from tokviz.result import Result, ResultRows

# The label that PyTorch's losses skip.
IGNORED = -100


@dataclass(frozen=True, eq=False, repr=False)
class Chat(Result):
    tokenizer: Tokenizer
    request: Request
    format: str
    # In the request's order, with the template last. Their tokens add up to `count`.
    parts: list[Part]
    # What was changed to fit the format, and what isn't counted.
    notes: list[str]
    attribution: Attribution

    def __repr__(self) -> str:
        about = "at least " if self.is_lower_bound else "about " if self.tokens is None else ""
        return f"<Chat for {self.tokenizer.name}: {about}{self.count:,} tokens>"

    @property
    def count(self) -> int:
        return len(self.attribution.sequence)

    @property
    def is_lower_bound(self) -> bool:
        """Whether the provider adds tokens that the body doesn't show, as for a hosted tool."""
        return self.request.has_unseen_cost

    @property
    def overhead(self) -> int:
        """The template's tokens."""
        return self.parts[-1].tokens

    @property
    def lacking(self) -> list[str]:
        """What the request holds and `count` doesn't, each in a few words."""
        return lacking_in(self.notes)

    @property
    def training(self) -> bool:
        return self.attribution.learned is not None

    @property
    def tokens(self) -> Tokenization | None:
        """The prompt. An estimate has none, and so none of the arrays below."""
        return self.attribution.tokens

    @property
    def ids(self) -> Ints | None:
        return None if self.tokens is None else self.tokens.ids

    @property
    def token_parts(self) -> Ints | None:
        """Each token's index in `parts`."""
        return None if self.tokens is None else self.attribution.owners

    @property
    def learned(self) -> Flags | None:
        """For a training example, which tokens are trained on."""
        return None if self.tokens is None else self.attribution.learned

    @property
    def labels(self) -> Ints | None:
        """For a training example, the IDs that are learned, and -100 for the others."""
        if self.learned is None:
            return None
        return np.where(self.learned, self.attribution.sequence, IGNORED).astype(np.int64)

    @property
    def messages(self) -> list[dict[str, Any]]:
        """Each message's `role`, and the `tokens` of its text, reasoning and calls."""
        found: list[dict[str, Any]] = [
            {"role": message.role, "tokens": 0} for message in self.request.messages
        ]
        for part in self.parts:
            if part.message is not None:
                found[part.message]["tokens"] += part.tokens
        return found

    def rows(self) -> ResultRows:
        """One for each part."""
        rows: list[dict[str, Any]] = [
            {"part": label, "kind": kind, "tokens": tokens, "share": tokens / max(self.count, 1)}
            for label, kind, tokens, *_ in self.parts
        ]
        if self.attribution.learned is not None:
            learned = np.bincount(
                self.attribution.owners[self.attribution.learned], minlength=len(rows)
            )
            rows = [row | {"learned": n} for row, n in zip(rows, learned.tolist(), strict=True)]
        return [row | {"text": part.preview} for row, part in zip(rows, self.parts, strict=True)]

    def to_dict(self) -> dict[str, Any]:
        found = {
            "tokenizer": self.tokenizer.name,
            "format": self.format,
            "count": self.count,
            "estimate": self.tokens is None,
            "is_lower_bound": self.is_lower_bound,
            "overhead": self.overhead,
            "messages": self.messages,
            "parts": self.rows(),
            "lacking": self.lacking,
            "notes": self.notes,
        }
        if self.labels is not None:
            found["labels"] = self.labels.tolist()
        if self.tokens is not None:
            found |= {"prompt": self.tokens.text, "ids": self.tokens.ids.tolist()}
        return found


def refuse_half_characters(request: Request) -> None:
    """A log that cuts a text inside an emoji leaves one, and each format fails in its own way."""
    for message in request.messages:
        texts = [*message.texts, *message.reasoning, *(call.arguments for call in message.calls)]
        try:
            "".join(texts).encode()
        except UnicodeEncodeError as error:
            raise TokvizError(
                f"There is half of a character in {in_messages([message])}: the lone surrogate "
                f"\\u{ord(error.object[error.start]):04x}. Remove it, or log the text whole."
            ) from None


def chat(
    messages: RequestLike, tokenizer: TokenizerLike | None = None, *, training: bool = False
) -> Chat:
    """The prompt for a list of messages or a whole request, in its publisher's format.

    The default tokenizer is that of the request's `model`. `training` gives the example as it is
    trained on: with no reply header, and with `labels`.
    """
    request = as_trained(read_request(messages)) if training else read_request(messages)
    refuse_half_characters(request)
    loaded, method, model_notes = target_for(request.model, tokenizer, request.api)
    places = places_in(request)
    if isinstance(method, Format):
        attribution = attribute_exactly(method, request, places, training)
    else:
        attribution = attribute_estimate(method, loaded, request, places, training)
    parts = tally(request, places, attribution.owners)
    notes = [*model_notes, *loaded.origin.notes, *request.notes, *attribution.notes]
    notes += notes_on_request(request, loaded, method, attribution.tokens)
    if attribution.learned is not None and not attribution.learned.any():
        notes.append(
            "Nothing is learned from this example: it has no turn of the assistant's to train on."
        )
    return Chat(loaded, request, method.name, parts, notes, attribution)


@dataclass(frozen=True, eq=False)
class ChatComparison(Result):
    """One request under several models, by the names that they were given as."""

    chats: dict[str, Chat]
    failures: dict[str, TokvizError]
    # The caller's own, for a million tokens.
    own_prices: dict[str, float]

    @cached_property
    def costs(self) -> dict[str, float | None]:
        """Of each one's input. None for a model with no price."""
        return {
            name: found.count * self.own_prices[name] / 1e6
            if name in self.own_prices
            else prices.input_cost(name, [Usage(found.count)])
            for name, found in self.chats.items()
        }

    @property
    def notes(self) -> list[str]:
        notes = [f"{name}: {note}" for name, own in self.chats.items() for note in own.notes]
        if any(
            cost is not None and name not in self.own_prices for name, cost in self.costs.items()
        ):
            notes.append(prices.note())
        for name, error in self.failures.items():
            problem = f"{name}: {error.problem}"
            notes.append(Advice.of(problem, error.remedy) if error.remedy else problem)
        return notes

    def rows(self) -> ResultRows:
        """One for each part and one for the total, with each model's tokens."""
        rows: list[dict[str, Any]] = [
            {"part": alike[0].label, "kind": alike[0].kind}
            | {name: part.tokens for name, part in zip(self.chats, alike, strict=True)}
            for alike in zip(*(found.parts for found in self.chats.values()), strict=True)
        ]
        totals = {name: found.count for name, found in self.chats.items()}
        return [*rows, {"part": "Total", "kind": "", **totals}]

    def to_dict(self) -> dict[str, Any]:
        return {
            "chats": {name: found.to_dict() for name, found in self.chats.items()},
            "costs": self.costs,
            "failures": {name: error.problem for name, error in self.failures.items()},
            "notes": self.notes,
        }


def compare_chats(
    messages: RequestLike,
    tokenizers: Iterable[TokenizerLike],
    *,
    training: bool = False,
    price: prices.Prices = None,
) -> ChatComparison:
    """One request under several models. One that fails is in `failures`, and stops no other.

    `price` is for a million tokens, for all or by name, and takes the place of a list price.
    """
    request, found = read_request(messages), ChatComparison({}, {}, {})
    for number, source in enumerate([tokenizers] if isinstance(tokenizers, str) else tokenizers, 1):
        if isinstance(source, str | Path):
            name = str(source)
        else:
            name = (loaded := load(source)).origin.model or loaded.name
        if name in found.chats or name in found.failures:
            name += f" ({number})"
        try:
            found.chats[name] = chat(request, source, training=training)
        except TokvizError as error:
            found.failures[name] = error
    found.own_prices.update(prices.by_name(price, [*found.chats, *found.failures]))
    return found


def example_request() -> str:
    """A small agent's request, in JSON."""
    return Path(__file__).with_name("example_request.json").read_text("utf-8")
