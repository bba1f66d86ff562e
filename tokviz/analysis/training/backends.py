"""Run each library's trainer, and return its standard file."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

from tokviz.errors import TokvizError

NORMALIZATIONS = ("none", "nfc", "nfkc", "lowercase")
SPECIAL_TOKENS = {
    "bpe": ("<|endoftext|>",),
    "wordpiece": ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"),
    "unigram": ("<unk>", "<s>", "</s>", "<pad>"),
    "sentencepiece": ("<unk>", "<s>", "</s>", "<pad>"),
}


class SizeError(TokvizError):
    def __init__(self, asked: int, workable: int) -> None:
        cause = (
            f"This text has too little variety to fill {asked:,} entries. Add more, or use"
            if workable < asked
            else f"{asked:,} entries can't hold this text's alphabet and the special tokens. Use"
        )
        super().__init__(f"{cause} a vocabulary size of {workable}.")
        self.workable = workable


def suffix(algorithm: str) -> str:
    return ".model" if algorithm == "sentencepiece" else ".json"


def run(
    algorithm: str, passages: Iterator[str], size: int, specials: Sequence[str], normalization: str
) -> bytes:
    if algorithm == "sentencepiece":
        return _with_sentencepiece(passages, size, specials, normalization)
    return _with_tokenizers(algorithm, passages, size, specials, normalization)


def _with_sentencepiece(
    passages: Iterator[str], size: int, specials: Sequence[str], normalization: str
) -> bytes:
    from sentencepiece import SentencePieceTrainer

    rules = {"none": "identity", "nfkc": "nmt_nfkc", "lowercase": "nmt_nfkc_cf"}
    if normalization not in rules:
        raise TokvizError(f"SentencePiece's normalizations are {', '.join(rules)}.")
    # The format always has an unknown token, and gives three others roles of their own.
    roles = {"bos_id": "<s>", "eos_id": "</s>", "pad_id": "<pad>"}
    order = ["<unk>", *(spelling for spelling in roles.values() if spelling in specials)]
    model = io.BytesIO()
    try:
        SentencePieceTrainer.train(
            sentence_iterator=passages,
            model_writer=model,
            model_type="unigram",
            # Below this, the trainer fails before it can say what size it needs.
            vocab_size=max(size, len({*order, *specials})),
            character_coverage=1.0,
            normalization_rule_name=rules[normalization],
            control_symbols=[spelling for spelling in specials if spelling not in order],
            max_sentence_length=1 << 15,
            minloglevel=2,
            **{role: order.index(name) if name in order else -1 for role, name in roles.items()},
        )
    except (RuntimeError, ValueError) as error:
        if found := re.search(r"value <= (\d+)|required_chars\. \d+ vs (\d+)", str(error)):
            raise SizeError(size, int(found[1] or found[2])) from error
        raise
    return model.getvalue()


def _checking_alphabet(
    passages: Iterator[str], normalizer: Any, size: int, reserved: int
) -> Iterator[str]:
    """The unigram trainer needs room for one piece beyond the alphabet, and doesn't say so."""
    listed = list(passages)
    alphabet = {" "}.union(*(map(normalizer.normalize_str, listed) if normalizer else listed))
    if size <= len(alphabet) + reserved:
        raise SizeError(size, len(alphabet) + reserved + 1)
    return iter(listed)


def _with_tokenizers(
    algorithm: str, passages: Iterator[str], size: int, specials: Sequence[str], normalization: str
) -> bytes:
    import tokenizers
    from tokenizers import decoders, models, normalizers, pre_tokenizers, processors, trainers

    unknown = {"wordpiece": "[UNK]", "unigram": "<unk>"}.get(algorithm)
    specials = [unknown, *specials] if unknown and unknown not in specials else list(specials)
    settings: dict[str, Any] = {
        "vocab_size": size,
        "special_tokens": specials,
        "show_progress": False,
    }
    if algorithm == "bpe":
        tokenizer = tokenizers.Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        trainer = trainers.BpeTrainer(
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **settings
        )
    elif algorithm == "wordpiece":
        tokenizer = tokenizers.Tokenizer(models.WordPiece(unk_token=unknown))
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.decoder = decoders.WordPiece()
        trainer = trainers.WordPieceTrainer(**settings)
    else:
        tokenizer = tokenizers.Tokenizer(models.Unigram())
        tokenizer.pre_tokenizer, tokenizer.decoder = (
            pre_tokenizers.Metaspace(),
            decoders.Metaspace(),
        )
        trainer = trainers.UnigramTrainer(unk_token=unknown, **settings)
    lowercase = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    chosen = {"nfc": normalizers.NFC(), "nfkc": normalizers.NFKC(), "lowercase": lowercase}
    normalizer = tokenizer.normalizer = chosen.get(normalization)

    if algorithm == "unigram":
        passages = _checking_alphabet(passages, normalizer, size, len(specials))
    tokenizer.train_from_iterator(passages, trainer)
    if (reached := tokenizer.get_vocab_size()) != size:
        if reached < size and algorithm == "wordpiece":
            # This trainer breaks ties at random, so the next run may reach a little less.
            merged = sum(len(piece.removeprefix("##")) > 1 for piece in tokenizer.get_vocab())
            reached -= min(merged - len(specials), 3 + reached // 30)
        raise SizeError(size, reached)
    for first, last in (("[CLS]", "[SEP]"), ("<s>", "</s>")):
        if first in specials and last in specials:
            tokenizer.post_processor = processors.BertProcessing(
                (last, tokenizer.token_to_id(last)), (first, tokenizer.token_to_id(first))
            )
    return tokenizer.to_str().encode()
