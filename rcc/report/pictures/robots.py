"""Bodies and rollouts drawn in EvoGym's colours, with Pillow alone: no display and no OpenGL."""

import io
from collections.abc import Sequence
from functools import partial

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rcc.basics.errors import InputError
from rcc.engine.constants import VOXEL_SIZE
from rcc.tasks.drawing import SEAM, Colour, picture, scene_colours, voxel_colour
from rcc.tasks.rollout import Floats, Rollout
from rcc.values.body import Body, Voxel, adjacent_links

INK: Colour = (20, 20, 20)
WHITE: Colour = (255, 255, 255)
CUT: Colour = (214, 39, 40)
VOXEL_NAMES = {
    Voxel.RIGID: "rigid",
    Voxel.SOFT: "soft",
    Voxel.HORIZONTAL: "horizontal actuator",
    Voxel.VERTICAL: "vertical actuator",
}

_PANEL_SIZE = (320, 200)
_CAPTION_HEIGHT = 26
_GUTTER = 6
_CAMERA_LAG = 0.2  # the most that the robot is off centre, as a share of the height
# The fastest gait repeats every 10 steps, so a longer stride would make it seem to stand still.
_STEPS_PER_FRAME = 3
_FRAME_MS = 50
_LAST_FRAME_MS = 1500
_MILESTONE = 5  # in voxels


def body_picture(body: Body, voxel_pixels: int = 40) -> Image.Image:
    """The body at rest, on its whole grid. A red line marks adjacent voxels that are not connected."""
    rows, columns = body.grid.shape
    margin = voxel_pixels // 5
    size = (columns * voxel_pixels + 2 * margin, rows * voxel_pixels + 2 * margin)
    drawn = Image.new("RGB", size, WHITE)
    pen = ImageDraw.Draw(drawn)

    def box(cell: int) -> tuple[int, int, int, int]:
        left, top = margin + cell % columns * voxel_pixels, margin + cell // columns * voxel_pixels
        return left, top, left + voxel_pixels, top + voxel_pixels

    for cell in np.flatnonzero(body.grid).tolist():
        pen.rectangle(box(cell), fill=voxel_colour(int(body.grid.flat[cell])), outline=SEAM)
    for first, second in adjacent_links(body.grid) - set(map(tuple, body.connections.T.tolist())):
        shared_side = (*box(second)[:2], *box(first)[2:])
        pen.line(shared_side, fill=WHITE, width=voxel_pixels // 4)
        pen.line(shared_side, fill=CUT, width=voxel_pixels // 8)
    return drawn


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
    return picture(rollout.scene, state, _camera(rollout, state, height), size, height)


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
    view, last, palette = view_height(rollouts), max(rollout.steps for rollout in rollouts), _palette()
    frames = []
    for state in [*range(0, last, _STEPS_PER_FRAME), last]:
        for (left, top), rollout in zip(corners, rollouts, strict=True):
            panel = frame(rollout, state, _PANEL_SIZE, view)
            # The outline keeps a text legible in front of dark terrain.
            write = partial(ImageDraw.Draw(panel).text, fill=INK, font=font, stroke_width=2, stroke_fill=WHITE)
            write((8, 5), _label(rollout, state))
            for across, voxels in _milestones(rollout, state, view):
                write((across, height - 2), str(voxels), anchor="md")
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


def _camera(rollout: Rollout, state: int, height: float) -> Floats:
    # The height is averaged over a stride or two, so that the ground does not bob with the gait.
    x, y = rollout.positions[state].mean(axis=1)
    usual = rollout.positions[max(state - 20, 0) : state + 21, 1].mean() + VOXEL_SIZE
    # But a jump or a fall must not take the robot out of the picture.
    return np.array([x, np.clip(usual, y - _CAMERA_LAG * height, y + _CAMERA_LAG * height)])


def _milestones(rollout: Rollout, state: int, view: float) -> list[tuple[float, int]]:
    """Distances from the start, and where each is in the panel. Over uniform ground, a robot seems to stand."""
    gone, pixels = float(distances(rollout)[min(state, rollout.steps)]), _PANEL_SIZE[1] * VOXEL_SIZE / view
    first, last = (round((gone + side * _PANEL_SIZE[0] / 2 / pixels) / _MILESTONE) for side in (-1, 1))
    marks = range(first * _MILESTONE, last * _MILESTONE + 1, _MILESTONE)
    return [(_PANEL_SIZE[0] / 2 + (voxels - gone) * pixels, voxels) for voxels in marks]


def _label(rollout: Rollout, state: int) -> str:
    step = min(state, rollout.steps)
    right, up = (rollout.positions[step].mean(axis=1) - rollout.positions[0].mean(axis=1)) / VOXEL_SIZE
    climb = f", {up:.1f} up" if up >= 1 else ""
    ending = ", unstable" if rollout.unstable and step == rollout.steps else ""
    return f"{round(right, 1) + 0.0:.1f} voxels{climb}, step {step}{ending}"


def _palette() -> Image.Image:
    """One palette for all frames, which keeps the file small and the colours from flickering."""
    colours = [INK, WHITE, *((grey,) * 3 for grey in (64, 125, 160)), *scene_colours()]
    palette = Image.new("P", (1, 1))
    palette.putpalette([tone for colour in colours for tone in colour])
    return palette
