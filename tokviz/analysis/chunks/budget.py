"""Cut text to a number of tokens."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tokviz.analysis.chunks.boundaries import Boundaries
from tokviz.analysis.chunks.cutter import Chunk, Cutter
from tokviz.columns import Ints
from tokviz.core.fast.parts import TextBatch, check_is_text, cut_into_parts
from tokviz.core.fast.routes import BatchEncoder
from tokviz.core.tokenizer import Tokenization, Tokenizer
from tokviz.errors import Advice, Remedy, TokvizError
from tokviz.loading import TokenizerLike, load
from tokviz.wording import counted

# Cut off from what follows, the last tokens of a stretch can merge. So a few more are tried.
_SLACK = 3


def room_in(limit: int, tokenizer: Tokenizer, add_special: bool) -> int:
    """How much of a budget is left for the text."""
    added = tokenizer.count("", add_special=add_special)
    if limit < added:
        raise TokvizError(f"The budget must be at least {added}, not {limit}.")
    return limit - added


def _longest_prefix(
    text: str, starts: Ints, ends: Ints, room: int, count: Callable[[str], int]
) -> int:
    """The last boundary of both tokens and grapheme clusters that `room` tokens reach."""
    ends = np.maximum.accumulate(ends[: room + _SLACK])
    following = np.append(starts[1 : len(ends) + 1], [len(text)])[: len(ends)]
    boundaries = Boundaries(text)
    for end in map(int, np.unique(ends[ends <= following])[::-1]):
        if end and boundaries.is_between_clusters(end) and count(text[:end]) <= room:
            return end
    return 0


def budget_end(tokens: Tokenization, limit: int, **switches: bool) -> int:
    """The length of the prefix that `truncate` keeps, for a text that is already tokenized."""
    if len(tokens) <= limit:
        return len(tokens.text)
    tokenizer, parse_special = tokens.tokenizer, switches.get("parse_special", False)
    return _longest_prefix(
        tokens.text,
        tokens.starts[tokens.body],
        tokens.ends[tokens.body],
        room_in(limit, tokenizer, switches.get("add_special", False)),
        lambda text: tokenizer.count(text, parse_special=parse_special),
    )


def _ending_between_clusters(parts: Iterator[str]) -> Iterator[str]:
    held = next(parts)
    for part in parts:
        if Boundaries(held + part[:1]).is_between_clusters(len(held)):
            yield held
            held = part
        else:
            held += part
    yield held


def truncate(
    text: str | Iterator[str],
    tokenizer: TokenizerLike,
    limit: int,
    *,
    add_special: bool = False,
    parse_special: bool = False,
) -> str:
    """The longest prefix of `text` that fits in `limit` tokens.

    It ends at a token boundary, and never inside a grapheme cluster such as a flag.
    """
    tokenizer = load(tokenizer)
    kept: list[str] = []
    room = room_in(limit, tokenizer, add_special)
    counting = BatchEncoder(tokenizer.name, tokenizer.engine, parse_special)

    def count(text: str) -> int:
        return int(counting.counts(TextBatch([text], bool(kept)))[0])

    parts = cut_into_parts(tokenizer.engine, text if isinstance(text, Iterator) else [text])
    for part in _ending_between_clusters(batch.texts[0] for batch in parts):
        if (tokens := count(part)) > room:
            locating = BatchEncoder(tokenizer.name, tokenizer.engine, parse_special, spans=True)
            starts, ends = locating.tokens(TextBatch([part], bool(kept))).spans
            kept.append(part[: _longest_prefix(part, starts, ends, room, count)])
            break  # The rest of a long text needn't even be read.
        kept.append(part)
        room -= tokens
    return "".join(kept)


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

    Each ends at the best boundary near its budget: a paragraph's, a sentence's, a line's or a
    word's. Each repeats up to `overlap` tokens from the end of the one before.
    """
    check_is_text(text)
    if not 0 <= overlap < limit:
        raise TokvizError(
            f"The budget, {limit}, must be above the overlap, {overlap}, and neither negative."
        )
    tokenizer = load(tokenizer)
    room = room_in(limit, tokenizer, add_special)
    cutter = Cutter(
        text, tokenizer, limit, room, add_special=add_special, parse_special=parse_special
    )
    start = covered = 0
    while covered < len(text):
        chunk = cutter.next_chunk(start, covered)
        yield chunk
        start, covered = cutter.repeated_from(chunk, overlap), chunk.end


def overrun(counts: Sequence[int], tokenizer: Tokenizer, add_special: bool) -> str | None:
    """A warning, if chunks of these lengths would be past the limit of the tokenizer's model."""
    limit = tokenizer.origin.settings.length_limit
    added = 0 if add_special else tokenizer.count("", add_special=True)
    over = sum(count + added > limit for count in counts) if limit else 0
    if not over:
        return None
    problem = (
        f"{over:,} of {len(counts):,} chunks are past {tokenizer.name}'s limit of {limit:,} tokens"
    )
    if max(counts) > (limit or 0):
        return f"{problem}, and the model would cut them."
    return Advice.of(
        f"{problem} once the model adds its {counted(added, 'special token')}, and it would "
        "cut them.",
        Remedy("To leave room for those", "add_special"),
    )
