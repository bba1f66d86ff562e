"""What the rest of tokviz needs from an engine."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from tokviz.columns import ByteColumn, Flags, Floats, Ints, end_to_end, starts_character
from tokviz.engines.fastokens.recipes import FastokensRecipe
from tokviz.engines.mechanics import Mechanics, Word
from tokviz.engines.seams import Seams

THREADS = os.cpu_count() or 1
SPACE_MARK = "▁"


class Kind(IntEnum):
    LEARNED = 0
    CHARACTER = 1
    BYTE = 2
    SPECIAL = 3
    ADDED = 4
    UNKNOWN = 5
    UNUSED = 6


KIND_NAMES = tuple(kind.name.lower() for kind in Kind)
UNASSIGNED = 255


class ScoreSort(StrEnum):
    LOG_PROBABILITY = "log-probability"
    MERGE_ORDER = "merge order"
    VOCABULARY_ORDER = "vocabulary order"
    MEASURED = "measured log-probability"


@dataclass(frozen=True, eq=False)
class Entries:
    """A vocabulary as columns indexed by ID."""

    pieces: ByteColumn  # As the file stores them.
    spellings: ByteColumn  # The bytes of text that each stands for.
    kinds: Ints  # A Kind, or UNASSIGNED for a gap in the IDs.
    scores: Floats  # NaN where the format has none.


class TokenOffsets(NamedTuple):
    """Tokens of several texts end to end, with the engine's own offsets into each text."""

    ids: Ints
    starts: Ints
    ends: Ints
    counts: Ints


class Slot(NamedTuple):
    """One place in a model's input: a token ID, the first text or the second."""

    content: int | Literal["A", "B"]
    type_id: int = 0


class Added(NamedTuple):
    """A token that is matched whole, before the model runs."""

    content: str
    id: int
    # A special token is matched only on request. Any other always is.
    special: bool = True
    # Whether it swallows the whitespace before it or after it, and must stand as a word.
    lstrip: bool = False
    rstrip: bool = False
    single_word: bool = False
    # Whether it is matched after the normalizer.
    normalized: bool = False


class ModelHeader(NamedTuple):
    """What a file that also holds the weights, as a GGUF does, says of its model."""

    vocab_size: object
    embedding_rows: int | None
    # The program that runs such a file, the IDs that it stops on, and the key that adds one.
    runtime: str
    stop_ids: list[int]
    stop_key: str


# The left piece, the right piece and what they make.
Merge = tuple[str, str, str]


def decode_around(
    ids: Ints, is_token: Flags, spellings: ByteColumn, decode: Callable[[Ints, bool], str]
) -> Iterator[str]:
    """Spell the IDs that `is_token` marks, and `decode` each run between them.

    `decode` is also told whether its run follows such a token.
    """
    start = 0
    for place in [*np.flatnonzero(is_token).tolist(), len(ids)]:
        if start < place:
            yield decode(ids[start:place], start > 0)
        if place < len(ids):
            yield spellings[ids[place]].decode()
        start = place + 1


def scores_by_position(kinds: Ints) -> Floats:
    """For a format with no scores: minus each learned entry's place among the learned ones."""
    learned = kinds == Kind.LEARNED
    return np.where(learned, 1 - np.cumsum(learned), np.nan)


def any_of(spellings: Iterable[str]) -> str:
    """A regular expression that matches the longest of `spellings`."""
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True))) or "(?!)"


