"""Any BPE or unigram engine as the content of a tokenizer.json, with the same IDs."""

import json
import re
from base64 import b64encode
from collections.abc import Mapping
from typing import Any

from tokviz.engines.added import WithAddedTokens
from tokviz.engines.base import SPACE_MARK, Added, Engine, Kind
from tokviz.engines.byte_level import TO_PRINTABLE
from tokviz.engines.huggingface.engine import HuggingFaceEngine
from tokviz.engines.huggingface.entries import merges
from tokviz.engines.huggingface.pipeline import MARK_BEFORE
from tokviz.engines.patterns import for_tokenizers, name_of
from tokviz.engines.sentencepiece.engine import SentencePieceEngine
from tokviz.engines.tiktoken.engine import TiktokenEngine
from tokviz.errors import TokvizError

TokenizerJson = dict[str, Any]

_BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}


def as_file(document: TokenizerJson) -> bytes:
    return json.dumps(document, ensure_ascii=False).encode()


def as_engine(engine: Engine, document: TokenizerJson) -> HuggingFaceEngine:
    """What runs `document`, which is `engine`'s."""
    if isinstance(engine, HuggingFaceEngine):
        return engine
    return HuggingFaceEngine(as_file(document).decode())


def as_document(engine: Engine) -> TokenizerJson:
    """A fresh copy. In BPE, merges are pairs, and each added token is an entry too.

    tokenizers numbers any other added token after the last entry, so new entries would move it.
    """
    tokens = engine.added_tokens()
    inner = engine.inner if isinstance(engine, WithAddedTokens) else engine
    if isinstance(inner, HuggingFaceEngine):
        document = json.loads(inner.source)
        if engine.algorithm == "BPE":
            document["model"]["merges"] = [merge[:2] for merge in merges(document["model"])]
    elif isinstance(inner, TiktokenEngine):
        document = _from_ranks(inner)
    elif isinstance(inner, SentencePieceEngine):
        marks_later = isinstance(engine, WithAddedTokens) and engine.later is not inner
        document = _from_sentencepiece(inner, marks_only_start=marks_later)
        tokens = [*tokens, *_user_defined(inner, marks_later)]
    else:
        raise TokvizError("This tokenizer is written in Python, and no tokenizer.json can hold it.")
    if not isinstance(engine, HuggingFaceEngine):
        tokens = [*tokens, *(Added(content, id_) for content, id_ in engine.specials.items())]
        # Where two spellings share an ID, the first is its name.
        tokens = list({token.id: token for token in reversed(tokens)}.values())
        _make_room(document["model"], tokens, len(engine.entries.kinds))
        document["post_processor"] = _post_processor(engine)
        if engine.byte_level and (steps := _respellings(tokens, document["model"]["vocab"])):
            document["decoder"] = {"type": "Sequence", "decoders": [*steps, document["decoder"]]}
    document["added_tokens"] = [t._asdict() for t in sorted(tokens, key=lambda token: token.id)]
    if engine.algorithm == "BPE":
        for token in tokens:
            document["model"]["vocab"].setdefault(token.content, token.id)
    return {"version": "1.0"} | document


def _make_room(model: TokenizerJson, tokens: list[Added], size: int) -> None:
    """Give each token its ID, and take out the entries that only the inner engine has."""
    names = {token.id: token.content for token in tokens}
    if isinstance(stored := model["vocab"], list):
        scores = [score for _, score in stored] + [0.0] * size
        pieces = dict(enumerate(piece for piece, _ in stored)) | names
        model["vocab"] = [[pieces.get(i, f"[unused{i}]"), scores[i]] for i in range(size)]
        return
    kept = {p: id_ for p, id_ in stored.items() if id_ < size and names.get(id_, p) == p}
    if len(kept) < len(stored):
        model["vocab"] = kept
        model["merges"] = [m for m in model["merges"] if {*m, m[0] + m[1]} <= kept.keys()]
        if model.get("unk_token") not in kept:
            model["unk_token"] = None


def _printable(data: bytes) -> str:
    return data.decode("latin-1").translate(TO_PRINTABLE)


def _respellings(tokens: list[Added], ids: Mapping[str, int]) -> list[TokenizerJson]:
    """The byte decoder would read an added "ö" as the one byte that it also stands for."""
    alphabet = set(_printable(bytes(range(256))))
    return [
        _replacing(rf"\A{re.escape(content)}\z", _printable(content.encode()), "Regex")
        for content, id_, *_ in tokens
        if not content.isascii() and set(content) <= alphabet and ids.get(content, id_) == id_
    ]


def _post_processor(engine: Engine) -> TokenizerJson | None:
    if not (engine.prefix or engine.suffix):
        return None
    names = {id_: engine.entries.pieces[id_].decode() for id_ in engine.prefix + engine.suffix}

    def layout(pair: bool) -> list[TokenizerJson]:
        return [
            {"Sequence": {"id": content, "type_id": type_id}}
            if isinstance(content, str)
            else {"SpecialToken": {"id": names[content], "type_id": type_id}}
            for content, type_id in engine.template(pair)
        ]

    return {
        "type": "TemplateProcessing",
        "single": layout(pair=False),
        "pair": layout(pair=True),
        "special_tokens": {n: {"id": n, "ids": [id_], "tokens": [n]} for id_, n in names.items()},
    }


