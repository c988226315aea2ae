"""Training a body's controller: the procedure, and the task reward with the policy that earns it."""

import contextlib
import json
import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from rcc.basics.errors import InputError, require_at_least
from rcc.basics.identity import derived_seed
from rcc.basics.whole_numbers import from_whole_float
from rcc.options import defaults
from rcc.options.derived import checked
from rcc.options.groups import PpoSteps
from rcc.policy.arithmetic import OWN, PORTABLE, RELEASE_1, STABLE_BASELINES
from rcc.policy.inheritance import inherited, require_inheritable
from rcc.policy.kinship import Kinship
from rcc.policy.network import Policy, read_arrays
from rcc.policy.recipes import Recipe
from rcc.policy.robustness import policy_control, stress_policy
from rcc.policy.standalone import policy_source
from rcc.policy.trainers.chosen import ChosenTrainer
from rcc.policy.trainers.own_policy import OwnPolicy
from rcc.procedure import Procedure, Result, Stressed
from rcc.table import ARITHMETIC
from rcc.tasks.environment import Environment
from rcc.tasks.episodes import best_candidate, record, standard_error
from rcc.tasks.rollout import Rollout
from rcc.user_code.own_class import OwnClass
from rcc.values.body import Body
from rcc.values.declarations import Ancestor, Declaration, TrainingDeclaration

if TYPE_CHECKING:
    from rcc.policy.learner import Learned

POLICY_FILE = "policy.npz"
SOURCE_FILE = "controller.py"


class _Start(NamedTuple):
    """What a training needs of its parent's."""

    policy: Policy
    arithmetic: str


