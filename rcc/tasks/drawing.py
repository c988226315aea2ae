"""A scene drawn in EvoGym's colours, with Pillow alone: no display and no OpenGL."""

from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from rcc.engine.constants import VOXEL_SIZE
from rcc.tasks.rollout import Floats, Scene
from rcc.values.body import Voxel

Colour = tuple[int, int, int]

SKY: Colour = (244, 245, 247)
GROUND: Colour = (220, 220, 220)
SEAM: Colour = (90, 90, 90)

_PASSIVE: dict[int, Colour] = {
    Voxel.RIGID: (38, 38, 38),
    Voxel.SOFT: (191, 191, 191),
    Voxel.FIXED: (38, 38, 38),
}
# EvoGym shades actuators along ColorBrewer's Oranges and Blues: dark when squeezed, pale when stretched.
_STRETCHES = (0.0, 0.5, 1.0, 1.5, 2.0)
_RAMPS: dict[int, tuple[Colour, ...]] = {
    Voxel.HORIZONTAL: ((127, 39, 4), (217, 72, 1), (253, 141, 60), (253, 208, 162), (255, 245, 235)),
    Voxel.VERTICAL: ((8, 48, 107), (33, 113, 181), (107, 174, 214), (198, 219, 239), (247, 251, 255)),
}
_SHADES_PER_LENGTH = 10


@cache
def voxel_colour(kind: int, stretch: float = 1.0) -> Colour:
    """`stretch` is an actuator's length over its rest length."""
    if kind in _PASSIVE:
        return _PASSIVE[kind]
    red, green, blue = (int(np.interp(stretch, _STRETCHES, tones)) for tones in np.transpose(_RAMPS[kind]))
    return red, green, blue


def scene_colours() -> list[Colour]:
    """Every colour that `picture` can use."""
    stretches = [shade / _SHADES_PER_LENGTH for shade in range(2 * _SHADES_PER_LENGTH + 1)]
    shades = [voxel_colour(kind, stretch) for kind in _RAMPS for stretch in stretches]
    return [SKY, GROUND, SEAM, *_PASSIVE.values(), *shades]


class Look(NamedTuple):
    """What a picture shows."""

    background: bool = True
    grid: bool = False
    edges: bool = True
    voxels: bool = True


def picture(
    scene: Scene,
    state: int,
    camera: Floats,
    size: tuple[int, int],
    height: float,
    width: float | None = None,
    look: Look = Look(),  # noqa: B008
) -> Image.Image:
    """Every object that is in view from the point `camera`, in a picture `height` simulator units tall."""
    quads = scene.points[state].T[scene.corners]
    scale = np.array([size[0] / width if width else size[1] / height, -size[1] / height])
    pixels = (quads - camera) * scale + np.divide(size, 2)
    visible = ((pixels.max(axis=1) > 0) & (pixels.min(axis=1) < size)).all(axis=1)
    drawn = Image.new("RGB", size, SKY if look.background else "white")
    pen = ImageDraw.Draw(drawn)
    origin = np.divide(size, 2) - camera * scale
    if look.grid:
        across, down = np.maximum(abs(scale) * VOXEL_SIZE, 1)
        for x in np.arange(origin[0] % across, size[0], across).round():
            pen.line((x, 0, x, size[1]), GROUND)
        for y in np.arange(origin[1] % down, size[1], down).round():
            pen.line((0, y, size[0], y), GROUND)
    # The world has ground at y = 0, on which a robot that leaves the terrain lands.
    if look.background and origin[1] < size[1]:
        pen.rectangle((0, origin[1], *size), fill=GROUND)
    stretches = _stretches(quads, scene.kinds)
    # Backwards, so that the robot is drawn over the terrain.
    for voxel in np.flatnonzero(visible & (look.edges or look.voxels))[::-1]:
        colour = voxel_colour(int(scene.kinds[voxel]), stretches[voxel]) if look.voxels else None
        pen.polygon(pixels[voxel].round().ravel().tolist(), fill=colour, outline=SEAM if look.edges else None)
    return drawn


def _stretches(quads: Floats, kinds: np.ndarray) -> list[float]:
    top, right, bottom, left = np.linalg.norm(quads - np.roll(quads, -1, axis=1), axis=2).T
    stretch = np.where(kinds == Voxel.HORIZONTAL, top + bottom, left + right) / (2 * VOXEL_SIZE)
    return (np.round(stretch.clip(0, 2) * _SHADES_PER_LENGTH) / _SHADES_PER_LENGTH).tolist()
