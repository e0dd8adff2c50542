"""The add-on in real Godot: `godot` on the PATH, or the program that GAZECUE_GODOT names."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from app_scenes import SceneChecks, World, run_app
from exchanges import EXCHANGES, play
from matplotlib.image import imread

GODOT = shutil.which(os.environ.get("GAZECUE_GODOT", "godot"))
pytestmark = pytest.mark.skipif(not GODOT, reason="needs Godot 4 on the PATH or in GAZECUE_GODOT")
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

    def test_a_freed_part_goes_csg_is_a_mesh_and_a_second_use_of_an_id_is_named(self, scene):
        run = scene("remodelled")
        world = World(run.visits[0])
        assert [world.extent(part)[0][0] for part in world.parts("statue")] == [1.5]
        assert world.extent("block") == [[-0.5, 2.5, -0.5], [0.5, 3.5, 0.5]]
        assert run.output.count("two objects have the id 'block'") == 1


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


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
def test_the_copies_in_a_multimesh_or_gridmap_go_as_one_mesh_up_to_a_limit(project):
    window = ["--resolution", "64x64", "--audio-driver", "Dummy", "--path", project]
    run = run_app(["xvfb-run", "-a", GODOT, *window, "--script", "scenes.gd", "--", "copies"])
    world = World(run.visits[0])
    assert world.extent("fence") == [[-0.5, -1, -5.5], [598.5, 1, -4.5]]
    assert world.extent("maze") == [[0.75, 10.5, 0.5], [7.25, 11.5, 3.5]]
    meshes = {mesh["id"]: mesh["triangles"] for mesh in run.visits[0].meshes}
    fence = world.objects["fence"]["mesh"]
    assert len(meshes[fence]) == 300 * 36 and len(set(meshes[fence])) == len(world.meshes[fence])
    assert "gaze goes through wood of 'wood'" in run.output
    assert world.objects["wood/0"]["hides"] is False


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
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
