"""A command's session at the terminal: progress and messages on stderr, results on stdout."""

import contextlib
import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from rich.table import Table
from rich.text import Text

from rcc.analysis.results import to_json
from rcc.errors import InputError
from rcc.experiment.progress import Advance, Bar, Pace

_MARKS = {"passed": ("PASS  ", "green"), "failed": ("FAIL  ", "red"), "none": ("- ", "")}
_PIPE_WIDTH = 160
_SECONDS_A_LINE = 20


def _console(stderr: bool = False) -> Console:
    # Markup is off, so that users' names stay text.
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    return console


class _Messages(logging.Handler):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console

    def emit(self, record: logging.LogRecord) -> None:
        style = "yellow" if record.levelno >= logging.WARNING else None
        self._console.print(record.getMessage(), style=style, soft_wrap=True)


@contextlib.contextmanager
def progress() -> Iterator[Bar]:
    """Shows rcc's log messages, and gives the function that starts a bar."""
    console, logger = _console(stderr=True), logging.getLogger("rcc")
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[left]}"),
    )
    bars = Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=1,
        disable=not console.is_terminal,
    )

    def start(label: str, total: int) -> Advance:
        task, pace, last_line = bars.add_task(label, total=total, left=""), Pace(total), 0.0
        state = bars.tasks[-1]

        def advance(reused: bool = False) -> None:
            nonlocal last_line
            elapsed = state.elapsed or 0
            seconds = pace.advance(elapsed, reused)
            left = "" if seconds is None else f"about {duration(seconds)} left"
            bars.update(task, advance=1, left=left)
            # A log file cannot show a bar, so it gets a line now and then.
            if not console.is_terminal and elapsed > last_line + _SECONDS_A_LINE:
                last_line = elapsed
                console.print(f"{label}: {state.completed:.0f} of {total}{left and ', '}{left}.")

        return advance

    logger.addHandler(handler := _Messages(console))
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        # Whatever a library or a user's family prints must not end up among the results.
        with bars, contextlib.redirect_stdout(sys.stderr):
            yield start
    finally:
        logger.removeHandler(handler)
        logger.propagate = True


@contextlib.contextmanager
def session(options: Mapping[str, Any]) -> Iterator[Any]:
    """A Lab for the command's --experiment, --workers and --scheduler."""
    from rcc.experiment.lab import Lab, Site, StoreError

    with progress() as bar:
        try:
            with Lab(Site(options["experiment"], options.get("workers"), options.get("scheduler"), bar)) as lab:
                yield lab
        except StoreError as error:
            cause = str(error).partition("\n")[0][:300]
            raise InputError(f"the MLflow store failed ({cause}); once it is back, the same command resumes") from error


def conclude(
    options: Mapping[str, Any],
    lab: Any,
    result: Mapping[str, Any],
    show: Callable[[], None],
    run_id: str | None = None,
) -> None:
    """Print `result` as JSON or through `show`, and then where to see it in the MLflow UI."""
    if options["as_json"]:
        click.echo(json.dumps(to_json(result), indent=1, allow_nan=False))
    else:
        show()
    if lab and lab.link:
        click.echo(f"MLflow UI: {lab.link(run_id)}", err=options["as_json"])


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def say(text: str, style: str | None = None) -> None:
    _console().print(text, style=style, soft_wrap=True)


def show_table(title: str, columns: Iterable[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(
        title=Text(title, style="bold"),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        min_width=len(title),
    )
    for column in columns:
        table.add_column(Text(column), overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    _console().print(table)


def show_declarations(summaries: Mapping[str, str]) -> None:
    for name, summary in summaries.items():
        say(f"{name}: {summary}", "dim")


def show_findings(results: Iterable[Any], notes: Iterable[str], *, tables: bool = True) -> None:
    from rcc.report.draft import DESIGN_LEVEL
    from rcc.report.sections import sections_of

    declarations: dict[str, str] = {}
    said: set[str] = set()
    for section in (section for result in results if result for section in sections_of(result)):
        say(f"\n{section.title}", "bold underline")
        for verdict in section.verdicts:
            _console().print(Text.assemble(_MARKS[verdict.mark], verdict.text), soft_wrap=True)
        if tables:
            say("")
            for title, table in section.tables.items():
                show_table(title, table.columns, table.itertuples(index=False))
        is_marked = any(DESIGN_LEVEL in verdict.text for verdict in section.verdicts)
        for note in section.notes:
            if (tables or (is_marked and note.startswith(DESIGN_LEVEL))) and note not in said:
                say(note, "dim")
                said.add(note)
        declarations |= section.declarations
    say("")
    show_declarations(declarations)
    for note in notes:
        say(note, "bold")
