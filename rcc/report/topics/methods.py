"""Methods: how the searches ran, and in which worlds. It is made from the record, and from nothing else.

It is plain text. Where the record is silent, a sentence in square brackets asks the author to fill it in.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rcc.analysis.findings import Findings
from rcc.io.study_record import SearchSettings
from rcc.report.document import METHODS, Exhibits
from rcc.report.pictures.canvas import INK, plate, short
from rcc.report.topic import Material, Topic
from rcc.report.writing import counted, designs_and_bodies, grouped, listed, number, span
from rcc.search.objectives import OBJECTIVES
from rcc.search.rules import child_count
from rcc.table import ALGORITHM, AXES, REWARD_FLOOR, SEARCH, declaration_column
from rcc.tasks.drawing import SKY, voxel_colour
from rcc.tasks.task import Task, built_in_tasks
from rcc.values.declarations import CompetenceDeclaration, EnvironmentDeclaration, TrainingDeclaration
from rcc.version import __version__

_GRIDS_NAMED = 3
_LONGEST_DRAWING = 200
_ALGORITHMS = {
    "": "a genetic algorithm, which in each generation keeps the better half of its population and fills it up with "
    "mutants of those",
    "lines": "a line of descent from each of the best twelfth of generation 0; the lines take two turns each to "
    "breed a generation, from their best design and their latest generation's best, and after each round the worse "
    "half of them end, and the rest get one turn more",
    "random": "random search, which draws every body anew",
    "map-elites": "MAP-Elites, which keeps the best design in each cell of a map and mutates those",
}
_MUTATING = ("", "lines", "map-elites")
_HOW_SELECTED = {
    "weighted": ", with the weight that gives both the same standard deviation over the designs so far",
    "nsga2": ", taking competence from the first restart alone",
}


def _paragraphs(findings: Findings, material: Material) -> list[str]:
    rows, known = material.rows, material.setup.settings
    designs, searches = designs_and_bodies(len(rows), findings.bodies), counted(rows.groupby(SEARCH).ngroups, "search")
    arms = {str(arm): ours for arm, ours in rows.groupby("arm")}
    settings = {arm: [known.get(search) for search, _ in ours.groupby(SEARCH)] for arm, ours in arms.items()}  # type: ignore[arg-type]
    what = [f"We analysed {designs} from {searches} with rcc {__version__}."]
    what += [_arm_sentence(arm, ours, settings[arm][0]) for arm, ours in arms.items()]
    ways = [(arm, text) for arm, ours in arms.items() for text in _ways_of_searching(ours, settings[arm])]
    how = []
    for subject, texts in _by_text((text, _arms(names, len(arms))) for text, names in _by_text(ways).items()).items():
        # Sentences on the same arms stand together, so only the first must name them.
        said = [texts[0], *(text.removeprefix("In {}, ") for text in texts[1:])]
        how += [text[0].upper() + text[1:] for text in (each.format(subject) for each in said)]
    if any(_algorithms(ours) & set(_ALGORITHMS) for ours in arms.values()):
        how.append(
            "A cell is drawn as empty, rigid, soft, or a horizontal or vertical actuator, with weights 3:1:1:1:1, and "
            "a body must be connected, have an actuator and be new to its search."
        )
        firsts = rows[rows["generation"] == 0].groupby(SEARCH)["body"].agg(frozenset).groupby(level=["task", "seed"])
        if firsts.size().max() > firsts.nunique().max() == 1:
            how.append("Generation 0 depends on the seed and not on the arm.")
    return [" ".join(each) for each in (what, how, list(_world_sentences(material))) if each]


def _by_text(named: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """So that what several have in common is said once."""
    return grouped((text, name) for name, text in dict.fromkeys(named))


def _arms(names: list[str], of: int) -> str:
    if len(names) == of:
        return "every arm" if of > 1 else "the arm"
    return f"the {'arms' if names[1:] else 'arm'} {listed(map(repr, names))}"


def _arm_sentence(arm: str, rows: pd.DataFrame, settings: SearchSettings | None) -> str:
    seeds = ((str(task), _seeds(ours["seed"])) for task, ours in rows.groupby("task"))
    text = f"The arm '{arm}' ran {listed(f'on {listed(tasks)} at {at}' for at, tasks in _by_text(seeds).items())}"
    selection, *others = set(rows["selection"])
    if others or selection not in OBJECTIVES or _algorithms(rows) == {"random"}:
        return f"{text}."
    rule = OBJECTIVES[selection].selects_on
    if families := sorted(set(rows["selected_on"]) - {""}):
        rule = rule.replace("competence", f"competence under the family {listed(families)}")
    text += f", and selected on {rule}{_HOW_SELECTED.get(selection, '') if _algorithms(rows) else ''}."
    if floors := _floors(rows):
        percentile = settings.floor_percentile if settings else None
        origin = "" if percentile is None else f"the {_ordinal(percentile)} percentile of reward in the last half of "
        origin += origin and "the generations of the reward-only search at the same seed: "
        text += f" Its floor was {origin}{floors}."
    return text


def _seeds(seeds: Iterable[int]) -> str:
    first, *later = sorted(set(seeds))
    if len(later) > 2 and later[-1] - first == len(later):
        return f"seeds {first} to {later[-1]}"
    return f"seeds {listed([first, *later])}" if later else f"seed {first}"


def _floors(rows: pd.DataFrame) -> str:
    floors = rows.groupby(["task", "seed"])[REWARD_FLOOR].first().dropna() if REWARD_FLOOR in rows else pd.Series([])
    if floors.nunique() < 2:
        return "".join(number(floor, 3) for floor in floors.unique())
    is_one_task = rows["task"].nunique() == 1
    return listed(
        f"{number(floor, 3)} at seed {seed}" + ("" if is_one_task else f" on {task}")
        for (task, seed), floor in floors.items()
    )


def _ordinal(value: float) -> str:
    endings = {} if 10 < value < 20 else {1.0: "st", 2.0: "nd", 3.0: "rd"}
    return f"{value:g}{endings.get(value % 10, 'th')}"


def _algorithms(rows: pd.DataFrame) -> set[str]:
    """Those that rcc ran. Only such a search has an algorithm or parents; of any other, the table does not say."""
    is_bred = "parent" in rows and bool((rows["parent"] != "").any())
    return {name for name in rows.get(ALGORITHM, {""}) if name or is_bred}


def _ways_of_searching(rows: pd.DataFrame, settings: list[SearchSettings | None]) -> Iterator[str]:
    """Sentences about one arm, each with {} in place of its name."""
    algorithms = _algorithms(rows)
    for name in sorted(algorithms):
        yield f"{{}} used {_ALGORITHMS.get(name) or _escaped(f'the searcher {name}')}."
        if name not in _ALGORITHMS:
            yield _escaped(f"[{name} is not a built-in algorithm: describe it here.]")
    if not algorithms and rows["generation"].max() > 0:
        yield "[The table does not say how {} proposed bodies: describe it here.]"
    searches = rows.assign(is_first=rows["generation"] == 0).groupby(SEARCH)
    firsts, lasts = searches["is_first"].sum(), searches["generation"].max().fillna(0).astype(int)
    grids = sorted({f"{body.count('/') + 1} x {len(body.partition('/')[0])}" for body in rows["body"]})
    text = f"In {{}}, a search holds {span(searches.size(), '{:,}'.format)} designs, on grids of "
    text += listed(grids) if len(grids) <= _GRIDS_NAMED else "several sizes"
    if lasts.any():
        text += f"; {span(firsts, str)} are in generation 0, and the last generation is {span(lasts, str)}"
    yield f"{text}."
    if axes := sorted(set(rows.get(AXES, ())) - {""}):
        yield f"In {{}}, the map's axes, as name:range:cells, are {_escaped(listed(axes))}."
    for known in settings:
        if known:
            yield from _settings_sentences(known, algorithms)
        elif algorithms & set(_MUTATING):
            yield (
                "[The table came without the file NAME.study.json that `rcc export` writes beside it. So for {}, state "
                "here the population, the mutation rate, and any stages or total of steps.]"
            )
    if "lines" in algorithms:
        yield "In {}, half of the mutations instead change one cell, and a quarter fill a block of up to 2 x 2 cells."
        yield "In a symmetric body, half of those change the mirror image too."


def _settings_sentences(known: SearchSettings, algorithms: set[str]) -> Iterator[str]:
    if algorithms & set(_ALGORITHMS):
        children = counted(child_count(known.population), "new design")
        yield f"In {{}}, the population is {known.population:,}, and each later generation has {children}."
    if known.total_steps:
        yield (
            f"In {{}}, a search ends before it passes {known.total_steps:,} simulator steps, counting every training "
            "and every episode that steers it."
        )
    if known.first_bodies == "regular":
        yield "In {}, new bodies are not drawn cell by cell, but made of a few bars, and often mirrored."
    if known.child_steps:
        yield f"In {{}}, a child is trained for {counted(known.child_steps, 'step')} from its parent's controller."
    for schedule, when in ((known.stages, "generation 0"), (known.child_stages, "each later generation")):
        if stages := [map(int, stage.split("x")) for stage in schedule.split(",") if stage]:
            further = ", and then ".join(f"the best {places} for {steps:,} more steps" for places, steps in stages)
            yield f"In {when}, {{}} then trained {further}."
    if algorithms & set(_MUTATING):
        yield f"In {{}}, a mutation draws each cell again with chance {known.mutation_rate:g}."


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _environments(material: Material) -> set[EnvironmentDeclaration]:
    """Those in which rcc computed a score of the table."""
    used = set(material.rows.filter(like=declaration_column("")).to_numpy().ravel())
    declared = (each for name, each in material.table.declarations.items() if name in used)
    return {each.environment for each in declared if isinstance(each, CompetenceDeclaration | TrainingDeclaration)}


def _world_sentences(material: Material) -> Iterator[str]:
    environments = sorted(_environments(material), key=str)
    if not environments:
        return
    simulators = listed(sorted({each.simulator for each in environments}))
    yield f"rcc computed the scores. Its engine reproduces the simulation of {simulators} to the bit."
    for text, tasks in _by_text((each.task, _episode(each)) for each in environments).items():
        yield f"On {listed(tasks)}, {text}."
    for name, code in dict.fromkeys((each.task, each.task_code) for each in environments if each.task_code):
        yield f"The task {name} is not one of EvoGym's; its world and code have the id {code}."
        task = material.setup.own_tasks.get(code)
        yield _own_task(task) if task else "[Describe its world, senses, reward and end here.]"


def _episode(environment: EnvironmentDeclaration) -> str:
    physics = str(environment.physics)
    text = f"an episode lasts at most {environment.horizon:,} steps, under "
    text += physics if "=" not in physics else f"the changed constants {physics}"
    if environment.episodes:
        text += f", and a return is the mean of {counted(len(environment.episodes), 'seeded episode')}"
    if environment.choosing:
        text += f", after controllers were chosen on {counted(len(environment.choosing), 'other episode')}"
    if environment.allow_breaches:
        text += ", and an episode in which a point sinks into another object earns what EvoGym gives for it"
    return text


def _own_task(task: Task) -> str:
    parts = [
        f"'{part['name']}', with its bottom left corner at {tuple(part['corner'])}"
        + (f" and the rows {part['drawing']}" if len(part["drawing"]) <= _LONGEST_DRAWING else "")
        for part in task.world.content()
    ]
    text = f"The robot starts at {task.start}, in voxels from the left and from the ground."
    if parts:
        text += (
            f" The world holds {'; '.join(parts)} (rows go from the top; F is a fixed voxel, R a rigid one, S a soft "
            "one and a dot an empty cell, a number repeats the letter after it, and *n repeats a row)."
        )
    settings = [
        f"{name} {' + '.join(map(str, value)) if isinstance(value, tuple) else value}"
        for name, value in vars(task).items()
        if name not in ("name", "description", "world", "start", "horizon", "_reference")
        and isinstance(value, tuple | str | float | int)
    ]
    stated = f", with the settings {', '.join(settings)}" if settings else ""
    if alike := [name for name, each in built_in_tasks().items() if type(each) is type(task)]:
        lender = max(alike, key=lambda name: _settings_shared(task, built_in_tasks()[name]))
        return f"{text} It is rewarded and ended by the rules of {lender}{stated}."
    return f"{text} [Its rules are those of the class {type(task).__name__}{stated}: describe them here.]"


def _settings_shared(task: Task, other: Task) -> int:
    return sum(getattr(other, name, None) == value for name, value in vars(task).items())


def _exhibits(_: Findings, material: Material) -> Exhibits:
    tasks = {f"{task.name} {code}": task for code, task in material.setup.own_tasks.items() if task.world.objects}
    return {"The world": {name: plate(_draw_world, task) for name, task in tasks.items()}} if tasks else {}


def _draw_world(figure: Figure, task: Task) -> str:
    width, height = np.vstack([task.start, *(part.cells for part in task.world.objects)]).max(axis=0) + 2
    pixels = np.full((height, width, 3), SKY, np.uint8)
    for part in task.world.objects:
        columns, heights = part.cells.T
        pixels[heights, columns] = [voxel_colour(kind) for kind in part.grid[part.grid > 0].tolist()]
    figure.set_figheight(0.9 + min(2.9 * height / width, 3))
    axes = figure.add_subplot()
    axes.imshow(pixels, origin="lower", extent=(0, width, 0, height), interpolation="nearest")
    axes.plot(*task.start, "o", mec=INK, mfc="white", ms=4)
    axes.set(title=short(task.name, 40), xlabel="voxels")
    return "A world of this study's own. The white dot marks the bottom left corner of the robot's grid at the start."


TOPIC = Topic(about=Findings, chapter=METHODS, place=1000, paragraphs=_paragraphs, exhibits=_exhibits)
