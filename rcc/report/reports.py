"""The reports of the commands, each put together from the topics that apply to its results."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from rcc.analysis.against_reward import Explained
from rcc.analysis.findings import Findings
from rcc.analysis.screening import Screening
from rcc.analysis.stress import StressSummary
from rcc.analysis.validity import Validity
from rcc.report.document import EXPLORER, Block, Chapter, Document, Headline, Line, Section, declaration_lines
from rcc.report.explorer import explorer_data
from rcc.report.formats.page import page_html
from rcc.report.missing import commands_for, missing_from
from rcc.report.terms import glossary
from rcc.report.topic import UNKNOWN_SETUP, Material, ReplayByIndex, Setup
from rcc.report.topics import topics_of
from rcc.report.topics.design_experiment import on_selection
from rcc.report.writing import counted, designs_and_bodies, listed
from rcc.table import DesignTable
from rcc.values.colours import arm_colours

MOST_FINDINGS = 5
MOST_WORDS = 370
"""Of a summary in the terminal, which leaves room under 400 for the lines that say where the report is."""
_NAMES_LISTED = 4
_NOTHING = Section("No results", (Line("Nothing is computable: the table holds no designs.", mark="none"),), (), (), {})


@dataclass(frozen=True)
class Summary:
    """How a report opens, as plain text that may hold users' names."""

    name: str
    question: str = ""
    findings: tuple[str, ...] = ()
    """At most five, each of a few sentences."""
    claims: tuple[str, ...] = ()
    """The sentence with which each finding starts."""
    scope: str = ""
    """What was run, in a sentence."""
    missing: str = ""
    """What was not computed, and the command that supplies it."""
    results: tuple[str, ...] = ()
    """How the arms did, in paragraphs that are ready for a paper."""


@dataclass(frozen=True, eq=False)
class Report:
    """The names of figures and tables are safe as file names, and have no extension."""

    html: str
    figures: dict[str, bytes]
    """PNG files."""
    tables: dict[str, pd.DataFrame]
    summary: Summary
    document: Document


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
    setup: Setup = UNKNOWN_SETUP,
) -> Report:
    """The page of `rcc analyze`, with the validity and stress studies where there are any.

    `colours` holds those that arms already have. `options` choose the same designs on a command line.
    """
    terms = glossary(findings.thresholds, table.declarations, with_competence=findings.has_competence)
    if not findings.tasks:
        return _report(Document(title, question, "The table holds no designs.", terms, notes))
    arms = sorted(set(table.rows["arm"].fillna("").astype(str)))
    material, results = Material(table, arm_colours(arms, colours), replay, setup), [findings, validity, stress]
    headlines, missing = _headlines(results), missing_from(findings, validity, stress)
    explored = next((headline.panel for headline in headlines if headline.exhibit == EXPLORER), "")
    document = Document(
        title,
        question or _usual_question(findings),
        f"{_scope(findings, arms)} {caveat}".strip(),
        terms,
        notes,
        headlines,
        _chapters(results, material),
        missing="; ".join(missing),
        command=commands_for(missing.values(), options or {}, title),
        explorer=explorer_data(material, findings.family if _is_on_competence(findings) else None, explored),
        follows_protocol=findings.has_competence,
        results=[text for topic, result in topics_of(results) for text in topic.results(result)],
    )
    return _report(document)


def validity_report(validity: Validity, title: str, notes: Sequence[str] = ()) -> Report:
    scope = f"Checks of {validity.family} competence on {counted(len(validity.tasks), 'task')}."
    return _study_report(validity, title, scope, notes)


def stress_report(stress: StressSummary, title: str, notes: Sequence[str] = ()) -> Report:
    scope = "Each design's best gait, or its policy, is run again under faults and other physics."
    return _study_report(stress, title, scope, notes)


def screening_report(screening: Screening, title: str, notes: Sequence[str] = ()) -> Report:
    scope = f"{counted(len(screening.searches), 'search')}, screened on {listed(screening.families)} competence."
    return _study_report(screening, title, scope, notes)


def sections_of(*results: object) -> list[Section]:
    """Those that have something to say, in the order of the page."""
    with_designs = [result for result in results if not isinstance(result, Findings) or result.tasks]
    sections = [section for topic, result in topics_of(with_designs) for section in topic.sections(result)]
    return [section for section in sections if section.verdicts or section.tables] or [_NOTHING]


def summary_blocks(summary: Summary, notes: Sequence[str]) -> Iterator[Block]:
    """The findings, and then the notes. Where the words run out, the last findings go without their evidence."""
    opening = [Line(f"{summary.name}: {summary.question}", "bold"), Line(summary.scope, "dim")]
    closing = [Line(text) for text in (*notes, summary.missing) if text and text not in summary.scope]
    room = MOST_WORDS - _words(*(line.text for line in opening + closing), *summary.claims)
    yield from opening
    for place, (claim, finding) in enumerate(zip(summary.claims, summary.findings, strict=True), start=1):
        yield Line(f"\n{place}. {claim}", "bold")
        evidence = finding.removeprefix(claim).strip()
        if (room := room - _words(evidence)) >= 0:
            yield Line(evidence)
    yield Line("" if summary.findings else "\nThere is too little here for a finding yet.\n")
    yield from closing


