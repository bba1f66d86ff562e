"""What a check reports."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from tokviz.analysis.checks.evidence import Evidence
from tokviz.errors import TokvizError


class Severity(StrEnum):
    # The model gets wrong input, can't stop or can't run, however it is used.
    ERROR = "error"
    # Some ways of using it go wrong. Published models have these too.
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True)
class Finding:
    severity: Severity
    problem: str
    fix: str
    evidence: list[Evidence] = field(default_factory=list)
    # The name of the check that found it.
    check: str = ""

    def to_dict(self) -> dict[str, Any]:
        return {
            "check": self.check,
            "severity": self.severity.value,
            "problem": self.problem,
            "evidence": [line.to_dict() for line in self.evidence],
            "fix": self.fix,
        }


class NothingToCheckError(TokvizError):
    """The model lacks what a check looks at. The check is then listed as not run."""
