import math

import numpy as np
from fast_paths import assert_observations_equal_the_sprites
from scenes import play, scene

import counterplay as cp


def _lander():
    return scene("   ; A ;   ", avatar="LanderAvatar physicstype=CONT speed=0")


def test_a_lander_is_drawn_pointing_where_it_is_steered():
    for keys in ("", "R", "LL", "RRRRRRR"):
        state = play(_lander(), keys)
        (lander,), picture = state.sprites, np.asarray(cp.draw_state(state, 100))
        rows, columns = np.nonzero(picture[..., 0] < 100)
        down, across = rows - 10 * lander.y - 49.5, columns - 10 * lander.x - 49.5
        is_eye = np.hypot(down, across) < 38
        angle = math.atan2(down[is_eye].mean(), across[is_eye].mean())
        assert math.isclose(angle, 0.3 * (keys.count("R") - keys.count("L")), abs_tol=0.08)


def test_pixels_turn_a_lander_as_pictures_do():
    assert_observations_equal_the_sprites(_lander(), cell=12, steps=9)
