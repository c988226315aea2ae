"""Finds the gait with the highest mean return under crude drivers, and then checks it under others.

A return under one driver is noisy, so candidates race: many meet a few drivers, and the best third go on to meet
more. The first race is among the measurement's best trials and new draws. Each later one is among the neighbours
of the leaders so far. Nothing here uses linear algebra, whose last bits vary with the processor.
"""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rcc.basics.identity import derived_seed
from rcc.competence.drive import draw_params
from rcc.competence.gait import Gait
from rcc.competence.measurement import Measurement
from rcc.competence.robustness import delayed, gait_control, stress_gait
from rcc.tasks.episodes import Returns, play_candidates, report_scripts
from rcc.tasks.rollout import Floats
from rcc.values.faults import DriverFaults

UNSEEN_DRIVERS = 64

_NEIGHBOURHOODS = (0.08, 0.04)
"""For each later race, the standard deviation of a step from a leader, as a share of each parameter's range."""
_HEATS = 3
_FIRST_HEAT_DRIVERS = 2
_ONE_IN = 3
"""Of a heat's gaits, one in so many goes on."""
_LEADERS = 3


@dataclass(frozen=True, eq=False)
class Driver:
    """One set of electronics, with all of its faults at once."""

    gains: Floats
    latency: int
    clock: float
    noise: float
    noise_seed: int

    def play(self, gait: Gait) -> Floats:
        """The actions that reach the actuators."""
        sent = delayed(1.0 + self.gains * (gait.actions(self.clock) - 1.0), self.latency)
        return sent + np.random.default_rng(self.noise_seed).normal(0, self.noise, sent.shape)


def draw_drivers(faults: DriverFaults, actuators: int, count: int, rng: np.random.Generator) -> list[Driver]:
    """The clock matters most, so the drivers share out its range: even two of them hold a slow and a fast one."""
    clocks = 1 + faults.clock_error * (2 * (np.arange(count) + rng.random(count)) / count - 1)
    return [
        Driver(
            gains=rng.uniform(1 - faults.gain_error, 1 + faults.gain_error, actuators),
            latency=int(rng.integers(faults.latency + 1)),
            clock=float(clock),
            noise=faults.action_noise,
            noise_seed=int(rng.integers(2**63)),
        )
        for clock in clocks
    ]


@dataclass(frozen=True)
class CheckedGait:
    """A gait's parameters, and what it earns under disturbances that had no part in choosing it."""

    params: dict[str, float]
    undisturbed: float
    driven: list[float]
    """The return under each of the unseen drivers."""
    unstable: int
    """Under how many of those it blew up."""
    stressed: dict[str, dict[str, float]]
    """The mean return under each of the conditions of `rcc stress`, by group."""
    breaches: int | None = None
    """How many of the rollouts behind `undisturbed` and `driven` breached. None if that was not looked for."""


def search(measurement: Measurement, faults: DriverFaults, rollouts: int, seed: int) -> Gait:
    """It plays no more than so many `rollouts`."""
    rng = np.random.default_rng(derived_seed("tuning", measurement.body.id, int(seed)))
    heat_rollouts = rollouts // (_HEATS * (1 + len(_NEIGHBOURHOODS)))
    entrants = heat_rollouts // _FIRST_HEAT_DRIVERS

    def heat(gaits: Sequence[Gait]) -> list[Gait]:
        """The gaits, best first, under the same new drivers."""
        drivers = draw_drivers(faults, measurement.body.actuator_count, heat_rollouts // len(gaits), rng)
        means = _driven(gaits, drivers).totals.reshape(len(gaits), -1).cumsum(axis=1)[:, -1] / len(drivers)
        return [gaits[place] for place in np.argsort(-means, kind="stable")]

    def race(gaits: list[Gait], leaders: list[Gait]) -> list[Gait]:
        """The leaders so far join the last heat, so that a few unlucky drivers cannot put them out."""
        for _ in range(_HEATS - 1):
            gaits = heat(gaits)[: max(1, len(gaits) // _ONE_IN)]
        return heat(leaders + gaits)[:_LEADERS]

    leaders = race(_first_entrants(measurement, entrants, rng), [measurement.best_gait])
    for spread in _NEIGHBOURHOODS:
        leaders = race([_neighbour(leaders[place % len(leaders)], spread, rng) for place in range(entrants)], leaders)
    return leaders[0]


def _first_entrants(measurement: Measurement, count: int, rng: np.random.Generator) -> list[Gait]:
    """Up to half are the best trials after the very best, which is a leader already."""
    best, trials = measurement.best_gait, [trial for restart in measurement.restarts for trial in restart.trials]
    known = [trial.params for trial in sorted(trials, key=lambda trial: -trial.total_reward)[1 : 1 + count // 2]]
    drawn = [draw_params(best.family, rng) for _ in range(count - len(known))]
    return [replace(best, params=params) for params in known + drawn]


def _neighbour(gait: Gait, spread: float, rng: np.random.Generator) -> Gait:
    params = {
        name: float(np.clip(rng.normal(gait.params[name], spread * (high - low)), low, high))
        for name, (low, high) in gait.family.bounds.items()
    }
    return replace(gait, params=params)


def _driven(gaits: Sequence[Gait], drivers: Sequence[Driver]) -> Returns:
    """Each gait under each driver, gait by gait."""
    scripts: Iterator[Floats] = (driver.play(gait) for gait in gaits for driver in drivers)
    return play_candidates(gaits[0].environment, gaits[0].body, scripts)


def check(gait: Gait, faults: DriverFaults, measurement_id: str) -> CheckedGait:
    stressed: dict[str, dict[str, float]] = {}
    for group, condition, value, _ in [gait_control(gait, measurement_id), *stress_gait(gait, measurement_id)]:
        stressed.setdefault(group, {})[condition] = value
    driven, plain = under_unseen_drivers(gait, faults), report_scripts(gait.environment, gait.body, [gait.actions()])
    unstable, breaches = int(driven.unstable.sum()), int(driven.breached.sum() + plain.breached.sum())
    undisturbed = statistics.fmean(plain.totals)
    return CheckedGait(dict(gait.params), undisturbed, driven.totals.tolist(), unstable, stressed, breaches)


def under_unseen_drivers(gait: Gait, faults: DriverFaults) -> Returns:
    """The drivers do not depend on the search's seed or budget, so that any two tunings meet the same ones."""
    rng = np.random.default_rng(derived_seed("unseen drivers", gait.body.id))
    drivers = draw_drivers(faults, gait.body.actuator_count, UNSEEN_DRIVERS, rng)
    return report_scripts(gait.environment, gait.body, [driver.play(gait) for driver in drivers])
