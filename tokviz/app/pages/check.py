"""Check: is this tokenizer what I think it is?"""

import streamlit as st

import tokviz
from tokviz.analysis.checks.behaviour import Example
from tokviz.analysis.checks.diff import Diff
from tokviz.app.components import navigation, pickers, uploads, widgets
from tokviz.app.state.workspace import remembered
from tokviz.view import reports
from tokviz.view.exports import to_json

_ONE, _TWO = "Check one", "Diff two"


def show() -> None:
    st.html(reports.STYLES)
    if widgets.choice("What to do", [_ONE, _TWO]) == _ONE:
        _check()
    else:
        _diff()


def _check() -> None:
    tokenizer = pickers.one(widgets.row(), "smollm2", "chosen")
    with st.spinner("Checking", show_time=True):
        found = remembered("checkups", tokenizer, lambda: tokviz.check(tokenizer))
    st.html(reports.whole_checkup(found))
    widgets.download("Download as JSON", "check.json", lambda: to_json(found.to_dict()))


def _diff() -> None:
    first = pickers.one(widgets.row(), "gpt2", "chosen")
    second = pickers.one(widgets.row(), "roberta", "rival")
    with st.expander("Also try a corpus"):
        corpus, version = uploads.corpus("Text, JSON Lines, CSV or Parquet", "diff corpus")

    def run() -> Diff:
        with widgets.progress("Comparing") as progress, st.spinner("Comparing", show_time=True):
            return tokviz.diff(first, second, corpus, progress=progress)

    found = remembered("diffs", (first, second, repr(version)), run)
    st.html(reports.report(reports.verdict(found), reports.corpus(found.corpus)))
    for note in found.notes:
        widgets.note(note)
    left, right = st.columns([3, 2], gap="large") if found.groups else [st.container()] * 2
    for group in found.groups:
        left.html(reports.report(reports.title(group.title)))
        for number, case in enumerate(group.examples):
            with left.container(horizontal=True, vertical_alignment="center"):
                st.html(reports.report(reports.example(case)))
                if case.is_one_text and st.button(
                    "Open in Compare", key=f"open {group.kind} {number}", type="tertiary"
                ):
                    _open(case, [first.name, second.name])
    right.html(reports.report(reports.changes(found)))
    widgets.download("Download as JSON", "diff.json", lambda: to_json(found.to_dict()))


def _open(case: Example, names: list[str]) -> None:
    navigation.open_in_compare(
        case.text,
        "an example from Check",
        compared=names,
        add_special=case.add_special,
        parse_special=case.parse_special,
    )
