"""Drives searches. Each resumes by replaying what the store holds, and all share the workers."""

import contextlib
import json
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from rcc.body import Body
from rcc.competence.measurement import Measurement
from rcc.errors import InputError
from rcc.experiment.animation import comparison_gif
from rcc.experiment.lab import Job, Lab, log, portrait
from rcc.experiment.plan import Plan, Settings
from rcc.experiment.progress import Advance
from rcc.search.evolution import Candidate, Fitness, Generation
from rcc.search.rules import percentile_floor
from rcc.tracking.results import Result, home_column, result_entry
from rcc.tracking.schema import COMMAND, FLOOR, NOTE, Entry
from rcc.tracking.searches import SearchRun, StoredDesign, driving
from rcc.tracking.store import StoreError
from rcc.workers import Failure

_SELECTED_SCORE = "selected_score"
_BARELY_FEASIBLE = 0.1


@dataclass(frozen=True)
class SearchSummary:
    """A finished search and its highest-reward design."""

    search: str
    run_id: str
    task: str
    arm: str
    seed: int
    designs: int
    failed: int
    best_design: str
    best_body: str
    task_reward: float
    competence: dict[str, float]
    declarations: dict[str, dict[str, Any]]
    """By score column."""


def codesign(lab: Lab, settings: Settings) -> list[SearchSummary]:
    """A floor given as a percentile first runs, or finds, the reward-only search that it is taken from."""
    plan = Plan(settings)
    return run_searches(lab, [plan] if plan.floor_percentile is None else [plan.reward_partner(), plan])


