"""The C# client under mono, with stand-ins for LSL4Unity and UnityEngine. None of this is Unity."""

import dataclasses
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
from gazecue.engine.geometry.scene import Scene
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
UI = "-define:GAZECUE_UI,GAZECUE_TEXT_MESH_PRO"
SCENES = [HERE / f"{name}.cs" for name in ("Scenes", "DrawnScenes", "CutOutScenes", "Tour")]
LSL = ["-define:GAZECUE_LSL", HERE / "StandIns/Lsl.cs"]
PACKAGE.remove(LSL[1])
EYE = (0, 1.5, 0)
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
def kept(core):
    """The oldest kept frame at each moment from `start` to `end`. The link returns at 64.9 s."""
    rows = [json.loads(line) for line in core("keep").stdout.splitlines()]
    return lambda start, end, frame_bytes=0: [
        row for row in rows if start <= row["now"] < end and row["frame_bytes"] == frame_bytes
    ]


def test_with_no_link_the_kept_frames_begin_with_a_restatement_30_to_35_s_ago(kept):
    assert {row["since"] for row in kept(0, 30)} == {0}
    assert all(row["restates"] and 30 <= row["now"] - row["since"] < 35 for row in kept(30, 64.9))


def test_large_frames_are_dropped_sooner_but_also_up_to_a_restatement(kept):
    rows = kept(22, 64.9, frame_bytes=300_000)
    assert all(row["restates"] for row in rows)
    assert 60e6 < max(row["now"] - row["since"] for row in rows) * 10 * 300_000 <= 64e6


def test_frames_kept_through_a_cut_have_time_to_leave_but_do_not_stay_for_ever(kept):
    assert {row["since"] for row in kept(64.8, 69.9)} == {30}
    assert all(row["now"] - row["since"] <= 40 for row in kept(70, 110))


def test_a_mesh_with_holes_leads_its_frames_scene_or_goes_solid_if_it_would_not_fit(core):
    *frames, binary = map(json.loads, core("holes").stdout.splitlines())
    said = [[each["type"] for each in frame["scene"]] for frame in frames]
    assert said == [["mesh", "trial_end"], ["mesh"]]
    assert wire.read_message(json.dumps(frames[0]["scene"][0])).mask.drawn == b"\0\1"
    assert binary["ids"] == ["plain", "vast"] * 2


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
    return build(folder / "scenes.exe", symbols, UI, *PACKAGE, *SCENES)


@pytest.fixture(scope="module")
def scene(scenes):
    return functools.cache(lambda name: run_app(["mono", scenes, name]))


class TestScenes(SceneChecks):
    def test_the_subject_outlasts_a_headset_that_is_switched_off(self, scene):
        first, second = scene("next_scene").visits
        assert first.messages[-1]["id"] == second.messages[0]["id"] == "s07"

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


def until(visit, period):
    """The visit as it was when the app began this period."""
    begins = {"type": "period_start", "period": period}
    last = next(n for n, frame in enumerate(visit.frames) if begins in frame.get("scene", []))
    return dataclasses.replace(visit, frames=visit.frames[: last + 1])


def shown_extents(world, id):
    parts = world.parts(id) or [id]
    return [world.extent(part) for part in parts if world.objects[part].get("visible", True)]


def engines_scene(visit):
    kinds = "mesh", "object", "remove", "rig"
    said = (each for each in (*visit.meshes, *visit.messages) if each["type"] in kinds)
    return Scene.of(wire.read_message(json.dumps(each)) for each in said)


def mesh_bytes(meshes):
    return 4 * sum(len(mesh["vertices"]) + len(mesh["triangles"]) for mesh in meshes)


