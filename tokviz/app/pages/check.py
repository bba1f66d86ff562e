"""Check: is this tokenizer what I think it is?"""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import tokviz
from tokviz.analysis.checks.check import Checkup
from tokviz.analysis.checks.diff import Diff
from tokviz.app.components import inputs, pickers, reports, uploads, widgets
from tokviz.app.state import jobs
from tokviz.app.state.checkups import checkup, was_hindered
from tokviz.app.state.files import Documents
from tokviz.app.state.session import current
from tokviz.app.state.workload import BusyError
from tokviz.core.tokenizer import Tokenizer
from tokviz.progress import Progress
from tokviz.result import Result
from tokviz.view.reports.blocks import Report
from tokviz.view.reports.of_checks import checkup_report, diff_report

_ONE, _TWO = "Check one", "Diff two"


def show() -> None:
    if inputs.segments("What to do", current().choices.check_view, [_ONE, _TWO]) == _ONE:
        _check()
    else:
        _diff()


def _draw(stem: str, found: Result, report: Report, top: DeltaGenerator, *names: str) -> None:
    with top:
        widgets.export(stem, found.rows, lambda: tokviz.to_html(found), whole=found.to_dict)
    reports.show(report, names)
    for note in found.notes:
        widgets.note(note)


def _check() -> None:
    tokenizer = pickers.one(top := widgets.row(), "smollm2", "chosen")
    above, place, cache = st.container(key="loading refusal"), st.empty(), current().cache

    def show_so_far(so_far: Checkup) -> None:
        with place.container():
            reports.show(checkup_report(so_far))

    try:
        with st.spinner("Checking", show_time=True):
            found = cache.get(checkup, tokenizer, show=show_so_far)
    except BusyError as error:
        with above:  # The findings so far may fill the screen.
            widgets.refusal(error)
        return
    with place.container():
        _draw("check", found, checkup_report(found), top)
        if was_hindered(found):
            inputs.button("Check again", partial(cache.drop, checkup, tokenizer))


def _compared(
    a: Tokenizer, b: Tokenizer, documents: Documents | None, ignore_ids: bool, progress: Progress
) -> Diff:
    corpus = documents.corpus() if documents else None
    return jobs.run(tokviz.diff, a, b, corpus, ignore_ids=ignore_ids, progress=progress)


def _diff() -> None:
    top = widgets.row()
    first, problem = widgets.attempt(lambda: pickers.one(top, "gpt2"))
    second = pickers.one(below := widgets.row(), "roberta", "rival")
    with below:
        help_ = "Compare splits alone, as for a pruned tokenizer."
        ignore_ids = inputs.toggle("Ignore IDs", current().choices.ignore_ids, help=help_)
    if first is None:
        raise tokviz.TokvizError(problem)
    documents = uploads.documents("Also try a corpus: text, JSON Lines, CSV or Parquet", "diff")
    with widgets.progress("Comparing") as progress, st.spinner("Comparing", show_time=True):
        found = current().cache.get(
            _compared, first, second, documents, ignore_ids, progress=progress
        )
    _draw("diff", found, diff_report(found), top, first.name, second.name)
