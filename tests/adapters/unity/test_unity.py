"""The C# client under mono, with stand-ins for LSL4Unity and UnityEngine. None of this is Unity."""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest
from app_scenes import SceneChecks, World, run_app
from exchanges import EXCHANGES, play

from gazecue.adapters.lsl.library import configuration, load_lsl
from gazecue.engine import wire
from gazecue.engine.cues.events import Cue, Triggered
from gazecue.engine.cues.messages import Cancel, Guide, Trigger
from gazecue.engine.messages import (
    MarkerEnd,
    MarkerStart,
    NewSubject,
    Remove,
    SceneObject,
    TrialEnd,
    TrialStart,
)

pytestmark = pytest.mark.skipif(
    not (shutil.which("mcs") and shutil.which("mono")),
    reason="needs mono and its compiler (Debian: mono-mcs)",
)
CLIENT = Path(__file__).parents[3] / "adapters" / "unity"
HERE = Path(__file__).parent
PACKAGE = [*CLIENT.rglob("*.cs"), *HERE.glob("StandIns/*.cs"), HERE / "Things.cs"]
CORE = [path for path in PACKAGE if path.parent.name in ("Core", "Lsl", "WebSocket")]
LSL = ["-define:GAZECUE_LSL", HERE / "StandIns/Lsl.cs"]
PACKAGE.remove(LSL[1])
CULTURES = ["en-US", "de-DE", "tr-TR"]  # decimal commas; and an I whose lower case is not i


def build(program, *arguments):
    subprocess.run(["mcs", "-warnaserror", f"-out:{program}", *arguments], check=True)
    return program


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    folder = tmp_path_factory.mktemp("core")
    program = build(folder / "core.exe", *LSL, *CORE, HERE / "CoreChecks.cs")

    def run(check, culture="de-DE", **options):
        command = ["mono", program, check, culture]
        return subprocess.run(command, capture_output=True, text=True, check=True, **options)

    run.program = program
    return run


def test_the_german_culture_really_has_decimal_commas(core):
    assert core("culture").stdout.strip() == "1,5"


@pytest.mark.parametrize("culture", CULTURES)
def test_the_engine_reads_every_message_as_it_was_meant(core, culture):
    done = core("messages", culture)
    bounds = {"max_scale": 1.5, "max_move_deg": 10, "max_move": 0.25, "max_highlight": 0.5}
    route = {"move_towards": (0, 1, 2), "overt_after_s": 2, "withhold": 0.25, "seed": 2000000001}
    assert done.stdout.isascii()
    assert [wire.read_message(line) for line in done.stdout.splitlines()] == [
        SceneObject("cup", (1.312, -1e-5, 1234.5), radius=0.1),
        SceneObject('Tür "1"\\ 🚪', (1, 1, 3), size=(4, 3, 0.1), scale=(2, 2, -2), competes=False),
        NewSubject("Pö07", {"glasses": True, "age": 31, "ipd": 62.5}),
        TrialStart("7", ["cup"], "c12", {"cup": {"sought": 0.5}}, attributes={"note": None}),
        Guide("g", "cup", 0.75, 4.5, ("tv",), ("highlight", "grow"), **bounds, **route),
        Trigger(
            "t", "cup", "unnoticed", 0.5, True, 0.7, ("tv",), ("out_of_view", "blink"), True, 1.5
        ),
        Cancel("g"),
        MarkerStart("calibrate", (0, 0.31, 0.95), 2),
        MarkerEnd(),
        TrialEnd(),
        Remove("cup"),
    ]
    assert "'position' must be a finite number" in done.stderr


def test_only_the_subject_objects_and_triggers_are_repeated_each_second(core):
    assert core("repeats").stdout.splitlines() == [
        "object object subject trigger guide",
        "",
        "subject object object trigger",
        "subject remove object cancel",
    ]


def listen(core, *steps, culture="de-DE"):
    def text(event):
        return event if isinstance(event, str) else json.dumps(msgspec.to_builtins(event))

    lines = "".join(f"{now} {age_s} {text(event)}\n" for now, age_s, event in steps)
    return [json.loads(line) for line in core("listen", culture, input=lines).stdout.splitlines()]


def cue(seq, state="on", **fields):
    return Cue(seq=seq, time=1.0, id="g", object="Tür\t", state=state, ttl_s=0.5, **fields)


@pytest.mark.parametrize("culture", CULTURES)
def test_a_cue_is_read_renewed_and_expired_by_its_ttl(core, culture):
    shown = {"highlight": 0.25, "scale": 1.312, "position": [1.5, -2e-5, 3], "turn": "left"}
    steps = (0, 0, cue(0, **shown)), (0.4, 0, cue(1)), (0.89, 0, ""), (0.89, 0, cue(2))
    first, *rest, _ = listen(core, *steps, (1.4, 0, ""), (9, 0, ""), culture=culture)
    assert first == {"type": "cue", "state": "on", "object": "Tür\t", **shown}
    assert [each["state"] for each in rest] == ["on", "on", "expired"]
    assert rest[-1] == {
        "type": "cue",
        "state": "expired",
        "object": "Tür\t",
        "highlight": 0,
        "scale": 1,
    }


