"""A request as the token view draws it: where its tokens go, and the prompt by part."""

import numpy as np

from tokviz.analysis.prompts.chats import Chat, ChatComparison
from tokviz.analysis.prompts.prefixes import SharedPrefix
from tokviz.columns import Ints
from tokviz.errors import worded
from tokviz.view.labels import harmless
from tokviz.view.payloads.blocks import Blocks
from tokviz.view.payloads.shapes import (
    Block,
    Figure,
    ModelsHead,
    Order,
    PartSummary,
    RequestHead,
    TokenColumns,
    TokenNote,
)
from tokviz.view.payloads.tokens import TokenBlocks
from tokviz.view.reports.blocks import amount
from tokviz.wording import noun


def _label(chat: Chat) -> str:
    return harmless(chat.tokenizer.origin.model) or chat.tokenizer.label


def _qualifier(chat: Chat) -> str:
    return "at least" if chat.is_lower_bound else ""


def _total(chat: Chat, name: str) -> Figure:
    return Figure(qualifier=_qualifier(chat), value=chat.count, name=name)


class RequestBlocks(TokenBlocks):
    """One request. With a `prefix`, the second of two, shaded where it repeats the first.

    `limit` is the length at which a trainer would cut it.
    """

    def __init__(
        self, chat: Chat, prefix: SharedPrefix | None = None, limit: int | None = None
    ) -> None:
        # An estimate has parts, but no tokens to draw.
        tokens = chat.tokenizer.from_ids([]) if chat.tokens is None else chat.tokens
        super().__init__(tokens, decoded=tokens.text)
        self.chat, self._prefix = chat, prefix
        self._limit = limit

    def ids_in_head(self) -> list[int]:
        return []

    def head(self) -> RequestHead:
        chat, prefix = self.chat, self._prefix
        total = f"{noun(chat.count, 'token')} for {_label(chat)}"
        if chat.tokens is None:
            total += ", estimated"
        head = RequestHead(
            kind="request",
            figures=[_total(chat, total)],
            parts=self._parts(),
            finding="",
            about=f"This is {chat.format}.",
            shading="",
            notices=list(chat.notes),
            blockCount=self.block_count(),
            isEstimate=chat.tokens is None,
        )
        if prefix:
            head["figures"] = [
                Figure(value=prefix.shared_tokens, name="tokens shared from the start"),
                _total(prefix.chats[0], "in the first"),
                _total(chat, f"in the second, for {_label(chat)}"),
            ]
            head["notices"] = prefix.notes
            head["finding"] = harmless(prefix.sentence)
            head["shading"] = "This is the second request. Coloured tokens are shared."
            if prefix.shared_tokens < len(self.tokens):
                head["opensAt"] = self.place_of(prefix.shared_tokens)
            return head
        head["figures"].append(Figure(value=chat.overhead, name="from the template"))
        if chat.training:
            learned = sum(part.get("learned", 0) for part in head["parts"])
            head["figures"].append(Figure(value=learned, name="learned from"))
            head["shading"] = "Coloured tokens are learned from. The others have the label -100."
        if self._limit:
            head["notices"].insert(0, self._cut_notice(self._limit))
            if self._limit < len(self.tokens):
                head["opensAt"] = self.place_of(self._limit)
        return head

    def _cut_notice(self, limit: int) -> str:
        chat = self.chat
        if chat.count <= limit:
            return f"A limit of {limit:,} cuts nothing."
        notice = f"A limit of {limit:,} cuts the last {chat.count - limit:,} of these tokens"
        if chat.tokens is None or chat.learned is None:
            return f"{notice}."
        kept, learned = chat.learned[:limit].sum(), chat.learned.sum()
        return f"{notice}, which are struck out. That leaves {kept:,} of {learned:,} to learn from."

    def _parts(self) -> list[PartSummary]:
        parts = []
        for part, row in zip(self.chat.parts, self.chat.rows(), strict=True):
            preview = harmless(part.preview)
            drawn = PartSummary(
                label=harmless(part.label), kind=part.kind, tokens=part.tokens, preview=preview
            )
            if self.chat.training:
                drawn["learned"] = row["learned"]
            if part.first is not None and len(self.tokens):
                drawn["place"] = self.place_of(part.first)
            parts.append(drawn)
        return parts

    def annotate(self, found: TokenColumns, positions: Ints) -> None:
        chat = self.chat
        assert chat.token_parts is not None
        shaded = np.ones(len(positions), bool) if chat.learned is None else chat.learned[positions]
        if self._prefix:
            shaded = positions < self._prefix.shared_tokens
        for index, part in enumerate(chat.token_parts[positions].tolist()):
            note = found["notes"].setdefault(index, TokenNote())
            note["part"], note["shaded"] = part, bool(shaded[index])
            if self._limit and positions[index] >= self._limit:
                note["cut"] = True


class ModelsBlocks(Blocks):
    """One request under several models. It is all head."""

    def __init__(self, comparison: ChatComparison) -> None:
        self.comparison, self.lanes, self.bounds = comparison, [], np.zeros(1, np.int64)

    def head(self) -> ModelsHead:
        chats, rows = self.comparison.chats, self.comparison.rows()[:-1]
        costs = self.comparison.costs
        return {
            "kind": "models",
            "parts": [
                PartSummary(label=harmless(row["part"]), kind=row["kind"], tokens=0, preview="")
                for row in rows
            ],
            "models": [
                {
                    "label": _label(chat) + (" (estimate)" if chat.tokens is None else ""),
                    "about": f"This is {chat.format}.",
                    "qualifier": _qualifier(chat),
                    "total": chat.count,
                    "cost": "" if costs[name] is None else amount(costs[name] or 0),
                    "tokens": [row[name] or 0 for row in rows],
                }
                for name, chat in chats.items()
            ],
            "notices": [worded(note, lambda _: None) for note in self.comparison.notes],
            "blockCount": 0,
        }

    def block(self, index: int, order: Order | None) -> Block:
        raise IndexError(index)
