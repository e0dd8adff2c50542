"""Where an object lies relative to the head, the field of view and a saccade's path."""

import math

from gazecue.engine.cues.events import Turn
from gazecue.engine.fields import Vector
from gazecue.engine.geometry.vectors import (
    FORWARD,
    angle_deg,
    cross,
    inverse,
    length,
    rotate,
    subtract,
    unit,
    yaw_pitch_deg,
)
from gazecue.engine.state import SubjectState

# Saccades curve, and their first samples are noisy, so "towards" is a generous wedge.
HEADING_DEG = 20.0
# A turn is asked for until the object is this far inside the view, so that it cannot flicker.
TURN_HYSTERESIS_DEG = 10.0
# Further round than this either way will do, so the way already given stands.
BEHIND_DEG = 150.0


def in_head_frame(state: SubjectState, position: Vector) -> Vector:
    """The unit vector from the eye to a position, in the head's frame."""
    offset = subtract(position, state.origin)
    return rotate(inverse(state.head_rotation), unit(offset)) if length(offset) else FORWARD


def is_heading_for(before: Vector, now: Vector, target: Vector) -> bool:
    """Whether gaze that went from `before` to `now` is on its way to the direction `target`."""
    return angle_deg(cross(before, now), cross(before, target)) <= HEADING_DEG


def beyond_view_deg(direction: Vector, field_of_view_deg: tuple[float, float]) -> float:
    """At least how far outside the view a direction in the head's frame lies; negative inside."""
    if field_of_view_deg[0] > 180:
        return angle_deg(direction, FORWARD) - field_of_view_deg[0] / 2
    halves = [math.radians(angle / 2) for angle in field_of_view_deg]
    sine = max(
        abs(across) * math.cos(half) - direction[2] * math.sin(half)
        for across, half in zip(direction[:2], halves, strict=True)
    )
    return math.degrees(math.asin(min(max(sine, -1.0), 1.0)))


def way_to_turn(
    direction: Vector, field_of_view_deg: tuple[float, float], so_far: Turn | None
) -> Turn | None:
    """Which way to turn to see a direction in the head's frame; None while it is in view."""
    yaw, pitch = yaw_pitch_deg(direction)
    if so_far in ("left", "right") and abs(yaw) > BEHIND_DEG and field_of_view_deg[0] < 360:
        return so_far
    half_width, half_height = field_of_view_deg[0] / 2, field_of_view_deg[1] / 2
    if not so_far and abs(yaw) <= half_width and abs(pitch) <= half_height:
        return None
    beyond: dict[Turn, float] = {
        "right": yaw - half_width,
        "left": -yaw - half_width,
        "up": pitch - half_height,
        "down": -pitch - half_height,
    }
    if so_far:
        beyond[so_far] += min(TURN_HYSTERESIS_DEG, half_width / 2, half_height / 2)
    way = max(beyond, key=beyond.__getitem__)
    return way if beyond[way] > 0 else None
