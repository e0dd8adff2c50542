"""What a detector must do. A user's own detector needs one method, and no base class."""

from typing import Protocol

from numpy.typing import ArrayLike

from gazecue.engine.samples import FIXATION, PURSUIT, SACCADE, UNSETTLED, Rows

PHASES = {"fixation": FIXATION, "pursuit": PURSUIT, "saccade": SACCADE, "unsettled": UNSETTLED}
HISTORY_S = 0.25  # unless the detector has a `history_s` of its own


class Detector(Protocol):
    """Labels rays. gazecue builds the eye movements from the labels, and finds gaps and blinks."""

    def label(self, rays: Rows) -> ArrayLike:
        """One name from `PHASES` for each `RAY` row, judged from that row and earlier ones.

        The new rays come after those of the last `HISTORY_S` seconds, so a detector need keep no
        state. The labels of those earlier rays, and of lost ones, are ignored.

        `world` and `eye` (in the head's frame) are unit vectors, and NaN means unknown. Each run of
        one label becomes a movement. A fixation or pursuit must reach `min_duration_s` and
        `min_samples`, a lost ray ends the run, and the first ray after a loss belongs to none.
        Each subject gets a copy of the detector, and an exception in it is an `InputError`.
        """
