"""The reports: what each opens with, and which chapters it has."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd

from rcc.analysis.findings import Findings
from rcc.analysis.screening import Screening
from rcc.analysis.stress import StressSummary
from rcc.analysis.validity import Validity
from rcc.report import arm_headlines, exhibits, headlines, measurement_text
from rcc.report.archive_text import archive_sections
from rcc.report.arm_text import arm_sections, seeds_section
from rcc.report.document import Block, Grid, Line, declaration_lines
from rcc.report.exhibits import Exhibits, ReplayByIndex
from rcc.report.headlines import EXPLORER, Headline
from rcc.report.layout import Chapter, Opening, page_html
from rcc.report.methods import methods_paragraph
from rcc.report.missing import command_line, missing_from
from rcc.report.pictures.canvas import Plate
from rcc.report.pictures.explorer import explorer_data
from rcc.report.screening_text import SCREENED_IN_A_STUDY, screening_section
from rcc.report.sections import sections_of
from rcc.report.terms import glossary
from rcc.report.writing import DESIGN_LEVEL, Section, counted, designs_and_bodies, listed
from rcc.table import DesignTable
from rcc.values.colours import arm_colours

T = TypeVar("T")

MOST_FINDINGS = 5
METHODS = "Methods"
_NAMES_LISTED = 4
_VALIDITY, _STRESS = "Can the score be trusted?", "What survives a disturbance?"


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
    chapters: Sequence[Chapter]


def build_report(
    table: DesignTable,
    findings: Findings,
    *,
    title: str,
    question: str = "",
    caveat: str = "",
    validity: Validity | None = None,
    stress: StressSummary | None = None,
    replay: ReplayByIndex,
    notes: Sequence[str] = (),
    colours: Mapping[str, str] | None = None,
    options: Mapping[str, str] | None = None,
) -> Report:
    """The page of `rcc analyze`, with the validity and stress studies where there are any.

    `colours` holds those that arms already have. `options` choose the same designs on a command line.
    """
    terms = glossary(findings.thresholds, table.declarations)
    if not findings.tasks:
        opening = Opening(title, question, "The table holds no designs.", [])
        return _report(opening, [], page_html(opening, [], terms, notes))
    arms = sorted(set(table.rows["arm"].fillna("").astype(str)))
    colours = arm_colours(arms, colours)
    chapters = _table_chapters(findings, exhibits.table_exhibits(table, findings, replay, colours))
    if validity is not None:
        chapters.append(Chapter(_VALIDITY, sections_of(validity), exhibits.validity_exhibits(validity)))
    if stress is not None:
        chapters.append(Chapter(_STRESS, sections_of(stress), exhibits.stress_exhibits(stress)))
    chapters.append(Chapter(METHODS, paragraphs=[methods_paragraph(table, findings)]))
    chosen = _chosen_headlines(findings, validity, stress)
    scope = f"{_scope(findings, arms)} {caveat}".strip()
    opening = Opening(title, question or arm_headlines.usual_question(findings), scope, chosen)
    explored = next((headline.panel for headline in chosen if headline.exhibit == EXPLORER), None)
    missing = missing_from(findings, validity, stress)
    html = page_html(
        opening,
        chapters,
        terms,
        notes,
        missing="; ".join(each.subject for each in missing),
        command=command_line(missing, options or {}, title),
        explorer=None if explored is None else explorer_data(table, findings.family, colours, explored),
    )
    return _report(opening, chapters, html)


def validity_report(validity: Validity, title: str, notes: Sequence[str] = ()) -> Report:
    scope = f"Checks of {validity.family} competence on {counted(len(validity.tasks), 'task')}."
    opening = Opening(title, _VALIDITY, scope, _present([headlines.validity_headline(validity)]))
    return _study_report(validity, opening, exhibits.validity_exhibits(validity), notes)


def stress_report(stress: StressSummary, title: str, notes: Sequence[str] = ()) -> Report:
    scope = "Each design's best gait, or its policy, is run again under faults and other physics."
    opening = Opening(title, _STRESS, scope, _present([headlines.stress_headline(stress)]))
    return _study_report(stress, opening, exhibits.stress_exhibits(stress), notes)


def screening_report(screening: Screening, title: str, notes: Sequence[str] = ()) -> Report:
    scope = f"{counted(len(screening.searches), 'search')}, screened on {listed(screening.families)} competence."
    found = headlines.screening_headline(screening) or headlines.no_choice_headline(screening)
    opening = Opening(title, "Which body of each search is worth building?", scope, [found])
    return _study_report(screening, opening, exhibits.screening_exhibits(screening), notes)


def _study_report(
    result: Validity | StressSummary | Screening, opening: Opening, figures: Exhibits, notes: Sequence[str]
) -> Report:
    chapters = [Chapter(section.title, [section]) for section in sections_of(result)]
    chapters.append(Chapter("Figures", exhibits=figures))
    return _report(opening, chapters, page_html(opening, chapters, glossary(result.thresholds), notes))


def _table_chapters(findings: Findings, figures: Exhibits) -> list[Chapter]:
    def shown(*titles: str) -> Exhibits:
        return {title: figures[title] for title in titles}

    return [
        Chapter(
            "The designs", [measurement_text.designs_section(findings)], shown(exhibits.GALLERY, exhibits.IN_MOTION)
        ),
        Chapter(
            "Reward against competence",
            [measurement_text.reward_section(findings)],
            shown(exhibits.SCATTER, exhibits.PAIR, exhibits.PAIR_IN_MOTION),
        ),
        Chapter(
            "Arm against arm", arm_sections(findings), shown(exhibits.IN_BAND, exhibits.IN_SEARCH, exhibits.HITTING)
        ),
        Chapter("The archives of MAP-Elites", archive_sections(findings.archives), shown(exhibits.ARCHIVE)),
        Chapter(
            "Which body to build?", [screening_section(findings.screening, SCREENED_IN_A_STUDY)], shown(exhibits.PICKS)
        ),
        Chapter("How many seeds?", [seeds_section(findings)], shown(exhibits.SEEDS)),
        Chapter("Do other families agree?", [measurement_text.families_section(findings)], shown(exhibits.RANKS)),
        Chapter("Does shape predict competence?", [measurement_text.geometry_section(findings)]),
    ]


def _chosen_headlines(findings: Findings, validity: Validity | None, stress: StressSummary | None) -> list[Headline]:
    """The most important first. What does not fit is in the chapters."""
    candidates = [
        arm_headlines.experiment_headline(findings),
        arm_headlines.baseline_headline(findings),
        headlines.reward_headline(findings),
        headlines.best_body_headline(findings),
        headlines.archive_headline(findings),
        headlines.screening_headline(findings.screening, SCREENED_IN_A_STUDY),
        headlines.validity_headline(validity),
        headlines.stress_headline(stress),
        headlines.pair_headline(findings),
        headlines.seeds_headline(findings),
        headlines.family_headline(findings),
    ]
    return _present(candidates)[:MOST_FINDINGS]


def _present(candidates: Iterable[Headline | None]) -> list[Headline]:
    return [each for each in candidates if each is not None]


def _scope(findings: Findings, arms: list[str]) -> str:
    tasks = findings.tasks
    designs = designs_and_bodies(sum(task.designs_with_repeats for task in tasks), findings.bodies)
    where = listed(task.task for task in tasks) if len(tasks) <= _NAMES_LISTED else counted(len(tasks), "task")
    text = f"{designs} from {counted(sum(task.searches for task in tasks), 'search')} on {where}"
    if len(arms) > 1:
        text += f", in the arms {listed(arms)}" if len(arms) <= _NAMES_LISTED else f", in {len(arms)} arms"
    return f"{text}. Competence is under the family {findings.family}."


def _report(opening: Opening, chapters: Sequence[Chapter], html: str) -> Report:
    figures = {name: plate.png for name, (_, plate) in named_figures(chapters).items()}
    tables = {name: section.tables[caption] for name, (section, caption) in named_tables(chapters).items()}
    summary = Summary(opening.name, opening.question, tuple(map(str, opening.headlines)))
    return Report(html, figures, tables, summary, chapters)


def named_figures(chapters: Sequence[Chapter]) -> dict[str, tuple[str, Plate]]:
    """By file name: each panel, with the title of its exhibit."""
    return _by_file_name(
        (f"{title} {name if len(plates) > 1 else ''}", (title, plate))
        for chapter in chapters
        for title, plates in chapter.figures.items()
        for name, plate in plates.items()
    )


def named_tables(chapters: Sequence[Chapter]) -> dict[str, tuple[Section, str]]:
    """By file name: each table's section, and its caption there."""
    sections = [section for chapter in chapters for section in chapter.sections]
    return _by_file_name((f"{each.title} {caption}", (each, caption)) for each in sections for caption in each.tables)


