"""The settings of a search, as users give them and as they run."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rcc.basics.errors import InputError
from rcc.lab.procedures import Options, environment_for, new_procedures
from rcc.options import defaults
from rcc.options.commands import Codesign
from rcc.options.derived import as_text, command_line, complete
from rcc.options.groups import MAX_DESIGNS
from rcc.policy.recipes import Recipe
from rcc.procedure import Procedure
from rcc.search.chosen import Algorithm
from rcc.search.objectives import objective_named
from rcc.search.own import HOW_TO_REPEAT, Invalid, as_proposal
from rcc.search.rules import design_count
from rcc.search.searcher import Searcher
from rcc.table import REWARD, Score, is_main_score, main_column
from rcc.tracking.designs import StoredRow, table_of
from rcc.tracking.searches import SearchIdentity
from rcc.values.body import Body

_SELECTION = "reward"
UNTRAINED_SELECTION = "competence"
_LONGEST_NAME = 60


class Plan:
    """Settings that have been checked. Selection uses the first family; the others complete the profile."""

    def __init__(self, options: Options, command: str | None = None, resume_command: str | None = None) -> None:
        """`options` are any of `Codesign`, and the `task`. Python may give objects in place of names."""
        self.settings = settings = {"task": options.get("task", defaults.TASK)} | complete(Codesign, options)
        self.selection = settings["selection"] or (_SELECTION if settings["ppo_steps"] else UNTRAINED_SELECTION)
        self.environment = environment = environment_for(settings, settings["task"])
        self.starts_over = False
        """Whether the store's search with these settings selected on breaches, so that this must be another."""
        self.task: str = environment.task
        self.training, self.measurements = new_procedures(settings, environment)
        self.procedures: list[Procedure] = [each for each in (self.training, *self.measurements) if each]
        self.shape: tuple[int, int] = settings["shape"][:]
        axes = as_text(settings["axes"] or "") or None
        self.algorithm = Algorithm(settings["algorithm"], axes, self.measurements[0].family.name, self.shape)
        self.arm = checked_name(settings["arm"] or self._default_arm(), "an arm")
        self.floor, self.floor_percentile = _floor(settings["floor"])
        self.designs = design_count(settings["population"], settings["generations"])
        """Of a user's searcher, a guess: as many in each generation as in the first. `rehearse` counts them."""
        try:
            self._require_scores()
            environment.check_fits(Body([[3] * self.shape[1]] * self.shape[0]))
            if self.algorithm.is_own:
                self.designs = len(self._repeatable_start()) * (settings["generations"] + 1)
                if self.designs > MAX_DESIGNS:  # only the first generation may be large
                    first, *later = self.rehearse(1)
                    self.designs = first + sum(later) * settings["generations"]
        finally:
            self.algorithm.note_own_changes()
        if self.designs > MAX_DESIGNS:
            raise InputError(f"the search has {self.designs:,} designs; the limit is {MAX_DESIGNS:,}")
        self.command = command or self._own_command()
        """The command that runs this search, without `--generations`."""
        self.resume_command = resume_command or self._own_resume_command()
        """The whole command that was asked for. Empty if it takes objects that only a Python program can give."""

    @property
    def texts(self) -> dict[str, str]:
        """Each setting as a command line would give it. One that is not set is empty."""
        settings, recipe = self.settings, Recipe.of(self.settings["recipe"], self.settings["ppo"])
        named = settings | {"recipe": recipe.name, "ppo": recipe.own_text, "selection": self.selection}
        named["task"] = settings["task"] if isinstance(settings["task"], str) else self.task
        named["family"] = tuple(each if isinstance(each, str) else each.name for each in settings["family"])
        named["algorithm"] = self.algorithm.reference or self.algorithm.name
        return {name: "" if value is None or value is False else as_text(value) for name, value in named.items()}

    def searcher(self, floor: float | None) -> Searcher:
        settings = self.settings
        return self.algorithm.start(
            objective_named(self.selection, self.measurements[0].family.name, floor),
            population=settings["population"],
            seed=settings["seed"],
            mutation_rate=settings["mutation_rate"],
        )

    def probe_searcher(self) -> Searcher:
        """Good for checking the settings and for generation 0, before a percentile's floor is known."""
        return self.searcher(self.floor if self.floor_percentile is None else 0.0)

    def ask(self, searcher: Searcher) -> list[Body | Invalid]:
        return [as_proposal(each, self.environment.check_fits) for each in searcher.ask()]

    def rehearse(self, generations: int) -> list[int]:
        """How many new designs each generation has, when the searcher is told made-up scores."""
        searcher, chance = self.probe_searcher(), np.random.default_rng(0)
        declarations = [procedure.declaration for procedure in self.procedures]
        known: dict[str, StoredRow] = {}
        counts: list[int] = []
        try:
            while len(counts) <= generations and (asked := self.ask(searcher)):
                place = {"task": self.task, "arm": self.arm, "seed": self.settings["seed"], "generation": len(counts)}
                rows, before = [], len(known)
                for each in asked:
                    if isinstance(each, Invalid):
                        rows.append(StoredRow(place | {"status": "invalid", "error": each.reason}, {}))
                        continue
                    cells = place | {"design": each.id, "body": each.text, "status": "finished", "run_id": ""}
                    cells |= {"parent": searcher.parent_of(each) or ""}
                    for declaration in declarations:
                        cells |= Score(chance.random(), declaration).cells(main_column(declaration))
                    rows.append(known.setdefault(each.id, StoredRow(cells, {})))
                table = table_of(rows).rows
                scores = [REWARD, *map(main_column, declarations)]
                searcher.tell(table.assign(**{column: np.nan for column in scores if column not in table}))
                counts.append(len(known) - before)
        finally:
            self.algorithm.note_own_changes()
        return counts

    def identity(self) -> SearchIdentity:
        """More generations only extend a search. A setting that is added here must be left out at its default."""
        settings = self.settings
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
                **({"starts_over": True} if self.starts_over else {}),
            }
        )

    def reward_partner(self) -> "Plan":
        """The reward-only search with the same settings."""
        return Plan(self.settings | {"selection": "reward", "arm": None, "floor": None})

    def _default_arm(self) -> str:
        if self.algorithm.name == defaults.ALGORITHM:
            return self.selection
        return self.algorithm.name + ("" if self.selection == _SELECTION else f"-{self.selection}")

    def _require_scores(self) -> None:
        """The search must compute every score that it selects on, or has an axis for."""
        computed = [main_column(each.declaration) for each in self.procedures]
        if self.probe_searcher().objective.uses_reward and not self.training:
            raise InputError(
                f"{self.selection} selection needs rewards, and with 0 PPO steps nothing is trained; "
                f"select on {UNTRAINED_SELECTION}, or give more steps"
            )
        for axis in self.algorithm.axes:
            if is_main_score(axis.name) and axis.name not in computed:
                fix = "give more than 0 PPO steps" if axis.name == REWARD else "add its family"
                raise InputError(f"the search does not compute {axis.name}, which is one of its axes; {fix}")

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
        usual = {"task": defaults.TASK} | complete(Codesign, {})
        changed = {
            name: value for name, value in self.settings.items() if value != usual[name] and name != "generations"
        }
        texts = self.texts
        changed |= {"ppo": texts["ppo"]}
        return command_line("codesign", {name: value is True or texts[name] for name, value in changed.items()})

    def _own_resume_command(self) -> str:
        settings = self.settings
        # The store finds a world by its name. Code must be named by its module.
        code = [*settings["family"], *([settings["task"]] if self.environment.user_code else [])]
        if not all(isinstance(each, str) for each in code) or not self.algorithm.reference:
            return ""
        return f"{self.command} --generations {settings['generations']}"


