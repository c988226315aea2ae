"""The designs: how many there are, what they look like, and which is the best."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rcc.analysis.against_reward import Ceiling, Explained
from rcc.analysis.findings import Findings
from rcc.analysis.prediction import body_of
from rcc.analysis.results import NotComputable, Unsupported, computed, require_count
from rcc.analysis.sampling import evenly_by
from rcc.analysis.table import REWARD_ONLY
from rcc.report.document import EXPLORER, Exhibits, Headline, Section, Term
from rcc.report.pictures.canvas import GREY, legend_below, plate, short
from rcc.report.pictures.film import CONTROLLER_NAMES, film_strips, voxel_entries
from rcc.report.pictures.robots import body_picture
from rcc.report.sections import MEAN_OF_RESTARTS, SectionWriter, cell
from rcc.report.topic import Material, Topic
from rcc.report.writing import counted, designs_and_bodies, exact_percent, number, percent, span
from rcc.search.best import Ranking
from rcc.search.objectives import Competence
from rcc.table import REWARD, competence

GALLERY, IN_MOTION = "Gallery", "The best design in motion"
_TASKS_TOLD = 3
_GALLERY_SIZE, _GALLERY_ACROSS = 12, 4


def _sections(findings: Findings) -> list[Section]:
    writer, thresholds = SectionWriter("The designs"), findings.thresholds
    for task in findings.tasks:
        ceiling = task.ceiling
        crowding = "" if isinstance(ceiling, NotComputable) else _near_best(ceiling, thresholds.reward_ceiling)
        found = f"{designs_and_bodies(task.designs_with_repeats, task.designs)} from {counted(task.searches, 'search')}"
        writer.say(f"{task.task}: {found}{crowding}.")
        row = writer.row("Designs by task", task=task.task, searches=task.searches, designs=task.designs_with_repeats)
        row["bodies"] = task.designs
        row["no reward"] = task.without_reward
        row["best reward"] = cell(ceiling, lambda each: number(each.best_reward))
        row["near the best"] = cell(ceiling, lambda each: percent(each.designs.share))
        if findings.has_competence:
            heading = f"{findings.family} under {thresholds.competence_floor:g}"
            row[heading] = cell(task.at_floor, lambda low: f"{low.count} of {low.total}")
    if afterwards := sum(task.trained_afterwards for task in findings.tasks):
        writer.say(
            f"The statistics on reward leave out {counted(afterwards, 'design')} chosen for training after a search, "
            "since such a choice is no fair sample."
        )
    if findings.has_competence:
        writer.say(MEAN_OF_RESTARTS)
    writer.note("A body that several searches hold is a design in each, and counts once a task in the statistics.")
    return [writer.finish(findings.declarations, [REWARD, competence(findings.family)])]


def _near_best(ceiling: Ceiling, within: float) -> str:
    text = f"; {percent(ceiling.designs.share)} of the trained bodies are within {exact_percent(within)} of "
    if ceiling.is_task_limit:
        return f"{text}the task's ceiling ({number(ceiling.best_reward)}), which its finish line sets"
    return f"{text}the best reward seen ({number(ceiling.best_reward)}). The task may allow more"


def _reward_headline(findings: Findings) -> Headline | None:
    """For the tasks with rewards and little else."""
    if not (best := computed({task.task: task.ceiling for task in findings.tasks if task.is_on_reward})):
        return None
    claim = f"The highest reward is {span(each.best_reward for each in best.values())}"
    claim += f" on {next(iter(best))}." if len(best) == 1 else f", depending on which of {len(best)} tasks it is."
    sentences = [
        f"On {task}, {each.designs.count:,} of {counted(each.designs.total, 'body')} came within "
        f"{exact_percent(findings.thresholds.reward_ceiling)} of {number(each.best_reward)}"
        + (", which is all that the task pays." if each.is_task_limit else ".")
        for task, each in list(best.items())[:_TASKS_TOLD]
    ]
    sentences.append("The highest of many rewards is partly the luck of one training.")
    return Headline(claim, " ".join(sentences), EXPLORER, next(iter(best)))


def _headline(findings: Findings) -> Headline | None:
    """For the tasks that have no rewards to set competence against."""
    unexplained = [task for task in findings.tasks if not isinstance(task.explained, Explained)]
    if not (best := computed({task.task: task.most_competent for task in unexplained})):
        return None
    claim = f"The most competent body scores {span(each.score for each in best.values())}"
    claim += f" on {next(iter(best))}." if len(best) == 1 else f", depending on which of {len(best)} tasks it does."
    sentences = [
        f"On {task} it is {each.design}, from the arm '{each.arm}', with {number(each.score)} against a median of "
        f"{number(each.median_score)}; "
        + ("it has no task reward." if each.reward is None else f"its task reward is {number(each.reward)}.")
        for task, each in list(best.items())[:_TASKS_TOLD]
    ]
    if len(best) > _TASKS_TOLD:
        sentences.append(f"The gallery shows the other {counted(len(best) - _TASKS_TOLD, 'task')} too.")
    if all(each.remeasured for each in best.values()):
        sentences.append("A best body's score is from fresh restarts, which had no part in choosing it.")
    else:
        sentences.append("A best body that was not measured again scores too high, since it was chosen on that score.")
    has_explorer = len(unexplained) == len(findings.tasks)
    return Headline(claim, " ".join(sentences), EXPLORER if has_explorer else GALLERY, next(iter(best)))


def _exhibits(findings: Findings, material: Material) -> Exhibits:
    tasks, family = [task.task for task in findings.tasks], findings.family if findings.has_competence else None
    return {
        GALLERY: {task: plate(_gallery, task, family, material) for task in tasks},
        IN_MOTION: {task: plate(_best_in_motion, task, family, material) for task in tasks},
    }


def _gallery(figure: Figure, task: str, family: str | None, material: Material) -> str:
    """Without a family, the bodies go by reward."""
    designs, column = material.designs_of(task), competence(family) if family else REWARD
    material.declarations.require_uniform(designs, column, *([REWARD] if designs[REWARD].notna().any() else []))
    shown = evenly_by(designs.dropna(subset=column), column, _GALLERY_SIZE)
    require_count(len(shown), 1, "design with a score")
    down, pitch = math.ceil(len(shown) / _GALLERY_ACROSS), 1.3
    figure.set_figheight(0.25 + 1.05 * down)
    axes = figure.add_subplot()
    for place, (_, row) in enumerate(shown.iterrows()):
        line, slot = divmod(place, _GALLERY_ACROSS)
        picture = body_picture(body_of(row))
        width, height = 0.9 * np.divide(picture.size, max(picture.size))
        middle, foot = slot + 0.5, -line * pitch - 0.9
        extent = (middle - width / 2, middle + width / 2, foot, foot + height)
        axes.imshow(np.asarray(picture), extent=extent)
        axes.text(middle, foot, number(row[column]), ha="center", va="top", weight="bold")
        if family and pd.notna(row[REWARD]):
            axes.text(middle, foot - 0.16, f"({number(row[REWARD])})", ha="center", va="top", color=GREY)
    axes.set(xlim=(0, _GALLERY_ACROSS), ylim=(-down * pitch, 0), title=short(task, 40))
    axes.set_axis_off()
    legend_below(figure, voxel_entries())
    if not family:
        return "Bodies from the highest to the lowest task reward, evenly spaced in rank. Under each stands its reward."
    return (
        f"Bodies from the most to the least competent, evenly spaced in rank. Under each stands its {family} "
        "competence, a mean over restarts, and in brackets its task reward if it has one."
    )


def _best_in_motion(figure: Figure, task: str, family: str | None, material: Material) -> str:
    rows = material.rows_of(task)
    column = competence(family) if family and rows[REWARD].isna().all() else REWARD
    if column not in rows or (scored := rows.dropna(subset=column)).empty:
        raise Unsupported("no design has a score")
    reward_only = scored[scored["selection"] == REWARD_ONLY]
    row = scored.loc[(reward_only if len(reward_only) else scored)[column].idxmax()]
    if family and column != REWARD:
        row = scored.loc[Ranking.by(Competence(family, None), scored).order[0]]
    for kind in CONTROLLER_NAMES:
        if (rollout := material.replay(row, kind)) is not None:
            label = f"{short(task, 20)}: {short(row['design'], 14)}, {CONTROLLER_NAMES[kind]}"
            film_strips(figure, {label: rollout})
            legend_below(figure, voxel_entries())
            which = "design with the highest reward" if column == REWARD else "most competent design"
            among = " in the reward-only searches" if 0 < len(reward_only) < len(scored) else ""
            return f"The {which}{among}. Actuators darken as they contract and pale as they stretch."
    raise Unsupported("no controller is stored for the best design")


TOPIC = Topic(
    about=Findings,
    chapter="The designs",
    place=10,
    sections=_sections,
    exhibits=_exhibits,
    headlines={35: _reward_headline, 40: _headline},
    terms=[Term("ceiling", r"ceiling", "The most that a task pays. Reward cannot tell apart the bodies that earn it.")],
)
