"""How far two requests' prompts agree, which is all that a prompt cache can reuse."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tokviz.analysis.prompts.chats import Chat, chat
from tokviz.analysis.prompts.estimates.base import UNKNOWN_ID
from tokviz.analysis.prompts.overlaps import shared_length
from tokviz.analysis.prompts.parts import Part
from tokviz.columns import Ints
from tokviz.loading import TokenizerLike
from tokviz.readers.requests.bodies import RequestLike, read_request

# Tokens read on each side of the divergence, and characters quoted before and after it.
_WINDOW, _BEFORE, _AFTER = 48, 24, 24
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
# What commonly changes from one request to the next, the most particular first.
_VALUES = {
    "the ID": r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
    "the time": r"(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm]\b)?",
    "the date": rf"\d{{4}}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{{2,4}}|\d\d? {_MONTH} \d{{4}}"
    rf"|{_MONTH} \d\d?, \d{{4}}",
    "an ID": r"\b(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[A-Za-z0-9_-]{8,}",
    "a number": r"\d+(?:[.,]\d+)*",
}


@dataclass(frozen=True, eq=False)
class SharedPrefix:
    chats: tuple[Chat, Chat]
    shared_tokens: int
    # For each request, the part and the text where they diverge. None and "" if it has ended.
    parts: tuple[str | None, ...]
    texts: tuple[str, ...]
    sentence: str

    def __repr__(self) -> str:
        return f"<SharedPrefix: {self.sentence}>"

    def rows(self) -> list[dict[str, Any]]:
        """One for each request."""
        return [
            {"tokens": found.count, "shared_tokens": self.shared_tokens, "part": part, "text": text}
            for found, part, text in zip(self.chats, self.parts, self.texts, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "tokenizer": self.chats[0].tokenizer.name,
            "estimate": self.chats[0].tokens is None,
            "shared_tokens": self.shared_tokens,
            "counts": [found.count for found in self.chats],
            "parts": list(self.parts),
            "texts": list(self.texts),
            "sentence": self.sentence,
            "notes": self.notes,
        }

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for found in self.chats for note in found.notes))


def _text(found: Chat, ids: Ints) -> str:
    if found.tokens is None:
        runs = np.split(ids, np.flatnonzero(ids == UNKNOWN_ID))
        return " ".join(filter(None, (found.tokenizer.decode(r[r != UNKNOWN_ID]) for r in runs)))
    return found.tokenizer.decode(ids)


def _parts_at(chats: tuple[Chat, Chat], position: int) -> list[Part]:
    return [found.parts[found.account.owners[position]] for found in chats]


def _in_words(part: Part) -> str:
    if part.kind == "template" or part.label == "System text":
        return f"the {part.label.lower()}"
    return f"the tool {part.label.removeprefix('Tool ')}" if part.kind == "tool" else part.label


def _changed_value(texts: list[str], split: int) -> tuple[str, list[str]] | None:
    """What sort of value lies across the divergence in both texts, and the two values."""
    for what, pattern in _VALUES.items():
        values = [
            match[0]
            for text in texts
            for match in re.finditer(pattern, text)
            if match.start() <= split <= match.end()
        ]
        if len(values) == 2 and values[0] != values[1]:
            return what, values
    return None


def _excerpt(text: str, split: int) -> str:
    start, end = max(split - _BEFORE, 0), split + _AFTER
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")


def _cause(chats: tuple[Chat, Chat], parts: list[Part], texts: list[str], split: int) -> str:
    names = [[tool.name for tool in found.request.tools] for found in chats]
    own = [part for part in parts if part.kind != "template"] or parts
    if own[0].kind == "tool" and names[0] != names[1]:
        if sorted(names[0]) == sorted(names[1]):
            return "at the order of the tools"
        if set(names[0]) ^ set(names[1]):
            return f"at the tools: only one has {min(set(names[0]) ^ set(names[1]))}"
    where = " and ".join(dict.fromkeys(map(_in_words, own)))
    if changed := _changed_value(texts, split):
        what, (one, other) = changed
        return f'at {what} in {where}: "{one}" against "{other}"'
    one, other = (_excerpt(text, split) for text in texts)
    if any(text[split : split + 1].isspace() for text in texts):
        rests = ["".join(text[split:].split())[:8] for text in texts]
        where = f"the spacing of {where}" if rests[0] == rests[1] else where
    return f"in {where}: {_quoted(one)} against {_quoted(other)}"


def _quoted(text: str) -> str:
    return '"' + text.replace("\n", "↵").replace("\r", "␍").replace("\t", "⇥") + '"'


def shared_prefix(
    first: RequestLike,
    second: RequestLike,
    tokenizer: TokenizerLike | None = None,
    *,
    training: bool = False,
) -> SharedPrefix:
    """How many tokens two requests share from the start, and where they diverge.

    The default tokenizer is that of the first request's `model`.
    """
    requests = read_request(first), read_request(second)
    model = requests[0].model or requests[1].model
    chats = (
        chat(replace(requests[0], model=model), tokenizer, training=training),
        chat(replace(requests[1], model=model), tokenizer, training=training),
    )
    one, other = (found.account.sequence for found in chats)
    size = min(len(one), len(other))
    shared = int(np.append(one[:size] != other[:size], True).argmax())
    about = "about " if chats[0].tokens is None else ""
    sentence = f"The requests share {about}{shared:,} tokens from the start"
    if shared == size:
        labels = [c.parts[c.account.owners[size]].label if c.count > size else None for c in chats]
        texts = [_text(found, found.account.sequence[size : size + _WINDOW]) for found in chats]
        whole = "the first" if len(one) < len(other) else "the second"
        sentence += f", which is all of {'both' if len(one) == len(other) else whole}."
    else:
        window = slice(max(shared - _WINDOW, 0), shared + _WINDOW)
        around = [_text(found, found.account.sequence[window]) for found in chats]
        split, parts = shared_length(*around), _parts_at(chats, shared)
        labels, texts = [part.label for part in parts], [_excerpt(t, split) for t in around]
        sentence += f", of {len(one):,} and {len(other):,}. "
        sentence += f"They diverge {_cause(chats, parts, around, split)}."
    if requests[1].model not in ("", model):
        sentence += " They name different models, which share no cache."
    return SharedPrefix(chats, shared, tuple(labels), tuple(texts), sentence)
