"""Gathers the downstream correlates: how gaits and policies hold up, and what smaller ones achieve."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rcc.analysis.sampling import across_reward_range
from rcc.analysis.stress import StressSummary, summarize_stress
from rcc.analysis.thresholds import Thresholds
from rcc.competence.robustness import gait_outcomes
from rcc.errors import InputError, require_at_least
from rcc.experiment.archive import Archive
from rcc.experiment.lab import Job
from rcc.experiment.publish import Published, declared_frame, publish, thresholds_for
from rcc.policy.procedure import TrainingProcedure
from rcc.policy.robustness import policy_outcomes
from rcc.report.page import stress_report
from rcc.table import SEARCH, competence
from rcc.tracking.results import Procedure
from rcc.workers import Failure

KIND = "stress"
_SMALLER_POLICIES = {"linear": (), "8": (8,), "32": (32,)}
_BUDGET_FACTORS = (0.5, 1, 2)
_REPLAY_STEPS = 40_000


def stress(archive: Archive, designs: int, retrained: int, changes: str, out: Path | None) -> Published:
    """From each search, `designs` are replayed and `retrained` are trained at other sizes and budgets."""
    require_at_least("designs", designs, 1)
    require_at_least("retrained", retrained, 0)
    thresholds, notes = thresholds_for(archive, changes)
    replayed = _sample(archive, designs)
    if not replayed:
        raise InputError(f"no design of {archive.title} has a reward to sample by; import or train some first")
    evidence = _Evidence(archive)
    if without := evidence.replay(replayed):
        notes.append(f"{without} of {len(replayed)} designs have no stored policy, so only their gaits were stressed.")
    if retrained:
        evidence.retrain([index for index in _sample(archive, retrained) if archive.was_trained(index)])
    inputs = {
        "rows": [evidence.rows[key] for key in sorted(evidence.rows)],
        "declarations": evidence.declarations,
    }
    result = stress_from(inputs, thresholds)
    return publish(
        archive, KIND, result, notes, stress_report(result, f"Stress of {archive.title}", notes), out, inputs
    )


def stress_from(inputs: dict[str, Any], thresholds: Thresholds) -> StressSummary:
    return summarize_stress(declared_frame(inputs["rows"], inputs["declarations"]), thresholds)


def _sample(archive: Archive, count: int) -> list[int]:
    return [index for _, rows in archive.rows.groupby(SEARCH) for index in across_reward_range(rows, count).index]


class _Evidence:
    def __init__(self, archive: Archive) -> None:
        self._archive, self._lab, self._family = archive, archive.lab, archive.only_family("stress")
        self.rows: dict[tuple[int, int, int], dict[str, Any]] = {}
        """Keyed for an order that does not depend on which job finishes first."""
        self.declarations: dict[str, Any] = {}

    def replay(self, indices: list[int]) -> int:
        """Returns how many of the designs have no policy."""
        archive, lab = self._archive, self._lab
        jobs = {index: Job(archive.body(index), archive.measurement(index, self._family)) for index in indices}
        measurements = lab.gather("Measuring", jobs.values())
        trainings = {i: lab.stored(Job(jobs[i].body, archive.training(i))) for i in indices if archive.was_trained(i)}
        trainings = {index: training for index, training in trainings.items() if training}
        advance = lab.site.bar("Replaying", len(indices) + len(trainings))

        def receive(stage: int, index: int, nominal: float, declaration: Procedure, outcomes: Any) -> None:
            if isinstance(outcomes, Failure):
                raise InputError(f"replaying design {jobs[index].body.id} failed: {outcomes.error}")
            for place, (group, condition, value) in enumerate(outcomes):
                self._add(
                    (stage, place, index),
                    group,
                    condition,
                    None if group == "effort" else nominal,
                    value,
                    declaration,
                )
            advance()

        for index, job in jobs.items():
            found = measurements[job]
            on_done = partial(receive, 0, index, found.best_restart.score, job.declaration)
            lab.delegate(partial(gait_outcomes, found), _REPLAY_STEPS, on_done)
        for index, training in trainings.items():
            on_done = partial(receive, 1, index, training.reward, training.declaration)
            lab.delegate(partial(policy_outcomes, training), _REPLAY_STEPS, on_done)
        lab.run()
        return len(indices) - len(trainings)

    def retrain(self, indices: list[int]) -> None:
        archive = self._archive
        archive.measure(indices, self._family)
        variants = {index: _variants(archive.training(index)) for index in indices}
        jobs = [Job(archive.body(index), each) for index in indices for each in variants[index].values()]
        trainings = self._lab.gather("Retraining", jobs)
        for index in indices:
            row = archive.rows.loc[index]
            for place, ((group, condition), declaration) in enumerate(variants[index].items()):
                nominal = row["task_reward" if group == "capacity" else competence(self._family)]
                reward = trainings[Job(archive.body(index), declaration)].reward
                self._add((2, place, index), group, condition, float(nominal), reward, declaration)

    def _add(
        self,
        key: tuple[int, int, int],
        group: str,
        condition: str,
        nominal: float | None,
        value: float,
        declaration: Procedure,
    ) -> None:
        row = self._archive.rows.loc[key[2]]
        self.declarations[declaration.id] = declaration.to_dict()
        self.rows[key] = {
            **{name: row.get(name, "") for name in ("task", "arm", "selection", "design")},
            "seed": int(row["seed"]),
            "group": group,
            "condition": condition,
            "nominal": nominal,
            "value": value,
            "declaration": declaration.id,
        }


def _variants(own: TrainingProcedure) -> dict[tuple[str, str], TrainingProcedure]:
    sizes = _SMALLER_POLICIES | {"x".join(map(str, own.recipe.hidden)): own.recipe.hidden}
    variants = {
        ("capacity", name): replace(own, recipe=replace(own.recipe, hidden=hidden)) for name, hidden in sizes.items()
    }
    return variants | {("budget", f"x{k:g}"): replace(own, steps=max(1, round(k * own.steps))) for k in _BUDGET_FACTORS}
