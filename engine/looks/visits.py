"""Finds looks, visits and a trial's first hit by the default rule, a ray at a time.

Gaze must rest for `confirm_s`. Near the rim of a sphere, or of a box that is not flat, it must rest
up to `RIM_S` longer, and after a near miss of any other shape all of that. Fixations in a row on
one object add up, and the look starts with the one that settles it.
"""

import math

import numpy as np

from gazecue.engine.fields import Vector
from gazecue.engine.geometry.shapes import is_hit, may_have_empty_rim, off_centre, span
from gazecue.engine.geometry.table import NO_OBJECT, Slots, as_int, counts_for, to_own_frame
from gazecue.engine.geometry.vectors import (
    NOWHERE,
    add,
    angle_deg,
    length,
    put,
    scaled,
    unit,
    vector,
)
from gazecue.engine.kernel import step
from gazecue.engine.limits import MAX_PARENTS
from gazecue.engine.looks.holding import HOLD, follow_hold, renew_hold
from gazecue.engine.looks.nearby import NEARBY, gather_near
from gazecue.engine.looks.notices import ENTER, FIRST_HIT, LEAVE, add_notice, put_hit
from gazecue.engine.looks.targeting import HELD_DEG, has_rival, is_surely_on, likeliest_shape
from gazecue.engine.samples import FIXATION, PURSUIT, Row, Rows

SMOOTHING_S = 0.03
ABSENCE_S = 0.5  # longer than a blink: the visit is over
# Gaze rests where it was for some 200 ms after objects appear. Until it has moved this far, an
# object beside it has drawn nothing, so the tolerance counts against a look and not for it.
DEPARTURE_DEG = 2.0
REACTION_S = 0.1  # a look that begins sooner after the onset was planned before it
CORNERS_IGNORED_S = 0.6  # for unmoved gaze, since a box's corners may be empty
# Gaze at a bound's rim is often on its way to a neighbour, or in an empty corner, so beyond this
# share of the way out it has to rest longer: for a contested first hit, about a whole fixation.
RIM_FROM = 0.7
RIM_S, CONTESTED_RIM_S = 0.04, 0.18
RIVAL_DEG = 5.0
RECENT_LOOKS = 16

_LOOK = np.dtype(
    [
        ("slot", "i8"),
        ("start", "f8"),
        ("end", "f8"),
        ("is_visit", "?"),
        # Sums over its rays of the point on the object, in the world and in the object's frame:
        ("rays", "i8"),
        ("hit", "f8", (3,)),
        ("local", "f8", (3,)),
    ],
    align=True,
)
VISITS = np.dtype(
    [
        ("tolerance_deg", "f8"),
        ("confirm_s", "f8"),
        ("phase_start", "f8"),  # of the steady gaze last seen
        ("smoothed", "f8", (3,)),
        ("steady_time", "f8"),
        ("was_steady", "?"),
        ("hold", HOLD),
        ("nearby", NEARBY),
        ("part", "i8"),  # whose shape gaze is on
        ("target", "i8"),  # who takes the look
        ("look_start", "f8"),
        ("evidence", "f8"),  # for the target, over looks in a row; 1 is enough
        ("confirmed", "?"),
        # The open visits: to an object, and before it those to the wholes that include it.
        ("open", "i8"),
        ("visited", "i8", (MAX_PARENTS + 1,)),
        ("visit_start", "f8", (MAX_PARENTS + 1,)),
        ("visit_end", "f8"),
        ("entered", "i8"),  # how many visits have begun
        ("onset", "f8"),  # infinite outside a trial
        ("onset_direction", "f8", (3,)),
        ("unmoved", "?"),  # gaze is still where it was at the onset
        ("has_hit", "?"),
        # A ring buffer, to tell which object a finished fixation was on:
        ("looks", "i8"),
        ("recent", _LOOK, (RECENT_LOOKS,)),
    ],
    align=True,
)


@step
def end_visits(state: Row, table: Rows, notices: Rows, kept: int) -> None:
    """End the visits that a look at the object in `kept` would not continue."""
    visits = state.visits
    while visits.open and not counts_for(table, kept, visits.visited[visits.open - 1]):
        visits.open -= 1
        slot, start = visits.visited[visits.open], visits.visit_start[visits.open]
        add_notice(state, notices, as_int(LEAVE), slot, start, visits.visit_end)


