"""Read spellings, kinds and scores out of a tokenizer.json model."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from tokenizers import AddedToken, Tokenizer

from tokviz.columns import ByteColumn
from tokviz.engines.base import UNASSIGNED, Entries, Kind, Merge, scores_by_position
from tokviz.engines.byte_level import all_from_byte_level
from tokviz.engines.huggingface.pipeline import Pipeline

_BERT_UNUSED = re.compile(r"\[unused\d+\]")


def unknown_id(tokenizer: Tokenizer, read_model: Callable[[], dict[str, Any]]) -> int | None:
    if not hasattr(tokenizer.model, "unk_token"):
        return read_model().get("unk_id")  # The library doesn't expose a unigram model's.
    spelling = tokenizer.model.unk_token
    return None if spelling is None else tokenizer.token_to_id(spelling)


def merges(model: dict[str, Any]) -> Iterator[Merge]:
    skip = len(model.get("continuing_subword_prefix") or "")
    for merge in model["merges"]:
        if isinstance(merge, str) and merge.startswith("#version"):
            continue
        left, right = merge.split(" ") if isinstance(merge, str) else merge
        yield left, right, left + right[skip:]


def read_entries(
    model: dict[str, Any],
    algorithm: str,
    added: dict[int, AddedToken],
    unknown: int | None,
    pipeline: Pipeline,
) -> Entries:
    stored = model["vocab"]
    if algorithm == "unigram":
        by_id = dict(enumerate(piece for piece, _ in stored))
    else:
        by_id = {id_: piece for piece, id_ in stored.items()}
    size = max([*by_id, *added]) + 1
    pieces = [by_id.get(id_, "") for id_ in range(size)]
    kinds = np.full(size, UNASSIGNED, np.uint8)
    kinds[list(by_id)] = Kind.LEARNED
    scores = np.full(size, np.nan)

    bare = pieces
    if prefix := model.get("continuing_subword_prefix"):
        bare = [piece.removeprefix(prefix) or piece for piece in bare]
    if suffix := model.get("end_of_word_suffix"):
        bare = [piece.removesuffix(suffix) or piece for piece in bare]
    if pipeline.byte_level:
        spellings = all_from_byte_level(bare)
    else:
        spellings = [piece.replace(pipeline.space_mark, " ").encode() for piece in bare]
    if suffix:  # It stands for the space after a word, as other formats' marks do for one before.
        ends = (piece.endswith(suffix) for piece in pieces)
        spellings = [s + b" " if end else s for s, end in zip(spellings, ends, strict=True)]

    if algorithm == "unigram":
        scores[: len(stored)] = [score for _, score in stored]
    elif algorithm == "BPE":
        made, first = np.unique([stored[made] for _, _, made in merges(model)], return_index=True)
        scores[made.astype(int)] = -first
        if not model.get("ignore_merges"):
            kinds[np.isnan(scores) & (kinds == Kind.LEARNED)] = Kind.UNUSED
        single = np.fromiter(map(len, bare), np.int64, size) == 1
        kinds[single] = Kind.BYTE if pipeline.byte_level else Kind.CHARACTER
    else:
        kinds[[id_ for id_, piece in by_id.items() if _BERT_UNUSED.fullmatch(piece)]] = Kind.UNUSED

    if model.get("byte_fallback"):
        for id_, piece in by_id.items():
            if len(piece) == 6 and re.fullmatch("<0x[0-9A-F]{2}>", piece):
                kinds[id_], spellings[id_] = Kind.BYTE, bytes.fromhex(piece[3:5])
    for id_, token in added.items():
        kinds[id_] = Kind.SPECIAL if token.special else Kind.ADDED
        pieces[id_] = token.content
        is_spaces = not token.content.strip(pipeline.space_mark)
        spellings[id_] = b" " * len(token.content) if is_spaces else token.content.encode()
    if unknown is not None:
        kinds[unknown] = Kind.UNKNOWN
    if algorithm in ("WordPiece", "word"):
        scores = scores_by_position(kinds)
    return Entries(ByteColumn.of_text(pieces), ByteColumn.of(spellings), kinds, scores)
