"""What all the figures share: one style, and text that stays text."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rcc.analysis.results import or_not_computable

WIDTH = 10.0
DPI = 150
# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^Dv"
GREY = "#6b6b6b"

_STYLE = {
    # Names come from users, and a pair of dollar signs must not start a formula.
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "figure.constrained_layout.use": True,
}


@dataclass(frozen=True)
class Plate:
    png: bytes
    caption: str
    width: int
    """On the page, in CSS pixels: 100 an inch, so that text has one size in all the figures."""


@or_not_computable
def plate(draw: Callable[..., str], *arguments: object) -> Plate:
    """`draw(figure, *arguments)` returns the caption, or raises Unsupported with what it lacks."""
    with matplotlib.rc_context(_STYLE):
        figure, png = Figure(dpi=DPI), io.BytesIO()
        caption = draw(figure, *arguments)
        figure.savefig(png, format="png", dpi=DPI, metadata={"Software": None})
    return Plate(png.getvalue(), caption, round(100 * figure.get_figwidth()))


def panels(figure: Figure, count: int, height: float = 3.3, columns: int = 3) -> list[Axes]:
    """`count` panels in rows, each of the same size however many there are."""
    across, down = min(count, columns), -(-count // columns)
    figure.set_size_inches(WIDTH * max(across, 1.5) / columns, height * down)
    return [figure.add_subplot(down, across, place + 1) for place in range(count)]


def colour(place: int) -> str:
    return COLOURS[place % len(COLOURS)]


def legend(owner: Axes | Figure, entries: Sequence[tuple[Any, str]], **placement: Any) -> None:
    # Matplotlib hides a label that starts with an underscore, so the names go in afterwards.
    box = owner.legend([handle for handle, _ in entries], ["-"] * len(entries), **placement)
    for text, (_, label) in zip(box.get_texts(), entries, strict=True):
        text.set_text(short(label, 48))


def short(name: str, most: int = 28) -> str:
    """A name that cannot push the axes out of the figure."""
    line = " ".join(name.split())
    return line if len(line) <= most else line[: most - 1] + "…"


def blank(axes: Axes, message: str) -> None:
    axes.set_axis_off()
    axes.text(0.5, 0.5, message, ha="center", va="center", color=GREY, transform=axes.transAxes)
