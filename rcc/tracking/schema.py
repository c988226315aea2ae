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

# Of a search.
SEARCH_ID = "rcc.search"
SETTINGS = "rcc.settings"
ARM = "rcc.arm"
DRIVER = "rcc.driver"
COMMAND = "rcc.command"
FLOOR = "rcc.floor"

# Of a study.
THRESHOLDS = "rcc.thresholds"
FILE_HASH = "rcc.sha256"
AFTER_DATA = "rcc.after_data"

# Of a report.
ORIGIN = "rcc.origin"
FAMILY = "rcc.family"
ARMS = "rcc.arms"
TRIAL = "rcc.trial"

# Of a model version.
CONTENT = "rcc.content"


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
