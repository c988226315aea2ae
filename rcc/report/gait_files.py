"""A gait as the files that someone needs to build and drive the robot, with no sensors and without rcc."""

import csv
import inspect
import io
from collections.abc import Iterable, Sequence

import numpy as np

from rcc.analysis.tuning import paired_gain
from rcc.competence.drive import actuator_positions
from rcc.competence.families import Family
from rcc.competence.gait import Formula, Gait, formula_of
from rcc.competence.measurement import Measurement
from rcc.competence.tuning import Tuning
from rcc.engine.constants import ACTION_RANGE
from rcc.report.pictures.sheets import actuator_drawing
from rcc.report.writing import counted, signed
from rcc.tasks.episodes import report_scripts
from rcc.values.body import ACTUATORS, Voxel
from rcc.values.declarations import EnvironmentDeclaration
from rcc.values.physics import Physics

TUNED = "tuned-"
"""Starts the names of a tuned gait's files."""
NAMES = ("gait.csv", "actuators.csv", "actuators.png", "gait.md")
ALL_NAMES = (*NAMES, *(TUNED + name for name in NAMES))
_LONE_VOXEL_GUARD = (
    "# EvoGym connects an object of one voxel by whatever np.empty holds, which can crash it.",
    "from types import SimpleNamespace",
    'evogym.sim.np = SimpleNamespace(**vars(np) | {"empty": np.zeros})',
)


def gait_files(result: Measurement | Tuning) -> dict[str, bytes]:
    """By name."""
    gait, prefix = result.best_gait, TUNED if isinstance(result, Tuning) else ""
    formula, actions = formula_of(gait), gait.actions()
    names = [f"a{number}" for number in range(gait.body.actuator_count)]
    timed = ([step, round(step * gait.family.dt, 12), *row] for step, row in enumerate(actions.tolist()))
    table = _actuator_table(gait, formula, names)
    title = f"Design {gait.body.id}, {result.title}"
    phases = [wave.phases for wave in formula.waves if wave.amplitude] if formula else []
    contents = (
        _csv(["step", "time", *names], timed),
        _csv(list(table), zip(*table.values(), strict=True)),
        actuator_drawing(gait.body, title, phases),
        _description(result, formula, title, prefix).encode(),
    )
    return {prefix + name: content for name, content in zip(NAMES, contents, strict=True)}


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Numbers keep every digit, since the simulation is chaotic."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue().encode()


def _actuator_table(gait: Gait, formula: Formula | None, names: list[str]) -> dict[str, list]:
    grid, actions = gait.body.grid, gait.actions()
    rows, columns = np.nonzero(np.isin(grid, ACTUATORS))
    (x, y), shortest, longest = actuator_positions(gait.body), actions.min(axis=0), actions.max(axis=0)
    kinds = [Voxel(code).name.lower() for code in grid[rows, columns].tolist()]
    table: dict[str, object] = {"actuator": names, "row": rows, "column": columns, "kind": kinds}
    if formula:
        for ending, wave in zip(("", "2"), formula.waves, strict=False):
            table |= {f"phase{ending}": wave.phases, f"amplitude{ending}": wave.amplitude}
            table[f"frequency{ending}"] = wave.frequency
        table["centre"] = formula.centre
    else:
        table |= {"phase": "", "amplitude": (longest - shortest) / 2, "frequency": ""}
        table["centre"] = (longest + shortest) / 2
    table |= {"shortest": shortest, "longest": longest, "x": x, "y": y}
    return {name: np.broadcast_to(np.asarray(cells), len(names)).tolist() for name, cells in table.items()}