def floor_source(plan: Plan, plans: Sequence[Plan]) -> int | None:
    """For a floor that is a percentile, the reward-only search with the same task, seed, training and shape.

    Of several, it is the one with the same algorithm.
    """
    if plan.floor_percentile is None:
        return None
    matches = [
        index
        for index, other in enumerate(plans)
        if other.selection == "reward" and (other.training, other.shape) == (plan.training, plan.shape)
    ]
    matches = [index for index in matches if plans[index].algorithm.identity == plan.algorithm.identity] or matches
    if len(matches) != 1:
        raise InputError(
            f"arm {plan.arm} takes its floor from a reward arm with its task, seed, training and shape, and on "
            f"{plan.task} at seed {plan.settings['seed']} there are {len(matches)}; have one, or give a number"
        )
    return matches[0]


def checked_name(name: str, of_what: str) -> str:
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable() and name == name.strip()):
        raise InputError(f"{name[:80]!r} cannot name {of_what}; give 1 to {_LONGEST_NAME} characters on one line")
    return name


def _floor(text: str | None) -> tuple[float | None, float | None]:
    """A reward, or a percentile."""
    if text is None:
        return None, None
    try:
        value = float(text.removeprefix("p"))
    except ValueError:
        raise InputError(f"the floor is {text!r}; give a reward like 6.5, or a percentile like p40") from None
    if not text.startswith("p"):
        return value, None
    if not 0 <= value <= 100:
        raise InputError(f"the floor is {text!r}; give a percentile from p0 to p100")
    return None, value
