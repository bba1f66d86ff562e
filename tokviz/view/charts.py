"""Altair charts. Each takes plain rows, and draws text from them as text."""

from typing import Any

import altair as alt

from tokviz.result import ResultRows
from tokviz.view.labels import harmless, visible

# Both read on a light page and on a dark one.
BLUE, GREY = "#5c70e8", "#757c8f"
_HEAT = ["rgba(92, 112, 232, 0.07)", "rgba(76, 96, 224, 0.6)", "rgb(52, 70, 208)"]


def _chart(rows: ResultRows, height: Any = 220) -> alt.Chart:
    return alt.Chart(alt.InlineData(values=rows), height=height)


def histogram(rows: ResultRows, measure: str, counted: str, *, log: bool = False) -> alt.Chart:
    """Rows have `from`, `to` and `count`. A log scale keeps a thin tail visible."""
    scale = alt.Scale(type="symlog" if log else "linear")
    ticks = alt.Axis(values=[10**power for power in range(7)]) if log else alt.Axis()
    return (
        _chart(rows)
        .mark_bar(color=BLUE, binSpacing=1)
        .encode(
            x=alt.X("from:Q", title=measure, bin="binned", axis=alt.Axis(tickCount=8)),
            x2="to:Q",
            y=alt.Y("count:Q", title=counted, scale=scale, axis=ticks),
            tooltip=["from:Q", "to:Q", "count:Q"],
        )
    )


def columns(rows: ResultRows, measure: str, counted: str) -> alt.Chart:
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


def bars(rows: ResultRows, counted: str) -> Any:
    """Rows have `name` and `count`. The longest bar comes first."""
    # The longest bar's figure needs room after it, even on a phone.
    scale = alt.Scale(domainMax=1.25 * max((row["count"] for row in rows), default=1), nice=False)
    base = _chart(rows, alt.Step(20)).encode(
        x=alt.X("count:Q", title=counted, scale=scale),
        y=alt.Y(
            "name:N",
            title=None,
            axis=alt.Axis(labelFlush=False),
            sort=alt.EncodingSortField("count", order="descending"),
        ),
    )
    figures = base.mark_text(align="left", dx=4, color=GREY).encode(
        text=alt.Text("count:Q", format=",")
    )
    return base.mark_bar(color=BLUE) + figures


