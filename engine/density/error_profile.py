"""The tracker's error for each gaze type: measured at markers, and interpolated between them.

A marker's error is the mean over its samples, from each eye's own origin. Markers are one routine
until there is a pause, a trial or a calibration starts, or one comes again after nine. A routine is
a profile if it covers enough of a 3 x 3 grid about straight ahead, of any size. Profiles never pass
from one subject to another.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from gazecue.engine.density.eyes import MIDDLE
from gazecue.engine.fields import Vector
from gazecue.engine.gaze.markers import FARTHEST_DEG
from gazecue.engine.geometry.vectors import angle_deg
from gazecue.engine.kernel import step
from gazecue.engine.samples import Floats, Row, Rows

PAUSE_S = 10.0  # markers further apart in time belong to different routines
_SAME_PLACE_DEG = 1.0
_FULL_ROUTINE, _MOST_MARKERS = 9, 256
_OFF_GRID = math.tan(math.radians(2.5))
_FEWEST_SHOWN = 7  # fewer is a drift check or a routine that was given up, not a profile

# One for each gaze type. Lines are x / z and y / z as that eye sees the markers.
GRID = np.dtype([("columns", "f8", (3,)), ("rows", "f8", (3,)), ("errors_deg", "f8", (3, 3))])


@dataclass
class MarkerErrors:
    """The error during one `validate` marker. Arrays have a row for each gaze type."""

    direction: Vector
    distance_m: float | None  # None: so far that both eyes see it in one direction
    start: float
    min_samples: int
    end: float = np.nan
    samples: Floats = field(default_factory=lambda: np.zeros(3))
    tracked: Floats = field(default_factory=lambda: np.zeros(3))  # before far gaze was dropped
    _errors_deg: Floats = field(default_factory=lambda: np.zeros(3))
    _origins: Floats = field(default_factory=lambda: np.zeros((3, 3)))

    def seen_from(self, origins: Floats) -> Floats:
        """Its direction from each of these places in the head's frame, not of unit length."""
        directions: Floats = np.array(self.direction) - origins / (self.distance_m or np.inf)
        return directions

    def add(self, eyes: Rows) -> None:
        gaze, wanted = eyes["direction"], self.seen_from(eyes["origin"])
        sine = np.linalg.norm(np.cross(gaze, wanted), axis=-1)
        off_deg = np.degrees(np.arctan2(sine, (gaze * wanted).sum(axis=-1)))
        is_near = off_deg <= FARTHEST_DEG
        self.tracked += np.isfinite(off_deg).sum(axis=0)
        self.samples += is_near.sum(axis=0)
        self._errors_deg += off_deg.sum(axis=0, where=is_near)
        self._origins += eyes["origin"].sum(axis=0, where=is_near[..., None])

    @property
    def errors_deg(self) -> Floats:
        """The mean error; NaN where too few samples make the marker invalid."""
        return self._errors_deg / np.where(self.samples >= self.min_samples, self.samples, np.nan)

    @property
    def origins(self) -> Floats:
        return self._origins / np.maximum(self.samples, 1)[:, None]

    @property
    def valid_types(self) -> int:
        return int((self.samples >= self.min_samples).sum())


@dataclass
class Routine:
    """One run of markers, shown one after another and each in its own place."""

    markers: list[MarkerErrors]

    @property
    def start(self) -> float:
        return min(marker.start for marker in self.markers)

    @property
    def end(self) -> float:
        return max(marker.end for marker in self.markers)

    @property
    def gaze_types(self) -> list[int]:
        """The gaze types that were tracked at all, or else the middle."""
        tracked = np.flatnonzero(np.sum([marker.tracked for marker in self.markers], axis=0))
        return [int(gaze_type) for gaze_type in tracked] or [MIDDLE]

    def try_add(self, marker: MarkerErrors) -> bool:
        """Add a marker, unless it begins another routine. A second try replaces the first."""
        if marker.start - self.end > PAUSE_S or len(self.markers) == _MOST_MARKERS:
            return False
        for place, earlier in enumerate(self.markers):
            if angle_deg(earlier.direction, marker.direction) < _SAME_PLACE_DEG:
                is_retry = marker.valid_types > earlier.valid_types
                if len(self.markers) >= _FULL_ROUTINE and not is_retry:
                    return False
                if marker.valid_types >= earlier.valid_types:
                    self.markers[place] = marker
                return True
        self.markers.append(marker)
        return True


