"""A batch of texts as a model receives it: truncated, with special tokens, and padded."""

import re
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from itertools import zip_longest
from numbers import Integral
from typing import Any, Literal

import numpy as np

from tokviz import limits
from tokviz.columns import Ints
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import Slot
from tokviz.errors import Advice, Remedy, TokvizError
from tokviz.loading import TokenizerLike, load
from tokviz.readers.text_files import filled_lines
from tokviz.result import Result, ResultRows
from tokviz.sources.settings import Side


@dataclass(frozen=True, eq=False)
class Batch(Result):
    tokenizer: Tokenizer
    # A row for each text. Without padding, rows differ in length.
    input_ids: list[list[int]]
    attention_mask: list[list[int]]
    token_type_ids: list[list[int]]
    # For each row, what truncation took from its first text and from its second.
    cut: list[list[str]]
    padding_side: Side = "right"
    # The first special token that a text spells, if it was read as ordinary text.
    typed_special: str | None = None
    is_padded: bool = True

    @property
    def padding_share(self) -> float:
        cells = sum(map(len, self.attention_mask))
        return 1 - sum(map(sum, self.attention_mask)) / cells if cells else 0.0

    @property
    def notes(self) -> list[str]:
        notes: list[str] = []
        if self.typed_special:
            problem = f"A text spells {self.typed_special}, which is read as ordinary text."
            notes.append(Advice.of(problem, Remedy("To read it as that token", "parse_special")))
        if self.is_padded and len({*map(len, self.input_ids)}) > 1:
            notes.append("The rows differ in length, because padding never shortens one.")
        return notes

    def rows(self) -> ResultRows:
        """One for each cell of the grid."""
        lines = zip(self.input_ids, self.attention_mask, self.token_type_ids, strict=True)
        return [
            {"row": row, "position": position, "id": id_, "attention": mask, "type_id": type_id}
            for row, line in enumerate(lines)
            for position, (id_, mask, type_id) in enumerate(zip(*line, strict=True))
        ]

    def to_dict(self) -> dict[str, Any]:
        names = ("input_ids", "attention_mask", "token_type_ids", "cut", "padding_share")
        return {name: getattr(self, name) for name in (*names, "notes")}


def texts_by_line(text: str) -> list[str]:
    """Up to the last line that isn't blank. A blank one is an empty text."""
    lines = re.split("\r\n?|\n", text)
    while lines and not lines[-1].strip():
        lines.pop()
    return [line if line.strip() else "" for line in lines]


def paired(texts: list[str], pairs: list[str]) -> tuple[list[str], list[str]]:
    """Without the lines that are blank in both, so that each text keeps its own second text."""
    rows = list(filter(any, zip_longest(texts, pairs, fillvalue="")))
    return [first for first, _ in rows], [second for _, second in rows]


def rows_of_lines(texts: str, pairs: str | None = None) -> tuple[list[str], list[str] | None]:
    """The `texts` and `pairs` of a batch, from one text a line."""
    if pairs is None:
        return filled_lines(texts), None
    return paired(texts_by_line(texts), texts_by_line(pairs))


def own_pad_token(tokenizer: Tokenizer) -> str | None:
    return tokenizer.origin.settings.special_tokens.get("pad_token")


def _pad_id(tokenizer: Tokenizer, pad_token: str | int | None) -> int:
    specials = tokenizer.engine.specials
    pad_token = own_pad_token(tokenizer) if pad_token is None else pad_token
    if pad_token is None:
        raise TokvizError(
            f"{tokenizer.name} has no pad token.",
            Remedy("To choose one", "pad_token", next(iter(specials), None)),
        )
    if not isinstance(pad_token, str) or pad_token.isdecimal():
        return int(tokenizer.from_ids([int(pad_token)]).ids[0])
    ids = [specials[pad_token]] if pad_token in specials else tokenizer.encode(pad_token)
    if len(ids) != 1:
        raise TokvizError(f"{pad_token!r} is {len(ids)} tokens. The pad token must be one.")
    return int(ids[0])


