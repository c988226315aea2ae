"""Finds the latest validation and stress results for some designs, and moves them with a table."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from rcc.analysis import validity
from rcc.analysis.stress import StressSummary, summarize_stress
from rcc.analysis.thresholds import Thresholds
from rcc.io.evidence import Evidence, Scope, ScopedEvidence, read_evidence
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import log
from rcc.tracking.designs import load_table
from rcc.tracking.reports import EXPERIMENT, record_imported_evidence, stored_evidence
from rcc.tracking.store import Store

VALIDATION, STRESS = KINDS = ("validation", "stress")
_TABLES = ("restarts", "invariance", "retrainings", "designs", "remeasured")

_Candidate = tuple[Scope, Callable[[], Evidence | None]]
"""A run's rows are large, so they are read only if they are wanted."""


def arms_by_task(rows: pd.DataFrame) -> dict[str, list[str]]:
    return {task: sorted(set(on_task["arm"])) for task, on_task in rows.groupby("task")}


class KeptEvidence:
    """For each of the designs' tasks, that of the latest command on a family and on some of their arms."""

    def __init__(self, designs: Designs) -> None:
        self._designs, store = designs, designs.dispatcher.store_if_any()
        candidates = list(_in_store(store, designs.origin)) if store else []
        if designs.file:
            candidates += [(each.scope, partial(getattr, each, "evidence")) for each in read_evidence(designs.file)]
        self._candidates = sorted(candidates, key=lambda each: -each[0].started)

    def latest(self, kind: str, family: str) -> Evidence | None:
        parts = [each.evidence for each in self._parts(kind, family)]
        if not parts:
            return None
        joined = Evidence({}, {}, parts[0].settings)
        for part in parts:
            joined.declarations.update(part.declarations)
            for name, rows in part.rows.items():
                joined.rows.setdefault(name, []).extend(rows)
        return joined

    def for_export(self) -> list[ScopedEvidence]:
        subjects = sorted({(scope.kind, scope.family) for scope, _ in self._candidates})
        parts = (part.about(_pairs(self._designs.rows)) for each in subjects for part in self._parts(*each))
        return [part for part in parts if part.scope.arms]

    def _parts(self, kind: str, family: str) -> list[ScopedEvidence]:
        wanted, known = arms_by_task(self._designs.rows), _pairs(self._designs.whole.rows)
        parts: list[ScopedEvidence] = []
        for scope, read in self._candidates:
            tasks = scope.tasks_within(wanted) if (scope.kind, scope.family) == (kind, family) else []
            if tasks and (found := read()) and (not parts or found.settings == parts[0].evidence.settings):
                part = ScopedEvidence(scope, found).on_tasks(tasks).about(known)
                if gone := ", ".join(task for task in tasks if task not in part.scope.arms):
                    log.warning("The %s results for %s are left out, since some of their designs are gone.", kind, gone)
                if part.scope.arms:
                    parts.append(part)
                    wanted = {task: arms for task, arms in wanted.items() if task not in part.scope.arms}
        return parts


def import_evidence(store: Store, entries: list[ScopedEvidence], source: str) -> None:
    """Each entry keeps its time, so that it neither hides newer evidence nor is stored twice."""
    if not entries:
        return
    rows, stored = load_table(store).rows, [scope for scope, _ in _in_store(store, EXPERIMENT)]
    for entry in entries:
        kind, started = entry.scope.kind, entry.scope.started
        held = {task for each in stored if (each.kind, each.started) == (kind, started) for task in each.arms}
        new = entry.about(_pairs(rows)).on_tasks(set(entry.scope.tasks_within(arms_by_task(rows))) - held)
        if new.scope.arms:
            record_imported_evidence(store, new, source)
            log.info("Imported the %s results for %s.", kind, ", ".join(new.scope.arms))


def _in_store(store: Store, origin: str) -> Iterator[_Candidate]:
    for kind in KINDS:
        yield from stored_evidence(store, kind, origin)


def _pairs(rows: pd.DataFrame) -> set[tuple[str, str]]:
    return set(zip(rows["task"], rows["design"], strict=True))


def validity_from(evidence: Evidence, thresholds: Thresholds) -> validity.Validity:
    tables = {name: pd.DataFrame(evidence.rows.get(name, [])) for name in _TABLES}
    settings = evidence.settings or {}
    return validity.validate(**tables, **settings, declarations=evidence.declarations, thresholds=thresholds)


def stress_from(evidence: Evidence, thresholds: Thresholds) -> StressSummary:
    return summarize_stress(pd.DataFrame(evidence.rows["rows"]), evidence.declarations, thresholds)
