"""What a report could not compute, and the commands that would supply it."""

from collections.abc import Collection, Mapping

from rcc.analysis.endpoints import Endpoint
from rcc.analysis.findings import Findings
from rcc.analysis.results import NotComputable
from rcc.analysis.screening import Screening
from rcc.analysis.stress import StressSummary
from rcc.analysis.validity import Validity
from rcc.basics import shell
from rcc.options.derived import command_line

_TRAIN = "train-best"


def missing_from(findings: Findings, validity: Validity | None, stress: StressSummary | None) -> dict[str, str]:
    """By subject, in the order in which to run them: the commands, without `rcc` and the choice of designs."""
    if not findings.has_competence:
        return {}
    is_declared = any(findings.declarations.values())
    experiments = [each for each in findings.experiments if isinstance(each.endpoint, Endpoint)]
    choices = findings.screening.choices if isinstance(findings.screening, Screening) else []
    arms_lack_fresh = any(not each.remeasured for each in experiments)
    picks_lack_fresh = any(isinstance(choice.fresh_gain, NotComputable) for choice in choices)
    lacks_retraining = any(isinstance(each.retraining, NotComputable) for each in experiments)
    is_unmeasured = any(task.measured == 0 for task in findings.tasks)
    candidates = [
        (is_unmeasured, f"{findings.family} competence", "measure"),
        (any(task.without_reward == task.designs for task in findings.tasks), "task rewards", _TRAIN),
        (validity is None, "checks of the score", "validate"),
        (stress is None, "gaits under stress", "stress"),
        (is_declared and arms_lack_fresh, "the comparison of arms at fresh restarts", "analyze"),
        (is_declared and picks_lack_fresh, "some picks' gains at fresh restarts", "analyze"),
        (is_declared and lacks_retraining, "the arms' best designs, trained twice as long", "analyze --retrain"),
    ]
    return {subject: command for is_missing, subject, command in candidates if is_missing}


def commands_for(missing: Collection[str], options: Mapping[str, str], title: str) -> str:
    """One line for a shell, whose last `analyze` takes the results into the report. `options` choose its designs."""
    commands = [each for each in missing if not each.startswith("analyze")]
    commands.append(max(set(missing) - set(commands), key=len, default="analyze"))
    lines, options = [], dict(options)
    if _TRAIN in commands and "table" in options:  # rewards are stored on an experiment's designs
        options["experiment"] = title
        lines.append(command_line("import", {"experiment": title}, options.pop("table")))
    for command in commands:
        own = {name: value for name, value in options.items() if (command, name) != (_TRAIN, "family")}
        name, *flags = command.split()
        lines.append(command_line(name, own, *flags))
    return shell.in_turn(map(shell.pasteable, lines)) if missing else ""
