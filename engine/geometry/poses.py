"""A pose of the head or of an object: whether it jumped there, and what lay on the way."""

import math
from typing import Any

import numpy as np

from gazecue.engine.fields import Quaternion, Vector
from gazecue.engine.geometry.vectors import (
    add,
    length,
    put,
    put_quaternion,
    quaternion,
    scaled,
    subtract,
    unit_quaternion,
    vector,
)
from gazecue.engine.kernel import step
from gazecue.engine.samples import Row

# A step is a jump if it goes this far beyond twice the speed of the last, with this acceleration.
# Snap turns start at 15 degrees.
_JUMP_M, _JUMP_M_S2, _JUMP_DEG = 0.25, 50.0, 10.0

POSE = np.dtype(
    [
        ("time", "f8"),
        ("position", "f8", (3,)),
        ("rotation", "f8", (4,)),
        ("speed_m_s", "f4"),
        ("turn_deg_s", "f4"),
        ("steps", "i4"),  # of unbroken motion that led here, on an object's track
        ("jumps", "i4"),  # so far
    ]
)


@step
def _dot(a: Quaternion, b: Quaternion) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


@step
def put_pose(pose: Row, time: float, position: Vector, rotation: Quaternion) -> None:
    """Write a pose that is at rest, and the first of its run."""
    pose.time, pose.speed_m_s, pose.turn_deg_s, pose.steps, pose.jumps = time, 0, 0, 0, 0
    put(pose.position, position)
    put_quaternion(pose.rotation, rotation)


@step
def step_between(last: Row, pose: Row, turn_deg_s2: float) -> tuple[float, float, bool]:
    """The metres and degrees from one pose to the next, and whether motion cannot explain them."""
    span = pose.time - last.time
    moved = length(subtract(vector(pose.position), vector(last.position)))
    cosine = min(1.0, abs(_dot(quaternion(pose.rotation), quaternion(last.rotation))))
    turn_deg = math.degrees(2 * math.acos(cosine))
    most_m = _JUMP_M + span * (2 * last.speed_m_s + _JUMP_M_S2 * span / 2)
    most_deg = _JUMP_DEG + span * (2 * last.turn_deg_s + turn_deg_s2 * span / 2)
    return moved, turn_deg, moved > most_m or turn_deg > most_deg


@step
def pose_between(a: Row, b: Row, moment: float) -> tuple[Vector, Quaternion, int]:
    """The position, rotation and jumps at a moment between two poses or beyond; or of just one."""
    start, p, q = vector(a.position), quaternion(a.rotation), quaternion(b.rotation)
    jumps: Any = np.int64(a.jumps)
    if a.time == b.time:
        return start, p, jumps
    share = (moment - a.time) / (b.time - a.time)
    position = add(start, scaled(subtract(vector(b.position), start), share))
    if p == q:  # exactly, so that a thing at rest does not seem to change
        return position, p, jumps
    u, v = 1 - share, math.copysign(1.0, _dot(p, q)) * share
    mixed = (u * p[0] + v * q[0], u * p[1] + v * q[1], u * p[2] + v * q[2], u * p[3] + v * q[3])
    return position, unit_quaternion(mixed), jumps
