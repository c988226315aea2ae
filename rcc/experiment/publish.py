"""Logs a report, with the data behind it, as a run."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from rcc.analysis.results import to_json
from rcc.analysis.thresholds import SETTABLE, Thresholds
from rcc.assignments import parse_assignments
from rcc.declarations import Declaration, read_declaration
from rcc.errors import InputError
from rcc.experiment.dispatcher import Dispatcher, log
from rcc.experiment.procedures import Procedures
from rcc.experiment.source import ChosenDesigns
from rcc.io.files import write_atomically
from rcc.io.tables import csv_text
from rcc.report.display import Block, Displayed, Line, finding_blocks
from rcc.report.page import Report
from rcc.tracking.connection import STORE_ERRORS, cause_of
from rcc.tracking.overview import findings_tag
from rcc.tracking.schema import ARMS, AT_OTHER_SETTINGS, FAMILY, ORIGIN, Entry
from rcc.tracking.store import version_tags
from rcc.tracking.studies import registered_thresholds

T = TypeVar("T")


@dataclass(frozen=True, repr=False)
class Published(Displayed, Generic[T]):
    """What `validate`, `stress`, `analyze` and `screen` give."""

    result: T
    notes: list[str]
    run_id: str | None
    """The run that holds the report. None if the store could not be written to."""
    report: str | None = None
    """The file that `out` named."""

    file_to_open: ClassVar[str] = "report.html"
    """Among the run's files, the one that the printed link leads to."""

    def blocks(self) -> Iterator[Block]:
        parts = getattr(self.result, "shown_parts", [self.result])
        yield from finding_blocks(parts, self.notes, tables=len(parts) == 1)
        place = self.report or "in MLflow, at the link below (--out writes a copy)"
        yield Line(f"The report, with every table and figure, is {place}.")

    def to_dict(self) -> dict[str, Any]:
        return to_json(self.result) | {"notes": self.notes, "run_id": self.run_id}


@dataclass(frozen=True)
class Evidence:
    """The rows behind a validation or a stress test, kept so that `rcc analyze` can take them into its report."""

    rows: dict[str, list[dict[str, Any]]]
    """Named lists of rows, each row with a `task`."""
    declarations: dict[str, Declaration]
    settings: dict[str, Any] | None = None
    """Evidence for several tasks is joined only if these are the same."""

    def to_bytes(self) -> bytes:
        return json.dumps(to_json({**self.rows, "declarations": self.declarations, "declared": self.settings})).encode()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Evidence":
        stored = json.loads(content)
        declarations = {name: read_declaration(each) for name, each in stored.pop("declarations").items()}
        settings = stored.pop("declared", None)
        return cls(stored, declarations, settings)


@dataclass(frozen=True)
class Reporting:
    """What every command that writes a report is told."""

    thresholds: str | Mapping[str, float] = ""
    """Changes, such as 'band=0.1'."""
    out: Path | None = None


def thresholds_for(
    dispatcher: Dispatcher, designs: ChosenDesigns, changes: str | Mapping[str, float] = ""
) -> tuple[Thresholds, list[str]]:
    """The study's thresholds with any changes, and sentences that own up to each change."""
    before, notes = (Thresholds(), []) if designs.file else registered_thresholds(dispatcher.store)
    values = parse_assignments(changes, SETTABLE, "threshold", "band=0.1")
    for name, value in values.items():
        if value != getattr(before, name):
            notes.append(
                f"Threshold {name} was changed from {getattr(before, name):g} to {value:g} after designs existed."
            )
    return before.changed(values), notes


def publish(
    dispatcher: Dispatcher,
    designs: ChosenDesigns,
    procedures: Procedures,
    kind: str,
    result: T,
    notes: list[str],
    report: Report,
    out: Path | None,
    evidence: Evidence | None = None,
    *,
    apart: bool = False,
) -> Published[T]:
    """With `out`, a store that cannot be written to costs only the run. `analyze` passes over a report kept `apart`."""
    files = {"report.html": report.html.encode(), "results.json": json.dumps(to_json(result), indent=1).encode()}
    files |= {f"figures/{name}.png": picture for name, picture in report.figures.items()}
    files |= {f"tables/{name}.csv": csv_text(table).encode() for name, table in report.tables.items()}
    if evidence:
        files["inputs.json"] = evidence.to_bytes()
    family = procedures.families[0]
    tags = {ORIGIN: designs.origin, FAMILY: family, ARMS: json.dumps(_arms_by_task(designs))} | version_tags()
    if apart or procedures.departs_from_searches(designs.rows.index, family):
        tags[AT_OTHER_SETTINGS] = "true"
    if kind == "analysis":
        summary, searches = report.summary, set(designs.rows.get("search", ()))
        tags |= findings_tag(summary.question, summary.findings, len(designs.rows), searches)
    run_id = None
    try:
        run_id = dispatcher.store.record(kind, f"{kind} of {designs.title}", Entry(tags=tags, files=files), main=True)
    except (InputError, OSError, *STORE_ERRORS) as error:
        if out is None:
            raise
        log.warning("The store cannot be written to (%s), so the report is only in %s.", cause_of(error), out)
    if out:
        write_atomically(out, files["report.html"])
    return Published(result, notes, run_id, str(out) if out else None)


def latest_evidence(dispatcher: Dispatcher, designs: ChosenDesigns, family: str, kind: str) -> Evidence | None:
    """For each of the designs' tasks, that of the latest such run on this family and on some of their arms."""
    store, wanted = dispatcher.store_if_any(), _arms_by_task(designs)
    joined: Evidence | None = None
    for run in store.finished(kind, f"tags.{ORIGIN} = '{designs.origin}'") if store else ():
        tags = run.data.tags
        tasks = [task for task, arms in json.loads(tags[ARMS]).items() if set(arms) <= set(wanted.get(task, ()))]
        if not (store and tasks) or AT_OTHER_SETTINGS in tags or tags[FAMILY] != family:
            continue
        try:
            found = Evidence.from_bytes(store.read(run, "inputs.json"))
        except (OSError, ValueError, *STORE_ERRORS):
            log.warning("The %s run %s cannot be read, so it is left out; run it again.", kind, run.info.run_id)
            continue
        joined = joined or Evidence({}, {}, found.settings)
        if found.settings == joined.settings:
            joined.declarations.update(found.declarations)
            for name, rows in found.rows.items():
                joined.rows.setdefault(name, []).extend(row for row in rows if row["task"] in tasks)
            wanted = {task: arms for task, arms in wanted.items() if task not in tasks}
    return joined


def _arms_by_task(designs: ChosenDesigns) -> dict[str, list[str]]:
    return {task: sorted(set(rows["arm"])) for task, rows in designs.rows.groupby("task")}
