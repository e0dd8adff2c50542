from dataclasses import dataclass, replace

import pytest

from gazecue.adapters.lsl.cuts import LONGEST_CUT_S, RESUME_S, Cuts
from gazecue.adapters.lsl.own_streams import input_stream_xml
from gazecue.engine.streams.description import describe


@dataclass(eq=False)
class Opened:
    uid: str
    description: object
    opened_at: float = -100.0
    heard_at: float = 0.0


def opened(role, **times):
    described = replace(describe(input_stream_xml(role, "p")), hostname="headset")
    return Opened(role + str(times), described, **times)


def given_up(cut_s, resumes_at=1e9, restarts=False):
    """When each stream is given up, after a cut that begins at 0."""
    gaze = opened("gaze")
    cuts, inlets = Cuts(), [gaze, opened("scene", heard_at=-50)]
    for now in (step / 2 for step in range(200)):
        if restarts and now == cut_s:
            inlets += [opened(role, opened_at=now) for role in ("gaze", "scene")]
        gaze.heard_at = now if now >= resumes_at else 0.0
        is_back = now >= cut_s
        listed = [each.uid for each in inlets[2 * restarts :] if is_back or now < 3]
        if hopeless := cuts.hopeless(inlets, listed, now):
            return [now] * len(hopeless)
    return []


@pytest.mark.parametrize("cut_s", [1, 5, 13, 29])
def test_connections_are_kept_for_as_long_as_tcp_may_take_to_resume(cut_s):
    assert given_up(cut_s, resumes_at=2 * cut_s) == []


def test_connections_that_do_not_resume_are_given_up_together():
    assert given_up(10) == [2 * 10 + RESUME_S - 0.5] * 2
    assert given_up(90) == [LONGEST_CUT_S + 0.5] * 2


def test_an_app_that_restarted_during_a_cut_replaces_its_old_streams_at_once():
    assert given_up(10, restarts=True) == [10, 10]


def test_a_stream_that_was_silent_before_a_cut_does_not_take_the_messages_with_it():
    gaze, head, scene = opened("gaze", heard_at=-60), opened("head"), opened("scene")
    assert Cuts().hopeless([gaze, head, scene], [], now=3) == {gaze}


def test_a_stream_is_cut_from_when_it_goes_missing_until_it_is_heard():
    gaze, scene, cuts, seen = opened("gaze"), opened("scene"), Cuts(), []
    for now, listed in (2, [gaze.uid]), (3, []), (6, [gaze.uid]):
        cuts.hopeless([gaze, scene], listed, now)
        seen.append(cuts.is_cut(gaze))
    gaze.heard_at = 7
    assert seen == [False, True, True] and not cuts.is_cut(gaze) and not cuts.is_cut(scene)
