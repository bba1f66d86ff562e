"""Tokenizations, comparisons and explanations in a notebook."""

from tokviz import limits
from tokviz.analysis.compare.comparison import Comparison
from tokviz.analysis.explain.replay import Explanation
from tokviz.core.tokenizer import Tokenization
from tokviz.view.document import page_of, to_html
from tokviz.view.notebook.frames import framed, html_of
from tokviz.view.payloads.sections import sections_for_text
from tokviz.view.payloads.shapes import Lesson


@html_of.register
def _tokens(result: Tokenization | Comparison) -> str:
    return framed(to_html(result, most_blocks=limits.EMBEDDED_BLOCKS), "Tokens")


@html_of.register
def _explanation(result: Explanation) -> str:
    lesson = Lesson(kind="lesson", sections=sections_for_text(result))
    return framed(page_of(lesson, result.tokenizer.label), "Explanation")
