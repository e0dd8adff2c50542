"""What a run reports about attention on point clouds."""

import msgspec

from gazecue.engine.events import Event


class DensitySide(msgspec.Struct, gc=False):
    """The cloud from one side, in square cells, top row first.

    A space is no cloud, "0" cloud that nobody looked at, and "1" to "9" ninths of the peak density.
    """

    name: str  #: Front, right, back or left.
    rows: list[str]


class Density(Event, tag="density", kw_only=True):
    """One cloud's map over all subjects' valid and open viewings, about once a second."""

    cloud: str
    points: int
    sides: list[DensitySide]  #: Empty until the first fixation.
    viewers: list[str]  #: The subjects whose viewings are open.
    fixations: int
    on_cloud: int  #: The fixations that reached a point.
    valid_viewings: int
    left_out_viewings: int
    error_deg: float | None  #: Their mean error.
    error_assumed: bool  #: Some had no markers to go by.
    warnings: list[str]