@step
def update_visit(
    state: Row, frame: Row, table: Rows, solid: Slots, room: Slots, ray: Row, notices: Rows
) -> None:
    """Take one ray: begin, extend or end the look and the visit, and count them for the trial."""
    visits = state.visits
    if ray.after_jump or ray.time - visits.steady_time > ABSENCE_S:
        end_visits(state, table, notices, as_int(NO_OBJECT))
        visits.evidence = 0.0
    is_held, sweep = follow_hold(visits.hold, table, ray)
    is_valid, was_steady = math.isfinite(ray.world[0]), visits.was_steady
    visits.was_steady = is_valid and (is_held or ray.phase in (FIXATION, PURSUIT))
    if not is_valid:
        return
    is_new = not was_steady if is_held else ray.phase_start != visits.phase_start
    direction = _smoothed(visits, ray, sweep, is_new) if visits.was_steady else vector(ray.world)
    held = visits.part if visits.was_steady and not is_new else NO_OBJECT
    part, point = _aim(visits, frame, table, solid, room, ray, direction, held)
    if not visits.was_steady:
        return
    if visits.unmoved and not ray.object and not _is_drawn(visits, table, ray, part, is_new):
        part = NO_OBJECT
    target = NO_OBJECT if part == NO_OBJECT else ray.slot
    began = max(visits.hold.since if is_held else ray.phase_start, visits.steady_time)
    since, visits.part = visits.steady_time, part
    if is_new or target != visits.target:
        since = began if is_new else ray.time
        _begin_look(visits, target, since)
    visits.phase_start, visits.steady_time = ray.phase_start, ray.time
    look = visits.recent[visits.looks % RECENT_LOOKS]
    look.end = ray.time

    # A look under way at a trial's onset has to last within the trial to count for it.
    in_trial = ray.time >= visits.onset
    start = max(visits.look_start, visits.onset) if in_trial else visits.look_start
    has_lasted = ray.time - start >= visits.confirm_s
    if is_new or has_lasted:
        end_visits(state, table, notices, target)
    if target == NO_OBJECT:
        return
    look.rays += 1
    put(look.hit, add(vector(look.hit), point))
    put(look.local, add(vector(look.local), to_own_frame(table[target], point)))
    if visits.evidence < 1:
        needed_s = _needed_s(visits, table, solid, ray, in_trial and not visits.has_hit)
        visits.evidence += (ray.time - max(since, start)) / needed_s
    is_look = has_lasted and visits.evidence >= 1
    if not (visits.open and visits.visited[visits.open - 1] == target):
        if not is_look:
            return
        _begin_visits(state, table, notices, point, ray.time)
    look.is_visit = True
    if in_trial:
        _update_measures(state, table, notices, point, ray.time, start, is_look)
    visits.visit_end = ray.time


@step
def _smoothed(visits: Row, ray: Row, sweep: Vector, is_new: bool) -> Vector:
    share = 1.0 if is_new else min(1.0, (ray.time - visits.steady_time) / SMOOTHING_S)
    before = scaled(add(vector(visits.smoothed), sweep), 1 - share)
    direction = unit(add(before, scaled(vector(ray.world), share)))
    put(visits.smoothed, direction)
    return direction


@step
def _aim(
    visits: Row,
    frame: Row,
    table: Rows,
    solid: Slots,
    room: Slots,
    ray: Row,
    direction: Vector,
    held: int,
) -> tuple[int, Vector]:
    """The shape that gaze in this direction is on, and the point. Writes `slot` and `hit`."""
    if ray.object:  # a log names it
        ray.slot = max(ray.object - 1, NO_OBJECT)
        return as_int(ray.slot), NOWHERE
    origin, near_deg = vector(ray.origin), visits.tolerance_deg + HELD_DEG
    count = gather_near(visits.nearby, frame, table, solid, room, origin, direction, near_deg)
    slots = room[:count]
    part, offset = likeliest_shape(table, slots, origin, direction, visits.tolerance_deg, held)
    renew_hold(visits.hold, table, ray, part, length(offset))
    if part != NO_OBJECT:
        distance = span(table[part].shape, origin, vector(ray.world), math.inf)[0]
        ray.slot = table[part].owner
        exact = scaled(vector(ray.world), distance) if distance < math.inf else offset
        put(ray.hit, add(origin, exact))
    return part, add(origin, offset)


@step
def _is_drawn(visits: Row, table: Rows, ray: Row, part: int, is_new: bool) -> bool:
    """Whether gaze has moved since the trial's onset, or else lies well inside this shape."""
    origin, direction = vector(ray.origin), vector(visits.smoothed)
    if is_new and ray.phase_start < visits.onset + REACTION_S:
        put(visits.onset_direction, direction)
    visits.unmoved = angle_deg(direction, vector(visits.onset_direction)) < DEPARTURE_DEG
    if not visits.unmoved or part == NO_OBJECT:
        return True
    shape = table[part].shape
    return is_surely_on(shape, origin, direction, visits.tolerance_deg) and (
        ray.time > visits.onset + CORNERS_IGNORED_S
        or not may_have_empty_rim(shape)
        or off_centre(shape, origin, direction) <= 1
    )


