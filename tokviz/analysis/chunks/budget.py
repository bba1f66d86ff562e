"""Count text, and cut it to a number of tokens."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import tee, zip_longest
from typing import NamedTuple

import numpy as np

from tokviz.core.tokenizer import Tokenization, Tokenizer
from tokviz.errors import TokvizError
from tokviz.loading import TokenizerLike, load

# Cut off from what follows, the last tokens of a stretch can merge. So a few more are tried.
_SLACK = 3


class Chunk(NamedTuple):
    text: str
    start: int
    end: int
    tokens: int


class _Cuts:
    """The token boundaries of a text that don't break a character."""

    def __init__(self, tokens: Tokenization, **switches: bool) -> None:
        self._text, self._tokenizer, self._switches = tokens.text, tokens.tokenizer, switches
        self._added = self._tokenizer.count("", **switches)
        starts, ends = tokens.starts[tokens.body], np.maximum.accumulate(tokens.ends[tokens.body])
        clean = np.flatnonzero(ends[:-1] <= starts[1:])
        clean = clean[np.diff(ends[clean], prepend=0) > 0]
        self.positions = np.concatenate([[0], ends[clean], [len(tokens.text)]])
        self.tokens_before = np.concatenate([[0], clean + 1, [len(starts)]])

    def longest(self, first: int, limit: int) -> tuple[int, Chunk]:
        """The longest chunk from cut `first` that encodes to at most `limit`, and its last cut."""
        if limit < self._added:
            raise TokvizError(f"The budget must be at least {self._added}, not {limit}.")
        reach = self.tokens_before[first] + min(limit, self.tokens_before[-1]) + _SLACK
        start = int(self.positions[first])
        last = int(self.tokens_before.searchsorted(reach, side="right"))
        while True:
            last -= 1
            end = int(self.positions[last])
            count = self._tokenizer.count(self._text[start:end], **self._switches)
            if count <= limit:
                return last, Chunk(self._text[start:end], start, end, count)


def count_each(
    pieces: Iterable[str], tokenizers: Sequence[Tokenizer], **switches: bool
) -> list[int]:
    """Count one text with several tokenizers in step, so that it is read once and never held."""
    copies = tee(pieces, len(tokenizers)) if len(tokenizers) > 1 else [pieces]
    streams = [t.count_stream(copy, **switches) for t, copy in zip(tokenizers, copies, strict=True)]
    return [sum(counts) for counts in zip(*zip_longest(*streams, fillvalue=0), strict=True)]


def budget_end(tokens: Tokenization, limit: int, **switches: bool) -> int:
    """The length of the prefix that `truncate` keeps, for a text that is already tokenized."""
    if len(tokens) <= limit:
        return len(tokens.text)
    return _Cuts(tokens, **switches).longest(0, limit)[1].end


def truncate(
    text: str | Iterator[str],
    tokenizer: TokenizerLike,
    limit: int,
    *,
    add_special: bool = False,
    parse_special: bool = False,
) -> str:
    """The longest prefix of `text` that ends at a token boundary and fits in `limit` tokens."""
    switches = {"add_special": add_special, "parse_special": parse_special}
    tokenizer, head = load(tokenizer), ""
    for part in tokenizer.parts(text if isinstance(text, Iterator) else [text]):
        if part.continues and tokenizer.count(head, **switches) > limit + 2 * _SLACK:
            break  # The rest of a long text needn't even be read.
        head += part.text
    return head[: budget_end(tokenizer.tokenize(head, **switches), limit, **switches)]


def split(
    text: str,
    tokenizer: TokenizerLike,
    limit: int,
    *,
    overlap: int = 0,
    add_special: bool = False,
    parse_special: bool = False,
) -> Iterator[Chunk]:
    """Chunks that cover `text`, each at most `limit` tokens when encoded on its own.

    Each repeats up to `overlap` tokens from the end of the one before.
    """
    if not 0 <= overlap < limit:
        raise TokvizError(
            f"The budget, {limit}, must be above the overlap, {overlap}, and neither negative."
        )
    switches = {"add_special": add_special, "parse_special": parse_special}
    cuts = _Cuts(load(tokenizer).tokenize(text, **switches), **switches)
    first = covered = 0
    while cuts.positions[covered] < len(text):
        last, chunk = cuts.longest(first, limit)
        if last > covered:
            yield chunk
            covered = last
            repeated = cuts.tokens_before.searchsorted(cuts.tokens_before[last] - overlap)
            first = max(first + 1, int(repeated))
        elif first < covered:
            first += 1  # The overlap leaves no room for the next character.
        else:
            raise TokvizError(
                f"The text at character {chunk.start:,} needs over {limit} tokens to reach a token "
                "boundary without breaking a character. Raise the budget."
            )
