"""Methods, continued: how the scores were made, by their declarations, and how they were judged."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import pandas as pd

from rcc.analysis.findings import Findings
from rcc.analysis.table import measured_families
from rcc.competence.families import FAMILIES
from rcc.report.document import METHODS, Term
from rcc.report.topic import Material, Topic
from rcc.report.writing import counted, exact_percent, listed
from rcc.table import ARITHMETIC, RETRAINED, REWARD, competence, declaration_column, detail_column, fresh
from rcc.values.declarations import GIVEN, CompetenceDeclaration, Declaration, FamilyDeclaration, TrainingDeclaration

_SAMPLERS = {
    "random": "random search",
    "tpe": "the tree-structured Parzen estimator",
    "cmaes": "the evolution strategy CMA-ES",
    "qmc": "quasi-random search",
    "refine": "random search in turn with small steps from the best gaits so far",
}


def _paragraphs(findings: Findings, material: Material) -> list[str]:
    parts = (_rewards(material), _competence(findings.family, material), _judging(findings, material))
    return [text for text in map(" ".join, parts) if text]


def _ways(
    material: Material, column: str, describe: Callable[[Declaration], str]
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each way in which the column's scores were made, whose they are, and their rows. An undeclared way is empty."""
    rows, declarations = material.rows, material.table.declarations
    if column not in rows or (scored := rows.dropna(subset=column)).empty:
        return
    ids = scored.get(declaration_column(column), pd.Series("", index=scored.index))
    described = {name: describe(declarations[name]) for name in set(ids) & set(declarations)}
    ways = scored.groupby(ids.map(described).fillna(""))
    for way, ours in ways:
        whose = "" if len(ours) == len(rows) else f"for {len(ours):,} of the designs"
        if ways.ngroups > 1:
            whose += f" (in {listed(map(repr, sorted(set(ours['arm']))))} on {listed(sorted(set(ours['task'])))})"
        yield str(way), whose, ours


def _sentences(material: Material, column: str, subject: str, describe: Callable[[Declaration], str]) -> Iterator[str]:
    for way, whose, _ in _ways(material, column, describe):
        yield _sentence(f"{subject}, {whose}," if whose else subject, way)


def _sentence(subject: str, way: str) -> str:
    return f"{subject} {way}." if way else f"[{subject} is not declared: describe it here.]"


def _rewards(material: Material) -> Iterator[str]:
    for way, whose, ours in _ways(material, REWARD, _training):
        subject = f"Task reward, {whose}," if whose else "Task reward"
        if not way and set(ours.get("recipe", ())) == {GIVEN}:
            yield f"{subject} was found by the authors' own program, and given to rcc. [Describe that training here.]"
        else:
            yield _sentence(subject, way)
    yield from _sentences(material, RETRAINED, "Task reward on retraining", _training)
    trained = [ours for way, _, ours in _ways(material, REWARD, _training) if way]
    if trained:
        yield "A training's seed comes from its search's seed and its body."
        yield from _trainers_and_heirs(pd.concat(trained), material)
    arithmetic = detail_column(ARITHMETIC, REWARD)
    if local := sum(int((ours[arithmetic] == "").sum()) if arithmetic in ours else len(ours) for ours in trained):
        yield f"For {counted(local, 'design')}, the training depended on the processor, and does not repeat to the bit."


def _trainers_and_heirs(rows: pd.DataFrame, material: Material) -> Iterator[str]:
    declared = [material.table.declarations[name] for name in rows[declaration_column(REWARD)]]
    trainings = [each for each in declared if isinstance(each, TrainingDeclaration)]
    for name in sorted({each.trainer for each in trainings if each.trainer_code}):
        yield f"[The trainer {name} is code of your own: describe it here.]"
    if len(heirs := rows[[each.is_inherited for each in trainings]]):
        lengths = sorted({each.steps for each in trainings if each.is_inherited})
        yield (
            f"In {listed(map(repr, sorted(set(heirs['arm']))))}, {counted(len(heirs), 'design')} inherited: a child's "
            "training started from its parent's controller, carried over by place in the grid, or a later stage from "
            f"the body's own. The last training of such a design ran for {' or '.join(map('{:,}'.format, lengths))} "
            "steps, and its reward rests on its ancestors' steps too. Every other training started from nothing."
        )


def _training(declaration: Declaration) -> str:
    if not isinstance(declaration, TrainingDeclaration):
        return ""
    steps = declaration.founder.steps  # those of heirs have a sentence of their own
    if declaration.trainer:
        trainer = f"the trainer {declaration.trainer} (code {declaration.trainer_code})"
        if not declaration.trainer_code:
            trainer = "rcc's evolution strategy (augmented random search on a linear policy)"
        return f"is the best return among the checkpoints of {trainer}, run for {counted(steps, 'step')}"
    settings = dict(declaration.ppo)
    hidden, checkpoints, own = settings.pop("hidden"), settings.pop("checkpoints", None), settings.pop("own", {})
    network = f"hidden layers of {listed(hidden)} units" if hidden else "a linear policy"
    details = ", ".join(_setting(name, value) for name, value in (settings | own).items())
    among = f" among up to {checkpoints} evenly spaced checkpoints" if checkpoints else ""
    return (
        f"is the best deterministic return{among} of PPO, trained for {steps:,} steps with rcc's "
        f"'{declaration.recipe}' recipe ({network}{'; ' if details else ''}{details})"
    )


