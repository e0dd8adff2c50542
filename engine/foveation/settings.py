"""The `[foveation]` table of the settings file."""

from typing import Annotated

import msgspec
from msgspec import Meta

MAX_LATENCY_MS = 200


class FoveationSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a hint promises."""

    #: From a gaze sample's stamp until its frame is seen. If the app stamps samples on arrival, add
    #: the tracker's own delay.
    latency_ms: Annotated[float, Meta(ge=0, le=MAX_LATENCY_MS)] = 33.0
    # Below 0.8 a fixed circle does as well; above 0.99 misses are too rare to learn from.
    #: The share of valid hints that hold the eye.
    probability: Annotated[float, Meta(ge=0.8, le=0.99)] = 0.95
    # A radius. The anatomical fovea is about 5° across.
    #: The fovea's radius, which each hint passes on.
    fovea_deg: Annotated[float, Meta(ge=0, le=45)] = 2.5
