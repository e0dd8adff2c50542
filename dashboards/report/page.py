"""An outline as one HTML file that runs no script and fetches nothing."""

import base64
import gc
import re
from pathlib import Path

import jinja2

from gazecue.dashboards.plots.style import as_svg, save_picture
from gazecue.dashboards.report.outline import Picture, Section
from gazecue.engine.text import printable


def write_page(
    path: Path, title: str, sections: list[Section], figures: Path | None = None
) -> None:
    """Write the page, and each picture as SVG and PNG into the folder `figures`."""
    saved: list[str] = []

    def address(picture: Picture) -> str:
        figure = picture.draw()
        content = as_svg(figure)
        if figures:
            words = re.findall(r"[a-z0-9]+", picture.description.lower())
            saved.append(f"{len(saved) + 1:02}-{'-'.join(words)[:80]}")
            (figures / f"{saved[-1]}.svg").write_bytes(content)
            save_picture(figure, figures / f"{saved[-1]}.png")
        del figure
        gc.collect(1)  # a figure is full of cycles, and holds megabytes of pixels
        return "data:image/svg+xml;base64," + base64.b64encode(content).decode()

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"text": printable, "address": address, "kind": _kind}
    page = environment.get_template("page.html.jinja").render(title=title, sections=sections)
    path.write_text(page, encoding="utf-8")


def _kind(part: object) -> str:
    return type(part).__name__
