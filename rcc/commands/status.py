"""What a store holds, how far each search has come, and how to go on with it."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from rcc.lab import leaders
from rcc.lab.dispatcher import Dispatcher, Site
from rcc.lab.fouls import examine
from rcc.lab.resuming import ResumeCommands, command_on
from rcc.lab.searching.summaries import AboutSearch
from rcc.report.display import Displayed
from rcc.report.document import Block, Grid, Line
from rcc.search.best import ranking
from rcc.table import REWARD, REWARD_FLOOR, SEARCH, competence, declaration_column, families_in, steps_in
from rcc.tracking.designs import load_table
from rcc.tracking.removal import removed_searches
from rcc.tracking.searches import Search, state_of, stored_searches
from rcc.tracking.store import Store, experiment_names
from rcc.tracking.upgrade import UNKNOWN_GENERATIONS

_FAILURES_SHOWN = 3
_LONGEST_ERROR = 200
_WORDS_WIDTH = 22


@dataclass(frozen=True)
class BestDesign:
    design: str
    chosen_by: str
    """What it has that its search looks for, like "highest reward"."""
    task_reward: float | None
    competence: dict[str, float]
    """By family. Each is a mean over restarts."""
    declarations: dict[str, str]
    """The id behind each score, by its column."""
    remeasured: bool | None
    """Whether the competence that it was chosen for is given at fresh restarts. None if it was not chosen for one."""


@dataclass(frozen=True)
class SearchStatus(AboutSearch):
    state: str
    """finished, running, stopped (by you or by a crash) or failed (on an error)."""
    generations_done: int
    """Counting generation 0, as `generations_planned` does."""
    generations_planned: int | None
    """None for an import, your own search loop, or a search that did not record it or ends at a total of steps."""
    steps: int | None
    """What its designs have cost, if they all record it."""
    total_steps: int | None
    designs: int
    failures: dict[str, str]
    """The error of each design that failed, by its id."""
    best: BestDesign | None
    resume: str | None
    """The command that goes on with it. None if it came from an import or from objects of a Python program."""
    code: list[str]
    """The users' tasks, families and searchers that this command runs, each as module:Name."""


@dataclass(frozen=True)
class RemovedSearch:
    search: str
    name: str
    restore: str
    """The command that brings it back."""


@dataclass(frozen=True)
class ExperimentStatus:
    name: str
    link: str
    searches: list[SearchStatus]
    removed: list[RemovedSearch]


@dataclass(frozen=True, repr=False)
class Status(Displayed):
    """What `status` gives."""

    experiments: list[ExperimentStatus]

    def blocks(self) -> Iterator[Block]:
        for experiment in self.experiments:
            yield from _experiment_blocks(experiment)
        if any(search.best for experiment in self.experiments for search in experiment.searches):
            yield Line("A reward is the best checkpoint's return. A competence is a mean over restarts.", "dim")
        if not self.experiments:
            yield Line("The store holds no search yet; `rcc codesign` or `rcc import` makes one.")


def status(site: Site) -> Status:
    """Of one experiment, or of all that hold a search. It writes only what `examine` finds."""
    names = [site.experiment] if site.experiment else experiment_names(site.tracking_uri)
    found = [
        _experiment_status(Dispatcher(replace(site, experiment=name, workers=1, project_run=None))) for name in names
    ]
    return Status([each for each in found if site.experiment or each.searches or each.removed])


def _experiment_status(dispatcher: Dispatcher) -> ExperimentStatus:
    store = dispatcher.open_store(create=False)
    table = load_table(store)
    try:
        examine(dispatcher, table, may_repeat=False)
    finally:
        dispatcher.stop_workers()
    table = table.without_fouls()
    leaders.recall(store, table, leaders.stages_of(table, SEARCH))
    rows, stored, commands = table.rows, stored_searches(store), ResumeCommands(store)
    searches = [_search_status(store, each, rows[rows["search"] == name], commands) for name, each in stored.items()]
    removed = [
        RemovedSearch(name, str(search), command_on(store, ["rcc", "restore", name]))
        for name, search in removed_searches(store).items()
    ]
    searches.sort(key=lambda each: (each.task, each.arm, each.seed))
    return ExperimentStatus(store.experiment, store.link(), searches, removed)


