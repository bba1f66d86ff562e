"""A batch of texts as a model receives it: truncated, with special tokens, and padded."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal

import numpy as np

from tokviz import limits
from tokviz.columns import Ints
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import Slot
from tokviz.errors import Remedy, TokvizError, reported_as
from tokviz.loading import TokenizerLike, load

Side = Literal["left", "right"]

_PAD_SPELLINGS = (
    "[PAD]",
    "<pad>",
    "<|pad|>",
    "<|finetune_right_pad_id|>",
    "<|finetune_right_pad|>",
)


@dataclass(frozen=True, eq=False)
class Batch:
    tokenizer: Tokenizer
    # A row for each text. Without padding, rows differ in length.
    input_ids: list[list[int]]
    attention_mask: list[list[int]]
    token_type_ids: list[list[int]]
    # For each row, what truncation took from its first text and from its second.
    cut: list[list[str]]

    @property
    def padding_share(self) -> float:
        cells = sum(map(len, self.attention_mask))
        return 1 - sum(map(sum, self.attention_mask)) / cells if cells else 0.0

    def rows(self) -> list[dict[str, int]]:
        """One for each cell of the grid."""
        lines = zip(self.input_ids, self.attention_mask, self.token_type_ids, strict=True)
        return [
            {"row": row, "position": position, "id": id_, "attention": mask, "type_id": type_id}
            for row, line in enumerate(lines)
            for position, (id_, mask, type_id) in enumerate(zip(*line, strict=True))
        ]

    def to_dict(self) -> dict[str, Any]:
        names = ("input_ids", "attention_mask", "token_type_ids", "cut", "padding_share")
        return {name: getattr(self, name) for name in names}


def tokenizer_settings(tokenizer: Tokenizer) -> dict[str, Any]:
    """The publisher's tokenizer_config.json, with each special token as its spelling."""
    with reported_as(f"{tokenizer.name}'s tokenizer_config.json is damaged."):
        settings = json.loads(tokenizer.origin.companion("tokenizer_config.json") or "{}")
        return {
            name: value["content"] if name.endswith("_token") and isinstance(value, dict) else value
            for name, value in settings.items()
        }


def own_pad_token(tokenizer: Tokenizer) -> str | None:
    # The usual spellings come first, because they need no download.
    usual = next(filter(tokenizer.engine.specials.__contains__, _PAD_SPELLINGS), None)
    try:
        return usual or tokenizer_settings(tokenizer).get("pad_token")
    except TokvizError:  # Offline, the user can still be asked for one.
        return None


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
    padding_side: Side = "right",
    pad_token: str | int | None = None,
    truncation: int | None = None,
    truncation_side: Side = "right",
    add_special: bool = True,
    parse_special: bool = False,
) -> Batch:
    """Encode `texts`, each with its second text if there are `pairs`.

    `padding` is "longest", a fixed length or None. `truncation` is the most tokens in a row,
    counting the special tokens, which it never cuts.
    """
    tokenizer = load(tokenizer)
    if isinstance(texts, str | Iterator) or not 0 < len(texts) <= limits.BATCH_TEXTS:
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
    for row_texts in zip(texts, *[pairs] if pairs is not None else [], strict=True):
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
    return Batch(tokenizer, ids, masks, types, cut)


def _fill(template: list[Slot], bodies: list[Ints]) -> Ints:
    """One row as three lines: its IDs, its attention mask and its type IDs."""
    parts = [
        bodies["AB".index(content)] if isinstance(content, str) else np.array([content])
        for content, _ in template
    ]
    ids = np.concatenate(parts)
    types = np.repeat([slot.type_id for slot in template], list(map(len, parts)))
    return np.array([ids, np.ones_like(ids), types])
