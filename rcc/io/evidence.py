"""The rows behind a validation or a stress test, and the file in which they travel beside a design table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rcc.basics.errors import located
from rcc.io.companions import companion_files, companion_of, read_companion
from rcc.values.declarations import Declaration, read_declaration

_SUBJECT = "evidence"


@dataclass(frozen=True)
class Evidence:
    """Kept so that `rcc analyze` can take a validation or a stress test into its report."""

    rows: dict[str, list[dict[str, Any]]]
    """Named lists of rows, each row with a `task` and a `design`."""
    declarations: dict[str, Declaration]
    settings: dict[str, Any] | None = None
    """Evidence for several tasks is joined only if these are the same."""

    def to_dict(self) -> dict[str, Any]:
        declarations = {name: each.to_dict() for name, each in self.declarations.items()}
        return {**self.rows, "declarations": declarations, "declared": self.settings}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Evidence":
        rows = dict(stored)
        declarations = {name: read_declaration(each) for name, each in rows.pop("declarations").items()}
        settings = rows.pop("declared", None)
        return cls(rows, declarations, settings)


@dataclass(frozen=True)
class Scope:
    """What one command's evidence is about."""

    kind: str
    family: str
    arms: dict[str, list[str]]
    """By task."""
    started: int
    """In milliseconds, as MLflow counts. The newest evidence is the one that is reported."""

    def tasks_within(self, arms: Mapping[str, Collection[str]]) -> list[str]:
        return [task for task, own in self.arms.items() if set(own) <= set(arms.get(task, ()))]


@dataclass(frozen=True)
class ScopedEvidence:
    scope: Scope
    evidence: Evidence

    def on_tasks(self, tasks: Collection[str]) -> "ScopedEvidence":
        arms = {task: own for task, own in self.scope.arms.items() if task in tasks}
        rows = {name: [row for row in each if row["task"] in tasks] for name, each in self.evidence.rows.items()}
        return ScopedEvidence(replace(self.scope, arms=arms), replace(self.evidence, rows=rows))

    def about(self, designs: Collection[tuple[str, str]]) -> "ScopedEvidence":
        """Without the tasks on which it has a design that is not among these pairs of task and design."""
        rows = (row for each in self.evidence.rows.values() for row in each)
        foreign = {row["task"] for row in rows if (row["task"], row["design"]) not in designs}
        return self.on_tasks(set(self.scope.arms) - foreign)


def evidence_beside(entries: Sequence[ScopedEvidence], table: Path) -> dict[Path, bytes]:
    """The file to write beside a table, if one is needed."""
    listed = [vars(each.scope) | {"evidence": each.evidence.to_dict()} for each in entries]
    return companion_files(companion_of(table, _SUBJECT), listed)


def read_evidence(table: Path) -> list[ScopedEvidence]:
    """What lies beside a table, if anything does."""
    entries = read_companion(table, _SUBJECT) or []
    with located(companion_of(table, _SUBJECT)):
        return [
            ScopedEvidence(evidence=Evidence.from_dict(each.pop("evidence")), scope=Scope(**each)) for each in entries
        ]
