"""PPO's settings: the named recipes, and a user's changes to them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any

from pydantic import Field

from rcc.basics.errors import InputError, require_type, unknown
from rcc.basics.validation import Whole, validated
from rcc.options import defaults
from rcc.policy.settings import (
    MAX_ROLLOUT_SIZE,
    Activation,
    Architecture,
    Layers,
    Limit,
    OptionalLimit,
    Real,
    as_json,
    as_text,
    split_text,
)
from rcc.values.declarations import TrainingDeclaration

_DEFAULT_LAYERS = Layers(pi=(64, 64), vf=(64, 64))
_NAMED: dict[str, dict[str, Any]] = {
    "baseline": {},
    "tuned": {
        "n_steps": 64,
        "n_epochs": 4,
        "learning_rate": 1e-3,
        "gamma": 0.97,
        "log_std_init": -0.3,
        "centred": True,
    },
}
_ONLY_IN_STABLE_BASELINES = ("activation_fn", "ortho_init", "use_sde", "sde_sample_freq")


@dataclass(frozen=True, init=False, repr=False)
class Recipe:
    """PPO's settings: a named recipe, with any changes of your own.

    Each setting is an attribute. A change enters the training's declaration, and so its id. A setting that is
    given its recipe's own value changes nothing.

    Args:
        name: `"tuned"`, which earns more reward sooner, or `"baseline"`, which learns like the paper's training.
        **settings: Under Stable-Baselines3's names: `n_envs`, `n_steps`, `batch_size`, `n_epochs`,
            `learning_rate`, `gamma`, `gae_lambda`, `clip_range`, `clip_range_vf`, `normalize_advantage`,
            `ent_coef`, `vf_coef`, `max_grad_norm`, `target_kl`, `net_arch`, `log_std_init`, `norm_obs`,
            `norm_reward`, `clip_obs` and `clip_reward`. With `activation_fn`, `ortho_init`, `use_sde` or
            `sde_sample_freq`, training runs on Stable-Baselines3's own loops, which are slower and whose result
            depends on the processor. `centred`, `checkpoints`, `checkpoint_gap`, `noise_memory` and `patience` are
            rcc's own.

    Raises:
        InputError: The name or a setting is unknown, or a value is out of its range.

    Example:
        >>> import rcc
        >>> recipe = rcc.Recipe("tuned", ent_coef=0.01, net_arch=(128, 128), gamma=0.97)
        >>> recipe
        Recipe('tuned', ent_coef=0.01, net_arch=[128, 128])
        >>> recipe.learning_rate
        0.001
    """

    name: str
    n_envs: Annotated[Whole, Field(ge=1, le=256)] = 16
    n_steps: Annotated[Whole, Field(ge=2, le=MAX_ROLLOUT_SIZE)] = 128
    batch_size: Annotated[Whole, Field(ge=2, le=16_384)] = 256
    n_epochs: Annotated[Whole, Field(ge=1, le=1000)] = 10
    learning_rate: Annotated[Real, Field(ge=1e-9, le=1.0)] = 3e-4
    gamma: Annotated[Real, Field(ge=0.0, le=1.0)] = 0.99
    gae_lambda: Annotated[Real, Field(ge=0.0, le=1.0)] = 0.95
    clip_range: Limit = 0.2
    clip_range_vf: OptionalLimit = None
    normalize_advantage: bool = True
    ent_coef: Annotated[Real, Field(ge=0.0, le=100.0)] = 0.0
    vf_coef: Annotated[Real, Field(ge=0.0, le=100.0)] = 0.5
    max_grad_norm: Limit = 0.5
    target_kl: OptionalLimit = None
    net_arch: Architecture = _DEFAULT_LAYERS
    log_std_init: Annotated[Real, Field(ge=-10.0, le=10.0)] = 0.0
    norm_obs: bool = True
    norm_reward: bool = True
    clip_obs: Limit = 10.0
    clip_reward: Limit = 10.0
    centred: bool = False
    """The network's -1 to 1 maps onto the simulator's range, so an untrained policy starts mid-range."""
    checkpoints: Annotated[Whole, Field(ge=1, le=64)] = 16
    """How many evenly spaced policies are kept. The reward is that of the best."""
    checkpoint_gap: Annotated[Whole, Field(ge=0, le=10**9)] = 0
    """A training keeps one for each so many steps, if those are fewer. Scoring them would outweigh a short one."""
    noise_memory: Annotated[Real, Field(ge=0.0, le=0.99)] = 0.0
    """The correlation between the exploration noise of one step and that of the next."""
    patience: Annotated[Whole, Field(ge=0, le=10**6)] = 0
    """A training episode is cut short after this many steps with no new high or low of its return. 0 cuts none."""
    activation_fn: Activation = "tanh"
    ortho_init: bool = True
    use_sde: bool = False
    sde_sample_freq: Annotated[Whole, Field(ge=-1, le=MAX_ROLLOUT_SIZE)] = -1

    def __init__(self, name: str = defaults.RECIPE, **settings: Any) -> None:
        if not isinstance(name, str) or name not in _NAMED:
            raise unknown("recipe", name, _NAMED)
        object.__setattr__(self, "name", name)
        for setting, value in (_NAMED[name] | _checked(settings)).items():
            object.__setattr__(self, setting, value)
        if self.rollout_size > MAX_ROLLOUT_SIZE:
            raise InputError(f"n_envs times n_steps is {self.rollout_size:,}; the limit is {MAX_ROLLOUT_SIZE:,}")
        if self.sde_sample_freq != Recipe.sde_sample_freq and not self.use_sde:
            raise InputError("sde_sample_freq does nothing without use_sde; set use_sde=true, or leave it out")
        if (theirs := self._needing_stable_baselines()) and (self.noise_memory or self.patience):
            raise InputError(
                f"{theirs} needs Stable-Baselines3's own loops, which have no noise_memory or patience; "
                "set those two to 0, or leave it out"
            )

    @classmethod
    def of(cls, recipe: "str | Recipe", ppo: str | Mapping[str, Any] | None = None) -> "Recipe":
        """A recipe with further settings, as the command line or a study file gives them.

        Args:
            recipe: A recipe, or the name of one.
            ppo: Text of the form `name=value,...`, or a mapping from names to values.

        Returns:
            The recipe, with those settings in place of its own.

        Raises:
            InputError: The text is malformed, a name is unknown, or a value is out of its range.

        Example:
            >>> import rcc
            >>> rcc.Recipe.of("baseline", "n_envs=8,net_arch=32x32")
            Recipe('baseline', n_envs=8, net_arch=[32, 32])
        """
        start = recipe if isinstance(recipe, Recipe) else cls(recipe)
        if ppo is None:
            return start
        if not isinstance(ppo, str | Mapping):
            raise InputError(f"the PPO settings are {ppo!r}; give names with values, like ent_coef=0.01")
        return replace(start, **_checked(split_text(ppo) if isinstance(ppo, str) else ppo))

    @classmethod
    def from_declaration(cls, declaration: TrainingDeclaration) -> "Recipe":
        """The recipe that a stored training was made with.

        Args:
            declaration: A training's declaration, as from a store or a table.

        Returns:
            The recipe that gives that declaration again.

        Raises:
            InputError: It holds settings that this release cannot repeat.

        Example:
            >>> import rcc
            >>> training = rcc.train(rcc.Body.from_text("343/303"), "Walker-v0", steps=1)
            >>> rcc.Recipe.from_declaration(training.declaration)
            Recipe('tuned')
        """
        require_type("declaration", declaration, TrainingDeclaration)
        ppo = declaration.ppo
        recipe = cls.of(declaration.recipe, ppo.get("own")).with_policy_layers(ppo.get("hidden", ()))
        if recipe.declared() != ppo:
            raise InputError(f"declaration {declaration.id} has PPO settings that this rcc lacks; upgrade rcc")
        return recipe

    @property
    def rollout_size(self) -> int:
        """The steps that are collected between two updates."""
        return self.n_envs * self.n_steps

    def checkpoints_in(self, steps: int, is_inherited: bool) -> int:
        """How many policies a training of so many steps keeps, of which an inherited one is the first."""
        return min(self.checkpoints, math.ceil(steps / max(self.rollout_size, self.checkpoint_gap)) + is_inherited)

    @property
    def policy_layers(self) -> tuple[int, ...]:
        """The widths of the policy's hidden layers."""
        return self.net_arch.pi

    def with_policy_layers(self, widths: tuple[int, ...]) -> "Recipe":
        """The same recipe and value network, with a policy whose hidden layers have these widths."""
        return replace(self, net_arch=Layers(widths, self.net_arch.vf))

    @property
    def own_settings(self) -> dict[str, Any]:
        """The settings that differ from the named recipe's, as JSON values."""
        return {setting: as_json(getattr(self, setting)) for setting in self._changed()}

    @property
    def own_text(self) -> str:
        """The settings that differ from the named recipe's, as `--ppo` takes them."""
        return ",".join(f"{setting}={as_text(getattr(self, setting))}" for setting in self._changed())

    @property
    def is_portable(self) -> bool:
        """Whether rcc's own loops can train with these settings."""
        return not self.caveat

    @property
    def caveat(self) -> str:
        """What to tell the user of a recipe that is not portable. Empty for any other."""
        if not (lacking := self._needing_stable_baselines()):
            return ""
        return (
            f"With {lacking}, training runs on Stable-Baselines3's own loops. "
            "They are slower, and not portable: the reward depends on the processor."
        )

    def declared(self) -> dict[str, Any]:
        """The settings as a declaration holds them. Stored ids depend on these keys."""
        declared: dict[str, Any] = {
            "environments": self.n_envs,
            "rollout_steps": self.n_steps,
            "minibatch": self.batch_size,
            "epochs": self.n_epochs,
            "learning_rate": self.learning_rate,
            "gamma": self.gamma,
            "log_std": self.log_std_init,
            "centred": self.centred,
            "hidden": list(self.policy_layers),
            "checkpoints": self.checkpoints,
        }
        own = self.own_settings
        if self.net_arch.vf == _DEFAULT_LAYERS.vf:
            own.pop("net_arch", None)  # "hidden" says it all, as in the ids of the stress tests' smaller policies
        if own:
            declared["own"] = own
        return declared

    def _needing_stable_baselines(self) -> str:
        return " and ".join(name for name in _ONLY_IN_STABLE_BASELINES if getattr(self, name) != getattr(Recipe, name))

    def _changed(self) -> list[str]:
        named = RECIPES[self.name]
        return [field.name for field in fields(self) if getattr(self, field.name) != getattr(named, field.name)]

    def __repr__(self) -> str:
        changes = "".join(f", {setting}={value!r}" for setting, value in self.own_settings.items())
        return f"Recipe({self.name!r}{changes})"


def _checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """Each value in its one form, so that equal settings give equal ids however they were written."""
    kinds = {field.name: field.type for field in fields(Recipe) if field.name != "name"}
    settings: dict[str, Any] = {}
    for name, value in given.items():
        if name == "policy_kwargs" and isinstance(value, Mapping):
            settings |= _checked(value)
        elif name not in kinds:
            raise unknown("PPO setting", name, kinds)
        elif callable(value) and not isinstance(value, type):
            raise InputError(f"{name} is a schedule; give one value for the whole training")
        else:
            settings[name] = validated(name, value, kinds[name])
    return settings


RECIPES = {name: Recipe(name) for name in _NAMED}
