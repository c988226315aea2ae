"""Takes one search through its generations. It resumes by replaying what the store holds."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial

import pandas as pd

from rcc.basics.errors import InputError
from rcc.lab.animation import comparison_gif
from rcc.lab.dispatcher import Dispatcher, Job, log
from rcc.lab.progress import Advance
from rcc.lab.searching.ending import Ending
from rcc.lab.searching.halving import Halving
from rcc.lab.searching.plan import MOST_IDLE_GENERATIONS, Plan
from rcc.lab.searching.scoring import Candidate, Scorer, largest_first
from rcc.lab.searching.summaries import SearchSummary
from rcc.policy.training import TrainingProcedure
from rcc.procedure import Procedure
from rcc.search.own import HOW_TO_REPEAT, Invalid
from rcc.search.rules import percentile_floor
from rcc.table import (
    REWARD,
    SELECTED_SCORE,
    STEPS,
    TRAINED_AFTERWARDS,
    competence,
    detail_columns,
    is_score,
    main_column,
)
from rcc.tracking.designs import StoredRow, table_of
from rcc.tracking.results import add_to_design
from rcc.tracking.search_run import SearchRun, score_curves
from rcc.values.body import Body
from rcc.values.declarations import TrainingDeclaration

_BARELY_FEASIBLE = 0.1
_IMPORT_ALL = "import the whole table, or use another experiment"


class Evolution:
    def __init__(self, dispatcher: Dispatcher, plan: Plan, run: SearchRun, advance: Advance) -> None:
        self._dispatcher, self._plan, self._run, self._advance = dispatcher, plan, run, advance
        self.summary: SearchSummary | None = None
        self.rewards_by_generation: list[list[float]] = []
        self._generation = 0
        self._asked: list[Body | Invalid] = []
        self._invalid = self._repeated = self._spent = self._idle = 0
        self._has_new_designs = self._is_cut_short = False
        """Of the generation at hand."""
        self._awaited: set[str] = set()
        self._bodies: dict[str, Candidate] = {}
        """All that the search has taken so far."""
        self._unreported: list[str] = []
        """Those that `_curves` does not cover yet. A generation's work must not grow with those before it."""
        self._curves: dict[str, float] = {}
        run.aim_at(plan.total_steps)
        if run.stored.arm != plan.arm:
            has_code = plan.algorithm.is_own or (plan.training and plan.training.declaration.trainer_code)
            other = "other settings or code" if has_code else "other settings"
            log.warning("Arm %s already has %s in this experiment, so this is %s.", plan.arm, other, run)

    def start(self, floor_source: "Evolution | None", on_finished: Callable[[], None]) -> None:
        plan, run, self._on_finished = self._plan, self._run, on_finished
        self._floor = self._fixed_floor(floor_source)
        self._searcher = plan.searcher(self._floor)
        objective = self._searcher.objective
        params = {"selection": plan.selection, **plan.algorithm.columns}
        if plan.training:
            params["recipe"] = plan.training.label
        if objective.uses_competence:
            params["selected_on"] = plan.family.name
        ranked_on = plan.measurements[0] if objective.uses_first_restart else None
        self._scorer = Scorer(self._dispatcher, run, params, ranked_on)
        self._designs = run.resume()
        self._due = deque(sorted((each.cells["generation"], name) for name, each in self._designs.items()))
        self._reached = max((each.cells["generation"] for each in self._designs.values()), default=0)
        self._last = None if plan.generations is None else max(plan.generations, self._reached)
        run.reopen(up_to=-1 if plan.total_steps else self._last)
        self._proceed()

    def _fixed_floor(self, source: "Evolution | None") -> float | None:
        """The reward floor is fixed when the search first starts, so that extending it changes no past selection."""
        plan, run = self._plan, self._run
        if run.stored.reward_floor is None:
            floor = percentile_floor(source.rewards_by_generation, plan.floor_percentile or 0) if source else plan.floor
            if floor is not None:
                run.fix_reward_floor(floor)
        return run.stored.reward_floor

    def _proceed(self) -> None:
        """Go through generations until one has designs still to score. No limit takes back a stored design."""
        while self._generation <= self._reached or self._goes_on():
            self._asked = self._plan.ask(self._searcher)
            new = self._new_bodies()
            self._require_same_course(new)
            if not self._asked:
                log.info("%s: its searcher proposes nothing in generation %d, so it ends.", self._run, self._generation)
                break
            taken = self._take(new)
            if new and not taken:
                break
            self._has_new_designs = any(each.body.id not in self._designs for each in taken)
            if self._has_new_designs:
                self._run.reopen()
            self._obtain(taken)
            if self._awaited:
                return
            self._select()
        self._finish()

    def _goes_on(self) -> bool:
        if self._last is None and self._idle >= MOST_IDLE_GENERATIONS:
            log.warning("%s: its searcher has had no new body for %d generations, so it ends.", self._run, self._idle)
        return not self._is_cut_short and self._plan.goes_on(self._generation, self._spent, self._idle)

    def _new_bodies(self) -> dict[str, Body]:
        """Those of the proposals that need scores, by id. The others are only counted."""
        new: dict[str, Body] = {}
        for proposal in self._asked:
            if isinstance(proposal, Invalid):
                if not self._invalid:
                    log.warning("%s: invalid proposals get no scores. The first: %s.", self._run, proposal.reason)
                self._invalid += 1
            elif proposal.id in self._bodies or proposal.id in new:
                self._repeated += 1
            else:
                new[proposal.id] = proposal
        for _ in range(0 if self._plan.total_steps else len(self._asked) - len(new)):
            self._advance(reused=True)
        return new

    def _take(self, new: dict[str, Body]) -> list[Candidate]:
        """In the order proposed, as many as the total of steps pays for."""
        plan, parents = self._plan, {body: self._searcher.parent_of(body) for body in new.values()}
        trainings = [self._training_after(parent) for parent in parents.values()]
        stored = max((place for place, name in enumerate(new, start=1) if name in self._designs), default=0)
        is_past = self._generation < self._reached or (stored and plan.stages(self._generation))
        count = len(new) if is_past else max(stored, plan.paid_for(self._spent, self._generation, trainings))
        taken = []
        for (body, parent), training in zip(parents.items(), trainings[:count], strict=False):
            cells = {"generation": self._generation, STEPS: plan.cost(training)} | (
                {"parent": parent} if parent else {}
            )
            taken.append(Candidate(body, [each for each in (training, *plan.measurements) if each], cells))
        self._bodies |= {each.body.id: each for each in taken}
        self._unreported += [each.body.id for each in taken]
        self._is_cut_short, self._idle = count < len(new), 0 if new else self._idle + 1
        return taken

    def _training_after(self, parent: str | None) -> TrainingProcedure | None:
        """A child whose parent failed or fouled has nothing to inherit, and is trained from nothing."""
        plan = self._plan
        if not (plan.child_training and parent):
            return plan.training
        if parent not in self._bodies:
            raise InputError(
                f"searcher {plan.algorithm.name} names {parent} as a parent in generation {self._generation}, and no "
                "earlier generation has that design; have `parent_of` give one that was scored, or None"
            )
        reward = self._designs[parent].score(REWARD)
        if self._designs[parent].failed or not reward or reward.is_foul:
            return plan.training
        assert isinstance(reward.declaration, TrainingDeclaration)
        return plan.child_training.after(self._bodies[parent].body, reward.declaration, reward.value)

    def _require_same_course(self, new: dict[str, Body]) -> None:
        reached, algorithm = self._generation if self._asked else self._reached, self._plan.algorithm
        due = []
        while self._due and self._due[0][0] <= reached:
            due.append(self._due.popleft()[1])
        missed = next((name for name in due if name not in self._bodies and name not in new), None)
        if missed and algorithm.is_own:
            raise InputError(
                f"searcher {algorithm.name} does not repeat itself: played again to generation {self._generation} of "
                f"{self._run}, it no longer proposes design {missed}; {HOW_TO_REPEAT}"
            )
        if missed:
            raise InputError(
                f"the search {self._run} no longer replays to the designs in the store, as after an upgrade of "
                "NumPy or pymoo, or an edit of its scores; resume it with the versions in its tags, "
                "or start a new arm"
            )

    def _obtain(self, taken: list[Candidate]) -> None:
        self._taken, stages = taken, self._plan.stages(self._generation)
        new = [each for each in taken if each.body.id not in self._designs]
        self._awaited |= {each.body.id for each in new}
        for candidate in taken:
            if stored := self._designs.get(candidate.body.id):
                self._reuse(stored, candidate)
        if stages:
            Halving(self._dispatcher, self._scorer, self._run.stored.id, stages, self._receive).start(
                taken, self._designs
            )
        else:
            for candidate in largest_first(new):
                self._scorer.score(candidate, self._receive)

    def _reuse(self, stored: StoredRow, candidate: Candidate) -> None:
        body = candidate.body
        if not stored.failed:
            self._require_scores(stored, candidate)
        if STEPS not in stored.cells and self._plan.stages(self._generation):
            raise InputError(f"design {body.id} of {self._run} was imported without its {STEPS}; {_IMPORT_ALL}")
        if STEPS not in stored.cells and not self._run.stored.is_finished:  # from before rcc counted them
            stored = self._designs[body.id] = add_to_design(
                self._dispatcher.store, stored, {STEPS: candidate.steps}, {}
            )
        if self._scorer.lacks_selected_score(stored):
            self._awaited.add(body.id)
            self._scorer.add_selected_score(body, stored, self._receive)
        else:
            self._advance(reused=True)

    def _require_scores(self, design: StoredRow, candidate: Candidate) -> None:
        held = {column: score.declaration for column, score in design.scores.items()}
        while isinstance(last := held.get(REWARD), TrainingDeclaration) and (parent := last.parent):
            if parent.body != candidate.body:
                break
            held[REWARD] = parent.declaration  # back to its first stage
        for declaration in (procedure.declaration for procedure in candidate.procedures):
            if held.get(main_column(declaration)) != declaration:
                raise InputError(
                    f"design {design.cells['design']} of {self._run} was imported without its "
                    f"{main_column(declaration)} under {declaration.id}; {_IMPORT_ALL}"
                )

    def _receive(self, design: StoredRow) -> None:
        self._designs[design.cells["design"]] = design
        self._awaited.remove(design.cells["design"])
        self._advance()
        if not self._awaited:
            self._select()
            self._proceed()

    def _select(self) -> None:
        if self._bodies and all(self._designs[name].failed for name in self._bodies):
            raise InputError(f"every design of {self._run} has failed, so it cannot go on; fix their errors first")
        self._spent += sum(int(self._designs[each.body.id].cells.get(STEPS, each.steps)) for each in self._taken)
        taken = (each for each in self._asked if isinstance(each, Invalid) or each.id in self._bodies)
        rows = self._own_scores(table_of(map(self._row, taken)).without_fouls().rows)
        if self._searcher.objective.uses_first_restart:
            column = competence(self._plan.family.name)
            rows[column] = rows[column].where(rows[column].isna(), rows.get(SELECTED_SCORE, float("nan")))
        cells = zip(*(rows[column].tolist() for column in ("generation", "design", REWARD)), strict=True)
        new = {name: reward for generation, name, reward in cells if generation == self._generation}
        self.rewards_by_generation.append([reward for reward in new.values() if not math.isnan(reward)])
        if not self._is_cut_short:
            self._searcher.tell(rows)
        # A larger total may add designs to the last generation that was logged.
        if self._generation >= self._run.stored.generations_done - self._has_new_designs:
            self._report()
        self._generation += 1

    def _row(self, proposal: Body | Invalid) -> StoredRow:
        if isinstance(proposal, Body):
            return self._designs[proposal.id]
        place = {"task": self._plan.task, "arm": self._run.stored.arm, "seed": self._plan.settings["seed"]}
        return StoredRow(place | {"generation": self._generation, "status": "invalid", "error": proposal.reason}, {})

    def _own_scores(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Without the scores that later commands added, which would make a replay differ from the first run."""
        own = [main_column(procedure.declaration) for procedure in self._plan.procedures]
        added = [column for column in rows if is_score(column) and column not in own]
        details = [name for column in added for name in detail_columns(column).values()]
        if later := [name for name in (*added, *details, TRAINED_AFTERWARDS) if name in rows]:
            rows = rows.drop(columns=later)
        for column in (REWARD, *own):
            if column not in rows:
                rows[column] = math.nan
        return rows

    def _report(self) -> None:
        columns = [main_column(procedure.declaration) for procedure in self._plan.procedures]
        new, survivors = self._scored(self._unreported), self._scored(self._searcher.survivors())
        self._unreported, self._curves = [], score_curves(columns, new, survivors, self._curves)
        curves = self._searcher.curves() | self._curves
        if self._plan.algorithm.is_own:
            curves |= {"invalid_proposals": self._invalid, "repeated_proposals": self._repeated}
        self._run.add_points(self._generation, curves | {STEPS: self._spent})
        if total := self._plan.total_steps:
            log.info(
                "%s: generation %d is done, at %s.", self._run, self._generation, f"{self._spent:,} of {total:,} steps"
            )
        else:
            log.info("%s: generation %d of %d is done.", self._run, self._generation, self._last)
        share, last = curves.get("feasible_share", 1), self._plan.last_generation
        if self._floor is not None and self._generation in (last // 2, last) and share < _BARELY_FEASIBLE:
            log.warning(
                "%s: only %.0f%% of its designs reach the floor of %.2f, so it behaves as a reward-only "
                "search; lower the floor.",
                self._run,
                100 * share,
                self._floor,
            )

    def _scored(self, names: Iterable[str]) -> list[StoredRow]:
        return [self._designs[name] for name in names if name in self._bodies and not self._designs[name].failed]

    def _finish(self) -> None:
        plan, run = self._plan, self._run
        if not self._scored(self._bodies):
            raise InputError(f"searcher {plan.algorithm.name} proposed no valid body for {run}; fix its `ask`")
        designs = {name: self._designs[name] for name in self._bodies}
        reached = max(each.cells["generation"] for each in designs.values())
        if plan.total_steps and not reached and plan.generations != 0:
            log.warning("%s ends in generation 0, so nothing has evolved; a larger --total-steps extends it.", run)
        counts = {"invalid": self._invalid, "repeated": self._repeated, "steps": self._spent}

        def end(summary: SearchSummary) -> None:
            last = reached if plan.total_steps else max(reached, plan.generations or 0)
            best = summary.best_design
            run.finish_with_best(last, best, partial(self._animation, self._bodies[best]))
            self.summary = summary
            # A study may hold hundreds of searches, so a finished one lets go of its designs.
            del self._bodies, self._designs, self._searcher
            self._on_finished()

        Ending(self._dispatcher, plan, run.stored, self._searcher.objective, designs, counts).find_best(end)

    def _animation(self, candidate: Candidate) -> dict[str, bytes]:
        plan, reward = self._plan, self._designs[candidate.body.id].score(REWARD)
        shown: list[Procedure] = [*(plan.measurements or plan.measurements_of_best)[:1]]
        if plan.training and reward and isinstance(reward.declaration, TrainingDeclaration):
            shown.insert(0, TrainingProcedure.as_declared(plan.environment, reward.declaration, plan.training.trainer))
        results = tuple(self._dispatcher.stored(Job(candidate.body, each)) for each in shown)
        return {"best.gif": comparison_gif(results)} if any(results) else {}
