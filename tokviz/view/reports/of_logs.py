"""The report of a log of requests."""

from collections.abc import Iterator

from tokviz.analysis.lint.faults import FaultKind
from tokviz.analysis.logs.request_log import RequestLog
from tokviz.view.reports.blocks import Heading, Headline, Report, Sentence, Table, amount, percent
from tokviz.wording import counted, listed, noun

_PARTS_SHOWN, _MISSES_SHOWN, _FINDINGS_SHOWN = 20, 10, 10
_METHODS = {
    "exact": "{}'s prompt",
    "estimate": "an estimate, in {}",
    "bill": "the bill",
    "another model": "another model, {}",
}


def _total(log: RequestLog) -> Iterator[str]:
    requests = counted(log.requests - log.requests_without_total, "request")
    if log.tokens is None:
        yield (
            f"{counted(log.requests, 'request')} for Claude, with no usage in the log and so no "
            "total. These are shares under an open tokenizer."
        )
    else:
        about = "at least " if log.requests_with_unseen_cost else "about " * log.is_estimate
        yield f"{requests} took {about}{counted(log.tokens, 'token')} of input."
        if log.requests_without_total:
            yield (
                f"That leaves out {counted(log.requests_without_total, 'request')} for Claude with "
                "no usage."
            )
    if log.bad_records:
        yield f"Left out: {counted(log.bad_records, 'bad record')}."
    if log.lacking:
        yield f"Not counted: {listed(log.lacking, 3)}."


def _on_results(log: RequestLog) -> Iterator[Sentence]:
    for tool, kind, results, saved, first in log.findings[:_FINDINGS_SHOWN]:
        whose = f"{counted(results, 'result')} of {tool or 'unnamed tools'}"
        found = f"Found in {whose}: {kind}."
        if saved > 0 and log.tokens:
            share = percent(min(saved / log.tokens, 1))
            found += f" Fixing that saves {counted(saved, 'token')}, {share} of the input."
        found += f" The first is in {first}."
        yield Sentence(found, "warning" if FaultKind(kind).group == "hidden" else "plain")
    if more := len(log.findings[_FINDINGS_SHOWN:]):
        yield Sentence(f"The JSON export has {counted(more, 'more finding')}.")


def where_tokens_went(log: RequestLog) -> Report:
    shown, others = log.parts[:_PARTS_SHOWN], log.parts[_PARTS_SHOWN:]
    rows = [
        (
            p.label
            + (" (never called)" if p.kind == "tool" and p.tool in log.unused_tools else ""),
            p.tokens,
            p.share,
        )
        for p in shown
    ]
    if others:
        tokens = None if log.tokens is None else sum(part.tokens or 0 for part in others)
        rows.append((counted(len(others), "other part"), tokens, sum(p.share for p in others)))
    table = [{"part": label, "tokens": tokens, "share": share} for label, tokens, share in rows]
    report: Report = [Headline(" ".join(_total(log))), Table(table, "Where the tokens went")]
    for total in log.totals:
        if total.counted_as == "bill":
            label = f"For Claude, the parts are shares under {total.tokenizer}'s tokenizer."
            report.append(Sentence(label, "muted"))
            break
    if log.unused_tools:
        share = sum(p.share for p in log.parts if p.kind == "tool" and p.tool in log.unused_tools)
        whose = noun(len(log.unused_tools), "Its definition", "Their definitions")
        names = listed(log.unused_tools, 20)
        report.append(
            Sentence(f"Never called: {names}. {whose} took {percent(share)} of the input.")
        )
    return [*report, *_on_results(log)]


def _places(first: str, second: str) -> str:
    file = first.rpartition(", ")[0]
    return f"{first} and {second.removeprefix(f'{file}, ')}"


def cache(log: RequestLog) -> Report:
    report: Report = [Heading("The cache")]
    if log.tokens and log.reusable_tokens is not None:
        report.append(
            Sentence(
                f"{percent(log.reusable_tokens / log.tokens)} of the input "
                f"({counted(log.reusable_tokens, 'token')}) repeats the start of an earlier "
                "request to the same model. That is the most that a cache could reuse."
            )
        )
    if log.billed_tokens and log.cached_tokens is not None:
        share = percent(log.cached_tokens / log.billed_tokens)
        report.append(Sentence(f"By the log's usage, {share} of the billed input was cached."))
    if not log.misses:
        return [*report, Sentence("No request repeats an earlier one after diverging from it.")]
    rows = [
        {
            "they diverge": miss.cause,
            "requests": miss.requests,
            "tokens repeated after that": miss.tokens,
            "for example": miss.example.removeprefix(miss.cause).lstrip(": ") or "–",
            "in": _places(miss.first, miss.second),
        }
        for miss in log.misses[:_MISSES_SHOWN]
    ]
    more = (
        f", the {_MISSES_SHOWN} largest of {len(log.misses):,}"
        if log.misses[_MISSES_SHOWN:]
        else ""
    )
    return [*report, Table(rows, f"Misses by cause{more}")]


def models(log: RequestLog) -> Report:
    rows = []
    for row in log.models:
        found = {
            "model": row["model"],
            "requests": row["requests"],
            "tokens": row["tokens"],
            "counted as": _METHODS[row["counted_as"]].format(row["tokenizer"]),
            "reusable": row["reusable_tokens"],
        }
        if log.billed_tokens is not None:
            found |= {"billed": row["billed_tokens"], "cached": row["cached_tokens"]}
        cost = "no price" if row["cost"] is None else amount(row["cost"])
        rows.append(found | {"cost of input": cost})
    report: Report = [Table(rows, "By model")]
    billed = sum(row["billed_requests"] for row in log.models)
    if 0 < billed < log.requests:
        ours = sum(row["tokens_of_billed"] or 0 for row in log.models)
        report.append(
            Sentence(
                f"Only {billed:,} of the requests have usage. They were billed "
                f"{counted(log.billed_tokens or 0, 'token')}, against our {ours:,}."
            )
        )
    return report


def log_report(log: RequestLog) -> Report:
    return [*where_tokens_went(log), *cache(log), *models(log)]
