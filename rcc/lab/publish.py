"""Logs a report, with the data behind it, as a run."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from rcc.analysis.results import to_json
from rcc.analysis.thresholds import SETTABLE, Thresholds
from rcc.basics.assignments import parse_assignments
from rcc.basics.errors import InputError
from rcc.io.evidence import Evidence
from rcc.io.files import write_atomically
from rcc.io.tables import csv_text
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import log
from rcc.lab.kept_evidence import arms_by_task
from rcc.report.display import Displayed
from rcc.report.document import Block, Line
from rcc.report.formats.page import designs_html
from rcc.report.reports import Report, Summary, detail_blocks, summary_blocks
from rcc.tracking.connection import STORE_ERRORS, cause_of
from rcc.tracking.reports import Digest, Subject, record_report
from rcc.tracking.studies import registrations, thresholds_of

T = TypeVar("T")


@dataclass(frozen=True, repr=False)
class Published(Displayed, Generic[T]):
    """What `validate`, `stress`, `analyze` and `screen` give."""

    result: T
    notes: list[str]
    run_id: str | None
    """The run that holds the report. None if the store could not be written to."""
    report: str | None
    """The file that `out` named."""
    summary: Summary

    file_to_open: ClassVar[str] = "report.html"
    """Among the run's files, the one that the printed link leads to."""

    def blocks(self) -> Iterator[Block]:
        if (detail := getattr(self.result, "shown_in_detail", self.result)) is None:
            yield from summary_blocks(self.summary, self.notes)
        else:
            yield from detail_blocks(self.summary, detail, self.notes)
        place = self.report or "in MLflow, at the link below (--out writes a copy)"
        yield Line(f"The report, with every table, figure and declaration, is {place}.")

    def to_dict(self) -> dict[str, Any]:
        return to_json(self.result) | {"notes": self.notes, "run_id": self.run_id}


def thresholds_for(designs: Designs) -> tuple[Thresholds, list[str]]:
    """The study's thresholds with any changes, and sentences that own up to each change."""
    before, notes = thresholds_of(
        designs.record.registrations if designs.file else registrations(designs.dispatcher.store)
    )
    values = parse_assignments(designs.options.get("thresholds") or "", SETTABLE, "threshold", "band=0.1")
    for name, value in values.items():
        if value != getattr(before, name):
            notes.append(
                f"Threshold {name} was changed from {getattr(before, name):g} to {value:g} after designs existed."
            )
    return before.changed(values), notes


def publish(
    designs: Designs,
    kind: str,
    result: T,
    notes: list[str],
    report: Report,
    evidence: Evidence | None = None,
    *,
    apart: bool = False,
) -> Published[T]:
    """With `out`, a store that cannot be written to costs only the run. `analyze` passes over a report kept `apart`."""
    files = {"report.html": report.html.encode(), "results.json": json.dumps(to_json(result), indent=1).encode()}
    files |= {f"figures/{name}.png": picture for name, picture in report.figures.items()}
    files |= {f"tables/{name}.csv": csv_text(table).encode() for name, table in report.tables.items()}
    subject = Subject(designs.origin, designs.family, arms_by_task(designs.rows), apart or designs.is_at_other_settings)
    digest, run_id, out = None, None, designs.options.get("out")
    if kind == "analysis":
        searches = sorted(set(designs.rows.get("search", ())))
        digest = Digest(
            report.summary.question, list(report.summary.findings), len(designs.rows), searches, report.summary.claims
        )
        if report.document.explorer:
            files["designs.html"] = designs_html(report.document).encode()
    try:
        run_id = record_report(designs.dispatcher.store, kind, designs.title, subject, files, evidence, digest)
    except (InputError, OSError, *STORE_ERRORS) as error:
        if out is None:
            raise
        log.warning("The store cannot be written to (%s), so the report is only in %s.", cause_of(error), out)
    if out:
        write_atomically(out, files["report.html"])
    return Published(result, notes, run_id, str(out) if out else None, report.summary)
