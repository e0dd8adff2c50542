import json
import math
import sys

import pytest
from study_cases import record

import gazecue
from gazecue.cli.main import main
from gazecue.engine.geometry.candidates import Candidate
from gazecue.engine.model.explanation import explain_odds
from gazecue.engine.model.group import GroupModel


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("explain") / "p1.xdf")


def run(monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", ["gazecue", *map(str, arguments)])
    with pytest.raises(SystemExit) as leaving:
        main()
    return leaving.value.code, *capsys.readouterr()


def total(explanation):
    return sum(reason.log_odds for reason in explanation.reasons)


def test_a_layouts_reasons_add_up_to_its_log_odds():
    near, far = gazecue.explain([(5, 4), (15, 8)])
    assert total(near) - total(far) == pytest.approx(math.log(near.probability / far.probability))
    assert (near.reasons[0].value, near.reasons[0].weight) == (5, -0.1572)


def test_the_terms_that_bend_the_line_of_size_are_one_reason():
    candidates = [Candidate("small", 5, 4), Candidate("huge", 5, 40)]
    model = GroupModel.default()
    small, huge = explain_odds(model, candidates, model.odds(candidates))
    ((reason,), gap) = huge.reasons, math.log(huge.probability / small.probability)
    assert (reason.term, reason.value) == ("size", 40)
    assert (reason.weight, reason.log_odds) == pytest.approx((gap / 36, gap / 2))


def test_a_moment_has_the_odds_that_attention_gave_and_reasons_that_add_up(recording):
    events = gazecue.analyze(recording, attention=True).events()
    *_, event = (each for each in events if each.type == "attention" and len(each.objects) > 1)
    found = gazecue.explain(recording, event.time)
    assert [(each.id, each.probability) for each in found] == [
        (each.id, pytest.approx(each.probability)) for each in event.next
    ]
    totals, (a, b, *_) = {each.id: total(each) for each in found}, event.objects
    assert totals[a.id] - totals[b.id] == pytest.approx(math.log(a.probability / b.probability))


def test_the_commands_print_the_terms(recording, monkeypatch, capsys):
    status, out, _ = run(monkeypatch, capsys, "predict", "5,4", "15,8", "--why")
    assert not status and "1: 74.0%" in out and "+0.79" in out
    time = next(e.time for e in gazecue.analyze(recording).events() if e.type == "first_hit")
    status, out, _ = run(monkeypatch, capsys, "explain", recording, "--at", time, "--json")
    assert not status and sum(each["probability"] for each in json.loads(out)) == pytest.approx(1)
    for wrong, cause in (["--object", "x"], "no object 'x'"), (["--subject", "x"], "'p1'"):
        status, _, error = run(monkeypatch, capsys, "explain", recording, "--at", time, *wrong)
        assert status == 2 and cause in error
    status, _, error = run(monkeypatch, capsys, "explain", recording, "--at", "nan")
    assert status == 2 and "runs from" in error
