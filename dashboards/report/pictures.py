"""Draws a page's pictures. Laying them out and saving them is slow, so other cores may share it."""

import contextlib
import gc
import pickle
import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path

from matplotlib.figure import Figure

from gazecue.dashboards.plots.style import as_svg, save_picture
from gazecue.dashboards.report.outline import Folded, Part, Picture
from gazecue.recordings.results.workers import worker_pool

_MOST_PROCESSES = 4  # more would wait for the one that draws
_PICTURES_PER_PROCESS = 4  # fewer do not repay its start


def pictures_in(parts: Iterable[Part]) -> Iterator[Picture]:
    for part in parts:
        if isinstance(part, Picture):
            yield part
        elif isinstance(part, Folded):
            yield from pictures_in(part.parts)


def as_svgs(pictures: list[Picture], folder: Path | None, processes: int) -> list[bytes]:
    """Each picture as SVG. It is also saved as SVG and PNG, if there is a folder."""
    jobs = [
        (picture, folder and folder / _stem(number, picture))
        for number, picture in enumerate(pictures, 1)
    ]
    count, done = min(processes, _MOST_PROCESSES, len(jobs) // _PICTURES_PER_PROCESS), []
    if count > 1:
        with contextlib.suppress(BrokenExecutor):  # as for lack of memory; the rest are done here
            for content in _in_pool(jobs, count):
                done.append(content)
    for picture, stem in jobs[len(done) :]:
        done.append(_save(picture.draw(), stem))
        _free_figures()
    return done


def _stem(number: int, picture: Picture) -> str:
    words = re.findall(r"[a-z0-9]+", picture.description.lower())
    return f"{number:02}-{'-'.join(words)[:80]}"


def _in_pool(jobs: list[tuple[Picture, Path | None]], count: int) -> Iterator[bytes]:
    waiting: deque[Future[bytes]] = deque()
    with worker_pool(count) as pool:
        for picture, stem in jobs:
            waiting.append(pool.submit(_save_pickled, pickle.dumps(picture.draw()), stem))
            _free_figures()
            if len(waiting) > 3 * count:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _save_pickled(figure: bytes, stem: Path | None) -> bytes:
    _free_figures()
    return _save(pickle.loads(figure), stem)


def _save(figure: Figure, stem: Path | None) -> bytes:
    content = as_svg(figure)
    if stem:
        stem.with_suffix(".svg").write_bytes(content)
        save_picture(figure, stem.with_suffix(".png"))
    return content


def _free_figures() -> None:
    gc.collect(1)  # a figure is full of cycles, and holds megabytes of pixels
