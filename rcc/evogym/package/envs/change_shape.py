"""Changing shape."""
# ruff: noqa: F403, F405

from math import *  # scripts lean on it, through `from evogym.envs import *`

from . import _methods, _served
from .base import *


@_served.Served("AreaMaximizer-v0").resetting
class ShapeBase(BenchmarkBase):
    def CCW(self, p1: Any, p2: Any, p3: Any) -> bool:
        """Whether the way through three points turns left, or goes straight on."""
        (x, y), (u, v) = np.subtract(p2, p1).tolist(), np.subtract(p3, p1).tolist()
        return x * v >= y * u

    def jarvis_march(self, S: np.ndarray) -> np.ndarray:
        """(corners, 2): the convex hull of (points, 2), from the leftmost."""
        hull = [S[S[:, 0].argmin()]]
        for _ in S:
            best = S[0]
            for point in S[1:]:
                if tuple(best) == tuple(hull[-1]) or not self.CCW(point, hull[-1], best):
                    best = point
            if tuple(best) == tuple(hull[0]):
                break
            hull.append(best)
        return np.array(hull)

    def convex_poly_area(self, pts_cw: np.ndarray) -> float:
        """Of (corners, 2). It is negative if they go clockwise."""
        (x, y), (next_x, next_y) = pts_cw.T, np.roll(pts_cw, -1, axis=0).T
        return 0.5 * np.cumsum(x * next_y - next_x * y)[-1]  # unlike `sum`, this adds in order


@_served.Served("AreaMaximizer-v0", reward="get_reward", also="CCW jarvis_march convex_poly_area")
class MaximizeShape(ShapeBase):
    get_reward = _methods.reward_method("AreaMaximizer-v0", "robot")


@_served.Served("AreaMinimizer-v0", reward="get_reward", also="CCW jarvis_march convex_poly_area")
class MinimizeShape(ShapeBase):
    get_reward = _methods.reward_method("AreaMinimizer-v0", "robot")


@_served.Served("WingspanMazimizer-v0", reward="get_reward")
class MaximizeXShape(ShapeBase):
    get_reward = _methods.reward_method("WingspanMazimizer-v0", "robot")


@_served.Served("HeightMaximizer-v0", reward="get_reward")
class MaximizeYShape(ShapeBase):
    get_reward = _methods.reward_method("HeightMaximizer-v0", "robot")
