"""The shapes that an object can have, and all the geometry that depends on which one it has.

Kernels pass a shape as a row of `SHAPE`. Python passes the `SceneObject` that `Scene.object` gives:
a sphere or a box in the world.
"""

import math
from itertools import product

import numpy as np
from msgspec.structs import replace

from gazecue.engine.fields import Vector
from gazecue.engine.geometry.holes import NO_HOLES
from gazecue.engine.geometry.memory import floats_at
from gazecue.engine.geometry.meshes import EVEN_POINTS
from gazecue.engine.geometry.tree import first_hit, nearest_miss
from gazecue.engine.geometry.vectors import (
    NOWHERE,
    add,
    angle_deg,
    cross,
    divided,
    dot,
    inverse,
    length,
    nearest_on_line,
    quaternion,
    rotate,
    scaled,
    subtract,
    tilted,
    times,
    unit,
    unit_quaternion,
    vector,
)
from gazecue.engine.kernel import hot_step, step
from gazecue.engine.messages import SceneObject
from gazecue.engine.samples import Row

NO_SHAPE, SPHERE, BOX, MESH = range(4)
TOUCHING_M = 0.001  # surfaces this close are flush, and neither hides the other
_RESTING_M = 0.02  # a thing this near another lies on it
_FLAT = 0.1  # a box this thin for its width is a panel, which fills its corners
_PROBES = 256  # rays round a near miss of a mesh with holes
_GOLDEN_DEG = 180 * (3 - math.sqrt(5))  # the turn that spreads a spiral's points most evenly

SHAPE = np.dtype(
    [
        ("position", "f8", (3,)),  # of the centre, in the world
        ("enclosing_radius", "f8"),
        ("half_size", "f8", (3,)),  # a sphere's radius, three times
        ("rotation", "f8", (4,)),
        ("scale", "f8", (3,)),  # 1 but for a mesh
        # A mesh's bounding box before it is scaled, and where its `Surface` keeps its arrays:
        ("mesh_centre", "f8", (3,)),
        ("mesh_half_size", "f8", (3,)),
        ("addresses", "f8", (4,)),  # of its nodes, corners, points and holes
        ("kind", "u1"),
        ("is_region", "?"),
    ],
    align=True,
)


def edges(shape: SceneObject) -> list[tuple[Vector, Vector]]:
    """The straight edges by which to draw it, in the world. A sphere, drawn round, has none."""
    if shape.size is None:
        return []
    rotation, sides = (
        unit_quaternion(shape.rotation),
        [(-side / 2, side / 2) for side in shape.size],
    )
    corners = [add(shape.position, rotate(rotation, vector(at))) for at in product(*sides)]
    return [(corners[i], corners[i ^ bit]) for i, bit in product(range(8), (1, 2, 4)) if i & bit]


def resized(shape: SceneObject, factor: float) -> SceneObject:
    if shape.mesh:
        scale = shape.scale
        grown = scaled(scale, factor) if isinstance(scale, tuple) else scale * factor
        return replace(shape, scale=grown)
    if shape.radius_deg:
        return replace(shape, radius_deg=min(85.0, shape.radius_deg * factor))
    if shape.size_deg:
        width, height = (min(170.0, side * factor) for side in shape.size_deg)
        return replace(shape, size_deg=(width, height))
    size, radius = shape.size and scaled(shape.size, factor), shape.radius and shape.radius * factor
    return replace(shape, radius=radius, size=size)


def size_radius(shape: SceneObject) -> float:
    """The radius by which the model measures size: a box's is half its longest side."""
    return shape.radius or max(shape.size or (0.0,)) / 2


def bounding_radius(shape: SceneObject) -> float:
    """The radius of the enclosing sphere."""
    return shape.radius or math.hypot(*shape.size or (0.0,)) / 2


@step
def subtended_deg(radius: float, distance: float) -> float:
    """The angle across a sphere, seen from this distance to its centre."""
    return 180.0 if radius >= distance else math.degrees(2 * math.asin(radius / distance))


