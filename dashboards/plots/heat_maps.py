"""Pictures of heat maps: an object from its sides, and all directions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure

from gazecue.dashboards.plots.style import label, styled
from gazecue.engine.density.heat_map import SurfaceMap
from gazecue.engine.density.sides import SIDES, draw_faces
from gazecue.engine.samples import Floats
from gazecue.recordings.density.files import heat_colours

_PIXELS = 280
_FROM = {"front": "−z", "right": "+x", "back": "+z", "left": "−x", "top": "+y", "bottom": "−y"}
_FAINT = 0.03  # of the hottest side's attention; a side with less is not drawn
_MOST_COLUMNS = 6


def _ramp() -> ListedColormap:
    return ListedColormap(heat_colours(None, np.linspace(0, 1, 256)) / 255)


def _colour_bar(figure: Figure, panels: Any, peak: float) -> Normalize:
    scale = Normalize(0, peak or 1.0)
    bar = ScalarMappable(scale, _ramp())
    figure.colorbar(bar, ax=panels, shrink=0.8, aspect=25, label="density (s/m)")
    return scale


class SurfacePlots:
    """Draws one object's maps, from those of its sides that drew attention."""

    def __init__(self, surface: SurfaceMap, total: Floats) -> None:
        sides = {
            name: draw_faces(surface.vertices, surface.triangles, name, _PIXELS) for name in SIDES
        }
        heat = {name: self._values(side, total).sum() for name, side in sides.items()}
        least = _FAINT * max(heat.values())
        hottest_first = sorted(heat, key=lambda name: -heat[name])
        self._sides = {name: sides[name] for name in hottest_first if heat[name] >= least}

    @styled()
    def plot(self, densities: Mapping[str, Floats]) -> Figure:
        """A row of sides for each density, on one scale. Many get only the hottest side."""
        names = list(self._sides)[: 1 if len(densities) > _MOST_COLUMNS else None]
        cells = [(title, name) for title in densities for name in names]
        columns = len(names) if len(names) > 1 else min(len(cells), _MOST_COLUMNS)
        rows, inches = (
            -(-len(cells) // columns),
            min(4.5 if len(cells) == 1 else 3.2, 8.5 / columns),
        )
        figure = Figure((inches * columns + 1.2, (inches + 0.2) * rows + 0.2))
        panels = figure.subplots(rows, columns, squeeze=False)
        peak = max(float(density.max()) for density in densities.values())
        scale, ramp = _colour_bar(figure, panels, peak), _ramp()
        for panel in panels.flat:
            panel.set_axis_off()
        for panel, (title, name) in zip(panels.flat, cells, strict=False):
            side = self._sides[name]
            shades = side[2][..., None]
            colours = ramp(scale(self._values(side, densities[title])))[..., :3]
            shaded = np.where(np.isnan(shades), 1.0, colours * (0.55 + 0.45 * shades))
            panel.imshow((255 * shaded).round().astype(np.uint8))
            parts = [label(title)] * bool(title) + [f"from {_FROM[name]}"]
            panel.set_title("\n".join(parts), fontsize=8, y=1)  # a free y is slow to find
        return figure

    @staticmethod
    def _values(side: tuple[Any, Floats, Floats], density: Floats) -> Floats:
        values: Floats = (density[side[0]] * side[1]).sum(axis=2)
        return values


@styled()
def directions_plot(densities: Mapping[str, Floats]) -> Figure:
    """An equirectangular picture of each density, on one scale."""
    columns = min(len(densities), 2 if len(densities) <= 6 else 3)
    rows = -(-len(densities) // columns)
    figure = Figure((9, rows * (3.9 / columns + 0.5)))
    panels = figure.subplots(rows, columns, squeeze=False)
    scale = _colour_bar(figure, panels, max(float(each.max()) for each in densities.values()))
    for panel in panels.flat[len(densities) :]:
        panel.set_axis_off()
    for panel, (title, density) in zip(panels.flat, densities.items(), strict=False):
        panel.imshow(density, _ramp(), scale, extent=(-180, 180, -90, 90))
        panel.set(title=label(title), xticks=range(-180, 181, 90), yticks=range(-90, 91, 45))
        panel.set(xlabel="yaw (°)", ylabel="pitch (°)")
    return figure
