import numpy as np
import pytest

from rcc.values.body import Body
from rcc.values.geometry import geometry_of


def test_the_nine_features_of_a_two_legged_body():
    features = geometry_of(Body.from_text("3113/1001"))
    assert features._asdict() == pytest.approx(
        {
            "actuator_x": 0.5,
            "actuator_spread": 0.375,
            "actuator_height": 0.75,
            "contact_width": 0.5,
            "contact_gaps": 1,
            "compactness": 0.75,
            "aspect_ratio": 2,
            "mass_x": 0.5,
            "mass_y": (4 * 0.75 + 2 * 0.25) / 6,
        }
    )


def test_empty_borders_change_nothing():
    body = Body.from_text("341/102")
    assert geometry_of(Body(np.pad(body.grid, ((1, 2), (2, 0))))) == geometry_of(body)


def test_a_mirror_image_mirrors_the_horizontal_features_alone():
    body = Body.from_text("3411/1020")
    left, right = geometry_of(body), geometry_of(Body(body.grid[:, ::-1]))
    assert left.actuator_x < 0.5
    assert right == pytest.approx(left._replace(actuator_x=1 - left.actuator_x, mass_x=1 - left.mass_x))


def test_a_single_voxel_has_finite_features():
    assert geometry_of(Body.from_text("3")) == (0.5, 0, 0.5, 1, 0, 1, 1, 0.5, 0.5)
