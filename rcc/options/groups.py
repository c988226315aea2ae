"""The options that several commands share. One that a function takes by position has a name of its own here."""

from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from rcc.basics.validation import Number, Whole
from rcc.options.kinds import Changes, File, OneBody, PhysicsChanges, Several, Shape, Stages, Text, Typed, one_of
from rcc.options.seeds import Seeds

ALGORITHMS = ("ga", "lines", "map-elites", "random")
BACKENDS = ("auto", "compiled", "evogym")
FAMILIES = ("C0", "C1", "C2", "C2x", "ID", "C3", "C3p")
OPTUNA_SAMPLERS = ("random", "tpe", "cmaes", "qmc")
SAMPLERS = (*OPTUNA_SAMPLERS, "refine")
TRAINERS = ("ppo", "es")
FAMILY = "C2"
HELD_OUT_FAMILIES = ("C3", "C3p")
AXES = "compactness,actuator_height"
GENERATIONS = 8
MAX_DESIGNS = 100_000
"""In one search."""
MAX_ROLLOUTS = 1_000_000
"""In one measurement or tuning."""
MAX_SEED = 2**63 - 1
"""What a table's column of whole numbers holds."""

A_FAMILY = f"One of {', '.join(FAMILIES)}, an rcc.Family, or module:Name."

Seed = Annotated[Whole, Field(0, ge=0, le=MAX_SEED)]
Robot = Annotated[OneBody, Field(description="The robot: an rcc.Body, or its grid of voxel codes.")]
GivenTask = Annotated[Any, Field(description="One of `rcc tasks`, a task's .yaml file, an rcc.Task, or module:Name.")]
Task = Annotated[GivenTask, Field("Walker-v0")]
Budget = Annotated[Whole, Field(48, ge=1, le=100_000, description="Trials in each restart (Q).")]
Restarts = Annotated[Whole, Field(3, ge=1, le=1000, description="How many restarts a score is the mean of.")]
MeasureSeed = Annotated[Seed, Field(description="The seed of the family's draws.")]
PpoSteps = Annotated[Whole, Field(600_000, ge=0, le=10**9, description="Training steps for each design.")]
TotalSteps = Annotated[
    Whole,
    Field(None, ge=1, le=10**15, description="End a search within this many simulator steps. More extends it."),
]
RecipeChoice = Annotated[Any, Field("tuned", description="PPO's settings: tuned, baseline or an rcc.Recipe.")]
TrainerChoice = Annotated[
    Any,
    Field(None, description="What trains a controller: ppo (the default), es, an rcc.Trainer, or module:Name."),
]
Population = Annotated[Whole, Field(12, ge=2, le=MAX_DESIGNS, description="Designs in a generation.")]
BodyShape = Annotated[Shape, Field("5x5", description="The rows and columns of a body.")]
Founders = Annotated[
    Whole, Field(None, ge=1, le=MAX_DESIGNS, description="Designs in generation 0. By default the population.")
]
FirstBodies = Annotated[
    str,
    one_of("kind of first bodies", ("random", "regular")),
    Field(None, description="How new bodies are drawn: random, cell by cell (the default), or regular, from bars."),
]
AlgorithmChoice = Annotated[
    Any, Field("ga", description=f"How bodies are proposed: {', '.join(ALGORITHMS)}, an rcc.Searcher, or module:Name.")
]
MutationRate = Annotated[Number, Field(0.1, gt=0, le=1, description="The chance that a cell is drawn again.")]
ExperimentName = Annotated[
    str,
    Field(
        None,
        description="The MLflow experiment. By default MLflow's current one, or else Default, until a study, the demo "
        "or an archive brings a name of its own.",
    ),
]
TrackingUri = Annotated[
    Text, Field(None, description="The store. By default MLflow's current one, or else mlflow.db in this folder.")
]
Workers = Annotated[
    Whole, Field(None, ge=1, le=512, description="How many local processes compute. By default one a core.")
]
Scheduler = Annotated[
    str, Typed("ADDRESS"), Field(None, description="A Dask cluster to use in place of local workers.")
]
OwnPhysics = Annotated[PhysicsChanges, Field(None, description="An rcc.Physics, or changes like gravity=80,mass=2.")]
Keys = Annotated[Changes, Field(None, description="Which key or column of the file holds what, like reward=score.")]


class Backend(TypedDict, total=False):
    backend: Annotated[
        str,
        one_of("backend", BACKENDS),
        Field("auto", description="The simulator: compiled, evogym, or auto, which prefers compiled."),
    ]


class Simulating(Backend, total=False):
    physics: OwnPhysics


class Scoring(Simulating, total=False):
    allow_breaches: Annotated[
        bool, Field(False, description="Give EvoGym's raw returns, even where a point sinks into the ground.")
    ]