def _setting(name: str, value: object) -> str:
    words = name.replace("_", " ")
    return f"{words} {value}" if not isinstance(value, bool) else f"{words}: {'yes' if value else 'no'}"


def _competence(judged: str, material: Material) -> Iterator[str]:
    """What the families have in common is said once."""
    names = sorted(measured_families(material.rows), key=lambda name: name != judged)
    by_way, families = defaultdict[str, list[str]](list), dict[FamilyDeclaration, None]()
    for name in names:
        for way, whose, ours in _ways(material, competence(name), _trials):
            by_way[way].append(f"{name} ({whose})" if whose else name)
            for each in map(material.table.declarations.get, ours[declaration_column(competence(name))] if way else ()):
                if isinstance(each, CompetenceDeclaration):
                    families[each.family] = None
    for way, which in by_way.items():
        yield _sentence(f"Competence under the open-loop {'families' if which[1:] else 'family'} {listed(which)}", way)
    yield from _sentences(material, fresh(judged), f"{judged} competence at fresh restarts", _trials)
    if names[1:]:
        yield f"Unless another family is named, the results are under {judged}."
    if families:
        yield from _family_sentences(list(families))


def _trials(declaration: Declaration) -> str:
    if not isinstance(declaration, CompetenceDeclaration):
        return ""
    sampler = _SAMPLERS.get(declaration.sampler, declaration.sampler)
    return (
        f"is the mean, over {counted(len(declaration.restarts), 'restart')} (numbered {listed(declaration.restarts)}), "
        f"of the best return in {counted(declaration.budget, 'trial')} of {sampler} (seed {declaration.seed}"
        + (f", Optuna {declaration.optuna})" if declaration.optuna else ")")
    )


def _family_sentences(families: list[FamilyDeclaration]) -> Iterator[str]:
    built_in = [each for each in families if not each.code and each.name in FAMILIES]
    if built_in:
        formulas = defaultdict[str, list[str]](list)
        for each in built_in:
            formulas[FAMILIES[each.name].formula].append(each.name)
        yield (
            "A gait sets each actuator's length, as a share of its length at rest and clipped to [0.6, 1.6], to "
            + "; ".join(f"{formula} in {listed(dict.fromkeys(names))}" for formula, names in formulas.items())
            + ". Here x and y are the actuator's column and height, from 0 to 1 over the body"
            + (", and i is its number." if any(not FAMILIES[each.name].positional for each in built_in) else ".")
        )
    yield from (f"[{each.name} is code of your own: give its formula here.]" for each in families if each.code)
    drives, ranges = (
        defaultdict[str, list[str]](list),
        defaultdict[str, dict[str, list[str]]](lambda: defaultdict(list)),
    )
    for each in families:
        drives[f"c = {each.centre:g}, alpha = {each.amplitude:g}, and t grows by {each.dt:g} a step"].append(each.name)
        for parameter, low, high in each.bounds:
            ranges[parameter][f"[{low:.3g}, {high:.3g}]"].append(each.name)
    for drive, names in drives.items():
        yield f"In {listed(names) if len(drives) > 1 or not names[1:] else 'every family'}, {drive}."
    alike = defaultdict[str, list[str]](list)
    for parameter, found in ranges.items():
        for bounds, names in found.items():
            alike[bounds + (f" for {listed(names)}" if len(found) > 1 else "")].append(parameter)
    if alike:
        yield f"The trials draw {'; '.join(f'{listed(names)} from {bounds}' for bounds, names in alike.items())}."


def _judging(findings: Findings, material: Material) -> Iterator[str]:
    thresholds = findings.thresholds
    if findings.has_competence and material.rows[REWARD].count():
        yield (
            f"A search's band holds its designs within {exact_percent(thresholds.band)} of the best task "
            + ("reward; for paired arms, that of the reward-only search." if findings.experiments else "reward.")
        )
    yield (
        f"Tests are at the {thresholds.significance:g} level and intervals are 95%. Both take the search as the unit, "
        "except where they are marked as design-level. A score is left out if it was found to come from an episode "
        "that blew up, or, unless that was allowed, in which a point sank into another object."
    )
    if any(findings.declarations.values()):
        yield "The design table holds each body and each score's declaration, from which rcc can compute it again."


TOPIC = Topic(
    about=Findings,
    chapter=METHODS,
    place=1010,
    paragraphs=_paragraphs,
    terms=[
        Term("tpe", r"tpe", "The sampler that draws near the gaits that have done well so far."),
        Term("cmaes", r"cmaes", "The sampler that moves a cloud of gaits towards its better members."),
        Term("qmc", r"qmc", "The sampler that spreads its gaits more evenly than chance would."),
        Term(
            "refine",
            r"refine",
            "The sampler that draws gaits at random, in turn with small steps from the best so far.",
        ),
    ],
)
