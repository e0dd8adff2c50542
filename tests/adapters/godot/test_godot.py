"""The add-on in real Godot: `godot` on the PATH, or the program that GAZECUE_GODOT names."""

import functools
import json
import os
import shutil
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from app_scenes import SceneChecks, World, run_app
from exchanges import EXCHANGES, play
from matplotlib.image import imread
from websockets.sync.server import serve

from gazecue.engine.geometry.scene import Scene
from gazecue.engine.wire import read_message

GODOT = shutil.which(os.environ.get("GAZECUE_GODOT", "godot"))
pytestmark = pytest.mark.skipif(not GODOT, reason="needs Godot 4 on the PATH or in GAZECUE_GODOT")
needs_xvfb = pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("godot") / "project"
    shutil.copytree(ROOT / "adapters/godot", folder, ignore=shutil.ignore_patterns(".godot"))
    for script in Path(__file__).parent.glob("*.gd"):
        shutil.copy(script, folder)
    command = [GODOT, "--headless", "--path", folder, "--import"]
    assert "SCRIPT ERROR" not in subprocess.run(command, capture_output=True, text=True).stderr
    return folder


def headless(project, script, *arguments):
    options = ["--headless", "--no-header", "--max-fps", "50", "--path", project]
    return [GODOT, *options, "--script", script, "--", *arguments]


@pytest.fixture(scope="module")
def scene(project):
    return functools.cache(lambda name: run_app(headless(project, "scenes.gd", name)))


@pytest.mark.parametrize("name", EXCHANGES)
def test_the_shared_exchanges(project, name):
    play(name, headless(project, "driver.gd"))


class TestScenes(SceneChecks):
    def test_openxr_gaze_is_relative_to_the_head_and_null_when_lost(self, scene):
        frames = scene("eye_tracker").visits[0].frames
        left = np.radians(10)
        assert frames[0]["gaze"]["direction"] == pytest.approx([-np.sin(left), 0, -np.cos(left)])
        assert frames[-1]["gaze"]["direction"] is None

    def test_a_freed_part_goes_and_csg_is_a_mesh(self, scene):
        run = scene("remodelled")
        world = World(run.visits[0])
        assert [world.extent(part)[0][0] for part in world.parts("statue")] == [1.5]
        assert [each.get("id") for each in run.visits[0].messages].count("statue/1") == 1
        assert world.extent("block") == [[-0.5, 2.5, -0.5], [0.5, 3.5, 0.5]]

    def test_an_id_that_is_taken_gets_a_number(self, scene):
        run = scene("same_names")
        world, messages = World(run.visits[0]), run.visits[0].messages
        assert [world.extent(id)[0][0] for id in ("chair", "chair 2")] == [0.5, 1.5]
        assert {each["object"] for each in messages if each["type"] == "trigger"} == {"chair 2"}
        assert run.output.count("two objects have the id") == 1

    def test_an_instance_that_godot_renames_is_called_as_in_its_scene(self, scene):
        messages = scene("instances").visits[0].messages
        assert {each["id"] for each in messages if each["type"] == "object"} == {"cup", "cup 2"}

    def test_by_a_trials_onset_what_was_freed_has_gone_and_given_up_its_id(self, scene):
        x, at_onsets = None, []
        for message in scene("same_names").visits[0].messages:
            if message.get("id") == "cup":
                x = message["position"][0] if message["type"] == "object" else None
            elif message["type"] == "trial_start":
                at_onsets.append((message.get("objects"), x))
        assert at_onsets == [(["cup"], 0), (["cup"], 1), (["cup"], 2), (None, None)]

    def test_the_subject_outlasts_a_change_of_scene(self, scene):
        (visit,) = scene("next_scene").visits
        said = [(each["type"], each.get("id", each.get("trial"))) for each in visit.messages]
        assert said.count(("subject", "s07")) == 1 and visit.close_code == 1000
        assert said.count(("trial_end", None)) == 2 and ("cancel", "old") in said
        assert set(World(visit).objects) == {"@head", "@rig", "urn"}


