"""Casts a fixation's cone on a cloud, and weighs the points that nothing hides.

The cone is cut into RINGS rings of equal width, and ring k into 4 (2k + 1) sectors. "Across"
coordinates are a point's offset from the axis over its depth, in ring widths.

A point is hidden if it lies too far behind its sector's nearest: `depth_m`, plus a slope times its
sideways distance from that point. The slope is judged from that point's neighbours. A sparse cloud
leaves sectors with no front point, so each nearest point also covers the sectors out to its
farthest neighbour. Other objects hide what they hide along each sector's middle.
`benchmarks/density.py` shows what other depths would keep and leak.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gazecue.engine.density.cloud import BLOCK, Cloud, Indices, Scatters
from gazecue.engine.fields import Vector
from gazecue.engine.geometry.scene import Scene
from gazecue.engine.kernel import kernel, step
from gazecue.engine.samples import Floats, Row, Rows

RINGS = 32
SECTORS = 4 * RINGS**2
# A surface must not hide itself. One that faces the eye is allowed a slope of 37 degrees, and
# one that is slanted or rough up to 72; more would let weight round the edges to the back.
FLAT_SLOPE, SLOPE_GAIN, STEEPEST_SLOPE = 0.75, 7.0, 3.0
NEAR_M = 0.05  # a headset draws nothing nearer, and the weight has no bound at the eye

_STEPS_PER_RING = 32
# The point that hides what is behind it in a sector. `rise` is metres of depth a ring width.
_FRONT = np.dtype([(name, "f8") for name in ("u", "v", "depth", "rise", "hides_beyond")])
Patch = tuple[float, float, float, float, float]  # a point's u, v, depth, radius and slope


class Cone(NamedTuple):
    """One fixation, as seen from one cloud."""

    frame: Floats  # 3 x 4: from the cloud's coordinates to metres right, up and along the gaze
    error_deg: float
    duration_s: float


def _sector_centres() -> Floats:
    """The middle of each sector, in across coordinates."""
    ring = np.repeat(np.arange(RINGS), 4 * (2 * np.arange(RINGS) + 1))
    turn = (np.arange(SECTORS) - 4 * ring**2 + 0.5) / (2 * ring + 1)
    u = np.abs(turn - 2) - 1
    v = np.where(turn < 2, 1, -1) * (1 - np.abs(u))
    centres: Floats = np.c_[u, v] * ((ring + 0.5) / np.hypot(u, v))[:, None]
    return centres


CENTRES = _sector_centres()


@step
def _diamond_angle(u: float, v: float) -> float:
    """The angle round the axis, 0 to 4, measured on a diamond: atan2 would double a cast's time."""
    cosine = u / (abs(u) + abs(v) + 1e-300)
    return 1 - cosine if v >= 0 else 3 + cosine


@step
def _in_frame(frame: Floats, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        frame[0, 0] * x + frame[0, 1] * y + frame[0, 2] * z + frame[0, 3],
        frame[1, 0] * x + frame[1, 1] * y + frame[1, 2] * z + frame[1, 3],
        frame[2, 0] * x + frame[2, 1] * y + frame[2, 2] * z + frame[2, 3],
    )


@kernel
def _block_depths(
    centres: Floats, radii: Floats, frame: Floats, stretch: float, spread: float, depths: Floats
) -> None:
    """Fills in each block's depth, or NaN if the cone passes it by."""
    for block in range(len(radii)):
        x, y, depth = _in_frame(frame, centres[block, 0], centres[block, 1], centres[block, 2])
        radius = radii[block] * stretch
        is_in_reach = math.sqrt(x * x + y * y) - radius <= (depth + radius) * spread
        depths[block] = depth if is_in_reach else np.nan


@step
def _project(columns: Floats, first: int, frame: Floats, ring_width: float, seen: Floats) -> int:
    """Fill `seen` with one block's u, v, depth, distance from the axis and sector, a row each.

    The loop has no branch, so that the processor takes several points at a time.
    """
    count = min(BLOCK, columns.shape[1] - first)
    xs, ys, zs = columns[0][first:], columns[1][first:], columns[2][first:]
    a, b, c, d = frame[0, 0], frame[0, 1], frame[0, 2], frame[0, 3]
    e, f, g, h = frame[1, 0], frame[1, 1], frame[1, 2], frame[1, 3]
    i, j, k, m = frame[2, 0], frame[2, 1], frame[2, 2], frame[2, 3]
    us, vs, depths, distances, sectors = seen[0], seen[1], seen[2], seen[3], seen[4]
    for point in range(count):
        x, y, z = xs[point], ys[point], zs[point]
        depth = i * x + j * y + k * z + m
        across = 1 / (depth * ring_width)
        u, v = (a * x + b * y + c * z + d) * across, (e * x + f * y + g * z + h) * across
        distance = np.sqrt(u * u + v * v)
        ring = np.floor(distance)
        slices = 2 * ring + 1
        us[point], vs[point], depths[point], distances[point] = u, v, depth, distance
        sectors[point] = 4 * ring * ring + min(
            np.floor(_diamond_angle(u, v) * slices), 4 * slices - 1
        )
    return count


