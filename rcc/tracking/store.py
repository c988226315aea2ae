"""One experiment's runs: writing them so that a crash never leaves a half that looks whole, and reading them."""

import contextlib
import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib import metadata
from typing import Any
from urllib.parse import urlencode, urlsplit

from rcc.basics import shell
from rcc.basics.errors import InputError
from rcc.basics.interrupts import uninterrupted
from rcc.tracking import local_store, upgrade
from rcc.tracking.access.calls import StoreError
from rcc.tracking.access.files import folder_at
from rcc.tracking.connection import STORE_ERRORS, Connection, NoSuchExperiment, current_uri, full_uri, given_uri
from rcc.tracking.long_tags import split_tags
from rcc.tracking.run import Entry, Files, Run
from rcc.tracking.runners import Runner, remove_lock, whereabouts
from rcc.tracking.schema import (
    COLOUR,
    KIND,
    NOTE,
    PARENT,
    RUN_NAME,
    RUNNER_LOCK,
    SAVED_VIEW,
    SCHEMA,
    SCHEMA_VERSION,
    SEARCHES_VIEW,
)
from rcc.version import __version__

PROJECT_RUN = "MLFLOW_RUN_ID"
"""The variable in which `mlflow run` names the run that it made."""
EXPERIMENT_ID = "MLFLOW_EXPERIMENT_ID"
"""`mlflow.set_experiment` sets this variable too."""
EXPERIMENT_NAME = "MLFLOW_EXPERIMENT_NAME"

FINISHED = "attributes.status = 'FINISHED'"
"""A condition for `Store.runs`."""

_RUNNING = "attributes.status = 'RUNNING'"
_COMMAND = "command"
_NO_ARM = {COLOUR: "#999999"}
"""Or the UI would pick a colour, which could pass for an arm's."""
_SECONDS_FOR_LOCK = 1
_MAX_NAME = 200
_NAMES_SHOWN = 10
_LIBRARIES = ("mlflow", "numba", "numpy", "optuna", "pymoo", "stable-baselines3", "torch")