def _search_status(store: Store, search: Search, rows: pd.DataFrame, commands: ResumeCommands) -> SearchStatus:
    if (reward_floor := search.identity.settings.get("floor")) is not None:
        rows = rows.assign(**{REWARD_FLOOR: reward_floor})
    done, last = search.generations_done, search.last_generation
    if search.is_finished and len(rows):  # its last designs may have come from a table, without their curves
        done = max(done, int(rows["generation"].max()) + 1)
    failed, steps = rows[rows["status"] == "failed"], steps_in(rows)
    return SearchStatus.of(
        search,
        state=state_of(store, search),
        generations_done=done,
        generations_planned=None if last is None or search.total_steps else last + 1,
        steps=int(steps.sum()) if steps.notna().all() else None,
        total_steps=search.total_steps,
        designs=len(rows),
        failures=dict(zip(failed["design"], failed["error"], strict=True)),
        best=_best_design(rows),
        resume=commands.of(search),
        code=commands.code_of(search),
    )


def _best_design(rows: pd.DataFrame) -> BestDesign | None:
    ranked = ranking(rows)
    if not ranked.order:
        return None
    row = rows.loc[ranked.order[0]].dropna()
    scores = {family: float(row[ranked.reported(row, competence(family))]) for family in families_in(row.index)}
    columns = [column for column in (REWARD, *map(competence, scores)) if column in row]
    declarations = {column: row.get(declaration_column(ranked.reported(row, column)), "") for column in columns}
    reward, remeasured = float(row[REWARD]) if REWARD in row else None, ranked.is_remeasured(row)
    return BestDesign(row["design"], ranked.words, reward, scores, declarations, remeasured if ranked.leaders else None)


def _experiment_blocks(experiment: ExperimentStatus) -> Iterator[Block]:
    searches = experiment.searches
    if searches:
        columns = ("search", "state", "designs", "best design", "its scores")
        yield Grid(f"Experiment {experiment.name}", columns, [_cells(search) for search in searches])
    else:
        yield Line(f"Experiment {experiment.name} holds no search.", "bold")
    for search in searches:
        for design, error in list(search.failures.items())[:_FAILURES_SHOWN]:
            cause = " ".join(error.split())[:_LONGEST_ERROR]
            yield Line(f"In {search.search}, design {design} failed: {cause}", "yellow")
    yield from _command_lines(searches)
    for removed in experiment.removed:
        yield Line(f"The search {removed.search} ({removed.name}) was removed. To bring it back:")
        yield Line(f"  {removed.restore}")
    yield Line(f"MLflow UI: {experiment.link}\n", "dim")


def _cells(search: SearchStatus) -> list[object]:
    planned = f" of {search.generations_planned - 1}" if search.generations_planned else ""
    progress = f"generation {search.generations_done - 1}{planned} done" if search.generations_done else "none done"
    if search.total_steps and search.steps is not None:
        progress += f"; {search.steps:,} of {search.total_steps:,} steps"
    cells: list[object] = [
        f"{search.search}\n{search.arm} seed {search.seed}\n{search.task}",
        f"{search.state}\n{textwrap.fill(progress, _WORDS_WIDTH)}",
        f"{search.designs}\n{len(search.failures)} failed" if search.failures else search.designs,
    ]
    if (best := search.best) is None:
        return [*cells, "none yet", ""]
    scores = [] if best.task_reward is None else [f"reward {best.task_reward:.2f}"]
    scores += [f"{family} competence {score:.2f}" for family, score in best.competence.items()]
    if best.remeasured is not None:
        scores.append("at fresh restarts" if best.remeasured else "too high: it was\nchosen on this score")
    return [*cells, f"{best.design}\n{textwrap.fill(best.chosen_by, _WORDS_WIDTH)}", "\n".join(scores)]


def _command_lines(searches: list[SearchStatus]) -> Iterator[Line]:
    """The searches of a study share one command, which is shown once."""
    by_command = defaultdict(list)
    for search in searches:
        by_command[search.resume].append(search)
    for command, members in by_command.items():
        unfinished = [search for search in members if search.state != "finished"]
        named = unfinished or members
        subject = named[0].search if len(named) == 1 else f"{len(named)} searches"
        limit = "--total-steps" if named[0].total_steps else "--generations"
        if any(search.state == "running" for search in unfinished):
            lead = f"If it stops, to resume {subject}"
        else:
            lead = f"To resume {subject}" if unfinished else f"To extend {subject}, raise {limit} in"
        if command and unfinished and unfinished[0].generations_planned is None and not unfinished[0].total_steps:
            lead += f" ({UNKNOWN_GENERATIONS})"
        if command:
            yield Line(f"{lead}:")
            yield Line(f"  {command}")
            if code := sorted({name for search in members for name in search.code}):
                yield Line(
                    f"That runs the code {', '.join(code)}, which no store holds. If it is someone else's, get the "
                    "files from them, read them, and put them in the folder where you run the command.",
                    "yellow",
                )
        elif unfinished:
            yield Line(f"{lead}, repeat the import or the Python call that began it.")