class Sampling(TypedDict, total=False):
    """How a family is searched. Each of these is a field of `MeasuringProcedure` and of its declaration."""

    sampler: Annotated[
        str,
        one_of("sampler", SAMPLERS),
        Field("random", description=f"How the gaits to try are chosen: {', '.join(SAMPLERS)}."),
    ]


class Scored(Sampling, Scoring, total=False):
    """What `rcc.measure` takes by name alone."""


class Measuring(Sampling, total=False):
    budget: Budget
    restarts: Restarts


class AsSearched(Measuring, total=False):
    """For existing designs, where what is left out follows each design's own search."""

    seed: MeasureSeed
    physics: OwnPhysics


class Remeasuring(AsSearched, Backend, total=False):
    """How existing designs get new scores."""


class Training(TypedDict, total=False):
    ppo_steps: PpoSteps
    recipe: RecipeChoice
    ppo: Annotated[
        Changes, Field(None, description="Changes to the recipe, by Stable-Baselines3's names, like ent_coef=0.01.")
    ]
    trainer: TrainerChoice


class Replaying(TypedDict, total=False):
    trainer: Annotated[
        Any, Field(None, description="The code of your own trainer, as module:Name, if not yet named in this folder.")
    ]


class NewDesigns(Training, Measuring, Scoring, total=False):
    """How the designs of a search get their scores."""

    family: Annotated[
        Several,
        Field(
            FAMILY, description=f"Families to measure, or none for reward alone. Selection uses the first. {A_FAMILY}"
        ),
    ]
    measure_seed: MeasureSeed


class Breeding(TypedDict, total=False):
    preset: Annotated[
        str,
        one_of("preset", ("strong",)),
        Field(None, description="strong seeks the highest reward for a total of steps. It sets the options left out."),
    ]
    algorithm: AlgorithmChoice
    axes: Annotated[
        Several,
        Field(
            None,
            description="For map-elites: two of reward, competence and the geometric features, each as "
            f"name[:low:high][:cells]. By default {AXES}.",
        ),
    ]
    selection: Annotated[
        str,
        Field(
            None,
            description="What designs are ranked on: reward, competence, weighted, constrained or nsga2. By default "
            "reward, or competence if there are no training steps.",
        ),
    ]
    floor: Annotated[
        Text,
        Field(None, description="For constrained: a reward, or a percentile like p40 of the reward arm's."),
    ]
    population: Population
    founders: Founders
    first_bodies: FirstBodies
    generations: Annotated[
        Whole,
        Field(
            None,
            ge=0,
            description=f"How many follow generation 0: by default {GENERATIONS}, or all that a total of steps pays "
            "for. More extends a search.",
        ),
    ]
    total_steps: TotalSteps
    inherit: Annotated[bool, Field(None, description="Start each child's training from its parent's controller.")]
    child_steps: Annotated[
        PpoSteps, Field(None, ge=1, description="Training steps for a child that inherits. By default as for the rest.")
    ]
    stages: Annotated[
        Stages,
        Field(None, description="Train a generation's best further: 12x120000,4x240000 is the best 12, and then 4."),
    ]
    child_stages: Annotated[Stages, Field(None, description="The stages after generation 0, if they differ, or none.")]
    measure_best: Annotated[
        Whole, Field(None, ge=1, description="Measure only this many designs, the best at the end. By default all.")
    ]
    shape: BodyShape
    mutation_rate: MutationRate


class Arm(Breeding, NewDesigns, total=False):
    """What an arm of a study file may set."""


class Narrowing(TypedDict, total=False):
    arm: Annotated[str, Field(None, description="Only this arm's designs.")]
    seeds: Annotated[Seeds, Field(None, description="Only the designs of the searches at these seeds, like 0-4.")]
    search: Annotated[str, Typed("ID"), Field(None, description="Only the designs of the search with this id.")]


class OfTask(Narrowing, total=False):
    task: Annotated[Any, Field(None, description="Only this task's designs.")]


class FromTable(Narrowing, total=False):
    table: Annotated[File, Field(None, description="Take the designs from this table, and not from the experiment.")]


class Choosing(OfTask, FromTable, total=False):
    """Which existing designs a command works on."""


class Reporting(Choosing, total=False):
    thresholds: Annotated[
        Changes, Field(None, description="Changes like band=0.1. The report says that they came after the data.")
    ]
    out: Annotated[File, Field(None, description="Also write the HTML report to this file.")]


class Site(TypedDict, total=False):
    """Where a command records and computes. In Python, these belong to the `Experiment`."""

    experiment: ExperimentName
    workers: Workers
    scheduler: Scheduler
