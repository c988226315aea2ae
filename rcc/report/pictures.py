"""Bodies and rollouts drawn in EvoGym's colours, with Pillow alone: no display and no OpenGL."""

import io
from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rcc.body import Body, Voxel, adjacent_links
from rcc.engine.constants import VOXEL_SIZE
from rcc.errors import InputError
from rcc.tasks.rollout import Floats, Rollout

Colour = tuple[int, int, int]

SKY: Colour = (244, 245, 247)
FLOOR: Colour = (220, 220, 220)
INK: Colour = (20, 20, 20)
SEAM: Colour = (90, 90, 90)
WHITE: Colour = (255, 255, 255)
CUT: Colour = (214, 39, 40)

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

_PANEL_SIZE = (320, 200)
_CAPTION_HEIGHT = 26
_GUTTER = 6
# The fastest gait repeats every 10 steps, so a longer stride would make it seem to stand still.
_STEPS_PER_FRAME = 3
_FRAME_MS = 50
_LAST_FRAME_MS = 1500


@cache
def voxel_colour(kind: int, stretch: float = 1.0) -> Colour:
    """`stretch` is an actuator's length over its rest length."""
    if kind in _PASSIVE:
        return _PASSIVE[kind]
    red, green, blue = (int(np.interp(stretch, _STRETCHES, tones)) for tones in np.transpose(_RAMPS[kind]))
    return red, green, blue


