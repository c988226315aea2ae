"""The names under which things are stored. They are a promise: docs/mlflow.md lists them."""

from dataclasses import dataclass, field

from rcc.table import REWARD

SCHEMA_VERSION = 1

KIND = "rcc.kind"
SCHEMA = "rcc.schema"
PARENT = "mlflow.parentRunId"
NOTE = "mlflow.note.content"
COLOUR = "mlflow.runColor"
SAVED_VIEW = "mlflow.sharedViewState."
"""With a key after it, an experiment's tag that holds a view of its runs."""
DECLARATION = "rcc.declaration."
"""With a declaration's id after it, a tag that holds the declaration. The run's files hold its result."""
WITHOUT_FILES = "rcc.without_files"
"""The ids of those of a run's declarations whose scores were imported, and so have no files."""
CONTINUED = "rcc.continued."
"""With a number and another tag's name after it, a further part of that tag's value."""
COPY_OF = "rcc.copy_of"
"""On a run that came from an archive, the id that it had in the store where it was made."""
LEARNING_CURVE = "learning_curve"

# Of a search.
SEARCH_ID = "rcc.search"
SETTINGS = "rcc.settings"
ARM = "rcc.arm"
DRIVER = "rcc.driver"
DRIVER_LOCK = "rcc.driver_lock"
FOLDER = "rcc.folder"
"""Where the command that last ran a search was given, and so where its relative paths start."""
DELETED_BEFORE = "rcc.deleted_before"
"""The runs of designs that were deleted before `rcc remove` took their search, and that `rcc restore` leaves so."""
REPLACES = "rcc.replaces"
"""The run of the import that a search went on from."""
COMMAND = "rcc.command"
RESUME = "rcc.resume"
LAST_GENERATION = "rcc.last_generation"
FINISHED_AT = "generations"
"""The last generation of a search when it last finished."""
FLOOR = "rcc.floor"
OUTDATED = "rcc.outdated"
"""How many of its designs have a score from a breach or a blow-up that today's rules would pass over."""

# Of a user's own task.
TASK_CODE = "rcc.task_code"
ENVIRONMENT = "rcc.environment"

# Of a study.
THRESHOLDS = "rcc.thresholds"
FILE_HASH = "rcc.sha256"
AFTER_DATA = "rcc.after_data"
SEARCHES = "rcc.searches"
"""The ids of the searches that this version of its file has stood for."""
TASK_FILES = "rcc.task_files"
"""The id of the world and code behind each task file that it names, as a JSON object."""
FIRST_DESIGN = "rcc.first_design"
"""On one that came with a table, when that table's first design was made, in milliseconds."""
STUDY_FILE = "study.yaml"

# Of a report.
ORIGIN = "rcc.origin"
EXPERIMENT = "experiment"
"""The origin of designs that come from the store. That of a file's is its checksum."""
FAMILY = "rcc.family"
ARMS = "rcc.arms"
FINDINGS = "rcc.findings"
AT_OTHER_SETTINGS = "rcc.trial"
"""Marks a report on scores at other settings than the searches' own. Stored names never change."""

# Of a model version.
CONTENT = "rcc.content"


def file_stem(family: str | None, declaration_id: str) -> str:
    """Where in a run the files of a result lie, without their extension. A training has no family."""
    return f"competence/{family}.{declaration_id}" if family else f"policy/{declaration_id}"


def best_curve(score_column: str) -> str:
    """The name of a search's curve of the best score so far."""
    return "best_reward" if score_column == REWARD else f"best_{score_column}"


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