def _every_split(ranks: Mapping[str, float], parts: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The merges of a format that joins any two `parts` that spell an entry, lowest rank first.

    Between equal ranks such a format goes from the left, so a longer left part comes first.
    """
    found = [
        (rank, -at, piece[:at], piece[at:])
        for piece, rank in ranks.items()
        for at in range(1, len(piece))
        if piece[:at] in parts and piece[at:] in parts
    ]
    return [(left, right) for _, _, left, right in sorted(found)]


def _from_ranks(engine: TiktokenEngine) -> TokenizerJson:
    ids = {_printable(spelling): id_ for spelling, id_ in engine.ranks.items()}
    splitting: TokenizerJson = _BYTES | {"use_regex": True}
    if (name := name_of(engine.pattern)) != "r50k_base":
        split = {
            "type": "Split",
            "pattern": {"Regex": for_tokenizers(engine.pattern) if name else engine.pattern},
            # tiktoken drops what a pattern doesn't match. A published one matches everything.
            "behavior": "Isolated" if name else "Removed",
            "invert": not name,
        }
        splitting = {"type": "Sequence", "pretokenizers": [split, _BYTES | {"use_regex": False}]}
    model = {"type": "BPE", "ignore_merges": True, "vocab": ids, "merges": _every_split(ids, ids)}
    return {"pre_tokenizer": splitting, "decoder": _BYTES | {"use_regex": True}, "model": model}


def _replacing(old: str, new: str, how: str = "String") -> TokenizerJson:
    return {"type": "Replace", "pattern": {how: old}, "content": new}


def _user_defined(engine: SentencePieceEngine, marks_only_start: bool) -> list[Added]:
    """BPE's pieces that are matched whole, but for runs of spaces, which merges can make.

    Text after one gets no ▁ of its own, so they are matched after the normalizer has put that in.
    """
    prepends = engine.model.normalizer_spec.add_dummy_prefix and not marks_only_start
    is_late = prepends and engine.spells_text
    pieces = zip(engine.pieces, engine.entries.kinds.tolist(), strict=True)
    return [
        Added(piece, id_, special=False, normalized=is_late or SPACE_MARK in piece)
        for id_, (piece, kind) in enumerate(pieces)
        if kind == Kind.ADDED and piece.strip(SPACE_MARK) and engine.algorithm == "BPE"
    ]


def _scored_bpe(engine: SentencePieceEngine) -> TokenizerJson:
    entries = list(zip(engine.pieces, engine.entries.kinds.tolist(), strict=True))
    scored = zip(entries, engine.entries.scores.tolist(), strict=True)
    ranks = {piece: -score for (piece, kind), score in scored if kind <= Kind.CHARACTER}
    runs = {p: 0 for p, kind in entries if kind == Kind.ADDED and not p.strip(SPACE_MARK)}
    return {
        "type": "BPE",
        "unk_token": engine.pieces[engine.processor.unk_id()],
        "fuse_unk": True,
        "vocab": {piece: id_ for id_, piece in enumerate(engine.pieces)},
        "merges": _every_split(runs, runs | {SPACE_MARK: 0}) + _every_split(ranks, ranks),
    }


def _from_sentencepiece(engine: SentencePieceEngine, marks_only_start: bool) -> TokenizerJson:
    spec, trainer = engine.model.normalizer_spec, engine.model.trainer_spec
    if trainer.treat_whitespace_as_suffix:
        raise TokvizError("This SentencePiece model ends words with ▁, as no tokenizer.json can.")
    is_bpe = engine.algorithm == "BPE"
    steps: list[TokenizerJson] = []
    if table := spec.precompiled_charsmap:
        steps.append({"type": "Precompiled", "precompiled_charsmap": b64encode(table).decode()})
    if spec.remove_extra_whitespaces:
        steps += [_replacing(r"\A +| +\z", "", "Regex"), _replacing(" {2,}", " ", "Regex")]
    steps.append(_replacing(" ", SPACE_MARK))
    if spec.add_dummy_prefix and not marks_only_start:
        steps.insert(-1, {"type": "Prepend", "prepend": SPACE_MARK})
        # tokenizers normalizes a token's own spelling too, and would then match it only after a ▁.
        if late := [re.escape(t.content) for t in _user_defined(engine, False) if t.normalized]:
            steps.append(_replacing(rf"{MARK_BEFORE}(?:{'|'.join(late)})\z)", "", "Regex"))
    marking = {
        "type": "Metaspace",
        "replacement": SPACE_MARK,
        "prepend_scheme": "first" if marks_only_start else "never",
        "split": not is_bpe and trainer.split_by_whitespace,
    }
    decoders = [_replacing(SPACE_MARK, " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
    if spec.add_dummy_prefix:
        decoders.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    if is_bpe:
        model = _scored_bpe(engine)
    else:
        scored = [*zip(engine.pieces, engine.entries.scores.tolist(), strict=True)]
        model = {"type": "Unigram", "unk_id": engine.processor.unk_id(), "vocab": scored}
    return {
        "normalizer": {"type": "Sequence", "normalizers": steps},
        "pre_tokenizer": marking if marks_only_start or marking["split"] else None,
        "decoder": {"type": "Sequence", "decoders": decoders},
        "model": model | {"byte_fallback": trainer.byte_fallback},
    }
