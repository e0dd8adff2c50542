import os
from functools import partial

import polars as pl

from gazecue.dashboards.plots.results import dwell_plot
from gazecue.dashboards.report.outline import Picture
from gazecue.dashboards.report.pictures import as_svgs


class EndsItsWorker:
    def __reduce__(self):
        return os._exit, (1,)


def plot(number, is_fatal):
    figure = dwell_plot(pl.DataFrame({"object": [f"cup {number}"], "dwell_s": [1.0]}))
    figure.extra = EndsItsWorker() if is_fatal else None
    return figure


def test_pictures_are_the_same_from_several_processes_even_if_one_dies(tmp_path):
    pictures = [Picture(f"Cup {n}", partial(plot, n, is_fatal=n == 6)) for n in range(8)]
    found = []
    for processes in 1, 2:
        (folder := tmp_path / str(processes)).mkdir()
        contents = as_svgs(pictures, folder, processes)
        found.append((contents, {path.name: path.read_bytes() for path in folder.iterdir()}))
    assert found[0] == found[1]
    contents, files = found[1]
    assert all(f"cup {n}".encode() in content for n, content in enumerate(contents))
    assert len(files) == 16 and files["03-cup-2.svg"] == contents[2]