class TestWhatIsDrawn:
    """The scenes of DrawnScenes.cs."""

    def test_meshes_without_read_write_come_back_from_the_graphics_card(self, scene):
        world = World(scene("imported").visits[0])
        assert len({world.objects[id]["mesh"] for id in ("readable", "plain", "packed")}) == 1

    def test_a_static_batch_is_read_once_and_each_object_gets_its_own_triangles(self, scene):
        run = scene("imported")
        world = World(run.visits[0])
        assert shown_extents(world, "batched 0") == [[[-0.5, -0.5, 4.5], [0.5, 0.5, 5.5]]]
        assert shown_extents(world, "batched 1") == [[[2.5, -0.5, 4.5], [3.5, 0.5, 5.5]]]
        assert run.shown == [{"type": "buffers", "reads": 2 * 4 + 1, "open": 0}]

    @pytest.mark.parametrize("id", ["Throws", "GivesZeros"])
    def test_a_mesh_that_is_not_given_back_goes_as_its_bounds_with_one_warning(self, scene, id):
        run = scene("imported")
        (box,) = (each for each in run.visits[0].messages if each.get("parent") == id)
        assert box["size"] == [1, 1, 1]
        assert run.output.count(f"'{id}' goes with a box in place of the mesh Cube") == 1

    def test_a_sprite_goes_as_its_outline_and_hides(self, scene):
        world = World(scene("flat").visits[0])
        assert world.extent("sprite") == [[-2, 0, 3], [0, 1, 3]]
        assert len(world.meshes[world.objects["sprite"]["mesh"]]) == 3
        assert "hides" not in world.objects["sprite"]

    def test_a_canvas_goes_as_what_shows_of_it(self, scene):
        world = World(scene("flat").visits[0])
        assert shown_extents(world, "menu") == [
            [[-0.5, -0.5, 2], [0.5, 0.5, 2]],  # the faint panel, as specks
            [[0.2, -0.1, 2], [0.3, 0.1, 2]],  # a row, as far as its mask shows it
            [[-0.05, 0.39, 2], [0.05, 0.41, 2]],  # the letters of two wide labels
            [[-0.02, -0.41, 2], [0.02, -0.39, 2]],
        ]
        assert len(world.parts("menu")) == 5  # and one that has faded since
        assert world.objects["overlay"]["visible"] is False

    def test_a_cue_on_a_button_or_a_fire_is_drawn(self, scene):
        assert scene("flat").shown == [{"type": "lit", "draws": 2}] * 2

    def test_lines_and_trails_are_followed_and_send_a_mesh_only_when_they_bend(self, scene):
        (visit,) = scene("lines").visits
        before, after = World(until(visit, "moves")), World(until(visit, "moved"))
        assert np.allclose(after.extent("rope/0"), [[0, 1.5, 5], [1, 2.5, 5]], atol=0.002)
        assert np.allclose(after.extent("hoop/0"), [[1, 0, 5], [3, 2, 5]], atol=0.002)
        assert np.allclose(after.extent("comet/0"), [[-2, 1.5, 5], [0, 1.5, 5]], atol=0.002)
        shown = [
            each.objects["comet"].get("visible", True) for each in (before, after, World(visit))
        ]
        assert shown == [False, True, False]
        assert len(visit.meshes) == 7  # a cube, five lines, and the rope again
        assert len(until(visit, "still").messages) == len(until(visit, "moved").messages) + 1

    def test_a_wide_line_is_near_all_gaze_on_it_and_hides_next_to_nothing(self, scene):
        seen = engines_scene(scene("lines").visits[0])
        x, z = np.meshgrid(np.linspace(-0.5, 0.5, 401), np.linspace(4, 8, 9))
        gaze = np.column_stack([x.ravel(), np.full(x.size, -1.5), z.ravel()])
        assert np.isfinite(seen.cast(EYE, gaze, ["hoop"]).sight_m).mean() < 0.01
        road = np.array([seen.slots["road/0"]])
        units = gaze / np.linalg.norm(gaze, axis=1, keepdims=True)
        assert max(seen.edges_deg(EYE, tuple(each), road)[0] for each in units[::20].tolist()) < 1

    def test_a_line_under_the_rig_is_left_out_and_so_is_one_at_no_finite_place(self, scene):
        run = scene("lines")
        world = World(run.visits[0])
        assert shown_extents(world, "controller") == [[[0.5, -0.5, -0.5], [1.5, 0.5, 0.5]]]
        assert shown_extents(world, "pointer") == shown_extents(world, "lost") == []
        assert run.output.count("'lost' has a part that could not be read") == 1

    def test_an_idle_trail_leaves_the_objects_below_it_visible(self, scene):
        seen = engines_scene(scene("lines").visits[0])
        assert seen.ids[seen.cast((0, 9, 0), (0, 0, 1)).slots[0]] == "rider"

    def test_changes_are_noticed_and_a_still_scene_sends_nothing(self, scene):
        (visit,) = scene("changes").visits
        world = World(until(visit, "changed"))
        assert world.extent("swapped") == [[0, 0, 5], [1, 1, 5]]
        assert world.extent("dented") == [[0, 0, 4], [1, 1, 5]]
        assert [low[0] for low, _ in shown_extents(world, "shelf")] == [1.5, 2.5]
        assert world.objects["emptied"]["visible"] is False
        assert world.objects["fitted"]["size"] == [3, 1, 1]
        assert world.objects["collider"]["size"] == [4, 4, 4]
        assert "newcomer" in world.objects and not world.parts("marked later")
        assert len(until(visit, "still").messages) == len(until(visit, "changed").messages) + 1

    def test_objects_of_one_name_are_all_sent(self, scene):
        run = scene("changes")
        objects = World(run.visits[0]).objects
        assert run.shown[0]["ids"] == ["clone", "clone 2", "clone 3"]
        assert [objects[id]["position"][0] for id in ("clone", "clone 2", "renamed")] == [1, 2, 3]
        assert run.output.count("two objects have the id 'clone'") == 1

    def test_a_mesh_that_is_swapped_as_a_trial_begins_goes_in_that_frame(self, scene):
        onset = [frame["scene"] for frame in scene("changes").visits[0].frames if "scene" in frame]
        assert [each.get("id", each["type"]) for each in onset[-1]] == ["swapped", "trial_start"]

    def test_a_blend_shape_is_followed_once_it_matters(self, scene):
        (visit,) = scene("face").visits
        lowest = [
            World(until(visit, period)).extent("actor/1")[0]
            for period in ("slight", "open", "approached")
        ]
        assert lowest == [[0, 1, 2], [0, 0.9, 2], [0, 0.894, 2]]

    def test_a_talking_face_soon_sends_no_meshes_and_its_body_none(self, scene):
        run = scene("face")
        (visit,) = run.visits
        assert len(visit.meshes) <= 2 + 12
        assert [each.get("id") for each in visit.messages].count("actor/0") == 1
        assert len({each["mesh"] for each in visit.messages[-40:] if "mesh" in each}) > 3
        assert run.shown == [{"type": "bakes_when_still", "count": 0, "weight": 106}]

    def test_cloth_is_followed_within_the_allowance_under_one_id(self, scene):
        (visit,) = scene("flag").visits
        assert np.allclose(shown_extents(World(visit), "flag"), [[0, 0, 2], [2, 2, 3]], atol=0.05)
        flags = [mesh for mesh in visit.meshes if mesh["id"].startswith("Grid")]
        assert len({mesh["id"] for mesh in flags}) == 2
        assert 0.5 < mesh_bytes(flags) / (64_000 * (30 + 15)) < 1.02  # 30 s, and 15 saved

    def test_a_character_whose_bones_are_optimised_away_is_followed(self, scene):
        assert shown_extents(World(scene("flag").visits[0]), "optimised") == [
            [[4.5, 1.5, 1.5], [5.5, 2.5, 2.5]]
        ]

    def test_what_cannot_be_read_costs_only_itself_and_is_reported_once(self, scene):
        run = scene("faults")
        (visit,) = run.visits
        assert shown_extents(World(visit), "stage")[0] == [[-0.5, -0.5, 4.5], [0.5, 0.5, 5.5]]
        assert len(World(visit).parts("stage")) == 2  # the fire too, once it has a place
        assert visit.messages[-1]["type"] == "trial_start"
        assert run.output.count("'stage' has a part that could not be read") == 2
        assert run.output.count("'lost' could not be sent") == 1

    def test_cloth_whose_particles_are_in_another_order_goes_as_it_is_skinned(self, scene):
        assert shown_extents(World(scene("faults").visits[0]), "flag") == [[[0, 0, 0], [1, 1, 0]]]

    def test_the_nearest_trees_go_as_they_are_drawn_and_share_a_mesh(self, scene):
        (visit,) = scene("forest").visits
        before, after = World(until(visit, "walk")), World(visit)
        assert before.extent("wood/1") == [[-1, 0, -4], [1, 6, 4]]
        for world, middle in (before, 0), (after, 1990):
            places = [world.objects[tree]["position"][0] for tree in world.parts("wood")[1:-1]]
            assert 1400 < len(places) <= 1500 and np.abs(np.subtract(places, middle)).min() < 2
        assert len(visit.meshes) == 3  # the tree, and the ground before and after digging
        assert after.extent(after.parts("wood")[-1])[1][1] == 5


