import copyreg
import json
import math
import pickle

import numpy as np
import pytest
from cloud_cases import WALL, Script, recording, sheet, study_of

from gazecue.engine.density.cloud import index_cloud
from gazecue.engine.density.mapper import DensityMapper
from gazecue.engine.density.settings import CloudSettings
from gazecue.engine.errors import InputError
from gazecue.engine.messages import TrialEnd, TrialStart
from gazecue.engine.model.group import GroupModel
from gazecue.engine.session.headset import HeadsetSession
from gazecue.engine.settings import Settings
from gazecue.engine.simulation.cloud import cloud_viewer, snowman
from gazecue.recordings.density import live as live_density
from gazecue.recordings.density.live import LiveDensity
from gazecue.recordings.formats.ply import CloudFile, density_ply
from gazecue.recordings.formats.ply_elements import read_elements
from gazecue.recordings.playback.player import play

POINTS = sheet(0.01)


@pytest.fixture
def settings(tmp_path):
    content = density_ply(CloudFile(POINTS), POINTS[:, 2], np.zeros(POINTS.shape, np.uint8))
    (tmp_path / "in.ply").write_bytes(content)
    return Settings(density=CloudSettings({"wall": str(tmp_path / "in.ply")}))


def feed(script, on_samples):
    list(
        play(recording((script.headset, script.batch())), GroupModel.paper(), on_samples=on_samples)
    )


def gathered(step_s):
    points = snowman(3000)
    viewer = cloud_viewer("s", points, viewing_s=6)
    mapper = DensityMapper({"model": index_cloud(points)}, CloudSettings())
    session = HeadsetSession(viewer.headset, Settings(), GroupModel.paper(), on_samples=mapper.feed)
    while not viewer.finished:
        session.feed(viewer.advance(viewer.time + step_s))
    session.close()
    return mapper.maps["model"]


def test_cutting_the_input_into_pieces_changes_nothing():
    whole, pieces = gathered(math.inf), gathered(0.03)
    assert whole.density.any()
    np.testing.assert_allclose(pieces.density, whole.density, rtol=1e-9)
    assert pieces.viewings[0].samples == whole.viewings[0].samples


def test_memory_levels_off_in_an_endless_viewing(monkeypatch):
    monkeypatch.setitem(copyreg.dispatch_table, memoryview, lambda view: (bytes, (bytes(view),)))
    mapper, sizes = DensityMapper({"wall": index_cloud(POINTS)}, CloudSettings()), []
    script = Script()
    for step in range(400):
        script.say(type(WALL)("wall", (step * 1e-4, 0.0, 2.0), 1.0)).look((step % 3 / 9, 0, 2), 120)

    def on_samples(samples):
        mapper.feed(samples)
        if len(samples.rays) > 7000:
            finder = vars(mapper.finders["s"]) | {"_clouds": None}
            sizes.append(len(pickle.dumps((finder, mapper.maps))))

    feed(script, on_samples)
    assert len(sizes) > 4
    assert sizes[-1] < 1.01 * sizes[1]


def test_live_uses_the_latest_profile_and_never_overwrites(settings, tmp_path):
    before = Script(WALL).markers((1, 1)).say(TrialStart("1")).look().say(TrialEnd())
    expected, folders = study_of(before).density("wall"), set()
    script = before.markers((3, 3))
    for ends_properly in (True, False):
        live = LiveDensity(settings, tmp_path / "out")
        feed(script, lambda each: live.on_samples(each) if ends_properly or not each.last else None)  # noqa: B023
        saved = {path.name: path for path in live.close()}
        density = read_elements(saved["wall.ply"].read_bytes())["vertex"]["density"]
        np.testing.assert_allclose(density, expected, rtol=1e-6)
        assert json.loads(saved["density.json"].read_text())["profile"] == "latest"
        (event,) = live.poll()
        assert (event.fixations, event.valid_viewings, event.error_assumed) == (1, 1, False)
        assert "9" in "".join(event.sides[0].rows)
        folders.add(saved["wall.ply"].parent)
    assert len(folders) == 2


def test_a_bad_cloud_is_refused_before_the_run(settings, tmp_path):
    (tmp_path / "in.ply").write_bytes(b"")
    with pytest.raises(InputError, match="empty"):
        LiveDensity(settings, tmp_path)


def test_falling_behind_stops_the_map_and_says_so(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(live_density, "MAX_WAITING_BYTES", 1000)
    live = LiveDensity(settings, tmp_path)
    feed(Script(WALL).look(), live.on_samples)
    saved = {path.name: path for path in live.close()}
    assert "fell too far behind" in live.poll()[0].warnings[0]
    assert "fell too far behind" in saved["density.json"].read_text()
