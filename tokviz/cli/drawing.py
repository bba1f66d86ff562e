"""Draw tokens in a terminal, from the same payloads as the page."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from rich.cells import cell_len
from rich.text import Text

from tokviz.analysis.compare.comparison import Comparison
from tokviz.cli import output
from tokviz.view.labels import harmless
from tokviz.view.payloads.lanes import LaneBlocks
from tokviz.view.payloads.shapes import Column, Entries, Grid, Run, Section, Step
from tokviz.view.payloads.tokens import TokenBlocks

# Lines of equal width, which stay together.
Box = list[Text]

_BACKGROUNDS = ("black on color(189)", "black on color(223)")
_GAP = Text(" ")


def _box(lines: Iterable[Text]) -> Box:
    box = list(lines)
    width = max(line.cell_len for line in box)
    for line in box:
        line.pad_right(width - line.cell_len)
    return box


def _print_wrapped(boxes: Iterable[Box], gutter: Sequence[str] = ()) -> None:
    screen, margin = output.console(), [_box(map(Text, gutter))] if gutter else []
    row = [*margin]

    def flush() -> None:
        for pieces in zip(*row, strict=True):
            screen.print(_GAP.join(pieces), soft_wrap=True)
        screen.print()

    for box in boxes:
        if len(row) > len(margin) and sum(b[0].cell_len + 1 for b in [*row, box]) > screen.width:
            flush()
            row = [*margin]
        row.append(box)
    if len(row) > len(margin):
        flush()


def _chips(run: Run, entries: Entries, first: int, stop: int) -> Iterator[Box]:
    for index in range(first, stop):
        id_, note = run["ids"][index], run["notes"].get(index, {})
        entry = entries[id_]
        share = entry["bars"][0] if "bars" in entry else None
        title = Text("".join(entry["label"]), _BACKGROUNDS[(run["first"] + index) % 2])
        if "shared" in note or "changed" in note:
            title = Text.assemble("".join(note.get("shared") or note["changed"]) + "→", title)
        lines = [title, Text(output.bar(share), "dim" if "why" in entry else "blue")]
        lines.append(Text(str(id_) + ("" if share is None else f" {share:.0%}"), "dim"))
        yield _box(lines)


def tokens(blocks: TokenBlocks) -> None:
    for index in range(blocks.block_count()):
        found = blocks.found([index])
        (run,) = found["blocks"][index]["runs"]
        for first, stop in pairwise([0, *run["lineStarts"], len(run["ids"])]):
            _print_wrapped(_chips(run, found["entries"][0], first, stop))
    totals, scores = blocks.tokens.totals(), blocks.tokens.scores
    print(
        ", ".join(f"{totals[name]:,} {name}" for name in ("tokens", "characters", "words", "bytes"))
    )
    print(f"The score is {scores.sort}. {scores.caveat}")
    if not blocks.tokens.round_trips:
        print("Decoding these tokens doesn't give the input back.")


def _column(column: Column, runs: list[Run], entries: list[Entries]) -> Box:
    differs = "difference" in column
    cells = []
    for run, own, (first, stop) in zip(runs, entries, column["cuts"], strict=True):
        labels = ("".join(own[id_]["label"]) for id_ in run["ids"][first:stop])
        cells.append(Text("│").join(Text(text, _BACKGROUNDS[differs]) for text in labels))
    width = max(cell.cell_len for cell in cells) if differs else 0
    return _box([*cells, Text("^" * width, "yellow")])


def lanes(comparison: Comparison) -> None:
    blocks = LaneBlocks(comparison)
    names = [harmless(lane.tokenizer.name) + " " for lane in comparison.tokenizations]

    def columns() -> Iterator[Box]:
        for index in range(blocks.block_count()):
            found = blocks.found([index])
            block = found["blocks"][index]
            for column in block["columns"]:
                yield _column(column, block["runs"], found["entries"])

    print()
    _print_wrapped(columns(), [*names, "differs "])


def _step(step: Step) -> Text:
    pieces = [
        Text(f"[{''.join(piece)}]", "bold blue") if at == step["active"] else Text("".join(piece))
        for at, piece in enumerate(step["pieces"])
    ]
    source = "".join(step["source"]).ljust(14) + "  " if "source" in step else ""
    lead = harmless(step["lead"])
    if lead and pieces:
        lead += "\n     "
    return Text.assemble(
        "  ", lead, source, _GAP.join(pieces), "  ", (harmless(step["note"]), "dim")
    )


def sections(found: list[Section]) -> None:
    screen = output.console()
    for section in found:
        screen.print(section["title"], style="bold")
        if section.get("text"):
            screen.print(f"  {harmless(section['text'])}")
        for edge in sorted(
            section.get("lattice") or (), key=lambda edge: (edge["start"], edge["end"])
        ):
            piece = " " * edge["start"] + "".join(edge["label"])
            arrow = " ←" if edge["chosen"] else ""
            padding = " " * max(20 - cell_len(piece), 1)
            screen.print(f"  {piece}{padding}{edge['note']:>6}{arrow}", style="dim")
        for step in section["steps"]:
            screen.print(_step(step))
        screen.print()


def grid(payload: Grid) -> None:
    for number, row in enumerate(payload["rows"], 1):
        cells = (
            _box([Text("".join(cell["label"])), *(Text(str(v), "dim") for v in cell["values"])])
            for cell in row["cells"]
        )
        _print_wrapped(cells, [f"text {number}", *payload["names"]])
        for label in row["cut"]:
            print(f"cut: {''.join(label)}\n")
