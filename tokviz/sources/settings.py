"""A model's settings, read from the files beside its tokenizer with transformers' precedence."""

import json
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from tokviz.errors import TokvizError, reported_as
from tokviz.sources import tokenizer_classes
from tokviz.sources.model_files import TEMPLATE_FOLDER, ModelFiles

Side = Literal["left", "right"]

CONFIG = "tokenizer_config.json"
_TOKEN_MAP, _ADDED = "special_tokens_map.json", "added_tokens.json"
TEMPLATE, _PROCESSOR_TEMPLATE = "chat_template.jinja", "chat_template.json"
_MODEL_CONFIG, _SENTENCE_CONFIG = "config.json", "sentence_bert_config.json"
SETTINGS_FILES = (
    *(CONFIG, _TOKEN_MAP, _ADDED, TEMPLATE, _PROCESSOR_TEMPLATE),
    *(_MODEL_CONFIG, _SENTENCE_CONFIG, "generation_config.json"),
)
# transformers writes 1e30 for "no limit".
_NO_LIMIT = 10**9
_FLAGS = ("special", "lstrip", "rstrip", "single_word", "normalized")


class DeclaredToken(NamedTuple):
    """A token that the settings name. It has no `id` where they leave that to the vocabulary."""

    content: str
    id: int | None = None
    special: bool = True
    lstrip: bool = False
    rstrip: bool = False
    single_word: bool = False
    normalized: bool = False