def _description(result: Measurement | Tuning, formula: Formula | None, title: str, prefix: str) -> str:
    gait, (least, most) = result.best_gait, ACTION_RANGE
    paragraphs = [
        f"# {title}",
        *_returns(result),
        f"Declaration {result.declaration.id}: {result.declaration}.",
        "## The gait",
        f"An action is an actuator's target length, as a share of its length at rest, clipped to {least} to {most}. "
        f"Each is held for one control step, and the drive time is t = {gait.family.dt!r} * step. It is not "
        "calibrated to seconds, nor the simulation to any real material.",
        *(_formula_text(formula, prefix) if formula else _own_family_text(gait, prefix)),
        f"In `{prefix}actuators.csv` and `{prefix}actuators.png`, rows and columns count from 0 at the top left of the "
        "grid. The actuators are numbered in reading order, which is that of EvoGym's actions. x and y run from 0 to 1 "
        "across the body, from its bottom left.",
        "## Replay it",
        f"`{prefix}gait.csv` has a row for each step. Read it without losing digits (in pandas, with "
        '`float_precision="round_trip"`): the simulation is chaotic, so a rounded gait earns another return.',
        _code(_replay(result.declaration.environment, gait, prefix)),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _returns(result: Measurement | Tuning) -> list[str]:
    gait, environment = result.best_gait, result.declaration.environment
    played = report_scripts(gait.environment, gait.body, [gait.actions()])
    episodes = f", as the mean of {len(environment.episodes)} episodes" if environment.episodes else ""
    earned = sum(played.totals.tolist()) / len(played.totals)
    said = [f"Undisturbed on {environment.task}, this one gait earns **{earned!r}**{episodes}."]
    if played.breached.any():
        said.append("**Under this gait a point sinks into another object**, which no real robot can do.")
    if played.unstable.any():
        said.append("**The simulation blows up under this gait**, and that return holds the penalty. Do not build it.")
    if isinstance(result, Measurement):
        return [
            *said,
            f"It is the best of all the measurement's trials, and so partly luck. The design's competence is "
            f"{result.score:.3f}, the mean of the best returns of {counted(len(result.restarts), 'restart')}. "
            "`rcc tune` looks for a gait that holds up under a crude driver.",
        ]
    gain = paired_gain(result.before.driven, result.after.driven)
    return [
        *said,
        f"Under {gain.drivers} crude drivers that it was not tuned on, its mean return is {gain.after:.3f}. That of "
        f"the measurement's best gait is {gain.before:.3f}; the difference is {signed(gain.gain, 3)}, with a 95% "
        f"interval from {signed(gain.low, 3)} to {signed(gain.high, 3)}. None of these numbers is a competence score.",
    ]


def _formula_text(formula: Formula, prefix: str) -> list[str]:
    numbers = [f"{name} = {value!r}" for name, value in formula.numbers.items()]
    second = " + amplitude2 * sin(2*pi*frequency2*t + phase2)" if formula.waves[1:] else ""
    return [
        "Before clipping, actuator number i, at x and y, has this length:",
        _code([*numbers, f"length = {formula.text}"]),
        f"`{prefix}actuators.csv` has the same for each actuator, with phases in radians: "
        f"`centre + amplitude * sin(2*pi*frequency*t + phase){second}`.",
    ]


def _own_family_text(gait: Gait, prefix: str) -> list[str]:
    return [
        f"{gait.family.name} is your own family, so rcc knows no formula for it. Its `actions` was called with:",
        _code([f"params = {dict(gait.params)!r}", *_source_of(gait.family)]),
        f"`{prefix}actuators.csv` therefore gives no phase or frequency. Its centre and amplitude are the middle and "
        f"half of the range that each actuator covers in `{prefix}gait.csv`.",
    ]


def _source_of(family: Family) -> list[str]:
    try:
        return ["", inspect.getsource(type(family)).rstrip()]
    except (OSError, TypeError):  # typed at a prompt
        return []


def _replay(environment: EnvironmentDeclaration, gait: Gait, prefix: str) -> list[str]:
    """On stock EvoGym, if that has the task and the physics."""
    loading = [
        'body = np.load("body.npz")',
        f'gait = np.loadtxt("{prefix}gait.csv", delimiter=",", skiprows=1, ndmin=2)[:, 2:]',
        f"seeds = {list(environment.episodes or [0])}",
    ]
    if environment.task_code or environment.physics != Physics():
        comment = "  # your own task: put its file, its module:Name or its object here" if environment.task_code else ""
        return [
            "import numpy as np, rcc",
            *loading,
            f"task = {environment.task!r}{comment}",
            f"physics = rcc.{environment.physics!r}",
            'robot = rcc.Body(body["arr_0"], body["arr_1"])',
            "returns = [rcc.simulate(robot, task, gait, seed=seed, physics=physics).total_reward for seed in seeds]",
            "print(sum(returns) / len(seeds))",
        ]
    grids = [gait.body.grid, *(part.grid for part in gait.environment.definition.world.objects)]
    return [
        "import random",
        "import evogym.envs, gymnasium, numpy as np",
        *(_LONE_VOXEL_GUARD if any(np.count_nonzero(grid) == 1 for grid in grids) else ()),
        *loading,
        "returns = []",
        "for seed in seeds:",
        f'    env = gymnasium.make({environment.task!r}, body=body["arr_0"], connections=body["arr_1"])',
        "    random.seed(seed)",
        "    env.reset()",
        "    returns.append(0.0)",
        "    for action in gait:",
        "        _, reward, ended, truncated, _ = env.step(action.copy())",
        "        returns[-1] += reward",
        "        if ended or truncated:",
        "            break",
        "print(sum(returns) / len(seeds))",
    ]


def _code(lines: list[str]) -> str:
    return "\n".join(["```python", *lines, "```"])