@step
def _slope(scatter: Scatters, frame: Floats) -> float:
    """How much deeper than a point its own surface may lie, for each metre to its side."""
    spread = in_depth = 0.0
    for axis in range(3):
        in_depth = 0.0
        for i in range(3):
            for j in range(3):
                in_depth += frame[axis, i] * scatter[i, j] * frame[axis, j]
        spread += in_depth
    return min(FLAT_SLOPE + SLOPE_GAIN * in_depth / (spread + 1e-300), STEEPEST_SLOPE)


@step
def _cover(fronts: Rows, patch: Patch, own_sector: int, ring_width: float) -> None:
    """Update the front of a point's own sector, and of each whose middle its patch reaches."""
    u, v, depth, radius, slope = patch
    rise = slope * ring_width * depth
    if own_sector >= 0:
        _update_front(fronts[own_sector], u, v, depth, rise, _gap_squared(own_sector, u, v))
    distance, turn, reach = (
        math.sqrt(u * u + v * v),
        _diamond_angle(u, v),
        radius / (depth * ring_width),
    )
    # At least the angle that the patch spans from the axis.
    half_turn = reach / max(distance - reach, reach / 2, 1e-300)
    inner, outer = max(distance - reach - 0.5, 0.0), min(distance + reach - 0.5, RINGS - 1.0)
    for ring in range(math.ceil(inner), math.floor(outer) + 1):
        slices = 2 * ring + 1
        low, high = (turn - half_turn) * slices - 0.5, (turn + half_turn) * slices - 0.5
        for place in range(math.ceil(low), math.floor(high) + 1):
            sector = 4 * ring * ring + place + 4 * slices * ((place < 0) - (place >= 4 * slices))
            gap_squared = _gap_squared(sector, u, v)
            if gap_squared <= reach * reach and sector != own_sector:
                _update_front(fronts[sector], u, v, depth, rise, gap_squared)


@step
def _gap_squared(sector: int, u: float, v: float) -> float:
    gap_squared: float = (u - CENTRES[sector, 0]) ** 2 + (v - CENTRES[sector, 1]) ** 2
    return gap_squared


@step
def _update_front(
    front: Row, u: float, v: float, depth: float, rise: float, gap_squared: float
) -> None:
    """Of the points that cover a sector, its front is the one that hides most at its middle."""
    hides_beyond = depth + rise * math.sqrt(gap_squared)
    if hides_beyond < front.hides_beyond:
        front.u, front.v, front.depth, front.rise = u, v, depth, rise
        front.hides_beyond = hides_beyond


@kernel
def _find_fronts(
    columns: Floats,
    radii: Floats,
    scatters: Scatters,
    blocks: Indices,
    frame: Floats,
    stretch: float,
    ring_width: float,
    depth_m: float,
    fronts: Rows,
) -> Indices:
    """Find each sector's front point, and return the blocks that may not be wholly hidden."""
    seen, nearest = np.empty((5, BLOCK)), np.full((SECTORS, 4), np.inf)
    showing, count = np.empty(len(blocks), np.intp), 0
    # Two points of a sector are within two ring widths, so no front lets more than this through.
    most_slant = 1 + (2 * STEEPEST_SLOPE + 1) * ring_width
    for block in blocks:
        first, may_show = block * BLOCK, False
        for point in range(_project(columns, first, frame, ring_width, seen)):
            u, v, depth, index = seen[0, point], seen[1, point], seen[2, point], first + point
            if depth < NEAR_M:
                continue
            if seen[3, point] < RINGS:
                sector = int(seen[4, point])
                may_show |= depth - depth_m <= nearest[sector, 2] * most_slant
                if depth < nearest[sector, 2]:
                    nearest[sector, 0], nearest[sector, 1] = u, v
                    nearest[sector, 2], nearest[sector, 3] = depth, index
            elif (seen[3, point] - RINGS) * depth * ring_width < radii[index] * stretch:
                patch = u, v, depth, radii[index] * stretch, _slope(scatters[index], frame)
                _cover(fronts, patch, -1, ring_width)  # from outside the cone
        showing[count] = block
        count += may_show
    for sector in range(SECTORS):
        u, v, depth = nearest[sector, 0], nearest[sector, 1], nearest[sector, 2]
        if depth < np.inf:
            index = int(nearest[sector, 3])
            patch = u, v, depth, radii[index] * stretch, _slope(scatters[index], frame)
            _cover(fronts, patch, sector, ring_width)
    return showing[:count]


