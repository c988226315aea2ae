"""Runs searches. Each resumes by replaying what the store holds, and all share the workers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from rcc.basics.errors import InputError
from rcc.lab import leaders
from rcc.lab.animation import comparison_gif
from rcc.lab.dispatcher import Dispatcher, Job, log
from rcc.lab.fouls import is_outdated
from rcc.lab.progress import Advance
from rcc.lab.searching.plan import Plan, floor_source
from rcc.lab.searching.scoring import Scorer, largest_first
from rcc.lab.searching.summaries import Searches, SearchSummary
from rcc.search.best import Ranking
from rcc.search.own import HOW_TO_REPEAT, Invalid
from rcc.search.rules import percentile_floor
from rcc.table import (
    REWARD,
    SELECTED_SCORE,
    TRAINED_AFTERWARDS,
    DesignTable,
    competence,
    declaration_column,
    detail_columns,
    families_in,
    is_score,
    main_column,
)
from rcc.tracking.designs import StoredRow, table_of
from rcc.tracking.results import Outcome
from rcc.tracking.search_run import SearchRequest, SearchRun, running, score_curves
from rcc.tracking.searches import stored_searches
from rcc.values.body import Body
from rcc.workers.jobs import Failure

_BARELY_FEASIBLE = 0.1


def run_searches(dispatcher: Dispatcher, plans: Sequence[Plan], at_once: int | None = None) -> Searches:
    """`at_once` limits how many searches advance side by side. They start in the order given."""
    sources = [floor_source(plan, plans) for plan in plans]
    for caveat in filter(None, dict.fromkeys(plan.training.recipe.caveat for plan in plans if plan.training)):
        log.warning("%s", caveat)
    stored = stored_searches(dispatcher.store)
    for plan in plans:
        plan.starts_over = (found := stored.get(plan.identity().id)) is not None and is_outdated(dispatcher, found)
    requests = [_request(plan) for plan in plans]
    try:
        with running(dispatcher.store, requests) as runs:
            for plan in plans:
                dispatcher.keep_task(plan.environment)
            advance = dispatcher.site.bar("Designs", sum(plan.designs for plan in plans))
            evolutions = [_Evolution(dispatcher, plan, run, advance) for plan, run in zip(plans, runs, strict=True)]
            waiting = [None if at is None else evolutions[at] for at in sources]
            _Starter(dict(zip(evolutions, waiting, strict=True)), at_once or len(plans)).start_more()
            dispatcher.run()
    finally:
        for plan in plans:
            plan.algorithm.note_own_changes()
    return Searches([evolution.summary for evolution in evolutions if evolution.summary])


def _request(plan: Plan) -> SearchRequest:
    left_out = ["arm", "generations", "backend", *([] if plan.training else ["recipe", "ppo"])]
    params = {name: text for name, text in plan.texts.items() if text and name not in left_out}
    params |= {"task": plan.task, "family": ",".join(each.family.name for each in plan.measurements)}
    files = {"searcher.txt": "\n\n".join(plan.algorithm.code).encode()} if plan.algorithm.is_own else {}
    declarations, last = [each.declaration for each in plan.procedures], plan.settings["generations"]
    return SearchRequest(plan.identity(), params, declarations, files, plan.command, plan.resume_command, last)


class _Evolution:
    """Takes one search through its generations."""

    def __init__(self, dispatcher: Dispatcher, plan: Plan, run: SearchRun, advance: Advance) -> None:
        self._dispatcher, self._plan, self._run, self._advance = dispatcher, plan, run, advance
        self.summary: SearchSummary | None = None
        self.rewards_by_generation: list[list[float]] = []
        self._generation = 0
        self._asked: list[Body | Invalid] = []
        self._invalid = self._repeated = 0
        self._awaited: set[str] = set()
        self._bodies: dict[str, Body] = {}
        """All that the searcher has asked for so far."""
        if run.stored.arm != plan.arm:
            other = "other settings or code" if plan.algorithm.is_own else "other settings"
            log.warning("Arm %s already has %s in this experiment, so this is %s.", plan.arm, other, run)

    def start(self, floor_source: "_Evolution | None", on_finished: Callable[[], None]) -> None:
        plan, run, self._on_finished = self._plan, self._run, on_finished
        self._floor = self._fixed_floor(floor_source)
        self._searcher = plan.searcher(self._floor)
        objective, selected_on = self._searcher.objective, plan.measurements[0]
        params = {"selection": plan.selection, **plan.algorithm.columns}
        if plan.training:
            params["recipe"] = plan.training.recipe.name
        if objective.uses_competence:
            params["selected_on"] = selected_on.family.name
        ranked_on = selected_on if objective.uses_first_restart else None
        self._scorer = Scorer(self._dispatcher, run, plan.procedures, params, ranked_on)
        self._designs = run.resume()
        self._last = max([plan.settings["generations"], *(each.cells["generation"] for each in self._designs.values())])
        run.reopen(up_to=self._last)
        self._proceed()

    def _fixed_floor(self, source: "_Evolution | None") -> float | None:
        """The reward floor is fixed when the search first starts, so that extending it changes no past selection."""
        plan, run = self._plan, self._run
        if run.stored.reward_floor is None:
            floor = percentile_floor(source.rewards_by_generation, plan.floor_percentile or 0) if source else plan.floor
            if floor is not None:
                run.fix_reward_floor(floor)
        return run.stored.reward_floor

    def _proceed(self) -> None:
        """Go through generations until one has designs still to score."""
        while self._generation <= self._last:
            self._asked = self._plan.ask(self._searcher)
            new = self._new_bodies()
            self._require_same_course()
            if not self._asked:
                log.info("%s: its searcher proposes nothing in generation %d, so it ends.", self._run, self._generation)
                break
            for body in largest_first(new):
                self._obtain(body)
            if self._awaited:
                return
            self._select()
        self._finish()

    def _new_bodies(self) -> list[Body]:
        """Those of the proposals that need scores. The others are only counted."""
        new = []
        for proposal in self._asked:
            if isinstance(proposal, Invalid):
                if not self._invalid:
                    log.warning("%s: invalid proposals get no scores. The first: %s.", self._run, proposal.reason)
                self._invalid += 1
            elif proposal.id in self._bodies:
                self._repeated += 1
            else:
                self._bodies[proposal.id] = proposal
                new.append(proposal)
        for _ in range(len(self._asked) - len(new)):
            self._advance(reused=True)
        return new

    def _require_same_course(self) -> None:
        reached, algorithm = self._generation if self._asked else self._last, self._plan.algorithm
        due = (name for name, design in self._designs.items() if design.cells["generation"] <= reached)
        missed = next((name for name in due if name not in self._bodies), None)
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

    def _obtain(self, body: Body) -> None:
        stored = self._designs.get(body.id)
        if stored and not stored.failed:
            self._require_scores(stored)
        if stored and not self._scorer.lacks_selected_score(stored):
            self._advance(reused=True)
            return
        self._awaited.add(body.id)
        if stored:
            self._scorer.add_selected_score(body, stored, self._receive)
        else:
            self._scorer.score(body, self._generation, self._searcher.parent_of(body), self._receive)

    def _require_scores(self, design: StoredRow) -> None:
        held = {column: score.declaration for column, score in design.scores.items()}
        for declaration in (procedure.declaration for procedure in self._plan.procedures):
            if held.get(main_column(declaration)) != declaration:
                raise InputError(
                    f"design {design.cells['design']} of {self._run} was imported without its "
                    f"{main_column(declaration)} under {declaration.id}; import the whole table, "
                    "or use another experiment"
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
        rows = self._own_scores(table_of(map(self._row, self._asked)).without_fouls().rows)
        selected_on = main_column(self._plan.measurements[0].declaration)
        told = SELECTED_SCORE if self._searcher.objective.uses_first_restart else selected_on
        rows[selected_on] = rows[selected_on].where(rows[selected_on].isna(), rows.get(told, float("nan")))
        new = rows[rows["generation"] == self._generation].drop_duplicates("design")
        self.rewards_by_generation.append(new[REWARD].dropna().tolist())
        self._searcher.tell(rows)
        if self._generation >= self._run.stored.generations_done:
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
        rows = rows.drop(columns=[*added, *details, TRAINED_AFTERWARDS], errors="ignore")
        return rows.assign(**{column: float("nan") for column in (REWARD, *own) if column not in rows})

    def _report(self) -> None:
        scored = self._scored()
        survivors = [scored[name] for name in self._searcher.survivors() if name in scored]
        columns = [main_column(procedure.declaration) for procedure in self._plan.procedures]
        curves = self._searcher.curves() | score_curves(columns, list(scored.values()), survivors)
        if self._plan.algorithm.is_own:
            curves |= {"invalid_proposals": self._invalid, "repeated_proposals": self._repeated}
        self._run.add_generation(self._generation, curves)
        log.info("%s: generation %d of %d is done.", self._run, self._generation, self._last)
        share = curves.get("feasible_share", 1)
        if self._floor is not None and self._generation in (self._last // 2, self._last) and share < _BARELY_FEASIBLE:
            log.warning(
                "%s: only %.0f%% of its designs reach the floor of %.2f, so it behaves as a reward-only "
                "search; lower the floor.",
                self._run,
                100 * share,
                self._floor,
            )

    def _scored(self) -> dict[str, StoredRow]:
        return {name: self._designs[name] for name in self._bodies if not self._designs[name].failed}

    def _finish(self) -> None:
        if not (scored := self._scored()):
            name = self._plan.algorithm.name
            raise InputError(f"searcher {name} proposed no valid body for {self._run}; fix its `ask`")
        # In the design table's order, so that a tie goes the same way as in every other command.
        table = table_of(sorted(scored.values(), key=lambda each: (each.cells["generation"], each.cells["design"])))
        table = table.without_fouls()
        if not Ranking.by(self._searcher.objective, table.rows).order:
            raise InputError(f"every design of {self._run} blew up or breached, so none is best; check the physics")
        self._measure_leaders(table, leaders.stages(table, lambda: Ranking.by(self._searcher.objective, table.rows)))

    def _measure_leaders(self, table: DesignTable, stages: Iterator[leaders.Wanted]) -> None:
        """Ask for the next stage's scores, or name the best design if it has them all."""
        stage = next((each for each in stages if each.declarations), None)
        if stage is None:
            self._name_best(table)
            return
        awaited = set(stage.declarations)

        def receive(index: int, outcome: Outcome | Failure) -> None:
            body = table.body(index)
            if isinstance(outcome, Failure):
                log.warning("%s: measuring design %s again failed: %s", self._run, body.id, outcome.error)
            else:
                self._dispatcher.keep(body, outcome)
                table.put([index], stage.column, outcome.score)
            awaited.remove(index)
            if not awaited:
                self._measure_leaders(table, stages)

        for index, declaration in stage.declarations.items():
            job = Job(table.body(index), replace(self._plan.measurements[0], restarts=declaration.restarts))
            self._dispatcher.request(job, partial(receive, index), search=self._run.stored.id)

    def _name_best(self, table: DesignTable) -> None:
        plan, run, scored = self._plan, self._run, self._scored()
        ranked = Ranking.by(self._searcher.objective, table.rows)
        row = table.rows.loc[ranked.order[0]]
        name = row["design"]
        best, body = scored[name], self._bodies[name]
        run.finish_with_best(self._last, name, partial(self._animation, body))
        columns = (main_column(each.declaration) for each in plan.procedures)
        shown = {column: ranked.reported(row, column) for column in columns}
        declarations = {column: table.declarations[row[declaration_column(each)]] for column, each in shown.items()}
        if REWARD in best.scores:  # also where `train_best` added it
            declarations = {REWARD: best.scores[REWARD].declaration} | declarations
        self.summary = SearchSummary(
            search=run.stored.id,
            run_id=run.stored.run_id,
            task=plan.task,
            arm=run.stored.arm,
            seed=plan.settings["seed"],
            designs=len(self._bodies),
            failed=len(self._bodies) - len(scored),
            algorithm=plan.algorithm.name,
            invalid=self._invalid,
            repeated=self._repeated,
            best_design=name,
            best_body=body.text,
            best_has=ranked.words,
            task_reward=float(row[REWARD]) if REWARD in declarations else None,
            competence={family: float(row[shown[competence(family)]]) for family in families_in(shown)},
            declarations=declarations,
            remeasured=ranked.is_remeasured(row),
        )
        # A study may hold hundreds of searches, so a finished one lets go of its designs.
        del self._bodies, self._designs, self._searcher
        self._on_finished()

    def _animation(self, body: Body) -> dict[str, bytes]:
        plan, stored = self._plan, self._dispatcher.stored
        training = stored(Job(body, plan.training)) if plan.training else None
        measurement = stored(Job(body, plan.measurements[0]))
        return {"best.gif": comparison_gif((training, measurement))} if measurement else {}


class _Starter:
    """Starts each search once there is room for it, and the search that its reward floor comes from has ended."""

    def __init__(self, floor_sources: dict[_Evolution, _Evolution | None], at_once: int) -> None:
        self._waiting, self._room = floor_sources, at_once
        self._is_starting = False

    def start_more(self) -> None:
        # A finished search ends within `start`. The loop then goes on, in place of a call ever deeper.
        if self._is_starting:
            return
        self._is_starting = True
        while self._room and (search := self._next_ready()):
            self._room -= 1
            search.start(self._waiting.pop(search), self._on_finished)
        self._is_starting = False

    def _next_ready(self) -> _Evolution | None:
        return next((search for search, source in self._waiting.items() if source is None or source.summary), None)

    def _on_finished(self) -> None:
        self._room += 1
        self.start_more()
