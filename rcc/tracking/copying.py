"""An experiment's runs, out of one store and into another. What the other already holds is added to, never changed."""

import json
import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from rcc.declarations import read_declaration
from rcc.errors import InputError
from rcc.io.experiment_archive import FILE_NAME, ArchivedRun, ExperimentArchive
from rcc.table import declaration_column, is_score
from rcc.tracking import schema
from rcc.tracking.descriptions import colour_tag
from rcc.tracking.designs import design_runs, is_whole
from rcc.tracking.schema import ARM, COPY_OF, DECLARATION, KIND, SEARCH_ID, SETTINGS, WITHOUT_FILES, Entry
from rcc.tracking.searches import SearchIdentity, SearchRequest, SearchRun, arm_is_taken, driving, search_runs
from rcc.tracking.store import Run, Store, StoreError

_OTHER_KINDS = ("study", "task", "measurement", "training", "tuning", "validation", "stress", "analysis", "screening")
_LOCAL_TAGS = (schema.DRIVER, schema.DRIVER_LOCK, schema.FOLDER, schema.DELETED_BEFORE, schema.REPLACES, COPY_OF, KIND)
_MODELS = "model/"

Files = dict[str, bytes]


def archived_runs(store: Store) -> Iterator[tuple[ArchivedRun, Files]]:
    """The searches with their designs, and every other finished run with a result. Registered models stay behind."""
    runs = [*search_runs(store).values(), *_designs(store).values()]
    runs += [run for kind in _OTHER_KINDS for run in store.finished(kind)]
    if not runs:
        raise InputError(f"{store.experiment} holds nothing to export; name another experiment")
    for run in sorted(runs, key=lambda run: run.info.start_time):
        yield _archived(store, run)


def check_archive(archive: ExperimentArchive) -> None:
    """Refuse an archive whose runs do not fit together, as after an edit by hand."""
    try:
        searches = {_identity(run).id for run in archive.runs if run.kind == "search" and run.tags[ARM]}
        for run in archive.runs:
            if int(run.tags[schema.SCHEMA]) > schema.SCHEMA_VERSION or run.kind not in (
                "search",
                "design",
                *_OTHER_KINDS,
            ):
                raise InputError("it was written by a newer rcc; upgrade this one")
            if run.kind == "design" and _design_key(run.params)[0] not in searches:
                raise KeyError(run.params["search"])
            for name, text in run.tags.items():
                if name.startswith(DECLARATION):
                    read_declaration(json.loads(text))
    except (KeyError, TypeError, json.JSONDecodeError) as error:
        raise InputError(f"its runs are incomplete ({error}); export it again") from None


def copy_into(
    store: Store, archive: ExperimentArchive, source: Path, advance: Callable[[bool], None]
) -> list[SearchRun]:
    """Every conflict is found before the first write. After a crash, copying again completes the copy."""
    searches = [run for run in archive.runs if run.kind == "search"]
    designs = _designs(store)
    others = {_original_id(run): run for kind in _OTHER_KINDS for run in store.finished(kind)}

    def twin_of(run: ArchivedRun) -> Run | None:
        return designs.get(_design_key(run.params)) if run.kind == "design" else others.get(run.id)

    _require_no_conflict(store, archive, source, twin_of)
    requests = [SearchRequest(_identity(run), Entry(dict(run.params), run.tags), run.tags[ARM]) for run in searches]
    with driving(store, requests) as opened:
        parents = {each.identity.id: each for each in opened}
        for run in (run for run in archive.runs if run.kind != "search"):
            twin = twin_of(run)
            advance(twin is not None)
            if twin:
                store.write(twin, _additions(run, twin, archive))
                continue
            entry = Entry(dict(run.params), run.tags | {COPY_OF: run.id}, run.metrics, archive.files(run))
            parent = None
            if run.kind == "design":
                search = parents[run.params["search"]]
                parent, entry = search.run_id, entry | Entry(tags=colour_tag(search.tags))
            store.record(
                run.kind, run.name, entry, parent=parent, failed=run.status == "FAILED", started=run.start_time
            )
        for run, ours in zip(searches, opened, strict=True):
            _catch_up(ours, run, archive)
    return opened


