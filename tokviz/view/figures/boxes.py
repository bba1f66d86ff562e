"""Pieces of SVG that know their size, and ways to arrange them.

They use only shapes and attributes, with no style sheet or reference, so that slide programs can
read them and a page can hold several.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar


class Box(NamedTuple):
    width: float
    height: float
    markup: str = ""


class _Wide(Protocol):
    @property
    def width(self) -> float: ...


Wide = TypeVar("Wide", bound=_Wide)


def element(name: str, content: str = "", **attributes: str | float | None) -> str:
    """Neither `content` nor the attributes are escaped."""
    written = "".join(
        f' {key.replace("_", "-")}="{value if isinstance(value, str) else round(value, 1)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{written}>{content}</{name}>" if content else f"<{name}{written}/>"


def rectangle(
    width: float, height: float, fill: str, radius: float, **outline: str | float | None
) -> Box:
    markup = element("rect", "", width=width, height=height, rx=radius, fill=fill, **outline)
    return Box(width, height, markup)


def placed(boxes: Iterable[tuple[float, float, Box]]) -> Box:
    """Each box at its x and y, the later over the earlier."""
    width, height, parts = 0.0, 0.0, []
    for x, y, box in boxes:
        width, height = max(width, x + box.width), max(height, y + box.height)
        if box.markup and (x or y):
            parts.append(element("g", box.markup, transform=f"translate({x:.1f} {y:.1f})"))
        else:
            parts.append(box.markup)
    return Box(width, height, "".join(parts))


def length(items: Sequence[_Wide], gap: float) -> float:
    return sum(item.width for item in items) + gap * max(len(items) - 1, 0)


def row(boxes: Sequence[Box], gap: float, *, centred: bool = True) -> Box:
    x, height, places = 0.0, max((box.height for box in boxes), default=0), []
    for box in boxes:
        places.append((x, (height - box.height) / 2 if centred else 0, box))
        x += box.width + gap
    return placed(places)


def stack(boxes: Iterable[Box], gap: float, *, centred: bool = False) -> Box:
    """One under another. A box with no height takes no gap."""
    filled = [box for box in boxes if box.height]
    y, width, places = 0.0, max((box.width for box in filled), default=0), []
    for box in filled:
        places.append(((width - box.width) / 2 if centred else 0, y, box))
        y += box.height + gap
    return placed(places)


def in_rows(items: Iterable[Wide], room: float, gap: float) -> list[list[Wide]]:
    """As many in each row as fit."""
    rows: list[list[Wide]] = []
    used = 0.0
    for item in items:
        if not rows or used + item.width > room:
            rows.append([])
            used = 0
        rows[-1].append(item)
        used += item.width + gap
    return rows


def wrapped(boxes: Iterable[Box], room: float, gap: float) -> Box:
    return stack((row(own, gap, centred=False) for own in in_rows(boxes, room, gap)), gap)
