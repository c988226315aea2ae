"""Evolves bodies, and trains and measures each."""

from rcc.lab.dispatcher import Dispatcher
from rcc.lab.searching.estimate import Estimate, estimate
from rcc.lab.searching.plan import Plan
from rcc.lab.searching.starting import run_searches
from rcc.lab.searching.summaries import Searches
from rcc.options.commands import Codesign
from rcc.tasks.own import TaskLike


def codesign(dispatcher: Dispatcher, task: TaskLike, options: Codesign) -> Searches | Estimate:
    """A reward floor given as a percentile first runs, or finds, the reward-only search that it is taken from."""
    plan = Plan({**options, "task": dispatcher.tasks.resolvable(task)})
    plans = [plan] if plan.floor_percentile is None else [plan.reward_partner(), plan]
    if options["dry_run"]:
        return estimate(plan.identity().name(), plans, dispatcher.site.workers, at_once=1)
    return run_searches(dispatcher, plans)