@step
def angular_size_deg(shape: Row, offset: Vector, head_up: Vector) -> tuple[float, float, float]:
    """The model's size, then the width and height, of a shape at `offset` from the eye."""
    distance, half = length(offset), vector(shape.half_size)
    size = subtended_deg(max(half[0], half[1], half[2]), distance)
    right = unit(cross(head_up, offset))
    if shape.kind == SPHERE or not math.isfinite(right[0]):
        return size, size, size
    width = math.atan2(reach_along(shape, right), distance)
    height = math.atan2(reach_along(shape, cross(unit(offset), right)), distance)
    return size, math.degrees(2 * width), math.degrees(2 * height)


@hot_step
def may_be_within(shape: Row, origin: Vector, direction: Vector, slope: float) -> bool:
    """A cheap test of the enclosing sphere against a cone whose half-angle has this tangent."""
    offset = subtract(vector(shape.position), origin)
    along = dot(offset, direction)
    allowed = shape.enclosing_radius + slope * (along + shape.enclosing_radius)
    return bool(
        along > -shape.enclosing_radius and dot(offset, offset) - along * along <= allowed * allowed
    )


@step
def is_exact(shape: Row) -> bool:
    """Whether it is the thing itself, and no bound round it."""
    return bool(shape.kind == MESH or shape.is_region)


@hot_step
def has_holes(shape: Row) -> bool:
    return bool(shape.kind == MESH and shape.addresses[3] != NO_HOLES)


@step
def may_have_empty_rim(shape: Row) -> bool:
    x, y, z = vector(shape.half_size)
    least = min(x, y, z)
    return not is_exact(shape) and least > _FLAT * (x + y + z - least - max(x, y, z))


@step
def _in_own_axes(shape: Row, origin: Vector, direction: Vector) -> tuple[Vector, Vector]:
    """A ray from the shape's centre, turned as the shape is."""
    to_own = inverse(quaternion(shape.rotation))
    return rotate(to_own, subtract(origin, vector(shape.position))), rotate(to_own, direction)


@step
def bound_span(
    shape: Row, origin: Vector, direction: Vector, shrink_m: float
) -> tuple[float, float]:
    """How far a ray goes to enter and leave the sphere or box; infinite if it misses or starts in.

    `shrink_m` is first taken off the shape all round, but never more than half of it.
    """
    if shape.kind == SPHERE:
        offset = subtract(vector(shape.position), origin)
        radius = max(shape.enclosing_radius - shrink_m, shape.enclosing_radius / 2)
        along = dot(offset, direction)
        squared = radius * radius - dot(offset, offset) + along * along
        half_chord = math.sqrt(squared) if squared >= 0 else math.nan
        entry, leave = along - half_chord, along + half_chord
    else:
        start, heading = _in_own_axes(shape, origin, direction)
        entry, leave = -math.inf, math.inf
        for axis in range(3):
            half = max(shape.half_size[axis] - shrink_m, shape.half_size[axis] / 2)
            if heading[axis] != 0:
                a, b = (-half - start[axis]) / heading[axis], (half - start[axis]) / heading[axis]
                entry, leave = max(entry, min(a, b)), min(leave, max(a, b))
            elif abs(start[axis]) > half:
                leave = -math.inf
    return (entry, leave) if 0 < entry <= leave else (math.inf, math.inf)


@step
def span(shape: Row, origin: Vector, direction: Vector, limit: float) -> tuple[float, float]:
    """How far a ray goes to meet the shape, and how far to where the shape begins to hide things.

    A mesh hides all behind it, and a bound only what is beyond it. Both distances are infinite if
    the shape is not met before `limit`.
    """
    if shape.kind == MESH:
        start, heading = _in_own_axes(shape, origin, direction)
        scale = vector(shape.scale)
        start, heading = (
            add(divided(start, scale), vector(shape.mesh_centre)),
            divided(heading, scale),
        )
        at = shape.addresses
        entry = leave = first_hit(at[0], at[1], at[3], start, heading, limit)
    else:
        entry, leave = bound_span(shape, origin, direction, 0.0)
    if not entry < limit or shape.kind == NO_SHAPE:
        return math.inf, math.inf
    return entry, max(entry + TOUCHING_M, leave - TOUCHING_M)


