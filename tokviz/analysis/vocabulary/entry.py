"""One vocabulary entry: how it is made, what is made of it, and how others write its text."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from tokviz import limits
from tokviz.analysis.explain.algorithms import byte_pair_merges
from tokviz.analysis.vocabulary.search import index_of
from tokviz.core.tokenizer import Tokenization, Tokenizer
from tokviz.engines.base import Kind
from tokviz.loading import TokenizerLike, load
from tokviz.result import Result, ResultRows, rows_of


@dataclass(frozen=True, eq=False)
class EntryDetails(Result):
    tokenizer: Tokenizer
    id: int
    # For BPE, the `rank` of each merge that makes it, the `pieces` after, and which was `merged`.
    merges: list[dict[str, Any]]
    # The highest-scoring entries that BPE merges from it. For other models, those that hold it.
    longer: list[int]
    # Its text under each other tokenizer. Empty if it is only part of a character.
    elsewhere: list[Tokenization]
    notes: list[str] = field(default_factory=list)

    def rows(self) -> ResultRows:
        """The entry, then the longer ones."""
        return rows_of(self.tokenizer.vocabulary.to_frame([self.id, *self.longer]))


def _merges(tokenizer: Tokenizer, id_: int) -> list[dict[str, Any]]:
    vocabulary, mechanics = tokenizer.vocabulary, tokenizer.engine.mechanics
    piece = vocabulary.piece(id_)
    if mechanics.id_of(piece) != id_:  # A rank file stores base64, and merges bytes.
        piece = vocabulary.spellings[id_].decode("latin-1")
    if vocabulary.kinds[id_] != Kind.LEARNED or len(piece) > limits.EXPLAINED_WORD_CHARACTERS:
        return []
    merges = byte_pair_merges(mechanics.symbols(piece), mechanics)
    if not merges or merges[-1].pieces != [piece]:
        return []
    return [
        {"rank": int(rank), "pieces": list(map(mechanics.spell, pieces)), "merged": position}
        for rank, pieces, position in merges
    ]


def _holders(tokenizer: Tokenizer, id_: int) -> list[int]:
    """The longer entries that hold this one's bytes, highest score first."""
    from pyarrow import compute as pc

    spellings = tokenizer.vocabulary.spellings
    holds = np.array(pc.match_substring(spellings.to_arrow(), spellings[id_]))
    holds &= (spellings.lengths > spellings.lengths[id_]) & tokenizer.vocabulary.scores.learned
    order = index_of(tokenizer).order("score", descending=True)
    return order[holds[order]].tolist()


def entry(
    tokenizer: TokenizerLike,
    id_: int,
    others: Iterable[TokenizerLike] = (),
    *,
    count: int | None = 12,
) -> EntryDetails:
    """The details of the entry with this ID, with at most `count` longer entries, or with all."""
    tokenizer = load(tokenizer)
    vocabulary, is_bpe = tokenizer.vocabulary, tokenizer.engine.algorithm == "BPE"
    vocabulary.check_ids([id_])

    def is_built_from_it(holder: int) -> bool:
        if not is_bpe or vocabulary.kinds[id_] in (Kind.BYTE, Kind.CHARACTER):
            return True
        made = (merge["pieces"][merge["merged"]] for merge in _merges(tokenizer, holder))
        return vocabulary.spellings[id_] in made

    longer = list(islice(filter(is_built_from_it, _holders(tokenizer, id_)), count))
    elsewhere = []
    if not vocabulary.partial[id_]:
        text = tokenizer.engine.word_spellings[id_].decode()
        elsewhere = [load(other).tokenize(text) for other in others]
    return EntryDetails(
        tokenizer, id_, _merges(tokenizer, id_) if is_bpe else [], longer, elsewhere
    )
