"""The five conditions that an app can wait for."""

import math
from typing import Any

from msgspec.structs import replace

from gazecue.engine.cues.context import POLL_S, CueContext
from gazecue.engine.cues.directions import beyond_view_deg, in_head_frame, is_heading_for
from gazecue.engine.cues.events import Triggered
from gazecue.engine.cues.messages import Condition, Cover, Trigger
from gazecue.engine.events import Event, FirstHit, ObjectEnter, ObjectLeave, TrialStarted
from gazecue.engine.geometry.shapes import bounding_radius, subtended_deg
from gazecue.engine.geometry.vectors import add, angle_deg, length, rotate, subtract
from gazecue.engine.messages import SceneObject
from gazecue.engine.model.scorer import from_log_odds

PAST_EVENT_TTL_S = 2.0  # what has happened stays true
REVEAL_HYSTERESIS = 0.8  # the odds must fall to this share of the threshold before it fires again
# A cover is what hides a change from the subject. Each lasts about this long once it is known: a
# head at 100°/s crosses the margin in 0.1 s, half of blinks have 40 ms left, and a saccade leaves
# time for the next frame at best.
COVER_S: dict[Cover, float] = {"out_of_view": 0.1, "blink": 0.04, "saccade": 0.02}
VIEW_MARGIN_DEG = 10.0
_SWAYS_M = (0.0, 0.0, 0.0), (-0.1, 0.0, 0.0), (0.1, 0.0, 0.0), (0.0, 0.05, 0.0), (0.0, -0.05, 0.0)
# Shorter saccades are over by the time that a headset reports them.
MIN_SACCADE_DEG = 4.0


class ArmedTrigger:
    """A trigger that waits for its condition. Each condition is a subclass.

    The runner calls `tick` at `due`, and `sample` after each ray if `needs_each_ray`.
    """

    last_flash = math.inf  # so that guides come first

    def __init__(self, context: CueContext, message: Trigger) -> None:
        self._context, self._state, self.message = context, context.state, message
        self.finished = self.needs_each_ray = False
        self.due = self._armed_at = self._cooldown_ends = context.state.time
        self._count = 0

    def hear(self, event: Event) -> None:
        pass

    def sample(self) -> None:
        if self._state.tracked:
            self.tick()

    def tick(self) -> None:
        self.due = math.inf

    def _poll(self) -> SceneObject | None:
        """The object, if it is there and gaze is known. With no gaze, sleep until a sample."""
        tracked = self._state.tracked
        self.due = self._state.time + POLL_S if tracked else math.inf
        self.needs_each_ray = not tracked
        return self._state.object(self.message.object) if tracked else None

    @property
    def _may_fire(self) -> bool:
        return self._state.time >= self._cooldown_ends

    def _fire(self, ttl_s: float, **details: Any) -> None:
        message, now = self.message, self._state.time
        default_s = self._context.settings.cooldown_s
        self._cooldown_ends = now + (
            default_s if message.cooldown_s is None else message.cooldown_s
        )
        self._count += 1
        self.finished = not message.repeat
        details.update(id=message.id, object=message.object, when=message.when)
        self._context.emit(Triggered(time=now, ttl_s=ttl_s, count=self._count, **details))


class First(ArmedTrigger):
    """Fires on a trial's first hit or, with `rivals`, on a look that comes before any at them."""

    _is_decided = False

    def hear(self, event: Event) -> None:
        message = self.message
        if isinstance(event, TrialStarted):
            self._is_decided = False
        elif message.rivals is None:
            if isinstance(event, FirstHit) and event.object == message.object:
                self._fire(PAST_EVENT_TTL_S, trial=event.trial)
        elif isinstance(event, ObjectEnter) and not self._is_decided:
            if event.object == message.object:
                self._is_decided = True
                self._fire(PAST_EVENT_TTL_S)
            elif event.object in message.rivals:
                self._is_decided, self.finished = True, not message.repeat


class Dwell(ArmedTrigger):
    """Fires when a visit, or the sum of visits, has lasted `duration_s`; at most once a visit."""

    def __init__(self, context: CueContext, message: Trigger) -> None:
        super().__init__(context, message)
        self._since = self._armed_at if self._state.is_looking_at(message.object) else None
        self._earlier_s = 0.0

    def hear(self, event: Event) -> None:
        if isinstance(event, ObjectEnter) and event.object == self.message.object:
            self._since = max(event.start, self._armed_at)
            self.tick()
        elif isinstance(event, ObjectLeave) and event.object == self.message.object:
            if self._since is not None:
                dwelt_s = self._earlier_s + max(event.end - self._since, 0.0)
                self._earlier_s = dwelt_s if self.message.cumulative else 0.0
                if dwelt_s >= self.message.duration_s and self._may_fire:
                    self._complete(dwelt_s)
            self._since, self.due, self.needs_each_ray = None, math.inf, False

    def tick(self) -> None:
        self.due, self.needs_each_ray = math.inf, False
        if self._since is None:
            return
        now = self._state.time
        ready_at = max(self._since + self.message.duration_s - self._earlier_s, self._cooldown_ends)
        if now < ready_at:
            self.due = ready_at
        elif self._state.phase in ("fixation", "pursuit"):
            self._complete(self._earlier_s + now - self._since)
        else:  # in a blink or saccade the visit may be over already
            self.needs_each_ray = True

    def _complete(self, dwelt_s: float) -> None:
        self._since, self._earlier_s = None, 0.0
        self._fire(PAST_EVENT_TTL_S, duration_s=dwelt_s)


