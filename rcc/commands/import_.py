"""Turns someone's finished EvoGym run or design table into searches, with their scores as they are."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rcc.basics.errors import InputError, located
from rcc.io.evidence import read_evidence
from rcc.io.experiment_archive import open_archive
from rcc.io.finished_searches import read_finished_searches
from rcc.io.reading import Keys, notify
from rcc.io.records import DesignRecord
from rcc.io.study_record import PlannedSearch, StudyRecord
from rcc.io.zips import is_experiment_archive
from rcc.lab.dispatcher import Dispatcher
from rcc.lab.kept_evidence import import_evidence
from rcc.lab.searching.imported import ImportedSearch
from rcc.lab.searching.summaries import AboutSearch
from rcc.lab.study_record import record_beside, tasks_in
from rcc.options import commands
from rcc.options.derived import set_in
from rcc.report.display import Displayed
from rcc.report.document import Block, Line, declaration_lines
from rcc.report.writing import counted
from rcc.table import REWARD
from rcc.tasks.environment import Environment
from rcc.tasks.own import TaskLike
from rcc.tracking.copying import check_archive, copy_into
from rcc.tracking.designs import MAX_OWN_CHARACTERS, StoredRow, designs_of, has_room_for
from rcc.tracking.own_tasks import add_tasks
from rcc.tracking.search_run import SearchRequest, running
from rcc.tracking.searches import Search, SearchIdentity, stored_searches
from rcc.tracking.studies import add_registrations
from rcc.values.declarations import IMPORTED, Declaration, TrainingDeclaration

_IDS_SHOWN = 5


@dataclass(frozen=True)
class Import(AboutSearch):
    """One imported search."""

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
    def with_designs(cls, search: Search, designs: Collection[StoredRow], left_out: Iterable[str] = ()) -> "Import":
        rewards = {design.cells["design"]: design.cells.get(REWARD) for design in designs}
        known = [reward for reward in rewards.values() if reward is not None]
        return cls.of(
            search,
            designs=len(designs),
            with_reward=len(known),
            missing_reward=[name for name, reward in rewards.items() if reward is None],
            zero_reward=[name for name, reward in rewards.items() if reward == 0],
            best_reward=max(known, default=None),
            left_out=sorted(left_out),
            declarations={name: each for design in designs for name, each in design.declarations.items()},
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
        declared = {name: one for each in self.searches for name, one in each.declarations.items()}
        heirs = {name: one for name, one in declared.items() if isinstance(one, TrainingDeclaration) and one.ancestors}
        firsts = (heirs[name].founder if name in heirs else one for name, one in declared.items())
        yield from declaration_lines({each.id: each for each in firsts})
        if heirs:
            yield Line(
                f"{counted(len(heirs), 'training')} started from an earlier one's controller. Each has a declaration "
                "of its own, which is in the design table and on the design's run.",
                "dim",
            )


def import_(dispatcher: Dispatcher, path: Path, task: TaskLike | None, options: commands.Import) -> Imports:
    if not is_experiment_archive(path):
        return _import_designs(dispatcher, path, task, options["arm"], options["seed"], options["keys"])
    if task is not None or set_in(commands.Import, options):
        raise InputError("an experiment's archive is imported whole; leave out --task, --arm, --seed and --keys")
    with open_archive(path) as archive:
        with located(path):
            check_archive(archive)
        store = dispatcher.open_store(fallback=archive.experiment)  # by default, under the name that it had
        advance = dispatcher.site.bar("Importing", sum(run.kind != "search" for run in archive.runs))
        searches = copy_into(store, archive, path, advance)
    return Imports([Import.with_designs(search, designs_of(store, search).values()) for search in searches])


def _import_designs(
    dispatcher: Dispatcher, path: Path, task: TaskLike | None, arm: str | None, seed: int | None, keys: Keys = None
) -> Imports:
    """`task`, `arm` and `seed` name what the file does not, and choose among what it does."""
    designs, evidence = read_finished_searches(path, keys, arm), read_evidence(path)
    record = record_beside(path)
    if crowded := sum(not has_room_for(design.own) for design in designs):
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
    searches = [ImportedSearch(*place, members, environments.get(place[0])) for place, members in groups.items()]
    claimed = Counter(search.original_id for search in searches)
    named = {design.row.get("search") for design in designs}
    waiting = {name: each for name, each in record.searches.items() if is_whole and name not in named and each.resume}
    store, source = dispatcher.store, path.resolve().name
    for environment in environments.values():
        dispatcher.keep_task(environment)
    stored = stored_searches(store)
    requests = [each.request(store, stored, source, record, claimed[each.original_id] == 1) for each in searches]
    requests += [_without_designs(name, each, source) for name, each in waiting.items() if name not in stored]
    # First, so that after a crash no design is here without the pre-registration that it was made under.
    add_registrations(store, record.registrations, record.first_design)
    add_tasks(store, tasks_in(record))
    imported = []
    with running(store, requests) as runs:
        advance = dispatcher.site.bar("Importing", sum(len(search.designs) for search in searches))
        for search, run in zip(searches, runs, strict=False):
            written = search.write(store, run, record.searches.get(run.stored.id), advance)
            imported.append(Import.with_designs(run.stored, written, search.left_out))
        for run in runs[len(searches) :]:
            planned = waiting[run.stored.id]
            run.plan(planned.last_generation, planned.resume, planned.total_steps)
            run.stop()
    import_evidence(store, evidence, source)
    return Imports(imported)


def _without_designs(name: str, planned: PlannedSearch, source: str) -> SearchRequest:
    """A search of a stopped study that was still waiting for its turn."""
    identity = SearchIdentity.of_import(planned.model_dump(include={"task", "arm", "seed", "selection"}), [], name)
    return SearchRequest(identity, {"selection": planned.selection, "source": source})


def _chosen(designs: list[DesignRecord], path: Path, **wanted: object) -> list[DesignRecord]:
    for name, value in wanted.items():
        if value is not None:
            held = sorted({getattr(design, name) for design in designs} - {None})
            if not (designs := [design for design in designs if getattr(design, name) in (None, value)]):
                raise InputError(f"{path} has no design with the {name} {value}; it holds {', '.join(map(str, held))}")
    return designs


def _is_on_own_task(designs: list[DesignRecord], record: StudyRecord) -> bool:
    are_declared = all(design.reward is None or REWARD in design.scores for design in designs)
    scores = (score for design in designs for score in design.scores.values())
    is_kept = any(task.task == designs[0].task for task in tasks_in(record))
    return are_declared and (is_kept or any(score.declaration.environment.task_code for score in scores))
