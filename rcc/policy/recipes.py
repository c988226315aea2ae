"""PPO's settings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """PPO's settings. Those not here are Stable-Baselines3's defaults, with `VecNormalize`."""

    name: str
    environments: int = 16
    rollout_steps: int = 128
    minibatch: int = 256
    epochs: int = 10
    learning_rate: float = 3e-4
    gamma: float = 0.99
    log_std: float = 0.0
    centred: bool = False
    """The network's -1 to 1 maps onto the simulator's range, so an untrained policy starts mid-range."""
    hidden: tuple[int, ...] = (64, 64)
    """The policy's layers. The value network always has the default ones."""
    checkpoints: int = 16


RECIPES = {
    "baseline": Recipe("baseline"),
    "tuned": Recipe("tuned", rollout_steps=64, epochs=4, learning_rate=1e-3, gamma=0.97, log_std=-0.3, centred=True),
}
