"""An experiment's runs, out of one store and into another. What the other already holds is added to, never changed."""

import json
import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from rcc.basics.errors import InputError
from rcc.io.experiment_archive import FILE_NAME, ArchivedRun, ExperimentArchive
from rcc.table import declaration_column, is_score
from rcc.tracking import schema
from rcc.tracking.designs import design_runs
from rcc.tracking.run import Entry, Files, Run, ids_with_files, ids_without_files
from rcc.tracking.schema import ARM, COPY_OF, DECLARATION, KIND, SEARCH_ID, WITHOUT_FILES
from rcc.tracking.search_run import SearchRequest, SearchRun, child_tags, running
from rcc.tracking.searches import Search, SearchIdentity, aim_of, arm_is_taken, stored_searches
from rcc.tracking.store import Store
from rcc.tracking.twins import joined
from rcc.values.declarations import read_declaration

_FILE_KINDS = ("study", "task", "validation", "stress", "analysis", "screening")
"""Such a run is little but its files."""
_OTHER_KINDS = ("measurement", "training", "tuning", *_FILE_KINDS)
_KINDS = ("search", "design", *_OTHER_KINDS)
_LOCAL_TAGS = (schema.RUNNER, schema.RUNNER_LOCK, schema.FOLDER, schema.DELETED_BEFORE, schema.REPLACES, COPY_OF, KIND)
_MODELS = "model/"

_log = logging.getLogger("rcc")


def archived_runs(store: Store, *, may_lack: bool) -> Iterator[tuple[ArchivedRun, Files]]:
    """The searches with their designs, and every other finished run with a result. Registered models stay behind.

    A failure to fetch a file is raised. Files that the store itself has lost are done without, if it `may_lack` them.
    """
    groups = [[search.run] for search in stored_searches(store).values()] + list(_designs(store).values())
    groups += [[run] for kind in _OTHER_KINDS for run in store.finished(kind)]
    if not groups:
        raise InputError(f"{store.experiment} holds nothing to export; name another experiment")
    incomplete = []
    for twins in sorted(groups, key=lambda twins: twins[0].started):
        copies = [_archived(store, run) for run in twins]
        for run, (copy, files) in zip(twins, copies, strict=True):
            is_bare = run.kind in _FILE_KINDS and not files
            if is_bare or ids_with_files(copy.tags) != ids_with_files(run.tags):
                incomplete.append(run.id)
        if incomplete and not may_lack:
            raise InputError(
                f"the store has lost files of run {incomplete[0]}, which the archive that is there may still hold; "
                "name a new file with --out"
            )
        yield from joined(copies)
    if incomplete:
        _log.warning(
            "The store has lost files of %d runs, such as %s. Their scores are kept.", len(incomplete), incomplete[0]
        )


def check_archive(archive: ExperimentArchive) -> None:
    """Refuse an archive whose runs do not fit together, as after an edit by hand."""
    try:
        searches = {SearchIdentity.of(run.tags).id for run in archive.runs if run.kind == "search" and run.tags[ARM]}
        for run in archive.runs:
            if int(run.tags[schema.SCHEMA]) > schema.SCHEMA_VERSION or run.kind not in _KINDS:
                raise InputError("it was written by a newer rcc; upgrade this one")
            if run.kind == "design" and _design_key(run.params)[0] not in searches:
                raise KeyError(run.params["search"])
            for name, text in run.tags.items():
                if name.startswith(DECLARATION):
                    read_declaration(json.loads(text))
    except (KeyError, TypeError, json.JSONDecodeError) as error:
        raise InputError(f"its runs are incomplete ({error}); export it again") from None


def copy_into(store: Store, archive: ExperimentArchive, source: Path, advance: Callable[[bool], None]) -> list[Search]:
    """Every conflict is found before the first write. After a crash, copying again completes the copy."""
    searches = [run for run in archive.runs if run.kind == "search"]
    designs = _designs(store)
    others = {run.original_id: [run] for kind in _OTHER_KINDS for run in store.finished(kind)}
    # A study that came with a table has a run of its own.
    others |= {_version(run.tags, run.started): [run] for run in store.finished("study")}

    def twins_of(run: ArchivedRun) -> list[Run]:
        if run.kind == "design":
            return designs.get(_design_key(run.params), [])
        return others.get(run.id) or others.get(_version(run.tags, run.start_time), [])

    _require_no_conflict(store, archive, source, twins_of)
    stored = stored_searches(store)
    requests = [_request(run, stored.get(run.tags[SEARCH_ID])) for run in searches]
    with running(store, requests) as opened:
        parents = {each.stored.id: each.stored for each in opened}
        for run in (run for run in archive.runs if run.kind != "search"):
            twin = next(iter(twins_of(run)), None)
            advance(twin is not None)
            if twin:
                store.write(twin, _additions(run, twin, archive))
                continue
            place = child_tags(parents[run.params["search"]]) if run.kind == "design" else {}
            entry = Entry(dict(run.params), run.tags | {COPY_OF: run.id} | place, run.metrics, archive.files(run))
            store.record(run.kind, run.name, entry, failed=run.status == "FAILED", started=run.start_time)
        for run, ours in zip(searches, opened, strict=True):
            _catch_up(ours, run, archive)
    return [each.stored for each in opened]


def _request(theirs: ArchivedRun, ours: Search | None) -> SearchRequest:
    """An older archive does not take back the generations or steps that have since been asked for."""
    tags = dict(theirs.tags)
    if ours and aim_of(ours.run.tags) > aim_of(tags):
        tags |= {name: text for name, text in ours.run.tags.items() if name in schema.AIM}
    return SearchRequest(SearchIdentity.of(theirs.tags), theirs.params, copied=tags)


