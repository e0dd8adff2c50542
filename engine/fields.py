"""Field types of messages and events. The geometric ones tell `axes` how to convert them."""

import os
from typing import Annotated, Literal

from msgspec import Meta

from gazecue.engine.limits import MAX_COORDINATE, MAX_ID_LENGTH

AxesName = Literal["unity", "openxr", "unreal"]
GazeSource = Literal["eyes", "head", "mouse"]  # what stands for gaze
Role = Literal["gaze", "head", "scene"]  # what a stream carries for its headset
Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

# No control characters: an id becomes part of a topic line and is shown in terminals.
Id = Annotated[
    str, Meta(min_length=1, max_length=MAX_ID_LENGTH, pattern=r"\A[^\x00-\x1f\x7f-\x9f]*\Z")
]
Number = Annotated[float, Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Positive = Annotated[float, Meta(gt=0, le=MAX_COORDINATE)]
NonNegative = Annotated[float, Meta(ge=0, le=MAX_COORDINATE)]
Probability = Annotated[float, Meta(gt=0, lt=1)]

Direction = Annotated[tuple[Number, Number, Number], Meta(title="direction")]
Position = Annotated[tuple[Number, Number, Number], Meta(title="position")]
Rotation = Annotated[tuple[Number, Number, Number, Number], Meta(title="rotation")]
Extent = Annotated[tuple[NonNegative, NonNegative, NonNegative], Meta(title="extent")]
Stretch = Annotated[tuple[Number, Number, Number], Meta(title="stretch")]
Length = Annotated[Positive, Meta(title="length")]

IDENTITY: Quaternion = (0.0, 0.0, 0.0, 1.0)
PathLike = str | os.PathLike[str]
