"""What rcc asks of any MLflow store, in its own types."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from rcc.tracking.access.calls import Persistent
from rcc.tracking.run import Entry, Run

_PAGE = 2000
TASK_AS_DATASET = ("task", "rcc", "{}")
"""The digest, which the UI shows after the name, the type of source and the source."""


def now() -> int:
    """As a store tells the time: in milliseconds since 1970."""
    return time.time_ns() // 10**6


@dataclass(frozen=True)
class Experiment:
    id: str
    name: str
    location: str
    """Of its files."""
    is_active: bool
    created: int
    """In milliseconds since 1970."""
    tags: dict[str, str]

    @classmethod
    def of(cls, found: Any) -> "Experiment":
        """From MLflow's own object."""
        header = found.experiment_id, found.name, found.artifact_location
        return cls(*header, found.lifecycle_stage == "active", found.creation_time or 0, found.tags)


class Client:
    """`mlflow` has the methods of MLflow's own client, for all that is rare: the registry, deleting and restoring."""

    def __init__(self, uri: str) -> None:
        self.mlflow: Any = Persistent(partial(_mlflow_client, uri))

    def experiments(self) -> Iterator[Experiment]:
        """Those that are not deleted."""
        return map(Experiment.of, _pages(self.mlflow.search_experiments))

    def experiment(self, experiment_id: str) -> Experiment:
        return Experiment.of(self.mlflow.get_experiment(experiment_id))

    def experiment_named(self, name: str) -> Experiment | None:
        found = self.mlflow.get_experiment_by_name(name)
        return Experiment.of(found) if found else None

    def add_experiment(self, name: str, location: str | None) -> str:
        return self.mlflow.create_experiment(name, location)

    def tag_experiment(self, experiment_id: str, name: str, text: str) -> None:
        self.mlflow.set_experiment_tag(experiment_id, name, text)

    def run(self, run_id: str) -> Run:
        return Run.of(self.mlflow.get_run(run_id))

    def runs(
        self,
        experiment_ids: Sequence[str],
        conditions: Sequence[str],
        limit: int | None = None,
        deleted: bool = False,
        oldest_first: bool = False,
    ) -> Iterator[Run]:
        """Those that meet every condition, in MLflow's filter syntax. The one that fewest runs meet should be first."""
        from mlflow.entities import ViewType

        which = ViewType.DELETED_ONLY if deleted else ViewType.ACTIVE_ONLY
        order = ["start_time ASC"] if oldest_first else None
        query, seen = " and ".join(conditions), set()
        search = partial(self.mlflow.search_runs, experiment_ids, query, which, limit or _PAGE, order)
        for run in map(Run.of, search() if limit else _pages(search)):
            if run.id not in seen:  # a run added meanwhile shifts the pages, and would repeat another
                seen.add(run.id)
                yield run

    def add_run(self, experiment_id: str, name: str, tags: Mapping[str, str], started: int | None) -> Run:
        return Run.of(self.mlflow.create_run(experiment_id, started, tags=dict(tags), run_name=name))

    def log(self, run_id: str, entry: Entry, timestamp: int = 0) -> None:
        """All but its files. No reader sees its metrics before its tags. A point that is sent twice is stored once."""
        from mlflow.entities import Metric, Param, RunTag

        if entry.tags:
            self.mlflow.log_batch(run_id, tags=[RunTag(key, value) for key, value in entry.tags.items()])
        if entry.metrics or entry.params:
            metrics = [Metric(name, float(value), timestamp, step) for name, value, step in entry.metrics]
            self.mlflow.log_batch(run_id, metrics, [Param(key, str(value)) for key, value in entry.params.items()])

    def name_task(self, run: Run, task: str) -> None:
        """As the run's dataset, since that is the one column that a store can fill in the UI's plain list of runs."""
        from mlflow.entities import Dataset, DatasetInput

        self.mlflow.log_inputs(run.id, [DatasetInput(Dataset(task, *TASK_AS_DATASET))])

    def set_status(self, run_id: str, status: str) -> None:
        """Any status but RUNNING ends the run now."""
        (self.mlflow.update_run if status == "RUNNING" else self.mlflow.set_terminated)(run_id, status)


def _mlflow_client(uri: str) -> Any:
    from mlflow import MlflowClient

    return MlflowClient(uri, uri)


def _pages(search: Any) -> Iterator[Any]:
    token = None
    while True:
        page = search(page_token=token)
        yield from page
        if not (token := page.token):
            return
