"""The reports of profiles, with a column for each tokenizer, and of premiums."""

from collections.abc import Callable, Iterator
from typing import Any

from tokviz.analysis.corpus.chat_lengths import SUGGESTED_SHARE, ChatLengths
from tokviz.analysis.corpus.premiums import Premiums
from tokviz.analysis.corpus.profiles import Profiles
from tokviz.analysis.corpus.ranking import Ranking, rank
from tokviz.analysis.prompts.prices import note as prices_note
from tokviz.result import ResultRows
from tokviz.view.reports.blocks import Headline, Report, Sentence, Table, amount, percent
from tokviz.wording import counted, listed

_LISTED_ROWS = 5
_LIST_TITLES = {
    "over_represented": "More common here than their scores suggest",
    "under_represented": "Rarer here than their scores suggest",
    "longest": "Longest rows",
    "faulty": "Faulty rows",
    "cut": "Rows that the limit would cut",
}


_count, _ratio = "{:,}".format, "{:.2f}".format
Figures = dict[str, tuple[str, Callable[[Any], str]]]
_MAIN_FIGURES: Figures = {
    "tokens": ("Tokens", _count),
    "counted_as": ("Counted as", str),
    "learned_tokens": ("Tokens learned from", _count),
    "price": ("Price a million tokens", "{:,.10g}".format),
    "list_price_of": ("That is the list price of", str),
    "cost": ("Cost", amount),
    "documents": ("Documents", _count),
    "faulty_rows": ("Faulty rows", _count),
    "partial_rows": ("Rows counted only in part", _count),
    "characters_per_token": ("Characters a token", _ratio),
    "length_p50": ("Median document, in tokens", _count),
    "length_p90": ("90th percentile", _count),
    "length_p99": ("99th percentile", _count),
    "length_max": ("Longest document", _count),
    "suggested_limit": ("Suggested limit", _count),
    "documents_over_context": ("Documents over the context length", _count),
    "rows_left_with_nothing": ("Of those, left with nothing to learn", _count),
}
_FURTHER_FIGURES: Figures = {
    "bytes_per_token": ("Bytes a token", _ratio),
    "tokens_per_word": ("Tokens a word", _ratio),
    "split_word_share": ("Words that are split", percent),
    "byte_fallback_rate": ("Byte fallbacks", percent),
    "unknown_rate": ("Unknowns", percent),
    "vocabulary_used": ("Vocabulary used", percent),
    "renyi_efficiency": ("Rényi efficiency (V = all entries)", "{:.3f}".format),
}
_SHARES = {"learned_tokens": "learned_share", "documents_over_context": "over_context"}
_FLATTERED_BY_LOSS = (
    "tokens",
    "cost",
    "characters_per_token",
    "bytes_per_token",
    "tokens_per_word",
)


def _figure(summary: dict[str, Any], name: str, written: Callable[[Any], str]) -> str:
    if summary.get(name) is None:
        return "–"
    figure = written(summary[name])
    if name in _SHARES and summary[name]:
        figure += f" ({percent(summary[_SHARES[name]])})"
    if summary["unspaced_script"] and name in ("tokens_per_word", "split_word_share"):
        figure += " *"
    return f"{figure} ⚠" if summary["lossy"] and name in _FLATTERED_BY_LOSS else figure


def _side_by_side(summaries: ResultRows, figures: Figures) -> Table:
    rows = [
        {"Measure": title} | {s["tokenizer"]: _figure(s, name, written) for s in summaries}
        for name, (title, written) in figures.items()
        if any(summary.get(name) is not None for summary in summaries)
    ]
    return Table(rows)


def _cheapest(ranking: Ranking, summaries: ResultRows) -> list[str]:
    prices = {s["tokenizer"]: s["price"] for s in summaries if s.get("price") is not None}
    totals = {profile.tokenizer.name: tokens for profile, tokens in ranking.totals}
    costs = {name: totals[name] * prices[name] / 1e6 for name in totals if name in prices}
    if len({prices[name] for name in costs}) < 2:
        return []
    best = min(costs, key=costs.__getitem__)
    among = "those with a price" if len(costs) == len(prices) else listed(list(costs))
    where = " for those documents" if ranking.refused else ""
    return [f"Of {among}, {best} costs least: {amount(costs[best])}{where}."]


def _fewest(ranking: Ranking) -> str:
    (_, fewest), (worst, most) = ranking.totals[0], ranking.totals[-1]
    total = f"{fewest:,} in {counted(ranking.documents, 'document')}"
    if ranking.refused and len(ranking.totals) > 1:
        total = f"{fewest:,} in the {counted(ranking.documents, 'document')} that all take"
    tied = ", ".join(
        profile.tokenizer.name for profile, tokens in ranking.totals if tokens == fewest
    )
    if fewest == most:
        return f"Tokens under {tied}: {total}."
    return (
        f"Fewest tokens: {tied}, with {total}. That is {percent(1 - fewest / most)} fewer than "
        f"{worst.tokenizer.name}."
    )


