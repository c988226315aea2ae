"""A MAP-Elites archive as a map, with each elite's body in its cell."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rcc.analysis.archive import SearchArchive
from rcc.report.archive_text import axis_words, cell_count, quality_words
from rcc.report.pictures.canvas import short
from rcc.report.pictures.robots import body_picture
from rcc.report.writing import number
from rcc.values.body import Body

_BODY_SHARE = 0.76
"""Of a cell's side. The rim that is left shows the cell's colour."""
_MOST_CELLS_WITH_BODIES = 16


def draw_archive(figure: Figure, archive: SearchArchive) -> str:
    """The map is cut to the cells around the elites, which leaves their bodies more room."""
    cells = np.array([elite.cell for elite in archive.elites])
    first, counts = cells.min(axis=0), np.ptp(cells, axis=0) + 1
    edges = [np.linspace(*axis.span, axis.cells + 1) for axis in archive.axes if axis.span]
    edges = [each[start : start + count + 1] for each, start, count in zip(edges, first, counts, strict=True)]
    qualities = np.full(counts, np.nan)
    qualities[tuple((cells - first).T)] = [elite.quality for elite in archive.elites]

    # Cells are square, and no larger than those of a map that is four across.
    side = 0.82 * figure.get_figwidth() / max(*counts, 4)
    figure.set_figheight(max(side * counts[1], 1.9) + 1.3)
    axes = figure.add_subplot()
    mesh = axes.pcolormesh(qualities.T, cmap="viridis", edgecolors="#e4e4e4", linewidth=0.4)
    has_bodies = max(counts) <= _MOST_CELLS_WITH_BODIES
    if has_bodies:
        for elite, (x, y) in zip(archive.elites, cells - first + 0.5, strict=True):
            picture = body_picture(Body.from_text(elite.body), voxel_pixels=20)
            across, up = _BODY_SHARE / 2 * np.divide(picture.size, max(picture.size))
            axes.imshow(np.asarray(picture), extent=(x - across, x + across, y - up, y + up), zorder=2)
    axes.set(xlim=(0, counts[0]), ylim=(0, counts[1]), aspect="equal")
    axes.set_title(f"{short(archive.arm, 26)}, seed {archive.seed}")
    for shown, axis, ends in zip((axes.xaxis, axes.yaxis), archive.axes, edges, strict=True):
        # Ticks stand at round values, and positions count cells.
        ticks = MaxNLocator(6, steps=[1, 2, 5], integer=axis.name == "contact_gaps").tick_values(*ends[[0, -1]])
        ticks = ticks[(ticks >= ends[0] - 1e-9) & (ticks <= ends[-1] + 1e-9)]
        shown.set_ticks(np.interp(ticks, ends, range(len(ends))), [f"{tick:.4g}" for tick in ticks.round(9) + 0.0])
        shown.set_label_text(axis_words(axis.name))
    figure.colorbar(mesh, location="bottom", aspect=30, label=f"colour: {quality_words(archive)}")

    best = archive.elites[0]
    caption = (
        f"The archive of {archive.arm} at seed {archive.seed} on {archive.task}: {len(archive.elites)} of "
        f"{cell_count(archive)} cells hold a design. A cell's colour is the score of its best design"
        f"{', whose body it shows' if has_bodies else '; the cells are too small to show bodies'}. "
        f"The best of all is {best.design}, at {number(best.quality)}."
    )
    return caption + (
        " Empty rows and columns at the edges are left out." if qualities.size < cell_count(archive) else ""
    )
