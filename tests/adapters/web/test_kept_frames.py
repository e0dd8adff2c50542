"""The frames that the web client keeps while it has no link."""

import base64
import functools
import json
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from gazecue.adapters.websocket.backlog import Backlog, Received
from gazecue.adapters.websocket.protocol import read_frame

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs node")


@functools.cache
def kept(name):
    script = Path(__file__).with_name("kept-frames.js")
    sent = json.loads(subprocess.check_output(["node", script, name]))
    return [read_frame(text.encode())[0] for text in sent["frames"]], sent["bytes"]


def scene_of_backlog(frames):
    backlog = Backlog(0.0, {}, has_returned=False)
    for frame in frames:
        backlog.add(Received(replace(frame), [], []), 0, 0.0)
    taken = [each.frame for each in backlog.frames() if not each.frame.restates]
    return [json.loads(bytes(text)) for frame in taken for text in frame.scene]


def test_a_long_cut_keeps_30_s_from_a_restating_frame_so_no_trial_is_in_doubt():
    frames, _ = kept("long")
    assert frames[0].restates == "scene" and 30 <= frames[-1].time - frames[0].time <= 35.2
    scene = scene_of_backlog(frames)
    assert {each["type"] for each in scene} == {"object", "trial_start"}
    assert {each.get("trial") for each in scene} >= set(range(33, 64))


def test_a_mesh_with_holes_is_restated_only_with_all():
    frames, _ = kept("long")
    said = [(frame.restates, json.loads(bytes(text))) for frame in frames for text in frame.scene]
    ((restates, mesh),) = [each for each in said if each[1]["type"] == "mesh"]
    assert restates == "all" and base64.b64decode(mesh["uvs"]) == struct.pack(
        "<6f", 0, 0, 1, 0, 0, 1
    )
    assert mesh["mask"] == {"width": 2, "height": 1, "drawn": "AQA=", "repeats": False}


def test_frames_too_heavy_to_keep_are_dropped_up_to_a_restating_frame():
    frames, size = kept("heavy")
    assert frames[0].restates == "scene" and 32 * 2**20 < size <= 64 * 2**20


def test_a_stall_drops_the_frames_before_it_and_none_after():
    frames, _ = kept("stalled")
    assert [each.get("trial") for each in scene_of_backlog(frames)] == [None, 100, None, 101]