BLOCKS = np.array([[1, 1, 0, 1], [1, 0, 0, 0], [1, 0.6, 1, 0], [0, 0, 1, 0]])  # alpha, from below
STEPS = (np.arange(24) + 0.5) / 24
WRAPS = {
    "Repeat": lambda place: place % 1,
    "Clamp": lambda place: place.clip(0, 0.99),
    "Mirror": lambda place: 1 - abs(place % 2 - 1),
    "MirrorOnce": lambda place: abs(place).clip(0, 0.99),
}


def drawn(cutoff=0.5, tiling=(1, 1), offset=(0, 0), wrap="Repeat"):
    """Where Unity would draw a card, by rows from below."""
    u, v = (4 * WRAPS[wrap](STEPS * tiling[axis] + offset[axis]) for axis in (0, 1))
    return BLOCKS[np.ix_(v.astype(int), u.astype(int))] >= cutoff


def hidden(seen, id, above=0):
    """Where the engine cannot see through a card."""
    x, y = np.meshgrid(STEPS + seen.pose(id)[0][0], STEPS + above)
    origins = np.column_stack([x.ravel(), y.ravel(), np.zeros(x.size)])
    return np.isfinite(seen.cast(origins, [(0, 0, 1)] * x.size).sight_m).reshape(x.shape)


