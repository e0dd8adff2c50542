"""Searches, within bounds, for the values of a few quantities that give an object wanted odds."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

Point = tuple[float, ...]
Goal = float | Literal["most", "least"]

_HALVINGS = 20


class Range(NamedTuple):
    """A quantity that may vary. A change of `unit` costs the same in each."""

    start: float
    low: float
    high: float
    unit: float = 1.0


class Found(NamedTuple):
    """The result of a search."""

    values: Point
    probability: float
    reached: bool  # False: the goal lies out of bounds, and this is as near as they allow


def search(
    probability_at: Callable[[Point], float],
    ranges: Sequence[Range],
    goal: Goal,
    steps: int = 9,
    zooms: int = 8,
    is_allowed: Callable[[Point], bool] = lambda _: True,
) -> Found:
    """The least change from the start that gives the goal; or the most or least probability.

    Learnt odds need not be monotonic, so it scans a grid of `steps` a side before it narrows in.
    `is_allowed` may be slow, as it is asked only of points that would be chosen.

    >>> found = search(lambda at: at[0] / 10, [Range(start=1, low=0, high=9)], goal=0.5)
    >>> round(found.values[0], 3)
    5.0
    """
    probability_at, is_allowed = functools.cache(probability_at), functools.cache(is_allowed)
    start = tuple(min(max(each.start, each.low), each.high) for each in ranges)
    wanted = {"most": math.inf, "least": -math.inf}[goal] if isinstance(goal, str) else goal
    sense = 1.0 if wanted >= probability_at(start) else -1.0

    def change(point: Point) -> float:
        return math.hypot(*[(x - r.start) / r.unit for x, r in zip(point, ranges, strict=True)])

    def reaches(point: Point) -> bool:
        return sense * probability_at(point) >= sense * wanted

    def best_of(points: list[Point]) -> Point:
        """The least change that reaches the goal, or else the point that is nearest to it."""
        points.sort(key=change)
        for point in filter(reaches, points):
            if point == start or is_allowed(point):
                return point
        points.sort(key=lambda point: -sense * probability_at(point))
        return next(point for point in points if point == start or is_allowed(point))

    def drawn_in(far: Point, will_do: Callable[[Point], bool]) -> Point:
        short = start
        for _ in range(_HALVINGS):
            middle = tuple([(a + b) / 2 for a, b in zip(short, far, strict=True)])
            short, far = (short, middle) if will_do(middle) else (middle, far)
        return far

    best = best_of([start, *_grid([_spaced(r.low, r.high, steps) for r in ranges])])
    widths = [(r.high - r.low) / (steps - 1) for r in ranges]
    for _ in range(zooms):
        widths = [width / 2 for width in widths]
        around = [
            sorted({min(max(x + step * width, r.low), r.high) for step in range(-2, 3)})
            for x, width, r in zip(best, widths, ranges, strict=True)
        ]
        best = best_of(_grid(around))
    if not reaches(best):
        return Found(best, probability_at(best), isinstance(goal, str))
    if not is_allowed(least := drawn_in(best, reaches)):
        least = drawn_in(best, lambda point: reaches(point) and is_allowed(point))
    return Found(least, probability_at(least), True)


def _spaced(low: float, high: float, steps: int) -> list[float]:
    return sorted({low + (high - low) * step / (steps - 1) for step in range(steps - 1)} | {high})


def _grid(axes: Sequence[Sequence[float]]) -> list[Point]:
    return list(itertools.product(*axes))
