"""The noise in task reward, and the order of bodies under other physics, on data whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from rcc.analysis.repeats import CONTROL, corrected_share, other_physics, reward_noise
from rcc.analysis.results import Estimate, Interval, NotComputable
from rcc.analysis.sampling import spread_sample
from rcc.analysis.statistics import reliability


def noisy_task(rng, true_share, designs, retrained, measured):
    """One training has a reliability of 1/2, and the mean of three restarts one of 3/4."""
    reward = rng.normal(size=designs)
    skill = np.sqrt(true_share) * reward + np.sqrt(1 - true_share) * rng.normal(size=designs)
    rewards, restarts = (truth[:, None] + rng.normal(size=(designs, 3)) for truth in (reward, skill))
    table = pd.DataFrame({"task_reward": reward + rng.normal(size=designs), "score": restarts.mean(axis=1)})
    retrainings = pd.DataFrame(rewards[:retrained]).rename_axis("design").reset_index().melt("design", var_name="seed")
    return reward_noise("Walker-v0", retrainings, table.assign(lineage=0), reliability(restarts[:measured], 0.8))


def test_the_correction_recovers_the_share_that_noise_hid():
    found = noisy_task(np.random.default_rng(0), 0.64, 20_000, 20_000, 20_000)
    assert (found.designs, found.seeds, found.spread) == (20_000, 3, pytest.approx(1, abs=0.02))
    assert found.reward_reliability.value == pytest.approx(0.5, abs=0.02)
    assert found.competence_reliability.value == pytest.approx(0.75, abs=0.02)
    assert found.observed.value == pytest.approx(0.64 * 0.5 * 0.75, abs=0.02)
    assert found.corrected.value == pytest.approx(0.64, abs=0.03)


@pytest.mark.parametrize("true_share", [0.0, 0.4])
def test_its_interval_holds_the_true_share_at_a_studys_size(true_share):
    rng = np.random.default_rng(1)
    found = [noisy_task(rng, true_share, 300, 15, 40).corrected for _ in range(60)]
    intervals = [each.interval for each in found if isinstance(each, Estimate)]
    assert len(intervals) >= 57
    assert sum(not each.low <= true_share <= each.high for each in intervals) <= 5


def test_a_corrected_share_stops_at_the_whole_and_needs_reliabilities_above_zero():
    def estimate(low, value, high):
        return Estimate(value, 15, Interval(low, high, "design"))

    share, sound = estimate(0.2, 0.3, 0.4), estimate(0.8, 0.9, 1.0)
    found = corrected_share(share, estimate(-0.1, 0.5, 0.8), sound)
    assert (found.interval.low, found.value, found.interval.high) == pytest.approx((0.25, 0.3 / 0.45, 1.0))
    assert corrected_share(share, estimate(0.1, 0.2, 0.3), sound).value == 1
    assert isinstance(corrected_share(share, estimate(-0.3, -0.1, 0.2), sound), NotComputable)


def test_each_change_of_physics_is_ranked_against_the_declared_scores():
    nominal = np.arange(6.0)
    values = {CONTROL: nominal + 1, "mass x 1.2": -nominal, "stiffness x 1.2": 0 * nominal}
    rows = pd.concat(
        pd.DataFrame({"design": range(6), "lineage": 0, "condition": name, "nominal": nominal, "value": value})
        for name, value in values.items()
    )
    found = other_physics("Walker-v0", rows.assign(rollouts=10, unstable=(rows["condition"] == "stiffness x 1.2") * 10))
    reversed_, flat = found.changes
    assert (found.designs, found.median, found.control.median) == (6, 2.5, 3.5)
    assert (found.control.rho.value, reversed_.rho.value) == pytest.approx((1, -1))
    assert (type(flat.rho), flat.unstable, flat.rollouts, reversed_.unstable) == (NotComputable, 60, 60, 0)


def test_a_task_that_is_mostly_untrained_is_sampled_by_competence():
    rows = pd.DataFrame({"design": list("abcde"), "competence.C2": [5.0, 4, 3, 2, 1], "body": "33"})
    rows = rows.assign(arm="competence", seed=0, generation=0)
    trained = rows.assign(task="Walker-v0", task_reward=[3.0, 1, 2, 9, 4])
    untrained = rows.assign(task="Carrier-v0", task_reward=[7.0, *[np.nan] * 4])
    sample = spread_sample(pd.concat([trained, untrained]), 3, "C2")
    assert sample.groupby("task")["design"].sum().to_dict() == {"Carrier-v0": "ace", "Walker-v0": "dab"}
