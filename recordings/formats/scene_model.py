"""Reads the glTF or OBJ file that the user's settings name, as meshes and objects.

A node with no name is part of the nearest named one above it. An object that is only partly
transparent gets a child for its glass. A mesh has one mask, so a node with several cut-out
textures becomes a whole, with a child for each.
"""

import io
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from gazecue.engine.errors import InputError
from gazecue.engine.limits import MAX_COORDINATE, MAX_ID_LENGTH, MAX_OBJECTS, MAX_TRIANGLES
from gazecue.engine.messages import Mask, Mesh, SceneObject
from gazecue.engine.samples import Floats
from gazecue.engine.scene_settings import SceneSettings
from gazecue.engine.settings import UserSettings, settings_from
from gazecue.engine.text import printable
from gazecue.recordings.formats.scene_masks import CutOut
from gazecue.recordings.formats.scene_materials import (
    GLASS,
    UVS,
    CutOuts,
    gltf_header,
    marked_gltf,
    marked_obj,
    name_and_mark,
)
from gazecue.recordings.formats.text import read_text

_MAX_FILE_BYTES = 2**30
_PATTERNS = ("whole", "scenery", "glass", "leave_out")


class _Part(NamedTuple):
    """One node's triangles."""

    names: list[str]  # of the named nodes above it and of itself, from the root
    matrix: Floats  # into the file's frame, in metres
    vertices: Floats
    triangles: Any
    is_glass: bool
    cut_out: CutOut | None
    uvs: Floats | None  # in the file's terms, until `_by_mask` puts them in the mask's


def with_scene_file(user_settings: UserSettings, folder: Path = Path()) -> UserSettings:
    """The settings with the content of the file that they name, relative to `folder`.

    Only a user's own settings may come here, never those of a recording.
    """
    if "scene" not in user_settings:
        return user_settings
    scene = settings_from({"scene": user_settings["scene"]}).scene
    if not scene.file:
        raise InputError('[scene] needs a file, as in: file = "room.glb"')
    path = (folder / Path(scene.file).expanduser()).resolve()
    try:
        meshes, objects = _content(path, scene)
    except InputError as error:
        raise InputError(f"cannot use the scene {path}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read the scene {path}: {error.strerror or error}") from None
    read = replace(scene, file=str(path), meshes=meshes, objects=objects)
    return user_settings | {"scene": msgspec.to_builtins(read, builtin_types=(bytes,))}


