"""Turns the look tracker's notices into events."""

import math
from collections.abc import Callable
from typing import Any

from gazecue.engine.detectors.movements import FIXATION_START, SACCADE_START
from gazecue.engine.events import (
    Blink,
    Event,
    Fixation,
    FixationStart,
    ObjectEnter,
    ObjectLeave,
    Pursuit,
    Saccade,
    SaccadeStart,
)
from gazecue.engine.fields import Vector
from gazecue.engine.looks.notices import ENTER, FLAT_NOTICE, LEAVE
from gazecue.engine.samples import BLINK, FIXATION, PURSUIT, SACCADE

_EVENTS: dict[int, type[Event]] = {
    FIXATION: Fixation,
    PURSUIT: Pursuit,
    SACCADE: Saccade,
    BLINK: Blink,
}
# An event takes each field of the MOVEMENT row whose name it shares, from this place in a notice.
_SHARED = {
    kind: [
        (name, FLAT_NOTICE.places[f"movement.{name}"])
        for name in event.__struct_fields__
        if f"movement.{name}" in FLAT_NOTICE.places
    ]
    for kind, event in _EVENTS.items()
}
_DIRECTION = FLAT_NOTICE.places["movement.direction"]


def hit_points(notice: tuple[Any, ...]) -> tuple[Vector | None, Vector | None]:
    """Where gaze lay on the notice's object: in the world, and in the object's own frame."""
    return (None, None) if math.isnan(notice[5]) else (notice[5:8], notice[8:11])


def event_for(
    notice: tuple[Any, ...], id: str | None, trial_at: Callable[[float], str | None]
) -> Event:
    """The event for a notice, given its object's id and a way to find the trial at its start."""
    kind, time, _, start, end = notice[:5]
    if kind == ENTER:
        hit, local = hit_points(notice)
        return ObjectEnter(time=time, object=id or "", start=start, hit=hit, hit_local=local)
    if kind == LEAVE:
        return ObjectLeave(time=time, object=id or "", start=start, end=end)
    if kind == SACCADE_START:
        return SaccadeStart(time=time, start=start)
    if kind == FIXATION_START:
        return FixationStart(time=time, start=start, direction=notice[_DIRECTION])
    fields = {name: notice[place] for name, place in _SHARED[kind]}
    fields["time"], fields["trial"] = time, trial_at(start)
    if kind in (FIXATION, PURSUIT):
        fields["object"], (fields["hit"], fields["hit_local"]) = id, hit_points(notice)
    return _EVENTS[kind](**fields)