@step
def is_hit(shape: Row, origin: Vector, direction: Vector) -> bool:
    return span(shape, origin, direction, math.inf)[0] < math.inf


@hot_step
def _corner(half: Vector, number: int) -> Vector:
    """A box's corner from its centre. The bits of `number` pick the sides."""
    x, y, z = half
    return x if number & 1 else -x, y if number & 2 else -y, z if number & 4 else -z


@step
def nearest_on_bound(shape: Row, origin: Vector, direction: Vector) -> Vector:
    """For a ray that misses: from its origin to the nearest spot on the bound's outline."""
    centre = subtract(vector(shape.position), origin)
    if shape.kind == SPHERE:
        sine = min(1.0, shape.enclosing_radius / length(centre))
        sideways, cosine = unit(cross(cross(centre, direction), centre)), math.sqrt(1 - sine * sine)
        if math.isnan(sideways[0]) or sine == 1:
            return centre
        return scaled(add(scaled(centre, cosine), scaled(sideways, shape.enclosing_radius)), cosine)
    eye, heading = _in_own_axes(shape, origin, direction)
    half, best, best_cosine = vector(shape.half_size), scaled(eye, -1.0), -2.0
    is_inside = abs(eye[0]) <= half[0] and abs(eye[1]) <= half[1] and abs(eye[2]) <= half[2]
    for number in range(7):
        corner = _corner(half, number)
        # A bit for each side at this corner that faces the eye.
        facing = 0
        for bit in range(3):
            facing |= ((eye[bit] if number >> bit & 1 else -eye[bit]) > half[bit]) << bit
        for bit in range(3):
            # Each edge once, from its lower corner. On the outline, just one of its sides shows.
            if not number >> bit & 1 and (is_inside or facing & ~(1 << bit) in (1, 2, 4)):
                end = subtract(_corner(half, number | 1 << bit), eye)
                spot = nearest_on_line(subtract(corner, eye), end, heading)
                cosine = dot(spot, heading) / length(spot)
                if cosine > best_cosine:
                    best, best_cosine = spot, cosine
    return rotate(quaternion(shape.rotation), best)


@step
def nearest_spot(shape: Row, origin: Vector, direction: Vector, within_deg: float) -> Vector:
    """For a ray that misses: from its origin to the shape's nearest spot; NaN if not so near."""
    if shape.kind != MESH:
        spot = nearest_on_bound(shape, origin, direction)
        return spot if angle_deg(spot, direction) <= within_deg else NOWHERE
    start, heading = _in_own_axes(shape, origin, direction)
    scale, cosine = vector(shape.scale), math.cos(math.radians(within_deg))
    start = add(start, times(vector(shape.mesh_centre), scale))
    spot = nearest_miss(shape.addresses[0], shape.addresses[1], scale, start, heading, cosine)
    if has_holes(shape):
        spot = _nearest_drawn(shape, start, heading, spot, within_deg)
    return rotate(quaternion(shape.rotation), spot)


@step
def _nearest_drawn(
    shape: Row, origin: Vector, direction: Vector, rim: Vector, within_deg: float
) -> Vector:
    """What `nearest_miss` gives, `rim`, put right for holes: the first hit of a widening spiral.

    It is only a sample, and may pass over a lone wire or the tip of a thin bar.
    """
    at, scale = shape.addresses, vector(shape.scale)
    start, least_deg, probe = divided(origin, scale), 0.0, unit(rim)
    if first_hit(at[0], at[1], NO_HOLES, start, divided(direction, scale), math.inf) < math.inf:
        probe = direction
    elif math.isnan(rim[0]):
        return NOWHERE
    else:
        least_deg = angle_deg(rim, direction)
    for number in range(1, _PROBES + 1):
        distance = first_hit(at[0], at[1], at[3], start, divided(probe, scale), math.inf)
        if distance < math.inf:
            return scaled(probe, distance)
        aside_deg = least_deg + (within_deg - least_deg) * number / _PROBES
        probe = tilted(direction, aside_deg, _GOLDEN_DEG * number)
    return NOWHERE