@dataclass(frozen=True, eq=False)
class TrainingProcedure(Procedure):
    extensions = (".json", ".npz")

    environment: Environment
    recipe: Recipe
    steps: int
    seed: int
    trainer: ChosenTrainer | None = None
    """None for PPO, which alone follows the recipe."""
    parent: Ancestor | None = None
    start: _Start | None = None
    """Without it, `run` first trains the parent's whole line again."""

    def __post_init__(self) -> None:
        require_at_least("the number of PPO steps", checked("ppo_steps", PpoSteps, self.steps), 1)
        if self.trainer and self.recipe != Recipe():
            raise InputError(
                f"a recipe holds PPO's settings, and trainer {self.trainer.name} has its own; leave it out"
            )
        if self.parent:
            require_inheritable(self.parent.declaration, self.declaration)

    @classmethod
    def of(
        cls,
        environment: Environment,
        recipe: str | Recipe = defaults.RECIPE,
        steps: int | None = None,
        seed: int = 0,
        trainer: Any = None,
    ) -> "TrainingProcedure":
        steps = checked("ppo_steps", PpoSteps, steps)
        return cls(environment, Recipe.of(recipe), steps, seed, ChosenTrainer.of(trainer))

    @classmethod
    def as_declared(
        cls, environment: Environment, declaration: TrainingDeclaration, trainer: ChosenTrainer | None = None
    ) -> "TrainingProcedure":
        """With all of a declaration but its environment. A user's trainer is looked for unless it is given."""
        trainer = trainer or ChosenTrainer.declared(declaration)
        recipe = Recipe() if trainer else Recipe.from_declaration(declaration)
        return cls(environment, recipe, declaration.steps, declaration.seed, trainer, declaration.parent)

    def after(self, body: Body, declaration: Declaration, reward: float) -> "TrainingProcedure":
        """The same training, but from a parent's controller. A table's row says all that this needs of the parent."""
        if not isinstance(declaration, TrainingDeclaration):
            raise InputError(f"rcc did not train design {body.id}, so it has no controller to start from")
        return replace(self, parent=Ancestor(body, declaration, float(reward)), start=None)

    def starting_from(self, parent: "Training") -> "TrainingProcedure":
        return self.after(parent.body, parent.declaration, parent.reward).given(parent)

    @property
    def prerequisite(self) -> "tuple[Body, TrainingProcedure] | None":
        if self.start or not self.parent:
            return None
        body, declaration, _ = self.parent
        theirs = declaration.environment
        environment = self.environment.with_physics(theirs.physics).with_episodes_of(theirs)
        environment.allow_breaches = theirs.allow_breaches
        return body, self.as_declared(environment, declaration, self.trainer)

    def given(self, result: Result) -> "TrainingProcedure":
        assert self.parent and isinstance(result, Training)
        if result.reward != self.parent.reward:
            raise InputError(
                f"the parent {result.body.id} earned {self.parent.reward!r} under {result.declaration.id} and earns "
                f"{result.reward!r} here, so its child cannot be repeated; use the store that holds its policy"
            )
        return replace(self, start=_Start(result.policy, result.arithmetic))

    @cached_property
    def declaration(self) -> TrainingDeclaration:
        name, settings = self.recipe.name, self.recipe.declared()
        own = TrainingDeclaration(self.environment.declaration, name, settings, int(self.steps), int(self.seed))
        if trainer := self.trainer:
            own = replace(own, recipe=trainer.name, ppo={}, trainer=trainer.name, trainer_code=trainer.code)
        return own.after(self.parent) if self.parent else own

    @property
    def label(self) -> str:
        """For a table's column `recipe`."""
        return self.declaration.recipe

    @property
    def caveat(self) -> str:
        """What to tell the user before it runs, if anything."""
        return self.recipe.caveat

    @property
    def options(self) -> dict[str, str]:
        """Those that choose this way of training, as a command line gives them."""
        if self.trainer:
            return {"trainer": self.trainer.reference or self.trainer.name}
        return {"recipe": self.recipe.name, "ppo": self.recipe.own_text}

    @property
    def simulated_steps(self) -> int:
        return self.steps

    @property
    def most_steps(self) -> int:
        """The most that a run's `steps_taken` can be. It is less where episodes end early."""
        environment, recipe = self.environment, self.recipe
        learning = math.ceil(self.steps / recipe.rollout_size) * recipe.rollout_size
        checkpoints = recipe.checkpoints_in(self.steps, bool(self.parent))
        if self.trainer:
            learning, checkpoints = self.trainer.most_steps(self.steps, environment.horizon), self.trainer.checkpoints
        return learning + checkpoints * len(environment.choosing) * environment.horizon + self.held_out_steps

    @property
    def held_out_steps(self) -> int:
        """The most that it takes to score the chosen checkpoint anew. 0 on a task without chance."""
        environment = self.environment
        return environment.has_held_out * len(environment.episodes) * environment.horizon

    @property
    def arithmetic(self) -> str:
        """A line is portable only if all of it is."""
        if self._own_class or not self.recipe.is_portable:
            return OWN if self._own_class else STABLE_BASELINES
        return self.start.arithmetic if self.start else PORTABLE

    @property
    def user_code(self) -> tuple[type, ...]:
        return (*super().user_code, *([self.trainer.kind] if self.trainer else []))

    @property
    def _own_class(self) -> OwnClass | None:
        return self.trainer.own if self.trainer else None

    def run(self, body: Body) -> "Training":
        line = [(body, self)]
        while earlier := line[-1][1].prerequisite:
            line.append(earlier)
        training = None
        with self._own_class.keeping_id() if self._own_class else contextlib.nullcontext():
            for each, procedure in reversed(line):
                training = (procedure.given(training) if training else procedure)._train(each)
        assert training
        return training

    def _seed_for(self, body: Body) -> int:
        """Its place in the line counts, or a body that is trained in stages would get the same draws in each."""
        place = [len(self.declaration.ancestors)] if self.parent else []
        return derived_seed(int(self.seed), body.id, *place)

    def _learn(self, body: Body) -> "Learned":
        from rcc.policy import checkpoints  # loads Numba

        environment, parent, seed = self.environment, self.parent, self._seed_for(body)
        start = self.start.policy if self.start else None
        kinship = Kinship.of(parent.body, body, environment) if parent and parent.body != body else None
        if self.trainer:
            from rcc.policy.trainers.running import run_trainer  # loads Gymnasium

            return run_trainer(self.trainer, body, environment, self.steps, seed, start, kinship)
        learner = checkpoints.start_learner(body, environment, self.recipe, seed)
        start = inherited(start, kinship) if start and kinship else start
        return checkpoints.learn_checkpoints(learner, self.recipe, self.steps, start)

    def _policy(self, body: Body, content: bytes) -> Policy:
        if self.trainer and not self.trainer.makes_networks:
            return OwnPolicy(read_arrays(content), self.trainer, body, self.steps, self._seed_for(body))
        return Policy.from_bytes(content)

    def _train(self, body: Body) -> "Training":
        from rcc.policy import evaluation  # loads Numba

        environment, learned = self.environment, self._learn(body)
        marks, policies = zip(*learned.checkpoints, strict=True)
        played = evaluation.evaluate(body, environment, policies)
        rewards = played.totals.tolist()
        best = best_candidate(environment, rewards, (played.unstable | played.breached).tolist())
        held_out, held_out_steps = evaluation.held_out_returns(body, environment, policies[best])
        return Training(
            body,
            replace(self, start=None) if self.start else self,
            policies[best],
            curve=tuple(zip(marks, rewards, strict=True)),
            reward=statistics.fmean(held_out or [rewards[best]]),
            held_out=held_out,
            arithmetic=self.arithmetic,
            breaches=learned.breaches + int(played.breached.sum()),
            # `played` says only whether any episode was foul. If one was, a replay counts them.
            recorded_unstable=None if played.unstable[best] else 0,
            recorded_breached=None if played.breached[best] else 0,
            recorded_steps=learned.steps + int(played.steps.sum()) + held_out_steps,
        )

    def restore(self, body: Body, files: Mapping[str, bytes]) -> "Training":
        try:
            stored, policy = json.loads(files[".json"]), self._policy(body, files[".npz"])
            curve = tuple((int(step), float(reward)) for step, reward in stored["curve"])
            reward, held_out = float(stored["reward"]), tuple(map(float, stored.get("held_out", ())))
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"the policy is incomplete ({error})") from error
        if not curve:
            raise ValueError("the policy is incomplete (its curve is empty)")
        counts = (stored.get(name) for name in ("breaches", "unstable", "breached", "steps_taken"))
        return Training(body, self, policy, curve, reward, held_out, stored.get("arithmetic", RELEASE_1), *counts)


