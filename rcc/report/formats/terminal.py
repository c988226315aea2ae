"""Lines and grids as text, for a terminal and for `print`."""

import io
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rcc.report.document import Block, Line

_PIPE_WIDTH = 160
_LEADS = {"passed": ("PASS  ", "green"), "failed": ("FAIL  ", "red"), "none": ("- ", ""), "": ("", "")}


def plain_console(stderr: bool = False) -> Console:
    """Markup is off, so that users' names stay text."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False, force_jupyter=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    return console


def show(block: Block, console: Console) -> None:
    if isinstance(block, Line):
        # A line that holds a command stays whole, so that it can be copied.
        is_whole = not console.is_terminal or "rcc " in block.text
        console.print(Text.assemble(_LEADS[block.mark], (block.text, block.style)), soft_wrap=is_whole)
        return
    title = Text(block.title, style="bold")
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, min_width=len(title))
    for column in block.columns:
        table.add_column(Text(column), overflow="fold")
    for row in block.rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    console.print(table)


def plain_text(blocks: Iterable[Block]) -> str:
    console = Console(file=(text := io.StringIO()), width=_PIPE_WIDTH, force_jupyter=False, color_system=None)
    for block in blocks:
        show(block, console)
    return text.getvalue().strip("\n")
