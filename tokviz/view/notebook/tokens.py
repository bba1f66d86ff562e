"""Tokenizations and comparisons in a notebook."""

from tokviz import limits
from tokviz.analysis.compare.comparison import Comparison
from tokviz.core.tokenizer import Tokenization
from tokviz.view.document import to_html
from tokviz.view.notebook.frames import framed, html_of


@html_of.register
def _tokens(result: Tokenization | Comparison) -> str:
    return framed(to_html(result, most_blocks=limits.EMBEDDED_BLOCKS), "Tokens")
