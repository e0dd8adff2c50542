import math

import numpy as np
import pytest
from cue_scenes import ROOM, ball, cues, guide, headset_session, of, run, script, trigger
from guided_viewer import GuidedViewer, ended, learnt

from gazecue.engine.cues.messages import Guide
from gazecue.engine.cues.withholding import is_withheld, seeded
from gazecue.engine.headset import Headset
from gazecue.engine.model.cue_strengths import Belief, CueStrengths, with_subject
from gazecue.engine.model.group import GroupModel
from gazecue.engine.model.user_model import UserGroupModel
from gazecue.engine.samples import Batch
from gazecue.engine.session.headset import HeadsetSession
from gazecue.engine.session.outputs import Outputs
from gazecue.engine.settings import Settings, settings_from

PROPS = [(0.1, ball(f"p{n}", 8 * (n % 10) - 36, 8 * (n // 10) - 32)) for n in range(100)]


@pytest.mark.parametrize("worth", [0, 1, 4])
def test_a_highlights_worth_is_learnt_in_200_guides(worth):
    events = GuidedViewer(worth, seed=20).watch(GroupModel.default(), 200)
    assert len(ended(events)) == 200 and learnt(events).log_odds == pytest.approx(worth, abs=0.7)


def test_the_next_person_gets_less_of_a_cue_that_works_and_a_warning_of_one_that_does_not():
    def first_cue(worth):
        group = GroupModel.default()
        GuidedViewer(worth, seed=0).watch(group, 60, "pilot", overt_after_s=9)
        saved = GroupModel.from_json(group.to_json(subjects=()))
        return cues([(1, guide(probability=0.45))], model=saved)[0]

    strong, weak = first_cue(9), first_cue(0)
    untaught = cues([(1, guide(probability=0.45))], model=GroupModel.default())[0]
    assert strong.highlight < untaught.highlight and strong.reason is None
    assert (weak.highlight, weak.reason) == (0.4, "out_of_reach")


def test_a_person_who_differs_keeps_a_strength_of_their_own():
    prior, rng, shared, own = Belief(4, 9), np.random.default_rng(0), {}, {}
    for subject, worth in enumerate([3] * 8 + [0.5]):
        strengths = CueStrengths(shared, {})
        for drew in rng.random(150) < 1 / (1 + math.exp(2 - worth)):
            strengths.learn({"h": strengths.belief("h", prior)}, {"h": 1.0}, -2.0, drew)
        shared, own[subject] = with_subject(shared, {}, strengths.own), strengths.own
    assert CueStrengths(shared, {}).belief("h", prior).mean == pytest.approx(2.75, abs=0.3)
    returning = CueStrengths(shared, own[8]).belief("h", prior)
    assert returning == pytest.approx(strengths.belief("h", prior)) and returning.mean < 1.3


@pytest.mark.parametrize("frozen", ["paper", "setting"])
def test_a_model_that_does_not_learn_keeps_the_setting(frozen):
    group = GroupModel.paper() if frozen == "paper" else GroupModel.default()
    given = {"cues": {"highlight_log_odds": 3}, "model": {"learn": frozen == "paper"}}
    before = group.to_json()
    events = GuidedViewer(0, seed=0).watch(group, 8, settings=settings_from(given))
    assert learnt(events).log_odds == pytest.approx(3) and group.to_json() == before


def test_an_arrow_gets_the_credit_for_the_look_that_it_led_to():
    scene = [*ROOM, (0.5, ball("door", 100)), (1, guide(timeout_s=20))]
    events = run(scene, model=GroupModel.default(), head_turns=[(2, 80)], saccades=[(3.5, 20)])
    assert ended(events)[0].planned == ["turn"] and learnt(events, "turn").log_odds > 1


@pytest.mark.parametrize("action", ["grow", "move"])
def test_a_change_is_counted_on_more_if_it_draws_the_look_and_less_if_not(action):
    def learnt_from(saccades):
        scene = [*ROOM, (0.1, ball("cat", -25)), (0.5, guide(actions=[action], timeout_s=5))]
        events = run(scene, model=GroupModel.default(), saccades=saccades)
        assert ended(events)[0].planned == [action]
        return learnt(events, action)

    ignored = learnt_from([(1 + 0.6 * n, (-12, -25)[n % 2]) for n in range(7)])
    followed = learnt_from([(1.5, 22)])
    assert ignored.log_odds < -0.05 and followed.log_odds > 0.05
    assert ignored.sd < 1 and followed.sd < 1


class Even:
    def predict_proba_one(self, x):
        return dict.fromkeys(x, 1.0)

    def learn_one(self, x, y):
        pass


@pytest.mark.parametrize("model", [GroupModel.default, lambda: UserGroupModel(Even)])
def test_attention_counts_a_cue_while_it_shows(model):
    session = headset_session(model=model(), outputs=Outputs(attention=True))
    asked = guide(timeout_s=2, overt_after_s=0)
    events = session.feed(script([*ROOM, (1, asked)], seconds=4))
    cue = of(events, "cue")[5]

    def door_at(time):
        event = next(each for each in of(events, "attention") if each.time > time)
        return [it.probability for it in (*event.objects, *event.next) if it.id == "door"]

    assert cue.expected_probability > cue.probability + 0.3
    assert door_at(cue.time) == pytest.approx([cue.expected_probability] * 2, abs=0.02)
    assert door_at(3.5) == pytest.approx([cue.probability] * 2, abs=0.02)


def test_a_cue_is_one_of_the_reasons_for_its_objects_odds():
    session = headset_session(outputs=Outputs(attention=True))
    events = session.feed(script([*ROOM, (1, guide(overt_after_s=0))], seconds=2))
    door = next(each for each in session.subject.odds.explain() if each.id == "door")
    assert door.probability == pytest.approx(of(events, "cue")[-1].expected_probability, abs=0.02)
    assert (door.reasons[0].term, door.reasons[0].value) == ("cue", pytest.approx(4))


def test_a_withheld_guide_shows_nothing_and_still_ends():
    *on, last = cues([(1, guide(withhold=1))], saccades=[(4, 22)])
    assert {(cue.reason, cue.level, cue.highlight) for cue in on} == {("withheld", "none", 0)}
    assert (last.state, last.withheld, last.reached) == ("done", True, "none")
    assert (last.planned, last.drew_next_look) == (["highlight"], True)


def test_the_draw_is_fair_and_a_seed_makes_it_the_same_at_any_time():
    asked = [Guide("g", "door", withhold=0.25, seed=seed) for seed in range(2000)]
    draws = [is_withheld(each, 0.0) for each in asked]
    assert draws == [is_withheld(each, 77.0) for each in asked]
    by_time = [is_withheld(Guide("g", "door", withhold=0.25), n / 90) for n in range(2000)]
    assert [np.mean(draws), np.mean(by_time)] == pytest.approx([0.25, 0.25], abs=0.03)


def test_a_client_seeds_only_a_guide_that_may_be_withheld_and_has_no_seed():
    assert seeded(Guide("g", "door", withhold=0.5)).seed is not None
    assert "seed" in seeded(guide(withhold=0.5))
    for message in Guide("g", "door"), guide(), guide(withhold=0.5, seed=3):
        assert seeded(message) == message


def test_a_guide_repeated_with_a_fresh_seed_changes_nothing():
    first = (1, guide(withhold=0.5, seed=1))
    assert cues([first, (2.05, guide(withhold=0.5, seed=2))]) == cues([first])


def test_a_replay_withholds_and_learns_the_same():
    viewer = GuidedViewer(2, seed=0)
    live = viewer.watch(GroupModel.default(), 20, withhold=0.5)
    gaze = np.concatenate([part.gaze for part in viewer.parts])
    whole = Batch(gaze, scene=[each for part in viewer.parts for each in part.scene])
    session = HeadsetSession(
        Headset("s", has_head=False), Settings(), GroupModel.default(), Outputs(status=False)
    )
    assert of(session.feed(whole) + session.close(), "cue") == of(live, "cue")
    assert {cue.withheld for cue in ended(live)} == {True, False}


@pytest.mark.parametrize("model", [GroupModel.paper, GroupModel.default])
def test_among_100_props_reveal_fires_for_what_gaze_comes_to_and_no_other(model):
    # p47 is 20° to the right, and p45 4°. Gaze starts midway between p44 and p45.
    asked = [(0.5, trigger("reveal", id, id)) for id in ("p42", "p45", "p46", "p47", "p77")]
    saccades = [(2, 20), (4, -17.8)]  # on p47, and then just beside p42
    fired = of(run([*PROPS, *asked], model=model(), saccades=saccades), "trigger")
    assert [each.id for each in fired] == ["p47", "p42"]
    assert [each.time for each in fired] == pytest.approx([2.15, 4.15], abs=0.11)


@pytest.mark.parametrize("model", [GroupModel.paper, GroupModel.default])
def test_among_100_props_a_guide_says_that_it_cannot_reach_its_odds(model):
    def shown(**fields):
        return of(run([*PROPS, (1, guide("p47", **fields))], model=model(), seconds=2), "cue")[:-1]

    assert {(cue.reason, cue.highlight) for cue in shown()} == {("out_of_reach", 0.4)}
    assert {cue.reason for cue in shown(rivals=["p48"])} <= {None, "likely"}