@pytest.fixture(scope="module")
def visit(scene):
    return scene("cut_outs").visits[0]


@pytest.fixture(scope="module")
def seen(visit):
    return engines_scene(until(visit, "still"))


class TestCutOuts:
    """The scene of CutOutScenes.cs, as the engine sees it."""

    @pytest.mark.parametrize(
        "id", ["standard", "TreeLeaf", "GEOM_TYPE_LEAF", "large", "imported", "skin"]
    )
    def test_the_engine_sees_through_the_holes(self, seen, id):
        assert (hidden(seen, id) == drawn()).all()

    @pytest.mark.parametrize(
        "id", ["high cutoff", "faint colour", "_BaseMap", "_BaseColorMap", "changed"]
    )
    def test_the_cutoff_and_the_colours_alpha_decide_what_is_a_hole(self, seen, id):
        assert (hidden(seen, id) == drawn(cutoff=0.7)).all()

    @pytest.mark.parametrize("wrap", WRAPS)
    def test_holes_are_tiled_offset_and_wrapped_as_the_texture_is(self, seen, wrap):
        assert (hidden(seen, wrap) == drawn(0.5, (3, -2), (-1.25, 1.5), wrap)).all()

    def test_a_piece_carries_only_the_cells_that_it_spans(self, seen, visit):
        assert (hidden(seen, "atlas") == drawn(0.5, (0.5, 0.75), (0.75, 0.25))).all()
        meshes = {each["id"]: each for each in visit.messages if each["type"] == "mesh"}
        mask = meshes[World(visit).objects["atlas"]["mesh"]]["mask"]
        assert (mask["width"], mask["height"]) == (2, 3)

    @pytest.mark.parametrize("id", ["submeshes", "tree"])
    def test_a_plain_submesh_stays_solid(self, seen, id):
        assert (hidden(seen, id) == drawn()).all() and hidden(seen, id, above=1).all()

    def test_a_trees_bark_and_leaves_are_one_part(self, visit):
        assert len(World(visit).parts("tree")) == 1

    def test_coarsened_cloth_has_its_holes_exactly_but_along_a_seam(self, seen):
        wrong_rows, _ = np.nonzero(hidden(seen, "cloth") != drawn())
        assert set(wrong_rows) <= {11, 12}

    def test_a_mesh_that_bends_keeps_its_holes(self, seen):
        assert (hidden(seen, "bent") == drawn()).all()
        assert seen.object("bent").position[2] == pytest.approx(6)

    def test_what_has_no_holes_that_can_be_told_goes_as_the_one_plain_mesh(self, seen, visit):
        ids = ["opaque", "smoothness", "no holes", "wraps two ways", "no uvs", "scrolling"]
        ids += ["Throws", "GivesZeros", "no graphics"]
        objects = World(until(visit, "still")).objects
        (mesh,) = {objects[id]["mesh"] for id in [*ids, "glass"]}
        assert mesh in [each["id"] for each in visit.meshes]
        assert all(hidden(seen, id).all() for id in ids) and not hidden(seen, "glass").any()

    def test_netting_that_is_finer_than_a_cell_is_glass(self, seen):
        assert not hidden(seen, "netting").any() and not seen.object("netting").hides

    def test_a_still_or_scrolling_texture_sends_nothing(self, visit):
        assert len(until(visit, "still").messages) == len(until(visit, "changed").messages) + 1

    def test_a_texture_that_is_swapped_as_a_trial_begins_goes_in_that_frame(self, visit):
        objects = World(visit).objects
        assert objects["swapped"]["mesh"] == objects["standard"]["mesh"]

    def test_each_texture_is_read_once_and_the_apps_render_target_stays(self, scene):
        assert scene("cut_outs").shown == [
            {"type": "read", "blits": 11, "temporaries": 0, "is_restored": True, "open": 0}
        ]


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


@pytest.fixture(scope="module")
def scenes_with_lsl(tmp_path_factory):
    program = tmp_path_factory.mktemp("lsl") / "scenes.exe"
    return build(program, "-define:UNITY_ANDROID", UI, *LSL, *PACKAGE, *SCENES)


@pytest.mark.parametrize("transport", ["lsl", "websocket"])
def test_looks_go_to_what_is_drawn_and_scene_loads_keep_the_subject_session(
    lab, subject, liblsl, scenes_with_lsl, transport
):
    address = lab.address if transport == "websocket" else "lsl"
    assert lab.run("mono", scenes_with_lsl, "tour", address, subject, **liblsl) == [
        "rope",
        "panel, button",
        "sprite",
        "panel",
        "fire",
        "behind the fire",
        "ready in the second scene",
        "in the second scene",
        "in a scene with no headset",
        "in an added scene",
        "the period ended for the named subject",
    ]


def test_over_lsl_an_early_trial_is_shown_and_begins_once_the_engine_is_ready(
    lab, subject, liblsl, scenes_with_lsl
):
    assert lab.run("mono", scenes_with_lsl, "held_trial", subject, **liblsl) == ["trial of cup"]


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
