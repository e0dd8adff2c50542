"""Makes a mesh's mask and uvs from a cut-out texture of a scene file."""

import functools
import io
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gazecue.engine.errors import InputError
from gazecue.engine.limits import MAX_MASK_SIDE
from gazecue.engine.messages import Mask
from gazecue.engine.samples import Floats

Wrap = Literal["repeat", "mirror", "clamp"]

_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "TIFF", "TGA")  # Pillow hands some others to programs


@dataclass(frozen=True)
class CutOut:
    """A material's cut-out texture, which is read only when its mask is wanted."""

    name: str
    read: Callable[[], bytes]
    transform: Floats  # takes a vertex's (u, v, 1) into the image, whose first row is at v = 0
    wraps: tuple[Wrap, Wrap]  # along u and v
    cutoff: float = 0.5
    opacity: float = 1.0  # a factor on the image's alpha
    is_grey: bool = False  # if the image has no alpha, its brightness stands for it

    def holes(self, uvs: Floats) -> tuple[Mask, Floats] | None:
        """The mask, and where in it these vertices lie; None if it would have no hole."""
        if (cells := self._cells).all():
            return None
        uvs = uvs @ self.transform[:, :2].T + self.transform[:, 2]
        repeats = self.wraps != ("clamp", "clamp")
        for side, wrap in enumerate(self.wraps):
            if wrap == "mirror":
                cells = np.concatenate([cells, np.flip(cells, 1 - side)], 1 - side)
                uvs[:, side] /= 2
            elif wrap == "clamp" and repeats:
                # A mask repeats both ways or neither, so its rim is drawn out to cover the uvs.
                count = cells.shape[1 - side]
                places = uvs[:, side] * count
                low, high = math.floor(min(places.min(), 0)), max(int(places.max()) + 1, count)
                taken = min(high - low, MAX_MASK_SIDE)
                middles = low + (np.arange(taken) + 0.5) * (high - low) / taken
                cells = cells.take(middles.clip(0, count - 1).astype(int), 1 - side)
                uvs[:, side] = (places - low) / (high - low)
        return Mask(cells.shape[1], cells.shape[0], cells.tobytes(), repeats), uvs

    @functools.cached_property
    def _cells(self) -> NDArray[np.bool]:
        """A cell is drawn if at least half of its texels are."""
        is_drawn = np.arange(256) / 255 * self.opacity >= self.cutoff
        drawn, sizes = is_drawn[self._alpha()], []
        for side, wrap in enumerate(self.wraps):
            texels = drawn.shape[1 - side]
            count = min(texels, MAX_MASK_SIDE // 2 if wrap == "mirror" else MAX_MASK_SIDE)
            edges = np.linspace(0, texels, count + 1).round().astype(int)
            drawn = np.add.reduceat(drawn, edges[:-1], 1 - side, np.int32)
            sizes.append(np.diff(edges))
        return 2 * drawn >= np.outer(sizes[1], sizes[0])

    def _alpha(self) -> NDArray[np.uint8]:
        from PIL import Image

        try:
            with Image.open(io.BytesIO(self.read()), formats=_FORMATS) as image:
                if image.has_transparency_data:
                    return np.asarray(image.convert("RGBA").getchannel("A"))
                if not self.is_grey:
                    return np.full((1, 1), 255, np.uint8)
                if image.mode == "I;16":  # which converting would clip
                    return np.asarray(np.asarray(image) >> 8, np.uint8)
                return np.asarray(image.convert("L"))
        except Exception as error:  # noqa: BLE001 - a damaged file or image raises many kinds
            raise InputError(
                f"the cut-out texture of the material {self.name!r} cannot be read "
                f"({error!r:.200}); it must be a PNG or WebP in the file or its folder, unless its "
                "node is listed under `glass` or `leave_out`"
            ) from None
