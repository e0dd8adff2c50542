"""Measures how well a reading of gaze and head agrees with what eyes and heads can do.

While the head turns, the eyes hold a target by turning against it. So short windows are taken from
all over a recording, and gaze "holds" in one if the head turns and gaze in the world moves far
less, at any of a few eye delays. Another reading wins if it holds in clearly more windows than the
given one, and clearly more often than it would with the eye's movements reversed.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazecue.engine.gaze.stuck import STUCK, follow_stuck
from gazecue.engine.geometry.vectors import (
    FORWARD,
    angle_deg,
    compose,
    inverse,
    put,
    put_quaternion,
    quaternion,
    rotate,
    vector,
)
from gazecue.engine.kernel import kernel
from gazecue.engine.samples import Floats, Rows
from gazecue.engine.streams.excerpt import DELAYS_S, WINDOW_S, Flags

# An eye turns some 55 degrees at most, and trackers follow it less far.
FARTHEST_EYE_DEG = 65.0
_MIN_TURN_DEG = 1.2  # in a window; less is lost in a tracker's noise
_HELD_SHARE = 0.35  # gaze that moves less than this share of the head's turn is holding a target
_SPIN_DEG = 45.0  # in a window: a head can, but not for long
_UPSIDE_DOWN = -0.5  # 30° beyond lying on the back or side
# People who walk or search hold a target in only one head turn of ten, by this measure.
_CLEARLY_MORE, FEWEST_WINS, _LEAST_HELD = 3.0, 10, 0.08
_SOMEWHAT_MORE, _ASIDE_DEG = 1.5, 3.0

_POINT = np.dtype(
    [
        ("eye", "f8", (3,)),
        ("head_rotation", "f8", (4,)),
        ("off_centre_deg", "f8"),
        ("head_up", "f8"),  # 1 for an upright head, and -1 for one that is upside down
        # These are over the window that ends here.
        ("turn", "f8", (3,)),  # where the head now faces, as it saw that before
        ("turn_deg", "f8"),
        ("moved_deg", "f8"),  # gaze as it was sent
        ("drift_deg", "f8", (len(DELAYS_S),)),  # gaze in the world
        ("chance_drift_deg", "f8"),  # if the eye had moved the opposite way
        ("is_stuck", "?"),
    ],
    align=True,
)


@kernel
def _measure(
    directions: Floats, rotations: Floats, in_world: bool, stuck: Rows, points: Rows
) -> None:
    for index in range(len(points)):
        point, last = points[index], max(index - 1, 0)
        head, eye = quaternion(rotations[0, index]), vector(directions[index])
        eye = rotate(inverse(head), eye) if in_world else eye
        put(point.eye, eye)
        put_quaternion(point.head_rotation, head)
        point.off_centre_deg = angle_deg(eye, FORWARD)
        point.head_up = rotate(head, (0.0, 1.0, 0.0))[1]
        turn = compose(inverse(quaternion(rotations[0, last])), head)
        put(point.turn, rotate(turn, FORWARD))
        point.turn_deg = angle_deg(vector(point.turn), FORWARD)
        point.moved_deg = angle_deg(vector(directions[last]), vector(directions[index]))
        for delay in range(rotations.shape[0]):
            before = rotate(quaternion(rotations[delay, last]), vector(points[last].eye))
            now = rotate(quaternion(rotations[delay, index]), eye)
            point.drift_deg[delay] = angle_deg(before, now)
        before = rotate(quaternion(rotations[0, last]), eye)
        point.chance_drift_deg = angle_deg(before, rotate(head, vector(points[last].eye)))
        follow_stuck(stuck[0], point, WINDOW_S)
        point.is_stuck = stuck[0].is_stuck


@dataclass(frozen=True)
class Evidence:
    """What one reading makes of an excerpt."""

    eyes: Floats  # the valid directions in the head's frame
    beyond_share: float  # of those, further out than an eye turns
    off_centre_deg: float  # their median
    turns: int  # windows in which the head turns
    held: Flags  # for each window, whether gaze stayed on its target while the head turned
    by_chance: int  # how many would, if the eye had moved the opposite way in each
    spin_share: float
    upside_down_share: float
    stuck_share: float
    points: Rows
    is_turn: Flags

    @property
    def holds(self) -> int:
        return int(np.count_nonzero(self.held))

    @property
    def holds_often(self) -> bool:
        """Whether gaze holds targets far more often than it would by chance."""
        least = max(FEWEST_WINS, _LEAST_HELD * self.turns, _CLEARLY_MORE * self.by_chance)
        return self.holds >= least

    def holds_better_than(self, other: "Evidence") -> bool:
        """A sign test over the windows in which only one of the two readings holds a target.

        A smaller margin will do if only this reading has the head turn to where the eye is.
        """
        wins, losses = map(np.count_nonzero, (self.held & ~other.held, other.held & ~self.held))
        if wins < max(FEWEST_WINS, _SOMEWHAT_MORE * losses):
            return False
        is_clear = self.holds_often and wins >= _CLEARLY_MORE * losses
        return bool(is_clear or ((self._eye_leads() > 0) & (other._eye_leads() < 0)).any())

    def head_by_eye(self) -> float:
        """How far the head turns for each degree of the eye's, while gaze holds a target."""
        windows = self.points[1:][self.held]
        return float(np.median(windows["turn_deg"] / windows["moved_deg"]))

    def _eye_leads(self) -> NDArray[np.int_]:
        """For x and y: 1 if the head mostly turns to the eye's side, -1 if away, else 0."""
        eyes, turns = self.points["eye"][:, :2], self.points["turn"][1:, :2]
        aside = (eyes[1:] + eyes[:-1]) / 2 - np.median(self.eyes[:, :2], axis=0)
        counts = self.is_turn[:, None] & (np.abs(turns) > math.radians(_MIN_TURN_DEG))
        counts &= np.abs(aside) > math.radians(_ASIDE_DEG)
        to, away = ((counts & (sign * aside * turns > 0)).sum(axis=0) for sign in (1, -1))
        is_clear = np.maximum(to, away) >= 2 * np.minimum(to, away) + 2 * FEWEST_WINS
        return np.asarray(np.sign(to - away) * is_clear)


