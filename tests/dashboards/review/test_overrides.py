import csv
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace
from review_recording import write_review_recording

from gazecue.engine.errors import InputError
from gazecue.recordings.formats import overrides
from gazecue.recordings.formats.overrides import apply_overrides, decide, overrides_path
from gazecue.recordings.playback.playable import load_playable


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    path = write_review_recording(tmp_path_factory.mktemp("overrides") / "two.xdf")
    return load_playable(path).results


@pytest.fixture
def path(tmp_path):
    return tmp_path / "two.xdf"


def gazecue(*arguments):
    command = [
        sys.executable,
        "-c",
        "from gazecue.cli.main import main; main()",
        *map(str, arguments),
    ]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def test_an_override_reaches_only_its_own_occurrence_of_a_repeated_id(path, trials):
    decide(path, trials, 2, "cup")
    decide(path, trials, 3, "tv")
    verdicts = apply_overrides(path, trials)
    assert [
        (each.result.first, each.automatic, each.reviewed, each.overridden) for each in verdicts
    ] == [
        ("cup", "cup", False, False),
        (None, None, False, False),
        ("cup", "tv", True, True),
        ("tv", "tv", True, False),
    ]
    assert verdicts[2].result.first_start is None and verdicts[3].result == trials[3]
    assert [each.name for each in path.parent.iterdir() if each.suffix != ".lock"] == [
        "two.xdf.overrides.json"
    ]


def test_a_confirmed_answer_holds_under_another_rule(path, trials):
    decide(path, trials, 0, "cup")
    verdict = apply_overrides(path, [replace(trials[0], first="tv"), *trials[1:]])[0]
    assert verdict.result.first == "cup" and verdict.overridden


def test_a_recordings_only_subject_may_be_renamed_but_not_one_of_several(path, trials):
    renamed = [replace(each, subject="P07") for each in trials[:3]]
    decide(path, trials[:3], 0, None)
    assert apply_overrides(path, renamed)[0].result.first is None
    decide(path, trials, 0, None)
    with pytest.raises(InputError, match="of subject 'a'"):
        apply_overrides(path, renamed)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version 2"),
        ('"start": 2.0', '"start": 77.0', "is not in two.xdf"),
        ('"first": "tv"', '"first": "TV"', "no object 'TV'"),
        ('"first"', '"frist"', "unknown field `frist`"),
        ("}", "", "not an overrides file"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_and_never_written_over(
    path, trials, old, new, message
):
    decide(path, trials, 0, "tv")
    file = overrides_path(path)
    file.write_text(damaged := file.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        apply_overrides(path, trials)
    with pytest.raises(InputError, match=message):
        decide(path, trials, 1, "tv")
    assert file.read_text() == damaged


def test_analyze_applies_overrides_and_reports_their_share(path, trials):
    write_review_recording(path)
    decide(path, trials, 0, "tv")
    out = path.parent / "out"
    done = gazecue("analyze", path, "--out", out, "--no-report", "--model", "paper")
    with (out / "trials.csv").open(newline="", encoding="utf-8") as table:
        firsts = [row["object"] for row in csv.DictReader(table) if row["first"] == "1"]
    assert firsts == ["tv", "tv", "tv"]
    assert "overridden" in done.stderr and "25" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["monitor", "inproc://none"], "needs a terminal"),
        (["monitor", "nonsense"], "cannot connect to 'tcp://nonsense'"),
        (["review", "a.xdf", "--speed", "0"], "--speed must be above 0"),
    ],
)
def test_bad_usage_gets_one_message(arguments, message):
    done = gazecue(*arguments)
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr


def test_reviews_that_save_at_once_keep_every_decision(path, trials, monkeypatch):
    def slowly(*arguments, write=overrides.write_whole):
        time.sleep(0.05)
        write(*arguments)

    monkeypatch.setattr(overrides, "write_whole", slowly)
    with ThreadPoolExecutor(4) as reviews:
        list(reviews.map(lambda index: decide(path, trials, index, None), range(4)))
    assert all(each.reviewed for each in apply_overrides(path, trials))