class Settings:
    """What a model says about its tokenizer. Each file is read when it is first needed.

    From weakest to strongest: the tokenizer's own file, the defaults of its class in
    transformers, tokenizer_config.json, and the files that hold one setting each.
    """

    def __init__(
        self, files: ModelFiles | None = None, pinned: Mapping[str, Any] | None = None
    ) -> None:
        """`pinned` gives the tokens and the length limit, so that no file need be downloaded."""
        self.files = files or ModelFiles()
        # The files that hold the vocabulary, and the settings stored in them.
        self.vocabulary_files: list[str] = []
        self.stored: dict[str, Any] = {}
        # Whether those files leave the split pattern to the caller.
        self.takes_pattern = False
        self._pinned = pinned
        self._documents: dict[str, dict[str, Any]] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Without the files read so far, so that use doesn't change a tokenizer's pickle."""
        return vars(self) | {"_documents": {}}

    def raw(self, name: str) -> bytes | None:
        """One of the model's files, or None if it has none by that name."""
        return self.files.read(name)

    def json(self, name: str) -> dict[str, Any]:
        """One of the model's JSON files, or {} if it has none by that name. Don't change it."""
        if name not in self._documents:
            if (data := self.raw(name)) is None:
                return {}
            with reported_as(f"{name} is damaged or incomplete. Download or copy it again."):
                document = json.loads(data)
            self._documents[name] = _expect(document, dict, name)
        return self._documents[name]

    @property
    def tokenizer_class(self) -> str:
        """The class that transformers would use, or "" if the files don't say."""
        if self._pinned is not None:
            return ""
        model = self.json(_MODEL_CONFIG)
        declared = self.json(CONFIG).get("tokenizer_class") or model.get("tokenizer_class") or ""
        chosen = tokenizer_classes.choose_class(
            _expect(declared, str, "tokenizer_class"),
            _expect(model.get("model_type") or "", str, "model_type"),
        )
        # Many byte-level models name Llama's class, which is for SentencePiece vocabularies.
        if chosen == "LlamaTokenizer" and self.stored.get("byte_level"):
            return tokenizer_classes.GENERIC
        return chosen

    @property
    def config(self) -> dict[str, Any]:
        """Every setting, in the shape of a tokenizer_config.json."""
        if self._pinned is not None:
            return {**self.stored, **self._pinned}
        merged = self.stored | tokenizer_classes.defaults_of(self.tokenizer_class)
        merged |= self.json(CONFIG)
        if not merged.get("extra_special_tokens"):
            merged["extra_special_tokens"] = merged.pop("additional_special_tokens", None)
        if self._reads_older_files:
            older = dict(self.json(_TOKEN_MAP))
            extra = merged["extra_special_tokens"] or []
            if listed := older.pop("additional_special_tokens", None):
                older.setdefault("extra_special_tokens", listed)
            if isinstance(extra, list) and isinstance(older.get("extra_special_tokens"), list):
                older["extra_special_tokens"] = extra + older["extra_special_tokens"]
            merged |= older
        if isinstance(merged["extra_special_tokens"], dict):
            merged |= merged.pop("extra_special_tokens")
        return merged

    @property
    def _reads_older_files(self) -> bool:
        return "added_tokens_decoder" not in self.json(CONFIG)

    @property
    def special_tokens(self) -> dict[str, str]:
        """The spelling of each named token, such as {"bos_token": "<s>"}."""
        return {name: token.content for name, token in self._named_tokens().items()}

    def _named_tokens(self) -> dict[str, DeclaredToken]:
        return {
            name: _token(value, name)._replace(special=True)
            for name, value in self.config.items()
            if name.endswith("_token") and value and isinstance(value, str | dict)
        }

    @property
    def declared_tokens(self) -> list[DeclaredToken]:
        """The tokens that are matched whole: those with IDs in order, then the named ones."""
        config, named = self.config, self._named_tokens()
        order = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
        names = dict.fromkeys([*(f"{role}_token" for role in order), *named])
        extra = _expect(config.get("extra_special_tokens") or [], list, "extra_special_tokens")
        specials = [named[name] for name in names if name in named]
        specials += [_token(value, "A special token")._replace(special=True) for value in extra]
        spellings = {token.content for token in specials}
        if self._pinned is not None:
            numbered = []
        elif self._reads_older_files:
            numbered = [
                DeclaredToken(
                    content,
                    _expect(id_, int, f"The ID of {content!r} in {_ADDED}"),
                    special=content in spellings,
                    normalized=content not in spellings,
                )
                for content, id_ in self.json(_ADDED).items()
            ]
        else:
            listed = _expect(config["added_tokens_decoder"] or {}, dict, "added_tokens_decoder")
            if not all(map(str.isdecimal, listed)):
                raise TokvizError(f"The keys of added_tokens_decoder in {CONFIG} must be IDs.")
            numbered = [
                _token(value, f"Added token {id_}")._replace(id=int(id_))
                for id_, value in listed.items()
            ]
        tokens = {token.content: token for token in sorted(numbered, key=lambda t: t.id or 0)}
        # Of two forms of one token, the first decides its place and the last its flags.
        tokens |= {t.content: t for t in dict.fromkeys(specials) if t.content not in tokens}
        for token in named.values():
            tokens[token.content] = tokens[token.content]._replace(special=True)
        return [token for token in tokens.values() if token.content]

    @property
    def padding_side(self) -> Side:
        return self._side("padding_side", tokenizer_classes.padding_side_of(self.tokenizer_class))

    @property
    def truncation_side(self) -> Side:
        return self._side("truncation_side", "right")

    def _side(self, name: str, default: str) -> Side:
        side = self.config.get(name) or default
        if side not in ("left", "right"):
            raise TokvizError(f'{name} in {CONFIG} must be "left" or "right", not {side!r}.')
        return "left" if side == "left" else "right"

    @property
    def max_length(self) -> int | None:
        """What transformers calls `model_max_length`."""
        config = self.config
        return _length(config.get("model_max_length", config.get("max_len")))

    @property
    def length_limit(self) -> int | None:
        """The most tokens that the model takes, from whichever of its files says."""
        if self._pinned is not None:
            return self.max_length
        model = self.json(_MODEL_CONFIG)
        if isinstance(model.get("text_config"), dict):
            model = model["text_config"]
        return (
            _length(self.json(_SENTENCE_CONFIG).get("max_seq_length"))
            or self.max_length
            or _length(model.get("max_position_embeddings", model.get("n_positions")))
        )

    @property
    def chat_templates(self) -> dict[str, str]:
        """Each template by its name. The usual one is "default"."""
        templates = self._find_templates()[1]
        if not templates and self.files.shortfall:
            raise TokvizError(
                f"Can't tell whether there is a chat template. {self.files.shortfall}"
            )
        return templates

    @property
    def chat_template(self) -> str | None:
        return self.chat_templates.get("default")

    @property
    def chat_template_files(self) -> list[str]:
        return self._find_templates()[0]

    def _find_templates(self) -> tuple[list[str], dict[str, str]]:
        files = {
            "default" if name == TEMPLATE else name.split("/")[1].removesuffix(".jinja"): name
            for name in self.files.names()
            if name == TEMPLATE
            or (name.startswith(f"{TEMPLATE_FOLDER}/") and name.endswith(".jinja"))
        }
        if files:
            return list(files.values()), {name: self._text(file) for name, file in files.items()}
        for file in (CONFIG, _PROCESSOR_TEMPLATE):
            if found := self.json(file).get("chat_template"):
                return [file], _by_name(found, file)
        if found := self.stored.get("chat_template"):
            return self.vocabulary_files[:1], _by_name(found, "the tokenizer")
        return [], {}

    def _text(self, name: str) -> str:
        with reported_as(f"{name} is not UTF-8 text."):
            return (self.raw(name) or b"").decode("utf-8-sig").replace("\r\n", "\n")

    @property
    def files_used(self) -> list[str]:
        """The files that the vocabulary and these settings come from."""
        if self._pinned is not None:
            return self.vocabulary_files
        read = [CONFIG, _MODEL_CONFIG, _SENTENCE_CONFIG]
        if self._reads_older_files:
            read += [_TOKEN_MAP, _ADDED]
        present = filter(self.files.names().__contains__, read)
        return list(dict.fromkeys([*self.vocabulary_files, *present, *self.chat_template_files]))


def _expect(value: Any, kind: type, what: str) -> Any:
    if not isinstance(value, kind):
        wanted = {dict: "a JSON object", list: "a list", str: "text", int: "a whole number"}[kind]
        raise TokvizError(f"{what} must be {wanted}. The model's settings are damaged.")
    return value


def _token(value: Any, what: str) -> DeclaredToken:
    if isinstance(value, str):
        return DeclaredToken(value)
    content = _expect(_expect(value, dict, what).get("content"), str, f"The content of {what}")
    flags = {"normalized": not value.get("special")} | value
    return DeclaredToken(content, None, *(bool(flags.get(flag)) for flag in _FLAGS))


def _length(value: Any) -> int | None:
    return int(value) if type(value) in (int, float) and 0 < value < _NO_LIMIT else None


def _by_name(found: Any, where: str) -> dict[str, str]:
    what = f"The chat template in {where}"
    if isinstance(found, str):
        return {"default": found}
    if isinstance(found, list):
        named = [_expect(item, dict, what) for item in found]
        found = {str(item.get("name")): item.get("template") for item in named}
    return {name: _expect(text, str, what) for name, text in _expect(found, dict, what).items()}
