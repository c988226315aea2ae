"""The names under which things are stored. They never change. docs/mlflow.md lists those that users may query."""

from rcc.table import REWARD

SCHEMA_VERSION = 1

KIND = "rcc.kind"
SCHEMA = "rcc.schema"
PARENT = "mlflow.parentRunId"
RUN_NAME = "mlflow.runName"
NOTE = "mlflow.note.content"
COLOUR = "mlflow.runColor"
SAVED_VIEW = "mlflow.sharedViewState."
"""With a key after it, an experiment's tag that holds a view of its runs."""
SEARCHES_VIEW = "rcc-searches"
DECLARATION = "rcc.declaration."
"""With a declaration's id after it, a tag that holds the declaration. The run's files hold its result."""
WITHOUT_FILES = "rcc.without_files"
"""The ids of those of a run's declarations whose scores were imported, and so have no files."""
CONTINUED = "rcc.continued."
"""With a number and another tag's name after it, a further part of that tag's value."""
COPY_OF = "rcc.copy_of"
"""On a run that came from an archive, the id that it had in the store where it was made."""
RUNNER = "rcc.driver"
RUNNER_LOCK = "rcc.driver_lock"

# Of a design.
LEARNING_CURVE = "learning_curve"
OWN_COLUMNS = "own_columns"
"""The cells of a user's own columns, as a JSON object."""
REWARD_FLAG = "reward_flag"

# Of a search.
SEARCH_ID = "rcc.search"
SETTINGS = "rcc.settings"
CONTENT_HASH = "archive"
"""Among the settings of an import, the hash of its designs."""
ARM = "rcc.arm"
FOLDER = "rcc.folder"
DELETED_BEFORE = "rcc.deleted_before"
"""The runs of designs that were deleted before `rcc remove` took their search, and that `rcc restore` leaves so."""
REPLACES = "rcc.replaces"
"""The run of the import that a search went on from."""
COMMAND = "rcc.command"
RESUME = "rcc.resume"
LAST_GENERATION = "rcc.last_generation"
TOTAL_STEPS = "rcc.total_steps"
"""The simulator steps that a search is to end within. Its `LAST_GENERATION` is then not known, and 0."""
AIM = (RESUME, LAST_GENERATION, TOTAL_STEPS)
FINISHED_AT = "generations"
"""The last generation of a search when it last finished."""
GENERATION = "generation"
BEST_DESIGN = "best_design"
ANIMATION = "best.gif"
REWARD_FLOOR = "rcc.floor"
OUTDATED = "rcc.outdated"

# Of a user's own task.
TASK_CODE = "rcc.task_code"
ENVIRONMENT = "rcc.environment"
LAST_USED = "rcc.last_used"
"""When a user last gave this task to a command, in milliseconds since 1970."""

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

# Of a report.
ORIGIN = "rcc.origin"
FAMILY = "rcc.family"
ARMS = "rcc.arms"
FINDINGS = "rcc.findings"
REPORT_PAGE = "report.html"
DESIGNS_PAGE = "designs.html"
AT_OTHER_SETTINGS = "rcc.trial"
"""Marks a report on scores at other settings than the searches' own. Stored names never change."""

# Of a model version.
CONTENT = "rcc.content"


def curve_name(statistic: str, score_column: str) -> str:
    """The name of a search's curve, like `best_reward` or `survivor_competence.C2`."""
    return f"{statistic}_{'reward' if score_column == REWARD else score_column}"
