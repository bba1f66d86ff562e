"""Recognize a tokenizer.json pipeline, to know which shortcuts are safe for it."""

import json
from collections.abc import Iterator
from typing import Any

from tokenizers import Tokenizer

from tokviz.engines.base import SPACE_MARK
from tokviz.engines.patterns import PATTERNS, ends_at_line_feeds
from tokviz.engines.seams import SEPARATORS, Seams, find_seams

Step = dict[str, Any]

# These change a character, or one with its combining marks, without looking further.
_LOCAL_NORMALIZERS = {
    *("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "BertNormalizer", "Precompiled")
}
_WHITESPACE_SPLITTERS = {"BertPreTokenizer", "WhitespaceSplit", "Whitespace"}
# Unicode's Prepend class: each forms one grapheme with whatever follows it, even a space.
_PREPENDED = (
    "\u0600\u0601\u0602\u0603\u0604\u0605\u06dd\u070f\u0890\u0891\u08e2\u0d4e\U000110bd\U000110cd"
    "\U000111c2\U000111c3\U000113d1\U0001193f\U00011941\U00011a3a\U00011a84\U00011a85\U00011a86"
    "\U00011a87\U00011a88\U00011a89\U00011d46\U00011f02"
)


def steps(stage: Any) -> list[Step]:
    """The settings of each step of a normalizer, pre-tokenizer or decoder, in order."""

    def flatten(step: Step) -> Iterator[Step]:
        if step["type"] != "Sequence":
            yield step
        for key in ("normalizers", "pretokenizers", "decoders"):
            for inner in step.get(key, ()):
                yield from flatten(inner)

    return [] if stage is None else list(flatten(json.loads(stage.__getstate__())))


def _marks_spaces(step: Step) -> bool:
    """Whether a step does no more than write spaces, and perhaps a text's start, as marks."""
    match step:
        case {"type": "Replace", "pattern": {"String": " "}, "content": mark}:
            return mark == SPACE_MARK
        case {"type": "Prepend", "prepend": mark} | {"type": "Metaspace", "replacement": mark}:
            return mark == SPACE_MARK
    return False


class Pipeline:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.normalizers = steps(tokenizer.normalizer)
        self.pre_tokenizers = steps(tokenizer.pre_tokenizer)
        every_step = self.normalizers + self.pre_tokenizers + steps(tokenizer.decoder)
        types = {step["type"] for step in every_step}
        self.byte_level = "ByteLevel" in types
        self.precompiled = "Precompiled" in types
        marks = [step["replacement"] for step in every_step if step["type"] == "Metaspace"]
        marks += [SPACE_MARK for step in every_step if _marks_spaces(step)]
        self.space_mark: str = marks[0] if marks else " "
        self.spells_text = (
            (self.byte_level or bool(marks))
            and not types & _WHITESPACE_SPLITTERS
            and all(step["type"] == "NFC" or _marks_spaces(step) for step in self.normalizers)
        )

    def find_seams(self) -> Seams | None:
        added = self._tokenizer.get_added_tokens_decoder().values()
        reserved = [token.content for token in added]
        normalize = self._tokenizer.normalizer.normalize_str if self.normalizers else str
        # Such tokens depend on their neighbours, or match text that isn't spelled like them.
        if any(token.single_word for token in added) or (
            self.normalizers
            and any(
                token.normalized
                and (
                    token.rstrip
                    or set(token.content + normalize(token.content)) & {*" ", *SEPARATORS}
                )
                for token in added
            )
        ):
            return None
        if self._splits_on_whitespace():
            return find_seams(
                reserved=[*reserved, *_PREPENDED],
                separators="\n",
                marks_start=any(s.get("prepend_scheme") == "first" for s in self.pre_tokenizers),
                after_anything=True,
            )
        if self._splits_by_known_pattern():
            marks_start = self.pre_tokenizers[-1]["add_prefix_space"]
            pattern = self.pre_tokenizers[0].get("pattern", {}).get("Regex", PATTERNS["r50k_base"])
            return find_seams(
                reserved=reserved,
                marks_start=marks_start,
                ends_at_line_feeds=ends_at_line_feeds(pattern),
            )
        if self._is_sentencepiece_bpe():
            return find_seams(
                pieces=self._tokenizer.get_vocab(with_added_tokens=False),
                reserved=reserved,
                separators=SEPARATORS if self._tokenizer.model.byte_fallback else "",
                marks_start=True,
            )
        return None

    def _keeps_whitespace(self, character: str) -> bool:
        normalizer = self._tokenizer.normalizer
        return normalizer is None or len(normalizer.normalize_str(f"a{character}b").split()) == 2

    def _splits_on_whitespace(self) -> bool:
        types = [step["type"] for step in self.pre_tokenizers]
        return (
            bool(types)
            and types[0] in _WHITESPACE_SPLITTERS
            and all(step["type"] in _LOCAL_NORMALIZERS for step in self.normalizers)
            and all(map(self._keeps_whitespace, " \n"))
        )

    def _splits_by_known_pattern(self) -> bool:
        if any(step["type"] != "NFC" for step in self.normalizers):
            return False
        match self.pre_tokenizers:
            case [{"type": "ByteLevel", "use_regex": True}]:
                return True
            case [
                {"type": "Digits"},
                {"type": "ByteLevel", "use_regex": True, "add_prefix_space": False},
            ]:
                return True
            case [
                {"type": "Split", "behavior": "Isolated", "invert": False, "pattern": pattern},
                {"type": "ByteLevel", "use_regex": False, "add_prefix_space": False},
            ]:
                return pattern.get("Regex") in PATTERNS.values()
        return False

    def _is_sentencepiece_bpe(self) -> bool:
        model = self._tokenizer.model
        replaces_spaces = any(step["type"] == "Replace" for step in self.normalizers)
        # Gemma's files split on the spaces that their normalizer has already replaced.
        acting = [
            step
            for step in self.normalizers + self.pre_tokenizers
            if not (
                replaces_spaces
                and step["type"] == "Split"
                and step["pattern"] == {"String": " "}
                and not step["invert"]
            )
        ]
        return (
            type(model).__name__ == "BPE"
            and not (model.ignore_merges or model.continuing_subword_prefix)
            and not model.end_of_word_suffix
            and model.token_to_id(SPACE_MARK) is not None
            # Otherwise an unknown character is dropped, and its neighbours can merge.
            and (model.unk_token is not None or self._falls_back_on_every_byte())
            and any(step["type"] != "Prepend" for step in acting)
            and all(map(_marks_spaces, acting))
        )

    def _falls_back_on_every_byte(self) -> bool:
        model = self._tokenizer.model
        ids = (model.token_to_id(f"<0x{byte:02X}>") for byte in range(256))
        return model.byte_fallback and None not in ids
