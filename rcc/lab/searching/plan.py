"""The settings of a search, as users give them and as they run."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, takewhile

import numpy as np

from rcc.basics.errors import InputError
from rcc.competence.custom import resolve_family
from rcc.competence.measurement import MeasuringProcedure
from rcc.lab.procedures import Options, environment_for, new_procedures
from rcc.lab.searching.halving import Stage, further_trainings
from rcc.lab.searching.presets import with_preset
from rcc.lab.searching.settings import checked_name, completed, parse_floor, require_family_for
from rcc.options import defaults
from rcc.options.commands import Codesign
from rcc.options.derived import as_text, command_line, complete
from rcc.options.groups import FAMILY, GENERATIONS, MAX_DESIGNS
from rcc.policy.recipes import Recipe
from rcc.policy.training import TrainingProcedure
from rcc.procedure import Procedure
from rcc.search.chosen import Algorithm
from rcc.search.objectives import objective_named
from rcc.search.own import HOW_TO_REPEAT, Invalid, as_proposal
from rcc.search.rules import child_count
from rcc.search.searcher import Searcher
from rcc.search.variation import require_shape
from rcc.table import REWARD, STEPS, Score, is_main_score, main_column
from rcc.tracking.designs import StoredRow, table_of
from rcc.tracking.searches import SearchIdentity
from rcc.values.body import Body

_SELECTION = "reward"
UNTRAINED_SELECTION = "competence"
_ENDS = ("generations", "total_steps")
MOST_IDLE_GENERATIONS = 100
"""A searcher that finds no new body spends no steps, and so would never reach a total."""

Trainings = Counter[TrainingProcedure | None]
"""A generation, as how many of its new designs get each training."""


class Plan:
    """Settings that have been checked. Selection uses the first family; the others complete the profile."""

    def __init__(self, options: Options, command: str | None = None, resume_command: str | None = None) -> None:
        """`options` are any of `Codesign`, and the `task`. Python may give objects in place of names."""
        settings = completed(options)
        self.environment = environment = environment_for(settings, settings["task"])
        if settings["preset"]:
            settings = completed(with_preset({**options, **complete(Codesign, options)}, environment))
        self.settings = settings
        self.selection = settings["selection"] or (_SELECTION if settings["ppo_steps"] else UNTRAINED_SELECTION)
        self.starts_over = False
        """Whether the store's search with these settings selected on breaches, so that this must be another."""
        self.task: str = environment.task
        self.training, self.measurements = new_procedures(settings, environment)
        self.measurements_of_best: list[MeasuringProcedure] = []
        """Made once the search has ended. They steer nothing, and so are no part of its id."""
        if settings["measure_best"]:
            self.measurements, self.measurements_of_best = [], self.measurements
        self.procedures: list[Procedure] = [each for each in (self.training, *self.measurements) if each]
        self.family = self.measurements[0].family if self.measurements else resolve_family(FAMILY)
        """The one that plain "competence" means."""
        self.shape: tuple[int, int] = settings["shape"][:]
        axes = as_text(settings["axes"] or "") or None
        self.algorithm = Algorithm(settings["algorithm"], axes, self.family.name, self.shape)
        self.arm = checked_name(settings["arm"] or self._default_arm(), "an arm")
        self.floor, self.floor_percentile = parse_floor(settings["floor"])
        self.total_steps: int | None = settings["total_steps"]
        if settings["generations"] is None and not self.total_steps:
            settings["generations"] = GENERATIONS
        self.generations: int | None = settings["generations"]
        self.child_training = self._child_training()
        """Where children inherit, their training. Its parent is a stand-in, until `after` gives the real one."""
        later = settings["stages"] if settings["child_stages"] is None else settings["child_stages"]
        self._schedules = {"stages": settings["stages"] or (), "child_stages": later or ()}
        self._stages = [self._stages_of(each) for each in self._schedules.values()]
        if settings["founders"] and not self.algorithm.is_breeder:
            raise InputError(f"searcher {self.algorithm.name} sizes its own generation 0; leave out --founders")
        try:
            self._measuring_cost = sum(each.simulated_steps for each in self._steering_measurements())
            environment.check_fits(self._full)
            course = self._foreseen_course()
        finally:
            self.algorithm.note_own_changes()
        self.designs, self.last_generation = sum(each.total() for each in course), len(course) - 1
        """Of a user's searcher, guesses. `rehearse` counts them."""
        self.command = command or self._own_command()
        """The command that runs this search, without the options that end it."""
        self.resume_command = resume_command or self._own_resume_command()
        """The whole command that was asked for. Empty if it takes objects that only a Python program can give."""

    @property
    def texts(self) -> dict[str, str]:
        """Each setting as a command line would give it. One that is not set is empty."""
        settings, recipe = self.settings, Recipe.of(self.settings["recipe"], self.settings["ppo"])
        named = settings | {"recipe": recipe.name, "ppo": recipe.own_text, "selection": self.selection}
        named["task"] = settings["task"] if isinstance(settings["task"], str) else self.task
        named["family"] = tuple(each if isinstance(each, str) else each.name for each in settings["family"]) or "none"
        named["trainer"] = self.training.options.get("trainer") if self.training else None
        named["algorithm"] = self.algorithm.reference or self.algorithm.name
        return {name: "" if value is None or value is False else as_text(value) for name, value in named.items()}

    def searcher(self, floor: float | None) -> Searcher:
        settings = self.settings
        return self.algorithm.start(
            objective_named(self.selection, self.family.name, floor),
            population=settings["population"],
            seed=settings["seed"],
            mutation_rate=settings["mutation_rate"],
            founders=settings["founders"],
            first_bodies=settings["first_bodies"],
        )

    def probe_searcher(self) -> Searcher:
        """Good for checking the settings and for generation 0, before a percentile's floor is known."""
        return self.searcher(self.floor if self.floor_percentile is None else 0.0)

    def ask(self, searcher: Searcher) -> list[Body | Invalid]:
        return [as_proposal(each, self.environment.check_fits) for each in searcher.ask()]

    def cost(self, training: TrainingProcedure | None) -> int:
        """The simulator steps that steer the search, of a design with this training.

        They follow from the declarations, and so are the same for a design that is computed, reused or failed.
        """
        return (training.most_steps if training else 0) + self._measuring_cost

    def stages(self, generation: int) -> list[Stage]:
        """The further trainings of a generation's best designs."""
        return self._stages[generation > 0]

    def generation_cost(self, generation: int, trainings: Sequence[TrainingProcedure | None]) -> int:
        """Of new designs with these first trainings. It is less if too few are sound to fill a stage."""
        further = further_trainings(self.stages(generation), len(trainings))
        return sum(map(self.cost, trainings)) + sum(count * training.most_steps for training, count in further)

    def paid_for(self, spent: int, generation: int, trainings: Sequence[TrainingProcedure | None]) -> int:
        """How many designs with these trainings, taken in order, stay within the total.

        With stages it is all or none, since a design that a larger total added could take another's place.
        """
        if self.stages(generation):
            return len(trainings) * (
                spent + self.generation_cost(generation, trainings) <= (self.total_steps or math.inf)
            )
        totals = accumulate(map(self.cost, trainings))
        return sum(1 for _ in takewhile(lambda cost: spent + cost <= (self.total_steps or math.inf), totals))

    def goes_on(self, generation: int, spent: int, idle: int) -> bool:
        """Whether to ask for this generation, after `idle` in a row with no new body."""
        if self.generations is not None and generation > self.generations:
            return False
        can_pay = any(self.paid_for(spent, generation, [each]) for each in (self.training, self._later_training))
        return can_pay and (self.generations is not None or idle < MOST_IDLE_GENERATIONS)

    def usual_course(self, first: int | None = None, later: int | None = None) -> list[Trainings]:
        """The generations of a searcher that proposes so many new bodies in the first, and in each later one."""
        population = self.settings["population"]
        first, later = first or self.settings["founders"] or population, later or child_count(population)
        founders, children = [self.training] * first, [self._later_training] * later
        if not (paid := self.paid_for(0, 0, founders)):
            raise InputError(
                f"generation 0 takes {self.generation_cost(0, founders):,} simulator steps with its stages, and the "
                f"total is {self.total_steps:,}; raise --total-steps, or have fewer founders"
            )
        counts = [] if self.generations is None else [later * self.generations]
        if self.total_steps:
            left = max(0, self.total_steps - self.generation_cost(0, founders))
            together = children if self.stages(1) else children[:1]
            counts.append(left // self.generation_cost(1, together) * len(together))
        if paid + min(counts) > MAX_DESIGNS:
            raise InputError(f"the search has {paid + min(counts):,} designs; the limit is {MAX_DESIGNS:,}")
        sizes = (min(later, left) for left in range(min(counts), 0, -later))
        return [Counter({self.training: paid}), *(Counter({self._later_training: size}) for size in sizes)]

    def rehearse(self, generations: float = math.inf) -> list[Trainings]:
        """The generations of the search, when its searcher is told made-up scores."""
        searcher, chance = self.probe_searcher(), np.random.default_rng(0)
        declarations = [procedure.declaration for procedure in self.procedures]
        known: dict[str, StoredRow] = {}
        course: list[Trainings] = []
        spent = idle = 0
        try:
            while (
                len(course) <= generations and self.goes_on(len(course), spent, idle) and (asked := self.ask(searcher))
            ):
                place = {"task": self.task, "arm": self.arm, "seed": self.settings["seed"], "generation": len(course)}
                rows, trainings = [], []
                for each in asked:
                    if isinstance(each, Invalid):
                        rows.append(StoredRow(place | {"status": "invalid", "error": each.reason}, {}))
                        continue
                    if each.id not in known:
                        parent = searcher.parent_of(each)
                        trainings.append(self._later_training if parent else self.training)
                        cells = place | {"design": each.id, "body": each.text, "status": "finished", "run_id": ""}
                        cells |= {"parent": parent or "", STEPS: self.cost(trainings[-1])}
                        for declaration in declarations:
                            cells |= Score(chance.random(), declaration).cells(main_column(declaration))
                        known[each.id] = StoredRow(cells, {})
                    rows.append(known[each.id])
                paid, cost = self.paid_for(spent, len(course), trainings), self.generation_cost(len(course), trainings)
                course.append(Counter(trainings[:paid]))
                spent, idle = spent + cost, 0 if trainings else idle + 1
                table = table_of(rows).rows
                scores = [REWARD, *map(main_column, declarations)]
                searcher.tell(table.assign(**{column: np.nan for column in scores if column not in table}))
        finally:
            self.algorithm.note_own_changes()
        return course

    def identity(self) -> SearchIdentity:
        """More generations or steps only extend a search. A new setting must be left out here at its default."""
        settings, founders = self.settings, self.settings["founders"]
        return SearchIdentity(
            {
                "task": self.task,
                "arm": self.arm,
                "seed": settings["seed"],
                "selection": self.selection,
                "floor": self.floor,
                "floor_percentile": self.floor_percentile,
                "population": settings["population"],
                "shape": list(self.shape),
                "mutation_rate": float(settings["mutation_rate"]),
                # The training's seed is the search's, and an arm's settings are compared without it.
                "training": replace(self.training, seed=0).declaration.id if self.training else None,
                "measurements": [each.declaration.id for each in self.measurements],
                **self.algorithm.identity,
                **({"child_steps": self.child_training.steps} if self.child_training else {}),
                **({"founders": founders} if founders not in (None, settings["population"]) else {}),
                **({"first_bodies": "regular"} if settings["first_bodies"] == "regular" else {}),
                **{name: as_text(each) for name, each in self._schedules.items() if each},
                **({"starts_over": True} if self.starts_over else {}),
            }
        )

    def reward_partner(self) -> "Plan":
        """The reward-only search with the same settings."""
        return Plan(self.settings | {"preset": None, "selection": "reward", "arm": None, "floor": None})

    @property
    def _full(self) -> Body:
        require_shape(self.shape)
        return Body([[3] * self.shape[1]] * self.shape[0])

    @property
    def _later_training(self) -> TrainingProcedure | None:
        return self.child_training or self.training

    def _default_arm(self) -> str:
        is_usual = self.algorithm.name == defaults.ALGORITHM
        parts = {self.algorithm.name: not is_usual, self.selection: is_usual or self.selection != _SELECTION}
        if self.training and self.training.trainer:
            parts[self.training.label] = True
        return "-".join(name for name, is_named in (parts | {"inherit": self.settings["inherit"]}).items() if is_named)

    def _child_training(self) -> TrainingProcedure | None:
        steps = self.settings["child_steps"]
        if not self.settings["inherit"]:
            if steps:
                raise InputError("child steps are for children that inherit; add --inherit, or leave them out")
            return None
        if not self.training:
            raise InputError("with 0 PPO steps there is no controller to inherit; give more, or leave out --inherit")
        if not self.algorithm.has_parents:
            fix = "give it a method `parent_of`" if self.algorithm.is_own else "choose another algorithm"
            raise InputError(f"the bodies of {self.algorithm.name} have no parents to inherit from; {fix}")
        return self._further_training(steps or self.training.steps)

    def _stages_of(self, schedule: Iterable[tuple[int, int]]) -> list[Stage]:
        return [Stage(places, self._further_training(steps)) for places, steps in schedule]

    def _further_training(self, steps: int) -> TrainingProcedure:
        if not self.training:
            raise InputError("with 0 PPO steps there is nothing to train further; give more, or leave out the stages")
        return replace(self.training, steps=steps).after(self._full, self.training.declaration, 0)

    def _steering_measurements(self) -> list[MeasuringProcedure]:
        """Those that the search selects on, or has an axis for. It must compute every such score."""
        if self.measurements_of_best and (self.selection != _SELECTION or not self.training):
            raise InputError("--measure-best needs a search that trains, and selects on reward; leave it out")
        if not self.procedures:
            raise InputError("with 0 PPO steps and no family, a design gets no score; give steps or a family")
        objective = self.probe_searcher().objective
        if objective.uses_reward and not self.training:
            raise InputError(
                f"{self.selection} selection needs rewards, and with 0 PPO steps nothing is trained; "
                f"select on {UNTRAINED_SELECTION}, or give more steps"
            )
        require_family_for(self.selection, self.measurements)
        computed = [main_column(each.declaration) for each in self.procedures]
        for axis in self.algorithm.axes:
            if is_main_score(axis.name) and axis.name not in computed:
                fix = (
                    "give more than 0 PPO steps" if axis.name == REWARD else "add its family, and measure every design"
                )
                raise InputError(f"the search does not compute {axis.name}, which is one of its axes; {fix}")
        read = [*objective.columns, *(axis.name for axis in self.algorithm.axes)]
        return [each for each in self.measurements if main_column(each.declaration) in read]

    def _foreseen_course(self) -> list[Trainings]:
        if self.cost(self.training) > (self.total_steps or math.inf):
            raise InputError(
                f"one design takes {self.cost(self.training):,} simulator steps, and the total is "
                f"{self.total_steps:,}; raise --total-steps, or make a design cheaper"
            )
        first = later = None
        if self.algorithm.is_own:
            first = len(self._repeatable_start())
            later = None if self.algorithm.is_breeder else first
            if later and first * ((self.generations or 0) + 1) > MAX_DESIGNS:  # only the first may be large
                later = max(1, self.rehearse(1)[-1].total())
        return self.usual_course(first, later)

    def _repeatable_start(self) -> list[Body | Invalid]:
        """Generation 0 is asked for twice, so that most stray chance is caught before anything is computed."""
        first, name = self.ask(self.probe_searcher()), self.algorithm.name
        if not first:
            raise InputError(f"searcher {name} proposes nothing; have its first `ask` return at least one body")
        if self.ask(self.probe_searcher()) != first:
            raise InputError(
                f"searcher {name} does not repeat itself: started twice at one seed, it proposes other bodies, "
                f"so its search could not resume; {HOW_TO_REPEAT}"
            )
        return first

    def _own_command(self) -> str:
        usual = completed({}) | {"preset": self.settings["preset"]}  # its values stand in its place
        changed = {name: value for name, value in self.settings.items() if value != usual[name] and name not in _ENDS}
        texts = self.texts
        changed |= {"ppo": texts["ppo"]}
        return command_line("codesign", {name: value is True or texts[name] for name, value in changed.items()})

    def _own_resume_command(self) -> str:
        settings = self.settings
        # The store finds a world by its name. Code must be named by its module.
        code = [*settings["family"], *([settings["task"]] if self.environment.user_code else [])]
        chosen = filter(None, [self.algorithm, self.training.trainer if self.training else None])
        if not all(isinstance(each, str) for each in code) or not all(each.reference for each in chosen):
            return ""
        ends = command_line("codesign", {name: settings[name] for name in _ENDS})
        return self.command + ends.removeprefix("rcc codesign")