def length_curves(rows: ResultRows, context: int | None) -> Any:
    """Rows have `tokenizer`, `length` and `share`. Lines differ in dashes as well as colour."""
    legend = alt.Legend(orient="bottom", columns=3, title=None, symbolType="stroke", symbolSize=500)
    lengths = sorted(row["length"] for row in rows)
    # A few very long documents would squeeze all the others against the axis.
    has_tail = lengths[-1] > 8 * max(lengths[len(lengths) // 2], 1)
    scale = alt.Scale(type="symlog", domainMin=lengths[0]) if has_tail else alt.Scale()
    powers = [4**power for power in range(lengths[-1].bit_length() // 2 + 1)]
    axis = alt.Axis(values=powers) if has_tail else alt.Axis(tickCount=8, format=",d")
    curves = (
        _chart(rows, 300)
        .mark_line(interpolate="step-after", point=len(rows) < 30)
        .encode(
            x=alt.X("length:Q", title="Length in tokens", axis=axis, scale=scale),
            y=alt.Y("share:Q", title="Documents that fit", axis=alt.Axis(format="%")),
            color=alt.Color("tokenizer:N", legend=legend, scale=alt.Scale(scheme="tableau10")),
            strokeDash=alt.StrokeDash("tokenizer:N", legend=legend),
            tooltip=["tokenizer:N", "length:Q", alt.Tooltip("share:Q", format=".2%")],
        )
    )
    if context is None or not lengths[0] <= context <= lengths[-1]:
        return curves
    return curves + _chart([{"length": context}], 300).mark_rule(color=GREY).encode(x="length:Q")


def savings_curve(rows: ResultRows, chosen: int) -> Any:
    """Rows have `added`, `tokens` and `saved`. A line marks the `chosen` size."""
    across = alt.X("added:Q", title="Entries added", axis=alt.Axis(tickCount=6, tickMinStep=1))
    curve = (
        _chart(rows)
        .mark_line(color=BLUE, point=alt.OverlayMarkDef(color=BLUE))
        .encode(
            x=across,
            y=alt.Y("saved:Q", title="Held-out tokens saved", axis=alt.Axis(format="%")),
            tooltip=["added:Q", "tokens:Q", alt.Tooltip("saved:Q", format=".1%")],
        )
    )
    return curve + _chart([{"added": chosen}]).mark_rule(color=GREY, strokeDash=[4, 4]).encode(
        x=across
    )


def _readable(rows: ResultRows) -> ResultRows:
    return [row | {"text": visible(row["text"])} for row in rows]


def rank_scatter(rows: ResultRows) -> Any:
    """Rows have `text`, `count`, `score_rank` and `observed_rank`. The line is where they agree."""
    log, ticks = alt.Scale(type="log"), alt.Axis(values=[10**power for power in range(7)])
    ranks = {
        "x": alt.X("score_rank:Q", title="Rank by score", scale=log, axis=ticks),
        "y": alt.Y("observed_rank:Q", title="Rank in this corpus", scale=log, axis=ticks),
    }
    last = max((row["observed_rank"] for row in rows), default=1)
    diagonal = [{"score_rank": rank, "observed_rank": rank} for rank in (1, last)]
    tooltip = ["text:N", "count:Q", "score_rank:Q", "observed_rank:Q"]
    points = (
        _chart(_readable(rows), 340)
        .mark_circle(color=BLUE, opacity=0.55)
        .encode(**ranks, tooltip=tooltip)
    )
    return points + _chart(diagonal, 340).mark_line(color=GREY, strokeDash=[4, 4]).encode(**ranks)


def _with_label_places(rows: ResultRows, line: float) -> ResultRows:
    """Move labels down, a `line` of the map's height at a time, until none covers another."""
    width, height = (max(r[axis] for r in rows) - min(r[axis] for r in rows) or 1 for axis in "xy")
    placed: ResultRows = []
    for row in sorted(rows, key=lambda row: -row["y"]):
        near = [other["label_y"] for other in placed if abs(other["x"] - row["x"]) < width / 6]
        label_y = row["y"]
        for taken in sorted(near, reverse=True):
            if abs(taken - label_y) < 0.99 * line * height:
                label_y = taken - line * height
        placed.append(row | {"label_x": row["x"] + width / 30, "label_y": label_y})
    return placed


def token_map(rows: ResultRows) -> Any:
    """Rows have `text`, `x`, `y` and `in_text`."""
    base = _chart(_with_label_places(_readable(rows), 0.05), 460)

    def at(x: str, y: str) -> alt.Chart:
        across, down = alt.Scale(padding=70, nice=False), alt.Scale(padding=12, nice=False)
        return base.encode(
            x=alt.X(f"{x}:Q", axis=None, scale=across), y=alt.Y(f"{y}:Q", axis=None, scale=down)
        )

    points, labels = at("x", "y"), at("label_x", "label_y").encode(text="text:N")
    return alt.layer(
        points.mark_rule(color=GREY, opacity=0.35).encode(x2="label_x:Q", y2="label_y:Q"),
        points.transform_filter("!datum.in_text").mark_circle(color=GREY),
        points.transform_filter("datum.in_text").mark_square(color=BLUE, size=70, opacity=1),
        labels.transform_filter("!datum.in_text").mark_text(
            color=GREY, align="left", dx=3, fontSize=12
        ),
        labels.transform_filter("datum.in_text").mark_text(
            color=BLUE, align="left", dx=3, fontSize=14, fontWeight="bold"
        ),
    )


def heat_map(
    cells: ResultRows, rows: list[str], columns: list[str], scale: alt.Scale, dark_above: float
) -> Any:
    """Cells have `row`, `column`, `value`, `label` and `detail`. One with no value is grey."""
    axis = alt.Axis(
        orient="top",
        labelAngle=-35 if len(columns) > 5 else 0,
        labelLimit=130,
        labelOverlap=False,
        labelFlush=False,
    )
    base = _chart(cells, alt.Step(22)).encode(
        x=alt.X("column:N", sort=columns, title=None, axis=axis),
        y=alt.Y(
            "row:N",
            sort=rows,
            title=None,
            axis=alt.Axis(labelOverlap=False, labelFlush=False, labelLimit=220),
        ),
        tooltip=[alt.Tooltip("row:N", title=" "), alt.Tooltip("detail:N", title="  ")],
    )
    fill = alt.when("!isValid(datum.value)").then(alt.value("#88888838"))
    # A faint cell shows the page through it, so its label takes the page's colour of text.
    ink = (
        alt.when(f"datum.value > {dark_above}")
        .then(alt.value("white"))
        .otherwise(alt.value("currentColor"))
    )
    return alt.layer(
        base.mark_rect(stroke="#8884", invalid=None, cursor="pointer")
        .encode(color=fill.otherwise(alt.Color("value:Q", scale=scale, legend=None)))
        .add_params(alt.selection_point("cell", fields=["row"])),
        base.mark_text(invalid=None, fontSize=12).encode(text="label:N", color=ink),
    )


def premium_map(rows: ResultRows, order: list[str]) -> Any:
    cells = [
        {
            "row": row["language"],
            "column": row["tokenizer"],
            "value": row["premium"] if row["rank"] else None,
            "label": f"{row['premium']:.2f}×" if row["rank"] else "⚠ lossy",
            "detail": f"{row['tokens']:,} tokens, {row['unknown_share']:.0%} of the text unknown",
        }
        for row in rows
    ]
    scale = alt.Scale(type="log", domain=[1, 3.5, 12], range=_HEAT, clamp=True)
    return heat_map(cells, order, list(dict.fromkeys(row["tokenizer"] for row in rows)), scale, 6)


def similarity_map(texts: list[str], cosines: list[list[float]]) -> Any:
    names = [f"{number}. {harmless(text[:60])}" for number, text in enumerate(texts, 1)]
    cells = [
        {
            "row": name,
            "column": str(n),
            "value": cosine,
            "label": f"{cosine:.2f}",
            "detail": names[n - 1],
        }
        for name, row in zip(names, cosines, strict=True)
        for n, cosine in enumerate(row, 1)
    ]
    scale = alt.Scale(domain=[0, 0.5, 1], range=_HEAT, clamp=True)
    return heat_map(cells, names, [str(n + 1) for n in range(len(names))], scale, 0.7)
