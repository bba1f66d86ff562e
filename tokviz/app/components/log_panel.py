"""A log of requests: where its tokens went, and what a cache could have reused."""

import json

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import tokviz
from tokviz.analysis.logs.example import example_log
from tokviz.analysis.logs.request_log import RequestLog
from tokviz.app.components import inputs, navigation, pickers, reports, uploads, widgets
from tokviz.app.components.prices import own_prices
from tokviz.app.state import jobs
from tokviz.app.state.files import Documents
from tokviz.app.state.session import current
from tokviz.core.tokenizer import Tokenizer
from tokviz.progress import Progress
from tokviz.view.reports import of_logs
from tokviz.view.results import to_html


def _counted(
    documents: Documents | None, tokenizer: Tokenizer | None, progress: Progress | None = None
) -> RequestLog:
    example = {"the example": "\n".join(map(json.dumps, example_log())).encode()}
    source = documents.corpus() if documents else tokviz.Corpus(example)
    return jobs.run_on(documents, tokviz.request_log, source, tokenizer, progress=progress)


def _open_a_miss(log: RequestLog) -> None:
    by_cause = {miss.cause: miss for miss in log.misses}
    with widgets.row():
        cause = inputs.select(
            "Miss", current().choices.miss, list(by_cause), label_visibility="collapsed", width=340
        )
        is_pressed = inputs.button("Open its two requests")
    if is_pressed:
        miss = by_cause[cause]
        texts = [
            json.dumps(body, ensure_ascii=False, indent=2, default=str)
            for body in log.requests_of(miss)
        ]
        navigation.open_two_requests(texts, [miss.first, miss.second])


def show(top: DeltaGenerator) -> None:
    tokenizer, workspace = next(iter(pickers.for_request(top)), None), current()
    label = "A log: JSON Lines, JSON, HAR or Parquet, also compressed"
    documents = uploads.documents(label, "log")
    with widgets.progress("Counting") as progress:
        log = workspace.cache.get(
            _counted, documents, tokenizer, progress=progress if documents else None
        )
    with top:
        names = [total.model for total in log.totals]
        log = log.with_prices(own_prices(workspace.choices.model_prices, names))
        widgets.export("log", log.rows, lambda: to_html(log), whole=log.to_dict)
    if not documents:
        widgets.note("An example: a small agent's requests, with a clock in its system text.")
    headline, *parts = of_logs.where_tokens_went(log)
    reports.show([headline])
    left, right = st.columns([2, 3], gap="medium")
    with left:
        reports.show(parts)
    with right:
        reports.show(of_logs.cache(log))
        if log.misses:
            _open_a_miss(log)
    reports.show(of_logs.models(log))
    if log.notes:
        widgets.note(" ".join(map(widgets.worded, log.notes)))
