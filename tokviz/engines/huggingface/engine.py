"""Hugging Face tokenizers: tokenizer.json, loaded as published."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, takewhile
from operator import eq
from typing import Any

import numpy as np
from tokenizers import AddedToken, Tokenizer, models

from tokviz import limits
from tokviz.columns import ByteColumn, Ints
from tokviz.engines.base import (
    THREADS,
    Added,
    Engine,
    Entries,
    Kind,
    Merge,
    ScoreSort,
    Slot,
    TokenOffsets,
)
from tokviz.engines.byte_level import all_from_byte_level
from tokviz.engines.fastokens import recipes
from tokviz.engines.huggingface import damage
from tokviz.engines.huggingface.entries import merges, read_entries, unknown_id
from tokviz.engines.huggingface.pipeline import Pipeline, steps
from tokviz.engines.huggingface.stages import read_stages
from tokviz.engines.mechanics import Mechanics
from tokviz.engines.seams import Seams

_ALGORITHMS = {
    "BPE": ("BPE", ScoreSort.MERGE_ORDER),
    "Unigram": ("unigram", ScoreSort.LOG_PROBABILITY),
    "WordPiece": ("WordPiece", ScoreSort.VOCABULARY_ORDER),
    "WordLevel": ("word", ScoreSort.VOCABULARY_ORDER),
}

_WORD_MARKS = ("continuing_subword_prefix", "end_of_word_suffix")
_WORDS_A_CALL = 256
# The library keeps some 100 bytes for each token, so it gets a share of the texts at a time.
_TEXTS_A_CALL = 32 * THREADS


def _gather(encodings: list[Any], field: str) -> Ints:
    return np.fromiter(chain.from_iterable(getattr(found, field) for found in encodings), np.int32)


def _build(source: str) -> tuple[Tokenizer, Any, dict[str, Any]]:
    """A tokenizer that only tokenizes, and the post-processor and settings taken out of it."""
    tokenizer = Tokenizer.from_str(source)
    settings: dict[str, Any] = {}
    if padding := tokenizer.padding:
        settings |= {"pad_token": padding["pad_token"], "padding_side": padding["direction"]}
    if truncation := tokenizer.truncation:
        settings["truncation_side"] = truncation["direction"]
    if unknown := getattr(tokenizer.model, "unk_token", None):
        settings["unk_token"] = unknown
    named = {name: settings[name] for name in settings if name.endswith("_token")}
    for name, spelling in named.items():
        if tokenizer.token_to_id(spelling) is None:
            del settings[name]
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if getattr(tokenizer.model, "dropout", None):
        tokenizer.model.dropout = None  # It makes IDs random, for training.
    # Its cache of words belongs to each thread that encodes, and so outlives the tokenizer.
    if limits.serves_strangers and isinstance(tokenizer.model, models.BPE):
        tokenizer.model._resize_cache(0)
    # Post-processors trim offsets. What they add is read once, by `template`.
    post_processor, tokenizer.post_processor = tokenizer.post_processor, None
    return tokenizer, post_processor, settings


def _with_hidden_pieces(source: str, special_ids: Iterable[int]) -> str:
    """A unigram model would find special tokens among its own pieces.

    No word holds a space and a noncharacter, so this hides them and keeps every ID and score.
    """
    document = json.loads(source)
    entries = document["model"]["vocab"]
    for id_ in special_ids:
        if id_ < len(entries):
            entries[id_][0] += " \uffff"
    for token in document["added_tokens"]:
        if token["special"] and token["id"] < len(entries):
            token["content"] += " \uffff"
    return json.dumps(document)


def _contents(tokenizer: Tokenizer) -> dict[int, object]:
    """Each added token's spelling and flags, by its ID."""
    return {id_: t.__getstate__() for id_, t in tokenizer.get_added_tokens_decoder().items()}


def _deciding_parts(tokenizer: Tokenizer) -> Iterator[object]:
    """All that decides a text's own IDs, the largest last."""
    yield steps(tokenizer.normalizer)
    yield [step | {"trim_offsets": None} for step in steps(tokenizer.pre_tokenizer)]
    yield _contents(tokenizer)
    yield tokenizer.model.__getstate__()


