"""How llama.cpp splits text before byte-level BPE, for each value of `tokenizer.ggml.pre`."""

import re
from typing import Any, NamedTuple

from tokviz.engines.patterns import PATTERNS

_GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_CONTRACTION = r"(?:'[sStTmMdD]|'[rRvV][eE]|'[lL][lL])"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
# In llama.cpp, whitespace is in no range of characters outside ASCII.
_CJK = r"[\x{800}-\x{9FA5}\x{AC00}-\x{D7FF}&&\S]+"
# DeepSeek's list of letters that have case.
_CASED = """
    41-5A 61-7A B5 C0-D6 D8-F6 F8-1BA 1BC-1BF 1C4-293 295-2AF 370-373 376 377 37B-37D 37F 386
    388-38A 38C 38E-3A1 3A3-3F5 3F7-481 48A-52F 531-556 10A0-10C5 13A0-13F5 13F8-13FD 1C90-1CBA
    1CBD-1CBF 1D00-1D2B 1D6B-1D77 1D79-1D9A 1E00-1F15 1F18-1F1D 1F20-1F45 1F48-1F4D 1F50-1F57 1F59
    1F5B 1F5D 1F5F-1F7D 1F80-1FB4 1FB6-1FBC 1FBE 1FC2-1FC4 1FC6-1FCC 1FD0-1FD3 1FD6-1FDB 1FE0-1FEC
    1FF2-1FF4 1FF6-1FFC 2102 2107 210A-2113 2115 2119-211D 2124 2126 2128 212A-212D 212F-2134 2139
    213C-213F 2145-2149 214E 2183 2184 2C00-2C7B 2C7E-2CE4 2CEB-2CEE 2CF2 2CF3 A640-A66D A680-A69B
    A722-A76F A771-A787 A78B-A78E AB70-ABBF FB00-FB06 FB13-FB17 FF21-FF3A FF41-FF5A 10400-1044F
    104B0-104D3 104D8-104FB 10C80-10CB2 10CC0-10CF2 118A0-118DF 1E900-1E943
"""


def _ranges(code_points: str) -> str:
    """The inside of a character class, from hexadecimal code points and ranges of them."""
    return "".join(re.sub(r"\w+", r"\\x{\g<0>}", code_points).split())


def _by_case(digits: str, ending: str) -> str:
    """llama.cpp knows the case of ASCII letters only, and takes no mark for part of a word."""
    upper, lower = r"[^\P{L}a-z]", r"[^\P{L}A-Z]"
    words = f"{_LEAD}{upper}*{lower}+{ending}|{_LEAD}{upper}+{lower}*{ending}"
    return rf"{words}|{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}"


class Family(NamedTuple):
    # Each splits what the ones before it made, and keeps what it doesn't match.
    patterns: tuple[str, ...]
    # Whether a word that is in the vocabulary skips the merges.
    looks_up_words: bool = False
    # Whether a text starts with BOS, where the file doesn't say.
    adds_bos: bool = False

    def steps(self) -> list[dict[str, Any]]:
        """As a tokenizer.json's pre-tokenizers, in their usual form where they have one."""
        ends_as_gpt2 = self.patterns[-1] == _GPT2
        steps: list[dict[str, Any]] = [
            {"type": "Digits", "individual_digits": True}
            if pattern == r"\p{N}"
            else {
                "type": "Split",
                "pattern": {"Regex": pattern},
                "behavior": "Isolated",
                "invert": False,
            }
            for pattern in (self.patterns[:-1] if ends_as_gpt2 else self.patterns)
        ]
        last = {"add_prefix_space": False, "trim_offsets": False, "use_regex": ends_as_gpt2}
        return [*steps, {"type": "ByteLevel", **last}]


# llama.cpp takes no tilde for a symbol. Its emoji are Unicode 15's, whichever tokenizers knows.
_EMOJI_OF_15 = _ranges("1F6DC 1FA75-1FA77 1FA87-1FA88 1FAAD-1FAAF 1FABB-1FABF 1FACE-1FAF8")
_LATER_EMOJI = _ranges("1F6D8 1FA89-1FA8F 1FABE 1FAC6-1FACD 1FADC-1FADF 1FAE9-1FAEF")
_SIGN = rf"[[\p{{P}}\p{{S}}{_EMOJI_OF_15}]&&[^~{_LATER_EMOJI}]]"
_FAMILIES = {
    "gpt-2 phi-2 mpt olmo jais gigachat roberta-bpe modern-bert exaone4 granite-docling": Family(
        (_GPT2,)
    ),
    "starcoder refact command-r smollm codeshell exaone minerva-7b": Family((r"\p{N}", _GPT2)),
    "llama3 llama-v3 llama-bpe falcon3 falcon-h1 lfm2": Family((PATTERNS["llama-3"],), True, True),
    "dbrx smaug-bpe glm4 chatglm-bpe": Family((PATTERNS["llama-3"],)),
    "qwen2 deepseek-r1-qwen stablelm2 hunyuan megrez grok-2": Family((PATTERNS["qwen-3"],)),
    "qwen35": Family((PATTERNS["qwen-3.5"],)),
    "tekken": Family((_by_case(r"\p{N}", ""),), True, True),
    "gpt-4o llama4 minimax-m2": Family((_by_case(r"\p{N}{1,3}", f"{_CONTRACTION}?"),)),
    "deepseek-v3 hunyuan-dense": Family(
        (
            r"\p{N}{1,3}",
            r"[\x{4E00}-\x{9FA5}\x{3040}-\x{30FF}]+",
            rf"[!-/:-@\[-`{{-~][A-Za-z]+|[^\r\n\p{{L}}{_SIGN}]?[\p{{L}}\p{{M}}]+"
            rf"| ?{_SIGN}+[\r\n]*|{_SPACES}",
        )
    ),
    "deepseek-coder": Family((r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _CJK, r"\p{N}")),
    "deepseek-llm": Family(
        (
            r"[\r\n]",
            rf"\s?[{_ranges(_CASED)}]+",
            r"\s?[!-/:-~\x{FF01}-\x{FF0F}\x{FF1A}-\x{FF5E}\x{2018}-\x{201F}\x{3001}\x{3002}]+",
            *(r"\s+\z", _CJK, r"\p{N}+"),
        )
    ),
    "falcon": Family((r"[\p{P}$+<=>^~|`]+", _GPT2, "[0-9]{3}")),
    "default": Family((r"[\p{P}$+<=>^~|]+", _GPT2, r"\p{N}+", "[0-9]{3}")),
}
FAMILIES = {name: family for names, family in _FAMILIES.items() for name in names.split()}
