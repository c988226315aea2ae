"""Bodies with words on them: one with its actuators labelled, and a sheet of several."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rcc.report.pictures.robots import CUT, INK, VOXEL_NAMES, WHITE, body_picture
from rcc.tasks.drawing import SEAM, Colour, voxel_colour
from rcc.tasks.rollout import Floats
from rcc.values.body import ACTUATORS, Body, Voxel

_MARGIN = 24
_LINE = 26
_VOXEL = 100
_AXIS = 40
"""The room for the numbers of rows and columns."""
_SHEET_COLUMNS = 4
_SHEET_BODY = 220


def actuator_drawing(body: Body, title: str, phases: Sequence[Floats]) -> bytes:
    """A PNG with each actuator's name, the way that it stretches, and its phase in each wave."""
    picture, (rows, columns) = body_picture(body, _VOXEL), body.grid.shape
    key = [(voxel_colour(kind), name) for kind, name in VOXEL_NAMES.items() if kind in body.grid]
    key += [(CUT, "not joined")] if body.cuts else []
    notes = ["Rows and columns count from 0. An arrow shows how an actuator stretches."]
    if phases:
        notes.append(f"Under its name is its phase in radians{', for each of the two waves' if phases[1:] else ''}.")
    corner = (_MARGIN + _AXIS // 2, _MARGIN + _LINE + _AXIS)
    bottom = corner[1] + picture.height
    width = max(corner[0] + picture.width + _MARGIN, _width([title], 20), _width(notes, 15))
    drawn = Image.new("RGB", (width, bottom + _LINE * (len(key) + len(notes)) + _MARGIN), WHITE)
    drawn.paste(picture, corner)
    pen = ImageDraw.Draw(drawn)
    _write(pen, (_MARGIN, _MARGIN), title, 20)
    border = (picture.width - columns * _VOXEL) // 2
    across = corner[0] + border + _VOXEL * (np.arange(columns) + 0.5)
    down = corner[1] + border + _VOXEL * (np.arange(rows) + 0.5)
    for column, x in enumerate(across):
        _write(pen, (x, corner[1]), str(column), 17, "mm")
    for row, y in enumerate(down):
        _write(pen, (corner[0], y), str(row), 17, "mm")
    for number, (row, column) in enumerate(np.argwhere(np.isin(body.grid, ACTUATORS))):
        x, y = across[column], down[row]
        _write(pen, (x, y - 30), f"a{number}", 22, "mm")
        _write(pen, (x, y - 6), ", ".join(f"{wave[number]:.2f}" for wave in phases), 16, "mm")
        _arrow(pen, np.array([x, y + 25]), is_vertical=body.grid[row, column] == Voxel.VERTICAL)
    _write_key(pen, bottom, key, notes)
    return _png(drawn)


def design_sheet(title: str, notes: Sequence[str], designs: Sequence[tuple[Body, Sequence[str]]]) -> bytes:
    """A PNG of bodies on one scale, in reading order, each above its lines of text."""
    voxel = max(8, _SHEET_BODY // max(max(body.grid.shape) for body, _ in designs))
    pictures = [body_picture(body, min(voxel, 44)) for body, _ in designs]
    tallest = max(picture.height for picture in pictures)
    cell_width = max(_SHEET_BODY + 2 * _MARGIN, *(_width(lines, 15) for _, lines in designs))
    cell_height = tallest + 20 * max(len(lines) for _, lines in designs) + _MARGIN
    columns = min(len(designs), _SHEET_COLUMNS * (1 if len(designs) <= _SHEET_COLUMNS**2 else 2))
    top = _MARGIN + _LINE * (1 + len(notes)) + _MARGIN // 2
    width = max(columns * cell_width, _width([title], 20), _width(notes, 15))
    bottom = top + cell_height * -(-len(designs) // columns)
    drawn = Image.new("RGB", (width, bottom + _LINE * len(VOXEL_NAMES) + _MARGIN), WHITE)
    pen = ImageDraw.Draw(drawn)
    _write_key(pen, bottom, [(voxel_colour(kind), name) for kind, name in VOXEL_NAMES.items()], [])
    for place, line in enumerate([title, *notes]):
        _write(pen, (_MARGIN, _MARGIN + place * _LINE), line, 15 if place else 20)
    for place, (picture, (_, lines)) in enumerate(zip(pictures, designs, strict=True)):
        left, upper = _MARGIN + place % columns * cell_width, top + place // columns * cell_height
        drawn.paste(picture, (left - 8, upper + tallest - picture.height))
        for number, line in enumerate(lines):
            _write(pen, (left, upper + tallest + 20 * number + 8), line, 15)
    return _png(drawn)


def _write_key(pen: ImageDraw.ImageDraw, top: int, key: list[tuple[Colour, str]], notes: list[str]) -> None:
    for place, (colour, name) in enumerate(key):
        y = top + (place + 0.5) * _LINE
        pen.rectangle((_MARGIN, y - 9, _MARGIN + 18, y + 9), fill=colour, outline=SEAM)
        _write(pen, (_MARGIN + 28, y), name, 15)
    for place, note in enumerate(notes, start=len(key)):
        _write(pen, (_MARGIN, top + (place + 0.5) * _LINE), note, 15)


def _arrow(pen: ImageDraw.ImageDraw, middle: Floats, is_vertical: bool) -> None:
    along, aside = np.eye(2)[::-1] if is_vertical else np.eye(2)
    pen.line([*(middle - 12 * along), *(middle + 12 * along)], fill=INK, width=3)
    for way in (along, -along):
        base = middle + 9 * way
        pen.polygon([*(middle + 18 * way), *(base + 6 * aside), *(base - 6 * aside)], fill=INK)


def _write(pen: ImageDraw.ImageDraw, at: tuple[float, float], text: str, size: int, anchor: str = "lm") -> None:
    pen.text(at, " ".join(text.split()), fill=INK, font=ImageFont.load_default(size), anchor=anchor)


def _width(lines: Sequence[str], size: int) -> int:
    """Of a picture that holds these lines between its margins."""
    font = ImageFont.load_default(size)
    return 2 * _MARGIN + int(max((font.getlength(" ".join(line.split())) for line in lines), default=0))


def _png(picture: Image.Image) -> bytes:
    content = io.BytesIO()
    picture.save(content, "PNG")
    return content.getvalue()
