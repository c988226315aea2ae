"""The terms that the whole report uses. The page explains each where it first appears."""

import re
from collections.abc import Mapping

import numpy as np

from rcc.analysis.thresholds import Thresholds
from rcc.competence.families import FAMILIES
from rcc.report.document import Snapshots, Term
from rcc.report.topics import all_topics
from rcc.report.writing import exact_percent
from rcc.values.declarations import CompetenceDeclaration, Declaration

_EXAMPLE = {"L": 0.75, "f": 1.0, "kx": -3.5, "ky": 2.0, "p": 2.2, "kx2": 1.0, "ky2": -5.0, "p2": 0.0}
_EXAMPLE_MIX = {"C3": {"m": 0.35}, "C3p": {"m": 0.8}}
_SIDE, _MOMENTS = 4, 3


def glossary(
    thresholds: Thresholds, declarations: Mapping[str, Declaration] | None = None, *, with_competence: bool = True
) -> list[Term]:
    """With every topic's own terms. A meaning may use the terms above it, which are then explained too."""
    return [
        Term("task reward", r"rewards?", "What a body earns on its task under a controller that was trained for it."),
        *(_competence_terms(declarations or {}) if with_competence else ()),
        Term("search", r"search(es)?|seeds?", "One run of evolution, on one task, from one random seed."),
        Term("design", r"designs?", "A body as one search found it. Two searches may find the same body."),
        Term("arm", r"arms?|paired", "One way of searching. Two arms' searches from the same seed make a pair."),
        *(_choosing_terms(thresholds) if with_competence else ()),
        Term("generation", r"generations?", "One round of a search, in which new bodies are proposed and scored."),
        Term("voxel", r"actuators?", "A square cell of a body: rigid, soft, or an actuator, which can stretch."),
        Term("return", r"returns?", "All that a body earns in one simulated episode."),
        Term("policy", r"polic(y|ies)", "The trained controller, which senses the body and the world."),
        Term("PPO", r"PPO", "Proximal policy optimisation: the usual way to train a neural network as a policy."),
        Term("checkpoint", r"checkpoints?", "A policy as it stood at one moment of its training."),
        Term("rho", r"rho|Spearman", "How alike two rankings are: 1 if the same, 0 if unrelated, -1 if reversed."),
        Term("Pearson r", r"Pearson", "How near two scores lie to a straight line: 1 if on it, 0 if unrelated."),
        Term(
            "interval",
            r"intervals?|\[[-+]?\d\S*",
            "A range, often in brackets, that holds the true value in 95% of studies.",
        ),
        Term("p", r"p [=<]|p-values?|Holm p", "The chance of a result at least this strong if there were no effect."),
        Term("Holm's correction", r"Holm", "Raises each p to allow for the other tests that were made beside it."),
        Term("sd", r"sd", "The standard deviation: how far values typically lie from their mean."),
        Term("unstable", r"unstable|blew up", "The simulation blew up, and the episode was scored up to that point."),
        Term("declaration", r"declar(ations?|ed)", "The record of all that a score depends on, named by a short id."),
        *(term for topic in all_topics() for term in topic.terms),
    ]


def _competence_terms(declarations: Mapping[str, Declaration]) -> list[Term]:
    return [
        Term(
            "competence",
            r"competen(ce|t)|restarts?",
            "What it earns under a gait: a simple rhythm that senses nothing. The hunt for a good gait is made several "
            "times, in restarts, and competence is the mean of their best results.",
        ),
        Term("family", r"famil(y|ies)", "A kind of gait, with a few numbers to tune, such as its speed."),
        *_family_terms(declarations),
        Term("best gait", r"best gait", "The one gait that earned most in any restart. It earns more than the mean."),
        Term("trial", r"trials?|rollouts?", "One simulated episode, or rollout, under one gait."),
        Term("budget", r"budgets?", "The effort that is allowed: trials in a restart, or steps of training."),
        Term("sampler", r"samplers?", "The rule that chooses which gait to try next."),
    ]


def _choosing_terms(thresholds: Thresholds) -> list[Term]:
    band, matched = exact_percent(thresholds.band), exact_percent(thresholds.matched_reward)
    return [
        Term(
            "band",
            r"bands?",
            f"The designs whose reward is within {band} of a search's best. When two arms are compared, that is the "
            "best of the one that selects on reward alone.",
        ),
        Term(
            "screening",
            r"screening|picks?",
            "Picking the most competent of the designs with nearly the best reward, in place of the very best.",
        ),
        Term(
            "fresh restarts", r"fresh", "Restarts that played no part in a choice, so that its luck cannot carry over."
        ),
        Term("held-out family", r"held-out", "A family that played no part in a choice, and so can check it."),
        Term("matching rewards", r"reward-matched|matching rewards", f"Rewards within {matched} of each other."),
        Term("the paper", r"the paper", "Beyond Task Reward, whose protocol this report follows."),
        Term("bar", r"(a|the) bar|bar:", "A threshold that a result must meet to pass."),
        Term("pre-registered", r"pre-registered", "Put on record before there were any data."),
        Term("retention ratio", r"retention", "Competence over task reward: what a body keeps without its policy."),
    ]


def _family_terms(declarations: Mapping[str, Declaration]) -> list[Term]:
    meanings = {name: f"The family in which {family.meaning}." for name, family in FAMILIES.items()}
    for each in declarations.values():
        if isinstance(each, CompetenceDeclaration) and (name := each.family.name) not in meanings:
            parameters = ", ".join(parameter for parameter, *_ in each.family.bounds)
            meanings[name] = f"This study's own family, which tunes {parameters}."
    # A name must match in case too, since the family ID is not a design's id.
    return [
        Term(name, rf"(?-i:{re.escape(name)})(?!\w)", meaning, _snapshots(name) if name in FAMILIES else None)
        for name, meaning in meanings.items()
    ]


def _snapshots(name: str) -> Snapshots:
    """What the family's own code commands of a square of actuators, over one cycle. Darker is shorter."""
    y, x = (each.ravel() for each in np.meshgrid(np.linspace(1, 0, _SIDE), np.linspace(0, 1, _SIDE), indexing="ij"))
    times = np.arange(_MOMENTS)[:, None] / _MOMENTS
    middles = {parameter: sum(ends) / 2 for parameter, ends in FAMILIES[name].bounds.items()}
    lengths = FAMILIES[name].actions(middles | _EXAMPLE | _EXAMPLE_MIX.get(name, {}), x, y, times)
    grids = np.broadcast_to(lengths, (_MOMENTS, _SIDE**2)).reshape(_MOMENTS, _SIDE, _SIDE)
    return [[[f"hsl(25 90% {60 * length:.0f}%)" for length in row] for row in grid] for grid in grids]