def detail_blocks(summary: Summary, result: object, notes: Iterable[str]) -> Iterator[Block]:
    """The answer, and then every verdict and table behind it, the declarations and the notes."""
    yield from (Line(finding, "bold") for finding in summary.findings)
    declarations: dict[str, str] = {}
    said: set[str] = set()
    for section in sections_of(result):
        yield Line(f"\n{section.title}", "bold underline")
        yield from section.verdicts
        yield Line("")
        yield from section.tables
        remarks = (*section.notes, *section.left_out)
        yield from (Line(remark, "dim") for remark in remarks if remark not in said)
        said.update(remarks)
        declarations |= section.declarations
    yield Line("")
    yield from declaration_lines(declarations)
    yield from (Line(note, "bold") for note in notes)


def _words(*texts: str) -> int:
    return sum(len(text.split()) for text in texts)


def _study_report(result: Validity | StressSummary | Screening, title: str, scope: str, notes: Sequence[str]) -> Report:
    """What is one chapter of an analysis, as a page. Its title is the question, and each section is a chapter."""
    (whole,) = _chapters([result], Material())
    chapters = [Chapter(section.title, [section]) for section in sections_of(result)]
    chapters.append(Chapter("Figures", exhibits=whole.exhibits))
    terms = glossary(result.thresholds)
    return _report(Document(title, whole.title, scope, terms, notes, _headlines([result]), chapters))


def _chapters(results: Sequence[object], material: Material) -> list[Chapter]:
    chapters: dict[str, Chapter] = {}
    for topic, result in topics_of(results):
        chapter = chapters.setdefault(topic.chapter, Chapter(topic.chapter))
        chapter.sections.extend(topic.sections(result))
        chapter.exhibits.update(topic.exhibits(result, material))
        chapter.paragraphs.extend(topic.paragraphs(result, material))
    return list(chapters.values())


def _headlines(results: Sequence[object]) -> list[Headline]:
    """The most important first. What does not fit is in the chapters."""
    found = [(rank, tell(result)) for topic, result in topics_of(results) for rank, tell in topic.headlines.items()]
    return [headline for _, headline in sorted(found, key=lambda each: each[0]) if headline][:MOST_FINDINGS]


def _is_on_competence(findings: Findings) -> bool:
    return findings.has_competence and not all(task.is_on_reward for task in findings.tasks)


def _usual_question(findings: Findings) -> str:
    if experiments := on_selection(findings):
        arms, references = {each.arm for each, _ in experiments}, {each.reference for each, _ in experiments}
        subject = f"Does the arm '{listed(arms)}'" if len(arms) == 1 else "Do other rules of selection"
        rival = "selecting on reward alone" if len(references) == 1 else "the reward-only arms"
        return f"{subject} find more competent bodies than {rival}, at no cost in reward?"
    if findings.comparisons:
        return "Which arm's searches end with the better bodies?"
    if any(isinstance(task.explained, Explained) and not task.is_on_reward for task in findings.tasks):
        return "How much of a body's competence does its task reward reveal?"
    return "Which bodies do their task best" + (" with no trained controller?" if _is_on_competence(findings) else "?")


def _scope(findings: Findings, arms: list[str]) -> str:
    tasks = findings.tasks
    designs = designs_and_bodies(sum(task.designs_with_repeats for task in tasks), findings.bodies)
    where = listed(task.task for task in tasks) if len(tasks) <= _NAMES_LISTED else counted(len(tasks), "task")
    text = f"{designs} from {counted(sum(task.searches for task in tasks), 'search')} on {where}"
    if len(arms) > 1:
        text += f", in the arms {listed(arms)}" if len(arms) <= _NAMES_LISTED else f", in {len(arms)} arms"
    if not findings.has_competence:
        return f"{text}."
    return f"{text}. Competence is what a body earns with no sensors, under a gait of the family {findings.family}."


def _report(document: Document) -> Report:
    figures = {name: plate.png for name, (_, plate) in document.named_figures().items()}
    tables = {
        name: pd.DataFrame(grid.rows, columns=grid.columns) for name, (_, grid) in document.named_tables().items()
    }
    findings, claims = tuple(map(str, document.headlines)), tuple(each.claim for each in document.headlines)
    missing = document.missing and f"Not computed: {document.missing}. To add that, run: {document.command}"
    summary = Summary(
        document.name, document.question, findings, claims, document.scope, missing, tuple(document.results)
    )
    return Report(page_html(document), figures, tables, summary, document)