@step
def _begin_look(visits: Row, target: int, start: float) -> None:
    visits.evidence = visits.evidence if target == visits.target else 0.0
    visits.target, visits.confirmed, visits.look_start = target, False, start
    visits.looks += 1
    look = visits.recent[visits.looks % RECENT_LOOKS]
    look.slot, look.start, look.rays, look.is_visit = target, start, 0, False
    put(look.hit, (0.0, 0.0, 0.0))
    put(look.local, (0.0, 0.0, 0.0))


@step
def _begin_visits(state: Row, table: Rows, notices: Rows, point: Vector, time: float) -> None:
    """Open the visit to the target, after those to the wholes that include it."""
    visits = state.visits
    while not (visits.open and visits.visited[visits.open - 1] == visits.target):
        slot, outer = visits.target, visits.visited[visits.open - 1] if visits.open else NO_OBJECT
        while table[slot].whole not in (outer, NO_OBJECT):
            slot = table[slot].whole
        if table[slot].whole != outer:  # the app has given them other parents
            end_visits(state, table, notices, as_int(NO_OBJECT))
        visits.visited[visits.open], visits.visit_start[visits.open] = slot, visits.look_start
        visits.open += 1
        visits.entered += 1
        notice = add_notice(state, notices, as_int(ENTER), slot, visits.look_start, time)
        put_hit(notice, point, to_own_frame(table[slot], point))


@step
def _needed_s(visits: Row, table: Rows, solid: Slots, ray: Row, is_first: bool) -> float:
    """How long gaze must rest here to be a look at the target."""
    origin, direction, shape = vector(ray.origin), vector(visits.smoothed), table[visits.part].shape
    needed_s: float = max(visits.confirm_s, 1e-9)
    if ray.object:
        return needed_s
    if not may_have_empty_rim(shape):  # a near miss is less sure than a hit
        return needed_s if is_hit(shape, origin, direction) else needed_s + RIM_S
    outward = (off_centre(shape, origin, direction) - RIM_FROM) / (1 - RIM_FROM)
    if outward <= 0:
        return needed_s
    is_contested = is_first and has_rival(table, solid, visits.target, origin, direction, RIVAL_DEG)
    return needed_s + min(1.0, outward) * (CONTESTED_RIM_S if is_contested else RIM_S)


@step
def _update_measures(
    state: Row, table: Rows, notices: Rows, point: Vector, time: float, start: float, lasted: bool
) -> None:
    """Count a ray towards the visited objects' looks, visits and dwell, and report a first hit."""
    visits = state.visits
    is_fresh = lasted and not visits.confirmed
    visits.confirmed |= lasted
    for level in range(visits.open - 1, -1, -1):
        slot, visit_start = visits.visited[level], visits.visit_start[level]
        entry = table[slot]
        if not entry.in_trial:
            continue
        if is_fresh:
            entry.looks += 1
            if entry.looks == 1:
                entry.first_look = start
            if not visits.has_hit:
                visits.has_hit = True
                notice = add_notice(state, notices, as_int(FIRST_HIT), slot, start, time)
                put_hit(notice, point, to_own_frame(entry, point))
        if visits.confirmed and entry.counted_visit != visit_start:
            entry.counted_visit = visit_start
            entry.visits += 1
            entry.dwell_s += time - start
        elif entry.counted_visit == visit_start:
            entry.dwell_s += time - visits.visit_end


@step
def name_object(visits: Row, notice: Row) -> None:
    """Give an eye movement's notice the object that it was mostly on, and the mean point there.

    One that was long enough for a look, and yet was part of no visit, has no object.
    """
    longest, is_long = -1e-9, notice.end - notice.start >= visits.confirm_s
    for index in range(RECENT_LOOKS):
        look = visits.recent[index]
        overlap = min(notice.end, look.end) - max(notice.start, look.start)
        if overlap > longest:
            longest, notice.slot, notice.hit_x = overlap, NO_OBJECT, math.nan
            if look.slot != NO_OBJECT and (look.is_visit or not is_long):
                notice.slot, share = look.slot, 1 / look.rays
                put_hit(notice, scaled(vector(look.hit), share), scaled(vector(look.local), share))