@pytest.mark.parametrize(
    ("name", "least_s", "most_s"),
    [("long_cut", 30, 35.25), ("heavy_cut", 16, 21.5)],  # 64 MB of heavy frames last 21.3 s
)
def test_the_frames_kept_in_a_cut_begin_with_one_that_restates(project, name, least_s, most_s):
    (visit,) = run_app(headless(project, "kept.gd", name)).visits
    times = [frame["time"] for frame in visit.frames]  # of all but those that restate
    assert visit.frames[0]["seq"] == visit.hello["first_seq"] + 1 > 2
    assert least_s < times[-1] - times[0] <= most_s and set(np.diff(times)) == {0.25}


def test_an_app_that_ends_waits_for_an_engine_that_answers_but_is_slow_to_read(project):
    numbers, done = [], threading.Event()

    def listen(socket):
        socket.recv()
        socket.send(json.dumps({"type": "welcome", "key": "k"}))
        for _ in range(12):  # longer than it waits for an engine that is out of reach
            time.sleep(0.25)
            socket.send(json.dumps({"type": "ack", "received": 0}))
        numbers.extend(json.loads(text)["seq"] for text in socket)
        done.set()

    with serve(listen, "127.0.0.1", 0, compression=None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"ws://127.0.0.1:{server.socket.getsockname()[1]}"
        subprocess.run(headless(project, "kept.gd", "heavy_end", address), check=True, timeout=100)
        assert done.wait(10) and numbers == list(range(1, 61))


def test_the_example_completes_a_guide_and_a_trial_with_the_real_engine(project, lab):
    said = lab.run(*headless(project, "scenes.gd", "example", lab.address))
    said.remove("first look at Cube")  # in the same frame as "looked"
    assert said == [
        "cue shown",
        "looked",
        "dwelt, and the highlight is gone",
        "hint at the cube",
        "trial won by Cube",
        "marker measured",
        'trial second of ["Cube"]',
    ]


def test_a_refusal_by_the_real_engine_is_reported(project, lab):
    assert lab.run(*headless(project, "scenes.gd", "refused", lab.address)) == ["hello"]


def test_the_manual_shows_the_example_which_is_under_15_lines():
    script = (ROOT / "adapters/godot/example/first_cue.gd").read_text()
    assert script in (ROOT / "docs/apps/godot.md").read_text() and len(script.splitlines()) < 15


def drawn(project, script, *arguments, renderer="gl_compatibility"):
    window = ["--resolution", "64x64", "--audio-driver", "Dummy", "--no-header", "--max-fps", "50"]
    options = [*window, "--rendering-method", renderer, "--path", project, "--script", script]
    return ["xvfb-run", "-a", GODOT, *options, "--", *arguments]


@pytest.fixture(scope="module")
def changed(project):
    """The run, and the scene as it left it."""
    run = run_app(drawn(project, "changes.gd", "changing"))
    return run, World(run.visits[0])


def span(world, id):
    """The least and the greatest corner of all of an object's meshes."""
    corners = np.array([world.extent(each) for each in world.parts(id) or [id]])
    return [corners[:, 0].min(0).tolist(), corners[:, 1].max(0).tolist()]


@needs_xvfb
class TestChanges:
    @pytest.mark.parametrize(
        ("id", "expected"),
        {
            "swapped": [[-1, -1, -1], [1, 1, 1]],
            "resized": [[-1.5, -0.5, -0.5], [1.5, 0.5, 0.5]],
            "rebuilt": [[0, 0, 0], [3, 3, 0]],
            "grown": [[-0.5, -0.5, -0.5], [4.5, 0.5, 0.5]],
            "robbed": [[-0.5, -0.5, -0.5], [0.5, 0.5, 0.5]],
            "carved": [[-0.5, -0.5, -0.5], [0, 0.5, 0.5]],
            "fence": [[-0.5, -1, -5.5], [598.5, 10, -4.5]],
            "maze": [[0.75, 10.5, 0.5], [7.25, 11.5, 5.5]],
            "face": [[0, 0, 0], [1, 2, 0]],
            "flock": [[-0.5, -1, -0.5], [4.5, 8, 0.5]],
        }.items(),
    )
    def test_the_engine_gets_what_is_drawn_now(self, changed, id, expected):
        assert span(changed[1], id) == expected

    def test_an_object_that_goes_as_a_box_follows_its_mesh(self, changed):
        assert changed[1].objects["crate"]["size"] == [3, 1, 1]

    def test_a_soft_body_is_where_it_has_fallen(self, changed):
        assert span(changed[1], "cloth")[1][1] < 49

    def test_a_change_too_small_to_matter_is_not_sent(self, changed):
        said = [message.get("id") for message in changed[0].visits[0].messages]
        assert said.count("whisper") == said.count("pane") == 1

    def test_a_surface_that_keeps_changing_has_one_mesh_in_the_engine(self, changed):
        ids = [mesh["id"] for mesh in changed[0].visits[0].meshes if mesh["id"].startswith("cloth")]
        assert len(ids) > 1 and len(set(ids)) == 1

    def test_copies_go_as_one_mesh_unless_they_move_or_are_too_large(self, changed):
        run, world = changed
        triangles = {mesh["id"]: len(mesh["triangles"]) // 3 for mesh in run.visits[0].meshes}
        assert triangles[world.objects["fence"]["mesh"]] == 300 * 12
        assert len(world.parts("flock")) == 3 and len(world.parts("grove")) == 250
        assert np.allclose(span(world, "grove"), [[-0.5, -1, -0.5], [498.5, 1, 0.5]], atol=0.002)
        assert "'grove'" not in run.output

    def test_too_many_large_copies_are_coarser_and_still_hide(self, changed):
        run, world = changed
        assert np.allclose(span(world, "wood"), [[-0.5, -1, -0.5], [1198.5, 1, 0.5]], atol=0.05)
        assert all(world.objects[part].get("hides", True) for part in world.parts("wood"))
        assert "'wood' has over 1000000 triangles" in run.output

    def test_glass_is_told_from_the_material_as_it_is_now(self, changed):
        ids = "pane", "glow", "included", "faded", "leaf", "plain", "unused", "solid"
        hides = [changed[1].objects[id].get("hides", True) for id in ids]
        assert hides == 4 * [False] + 4 * [True]

    def test_what_the_camera_does_not_draw_is_not_visible(self, changed):
        assert [changed[1].objects[id]["visible"] for id in ("shadow", "ashes")] == [False, False]

    def test_a_billboard_faces_the_head(self, changed):
        assert span(changed[1], "poster") == [[0, -0.5, -0.5], [0, 0.5, 0.5]]
        assert changed[1].objects["sprite/0"]["size"] == pytest.approx([1, 0.5, 0], abs=1e-5)


@pytest.fixture(scope="module", params=["gl_compatibility", "mobile"])
def cutouts(project, request):
    """The visit, and by each cut-out's name where the wall shows: on screen, and to the engine.

    Without Vulkan, Godot draws both with the first renderer.
    """
    picture = project / "cutouts.png"
    run = run_app(drawn(project, "holes.gd", "cutouts", picture, renderer=request.param))
    (visit,) = run.visits
    scene = Scene.of(read_message(json.dumps(each)) for each in visit.meshes + visit.messages)
    x, y = np.meshgrid(*[(np.arange(500) - 249.5) / 100] * 2)
    cast = scene.cast(
        visit.frames[0]["head"]["position"], np.stack([x, -y, np.full_like(x, -10)], -1)
    )
    on_screen = imread(picture)[..., 1] < 0.5
    both = np.array([on_screen, cast.slots.reshape(x.shape) == scene.slots["wall"]])
    squares = both.reshape(2, 5, 100, 5, 100).transpose(1, 3, 0, 2, 4).reshape(25, 2, -1)
    return visit, dict(zip(run.shown[0]["names"], squares, strict=False))


@needs_xvfb
class TestHoles:
    def test_the_engine_sees_the_wall_where_the_screen_shows_it(self, cutouts):
        agreed = {name: np.mean(screen == cast) for name, (screen, cast) in cutouts[1].items()}
        assert {name: share for name, share in agreed.items() if share < 0.99} == {}
        assert cutouts[1]["scissor"][0].mean() > 0.6 > 0.2 > cutouts[1]["plain"][0].mean()

    def test_a_texture_with_no_holes_gives_the_plain_mesh(self, cutouts):
        objects = World(cutouts[0]).objects
        assert objects["whole"]["mesh"] == objects["plain"]["mesh"] != objects["scissor"]["mesh"]

    def test_the_same_holes_are_sent_once(self, cutouts):
        objects, said = World(cutouts[0]).objects, [each.get("id") for each in cutouts[0].messages]
        (mesh,) = {objects[id]["mesh"] for id in ("scissor", "pre_pass", "late")}
        assert said.count(mesh) == said.count("scissor") == 1

    def test_holes_that_keep_changing_have_one_mesh_in_the_engine(self, cutouts):
        ids = [each["mesh"] for each in cutouts[0].messages if each.get("id") == "scrolled"]
        assert len(ids) == 5 and len(set(ids[:-1])) == 4 and ids[-1] == ids[-2]

    def test_the_real_engine_gives_a_look_through_a_gap_to_what_is_behind(self, project, lab):
        said = lab.run(*headless(project, "holes.gd", "fenced", lab.address))
        assert said == ["look at house", "look at fence"]

    def test_the_meshes_of_a_large_hedge_come_before_it_in_several_frames(self, project):
        (visit,) = run_app(drawn(project, "holes.gd", "hedge")).visits
        kinds = [each["type"] for each in visit.messages if each["type"] in ("mesh", "object")]
        assert kinds == sorted(kinds) and kinds.count("mesh") == len(World(visit).parts("hedge"))
        assert {each["type"] for each in visit.frames[0]["scene"]} == {"mesh"}


@needs_xvfb
def test_a_gridmap_shows_its_cue(project):
    run = run_app(drawn(project, "changes.gd", "lit_grid"))
    before, during, after = (each["red"] for each in run.shown)
    assert during > before + 20 and after == before and "ERROR" not in run.output


@needs_xvfb
def test_the_real_engine_gives_looks_to_a_fire_and_a_label_in_front_of_a_wall(project, lab):
    said = lab.run(*drawn(project, "changes.gd", "looks", lab.address))
    looks = [line.removeprefix("look at ") for line in said if line.startswith("look at ")]
    assert looks == ["fire", "sign", "vase"]


@needs_xvfb
@pytest.mark.parametrize("renderer", ["gl_compatibility", "mobile"])
def test_the_change_on_screen_rises_with_the_strength(project, tmp_path, renderer):
    """Without Vulkan, Godot draws both with the first renderer."""
    window = ["--resolution", "600x120", "--audio-driver", "Dummy", "--rendering-method", renderer]
    script = ["--path", project, "--script", "materials.gd", "--", tmp_path / "cues.png"]
    command = [GODOT, *window, *script]
    subprocess.run(["xvfb-run", "-a", *command], check=True, timeout=200)
    rows = 255 * imread(tmp_path / "cues.png").reshape(5, 120, 600, 3)
    change = np.abs(rows[1:4] - rows[0]).max(-1)
    for middle in 60, 180, 300, 420, 528:
        faint, subtle, overt = change[:, 50:70, middle - 10 : middle + 10].mean((1, 2))
        assert faint < subtle < overt / 2 and 3 < subtle < 45 and overt > 20
    assert change[:, 26:32, 495:501].max() == 0  # the leaf's empty corner
