"""Diffs and checks in a notebook."""

from tokviz.analysis.checks.check import Checkup
from tokviz.analysis.checks.diff import Diff
from tokviz.view import reports
from tokviz.view.notebook.frames import html_of


@html_of.register
def _diff(result: Diff) -> str:
    return reports.STYLES + reports.whole_diff(result)


@html_of.register
def _checkup(result: Checkup) -> str:
    return reports.STYLES + reports.whole_checkup(result)
