"""Says where a mesh with a cut-out texture is drawn, and where it has holes.

Its holes are one array of 32-bit words: the mask's width, height and whether it repeats, a bit for
each cell, and from a fixed place on the u and v of each triangle's corners, in the tree's order.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazecue.engine.geometry.memory import floats_at, integers_at
from gazecue.engine.kernel import hot_step, step
from gazecue.engine.limits import MAX_MASK_SIDE
from gazecue.engine.messages import Mask

Words = NDArray[np.int32]

NO_HOLES = 0.0  # in place of their address
_WIDTH, _HEIGHT, _REPEATS, _CELLS = range(4)
_UVS = _CELLS + MAX_MASK_SIDE**2 // 32


def packed_holes(mask: Mask, uvs: NDArray[np.float32]) -> Words:
    """The array for a mask and the triangles' uvs (n, 3, 2)."""
    words = np.zeros(_UVS + uvs.size, np.int32)
    words[:_CELLS] = mask.width, mask.height, mask.repeats
    bits = np.packbits(np.frombuffer(mask.drawn, np.uint8), bitorder="little")
    words[_CELLS:].view(np.uint8)[: len(bits)] = bits
    words[_UVS:] = uvs.ravel().view(np.int32)
    return words


@hot_step
def _cell_along(words: Any, side: int, uvs: Any, at: Any, to_b: Any, to_c: Any) -> Any:
    start = np.float64(uvs[at])
    place = start + to_b * (uvs[at + 2] - start) + to_c * (uvs[at + 4] - start)
    place = (place - words[_REPEATS] * np.floor(place)) * words[side]
    return np.int64(np.minimum(np.maximum(place, 0.0), words[side] - 1.0))


@hot_step
def is_drawn(words: Any, uvs: Any, triangle: Any, to_b: Any, to_c: Any) -> Any:
    """1 if a triangle is drawn this far from its first corner to the other two, or else 0.

    `words` and `uvs` are the holes as integers and as floats. Python may ask for arrays of points.
    """
    at = _UVS + 6 * triangle
    cell = _cell_along(words, _WIDTH, uvs, at, to_b, to_c)
    cell += words[_WIDTH] * _cell_along(words, _HEIGHT, uvs, at + 1, to_b, to_c)
    return words[_CELLS + (cell >> 5)] >> (cell & 31) & 1


@step
def is_hole(holes_at: float, triangle: int, to_b: float, to_c: float) -> bool:
    return not is_drawn(integers_at(holes_at), floats_at(holes_at), triangle, to_b, to_c)