@kernel
def _weigh(
    columns: Floats,
    blocks: Indices,
    frame: Floats,
    ring_width: float,
    fronts: Rows,
    max_depths_m: Floats,
    depth_m: float,
    gaussian: Floats,
    density: Floats,
) -> int:
    """Add a weight to each point in the cone that nothing hides, and return their number."""
    seen, reached = np.empty((5, BLOCK)), 0
    for block in blocks:
        first = block * BLOCK
        for point in range(_project(columns, first, frame, ring_width, seen)):
            depth, distance = seen[2, point], seen[3, point]
            if depth < NEAR_M or not distance < RINGS:
                continue
            sector = int(seen[4, point])
            front = fronts[sector]
            behind = depth - front.depth - depth_m
            aside_squared = (seen[0, point] - front.u) ** 2 + (seen[1, point] - front.v) ** 2
            if (
                behind * abs(behind) <= front.rise**2 * aside_squared
                and depth <= max_depths_m[sector]
            ):
                below = int(distance * _STEPS_PER_RING)
                share = distance * _STEPS_PER_RING - below
                weight = gaussian[below] + share * (gaussian[below + 1] - gaussian[below])
                density[first + point] += weight / depth
                reached += 1
    return reached


UNBLOCKED = np.full(SECTORS, np.inf)


def cast(
    cloud: Cloud,
    cone: Cone,
    density: Floats,
    sigmas: float,
    depth_m: float,
    max_depths_m: Floats = UNBLOCKED,
) -> int:
    """Add a fixation's weights to `density`, and return how many points it reached.

    `max_depths_m` is the depth, in each sector, beyond which other objects hide everything.
    """
    frame, tan_error = cone.frame, math.tan(math.radians(cone.error_deg))
    spread = sigmas * tan_error
    ring_width = spread / RINGS
    stretch = float(np.linalg.norm(frame[:, :3], axis=0).max())
    depths = np.empty(len(cloud.block_radii))
    _block_depths(cloud.block_centres, cloud.block_radii, frame, stretch, spread, depths)
    blocks = np.flatnonzero(~np.isnan(depths))
    blocks = blocks[depths[blocks].argsort()]  # near ones first, so that far ones show as hidden
    fronts = np.full((SECTORS, _FRONT.itemsize // 8), np.inf).view(_FRONT)[:, 0]
    columns = cloud.columns
    blocks = _find_fronts(
        columns, cloud.radii, cloud.scatters, blocks, frame, stretch, ring_width, depth_m, fronts
    )
    # Equation 1 at a depth of 1 m. A table is within 1e-5 of it, and much faster than exp.
    p_in_sigmas = np.linspace(0, sigmas, RINGS * _STEPS_PER_RING + 1)
    gaussian = (
        cone.duration_s / math.sqrt(2 * math.pi * tan_error**2) * np.exp(-(p_in_sigmas**2) / 2)
    )
    return _weigh(
        columns, blocks, frame, ring_width, fronts, max_depths_m, depth_m, gaussian, density
    )


def gaze_axes(direction: Vector) -> Floats:
    """Return the axes right of, above and along the gaze, a row each."""
    upwards = (0.0, 1.0, 0.0) if abs(direction[1]) < 0.99 else (0.0, 0.0, 1.0)
    right = np.cross(upwards, direction)
    right /= np.linalg.norm(right)
    return np.array([right, np.cross(direction, right), direction])


def blocked_beyond_m(
    scene: Scene, without: Iterable[str], origin: Vector, axes: Floats, spread: float
) -> Floats:
    """Return the depth, along each sector's middle, beyond which the scene hides everything."""
    lines = axes[2] + CENTRES @ axes[:2] * (spread / RINGS)
    depths: Floats = scene.cast(origin, lines, without).sight_m / np.linalg.norm(lines, axis=1)
    return depths
