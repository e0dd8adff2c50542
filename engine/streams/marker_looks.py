"""Finds where the eye stayed while markers were shown, and whether that is their mirror image."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gazecue.engine.gaze.markers import FARTHEST_DEG, REACTION_S
from gazecue.engine.geometry.axes import Axes
from gazecue.engine.messages import MarkerEnd, MarkerStart
from gazecue.engine.samples import BOTH, Floats, Rows, Stamped

MOST_MARKERS, _LONGEST_S = 64, 5.0
_OFF_AXIS_DEG = 3.0  # nearer to the mirror than this, a marker and its image cannot be told apart
_FLIPS = {"x": (-1, 1, 1), "y": (1, -1, 1)}
_SURE_MARKERS = 2  # one look may have gone astray


class MarkerLook(NamedTuple):
    """A marker's direction and the eye's, relative to the head."""

    marker: tuple[float, ...]
    eye: Floats


def marker_edges(scene: Iterable[Stamped]) -> list[Stamped]:
    """The messages that show and hide markers."""
    return [each for each in scene if type(each.message) in (MarkerStart, MarkerEnd)]


def marker_looks(
    scene: Iterable[Stamped], axes: Axes, gaze_between: Callable[[float, float], Rows]
) -> list[MarkerLook]:
    """A look for each marker that these messages show and hide."""
    spans = [pair for pair in pairwise(marker_edges(scene)) if type(pair[0].message) is MarkerStart]
    looks = []
    for (start, marker), (end, _) in spans[:MOST_MARKERS]:
        assert isinstance(marker, MarkerStart)
        rows = gaze_between(start + REACTION_S, min(end, start + _LONGEST_S))
        eyes = rows["direction"][:, BOTH]
        if len(eyes := eyes[np.isfinite(eyes[:, 0]) & ~rows["in_world"]]) >= 3:
            looks.append(MarkerLook(axes.direction(marker.direction), np.median(eyes, axis=0)))
    return looks


def _angles_deg(a: Floats, b: Floats) -> Floats:
    sines = np.linalg.norm(np.cross(a, b), axis=-1)
    return np.asarray(np.degrees(np.arctan2(sines, (a * b).sum(-1))))


def mirrored_at_markers(looks: Sequence[MarkerLook]) -> dict[str, bool]:
    """Whether x and y are mirrored, for those along which markers lay off-centre."""
    if len(looks) < _SURE_MARKERS:
        return {}
    markers, eyes = map(np.array, zip(*looks, strict=True))
    verdicts = {}
    for axis, other in ("xy", "yx"):
        off_axis = _angles_deg(markers, markers * _FLIPS[axis]) > 2 * _OFF_AXIS_DEG
        if off_axis.sum() >= _SURE_MARKERS:
            as_given, mirrored = (
                min(
                    np.median(_angles_deg(markers, eyes * signs * s)[off_axis])
                    for s in (1, _FLIPS[other])
                )
                for signs in (1, _FLIPS[axis])
            )
            if min(as_given, mirrored) < min(FARTHEST_DEG, max(as_given, mirrored) / 2):
                verdicts[axis] = bool(mirrored < as_given)
    return verdicts
