"""Finds the least change to an object that lifts its odds as far as a guide asks."""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

from msgspec.structs import replace

from gazecue.engine.cues.context import CueContext
from gazecue.engine.cues.directions import in_head_frame
from gazecue.engine.cues.effect import NO_EFFECT, Effect
from gazecue.engine.cues.events import Level
from gazecue.engine.cues.messages import Action, Guide
from gazecue.engine.cues.move_paths import move_path
from gazecue.engine.cues.strengths import Amounts
from gazecue.engine.fields import Vector
from gazecue.engine.geometry.candidates import Candidate
from gazecue.engine.geometry.scene import Scene
from gazecue.engine.geometry.shapes import subtended_deg
from gazecue.engine.geometry.vectors import angle_deg, length, subtract, yaw_pitch_deg
from gazecue.engine.model.scorer import from_log_odds, log_odds
from gazecue.engine.model.search import Goal, Point, Range, search

# Doubling an object's size counts as the same amount of change as moving it this far.
DOUBLING_DEG = 10.0
# An object is never grown or moved nearer to gaze than this: the look must be the subject's own.
CLEARANCE_DEG = 3.0
FAINTEST_HIGHLIGHT = 0.1
_LEAST_SHOWN = 0.9  # of what shows in its own place
_GRID_STEPS, _ZOOMS = 6, 3  # coarse, as it runs live; the search still meets the goal exactly
_Measure = Callable[[Scene, str, Vector, Vector], float]


class _View(NamedTuple):
    """How a position appears to the subject."""

    eccentricity_deg: float
    from_gaze_deg: float  # the same, unless eccentricity is measured from the head
    distance_m: float
    yaw_deg: float
    pitch_deg: float
    moved_deg: float  # from the object's own place


