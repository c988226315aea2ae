"""Evolves bodies, and trains and measures each."""

from rcc.lab.dispatcher import Dispatcher
from rcc.lab.searching.evolving import run_searches
from rcc.lab.searching.plan import Plan
from rcc.lab.searching.summaries import Searches
from rcc.options.commands import Codesign
from rcc.tasks.own import TaskLike


def codesign(dispatcher: Dispatcher, task: TaskLike, options: Codesign) -> Searches:
    """A reward floor given as a percentile first runs, or finds, the reward-only search that it is taken from."""
    plan = Plan({**options, "task": dispatcher.tasks.resolvable(task)})
    return run_searches(dispatcher, [plan] if plan.floor_percentile is None else [plan.reward_partner(), plan])
