"""A methods paragraph, made from the table's declarations and from nothing else."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import pandas as pd

from rcc.analysis.findings import Findings
from rcc.analysis.table import measured_families
from rcc.report.document import METHODS
from rcc.report.topic import Material, Topic
from rcc.report.writing import counted, designs_and_bodies, exact_percent, listed, span
from rcc.search.objectives import OBJECTIVES
from rcc.table import ALGORITHM, AXES, RETRAINED, REWARD, SEARCH, DesignTable, competence, declaration_column, fresh
from rcc.values.declarations import CompetenceDeclaration, Declaration, EnvironmentDeclaration, TrainingDeclaration
from rcc.version import __version__

_SAMPLERS = {"random": "random search", "tpe": "TPE", "cmaes": "CMA-ES", "qmc": "quasi-random search"}
_GRIDS_NAMED = 3
_ALGORITHMS = {"": "a genetic algorithm", "random": "random search", "map-elites": "MAP-Elites"}


def _paragraphs(findings: Findings, material: Material) -> list[str]:
    """Plain text. Where a score is not declared, a sentence in square brackets asks the author to describe it."""
    table, rows, family = material.table, material.rows, findings.family
    sentences = partial(_sentences, rows, table)
    designs = designs_and_bodies(len(rows), findings.bodies)
    text = [f"We analysed {designs} from {counted(rows.groupby(SEARCH).ngroups, 'search')} with rcc {__version__}."]
    text += [_arm_sentence(str(arm), ours) for arm, ours in rows.groupby("arm")]
    text += _environment_sentences(rows, table)
    text += sentences(REWARD, "Task reward", _training)
    text += sentences(competence(family), f"Competence under the open-loop family {family}", _measurement)
    for other in measured_families(rows):
        if other != family:
            text += sentences(competence(other), f"Competence under the family {other}", _measurement)
    text += sentences(fresh(family), f"{family} competence at fresh restarts", _trials)
    text += sentences(RETRAINED, "Task reward on retraining", _training)
    if rows[REWARD].count():
        text.append(
            f"A search's band holds its designs within {exact_percent(findings.thresholds.band)} of the best task "
            + ("reward; for paired arms, that of the reward-only search." if findings.experiments else "reward.")
        )
    text.append(
        f"Tests are at the {findings.thresholds.significance:g} level and take the search as the unit, "
        "except where they are marked as design-level."
    )
    return [" ".join(text)]


def _arm_sentence(arm: str, rows: pd.DataFrame) -> str:
    sizes, seeds = rows.groupby(SEARCH).size(), sorted(set(rows["seed"]))
    text = (
        f"The arm '{arm}' has {counted(len(sizes), 'search')} of {span(sizes, lambda size: f'{size:,}')} designs, "
        f"on {listed(sorted(set(rows['task'])))}, at {'seeds' if seeds[1:] else 'seed'} {listed(seeds)}"
    )
    selections = set(rows["selection"])
    # Only a search that rcc ran has a recipe or a parent; of any other, the table does not say how it went.
    if len(selections) == 1 and (objective := OBJECTIVES.get(selections.pop())):
        algorithms = set(rows[ALGORITHM]) if ALGORITHM in rows else {""}
        is_bred = "parent" in rows and bool((rows["parent"] != "").any())
        names = [_ALGORITHMS.get(name, name) for name in sorted(algorithms) if name or is_bred]
        text += f"; it used {listed(names)}" if names else ""
        text += "" if algorithms == {"random"} else f"{', and' if names else '; it'} selected on {objective.selects_on}"
    return f"{text}. {_size_sentence(rows)}"


def _size_sentence(rows: pd.DataFrame) -> str:
    searches = rows.assign(is_first=rows["generation"] == 0).groupby(SEARCH)
    firsts, lasts = searches["is_first"].sum(), searches["generation"].max().fillna(0).astype(int)
    grids = sorted({f"{body.count('/') + 1} x {len(body.partition('/')[0])}" for body in rows["body"]})
    text = f"Its grids are {listed(grids)}" if len(grids) <= _GRIDS_NAMED else "Its grids differ in size"
    if lasts.any():
        text += f"; generation 0 holds {span(firsts, str)} designs, and the last is generation {span(lasts, str)}"
    if axes := sorted(set(rows.get(AXES, ())) - {""}):
        text += f"; the elite map's axes, as name:range:cells, are {listed(axes)}"
    return f"{text}."


def _environment_sentences(rows: pd.DataFrame, table: DesignTable) -> list[str]:
    used = set(rows.filter(like=declaration_column("")).to_numpy().ravel())
    tasks = defaultdict(set)
    for name, each in table.declarations.items():
        if name in used and isinstance(each, CompetenceDeclaration | TrainingDeclaration):
            tasks[_environment(each.environment)].add(each.environment.task)
    return [f"On {listed(sorted(names))}, {text}." for text, names in sorted(tasks.items())]


def _environment(environment: EnvironmentDeclaration) -> str:
    physics = str(environment.physics)
    text = f"an episode lasts at most {environment.horizon:,} steps, in the simulation of {environment.simulator} with "
    text += physics if "=" not in physics else f"the changed constants {physics}"
    if environment.episodes:
        text += f", and a return is the mean of {counted(len(environment.episodes), 'seeded episode')}"
    if environment.choosing:
        text += f", after gaits and checkpoints were chosen on {counted(len(environment.choosing), 'other episode')}"
    if environment.allow_breaches:
        text += ", and an episode in which a point sinks into another object earns what EvoGym gives for it"
    return text


def _sentences(
    rows: pd.DataFrame, table: DesignTable, column: str, subject: str, describe: Callable[[Declaration], str]
) -> list[str]:
    """One for each way in which the column's scores were made, naming the arms if there are several ways."""
    if column not in rows or (scored := rows.dropna(subset=column)).empty:
        return []
    ids = scored.get(declaration_column(column), pd.Series("", index=scored.index))
    described = {name: describe(table.declarations[name]) for name in set(ids) & set(table.declarations)}
    ways, sentences = scored.groupby(ids.map(described).fillna("")), []
    for way, ours in ways:
        who = "" if len(ours) == len(rows) else f", for {len(ours):,} of the designs"
        if ways.ngroups > 1:
            who += f" (in {listed(sorted(set(ours['arm'])))} on {listed(sorted(set(ours['task'])))})"
        who += "," if who else ""
        sentences.append(f"{subject}{who} {way}." if way else f"[{subject}{who} is not declared: describe it here.]")
    return sentences


