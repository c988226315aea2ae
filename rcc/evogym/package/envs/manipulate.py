"""Moving a box or a beam."""
# ruff: noqa: F403, F405

from functools import partial as _partial

from . import _methods, _served
from .base import *

_with_box = _partial(_served.Served, view="get_obs", inherited="get_obs get_reward")


@_with_box("Pusher-v0").resetting
class PackageBase(BenchmarkBase):
    def __init__(
        self, world: EvoWorld, render_mode: str | None = None, render_options: dict[str, Any] | None = None
    ) -> None:
        super().__init__(world, render_mode, render_options)
        self.default_viewer.track_objects("robot", "package")

    get_reward = _methods.reward_method("Pusher-v0", "package", "robot")

    def get_obs(
        self, robot_pos_final: Any, robot_vel_final: Any, package_pos_final: Any, package_vel_final: Any
    ) -> np.ndarray:
        """(6,): the robot's velocity, the way from it to the box, and the box's velocity."""
        way = _methods.offset(robot_pos_final, package_pos_final)
        return np.concatenate([np.mean(robot_vel_final, axis=1), way, np.mean(package_vel_final, axis=1)])


class _Scattering(_served.Served):
    """Each episode has a world of its own."""

    def build(self, env: Any, body: ArrayLike, connections: ArrayLike | None, *rendering: Any) -> None:
        env.robot_body, env.robot_connections, (env.render_mode, env.render_options) = body, connections, rendering
        env.random_init()

    def reset(self, env: Any, seed: int | None, options: Any) -> Any:
        env.default_viewer.close()
        env.random_init()
        return super().reset(env, seed, options)

    def scatter(self, env: Any) -> None:
        super().build(env, env.robot_body, env.robot_connections, env.render_mode, env.render_options)
        usual = next(part.corner for part in self.task.world.objects if part.name == "package")
        env.offsetx, env.offsety = np.subtract(env.world.objects["package"].get_pos(), usual).tolist()


_CATCHING = _Scattering("Catcher-v0", reward="get_reward_catch", view="get_obs_catch")


@_with_box("Carrier-v0", reward="get_reward_carry")
class CarrySmallRect(PackageBase):
    get_reward_carry = _methods.reward_method("Carrier-v0", "package", "robot")


@_with_box("Carrier-v1", reward="get_reward_carry")
class CarrySmallRectToTable(PackageBase):
    get_reward_carry = _methods.reward_method("Carrier-v1", "package", "robot")


@_with_box("Pusher-v0", reward="get_reward")
class PushSmallRect(PackageBase):
    pass


@_with_box("Pusher-v1", reward="get_reward")
class PushSmallRectOnOppositeSide(PackageBase):
    pass


@_with_box("Thrower-v0", reward="get_reward_throw")
class ThrowSmallRect(PackageBase):
    get_reward_throw = _methods.reward_method("Thrower-v0", "robot", "package")


@_with_box("Lifter-v0", reward="get_reward_lift")
class LiftSmallRect(PackageBase):
    get_reward_lift = _methods.reward_method("Lifter-v0", "robot", "package")


@_CATCHING
class CatchSmallRect(PackageBase):
    get_reward_catch = _methods.reward_method("Catcher-v0", "robot", "package")

    def get_obs_catch(self, robot_pos_final: Any, package_pos_final: Any) -> np.ndarray:
        return _methods.offset(robot_pos_final, package_pos_final)

    def random_init(self) -> None:
        """Build a new world, with the box and its pegs shifted by Python's `random`."""
        _CATCHING.scatter(self)


def _way_to_beam(self: Any, robot_pos_final: Any, beam_pos_final: Any) -> np.ndarray:
    return _methods.offset(robot_pos_final, beam_pos_final)


@_served.Served("BeamToppler-v0", reward="get_reward_topple", view="get_obs_topple")
class ToppleBeam(PackageBase):
    get_obs_topple = _way_to_beam
    get_reward_topple = _methods.reward_method("BeamToppler-v0", "robot", "beam", tells_end=True)


@_served.Served("BeamSlider-v0", reward="get_reward_topple", view="get_obs_topple")
class SlideBeam(PackageBase):
    get_obs_topple = _way_to_beam
    get_reward_topple = _methods.reward_method("BeamSlider-v0", "robot", "beam", tells_end=True)