class Engine(ABC):
    library: str
    algorithm: str
    score_sort: ScoreSort
    # Whether tokens normally spell the text byte for byte, and whether they always do.
    spells_text: bool
    lossless: bool = False
    # Whether single bytes are the alphabet, rather than a fallback for unknown characters.
    byte_level: bool = False
    # Whether the file stores its pieces in base64, which nobody can read.
    has_base64_pieces: bool = False
    # Whether it encodes tens of megabytes a second, rather than a few.
    is_quick: bool = False
    # The spelling and ID of each token that `parse_special` recognizes.
    specials: dict[str, int]
    # What `add_special` puts before and after a text.
    prefix: tuple[int, ...] = ()
    suffix: tuple[int, ...] = ()
    # Whether the file itself says how a pair of texts is laid out.
    defines_pairs: bool = False

    def stored_settings(self) -> dict[str, Any]:
        """What the file itself says, such as its pad token, as in a tokenizer_config.json."""
        return {}

    def stages(self) -> dict[str, str]:
        """The settings of the normalizer, pre-tokenizer, model and decoder, if they are known."""
        return {"model": self.algorithm}

    def merges(self) -> list[Merge] | None:
        """In order. None if the format has no list of merges."""
        return None

    def added_tokens(self) -> list[Added]:
        """The tokens that have flags of their own."""
        return []

    def with_added_tokens(self, flags: Mapping[str, Mapping[str, bool]]) -> "Engine | None":
        """With these tokens too, given each one's flags. None if the format can't hold them."""
        return None

    def without_first_space(self) -> "Engine | None":
        """A copy that puts no space before a text. None if this one puts none."""
        return None

    def unapplied_settings(self) -> dict[str, object]:
        """What the file stores that changes no single text's IDs here, such as its padding."""
        return {}

    def model_header(self) -> ModelHeader | None:
        return None

    @abstractmethod
    def __reduce__(self) -> tuple[Any, ...]:
        """How to build it again, from arguments that use doesn't change."""

    @abstractmethod
    def encode(self, texts: Sequence[str], parse_special: bool) -> list[Ints]:
        """The IDs of each text, on all cores."""

    @abstractmethod
    def decode(self, ids: Ints) -> str:
        """The text of valid IDs, with special tokens spelled out."""

    @abstractmethod
    def read_entries(self) -> Entries: ...

    @abstractmethod
    def find_seams(self) -> Seams | None:
        """Where text can be cut without changing its IDs. None where that isn't known."""

    @abstractmethod
    def read_mechanics(self) -> Mechanics: ...

    def build_fastokens(self) -> FastokensRecipe | None:
        """A fastokens tokenizer, where tests show that it gives the same IDs. This takes 1 s."""
        return None

    def normalize(self, text: str) -> str:
        return self.mechanics.normalize(text)

    def words(self, text: str, parse_special: bool) -> Iterator[Word]:
        """What the model is given, a word at a time."""
        return self.mechanics.words(text, parse_special)

    def segments(self, text: str, parse_special: bool) -> Iterator[tuple[str, int | None]]:
        """Ordinary stretches of `text`, and its special tokens with their IDs."""
        for index, part in enumerate(self.special_pattern.split(text) if parse_special else [text]):
            yield part, self.specials[part] if index % 2 else None

    def encode_flat(self, texts: Sequence[str], parse_special: bool) -> tuple[Ints, Ints]:
        """The IDs of many short texts end to end, and how many each has."""
        return end_to_end(self.encode(texts, parse_special))

    def spellings_of(self, ids: Ints) -> ByteColumn:
        """The bytes of each of these tokens."""
        return self.entries.spellings.take(ids)

    def locate(self, texts: Sequence[str], parse_special: bool) -> TokenOffsets:
        """IDs with offsets, for texts that their tokens don't spell.

        This version suits an engine that loses nothing but text its pattern doesn't match.
        """
        encoded = self.encode(texts, parse_special)
        starts, ends = [], []
        for text, ids in zip(texts, encoded, strict=True):
            data, position = text.encode(), 0
            characters = np.cumsum(starts_character(data))
            for spelling in map(self.entries.spellings.__getitem__, ids):
                found = data.index(spelling, position)
                position = found + len(spelling)
                starts.append(characters[found] - 1)
                ends.append(characters[position - 1])
        ids, counts = end_to_end(encoded)
        return TokenOffsets(ids, np.array(starts, int), np.array(ends, int), counts)

    def _set_affixes(self) -> None:
        """Read `prefix` and `suffix` from an overridden `template`."""
        contents = [slot.content for slot in self.template(pair=False)]
        text_at = contents.index("A")
        self.prefix = tuple(map(int, contents[:text_at]))
        self.suffix = tuple(map(int, contents[text_at + 1 :]))

    def template(self, pair: bool) -> list[Slot]:
        """The model's input for one text or a pair, with its special tokens."""
        texts: list[Literal["A", "B"]] = ["A", "B"] if pair else ["A"]
        return [
            Slot(content, type_id)
            for type_id, text in enumerate(texts)
            for content in (*self.prefix, text, *self.suffix)
        ]

    @cached_property
    def derived(self) -> dict[object, Any]:
        """What other modules build from this engine, kept for as long as it lives."""
        return {}

    @cached_property
    def entries(self) -> Entries:
        return self.read_entries()

    @cached_property
    def seams(self) -> Seams | None:
        return self.find_seams()

    @cached_property
    def mechanics(self) -> Mechanics:
        return self.read_mechanics()

    @cached_property
    def special_pattern(self) -> re.Pattern[str]:
        return re.compile(f"({any_of(self.specials)})")

    @property
    def word_spellings(self) -> ByteColumn:
        """Spellings in which a leading space marks the start of a word, whatever the format."""
        return self.entries.spellings