def test_an_ended_cue_does_not_expire_as_well(core):
    heard = listen(core, (0, 0, cue(0)), (0.1, 0, cue(1, "done")), (5, 0, ""))
    assert [each["state"] for each in heard[:-1]] == ["on", "done"]


def test_what_waited_past_its_ttl_is_not_acted_on(core):
    def fired(seq, id):
        return Triggered(seq=seq, time=1.0, id=id, object="cup", when="unnoticed", ttl_s=0.05)

    heard = listen(core, (3, 2, cue(0)), (3, 2, fired(0, "stale")), (3.1, 0, fired(1, "fresh")))
    assert heard[:-1] == [{"type": "trigger", "id": "fresh"}]


def test_gaps_and_broken_text_are_counted(core):
    broken = ['{"type": "cue"', "[1]", '{"a": 1,5}', '{"a": "\\uZZZZ"}', "{} x", "[" * 9999]
    steps = [(0, 0, event) for event in (cue(3), cue(6), *broken)]
    assert listen(core, *steps)[-1]["missed"] == 2 + len(broken)


def test_discovery_stays_on_this_computer_unless_the_user_has_a_configuration(core, tmp_path):
    if Path("/etc/lsl_api/lsl_api.cfg").exists():
        pytest.skip("this computer has an LSL configuration of its own")
    written = tmp_path / "lsl_api.cfg"
    assert core("scope", cwd=tmp_path).stdout.strip() == "kept" and not written.exists()
    bare = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}  # this check never loads liblsl
    core("scope", cwd=tmp_path, env=bare)
    assert written.read_text() == configuration()
    written.write_text("mine")
    core("scope", cwd=tmp_path, env=bare)
    assert written.read_text() == "mine"


def test_a_trigger_that_came_too_late_is_armed_again_and_one_that_fired_is_not(core):
    assert core("rearm").stdout.splitlines() == ["cancel trigger", ""]


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return build(tmp_path_factory.mktemp("driver") / "driver.exe", *CORE, HERE / "Driver.cs")


@pytest.mark.parametrize("name", EXCHANGES)
def test_the_shared_exchanges(driver, name):
    play(name, ["mono", driver])


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    """Built for Android, with the newer Input System and without LSL4Unity."""
    symbols = "-define:UNITY_ANDROID,ENABLE_INPUT_SYSTEM,GAZECUE_INPUT_SYSTEM"
    folder = tmp_path_factory.mktemp("scenes")
    return build(folder / "scenes.exe", symbols, *PACKAGE, HERE / "Scenes.cs")


@pytest.fixture(scope="module")
def scene(scenes):
    return functools.cache(lambda name: run_app(["mono", scenes, name]))


class TestScenes(SceneChecks):
    def test_a_mesh_that_cannot_be_read_goes_as_its_bounds_with_a_warning(self, scene):
        run = scene("street")
        (box,) = (each for each in run.visits[0].messages if each.get("parent") == "crate")
        assert box["size"] == [1, 1, 1]
        assert "'crate' goes with a box in place of the mesh Cube" in run.output

    def test_the_permission_is_asked_for_and_its_lack_is_named(self, scene):
        output = scene("no_tracker").output
        assert "asked for com.oculus.permission.EYE_TRACKING" in output
        assert "eye tracking was not allowed" in output

    def test_terrain_goes_as_a_mesh_with_its_holes_that_is_never_above_it(self, scene):
        run = scene("hills")
        world = World(run.visits[0])
        (part,), (mesh,) = world.parts("hills"), run.visits[0].meshes
        assert world.extent(part) == [[10, 1, 20], [1034, 100.902, 532]]
        x, y, z = world.meshes[mesh["id"]].T
        assert np.allclose(y, np.maximum(x - 1, 0) * 100 / 1024, atol=1e-4)
        corners = np.reshape(mesh["triangles"], (-1, 3))
        assert len(corners) == 2 * (512**2 - 1)
        assert not ((x[corners].max(1) == 2) & (z[corners].min(1) == 4)).any()
        assert "gaze goes through the trees painted on 'hills'" in run.output


def test_scripts_get_the_editors_defaults_and_released_scenes_keep_theirs(scenes):
    output = subprocess.check_output(["mono", scenes, "defaults"], text=True)
    assert output.splitlines() == ["WebSocket Meshes", "WebSocket True True", "Lsl False False"]


