"""The `[looks]` table of the settings file."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta


class LookSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What counts as a look at an object."""

    rule: Literal["default", "paper"] = "default"  #: The rule for first hits.
    #: How far gaze may miss an object. Raise it for a less accurate tracker.
    tolerance_deg: Annotated[float, Meta(ge=0, le=20)] = 1.0
    confirm_s: Annotated[float, Meta(ge=0, le=5)] = 0.06  #: How long gaze must rest.
    #: Whether the paper's rule measures from an object's centre or its enclosing sphere.
    paper_measure: Literal["centre", "sphere"] = "centre"
