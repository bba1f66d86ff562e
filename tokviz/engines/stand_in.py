"""fastokens, which stands in for a byte-level BPE engine on long inputs.

It gets only the pipelines and the characters that the tests show it to encode as the publisher's
engine does. That engine stays the authority, and checks a sample of every batch.
"""

import json
import re
import tempfile
import unicodedata
from binascii import b2a_base64
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tokviz.columns import Ints, code_points, offsets_of
from tokviz.engines.base import Engine, any_of
from tokviz.engines.patterns import PATTERNS

_SAMPLE_CHARACTERS = 400
# Each is searched for in all the text, so a tokenizer with more gets no stand-in.
_MOST_AWKWARD = 32
# How a tokenizer.json writes the bytes that aren't printable.
_TO_PRINTABLE = {
    byte: 0x100 + index for index, byte in enumerate([*range(0x21), *range(0x7F, 0xA1), 0xAD])
}
# Over the versions of Unicode, one has lost its case, and one has stopped being whitespace.
_RECLASSED = "\u0295\u180e"
_UNSEEN, _SETTLED, _COMPOSING, _UNSETTLED = range(4)
# What has been learned about each code point.
_CHARACTERS = np.zeros(0x110000, np.uint8)


class Disagreement(Exception):
    """The stand-in gave other IDs than the engine."""


class Recipe(NamedTuple):
    """A fastokens tokenizer, and what it can't be trusted with."""

    tokenizer: Any
    # The engine's ID for each of its own, if they differ.
    ids: Ints | None = None
    # A text that holds one of these, or that NFC would change, is left to the engine.
    awkward: Sequence[str] = ()
    composes: bool = False
    # Texts that must come out alike before it is used at all.
    probes: Sequence[str] = ()


def from_ranks(ranks: dict[bytes, int], pattern: str, specials: dict[str, int]) -> Recipe | None:
    # The two engines' \p{Han} differ, which rules Kimi's pattern out.
    if pattern not in PATTERNS.values() or pattern == PATTERNS["kimi"] or _overlap(specials):
        return None
    # fastokens needs IDs with no gaps.
    spellings = sorted(ranks, key=ranks.__getitem__)
    ids = np.array([*map(ranks.__getitem__, spellings), *specials.values()], np.int32)
    numbered = {name: len(spellings) + index for index, name in enumerate(specials)}
    probes = []
    if pattern == PATTERNS["cl100k_base"]:
        # It runs Llama 3's pattern three times as fast. The two split only a text's trailing
        # whitespace differently, and the probes show whether that matters to this vocabulary.
        pattern = PATTERNS["llama-3"]
        blank = filter(str.isspace, (s.decode(errors="replace") for s in spellings))
        probes = [f"a{text}" for space in blank for text in (space, f"{space} ", f"\n{space}")]
    try:
        tokenizer = _read_ranks(spellings, pattern, numbered)
    except ValueError:  # It found an entry that merging doesn't reach, as some of Llama 3's are.
        tokenizer = _read_as_merges(spellings, pattern, numbered)
    return Recipe(tokenizer, ids, probes=probes)


def _read_ranks(spellings: list[bytes], pattern: str, specials: dict[str, int]) -> Any:
    import fastokens

    # It takes only a path. This file has no name to leave behind, except on Windows.
    with tempfile.TemporaryFile() as file:
        lines = (b"%b %d\n" % (b2a_base64(s, newline=False), i) for i, s in enumerate(spellings))
        file.write(b"".join(lines))
        file.seek(0)
        path = file.name if isinstance(file.name, str) else f"/dev/fd/{file.name}"
        return fastokens.Tokenizer.from_tiktoken(path, pattern, specials)


def _read_as_merges(spellings: list[bytes], pattern: str, specials: dict[str, int]) -> Any:
    """Any two entries that spell a third merge at its rank, and a whole word is looked up first."""
    import fastokens

    ids = {s.decode("latin-1").translate(_TO_PRINTABLE): id_ for id_, s in enumerate(spellings)}
    merges = [
        f"{piece[:at]} {piece[at:]}"
        for piece in ids
        for at in range(1, len(piece))
        if piece[:at] in ids and piece[at:] in ids
    ]
    split = {
        "type": "Split",
        "pattern": {"Regex": pattern},
        "behavior": "Isolated",
        "invert": False,
    }
    to_bytes = {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False}
    document = {
        "added_tokens": [
            {"id": id_, "content": name, "special": True, "normalized": False}
            for name, id_ in specials.items()
        ],
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [split, to_bytes]},
        "model": {"type": "BPE", "vocab": ids, "merges": merges, "ignore_merges": True},
    }
    return fastokens.Tokenizer.from_json_str(json.dumps(document))


