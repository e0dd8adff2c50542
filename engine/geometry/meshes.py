"""Meshes made ready for rays. They never change, so all who send the same one share it."""

import functools
import hashlib
import threading
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazecue.engine.errors import InputError
from gazecue.engine.fields import AxesName, Vector
from gazecue.engine.geometry.axes import INTO_ENGINE
from gazecue.engine.geometry.holes import Words, is_drawn, packed_holes
from gazecue.engine.geometry.tree import Singles
from gazecue.engine.geometry.tree_building import build_tree
from gazecue.engine.limits import MAX_COORDINATE, MAX_TRIANGLES
from gazecue.engine.messages import Mask, Mesh

SAMPLES = 256
_TRIES = 32 * SAMPLES  # to find that many points between a mesh's holes
# Points that fill the unit cube evenly, however few of the first are taken (Roberts, 2018).
_EVEN_TRIES = (0.5 + np.arange(_TRIES)[:, None] / 1.2207440846057596 ** np.arange(1, 4)) % 1
EVEN_POINTS = _EVEN_TRIES[:SAMPLES].copy()
_SKETCH_TRIANGLES = 400

_shared: "weakref.WeakValueDictionary[tuple[str, str], Surface]" = weakref.WeakValueDictionary()
_sharing = threading.Lock()


