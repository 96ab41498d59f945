import math

import numpy as np
import pytest

pytest.importorskip("gymnasium")

from gymnasium.utils.env_checker import check_env

from mcd.experiments.world import BAD, DISCS, GOOD, WALL, DiscWorld

STRAIGHT, PIVOT = 0, 4
STRIDE = 5 * math.sin(1)


def scene(x, y, heading=0.0, discs=()):
    """A world whose other discs lie far outside the walls."""
    world = DiscWorld()
    world.reset(seed=0)
    world.pose[:] = x, y, heading
    world.discs[:] = -1000
    for index, (*centre, kind) in enumerate(discs):
        world.discs[index], world.kinds[index] = centre, kind
    return world


def test_passes_gymnasiums_checker():
    check_env(DiscWorld(), skip_render_check=True)


def test_going_straight_in_the_open_earns_a_tenth_more():
    world = scene(150, 250)
    observation, reward, terminated, truncated, _ = world.step(STRAIGHT)
    assert world.pose == pytest.approx([150 + STRIDE, 250, 0])
    assert (observation == 1).all()
    assert reward == pytest.approx(1.1)
    assert not terminated and not truncated
    assert world.step(PIVOT)[1] == 1


@pytest.mark.parametrize(("action", "turn"), [(1, 0.2), (2, -0.2), (3, -0.5), (4, 0.5)])
def test_turns_by_the_wheels_difference(action, turn):
    world = scene(150, 250, 1.0)
    world.step(action)
    assert world.pose[2] == pytest.approx(1 + turn)


def test_a_near_wall_is_seen_by_every_eye_and_lowers_the_reward():
    observation, reward, *_ = scene(280 - STRIDE, 250).step(STRAIGHT)
    expected = 20 / np.cos(np.linspace(-1, 1, 9)) / 85
    assert observation[WALL::3] == pytest.approx(expected)
    assert reward == pytest.approx(expected.mean())


def test_a_wall_stops_the_move_but_not_the_turn():
    world = scene(299, 250)
    world.step(1)
    assert world.pose == pytest.approx([299, 250, 0.2])


def test_an_eye_sees_only_the_nearest_thing():
    world = scene(240 - STRIDE, 250, discs=[(290, 250, GOOD), (270, 250, BAD)])
    middle_eye = world.step(STRAIGHT)[0].reshape(9, 3)[4]
    assert middle_eye == pytest.approx([1, 1, 20 / 85])


@pytest.mark.parametrize(("kind", "food"), [(GOOD, 5), (BAD, -6)])
def test_an_eaten_disc_pays_once_and_is_replaced(kind, food):
    world = scene(150, 250, discs=[(172, 250, kind)])
    assert world.step(STRAIGHT)[1] == pytest.approx(food + 1.1)
    assert world.step(STRAIGHT)[1] == pytest.approx(1.1)
    assert (world.discs[0] >= 20).all()


def test_a_disc_behind_a_wall_is_neither_seen_nor_eaten():
    observation, reward, *_ = scene(292, 250, discs=[(312, 250, GOOD)]).step(STRAIGHT)
    assert (observation[GOOD::3] == 1).all()
    assert reward < 1


def test_a_stale_disc_is_replaced():
    world = scene(150, 250)
    world.lives[3] = 1
    world.step(STRAIGHT)
    assert np.flatnonzero(world.discs[:, 0] > 0).tolist() == [3]


def test_a_random_walk_stays_inside_with_all_its_discs():
    world = DiscWorld()
    world.reset(seed=1)
    for action in np.random.default_rng(1).integers(5, size=8000):
        observation, *_ = world.step(action)
        assert 0 <= observation.min() <= observation.max() <= 1
        assert 10 < world.pose[0] < 690 and 10 < world.pose[1] < 490
    assert (world.lives > 0).sum() == DISCS


@pytest.mark.parametrize("action", [-1, 5])
def test_refuses_an_unknown_action(action):
    with pytest.raises(ValueError, match="0 to 4"):
        scene(150, 250).step(action)
