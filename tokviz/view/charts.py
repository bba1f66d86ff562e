"""Altair charts. Each takes plain rows, and draws text from them as text."""

from typing import Any

import altair as alt

from tokviz.view.exports import Rows

BLUE, AMBER = "#5468e4", "#c9820a"


def _chart(rows: Rows, height: Any = 220) -> alt.Chart:
    return alt.Chart(alt.InlineData(values=rows), height=height)


def histogram(rows: Rows, measure: str, counted: str, *, log: bool = False) -> alt.Chart:
    """Rows have `from`, `to` and `count`. A log scale keeps a thin tail visible."""
    scale = alt.Scale(type="symlog" if log else "linear")
    ticks = alt.Axis(values=[10**power for power in range(7)]) if log else alt.Axis()
    return (
        _chart(rows)
        .mark_bar(color=BLUE)
        .encode(
            x=alt.X("from:Q", title=measure, bin="binned", axis=alt.Axis(tickCount=8)),
            x2="to:Q",
            y=alt.Y("count:Q", title=counted, scale=scale, axis=ticks),
            tooltip=["from:Q", "to:Q", "count:Q"],
        )
    )


def columns(rows: Rows, measure: str, counted: str) -> alt.Chart:
    """Rows have `name` and `count`."""
    return (
        _chart(rows)
        .mark_bar(color=BLUE)
        .encode(
            x=alt.X("name:O", title=measure, axis=alt.Axis(labelAngle=0)),
            y=alt.Y("count:Q", title=counted),
            tooltip=["name:O", "count:Q"],
        )
    )


def bars(rows: Rows, counted: str) -> Any:
    """Rows have `name` and `count`. The longest bar comes first."""
    base = _chart(rows, alt.Step(20)).encode(
        x=alt.X("count:Q", title=counted),
        y=alt.Y("name:N", title=None, sort=alt.EncodingSortField("count", order="descending")),
    )
    figures = base.mark_text(align="left", dx=4, color="#7d8496").encode(
        text=alt.Text("count:Q", format=",")
    )
    return base.mark_bar(color=BLUE) + figures
