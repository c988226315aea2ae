"""The report: one self-contained HTML page, with its figures and tables also given apart."""

import base64
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import jinja2
import pandas as pd

from rcc.analysis.declarations import Declarations
from rcc.analysis.findings import Findings
from rcc.analysis.results import Maybe
from rcc.analysis.screening import Screening
from rcc.analysis.stress import StressSummary
from rcc.analysis.table import distinct_designs, tidy_rows
from rcc.analysis.validity import Validity
from rcc.report import robot_figures, score_figures, study_figures
from rcc.report.canvas import Plate, plate
from rcc.report.robot_figures import Controller
from rcc.report.sections import Section, sections_of
from rcc.table import DesignTable
from rcc.tasks.rollout import Rollout
from rcc.version import __version__

T = TypeVar("T")
Plates = dict[str, Maybe[Plate]]
"""By title."""
ReplayByIndex = Callable[[int, Controller], Rollout | None]
"""Gives the rollout of a table's row under its policy or its gait, or None if that is not stored."""


@dataclass(frozen=True)
class Summary:
    """How a report opens, as plain text that may hold users' names."""

    name: str
    question: str = ""
    findings: tuple[str, ...] = ()
    """At most five, each of a few sentences."""


@dataclass(frozen=True, eq=False)
class Report:
    """The names of figures and tables are safe as file names, and have no extension."""

    html: str
    figures: dict[str, bytes]
    """PNG files."""
    tables: dict[str, pd.DataFrame]
    summary: Summary


def build_report(
    table: DesignTable,
    findings: Findings,
    *,
    title: str,
    validity: Validity | None = None,
    stress: StressSummary | None = None,
    replay: ReplayByIndex,
    notes: Sequence[str] = (),
) -> Report:
    """The page of `rcc analyze`, with the validity and stress studies where there are any."""
    sections = sections_of(findings)
    plates = _table_plates(table, findings, replay) if findings.tasks else {}
    if validity is not None:
        sections += sections_of(validity)
        plates |= _validity_plates(validity)
    if stress is not None:
        sections += sections_of(stress)
        plates |= _stress_plates(stress)
    absent = [name for name, study in (("validity", validity), ("stress", stress)) if study is None]
    if absent:
        notes = [*notes, f"This report holds no {' or '.join(absent)} study."]
    return _report(title, sections, plates, notes)


def validity_report(validity: Validity, title: str, notes: Sequence[str] = ()) -> Report:
    return _report(title, sections_of(validity), _validity_plates(validity), notes)


def stress_report(stress: StressSummary, title: str, notes: Sequence[str] = ()) -> Report:
    return _report(title, sections_of(stress), _stress_plates(stress), notes)


def screening_report(screening: Screening, title: str, notes: Sequence[str] = ()) -> Report:
    return _report(title, sections_of(screening), {}, notes)


def _table_plates(table: DesignTable, findings: Findings, replay: ReplayByIndex) -> Plates:
    rows = tidy_rows(table.rows)
    designs, declarations = distinct_designs(rows), Declarations(table.declarations)

    def replay_row(row: pd.Series, controller: Controller) -> Rollout | None:
        return replay(table.rows.index[row.name], controller)

    plates = {
        "Matched pair": plate(robot_figures.matched_pair, rows, findings, replay_row),
        "Tasks": plate(robot_figures.tasks, rows, replay_row),
        "Reward against competence": plate(score_figures.reward_against_competence, rows, findings),
        "Rank against rank": plate(score_figures.rank_against_rank, designs, findings),
    }
    for task in findings.tasks:
        ours = designs[designs["task"] == task.task]
        plates[f"Gallery, {task.task}"] = plate(robot_figures.gallery, ours, task.task, findings.family, declarations)
    for found in findings.experiments:
        name = f"Hitting times, {found.task}, {found.arm} against {found.reference}"
        plates[name] = plate(score_figures.hitting_times, found)
    return plates


def _validity_plates(validity: Validity) -> Plates:
    return {
        "Validity": plate(study_figures.validity_panels, validity),
        "Budget curve": plate(study_figures.budget_curve, validity),
    }


def _stress_plates(stress: StressSummary) -> Plates:
    return {"Return retained": plate(study_figures.shares_retained, stress)}


def _report(title: str, sections: list[Section], plates: Plates, notes: Sequence[str]) -> Report:
    drawn = {name: found for name, found in plates.items() if isinstance(found, Plate)}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rcc.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda png: base64.b64encode(png).decode()
    html = environment.get_template("page.html").render(
        title=title,
        notes=notes,
        sections=sections,
        marks=Counter(verdict.mark for section in sections for verdict in section.verdicts),
        plates=drawn,
        left_out={name: found for name, found in plates.items() if name not in drawn},
        version=__version__,
    )
    tables = {f"{each.title} {name}": table for each in sections for name, table in each.tables.items()}
    figures = {name: found.png for name, found in drawn.items()}
    return Report(html, _by_file_name(figures), _by_file_name(tables), Summary(title))


def _by_file_name(items: Mapping[str, T]) -> dict[str, T]:
    named: dict[str, T] = {}
    for title, item in items.items():
        name = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:120]
        while name in named:
            name += "_"
        named[name] = item
    return named
