"""The terms of the model's score, and the published coefficients.

`sight_terms` has the formulas of the first group, `scene_terms` the second, and `history_terms` the
third. `START` has the starting weights; the others start at zero.

    eccentricity, log_eccentricity  the angle from gaze
    size, log_size, *_excess        the size, and its part past 8°; only the logarithms learn
    rightward, upward, off_head     its side of the head, and its angle from the head's direction
    hidden                          the share of it that other objects hide
    head_closing, head_turn         how much nearer the head's turn brings it, and how briskly
    head_speeding                   whether the head gathers speed its way, before a move
    in_flight                       the angle from gaze during a saccade, when that says less
    move_*                          how a move from another object differs from a first look

    motion, appeared                its speed across the view, and how lately it was added or shown

    again, before_last              being the last object looked at, or the one before
    again_from_afar                 for the last object, how far gaze has left it
    recency, lately, dwell          how recently, how often and how long it was looked at
    popularity, own_popularity      how often the group, and this subject, moved to it
    follows, own_follows            how often it came after the last object
    follows_second                  how often it came two looks after the one before
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gazecue.engine.geometry.candidates import Candidate

Terms = dict[str, float]
Ranges = dict[str, tuple[float, float]]

OBJECT_PREFIX, FEATURE_PREFIX = "object:", "feature:"
# The only ones, beside those with a prefix, in a model that learns from first hits alone.
GEOMETRY_TERMS = (
    *("eccentricity", "log_eccentricity", "size", "log_size", "size_excess", "log_size_excess"),
    *("depth", "rightward", "upward"),
)
# What `sight_terms` gives. The last five let moves between objects differ from first looks.
SIGHT_TERMS = (
    *GEOMETRY_TERMS,
    *("hidden", "off_head", "head_closing", "head_turn", "in_flight"),
    *("move_eccentricity", "move_off_head", "move_size", "move_rightward", "head_speeding"),
)
CHANGE_TERMS = ("motion", "appeared")
HISTORY_TERMS = (
    *("again", "again_from_afar", "before_last", "recency", "dwell", "lately"),
    *("popularity", "own_popularity", "follows", "own_follows", "follows_second"),
)
TERMS = (*SIGHT_TERMS, *CHANGE_TERMS, *HISTORY_TERMS)

# The published coefficients, and the conditions that they were fitted on.
PAPER: Terms = {"eccentricity": -0.1572, "size": 0.1313}
PAPER_RANGES: Ranges = {"eccentricity": (0.0, 25.0), "size": (4.0, 8.0), "depth": (2.0, 8.0)}
_WIDEST_DEG = PAPER_RANGES["eccentricity"][1]
_LARGEST_DEG = PAPER_RANGES["size"][1]

# Round guesses at what the paper could not see. In its conditions they change no odds.
GUESSES: Terms = {
    "hidden": -0.5,
    "head_closing": 2.0,
    "motion": 1.0,
    "appeared": 1.0,
    "in_flight": 2.0,
    "move_eccentricity": 0.05,
    "move_off_head": -3.0,
    "head_speeding": 0.5,
    "again": -2.0,
    "again_from_afar": 2.0,
    "dwell": 0.5,
    "popularity": 0.2,
    "own_popularity": 0.2,
    "follows": 0.2,
    "own_follows": 0.2,
}
# The paper's line, but past its largest sphere size counts by its logarithm, from the same slope.
START: Terms = PAPER | {
    "size_excess": -PAPER["size"],
    "log_size_excess": PAPER["size"] * _LARGEST_DEG,
    **GUESSES,
}

_HEAD_AHEAD_S = 0.6  # about the time from a turn's start to the look that it serves
_BRISK_TURN_DEG_S = 40.0
_BRISK_SPEEDING_DEG_S2 = 150.0

# The head's speed in degrees a second, to the right and upwards, and then its acceleration.
Turn = tuple[float, float, float, float]


class Context(NamedTuple):
    """What a subject session knows beyond its candidates. The default is a first look at rest."""

    turn: Turn = (0.0, 0.0, 0.0, 0.0)
    in_saccade: bool = False
    is_move: bool = False  # gaze comes from another object, and not from a trial's onset
    values: Mapping[str, Sequence[float]] = {}  # of the terms after `SIGHT_TERMS`, by id


AT_REST = Context()
_NO_VALUES = (0.0,) * (len(TERMS) - len(SIGHT_TERMS))


def sight_terms(
    eccentricity: float,
    size: float,
    depth: float,
    yaw: float,
    pitch: float,
    shown: float,
    turn: Turn,
    in_saccade: bool,
    is_move: bool,
) -> tuple[float, ...]:
    """The values of `SIGHT_TERMS` for one object. Python and kernels both run this."""
    # `log1p` and `hypot` take twice as long, for digits that angles do not have.
    log_eccentricity = math.log(1 + eccentricity / _WIDEST_DEG)
    off_head_deg = math.sqrt(yaw * yaw + pitch * pitch)
    off_head = math.log(1 + off_head_deg / _WIDEST_DEG)
    across, up = yaw - _HEAD_AHEAD_S * turn[0], pitch - _HEAD_AHEAD_S * turn[1]
    soon_deg = math.sqrt(across * across + up * up)
    towards_deg_s = (yaw * turn[0] + pitch * turn[1]) / max(off_head_deg, 1.0)
    speeding_deg_s2 = (yaw * turn[2] + pitch * turn[3]) / max(off_head_deg, 1.0)
    rightward = math.sin(math.radians(yaw))
    log_size, move = math.log(1 + size), 1.0 if is_move else 0.0
    return (
        eccentricity,
        log_eccentricity,
        size,
        log_size,
        max(size - _LARGEST_DEG, 0.0),
        math.log(size / _LARGEST_DEG) if size > _LARGEST_DEG else 0.0,
        depth,
        rightward,
        math.sin(math.radians(pitch)),
        1.0 - shown,
        off_head,
        off_head - math.log(1 + soon_deg / _WIDEST_DEG),
        math.tanh(towards_deg_s / _BRISK_TURN_DEG_S),
        log_eccentricity if in_saccade else 0.0,
        move * eccentricity,
        move * off_head,
        move * log_size,
        move * rightward,
        move * math.tanh(speeding_deg_s2 / _BRISK_SPEEDING_DEG_S2),
    )


def term_values(candidate: Candidate, context: Context = AT_REST) -> tuple[float, ...]:
    """The values of `TERMS` for one candidate. What it does not know counts as zero."""
    sight = sight_terms(
        candidate.eccentricity_deg,
        candidate.size_deg,
        candidate.depth_m or 0.0,
        candidate.yaw_deg or 0.0,
        candidate.pitch_deg or 0.0,
        candidate.shown,
        context.turn,
        context.in_saccade,
        context.is_move,
    )
    return (*sight, *context.values.get(candidate.id, _NO_VALUES))
