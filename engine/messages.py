"""What an app says on its scene stream. Guides and triggers are in `cues.messages`."""

import math
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
from msgspec import Meta

from gazecue.engine.fields import (
    IDENTITY,
    AxesName,
    Direction,
    Extent,
    Id,
    Length,
    Number,
    Position,
    Positive,
    Rotation,
    Stretch,
)
from gazecue.engine.limits import MAX_COORDINATE, MAX_FEATURES, MAX_MASK_SIDE, MAX_OBJECTS

SMALLEST = 1e-9

Features = Annotated[dict[Id, Number], Meta(max_length=MAX_FEATURES)]
Attributes = dict[str, str | int | float | bool | None]


class Message(msgspec.Struct, tag_field="type", frozen=True, omit_defaults=True):
    """Unknown fields are ignored, so that an app can keep its own notes in the recording."""


RIG, HEAD = "@rig", "@head"  # parents that are no objects
RegionSide = Annotated[float, Meta(gt=0, le=170)]


class SceneObject(Message, tag="object", frozen=True, gc=False):
    """Adds an object, or wholly replaces it. Give it one shape."""

    id: Id
    #: Its centre; for a mesh, its origin; for a region, its direction from the head.
    position: Position
    radius: Length | None = None  #: Makes it a sphere.
    size: Extent | None = None  #: Makes it a box with these three sides.
    rotation: Rotation = IDENTITY
    # msgspec 0.23 crashes on a bounded number in this union.
    #: One factor or three, for a mesh or point cloud. A negative one of three mirrors.
    scale: float | Stretch = 1.0
    competes: bool = True  #: False for what takes no look, and only hides.
    mesh: Id | None = None  #: The id of its mesh.
    #: An object, "@rig" or "@head", to which its pose is relative. Scale is not passed on.
    parent: Id | None = None
    hides: bool = True  #: False for glass.
    #: False for a thing not shown yet: it and its children hide nothing and take no look.
    visible: bool = True
    #: Makes it a whole, which needs no shape: looks at its descendants count for it too.
    includes_children: bool = False
    #: Makes it a round region of a 360° picture. A region counts as 10 m away and hides nothing,
    #: and a parent only turns it.
    radius_deg: Annotated[float, Meta(gt=0, le=85)] | None = None
    #: Makes it a region of this width and height.
    size_deg: tuple[RegionSide, RegionSide] | None = None
    features: Features | None = None  #: Named numbers for the model, in and out of trials.

    def __post_init__(self) -> None:
        if self.rotation is not IDENTITY:
            _check_rotation(self.rotation)
        # Apps send plain spheres and boxes in every frame, so those are passed quickly.
        is_plain = self.mesh is None and self.radius_deg is None and self.size_deg is None
        if is_plain and self.scale == 1.0:
            if self.radius is None and self.size and self.size[0] >= SMALLEST:
                return
            if self.size is None and self.radius and self.radius >= SMALLEST:
                return
        shapes = 5 - (self.radius, self.size, self.mesh, self.radius_deg, self.size_deg).count(None)
        if shapes != 1 and (shapes or not self.includes_children):
            raise ValueError(
                "an object needs either a radius or a size, or else a mesh, radius_deg or size_deg"
            )
        if max(self.size or (self.radius or 1,)) < SMALLEST:
            raise ValueError(f"an object's radius or longest side must be at least {SMALLEST}")
        if isinstance(self.scale, float) and not 0 < self.scale <= MAX_COORDINATE:
            raise ValueError("a scale must be above zero")
        if (self.radius_deg or self.size_deg) and math.hypot(*self.position) < 1e-6:
            raise ValueError("a region's position is its direction, and cannot be all zeros")


MaskSide = Annotated[int, Meta(ge=1, le=MAX_MASK_SIDE)]


