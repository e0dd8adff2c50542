"""A moving thing's recent poses, so that it can be placed at the moment when the eye saw it."""

import numpy as np

from gazecue.engine.fields import Quaternion, Vector
from gazecue.engine.geometry.poses import POSE, pose_between, put_pose, step_between
from gazecue.engine.kernel import step
from gazecue.engine.samples import Row

_KEPT, _LEAST_STEP_S = 32, 0.008  # together, longer than the longest eye delay
_SAME_FRAME_S = 0.0005
_MOTION_S = 0.125  # poses further apart than this are separate places, with no path between them
_LEAST_AHEAD_S = 0.035  # motion goes on past the last pose for this long, or for two steps
_TURN_DEG_S2 = 2000.0
_SETTING_OFF_M, _SETTING_OFF_DEG = 0.05, 1.0  # a first step from rest that is no jump

TRACK = np.dtype([("count", "i8"), ("poses", POSE, (_KEPT,))])


@step
def _pose(track: Row, number: int) -> Row:
    return track.poses[number & (_KEPT - 1)]


@step
def extend_track(track: Row, time: float, position: Vector, rotation: Quaternion) -> None:
    """Add a pose. It replaces the last, if that came too soon to be worth keeping."""
    if track.count > 1:
        last = _pose(track, track.count - 1)
        is_close = last.steps > 0 and last.time - _pose(track, track.count - 2).time < _LEAST_STEP_S
        if time - last.time < (_LEAST_STEP_S if is_close else _SAME_FRAME_S):
            track.count -= 1
    pose = _pose(track, track.count)
    put_pose(pose, time, position, rotation)
    if track.count:
        last = _pose(track, track.count - 1)
        span, (moved, turn_deg, is_jump) = time - last.time, step_between(last, pose, _TURN_DEG_S2)
        if _SAME_FRAME_S <= span <= _MOTION_S:
            pose.speed_m_s, pose.turn_deg_s = moved / span, turn_deg / span
            pose.steps = 0 if is_jump else min(last.steps + 1, 2)
        else:
            is_jump = moved > _SETTING_OFF_M or turn_deg > _SETTING_OFF_DEG
        pose.jumps = last.jumps + is_jump
    track.count += 1


@step
def pose_on_track(track: Row, moment: float, takes_jumps: bool) -> tuple[Vector, Quaternion, int]:
    """The position and rotation at a moment, and the number of jumps before it.

    With `takes_jumps`, a jump that came after the moment is taken as made.
    """
    newest = number = track.count - 1
    while number > max(0, track.count - _KEPT) and _pose(track, number).time > moment:
        if takes_jumps and _pose(track, number).steps == 0:
            break
        number -= 1
    a = b = here = _pose(track, number)
    if moment > here.time and number < newest:
        b = _pose(track, number + 1) if _pose(track, number + 1).steps else here
    elif moment > here.time and here.steps == 2:
        before = _pose(track, number - 1)
        if moment - here.time <= max(_LEAST_AHEAD_S, 2 * (here.time - before.time)):
            a = before
    return pose_between(a, b, moment)
