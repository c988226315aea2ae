"""The rows behind a validation or a stress test, and the file in which they travel beside a design table."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rcc.declarations import Declaration, read_declaration
from rcc.errors import InputError, located
from rcc.identity import content_id
from rcc.io.files import MAX_TABLE_BYTES, parse_json, read_text, require_size, write_atomically

_FORMAT = 1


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


def evidence_file(table: Path) -> Path:
    """Two tables whose names differ only in their endings must not share one."""
    return table.with_name(f"{table.name.removesuffix('.csv')}.evidence.json")


def write_evidence(entries: Sequence[ScopedEvidence], table: Path) -> None:
    """An older file is emptied, so that a new table never stands beside old evidence."""
    path = evidence_file(table)
    if entries or path.exists():
        listed = [vars(each.scope) | {"evidence": each.evidence.to_dict()} for each in entries]
        stored = {"format": _FORMAT, "id": content_id("e", listed), "entries": listed}
        content = json.dumps(stored, separators=(",", ":")).encode() + b"\n"
        with located(path):
            require_size(len(content), MAX_TABLE_BYTES)
        write_atomically(path, content)


def read_evidence(table: Path) -> list[ScopedEvidence]:
    """What lies beside a table, if anything does."""
    if not table.is_file() or not (path := evidence_file(table)).exists():
        return []
    with located(path):
        stored = parse_json(read_text(path, MAX_TABLE_BYTES))
        is_known = isinstance(stored, dict) and stored.get("format") == _FORMAT
        if not is_known or stored.get("id") != content_id("e", stored.get("entries")):
            raise InputError("the file was edited, or is from a newer rcc; export the table again, or remove this file")
        return [
            ScopedEvidence(evidence=Evidence.from_dict(each.pop("evidence")), scope=Scope(**each))
            for each in stored["entries"]
        ]
