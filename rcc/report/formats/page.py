"""Lays a report out as one HTML page that needs no network: findings first, and then chapters that are folded away."""

import base64
import hashlib
from collections.abc import Iterable
from importlib.resources import files

import jinja2
from plotly.offline import get_plotlyjs

from rcc.report.document import EXPLORER, Document, Term
from rcc.version import __version__


def page_html(document: Document) -> str:
    unexplained, chapters = list(document.terms), document.chapters

    def explain(texts: Iterable[str]) -> list[Term]:
        found = _terms_in(texts, unexplained)
        unexplained[:] = [term for term in unexplained if term not in found]
        return found

    figures = {title: plates for chapter in chapters for title, plates in chapter.figures.items()}
    claims = [headline.claim for headline in document.headlines]
    opening_terms, findings = explain([document.question, *claims, document.scope]), []
    for headline in document.headlines:
        plate = figures.get(headline.exhibit, {}).get(headline.panel)
        findings.append((headline, plate, explain([str(headline), plate.caption if plate else "arm generation"])))
    scripts = [_own_script("page.js"), *([get_plotlyjs(), _own_script("explorer.js")] if document.explorer else [])]
    return _template().render(
        document=document,
        opening_terms=opening_terms,
        findings=findings,
        explored=next((headline for headline in document.headlines if headline.exhibit == EXPLORER), None),
        reasons=list(dict.fromkeys(reason for chapter in chapters for reason in chapter.reasons())),
        note_terms=explain([*document.notes, document.missing, "declarations"]),
        # Any chapter may be the first that a reader opens, so each explains all that the opening did not.
        chapters=[
            (each, _terms_in(each.texts(), unexplained))
            for each in chapters
            if each.shown_sections or each.figures or each.paragraphs
        ],
        scripts=scripts,
        version=__version__,
    )


def designs_html(document: Document) -> str:
    """The report's plot of every design, as a page of its own."""
    scope = "The report explains the scores, and gives the declarations behind them."
    return page_html(Document(document.name, "", scope, (), (), explorer=document.explorer, follows_protocol=False))


def _terms_in(texts: Iterable[str], candidates: Iterable[Term]) -> list[Term]:
    """Those that the texts use, and those that their meanings use in turn, in the glossary's order."""
    text, found = "\n".join(texts), []
    for term in reversed(list(candidates)):
        if term.is_in(text):
            found.append(term)
            text += "\n" + term.meaning
    return found[::-1]


def _own_script(name: str) -> str:
    return files("rcc.report.formats").joinpath(name).read_text(encoding="utf-8")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rcc.report.formats", "."),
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
