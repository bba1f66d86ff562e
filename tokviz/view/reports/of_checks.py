"""The reports of `diff` and `check`."""

from tokviz.analysis.checks.check import Checkup
from tokviz.analysis.checks.diff import Diff
from tokviz.analysis.checks.evidence import quoted
from tokviz.view.reports.blocks import Heading, Headline, Report, Section, Sentence, Tokens, Tone

_SHOWN_PLACES = 10


def diff_report(found: Diff) -> Report:
    report: Report = [Headline(found.verdict, "good" if found.same else "error")]
    if found.corpus and found.corpus.affected:
        report.append(Heading(f"In the corpus: {found.corpus.summary}"))
        places = found.corpus.places[:_SHOWN_PLACES]
        report += [
            Section(place.where, [Sentence(quoted(place.excerpt), "code")]) for place in places
        ]
    for group in found.groups:
        report.append(Heading(group.title))
        for case in group.examples:
            tokens = [Tokens([case.first, case.second])]
            report.append(Section(case.caption, tokens, example=case if case.is_one_text else None))
    if found.changes:
        title = "The files differ all the same" if found.same else "In the files"
        report.append(Heading(f"{title}, from {found.first.name} to {found.second.name}"))
    return report + [
        Section(change.summary, [Sentence(example, "code") for example in change.examples])
        for change in found.changes
    ]


def checkup_report(found: Checkup) -> Report:
    tone: Tone = "error" if not found.ok else "note" if found.gaps or found.pending else "good"
    report: Report = [Headline(found.verdict, tone)]
    for finding in found.findings:
        others = (f"The same cause, under {o.check}: {o.problem}" for o in finding.also)
        shown: list[Sentence | Tokens] = [Tokens(finding.evidence)]
        shown += [*(Sentence(text, "muted") for text in others), Sentence(f"Fix: {finding.fix}")]
        report.append(Section(f"{finding.check}: {finding.problem}", shown, finding.severity.value))
    if found.passed:
        report.append(Sentence(f"Nothing found by: {', '.join(found.passed)}.", "muted"))
    return report