class Store:
    """Without a name, the experiment is that of `project_run`, then MLflow's current one, then `fallback`.

    `project_run` is the id of the run that `mlflow run` made for this command.
    """

    def __init__(
        self,
        experiment: str | None = None,
        uri: str | None = None,
        *,
        create: bool = True,
        fallback: str | None = None,
        project_run: str | None = None,
    ) -> None:
        if experiment is not None and not 0 < len(experiment.strip()) <= _MAX_NAME:
            raise InputError(f"the experiment's name is empty or too long; give 1 to {_MAX_NAME} characters")
        self.connection = Connection(uri, create=create)
        self.client = self.connection.client
        with self.connection.first_contact():
            self._project_run = self.run(project_run) if project_run else None
            if experiment is None and self._project_run:
                experiment = self.client.experiment(self._project_run.experiment_id).name
            self.experiment = experiment or self._current_experiment() or fallback or "Default"
            self.experiment_id = self._find_experiment(create)
        self.begin_command()

    def begin_command(self) -> None:
        """Forget what the last command saw: other programs may have made experiments since, or been killed."""
        self.is_changed = False
        """Whether this command has written to the experiment."""
        self.has_unreported_designs = False
        """Whether it has added designs, and no analysis after them."""
        self._experiment_ids: set[str] = set()
        self._end_abandoned_runs()

    def start(self, kind: str, name: str, entry: Entry, *, main: bool = False, started: int | None = None) -> Run:
        """Open a run. Under `mlflow run`, the first `main` one takes over the run that MLflow made."""
        colour = {} if kind in ("search", "design") else _NO_ARM
        tags = {KIND: kind, SCHEMA: str(SCHEMA_VERSION)} | colour | entry.tags
        if (outer := self._project_run) and self.owns(outer):
            if main:
                self._project_run = None
                # MLflow has logged the entry point's parameters, and refuses another spelling of them.
                params = {key: value for key, value in entry.params.items() if key not in outer.params}
                self.write(outer, replace(entry, params=params, tags=tags | {RUN_NAME: name}))
                return outer
            tags.setdefault(PARENT, outer.id)
        run = self.client.add_run(self.experiment_id, name, split_tags(tags), started)
        self.write(run, replace(entry, tags={}))
        return run

    def record(
        self,
        kind: str,
        name: str,
        entry: Entry,
        *,
        main: bool = False,
        failed: bool = False,
        started: int | None = None,
    ) -> str:
        """Write a whole run. Readers ignore it until it has ended."""
        with uninterrupted(), Runner(self.connection) as runner:
            run_id = self.start(kind, name, entry | Entry(tags=runner.signature()), main=main, started=started).id
            self.client.set_status(run_id, "FAILED" if failed else "FINISHED")
        if kind in ("design", "analysis"):
            self.has_unreported_designs = kind == "design"
        return run_id

    def write(self, run: Run, entry: Entry) -> None:
        """Files, then tags, then metrics: so a declaration never lacks its result, nor a score its declaration."""
        if entry.files:
            self._require_reachable(run.location)
            folder_at(run.location, self.connection.uri).write(entry.files)
        # With a fixed timestamp, a point that is sent twice is stored once.
        self.client.log(run.id, replace(entry, tags=split_tags(entry.tags)), run.started)
        self.is_changed = True

    def set_tags(self, run_id: str, tags: Mapping[str, str]) -> None:
        self.client.log(run_id, Entry(tags=split_tags(tags)))

    def run(self, run_id: str) -> Run:
        return upgrade.with_whole_declarations(self.client.run(run_id), self.read)

    def owns(self, run: Run) -> bool:
        return run.experiment_id == self.experiment_id

    def runs(
        self,
        *conditions: str,
        kind: str = "",
        everywhere: bool = False,
        limit: int | None = None,
        deleted: bool = False,
        oldest_first: bool = False,
    ) -> Iterator[Run]:
        """Runs that meet every condition, newest first.

        Conditions must hold no text of a user's. The one that fewest runs meet should come first.
        """
        if everywhere and not self._experiment_ids:
            self._experiment_ids = {self.experiment_id, *(each.id for each in self.client.experiments())}
        experiments = list(self._experiment_ids) if everywhere else [self.experiment_id]
        of_kind = [f"tags.{KIND} = '{kind}'"] if kind else []
        for run in self.client.runs(experiments, [*conditions, *of_kind], limit, deleted, oldest_first):
            if int(run.tags.get(SCHEMA, SCHEMA_VERSION)) > SCHEMA_VERSION:
                raise InputError(f"run {run.id} was written by a newer rcc; upgrade this one")
            yield upgrade.with_whole_declarations(run, self.read)

    def finished(self, kind: str, *conditions: str) -> Iterator[Run]:
        return self.runs(FINISHED, *conditions, kind=kind)

    def searches_lock(self) -> Any:
        """Held while a search of this experiment is opened, removed or restored."""
        return self.connection.lock("arms", self.experiment_id)

    def read(self, run: Run, name: str) -> bytes:
        return folder_at(run.location, self.connection.uri).read(name)

    def files(self, run: Run) -> Files:
        return folder_at(run.location, self.connection.uri).read_all()

    def top_names(self, run: Run) -> set[str]:
        """Of its files and folders. Listing them tells a lost file from one that cannot be fetched."""
        return folder_at(run.location, self.connection.uri).top_names()

    def sign_off(self) -> None:
        """Point a run that `mlflow run` made, and that holds no results itself, to where they are."""
        if self._project_run:
            note = f"The results are in [experiment {self.experiment_id}]({self.route()})."
            self.write(self._project_run, Entry(tags={KIND: _COMMAND, SCHEMA: str(SCHEMA_VERSION), NOTE: note}))

    def link(self, run_id: str | None = None, file: str | None = None) -> str:
        """Where the UI shows the experiment, a run or its file, and how to start the UI if it is not a server's."""
        address, view = urlsplit(self.connection.uri), {}
        # The plain list has the newest 100 runs, among which few are searches, and no column for a task or a score.
        if not run_id and SAVED_VIEW + SEARCHES_VIEW in self.client.experiment(self.experiment_id).tags:
            view = {"viewStateShareKey": SEARCHES_VIEW}
        if address.scheme in ("http", "https"):
            host = address.netloc.rpartition("@")[2]
            return f"{address.scheme}://{host}{address.path.rstrip('/')}/{self.route(run_id, file, **view)}"
        store = shell.quote(self.connection.uri) if self.connection.database else shell.variable("MLFLOW_TRACKING_URI")
        return (
            f"http://127.0.0.1:5000/{self.route(run_id, file, **view)} (after: mlflow ui --backend-store-uri {store})"
        )

    def route(self, run_id: str | None = None, file: str | None = None, **query: str) -> str:
        """The end of an address in the UI: of the experiment's runs, of one run, or of one of its files."""
        place = (f"/{run_id}" if run_id else "") + (f"/artifacts/{file}" if file else "")
        query = {"workflowType": "machine_learning"} | query  # without it, the UI opens on a page for language models
        return f"#/experiments/{self.experiment_id}/runs{place}?{urlencode(query)}"

    def _require_reachable(self, location: str) -> None:
        if location.startswith(local_store.SERVER_FILES) and not self.connection.uri.startswith("http"):
            raise InputError(
                f"experiment {self.experiment!r} keeps its files on the MLflow server or UI that made it; set "
                "MLFLOW_TRACKING_URI to that server's address, like http://127.0.0.1:5000, or name a new experiment"
            )

    def _end_abandoned_runs(self) -> None:
        """Mark as KILLED each run that its runner left RUNNING. A store that cannot be written to stays as it is."""
        with contextlib.suppress(OSError, *STORE_ERRORS):
            for run_id in [run.id for run in self.runs(_RUNNING) if self._is_abandoned(run)]:
                # Look again, since its runner may just have ended it. Under this lock, none can take up a search.
                with self.searches_lock().acquire(_SECONDS_FOR_LOCK):
                    if self._is_abandoned(run := self.run(run_id)):
                        self.client.set_status(run_id, "KILLED")
                        remove_lock(self.connection, run)

    def _is_abandoned(self, run: Run) -> bool:
        # Any other run is the user's, even if a command has noted its results there.
        is_ours = RUNNER_LOCK in run.tags or run.tags.get(KIND, _COMMAND) != _COMMAND
        return is_ours and run.status == "RUNNING" and not whereabouts(self.connection, run)

    def _current_experiment(self) -> str | None:
        """The name of the one that `mlflow.set_experiment` or MLflow's variables have chosen."""
        # MLflow has no public way to ask.
        chosen = getattr(sys.modules.get("mlflow.tracking.fluent"), "_active_experiment_id", None)
        name, number = os.environ.get(EXPERIMENT_NAME), chosen or os.environ.get(EXPERIMENT_ID)
        # The same id means another experiment in another store.
        is_elsewhere = (chosen or given_uri()) and full_uri(current_uri()) != self.connection.uri
        if not number or is_elsewhere:
            return name
        source = "`mlflow.set_experiment`" if chosen else EXPERIMENT_ID
        try:
            found = self.client.experiment(number).name
        except StoreError as error:
            if error.code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                raise
            raise InputError(
                f"{source} gives the id {number!r}, and the store has no such experiment; correct it, or name one"
            ) from None
        if name and name != found and not chosen:
            raise InputError(f"{source} means the experiment {found!r}, but {EXPERIMENT_NAME} is {name!r}; unset one")
        return found

    def _find_experiment(self, create: bool) -> str:
        found, database = self.client.experiment_named(self.experiment), self.connection.database
        if found is None and create:
            files = local_store.files_of(database, self.experiment) if database else None
            try:
                return self.client.add_experiment(self.experiment, files)
            except StoreError:  # another runner may have just made it
                if (found := self.client.experiment_named(self.experiment)) is None:
                    raise
        if found is None:
            names = ", ".join(repr(each.name) for each in list(self.client.experiments())[:_NAMES_SHOWN])
            raise NoSuchExperiment(f"there is no experiment {self.experiment!r}; the store has {names}")
        if not found.is_active:
            raise InputError(f"experiment {self.experiment!r} was deleted; restore it, or use another name")
        if create and found.location.startswith(local_store.SERVER_FILES):
            if database:
                local_store.keep_files_locally(database, found.id, self.experiment)
            self._require_reachable(self.client.experiment(found.id).location)
        return found.id


def experiment_names(uri: str | None) -> list[str]:
    """Of the store's experiments, in alphabetical order."""
    connection = Connection(uri, create=False)
    with connection.first_contact():
        return sorted(experiment.name for experiment in connection.client.experiments())


def version_tags() -> dict[str, str]:
    return {"version.rcc": __version__} | {f"version.{name}": metadata.version(name) for name in _LIBRARIES}
