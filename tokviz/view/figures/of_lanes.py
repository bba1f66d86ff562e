"""A comparison as a figure: each tokenizer's total, then lanes that line up."""

from collections.abc import Iterator
from typing import NamedTuple

from tokviz.analysis.compare.comparison import Comparison
from tokviz.view.figures import frame, text
from tokviz.view.figures.boxes import Box, in_rows, length, placed, rectangle, row, stack
from tokviz.view.figures.chips import GAP, Chips, Drawable, in_line, in_lines
from tokviz.view.figures.style import Style
from tokviz.view.payloads.lanes import LaneBlocks
from tokviz.view.payloads.shapes import Lane
from tokviz.wording import counted

_NAME_SIZE, _NAME_WIDTH, _NAME_GAP = 13, 140, 10
_PADDING, _LANE_GAP = 5, 7


class _Stretch(NamedTuple):
    # Each lane's items.
    cells: list[list[Drawable]]
    differs: bool

    @property
    def width(self) -> float:
        return max(length(cell, GAP) for cell in self.cells) + 2 * _PADDING * self.differs


def _stretches(blocks: LaneBlocks, chips: Chips) -> Iterator[_Stretch]:
    found = blocks.found(range(blocks.block_count()))
    cells: list[list[Drawable]] = []
    for block in found["blocks"].values():
        for column in block["columns"]:
            # The page scrolls through a long stretch in slices. Here it is one again.
            if column.get("slice", "first") == "first":
                cells = [[] for _ in blocks.lanes]
            lanes = zip(cells, block["runs"], found["entries"], column["cuts"], strict=True)
            for cell, run, entries, (first, stop) in lanes:
                cell += chips.items(run, entries, first, stop, striped=False)
                if first == stop and "dropped" in column:
                    cell.append(chips.dropped(column["dropped"]))
            if column.get("slice", "last") == "last":
                yield _Stretch(cells, "difference" in column)


def _column(cells: list[Box], width: float, differs: bool, style: Style) -> Box:
    content, colours = stack(cells, _LANE_GAP), style.colours
    outline = Box(width, content.height + 2 * _PADDING)
    if differs:
        outline = rectangle(
            width, outline.height, colours.differs, 8, stroke=colours.amber, stroke_width=1.5
        )
    return placed([(0, 0, outline), (_PADDING * differs, _PADDING, content)])


def _high(box: Box, height: float) -> Box:
    return box._replace(height=height)


def _band(stretches: list[_Stretch], names: list[Box], room: float, style: Style) -> Box:
    """One row of stretches, beside the lanes' names."""
    tallest = [
        max([name.height, *(item.height for own in stretches for item in own.cells[lane])])
        for lane, name in enumerate(names)
    ]
    if stretches[0].width > room:  # It is alone in its row, and wraps a lane at a time.
        cells = [in_lines(cell, room - 2 * _PADDING, _LANE_GAP) for cell in stretches[0].cells]
        heights = [max(cell.height, own) + 8 for cell, own in zip(cells, tallest, strict=True)]
        heights[-1] -= 8
        columns = [_column([*map(_high, cells, heights)], room, stretches[0].differs, style)]
    else:
        heights, columns = tallest, []
        for own in stretches:
            width = own.width - 2 * _PADDING * own.differs
            cells = [
                _high(in_line(cell, width, height), height)
                for cell, height in zip(own.cells, heights, strict=True)
            ]
            columns.append(_column(cells, own.width, own.differs, style))
    gutter = [
        _high(placed([(0, (first_line - name.height) / 2, name)]), height)
        for name, first_line, height in zip(names, tallest, heights, strict=True)
    ]
    beside = placed([(0, _PADDING, stack(gutter, _LANE_GAP))])
    return row([beside, row(columns, _PADDING)], _NAME_GAP, centred=False)


def _total(lane: Lane, name: Box, most: int, room: float, style: Style) -> Box:
    colours, words = style.colours, counted(lane["tokens"], "token")
    if lane["lossy"]:
        words += ", loses text"
    elif lane["ratio"] is not None:
        words += f", {lane['ratio']:.2f}×"
    fill = colours.track if lane["lossy"] else colours.bar
    bar = rectangle(min(room / 3, 200) * lane["tokens"] / most, 10, fill, 3)
    ink = colours.loss if lane["lossy"] else colours.text
    return row([name, bar, text.paragraph(words, _NAME_SIZE, ink, room * 0.6)], _NAME_GAP)


def lanes_figure(comparison: Comparison, style: Style) -> str:
    counts = list(map(len, comparison.tokenizations))
    frame.check_count(sum(counts), " in all its lanes")
    blocks, colours = LaneBlocks(comparison), style.colours
    head = blocks.head()
    labels = [lane["label"] for lane in head["lanes"]]
    widest = min(_NAME_WIDTH, style.room / 4)
    names = [text.paragraph(label, _NAME_SIZE, colours.text, widest) for label in labels]
    gutter = max(name.width for name in names)
    names = [name._replace(width=gutter) for name in names]
    room = style.room - gutter - _NAME_GAP
    chips = Chips(style, room - 2 * _PADDING)
    bands = [
        _band(own, names, room, style) for own in in_rows(_stretches(blocks, chips), room, _PADDING)
    ]
    totals = [
        _total(lane, name, max(counts), room, style)
        for lane, name in zip(head["lanes"], names, strict=True)
    ]
    key = list(comparison.notes)
    if head["differences"][-1]:
        key.append("Outlined in amber: the tokenizers split this stretch differently.")
    if style.bars:
        key.append(
            "A token's bar is its score, which is neither a frequency nor a next-token "
            "probability. Bars don't compare across lanes."
        )
    drawing = stack([stack(totals, 1), *bands], 16)
    return frame.framed(f"Tokens of {', '.join(labels)}", drawing, key + chips.key(), style)
