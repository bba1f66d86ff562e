"""Why a text splits as it does: the pipeline's stages, and a replay of the model on each word."""

from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Any

import numpy as np

from tokviz import limits
from tokviz.analysis.explain import algorithms
from tokviz.core.fast.routes import engine_errors
from tokviz.core.tokenizer import Tokenization, Tokenizer
from tokviz.core.vocabulary import readable
from tokviz.engines.mechanics import Mechanics, Word
from tokviz.errors import TokvizError
from tokviz.loading import TokenizerLike, load
from tokviz.result import Result, ResultRows
from tokviz.wording import counted

_PATHS = 4
_WHOLE_WORD_SYMBOLS = 80
_NEIGHBOURS = 3
_CONTEXT_CHARACTERS = 200

Step = dict[str, Any]


@dataclass(frozen=True)
class WordReplay:
    """How the model split one word. Text is in bytes, since a piece may be part of a character."""

    word: bytes
    # "merges", "lookup", "lattice", "longest match" or "reserved".
    method: str
    ids: list[int]
    pieces: list[bytes]
    # Merges, the best segmentations, or matches, by method.
    steps: list[Step] = field(default_factory=list)
    lattice: list[Step] = field(default_factory=list)
    note: str = ""


@dataclass(frozen=True, repr=False)
class Explanation(Result):
    tokenizer: Tokenizer
    text: str
    normalized: str
    words: list[WordReplay]
    # The replay's IDs, between those that the post-processor added.
    ids: list[int]

    def __repr__(self) -> str:
        return f"<Explanation by {self.tokenizer.name}: {counted(len(self.words), 'word')}>"

    @property
    def changes(self) -> list[tuple[str, str]]:
        return changes_between(self.text, self.normalized)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(word.note for word in self.words if word.note))

    def rows(self) -> ResultRows:
        """One for each word."""
        return [_spelled(vars(word)) for word in self.words]

    def to_dict(self) -> dict[str, Any]:
        engine = self.tokenizer.engine
        return {
            "tokenizer": self.tokenizer.name,
            "text": self.text,
            "normalizer": engine.mechanics.normalizer,
            "normalized": self.normalized,
            "changes": list(map(list, self.changes)),
            "pre_tokenizer": engine.mechanics.pre_tokenizer,
            "model": engine.algorithm,
            "words": self.rows(),
            "post_processor": {"before": list(engine.prefix), "after": list(engine.suffix)},
            "ids": self.ids,
            "notes": self.notes,
        }


def _spelled(value: Any) -> Any:
    """With text in place of bytes, at any depth."""
    if isinstance(value, dict):
        return {key: _spelled(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_spelled, value))
    return readable(value) if isinstance(value, bytes) else value


def changes_between(text: str, normalized: str) -> list[tuple[str, str]]:
    """What a normalizer replaced, and with what."""
    # The exact comparison can take cubic time, so a long text gets a coarser one.
    matcher = SequenceMatcher(None, text, normalized, autojunk=len(text) > 400)
    edits = matcher.get_opcodes() if text != normalized else []
    return [(text[a:b], normalized[c:d]) for tag, a, b, c, d in edits if tag != "equal"]


