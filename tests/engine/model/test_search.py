import math

import pytest

from gazecue.engine.model.search import Range, search


def logistic(x):
    return 1 / (1 + math.exp(-x))


def plane(point):
    return logistic(3 * point[0] + 4 * point[1] - 2.5)


SQUARE = [Range(0, -1, 1), Range(0, -1, 1)]


def test_it_finds_the_nearest_point_with_the_wanted_odds():
    found = search(plane, SQUARE, 0.5)
    assert found.reached and found.probability == pytest.approx(0.5, abs=1e-5)
    assert math.hypot(*found.values) == pytest.approx(0.5, abs=0.005)


def test_a_dearer_quantity_changes_less():
    assert abs(search(plane, [Range(0, -1, 1), Range(0, -1, 1, 0.05)], 0.5).values[1]) < 0.02


def test_it_lowers_odds_too():
    assert search(plane, SQUARE, 0.01).probability == pytest.approx(0.01, abs=1e-6)


@pytest.mark.parametrize(
    ("goal", "corner", "reached"), [("most", 1, True), ("least", -1, True), (0.9999, 1, False)]
)
def test_it_stays_within_bounds(goal, corner, reached):
    found = search(plane, SQUARE, goal)
    assert (found.values, found.reached) == ((corner, corner), reached)


def test_it_finds_a_peak_inside_the_bounds_past_a_dip():
    def bumpy(point):
        return 0.3 * math.exp(-(point[0] ** 2)) + 0.9 * math.exp(-((point[0] - 6.3) ** 2))

    assert search(bumpy, [Range(0, 0, 10)], "most").values[0] == pytest.approx(6.3, abs=0.01)


def test_what_makes_no_difference_stays_as_it_was():
    found = search(lambda point: logistic(point[0]), [Range(0, -3, 3), Range(0.37, 0, 1)], "most")
    assert found.values == pytest.approx((3, 0.37), abs=1e-3)


def test_a_start_out_of_bounds_is_brought_in():
    assert search(lambda point: 0.5, [Range(9, 0, 2)], 0.5).values == (2,)


def test_it_keeps_to_what_is_allowed_and_seldom_asks():
    asked = []

    def is_allowed(at):
        asked.append(at)
        return not 4 < at[0] < 6

    def found(goal):
        return search(lambda at: at[0] / 10, [Range(1, 0, 9)], goal, is_allowed=is_allowed)

    assert found(0.7).values[0] == pytest.approx(7) and len(asked) < 10
    assert found(0.5).values[0] == pytest.approx(6, abs=1e-4)
