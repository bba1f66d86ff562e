"""How words were split, as a figure: a row for each step, with each piece under its parts."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from tokviz.analysis.explain.replay import WordReplay
from tokviz.core.scores import Scores
from tokviz.core.tokenizer import Tokenizer
from tokviz.view.figures import frame, text
from tokviz.view.figures.boxes import Box, placed, rectangle, row, stack, wrapped
from tokviz.view.figures.chips import GAP, SMALL_SIZE, TEXT_SIZE, Chips, Drawable, in_lines
from tokviz.view.figures.style import Style
from tokviz.view.labels import visible
from tokviz.view.payloads.entries import entries
from tokviz.view.payloads.sections import MERGE_NUMBERS, word_section
from tokviz.view.payloads.shapes import Edge, Label, TokenNote
from tokviz.wording import counted

# Beside each step, for its merge's number or its score.
_NOTE_WIDTH, _NOTE_GAP = 90, 10


class _Span(NamedTuple):
    """A piece, and which of the word's bytes it has."""

    start: int
    end: int
    item: Drawable


class _Line(NamedTuple):
    items: list[Drawable]
    # Empty unless the pieces spell the whole word, so that they can line up with other rows'.
    spans: list[_Span]
    note: str = ""


def _piece(label: Label, is_active: bool, chips: Chips, style: Style, score: str = "") -> Drawable:
    colours = style.colours
    ink, fill = ("#ffffff", colours.solid) if is_active else (colours.text, colours.fills[0])
    lines = [chips.label(label, TEXT_SIZE, ink, bold=is_active)]
    if score:
        lines.append(text.caption(score, SMALL_SIZE, ink if is_active else colours.muted))
    content = stack(lines, -2, centred=True)

    def draw(width: float, height: float) -> Box:
        x = (width - content.width) / 2
        return placed([(0, 0, rectangle(width, height, fill, 5)), (x, 2, content)])

    return Drawable(content.width + 12, content.height + 4, draw)


def _step_row(items: list[Drawable], pieces: list[bytes], word: bytes, note: str) -> _Line:
    if b"".join(pieces) != word or not all(pieces):
        return _Line(items, [], note)
    ends = list(accumulate(map(len, pieces)))
    return _Line(items, list(map(_Span, [0, *ends], ends, items)), note)


def _lattice_rows(word: WordReplay, edges: list[Edge], chips: Chips, style: Style) -> list[_Line]:
    """Each candidate goes in the first row that has room. The chosen ones come first."""
    offsets = {0: 0}
    for step in sorted(word.lattice, key=lambda step: step["start"]):
        offsets[step["end"]] = offsets[step["start"]] + len(step["piece"])
    rows: list[list[_Span]] = []
    for edge in edges:
        item = _piece(edge["label"], edge["chosen"], chips, style, edge["note"])
        span = _Span(offsets[edge["start"]], offsets[edge["end"]], item)
        free = (own for own in rows if all(o.end <= span.start or span.end <= o.start for o in own))
        if (spans := next(free, None)) is None:
            rows.append([span])
        else:
            spans.append(span)
    return [_Line([span.item for span in spans], spans) for spans in rows]


def _places(rows: list[_Line]) -> dict[int, float]:
    """The x of each boundary between pieces, so that every piece has room."""
    spans = [span for own in rows for span in own.spans]
    widths = dict.fromkeys(sorted({0, *(at for span in spans for at in span[:2])}), 0.0)
    # Each boundary has the width of the column that ends at it. Short pieces claim theirs first.
    for start, end, item in sorted(spans, key=lambda span: span.end - span.start):
        inside = [at for at in widths if start < at <= end]
        lacking = max(item.width + GAP - sum(widths[at] for at in inside), 0)
        for at in inside:
            widths[at] += lacking / len(inside)
    return dict(zip(widths, accumulate(widths.values()), strict=True))


def _drawn(rows: list[_Line], places: dict[int, float], room: float, style: Style) -> Box:
    fits, drawn = max(places.values()) <= room, []
    for items, spans, note in rows:
        if spans and fits:
            height = max(item.height for item in items)
            pieces = placed(
                (places[start], 0, item.draw(places[end] - places[start] - GAP, height))
                for start, end, item in spans
            )
        else:
            pieces = in_lines(items, room)
        beside = style.room - pieces.width - _NOTE_GAP
        aside = text.paragraph(note, 13, style.colours.muted, beside)
        drawn.append(row([pieces, aside], _NOTE_GAP))
    return stack(drawn, GAP + 1 if fits else 10)


def _word(
    word: WordReplay, tokenizer: Tokenizer, scores: Scores, chips: Chips, style: Style
) -> Box:
    section, found = word_section(word), entries(tokenizer, scores, word.ids)
    rows = [
        _step_row(
            [
                _piece(label, at == step["active"], chips, style)
                for at, label in enumerate(step["pieces"])
            ],
            replayed.get("pieces", []),
            word.word,
            step["note"],
        )
        # The section's last step is the tokens, which are chips here.
        for step, replayed in zip(section["steps"][:-1], word.steps, strict=True)
    ]
    tokens = [chips.chip(id_, found[id_], TokenNote(), 1) for id_ in word.ids]
    rows.append(_step_row(tokens, word.pieces, word.word, counted(len(tokens), "token")))
    lattice, remark = _lattice_rows(word, section["lattice"], chips, style), word.note
    places = _places(lattice + rows)
    if lattice and max(places.values()) > chips.room:
        lattice, places = [], _places(rows)
        remark += f" Its {len(word.lattice):,} candidate pieces don't fit, and are left out."
    drawing = stack((_drawn(own, places, chips.room, style) for own in (lattice, rows)), 16)
    title = f"{visible(word.word)}: {section['title'].lower()}"
    room, colours = min(max(drawing.width, 340), style.room), style.colours
    above = [
        text.paragraph(title, 13, colours.text, room),
        text.paragraph(remark, SMALL_SIZE, colours.muted, room),
    ]
    return stack([stack(above, 0), drawing], 6)


def merges_figure(
    words: Sequence[WordReplay],
    tokenizer: Tokenizer,
    scores: Scores,
    style: Style,
    notes: Sequence[str] = (),
) -> str:
    """A word that is repeated is drawn once."""
    distinct = {word.word: word for word in words}.values()
    pieces = sum(len(word.ids) + len(word.lattice) for word in distinct)
    pieces += sum(
        len(step["pieces"]) if "pieces" in step else 1 for word in distinct for step in word.steps
    )
    frame.check_count(pieces, " in all its steps")
    chips = Chips(style, style.room - _NOTE_WIDTH - _NOTE_GAP)
    drawn = [_word(word, tokenizer, scores, chips, style) for word in distinct]
    title = tokenizer.label
    drawing = stack([frame.heading(title, style), wrapped(drawn, style.room, 24)], 4)
    key = list(notes)
    if len(distinct) < len(words):
        key.append("A repeated word is drawn once.")
    if any("rank" in step for word in distinct for step in word.steps):
        key.append(MERGE_NUMBERS)
    if any(word.lattice for word in distinct):
        key.append("Each piece and each split has its log-probability.")
    key += [scores.caption] if style.bars else []
    return frame.framed(f"How {title} splits words", drawing, key + chips.key(), style)