def _by_file_name(items: Iterable[tuple[str, T]]) -> dict[str, T]:
    named: dict[str, T] = {}
    for title, item in items:
        name = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:120]
        while name in named:
            name += "_"
        named[name] = item
    return named


def finding_blocks(results: Iterable[Any], notes: Iterable[str], *, tables: bool = True) -> Iterator[Block]:
    """The verdicts of some analyses, with their tables if wanted, and then their declarations and the notes."""
    declarations: dict[str, str] = {}
    said: set[str] = set()
    for section in (section for result in results if result for section in sections_of(result)):
        yield Line(f"\n{section.title}", "bold underline")
        yield from (Line(verdict.text, mark=verdict.mark) for verdict in section.verdicts)
        if tables:
            yield Line("")
            for title, table in section.tables.items():
                yield Grid(title, list(table.columns), list(table.itertuples(index=False)))
        is_marked = any(DESIGN_LEVEL in verdict.text for verdict in section.verdicts)
        for note in (*section.notes, *section.left_out):
            if (tables or (is_marked and note.startswith(DESIGN_LEVEL))) and note not in said:
                said.add(note)
                yield Line(note, "dim")
        declarations |= section.declarations
    yield Line("")
    yield from declaration_lines(declarations)
    yield from (Line(note, "bold") for note in notes)