class HuggingFaceEngine(Engine):
    library = "Hugging Face"
    defines_pairs = True

    def __init__(self, source: str) -> None:
        self.source = source
        damage.check_source(source)
        self.tokenizer, self.post_processor, self._settings = _build(source)
        if self.post_processor is not None:
            damage.check_post_processor(json.loads(self.post_processor.__getstate__()))
        self.algorithm, self.score_sort = _ALGORITHMS[type(self.tokenizer.model).__name__]
        self.added = self.tokenizer.get_added_tokens_decoder()
        self.specials = {token.content: id_ for id_, token in self.added.items() if token.special}
        self.pipeline = Pipeline(self.tokenizer)
        self.byte_level, self.spells_text = self.pipeline.byte_level, self.pipeline.spells_text
        self._set_affixes()
        for id_ in self.prefix + self.suffix:
            if self.tokenizer.id_to_token(id_) is None:
                raise ValueError(f"its post-processor adds ID {id_}, which it doesn't define")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.source,)

    def stored_settings(self) -> dict[str, Any]:
        return {**self._settings, "byte_level": self.byte_level}

    def stages(self) -> dict[str, str]:
        return read_stages(self.tokenizer, self.algorithm)

    def merges(self) -> list[Merge] | None:
        return list(merges(self.read_model())) if self.algorithm == "BPE" else None

    def added_tokens(self) -> list[Added]:
        return [
            Added(t.content, id_, t.special, t.lstrip, t.rstrip, t.single_word, t.normalized)
            for id_, t in self.added.items()
        ]

    def with_added_tokens(self, flags: Mapping[str, Mapping[str, bool]]) -> Engine:
        """As transformers does it: a token keeps an ID that it has, or else takes the next."""
        if not flags:
            return self
        tokenizer = Tokenizer.from_str(self.source)
        tokenizer.add_tokens([AddedToken(content, **flags[content]) for content in flags])
        return HuggingFaceEngine(tokenizer.to_str())

    def unapplied_settings(self) -> dict[str, object]:
        document = json.loads(self.source)
        return {
            "stored truncation": document.get("truncation"),
            "stored padding": document.get("padding"),
            "stored dropout": document["model"].get("dropout") or None,
            "layout of a pair's type IDs": [slot.type_id for slot in self.template(pair=True)],
        }

    def template(self, pair: bool) -> list[Slot]:
        if self.post_processor is None:
            return super().template(pair)
        probe = Tokenizer(models.WordLevel({"A": 0, "B": 1}, "A"))
        result = self.post_processor.process(probe.encode("A"), probe.encode("B") if pair else None)
        return [
            Slot(id_ if special else ("B" if id_ else "A"), type_id)
            for id_, special, type_id in zip(
                result.ids, result.special_tokens_mask, result.type_ids, strict=True
            )
        ]

    def is_built_like(self, other: Tokenizer) -> bool:
        """Whether `other` has the same parts, and so gives every text the same IDs."""
        if not all(map(eq, _deciding_parts(self.tokenizer), _deciding_parts(other))):
            return False
        return other.encode("a").ids == [*self.prefix, *self.encode(["a"], True)[0], *self.suffix]

    def read_model(self) -> dict[str, Any]:
        """The file's `model` section. It is large, so it isn't kept."""
        return json.loads(self.source)["model"]

    @cached_property
    def unknown_id(self) -> int | None:
        return unknown_id(self.tokenizer, self.read_model)

    @cached_property
    def literal_tokenizer(self) -> Tokenizer:
        """A copy that reads special tokens' spellings as ordinary text.

        A copy, because the switch is state that threads would share.
        """
        if self.algorithm == "unigram":
            tokenizer = _build(_with_hidden_pieces(self.source, self.specials.values()))[0]
        else:
            tokenizer = Tokenizer(self.tokenizer.model)  # The two share it.
            tokenizer.normalizer = self.tokenizer.normalizer
            tokenizer.pre_tokenizer = self.tokenizer.pre_tokenizer
            tokenizer.add_tokens([self.added[id_] for id_ in sorted(self.added)])
            if _contents(tokenizer) != _contents(self.tokenizer):
                tokenizer = _build(self.source)[0]
        tokenizer.encode_special_tokens = True
        return tokenizer

    def _run(
        self, run: Callable[[Tokenizer], list[Any]], texts: Sequence[str], parse_special: bool
    ) -> tuple[list[Any], Ints]:
        """The library's encodings of `texts`, and their IDs end to end."""
        encodings = run(self.tokenizer)
        ids = _gather(encodings, "ids")
        if not parse_special and self._parsed_special(texts, ids):
            encodings = run(self.literal_tokenizer)
            ids = _gather(encodings, "ids")
        return encodings, ids

    def _run_many(self, texts: Sequence[str], parse_special: bool) -> tuple[list[Any], Ints, Ints]:
        """Also counts each text's tokens. Passed as one text's words, short texts cost far less."""
        size = min(len(texts) // (4 * THREADS) + 1, _WORDS_A_CALL)
        groups = [texts[start : start + size] for start in range(0, len(texts), size)]
        encodings, ids = self._run(
            lambda engine: engine.encode_batch(
                groups, is_pretokenized=True, add_special_tokens=False
            ),
            texts,
            parse_special,
        )
        if len(texts) == 1:
            return encodings, ids, np.array([len(ids)])
        firsts = np.repeat(np.arange(0, len(texts), size), list(map(len, encodings)))
        return (
            encodings,
            ids,
            np.bincount(firsts + _gather(encodings, "word_ids"), minlength=len(texts)),
        )

    @cached_property
    def _special_ids(self) -> Ints:
        return np.array(sorted(self.specials.values()))

    def _parsed_special(self, texts: Sequence[str], ids: Ints) -> bool:
        if not self.specials:
            return False
        nearest = self._special_ids.take(self._special_ids.searchsorted(ids), mode="clip")
        found = set(ids[nearest == ids].tolist())
        if found and found == {self.unknown_id}:
            spelling = self.added[found.pop()].content.lower()
            return spelling in "".join(texts).lower()
        return bool(found)

    def encode(self, texts: Sequence[str], parse_special: bool) -> list[Ints]:
        size = _TEXTS_A_CALL
        shares = (texts[start : start + size] for start in range(0, len(texts), size))
        return [ids for share in shares for ids in self._encode(share, parse_special)]

    def _encode(self, texts: Sequence[str], parse_special: bool) -> list[Ints]:
        encodings, ids = self._run(
            lambda engine: engine.encode_batch_fast(texts, add_special_tokens=False),
            texts,
            parse_special,
        )
        return np.split(ids, np.cumsum(list(map(len, encodings)))[:-1]) if len(texts) > 1 else [ids]

    def encode_flat(self, texts: Sequence[str], parse_special: bool) -> tuple[Ints, Ints]:
        return self._run_many(texts, parse_special)[1:]

    def locate(self, texts: Sequence[str], parse_special: bool) -> TokenOffsets:
        skipped = np.zeros(len(texts), np.int64)
        if self.pipeline.precompiled:
            # This normalizer shifts every offset when it deletes a text's first character.
            texts = list(texts)
            for index, text in enumerate(texts):
                if not text[:1].isprintable():
                    skipped[index] = count = self._deleted_opening(text, parse_special)
                    texts[index] = text[count:]
        encodings, ids, counts = self._run_many(texts, parse_special)
        pairs = chain.from_iterable(found.offsets for found in encodings)
        offsets = np.fromiter(chain.from_iterable(pairs), np.int64, 2 * len(ids))
        starts, ends = offsets.reshape(-1, 2).T + np.repeat(skipped, counts)
        return TokenOffsets(ids, starts, ends, counts)

    def _deleted_opening(self, text: str, parse_special: bool) -> int:
        """How many of its first characters a text can do without."""
        count = len(list(takewhile(self._is_deleted, text)))
        # Alone, a character also vanishes if it becomes a space that is then stripped.
        if not count:
            return 0
        whole, rest = self.encode([text, text[count:]], parse_special)
        return count if np.array_equal(whole, rest) else 0

    def _is_deleted(self, character: str) -> bool:
        return not character.isspace() and not self.tokenizer.normalizer.normalize_str(character)

    def decode(self, ids: Ints) -> str:
        if self.byte_level and getattr(self.tokenizer.model, "end_of_word_suffix", None):
            # CLIP's decoder leaves the mark of a word's end in the text.
            return self.entries.spellings.join(ids).decode(errors="replace").removesuffix(" ")
        if self.tokenizer.decoder is None and self.spells_text:
            return self.entries.spellings.join(ids).decode(errors="replace")
        return self.tokenizer.decode(ids.tolist(), skip_special_tokens=False)

    def spellings_of(self, ids: Ints) -> ByteColumn:
        model = self.tokenizer.model
        has_marks = any(getattr(model, mark, None) for mark in _WORD_MARKS)
        if not self.byte_level or has_marks:
            return super().spellings_of(ids)
        # Reading every entry takes 0.25 s for Qwen, and a text uses few of them.
        distinct, order = np.unique(ids, return_inverse=True)
        spellings = all_from_byte_level([model.id_to_token(i) or "" for i in distinct.tolist()])
        for id_ in self.added.keys() & distinct.tolist():
            spellings[distinct.searchsorted(id_)] = self.added[id_].content.encode()
        return ByteColumn.of(spellings).take(order)

    def read_entries(self) -> Entries:
        model = self.read_model()
        stored = model["vocab"]
        highest = len(stored) if isinstance(stored, list) else max(stored.values(), default=0)
        limits.check_id(max([highest, *self.added]))
        self.unknown_id = unknown_id(self.tokenizer, lambda: model)
        return read_entries(model, self.algorithm, self.added, self.unknown_id, self.pipeline)

    def read_mechanics(self) -> Mechanics:
        from tokviz.engines.huggingface.mechanics import HuggingFaceMechanics

        return HuggingFaceMechanics(self, self.tokenizer, self.pipeline, self.read_model())

    def build_fastokens(self) -> recipes.FastokensRecipe | None:
        patterns = self.pipeline.known_patterns()
        if not patterns or recipes.UNTRUSTED_PATTERNS.intersection(patterns):
            return None
        return recipes.from_tokenizers(self.tokenizer)

    def find_seams(self) -> Seams | None:
        return self.pipeline.find_seams()

    @cached_property
    def word_spellings(self) -> ByteColumn:
        entries = self.entries
        if self.algorithm not in ("WordPiece", "word"):
            return entries.spellings
        # An entry whose piece is no longer than its spelling has no "##", so it starts a word.
        starts_word = (entries.pieces.lengths == entries.spellings.lengths) & (
            entries.kinds == Kind.LEARNED
        )
        pairs = zip(starts_word.tolist(), entries.spellings.to_list(), strict=True)
        return ByteColumn.of([b" " + spelling if first else spelling for first, spelling in pairs])