def run_searches(lab: Lab, plans: Sequence[Plan]) -> list[SearchSummary]:
    sources = {
        index: floor_source(plan, plans) for index, plan in enumerate(plans) if plan.floor_percentile is not None
    }
    with driving(lab.store, [(plan.identity(), _opening_entry(plan)) for plan in plans]) as runs:
        advance = lab.site.bar("Designs", sum(plan.designs for plan in plans))
        drivers = [_Driver(lab, plan, run, advance) for plan, run in zip(plans, runs, strict=True)]
        for index, source in sources.items():
            drivers[source].dependants.append(drivers[index])
        try:
            for index, driver in enumerate(drivers):
                if index not in sources:
                    driver.start(driver.plan.floor)
            lab.run()
        except StoreError:
            raise
        except BaseException as error:
            for driver in drivers:
                if driver.summary is None:
                    with contextlib.suppress(StoreError):
                        driver.run.close("KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
            raise
    return [driver.summary for driver in drivers if driver.summary]


def floor_source(plan: Plan, plans: Sequence[Plan]) -> int:
    """The reward-only search with the same task, seed, training and shape."""
    matches = [
        index
        for index, other in enumerate(plans)
        if other.settings.selection == "reward" and (other.training, other.shape) == (plan.training, plan.shape)
    ]
    if len(matches) != 1:
        raise InputError(
            f"arm {plan.arm} takes its floor from a reward arm with its task, seed, training and shape, and on "
            f"{plan.settings.task} at seed {plan.settings.seed} there are {len(matches)}; have one, or give a number"
        )
    return matches[0]


def _opening_entry(plan: Plan) -> Entry:
    settings, declarations = plan.settings, plan.declarations
    params = {name: value for name, value in asdict(settings).items() if value not in (None, "")}
    params = {name: value for name, value in params.items() if name not in ("arm", "generations", "backend")}
    params["family"] = ",".join(declaration.family.name for declaration in plan.measurements)
    note = "\n".join(f"- `{home_column(each)}`: {each} (`{each.id}`)" for each in declarations)
    described = json.dumps({home_column(each): each.to_dict() for each in declarations}, indent=1)
    return Entry(params, {NOTE: note, COMMAND: plan.command}, files={"declarations.json": described.encode()})


class _Driver:
    def __init__(self, lab: Lab, plan: Plan, run: SearchRun, advance: Advance) -> None:
        self.plan, self.run, self._lab, self._advance = plan, run, lab, advance
        self.dependants: list[_Driver] = []
        self.summary: SearchSummary | None = None
        self._column = home_column(plan.measurements[0])
        self._generation = 0
        self._bodies: dict[str, Body] = {}
        self._designs: dict[str, StoredDesign] = {}
        self._candidates: list[Candidate] = []
        self._has_changed = not run.was_finished
        if run.arm != plan.arm:
            log.warning("Arm %s already has other settings in this experiment, so this is %s.", plan.arm, run)

    def start(self, floor: float | None) -> None:
        self._floor, self._evolution = floor, self.plan.evolution(floor)
        self._designs = self.run.designs()
        self._last = max(self.plan.settings.generations, self.run.generations_done - 1)
        if not self.run.was_finished or self._last >= self.run.generations_done:
            self._has_changed = True
            self.run.reopen()
        self._proceed()

    def _proceed(self) -> None:
        """Go through generations until one has designs still to score."""
        while self._generation <= self._last:
            self._candidates = self._evolution.ask()
            self._bodies |= {candidate.body.id: candidate.body for candidate in self._candidates}
            missing = [candidate for candidate in self._candidates if candidate.body.id not in self._designs]
            for _ in range(len(self._candidates) - len(missing)):
                self._advance(reused=True)
            if missing:
                self._request(missing)
                return
            self._select()
        self._finish()

    def _request(self, candidates: list[Candidate]) -> None:
        if self._generation < self.run.generations_done and any(
            design.generation == self._generation and name not in self._bodies for name, design in self._designs.items()
        ):
            raise InputError(
                f"the search {self.run} no longer replays to the designs in the store, as after an upgrade of "
                "NumPy or pymoo; resume it with the versions in its tags, or start a new arm"
            )
        # The largest bodies go first, so that small ones fill the gap at the end of the generation.
        candidates = sorted(candidates, key=lambda candidate: -int((candidate.body.grid > 0).sum()))
        outcomes: dict[Candidate, dict[int, Result | Failure]] = {candidate: {} for candidate in candidates}

        def receive(candidate: Candidate, slot: int, outcome: Result | Failure) -> None:
            outcomes[candidate][slot] = outcome
            if len(outcomes[candidate]) == len(self.plan.declarations):
                self._record(candidate, [found for _, found in sorted(outcomes.pop(candidate).items())])
                if not outcomes:
                    self._select()
                    self._proceed()

        # A design's jobs go together, since it is stored only when all are done.
        for candidate in candidates:
            for slot, declaration in enumerate(self.plan.declarations):
                self._lab.request(Job(candidate.body, declaration), partial(receive, candidate, slot))

    def _record(self, candidate: Candidate, outcomes: list[Result | Failure]) -> None:
        settings, body = self.plan.settings, candidate.body
        lineage: dict[str, object] = {"selection": settings.selection, "recipe": settings.recipe}
        if candidate.parent:
            lineage["parent"] = candidate.parent
        if settings.selection != "reward":
            lineage["selected_on"] = self.plan.measurements[0].family.name
        entry = Entry(lineage) | portrait(body)
        failure = next((outcome for outcome in outcomes if isinstance(outcome, Failure)), None)
        if failure:
            log.warning("%s: design %s failed: %s", self.run, body.id, failure.error)
            entry.files["error.txt"] = (failure.details or failure.error).encode()
        else:
            for result in outcomes:
                assert not isinstance(result, Failure)
                entry |= result_entry(result)
            if settings.selection == "nsga2":
                assert isinstance(outcomes[1], Measurement)
                entry.metrics.append((_SELECTED_SCORE, outcomes[1].restarts[0].score, 0))
        self._designs[body.id] = self.run.add_design(body, self._generation, entry, failure.error if failure else None)
        self._advance()

    def _select(self) -> None:
        designs = [self._designs[candidate.body.id] for candidate in self._candidates]
        fitnesses = [
            None if each.failed else Fitness(each.reward, each.scores.get(_SELECTED_SCORE, each.scores[self._column]))
            for each in designs
        ]
        outcome = self._evolution.tell(fitnesses)
        if self._generation >= self.run.generations_done:
            self._report(outcome)
        self._generation += 1

    def _report(self, outcome: Generation) -> None:
        scored, survivors = self._scored().values(), [self._designs[name] for name in outcome.survivors]
        curves = {
            "best_reward": max(design.reward for design in scored),
            "survivor_reward": statistics.fmean(design.reward for design in survivors),
        }
        for declaration in self.plan.measurements:
            column = home_column(declaration)
            curves[f"best_{column}"] = max(design.scores[column] for design in scored)
            curves[f"survivor_{column}"] = statistics.fmean(design.scores[column] for design in survivors)
        extras = {"weight": outcome.weight, "feasible_share": outcome.feasible_share}
        self.run.add_generation(self._generation, curves | {k: v for k, v in extras.items() if v is not None})
        log.info("%s: generation %d of %d is done.", self.run, self._generation, self._last)
        is_telling = self._generation in (self._last // 2, self._last)
        if is_telling and outcome.feasible_share is not None and outcome.feasible_share < _BARELY_FEASIBLE:
            log.warning(
                "%s: only %.0f%% of its designs reach the floor of %.2f, so it behaves as a reward-only "
                "search; lower the floor.",
                *(self.run, 100 * outcome.feasible_share, self._floor),
            )

    def _scored(self) -> dict[str, StoredDesign]:
        return {name: self._designs[name] for name in self._bodies if not self._designs[name].failed}

    def _finish(self) -> None:
        plan, scored = self.plan, self._scored()
        name, best = max(scored.items(), key=lambda item: item[1].reward)
        if self._has_changed:
            self.run.designs()  # clears any run that a retried request made twice
            training, measurement = (self._lab.stored(Job(self._bodies[name], each)) for each in plan.declarations[:2])
            files = {"best.gif": comparison_gif((training, measurement))} if training and measurement else {}
            self.run.write(Entry(tags={"generations": str(self._last), "best_design": name}, files=files))
            self.run.close()
        self.summary = SearchSummary(
            *(self.run.id, self.run.run_id, plan.settings.task, self.run.arm, plan.settings.seed),
            *(len(self._bodies), len(self._bodies) - len(scored), name, self._bodies[name].text, best.reward),
            {each.family.name: best.scores[home_column(each)] for each in plan.measurements},
            {home_column(each): each.to_dict() for each in self.plan.declarations},
        )
        rewards = [[d.reward for d in scored.values() if d.generation == g] for g in range(self._last + 1)]
        self._bodies, self._designs = {}, {}
        del self._evolution
        for dependant in self.dependants:
            dependant.start_under_percentile(rewards)

    def start_under_percentile(self, rewards: list[list[float]]) -> None:
        """The floor is fixed when the search first starts, so that extending it changes no past selection."""
        if FLOOR not in self.run.tags:
            floor = percentile_floor(rewards, self.plan.floor_percentile or 0)
            self.run.tags[FLOOR] = repr(floor)
            self.run.write(Entry(tags={FLOOR: repr(floor)}))
        self.start(float(self.run.tags[FLOOR]))
