"""What the commands that can write a figure share."""

from typing import Any

import click

import tokviz
from tokviz.cli import options, output
from tokviz.cli.inputs import Inputs
from tokviz.errors import TokvizError
from tokviz.result import Result
from tokviz.view.figures.style import SCALES, USUAL_WIDTH


def _option(name: str, help_: str, usual: object, **settings: Any) -> options.Decorator:
    return click.option(name, default=None, help=f"{help_}  [default: {usual}]", **settings)


def formats(command: options.Command) -> options.Command:
    """Add --format, and `to_svg`'s options. One that isn't given is None."""
    added = [
        options.formats("table", "json", "csv", "html", "svg"),
        _option("--ids/--no-ids", "In svg, each token's ID.", "ids"),
        _option("--bars/--no-bars", "In svg, each token's bar.", "bars"),
        _option("--scale", "In svg, the bars' scale.", SCALES[0], type=click.Choice(SCALES)),
        _option("--dark/--no-dark", "In svg, a dark background.", "no-dark"),
        _option("--width", "In svg, where rows wrap.", USUAL_WIDTH, type=int, metavar="PIXELS"),
    ]
    for option in reversed(added):
        command = option(command)
    return command


def _given(style: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in style.items() if value is not None}


def text_for(inputs: Inputs, format_: str, style: dict[str, Any]) -> str:
    """The text, if it and the options suit the format. A long one isn't tokenized first."""
    if format_ != "svg":
        for name, value in _given(style).items():
            raise TokvizError(f"--{'no-' if value is False else ''}{name} is for --format svg.")
        return inputs.text()
    from tokviz.view.figures.frame import check_text

    check_text(text := inputs.text())
    return text


def write(result: Result, style: dict[str, Any], **usual: Any) -> None:
    output.write(tokviz.to_svg(result, **usual | _given(style)))
    output.notes(result.notes)
