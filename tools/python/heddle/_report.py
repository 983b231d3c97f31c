"""What heddle found. docs/reports.md describes the fields."""
import json
from dataclasses import dataclass, field
from typing import Any, Optional

from ._library import library


@dataclass(frozen=True)
class Location:
    file: str
    line: int


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: str
    message: str
    kernel: str
    locations: tuple[Location, ...]
    replay: str
    is_cause: bool
    """It stands under no other finding."""
    inputs: dict[str, str]
    """The smallest that showed it, where a search has varied them."""
    text: str = field(repr=False)
    """As heddle prints it, with the findings that stand under it."""


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...]
    schedules: int
    complete: bool
    notices: tuple[str, ...]
    story: tuple[str, ...]
    fields: dict[str, Any] = field(repr=False)
    """The whole JSON report."""

    @property
    def clean(self) -> bool:
        """It has no error."""
        return all(finding.severity != "error" for finding in self.findings)

    def find(self, kind: str) -> Optional[Finding]:
        return next((finding for finding in self.findings if finding.kind == kind), None)

    def __str__(self) -> str:
        return "".join(finding.text for finding in self.findings if finding.is_cause)


def read_report(text: bytes, with_replay: bool = False) -> Report:
    """Of the report that libheddle has just made."""
    fields = json.loads(text)
    findings = tuple(
        Finding(one["kind"], one["severity"], one["message"], one.get("kernel", ""),
                tuple(Location(place["file"], place["line"]) for place in one["locations"]), one.get("replay", ""),
                not one.get("cause"), one.get("inputs", {}),
                library().heddle_describe(one["id"].encode(), with_replay).decode(errors="replace"))
        for one in fields["findings"])
    return Report(findings, fields["schedules"], fields["complete"], tuple(fields.get("notices", ())),
                  tuple(fields.get("story", ())), fields)
