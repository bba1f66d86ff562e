"""Build the usual pipeline around files that hold a vocabulary and nothing else."""

import re

from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, processors

from tokviz.engines.huggingface.engine import HuggingFaceEngine
from tokviz.errors import TokvizError


def from_wordpiece_list(source: str) -> HuggingFaceEngine:
    """BERT's vocab.txt: one entry a line."""
    pieces = [line.rstrip() for line in source.rstrip("\r\n").split("\n")]
    # An uncased model's vocabulary has capitals only in its bracketed special tokens.
    cased = any(re.match("(##)?[A-Z]", piece) for piece in pieces)
    vocabulary = {piece: id_ for id_, piece in enumerate(pieces)}
    return HuggingFaceEngine(BertWordPieceTokenizer(vocabulary, lowercase=not cased).to_str())


def from_vocabulary_and_merges(vocabulary: dict[str, int], source: str) -> HuggingFaceEngine:
    """GPT-2's and RoBERTa's vocab.json with merges.txt."""
    if "Ġ" not in vocabulary or any(piece.endswith("</w>") for piece in vocabulary):
        raise TokvizError(
            "This vocab.json is not GPT-2's sort of byte-level BPE, and doesn't say how to split "
            "text. Load the model's whole folder, or its tokenizer.json."
        )
    lines = [line for line in source.splitlines() if line and not line.startswith("#version")]
    merges = [tuple(line.split(" ")) for line in lines]
    tokenizer = ByteLevelBPETokenizer(vocabulary, merges)
    unmade = vocabulary.keys() - map("".join, merges)
    # Published files have a few entries that no merge makes. Many mean that merges are missing.
    stray = sum(len(piece) > 1 and not re.fullmatch("<.+>", piece) for piece in unmade)
    if stray > max(8, len(vocabulary) // 500):
        raise ValueError(f"its merges.txt has no merge for {stray:,} entries")
    tokenizer.add_special_tokens(sorted(piece for piece in unmade if re.fullmatch("<.+>", piece)))
    if {"<s>", "</s>", "<mask>"} <= unmade:
        tokenizer.post_processor = processors.RobertaProcessing(
            ("</s>", vocabulary["</s>"]), ("<s>", vocabulary["<s>"])
        )
    return HuggingFaceEngine(tokenizer.to_str())
