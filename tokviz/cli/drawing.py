"""Draw tokens in a terminal, from the same payloads as the page."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from rich.cells import cell_len
from rich.text import Text

from tokviz.analysis.compare.comparison import Comparison
from tokviz.analysis.explain.replay import Explanation
from tokviz.analysis.prompts.batches import Batch
from tokviz.cli import output
from tokviz.core.tokenizer import Tokenization
from tokviz.view.labels import harmless
from tokviz.view.payloads.batch_grid import grid
from tokviz.view.payloads.lanes import LaneBlocks
from tokviz.view.payloads.sections import sections_for_text
from tokviz.view.payloads.shapes import Column, EntriesById, MergeStep, TokenColumns
from tokviz.view.payloads.tokens import TokenBlocks
from tokviz.view.reports.blocks import bar
from tokviz.wording import counted

# Lines of equal width, which stay together.
Lines = list[Text]

_BACKGROUNDS = ("black on color(189)", "black on color(223)")
_GAP = Text(" ")


def _box(lines: Iterable[Text]) -> Lines:
    box = list(lines)
    width = max(line.cell_len for line in box)
    for line in box:
        line.pad_right(width - line.cell_len)
    return box


def _print_wrapped(boxes: Iterable[Lines], gutter: Sequence[str] = ()) -> None:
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


def _chips(run: TokenColumns, entries: EntriesById, first: int, stop: int) -> Iterator[Lines]:
    for index in range(first, stop):
        id_, note = run["ids"][index], run["notes"].get(index, {})
        entry = entries[id_]
        share = entry["bars"][0] if "bars" in entry else None
        title = Text("".join(entry["label"]), _BACKGROUNDS[(run["first"] + index) % 2])
        if "shared" in note or "changed" in note:
            title = Text.assemble("".join(note.get("shared") or note["changed"]) + "→", title)
        lines = [title, Text(bar(share), "dim" if "why" in entry else "blue")]
        lines.append(Text(str(id_) + ("" if share is None else f" {share:.0%}"), "dim"))
        yield _box(lines)


def _flow(run: TokenColumns, entries: EntriesById, first: int, stop: int) -> None:
    """Tokens are told apart by colour, or else by a rule between them."""
    screen = output.console()
    labels = (
        Text("".join(entries[run["ids"][at]]["label"]), _BACKGROUNDS[(run["first"] + at) % 2])
        for at in range(first, stop)
    )
    # In 16 colours, both backgrounds come out white.
    rule = "" if screen.color_system in ("256", "truecolor") else "│"
    screen.print(Text(rule).join(labels), soft_wrap=True)


def tokens(found: Tokenization, *, as_flow: bool) -> None:
    blocks = TokenBlocks(found)
    for index in range(blocks.block_count()):
        block = blocks.found([index])
        (run,), (entries,) = block["blocks"][index]["runs"], block["entries"]
        for first, stop in pairwise([0, *run["lineStarts"], len(run["ids"])]):
            if as_flow:
                _flow(run, entries, first, stop)
            else:
                _print_wrapped(_chips(run, entries, first, stop))
    totals, units = found.totals(), ("token", "character", "word", "byte")
    print(", ".join(counted(int(totals[f"{unit}s"]), unit) for unit in units))
    if not as_flow:
        print(found.scores.caption)


def _column(column: Column, runs: list[TokenColumns], entries: list[EntriesById]) -> Lines:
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

    def columns() -> Iterator[Lines]:
        for index in range(blocks.block_count()):
            found = blocks.found([index])
            block = found["blocks"][index]
            for column in block["columns"]:
                yield _column(column, block["runs"], found["entries"])

    output.table(comparison.rows())
    print()
    _print_wrapped(columns(), [*names, "differs "])


def _step(step: MergeStep) -> Text:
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


def explanation(found: Explanation) -> None:
    screen = output.console()
    for section in sections_for_text(found):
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
    print("IDs:", *found.ids)


def batch(found: Batch) -> None:
    payload = grid(found)
    for number, row in enumerate(payload["rows"], 1):
        cells = (
            _box([Text("".join(cell["label"])), *(Text(str(v), "dim") for v in cell["values"])])
            for cell in row["cells"]
        )
        _print_wrapped(cells, [f"text {number}", *payload["names"]])
        for label in row["cut"]:
            print(f"cut: {''.join(label)}\n")
    print(f"{found.padding_share:.0%} of the batch is padding.")
