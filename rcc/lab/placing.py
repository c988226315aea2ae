"""Whether `measure` may put a score in its design's column, which is written once and for good."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from rcc.lab.dispatcher import Dispatcher, Job
from rcc.lab.procedures import Overrides, Procedures
from rcc.table import DesignTable, main_column
from rcc.tracking.designs import load_table
from rcc.tracking.schema import KIND
from rcc.tracking.searches import SearchIdentity, search_runs
from rcc.values.declarations import CompetenceDeclaration


@dataclass(frozen=True)
class Placement:
    apart: set[Job] = field(default_factory=set)
    """The jobs whose scores go in no design's column."""
    notes: list[str] = field(default_factory=list)


def place(dispatcher: Dispatcher, jobs: Sequence[Job], designs: DesignTable | None = None) -> Placement:
    """`designs` are all of the experiment's, if they have been read already."""
    if designs is None:
        if not _may_fill_an_import(dispatcher, jobs):
            return Placement()
        designs = load_table(dispatcher.store)
    rows, procedures = designs.rows, Procedures(designs, Overrides(), dispatcher.tasks)
    places, tasks = rows.groupby(["task", "design"]).groups, rows.groupby("task").groups
    apart, counts = set(), Counter[str]()
    for declaration, alike in _by_declaration(jobs).items():
        task, column = declaration.environment.task, main_column(declaration)
        usual = designs.usual_declaration(tasks[task], [column]) if task in tasks else None
        expected: dict[str, str] = {}
        for job in (job for job in alike if (task, job.body.id) in places):
            held = list(places[task, job.body.id])
            blank = [index for index in held if designs.declaration(index, column) is None]
            searches = {rows.at[index, "search"]: index for index in blank or held}
            for search in searches.keys() - expected.keys():
                expected[search] = _options(procedures.inherited(searches[search], declaration.family.name))
            if not (wanted := {expected[search] for search in searches}) & {"", _options(declaration)}:
                apart.add(job)
                counts[
                    f"kept apart from the designs' {column}, since their settings ({_options(declaration)}) are not "
                    f"those of the experiment's designs on {task}. To fill that column, give {min(wanted)}."
                ] += 1
            elif blank and usual and usual != declaration:
                counts[
                    f"under {declaration.id}, while the {column} of other designs on {task} is under {usual.id}: "
                    f"{usual}. Reports will not compare the two."
                ] += 1
    return Placement(apart, [f"The scores of {count:,} of the designs are {note}" for note, count in counts.items()])


def _by_declaration(jobs: Sequence[Job]) -> dict[CompetenceDeclaration, list[Job]]:
    found: dict[CompetenceDeclaration, list[Job]] = {}
    for job in dict.fromkeys(jobs):
        assert isinstance(job.procedure.declaration, CompetenceDeclaration)
        found.setdefault(job.procedure.declaration, []).append(job)
    return found


def _options(declared: CompetenceDeclaration | None) -> str:
    if declared is None:
        return ""
    search = f"--budget {declared.budget} --restarts {len(declared.restarts)}"
    return f"{search} --seed {declared.seed} --sampler {declared.sampler}"


def _may_fill_an_import(dispatcher: Dispatcher, jobs: Sequence[Job]) -> bool:
    """Reading every design takes a while. One that rcc searched has a score, and takes no other at unlike settings."""
    store = dispatcher.store_if_any()
    if store is None or not any(SearchIdentity.of(run).is_import for run in search_runs(store).values()):
        return False
    bodies = {job.body.id for job in jobs}
    return any(any(store.runs(f"params.design = '{body}'", f"tags.{KIND} = 'design'", limit=1)) for body in bodies)
