import io

import numpy as np
import pytest
from PIL import Image

import rcc
from rcc.basics.errors import InputError
from rcc.report.pictures.robots import CUT, WHITE, body_picture, distances, frame, side_by_side_gif, view_height
from rcc.tasks.drawing import voxel_colour
from rcc.values.body import Body, Voxel

BODY = Body.from_text("3412/3003")


def rollout(steps):
    actions = 1 + 0.5 * np.sin(0.3 * np.arange(steps)[:, None] + np.arange(BODY.actuator_count))
    return rcc.simulate(BODY, "Walker-v0", actions)


def colours(picture):
    return {colour for _, colour in picture.convert("RGB").getcolors(10**6)}


def test_a_body_is_drawn_upright_in_evogyms_colours():
    picture = body_picture(BODY)
    top_row = [picture.getpixel((28 + 40 * column, 28)) for column in range(4)]
    assert top_row == [(253, 141, 60), (107, 174, 214), (38, 38, 38), (191, 191, 191)]
    assert picture.getpixel((68, 68)) == WHITE


def test_a_cut_is_drawn_on_the_side_that_it_opens():
    assert CUT not in colours(body_picture(Body.from_text("33/33")))
    assert body_picture(Body.from_text("33/33", "0|1")).getpixel((48, 28)) == CUT
    assert body_picture(Body.from_text("33/33", "0|2")).getpixel((28, 48)) == CUT


def test_actuators_pale_as_they_stretch():
    assert sum(voxel_colour(Voxel.VERTICAL, 0.6)) < sum(voxel_colour(Voxel.VERTICAL, 1.6))
    walk = rollout(30)
    at_rest, moving = (colours(frame(walk, state, (200, 150), 1.0)) for state in (0, 20))
    assert voxel_colour(Voxel.HORIZONTAL) in at_rest
    assert moving - at_rest


def test_the_distance_is_the_walkers_reward_in_voxels():
    walk = rollout(100)
    assert distances(walk)[-1] == pytest.approx(10 * walk.total_reward)


def test_a_gif_lasts_as_long_as_its_longest_panel_and_holds_the_shorter_still():
    data = side_by_side_gif([("long $\\frac$ <b>", rollout(90)), ("short\nlines", rollout(30))])
    gif = Image.open(io.BytesIO(data))
    assert (gif.format, gif.n_frames) == ("GIF", 31)
    assert len(data) < 150_000
    halves = []
    for place in (15, 30):
        gif.seek(place)
        halves.append(np.split(np.asarray(gif.convert("RGB")), 2, axis=1))
    assert [np.array_equal(*pair) for pair in zip(*halves, strict=True)] == [False, True]


def test_a_gif_needs_a_rollout():
    with pytest.raises(InputError, match="at least one"):
        side_by_side_gif([])


def test_the_camera_keeps_up_with_a_fall_and_draws_the_other_objects():
    fall = rcc.simulate(BODY, rcc.Task(start=(1, 60)), np.ones((130, BODY.actuator_count)))
    for state in range(0, 131, 10):
        picture = np.asarray(frame(fall, state, (100, 100), view_height([fall])))
        rows = np.flatnonzero((picture == voxel_colour(Voxel.SOFT)).all(axis=2).any(axis=1))
        assert 0 < rows.min() < rows.max() < 99
    carried = rcc.simulate(rcc.Body([[3] * 5] * 4), "Carrier-v0", np.ones((1, 20)))
    assert voxel_colour(Voxel.SOFT) in colours(frame(carried, 0, (200, 150), view_height([carried])))


def test_a_gifs_label_stands_out_from_dark_terrain(monkeypatch):
    dark = voxel_colour(Voxel.RIGID)
    monkeypatch.setattr("rcc.report.pictures.robots.frame", lambda _, state, size, height: Image.new("RGB", size, dark))
    gif = Image.open(io.BytesIO(side_by_side_gif([("caption", rollout(3))])))
    assert WHITE in colours(gif.crop((0, 30, 150, 50)))
