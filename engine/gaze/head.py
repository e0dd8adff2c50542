"""The head's pose at any recent moment, from the samples seen so far."""

import math

from gazecue.engine.fields import IDENTITY, Quaternion, Vector
from gazecue.engine.geometry.poses import pose_between, put_pose, step_between
from gazecue.engine.geometry.vectors import NOWHERE, length, quaternion, unit_quaternion, vector
from gazecue.engine.kernel import step
from gazecue.engine.samples import Row, Rows

KEPT_POSES = 512  # twice the longest eye delay, at the 1,000 Hz of the fastest senders
STALE_S = 0.25  # a pose older than this is unknown
EXTRAPOLATE_S = 0.035  # one frame at 30 Hz; after that the pose is held
MIN_BASELINE_S = 0.008  # Unity stamps a frame's samples microseconds apart
NECK_DEG_S2 = 6000.0  # a turn that speeds up faster was made by the app


@step
def add_pose(history: Rows, count: int, sample: Row) -> int:
    """Add a head sample to the ring buffer, if it is valid and in order. Gives the new count."""
    position, rotation = vector(sample.position), unit_quaternion(quaternion(sample.rotation))
    if not math.isfinite(length(position) + rotation[3]):
        return count
    last, pose = history[(count - 1) % KEPT_POSES], history[count % KEPT_POSES]
    if count and sample.time < last.time:
        return count
    put_pose(pose, sample.time, position, rotation)
    if count:
        moved, turn_deg, is_jump = step_between(last, pose, NECK_DEG_S2)
        span = max(sample.time - last.time, MIN_BASELINE_S)
        pose.speed_m_s, pose.turn_deg_s = moved / span, turn_deg / span
        pose.jumps = last.jumps + is_jump
    return count + 1


@step
def pose_at(
    history: Rows, count: int, moment: float, known_until: float
) -> tuple[Vector, Quaternion, int]:
    """Position, rotation and jumps so far, from samples stamped up to `known_until`.

    It interpolates or briefly extrapolates, but never across a jump. NaN and -1 if unknown.
    """
    oldest = max(0, count - KEPT_POSES)
    index = count - 1
    while index >= oldest and history[index % KEPT_POSES].time > moment:
        index -= 1
    if index < oldest or moment - history[index % KEPT_POSES].time > STALE_S:
        return NOWHERE, IDENTITY, -1
    before = history[index % KEPT_POSES]
    if moment > before.time:
        after = history[(index + 1) % KEPT_POSES]
        if index + 1 < count and after.time <= known_until:
            if after.jumps == before.jumps:
                return pose_between(before, after, moment)
        else:
            while (
                index > oldest and before.time - history[index % KEPT_POSES].time < MIN_BASELINE_S
            ):
                index -= 1
            earlier = history[index % KEPT_POSES]
            if (
                earlier.jumps == before.jumps
                and MIN_BASELINE_S <= before.time - earlier.time <= STALE_S
            ):
                return pose_between(earlier, before, min(moment, before.time + EXTRAPOLATE_S))
    return pose_between(before, before, moment)
