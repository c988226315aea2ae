"""Pre-registration: a study's file and thresholds, on record before its data."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta, timezone
from functools import partial
from pathlib import Path

from rcc.analysis.thresholds import SETTABLE, Thresholds
from rcc.io.study_record import Registration
from rcc.tracking import upgrade
from rcc.tracking.access.client import now
from rcc.tracking.access.files import is_local, local_path
from rcc.tracking.own_tasks import stored_tasks
from rcc.tracking.run import Entry, Run
from rcc.tracking.schema import AFTER_DATA, FILE_HASH, FIRST_DESIGN, SEARCH_ID, SEARCHES, TASK_FILES, THRESHOLDS
from rcc.tracking.searches import Search
from rcc.tracking.store import FINISHED, Store
from rcc.values.declarations import EnvironmentDeclaration

STUDY_FILE = "study.yaml"

_EPOCH = datetime.fromtimestamp(0, timezone.utc)
_MILLISECOND = timedelta(milliseconds=1)


@dataclass(frozen=True)
class StudyFile:
    """The store's copy of one version of a study's file."""

    run_id: str
    sha256: str
    path: Path | None
    """Where it lies on this machine. None if a server keeps it."""
    read: Callable[[], bytes]


class StudyFiles:
    """Those of one experiment."""

    def __init__(self, store: Store) -> None:
        self._store, self._runs = store, list(store.finished("study"))

    def latest(self) -> StudyFile | None:
        return next(map(self._file, self._runs), None)

    def of(self, search: Search, sha256: str | None) -> StudyFile | None:
        """The version that has this search: the one with this hash if it has, or else the newest."""
        having = [run for run in self._runs if search.id in _searches(run)]
        unknown = list(filter(upgrade.may_hold_any_search, self._runs))
        same = [run for run in (*having, *unknown) if run.tags[FILE_HASH] == sha256]
        earlier = [run for run in unknown if run.started <= search.run.started]
        return next(map(self._file, [*same, *having, *earlier]), None)

    def _file(self, run: Run) -> StudyFile:
        path = local_path(run.location) / STUDY_FILE if is_local(run.location) else None
        return StudyFile(run.id, run.tags[FILE_HASH], path, partial(self._store.read, run, STUDY_FILE))


def register_study(
    store: Store, name: str, content: bytes, thresholds: Thresholds, searches: Set[str], tasks: dict[str, str]
) -> None:
    """Record this version of the file, unless it is the latest on record.

    `searches` holds the ids of its own, and `tasks` is as in `Registration`.
    """
    digest, elsewhere = hashlib.sha256(content).hexdigest(), _experiments_that_ran(store, searches)
    if elsewhere and not any(store.finished("study")):
        _take_over(store, elsewhere, digest)
    latest = next(store.finished("study"), None)
    if latest and latest.tags[FILE_HASH] == digest:
        _extend(store, latest, searches, tasks)
        return
    version = Registration(
        name=name,
        sha256=digest,
        # The latest may be from a machine whose clock is ahead.
        recorded=_time(max(now(), latest.started + 1 if latest else 0)),
        after_data=bool(elsewhere) or any(store.runs(kind="design", limit=1)),
        thresholds=asdict(thresholds),
        searches=sorted(searches),
        tasks=tasks,
        content=content,
    )
    _record(store, version, main=True)


def add_registrations(store: Store, versions: Sequence[Registration], first_design: datetime | None) -> None:
    """Each keeps its time, so that it neither hides a newer one nor is stored twice."""
    held = {(run.tags[FILE_HASH], _time(run.started)): run for run in store.finished("study")}
    if first_design and (ours := first_design_time(store)) and ours <= first_design:
        first_design = None
    for version in versions:
        if run := held.get((version.sha256, version.recorded)):
            _extend(store, run, set(version.searches), version.tasks | _tasks(run), first_design)
        else:
            _record(store, version, first_design)


def registrations(store: Store, *, with_files: bool = False) -> list[Registration]:
    """The experiment's, the newest first."""
    runs = list(store.finished("study"))
    first = first_design_time(store) if runs else None
    return [_registration(run, first, store.read(run, STUDY_FILE) if with_files else b"") for run in runs]


def first_design_time(store: Store) -> datetime | None:
    """The designs of an imported table are older than their runs."""
    oldest = store.runs(kind="design", limit=1, oldest_first=True)
    times = [int(run.tags[FIRST_DESIGN]) for run in store.finished("study") if FIRST_DESIGN in run.tags]
    return min(map(_time, [*times, *(run.started for run in oldest)]), default=None)


