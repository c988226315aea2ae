"""Screened designs in MLflow's model registry."""

import inspect
import re
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow import __version__ as mlflow_version
from mlflow.models import ModelSignature
from mlflow.pyfunc import save_model
from mlflow.types.schema import Array, ColSpec, DataType, ParamSchema, ParamSpec, Schema, TensorSpec

from rcc.competence.measurement import Measurement
from rcc.errors import InputError
from rcc.identity import content_id
from rcc.io.writers import write_npz
from rcc.policy import network
from rcc.policy.result import Training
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
    client = store.client
    content = content_id("m", [training.body.id, training.declaration.id, measurement.declaration.id])
    with store.connection.lock("model", name):
        found = [version for version in _versions(store, name) if version.tags.get(CONTENT) == content]
        if not found:
            if not client.search_registered_models(f"name = '{name}'"):
                client.create_registered_model(name)
            folder = f"model/{content}"
            with tempfile.TemporaryDirectory() as scratch:
                client.log_artifacts(run_id, str(_save(Path(scratch), training, measurement)), folder)
            source = f"{client.get_run(run_id).info.artifact_uri}/{folder}"
            found = [client.create_model_version(name, source, run_id, tags={CONTENT: content})]
    version = found[0].version
    # A screening without retraining must not erase what an earlier one found.
    if tags[CONFIRMED] != "untested" or found[0].tags.get(CONFIRMED, "untested") == "untested":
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
            store.client.set_model_version_tag(name, version.version, CONFIRMED, "false")
            if str(store.client.get_registered_model(name).aliases.get(CONFIRMED)) == str(version.version):
                store.client.delete_registered_model_alias(name, CONFIRMED)


def _versions(store: Store, name: str) -> list[Any]:
    check_model_name(name)
    return list(store.client.search_model_versions(f"name = '{name}'"))


def _save(scratch: Path, training: Training, measurement: Measurement) -> Path:
    body, observation = training.body, training.rollout().observations[0]
    files = {"policy": scratch / "policy.npz", "gait": scratch / "gait.npy", "body": scratch / "body.npz"}
    files["policy"].write_bytes(training.policy.to_bytes())
    np.save(files["gait"], measurement.gait())
    write_npz(body, files["body"])
    source = Path(__file__).with_name("model.py").read_text()
    code = scratch / "robot.py"
    code.write_text(source.replace(f"from {network.__name__} import Policy", inspect.getsource(network)))
    inputs = [ColSpec(Array(DataType.double), "observation", False), ColSpec(DataType.long, "step", False)]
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
            pip_requirements=[f"mlflow=={mlflow_version}", "numpy"],
            metadata={"body": body.text, "cuts": body.cuts, "task": training.declaration.environment.task},
        )
    return scratch / "model"
