"""Reads a designer's scene from JSON or TOML, in the axes and units of their app."""

import math
import tomllib
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, field
from msgspec.structs import replace

from gazecue.engine.design.layout import Layout, Viewpoint
from gazecue.engine.errors import InputError
from gazecue.engine.fields import IDENTITY, AxesName, Id, Position, Rotation, Vector
from gazecue.engine.gaze.settings import GazeSettings
from gazecue.engine.geometry.axes import INTO_ENGINE, Axes
from gazecue.engine.geometry.vectors import subtract, turned, unit_quaternion, yaw_pitch_deg
from gazecue.engine.limits import MAX_OBJECTS
from gazecue.engine.messages import Features, Mesh, SceneObject
from gazecue.engine.model.scorer import Scorer
from gazecue.recordings.formats.text import read_text

MAX_SCENE_BYTES = 16 << 20


class _FileViewpoint(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The viewpoint as the file gives it."""

    position: Position = (0.0, 0.0, 0.0)  # of the eyes
    rotation: Rotation | None = None
    look_at: Position | None = None  # in place of `rotation`; with neither, they face ahead
    field_of_view_deg: tuple[
        Annotated[float, Meta(gt=0, le=360)], Annotated[float, Meta(gt=0, le=180)]
    ] = GazeSettings().field_of_view_deg


class _SceneFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The format of a scene file."""

    objects: Annotated[list[SceneObject], Meta(min_length=1, max_length=MAX_OBJECTS)]
    meshes: list[Mesh] = []  # as in `mesh` messages
    version: Literal[1] = 1
    axes: AxesName = "unity"  # also of the points on the command line and in answers
    viewpoint: _FileViewpoint = field(default_factory=_FileViewpoint)
    features: dict[Id, Features] = {}  # as in `trial_start`


def read_scene_file(
    path: Path, model: Scorer, position: Vector | None = None, look_at: Vector | None = None
) -> tuple[Layout, Axes]:
    """The scene, and the conversion from its axes. `position` and `look_at` replace the file's."""
    scene = _read(path)
    written = replace(scene.viewpoint, position=position or scene.viewpoint.position)
    if look_at:
        written = replace(written, look_at=look_at, rotation=None)
    axes = INTO_ENGINE[scene.axes]
    try:
        viewpoint = _viewpoint(axes.convert(written))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    objects, meshes = list(map(axes.convert, scene.objects)), list(map(axes.convert, scene.meshes))
    return Layout(objects, viewpoint, model, scene.features, meshes), axes


def _read(path: Path) -> _SceneFile:
    if path.stat().st_size > MAX_SCENE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_SCENE_BYTES} bytes for a scene")
    text = read_text(path)
    try:
        if path.suffix.lower() == ".toml":
            scene = msgspec.convert(tomllib.loads(text), _SceneFile, strict=False)
        else:
            scene = msgspec.json.decode(text, type=_SceneFile, strict=False)
    except (msgspec.MsgspecError, tomllib.TOMLDecodeError, RecursionError) as error:
        message = f"{path} is not a scene file (JSON, or TOML if so named): {error}"
        raise InputError(message) from None
    uses = Counter(shape.id for shape in scene.objects)
    if len(uses) < len(scene.objects):
        raise InputError(f"{path}: more than one object is named {uses.most_common(1)[0][0]!r}")
    if unknown := sorted(scene.features.keys() - uses.keys()):
        raise InputError(f"{path}: there are features for {unknown[0]!r}, but no such object")
    return scene


def _viewpoint(written: _FileViewpoint) -> Viewpoint:
    rotation = written.rotation or IDENTITY
    if written.look_at and written.rotation:
        raise InputError("the viewpoint takes a rotation or look_at, not both")
    if written.look_at == written.position:
        raise InputError("the viewpoint cannot look at its own position")
    if math.hypot(*rotation) < 1e-6:
        raise InputError("the viewpoint's rotation cannot be all zeros; none is [0, 0, 0, 1]")
    if written.look_at:
        rotation = turned(*yaw_pitch_deg(subtract(written.look_at, written.position)))
    return Viewpoint(written.position, unit_quaternion(rotation), written.field_of_view_deg)
