"""The three.js binding and the story, in real Chromium against a real engine."""

import asyncio
import base64
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from websocket_rig import listening

from gazecue import analyze
from gazecue.adapters.websocket.protocol import mesh_text, read_frame
from gazecue.engine.geometry.axes import INTO_ENGINE
from gazecue.engine.geometry.scene import Scene
from gazecue.engine.messages import Mesh
from gazecue.engine.wire import read_message

HERE = Path(__file__).parent
STORY = HERE.parents[2] / "examples" / "story"
CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")

pytestmark = [
    pytest.mark.skipif(not (CHROMIUM and shutil.which("node")), reason="needs Chromium and node"),
    pytest.mark.skipif(
        not all((folder / "node_modules").is_dir() for folder in (HERE, STORY)),
        reason="needs `npm install` in tests/adapters/web and examples/story",
    ),
]


async def in_browser(script, engine=None, *arguments):
    port = [engine.url.rpartition(":")[2]] if engine else []
    process = await asyncio.create_subprocess_exec(
        *("node", HERE / script, *port, *arguments),
        stdout=asyncio.subprocess.PIPE,
        env=os.environ | {"CHROMIUM": CHROMIUM},
    )
    try:
        output, _ = await asyncio.wait_for(process.communicate(), 240)
    finally:
        if process.returncode is None:
            process.terminate()
    assert process.returncode == 0
    result = json.loads(output)
    assert not result["errors"] and not result["elsewhere"]
    return result


async def test_what_is_drawn():
    drawn = await in_browser("highlights.js")
    for material, (faintest, subtle, strong, overt) in drawn["changes"].items():
        assert 1 < faintest < subtle < strong < overt, material
        assert 8 < subtle < 20 and overt > 60, material
    onsets = drawn["onsets"]
    assert len(onsets) > 3 and all(b - a > 1 for a, b in zip(onsets, onsets[3:], strict=False))
    # Where the object is along x, and its scale. Its parent moves by 0.25 after the cue.
    places = {
        "moved": [0.5, 1.5],
        "carried": [0.75, 1.5],
        "ended": [0.75, 1.5],
        "unseen": [0.25, 1],
    }
    assert drawn["places"] == {name: pytest.approx(place) for name, place in places.items()}


@pytest.fixture(scope="module")
def shapes():
    return asyncio.run(in_browser("shapes.js"))


def test_instances_and_skins_are_sent_as_they_are_drawn(shapes):
    for view in shapes["views"]:
        for name, (covered, differing) in view.items():
            assert covered > 300 and differing < covered / 100, (name, shapes["views"])
    assert shapes["meshes"] == [4, 5]  # a move sends none, and a change of instances one
    assert not {"shoulder", "elbow"} & set(shapes["ids"])


def scene_after(steps):
    texts = [base64.b64decode(text) for step in steps for text in step["sent"]]
    messages = []
    for text in texts:
        said = [mesh_text(text)] if text.startswith(b"MESH") else read_frame(text)[0].scene
        messages += [read_message(bytes(each)) for each in said]
    convert = INTO_ENGINE["openxr"].convert
    return Scene.of(
        [replace(m, axes="openxr") if isinstance(m, Mesh) else convert(m) for m in messages]
    )


def agreement(cutouts, count):
    """By tile, the share of pixels drawn, and of those where a ray is stopped just if so."""
    steps, names, side = cutouts["steps"][:count], cutouts["names"], cutouts["side"]
    drawn = np.array(list(steps[-1]["drawn"])).reshape(side, -1) == "1"
    y, x = (np.indices(drawn.shape) + 0.5) / side
    rays = np.stack([x - len(names) / 2, y - 0.5, np.full_like(x, cutouts["distance"])], axis=-1)
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    stopped = scene_after(steps).cast(np.zeros(3), rays.reshape(-1, 3)).slots >= 0
    both = np.stack([drawn, drawn == stopped.reshape(drawn.shape)])
    shares = both.reshape(2, side, -1, side).mean(axis=(1, 3))
    return dict(zip(names, shares.T.tolist(), strict=True))


def test_rays_pass_through_cutouts_where_nothing_is_drawn(shapes):
    at_first, changed = (agreement(shapes["cutouts"], count) for count in (1, 3))
    assert at_first.pop("late")[1] < 0.5  # it is solid until its picture comes
    for name, (drawn, agreeing) in [*at_first.items(), *changed.items()]:
        assert drawn > 0.1 and agreeing > (0.93 if name == "hash" else 0.98), name


def test_a_texture_is_read_once_and_only_holes_cost_a_mask(shapes):
    _, still, changed = steps = shapes["cutouts"]["steps"]
    assert not still["reads"] and not still["sent"]
    assert changed["reads"] == 4  # late, redrawn, faded, and the new one that was swapped in
    frame, _ = read_frame(base64.b64decode(steps[0]["sent"][-1]))
    said = {each["id"]: each for each in map(json.loads, map(bytes, frame.scene))}
    assert said["leaf"]["mesh"] == said["clone"]["mesh"] in said
    assert said["plain"]["mesh"] == said["no holes"]["mesh"] not in said  # it went as binary


async def test_sprites_points_lines_and_batches_before_a_wall_are_lit_and_looked_at():
    async with listening() as engine:
        result = await in_browser("other-kinds.js", engine)
    for name, kind in result["kinds"].items():
        assert kind["outcome"] == "done" and kind["lit"] > 100 and not kind["left"], name
    assert result["margin"] == "wall"


async def test_the_manuals_first_cue_with_the_mouse_and_in_an_emulated_headset():
    async with listening() as engine:
        result = await in_browser("first-cue.js", engine)
    assert result["lines"] < 15 and result["withMouse"] == "done"
    assert result["withEyes"] == {"gaze_source": "eyes", "state": "done", "reached": "overt"}
    assert result["withHead"] == {"gaze_source": "head", "state": "done", "reached": "overt"}


async def test_the_manuals_door_opens_after_a_look():
    async with listening() as engine:
        result = await in_browser("../../docs/story-cue.js", engine)
    assert (result["before"], result["after"]) == (0, 1)


@pytest.mark.parametrize("goal, ending", [("lighthouse", "The Keeper"), ("tree", "The Wish")])
async def test_the_first_look_picks_the_storys_ending(tmp_path, goal, ending):
    async with listening(record=tmp_path / "story.xdf") as engine:
        played = await in_browser("play-story.js", engine, goal)
    assert played["ending"] == ending and played["isUnmasked"]
    fired = [(each["when"], each["object"]) for each in played["heard"] if "when" in each]
    assert fired[:3] == [("reveal", "whale"), ("unnoticed", "ferryman"), ("dwell", goal)]
    with pytest.warns(UserWarning, match="mouse"):
        trials = analyze([tmp_path / "story.xdf"], tmp_path / "results").table("trials")
    (first,) = trials.filter(first=1).to_dicts()
    assert (first["object"], first["gaze_source"], first["frozen"]) == (goal, "mouse", 0)
    assert first["simulated"]
