"""The names under which things are stored. They are a promise: docs/mlflow.md lists them."""

from dataclasses import dataclass, field

SCHEMA_VERSION = 1

KIND = "rcc.kind"
SCHEMA = "rcc.schema"
PARENT = "mlflow.parentRunId"
NOTE = "mlflow.note.content"
DECLARATION = "rcc.declaration."
"""With a declaration's id after it, a tag that holds the declaration. The run's files hold its result."""
WITHOUT_FILES = "rcc.without_files"
"""The ids of those of a run's declarations whose scores were imported, and so have no files."""


@dataclass
class Entry:
    """What to write to a run."""

    params: dict[str, object] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    metrics: list[tuple[str, float, int]] = field(default_factory=list)
    """Name, value and step."""
    files: dict[str, bytes] = field(default_factory=dict)

    def __or__(self, other: "Entry") -> "Entry":
        return Entry(
            self.params | other.params,
            self.tags | other.tags,
            self.metrics + other.metrics,
            self.files | other.files,
        )
