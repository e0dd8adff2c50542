"""Tries other ways to read a headset's gaze and head, and weighs them against the given one."""

import contextlib
import math
from collections.abc import Generator, Iterator

import numpy as np

from gazecue.engine.errors import InputError
from gazecue.engine.samples import Floats
from gazecue.engine.streams.evidence import (
    FARTHEST_EYE_DEG,
    FEWEST_WINS,
    Evidence,
    evidence_of,
)
from gazecue.engine.streams.excerpt import Excerpt, Signal
from gazecue.engine.streams.mapping import StreamMapping
from gazecue.engine.streams.readings import (
    Reading,
    Readings,
)

FEWEST_POINTS = 8
BEYOND_SHARE = 0.2
_HEADLESS_BEYOND_SHARE = 0.9  # with no head, gaze in the world is analysed rightly as it is
_SPIN_SHARE, _UPSIDE_DOWN_SHARE = 0.3, 0.8
_OFF_CENTRE_DEG = 25.0  # people turn their heads before they keep their eyes this far out

Tried = list[tuple[Reading, Evidence]]


class Judge:
    """Weighs readings of one headset's gaze and head against each other."""

    def __init__(self, gaze: Signal, head: Signal | None) -> None:
        self.excerpt = Excerpt(gaze, head)
        self._poses: dict[int, tuple[StreamMapping | None, Floats, Floats]] = {}
        self.has_head = bool(self.excerpt.head and head) and bool(
            np.isfinite(self.poses(head.reader.mapping if head else None)[1]).any()
        )
        head_reader = head.reader if head and self.has_head else None
        self.readings = Readings(gaze.reader, head_reader)
        self.given = Reading("", gaze.reader.mapping, head_reader.mapping if head_reader else None)
        self.as_given = self.evidence(self.given)
        self.is_settled = not self.has_head  # whether more of the same data could show nothing

    def poses(self, mapping: StreamMapping | None) -> tuple[Floats, Floats]:
        if id(mapping) not in self._poses:  # which keeps the mapping, and so its id
            self._poses[id(mapping)] = (mapping, *self.excerpt.poses(mapping))
        return self._poses[id(mapping)][1:]

    def evidence(self, reading: Reading) -> Evidence:
        rotations = self.poses(reading.head)[1] if self.has_head else None
        directions, in_world = self.excerpt.directions(reading.gaze), reading.gaze.frame == "world"
        return evidence_of(directions, rotations, in_world, self.excerpt.is_window)

    def overwinds(self, reading: Reading) -> bool:
        """Whether it takes for radians a head's angles that are far too large for that."""
        head, pose = self.excerpt.head, reading.head.head if reading.head else None
        if not head or not pose or reading.head is self.given.head or pose.angle_unit != "rad":
            return False
        return bool(
            (np.abs(head.values[:, head.reader.layout[0]["column"][0, :2]]) > 4 * np.pi).any()
        )

    def impossibility(self, evidence: Evidence) -> str | None:
        """What no person could do, if this evidence shows any such thing."""
        if len(evidence.eyes) < FEWEST_POINTS:
            return None
        if evidence.spin_share > _SPIN_SHARE:
            return (
                f"the head spins faster than a head can, for {evidence.spin_share:.0%} of the time"
            )
        if evidence.upside_down_share > _UPSIDE_DOWN_SHARE:
            return f"the head is upside down for {evidence.upside_down_share:.0%} of the time"
        if evidence.beyond_share > (BEYOND_SHARE if self.has_head else _HEADLESS_BEYOND_SHARE):
            return (
                f"{evidence.beyond_share:.0%} of the gaze lies over {FARTHEST_EYE_DEG:.0f}° from "
                "the head's direction, where no eye turns"
            )
        return None

    def is_possible(self, evidence: Evidence) -> bool:
        is_whole = len(evidence.eyes) >= 0.9 * len(self.as_given.eyes)
        return is_whole and not self.impossibility(evidence)

    def advantage(self, reading: Reading, evidence: Evidence) -> str | None:
        """In what another reading is clearly better than the given one, if it is."""
        given = self.as_given
        if not self.is_possible(evidence):
            return None
        # Gaze that stays put in the head would stay put in the world too, if it were read so.
        to_world = reading.gaze.frame == "world" != self.given.gaze.frame
        may_be_still = to_world and (
            _spread_deg(given.eyes) < 3 or evidence.off_centre_deg > _OFF_CENTRE_DEG
        )
        if evidence.holds_better_than(given) and not may_be_still:
            return (
                f"the eyes do not turn against the head: gaze stays on its target in {given.holds} "
                f"head turns, and in {evidence.holds} of {evidence.turns} if it is read otherwise"
            )
        is_nearer = given.off_centre_deg > max(_OFF_CENTRE_DEG, 1.7 * evidence.off_centre_deg)
        if is_nearer and self.given.gaze.frame == "world" and evidence.holds >= 0.8 * given.holds:
            return (
                f"gaze does not follow the head: it lies {given.off_centre_deg:.0f}° from its "
                f"direction, and {evidence.off_centre_deg:.0f}° if it is read otherwise"
            )
        return None


def _spread_deg(eyes: Floats) -> float:
    return math.degrees(np.median(np.linalg.norm(eyes - np.median(eyes, axis=0), axis=1)))


def best_of(rivals: Tried) -> Tried:
    """The readings that fit about as well as any, in their order."""
    most = max(evidence.holds for _, evidence in rivals)
    rivals = [each for each in rivals if each[1].holds >= 0.85 * most - 2]
    least_deg = min(evidence.off_centre_deg for _, evidence in rivals)
    return [each for each in rivals if each[1].off_centre_deg <= 1.2 * least_deg + 1]


def _try(judge: Judge, readings: Iterator[Reading]) -> Generator[None, None, Tried]:
    """The evidence for each reading, with a pause after each."""
    tried = []
    for reading in readings:
        if not judge.overwinds(reading):
            with contextlib.suppress(InputError):  # such as a viewport in the world
                tried.append((reading, judge.evidence(reading)))
            yield
    return tried


def other_readings(judge: Judge) -> Generator[None, None, Tried]:
    """Tries other readings, until it is clear that none could be better than the given one."""
    given, in_world = judge.as_given, judge.given.gaze.frame == "world"
    is_suspect = judge.impossibility(given) or (in_world and given.off_centre_deg > _OFF_CENTRE_DEG)
    if not is_suspect and given.turns < FEWEST_WINS:
        # Only a head that turns more if it is read otherwise could show anything.
        return (yield from _try(judge, judge.readings.head_forms()))
    tried = yield from _try(judge, judge.readings.likeliest())
    if not is_suspect and given.holds_often and not any(judge.advantage(*each) for each in tried):
        # Gaze in the world holds its targets however it is mirrored.
        rivals = tried[:1] if in_world else tried
        judge.is_settled = all(given.holds_better_than(evidence) for _, evidence in rivals)
        return tried
    return tried + (yield from _try(judge, judge.readings.others()))
