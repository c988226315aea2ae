"""A user's own bodies as the designs of an arm, for search loops that run outside rcc."""

from dataclasses import replace
from typing import Any

from rcc.lab.dispatcher import Dispatcher, log
from rcc.lab.fouls import examine
from rcc.lab.given_bodies import fitting_bodies
from rcc.lab.procedures import environment_for, new_procedures
from rcc.lab.searching.plan import checked_name
from rcc.lab.searching.scoring import Scorer, largest_first
from rcc.options.commands import Evaluate
from rcc.procedure import Procedure
from rcc.search.objectives import OBJECTIVES
from rcc.table import DesignTable
from rcc.tracking.designs import StoredRow, table_of
from rcc.tracking.search_run import SearchRequest, best_curves, running
from rcc.tracking.searches import SearchIdentity


def evaluate(dispatcher: Dispatcher, given: Any, task: Any, options: Evaluate) -> DesignTable:
    """A row for each body, in order. One that the arm already has at this seed keeps its first generation."""
    arm, seed, generation, selection = options["arm"], options["seed"], options["generation"], options["selection"]
    environment = environment_for(options, dispatcher.tasks.resolvable(task))
    training, measurements = new_procedures(options, environment)
    procedures: list[Procedure] = [training, *measurements] if training else [*measurements]
    bodies = fitting_bodies(given, environment)
    settings = {
        "task": environment.task,
        "arm": checked_name(arm, "an arm"),
        "seed": seed,
        "selection": checked_name(selection, "a selection"),
        "training": replace(training, seed=0).declaration.id if training else None,
        "measurements": [each.declaration.id for each in measurements],
    }
    params = {"selection": selection, "recipe": training.recipe.name} if training else {"selection": selection}
    request = SearchRequest(SearchIdentity(settings), dict(params), [each.declaration for each in procedures])
    if selection in OBJECTIVES and OBJECTIVES[selection].uses_competence:
        params["selected_on"] = measurements[0].family.name
    with running(dispatcher.store, [request]) as (run,):
        if run.stored.arm != arm and run.stored.generations_done == 0:
            log.warning("Arm %s already has other settings in this experiment, so this is %s.", arm, run)
        designs, scorer = run.resume(), Scorer(dispatcher, run, procedures, params)
        new = [body for body in dict.fromkeys(bodies) if body.id not in designs]
        advance = dispatcher.site.bar("Designs", len(new))

        def receive(design: StoredRow) -> None:
            designs[design.cells["design"]] = design
            advance()

        run.reopen()
        for body in largest_first(new):
            scorer.score(body, generation, None, receive)
        dispatcher.run()
        run.add_points(generation, best_curves(designs.values(), generation))
        run.finish()
    table = table_of(designs[body.id] for body in bodies)
    examine(dispatcher, table)
    return table.without_fouls()