def _content(path: Path, scene: SceneSettings) -> tuple[tuple[Mesh, ...], tuple[SceneObject, ...]]:
    frames: dict[str, Floats] = {}
    parts = list(_parts(*_load(path), scene.scale, frames))
    for key in _PATTERNS:
        for pattern in getattr(scene, key):
            if not any(_matching(part.names, [pattern]) for part in parts):
                known = ", ".join(sorted({name for part in parts for name in part.names})[:20])
                raise InputError(f"`{key}` has {pattern!r}, which is none of its nodes: {known}")
    by_owner: defaultdict[str, list[_Part]] = defaultdict(list)
    for part in parts:
        if not _matching(part.names, scene.leave_out):
            owners = _matching(part.names, scene.whole) or part.names[-1:] or [path.stem]
            by_owner[owners[0]].append(part)
    if not by_owner:
        raise InputError("it has no triangles")
    meshes: dict[Mesh, Mesh] = {}  # with their ids, by their content
    objects = []
    for name, own in by_owner.items():
        for shape, mesh in _objects(name, frames.get(name, np.eye(4)), own, scene):
            named = mesh and meshes.setdefault(mesh, replace(mesh, id=f"@scene/{len(meshes)}"))
            objects.append(replace(shape, mesh=named.id) if named else shape)
        if len(objects) > MAX_OBJECTS:
            raise InputError(
                f"it has {len(by_owner):,} named nodes, which with their parts are over the limit "
                f"of {MAX_OBJECTS:,} objects; join some with `whole`, or use `leave_out`"
            )
    if (count := sum(len(mesh.triangles) // 12 for mesh in meshes)) > MAX_TRIANGLES:
        raise InputError(
            f"it has {count:,} distinct triangles, over the limit of {MAX_TRIANGLES:,}"
        )
    return tuple(meshes.values()), tuple(objects)


def _load(path: Path) -> tuple[Any, set[str], CutOuts]:
    """trimesh's scene, the numbers by which it calls nodes with no name, and the cut-outs."""
    import trimesh

    kind = path.suffix.lower().lstrip(".")
    if kind not in ("glb", "gltf", "obj"):
        raise InputError("it must be a .glb, .gltf or .obj file")
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise InputError(f"it is over the limit of {_MAX_FILE_BYTES // 2**20:,} MB")
    logging.getLogger("trimesh").setLevel(logging.CRITICAL)
    content = path.read_bytes() if kind == "glb" else read_text(path).encode()
    options: dict[str, Any] = {"merge_primitives": True}
    if kind == "obj":
        # Blender names objects with `o`; Maya and 3ds Max only have groups.
        has_objects = b"\no " in b"\n" + content
        text, cut_outs = marked_obj(content.decode(), path, "o" if has_objects else "g")
        content = text.encode()
        options = {"group_material": False, "split_objects": True, "split_groups": not has_objects}
    resolver = trimesh.resolvers.FilePathResolver(str(path))
    try:
        if kind != "obj":
            content, cut_outs = marked_gltf(content, kind, resolver.get)
        model = trimesh.load_scene(
            io.BytesIO(content), kind, resolver, process=False, skip_materials=True, **options
        )
        numbers = {name for name in map(str, model.graph.nodes) if name.isdecimal()}
        return model, set() if kind == "obj" else numbers - _node_names(content, kind), cut_outs
    except Exception as error:  # noqa: BLE001 - trimesh has no error class of its own
        raise InputError(f"it is damaged or incomplete ({error!r:.200})") from None


def _parts(
    model: Any, unnamed: set[str], cut_outs: CutOuts, scale: float, frames: dict[str, Floats]
) -> Iterator[_Part]:
    """Each node that has triangles. `frames` is given the matrix of every named node."""
    tree = model.graph.transforms
    waiting: list[tuple[Any, list[str], Floats]]
    waiting = [(model.graph.base_frame, [], np.diag([scale, scale, scale, 1.0]))]
    for node, names, matrix in waiting:
        shape = model.geometry.get(tree.node_data[node].get("geometry"))
        if len(getattr(shape, "faces", ())):
            lists = np.asarray(shape.vertices), np.asarray(shape.faces)
            cut_out = cut_outs.get(mark := name_and_mark(str(node))[1])
            uvs = _uvs(shape) if cut_out else None
            yield _Part(names, matrix, *lists, mark == GLASS, cut_out, uvs)
        for child in tree.children.get(node, ()):
            placed = matrix @ tree.edge_data[node, child].get("matrix", np.eye(4))
            name = printable(name_and_mark(str(child))[0]).strip()[:MAX_ID_LENGTH]
            is_named = bool(name) and name not in unnamed
            if is_named:
                frames[name] = placed
            waiting.append((child, [*names, name] if is_named else names, placed))


def _uvs(shape: Any) -> Any:
    """Those that were marked in a glTF file, or an OBJ file's own, if it has any."""
    return shape.vertex_attributes.get(UVS, getattr(shape.visual, "uv", None))


def _node_names(content: bytes, kind: str) -> set[str]:
    """The names that a glTF file itself gives its nodes."""
    return {node.get("name") for node in gltf_header(content, kind).get("nodes", ())}


def _matching(names: list[str], patterns: Iterable[str]) -> list[str]:
    wanted = [pattern.casefold().replace("[", "[[]") for pattern in patterns]
    return [name for name in names if any(fnmatchcase(name.casefold(), each) for each in wanted)]


def _objects(
    name: str, frame: Floats, parts: list[_Part], scene: SceneSettings
) -> Iterator[tuple[SceneObject, Mesh | None]]:
    """A named node's object with its mesh, and then the children that it needs."""
    names = parts[0].names[: parts[0].names.index(name) + 1] if parts[0].names else []
    is_listed = bool(_matching(names, scene.glass))
    solid = [] if is_listed else [part for part in parts if not part.is_glass]
    glass = [part for part in parts if part.is_glass] if solid else []
    groups = _by_mask(name, solid) or {None: parts}
    pieces = [_object(name, frame, own, mask) for mask, own in groups.items()]
    shape, mesh = pieces[0]
    is_split = len(pieces) > 1
    children = {f"#{number}": each[1] for number, each in enumerate(pieces, 1) if is_split}
    if glass:
        children["#glass"] = _object(name, frame, glass, None)[1]
    competes = not _matching(names, scene.scenery)
    shape = replace(shape, competes=competes, hides=bool(solid), includes_children=bool(children))
    yield (replace(shape, mesh=None, scale=1.0), None) if is_split else (shape, mesh)
    for ending, mesh in children.items():
        id = name[: MAX_ID_LENGTH - len(ending)] + ending
        child = SceneObject(id, (0.0, 0.0, 0.0), scale=shape.scale, mesh=id, parent=name)
        yield replace(child, competes=False, hides=ending != "#glass"), mesh


def _by_mask(name: str, parts: list[_Part]) -> dict[Mask | None, list[_Part]]:
    """The parts that can share a mesh. Those with no holes lie in a drawn cell of some mask."""
    groups: dict[Mask | None, list[_Part]] = {}
    for part in parts:
        holes = None
        if part.cut_out and part.uvs is not None:
            uvs = np.asarray(part.uvs, float)
            if uvs.shape != (len(part.vertices), 2) or not np.abs(uvs).max() < MAX_COORDINATE:
                raise InputError(f"{name!r} needs two finite texture coordinates a vertex")
            holes = part.cut_out.holes(uvs)
        mask, placed = holes or (None, None)
        groups.setdefault(mask, []).append(part._replace(uvs=placed))
    for mask, own in groups.items():
        if mask and None in groups and (cell := mask.drawn.find(1)) >= 0:
            row, column = divmod(cell, mask.width)
            uv = (column + 0.5) / mask.width, (row + 0.5) / mask.height
            own += [p._replace(uvs=np.tile(uv, (len(p.vertices), 1))) for p in groups.pop(None)]
            break
    return groups


def _object(
    name: str, frame: Floats, parts: list[_Part], mask: Mask | None
) -> tuple[SceneObject, Mesh]:
    """An object at a node's pose, and its parts as one mesh, which has no id yet."""
    from gazecue.engine.density.placing import linear_of, rotation_and_scale

    if not all(np.abs(each).max() < MAX_COORDINATE for p in parts for each in p[1:3]):
        raise InputError(f"{name!r} has a coordinate that is not finite")
    rotation, scale = rotation_and_scale(frame[:3, :3])
    to_own = np.linalg.inv(linear_of(rotation, scale))
    vertices, triangles, count = [], [], 0
    for part in parts:
        if not 0 <= part.triangles.min() <= part.triangles.max() < len(part.vertices):
            raise InputError(f"a triangle of {name!r} names a vertex that it does not have")
        if not part.vertices.any():
            raise InputError(f"{name!r} is compressed or empty; export it without Draco or meshopt")
        # Rounded, so that nodes which share a mesh still have the same vertices.
        linear = (to_own @ part.matrix[:3, :3]).round(6) + 0.0
        vertices.append(part.vertices @ linear.T + to_own @ (part.matrix[:3, 3] - frame[:3, 3]))
        triangles.append(part.triangles + count)
        count += len(part.vertices)
    shape = SceneObject(name, tuple(frame[:3, 3].tolist()), None, None, rotation, scale, mesh=name)
    uvs = b"".join(np.asarray(part.uvs, "<f4").tobytes() for part in parts) if mask else None
    return shape, Mesh(
        "",
        np.concatenate(vertices).astype("<f4").tobytes(),
        np.concatenate(triangles).astype("<u4").tobytes(),
        "openxr",
        uvs=uvs,
        mask=mask,
    )
