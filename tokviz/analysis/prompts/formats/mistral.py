"""Mistral's formats, from mistral-common."""

import tempfile
from functools import cache
from importlib import metadata, resources
from pathlib import Path
from re import fullmatch
from typing import Any

from tokviz.analysis.prompts.formats import mapping
from tokviz.analysis.prompts.formats.base import CodedFormat, Piece
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.sentencepiece.engine import SentencePieceEngine
from tokviz.readers.requests.conversation import Json, Message, Request, dumped
from tokviz.sources.catalog_files import sha256_of

# mistral-common reads a SentencePiece file's version from its name.
_FILE_NAME = r".*\.model\.v\d+(m\d+)?|.*tekken.*\.json"


@cache
def _packaged_files() -> list[Path]:
    folder = metadata.distribution("mistral-common").locate_file("mistral_common/data")
    return sorted(Path(str(folder)).iterdir())


def _packaged_copy(tokenizer: Tokenizer) -> Path | None:
    """mistral-common's own copy of the tokenizer's file, whatever that is called here."""
    origin = tokenizer.origin
    return next((path for path in _packaged_files() if sha256_of(path) == origin.sha256), None)


def _named_file(tokenizer: Tokenizer) -> str | None:
    """The tokenizer's file, or the one beside its tokenizer.json, if it is named as Mistral's."""
    origin = tokenizer.origin
    names = [origin.file_name]
    if origin.file_name == "tokenizer.json" and "[INST]" in tokenizer.engine.specials:
        names = origin.settings.files.names()
    return next((name for name in names if fullmatch(_FILE_NAME, name)), None)


def is_mistrals(tokenizer: Tokenizer) -> bool:
    if _named_file(tokenizer):
        return True
    return "</s>" in tokenizer.engine.specials and _packaged_copy(tokenizer) is not None


def _load(tokenizer: Tokenizer) -> Any:
    from mistral_common.protocol.instruct.validator import ValidationMode
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    origin = tokenizer.origin
    # This mode takes a conversation that ends in any role. The modes' IDs are the same.
    mode = ValidationMode.agnostic
    name = _named_file(tokenizer) or origin.file_name
    is_own = name == origin.file_name
    path = origin.path if is_own else origin.settings.files.path(name)
    if not (path and fullmatch(_FILE_NAME, path.name)):
        path = _packaged_copy(tokenizer)
    if path:
        return MistralTokenizer.from_file(path, mode)
    # mistral-common reads only files, and only under these names. An upload is in memory.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, Path(name).name)
        path.write_bytes((origin.read_file() if is_own else origin.settings.raw(name)) or b"")
        return MistralTokenizer.from_file(path, mode)


class MistralFormat(CodedFormat):
    name = "Mistral's format, from mistral-common"

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        self._mistral = _load(tokenizer)
        self._version = int(self._mistral.version.value.removeprefix("v"))
        self._thinks = self._version >= 13 and "[THINK]" in tokenizer.engine.specials
        self.parses_results = self._version < 7
        settings = self._mistral.instruct_tokenizer.tokenizer.model_settings_builder
        self._writes_schemas = bool(settings and settings.json_schema)

    def as_template(self) -> str:
        # It relies on SentencePiece's ▁ after each special token, which other files may leave out.
        engine = self.tokenizer.engine
        if self._version != 3 or not (engine.byte_level or isinstance(engine, SentencePieceEngine)):
            return ""
        return (resources.files(__package__) / "mistral_3.jinja").read_text("utf-8")

    def schema_text(self, request: Request) -> str:
        if self._writes_schemas and request.reply_schema:
            return dumped(request.reply_schema.schema)
        return ""

    def pieces(self, request: Request, notes: list[str]) -> list[Piece]:
        from mistral_common.protocol.instruct.request import ChatCompletionRequest

        request = mapping.developer_as_system(request, notes)
        if self._version >= 3:
            request = mapping.with_call_ids(request, notes, nine_characters=self._version < 13)
        if self._version < 7 and (
            both := [m for m in request.messages if m.calls and any(m.texts)]
        ):
            cause = "This format takes text or calls in a message, never both"
            change = f"it gets only the calls of {mapping.in_messages(both)}"
            notes.append(mapping.changed(cause, change))
        settings: Json = {}
        if self._version >= 15 and request.reasoning_effort:
            settings["reasoning_effort"] = request.reasoning_effort
        if self._writes_schemas and request.reply_schema:
            named = {"name": "response", "schema": request.reply_schema.schema}
            settings["response_format"] = {"type": "json_schema", "json_schema": named}
        theirs = ChatCompletionRequest.from_openai(
            [self._to_openai(message) for message in request.messages],
            [tool.to_openai() for tool in request.tools] or None,
            **settings,
        )
        return [self._mistral.encode_chat_completion(theirs).tokens]

    def _to_openai(self, message: Message) -> Json:
        found: Json = {"role": message.role, "content": "".join(message.texts)}
        if len(message.texts) > 1:
            found["content"] = [{"type": "text", "text": text} for text in message.texts]
        if message.role == "tool":
            found |= {"tool_call_id": message.call_id or None, "name": message.name or None}
        if message.reasoning and self._thinks:
            found["reasoning_content"] = "\n".join(message.reasoning)
        if message.calls:
            found["tool_calls"] = [
                {"id": c.id or "null", "function": {"name": c.name, "arguments": c.arguments}}
                for c in message.calls
            ]
            if self._version < 7:
                found["content"] = None
        return found