def test_an_android_manifest_gains_each_permission_once(scenes, tmp_path):
    manifest = tmp_path / "src/main/AndroidManifest.xml"
    manifest.parent.mkdir(parents=True)
    manifest.write_text('<manifest xmlns:android="http://schemas.android.com/apk/res/android"/>')
    for _ in range(2):
        subprocess.run(["mono", scenes, "manifest", tmp_path], check=True)
    for name in "android.permission.INTERNET", "com.oculus.permission.EYE_TRACKING":
        assert manifest.read_text().count(f'<uses-permission android:name="{name}"') == 1


@pytest.fixture
def earlier_project(tmp_path):
    """Scripts as 0.1 had them copied, with a GUID that Unity made up, and a scene that uses it."""
    files = {
        "unity/Components/GazecueHeadset.cs": b"",
        "unity/Components/GazecueHeadset.cs.meta": b"guid: " + b"a" * 32,
        "unity/Components/Mine.cs": b"",
        "unity/Core/Listener.cs": b"",
        "Lab.unity": b"%YAML 1.1\r\nm_Script: {guid: " + b"a" * 32 + "}\r\nid: Tür".encode(),
        "Terrain.asset": b"\0\xff",
    }
    for name, content in files.items():
        (tmp_path / "Assets" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "Assets" / name).write_bytes(content)
    return tmp_path / "Assets"


def upgrade(scenes, assets):
    folders = assets, CLIENT / "Runtime/Components", assets.parent / "backup"
    return subprocess.run(["mono", scenes, "upgrade", *folders], capture_output=True, text=True)


def test_the_upgrade_changes_only_the_guids_and_keeps_a_backup(scenes, earlier_project):
    before = (earlier_project / "Lab.unity").read_bytes()
    meta = (CLIENT / "Runtime/Components/GazecueHeadset.cs.meta").read_bytes()
    assert upgrade(scenes, earlier_project).stdout == "1\n"
    guid = re.search(rb"guid: (\w+)", meta)[1]
    assert (earlier_project / "Lab.unity").read_bytes() == before.replace(b"a" * 32, guid)
    assert [path.name for path in earlier_project.rglob("*.cs*")] == ["Mine.cs"]
    assert (earlier_project.parent / "backup/Lab.unity").read_bytes() == before
    assert (earlier_project.parent / "backup/unity/Core/Listener.cs").exists()


def test_the_upgrade_changes_nothing_if_a_scene_is_binary(scenes, earlier_project):
    (earlier_project / "Old.unity").write_bytes(b"\0\0")
    assert "Force Text" in upgrade(scenes, earlier_project).stderr
    assert b"a" * 32 in (earlier_project / "Lab.unity").read_bytes()
    assert (earlier_project / "unity/Core/Listener.cs").exists()


@pytest.fixture
def liblsl(tmp_path):
    """The folder in which mono finds liblsl. GAZECUE_UNITY_LIBLSL names another, such as 1.16."""
    if sys.platform != "linux":
        pytest.skip("finds liblsl through LD_LIBRARY_PATH")
    library = os.environ.get("GAZECUE_UNITY_LIBLSL") or load_lsl().lib.lib._name
    (tmp_path / "liblsl.so").symlink_to(library)
    return {"LD_LIBRARY_PATH": str(tmp_path)}


def test_a_closing_outlet_sends_no_trial_again(core, liblsl, subject, read_stream):
    command = ["mono", core.program, "close", "en-US", subject]
    heard = []
    with subprocess.Popen(command, env=os.environ | liblsl, stdin=subprocess.PIPE) as app:
        reader = read_stream(f"gazecue:{subject}:Scene")
        app.stdin.close()
        with pytest.raises(load_lsl().util.LostError):
            while True:
                heard.append(json.loads(reader.pull()[0][0]))
    assert [each["trial"] for each in heard if "trial" in each] == list(map(str, range(200)))


def test_over_lsl_an_early_trial_is_shown_and_begins_once_the_engine_is_ready(
    lab, subject, liblsl, tmp_path
):
    program = build(
        tmp_path / "held.exe", "-define:UNITY_ANDROID", *LSL, *PACKAGE, HERE / "Scenes.cs"
    )
    assert lab.run("mono", program, "held_trial", subject, **liblsl) == ["trial of cup"]


@pytest.mark.parametrize("transport", ["lsl", "websocket"])
def test_the_components_reach_a_first_cue_with_the_real_engine(
    lab, subject, liblsl, tmp_path, transport
):
    program = build(tmp_path / "first.exe", *LSL, *PACKAGE, HERE / "FirstCue.cs")
    address = [lab.address] if transport == "websocket" else []
    assert lab.run("mono", program, subject, *address, **liblsl) == [
        "ready",
        "marker measured",
        "cue shown",
        "first look cube",
        "looked and dwelt",
        "highlight gone",
        "hint at the cube",
        "looked away",
        "cue shown again",
        "switched off by a callback",
        "guide failed: engine_gone",
        "waits for the engine again",
    ]
