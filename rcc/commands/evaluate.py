"""A user's own bodies as the designs of an arm, for search loops that run outside rcc."""

from dataclasses import replace
from typing import Any

import numpy as np

from rcc.basics.errors import InputError
from rcc.lab.dispatcher import Dispatcher, log
from rcc.lab.fouls import examine
from rcc.lab.given_bodies import fitting_bodies
from rcc.lab.procedures import environment_for, new_procedures
from rcc.lab.searching.imported import undeclared_reward
from rcc.lab.searching.scoring import Candidate, Scorer, largest_first
from rcc.lab.searching.settings import checked_name, require_family_for
from rcc.options.commands import Evaluate
from rcc.procedure import Procedure
from rcc.search.objectives import OBJECTIVES
from rcc.table import REWARD, STEPS, DesignTable, Score
from rcc.tracking.designs import StoredRow, table_of
from rcc.tracking.results import Outcome
from rcc.tracking.search_run import SearchRequest, best_curves, running
from rcc.tracking.searches import SearchIdentity
from rcc.values.declarations import GIVEN, Declaration


def evaluate(dispatcher: Dispatcher, given: Any, task: Any, options: Evaluate) -> DesignTable:
    """A row for each body, in order. One that the arm already has at this seed keeps its first row."""
    arm, seed, generation, selection = options["arm"], options["seed"], options["generation"], options["selection"]
    environment = environment_for(options, dispatcher.tasks.resolvable(task))
    has_rewards = options["rewards"] is not None
    training, measurements = new_procedures(options | ({"ppo_steps": 0} if has_rewards else {}), environment)
    procedures: list[Procedure] = [training, *measurements] if training else [*measurements]
    if not (procedures or has_rewards):
        raise InputError("with 0 PPO steps and no family, a design gets no score; give steps, a family or rewards")
    if options["steps"] is not None and not has_rewards:
        raise InputError("steps says what given rewards cost; give those too, or set the training with ppo_steps")
    require_family_for(checked_name(selection, "a selection"), measurements)
    params = {"selection": selection, "recipe": training.label} if training else {"selection": selection}
    if selection in OBJECTIVES and OBJECTIVES[selection].uses_competence:
        params["selected_on"] = measurements[0].family.name
    steering = measurements[:1] if "selected_on" in params or not (training or has_rewards) else []
    cost = (training.most_steps if training else 0) + sum(each.simulated_steps for each in steering)
    cells = {"generation": generation, STEPS: cost}
    candidates = [Candidate(body, procedures, cells) for body in fitting_bodies(given, environment)]
    rewarded: Declaration | None = replace(training, seed=0).declaration if training else None
    if has_rewards:
        rewarded, params["recipe"] = undeclared_reward(environment, GIVEN), GIVEN
        candidates = _with_rewards(candidates, rewarded, options, cost)
    settings = {
        "task": environment.task,
        "arm": checked_name(arm, "an arm"),
        "seed": seed,
        "selection": selection,
        "training": rewarded.id if rewarded else None,
        "measurements": [each.declaration.id for each in measurements],
    }
    request = SearchRequest(SearchIdentity(settings), params, [each.declaration for each in procedures])
    with running(dispatcher.store, [request]) as (run,):
        if run.stored.arm != arm and run.stored.generations_done == 0:
            log.warning("Arm %s already has other settings in this experiment, so this is %s.", arm, run)
        designs, scorer = run.resume(), Scorer(dispatcher, run, params)
        new = {each.body: each for each in reversed(candidates) if each.body.id not in designs}
        advance = dispatcher.site.bar("Designs", len(new))

        def receive(design: StoredRow) -> None:
            designs[design.cells["design"]] = design
            advance()

        run.reopen()
        for candidate in largest_first(reversed(new.values())):
            scorer.score(candidate, receive)
        dispatcher.run()
        run.add_points(generation, best_curves(designs.values(), generation))
        run.finish()
    _warn_of_other_rewards(candidates, designs)
    table = table_of(designs[each.body.id] for each in candidates)
    examine(dispatcher, table)
    return table.without_fouls()


def _with_rewards(
    candidates: list[Candidate], declaration: Declaration, options: Evaluate, cost: int
) -> list[Candidate]:
    """`cost` is that of rcc's own part. It is recorded only if the caller's is known too."""
    rewards = _one_each("rewards", options["rewards"], len(candidates))
    steps = _one_each("steps", np.nan if options["steps"] is None else options["steps"], len(candidates), shared=True)
    if any(each < 0 for each in steps):
        raise InputError(f"steps holds {min(steps):g}; give numbers of at least 0")
    rewarded = []
    for candidate, reward, spent in zip(candidates, rewards, steps, strict=True):
        cells = {"generation": options["generation"]} | ({} if np.isnan(spent) else {STEPS: spent + cost})
        if np.isnan(reward):
            rewarded.append(Candidate(candidate.body, [], cells | {"error": "no reward was given"}))
        else:
            rewarded.append(replace(candidate, cells=cells, given={REWARD: Outcome(Score(reward, declaration))}))
    return rewarded


def _one_each(name: str, given: Any, count: int, shared: bool = False) -> list[float]:
    try:
        numbers = np.asarray(given, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} is {given!r:.60}; give a list with a number for each body") from None
    numbers = np.full(count, numbers) if numbers.ndim == 0 and (shared or count == 1) else numbers
    if numbers.shape != (count,):
        raise InputError(f"{name} has the shape {numbers.shape}; give one number for each of the {count} bodies")
    if np.isinf(numbers).any():
        raise InputError(f"{name} holds an infinity; give finite numbers, or NaN where there is none")
    return numbers.tolist()


def _warn_of_other_rewards(candidates: list[Candidate], designs: dict[str, StoredRow]) -> None:
    given = ((each.body.id, each.given[REWARD].score.value) for each in candidates if each.given)
    if others := [name for name, reward in given if designs[name].cells.get(REWARD) != reward]:
        log.warning(
            "An arm holds a body once, with its first reward. %d of these rewards are for bodies that it already had, "
            "like %s, and are not recorded.",
            len(others),
            others[0],
        )
