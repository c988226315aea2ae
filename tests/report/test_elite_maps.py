import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from rcc.analysis.elite_maps import elite_maps_in
from rcc.analysis.findings import analyze
from rcc.analysis.thresholds import Thresholds
from rcc.report.pictures.robots import body_picture
from rcc.report.reports import sections_of
from rcc.report.topics.elite_maps import draw_map
from rcc.table import DesignTable
from rcc.values.body import Body

pytestmark = pytest.mark.xdist_group("untrained")  # pyribs takes seconds to load in each process


def table(axes="task_reward:0:10:5,competence.C2:0:4:4"):
    scores = [("33", 3, 0.5), ("34", 3.5, 0.2), ("44/13", 9, 2.5), ("43", np.nan, np.nan)]
    rows = pd.DataFrame(scores, columns=["body", "task_reward", "competence.C2"])
    rows = rows.assign(design=list("abcd"), task="Walker-v0", seed=0, generation=0, selection="reward")
    return DesignTable(pd.concat([rows.assign(arm="map", archive_axes=axes), rows.assign(arm="ga", archive_axes="")]))


def sections_on_maps(table):
    sections = sections_of(analyze(table, family="C2", thresholds=Thresholds()))
    return [section for section in sections if section.title == "Elite maps"]


def test_only_map_elites_searches_have_elite_maps():
    (found,) = elite_maps_in(table())
    (section,) = sections_on_maps(table())
    assert [(elite.design, elite.cell) for elite in found.elites] == [("c", (4, 2)), ("b", (1, 0))]
    assert list(section.tables[0].rows[0])[1:] == ["map", "0", "4", "2 of 20", "10.0%", "12.50", "9.00"]
    assert elite_maps_in(table("")) == ()
    assert sections_on_maps(table("")) == []


def test_the_map_shows_each_elites_body_at_its_own_scores():
    figure = Figure(figsize=(3.4, 2.6))
    assert "2 of 20 cells" in draw_map(figure, *elite_maps_in(table()))
    axes = figure.axes[0]

    def value_at(axis, position):
        return np.interp(position, axis.get_ticklocs(), [float(label.get_text()) for label in axis.get_ticklabels()])

    for image, (text, centre) in zip(axes.images, [("44/13", (9, 2.5)), ("34", (3, 0.5))], strict=True):
        left, right, bottom, top = image.get_extent()
        assert np.array_equal(image.get_array(), body_picture(Body.from_text(text), 20))
        shown = value_at(axes.xaxis, (left + right) / 2), value_at(axes.yaxis, (bottom + top) / 2)
        assert shown == pytest.approx(centre, abs=0.2)