class Unseen(ArmedTrigger):
    """Fires after `duration_s` with no look, counting only time with the object and gaze there."""

    _unseen_s = 0.0
    _counted_to: float | None = None

    def hear(self, event: Event) -> None:
        if isinstance(event, ObjectEnter | ObjectLeave) and event.object == self.message.object:
            self._unseen_s, self._counted_to = 0.0, self._state.time

    def tick(self) -> None:
        now, shape = self._state.time, self._poll()
        counted_to, self._counted_to = self._counted_to, now if shape else None
        if self._state.is_looking_at(self.message.object):
            self._unseen_s = 0.0
        elif shape and counted_to is not None:
            self._unseen_s += now - counted_to
            if self._unseen_s >= self.message.duration_s - 1e-6 and self._may_fire:
                unseen_s, self._unseen_s = self._unseen_s, 0.0
                self._fire(PAST_EVENT_TTL_S, duration_s=unseen_s)


class Reveal(ArmedTrigger):
    """Fires when the object is in view, and has been likely or under gaze for `duration_s`."""

    _likely_since: float | None = None
    _has_fired = False

    def tick(self) -> None:
        message, now = self.message, self._state.time
        if not (shape := self._poll()) or self._state.phase == "saccade":
            # Odds from gaze in flight say nothing, and leave the wait as it was.
            self._likely_since = self._likely_since if self._state.tracked else None
            return
        target, log_odds_of, *_ = self._context.contests.for_lead(message.object, message.rivals)
        probability, is_under_gaze = 0.0, False
        if target.in_view or self._state.would_show(target.id):
            shown = target if target.in_view else replace(target, in_view=True)
            probability = from_log_odds(log_odds_of(shown))
            is_under_gaze = self._state.is_near_gaze(shape, 0) or self._state.is_looking_at(
                shape.id
            )
        if probability < message.probability * REVEAL_HYSTERESIS and not is_under_gaze:
            self._has_fired = False
        if probability < message.probability and not is_under_gaze:
            self._likely_since = None
            return
        if self._likely_since is None:
            self._likely_since = now
        has_held = now - self._likely_since >= message.duration_s - 1e-6
        if has_held and self._may_fire and not self._has_fired:
            self._has_fired = True
            self._fire(self._context.settings.ttl_s, probability=probability)


class Unnoticed(ArmedTrigger):
    """Fires once each time the object is out of sight, and in each blink or large saccade."""

    def __init__(self, context: CueContext, message: Trigger) -> None:
        super().__init__(context, message)
        self._used: set[Cover] = set()
        self._saccade_from = self._state.direction

    def tick(self) -> None:
        shape, state = self._poll(), self._state
        self.needs_each_ray |= self.message.during != ("out_of_view",)
        # The head's pose is that of the last valid gaze, so it is stale in a blink.
        if shape and state.phase not in ("lost", "blink"):
            distance = length(subtract(shape.position, state.origin))
            direction = in_head_frame(state, shape.position)
            beyond_deg = beyond_view_deg(direction, state.field_of_view_deg)
            beyond_deg -= subtended_deg(bounding_radius(shape), distance) / 2
            if beyond_deg > VIEW_MARGIN_DEG or self._is_hidden(shape):
                self._fire_under("out_of_view")
            elif beyond_deg < 0:
                self._used.discard("out_of_view")

    def _is_hidden(self, shape: SceneObject) -> bool:
        """Whether none of it shows to either eye, nor would if the head swayed."""
        state = self._state
        if "out_of_view" not in self.message.during or state.is_looking_at(shape.id):
            return False
        if math.dist(shape.position, state.origin) <= bounding_radius(shape):
            return False  # the viewer may be inside it
        eyes = (add(state.origin, rotate(state.head_rotation, sway)) for sway in _SWAYS_M)
        return not any(state.scene.share_shown(shape.id, eye) for eye in eyes)

    def sample(self) -> None:
        state, phase = self._state, self._state.phase
        if self.due == math.inf:
            super().sample()
        if phase not in ("blink", "saccade"):
            self._saccade_from = state.direction
            self._used -= {"blink", "saccade"}
        elif (shape := state.object(self.message.object)) and phase == "blink":
            self._fire_under("blink")
        elif shape and angle_deg(self._saccade_from, state.direction) >= MIN_SACCADE_DEG:
            # A change to what the eye is about to land on is the most noticed.
            target = subtract(shape.position, state.origin)
            if not is_heading_for(self._saccade_from, state.direction, target):
                self._fire_under("saccade")

    def _fire_under(self, cover: Cover) -> None:
        is_free = cover in self.message.during and cover not in self._used
        if not (is_free and self._may_fire) or self.finished:
            return
        # A moment that is long past is of no use, and must not spend the trigger.
        app = self._context.app
        if app is None or app.can_fire(self.message.id, self._count + 1, self._state.time):
            self._used.add(cover)
            self._fire(COVER_S[cover], cover=cover)


TRIGGER_TYPES: dict[Condition, type[ArmedTrigger]] = {
    "first": First,
    "dwell": Dwell,
    "unseen": Unseen,
    "reveal": Reveal,
    "unnoticed": Unnoticed,
}
