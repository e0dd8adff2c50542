"""Joins each gaze sample with the head's pose, to give a ray in the world."""

import math

import numpy as np

from gazecue.engine.fields import IDENTITY, Quaternion, Vector
from gazecue.engine.gaze.delay_evidence import EYE_DELAY, add_evidence, ease_delay
from gazecue.engine.gaze.head import KEPT_POSES, add_pose, pose_at
from gazecue.engine.geometry.poses import POSE
from gazecue.engine.geometry.vectors import (
    NOWHERE,
    add,
    angle_deg,
    inverse,
    put,
    put_quaternion,
    quaternion,
    rotate,
    subtract,
    vector,
)
from gazecue.engine.kernel import kernel, step
from gazecue.engine.samples import BOTH, GAP_S, LOST, RAY, Row, Rows

# World-space gaze can show a snap turn before the head stream does. No eye is this fast.
IMPOSSIBLE_STEP_DEG = 15.0
FASTEST_EYE_DEG_S = 1000.0

_STATE = np.dtype(
    [
        ("delay", EYE_DELAY),
        ("calibration", "f8", (4,)),
        ("recalibrated", "?"),  # the step that follows is no saccade
        ("has_head", "?"),
        ("poses", "i8"),
        ("segment", "i8"),
        ("last_due", "f8"),
        ("reported", "f8", (3,)),  # the last world-space direction sent, and when it changed
        ("reported_since", "f8"),
    ],
    align=True,
)
_ORIGIN = (0.0, 0.0, 0.0)
_NO_HEAD = -2  # the segment in which there is no head stream


class RayBuilder:
    """Turns one subject's gaze and head samples into calibrated rays, and marks jumps."""

    def __init__(self) -> None:
        self._state = np.zeros(1, _STATE)
        self._state[["segment", "last_due", "reported_since"]] = (-1, math.inf, math.nan)
        self._state["delay"]["last_stamp"] = -math.inf
        self._history = np.zeros(KEPT_POSES, POSE)
        self._state["calibration"] = self._correction = IDENTITY

    @property
    def has_head(self) -> bool:
        return bool(self._state["has_head"][0])

    @property
    def eye_delay(self) -> Row:
        return self._state["delay"].view(np.recarray)[0]

    def configure(self, eye_delay_s: float | None, has_head: bool) -> None:
        """With None for the eye delay, it is found from head turns."""
        delay = self.eye_delay
        self._state["has_head"] |= has_head
        delay.is_sought = eye_delay_s is None
        if eye_delay_s is not None:
            delay.wanted_s, delay.is_found = eye_delay_s, False

    def calibrate(self, correction: Quaternion) -> None:
        """Turn the gaze of all later rays by this rotation."""
        if correction != self._correction:
            self._state["calibration"] = self._correction = correction
            self._state["recalibrated"] = True

    def build(self, gaze: Rows, head: Rows, rays: Rows, until: float) -> tuple[int, int]:
        """Fill `rays` for the gaze due by `until`, stopping early at a gap that is not first.

        Gives the numbers of gaze and head rows used.
        """
        return _build(self._state, self._history, gaze, head, rays, until)


def empty_rays(count: int) -> Rows:
    return np.empty(count, RAY)


@kernel
def _build(
    states: Rows, history: Rows, gaze: Rows, head: Rows, rays: Rows, until: float
) -> tuple[int, int]:
    state = states[0]
    built = joined = 0
    while True:
        is_due = built < len(gaze) and gaze[built].due <= until
        if is_due and built and gaze[built].due > state.last_due + GAP_S:
            return built, joined
        horizon = gaze[built].due if is_due else until
        while joined < len(head) and head[joined].due <= horizon:
            state.poses = add_pose(history, state.poses, head[joined])
            state.has_head = True
            joined += 1
        if not is_due:
            return built, joined
        _join(state, history, gaze[built], rays[built])
        state.last_due = horizon
        built += 1


@step
def _join(state: Row, history: Rows, sample: Row, ray: Row) -> None:
    """Fill in the ray for one gaze sample."""
    eye, origin = vector(sample.direction[BOTH]), vector(sample.origin[BOTH])
    has_origin = math.isfinite(origin[0])
    position, rotation, segment = _ORIGIN, IDENTITY, _NO_HEAD
    moment = sample.time - ease_delay(state.delay, sample.time)
    if state.has_head:
        position, rotation, segment = pose_at(history, state.poses, moment, sample.time)
    jumped = sample.after_jump or (
        segment != state.segment and segment != -1 and state.segment != -1
    )
    if segment != -1:
        state.segment = segment

    reported, reported_origin = eye, origin
    ray.is_repeat = sample.in_world and reported == vector(state.reported)
    if sample.in_world:
        jumped = _is_impossible_step(state, sample.time, reported) or jumped
        if state.has_head:
            # The app joined a delayed eye with the present head. Undo that, and join them anew.
            here, facing, segment_now = pose_at(history, state.poses, sample.time, sample.time)
            eye = rotate(inverse(facing), reported) if segment_now != -1 else NOWHERE
            origin = rotate(inverse(facing), subtract(reported_origin, here))
            if segment_now != segment:
                position, rotation = here, facing
                jumped = True
    eye = rotate(quaternion(state.calibration), eye)
    add_evidence(state.delay, history, state.poses, sample.time, eye)
    world = rotate(rotation, eye)
    origin = add(position, rotate(rotation, origin)) if has_origin else position
    if not math.isfinite(position[0] + world[0]):
        needs_no_head = sample.in_world and has_origin
        world, origin = (reported, reported_origin) if needs_no_head else (NOWHERE, position)
        jumped = sample.after_jump if needs_no_head else jumped

    ray.time, ray.due, ray.after_jump = moment, sample.due, jumped or state.recalibrated
    ray.stamp, ray.eye_delay_s = sample.time, state.delay.in_use_s
    ray.is_delay_found = state.delay.is_found
    state.recalibrated = False
    ray.phase, ray.phase_start, ray.object = LOST, moment, sample.object
    ray.slot = -1
    put(ray.hit, NOWHERE)
    put(ray.origin, origin)
    put(ray.world, world)
    put(ray.eye, eye)
    put(ray.head_position, position)
    put_quaternion(ray.head_rotation, rotation)
    latest = history[(state.poses - 1) % KEPT_POSES]
    ray.latest_head_stamp = latest.time if state.poses else math.nan
    put_quaternion(ray.latest_head_rotation, quaternion(latest.rotation))


@step
def _is_impossible_step(state: Row, time: float, reported: Vector) -> bool:
    """Whether world-space gaze moved faster than an eye can. Keeps the direction for next time."""
    turn = angle_deg(reported, vector(state.reported))
    is_impossible: bool = turn > IMPOSSIBLE_STEP_DEG + FASTEST_EYE_DEG_S * (
        time - state.reported_since
    )
    if math.isfinite(reported[0]) and reported != vector(state.reported):
        put(state.reported, reported)
        state.reported_since = time
    return is_impossible
