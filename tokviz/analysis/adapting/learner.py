"""What a BPE tokenizer would learn next from a corpus, under its own rules."""

from collections.abc import Collection
from functools import cached_property
from itertools import islice

import numpy as np
import regex

from tokviz import limits
from tokviz.analysis.adapting import merging
from tokviz.analysis.adapting.merging import Addition
from tokviz.analysis.adapting.reading import TextReading
from tokviz.analysis.adapting.words import Stretches
from tokviz.columns import Ints
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import SPACE_MARK, Kind
from tokviz.engines.conversion import TokenizerJson, as_document, as_engine, as_file
from tokviz.engines.huggingface.engine import HuggingFaceEngine
from tokviz.errors import TokvizError

# SentencePiece has no split pattern. Its trainer keeps letters, digits and signs apart instead.
_LETTER = r"\p{L}\p{M}\u200c\u200d"
_PIECE = regex.compile(rf"▁?(?:[{_LETTER}]+|[^{_LETTER}\p{{N}}\s▁]+|(?P<number>\p{{N}}+))")
_DIGITS = regex.compile("▁?[0-9]{2,}")
_LONGEST_PIECE = 16
_STEPS_A_TICK = 50


def refusal_to_extend(tokenizer: Tokenizer) -> str:
    """Empty if it can be extended."""
    engine = tokenizer.engine
    algorithm = "word-level" if engine.algorithm == "word" else engine.algorithm
    if algorithm == "BPE" and not engine.byte_level:
        marks_spaces = SPACE_MARK.encode() in tokenizer.vocabulary.pieces.data
        algorithm = algorithm if marks_spaces else "character BPE"
    if algorithm == "BPE":
        return ""
    return (
        f"{tokenizer.name} is a {algorithm} tokenizer. Only byte-level BPE and SentencePiece BPE "
        "can be extended."
    )


def check_extendable(tokenizer: Tokenizer, add: int) -> None:
    if refusal := refusal_to_extend(tokenizer):
        raise TokvizError(refusal)
    if not isinstance(add, int | np.integer) or not 1 <= add <= limits.TRAINED_ENTRIES:
        raise TokvizError(
            f"The entries to add must be a whole number from 1 to {limits.TRAINED_ENTRIES:,}."
        )


class Learner:
    """Reads the corpus once, and can then learn from it several times."""

    def __init__(self, source: Tokenizer, reading: TextReading) -> None:
        self.source, self._tick = source, reading.tick
        self.document = as_document(source.engine)
        self._model, vocabulary = self.document["model"], source.vocabulary
        self.stretches = Stretches(source.engine.seams, reading.batches(source.engine))
        self.notes = list(reading.corpus.notes)
        if self.stretches.has_forgotten:
            self.notes.append(
                f"The corpus has over {limits.DISTINCT_WORD_BYTES // limits.MEGABYTE} MB of "
                "distinct words, so the rarest were left out, of the held-out text too."
            )
        self.size, ids = len(vocabulary.kinds), self._model["vocab"]
        # The characters that the vocabulary lacks follow its entries, under IDs of their own.
        self._lacking = dict(enumerate(self._lacking_characters(), self.size))
        by_id = {id_: piece for piece, id_ in ids.items()} | self._lacking
        self._pieces = [by_id.get(id_, "") for id_ in range(self.size + len(self._lacking))]
        is_whole = np.isin(vocabulary.kinds, (Kind.SPECIAL, Kind.ADDED, Kind.UNKNOWN))
        if not source.engine.byte_level:
            is_whole |= vocabulary.fallback
        self._never_joined = {self._pieces[id_] for id_ in np.flatnonzero(is_whole).tolist()}
        self._joins_digits = any(map(_DIGITS.fullmatch, ids))
        engine = self._with_characters() if self._lacking else self.converted
        self.words = self.stretches.words(engine.tokenizer, reading.tick)

    @cached_property
    def converted(self) -> HuggingFaceEngine:
        return as_engine(self.source.engine, self.document)

    def _lacking_characters(self) -> list[str]:
        if self.source.engine.byte_level:
            return []
        found = set(self.source.engine.normalize(self.stretches.text)) - self._model["vocab"].keys()
        # One that falls back on a single byte is one token already.
        least = "\x80" if self._model.get("byte_fallback") else "!"
        return sorted(c for c in found if c >= least and not c.isspace())

    def _with_characters(self) -> HuggingFaceEngine:
        more = {character: id_ for id_, character in self._lacking.items()}
        return HuggingFaceEngine(as_file(self._with(more, [])).decode())

    def _with(self, entries: dict[str, int], merges: list[list[str]]) -> TokenizerJson:
        model = self._model
        more = {"vocab": model["vocab"] | entries, "merges": model["merges"] + merges}
        return self.document | {"model": model | more}

    def _fallback(self, character: str) -> list[int]:
        """The old IDs of a character that has no entry."""
        ids = self._model["vocab"]
        names = [f"<0x{byte:02X}>" for byte in character.encode()]
        if not (self._model.get("byte_fallback") and ids.keys() >= set(names)):
            names = [self._model.get("unk_token") or SPACE_MARK]
        return [ids[name] for name in names]

    def _is_piece(self, piece: str) -> bool:
        found = _PIECE.fullmatch(piece)
        is_allowed = found and (self._joins_digits or not found["number"])
        return bool(is_allowed) and len(piece) <= _LONGEST_PIECE

    def learn(self, most: int, *, holds_out: bool, barred: Collection[str] = ()) -> list[Addition]:
        taken = {*self._model["vocab"], *barred}
        skipped = len(self._model.get("continuing_subword_prefix") or "")
        has_pattern = self.source.engine.byte_level

        def join(left: str, right: str) -> str | None:
            piece = left + right[skipped:]
            if piece in taken or not self._never_joined.isdisjoint((left, right)):
                return None
            return piece if has_pattern or not right or self._is_piece(piece) else None

        saves = {id_: len(self._fallback(c)) - 1 for id_, c in self._lacking.items()}
        steps: list[Addition] = []
        found = merging.learn(self.words, self._pieces, saves, join, holds_out=holds_out)
        for step in islice(found, most):
            if len(steps) % _STEPS_A_TICK == 0:
                self._tick()
            taken.add(step.piece)
            steps.append(step)
        return steps

    def tokens(self, weights: Ints) -> int:
        """What the source makes of the words, each taken this many times."""
        costs = np.ones(len(self._pieces), np.int64)
        costs[self.size :] = [len(self._fallback(c)) for c in self._lacking.values()]
        return int(costs[self.words.ids] @ np.repeat(weights, self.words.lengths))

    def extended(self, steps: list[Addition]) -> tuple[TokenizerJson, dict[int, list[int]]]:
        """The tokenizer.json with these entries, and each new ID's old IDs."""
        pieces, spelled = dict(enumerate(self._pieces)), dict[int, list[int]]()
        for step in steps:
            pieces[step.id] = step.piece
            old = [id_ for part in step.parts for id_ in spelled.get(part, [part])]
            spelled[step.id] = old or self._fallback(step.piece)
        entries = {step.piece: id_ for id_, step in enumerate(steps, self.size)}
        merges = [[pieces[part] for part in step.parts] for step in steps if step.parts]
        return self._with(entries, merges), dict(enumerate(spelled.values(), self.size))
