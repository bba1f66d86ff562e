"""An explanation as titled sections of steps, which the page and the terminal both draw."""

from collections.abc import Iterable, Sequence
from typing import Any

from tokviz.analysis.explain.replay import (
    Explanation,
    WordReplay,
    changes_between,
    explain_token,
)
from tokviz.analysis.vocabulary.entry import EntryDetails
from tokviz.analysis.vocabulary.words import adds_first_space, variants
from tokviz.core.tokenizer import Tokenization, Tokenizer
from tokviz.view.labels import label, visible
from tokviz.view.payloads.shapes import Edge, MergeStep, PanelSection

_TITLES = {
    "merges": "How it was merged",
    "lookup": "Found by whole-word lookup",
    "lattice": "Candidate pieces, and the best splits",
    "longest match": "Longest matches",
    "reserved": "A reserved token",
}
MERGE_NUMBERS = "Merges are numbered from 0, in the order that they were learned."
_INSIDE_TEXT = "As they are inside a text. At the start of one, this tokenizer adds a space."
_NEIGHBOURS = 2


def _step(
    pieces: Iterable[str | bytes], note: str = "", active: int | None = None, lead: str = ""
) -> MergeStep:
    return {"pieces": list(map(label, pieces)), "note": note, "active": active, "lead": lead}


def _numbers(ids: Iterable[int]) -> str:
    return " ".join(map(str, ids))


def _model_steps(word: WordReplay) -> list[MergeStep]:
    if word.method == "lattice":
        return [
            _step(step["pieces"], f"{step['log_probability']:.2f}" + ("" if index else " (best)"))
            for index, step in enumerate(word.steps)
        ]
    if word.method == "longest match":
        return [
            _step([step["piece"]], f"the longest entry that fits “{visible(step['rest'])}”", 0)
            if step["piece"]
            else _step([step["rest"]], "nothing fits")
            for step in word.steps
        ]
    return _merge_steps(word.steps)


def _merge_steps(merges: Iterable[dict[str, Any]]) -> list[MergeStep]:
    return [_step(merge["pieces"], f"#{merge['rank']:,}", merge["merged"]) for merge in merges]


def _tokens_step(tokens: Tokenization, source: str) -> MergeStep:
    spellings = tokens.tokenizer.vocabulary.spellings
    return {
        **_step([spellings[id_] for id_ in tokens.ids], _numbers(tokens.ids)),
        "source": [source],
    }


def word_section(word: WordReplay) -> PanelSection:
    steps = [*_model_steps(word), _step(word.pieces, f"→ {_numbers(word.ids)}")]
    lattice = [
        Edge(
            start=edge["start"],
            end=edge["end"],
            chosen=edge["chosen"],
            label=label(edge["piece"]),
            note=f"{edge['score']:.1f}",
        )
        for edge in sorted(
            word.lattice, key=lambda edge: (not edge["chosen"], edge["start"] - edge["end"])
        )
    ]
    return {
        "title": _TITLES[word.method],
        "text": word.note or (MERGE_NUMBERS if word.method == "merges" else ""),
        "steps": steps,
        "lattice": lattice,
    }


def pipeline_section(
    tokenizer: Tokenizer, text: str, words: Sequence[WordReplay], active: int | None = None
) -> PanelSection:
    engine = tokenizer.engine
    normalized = engine.normalize(text)
    changes = changes_between(text, normalized)
    changed = ", ".join(
        f"{visible(old) or 'nothing'} → {visible(new) or 'nothing'}"
        for old, new in dict.fromkeys(changes)
    )
    pieces = [piece for word in words for piece in word.pieces]
    before, after = (
        [tokenizer.vocabulary.text(i) for i in ids] for ids in (engine.prefix, engine.suffix)
    )
    added = "adds these on request" if before or after else "adds nothing"
    steps = [
        _step(
            [normalized],
            changed or "no change",
            lead=f"1. Normalizer: {engine.mechanics.normalizer or 'none'}",
        ),
        _step(
            [w.word for w in words],
            "",
            active,
            f"2. Pre-tokenizer: {engine.mechanics.pre_tokenizer or 'none'}",
        ),
        _step(pieces, lead=f"3. Model: {engine.algorithm}"),
        _step(
            [*before, "…", *after] if before or after else [], lead=f"4. Post-processor: {added}"
        ),
    ]
    return {"title": "The pipeline", "steps": steps}


def variants_section(tokenizer: Tokenizer, word: str) -> list[PanelSection]:
    steps = [_tokens_step(tokens, visible(tokens.text)) for tokens in variants(word, tokenizer)]
    text = _INSIDE_TEXT if adds_first_space(tokenizer) else ""
    return [{"title": "Variants", "text": text, "steps": steps}] if steps else []


def sections_for_token(
    tokens: Tokenization, position: int, parse_special: bool
) -> list[PanelSection]:
    explanation, index, source = explain_token(tokens, position, parse_special=parse_special)
    first = max(index - _NEIGHBOURS, 0)
    near = explanation.words[first : index + _NEIGHBOURS + 1]
    return [
        word_section(explanation.words[index]),
        *variants_section(tokens.tokenizer, source),
        pipeline_section(tokens.tokenizer, source, near, index - first),
    ]


def sections_for_text(explanation: Explanation) -> list[PanelSection]:
    sections = [pipeline_section(explanation.tokenizer, explanation.text, explanation.words)]
    for word in {word.word: word for word in explanation.words}.values():
        section = word_section(word)
        sections.append({**section, "title": f"{visible(word.word)}: {section['title'].lower()}"})
    if len(explanation.text.split()) == 1:
        sections += variants_section(explanation.tokenizer, explanation.text)
    return sections


def sections_for_entry(details: EntryDetails) -> list[PanelSection]:
    others = [_tokens_step(tokens, tokens.tokenizer.label) for tokens in details.elsewhere]
    sections = [
        PanelSection(
            title="How it is merged", text=MERGE_NUMBERS, steps=_merge_steps(details.merges)
        ),
        PanelSection(title="In the compared tokenizers", steps=others),
    ]
    return [section for section in sections if section["steps"]]
