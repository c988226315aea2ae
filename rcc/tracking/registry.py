"""Screened designs in MLflow's model registry."""

import contextlib
import re
import warnings
from collections.abc import Iterator
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow import __version__ as mlflow_version
from mlflow.models import ModelSignature
from mlflow.pyfunc import save_model
from mlflow.types.schema import AnyType, ColSpec, DataType, ParamSchema, ParamSpec, Schema, TensorSpec

from rcc.basics.errors import InputError
from rcc.basics.identity import content_id
from rcc.basics.scratch import scratch_folder
from rcc.competence.measurement import Measurement
from rcc.io.writers import write_npz
from rcc.policy.standalone import packages_in
from rcc.policy.training import Training
from rcc.tracking.access.calls import StoreError, in_mlflow
from rcc.tracking.access.files import Folder
from rcc.tracking.run import Entry
from rcc.tracking.schema import CONTENT
from rcc.tracking.store import Store

CONFIRMED = "confirmed"


def check_model_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w .-]{0,99}", name):
        raise InputError(f"{name!r} cannot name a model; use up to 100 letters, digits, spaces and . _ -")


def register(
    store: Store,
    name: str,
    run_id: str,
    training: Training,
    measurement: Measurement,
    tags: dict[str, str],
    description: str,
) -> int:
    """The version that holds these two results, made if there is none. Its tags and aliases are renewed."""
    client = store.client.mlflow
    content = content_id("m", [training.body.id, training.declaration.id, measurement.declaration.id])
    with store.connection.lock("model", name):
        if not _holding(store, name, content):
            with _unless_already_done("RESOURCE_ALREADY_EXISTS"):
                client.create_registered_model(name)
            # A folder for each name, so that registering again never rewrites the files of another version.
            folder = f"model/{content_id('m', [name, content])}"
            run = store.run(run_id)
            with scratch_folder() as scratch, in_mlflow():
                files = Folder(_save(scratch, training, measurement)).read_all()
            store.write(run, Entry(files={f"{folder}/{path}": data for path, data in files.items()}))
            client.create_model_version(name, f"{run.location}/{folder}", run_id, tags={CONTENT: content})
        kept = _without_twins(store, name, _holding(store, name, content))
    version = kept.version
    # A screening without retraining must not erase what an earlier one found.
    if tags[CONFIRMED] != "untested" or kept.tags.get(CONFIRMED, "untested") == "untested":
        client.update_model_version(name, version, description)
        for key, value in tags.items():
            client.set_model_version_tag(name, version, key, value)
    client.set_registered_model_alias(name, "screened", version)
    if tags[CONFIRMED] == "true":
        client.set_registered_model_alias(name, CONFIRMED, version)
    return int(version)


def mark_unconfirmed(store: Store, name: str, task: str, designs: set[str]) -> None:
    """Flag earlier versions whose design has since failed retraining."""
    for version in _versions(store, name):
        if version.tags.get("design") in designs and version.tags.get("task") == task:
            store.client.mlflow.set_model_version_tag(name, version.version, CONFIRMED, "false")
            if str(store.client.mlflow.get_registered_model(name).aliases.get(CONFIRMED)) == str(version.version):
                store.client.mlflow.delete_registered_model_alias(name, CONFIRMED)


def _versions(store: Store, name: str) -> list[Any]:
    check_model_name(name)
    return list(store.client.mlflow.search_model_versions(f"name = '{name}'"))


def _holding(store: Store, name: str, content: str) -> list[Any]:
    return [version for version in _versions(store, name) if version.tags.get(CONTENT) == content]


def _without_twins(store: Store, name: str, versions: list[Any]) -> Any:
    """The one to use, among versions with the same content. Those that nobody has described or aliased are deleted.

    MLflow's client sends a request again when its answer is lost, and the server then makes a second version.
    """
    described = [version for version in versions if CONFIRMED in version.tags]
    kept = min(described or versions, key=lambda version: int(version.version))
    aliased = {str(number) for number in store.client.mlflow.get_registered_model(name).aliases.values()}
    for twin in versions:
        if twin is not kept and CONFIRMED not in twin.tags and str(twin.version) not in aliased:
            with _unless_already_done("RESOURCE_DOES_NOT_EXIST"):
                store.client.mlflow.delete_model_version(name, twin.version)
    return kept


@contextlib.contextmanager
def _unless_already_done(error_code: str) -> Iterator[None]:
    """Ignore the error that a request gets when an earlier one, or its own first attempt, has done its work."""
    try:
        yield
    except StoreError as error:
        if error.code != error_code:
            raise


def _distributions(packages: set[str]) -> list[str]:
    """What pip calls them. A module of the user's own has no such name."""
    known = packages_distributions() if packages - {"numpy"} else {"numpy": ["numpy"]}
    return sorted({name for package in packages for name in known.get(package, ())})


def _save(scratch: Path, training: Training, measurement: Measurement) -> Path:
    body, observation = training.body, training.rollout().observations[0]
    files = {"policy": scratch / "policy.npz", "gait": scratch / "gait.npy", "body": scratch / "body.npz"}
    files["policy"].write_bytes(training.policy.to_bytes())
    np.save(files["gait"], measurement.gait())
    write_npz(body, files["body"])
    source = Path(__file__).with_name("model.py").read_text()
    code, policy_source = scratch / "robot.py", training.policy_source()
    code.write_text(source.replace("from rcc.policy.network import Policy", policy_source))
    # With an Array in the signature, MLflow would take a batch that is sent by column for a single row.
    inputs = [ColSpec(AnyType(), "observation", False), ColSpec(DataType.long, "step", False)]
    signature = ModelSignature(
        Schema(inputs),
        Schema([TensorSpec(np.dtype(np.float64), (-1, body.actuator_count))]),
        ParamSchema([ParamSpec("mode", DataType.string, "policy")]),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # MLflow's advice on type hints and integer columns
        save_model(
            scratch / "model",
            python_model=str(code),
            artifacts={key: str(path) for key, path in files.items()},
            signature=signature,
            input_example=pd.DataFrame({"observation": [observation.tolist()], "step": [0]}),
            pip_requirements=[f"mlflow=={mlflow_version}", *_distributions(packages_in(policy_source))],
            metadata={"body": body.text, "cuts": body.cuts, "task": training.declaration.environment.task},
        )
    return scratch / "model"
