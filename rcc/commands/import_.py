"""Turns someone's finished EvoGym run or design table into searches, with their scores as they are."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from rcc.basics.errors import InputError, located, require_whole
from rcc.basics.identity import content_id
from rcc.io.evidence import read_evidence
from rcc.io.experiment_archive import open_archive
from rcc.io.finished_searches import read_finished_searches
from rcc.io.reading import Keys, notify
from rcc.io.records import DesignRecord
from rcc.io.study_record import PlannedSearch, StudyRecord
from rcc.io.zips import is_experiment_archive
from rcc.lab.dispatcher import Dispatcher, portrait
from rcc.lab.kept_evidence import import_evidence
from rcc.lab.progress import Advance
from rcc.lab.searching.plan import checked_name
from rcc.lab.study_record import import_record, record_beside, tasks_in
from rcc.options import commands, groups
from rcc.options.derived import set_in
from rcc.report.display import Displayed
from rcc.report.document import Block, Line, declaration_lines
from rcc.report.writing import counted
from rcc.search.objectives import OBJECTIVES
from rcc.table import (
    ALGORITHM,
    AXES,
    LABEL,
    REWARD,
    REWARD_FLOOR,
    SEARCH_STATE,
    SELECTED_SCORE,
    UNFINISHED,
    Score,
    family_of,
    is_score,
    kind_of,
)
from rcc.tasks.environment import Environment, TaskLike
from rcc.tracking.copying import check_archive, copy_into
from rcc.tracking.designs import MAX_OWN_CHARACTERS, OWN_COLUMNS, StoredRow, is_finished
from rcc.tracking.results import Outcome, outcomes_entry
from rcc.tracking.schema import COMMAND, FINISHED_AT, FLOOR, FOLDER, LAST_GENERATION, RESUME, Entry
from rcc.tracking.searches import SearchIdentity, SearchRequest, SearchRun, best_curves, driving, search_runs
from rcc.tracking.store import Run, Store
from rcc.values.declarations import IMPORTED, Declaration, ImportedRewardDeclaration, TrainingDeclaration

_IDS_SHOWN = 5


@dataclass(frozen=True)
class Import:
    """One imported search."""

    search: str
    run_id: str
    task: str
    arm: str
    seed: int
    designs: int
    with_reward: int
    missing_reward: list[str]
    zero_reward: list[str]
    """EvoGym records a crashed training as exactly 0.0."""
    best_reward: float | None
    left_out: list[str]
    """The columns with scores that were not imported, for lack of a declaration."""
    declarations: dict[str, Declaration]
    """By id."""

    @classmethod
    def of(cls, run: SearchRun, designs: Mapping[str, StoredRow], left_out: list[str]) -> "Import":
        rewards = {name: design.cells.get(REWARD) for name, design in designs.items()}
        known = [reward for reward in rewards.values() if reward is not None]
        return cls(
            search=run.identity.id,
            run_id=run.run_id,
            task=run.identity.settings["task"],
            arm=run.arm,
            seed=run.identity.settings["seed"],
            designs=len(designs),
            with_reward=len(known),
            missing_reward=[name for name, reward in rewards.items() if reward is None],
            zero_reward=[name for name, reward in rewards.items() if reward == 0],
            best_reward=max(known, default=None),
            left_out=left_out,
            declarations={name: each for design in designs.values() for name, each in design.declarations.items()},
        )


@dataclass(frozen=True, repr=False)
class Imports(Displayed):
    """What `import` gives."""

    searches: list[Import]

    def blocks(self) -> Iterator[Block]:
        for found in self.searches:
            best = "" if found.best_reward is None else f"; the best is {found.best_reward:.3f}"
            yield Line(
                f"Imported {counted(found.designs, 'design')} on {found.task} as arm {found.arm}, seed {found.seed}. "
                f"{found.with_reward} {'has' if found.with_reward == 1 else 'have'} a reward{best}."
            )
            flags = {"no reward": found.missing_reward}
            flags["a reward of exactly 0.0, as EvoGym records a crash"] = found.zero_reward
            for flag, flagged in flags.items():
                if flagged:
                    more = ", ..." if flagged[_IDS_SHOWN:] else ""
                    yield Line(f"{len(flagged)} have {flag}: {', '.join(flagged[:_IDS_SHOWN])}{more}", "yellow")
            if found.left_out:
                yield Line(f"Scores without a declaration were left out of {', '.join(found.left_out)}.", "yellow")
        yield from declaration_lines({name: one for each in self.searches for name, one in each.declarations.items()})


def import_(dispatcher: Dispatcher, path: Path, task: TaskLike | None, options: commands.Import) -> Imports:
    if not is_experiment_archive(path):
        return import_designs(dispatcher, path, task, **options)
    if task is not None or set_in(commands.Import, options):
        raise InputError("an experiment's archive is imported whole; leave out --task, --arm, --seed and --keys")
    return import_experiment(dispatcher, path)


def import_experiment(dispatcher: Dispatcher, path: Path) -> Imports:
    """An archive that `rcc export` wrote goes, by default, into an experiment of the name that it had."""
    with open_archive(path) as archive:
        with located(path):
            check_archive(archive)
        store = dispatcher.open_store(fallback=archive.experiment)
        advance = dispatcher.site.bar("Importing", sum(run.kind != "search" for run in archive.runs))
        return Imports([Import.of(run, run.designs(), []) for run in copy_into(store, archive, path, advance)])


def import_designs(
    dispatcher: Dispatcher, path: Path, task: TaskLike | None, arm: str | None, seed: int | None, keys: Keys = None
) -> Imports:
    """`task`, `arm` and `seed` name what the file does not, and choose among what it does."""
    designs, evidence = read_finished_searches(path, keys, arm), read_evidence(path)
    record = record_beside(path)
    if crowded := sum(bool(design.own) and not _own_tags(design) for design in designs):
        notify(
            f"{path}: your own columns are left out of {crowded} designs, being over {MAX_OWN_CHARACTERS:,} characters."
        )
    environments: dict[str, Environment] = {}
    is_whole = (task, arm, seed) == (None, None, None)
    if task is not None and task not in {design.task for design in designs}:
        given = dispatcher.tasks.given(task)
        task, environments = given.task, {given.task: given}
    groups = defaultdict(list)
    for design in _chosen(designs, path, task=task, arm=arm, seed=seed):
        if (name := design.task or task) is None:
            raise InputError(f"{path} does not name its task; say which with --task")
        number = (seed or 0) if design.seed is None else design.seed
        groups[str(name), design.arm or arm or IMPORTED, number].append(design)
    for (name, _, _), members in groups.items():
        # A table that declares a task of its owner's can be imported without that task at hand.
        if name not in environments and not _is_on_own_task(members, record):
            find = dispatcher.tasks.resolvable if name == task else dispatcher.tasks.named
            environments[name] = Environment(find(name))
    searches = [_Search(*place, members, environments.get(place[0])) for place, members in groups.items()]
    claimed = Counter(search.original_id for search in searches)
    named = {design.row.get("search") for design in designs}
    waiting = {name: each for name, each in record.searches.items() if is_whole and name not in named and each.resume}
    store, source = dispatcher.store, path.resolve().name
    for environment in environments.values():
        dispatcher.keep_task(environment)
    stored = search_runs(store)
    requests = [
        SearchRequest(
            search.identity(store, stored, may_continue=claimed[search.original_id] == 1),
            Entry({"selection": search.selection, "source": source}, search.tags),
        )
        for search in searches
    ]
    requests += [_without_designs(name, each, source) for name, each in waiting.items() if name not in stored]
    # First, so that after a crash no design is here without the pre-registration that it was made under.
    import_record(store, record)
    with driving(store, requests) as runs:
        advance = dispatcher.site.bar("Importing", sum(len(search.designs) for search in searches))
        imported = [
            search.write(store, run, record.searches.get(run.identity.id), advance)
            for search, run in zip(searches, runs, strict=False)
        ]
        for run in runs[len(searches) :]:
            _note_plan(run, waiting[run.identity.id])
            run.close("KILLED")
    import_evidence(store, evidence, source)
    return Imports(imported)


def _without_designs(name: str, planned: PlannedSearch, source: str) -> SearchRequest:
    """A search of a stopped study that was still waiting for its turn."""
    settings = planned.model_dump(include={"task", "arm", "seed", "selection"}) | {"archive": content_id("a", [])}
    return SearchRequest(SearchIdentity(settings, name), Entry({"selection": planned.selection, "source": source}))


def _note_plan(run: SearchRun, planned: PlannedSearch) -> None:
    """How far the search is to run, and by which command, unless this store has asked for as much."""
    last, ours = planned.last_generation, run.tags.get(LAST_GENERATION)
    if last is not None and (ours is None or int(ours) < last):
        run.write(Entry(tags={LAST_GENERATION: str(last), RESUME: planned.resume, FOLDER: str(Path.cwd())}))


def _chosen(designs: list[DesignRecord], path: Path, **wanted: object) -> list[DesignRecord]:
    for name, value in wanted.items():
        if value is not None:
            held = sorted({getattr(design, name) for design in designs} - {None})
            if not (designs := [design for design in designs if getattr(design, name) in (None, value)]):
                raise InputError(f"{path} has no design with the {name} {value}; it holds {', '.join(map(str, held))}")
    return designs


def _own_tags(design: DesignRecord) -> dict[str, str]:
    text = json.dumps(dict(design.own), ensure_ascii=True)
    return {OWN_COLUMNS: text} if design.own and len(text) <= MAX_OWN_CHARACTERS else {}


def _is_on_own_task(designs: list[DesignRecord], record: StudyRecord) -> bool:
    are_declared = all(design.reward is None or REWARD in design.scores for design in designs)
    scores = (score for design in designs for score in design.scores.values())
    is_kept = any(task.task == designs[0].task for task in tasks_in(record))
    return are_declared and (is_kept or any(score.declaration.environment.task_code for score in scores))


class _Search:
    """The designs of one task, arm and seed."""

    def __init__(
        self, task: str, arm: str, seed: int, designs: list[DesignRecord], environment: Environment | None
    ) -> None:
        require_whole("seed", seed, 0, groups.MAX_SEED)
        self.designs = list({design.body: _checked(design, environment) for design in designs}.values())
        self.selection = designs[0].row.get("selection", designs[0].arm if designs[0].arm in OBJECTIVES else IMPORTED)
        content = [
            (
                design.body.id,
                design.generation,
                {column: score.value for column, score in design.scores.items()},
                {column: score.declaration.to_dict() for column, score in design.scores.items()},
            )
            for design in self.designs
        ]
        self._settings = {"task": task, "arm": checked_name(arm, "an arm"), "seed": seed}
        self._settings |= {"selection": self.selection, "archive": content_id("a", content)}
        self._ids = {design.row["design"]: design.body.id for design in designs if design.row}
        """A table may call its designs, and so their parents, by names of its own."""
        ids = {design.row.get("search", "") for design in designs}
        self.original_id = ids.pop() if len(ids) == 1 and re.fullmatch("s[0-9a-f]{10}", min(ids)) else None
        """The id of the search, if rcc ran it."""
        if any(is_score(column) and column not in design.scores for design in designs for column in design.row):
            self.original_id = None  # without their declarations, these are not that search's scores
        self.tags = {FLOOR: repr(designs[0].row[REWARD_FLOOR])} if REWARD_FLOOR in designs[0].row else {}

    def identity(self, store: Store, stored: Mapping[str, Run], may_continue: bool) -> SearchIdentity:
        """Rows that rcc exported keep their search's id, so that it can go on, unless they contradict the store."""
        by_content = SearchIdentity(self._settings)
        if not (self.original_id and may_continue) or by_content.id in stored:
            return by_content
        if self.original_id in stored and not self._agrees_with(SearchRun(store, stored[self.original_id])):
            return by_content
        return SearchIdentity(self._settings, self.original_id)

    def write(self, store: Store, run: SearchRun, planned: PlannedSearch | None, advance: Advance) -> Import:
        was_finished, stored = is_finished(store.run(run.run_id)), run.resume()
        is_ahead = any(design.body.id not in stored for design in self.designs)
        if is_ahead:
            run.reopen()
        if planned and (is_ahead or not was_finished):
            _note_plan(run, planned)
        for design in self.designs:
            name = design.body.id
            advance(name in stored)
            if name not in stored:
                stored[name] = run.add_design(
                    design.body, design.generation, self._entry(design), design.row.get("error")
                )
            elif new := {column: score for column, score in design.scores.items() if column not in stored[name].cells}:
                theirs = store.run(stored[name].cells["run_id"])
                store.write(theirs, outcomes_entry({column: Outcome(score) for column, score in new.items()}, theirs))
            if _own_tags(design) and not design.own.items() <= stored[name].cells.items():
                own = {column: cell for column, cell in stored[name].cells.items() if not kind_of(column)}
                tags = _own_tags(replace(design, own={**own, **design.own}))
                store.write(store.run(stored[name].cells["run_id"]), Entry({}, tags))
        is_stopped = any(design.row.get(SEARCH_STATE) == UNFINISHED for design in self.designs)
        # A search that runs here logs its own curves when it resumes.
        if run.identity.is_import:
            generations = sorted({design.generation for design in self.designs})
            # The last generation of a stopped search may lack designs.
            for generation in generations[:-1] if is_stopped and generations[1:] else generations:
                run.add_generation(generation, best_curves(stored.values(), generation))
        if not is_stopped and (is_ahead or not was_finished) and self._completes(run, planned, stored):
            run.write(Entry(tags={FINISHED_AT: run.tags[LAST_GENERATION]} if LAST_GENERATION in run.tags else {}))
            run.close()
        elif run.status == "RUNNING":
            run.close("KILLED")
        left_out = {name for each in self.designs for name in each.row if is_score(name) and name not in each.scores}
        return Import.of(run, {design.body.id: stored[design.body.id] for design in self.designs}, sorted(left_out))

    def _completes(self, run: SearchRun, planned: PlannedSearch | None, stored: Mapping[str, StoredRow]) -> bool:
        """Whether the rows of a finished search go as far as this store's copy of it is to go."""
        reached = max(design.generation for design in self.designs)
        if planned and planned.last_generation is not None:
            reached = max(reached, planned.last_generation)
        elif not run.identity.is_import and COMMAND in run.tags:
            return False  # a bare table may be of a stopped search, and only a replay can tell
        generations = (design.cells["generation"] for design in stored.values())
        return reached >= max(int(run.tags.get(LAST_GENERATION, 0)), *generations)

    def _agrees_with(self, run: SearchRun) -> bool:
        ours, theirs, stored = self._settings, run.identity.settings, run.designs()
        if (ours["task"], ours["seed"]) != (theirs["task"], theirs["seed"]) or ours["arm"] not in (
            run.arm,
            theirs["arm"],
        ):
            return False
        return all(
            stored[design.body.id].cells.get(column, score.value) == score.value
            for design in self.designs
            if design.body.id in stored
            for column, score in design.scores.items()
        )

    def _entry(self, design: DesignRecord) -> Entry:
        row = design.row
        trained = design.scores[REWARD].declaration if REWARD in design.scores else None
        recipe = trained.recipe if isinstance(trained, TrainingDeclaration) else IMPORTED
        params = {name: row[name] for name in ("parent", "selected_on", ALGORITHM, AXES, LABEL) if name in row}
        params["selection"] = self.selection
        if trained or "recipe" in row or not self.original_id:  # one of our searches may have trained nothing
            params["recipe"] = recipe if trained else row.get("recipe", IMPORTED)
        if "parent" in params:
            params["parent"] = self._ids.get(params["parent"], params["parent"])
        entry = Entry(params, _own_tags(design)) | portrait(design.body)
        entry |= outcomes_entry({column: Outcome(score) for column, score in design.scores.items()})
        if SELECTED_SCORE in row:
            entry.metrics.append((SELECTED_SCORE, row[SELECTED_SCORE], 0))
        if not design.reward:
            entry.tags["reward_flag"] = "missing" if design.reward is None else "exactly 0.0"
        return entry


def _checked(design: DesignRecord, environment: Environment | None) -> DesignRecord:
    """A reward is kept in any case, since nothing here could compute it again. Other scores need their declaration."""
    for column, score in design.scores.items():
        if (score.declaration.environment.task, score.declaration.family_name) != (design.task, family_of(column)):
            raise InputError(
                f"{design.source}: the declaration of {column} for design {design.row['design']!r} is that of "
                "another task or family; export the table again"
            )
    if environment is None:
        return design
    environment.check_fits(design.body)
    if design.reward is None or REWARD in design.scores:
        return design
    # How rcc chooses and reports episodes says nothing of someone else's reward, and stays out of its id.
    task = replace(environment.declaration, episodes=environment.declaration.choosing, choosing=())
    undeclared = Score(design.reward, ImportedRewardDeclaration(task))
    return replace(design, scores={REWARD: undeclared, **design.scores})
