"""The options of each command: the groups that it shares with others, and its own."""

from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from rcc.basics.validation import Number, Whole
from rcc.options.derived import Option
from rcc.options.groups import (
    A_FAMILY,
    FAMILIES,
    FAMILY,
    MAX_DESIGNS,
    MAX_ROLLOUTS,
    OPTUNA_SAMPLERS,
    AlgorithmChoice,
    Arm,
    Backend,
    Budget,
    Choosing,
    FromTable,
    Keys,
    NewDesigns,
    OfTask,
    Population,
    PpoSteps,
    Remeasuring,
    Replaying,
    Reporting,
    Scoring,
    Seed,
    TotalSteps,
    Training,
)
from rcc.options.kinds import Bodies, Changes, File, Place, Several, Typed, not_none

SUITES = ("score", "tasks", "script", "training", "size", "startup", "search", "store", "recipes")

_A_DESIGN = "A design's id, the start of one, or best (by its search's own selection)"
_ARGUMENT = Typed(is_argument=True)
_DryRun = Annotated[bool, Field(False, description="Only count the designs and steps, and estimate the time.")]
_Family = Annotated[Several, Field((), description=f"By default {FAMILY}, or else the commonest family. {A_FAMILY}")]
_NeededFamily = Annotated[_Family, not_none("this command needs competence; give a family, like C2, in place of none")]
_Declarations = Annotated[
    Several, Field((), description="Where the design has several gaits, tuned gaits or policies, the ids to take.")
]

# What the commands take by position.
GivenBodies = Annotated[Bodies, _ARGUMENT, Field(description="A file or folder of bodies, or the bodies themselves.")]
AnyBodies = Annotated[GivenBodies, Field(None)]
AnyTask = Annotated[
    Any, Field(None, description="The task to run bodies on, by default Walker-v0. Of designs, only this task's.")
]
StudyFile = Annotated[File, _ARGUMENT, Field(description="The study's YAML file.")]
Top = Annotated[Whole, Field(3, ge=1, description="How many designs of each search, by its own selection.")]
TunedDesign = Annotated[str, Field("best", description=f"{_A_DESIGN}.")]
DrawnDesign = Annotated[str, Field("best", description=f"{_A_DESIGN}; or pair (equal reward, unequal competence).")]
ExportPlace = Annotated[
    Place,
    Field(None, description="A .csv or .parquet table, a .zip archive, or a design's folder. By default designs.csv."),
]
ImportPlace = Annotated[Place, _ARGUMENT, Field(description="The file or folder.")]
ImportTask = Annotated[
    Any, Field(None, description="The task that the rewards are from. If the file names tasks, the one to take.")
]
SearchId = Annotated[str, _ARGUMENT, Field(description="A search's id, as `rcc status` lists it, or its start.")]
Suites = Annotated[Several, Field(SUITES[0], description=f"What to time: {', '.join(SUITES)}, or all.")]


def _unless_preset(option: Any) -> Any:
    """It has no default of its own, so that a value that is given is told from one that a preset may set."""
    usual = Option.of("", option)
    return Field(None, description=f"{usual.sentence} By default {usual.default}, or the preset's.")


class Reported(TypedDict, total=False):
    report: Annotated[bool, Field(True, description="If designs were added, put a report on the experiment in MLflow.")]


class Codesign(Arm, Reported, total=False):
    algorithm: Annotated[AlgorithmChoice, _unless_preset(AlgorithmChoice)]  # type: ignore[misc]
    population: Annotated[Population, _unless_preset(Population)]  # type: ignore[misc]
    ppo_steps: Annotated[PpoSteps, _unless_preset(PpoSteps)]  # type: ignore[misc]
    seed: Annotated[Seed, Field(description="Of the search and its trainings. Arms at one seed start alike.")]
    arm: Annotated[
        str,
        Field(None, description="The name in tables and charts. By default the selection, after any algorithm but ga."),
    ]
    dry_run: _DryRun


class Study(Reported, total=False):
    generations: Annotated[Whole, Field(None, ge=0, description="Extend every search to this many generations.")]
    total_steps: Annotated[TotalSteps, Field(description="Extend every search to this many simulator steps.")]
    searches_at_once: Annotated[
        Whole,
        Field(None, ge=1, description="How many advance side by side; by default all. With 1, whole ones come early."),
    ]
    dry_run: _DryRun


class TrainBest(Training, Backend, OfTask, total=False):
    pass


class Evaluate(NewDesigns, total=False):
    arm: Annotated[str, Field("own", description="The name of your method in tables and charts.")]
    seed: Annotated[
        Seed, Field(description="Tells repeats of the arm apart, and seeds its trainings. `analyze` pairs arms by it.")
    ]
    generation: Annotated[
        Whole, Field(0, ge=0, le=MAX_DESIGNS, description="Of these bodies. One that the arm has keeps its first.")
    ]
    selection: Annotated[
        str, Field("own", description='What your loop ranks on. With "reward", other arms are compared with it.')
    ]
    rewards: Annotated[
        Any,
        Field(None, description="A reward for each body, if you found them. rcc then trains nothing. NaN fails one."),
    ]
    steps: Annotated[
        Any,
        Field(None, description="The simulator steps that those rewards cost you: one number for all, or one each."),
    ]


class Demo(TypedDict, total=False):
    ppo_steps: Annotated[PpoSteps, Field(100_000)]
    budget: Budget


class Measure(Remeasuring, Scoring, FromTable, total=False):
    family: _NeededFamily
    keys: Keys


