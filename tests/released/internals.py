"""All that the tests of the releases need from inside rcc. When one of these moves, only this file changes."""

import pandas as pd

from rcc.cli import cli
from rcc.lab.dispatcher import Job
from rcc.search.algorithms import ALGORITHMS
from rcc.search.objectives import objective_named


def parse(command, words):
    """Check a command's arguments without running it."""
    cli.commands[command].make_context(command, list(words))


def interrupt_the_first_job(monkeypatch):
    """Press Ctrl-C as soon as this process starts to train or measure."""

    def interrupt(job):
        raise KeyboardInterrupt

    monkeypatch.setattr(Job, "__call__", interrupt)


def breed(scores_of, generations, selection, floor=None, **settings):
    """Each generation's (body, id of its parent) pairs. `scores_of` gives a body's (reward, competence), or None."""
    searcher = ALGORITHMS["ga"].start(objective_named(selection, family="C2", floor=floor), **settings)
    for _ in range(generations + 1):
        bodies = searcher.ask()
        yield [(body, searcher.parent_of(body)) for body in bodies]
        rows = [(body.id, *(scores_of(body) or (float("nan"), float("nan")))) for body in bodies]
        searcher.tell(pd.DataFrame(rows, columns=["design", "task_reward", "competence.C2"]))
