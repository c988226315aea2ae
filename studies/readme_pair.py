"""The README's two robots, trained and measured anew. Give the file for their picture, such as pair.gif."""

import statistics
import sys
from dataclasses import replace
from pathlib import Path

import rcc
from rcc.report.pictures.robots import side_by_side_gif

TASK = "Walker-v0"
BODIES = {"A": "00110/10340/14443/43440/30440", "B": "33232/02033/41440/40343/00003"}
# The pair was chosen from paper-arms, which trained at seeds 0 to 2 and measured at seed 0.
TRAINING_SEEDS, MEASURING_SEED, RESTARTS = (3, 4, 5), 1, 31


def competence_of(body: rcc.Body):
    return rcc.measure(body, TASK, restarts=RESTARTS, seed=MEASURING_SEED)


def panels_of(letter: str, body: rcc.Body):
    """The median training and the median restart, captioned with the means."""
    trainings = [rcc.train(body, TASK, seed=seed, recipe="baseline") for seed in TRAINING_SEEDS]
    rewards, measured = [each.reward for each in trainings], competence_of(body)
    listed, error = ", ".join(f"{reward:.2f}" for reward in rewards), measured.restart_sd / RESTARTS**0.5
    print(f"{letter}: rewards {listed}; competence {measured.score:.2f}, with a standard error of {error:.2f}")
    training = sorted(trainings, key=lambda each: each.reward)[len(trainings) // 2]
    restart = sorted(measured.restarts, key=lambda each: each.score)[RESTARTS // 2]
    wave = rcc.simulate(body, TASK, replace(measured, restarts=(restart,)).gait())
    return [
        (f"{letter}, trained policy: mean reward {statistics.fmean(rewards):.1f}", training.rollout()),
        (f"{letter}, C2 gait: competence {measured.score:.1f}", wave),
    ]


def main(picture: str) -> None:
    panels = [panel for letter, text in BODIES.items() for panel in panels_of(letter, rcc.Body.from_text(text))]
    Path(picture).write_bytes(side_by_side_gif(panels))


if __name__ == "__main__":
    main(sys.argv[1])
