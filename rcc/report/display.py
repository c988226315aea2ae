"""How a command's result shows itself: the same lines and tables in a terminal, a notebook and `print`."""

import html
import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rcc.analysis.results import to_json

_PIPE_WIDTH = 160
_MARKS = {"passed": ("PASS", "green"), "failed": ("FAIL", "red"), "none": ("-", "")}
_CSS = {"dim": "opacity: .7", "bold": "font-weight: bold", "yellow": "color: #b26a00", "": ""}
_CSS |= {"bold underline": "font-weight: bold; font-size: 1.2em", "green": "color: #2e7d32", "red": "color: #c62828"}


@dataclass(frozen=True)
class Line:
    text: str
    style: str = ""
    mark: str = ""
    """For a verdict: passed, failed or none."""

    def print(self, console: Console) -> None:
        word, colour = _MARKS.get(self.mark, ("", ""))
        lead = f"{word}{'  ' if colour else ' '}" if word else ""
        console.print(Text.assemble((lead, colour), (self.text, self.style)), soft_wrap=True)

    def html(self) -> str:
        word, colour = _MARKS.get(self.mark, ("", ""))
        lead = f'<b style="{_CSS[colour]}">{word}</b> ' if colour else ""
        return f'<p style="{_CSS[self.style]}">{lead}{html.escape(self.text.strip())}</p>' if self.text else ""


@dataclass(frozen=True)
class Grid:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]

    def print(self, console: Console) -> None:
        title = Text(self.title, style="bold")
        table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, min_width=len(title))
        for column in self.columns:
            table.add_column(Text(column), overflow="fold")
        for row in self.rows:
            table.add_row(*(Text(str(cell)) for cell in row))
        console.print(table)

    def html(self) -> str:
        def cells(tag: str, row: Iterable[object]) -> str:
            opening = f'<{tag} style="text-align: left; white-space: pre-wrap">'
            return "<tr>" + "".join(f"{opening}{html.escape(str(cell))}</{tag}>" for cell in row) + "</tr>"

        head, body = cells("th", self.columns), "".join(cells("td", row) for row in self.rows)
        return f"{Line(self.title, 'bold').html()}<table><thead>{head}</thead><tbody>{body}</tbody></table>"


Block = Line | Grid


class Displayed(ABC):
    """The result of a command. A subclass is a dataclass with `repr=False`; its fields are the keys of `--json`."""

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """What to show, from top to bottom."""

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        return to_json(self)

    def __repr__(self) -> str:
        console = Console(file=(text := io.StringIO()), width=_PIPE_WIDTH, force_jupyter=False, color_system=None)
        for block in self.blocks():
            block.print(console)
        return text.getvalue().strip("\n")

    def _repr_html_(self) -> str:
        return "\n".join(block.html() for block in self.blocks())


def plain_console(stderr: bool = False) -> Console:
    """Markup is off, so that users' names stay text."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False, force_jupyter=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    return console


def declaration_lines(summaries: Mapping[str, object]) -> Iterator[Line]:
    """Given declarations, or their summaries, by id."""
    return (Line(f"{name}: {summary}", "dim") for name, summary in summaries.items())


def finding_blocks(results: Iterable[Any], notes: Iterable[str], *, tables: bool = True) -> Iterator[Block]:
    """The verdicts of some analyses, with their tables if wanted, and then their declarations and the notes."""
    from rcc.report.sections import sections_of  # loads the statistics
    from rcc.report.writing import DESIGN_LEVEL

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


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"
