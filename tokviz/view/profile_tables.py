"""Profiles in words that people read, a column for each tokenizer."""

from typing import Any

from tokviz.view.exports import Rows

LIST_TITLES = {
    "split_words": "Words worth adding to the vocabulary",
    "over_represented": "More common here than their scores suggest",
    "under_represented": "Rarer here than their scores suggest",
}
_FIGURES = {
    "tokens": ("Tokens", ","),
    "cost": ("Cost", ",.4f"),
    "documents": ("Documents", ","),
    "bytes_per_token": ("Bytes a token", ".2f"),
    "characters_per_token": ("Characters a token", ".2f"),
    "tokens_per_word": ("Tokens a word", ".2f"),
    "split_word_share": ("Words that are split", ".1%"),
    "byte_fallback_rate": ("Byte fallbacks", ".2%"),
    "unknown_rate": ("Unknowns", ".2%"),
    "vocabulary_used": ("Vocabulary used", ".1%"),
    "renyi_efficiency": ("Rényi efficiency (V = all entries)", ".3f"),
    "length_p50": ("Median document, in tokens", ","),
    "length_p90": ("90th percentile", ","),
    "length_p99": ("99th percentile", ","),
    "length_max": ("Longest document", ","),
    "over_context": ("Documents over the context length", ".1%"),
}


def _figure(summary: dict[str, Any], name: str) -> str:
    if summary[name] is None:
        return "–"
    is_doubtful = summary["unspaced_script"] and name in ("tokens_per_word", "split_word_share")
    return format(summary[name], _FIGURES[name][1]) + " *" * is_doubtful


def footnote(summaries: Rows) -> str:
    flag = "* Some of the text is in a script without spaces, where a word can be a whole sentence."
    return flag if summaries[0]["unspaced_script"] else ""


def side_by_side(summaries: Rows) -> Rows:
    return [
        {"Measure": title} | {summary["tokenizer"]: _figure(summary, name) for summary in summaries}
        for name, (title, _) in _FIGURES.items()
        if name in summaries[0]
    ]