def _archived(store: Store, run: Run) -> tuple[ArchivedRun, Files]:
    data, kind = run.data, run.data.tags[KIND]
    try:
        found = store.files(run)
    except (OSError, StoreError):
        logging.getLogger("rcc").warning("The files of run %s cannot be read, and are left out.", run.info.run_id)
        found = {}
    files = {name: each for name, each in found.items() if re.match(FILE_NAME, name) and not name.startswith(_MODELS)}
    metrics = []
    for name, value in data.metrics.items():
        if kind == "search" or name == schema.LEARNING_CURVE:
            history = store.client.get_metric_history(run.info.run_id, name)
            metrics += sorted((name, point.value, point.step) for point in history)
        else:
            metrics.append((name, value, 0))
    is_portable = [name for name in data.tags if name == schema.NOTE or not name.startswith(("mlflow.", *_LOCAL_TAGS))]
    archived = ArchivedRun(
        id=_original_id(run),
        kind=kind,
        name=run.info.run_name,
        status=run.info.status if is_whole(run) else "KILLED",
        start_time=run.info.start_time,
        params=data.params,
        tags={name: data.tags[name] for name in is_portable},
        metrics=metrics,
        files=list(files),
    )
    return archived, files


def _require_no_conflict(
    store: Store, archive: ExperimentArchive, source: Path, twin_of: Callable[[ArchivedRun], Run | None]
) -> None:
    stored, advice = search_runs(store), "import it into another experiment with --experiment"
    for run in archive.runs:
        if run.kind == "search":
            identity, arm = _identity(run), run.tags[ARM]
            if identity.id in stored and stored[identity.id].data.tags[ARM] != arm:
                raise InputError(f"{store.experiment} has {source}'s search {run.name} under another arm; {advice}")
            if identity.id not in stored and arm_is_taken(identity, arm, stored.values()):
                raise InputError(f"{store.experiment} has an arm {arm} with other settings than {source}'s; {advice}")
        elif twin := twin_of(run):
            if twin.info.status != run.status:
                raise InputError(f"{run.name} failed in only one of {source} and {store.experiment}; {advice}")
            for column, value, _ in (point for point in run.metrics if is_score(point[0])):
                ours = twin.data.metrics.get(column), twin.data.tags.get(declaration_column(column))
                if ours[0] is not None and ours != (value, run.tags.get(declaration_column(column))):
                    raise InputError(
                        f"design {run.params['design']} has {column} {value!r} in {source} and {ours[0]!r} in "
                        f"{store.experiment}; {advice}"
                    )


def _additions(theirs: ArchivedRun, ours: Run, archive: ExperimentArchive) -> Entry:
    """The scores, and the files behind scores, that our copy of a run lacks."""
    tags = {name: text for name, text in theirs.tags.items() if name not in ours.data.tags and name != WITHOUT_FILES}
    metrics = [point for point in theirs.metrics if point[0] not in ours.data.metrics]
    gained = _ids_with_files(theirs.tags) - _ids_with_files(ours.data.tags)
    named = {*ours.data.tags.get(WITHOUT_FILES, "").split(), *theirs.tags.get(WITHOUT_FILES, "").split()}
    without_files = " ".join(sorted(named - gained - _ids_with_files(ours.data.tags)))
    if without_files != " ".join(sorted(ours.data.tags.get(WITHOUT_FILES, "").split())):
        tags = {WITHOUT_FILES: without_files} | tags
    files = archive.files(theirs) if gained else {}
    return Entry({}, tags, metrics, {name: each for name, each in files.items() if any(id in name for id in gained)})


def _catch_up(ours: SearchRun, theirs: ArchivedRun, archive: ExperimentArchive) -> None:
    """Give a search the generations that its copy in the archive is ahead by."""
    curves: dict[int, dict[str, float]] = {}
    for name, value, generation in theirs.metrics:
        curves.setdefault(generation, {})[name] = value
    # An import's curves are not those that the search itself logs.
    is_alike = ours.identity.is_import == _identity(theirs).is_import
    is_ahead = max(curves, default=-1) >= ours.generations_done
    is_level = max(curves, default=-1) == ours.generations_done - 1
    if is_alike and (is_ahead or (is_level and ours.status not in ("FINISHED", theirs.status))):
        for generation in sorted(curves):
            ours.add_generation(generation, curves[generation])
        # Someone may have written in our description.
        tags = {name: text for name, text in theirs.tags.items() if name != schema.NOTE or name not in ours.tags}
        ours.write(Entry(tags=tags, files=archive.files(theirs)))
        ours.close(theirs.status)


def _designs(store: Store) -> dict[tuple[str, str], Run]:
    """The newest run of each design."""
    return {_design_key(run.data.params): run for run, _ in reversed(list(design_runs(store)))}


def _design_key(params: dict[str, str]) -> tuple[str, str]:
    return params["search"], params["design"]


def _identity(run: ArchivedRun) -> SearchIdentity:
    return SearchIdentity(json.loads(run.tags[SETTINGS]), run.tags[SEARCH_ID])


def _original_id(run: Run) -> str:
    return run.data.tags.get(COPY_OF, run.info.run_id)


def _ids_with_files(tags: dict[str, str]) -> set[str]:
    declared = {name.removeprefix(DECLARATION) for name in tags if name.startswith(DECLARATION)}
    return declared - set(tags.get(WITHOUT_FILES, "").split())
