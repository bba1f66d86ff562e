"""An estimate is a list of charges, in the order that the prompt is thought to have."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tokviz.analysis.prompts.parts import PartKey
from tokviz.columns import Ints
from tokviz.core.tokenizer import Tokenizer
from tokviz.readers.requests.conversation import Message, Request

# Stands for a token that is billed but not published.
UNKNOWN_ID = -1


class Charge(NamedTuple):
    place: PartKey
    # A text, or a number of tokens.
    cost: str | int


def measured(provider: str, close: int, bills: int) -> str:
    """An estimate's name, with how many real bills it came close to. The manual says which."""
    return f"an estimate, which was within 5% or 5 tokens on {close} of {bills} {provider} bills"


class Estimate(ABC):
    """The charges come in steps, so that a log can reuse each one wherever its input repeats."""

    # It completes "This is ...".
    name: str

    @abstractmethod
    def opening(self, request: Request, notes: list[str]) -> Iterable[Charge]:
        """What comes before the messages, such as the tools. It reads none of the messages."""

    @abstractmethod
    def contexts(self, request: Request) -> Sequence[Hashable]:
        """For each message, all that its charges depend on, other than itself."""

    @abstractmethod
    def message(self, message: Message, index: int, context: Any) -> Iterable[Charge]: ...

    def received(self, result: Message) -> Sequence[str]:
        """The texts of a tool's result that reach the model."""
        return result.texts

    def closing(self, request: Request) -> Iterable[Charge]:
        """What opens the reply. It reads none of the messages."""
        return ()

    def charges(self, request: Request, notes: list[str]) -> Iterator[Charge]:
        bare = replace(request, messages=[])
        yield from self.opening(bare, notes)
        for index, context in enumerate(self.contexts(request)):
            yield from self.message(request.messages[index], index, context)
        yield from self.closing(bare)


def charged_ids(tokenizer: Tokenizer, charges: list[Charge]) -> list[Ints]:
    encoded = iter(tokenizer.encode([cost for _, cost in charges if isinstance(cost, str)]))
    return [
        next(encoded) if isinstance(cost, str) else np.full(cost, UNKNOWN_ID) for _, cost in charges
    ]
