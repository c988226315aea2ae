"""Logs a report, with the data behind it, as a run."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from rcc.analysis.results import to_json
from rcc.analysis.thresholds import Thresholds
from rcc.assignments import parse_assignments
from rcc.experiment.archive import Archive
from rcc.io.files import write_atomically
from rcc.io.tables import csv_text
from rcc.report.page import Report
from rcc.table import SEARCH
from rcc.tracking.schema import ARMS, FAMILY, ORIGIN, TRIAL, Entry
from rcc.tracking.store import version_tags
from rcc.tracking.studies import registered_thresholds


@dataclass(frozen=True)
class Published:
    result: Any
    notes: list[str]
    run_id: str


def thresholds_for(archive: Archive, changes: str) -> tuple[Thresholds, list[str]]:
    """The study's thresholds, with `changes` such as 'band=0.1', and sentences that own up to any change."""
    thresholds, notes = (Thresholds(), []) if archive.is_file else registered_thresholds(archive.lab.store)
    for name, value in parse_assignments(changes, Thresholds, "threshold", "band=0.1").items():
        before = getattr(thresholds, name)
        thresholds = replace(thresholds, **{name: value})  # type: ignore[arg-type]
        if value != before:
            notes.append(f"Threshold {name} was changed from {before:g} to {value:g} after designs existed.")
    return thresholds, notes


def publish(
    archive: Archive,
    kind: str,
    result: Any,
    notes: list[str],
    report: Report,
    out: Path | None = None,
    inputs: dict[str, Any] | None = None,
) -> Published:
    """`inputs` are kept so that `rcc analyze` can take this result into its own report."""
    files = {
        "report.html": report.html.encode(),
        "results.json": json.dumps(to_json(result), indent=1).encode(),
    }
    files |= {f"figures/{name}.png": picture for name, picture in report.figures.items()}
    files |= {f"tables/{name}.csv": csv_text(table).encode() for name, table in report.tables.items()}
    if inputs:
        files["inputs.json"] = json.dumps(inputs).encode()
    scope = {ORIGIN: archive.origin, FAMILY: archive.families[0], ARMS: json.dumps(_arms_by_task(archive))}
    if archive.is_trial(archive.rows.drop_duplicates(SEARCH).index, archive.families[0]):
        scope[TRIAL] = "true"
    entry = Entry(tags=scope | version_tags(), files=files)
    run_id = archive.lab.store.record(kind, f"{kind} of {archive.title}", entry, main=True)
    if out:
        write_atomically(out, files["report.html"])
    return Published(result, notes, run_id)


def keep_files(archive: Archive, kind: str, paths: list[Path]) -> list[Path]:
    """Under `mlflow run` the working directory may be a temporary clone, so the files go to the run too."""
    if archive.lab.is_project_run:
        entry = Entry(files={path.name: path.read_bytes() for path in paths})
        archive.lab.store.record(kind, f"{kind} of {archive.title}", entry, main=True)
    return paths


def latest_inputs(archive: Archive, kind: str) -> dict[str, Any] | None:
    """For each of the archive's tasks, the inputs of the latest such run on its family and some of its arms."""
    store, wanted, merged = archive.lab.store, _arms_by_task(archive), dict[str, Any]()
    for run in store.finished(kind, f"tags.{ORIGIN} = '{archive.origin}'"):
        covered = json.loads(run.data.tags[ARMS])
        tasks = [task for task, arms in covered.items() if set(arms) <= set(wanted.get(task, ()))]
        if not tasks or TRIAL in run.data.tags or run.data.tags[FAMILY] != archive.families[0]:
            continue
        inputs = json.loads(store.read(run.info.run_id, "inputs.json"))
        if merged.setdefault("declared", inputs.get("declared")) != inputs.get("declared"):
            continue
        merged["declarations"] = merged.get("declarations", {}) | inputs["declarations"]
        for name, rows in inputs.items():
            if isinstance(rows, list):
                merged.setdefault(name, []).extend(row for row in rows if row["task"] in tasks)
        wanted = {task: arms for task, arms in wanted.items() if task not in tasks}
    return merged or None


def _arms_by_task(archive: Archive) -> dict[str, list[str]]:
    return {task: sorted(set(rows["arm"])) for task, rows in archive.rows.groupby("task")}


def declared_frame(rows: list[dict[str, Any]], declarations: dict[str, Any]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    frame.attrs["declarations"] = declarations
    return frame
