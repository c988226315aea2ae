"""Recognises code that was written for `gym`, the forerunner of Gymnasium, as code for EvoGym 1 was."""

OLD_GYM = (
    "is written for the old `gym` package, and EvoGym 2 uses Gymnasium; write `import gymnasium as gym`, "
    "let `reset(seed=None, options=None)` return (observation, info), "
    "and `step` return (observation, reward, terminated, truncated, info)"
)


def is_from_old_gym(error: BaseException | None) -> bool:
    """Whether `gym` is missing, or raised this, as it does for an id that only Gymnasium knows."""
    if isinstance(error, ModuleNotFoundError):
        return error.name == "gym"
    return type(error).__module__ == "gym.error"