def body_picture(body: Body, voxel_pixels: int = 40) -> Image.Image:
    """The body at rest, on its whole grid. A red line marks adjacent voxels that are not connected."""
    rows, columns = body.grid.shape
    margin = voxel_pixels // 5
    size = (columns * voxel_pixels + 2 * margin, rows * voxel_pixels + 2 * margin)
    picture = Image.new("RGB", size, WHITE)
    pen = ImageDraw.Draw(picture)

    def box(cell: int) -> tuple[int, int, int, int]:
        left, top = margin + cell % columns * voxel_pixels, margin + cell // columns * voxel_pixels
        return left, top, left + voxel_pixels, top + voxel_pixels

    for cell in np.flatnonzero(body.grid).tolist():
        pen.rectangle(box(cell), fill=voxel_colour(int(body.grid.flat[cell])), outline=SEAM)
    for first, second in adjacent_links(body.grid) - set(map(tuple, body.connections.T.tolist())):
        shared_side = (*box(second)[:2], *box(first)[2:])
        pen.line(shared_side, fill=WHITE, width=voxel_pixels // 4)
        pen.line(shared_side, fill=CUT, width=voxel_pixels // 8)
    return picture


def distances(rollout: Rollout) -> Floats:
    """How far the robot's centre has moved to the right at each state, in voxels."""
    centre = rollout.positions[:, 0].mean(axis=1)
    return (centre - centre[0]) / VOXEL_SIZE


def view_height(rollouts: Sequence[Rollout]) -> float:
    """A camera height, in simulator units, that holds each of these robots with room for a load."""
    return 1.5 * max(float(np.ptp(rollout.positions[0], axis=1).max()) for rollout in rollouts) + 0.3


def frame(rollout: Rollout, state: int, size: tuple[int, int], height: float) -> Image.Image:
    """The world around the robot, `height` simulator units tall. An episode that has ended stands still."""
    state = min(state, rollout.steps)
    scene = rollout.scene
    quads = scene.points[state].T[scene.corners]
    camera, scale = _camera(rollout, state), size[1] / height
    pixels = (quads - camera) * scale * (1, -1) + np.divide(size, 2)
    visible = ((pixels.max(axis=1) > 0) & (pixels.min(axis=1) < size)).all(axis=1)
    picture = Image.new("RGB", size, SKY)
    pen = ImageDraw.Draw(picture)
    # The world has a floor at y = 0, on which a robot that leaves the terrain lands.
    if (floor := size[1] / 2 + camera[1] * scale) < size[1]:
        pen.rectangle((0, floor, *size), fill=FLOOR)
    stretches = _stretches(quads, scene.kinds)
    # Backwards, so that the robot is drawn over the terrain.
    for voxel in np.flatnonzero(visible)[::-1]:
        colour = voxel_colour(int(scene.kinds[voxel]), stretches[voxel])
        pen.polygon(pixels[voxel].round().ravel().tolist(), fill=colour, outline=SEAM)
    return picture


def side_by_side_gif(panels: Sequence[tuple[str, Rollout]], columns: int = 2) -> bytes:
    """A looping GIF of captioned rollouts on one scale and one clock, each camera following its robot."""
    if not panels:
        raise InputError("there is nothing to draw; give at least one rollout")
    width, height = _PANEL_SIZE
    font = ImageFont.load_default(13)
    corners = [
        (place % columns * (width + _GUTTER), place // columns * (_CAPTION_HEIGHT + height))
        for place in range(len(panels))
    ]
    right, bottom = np.max(corners, axis=0).tolist()
    backdrop = Image.new("RGB", (right + width, bottom + _CAPTION_HEIGHT + height), WHITE)
    for corner, (caption, _) in zip(corners, panels, strict=True):
        backdrop.paste(_caption(caption, width), corner)
    rollouts = [rollout for _, rollout in panels]
    travelled = [distances(rollout) for rollout in rollouts]
    view, last, palette = view_height(rollouts), max(rollout.steps for rollout in rollouts), _palette()
    frames = []
    for state in [*range(0, last, _STEPS_PER_FRAME), last]:
        for (left, top), rollout, distance in zip(corners, rollouts, travelled, strict=True):
            panel = frame(rollout, state, _PANEL_SIZE, view)
            step = min(state, rollout.steps)
            ending = ", unstable" if rollout.unstable and step == rollout.steps else ""
            label = f"{round(distance[step], 1) + 0.0:.1f} voxels, step {step}{ending}"
            ImageDraw.Draw(panel).text((8, 5), label, fill=INK, font=font)
            backdrop.paste(panel, (left, top + _CAPTION_HEIGHT))
        frames.append(backdrop.quantize(palette=palette, dither=Image.Dither.NONE))
    gif = io.BytesIO()
    durations = [_FRAME_MS] * (len(frames) - 1) + [_LAST_FRAME_MS]
    frames[0].save(gif, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0, optimize=False)
    return gif.getvalue()


def _caption(text: str, width: int) -> Image.Image:
    line = " ".join(text.split())
    fonts = [ImageFont.load_default(size) for size in range(15, 8, -1)]
    font = next((font for font in fonts if font.getlength(line) <= width - 8), fonts[-1])
    strip = Image.new("RGB", (width, _CAPTION_HEIGHT), WHITE)
    ImageDraw.Draw(strip).text((4, _CAPTION_HEIGHT / 2), line, fill=INK, font=font, anchor="lm")
    return strip


def _camera(rollout: Rollout, state: int) -> Floats:
    # The height is averaged over a stride or two, so that the ground does not bob with the gait.
    nearby = rollout.positions[max(state - 20, 0) : state + 21, 1]
    return np.array([rollout.positions[state, 0].mean(), nearby.mean() + VOXEL_SIZE])


def _stretches(quads: Floats, kinds: np.ndarray) -> list[float]:
    top, right, bottom, left = np.linalg.norm(quads - np.roll(quads, -1, axis=1), axis=2).T
    stretch = np.where(kinds == Voxel.HORIZONTAL, top + bottom, left + right) / (2 * VOXEL_SIZE)
    return (np.round(stretch.clip(0, 2) * _SHADES_PER_LENGTH) / _SHADES_PER_LENGTH).tolist()


def _palette() -> Image.Image:
    """One palette for all frames, which keeps the file small and the colours from flickering."""
    stretches = [shade / _SHADES_PER_LENGTH for shade in range(2 * _SHADES_PER_LENGTH + 1)]
    colours = [SKY, FLOOR, INK, SEAM, WHITE, *_PASSIVE.values(), *((grey,) * 3 for grey in (64, 125, 160))]
    colours += [voxel_colour(kind, stretch) for kind in _RAMPS for stretch in stretches]
    palette = Image.new("P", (1, 1))
    palette.putpalette([tone for colour in colours for tone in colour])
    return palette
