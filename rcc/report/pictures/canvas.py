"""What all the figures share: one style, one width, and text that stays text.

A figure is drawn by `draw(figure, *arguments)`, which returns the caption, or raises Unsupported with what it lacks. It
may change the figure's height but not its width, which is that of a paper's column and of a phone.
"""

import io
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from rcc.analysis.results import or_not_computable
from rcc.report.document import Plate

WIDTH = 3.4
"""In inches."""
HEIGHT = 2.6
DPI = 220
MARKERS = "os^Dv"
GREY = "#6b6b6b"
INK = "#1c1c1c"
_TONES = (INK, "#a9a9a9", "#7a4a1e", "#4f6d7a", "#c9a978", "#6b7a1e")

_STYLE = {
    # Names come from users, and a pair of dollar signs must not start a formula.
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.columnspacing": 1.0,
    "legend.handletextpad": 0.4,
    "legend.handlelength": 1.5,
    "figure.constrained_layout.use": True,
    # Publishers refuse Type 3 fonts, which are Matplotlib's default.
    "pdf.fonttype": 42,
    "svg.hashsalt": "rcc",
}
_WITHOUT_DATES = {"png": {"Software": None}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}


@or_not_computable
def plate(draw: Callable[..., str], *arguments: object) -> Plate:
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(WIDTH, HEIGHT), dpi=DPI)
        caption = draw(figure, *arguments)
    return Plate(_saved(figure, "png"), caption, partial(_saved, figure))


def _saved(figure: Figure, extension: str) -> bytes:
    with matplotlib.rc_context(_STYLE):
        figure.savefig(file := io.BytesIO(), format=extension, dpi=DPI, metadata=_WITHOUT_DATES[extension])
    return file.getvalue()


def colour(place: int) -> str:
    """For what is not an arm, such as a task or a sampler. It is never an arm's colour."""
    return _TONES[place % len(_TONES)]


def short(name: str, most: int = 28) -> str:
    """A name that cannot push the axes out of the figure."""
    line = " ".join(name.split())
    return line if len(line) <= most else line[: most - 1] + "…"


def legend_below(figure: Figure, entries: Sequence[tuple[Any, str]]) -> None:
    """In as many columns as the labels leave room for. The figure grows to hold it."""
    handles, labels = [handle for handle, _ in entries], [short(label, 48) for _, label in entries]
    across = max(1, min(len(labels), 54 // (max(map(len, labels)) + 5)))
    figure.set_figheight(figure.get_figheight() + 0.17 * -(-len(labels) // across))
    # Matplotlib hides a label that starts with an underscore, so the names go in afterwards.
    box = figure.legend(handles, ["-"] * len(labels), loc="outside lower center", ncols=across)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(label)


def competence_label(family: str) -> str:
    return f"{short(family, 10)} competence (mean of restarts)"
