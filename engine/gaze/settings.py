"""The `[gaze]` table of the settings file."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta


class GazeSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How gaze is joined with the head."""

    #: How long the eye signal trails the head's. Unset, it is the device profile's, or is found
    #: from head turns.
    eye_delay_s: Annotated[float, Meta(ge=0, le=0.2)] | None = None
    calibration: bool = True  #: Whether a `calibrate` marker corrects gaze.
    #: Where eccentricity is measured from. The first paper's authors logged it from the head.
    eccentricity_from: Literal["gaze", "head"] = "gaze"
    #: The width and height of what counts as in view.
    field_of_view_deg: tuple[
        Annotated[float, Meta(gt=0, le=360)], Annotated[float, Meta(gt=0, le=180)]
    ] = (100.0, 90.0)