@dataclass(frozen=True)
class ErrorProfile:
    """A routine's errors on a 3 x 3 grid of markers, with a grid for each gaze type."""

    grids: Rows
    start: float
    end: float

    @property
    def has_triangle(self) -> bool:
        """Whether any cell has the three valid corners that interpolation needs."""
        valid = np.isfinite(self.grids["errors_deg"]).astype(int)
        corners = valid[:, 1:, 1:] + valid[:, 1:, :-1] + valid[:, :-1, 1:] + valid[:, :-1, :-1]
        return bool((corners >= 3).any())

    @property
    def mean_errors_deg(self) -> Floats:
        """For each gaze type, over its valid markers."""
        errors = np.ma.masked_invalid(self.grids["errors_deg"].reshape(3, 9))
        return np.asarray(errors.mean(axis=1).filled(np.nan))


def error_profile_of(routine: Routine) -> ErrorProfile | None:
    """Return a routine's profile, or None if its markers make no grid about straight ahead."""
    cells: dict[tuple[int, int], MarkerErrors] = {}
    ahead = [marker for marker in routine.markers if marker.direction[2] > 0.1]
    for marker in sorted(ahead, key=lambda marker: np.abs(_on_plane(marker.direction)).sum()):
        place = _on_plane(marker.direction)
        column, row = 1 + np.where(np.abs(place) > _OFF_GRID, np.sign(place), 0).astype(int)
        # Of a larger routine, the middle marker and the outermost eight.
        if (row, column) != (1, 1) or (1, 1) not in cells:
            cells[row, column] = marker
    if len(cells) < _FEWEST_SHOWN:
        return None

    grids = np.zeros(3, GRID)
    grids["errors_deg"] = np.nan
    places = np.full((3, 3, 3, 2), np.nan)  # by gaze type, row and column
    samples = sum(marker.samples for marker in cells.values())
    origins = sum(marker.origins * marker.samples[:, None] for marker in cells.values())
    eye_origins = origins / np.maximum(samples, 1)[:, None]
    for (row, column), marker in cells.items():
        places[:, row, column] = _on_plane(marker.seen_from(eye_origins))
        grids["errors_deg"][:, row, column] = marker.errors_deg
    grids["columns"] = np.nanmean(places[..., 0], axis=1)
    grids["rows"] = np.nanmean(places[..., 1], axis=2)
    off_x = np.abs(places[..., 0] - grids["columns"][:, None, :])
    off_y = np.abs(places[..., 1] - grids["rows"][:, :, None])
    if np.nanmax([off_x, off_y]) > _OFF_GRID:
        return None
    return ErrorProfile(grids, routine.start, routine.end)


def _on_plane(directions: Floats | Vector) -> Floats:
    vectors = np.asarray(directions)
    places: Floats = vectors[..., :2] / vectors[..., 2:]
    return places


@step
def in_range(grid: Row, direction: Vector) -> bool:
    """Whether a direction lies within the grid's outer markers."""
    x, y, z = direction
    return bool(
        grid.columns[0] * z <= x <= grid.columns[2] * z
        and grid.rows[0] * z <= y <= grid.rows[2] * z
    )


@step
def _between(lines: Floats, value: float) -> tuple[int, int, float]:
    """The nearer and the farther line of the cell, and the share of the way from the nearer."""
    outer = 0 if value < lines[1] else 2
    share = min((value - lines[1]) / (lines[outer] - lines[1]), 1.0)
    return (1, outer, share) if share <= 0.5 else (outer, 1, 1 - share)


@step
def error_at(grid: Row, direction: Vector) -> float:
    """Interpolate the error in a direction; NaN if no triangle of valid markers holds it.

    Each diagonal of a cell gives one triangle round the point, and the one that lacks the far
    corner is tried first. Beyond the grid, the error is that at its edge.
    """
    if not direction[2] > 0:
        return math.nan
    near_x, far_x, s = _between(grid.columns, direction[0] / direction[2])
    near_y, far_y, t = _between(grid.rows, direction[1] / direction[2])
    errors = grid.errors_deg
    near, far = errors[near_y, near_x], errors[far_y, far_x]
    beside, above = errors[near_y, far_x], errors[far_y, near_x]
    error: float = (1 - s - t) * near + s * beside + t * above
    if math.isnan(error) and s >= t:
        error = (1 - s) * near + (s - t) * beside + t * far
    if math.isnan(error) and t >= s:
        error = (1 - t) * near + (t - s) * above + s * far
    return error
