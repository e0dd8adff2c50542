"""Trials that the engine's restart cuts in two are whole again in an analysis."""

import shutil

import polars as pl
import pytest
from websocket_rig import App, frames, listening, thing, trial

import gazecue
from gazecue.recordings.playback.playable import load_playable

SCENE = [{"type": "subject", "id": "p01"}, thing("a", 15), thing("b", -15)]
CHAPTER = {"type": "period_start", "period": "chapter"}
END = {"type": "trial_end"}
MOVED = thing("a", 40)
SENT = frames(
    4,
    [(1.5, 15), (2.05, 0), (2.6, -15)],
    {0: [*SCENE, CHAPTER], 1.2: [trial("1")], 2: [END], 2.1: [MOVED], 2.3: [trial("2")], 3: [END]},
)


async def record(folder, cut, is_killed, resumes=None, subject=SCENE[0]):
    """The first engine has the frames before `cut`, and the second the rest."""
    async with listening(record_dir=folder / "live", no_record=False) as engine:
        app = await App.connect(engine, keep_s=30)
        await app.send(*SENT[:cut])
        while (await app.next("ack"))["received"] < cut:
            pass
        killed = shutil.copytree(folder / "live", folder / "killed")
    folder, first = killed if is_killed else folder / "live", resumes or cut
    standing = [subject, MOVED, SCENE[2], CHAPTER]
    restated = {"type": "frame", "time": SENT[-1]["time"], "restates": "all", "scene": standing}
    async with listening(record_dir=folder, no_record=False) as engine:
        app = await App.connect(engine, keep_s=30, key=app.answer["key"], first_seq=first + 1)
        await app.send(*SENT[first:], restated | {"seq": len(SENT) + 1})
        await (await app.socket.ping())
    return folder


def trials_in(results):
    first = pl.col("object").filter(pl.col("first") == 1).first()
    trials = results.table("trials").group_by("recording", "trial")
    found = trials.agg(first, pl.first("truncated", "usable"))
    return found.drop("recording").sort("trial").rows()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("cut", "is_killed"),
    [(140, False), (140, True), (110, False)],
    ids=["stopped in a trial", "killed in a trial", "stopped before a trial whose object moves"],
)
async def test_a_trial_is_whole_and_all_counts_once(tmp_path, cut, is_killed):
    folder = await record(tmp_path, cut, is_killed)
    results = gazecue.analyze(folder, samples=True)
    assert trials_in(results) == [("1", "a", 0, 1), ("2", "b", 0, 1)]
    one = results.table("trials").filter(trial="1", object="a").row(0, named=True)
    assert one["end"] - one["start"] == pytest.approx(0.8, abs=0.01)
    assert one["first_latency_s"] == pytest.approx(0.34, abs=0.03)
    assert len(pl.read_parquet(results.folder / "samples.parquet")) == len(SENT)
    periods = results.table("periods")
    assert len(periods) == 2
    assert (periods["end"] - periods["start"]).sum() == pytest.approx(3.99, abs=0.03)
    earlier = next(file for file in results.manifest.files if "restarted" in str(file.notes))
    assert [each.first for each in load_playable(folder / earlier.path).results] == ["a"]


@pytest.mark.filterwarnings("ignore::UserWarning")
async def test_a_trial_stays_cut_if_frames_are_missing(tmp_path):
    folder = await record(tmp_path, 140, is_killed=False, resumes=160)
    assert trials_in(gazecue.analyze(folder)) == [("1", None, 1, 0), ("2", "b", 0, 1)]