class Mask(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where a cut-out texture has holes."""

    width: MaskSide
    height: MaskSide
    drawn: bytes
    repeats: bool = True

    def __post_init__(self) -> None:
        # Kernels trust these, and Python's own masks are not checked by their types.
        if not (0 < self.width <= MAX_MASK_SIDE and 0 < self.height <= MAX_MASK_SIDE):
            raise ValueError(f"a mask's width and height must be 1 to {MAX_MASK_SIDE}")
        if len(self.drawn) != self.width * self.height:
            raise ValueError(
                f"a mask of {self.width} by {self.height} needs {self.width * self.height} bytes "
                f"in `drawn`, not {len(self.drawn)}"
            )


class Mesh(Message, tag="mesh", frozen=True, dict=True):
    """Adds or replaces a surface that any number of objects may use."""

    id: Id
    #: Three coordinates a vertex, as a flat list or as base64 of little-endian float32.
    vertices: list[float] | bytes
    #: Three indices a triangle, as a flat list or as base64 of little-endian uint32.
    triangles: list[int] | bytes
    axes: AxesName | None = None  #: Of the vertices, if not the scene stream's.
    #: Only in a recording: the digest of the lists that are left out, since it holds them already.
    same_as: str | None = None
    uvs: list[float] | bytes | None = None  #: Two a vertex, written like `vertices`, for `mask`.
    #: Holes: `width`, `height`, `drawn` (base64 bytes, rows from v = 0; 0 is a hole), `repeats`.
    mask: Mask | None = None


class Rig(Message, tag="rig", frozen=True):
    """Places what carries the viewer."""

    position: Position
    rotation: Rotation = IDENTITY
    tracking_space: bool = False  #: Whether head poses are relative to it.

    def __post_init__(self) -> None:
        _check_rotation(self.rotation)


def _check_rotation(rotation: Rotation) -> None:
    if math.hypot(*rotation) < 1e-6:
        raise ValueError("a rotation cannot be all zeros; none is [0, 0, 0, 1]")


class Remove(Message, tag="remove", frozen=True):
    """Takes an object out of the scene."""

    id: Id


class Nominal(msgspec.Struct, frozen=True):
    """An object's levels in the experiment's design, as opposed to those measured at onset."""

    eccentricity_deg: Number
    size_deg: Number
    depth_m: Number


class TrialStart(Message, tag="trial_start", frozen=True):
    """Begins a trial, and ends any that is open."""

    trial: Id | int
    #: Their ids; by default all that compete at the onset.
    objects: Annotated[list[Id], Meta(max_length=MAX_OBJECTS)] | None = None
    condition: Id | int | None = None
    features: dict[Id, Features] = {}  #: For each object's id, named numbers for the model.
    #: For each object's id, its designed `eccentricity_deg`, `size_deg` and `depth_m`, for `fit`.
    nominal: dict[Id, Nominal] = {}
    attributes: Attributes = {}  #: Named values that go into the tables.


class TrialEnd(Message, tag="trial_end", frozen=True):
    """Ends the open trial."""


class PeriodStart(Message, tag="period_start", frozen=True):
    """Begins a named stretch of time, or begins it anew. It may overlap others, and trials."""

    period: Id
    condition: Id | int | None = None
    attributes: Attributes = {}


class PeriodEnd(Message, tag="period_end", frozen=True):
    """Ends that period."""

    period: Id


class MarkerStart(Message, tag="marker_start", frozen=True):
    """Begins a look at a marker that is fixed to the head."""

    purpose: Literal["validate", "calibrate"]
    direction: Direction  #: Relative to the head.
    distance_m: Positive | None = None

    def __post_init__(self) -> None:
        if math.hypot(*self.direction) < 1e-6:
            raise ValueError("a marker's direction cannot be all zeros")


class MarkerEnd(Message, tag="marker_end", frozen=True):
    """Ends that look."""


if TYPE_CHECKING:
    _SubjectId = str
else:
    _SubjectId = Id | int  # a number becomes its digits


class NewSubject(Message, tag="subject", frozen=True):
    """Says who now wears the headset. Sending the present id again only sets the attributes."""

    id: _SubjectId
    attributes: Attributes = {}

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "id", str(self.id))


class Refused(Message, tag="refused", frozen=True):
    """Stands in for a message that could not be read, so that it is reported in its turn."""

    reason: str
    subject: str | None = None  # of a `subject` message: its id, or "" if that is unreadable
    lost_objects: bool = False  # it stands in for objects that the open trial may have had
    regained_objects: bool = False  # from here on, none is missing
