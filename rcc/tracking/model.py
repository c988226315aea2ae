"""A registered design as an MLflow model. It is stored as source, with `Policy`'s source in place of its import."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from rcc.policy.network import Policy


class Robot(PythonModel):
    """Gives a row of actions for each row of input: from `observation` in mode policy, `step` in mode gait."""

    def load_context(self, context: Any) -> None:
        self.policy = Policy.from_bytes(Path(context.artifacts["policy"]).read_bytes())
        self.gait = np.load(context.artifacts["gait"], allow_pickle=False)
        with np.load(context.artifacts["body"], allow_pickle=False) as body:
            self.grid, self.connections = body["arr_0"], body["arr_1"]

    def predict(self, context: Any, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> Any:
        mode = (params or {}).get("mode", "policy")
        column = {"policy": "observation", "gait": "step"}.get(mode)
        if column is None:
            raise ValueError(f"unknown mode {mode!r}; choose policy or gait")
        if column not in model_input:
            raise ValueError(f"mode {mode} needs the input {column!r}; send it by that name")
        if "observation" in model_input and pd.api.types.is_numeric_dtype(model_input["observation"]):
            # One observation that was sent without a list around it arrives as a row for each of its numbers.
            model_input = model_input.head(1).assign(observation=[model_input["observation"].to_list()])
        if mode == "policy":
            return self.policy.act(_observations(model_input["observation"]))
        steps = model_input["step"].to_numpy()
        if not np.isin(steps, np.arange(len(self.gait))).all():
            raise ValueError(f"a step is outside the episode; give steps from 0 to {len(self.gait) - 1}")
        return self.gait[steps.astype(int)]


def _observations(column: pd.Series) -> np.ndarray:
    refusal = ValueError("the observations are not a table of finite numbers; give lists of numbers of one length")
    try:
        observations = np.array(column.to_list(), dtype=np.float64)
    except (TypeError, ValueError):
        raise refusal from None
    if observations.ndim != 2 or not np.isfinite(observations).all():
        raise refusal
    return observations


set_model(Robot())
