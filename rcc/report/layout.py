"""Lays a report out as one HTML page that needs no network: findings first, and then chapters that are folded away."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import jinja2
from plotly.offline import get_plotlyjs

from rcc.analysis.results import NotComputable
from rcc.report.exhibits import Exhibits, drawn, label
from rcc.report.headlines import Headline
from rcc.report.pictures.canvas import Plate
from rcc.report.terms import Term, terms_in
from rcc.report.writing import Section
from rcc.version import __version__


@dataclass(frozen=True, eq=False)
class Chapter:
    title: str
    sections: Sequence[Section] = ()
    exhibits: Exhibits = field(default_factory=dict)
    paragraphs: Sequence[str] = ()

    @property
    def shown_sections(self) -> list[Section]:
        return [each for each in self.sections if each.tables or not all(said.is_gap for said in each.verdicts)]

    @property
    def figures(self) -> dict[str, dict[str, Plate]]:
        return {title: drawn(panels) for title, panels in self.exhibits.items() if drawn(panels)}

    @property
    def declarations(self) -> dict[str, str]:
        return {name: text for section in self.shown_sections for name, text in section.declarations.items()}

    def texts(self) -> Iterator[str]:
        """All that a reader meets in it."""
        yield from (self.title, *self.paragraphs)
        for section in self.shown_sections:
            yield from (section.title, section.explanation, *section.notes, *section.tables)
            yield from (verdict.text for verdict in section.verdicts if not verdict.is_gap)
            for table in section.tables.values():
                yield from (*table.columns, *set(table.to_numpy().ravel()))
        yield from (plate.caption for plates in self.figures.values() for plate in plates.values())

    def reasons(self) -> Iterator[str]:
        """Why each result or figure that it lacks is left out."""
        yield from (verdict.text for section in self.sections for verdict in section.verdicts if verdict.is_gap)
        yield from (reason for section in self.sections for reason in section.left_out)
        for title, panels in self.exhibits.items():
            for name, gap in panels.items():
                if isinstance(gap, NotComputable):
                    yield f"The figure '{label(title, name)}' is not drawn: {gap.reason}."


@dataclass(frozen=True)
class Opening:
    name: str
    question: str
    scope: str
    """What was run, in a sentence."""
    headlines: Sequence[Headline]


def page_html(
    opening: Opening,
    chapters: Sequence[Chapter],
    glossary: Sequence[Term],
    notes: Sequence[str],
    *,
    missing: str = "",
    command: str = "",
    explorer: dict[str, Any] | None = None,
) -> str:
    """`missing` names what was not computed, and `command` would supply it."""
    unexplained = list(glossary)

    def explain(texts: Iterable[str]) -> list[Term]:
        found = terms_in(texts, unexplained)
        unexplained[:] = [term for term in unexplained if term not in found]
        return found

    figures = {title: plates for chapter in chapters for title, plates in chapter.figures.items()}
    opening_terms, findings = explain([opening.question, opening.scope]), []
    for headline in opening.headlines:
        plate = figures.get(headline.exhibit, {}).get(headline.panel)
        findings.append((headline, plate, explain([str(headline), plate.caption if plate else "arm generation"])))
    scripts = [_own_script("page.js"), *([get_plotlyjs(), _own_script("explorer.js")] if explorer else [])]
    return _template().render(
        opening=opening,
        opening_terms=opening_terms,
        findings=findings,
        notes=notes,
        missing=missing,
        command=command,
        reasons=list(dict.fromkeys(reason for chapter in chapters for reason in chapter.reasons())),
        note_terms=explain([*notes, missing, "declarations"]),
        # Any chapter may be the first that a reader opens, so each explains all that the opening did not.
        chapters=[
            (each, terms_in(each.texts(), unexplained))
            for each in chapters
            if each.shown_sections or each.figures or each.paragraphs
        ],
        explorer=explorer,
        scripts=scripts,
        version=__version__,
    )


def _own_script(name: str) -> str:
    return files("rcc.report").joinpath(name).read_text()


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rcc.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = _base64
    # The page's policy lets only these very scripts run.
    environment.filters["allowed"] = lambda script: f"'sha256-{_base64(hashlib.sha256(script.encode()).digest())}'"
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template("page.html")


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