def _training(declaration: Declaration) -> str:
    if not isinstance(declaration, TrainingDeclaration):
        return ""
    settings = dict(declaration.ppo)
    hidden, checkpoints, own = settings.pop("hidden"), settings.pop("checkpoints", None), settings.pop("own", {})
    network = f"hidden layers of {listed(hidden)} units" if hidden else "a linear policy"
    details = ", ".join(_setting(name, value) for name, value in (settings | own).items())
    among = f" among up to {checkpoints} evenly spaced checkpoints" if checkpoints else ""
    return (
        f"is the best deterministic return{among} of PPO, trained for {declaration.steps:,} steps with rcc's "
        f"'{declaration.recipe}' recipe ({network}{'; ' if details else ''}{details})"
    )


def _setting(name: str, value: object) -> str:
    words = name.replace("_", " ")
    return f"{words} {value}" if not isinstance(value, bool) else f"{words}: {'yes' if value else 'no'}"


def _trials(declaration: Declaration) -> str:
    if not isinstance(declaration, CompetenceDeclaration):
        return ""
    return (
        f"is the mean, over {counted(len(declaration.restarts), 'restart')} (numbered {listed(declaration.restarts)}), "
        f"of the best return in {counted(declaration.budget, 'trial')} of "
        f"{_SAMPLERS.get(declaration.sampler, declaration.sampler)} (seed {declaration.seed})"
    )


def _measurement(declaration: Declaration) -> str:
    if not isinstance(declaration, CompetenceDeclaration):
        return ""
    family = declaration.family
    bounds = [f"{name} in [{low:.3g}, {high:.3g}]" for name, low, high in family.bounds]
    return (
        f"{_trials(declaration)}; the family has {listed(bounds) if bounds else 'no parameters'}, and drives lengths "
        f"around {family.centre:g} with amplitude {family.amplitude:g}, at {family.dt:g} of drive time a step"
    )


TOPIC = Topic(about=Findings, chapter=METHODS, place=1000, paragraphs=_paragraphs)
