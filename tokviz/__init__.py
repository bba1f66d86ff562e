"""See how language models split text: tokens, IDs and scores from real tokenizers.

Names are imported on first use, so that `import tokviz` and `tokviz --help` are instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tokviz.analysis.comparison import Comparison as Comparison
    from tokviz.analysis.comparison import compare as compare
    from tokviz.errors import TokvizError as TokvizError
    from tokviz.loading import load as load
    from tokviz.tokenization import Tokenization as Tokenization
    from tokviz.tokenizer import Tokenizer as Tokenizer
    from tokviz.vocabulary import Vocabulary as Vocabulary

_MODULES = {
    "Comparison": "analysis.comparison",
    "Tokenization": "tokenization",
    "Tokenizer": "tokenizer",
    "TokvizError": "errors",
    "Vocabulary": "vocabulary",
    "compare": "analysis.comparison",
    "load": "loading",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'tokviz' has no attribute {name!r}")
    return getattr(import_module(f"tokviz.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