def evidence_of(
    directions: Floats, rotations: Floats | None, in_world: bool, is_window: Flags
) -> Evidence:
    """`rotations` are the head's, as `Excerpt.poses` gives them."""
    if rotations is None:  # then gaze in the world says nothing of the eye
        still = (math.nan,) * 4 if in_world else (0.0, 0.0, 0.0, 1.0)
        rotations = np.tile(still, (len(DELAYS_S), len(directions), 1))
    points = np.zeros(len(directions), _POINT)
    arrays = np.ascontiguousarray(directions), np.ascontiguousarray(rotations)
    _measure(*arrays, in_world, np.zeros(1, STUCK), points)
    is_valid, windows = np.isfinite(points["eye"][:, 0]), points[1:]
    off_centre_deg = points["off_centre_deg"][is_valid]
    turn_deg = windows["turn_deg"]
    # Gaze that repeats exactly is a frozen tracker's, and holds nothing.
    is_turn = is_window & (turn_deg > _MIN_TURN_DEG) & (windows["moved_deg"] > 0)
    held = is_turn & (np.less(windows["drift_deg"].T, _HELD_SHARE * turn_deg))
    return Evidence(
        points["eye"][is_valid],
        _share(off_centre_deg > FARTHEST_EYE_DEG),
        float(np.median(off_centre_deg)) if len(off_centre_deg) else 0.0,
        int(is_turn.sum()),
        held[held.sum(axis=1).argmax()],
        int((is_turn & (windows["chance_drift_deg"] < _HELD_SHARE * turn_deg)).sum()),
        _share(turn_deg[is_window & np.isfinite(turn_deg)] > _SPIN_DEG),
        _share(points["head_up"][np.isfinite(points["head_up"])] < _UPSIDE_DOWN),
        _share(points["is_stuck"][is_valid]),
        points,
        is_turn,
    )


def _share(flags: Flags) -> float:
    return int(np.count_nonzero(flags)) / max(len(flags), 1)


def lever_m(times: Floats, positions: Floats, rotations: Floats, is_window: Flags) -> float | None:
    """How far the head sways for each radian that it turns, which is about a neck's length.

    Changes of speed are compared, so that steady travel does not count. None if it cannot be told.
    """
    x, y, z, w = rotations[0].T
    forward = np.column_stack([2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)])
    windows = np.diff(times).clip(WINDOW_S / 10)[:, None] / WINDOW_S  # they differ by a sample
    turns, moves = (np.diff(a, axis=0) / windows for a in (forward, positions))
    swerve, sway = (np.linalg.norm(np.diff(a, axis=0), axis=1) for a in (turns, moves))
    is_used = is_window[1:] & is_window[:-1] & (swerve > math.radians(0.3)) & np.isfinite(sway)
    # A neck's turns start and stop, whereas a vehicle goes steadily round a bend.
    is_used &= abs(np.diff(np.linalg.norm(turns, axis=1))) > 0.5 * swerve
    if is_used.sum() < 2 * FEWEST_WINS:
        return None
    travel = np.linalg.norm(moves, axis=1)[1:]
    if not np.median(sway[is_used]) > 0.15 * np.median(
        travel[is_used]
    ):  # a vehicle, or no position
        return None
    return float(np.median(sway[is_used] / swerve[is_used]))
