"""Generated meshes."""

import numpy as np

from gazecue.engine.messages import Mask, Mesh

_SIDES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]


def boxes(id, *parts):
    """A mesh made of boxes, each (centre, size)."""
    corners, faces = (
        np.array(list(np.ndindex(2, 2, 2))) - 0.5,
        np.array(_SIDES)[:, [0, 1, 2, 0, 2, 3]],
    )
    vertices = np.vstack([centre + corners * size for centre, size in parts])
    triangles = np.concatenate([faces + 8 * number for number in range(len(parts))])
    return Mesh(id, vertices.ravel().tolist(), triangles.ravel().tolist())


def card(id, drawn, span=(0, 1), repeats=True):
    """A square from -1 to 1 in x and y, over which u and v run through `span`, with these cells."""
    corners, cells = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]), np.array(drawn, np.uint8)
    vertices = np.c_[2 * corners - 1, np.zeros(4)].ravel().tolist()
    mask = Mask(cells.shape[1], cells.shape[0], cells.tobytes(), repeats)
    uvs = np.take(span, corners).ravel().tolist()
    return Mesh(id, vertices, [0, 1, 2, 0, 2, 3], uvs=uvs, mask=mask)


def knot(count, ripples=7):
    """The vertices and triangles of a rippled tube round a trefoil knot, about 7 across."""
    rings = round((count / 20) ** 0.5)
    along = count // (2 * rings)
    t, u = np.meshgrid(*(np.arange(n) * 2 * np.pi / n for n in (along, rings)), indexing="ij")
    radius = 0.45 + 0.1 * np.sin(ripples * t) * np.sin(3 * u)
    reach = 2 + np.cos(3 * t) + radius * np.cos(u)
    points = np.stack(
        [reach * np.cos(2 * t), reach * np.sin(2 * t), np.sin(3 * t) + radius * np.sin(u)], -1
    )
    a = np.arange(along * rings).reshape(along, rings)
    b, c = np.roll(a, -1, 0), np.roll(a, -1, 1)
    return points.reshape(-1, 3), np.stack([a, b, c, b, np.roll(b, -1, 1), c], -1).reshape(-1, 3)