def _left_out(ranking: Ranking) -> Iterator[str]:
    if ranking.refused:
        yield f"That leaves out {counted(ranking.refused, 'refused conversation')}."
    notes = [profile.chats.notes for profile, _ in ranking.totals if profile.chats]
    if rows := max((each.partial_rows for each in notes), default=0):
        lacking = listed(list(dict.fromkeys(what for each in notes for what in each.lacking)), 3)
        yield f"Not counted, in {counted(rows, 'conversation')}: {lacking}."
    if ranking.unranked:
        yield "Not ranked: " + "; ".join(map(", ".join, ranking.unranked.items())) + "."


def conversations(
    name: str, chats: ChatLengths, context: int | None, *, leads: bool = False
) -> Report:
    """Only a format that is shown alone `leads` with a headline of its own."""
    found, lines = chats.summary(context), []
    if chats.is_log:
        lines.append(
            "This is a log of requests. To see where its tokens went, give it to tokviz chat, "
            "or open it under Log on the Model input page."
        )
    if found["suggested_limit"]:
        lines.append(
            f"Under {name}, a limit of {found['suggested_limit']:,} tokens fits at least "
            f"{SUGGESTED_SHARE:.0%} of the conversations, and {found['learned_tokens']:,} tokens "
            f"({percent(found['learned_share'])}) are learned from."
        )
    if context and found["suggested_limit"]:
        lines.append(
            f"A limit of {context:,} cuts {chats.effect_of(context)['rows_cut']:,}, and leaves "
            f"{found['rows_left_with_nothing']:,} with nothing to learn."
        )
    if found["faulty_rows"]:
        refused = int((chats.tokens == 0).sum())
        lines.append(
            f"Faulty rows: {refused:,} unreadable or refused under {name}, so not counted, and "
            f"{found['faulty_rows'] - refused:,} with nothing to learn."
        )
    limits = [
        row | {"learned_kept": "–" if row["learned_kept"] is None else percent(row["learned_kept"])}
        for row in chats.limits(context)
    ]
    first = Headline(lines[0]) if leads else Sentence(lines[0])
    return [first, *map(Sentence, lines[1:]), Table(limits, "What a limit would do")]


def overview(profiles: Profiles, summaries: ResultRows) -> Report:
    """Which tokenizer suits the corpus. A lossy one is never the answer."""
    answer = "No tokenizer here keeps the text. Try a byte-level one, such as llama-3."
    if (ranking := rank(profiles)).totals:
        answer = " ".join([_fewest(ranking), *_cheapest(ranking, summaries), *_left_out(ranking)])
    losses = [
        f"⚠ {summary['tokenizer']} is lossy here: {percent(summary['unknown_share'])} of the text "
        "became unknown tokens, so its count is no measure of cost."
        for summary in summaries
        if summary["lossy"]
    ]
    remarks = [Sentence(loss, "warning") for loss in losses]
    if any(summary.get("list_price_of") for summary in summaries):
        remarks.append(Sentence(prices_note(), "muted"))
    return [_side_by_side(summaries, _MAIN_FIGURES), *remarks, Headline(answer)]


def further_measures(summaries: ResultRows) -> Report:
    report: Report = [_side_by_side(summaries, _FURTHER_FIGURES)]
    if any(summary["unspaced_script"] for summary in summaries):
        flag = "* Some of the text is in a script without spaces, where a word can be a sentence."
        report.append(Sentence(flag, "muted"))
    return report


def titled(lists: dict[str, ResultRows], whose: str = "") -> list[Table]:
    return [Table(rows, whose + _LIST_TITLES[kind]) for kind, rows in lists.items() if rows]


def profile_report(
    profiles: Profiles, summaries: ResultRows, context: int | None = None, *, details: bool = True
) -> Report:
    report = overview(profiles, summaries)
    for profile in profiles:
        if chats := profile.chats:
            name, lists = profile.tokenizer.name, chats.lists(context, _LISTED_ROWS)
            findings = conversations(name, chats, context)
            # A log has no table of limits, and the same first sentence under every format.
            report += [b for b in findings[:-1] if b not in report] if chats.is_log else findings
            report += titled({kind: conversation_rows(lists[kind]) for kind in lists}, f"{name}: ")
    if details:
        report += further_measures(summaries)
        for profile in profiles:
            report += titled(profile.lists(_LISTED_ROWS), f"{profile.tokenizer.name}: ")
    return report


def conversation_rows(rows: ResultRows) -> ResultRows:
    hidden = {"source", "row", "side"} | (set() if any(r["fault"] for r in rows) else {"fault"})
    return [{key: value for key, value in row.items() if key not in hidden} for row in rows]


def premiums_report(premiums: Premiums) -> Report:
    table = {language: {"language": language} for language in premiums.order()}
    for row in premiums.rows():
        premium = "⚠ lossy" if row["lossy"] else f"{row['premium'] or 0:.2f}×"
        tokens = "–" if row["lossy"] else f"{row['tokens']:,}"
        table[row["language"]][row["tokenizer"]] = f"{premium:>8} {tokens:>9}"
    lead = f"Each language's premium over {premiums.baseline}, and its tokens."
    report: Report = [Table(list(table.values()))]
    if any(row["lossy"] for row in premiums.rows()):
        flag = "⚠ Some of the text became unknown tokens, so its count is no measure of cost."
        report.append(Sentence(flag, "warning"))
    return [*report, Headline(lead)]
