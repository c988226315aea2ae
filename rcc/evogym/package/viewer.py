"""A camera on a simulation. It draws with Pillow, so images need no display."""

import time
import warnings
from typing import Any

import numpy as np

from rcc.basics.errors import InputError
from rcc.engine.constants import VOXEL_SIZE
from rcc.tasks import drawing

from .sim import EvoSim
from .utils import Timer

WINDOW_MODES, IMAGE_MODES = ("screen", "human"), ("img", "rgb_array")

_LOCKS = ("lock_x", "lock_y", "lock_width", "lock_height")
_LAG = 0.95
"""The share of its distance from the tracked objects that the camera keeps at each step."""


class EvoViewer:
    """`pos` is the centre of the view and `view_size` its width and height, in voxels. `resolution` is in pixels."""

    def __init__(
        self,
        sim_to_view: EvoSim,
        target_rps: int | None = 50,
        pos: tuple[float, float] = (12, 4),
        view_size: tuple[float, float] = (40, 20),
        resolution: tuple[int, int] = (1200, 600),
    ) -> None:
        self._sim, self._window = sim_to_view, _Window()
        self._tracked: tuple[str, ...] = ()
        self._tracked_at: int | None = None
        self._tracking: dict[str, Any] = {"padding": (5, 3), "scale": (0.2, 0.2), **dict.fromkeys(_LOCKS, False)}
        self.set_target_rps(target_rps)
        self.set_pos(pos)
        self.set_view_size(view_size)
        self.set_resolution(resolution)

    def set_pos(self, pos: tuple[float, float]) -> None:
        self.pos = _two("pos", pos)

    def set_view_size(self, view_size: tuple[float, float]) -> None:
        self.view_size = _two("view_size", view_size)

    def set_resolution(self, resolution: tuple[int, int]) -> None:
        self.resolution = _two("resolution", resolution)

    def set_target_rps(self, target_rps: int | None) -> None:
        """The most frames a second in a window, or None for no limit. Images are never held back."""
        if target_rps is not None and target_rps < 2:
            raise AssertionError(f"target_rps is {target_rps}; give 2 or more, or None")
        self._timer = Timer(target_rps)

    def track_objects(self, *objects: str) -> None:
        """Let `pos` and `view_size` follow the objects of these names."""
        self._tracked = objects

    def set_tracking_settings(self, **settings: Any) -> None:
        """Change how objects are followed.

        Args:
            **settings: `padding` is the voxels, and `scale` the share of the view, that are added across and up.
                `lock_x`, `lock_y`, `lock_width` and `lock_height` each hold that at a number, or with False free it.
        """
        for name, value in settings.items():
            if name not in self._tracking:
                raise InputError(f"unknown tracking setting {name!r}; choose from {', '.join(self._tracking)}")
            if name in _LOCKS and (value is True or not isinstance(value, int | float)):
                raise InputError(f"{name} is {value!r}; give a number, or False")
            self._tracking[name] = value if name in _LOCKS else _two(name, value)

    def render(
        self,
        mode: str = "screen",
        verbose: bool = False,
        hide_background: bool = False,
        hide_grid: bool = False,
        hide_edges: bool = False,
        hide_voxels: bool = False,
    ) -> np.ndarray | None:
        """Return a (height, width, 3) image for "img" or "rgb_array", or show it for "screen" or "human"."""
        if mode not in WINDOW_MODES + IMAGE_MODES:
            raise InputError(f"unknown mode {mode!r}; choose from {', '.join(WINDOW_MODES + IMAGE_MODES)}")
        self._follow()
        self._timer.step(verbose)
        if mode in WINDOW_MODES and not self._window.open():
            return None
        image = drawing.picture(
            self._sim._scene(),
            0,
            np.multiply(self.pos, VOXEL_SIZE),
            (int(self.resolution[0]), int(self.resolution[1])),
            self.view_size[1] * VOXEL_SIZE,
            width=self.view_size[0] * VOXEL_SIZE,
            look=drawing.Look(not hide_background, not hide_grid, not hide_edges, not hide_voxels),
        )
        if mode in IMAGE_MODES:
            return np.array(image)
        self._window.show(image)
        while not self._timer.should_step():
            time.sleep(0.001)
        return None

    def show_debug_window(self) -> None:
        self._window.open()

    def close(self) -> None:
        """Close the window. Drawing to the screen opens it again."""
        self._window.close()

    hide_debug_window = close

    def _follow(self) -> None:
        if not self._tracked:
            return
        now, settings = self._sim.get_time(), self._tracking
        points = np.hstack([self._sim.object_pos_at_time(now, name) for name in self._tracked])
        low, high = points.min(axis=1), points.max(axis=1)
        size = (high - low + 2 * np.array(settings["padding"])) * (1 + np.array(settings["scale"]))
        locks = [settings[name] for name in _LOCKS]
        # A locked side sets the other, so that voxels stay square.
        sizes = np.array([free if lock is False else lock for free, lock in zip(size, locks[2:], strict=True)])
        scales, is_locked = sizes / self.resolution, [lock is not False for lock in locks[2:]]
        size = np.multiply(self.resolution, max(scales[is_locked] if any(is_locked) else scales))
        view = np.concatenate([(low + high) / 2, size])
        if self._tracked_at is not None and self._tracked_at <= now:
            view += (np.array([*self.pos, *self.view_size]) - view) * _LAG ** (now - self._tracked_at)
            # However fast they move, the objects stay in view.
            view[:2] = np.minimum(np.maximum(view[:2], high - view[2:] / 2), low + view[2:] / 2)
        x, y, width, height = (free if lock is False else lock for free, lock in zip(view.tolist(), locks, strict=True))
        self.pos, self.view_size, self._tracked_at = (x, y), (width, height), now


class _Window:
    """Tk's, since that comes with Python. Where there can be none, a script is told so once, and runs on."""

    _is_possible = True

    def __init__(self) -> None:
        self._root: Any = None
        self._is_dismissed = False

    def open(self) -> bool:
        if self._root is None and _Window._is_possible and not self._is_dismissed:
            try:
                import tkinter

                self._root = tkinter.Tk()
            except Exception as error:  # no Tk, or no display
                _Window._is_possible = False
                warnings.warn(
                    f"no window can be opened ({error}), so nothing is shown; "
                    "render with the mode 'rgb_array' to get images, which needs no display",
                    stacklevel=3,
                )
                return False
            self._root.title("EvoGym on rcc")
            self._root.protocol("WM_DELETE_WINDOW", self._dismiss)
            self._label = tkinter.Label(self._root, borderwidth=0)
            self._label.pack()
        return self._root is not None

    def show(self, image: Any) -> None:
        from PIL import ImageTk

        self._shown = ImageTk.PhotoImage(image, master=self._root)  # Tk keeps no reference of its own
        self._label.configure(image=self._shown)
        self._root.update()

    def close(self) -> None:
        root, self._root = self._root, None
        if root is not None:
            root.destroy()

    def _dismiss(self) -> None:
        self._is_dismissed = True
        self.close()


def _two(name: str, value: Any) -> tuple[Any, Any]:
    if not isinstance(value, tuple) or len(value) != 2:
        raise TypeError(f"{name} is {value!r}; give a tuple of two numbers")
    return value