@step
def comes_within(shape: Row, origin: Vector, direction: Vector, within_deg: float) -> bool:
    """Whether a ray meets the shape, or misses it by no more than this."""
    return is_hit(shape, origin, direction) or math.isfinite(
        nearest_spot(shape, origin, direction, within_deg)[0]
    )


@step
def sample_point(shape: Row, number: int) -> Vector:
    """One of `SAMPLES` points that are spread evenly over a mesh, or through a sphere or box."""
    x, y, z = EVEN_POINTS[number, 0], EVEN_POINTS[number, 1], EVEN_POINTS[number, 2]
    if shape.kind == MESH:
        points, at = floats_at(shape.addresses[2]), 3 * number
        own: Vector = (
            np.float64(points[at]),
            np.float64(points[at + 1]),
            np.float64(points[at + 2]),
        )
        own = times(subtract(own, vector(shape.mesh_centre)), vector(shape.scale))
    else:
        own = (2 * x - 1, 2 * y - 1, 2 * z - 1)
        if shape.kind == SPHERE and number:
            own = scaled(unit(own), max(abs(own[0]), abs(own[1]), abs(own[2])))
        own = times(own, vector(shape.half_size))
    return add(vector(shape.position), rotate(quaternion(shape.rotation), own))


@step
def off_centre(shape: Row, origin: Vector, direction: Vector) -> float:
    """How far out a ray passes: 0 through the centre, 1 at the rim of the inscribed ellipsoid."""
    start, heading = _in_own_axes(shape, origin, direction)
    half, least = shape.half_size, 1e-6 * shape.enclosing_radius  # a box may be flat
    sizes = (max(half[0], least), max(half[1], least), max(half[2], least))
    return length(cross(divided(start, sizes), unit(divided(heading, sizes))))


@step
def reach_along(shape: Row, axis: Vector) -> float:
    """How far the sphere or box extends from its centre along a unit vector."""
    if shape.kind == SPHERE:
        return float(shape.enclosing_radius)
    x, y, z = rotate(inverse(quaternion(shape.rotation)), axis)
    return dot((abs(x), abs(y), abs(z)), vector(shape.half_size))


@step
def lies_within_or_on(part: Row, whole: Row) -> bool:
    """Whether a smaller shape touches a larger one, and juts out of it along one axis at most."""
    offset, jutting = subtract(vector(part.position), vector(whole.position)), 0
    for index in range(3):
        axis = (1.0 * (index == 0), 1.0 * (index == 1), 1.0 * (index == 2))
        axis = rotate(quaternion(whole.rotation), axis)
        beyond, reach = abs(dot(offset, axis)) - whole.half_size[index], reach_along(part, axis)
        if beyond - reach > _RESTING_M:
            return False
        jutting += beyond + reach > _RESTING_M
    return bool(jutting <= 1 and part.enclosing_radius < whole.enclosing_radius)


@step
def _nearest_point(shape: Row, point: Vector) -> Vector:
    """The point in or on the shape that is nearest to `point`."""
    centre, rotation, half = vector(shape.position), quaternion(shape.rotation), shape.half_size
    offset = subtract(point, centre)
    if shape.kind == SPHERE:
        return add(
            centre,
            scaled(offset, shape.enclosing_radius / max(shape.enclosing_radius, length(offset))),
        )
    x, y, z = rotate(inverse(rotation), offset)
    x, y = min(half[0], max(-half[0], x)), min(half[1], max(-half[1], y))
    return add(centre, rotate(rotation, (x, y, min(half[2], max(-half[2], z)))))


@step
def overlap(a: Row, b: Row) -> bool:
    """Whether two shapes share a point. It may miss a graze of two differently turned boxes."""
    in_a = _nearest_point(a, vector(b.position))
    in_b = _nearest_point(b, vector(a.position))
    gap_a = length(subtract(in_a, _nearest_point(b, in_a)))
    return min(gap_a, length(subtract(in_b, _nearest_point(a, in_b)))) < 1e-9
