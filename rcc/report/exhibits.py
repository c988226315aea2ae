"""Which figures each result gets. An exhibit is a titled group of panels, such as one for each task."""

from collections.abc import Callable, Mapping

import pandas as pd

from rcc.analysis.declarations import Declarations
from rcc.analysis.findings import Findings
from rcc.analysis.results import Maybe
from rcc.analysis.screening import Screening
from rcc.analysis.stress import StressSummary
from rcc.analysis.table import distinct_designs, is_trained_afterwards, tidy_rows
from rcc.analysis.validity import Validity
from rcc.report import arm_figures, robot_figures, score_figures, study_figures
from rcc.report.archive_figures import draw_archive
from rcc.report.pictures.canvas import Plate, plate
from rcc.report.robot_figures import Controller
from rcc.table import DesignTable
from rcc.tasks.rollout import Rollout

Exhibits = dict[str, dict[str, Maybe[Plate]]]
"""By title, and then by the label of a panel."""
ReplayByIndex = Callable[[int, Controller], Rollout | None]
"""Gives the rollout of a table's row under its policy or its gait, or None if that is not stored."""

GALLERY, IN_MOTION = "Gallery", "The best design in motion"
SCATTER, PAIR, PAIR_IN_MOTION = "Reward against competence", "Matched pair", "The matched pair in motion"
RANKS, PICKS, SEEDS = "Rank against rank", "Picks", "Seeds needed"
IN_SEARCH, IN_BAND, HITTING = "Best of each search", "Best in the band", "Time to reach the band"
RELIABILITY, RETAINED, ARCHIVE = "Reliability", "Return retained", "Archive"


def label(*parts: str | None) -> str:
    return ", ".join(part for part in parts if part)


def table_exhibits(
    table: DesignTable, findings: Findings, replay: ReplayByIndex, colours: Mapping[str, str]
) -> Exhibits:
    rows, family, declarations = tidy_rows(table.rows), findings.family, Declarations(table.declarations)
    rows_of, designs_of = (dict(iter(each.groupby("task"))) for each in (rows, distinct_designs(rows)))
    tasks, featured = {task.task: task for task in findings.tasks}, robot_figures.featured_task(findings)

    def replay_row(row: pd.Series, controller: Controller) -> Rollout | None:
        return replay(table.rows.index[row.name], controller)

    sampled = rows[~is_trained_afterwards(rows, declarations)]
    rollouts = robot_figures.pair_rollouts(rows_of[featured.task], featured, replay_row)
    experiments = {label(each.task, each.arm, each.reference): each for each in findings.experiments}
    return {
        GALLERY: {name: plate(robot_figures.gallery, designs_of[name], family, declarations) for name in tasks},
        IN_MOTION: {name: plate(robot_figures.best_in_motion, rows_of[name], family, replay_row) for name in tasks},
        SCATTER: {
            name: plate(
                score_figures.reward_against_competence, sampled[sampled["task"] == name], task, family, colours
            )
            for name, task in tasks.items()
        },
        PAIR: {"": plate(robot_figures.matched_pair, rows_of[featured.task], featured, family)},
        PAIR_IN_MOTION: {
            "frames": plate(robot_figures.pair_in_motion, rollouts),
            "distance": plate(robot_figures.pair_distances, rollouts),
        },
        RANKS: {
            name: plate(score_figures.rank_against_rank, designs_of[name], task, findings)
            for name, task in tasks.items()
        },
        IN_SEARCH: {
            label(each.task, each.arm, column): plate(arm_figures.best_in_search, each, column, family, colours)
            for each in findings.comparisons
            for column in each.best
        },
        IN_BAND: {name: plate(arm_figures.best_in_band, each, family, colours) for name, each in experiments.items()},
        HITTING: {name: plate(arm_figures.hitting_times, each, colours) for name, each in experiments.items()},
        ARCHIVE: {label(each.task, each.arm, str(each.seed)): plate(draw_archive, each) for each in findings.archives},
        **screening_exhibits(findings.screening),
        SEEDS: {
            label(each.task, each.arm, each.baseline, each.score): plate(
                arm_figures.seeds_against_gain, each, findings.thresholds.significance
            )
            for each in findings.pilots
        },
    }


def screening_exhibits(screening: Maybe[Screening]) -> Exhibits:
    return {PICKS: {"": plate(arm_figures.picks, screening)}}


def validity_exhibits(validity: Validity) -> Exhibits:
    return {
        "Invariance": {"": plate(study_figures.invariance, validity)},
        RELIABILITY: {"": plate(study_figures.reliability, validity)},
        "Convergence": {"": plate(study_figures.convergence, validity)},
        "Discrimination": {"": plate(study_figures.discrimination, validity)},
        "Budget curve": {task.task: plate(study_figures.budget_curve, task, validity) for task in validity.tasks},
    }


def stress_exhibits(stress: StressSummary) -> Exhibits:
    tasks = dict.fromkeys(found.task for found in stress.conditions)
    return {RETAINED: {task: plate(study_figures.shares_retained, stress, task) for task in tasks}}


def drawn(panels: Mapping[str, Maybe[Plate]]) -> dict[str, Plate]:
    return {name: each for name, each in panels.items() if isinstance(each, Plate)}
