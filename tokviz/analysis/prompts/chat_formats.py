"""Each publisher's way of writing a conversation as one prompt."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from tokviz.analysis.prompts.batches import tokenizer_settings
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.sources.catalog_files import fetch

Message = dict[str, Any]


class ChatFormat(NamedTuple):
    name: str
    # The IDs of a conversation, ending where the model's reply would start.
    encode: Callable[[list[Message]], list[int]]


def _check_for_meta(messages: list[Message]) -> None:
    for message in messages:
        if message.get("tool_calls"):
            raise TokvizError(
                "tokviz doesn't write tool calls in Meta's format. Remove tool_calls."
            )
        if message["role"] not in ("system", "user", "assistant", "tool"):
            raise TokvizError(
                f"Meta's roles are system, user, assistant and tool, not {message['role']!r}."
            )


def _llama_3(tokenizer: Tokenizer) -> ChatFormat:
    from llama_models.datatypes import RawMessage
    from llama_models.llama3.chat_format import ChatFormat as MetaFormat
    from llama_models.llama3.tokenizer import Tokenizer as MetaTokenizer

    meta = MetaFormat(MetaTokenizer.get_instance())

    def encode(messages: list[Message]) -> list[int]:
        _check_for_meta(messages)
        raw = [RawMessage(role=m["role"], content=m["content"]) for m in messages]
        return meta.encode_dialog_prompt(raw).tokens

    return ChatFormat("Meta's format, from llama-models", encode)


def _llama_4(tokenizer: Tokenizer) -> ChatFormat:
    # Meta's own code for this needs PyTorch. The tests hold this to it.
    special = tokenizer.engine.specials

    def header(role: str) -> list[int]:
        name, gap = (tokenizer.encode(text).tolist() for text in (role, "\n\n"))
        return [special["<|header_start|>"], *name, special["<|header_end|>"], *gap]

    def encode(messages: list[Message]) -> list[int]:
        _check_for_meta(messages)
        ids = list(tokenizer.engine.prefix)
        for message in messages:
            is_tool = message["role"] == "tool"
            ids += header("ipython" if is_tool else message["role"])
            ids += tokenizer.encode(message["content"]).tolist()
            ids.append(special["<|eom|>" if is_tool else "<|eot|>"])
        return ids + header("assistant")

    return ChatFormat("Meta's format, as in llama-models", encode)


def _mistral(tokenizer: Tokenizer) -> ChatFormat:
    from mistral_common.protocol.instruct.request import ChatCompletionRequest
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    assert tokenizer.origin.known_entry is not None
    mistral = MistralTokenizer.from_file(fetch(tokenizer.origin.known_entry))

    def encode(messages: list[Message]) -> list[int]:
        return mistral.encode_chat_completion(ChatCompletionRequest.from_openai(messages)).tokens

    return ChatFormat("Mistral's format, from mistral-common", encode)


def _template(tokenizer: Tokenizer) -> ChatFormat:
    settings = tokenizer_settings(tokenizer)
    template = settings.get("chat_template")
    if isinstance(template, list):
        template = {named["name"]: named["template"] for named in template}
    if isinstance(template, dict):
        template = template.get("default")
    if not template:
        template = (tokenizer.origin.companion("chat_template.jinja") or b"").decode()
    if not template:
        raise TokvizError(
            f"No chat format is published with {tokenizer.name}, so tokviz can't show or count a "
            "conversation for it. Try a chat model's tokenizer, such as llama-3, smollm2 or tekken."
        )
    from transformers.utils.chat_template_utils import render_jinja_template

    spellings = {
        name: value for name, value in settings.items() if name.endswith("_token") and value
    }

    def encode(messages: list[Message]) -> list[int]:
        (prompt,), _ = render_jinja_template(
            [messages], chat_template=template, add_generation_prompt=True, **spellings
        )
        # The template writes BOS itself wherever the model wants one.
        return tokenizer.encode(prompt, parse_special=True).tolist()

    return ChatFormat("the publisher's chat template", encode)


_PACKAGED = {"llama-3": _llama_3, "llama-4": _llama_4, "mistral-v3": _mistral, "tekken": _mistral}


@lru_cache(maxsize=8)
def chat_format(tokenizer: Tokenizer) -> ChatFormat:
    entry = tokenizer.origin.known_entry
    if entry and entry.name == "o200k_harmony":
        raise TokvizError(
            "tokviz doesn't write OpenAI's harmony format. Load a gpt-oss model from the Hub, "
            "such as openai/gpt-oss-20b, to use its chat template."
        )
    return _PACKAGED.get(entry.name if entry else "", _template)(tokenizer)
