"""Encode with fastokens, and hold it to the publisher's engine."""

import os
import re
from bisect import bisect_right
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import numpy as np

from tokviz.columns import Ints
from tokviz.engines.base import Engine
from tokviz.engines.stand_in.characters import with_doubtful_characters
from tokviz.engines.stand_in.recipes import Recipe

if TYPE_CHECKING:
    from concurrent.futures import Executor

_SAMPLE_CHARACTERS = 600


class Disagreement(Exception):
    """The stand-in gave other IDs than the engine."""


class StandIn:
    def __init__(self, engine: Engine, recipe: Recipe) -> None:
        self._engine, self._recipe = engine, recipe
        # A single spelling is searched for many times faster than a choice of them.
        self._awkward = [re.compile(re.escape(spelling)) for spelling in recipe.awkward]
        self._callers: dict[int, Executor] = {}
        probes = ["Two  words, 1234 and\n\n  Ünïcode's 文字\t ", *recipe.probes, *engine.specials]
        self._checked([], probes, parse_special=True)

    def doubts(self, texts: list[str], parse_special: bool) -> Ints:
        """Which of the texts must be left to the engine."""
        recipe = self._recipe
        doubtful = with_doubtful_characters(
            texts, composes=recipe.composes, tells_symbols=recipe.tells_symbols
        )
        finders = [*self._awkward, recipe.finder(parse_special)] if recipe.finder else self._awkward
        whole = "".join(texts) if finders else ""
        for finder in finders:
            if match := finder.search(whole):
                ends = list(accumulate(map(len, texts)))
                while match:
                    doubtful[index := bisect_right(ends, match.start())] = True
                    match = finder.search(whole, ends[index])
        return np.flatnonzero(doubtful)

    def encode(self, texts: list[str], parse_special: bool) -> tuple[Ints, Ints]:
        """The IDs of texts that raise no doubts, end to end, and how many each has."""
        sample = next(filter(None, texts), "")[:_SAMPLE_CHARACTERS]
        return self._checked(texts, [sample], parse_special)

    def _caller(self) -> "Executor":
        """fastokens keeps up to 100 MB of words for each thread that calls it, so only one does."""
        from concurrent.futures import ThreadPoolExecutor

        # A forked process doesn't inherit the thread.
        return self._callers.setdefault(os.getpid(), ThreadPoolExecutor(1))

    def _checked(
        self, texts: list[str], samples: list[str], parse_special: bool
    ) -> tuple[Ints, Ints]:
        trusted = np.delete(np.array(samples, object), self.doubts(samples, parse_special)).tolist()
        job = self._caller().submit(self._encode, [*texts, *trusted], parse_special)
        expected = self._engine.encode(trusted, parse_special) if trusted else []
        ids, bounds = job.result()
        found = (ids[start:end] for start, end in pairwise(bounds[len(texts) :].tolist()))
        if not all(map(np.array_equal, found, expected)):
            raise Disagreement
        return ids[: bounds[len(texts)]], np.diff(bounds[: len(texts) + 1])

    def _encode(self, texts: list[str], parse_special: bool) -> tuple[Ints, Ints]:
        """The IDs end to end, and where each text's start."""
        flat, bounds = self._recipe.tokenizer.encode_batch_flat(
            texts, split_special_tokens=not parse_special
        )
        ids = np.frombuffer(flat, "<i4")
        if self._recipe.ids is not None:
            ids = self._recipe.ids.take(ids)
        return ids, np.frombuffer(bounds, "<i8")