def _archived(store: Store, run: Run) -> tuple[ArchivedRun, Files]:
    found = store.files(run) if store.top_names(run) else {}
    found = {name: each for name, each in found.items() if not name.startswith(_MODELS)}
    files = {name: each for name, each in found.items() if re.match(FILE_NAME, name)}
    if foreign := ", ".join(sorted(found.keys() - files.keys())):
        _log.warning("An archive holds only rcc's kinds of file, so run %s goes without %s.", run.id, foreign)
    metrics = []
    for name, value in run.metrics.items():
        if run.kind == "search" or name == schema.LEARNING_CURVE:
            history = store.client.mlflow.get_metric_history(run.id, name)
            metrics += sorted((name, point.value, point.step) for point in history)
        else:
            metrics.append((name, value, 0))
    is_portable = [name for name in run.tags if name == schema.NOTE or not name.startswith(("mlflow.", *_LOCAL_TAGS))]
    tags = {name: run.tags[name] for name in is_portable}
    if lost := {each for each in ids_with_files(tags) if not any(each in name for name in files)}:
        tags[WITHOUT_FILES] = " ".join(sorted(ids_without_files(tags) | lost))
    archived = ArchivedRun(
        id=run.original_id,
        kind=run.kind,
        name=run.name,
        status=run.status if run.status in ("FINISHED", "FAILED") else "KILLED",
        start_time=run.started,
        params=run.params,
        tags=tags,
        metrics=metrics,
        files=list(files),
    )
    return archived, files


def _require_no_conflict(
    store: Store, archive: ExperimentArchive, source: Path, twins_of: Callable[[ArchivedRun], list[Run]]
) -> None:
    stored, advice = stored_searches(store), "import it into another experiment with --experiment"
    for run in archive.runs:
        if run.kind == "search":
            identity, arm = SearchIdentity.of(run.tags), run.tags[ARM]
            if identity.id in stored and stored[identity.id].arm != arm:
                raise InputError(f"{store.experiment} has {source}'s search {run.name} under another arm; {advice}")
            if identity.id not in stored and arm_is_taken(identity, arm, stored.values()):
                raise InputError(f"{store.experiment} has an arm {arm} with other settings than {source}'s; {advice}")
        elif twins := twins_of(run):
            if twins[0].status != run.status:
                raise InputError(f"{run.name} failed in only one of {source} and {store.experiment}; {advice}")
            for column, value, _ in (point for point in run.metrics if is_score(point[0])):
                twin = next((each for each in twins if column in each.metrics), twins[0])
                ours = twin.metrics.get(column), twin.tags.get(declaration_column(column))
                if ours[0] is not None and ours != (value, run.tags.get(declaration_column(column))):
                    raise InputError(
                        f"design {run.params['design']} has {column} {value!r} in {source} and {ours[0]!r} in "
                        f"{store.experiment}; {advice}"
                    )


def _additions(theirs: ArchivedRun, ours: Run, archive: ExperimentArchive) -> Entry:
    """The scores, and the files behind scores, that our copy of a run lacks."""
    tags = {name: text for name, text in theirs.tags.items() if name not in ours.tags and name != WITHOUT_FILES}
    metrics = [point for point in theirs.metrics if point[0] not in ours.metrics]
    gained = ids_with_files(theirs.tags) - ids_with_files(ours.tags)
    lacking = (ids_without_files(ours.tags) | ids_without_files(theirs.tags)) - gained - ids_with_files(ours.tags)
    if lacking != ids_without_files(ours.tags):
        tags = {WITHOUT_FILES: " ".join(sorted(lacking))} | tags
    files = archive.files(theirs) if gained else {}
    return Entry({}, tags, metrics, {name: each for name, each in files.items() if any(id in name for id in gained)})


def _catch_up(run: SearchRun, theirs: ArchivedRun, archive: ExperimentArchive) -> None:
    """Give a search the generations that its copy in the archive is ahead by."""
    curves: dict[int, dict[str, float]] = {}
    for name, value, generation in theirs.metrics:
        curves.setdefault(generation, {})[name] = value
    ours, status = run.stored, run.stored.run.status
    # An import's curves are not those that the search itself logs.
    is_alike = ours.identity.is_import == SearchIdentity.of(theirs.tags).is_import
    lead = max(curves, default=-1) + 1 - ours.generations_done
    if is_alike and (lead > 0 or (lead == 0 and status not in ("FINISHED", theirs.status))):
        for generation in sorted(curves):
            run.add_generation(generation, curves[generation])
        # Someone may have written in our description.
        tags = {name: text for name, text in theirs.tags.items() if name != schema.NOTE or name not in ours.run.tags}
        run.write(Entry(tags=tags, files=archive.files(theirs)))
        run.set_status(theirs.status)
    elif not is_alike and status != "FINISHED" and theirs.status == "FINISHED":
        last = theirs.tags.get(schema.FINISHED_AT)
        if last and (aim_of(theirs.tags)[0], int(last)) >= aim_of(ours.run.tags):
            run.finish(int(last))


def _designs(store: Store) -> dict[tuple[str, str], list[Run]]:
    """The runs of each design, the newest first. One that was deleted, made again and restored has several."""
    designs: dict[tuple[str, str], list[Run]] = {}
    for run, _ in design_runs(store):
        designs.setdefault(_design_key(run.params), []).append(run)
    return designs


def _version(tags: dict[str, str], started: int) -> str:
    return f"{tags.get(schema.FILE_HASH)} {started}"


def _design_key(params: dict[str, str]) -> tuple[str, str]:
    return params["search"], params["design"]
