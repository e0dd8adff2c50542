"""The `[density]` table of the settings file. Defaults but `detector` are the paper's."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from gazecue.engine.fields import Id

MAX_CLOUDS = 64
Share = Annotated[float, Meta(ge=0, le=1)]


class CloudSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Which point clouds get density maps, and how gaze is judged and cast on them."""

    #: Objects' ids, each with the path of a PLY file in that object's frame.
    clouds: Annotated[dict[Id, str], Meta(max_length=MAX_CLOUDS)] = {}
    #: The tracker's error where no markers were recorded. The default is the paper's mean.
    error_deg: Annotated[float, Meta(ge=0.1, le=15)] = 1.9
    #: The paper's I-DT finds few fixations while people walk.
    detector: Literal["idt", "default"] = "default"
    gaze: Literal["best", "middle", "left", "right"] = "best"  #: Which ray is cast.
    use_markers: bool = True  #: False assumes `error_deg` even where markers were recorded.
    #: Lower it for a slow tracker.
    min_marker_samples: Annotated[int, Meta(ge=1, le=100_000)] = 100
    #: The greatest share of low-confidence samples in a valid viewing.
    max_low_confidence: Share = 0.175
    #: The least share of its fixations that lie within the markers' range.
    min_in_range: Share = 0.75
    # The paper leaves these two open; docs/using/point-clouds.md gives the tests behind them.
    #: The cone's radius, in standard deviations of the error.
    cone_sigmas: Annotated[float, Meta(ge=1, le=5)] = 3.0
    #: How deep a surface is. Raise it for noisy scans, and lower it for thinner parts.
    depth_m: Annotated[float, Meta(ge=0, le=10)] = 0.005
