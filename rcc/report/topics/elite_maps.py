"""The elite maps of MAP-Elites searches, with each elite's body in its cell."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rcc.analysis.elite_maps import SearchMap
from rcc.analysis.findings import Findings
from rcc.report.document import Exhibits, Headline, Section, Term, label
from rcc.report.pictures.canvas import plate, short
from rcc.report.pictures.robots import body_picture
from rcc.report.sections import SectionWriter
from rcc.report.topic import Material, Topic
from rcc.report.writing import counted, grouped, listed, number, percent, span, whole_percent
from rcc.table import REWARD, family_of
from rcc.values.body import Body

ELITE_MAP = "Elite map"
_BODY_SHARE = 0.76
"""Of a cell's side. The rim that is left shows the cell's colour."""
_MOST_CELLS_WITH_BODIES = 16
_AXIS_WORDS = {"mass_x": "centre of mass (across)", "mass_y": "centre of mass (up)", "actuator_x": "actuator position"}


def _sections(findings: Findings) -> list[Section]:
    maps = findings.archives
    writer = SectionWriter(
        "Elite maps",
        "MAP-Elites divides two axes into a grid of cells, and keeps the best design that it finds in each: the "
        "cell's elite. Coverage is the share of the cells that hold one. The QD (quality-diversity) score is the sum "
        "of the elites' scores.",
    )
    for found in maps:
        row = writer.row("Each search's last elite map", task=found.task, arm=found.arm, seed=found.seed)
        row["designs"] = found.designs
        row["cells filled"] = f"{len(found.elites)} of {_cell_count(found)}"
        row["coverage"] = percent(found.coverage)
        row["QD score"] = number(found.qd_score)
        row["best elite"] = number(found.elites[0].quality)
    for (task, arm), alike in grouped(((found.task, found.arm), found) for found in maps).items():
        writer.say(f"{task}, {arm}: {_sentence(alike)}")
    if any(found.follows_designs for found in maps):
        writer.note(
            "An axis without a given range spans its own search's scores, so its cells differ between searches. To "
            "compare coverage and QD score, give the range, like reward:0:11 in --axes."
        )
    writer.note("No body has some combinations of features, so full coverage may be out of reach.")
    return [writer.finish({"maps": {name: text for each in maps for name, text in each.declarations.items()}})]


def _sentence(alike: Sequence[SearchMap]) -> str:
    first, how_many = alike[0], span((len(each.elites) for each in alike), str)
    axes = " and ".join(_axis_words(axis.name) for axis in first.axes)
    return (
        f"{counted(len(alike), 'search')} filled {how_many} of {_cell_count(first)} cells over {axes}. "
        f"Each cell keeps its highest {_quality_words(first)}."
    )


def _cell_count(found: SearchMap) -> int:
    return found.axes[0].cells * found.axes[1].cells


def _axis_words(name: str) -> str:
    family = family_of(name)
    return f"{family} competence (mean of restarts)" if family else _AXIS_WORDS.get(name, name.replace("_", " "))


def _quality_words(found: SearchMap) -> str:
    return f"{_axis_words(REWARD)} + weighted competence" if found.quality[1:] else _axis_words(found.quality[0])


def _headline(findings: Findings) -> Headline:
    maps = findings.archives
    fullest, coverage = max(maps, key=lambda each: each.coverage), [each.coverage for each in maps]
    axes = listed(_axis_words(axis.name) for axis in fullest.axes)
    return Headline(
        f"MAP-Elites fills {span(coverage, whole_percent)} of its map, in {counted(len(maps), 'search')}.",
        f"The map divides {axes} into cells, and each keeps its best body. This is "
        f"the fullest, from the arm '{fullest.arm}' on {fullest.task}, at seed {fullest.seed}.",
        ELITE_MAP,
        label(fullest.task, fullest.arm, str(fullest.seed)),
    )


def _exhibits(findings: Findings, _: Material) -> Exhibits:
    return {
        ELITE_MAP: {label(each.task, each.arm, str(each.seed)): plate(draw_map, each) for each in findings.archives}
    }


def draw_map(figure: Figure, found: SearchMap) -> str:
    """The map is cut to the cells around the elites, which leaves their bodies more room."""
    cells = np.array([elite.cell for elite in found.elites])
    first, counts = cells.min(axis=0), np.ptp(cells, axis=0) + 1
    edges = [np.linspace(*axis.span, axis.cells + 1) for axis in found.axes if axis.span]
    edges = [each[start : start + count + 1] for each, start, count in zip(edges, first, counts, strict=True)]
    qualities = np.full(counts, np.nan)
    qualities[tuple((cells - first).T)] = [elite.quality for elite in found.elites]

    # Cells are square, and no larger than those of a map that is four across.
    side = 0.82 * figure.get_figwidth() / max(*counts, 4)
    figure.set_figheight(max(side * counts[1], 1.9) + 1.3)
    axes = figure.add_subplot()
    mesh = axes.pcolormesh(qualities.T, cmap="viridis", edgecolors="#e4e4e4", linewidth=0.4)
    has_bodies = max(counts) <= _MOST_CELLS_WITH_BODIES
    if has_bodies:
        for elite, (x, y) in zip(found.elites, cells - first + 0.5, strict=True):
            picture = body_picture(Body.from_text(elite.body), voxel_pixels=20)
            across, up = _BODY_SHARE / 2 * np.divide(picture.size, max(picture.size))
            axes.imshow(np.asarray(picture), extent=(x - across, x + across, y - up, y + up), zorder=2)
    axes.set(xlim=(0, counts[0]), ylim=(0, counts[1]), aspect="equal")
    axes.set_title(f"{short(found.arm, 26)}, seed {found.seed}")
    for shown, axis, ends in zip((axes.xaxis, axes.yaxis), found.axes, edges, strict=True):
        # Ticks stand at round values, and positions count cells.
        ticks = MaxNLocator(6, steps=[1, 2, 5], integer=axis.name == "contact_gaps").tick_values(*ends[[0, -1]])
        ticks = ticks[(ticks >= ends[0] - 1e-9) & (ticks <= ends[-1] + 1e-9)]
        shown.set_ticks(np.interp(ticks, ends, range(len(ends))), [f"{tick:.4g}" for tick in ticks.round(9) + 0.0])
        shown.set_label_text(_axis_words(axis.name))
    figure.colorbar(mesh, location="bottom", aspect=30, label=f"colour: {_quality_words(found)}")

    best = found.elites[0]
    caption = (
        f"The elite map of {found.arm} at seed {found.seed} on {found.task}: {len(found.elites)} of "
        f"{_cell_count(found)} cells hold a design. A cell's colour is the score of its best design"
        f"{', whose body it shows' if has_bodies else '; the cells are too small to show bodies'}. "
        f"The best of all is {best.design}, at {number(best.quality)}."
    )
    if qualities.size < _cell_count(found):
        caption += " Empty rows and columns at the edges are left out."
    return caption


TOPIC = Topic(
    about=Findings,
    applies=lambda findings: bool(findings.archives),
    chapter="The maps of MAP-Elites",
    place=40,
    sections=_sections,
    exhibits=_exhibits,
    headlines={50: _headline},
    terms=[
        Term("elite map", r"elite maps?", "The grid in which a MAP-Elites search keeps the best design of each cell."),
        Term("compactness", r"compactness", "The share of the box around a body that is filled."),
        Term("centre of mass", r"centre of mass", "Where the voxels' centre lies in the body, from 0 to 1."),
        Term(
            "actuator position, height",
            r"actuator (position|height)",
            "How far across and how far up the body the actuators' centre lies, from 0 to 1.",
        ),
        Term("actuator spread", r"actuator spread", "How far the actuators lie from their centre."),
        Term("contact width, gaps", r"contact (width|gaps)", "The filled share of a body's bottom row, and its gaps."),
        Term("aspect ratio", r"aspect ratio", "A body's width over its height."),
    ],
)
