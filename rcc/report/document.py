"""What is shown, apart from how. Results of commands and sections of reports are made of the same lines and grids."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from rcc.analysis.results import Maybe, NotComputable, computed

T = TypeVar("T")
EXPLORER = "explorer"
"""In place of an exhibit's title: the interactive plot."""
METHODS = "Methods"
"""The chapter whose paragraphs a paper gets."""


@dataclass(frozen=True)
class Line:
    text: str
    style: str = ""
    mark: Literal["", "passed", "failed", "none"] = ""
    """For a verdict. Only a comparison with a threshold that was fixed beforehand passes or fails."""
    is_gap: bool = False
    """Whether it only says that something is not computable. The page gathers these in one place."""


@dataclass(frozen=True)
class Grid:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]


Block = Line | Grid


@dataclass(frozen=True, eq=False)
class Section:
    title: str
    verdicts: tuple[Line, ...]
    tables: tuple[Grid, ...]
    """Every cell is text, ready to print."""
    notes: tuple[str, ...]
    """What the tables' marks mean, and why their gaps are there. Print them under the tables."""
    declarations: dict[str, str]
    """{id: summary}"""
    explanation: str = ""
    """What the section asks, for a reader who is new to the method."""
    left_out: tuple[str, ...] = ()
    """Why each column that would hold nothing but gaps is not in its table."""


@dataclass(frozen=True, eq=False)
class Plate:
    """A figure, as drawn."""

    png: bytes
    caption: str
    saved_as: Callable[[str], bytes]
    """Gives it as a 'pdf' or an 'svg' file."""


Exhibits = dict[str, dict[str, Maybe[Plate]]]
"""Groups of panels, such as one for each task: by the group's title, and then by the panel's label."""


@dataclass(frozen=True)
class Headline:
    """A finding that a report may open with, and the figure that stands beside it."""

    claim: str
    evidence: str
    exhibit: str
    panel: str = ""

    def __str__(self) -> str:
        return f"{self.claim} {self.evidence}"


Snapshots = list[list[list[str]]]
"""A colour for each voxel of a square body, by moment, row and column."""


@dataclass(frozen=True)
class Term:
    name: str
    pattern: str
    """A regular expression for its uses, which is looked for as a whole word, in any case."""
    meaning: str
    picture: Snapshots | None = None

    def is_in(self, text: str) -> bool:
        return bool(re.search(rf"(?i)(?<![a-z])(?:{self.pattern})(?![a-z])", text))


@dataclass(frozen=True, eq=False)
class Chapter:
    title: str
    sections: list[Section] = field(default_factory=list)
    exhibits: Exhibits = field(default_factory=dict)
    paragraphs: list[str] = field(default_factory=list)

    @property
    def shown_sections(self) -> list[Section]:
        return [each for each in self.sections if each.tables or not all(said.is_gap for said in each.verdicts)]

    @property
    def figures(self) -> dict[str, dict[str, Plate]]:
        """The exhibits, without the panels that could not be drawn."""
        return {title: plates for title, panels in self.exhibits.items() if (plates := computed(panels))}

    @property
    def declarations(self) -> dict[str, str]:
        return {name: text for section in self.shown_sections for name, text in section.declarations.items()}

    def texts(self) -> Iterator[str]:
        """All that a reader meets in it."""
        yield from (self.title, *self.paragraphs)
        for section in self.shown_sections:
            yield from (section.title, section.explanation, *section.notes)
            yield from (verdict.text for verdict in section.verdicts if not verdict.is_gap)
            for table in section.tables:
                yield from (table.title, *table.columns, *{cell for row in table.rows for cell in row})
        yield from (plate.caption for plates in self.figures.values() for plate in plates.values())

    def reasons(self) -> Iterator[str]:
        """Why each result or figure that it lacks is left out."""
        yield from (verdict.text for section in self.sections for verdict in section.verdicts if verdict.is_gap)
        yield from (reason for section in self.sections for reason in section.left_out)
        for title, panels in self.exhibits.items():
            for name, gap in panels.items():
                if isinstance(gap, NotComputable):
                    yield f"The figure '{label(title, name)}' is not drawn: {gap.reason}."


@dataclass(frozen=True, eq=False)
class Document:
    """A whole report."""

    name: str
    question: str
    scope: str
    """What was run, in a sentence."""
    terms: Sequence[Term]
    notes: Sequence[str]
    headlines: Sequence[Headline] = ()
    chapters: Sequence[Chapter] = ()
    missing: str = ""
    """What was not computed."""
    command: str = ""
    """The command line that would supply it."""
    explorer: dict[str, Any] | None = None
    """The data of the interactive plot."""
    follows_protocol: bool = True
    """Whether it holds scores by the paper's protocol, and so credits the paper."""
    results: Sequence[str] = ()
    """How the arms did, in paragraphs for a paper."""

    def named_figures(self) -> dict[str, tuple[str, Plate]]:
        """By file name: each panel, with the title of its exhibit."""
        return _by_file_name(
            (f"{title} {name if len(plates) > 1 else ''}", (title, plate))
            for chapter in self.chapters
            for title, plates in chapter.figures.items()
            for name, plate in plates.items()
        )

    def named_tables(self) -> dict[str, tuple[Section, Grid]]:
        """By file name: each table, with its section."""
        sections = [section for chapter in self.chapters for section in chapter.sections]
        return _by_file_name((f"{each.title} {grid.title}", (each, grid)) for each in sections for grid in each.tables)


def label(*parts: str | None) -> str:
    """What a panel is called."""
    return ", ".join(part for part in parts if part)


def declaration_lines(summaries: Mapping[str, object]) -> Iterator[Line]:
    """Given declarations, or their summaries, by id."""
    return (Line(f"{name}: {summary}", "dim") for name, summary in summaries.items())


def _by_file_name(items: Iterable[tuple[str, T]]) -> dict[str, T]:
    named: dict[str, T] = {}
    for title, item in items:
        name = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:120]
        while name in named:
            name += "_"
        named[name] = item
    return named