def _kept_lengths(lengths: list[int], room: int) -> list[int]:
    """Cut the longer text first, as tokenizers does. On a tie the second keeps the odd one."""
    if sum(lengths) <= room or len(lengths) == 1:
        return [min(length, room) for length in lengths]
    shorter = min(*lengths, room // 2)
    return [room - shorter, shorter] if lengths[0] > lengths[1] else [shorter, room - shorter]


def batch(
    texts: Sequence[str],
    tokenizer: TokenizerLike,
    *,
    pairs: Sequence[str] | None = None,
    padding: Literal["longest"] | int | None = "longest",
    padding_side: Side | None = None,
    pad_token: str | int | None = None,
    truncation: int | None = None,
    truncation_side: Side | None = None,
    add_special: bool = True,
    parse_special: bool = False,
) -> Batch:
    """Encode `texts`, each with its second text if there are `pairs`.

    `padding` is "longest", a fixed length or None. `truncation` is the most tokens in a row,
    counting the special tokens, which it never cuts. The pad token and the two sides are the
    model's own, unless they are given.
    """
    tokenizer = load(tokenizer)
    settings = tokenizer.origin.settings
    padding_side = padding_side or settings.padding_side
    truncation_side = truncation_side or settings.truncation_side
    if (
        isinstance(texts, str)
        or not isinstance(texts, Sized)
        or not 0 < len(texts) <= limits.BATCH_TEXTS
    ):
        raise TokvizError(f"A batch is a list of 1 to {limits.BATCH_TEXTS:,} texts.")
    # transformers takes True for both, which here would pass for a length of 1.
    for length in (truncation, None if padding == "longest" else padding):
        if length is not None and (
            isinstance(length, bool) or not isinstance(length, Integral) or length < 0
        ):
            raise TokvizError(
                "Give padding and truncation a length or None, or pad to "
                f'"longest": not {length!r}.'
            )
    if isinstance(pairs, str):
        raise TokvizError("Give pairs as a list, with a second text for each text.")
    if pairs is not None and len(pairs) != len(texts):
        raise TokvizError(
            f"Each text needs a second text. First: {len(texts)}. Second: {len(pairs)}."
        )
    if {padding_side, truncation_side} - {"left", "right"}:
        raise TokvizError('A side is "left" or "right".')
    template = tokenizer.engine.template(pair=pairs is not None)
    if not add_special:
        template = [slot for slot in template if isinstance(slot.content, str)]
    added = sum(isinstance(slot.content, int) for slot in template)
    if truncation is not None and truncation < max(added, 1):
        raise TokvizError(f"Truncate to at least {max(added, 1)}: the special tokens take {added}.")

    rows, cut = [], []
    columns = [texts] if pairs is None else [texts, pairs]
    for row_texts in zip(*columns, strict=True):
        encoded = [tokenizer.tokenize(text, parse_special=parse_special) for text in row_texts]
        lengths = list(map(len, encoded))
        kept = lengths if truncation is None else _kept_lengths(lengths, truncation - added)
        bodies, losses = [], []
        for tokens, keep in zip(encoded, kept, strict=True):
            lose = len(tokens) - keep
            if truncation_side == "right":
                bodies.append(tokens.ids[:keep])
                losses.append(tokens.text[tokens.starts[keep] :] if lose else "")
            else:
                bodies.append(tokens.ids[lose:])
                losses.append(tokens.text[: tokens.ends[lose - 1]] if lose else "")
        rows.append(_fill(template, bodies))
        cut.append(losses)

    longest = max(row.shape[1] for row in rows)
    width = longest if padding == "longest" else padding or 0
    if len(rows) * max(width, longest) > limits.BATCH_TOKENS:
        raise TokvizError(f"The batch is over the limit of {limits.BATCH_TOKENS:,} tokens.")
    if any(row.shape[1] < width for row in rows):
        pad = np.array([[_pad_id(tokenizer, pad_token)], [0], [0]])
        pads = [pad.repeat(max(width - row.shape[1], 0), axis=1) for row in rows]
        sides = zip(*((rows, pads) if padding_side == "right" else (pads, rows)), strict=True)
        rows = list(map(np.hstack, sides))
    ids, masks, types = ([row[line].tolist() for row in rows] for line in range(3))
    typed = (tokenizer.find_special(text) for column in columns for text in column)
    typed_special = None if parse_special else next(filter(None, typed), None)
    return Batch(
        tokenizer, ids, masks, types, cut, padding_side, typed_special, padding is not None
    )


def _fill(template: list[Slot], bodies: list[Ints]) -> Ints:
    """One row as three lines: its IDs, its attention mask and its type IDs."""
    parts = [
        bodies["AB".index(content)] if isinstance(content, str) else np.array([content])
        for content, _ in template
    ]
    ids = np.concatenate(parts)
    types = np.repeat([slot.type_id for slot in template], list(map(len, parts)))
    return np.array([ids, np.ones_like(ids), types])
