"""`rcc.Experiment`: every command as a method. The methods are in several files, by what they do."""

from rcc.api.building import BuildCommands
from rcc.api.evidence import EvidenceCommands
from rcc.api.files import FileCommands
from rcc.api.keeping import StoreCommands
from rcc.api.reporting import ReportCommands
from rcc.api.scoring import ScoreCommands
from rcc.api.searching import SearchCommands


class Experiment(
    SearchCommands, ScoreCommands, EvidenceCommands, ReportCommands, BuildCommands, FileCommands, StoreCommands
):
    """Tracked work from Python: one MLflow experiment, and the workers that compute for it.

    Every command is a method, with the command's options as keywords. Nothing is opened or started until a method
    needs it. Whatever the store already holds is reused, so calling a method again resumes it. Your active MLflow
    run, your logging and your random generators are left alone.

    Args:
        name: The MLflow experiment. By default that of `mlflow.set_experiment`, MLFLOW_EXPERIMENT_ID or
            MLFLOW_EXPERIMENT_NAME, or else "Default" until `study`, `demo` or the `import_` of an archive brings a
            name of its own.
        tracking_uri: The store. By default MLflow's current one if you set any, or else mlflow.db in this folder.
        workers: How many local processes compute, up to 512. By default one a core. With 1, this process does.
        scheduler: The address of a Dask cluster to use in place of local workers.
        progress: Whether long calls show their progress on stderr.

    Raises:
        InputError: An argument is of the wrong type or out of range.

    Example:
        >>> import rcc
        >>> with rcc.Experiment("mine", workers=1) as lab:
        ...     rows = lab.evaluate([[[3, 3, 3], [3, 0, 3]]], "Walker-v0", arm="sketches", ppo_steps=0, budget=2)
        >>> rows[["arm", "body"]].values.tolist()
        [['sketches', '333/303']]
    """