def thresholds_of(versions: Sequence[Registration]) -> tuple[Thresholds, list[str]]:
    """The latest thresholds, and sentences on when they were fixed and what has changed since."""
    if not versions:
        return Thresholds(), []
    latest = Thresholds(**versions[0].thresholds)
    original = next((each for each in versions if not each.after_data), versions[-1])
    when = "before the study had any design"
    if original.after_data:
        when = "after designs existed, so they are not pre-registered"
    day = f"{original.recorded.astimezone(timezone.utc):%Y-%m-%d %H:%M} UTC"
    notes = [f"Thresholds were recorded {when} (study file sha256 {original.sha256[:12]}), on {day}."]
    notes += [
        f"Threshold {name} was changed from {value:g} to {getattr(latest, name):g} after designs existed."
        for name, value in original.thresholds.items()
        if name in SETTABLE and getattr(latest, name) != value
    ]
    return latest, notes


def task_of_study(store: Store, name: str, file: str) -> EnvironmentDeclaration | None:
    """The stored task that a task file stood for when the study of this name last ran, here or elsewhere."""
    tasks, runs = stored_tasks(store), store.runs(FINISHED, kind="study", everywhere=True)
    for study in sorted((run for run in runs if _name(run) == name), key=lambda run: not store.owns(run)):
        code = _tasks(study).get(file)
        for task, stored in tasks.items():
            is_beside = stored.experiment_id == study.experiment_id
            if task.task_code == code or (is_beside and upgrade.is_namesake(study, file, task.task)):
                return task
    return None


def _searches(study: Run) -> list[str]:
    return study.tags.get(SEARCHES, "").split()


def _experiments_that_ran(store: Store, searches: Set[str]) -> set[str]:
    """Results are shared across experiments, so a new experiment's name does not make data unseen."""
    runs = store.runs("metrics.generation >= 0", kind="search", everywhere=True)
    return {run.experiment_id for run in runs if run.tags[SEARCH_ID] in searches}


def _take_over(store: Store, experiments: Set[str], digest: str) -> None:
    """Nor does it undo a pre-registration of this very file, in every experiment that has data of the study."""
    found = []
    for experiment in experiments:
        other = Store(store.client.experiment(experiment).name, store.connection.uri, create=False)
        versions = registrations(other)
        if not versions or versions[0].sha256 != digest or versions[0].after_data:
            return
        found.append(other)
    for other in found:
        add_registrations(store, registrations(other, with_files=True), first_design_time(other))


def _record(store: Store, version: Registration, first_design: datetime | None = None, *, main: bool = False) -> None:
    tags = {FILE_HASH: version.sha256, THRESHOLDS: json.dumps(version.thresholds)}
    tags |= {AFTER_DATA: json.dumps(version.after_data)}
    tags |= _growing_tags(set(version.searches), version.tasks, first_design)
    entry, name = Entry(tags=tags, files={STUDY_FILE: version.content}), f"study {version.name} {version.sha256[:8]}"
    store.record("study", name, entry, main=main, started=_milliseconds(version.recorded))


def _extend(
    store: Store, run: Run, searches: Set[str], tasks: Mapping[str, str], first_design: datetime | None = None
) -> None:
    """One file stands for other searches once a task or a searcher that it names has been edited."""
    tags = _growing_tags({*_searches(run), *searches}, _tasks(run) | dict(tasks), first_design)
    if not tags.items() <= run.tags.items():
        store.set_tags(run.id, tags)


def _growing_tags(searches: Set[str], tasks: Mapping[str, str], first_design: datetime | None) -> dict[str, str]:
    tags = {SEARCHES: " ".join(sorted(searches))} if searches else {}
    tags |= {TASK_FILES: json.dumps(tasks, sort_keys=True)} if tasks else {}
    return tags | ({FIRST_DESIGN: str(_milliseconds(first_design))} if first_design else {})


def _registration(run: Run, first_design: datetime | None, content: bytes) -> Registration:
    tags, recorded = run.tags, _time(run.started)
    return Registration(
        name=_name(run),
        sha256=tags[FILE_HASH],
        recorded=recorded,
        after_data=json.loads(tags[AFTER_DATA]) or (first_design is not None and first_design < recorded),
        thresholds=json.loads(tags[THRESHOLDS]),
        searches=_searches(run),
        tasks=_tasks(run),
        content=content,
    )


def _name(study: Run) -> str:
    return study.name.removeprefix("study ").removesuffix(f" {study.tags[FILE_HASH][:8]}")


def _tasks(study: Run) -> dict[str, str]:
    return json.loads(study.tags.get(TASK_FILES, "{}"))


def _time(milliseconds: int) -> datetime:
    return _EPOCH + milliseconds * _MILLISECOND


def _milliseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND
