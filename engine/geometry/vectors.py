"""Vectors and quaternions (x, y, z, w) as tuples, which kernels use without allocating."""

import math
from typing import Any

from gazecue.engine.fields import Quaternion, Vector
from gazecue.engine.kernel import step

FORWARD: Vector = (0.0, 0.0, 1.0)
NOWHERE: Vector = (math.nan, math.nan, math.nan)


@step
def vector(values: Any) -> Vector:
    return (values[0], values[1], values[2])


@step
def quaternion(values: Any) -> Quaternion:
    return (values[0], values[1], values[2], values[3])


@step
def put(target: Any, v: Vector) -> None:
    """Write a vector into an array or a field of a row."""
    target[0], target[1], target[2] = v


@step
def put_quaternion(target: Any, q: Quaternion) -> None:
    target[0], target[1], target[2], target[3] = q


@step
def add(a: Vector, b: Vector) -> Vector:
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


@step
def subtract(a: Vector, b: Vector) -> Vector:
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


@step
def scaled(v: Vector, factor: float) -> Vector:
    return (v[0] * factor, v[1] * factor, v[2] * factor)


@step
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@step
def cross(a: Vector, b: Vector) -> Vector:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


@step
def length(v: Vector) -> float:
    return math.sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2])


@step
def unit(v: Vector) -> Vector:
    norm = length(v)
    return scaled(v, 1 / norm) if norm > 0 else NOWHERE


@step
def angle_deg(a: Vector, b: Vector) -> float:
    return math.degrees(math.atan2(length(cross(a, b)), dot(a, b)))


@step
def yaw_pitch_deg(v: Vector) -> tuple[float, float]:
    """A direction's angles: to the right of +Z, and upwards."""
    yaw, pitch = math.atan2(v[0], v[2]), math.atan2(v[1], math.hypot(v[0], v[2]))
    return math.degrees(yaw), math.degrees(pitch)


@step
def heading(yaw_deg: float, pitch_deg: float = 0.0) -> Vector:
    """The direction with this yaw and pitch."""
    yaw, pitch = math.radians(yaw_deg), math.radians(pitch_deg)
    return (math.cos(pitch) * math.sin(yaw), math.sin(pitch), math.cos(pitch) * math.cos(yaw))


@step
def turned(yaw_deg: float, pitch_deg: float) -> Quaternion:
    """The rotation of a head turned to the right and then upwards, with no roll."""
    yaw, pitch = math.radians(yaw_deg) / 2, math.radians(pitch_deg) / 2
    return compose(
        (0.0, math.sin(yaw), 0.0, math.cos(yaw)), (-math.sin(pitch), 0.0, 0.0, math.cos(pitch))
    )


@step
def rotate(q: Quaternion, v: Vector) -> Vector:
    """v + w·t + axis × t, where t = 2·axis × v. Written out, since Python calls it often."""
    x, y, z, w = q[0], q[1], q[2], q[3]
    a, b, c = (y * v[2] - z * v[1]) * 2.0, (z * v[0] - x * v[2]) * 2.0, (x * v[1] - y * v[0]) * 2.0
    return (
        v[0] + a * w + (y * c - z * b),
        v[1] + b * w + (z * a - x * c),
        v[2] + c * w + (x * b - y * a),
    )


@step
def inverse(q: Quaternion) -> Quaternion:
    return (-q[0], -q[1], -q[2], q[3])


@step
def compose(a: Quaternion, b: Quaternion) -> Quaternion:
    """The rotation b, then a."""
    u, v = (a[0], a[1], a[2]), (b[0], b[1], b[2])
    x, y, z = add(add(scaled(v, a[3]), scaled(u, b[3])), cross(u, v))
    return (x, y, z, a[3] * b[3] - dot(u, v))


@step
def unit_quaternion(q: Quaternion) -> Quaternion:
    norm = math.sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3])
    return (q[0] / norm, q[1] / norm, q[2] / norm, q[3] / norm)


@step
def rotation_between(a: Vector, b: Vector) -> Quaternion:
    """The shortest turn from unit vector a to b, which must not be opposite."""
    x, y, z = cross(a, b)
    return unit_quaternion((x, y, z, 1 + dot(a, b)))


@step
def times(a: Vector, b: Vector) -> Vector:
    """The product axis by axis, as a scale is applied."""
    return (a[0] * b[0], a[1] * b[1], a[2] * b[2])


@step
def divided(a: Vector, b: Vector) -> Vector:
    return (a[0] / b[0], a[1] / b[1], a[2] / b[2])


@step
def nearest_on_line(start: Vector, end: Vector, direction: Vector) -> Vector:
    """The point from `start` to `end` at the least angle from a direction, as seen from 0."""
    along = subtract(end, start)
    across, to_start, to_along = dot(start, along), dot(direction, start), dot(direction, along)
    rise = to_along * dot(start, start) - to_start * across
    fall = to_start * dot(along, along) - to_along * across
    if 0 < rise < fall:
        return add(start, scaled(along, rise / fall))
    return start if to_start * length(end) >= dot(direction, end) * length(start) else end


@step
def tilted(direction: Vector, tilt_deg: float, round_deg: float) -> Vector:
    """The direction so far from a unit vector, and so far round it."""
    right = unit(cross((0.0, 1.0, 0.0) if abs(direction[1]) < 0.99 else FORWARD, direction))
    tilt, around = math.radians(tilt_deg), math.radians(round_deg)
    aside = add(scaled(right, math.cos(around)), scaled(cross(direction, right), math.sin(around)))
    return add(scaled(direction, math.cos(tilt)), scaled(aside, math.sin(tilt)))
