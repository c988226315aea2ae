"""A run as this package reads it, and what it writes to one."""

from dataclasses import dataclass, field
from typing import Any, Literal

from rcc.tracking.long_tags import joined_tags
from rcc.tracking.schema import COPY_OF, DECLARATION, KIND, WITHOUT_FILES

Files = dict[str, bytes]
"""By their paths within a run."""


@dataclass(frozen=True)
class Run:
    id: str
    experiment_id: str
    name: str
    status: Literal["SCHEDULED", "RUNNING", "FINISHED", "FAILED", "KILLED"]
    started: int
    """In milliseconds since 1970."""
    location: str
    """Of its files."""
    params: dict[str, str]
    metrics: dict[str, float]
    """The latest value of each."""
    tags: dict[str, str]

    @classmethod
    def of(cls, run: Any) -> "Run":
        """From MLflow's own object."""
        info, data = run.info, run.data
        header = info.run_id, info.experiment_id, info.run_name, info.status, info.start_time, info.artifact_uri
        return cls(*header, data.params, data.metrics, joined_tags(data.tags))

    @property
    def kind(self) -> str:
        return self.tags[KIND]

    @property
    def original_id(self) -> str:
        """Its id in the store where it was first made."""
        return self.tags.get(COPY_OF, self.id)

    @property
    def is_whole(self) -> bool:
        """Whether it was written to its end, be its design scored or failed."""
        return self.status in ("FINISHED", "FAILED")


@dataclass(frozen=True)
class Entry:
    """What to write to a run."""

    params: dict[str, object] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    metrics: list[tuple[str, float, int]] = field(default_factory=list)
    """Name, value and step."""
    files: Files = field(default_factory=dict)

    def __or__(self, other: "Entry") -> "Entry":
        return Entry(
            self.params | other.params, self.tags | other.tags, self.metrics + other.metrics, self.files | other.files
        )


def declared_ids(tags: dict[str, str]) -> set[str]:
    """The ids of the declarations under which a run with these tags holds a score."""
    return {name.removeprefix(DECLARATION) for name in tags if name.startswith(DECLARATION)}


def ids_without_files(tags: dict[str, str]) -> set[str]:
    return set(tags.get(WITHOUT_FILES, "").split())


def ids_with_files(tags: dict[str, str]) -> set[str]:
    return declared_ids(tags) - ids_without_files(tags)
