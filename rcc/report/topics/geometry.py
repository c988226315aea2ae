"""Whether a body's shape predicts its competence."""

from rcc.analysis.findings import Findings
from rcc.report.document import Section
from rcc.report.sections import SectionWriter
from rcc.report.topic import Topic
from rcc.report.writing import percent, signed
from rcc.table import REWARD, competence


def _sections(findings: Findings) -> list[Section]:
    writer = SectionWriter(
        "Geometry",
        "Could competence be read off a body's shape, with no simulation? Two models, ridge regression and a random "
        "forest, try to predict it from nine features, such as how compact the body is and where its actuators lie. "
        "R² is the share of variance that they predict.",
    )
    for task in findings.tasks:
        found = task.geometry
        if not writer.has(found, "prediction from geometry", on=task.task):
            continue
        best = max(found.ridge, found.forest)
        subject = f"{findings.family} competence no better than the mean does"
        if best > 0:
            subject = f"at best {percent(best)} of the variance of {findings.family} competence"
        writer.say(
            f"{task.task}: in searches that the model has not seen, "
            f"nine geometric features predict {subject} "
            f"(R² = {signed(found.ridge)} by ridge, {signed(found.forest)} by random forest)."
        )
        row = writer.row("Cross-validated R²", task=task.task, bodies=found.designs, folds=found.folds)
        row["ridge"] = signed(found.ridge)
        row["forest"] = signed(found.forest)
        row["ridge with reward"] = signed(found.ridge_with_reward)
        row["forest with reward"] = signed(found.forest_with_reward)
    writer.note("Folds hold whole searches, and paired searches stay together. Below zero is worse than the mean.")
    return [writer.finish(findings.declarations, [REWARD, competence(findings.family)])]


TOPIC = Topic(
    about=Findings,
    applies=lambda findings: findings.has_competence,
    chapter="Does shape predict competence?",
    place=80,
    sections=_sections,
)
