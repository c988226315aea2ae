"""An experiment's description: what was run, what was found, and where to look.

It is made from the experiment's runs alone, so it is right again after an import, a removal or a crash.
"""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timezone

from rcc.options import groups
from rcc.table import REWARD, competence, is_main_score
from rcc.tracking.connection import cause_of
from rcc.tracking.reports import EXPERIMENT, Digest
from rcc.tracking.run import Run
from rcc.tracking.schema import FINDINGS, NOTE, ORIGIN, curve_name
from rcc.tracking.searches import Search, all_searches
from rcc.tracking.store import FINISHED, Store, StoreError
from rcc.tracking.ui.descriptions import how_it_searches
from rcc.tracking.ui.markdown import merged, plain
from rcc.tracking.ui.views import View, views_of

_DESIGNS_READ = 20
_MOST_ARMS = 12
_MOST_NAMES = 6
_LONGEST_SENTENCE = 600
_TERMS = (
    "A *design* is a robot's body, and an *arm* is one way of searching for bodies. *Task reward* is what a body earns "
    "under a controller trained for it. *Competence* is what it still earns under a tiny controller with no sensors, "
    "such as C2, a travelling wave."
)


def describe_experiment(store: Store) -> None:
    """Write what has changed of the description and the saved views. A failure costs the command nothing else."""
    try:
        searches = all_searches(store)
        views = _views(store, searches) if searches else []
        lines = _lines(store, searches, views, _latest_analysis(store))
        experiment = store.client.experiment(store.experiment_id)
        tags = dict(view.tag(experiment.created) for view in views)
        tags[NOTE] = merged(experiment.tags.get(NOTE, ""), lines)
        for name, text in tags.items():
            if experiment.tags.get(name, "") != text:
                store.client.tag_experiment(store.experiment_id, name, text)
    except StoreError as error:
        logging.getLogger("rcc").warning("The experiment's description is out of date (%s).", cause_of(error))


def _views(store: Store, searches: list[Search]) -> list[View]:
    """A search that has just started has only its settings to say which scores it will have."""
    planned = set()
    for params in (each.run.params for each in searches if "family" in each.run.params):
        planned |= set(map(competence, params["family"].split(",")))
        planned |= set() if params.get("ppo_steps") == "0" else {REWARD}
    newest = store.runs(FINISHED, kind="design", limit=_DESIGNS_READ)
    held = {column for run in newest for column in run.metrics if is_main_score(column)}
    curves = {name for search in searches for name in search.run.metrics}
    with_curve = planned | {column for column in held if curve_name("best", column) in curves}
    families = sorted(
        (planned | held) - {REWARD}, key=lambda c: (c not in with_curve, c != competence(groups.FAMILY), c)
    )
    scores = families[:1] + ([REWARD] if REWARD in planned | held else []) + families[1:]
    return views_of(scores, [column for column in scores if column in with_curve])


def _latest_analysis(store: Store) -> Run | None:
    """Of the experiment's own designs, or else of a table."""
    analyses = [run for run in store.finished("analysis") if FINDINGS in run.tags]
    return next((run for run in analyses if run.tags[ORIGIN] == EXPERIMENT), next(iter(analyses), None))


def _lines(store: Store, searches: list[Search], views: list[View], analysis: Run | None) -> list[str]:
    """The UI shows only the first line until it is unfolded, so the links are there."""
    links = [f"[Report]({store.route(analysis.id, 'report.html')})"] if analysis else []
    links += [f"[{plain(view.name)}]({store.route(**view.query)})" for view in views]
    if not links and not searches:
        return []
    tasks = _listed(sorted({search.task for search in searches}))
    subject = f"{_counted(len(searches), 'search', 'searches')} on {tasks}" if searches else "An analysis of a table"
    lines = [f"**{subject}.** {' · '.join(links)}".strip(), ""]
    if analysis:
        lines += _found(analysis, {search.id for search in searches})
    else:
        lines += ["Nothing has been analysed yet: `rcc analyze` adds the findings and the report here.", ""]
    return [*lines, *_run(searches), _TERMS]


def _found(analysis: Run, searches: set[str]) -> list[str]:
    found = Digest(**json.loads(analysis.tags[FINDINGS]))
    day = datetime.fromtimestamp(analysis.started / 1000, timezone.utc).date()
    source = f"{plain(analysis.name)}, on {day}, from {_counted(found.designs, 'design', 'designs')}"
    lines = [f"**Question.** {plain(found.question[:_LONGEST_SENTENCE])}", ""] if found.question else []
    lines += [f"**What was found** ({source})", ""]
    lines += [f"- {plain(sentence[:_LONGEST_SENTENCE])}" for sentence in found.findings] or ["See the report."]
    if analysis.tags[ORIGIN] == EXPERIMENT and set(found.searches) != searches:
        lines += ["", "That analysis was of other searches than are here now; `rcc analyze` renews it."]
    return [*lines, ""]


def _run(searches: list[Search]) -> list[str]:
    """A line for each arm."""
    arms = defaultdict(list)
    for search in searches:
        arms[search.arm, how_it_searches(search.identity)].append(search)
    lines = []
    for (arm, how), members in sorted(arms.items())[:_MOST_ARMS]:
        tasks, seeds = sorted({each.task for each in members}), sorted({each.seed for each in members})
        where = f"{_listed(tasks)}; {'seeds' if seeds[1:] else 'seed'} {_listed(seeds)}"
        lines.append(f"- Arm **{plain(arm)}** {how} ({where}).")
    if len(arms) > _MOST_ARMS:
        lines.append(f"- `rcc status` lists {len(arms) - _MOST_ARMS} more.")
    return ["**What was run**", "", *lines, ""] if lines else []


def _counted(number: int, one: str, several: str) -> str:
    return f"{number:,} {one if number == 1 else several}"


def _listed(names: Sequence[object]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(map(plain, names[:_MOST_NAMES])) + more
