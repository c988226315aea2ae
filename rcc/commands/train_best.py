"""Trains the best few designs of each search, for searches that ran without training."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from rcc.basics.errors import InputError
from rcc.lab import leaders
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import Dispatcher
from rcc.lab.searching.summaries import best_design_blocks
from rcc.options.commands import TrainBest
from rcc.report.display import Displayed
from rcc.report.document import Block, Line
from rcc.search.best import Ranking, ranking
from rcc.table import REWARD, SEARCH, competence, declaration_column, families_in
from rcc.tracking.designs import stored_design
from rcc.values.declarations import Declaration


@dataclass(frozen=True)
class TrainedDesign:
    task: str
    arm: str
    seed: int
    rank: int
    """In its search, from 1."""
    best_has: str
    """What its search ranks on, like "highest C2 competence"."""
    design: str
    body: str
    task_reward: float
    declaration: str
    """The id of the reward's. Empty for a reward that was imported without one."""
    is_in_table: bool
    """False if the design already had another reward, which stands."""
    competence: dict[str, float]
    """By family."""
    remeasured: bool
    """Whether the competence that it was chosen for is given at fresh restarts, and not as the table has it."""

    def cells(self) -> list[object]:
        return [
            f"{self.task}\n{self.arm} seed {self.seed}",
            self.rank,
            self.design,
            self.body.replace("/", "\n"),
            f"{self.task_reward:.2f}\n{self.declaration}",
            "\n".join(f"{family} {score:.2f}" for family, score in self.competence.items()),
        ]


@dataclass(frozen=True, repr=False)
class TrainedBest(Displayed):
    """What `train_best` gives."""

    designs: list[TrainedDesign]
    declarations: dict[str, Declaration]
    """By id."""

    def blocks(self) -> Iterator[Block]:
        yield from best_design_blocks("Best designs of each search", "rank", self.designs, self.declarations)
        if apart := sum(not each.is_in_table for each in self.designs):
            yield Line(
                f"{apart} of these designs already had a reward at other settings. That one stays in the design "
                "table, and the new training has a run of its own.",
                "yellow",
            )


def train_best(dispatcher: Dispatcher, top: int, options: TrainBest) -> TrainedBest:
    """A design that has a reward is trained again only if the options ask for other settings."""
    designs = Designs.chosen(dispatcher, options)
    leaders.measure(designs, leaders.stages_of(designs, SEARCH, top))
    rows = designs.rows
    places: dict[int, tuple[int, Ranking]] = {}
    for _, search in rows.groupby(SEARCH):
        ranked = ranking(search)
        designs.require_comparable(search.index, *ranked.columns)
        places |= {index: (rank, ranked) for rank, index in enumerate(ranked.order[:top], start=1)}
    if not places:
        raise InputError(f"no design of {designs.title} has a score to rank it on; run `rcc measure` first")
    lacking = (index for index in places if designs.procedures.changes_training or pd.isna(rows.at[index, REWARD]))
    designs.complete(REWARD, {index: designs.procedures.training(index) for index in lacking}, "Training")
    trained = [_trained(designs, index, *place) for index, place in places.items()]
    used = {each.declaration for each in trained}
    return TrainedBest(trained, {name: each for name, each in designs.declarations.items() if name in used})


def _trained(designs: Designs, index: int, rank: int, ranked: Ranking) -> TrainedDesign:
    row = designs.rows.loc[index].dropna()
    declaration = row.get(declaration_column(REWARD), "")
    stored = stored_design(designs.dispatcher.store, row["run_id"]).cells
    return TrainedDesign(
        task=row["task"],
        arm=row["arm"],
        seed=int(row["seed"]),
        rank=rank,
        best_has=ranked.words,
        design=row["design"],
        body=row["body"],
        task_reward=float(designs.rows.at[index, REWARD]),
        declaration=declaration,
        is_in_table=stored.get(declaration_column(REWARD), "") == declaration,
        competence={family: float(row[ranked.reported(row, competence(family))]) for family in families_in(row.index)},
        remeasured=ranked.is_remeasured(row),
    )
