"""The counts behind a profile. Counts of parts add up to the counts of the whole."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from tokviz import limits
from tokviz.analysis.vocabulary.scripts import UNSPACED
from tokviz.columns import ByteColumn, Flags, Ints, code_points, offsets_of, starts_character
from tokviz.core.fast.by_words import WordTokens, encode_words
from tokviz.core.fast.parts import Part
from tokviz.core.fast.spans import IS_WHITESPACE
from tokviz.core.fast.words import cut_into_words
from tokviz.core.tokenizer import Tokenizer

_LONGEST_WORD = 40


class SplitWords(NamedTuple):
    """Words that took several tokens: how often each did, and how many tokens that made."""

    words: ByteColumn
    occurrences: Ints
    tokens: Ints

    @staticmethod
    def sum(tables: Sequence["SplitWords"]) -> "SplitWords":
        words, codes = ByteColumn.concatenate([table.words for table in tables]).distinct()
        occurrences, tokens = (
            _weighted_counts(codes, np.concatenate([table[field] for table in tables]), len(words))
            for field in (1, 2)
        )
        if len(words) <= limits.SPLIT_WORDS:
            return SplitWords(words, occurrences, tokens)
        kept = np.argsort(occurrences - tokens, kind="stable")[: limits.SPLIT_WORDS // 2]
        return SplitWords(words.take(kept), occurrences[kept], tokens[kept])


class Tally(NamedTuple):
    by_id: Ints
    # Of characters, bytes, words, letter runs, split letter runs and unspaced letters.
    totals: Counter[str]
    # How many documents have each number of tokens.
    lengths: Counter[int]
    split_words: SplitWords

    @staticmethod
    def sum(tallies: Sequence["Tally"]) -> "Tally":
        return Tally(
            np.sum([tally.by_id for tally in tallies], axis=0),
            sum((tally.totals for tally in tallies), Counter()),
            sum((tally.lengths for tally in tallies), Counter()),
            SplitWords.sum([tally.split_words for tally in tallies]),
        )


def _weighted_counts(values: Ints, weights: Ints, size: int) -> Ints:
    return np.bincount(values, weights, size).astype(np.int64)


@cache
def _characters_in(character_class: str) -> Flags:
    import regex

    everything = np.arange(0x110000, dtype=np.uint32).tobytes().decode("utf-32-le", "surrogatepass")
    flags = np.zeros(len(everything), bool)
    for match in regex.finditer(f"[{character_class}]+", everything):
        flags[match.start() : match.end()] = True
    return flags


def tally(tokenizer: Tokenizer, parse_special: bool, parts: list[Part]) -> tuple[Tally, Ints]:
    """Count some parts of documents. Also returns the number of tokens in each part.

    Each distinct word is looked at once, and weighted by how often it occurs.
    """
    with tokenizer.engine_errors():
        words = cut_into_words(tokenizer.engine.seams, parts)
        found = encode_words(tokenizer.engine, words, parse_special, spans=True)
    distinct = words.distinct
    weights = np.bincount(words.order, minlength=len(distinct))
    bounds, points = distinct.character_offsets, code_points(distinct.data.decode())

    def weight_at(positions: Ints) -> Ints:
        return np.repeat(weights, np.diff(positions.searchsorted(bounds)))

    is_space = IS_WHITESPACE[points]
    after_space = np.append(True, is_space)
    after_space[bounds[: words.openers]] = True
    after_space[bounds[words.openers :]] = False
    unspaced = _characters_in("".join(rf"\p{{{script}}}" for script in UNSPACED))[points]
    starts, ends, pieces = _letter_runs(points, bounds, found)
    run_weights = weight_at(starts)
    totals = {
        "characters": weights @ np.diff(bounds),
        "bytes": weights @ distinct.lengths,
        "words": weight_at(np.flatnonzero(after_space[:-1] & ~is_space)).sum(),
        "unspaced": weight_at(np.flatnonzero(unspaced)).sum(),
        "runs": run_weights.sum(),
        "split runs": run_weights[pieces > 1].sum(),
    }

    listed = np.flatnonzero((pieces > 1) & (ends - starts <= _LONGEST_WORD))
    edges = np.column_stack([starts[listed], ends[listed]]).ravel()
    in_bytes = np.append(np.flatnonzero(starts_character(distinct.data)), len(distinct.data))[edges]
    spellings = ByteColumn(distinct.data, np.append(0, in_bytes)).take(
        2 * np.arange(len(listed)) + 1
    )
    split_words = SplitWords(spellings, run_weights[listed], (run_weights * pieces)[listed])

    size = len(tokenizer.vocabulary.kinds)
    by_id = _weighted_counts(found.ids, np.repeat(weights, found.counts), size)
    counted = Counter({name: int(total) for name, total in totals.items()})
    in_parts = np.diff(offsets_of(found.counts[words.order])[words.parts])
    return Tally(by_id, counted, Counter(), SplitWords.sum([split_words])), in_parts


def _letter_runs(points: Ints, bounds: Ints, found: WordTokens) -> tuple[Ints, Ints, Ints]:
    """Where each run of letters and digits starts and ends, and how many tokens it touches."""
    is_letter = _characters_in(r"\p{L}\p{M}\p{N}")[points]
    joined = np.zeros(len(points) + 1, bool)
    joined[1:-1] = is_letter[:-1] & is_letter[1:]
    joined[bounds] = False
    starts = np.flatnonzero(is_letter & ~joined[:-1])
    ends = np.flatnonzero(is_letter & ~joined[1:]) + 1
    token_starts, token_ends = found.spans + np.repeat(bounds[:-1], found.counts)
    before = np.maximum.accumulate(token_ends).searchsorted(starts, side="right")
    return starts, ends, token_starts.searchsorted(ends) - before
