"""An experiment's description: what was run, what was found, and where to look.

It is made from the experiment's runs alone, so it is right again after an import, a removal or a crash.
"""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timezone

from rcc.options import groups
from rcc.table import REWARD, competence, is_main_score, is_score, score_name
from rcc.tracking.connection import cause_of
from rcc.tracking.reports import EXPERIMENT, Digest
from rcc.tracking.run import Run
from rcc.tracking.schema import ANIMATION, DESIGNS_PAGE, FINDINGS, NOTE, ORIGIN, REPORT_PAGE, curve_name
from rcc.tracking.searches import Search, all_searches
from rcc.tracking.store import FINISHED, Store, StoreError
from rcc.tracking.ui.descriptions import how_it_searches
from rcc.tracking.ui.markdown import merged, plain
from rcc.tracking.ui.standing import best_of, is_animated, leaders
from rcc.tracking.ui.views import View, bodies_view, views_of

_BODY_KINDS = ("measurement", "training", "tuning")
_DESIGNS_READ = 20
_MOST_ARMS = 12
_MOST_NAMES = 6
_LONGEST_SENTENCE = 600
_ONE_ARM = "No task has two arms to compare."
_TERMS = (
    "A *design* is a robot's body, and an *arm* is one way of searching for bodies. *Task reward* is what a body earns "
    "under a controller trained for it. *Competence* is what it still earns under a tiny controller with no sensors, "
    "such as C2, a travelling wave."
)


def describe_experiment(store: Store) -> None:
    """Write what has changed of the description and the saved views. A failure costs the command nothing else."""
    try:
        searches = all_searches(store)
        views = _views(store, searches) if searches else _bodies_view(store)
        lines = _lines(store, searches, views, _latest_analysis(store))
        experiment = store.client.experiment(store.experiment_id)
        tags = dict(view.tag(experiment.created) for view in views)
        tags[NOTE] = merged(experiment.tags.get(NOTE, ""), lines)
        for name, text in tags.items():
            if experiment.tags.get(name, "") != text:
                store.client.tag_experiment(store.experiment_id, name, text)
    except (OSError, StoreError) as error:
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


def _bodies_view(store: Store) -> list[View]:
    runs = [run for kind in _BODY_KINDS for run in store.runs(FINISHED, kind=kind, limit=_DESIGNS_READ)]
    scores = sorted({column for run in runs for column in run.metrics if is_score(column)})
    return [bodies_view(scores)] if runs else []


def _latest_analysis(store: Store) -> Run | None:
    """Of the experiment's own designs, or else of a table."""
    analyses = [run for run in store.finished("analysis") if FINDINGS in run.tags]
    return next((run for run in analyses if run.tags[ORIGIN] == EXPERIMENT), next(iter(analyses), None))


def _lines(store: Store, searches: list[Search], views: list[View], analysis: Run | None) -> list[str]:
    """The UI shows only the first line until it is unfolded, so the answer is there."""
    if not (searches or analysis):
        return _single_bodies(store, views)
    tasks = _listed(sorted({search.task for search in searches}))
    held = f"{_counted(len(searches), 'search', 'searches')} on {tasks}" if searches else "a table"
    answer, links, found = f"**{held}.** {_untested(searches)}", [], []
    if analysis:
        digest, report = Digest(**json.loads(analysis.tags[FINDINGS])), store.route(analysis.id, REPORT_PAGE)
        is_of_others = analysis.tags[ORIGIN] == EXPERIMENT and set(digest.searches) != {each.id for each in searches}
        designs = _counted(digest.designs, "design", "designs")
        if is_of_others or (searches and analysis.tags[ORIGIN] != EXPERIMENT):
            links.append(f"[Report]({report})")
        else:
            first = next(iter(digest.claims or digest.findings), "There is too little here for a finding yet.")
            answer = f"**[Report]({report})** on {designs}: {plain(first[:_LONGEST_SENTENCE])}"
            answer += f" {_ONE_ARM}" if searches and not _has_rivals(searches) else ""
        if DESIGNS_PAGE in store.top_names(analysis):
            links.append(f"[All {designs}, with their bodies]({store.route(analysis.id, DESIGNS_PAGE)})")
        found = _found(analysis, digest, designs, is_of_others)
    links += [f"[{plain(view.name)}]({store.route(**view.query)})" for view in views]
    opening = [answer, "", " · ".join(links), ""] if links else [answer, ""]
    return [*opening, *found, *_highest(store, searches), *_run(searches, held), _TERMS]


def _single_bodies(store: Store, views: list[View]) -> list[str]:
    if not views:
        return []
    link = f"[Scores of single bodies]({store.route(**views[0].query)})"
    return [f"**{link}**, and no search, so there are no arms to compare.", "", _TERMS]


def _has_rivals(searches: list[Search]) -> bool:
    return len({(each.task, each.arm) for each in searches}) > len({each.task for each in searches})


def _untested(searches: list[Search]) -> str:
    """What can be said of the arms before any analysis."""
    seeds = Counter((search.task, search.arm) for search in searches)
    if not _has_rivals(searches):
        verdict = _ONE_ARM
    elif max(Counter(task for (task, _), count in seeds.items() if count > 1).values(), default=0) < 2:
        verdict = "With one search of an arm, the data cannot tell which arm is better."
    else:
        verdict = "Whether one arm beats another is not tested yet."
    return f"{verdict} `rcc analyze` puts the report here."


def _found(analysis: Run, digest: Digest, designs: str, is_of_others: bool) -> list[str]:
    day = datetime.fromtimestamp(analysis.started / 1000, timezone.utc).date()
    lines = [f"**Question.** {plain(digest.question[:_LONGEST_SENTENCE])}", ""] if digest.question else []
    lines += [f"**What was found** ({plain(analysis.name)}, on {day}, from {designs})", ""]
    lines += [f"- {plain(sentence[:_LONGEST_SENTENCE])}" for sentence in digest.findings] or ["See the report."]
    if is_of_others:
        lines += ["", "That analysis was of other searches than are here now; `rcc analyze` renews it."]
    return [*lines, ""]


def _highest(store: Store, searches: list[Search]) -> list[str]:
    """A line for each task."""
    lines = []
    for task, by_score in leaders(searches).items():
        parts: list[str] = []
        for column, search in by_score.items():
            place = f"[{plain(search.arm)}, seed {search.seed}]({store.route(search.run_id)})"
            if not any(place in part for part in parts) and is_animated(store, search):
                place += f"; [watch its best design]({store.route(search.run_id, ANIMATION)})"
            parts.append(f"{plain(score_name(column))} {best_of(search, column):.2f} ({place})")
        lines.append(f"- On {plain(task)}: {' and '.join(parts)}.")
    return ["**The highest scores** (the best of many is partly luck)", "", *lines, ""] if lines else []


def _run(searches: list[Search], held: str) -> list[str]:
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
    return [f"**What was run** ({held})", "", *lines, ""] if lines else []


def _counted(number: int, one: str, several: str) -> str:
    return f"{number:,} {one if number == 1 else several}"


def _listed(names: Sequence[object]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(map(plain, names[:_MOST_NAMES])) + more
