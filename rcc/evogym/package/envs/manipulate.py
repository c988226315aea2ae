"""Moving a box or a beam."""
# ruff: noqa: F403, F405

from . import _served
from .base import *


class PackageBase(BenchmarkBase):
    def __init__(
        self, world: EvoWorld, render_mode: str | None = None, render_options: dict[str, Any] | None = None
    ) -> None:
        super().__init__(world, render_mode, render_options)
        self.default_viewer.track_objects("robot", "package")

    reset = _served.base_reset("Pusher-v0")
    get_reward = _served.reward_method("Pusher-v0", "package", "robot")

    def get_obs(
        self, robot_pos_final: Any, robot_vel_final: Any, package_pos_final: Any, package_vel_final: Any
    ) -> np.ndarray:
        """(6,): the robot's velocity, the way from it to the box, and the box's velocity."""
        way = np.mean(package_pos_final, axis=1) - np.mean(robot_pos_final, axis=1)
        return np.concatenate([np.mean(robot_vel_final, axis=1), way, np.mean(package_vel_final, axis=1)])


class _Scattering(_served.Served):
    """Each episode has a world of its own."""

    def build(self, env: Any, body: ArrayLike, connections: ArrayLike | None, *rendering: Any) -> None:
        env.robot_body, env.robot_connections, (env.render_mode, env.render_options) = body, connections, rendering
        env.random_init()

    def reset(self, env: Any) -> Any:
        env.default_viewer.close()
        env.random_init()
        return super().reset(env)

    def scatter(self, env: Any) -> None:
        super().build(env, env.robot_body, env.robot_connections, env.render_mode, env.render_options)
        usual = next(part.corner for part in self.task.world.objects if part.name == "package")
        env.offsetx, env.offsety = np.subtract(env.world.objects["package"].get_pos(), usual).tolist()


_CATCHING = _Scattering("Catcher-v0", reward="get_reward_catch", unheeded="get_obs_catch")


@_served.Served("Carrier-v0", reward="get_reward_carry", unheeded="get_obs")
class CarrySmallRect(PackageBase):
    get_reward_carry = _served.reward_method("Carrier-v0", "package", "robot")


@_served.Served("Carrier-v1", reward="get_reward_carry", unheeded="get_obs")
class CarrySmallRectToTable(PackageBase):
    get_reward_carry = _served.reward_method("Carrier-v1", "package", "robot")


@_served.Served("Pusher-v0", unheeded="get_obs")
class PushSmallRect(PackageBase):
    pass


@_served.Served("Pusher-v1", unheeded="get_obs")
class PushSmallRectOnOppositeSide(PackageBase):
    pass


@_served.Served("Thrower-v0", reward="get_reward_throw", unheeded="get_obs")
class ThrowSmallRect(PackageBase):
    get_reward_throw = _served.reward_method("Thrower-v0", "robot", "package")


@_served.Served("Lifter-v0", reward="get_reward_lift", unheeded="get_obs")
class LiftSmallRect(PackageBase):
    get_reward_lift = _served.reward_method("Lifter-v0", "robot", "package")


@_CATCHING
class CatchSmallRect(PackageBase):
    get_reward_catch = _served.reward_method("Catcher-v0", "robot", "package")

    def random_init(self) -> None:
        """Build a new world, with the box and its pegs shifted by Python's `random`."""
        _CATCHING.scatter(self)


@_served.Served("BeamToppler-v0", unheeded="get_obs_topple get_reward_topple")
class ToppleBeam(PackageBase):
    pass


@_served.Served("BeamSlider-v0", unheeded="get_obs_topple get_reward_topple")
class SlideBeam(PackageBase):
    pass
