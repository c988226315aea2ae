"""Trains bodies again at new seeds, and measures them again under other physics, for `rcc validate`."""

from dataclasses import asdict, replace
from typing import Any

from rcc.analysis.repeats import CONTROL
from rcc.analysis.sampling import spread_sample
from rcc.analysis.table import distinct_designs, tidy_rows
from rcc.basics.errors import InputError
from rcc.basics.identity import derived_seed
from rcc.competence.custom import with_dt
from rcc.competence.measurement import MeasuringProcedure
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import Job
from rcc.procedure import Result
from rcc.table import REWARD, competence, declaration_column
from rcc.values.declarations import Declaration

_TRAINING_SEEDS = tuple(derived_seed(number, "reward noise") for number in range(3))
"""None is a search's own: the sample is drawn by the recorded reward, which is therefore no fair repeat."""
_CONSTANT_FACTORS = (0.8, 1.2)
_DT_FACTOR = 2

Rows = list[dict[str, Any]]


class Repeats:
    """Chooses its samples at once, so that a refusal comes before any computing."""

    def __init__(self, designs: Designs, retrained: int, remeasured: int) -> None:
        self._designs, self._procedures, self._family = designs, designs.procedures, designs.family
        self._trainings = self._training_jobs(retrained) if retrained else {}
        self._measurements = self._measuring_jobs(remeasured) if remeasured else {}

    @property
    def declarations(self) -> dict[str, Declaration]:
        jobs = [*self._trainings.values(), *self._measurements.values()]
        return {job.procedure.declaration.id: job.procedure.declaration for job in jobs}

    def gather(self) -> dict[str, Rows]:
        """The rows of evidence, by name."""
        rows = {"retrainings": self._retrain(), "remeasured": self._remeasure()}
        return rows | {"designs": self._scored_designs() if self._trainings else []}

    def _training_jobs(self, count: int) -> dict[tuple[int, int], Job]:
        designs, procedures = self._designs, self._procedures
        trained_here = [index for index in designs.rows.index if procedures.own_training(index)]
        if not trained_here:
            raise InputError(
                f"rcc trained no design of {designs.title}, so it cannot repeat a training; leave out --retrained"
            )
        return {
            (index, seed): Job(designs.body(index), replace(procedures.training(index), seed=seed))
            for index in spread_sample(designs.rows.loc[trained_here], count).index
            for seed in _TRAINING_SEEDS
        }

    def _measuring_jobs(self, count: int) -> dict[tuple[int, str | None], Job]:
        """By row and condition; None is the score as declared."""
        jobs: dict[tuple[int, str | None], Job] = {}
        for index in spread_sample(self._designs.rows, count, self._family).index:
            body = self._designs.body(index)
            jobs[index, None] = Job(body, self._procedures.measuring(index, self._family))
            # Fresh restarts, or the same lucky draws would make the two rankings agree.
            for condition, procedure in _conditions(self._procedures.fresh_measuring(index, self._family)).items():
                jobs[index, condition] = Job(body, procedure)
        return jobs

    def _retrain(self) -> Rows:
        trainings = self._designs.dispatcher.gather("Retraining", self._trainings)
        return [self._place(at, each) | {"seed": seed, "value": each.reward} for (at, seed), each in trainings.items()]

    def _remeasure(self) -> Rows:
        measurements = self._designs.dispatcher.gather("Other physics", self._measurements)
        lineages = distinct_designs(tidy_rows(self._designs.rows)).set_index(["task", "design"])["lineage"]
        rows = []
        for (index, condition), measurement in measurements.items():
            if condition is not None:
                place = self._place(index, measurement)
                cells = {
                    "lineage": int(lineages[place["task"], place["design"]]),
                    "condition": condition,
                    "value": measurement.score,
                    "nominal": measurements[index, None].score,
                    "rollouts": sum(len(restart.trials) for restart in measurement.restarts),
                    "unstable": measurement.unstable,
                }
                rows.append(place | cells)
        return rows

    def _scored_designs(self) -> Rows:
        """Every design with a reward, and a score under the declaration whose reliability is being measured."""
        column, rows = competence(self._family), self._designs.rows
        if declaration_column(column) not in rows:
            return []
        declared = {self._procedures.measuring(index, self._family).declaration.id for index, _ in self._trainings}
        scored = distinct_designs(tidy_rows(rows)).dropna(subset=[REWARD, column])
        scored = scored[scored[declaration_column(column)].isin(declared)].rename(columns={column: "score"})
        return scored[["task", "design", "lineage", REWARD, "score"]].to_dict("records")

    def _place(self, index: int, result: Result) -> dict[str, Any]:
        task, design = self._designs.rows.loc[index, ["task", "design"]]
        return {"task": task, "design": design, "declaration": result.declaration.id}


def _conditions(declared: MeasuringProcedure) -> dict[str, MeasuringProcedure]:
    environment, conditions = declared.environment, {CONTROL: declared}
    for constant, value in asdict(environment.physics).items():
        for factor in _CONSTANT_FACTORS:
            physics = replace(environment.physics, **{constant: factor * value})
            conditions[f"{constant} x {factor}"] = replace(declared, environment=environment.with_physics(physics))
    faster = with_dt(declared.family, _DT_FACTOR * declared.family.dt)
    return conditions | {f"dt = {faster.dt:g}": replace(declared, family=faster)}
