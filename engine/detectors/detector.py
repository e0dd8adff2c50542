"""Runs a detector, built in or the user's own: rays in, eye movements out."""

import importlib

import numpy as np
from msgspec.structs import asdict
from numpy.typing import ArrayLike

from gazecue.engine.detectors.movements import MOVEMENT
from gazecue.engine.detectors.protocol import HISTORY_S, PHASES, Detector
from gazecue.engine.detectors.settings import DetectorSettings
from gazecue.engine.detectors.tuning import FITTED, Tuning
from gazecue.engine.errors import InputError
from gazecue.engine.geometry.vectors import put, unit, vector
from gazecue.engine.kernel import kernel
from gazecue.engine.samples import RAY, Floats, Rows, blank, rows_from
from gazecue.engine.user_code import blaming, instantiate, names_code

_MAX_HISTORY_ROWS = 16384  # in case stamps stand still
_BLOCK_ROWS = 1024  # `detect` reuses one block of rays, which stays in the processor's cache
_END = blank(RAY, np.array([-np.inf]))  # a ray that closes whatever is open
_END["after_jump"] = True


class MovementFinder:
    """Finds eye movements in one subject's rays, with one of the built-in methods."""

    def __init__(self, name: str, values: dict[str, object]) -> None:
        method = importlib.import_module(f"gazecue.engine.detectors.{name}")
        self._state = state = np.zeros(1, method.STATE)
        for field in values.keys() & method.STATE.names:
            state[field] = values[field]
        self._advance = method.feed
        self._found: Rows = state["common"]["found"][0]
        self._found_count = state["common"]["found_count"].data
        self._nothing: Rows = self._found[:0]
        self._end = rows_from([_END.tobytes()], RAY)
        state["common"]["time"] = -np.inf

    def feed(self, rays: Rows) -> Rows:
        """Write each ray's `phase` and `phase_start`, and return the MOVEMENT rows decided.

        The next call may overwrite the array that is returned.
        """
        done = self._advance(self._state, rays, 0)
        if done == len(rays):
            return self._take()
        parts = [self._take().tobytes()]
        while done < len(rays):
            done = self._advance(self._state, rays, done)
            parts.append(self._take().tobytes())
        return rows_from(parts, MOVEMENT)

    def close(self) -> Rows:
        """End what is open, as truncated. What was learnt of the noise is kept for later rays."""
        return self.feed(self._end)

    def _take(self) -> Rows:
        count: int = self._found_count[0]
        if not count:
            return self._nothing
        self._found_count[0] = 0
        return self._found[:count]


class _UserMovementFinder(MovementFinder):
    """Has the user's detector label the rays, and builds eye movements from its labels."""

    def __init__(self, settings: DetectorSettings) -> None:
        super().__init__("ivt", asdict(settings) | {"is_labelled": True})
        self._name = settings.method
        self._detector: Detector = instantiate(getattr(settings, "given", self._name), "label")
        self._history_s = getattr(self._detector, "history_s", HISTORY_S)
        self._history = np.empty(0, RAY)

    def feed(self, rays: Rows) -> Rows:
        if len(rays):
            shown = np.concatenate([self._history, rays], dtype=RAY)
            old = np.flatnonzero(abs(shown["time"] - shown["time"][-1]) > self._history_s)
            self._history = shown[old.max(initial=0) :][-_MAX_HISTORY_ROWS:].copy()
            rays["phase"] = self._phases(shown)[-len(rays) :]
        return super().feed(rays)

    def close(self) -> Rows:
        self._history = self._history[:0]
        return super().feed(self._end)

    def _phases(self, rays: Rows) -> list[int]:
        with blaming(self._name):
            labels = np.asarray(self._detector.label(rays))
        if labels.shape != rays.shape:
            raise InputError(
                f"{self._name} gave labels of shape {labels.shape} for {len(rays)} rays"
            )
        try:
            return [PHASES[label] for label in labels.tolist()]
        except KeyError as error:
            allowed = ", ".join(PHASES)
            raise InputError(f"{self._name} gave the label {error}; allowed: {allowed}") from None


def make_detector(settings: DetectorSettings, tuning: Tuning = FITTED) -> MovementFinder:
    """The detector that the settings choose, ready for one subject."""
    if names_code(settings.method):
        return _UserMovementFinder(settings)
    return MovementFinder(settings.method, asdict(settings) | {"tuning": tuple(tuning)})


@kernel
def _fill(rays: Rows, times: Floats, directions: Floats, first: int) -> int:
    count = min(len(rays), len(times) - first)
    for index in range(count):
        ray, direction = rays[index], unit(vector(directions[first + index]))
        ray.time = ray.stamp = ray.due = times[first + index]
        put(ray.world, direction)
        put(ray.eye, direction)
    return count


def detect(
    times: ArrayLike,
    directions: ArrayLike,
    settings: DetectorSettings | None = None,
    tuning: Tuning = FITTED,
    *,
    detector: Detector | type[Detector] | str | None = None,
) -> Rows:
    """Find the eye movements in a whole recording, as MOVEMENT rows.

    `times` are seconds, and `directions` are vectors in the world, NaN where gaze is lost.
    `detector` is your own, or the name of a built-in one.

    >>> from gazecue.engine.samples import FIXATION
    >>> found = detect(np.arange(50) / 100, [[0, 0, 1]] * 50)
    >>> found[found["kind"] == FIXATION][["start", "end"]].tolist()
    [(0.0, 0.49)]
    """
    stamps = np.ascontiguousarray(times, np.float64)
    vectors = np.ascontiguousarray(directions, np.float64)
    if stamps.ndim != 1 or vectors.shape != (len(stamps), 3):
        raise InputError(
            "times must have shape (n,) and directions (n, 3), "
            f"not {stamps.shape} and {vectors.shape}"
        )
    if not np.isfinite(stamps).all():
        raise InputError("times must all be finite; mark a lost sample by a NaN direction")
    settings = settings or DetectorSettings()
    finder = make_detector(settings if detector is None else settings.using(detector), tuning)
    rays = blank(RAY, stamps[:_BLOCK_ROWS])
    parts, firsts = [], range(0, len(stamps), _BLOCK_ROWS)
    for first in firsts:
        count = _fill(rays, stamps, vectors, first)
        parts.append(finder.feed(rays if count == len(rays) else rays[:count]).tobytes())
    parts.append(finder.close().tobytes())
    found, counts = rows_from(parts, MOVEMENT), [len(part) // MOVEMENT.itemsize for part in parts]
    found["index"] += np.repeat([*firsts, len(stamps) - 1], counts)
    return found
