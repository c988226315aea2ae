"""Saved views of an experiment's runs. MLflow lists them under Views, and a link can open one.

MLflow's UI hides every score and draws only ten runs until it is told otherwise, and only a saved view can tell it.
"""

import json
from dataclasses import dataclass
from typing import Any

from rcc.table import REWARD, score_name
from rcc.tracking.schema import KIND, SAVED_VIEW, SEARCHES_VIEW, curve_name

_MOST_RUNS = 100
"""The UI loads this many at a time."""


@dataclass(frozen=True)
class View:
    key: str
    name: str
    state: dict[str, Any]
    """In the form in which the UI saves its own."""

    @property
    def query(self) -> dict[str, str]:
        """What opens it, in the address of the experiment's runs."""
        mode = "CHART" if "compareRunCharts" in self.state else "TABLE"
        return {"viewStateShareKey": self.key, "compareRunsMode": mode}

    def tag(self, created: int) -> tuple[str, str]:
        """The experiment's tag that holds it."""
        return SAVED_VIEW + self.key, json.dumps(
            {"name": self.name, "createdAt": created, "state": json.dumps(self.state)}
        )


def views_of(scores: list[str], curves: list[str]) -> list[View]:
    """`scores` are the designs' score columns, the one to sort by first. `curves` are those that have a curve."""
    best = [curve_name("best", column) for column in curves]
    views = [View(SEARCHES_VIEW, "Searches", _runs("search") | _table(best, "task", "arm", "seed"))]
    if curves:
        style = {"type": "LINE", "xAxisKey": "step", "scaleType": "linear", "lineSmoothness": 0, "displayPoints": True}
        lines = [style | {"metricKey": name} for name in best]
        views.append(
            View("rcc-curves", "Curves of the searches", _runs("search") | _charts("Best so far, by generation", lines))
        )
    if scores:
        table = _runs("design", scores[0]) | _table(scores, "task", "arm", "body")
        views.append(View("rcc-designs", f"Designs by {score_name(scores[0])}", table))
    if REWARD in scores[1:]:
        axes = {"xaxis": {"key": REWARD, "type": "METRIC"}, "yaxis": {"key": scores[0], "type": "METRIC"}}
        plot = _charts(
            f"Only the {_MOST_RUNS} highest rewards",
            [{"type": "SCATTER"} | axes],
        )
        views.append(
            View("rcc-scatter", f"Reward against competence, top {_MOST_RUNS}", _runs("design", REWARD) | plot)
        )
    return views


def bodies_view(scores: list[str]) -> View:
    """For an experiment with no search. It has the key of the link that commands print."""
    return View(SEARCHES_VIEW, "Bodies", {"runsHiddenMode": "SHOW_ALL"} | _table(scores, "task", "body"))


def _runs(kind: str, highest: str | None = None) -> dict[str, Any]:
    order = {"orderByKey": f"metrics.`{highest}`", "orderByAsc": False} if highest else {}
    return {"searchFilter": f"tags.{KIND} = '{kind}'", "runsHiddenMode": "SHOW_ALL"} | order


def _table(scores: list[str], *params: str) -> dict[str, Any]:
    """The UI puts scores first, so more than two would push the task off the screen."""
    columns = [*(f"metrics.`{name}`" for name in scores[:2]), *(f"params.`{name}`" for name in params)]
    return {"selectedColumns": columns, "columnWidths": dict.fromkeys(columns, 130)}


def _charts(heading: str, charts: list[dict[str, Any]]) -> dict[str, Any]:
    section = {"uuid": "rcc", "name": heading, "display": True, "isReordered": True}
    section |= {"columns": min(len(charts), 2), "cardHeight": 360}
    shared = {"metricSectionId": "rcc", "runsCountToCompare": _MOST_RUNS, "isGenerated": False, "deleted": False}
    return {
        "compareRunSections": [section],
        "compareRunCharts": [chart | shared | {"uuid": f"rcc-{number}"} for number, chart in enumerate(charts)],
        "isAccordionReordered": True,
    }