class _Replayer:
    def __init__(self, tokenizer: Tokenizer, parse_special: bool) -> None:
        self._tokenizer, self._parse_special = tokenizer, parse_special
        self._mechanics: Mechanics = tokenizer.engine.mechanics
        # SentencePiece adds scores up along the whole text, which changes how they round.
        self._total = 0.0

    def replay(self, word: Word) -> WordReplay:
        if word.reserved_id is not None:
            self._total = 0.0
            spelling = self._tokenizer.vocabulary.spellings[word.reserved_id]
            note = "This is a reserved token. It is matched whole, before the model runs."
            return WordReplay(spelling, "reserved", [word.reserved_id], [spelling], note=note)
        if len(word.text) > limits.EXPLAINED_WORD_CHARACTERS:
            raise TokvizError(
                f"A word of over {limits.EXPLAINED_WORD_CHARACTERS:,} characters is too long to "
                "replay."
            )
        methods = {"BPE": self._merges, "unigram": self._lattice, "WordPiece": self._matches}
        return methods.get(self._tokenizer.engine.algorithm, self._lookup)(word.text)

    def _result(self, word: str, method: str, pieces: list[str], **details: Any) -> WordReplay:
        ids = self._mechanics.ids(pieces)
        spellings = [self._tokenizer.vocabulary.spellings[id_] for id_ in ids]
        return WordReplay(self._mechanics.spell(word), method, ids, spellings, **details)

    def _spell(self, pieces: list[str]) -> list[bytes]:
        return list(map(self._mechanics.spell, pieces))

    def _lookup(self, word: str) -> WordReplay:
        return self._result(word, "lookup", [word], note="This model only looks whole words up.")

    def _merges(self, word: str) -> WordReplay:
        mechanics, symbols = self._mechanics, self._mechanics.symbols(word)
        merges = algorithms.byte_pair_merges(symbols, mechanics)
        pieces = merges[-1].pieces if merges else symbols
        is_long = len(symbols) > _WHOLE_WORD_SYMBOLS
        steps = [self._merge_step(merge, is_long) for merge in merges]
        if mechanics.looks_up_words and len(symbols) > 1 and mechanics.id_of(word) is not None:
            same = "Merging reaches it too." if pieces == [word] else "Merging would not reach it."
            note = f"The whole word is in the vocabulary, so the engine looks it up. {same}"
            return self._result(word, "lookup", [word], steps=steps, note=note)
        note = "" if merges else "No merge applies."
        if merges and is_long:
            note = "The word is long, so each step shows only the pieces around its merge."
        if any(mechanics.id_of(piece) is None for piece in pieces):
            note += " The vocabulary lacks a character, which becomes its bytes or unknown."
        return self._result(word, "merges", pieces, steps=steps, note=note.strip())

    def _merge_step(self, merge: algorithms.AppliedMerge, is_long: bool) -> Step:
        """Showing all of a long word at every step would take the square of its length."""
        rank, pieces, position = merge
        if not is_long:
            return {"rank": int(rank), "pieces": self._spell(pieces), "merged": position}
        first = max(position - _NEIGHBOURS, 0)
        near = self._spell(pieces[first : position + _NEIGHBOURS + 1])
        return {"rank": int(rank), "pieces": near, "merged": position - first, "first": first}

    def _lattice(self, word: str) -> WordReplay:
        edges = algorithms.lattice(word, self._mechanics, self._parse_special)
        paths = algorithms.best_paths(edges, self._mechanics, self._total, _PATHS)
        if self._mechanics.sums_across_words:
            self._total = paths[0].score
        splits = [[word[edge.start : edge.end] for edge in path.edges] for path in paths]
        steps = [
            {
                "pieces": self._spell(pieces),
                "log_probability": sum(edge.score for edge in path.edges),
            }
            for pieces, path in zip(splits, paths, strict=True)
        ]
        chosen = set(paths[0].edges)
        lattice = [
            edge._asdict()
            | {
                "piece": self._mechanics.spell(word[edge.start : edge.end]),
                "chosen": edge in chosen,
            }
            for edge in edges
        ]
        return self._result(word, "lattice", splits[0], steps=steps, lattice=lattice)

    def _matches(self, word: str) -> WordReplay:
        mechanics = self._mechanics
        if len(word) > (longest := mechanics.longest_word):
            note = f"A word of over {longest} characters is unknown without being tried."
            return self._result(word, "longest match", [""], note=note)
        matches = algorithms.longest_matches(word, mechanics)
        steps = [match._asdict() for match in matches]
        if matches[-1].piece is None:
            note = f"No entry fits {matches[-1].rest[0]!r} there, so the whole word is unknown."
            return self._result(word, "longest match", [""], steps=steps, note=note)
        return self._result(word, "longest match", [m.piece or "" for m in matches], steps=steps)


def explain(
    text: str, tokenizer: TokenizerLike, *, add_special: bool = False, parse_special: bool = False
) -> Explanation:
    """Replay `tokenizer` on `text`. The result is checked against the engine's own IDs."""
    tokenizer = load(tokenizer)
    if isinstance(text, str) and len(text) > limits.EXPLAINED_CHARACTERS:
        raise TokvizError(f"Explain at most {limits.EXPLAINED_CHARACTERS:,} characters at a time.")
    expected = tokenizer.encode(text, add_special=add_special, parse_special=parse_special)
    engine = tokenizer.engine
    with engine_errors(tokenizer.name):
        replayer = _Replayer(tokenizer, parse_special)
        words = list(map(replayer.replay, engine.words(text, parse_special)))
    ids = [id_ for word in words for id_ in word.ids]
    if add_special:
        ids = [*engine.prefix, *ids, *engine.suffix]
    if ids != expected.tolist():
        raise TokvizError(
            f"{tokenizer.name} does something to this text that tokviz can't replay, so no "
            "explanation is shown. Its tokens and IDs come from the engine, and are exact."
        )
    return Explanation(tokenizer, text, engine.normalize(text), words, ids)


def explain_token(
    tokens: Tokenization, position: int, *, parse_special: bool = False
) -> tuple[Explanation, int, str]:
    """Explain the text around one token. Also returns its word's index there, and its source."""
    if position not in range(len(tokens))[tokens.body]:
        raise TokvizError("The post-processor added this token. It comes from no part of the text.")
    start, end = int(tokens.starts[position]), int(tokens.ends[position])
    first = max(tokens.text.rfind(" ", 0, max(start - _CONTEXT_CHARACTERS, 0)), 0)
    if start - first > 10 * _CONTEXT_CHARACTERS:
        first = int(tokens.starts[tokens.starts.searchsorted(start - _CONTEXT_CHARACTERS)])
    text = tokens.text[first : end + _CONTEXT_CHARACTERS]
    near = tokens.tokenizer.tokenize(text, parse_special=parse_special)
    same = np.flatnonzero((near.starts == start - first) & (near.ids == tokens.ids[position]))
    if not len(same):
        raise TokvizError(
            "Encoding the text around this token doesn't give it, so there is no replay."
        )
    explanation = explain(text, tokens.tokenizer, parse_special=parse_special)
    stops = list(accumulate(len(word.ids) for word in explanation.words))
    index = int(np.searchsorted(stops, same[0], side="right"))
    source = text[
        near.starts[stops[index] - len(explanation.words[index].ids)] : near.ends[stops[index] - 1]
    ]
    return explanation, index, source
