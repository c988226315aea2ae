"""Runs searches side by side, on shared workers, each once the search that its reward floor comes from has ended."""

from collections.abc import Sequence
from functools import partial

from rcc.basics.errors import InputError
from rcc.lab.dispatcher import Dispatcher, log
from rcc.lab.fouls import is_outdated
from rcc.lab.progress import counted_ahead
from rcc.lab.searching.evolving import Evolution
from rcc.lab.searching.plan import Plan
from rcc.lab.searching.summaries import Searches
from rcc.tracking.search_run import SearchRequest, running
from rcc.tracking.searches import stored_searches


def run_searches(dispatcher: Dispatcher, plans: Sequence[Plan], at_once: int | None = None) -> Searches:
    """`at_once` limits how many searches advance side by side. They start in the order given."""
    sources, at_once = [floor_source(plan, plans) for plan in plans], at_once or len(plans)
    for caveat in filter(None, dict.fromkeys(plan.training.caveat for plan in plans if plan.training)):
        log.warning("%s", caveat)
    stored = stored_searches(dispatcher.store)
    for plan in plans:
        plan.starts_over = (found := stored.get(plan.identity().id)) is not None and is_outdated(dispatcher, found)
    requests = [_request(plan) for plan in plans]
    try:
        with running(dispatcher.store, requests) as runs:
            for plan in plans:
                dispatcher.keep_task(plan.environment)
            advance = dispatcher.site.bar("Designs", sum(plan.designs for plan in plans))
            evolutions = []
            for place, (plan, run, source) in enumerate(zip(plans, runs, sources, strict=True)):
                # Until its turn, a search that waits would seem to have lost its designs.
                held = min(run.count_designs(), plan.designs) if place >= at_once or source is not None else 0
                evolutions.append(Evolution(dispatcher, plan, run, counted_ahead(advance, held)))
            awaited = [None if at is None else evolutions[at] for at in sources]
            _run_in_turn(dispatcher, dict(zip(evolutions, awaited, strict=True)), at_once)
    finally:
        for plan in plans:
            plan.algorithm.note_own_changes()
    return Searches([evolution.summary for evolution in evolutions if evolution.summary])


def _request(plan: Plan) -> SearchRequest:
    left_out = ["arm", "generations", "total_steps", "backend", "family", "measure_best"]
    left_out += [] if plan.training and not plan.training.trainer else ["recipe", "ppo"]
    params = {name: text for name, text in plan.texts.items() if text and name not in left_out} | {"task": plan.task}
    if measurements := plan.measurements or plan.measurements_of_best:
        params["family"] = ",".join(each.family.name for each in measurements)
    files = {"searcher.txt": "\n\n".join(plan.algorithm.code).encode()} if plan.algorithm.is_own else {}
    declarations, last = [each.declaration for each in plan.procedures], 0 if plan.total_steps else plan.generations
    return SearchRequest(plan.identity(), params, declarations, files, plan.command, plan.resume_command, last)


def floor_source(plan: Plan, plans: Sequence[Plan]) -> int | None:
    """For a floor that is a percentile, the reward-only search with the same task, seed, training and shape.

    Of several, it is the one with the same algorithm and inheritance.
    """
    if plan.floor_percentile is None:
        return None
    matches = [
        index
        for index, other in enumerate(plans)
        if other.selection == "reward" and (other.training, other.shape) == (plan.training, plan.shape)
    ]
    matches = [index for index in matches if plans[index].algorithm.identity == plan.algorithm.identity] or matches
    matches = [index for index in matches if plans[index].child_training == plan.child_training] or matches
    if len(matches) != 1:
        raise InputError(
            f"arm {plan.arm} takes its floor from a reward arm with its task, seed, training and shape, and on "
            f"{plan.task} at seed {plan.settings['seed']} there are {len(matches)}; have one, or give a number"
        )
    return matches[0]


def _run_in_turn(dispatcher: Dispatcher, waiting: dict[Evolution, Evolution | None], at_once: int) -> None:
    """Start each search once there is room for it, and the search that its reward floor comes from has ended."""
    under_way: set[Evolution] = set()
    while waiting:
        ready = (search for search, source in waiting.items() if source is None or source.summary)
        if len(under_way) < at_once and (search := next(ready, None)):
            under_way.add(search)
            search.start(waiting.pop(search), partial(under_way.remove, search))
        else:
            dispatcher.step()
    dispatcher.run()
