"""The payload for vocabulary entries: each one's label, bar and facts."""

from collections.abc import Iterable

import numpy as np

from tokviz.core.scores import Scores
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import ScoreSort
from tokviz.view.labels import label, number, visible
from tokviz.view.payloads.shapes import EntriesById, Entry

_WHY_NO_BAR = {
    "special": "A special token is reserved rather than learned, so it has no bar.",
    "added": "This entry was added by hand rather than learned, so it has no bar.",
    "byte": "A single byte is part of the alphabet rather than learned, so it has no bar.",
    "unknown": "This stands for text that the vocabulary can't spell. That text is lost.",
    "unused": "This entry is reserved and unused, so it has no bar.",
}
_WHY_GREY = "Single characters are listed after all merges, so even a common one scores low."
_WHY_PINNED = "The file gives this entry no learned score, so it has no bar."


def entries(tokenizer: Tokenizer, scores: Scores, ids: Iterable[int]) -> EntriesById:
    if not (wanted := sorted(set(ids))):
        return {}
    vocabulary, measured = tokenizer.vocabulary, scores.sort == ScoreSort.MEASURED
    distinct = np.array(wanted)
    columns = scores.raw[distinct], scores.normalized[distinct], scores.log_ranks(distinct)
    found = {}
    for id_, raw, normalized, log_rank, rank in zip(
        wanted, *(column.tolist() for column in (*columns, scores.ranks(distinct))), strict=True
    ):
        spelling, kind = vocabulary.spellings[id_], vocabulary.kind(id_)
        entry = found[id_] = Entry(
            label=label(spelling),
            piece=visible(vocabulary.piece(id_)),
            bytes=spelling.hex(" "),
            kind=kind,
            score="none" if np.isnan(raw) else number(raw),
        )
        if tokenizer.engine.has_base64_pieces and kind not in ("special", "added"):
            entry["piece"] += " (base64)"
        if not np.isnan(normalized):
            entry["bars"], entry["rank"] = [round(normalized, 5), round(log_rank, 5)], int(rank)
            if kind == "character" and not measured:
                entry["grey"], entry["why"] = True, _WHY_GREY
        elif measured:
            entry["unseen"], entry["why"] = True, "The corpus never had this token."
        else:
            entry["why"] = _WHY_NO_BAR.get(kind, _WHY_PINNED)
    return found
