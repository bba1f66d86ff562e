"""See how language models split text: tokens, IDs and scores from real tokenizers.

Names are imported on first use, so that `import tokviz` and `tokviz --help` are instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tokviz.analysis.batches import batch as batch
    from tokviz.analysis.budget import split as split
    from tokviz.analysis.budget import truncate as truncate
    from tokviz.analysis.chats import chat as chat
    from tokviz.analysis.comparison import Comparison as Comparison
    from tokviz.analysis.comparison import compare as compare
    from tokviz.analysis.corpus_files import Corpus as Corpus
    from tokviz.analysis.embedding_table import embeddings as embeddings
    from tokviz.analysis.explanation import explain as explain
    from tokviz.analysis.explanation import variants as variants
    from tokviz.analysis.glitches import glitches as glitches
    from tokviz.analysis.id_lists import parse_ids as parse_ids
    from tokviz.analysis.language_models import LanguageModel as LanguageModel
    from tokviz.analysis.language_models import embed_texts as embed_texts
    from tokviz.analysis.premiums import languages as languages
    from tokviz.analysis.profiles import Profile as Profile
    from tokviz.analysis.profiling import profile as profile
    from tokviz.analysis.training import train as train
    from tokviz.analysis.vocabulary_facts import facts as facts
    from tokviz.analysis.vocabulary_facts import overlap as overlap
    from tokviz.analysis.vocabulary_index import search as search
    from tokviz.core.tokenization import Tokenization as Tokenization
    from tokviz.core.tokenizer import Tokenizer as Tokenizer
    from tokviz.core.vocabulary import Vocabulary as Vocabulary
    from tokviz.errors import TokvizError as TokvizError
    from tokviz.loading import load as load
    from tokviz.view.document import to_html as to_html

_MODULES = {
    "batch": "analysis.batches",
    "split": "analysis.budget",
    "truncate": "analysis.budget",
    "chat": "analysis.chats",
    "Comparison": "analysis.comparison",
    "compare": "analysis.comparison",
    "Corpus": "analysis.corpus_files",
    "embeddings": "analysis.embedding_table",
    "explain": "analysis.explanation",
    "variants": "analysis.explanation",
    "glitches": "analysis.glitches",
    "parse_ids": "analysis.id_lists",
    "LanguageModel": "analysis.language_models",
    "embed_texts": "analysis.language_models",
    "languages": "analysis.premiums",
    "Profile": "analysis.profiles",
    "profile": "analysis.profiling",
    "train": "analysis.training",
    "facts": "analysis.vocabulary_facts",
    "overlap": "analysis.vocabulary_facts",
    "search": "analysis.vocabulary_index",
    "TokvizError": "errors",
    "load": "loading",
    "Tokenization": "core.tokenization",
    "Tokenizer": "core.tokenizer",
    "to_html": "view.document",
    "Vocabulary": "core.vocabulary",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'tokviz' has no attribute {name!r}")
    return getattr(import_module(f"tokviz.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