def from_tokenizers(authority: Any, patterns: list[str]) -> Recipe | None:
    """`authority` only tokenizes, by these published `patterns` and with no normalizer but NFC."""
    import fastokens
    from tokenizers.pre_tokenizers import ByteLevel

    model, added = authority.model, authority.get_added_tokens_decoder().values()
    if (
        type(model).__name__ != "BPE"
        or model.continuing_subword_prefix
        or model.end_of_word_suffix
        or model.byte_fallback
        or PATTERNS["kimi"] in patterns
        or _overlap([token.content for token in added])
    ):
        return None
    awkward = [t.content for t in added if t.lstrip or t.rstrip or t.single_word]
    lacking = {piece for piece in ByteLevel.alphabet() if model.token_to_id(piece) is None}
    # Some vocabularies lack control characters, or bytes that no assigned character has.
    controls = {chr(0x100 + byte): chr(byte) for byte in range(0x20)}
    awkward += [controls[piece] for piece in lacking & controls.keys()]
    if len(awkward) > _MOST_AWKWARD or lacking - {*controls, *"ÀÁñòóôõö÷øùúûüýþÿ"}:
        return None
    tokenizer = fastokens.Tokenizer.from_json_str(authority.to_str())
    return Recipe(tokenizer, awkward=awkward, composes=authority.normalizer is not None)


def _overlap(spellings: Any) -> bool:
    """Whether two reserved tokens could match the same characters. Engines settle that apart."""
    starts = {spelling[:end] for spelling in spellings for end in range(1, len(spelling))}
    endings = {spelling[start:] for spelling in spellings for start in range(1, len(spelling))}
    inside = re.compile(any_of(spellings))
    return bool(starts & endings) or any(
        inside.search(spelling, 1) or spelling in starts for spelling in spellings
    )


def _judge(character: str) -> int:
    """Libraries know different versions of Unicode, so they can class a newer letter apart."""
    then, now = unicodedata.ucd_3_2_0.category(character), unicodedata.category(character)
    is_pictograph = "\U0001f300" <= character <= "\U0001faff" and now == "Cn"
    is_old = then != "Cn" and character not in _RECLASSED
    if character >= "\U00020000" or not (is_old or is_pictograph or now[0] in "PS"):
        return _UNSETTLED
    is_jamo = "\u1100" <= character <= "\u11ff"
    is_stable = now[0] != "M" and not is_jamo and unicodedata.is_normalized("NFC", character)
    if is_stable:
        return _SETTLED
    return _COMPOSING if is_old else _UNSETTLED


def _beyond_ascii(text: str) -> Ints:
    if text.isascii():
        return np.zeros(0, np.uint32)
    values = np.frombuffer(text.encode(), np.uint8)
    points = code_points(values[values >= 0x80].tobytes().decode())
    for point in np.unique(points[_CHARACTERS[points] == _UNSEEN]).tolist():
        # With its neighbours, so that the table doesn't tell which characters a text had.
        first = point & ~0x7F
        if _CHARACTERS[point] == _UNSEEN:
            _CHARACTERS[first : first + 0x80] = [_judge(chr(first + i)) for i in range(0x80)]
    return points


class StandIn:
    def __init__(self, engine: Engine, recipe: Recipe) -> None:
        self._engine, self._recipe = engine, recipe
        probes = ["Two  words, 1234 and\n\n  Ünïcode's 文字\t ", *recipe.probes, *engine.specials]
        self._check([probes[i] for i in np.delete(range(len(probes)), self.doubts(probes))], True)

    def doubts(self, texts: list[str]) -> Ints:
        """Which of the texts must be left to the engine."""
        whole = "".join(texts)
        points = _beyond_ascii(whole)
        verdicts = _CHARACTERS[points]
        doubtful = np.zeros(len(texts), bool)
        if (verdicts == _UNSETTLED).any():
            ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)))
            places = np.flatnonzero(_CHARACTERS[code_points(whole)] == _UNSETTLED)
            doubtful[ends.searchsorted(places, side="right")] = True
        for spelling in filter(whole.__contains__, self._recipe.awkward):
            doubtful |= [spelling in text for text in texts]
        if self._recipe.composes and (verdicts == _COMPOSING).any():
            doubtful |= [not unicodedata.is_normalized("NFC", text) for text in texts]
        return np.flatnonzero(doubtful)

    def encode(self, texts: list[str], parse_special: bool) -> tuple[Ints, Ints]:
        """The IDs of texts that raise no doubts, end to end, and how many each has."""
        middle = len(texts) // 2
        sample = "".join(text[:_SAMPLE_CHARACTERS] for text in texts[middle : middle + 3])
        if not len(self.doubts([sample])):
            self._check([sample], parse_special)
        return self._encode(texts, parse_special)

    def _encode(self, texts: list[str], parse_special: bool) -> tuple[Ints, Ints]:
        flat, bounds = self._recipe.tokenizer.encode_batch_flat(
            texts, split_special_tokens=not parse_special
        )
        ids = np.frombuffer(flat, "<i4")
        if self._recipe.ids is not None:
            ids = self._recipe.ids.take(ids)
        return ids, np.diff(np.frombuffer(bounds, "<i8"))

    def _check(self, texts: list[str], parse_special: bool) -> None:
        ids, counts = self._encode(texts, parse_special)
        found = np.split(ids, offsets_of(counts)[1:-1])
        if not all(map(np.array_equal, found, self._engine.encode(texts, parse_special))):
            raise Disagreement


def recipe_for(engine: Any) -> Recipe | None:
    if not engine.byte_level or engine.seams is None or engine.seams.lead_in:
        return None
    if engine.library == "tiktoken":
        return from_ranks(engine.ranks, engine.pattern, engine.specials)
    if patterns := engine.pipeline.known_patterns():
        return from_tokenizers(engine.tokenizer, patterns)
    return None
