"""An outline as one HTML file that runs no script and fetches nothing."""

import base64
from pathlib import Path

import jinja2

from gazecue.dashboards.report.outline import Picture, Section
from gazecue.dashboards.report.pictures import as_svgs, pictures_in
from gazecue.engine.text import printable


def write_page(
    path: Path, title: str, sections: list[Section], figures: Path | None = None, processes: int = 1
) -> None:
    """Write the page, and each picture as SVG and PNG into the folder `figures`."""
    pictures = [picture for section in sections for picture in pictures_in(section.parts)]
    contents = dict(zip(map(id, pictures), as_svgs(pictures, figures, processes), strict=True))

    def address(picture: Picture) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(contents[id(picture)]).decode()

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
