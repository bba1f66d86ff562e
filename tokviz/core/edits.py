"""The tokens of a text after an edit, from those before it. Only the edited words are encoded."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tokviz.core.fast import whole
from tokviz.core.fast.routes import engine_errors
from tokviz.core.tokenizer import Tokenization

# Below this many characters, encoding the whole text again is as quick.
SHORT_TEXT = 3_000
# The least and the most characters between an edit and a seam. An edit could undo a nearer seam.
_MARGIN, _REACH = 8, 2_000


class TextEdit(NamedTuple):
    """text[start:end] becomes `inserted`."""

    start: int
    end: int
    inserted: str

    def of(self, text: str) -> str:
        return "".join([text[: self.start], self.inserted, text[self.end :]])


def after_edit(tokens: Tokenization, edit: TextEdit, *, parse_special: bool) -> Tokenization | None:
    """What `tokenize` would give for the edited text, or None where this is no quicker."""
    text, engine = tokens.text, tokens.tokenizer.engine
    if len(text) < SHORT_TEXT or len(edit.inserted) > _REACH or engine.seams is None:
        return None
    seams = engine.seams.pattern
    low, high = edit.start - _MARGIN, edit.end + _MARGIN
    earlier = (found.start() for found in seams.finditer(text, low - _REACH // 10, edit.start))
    left = max((place for place in earlier if place <= low), default=0)
    later = seams.search(text, high, high + 2 * _REACH)
    right = later.start() if later else len(text)
    if edit.start - left > _REACH or right - edit.end > _REACH:
        return None

    # A token of no width at a seam could belong to either side, so the old words are checked.
    starts = tokens.starts[tokens.body]
    first = int(starts.searchsorted(left))
    stop = int(starts.searchsorted(right)) if later else len(starts)
    edited = text[left : edit.start] + edit.inserted + text[edit.end : right]
    with engine_errors(tokens.tokenizer.name):
        if (
            not tokens.verbatim
            or not (tokens.ends[tokens.body][first:stop] > starts[first:stop]).all()
        ):
            before = whole.encode_part(engine, text[left:right], left > 0, parse_special).ids
            if not np.array_equal(before, tokens.ids[tokens.body][first:stop]):
                return None
        found = whole.encode_part(engine, edited, left > 0, parse_special)

    added_before = tokens.body.start
    first, stop = first + added_before, stop + added_before
    growth = len(edited) - (right - left)
    return replace(
        tokens,
        text=edit.of(text),
        ids=np.concatenate([tokens.ids[:first], found.ids, tokens.ids[stop:]]),
        starts=np.concatenate(
            [tokens.starts[:first], found.spans[0] + left, tokens.starts[stop:] + growth]
        ),
        ends=np.concatenate(
            [tokens.ends[:first], found.spans[1] + left, tokens.ends[stop:] + growth]
        ),
        body=slice(added_before, tokens.body.stop + len(found.ids) - (stop - first)),
        verbatim=tokens.verbatim and found.verbatim,
    )