class Planner:
    """Chooses a guide's effect, and predicts its odds, for the gaze and scene of one moment.

    `position` and `radius` are the object's own, as they would be with no cue.
    """

    def __init__(
        self,
        context: CueContext,
        guide: Guide,
        actions: Collection[Action],
        position: Vector,
        radius: float,
    ) -> None:
        self._settings, self._state, self._model = context.settings, context.state, context.model
        self._guide, self._actions = guide, actions
        self._own_position, self._own_radius = position, radius
        self._strengths = context.strengths
        self._origin, self._gaze = context.state.origin, context.state.direction
        contest = context.contests.for_move(guide.object, guide.rivals, context.lifts)
        self.target, self._log_odds_of, self._has_rivals, self.is_rival = contest
        self._views: dict[Vector, _View] = {}
        self._shares: dict[tuple[_Measure, Vector], float] = {}
        self._may_change = "grow" in actions or "move" in actions
        own = self._changed(1.0, position) if self._may_change else self.target
        self._own_log_odds = self._log_odds_of(own)
        self.probability = from_log_odds(self._own_log_odds)

    def shows_at(self, position: Vector) -> bool:
        """Whether the object would show there about as well as in its own place."""
        if position == (own := self._own_position):
            return True
        for measure in Scene.share_shown, Scene.share_uncovered:
            there = self._share(measure, position)
            if there < _LEAST_SHOWN and there < _LEAST_SHOWN * self._share(measure, own):
                return False
        return True

    def _share(self, measure: _Measure, position: Vector) -> float:
        if (measure, position) not in self._shares:
            scene, id = self._state.scene, self._guide.object
            shape = scene.object(id)
            assert shape
            step = subtract(position, shape.position)
            self._shares[measure, position] = measure(scene, id, self._origin, step)
        return self._shares[measure, position]

    def amounts(self, effect: Effect) -> Amounts:
        """How much of each kind of cue an effect has, in the units of their strengths."""
        amounts = {"highlight": effect.highlight} if effect.highlight > 0 else {}
        if effect.turn:
            amounts["turn"] = 1.0
        if effect.scale > 1:
            amounts["grow"] = math.log2(effect.scale)
        if effect.position and (moved_deg := self._view_of(effect.position).moved_deg) > 0:
            amounts["move"] = moved_deg / DOUBLING_DEG
        return amounts

    def model_log_odds(self, effect: Effect) -> float:
        """By the object's size and place alone."""
        if effect.scale == 1 and not effect.position:
            return self._own_log_odds
        return self._log_odds_of(self._changed(effect.scale, effect.position or self._own_position))

    def expected_log_odds(self, effect: Effect) -> float:
        return self.model_log_odds(effect) + self._strengths.lift(self.amounts(effect))

    def plan(self, level: Level) -> Effect:
        """The least effect that should do if subtle, and all that the app allows if overt."""
        guide = self._guide
        is_enough = self._has_rivals and self.probability >= guide.probability
        if level == "subtle" and is_enough:
            return NO_EFFECT
        effect = self._grow_and_move(level, "most" if level == "overt" else guide.probability)
        if "highlight" in self._actions:
            effect = replace(effect, highlight=self._highlight(effect))
        return effect if effect.actions else NO_EFFECT

    def _highlight(self, effect: Effect) -> float:
        """The strength of highlight that makes up what growing and moving could not."""
        if effect.level == "overt":
            return self._guide.max_highlight
        lacking = log_odds(self._guide.probability) - self.expected_log_odds(effect)
        if self._has_rivals and lacking <= 1e-9:
            return 0.0
        worth = self._strengths.lift({"highlight": 1.0})
        # One that seems worthless is still shown, or nothing could ever prove that wrong.
        needed = lacking / worth if worth > 0 else math.copysign(1.0, lacking)
        strength = max(needed, FAINTEST_HIGHLIGHT)
        return min(strength, self._settings.subtle_highlight, self._guide.max_highlight)

    def _grow_and_move(self, level: Level, goal: Goal) -> Effect:
        if not self._may_change:
            return Effect(level)
        most_scale = self._guide.max_scale if "grow" in self._actions else 1.0
        path = None
        if "move" in self._actions:
            path = move_path(self._guide, self._own_position, self._origin, self._gaze)
        # With no rival the odds are 1 whatever changes, so it competes with itself as it was.
        odds_of = None
        if level == "overt" and not self._has_rivals:
            odds_of = self._model.against([self._changed(1.0, self._own_position)])
        elif not self._has_rivals:
            return Effect(level)

        def effect_at(point: Point) -> Effect:
            doublings, along_deg = point
            position = path.place_at(along_deg / path.length_deg) if path and along_deg else None
            return Effect(level, min(2**doublings, most_scale), position)

        def probability_at(point: Point) -> float:
            effect = effect_at(point)
            if odds_of:
                return odds_of(self._changed(effect.scale, effect.position or self._own_position))
            return from_log_odds(self.expected_log_odds(effect))

        def is_allowed(point: Point) -> bool:
            effect = effect_at(point)
            return self._is_clear(effect.scale, effect.position or self._own_position)

        ranges = [
            Range(0.0, 0.0, math.log2(most_scale)),
            Range(0.0, 0.0, path.length_deg if path else 0.0, DOUBLING_DEG),
        ]
        return effect_at(
            search(probability_at, ranges, goal, _GRID_STEPS, _ZOOMS, is_allowed).values
        )

    def _view_of(self, position: Vector) -> _View:
        if position not in self._views:
            offset = subtract(position, self._origin)
            self._views[position] = _View(
                angle_deg(self._state.reference, offset),
                angle_deg(self._gaze, offset),
                length(offset),
                *yaw_pitch_deg(in_head_frame(self._state, position)),
                angle_deg(offset, subtract(self._own_position, self._origin)),
            )
        return self._views[position]

    def _is_clear(self, scale: float, position: Vector) -> bool:
        """Whether the changed object keeps its distance from gaze, and still shows."""
        seen = self._view_of(position)
        size_deg = subtended_deg(self._own_radius * scale, seen.distance_m)
        return seen.from_gaze_deg - size_deg / 2 >= CLEARANCE_DEG and self.shows_at(position)

    def _changed(self, scale: float, position: Vector) -> Candidate:
        seen = self._view_of(position)
        return replace(
            self.target,
            eccentricity_deg=seen.eccentricity_deg,
            size_deg=subtended_deg(self._own_radius * scale, seen.distance_m),
            depth_m=seen.distance_m * math.cos(math.radians(seen.eccentricity_deg)),
            yaw_deg=seen.yaw_deg,
            pitch_deg=seen.pitch_deg,
        )
