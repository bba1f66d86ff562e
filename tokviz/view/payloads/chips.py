"""The payload for a run of tokens, and for the vocabulary entries that it uses."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from tokviz.columns import Ints, code_points
from tokviz.core.scores import Scores
from tokviz.core.tokenizer import Tokenization
from tokviz.core.vocabulary import Vocabulary
from tokviz.engines.base import Kind, ScoreSort
from tokviz.view.labels import Label, label, number

Payload = dict[str, Any]

_EXCERPT_CHARACTERS = 40
_WHY_NO_BAR = {
    "special": "A special token is reserved rather than learned, so it has no bar.",
    "added": "This entry was added by hand rather than learned, so it has no bar.",
    "byte": "A single byte is part of the alphabet rather than learned, so it has no bar.",
    "unknown": "This stands for text that the vocabulary can't spell. That text is lost.",
    "unused": "This entry is reserved and unused, so it has no bar.",
}
_WHY_GREY = "Single characters are listed after all merges, so even a common one scores low."
_WHY_PINNED = "The file gives this entry no learned score, so it has no bar."


def excerpt(text: str) -> Label:
    hidden = len(text) - _EXCERPT_CHARACTERS
    if hidden <= 0:
        return label(text)
    shown = label(text[:_EXCERPT_CHARACTERS])
    return [*shown, *[""] * (1 - len(shown) % 2), f"… {hidden:,} more"]


def entries(tokens: Tokenization, ids: Iterable[int]) -> dict[int, Payload]:
    """Everything that is drawn for each ID, wherever it appears."""
    found = _entries(tokens.tokenizer.vocabulary, tokens.scores, ids)
    for entry in found.values() if tokens.tokenizer.engine.library == "tiktoken" else ():
        entry["piece"] += " (base64)" * (entry["kind"] != "special")
    return found


def entry_lists(vocabulary: Vocabulary, lists: dict[str, list[int]]) -> Payload:
    """Lists of entries with their bars, each under a title."""
    ids = (id_ for listed in lists.values() for id_ in listed)
    return {"lists": lists, "entries": _entries(vocabulary, vocabulary.scores, ids)}


def _entries(vocabulary: Vocabulary, scores: Scores, ids: Iterable[int]) -> dict[int, Payload]:
    measured = scores.sort == ScoreSort.MEASURED
    distinct = np.array(sorted(set(ids)), np.int64)
    columns = scores.raw[distinct], scores.normalized[distinct], scores.log_ranks(distinct)
    found = {}
    for id_, raw, normalized, log_rank, rank in zip(
        *(column.tolist() for column in (distinct, *columns, scores.ranks(distinct))), strict=True
    ):
        spelling, kind = vocabulary.spellings[id_], vocabulary.kind(id_)
        entry: Payload = {
            "label": label(spelling),
            "piece": "".join(label(vocabulary.piece(id_))),
            "bytes": spelling.hex(" "),
            "kind": kind,
            "score": number(raw) if raw == raw else "none",
        }
        if normalized == normalized:
            entry |= {"bars": [round(normalized, 5), round(log_rank, 5)], "rank": int(rank)}
            if kind == "character" and not measured:
                entry |= {"grey": True, "why": _WHY_GREY}
        elif measured:
            entry |= {"unseen": True, "why": "The corpus never had this token."}
        else:
            entry["why"] = _WHY_NO_BAR.get(kind, _WHY_PINNED)
        found[id_] = entry
    return found


def run(tokens: Tokenization, first: int, stop: int) -> Payload:
    """Tokens first:stop as columns, with notes on the few that need more than their entry."""
    vocabulary, text = tokens.tokenizer.vocabulary, tokens.text
    ids, starts, ends = (
        part[first:stop].tolist() for part in (tokens.ids, tokens.starts, tokens.ends)
    )
    notes: dict[int, Payload] = defaultdict(dict)
    covered = int(tokens.ends[max(first - 1, 0) : first].sum())
    group_start = 0
    for index, (id_, start, end) in enumerate(zip(ids, starts, ends, strict=True)):
        if start > covered:
            notes[index]["dropped"] = excerpt(text[covered:start])
        if index and start < min(covered, end) and ends[index - 1] > starts[index - 1]:
            notes[index]["joined"] = True
            notes[group_start]["shared"] = excerpt(text[starts[group_start] : end])
        else:
            group_start = index
        covered = max(covered, end)
        if not tokens.verbatim and start < end and not vocabulary.partial[id_]:
            source = text[start:end]
            is_unknown = vocabulary.kinds[id_] == Kind.UNKNOWN
            if is_unknown or vocabulary.text(id_) not in (source, " " + source):
                notes[index]["changed"] = excerpt(source)
    if ids and stop == len(tokens) and covered < len(text):
        notes[len(ids) - 1]["droppedAfter"] = excerpt(text[covered:])
    return {"first": first, "ids": ids, "starts": starts, "ends": ends, "notes": notes}


def line_starts(text: str, ends: Ints) -> Ints:
    """Which items start a line, given where each ends. Blank lines make no row of their own."""
    points = code_points(text + "\n")
    feeds = np.flatnonzero(points[:-1] == 0x0A)
    feeds = feeds[(points[feeds + 1] != 0x0A) & (points[feeds + 1] != 0x0D)]
    starts = np.maximum.accumulate(ends).searchsorted(feeds + 1, side="right")
    return starts[(np.diff(starts, prepend=0) > 0) & (starts < len(ends))]


def block_bounds(count: int, preferred: Ints, size: int) -> Ints:
    """Cut `count` items into blocks of about `size`, at `preferred` places where there are any."""
    places = np.append(preferred, count)
    bounds = np.unique([0, *places[places.searchsorted(np.arange(size, count, size))], count])
    long = np.flatnonzero(np.diff(bounds) > 3 * size)
    extra = [np.arange(bounds[i] + 2 * size, bounds[i + 1] - size, 2 * size) for i in long]
    return np.sort(np.concatenate([bounds, *extra]))
