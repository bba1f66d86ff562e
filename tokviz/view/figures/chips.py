"""One token as a chip, and a run of them with their shared characters and dropped text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from tokviz.view.figures import boxes, text
from tokviz.view.figures.boxes import Box, element, placed, rectangle, stack
from tokviz.view.figures.style import SCALES, Style
from tokviz.view.payloads.shapes import EntriesById, Entry, Label, TokenColumns, TokenNote

TEXT_SIZE, SMALL_SIZE = 16, 11.5
GAP = 3
_TRACK_WIDTH, _TRACK_HEIGHT = 46, 5
_GROUP_PADDING = 3
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")

# What the foot of a figure says, in this order, of whatever it has drawn.
_KEY = {
    "log-rank": "Bars are by log rank.",
    "grey": "A grey bar is a single character, listed after all merges.",
    "dotted": "A dotted bar has no score.",
    "shared": "A dashed box holds tokens that share a character.",
    "changed": "Underlined text was changed by the tokenizer.",
    "dropped": "Text in a red box was dropped.",
    "order": "Tokens run from left to right, in the order that the model reads them.",
}


class Drawable(NamedTuple):
    """Something with this least size, which can be drawn larger."""

    width: float
    height: float
    draw: Callable[[float, float], Box]


def in_line(items: Sequence[Drawable], width: float = 0, height: float = 0) -> Box:
    """Side by side and equally high, sharing out any spare `width`."""
    spare = max(width - boxes.length(items, GAP), 0) / max(len(items), 1)
    height = max([height, *(item.height for item in items)])
    return boxes.row([item.draw(item.width + spare, height) for item in items], GAP)


def in_lines(items: Iterable[Drawable], room: float, gap: float = GAP) -> Box:
    return stack(map(in_line, boxes.in_rows(items, room, GAP)), gap)


def _centred(content: Box, frame: Box) -> Box:
    x, y = (frame.width - content.width) / 2, (frame.height - content.height) / 2
    return placed([(0, 0, frame), (x, y, content)])


class Chips:
    """Draws tokens no wider than `room`, and notes what the figure's key must explain."""

    def __init__(self, style: Style, room: float) -> None:
        self._style, self._colours, self.room = style, style.colours, room
        self._drawn: set[str] = set()

    def key(self, *, explains_losses: bool = True) -> list[str]:
        drawn = self._drawn if explains_losses else self._drawn - {"changed", "dropped"}
        return [sentence for name, sentence in _KEY.items() if name in drawn]

    def label(self, label: Label, size: float, fill: str, *, bold: bool = False) -> Box:
        if _RIGHT_TO_LEFT.search("".join(label)):
            self._drawn.add("order")
        mark_fill = self._colours.muted if fill == self._colours.text else fill
        return text.token_text(label, size, fill, mark_fill, self.room - 24, bold=bold)

    def _bar(self, entry: Entry) -> Box:
        colours, radius = self._colours, _TRACK_HEIGHT / 2
        if "bars" not in entry:
            self._drawn.add("dotted")
            return _dots(_TRACK_WIDTH, _TRACK_HEIGHT, colours.track)
        self._drawn |= {self._style.scale, *(["grey"] if "grey" in entry else [])}
        share = entry["bars"][SCALES.index(self._style.scale)]
        fill = colours.muted if "grey" in entry else colours.bar
        track = rectangle(_TRACK_WIDTH, _TRACK_HEIGHT, colours.track, radius)
        bar = rectangle(_TRACK_WIDTH * share, _TRACK_HEIGHT, fill, radius, data_bar=str(share))
        return placed([(0, 0, track), (0, 0, bar)])

    def _title(self, entry: Entry, note: TokenNote) -> Box:
        colours, kind = self._colours, entry["kind"]
        fill = {"special": colours.link, "unknown": colours.loss}.get(kind, colours.text)
        title = self.label(entry["label"], TEXT_SIZE, fill, bold=kind == "special")
        if "changed" not in note:
            return title
        self._drawn.add("changed")
        return placed([(0, 0, title), (0, title.height - 3, _dots(title.width, 1.5, colours.loss))])

    def _numbers(self, id_: int, entry: Entry) -> Box:
        style, numbers = self._style, [str(id_)] if self._style.ids else []
        if style.bars and "bars" in entry:
            numbers.append(f"{entry['bars'][SCALES.index(style.scale)]:.0%}")
        elif style.bars and "unseen" in entry:
            numbers.append("unseen")
        drawn = [text.caption(number, SMALL_SIZE, self._colours.muted) for number in numbers]
        return boxes.row(drawn, 6)

    def chip(self, id_: int, entry: Entry, note: TokenNote, shade: int = 0) -> Drawable:
        style, colours = self._style, self._colours
        lines = [self._title(entry, note), *([self._bar(entry)] if style.bars else [])]
        lines.append(self._numbers(id_, entry))
        if tags := ", ".join(note.get("tags", ())):
            lines.append(text.caption(tags, SMALL_SIZE, colours.text, font_style="italic"))
        # The page has this in its panel, and a figure has none.
        if entry["kind"] == "unknown" and "changed" in note:
            lines.append(self.label(note["changed"], 13, colours.text))
        content = stack(lines, 2, centred=True)

        def draw(width: float, height: float) -> Box:
            fill, stroke = ("none", colours.track) if tags else (colours.fills[shade % 2], None)
            frame = rectangle(width, height, fill, 5, stroke=stroke)
            drawn = placed([(0, 0, frame), ((width - content.width) / 2, 3, content)])
            return Box(width, height, element("g", drawn.markup, data_id=str(id_)))

        return Drawable(
            content.width + (10 if style.is_text_only else 14), content.height + 6, draw
        )

    def dropped(self, label: Label) -> Drawable:
        self._drawn.add("dropped")
        content, loss = self.label(label, 12, self._colours.muted), self._colours.loss
        frame = rectangle(content.width + 8, content.height + 2, "none", 3, stroke=loss)
        drawn = _centred(content, frame)
        return Drawable(drawn.width, drawn.height, lambda *size: _centred(drawn, Box(*size)))

    def _group(self, shared: Label, chips: list[Drawable]) -> Drawable:
        self._drawn.add("shared")
        character, edges = self.label(shared, 19, self._colours.text), 2 * _GROUP_PADDING
        lead = Drawable(
            character.width + 8, character.height, lambda *size: _centred(character, Box(*size))
        )
        items = [lead, *chips]
        least = in_lines(items, self.room - edges)
        is_one_line = boxes.length(items, GAP) <= self.room - edges

        def draw(width: float, height: float) -> Box:
            content = in_line(items, width - edges, height - edges) if is_one_line else least
            outline = {"stroke": self._colours.muted, "stroke_dasharray": "3 2"}
            return _centred(content, rectangle(width, height, "none", 7, **outline))

        # Its frame stands in the gaps around a row, so that its chips line up with the others.
        def overhanging(width: float, height: float) -> Box:
            drawn = placed([(0, -_GROUP_PADDING + 1, draw(width, height + edges - 2))])
            return Box(width, height, drawn.markup)

        return Drawable(least.width + edges, least.height + 2, overhanging)

    def items(
        self, run: TokenColumns, entries: EntriesById, first: int, stop: int, *, striped: bool
    ) -> Iterator[Drawable]:
        notes = {at: run["notes"].get(at, TokenNote()) for at in range(first, stop)}
        starts = [at for at in notes if at == first or "joined" not in notes[at]]
        for start, end in zip(starts, [*starts[1:], stop], strict=False):
            chips = [
                self.chip(id_, entries[id_], notes[at], at if striped else 0)
                for at, id_ in enumerate(run["ids"][start:end], start)
            ]
            if "dropped" in notes[start]:
                yield self.dropped(notes[start]["dropped"])
            if "shared" in notes[start] or "joined" in notes[start]:
                yield self._group(notes[start].get("shared", ["", "…"]), chips)
            else:
                yield chips[0]
            if "droppedAfter" in notes[end - 1]:
                yield self.dropped(notes[end - 1]["droppedAfter"])


def _dots(width: float, height: float, colour: str) -> Box:
    path = f"M0 {height / 2}h{width:.1f}"
    markup = element("path", d=path, stroke=colour, stroke_width=height, stroke_dasharray="2 2")
    return Box(width, height, markup)
