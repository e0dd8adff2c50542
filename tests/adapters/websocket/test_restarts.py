"""What the engine's restart cuts in two is whole again in an analysis."""

import shutil
from itertools import pairwise

import polars as pl
import pytest
from scripted import towards
from websocket_rig import App, frames, listening, thing, trial

import gazecue
from gazecue.recordings.playback.playable import load_playable

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SCENE = [{"type": "subject", "id": "p01"}, thing("a", 15), thing("b", -15)]
CHAPTER = {"type": "period_start", "period": "chapter"}
END = {"type": "trial_end"}
MOVED = thing("a", 40)
LOOKS = [(1.5, 15), (2.05, 0), (2.6, -15)]
TRIALS = {1.2: [trial("1")], 2: [END], 2.1: [MOVED], 2.3: [trial("2")], 3: [END]}
WHOLE = [("1", "a", 0, 1), ("2", "b", 0, 1)]


async def record(folder, said, cuts, is_killed=False, missing=0, **hello):
    """Send 4 s of frames, with a new engine at each of these frames."""
    sent = frames(4, LOOKS, {0: [*SCENE, CHAPTER]} | said)
    for number, (first, end) in enumerate(pairwise([0, *cuts, len(sent)])):
        first += missing * bool(number)
        messages = [each for frame in sent[:end] for each in frame["scene"]]
        standing = {each["id"]: each for each in messages if each["type"] in ("subject", "object")}
        restated = sent[end - 1] | {"restates": "all", "scene": [*standing.values(), CHAPTER]}
        restated |= {"seq": None, "head": None, "gaze": None}
        async with listening(record_dir=folder / "0", no_record=False) as engine:
            app = await App.connect(engine, "rig", keep_s=30, first_seq=first + 1, **hello)
            await app.send(*sent[first:end], restated)
            while (await app.next("ack"))["received"] < end:
                pass
            hello["key"] = app.answer["key"]
            killed = shutil.copytree(folder / "0", folder / f"killed {number}")
        if is_killed:
            shutil.rmtree(folder / "0")
            killed.rename(folder / "0")
    return folder / "0"


def trials_in(results):
    first = pl.col("object").filter(pl.col("first") == 1).first()
    trials = results.table("trials").group_by("recording", "trial")
    found = trials.agg(first, pl.first("truncated", "usable"))
    return found.drop("recording").sort("trial").rows()


@pytest.mark.parametrize(
    ("cuts", "is_killed"),
    [([140], True), ([130, 170], False), ([110], False)],
    ids=["killed in a trial", "stopped twice in one", "stopped before one whose object moves"],
)
async def test_a_trial_is_whole_and_all_counts_once(tmp_path, cuts, is_killed):
    folder = await record(tmp_path, TRIALS, cuts, is_killed)
    backup = shutil.copytree(folder, folder / "backup")
    max(backup.iterdir(), key=lambda path: path.stat().st_mtime).unlink()
    results = gazecue.analyze(folder, samples=True)
    assert trials_in(results) == WHOLE
    one = results.table("trials").filter(trial="1", object="a").row(0, named=True)
    assert one["end"] - one["start"] == pytest.approx(0.8, abs=0.02)
    assert one["first_latency_s"] == pytest.approx(0.34, abs=0.03)
    assert len(pl.read_parquet(results.folder / "samples.parquet")) == 400
    periods = results.table("periods")
    assert len(periods) == 2
    assert (periods["end"] - periods["start"]).sum() == pytest.approx(3.99, abs=0.06)
    assert [each.first for each in load_playable(folder / f"{one['recording']}.xdf").results] == [
        "a"
    ]


async def test_a_trial_that_the_app_never_ends_has_its_first_hit(tmp_path):
    folder = await record(tmp_path, {1.2: [trial("1")]}, [140])
    assert trials_in(gazecue.analyze(folder)) == [("1", "a", 1, 1)]


async def test_a_look_at_an_object_that_then_moved_is_found_with_no_trial(tmp_path):
    results = gazecue.analyze(await record(tmp_path, {3: [MOVED]}, [110]))
    dwell_s = (
        results.table("visits").group_by("object").agg((pl.col("end") - pl.col("start")).sum())
    )
    assert dict(dwell_s.rows()) == pytest.approx({"a": 0.5, "b": 1.33}, abs=0.08)


async def test_a_marker_that_is_cut_still_calibrates(tmp_path):
    marker = {"type": "marker_start", "purpose": "calibrate", "direction": towards(5).tolist()}
    said = {0.1: [marker], 0.9: [{"type": "marker_end"}], 1: [thing("a", 20)], 1.2: [trial("1")]}
    results = gazecue.analyze(await record(tmp_path, said, [50]))
    assert trials_in(results) == [("1", "a", 1, 1)]


async def test_a_trial_stays_cut_if_frames_are_missing(tmp_path):
    folder = await record(tmp_path, TRIALS, [140], missing=20)
    assert trials_in(gazecue.analyze(folder)) == [("1", None, 1, 0), WHOLE[1]]
