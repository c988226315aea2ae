"""Whether competence can be read off a body's geometry, on lineages that the model has not seen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rcc.analysis.results import Unsupported, or_not_computable, require_count
from rcc.analysis.statistics import SEED, is_constant
from rcc.basics.errors import InputError
from rcc.table import REWARD
from rcc.values.body import Body
from rcc.values.geometry import geometry_of

MOST_FOLDS = 5
LEAST_DESIGNS = 20
LEAST_TRAINING_DESIGNS = 10
TREES = 50
# Keeps the forest's cost flat however large the study.
MOST_DESIGNS_A_TREE = 2000


@dataclass(frozen=True)
class Prediction:
    """R squared of the pooled out-of-fold predictions. Below zero is worse than predicting the mean."""

    designs: int
    folds: int
    ridge: float
    forest: float
    ridge_with_reward: float
    forest_with_reward: float


@or_not_computable
def predict_from_geometry(designs: pd.DataFrame, column: str) -> Prediction:
    """`designs` is one task's distinct designs, so that no body stands on both sides of a fold."""
    scored = designs.dropna(subset=[REWARD, column])
    lineages = scored["lineage"].nunique()
    require_count(lineages, 2, "searches that do not share a starting population")
    require_count(len(scored), LEAST_DESIGNS, "designs with a reward and a score")
    target = scored[column].to_numpy()
    if is_constant(target):
        raise Unsupported("every design has the same score")
    folds = list(GroupKFold(min(lineages, MOST_FOLDS)).split(target, groups=scored["lineage"]))
    training = min(len(train) for train, _ in folds)
    require_count(training, LEAST_TRAINING_DESIGNS, "designs outside the largest search")
    geometry = np.array([geometry_of(body_of(row)) for _, row in scored[["design", "body"]].iterrows()])
    ridge = make_pipeline(StandardScaler(), RidgeCV(alphas=np.logspace(-2, 4, 13)))
    forest = RandomForestRegressor(
        TREES,
        min_samples_leaf=3,
        max_features=0.5,
        max_samples=MOST_DESIGNS_A_TREE if training > MOST_DESIGNS_A_TREE else None,
        random_state=SEED,
    )
    with_reward = np.column_stack([geometry, scored[REWARD]])

    def r2(model: BaseEstimator, features: np.ndarray) -> float:
        return float(r2_score(target, cross_val_predict(model, features, target, cv=folds)))

    return Prediction(
        len(scored),
        len(folds),
        r2(ridge, geometry),
        r2(forest, geometry),
        r2(ridge, with_reward),
        r2(forest, with_reward),
    )


def body_of(row: pd.Series) -> Body:
    try:
        return Body.from_text(row["body"], row.get("cuts", ""))
    except InputError as cause:
        raise Unsupported(f"design {row['design']}: {cause}") from None
