"""An imported table has scores but no trials, so a gait to look at must be found again."""

import contextlib

from rcc.basics.errors import InputError
from rcc.lab.animation import comparison_gif
from rcc.lab.dispatcher import Dispatcher, Job
from rcc.lab.procedures import Procedures
from rcc.search.best import ranking
from rcc.table import competence
from rcc.tracking.designs import designs_of, table_of
from rcc.tracking.ui.standing import add_animation, searches_to_animate

_MOST_STEPS = 1_000_000
"""The table sets a measurement's budget, and this should take seconds."""


def animate_imports(dispatcher: Dispatcher) -> None:
    """Measure the best design of each task's leading search as the table declares, and draw its gait."""
    store = dispatcher.store
    for search, family in searches_to_animate(store):
        table = table_of(designs_of(store, search).values()).without_fouls()
        best = next(iter(ranking(table.rows).order), None)
        if best is not None and (declaration := table.declaration(best, competence(family))):
            with contextlib.suppress(InputError):  # its task or family is code that the user has not named
                procedure = Procedures(table, {}, dispatcher.tasks).as_declared(declaration)
                if procedure.simulated_steps <= _MOST_STEPS:
                    gait = dispatcher.result("Finding a gait to show", Job(table.body(best), procedure))
                    add_animation(store, search, comparison_gif((None, gait)))
