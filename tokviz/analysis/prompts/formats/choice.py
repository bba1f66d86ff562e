"""Which format a tokenizer's prompts are written in."""

from importlib.util import find_spec
from os.path import lexists

from tokviz.analysis.prompts.formats.base import Format
from tokviz.analysis.prompts.formats.meta import GENERATIONS, MetaFormat
from tokviz.analysis.prompts.formats.mistral import MistralFormat, is_mistrals
from tokviz.analysis.prompts.formats.sandbox import start_worker
from tokviz.analysis.prompts.formats.template import TemplateFormat
from tokviz.core.encoder import derived
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import TokvizError, reported_as
from tokviz.sources.catalog import find_entry
from tokviz.sources.ollama import NO_TEMPLATE_NOTE


def _find_format(tokenizer: Tokenizer) -> Format | None:
    # A fine-tune keeps its base model's vocabulary, so its own template must come first.
    if tokenizer.origin.settings.chat_templates:
        return TemplateFormat(tokenizer)
    name = entry.name if (entry := tokenizer.origin.known_entry) else ""
    with reported_as(f"{tokenizer.name}'s chat format can't be loaded."):
        if name in GENERATIONS:
            return MetaFormat(tokenizer, name)
        if name == "o200k_harmony":
            if find_spec("openai_harmony") is None:
                raise TokvizError(
                    "o200k_harmony's chat format needs the openai-harmony package, which isn't "
                    "installed, and has no wheel for Intel Macs. Use openai/gpt-oss-20b, whose "
                    "chat template writes the format, or install Rust and then that package."
                )
            from tokviz.analysis.prompts.formats.harmony import HarmonyFormat

            return HarmonyFormat(tokenizer)
        return MistralFormat(tokenizer) if is_mistrals(tokenizer) else None


def get_ready_for(name: str) -> None:
    """If this tokenizer is likely to have a template, start its process while the files load."""
    entry = find_entry(name)
    if (entry.repo and not entry.borrowed) if entry else ("/" in name or lexists(name)):
        start_worker()


def published_format(tokenizer: Tokenizer) -> Format | None:
    return derived(tokenizer, _find_format)


def format_of(tokenizer: Tokenizer) -> Format:
    if found := published_format(tokenizer):
        return found
    if NO_TEMPLATE_NOTE in tokenizer.origin.notes:
        raise TokvizError(f"tokviz can't show a prompt for {tokenizer.name}. {NO_TEMPLATE_NOTE}")
    raise TokvizError(
        f"No chat format is published with {tokenizer.name}, so tokviz can't show a prompt for it. "
        "Try a chat model's tokenizer, such as llama-3, smollm2 or tekken."
    )