class Train(Training, Scoring, total=False):
    seed: Annotated[Seed, Field(description="The seed of the trainings.")]
    start: Annotated[
        Any,
        Typed("DESIGN"),
        Field(
            None,
            description="A parent whose controller each training starts from: the id of a design or body that the "
            "experiment has trained, or ID:DECLARATION for a later training of it. Python may give a training.",
        ),
    ]
    out: Annotated[Place, Field(None, description="Also write each body and its policy into a folder under this one.")]
    keys: Keys


class Validate(Remeasuring, Reporting, Replaying, total=False):
    family: _NeededFamily
    bodies: Annotated[Whole, Field(40, ge=1, description="Bodies to check for each task, across its range of reward.")]
    compare: Annotated[Several, Field(FAMILIES, description="The families to compare it with, or none.")]
    samplers: Annotated[
        Several, Field(OPTUNA_SAMPLERS, description="The samplers to compare at equal budget, or none.")
    ]
    retrained: Annotated[
        Whole, Field(0, ge=0, description="Bodies of each task to train under 3 new seeds, to see how noisy reward is.")
    ]
    remeasured: Annotated[
        Whole, Field(0, ge=0, description="Bodies of each task to measure again under other physics and another dt.")
    ]
    optuna_storage: Annotated[
        str, Typed("URL"), Field(None, description="Also keep the trials in this storage, for optuna-dashboard.")
    ]


class Verify(Choosing, Backend, Replaying, total=False):
    sample: Annotated[Whole, Field(5, ge=1, description="How many designs' scores to compute again.")]
    sample_seed: Annotated[Seed, Field(description="The seed that draws those designs.")]
    validation: Annotated[
        bool, Field(False, description="Instead, check a validation's trainings and its scores under other physics.")
    ]
    family: Annotated[Several, Field((), description="Any families of your own that the scores were made with.")]


class Analyze(Reporting, Backend, Replaying, total=False):
    family: _Family
    measure: Annotated[
        bool, Field(True, description="Measure the fresh restarts and held-out families that the top designs lack.")
    ]
    retrain: Annotated[bool, Field(False, description="Retrain the paired arms' best designs at twice the budget.")]
    paper: Annotated[
        Place, Typed("FOLDER"), Field(None, description="Also write figures, LaTeX tables and methods to this folder.")
    ]
    gain: Annotated[
        Number,
        Field(None, gt=0, description="The gain in reward or competence to count seeds for. By default a tenth."),
    ]


class Screen(Remeasuring, Training, Reporting, total=False):
    family: Annotated[
        _NeededFamily, Field(description=f"Choose by this family, or by worst rank over several. {A_FAMILY}")
    ]
    retrain: Annotated[bool, Field(False, description="Confirm each pick at twice the budget and a new seed.")]
    register: Annotated[
        str, Typed("NAME"), Field(None, description="Register the best pick as a version of this MLflow model.")
    ]


class Stress(Remeasuring, Reporting, Replaying, total=False):
    family: _NeededFamily
    design: Annotated[str, Field(None, description=f"{_A_DESIGN}, to test in place of a sample.")]
    designs: Annotated[
        Whole, Field(8, ge=1, description="Designs of each search to replay, across its range of reward.")
    ]
    retrained: Annotated[
        Whole, Field(2, ge=0, description="Designs of each search to train with smaller policies and at other budgets.")
    ]


class Tune(Choosing, Backend, total=False):
    family: _NeededFamily
    # With fewer rollouts, the search's last heat could not give each gait a driver.
    rollouts: Annotated[
        Whole,
        Field(1000, ge=72, le=MAX_ROLLOUTS, description="Rollouts for the search. Its check takes 220 more."),
    ]
    faults: Annotated[
        Changes,
        Field("", description="Changes to gain_error, action_noise, latency or clock_error, like clock_error=0.05."),
    ]
    seed: Annotated[Seed, Field(description="The seed of the search.")]
    out: Annotated[Place, Field(None, description="Also write the body and the tuned gait to this folder.")]
    declaration: Annotated[
        str, Typed("ID"), Field(None, description="The measurement to start from, where the design has several.")
    ]


class Render(Choosing, Backend, Replaying, total=False):
    family: _Family
    top: Annotated[
        Whole, Field(None, ge=1, le=100, description="Instead, draw so many of each task's best designs as one PNG.")
    ]
    out: Annotated[File, Field(None, description="The file to write. By default DESIGN.gif, or top.png.")]
    declaration: _Declarations


class Export(Choosing, Replaying, total=False):
    design: Annotated[str, Field(None, description=f"{_A_DESIGN}, to export in place of the table.")]
    family: _Family
    declaration: _Declarations


class Import(Reported, total=False):
    arm: Annotated[str, Field(None, description="Likewise, the arm. By default the file's, or imported.")]
    seed: Annotated[Seed, Field(None, description="Likewise, the seed. By default the file's, or 0.")]
    keys: Keys


class Benchmark(TypedDict, total=False):
    bodies: Annotated[Whole, Field(6, ge=1, description="Random 5 x 5 bodies to time on each task.")]
    stock_rollouts: Annotated[
        Whole, Field(4, ge=1, le=144, description="Of a score's 144 rollouts, how many to time on EvoGym.")
    ]
    ppo_steps: Annotated[PpoSteps, Field(ge=1, description="The steps of each timed training.")]
    designs: Annotated[Whole, Field(15_000, ge=120, description="Designs in the larger store.")]
    seed: Annotated[Seed, Field(description="The seed of the bodies.")]