class Surface:
    """A mesh in the engine's axes, with its tree, its bounding box and points spread over it."""

    def __init__(self, message: Mesh) -> None:
        self.vertices, self.triangles = _packed(message)  # as sent, for the next subject
        self.uvs, self.mask = _packed_uvs(message), message.mask
        self.axes: AxesName = message.axes or "unity"
        self.digest = digest_of(message)
        _check(message.id, self.vertices, self.triangles)
        _check_holes(message.id, len(self.vertices) // 12, self.uvs, self.mask)
        vertices, triangles = self.arrays()
        corners = vertices.take(triangles, axis=0)
        self.nodes, order = build_tree(corners)
        self.corners = corners.take(order, axis=0)
        self.holes: Words | None = None
        if self.uvs and self.mask:
            uvs = np.frombuffer(self.uvs, "<f4").reshape(-1, 2)
            self.holes = packed_holes(self.mask, uvs.take(triangles.take(order, axis=0), axis=0))
        self.triangle_count = len(triangles)
        by_axis = [self.corners[..., axis] for axis in range(3)]
        low, high = np.array([(each.min(), each.max()) for each in by_axis], float).T
        self.centre: Vector = tuple(((low + high) / 2).tolist())
        self.half_size: Vector = tuple(((high - low) / 2).tolist())
        self.points = _spread_over(self.corners, self.holes)
        arrays = self.nodes, self.corners, self.points, self.holes
        self.addresses = tuple(0 if each is None else each.ctypes.data for each in arrays)

    def __deepcopy__(self, _: Any) -> "Surface":
        return self

    def arrays(self) -> tuple[Singles, NDArray[np.int32]]:
        """Its vertices in the engine's axes, and its triangles, both in the order sent."""
        (vertices, triangles), axes = _rows(self.vertices, self.triangles), INTO_ENGINE[self.axes]
        factors = (axes.scale * np.array(axes.signs)).astype("f4")
        return vertices[:, axes.order] * factors, triangles

    def message(self, id: str) -> Mesh:
        """The message that declares it again, at no cost."""
        message = Mesh(id, self.vertices, self.triangles, self.axes, uvs=self.uvs, mask=self.mask)
        vars(message).update(digest=self.digest, surface=self)
        return message

    @functools.cached_property
    def sketch(self) -> Singles:
        """The edges of a coarse copy, for outlines: two ends, then a far corner on either side."""
        corners, cells = self.corners, 32
        size = np.maximum(2 * np.array(self.half_size, "f4"), 1e-30)
        low = np.array(self.centre, "f4") - size / 2
        points = corners.reshape(-1, 3)
        while len(corners) > _SKETCH_TRIANGLES and cells > 2:
            # Vertices that share a cell merge, and triangles that collapse go.
            places = ((points - low) * (0.999 * cells / size)).astype(np.int32).clip(0, cells - 1)
            cell = places[:, 0] + cells * (places[:, 1] + cells * places[:, 2])
            sums = np.stack([np.bincount(cell, points[:, axis]) for axis in range(3)], 1)
            means = (sums / np.maximum(np.bincount(cell), 1)[:, None]).astype("f4")
            a, b, c = cell.reshape(-1, 3).T
            kept = np.sort(cell.reshape(-1, 3)[(a != b) & (b != c) & (c != a)], axis=1)
            codes = kept.astype(np.int64) @ np.array([1, 2**16, 2**32])
            corners = means[kept[np.unique(codes, return_index=True)[1]]]
            points, cells = corners.reshape(-1, 3), cells * 2 // 3
        return sketch_edges(corners)


def digest_of(message: Mesh) -> str:
    """A name for a mesh's content, whatever its id. The message keeps it."""
    known = vars(message)
    if "digest" not in known:
        vertices, triangles = _packed(message)
        content = _hashed_holes(message)
        content.update(b"%d " % len(vertices))
        content.update(vertices)
        content.update(triangles)
        known["digest"] = content.hexdigest()
    return str(known["digest"])


def triangles_digest(message: Mesh) -> str:
    """A name for a mesh's triangles and holes, which stays as it bends."""
    content = _hashed_holes(message)
    content.update(_packed(message)[1])
    return content.hexdigest()


def _hashed_holes(message: Mesh) -> "hashlib._Hash":
    """The start of a digest. It is empty for a plain mesh, whose digests recordings hold."""
    content = hashlib.sha256()
    if (uvs := _packed_uvs(message)) is not None:
        content.update(b"uvs %d " % len(uvs))
        content.update(uvs)
    if mask := message.mask:
        content.update(b"mask %d %d %d " % (mask.width, mask.height, mask.repeats))
        content.update(mask.drawn)
    return content


def triangle_count(message: Mesh) -> int:
    return len(message.triangles) // (12 if isinstance(message.triangles, bytes) else 3)


def surface_of(message: Mesh, keep: bool = True) -> Surface:
    """The surface that a message declares, which it may then keep. Building one frees the GIL."""
    if not (surface := vars(message).get("surface")):
        key = digest_of(message), message.axes or "unity"
        surface = _shared.get(key) or Surface(message)
        with _sharing:
            surface = _shared.setdefault(key, surface)
        if keep:
            vars(message)["surface"] = surface
    return surface


def _packed_floats(numbers: list[float] | bytes) -> bytes:
    if isinstance(numbers, bytes):
        return numbers
    with np.errstate(over="ignore"):
        return np.array(numbers, "<f4").tobytes()


def _packed_uvs(message: Mesh) -> bytes | None:
    return None if message.uvs is None else _packed_floats(message.uvs)


def _packed(message: Mesh) -> tuple[bytes, bytes]:
    vertices, triangles = _packed_floats(message.vertices), message.triangles
    if not isinstance(triangles, bytes):
        try:
            triangles = np.array(triangles, "<i4").tobytes()
        except OverflowError:
            raise InputError(f"mesh {message.id!r} has an index far beyond its vertices") from None
    return vertices, triangles


def _rows(vertices: bytes, triangles: bytes) -> tuple[Singles, NDArray[np.int32]]:
    return (
        np.frombuffer(vertices, "<f4").reshape(-1, 3),
        np.frombuffer(triangles, "<i4").reshape(-1, 3),
    )


def _check(id: str, vertices: bytes, triangles: bytes) -> None:
    if len(vertices) % 12 or len(triangles) % 12 or not triangles:
        raise InputError(
            f"mesh {id!r} needs three coordinates a vertex and three indices a triangle, "
            f"but has {len(vertices) / 4:.10g} and {len(triangles) / 4:.10g}"
        )
    if max(len(triangles), len(vertices) // 3) > 12 * MAX_TRIANGLES:
        raise InputError(
            f"mesh {id!r} is over the limit of {MAX_TRIANGLES:,} triangles "
            f"and {3 * MAX_TRIANGLES:,} vertices"
        )
    points, indices = _rows(vertices, triangles)
    if len(wrong := np.flatnonzero((indices < 0) | (indices >= len(points)))):
        raise InputError(
            f"mesh {id!r}: triangle {wrong[0] // 3} has the index {indices.flat[wrong[0]]}, "
            f"but there are {len(points)} vertices, counted from 0"
        )
    _check_finite(id, points, "coordinate")


def _check_holes(id: str, vertex_count: int, uvs: bytes | None, mask: Mask | None) -> None:
    if (uvs is None) != (mask is None):
        raise InputError(f"mesh {id!r} needs both `uvs` and `mask`, or neither")
    if uvs is None:
        return
    if len(uvs) != 8 * vertex_count:
        raise InputError(
            f"mesh {id!r} needs two `uvs` for each of its {vertex_count} vertices, "
            f"but has {len(uvs) / 4:.10g}"
        )
    _check_finite(id, np.frombuffer(uvs, "<f4").reshape(-1, 2), "u or v")


def _check_finite(id: str, rows: Singles, name: str) -> None:
    if len(wrong := np.flatnonzero(~(abs(rows) <= MAX_COORDINATE))):
        vertex, column = divmod(wrong[0], rows.shape[1])
        raise InputError(
            f"mesh {id!r}: vertex {vertex} has the {name} {rows[vertex, column]}, "
            f"which is not a finite number within ±{MAX_COORDINATE:g}"
        )


def _spread_over(corners: Singles, holes: Words | None) -> Singles:
    """Points spread evenly by drawn area. The tree's order keeps neighbours together."""
    stride = 1 + len(corners) // 100_000
    some, tries = corners[::stride].astype(float), EVEN_POINTS if holes is None else _EVEN_TRIES
    a, ab, ac = some[:, 0], some[:, 1] - some[:, 0], some[:, 2] - some[:, 0]
    areas = np.linalg.norm(np.cross(ab, ac), axis=1).cumsum()
    chosen = areas.searchsorted(tries[:, 0] * areas[-1])
    reach, turn = np.sqrt(tries[:, 1:2]), tries[:, 2:]
    if holes is not None:
        to_b, to_c = (reach * turn).ravel(), (reach * (1 - turn)).ravel()
        drawn = np.flatnonzero(is_drawn(holes, holes.view("f4"), stride * chosen, to_b, to_c))
        kept = np.resize(drawn, SAMPLES)  # repeats them if they are few
        chosen, reach, turn = chosen[kept], reach[kept], turn[kept]
    points: Singles = (a[chosen] + reach * (ab[chosen] * turn + ac[chosen] * (1 - turn))).astype(
        "f4"
    )
    return points


def sketch_edges(corners: Singles) -> Singles:
    """An edge of an open border gives its one far corner twice."""
    if not len(corners):
        return np.zeros((0, 4, 3), np.float32)
    points, indices = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
    sides = indices.reshape(-1, 3)[:, [0, 1, 2, 1, 2, 0, 2, 0, 1]].reshape(-1, 3)
    codes = sides[:, :2].min(1) * len(points) + sides[:, :2].max(1)
    first = np.unique(codes, return_index=True)[1]
    last = len(codes) - 1 - np.unique(codes[::-1], return_index=True)[1]
    return np.ascontiguousarray(points[np.c_[sides[first], sides[last, 2]]], np.float32)