@dataclass(frozen=True, eq=False, repr=False)
class Training(Result):
    """What `rcc.train` returns: a task reward, the policy that earns it, and how it came about.

    Attributes:
        body: The robot.
        procedure: The environment, recipe, steps and seed that it was trained with.
        policy: The best checkpoint. One that breached or blew up is taken only if all did.
        curve: Each checkpoint's PPO step and deterministic return. On a task with chance, that is a mean over
            the four episodes that the checkpoint is chosen on.
        reward: The task reward: the best checkpoint's return. On a task with chance, the mean of `held_out`.
        held_out: On a task with chance, the policy's returns in 64 episodes that had no part in choosing it.
        arithmetic: Which arithmetic made it. Only `"portable-1"` repeats on another processor; the others are
            `"stable-baselines3"`, `"own-trainer"` and `"release-1"`.
        breaches: How many episodes of the training breached. None for a stored one from before that was looked for.
        recorded_unstable: What `unstable` gives, or None if that must be found by replaying the policy.
        recorded_breached: Likewise for `breached`.
        recorded_steps: What `steps_taken` gives. None for a stored one from before they were counted.

    Example:
        >>> import rcc
        >>> training = rcc.train(rcc.Body.from_text("343/303"), "Walker-v0", steps=2048)
        >>> training.reward == training.rollout().total_reward
        True
        >>> training.arithmetic, training.unstable
        ('portable-1', 0)
    """

    body: Body
    procedure: TrainingProcedure
    policy: Policy
    curve: tuple[tuple[int, float], ...]
    reward: float
    held_out: tuple[float, ...] = ()
    arithmetic: str = PORTABLE
    breaches: int | None = None
    recorded_unstable: int | None = None
    recorded_breached: int | None = None
    recorded_steps: int | None = None

    @property
    def steps_taken(self) -> int:
        """The simulator steps of this training, without its ancestors': to learn, and to score its checkpoints."""
        return self.recorded_steps or self.procedure.most_steps

    @property
    def standard_error(self) -> float | None:
        """Of the reward, from the chance in its episodes. None on a task without chance."""
        return standard_error(self.held_out)

    @property
    def score(self) -> float:
        """The reward, under the name that it shares with a measurement's score."""
        return self.reward

    @property
    def declaration(self) -> TrainingDeclaration:
        """Everything that the reward depends on, apart from the body."""
        return self.procedure.declaration

    @cached_property
    def unstable(self) -> int:
        """Above 0 if the policy blew up when it was chosen. The reward is then not to be trusted."""
        if self.recorded_unstable is not None:
            return self.recorded_unstable
        return sum(self.rollout(seed).unstable for seed in self.procedure.environment.choosing)

    @property
    def unstable_best(self) -> int:
        """`unstable`, under the name that it shares with a measurement's."""
        return self.unstable

    @cached_property
    def breached(self) -> int:
        """Above 0 if the policy sank a point into another object when it was chosen."""
        if self.recorded_breached is not None:
            return self.recorded_breached
        return sum(self.rollout(seed).breached for seed in self.procedure.environment.choosing)

    @property
    def details(self) -> dict[str, float | str | None]:
        return super().details | {ARITHMETIC: self.arithmetic}

    @property
    def learning_curve(self) -> tuple[tuple[int, float], ...]:
        return self.curve

    @property
    def title(self) -> str:
        return "trained policy"

    def rollout(self, seed: int = 0) -> Rollout:
        """Replay the policy.

        Args:
            seed: On a task with chance, which episode. The reward is the mean over those in
                `declaration.environment.episodes`.

        Returns:
            The episode: its rewards, actions, observations and positions.

        Raises:
            InputError: The seed is not a whole number of at least 0.
        """
        seed = from_whole_float(seed)
        require_at_least("seed", seed, 0)
        batch = self.procedure.environment.open_scored(self.body, [int(seed)])
        return record(batch, lambda _, which: self.policy.act(batch.observe(which)))

    def stressed(self) -> list[Stressed]:
        return [*stress_policy(self, self.policy), policy_control(self, self.policy)]

    def files(self) -> dict[str, bytes]:
        """All of the result, by file extension, as a store holds it."""
        summary = {
            "reward": self.reward,
            "curve": self.curve,
            "held_out": self.held_out,
            "unstable": self.unstable,
            "breached": self.breached,
            "breaches": self.breaches,
            "steps_taken": self.recorded_steps,
            "arithmetic": self.arithmetic,
            "declaration": self.declaration.to_dict(),
        }
        return {".npz": self.policy.to_bytes(), ".json": json.dumps(summary).encode()}

    def policy_source(self) -> str:
        """Python that needs no rcc, and whose `Policy.from_bytes` reads the policy's file."""
        return policy_source(self.policy, self.rollout().observations)

    def exported(self) -> dict[str, bytes]:
        """The policy, by name. With PPO's come Stable-Baselines3's files, and with another the code that acts."""
        if self.procedure.trainer:
            return {POLICY_FILE: self.policy.to_bytes(), SOURCE_FILE: self.policy_source().encode()}
        from rcc.policy.export import sb3_files  # loads torch

        theirs = sb3_files(self.body, self.procedure.environment, self.procedure.recipe, self.policy)
        return {POLICY_FILE: self.policy.to_bytes()} | theirs
