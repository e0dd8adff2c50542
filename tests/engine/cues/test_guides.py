import itertools
import json
import math
import random

import numpy as np
import pytest
from cue_scenes import ROOM, at, ball, cues, guide, headset_session, of, piece, run, script, trigger

from gazecue.engine.limits import MAX_CUES
from gazecue.engine.model.group import GroupModel
from gazecue.engine.samples import Stamped
from gazecue.engine.session.outputs import Outputs
from gazecue.engine.wire import encode, read_event, read_message


def angle(a, b):
    return math.degrees(math.atan2(np.linalg.norm(np.cross(a, b)), np.dot(a, b)))


def paper_odds(position, radius):
    """The door's against the lamp's, worked out apart from the engine."""

    def score(position, radius):
        size = 2 * math.degrees(math.asin(radius / np.linalg.norm(position)))
        return -0.1572 * angle(position, (0, 0, 1)) + 0.1313 * size

    return 1 / (1 + math.exp(score(at(-12), 0.12) - score(position, radius)))


@pytest.mark.parametrize("actions", [["grow"], ["move"], ["grow", "move"]], ids="+".join)
def test_the_change_gives_just_the_probability_asked(actions):
    asked = guide(probability=0.6, actions=actions, max_scale=6, max_move_deg=15)
    cue = cues([(1, asked)])[0]
    assert (cue.actions, cue.level, cue.time) == (actions, "subtle", 1)
    assert cue.probability == pytest.approx(paper_odds(at(22), 0.12), abs=0.005)
    assert cue.expected_probability == pytest.approx(0.6, abs=1e-4)
    assert paper_odds(cue.position or at(22), 0.12 * cue.scale) == pytest.approx(0.6, abs=0.005)


def test_a_highlight_makes_up_what_the_bounds_leave():
    asked = guide(probability=0.5, actions=["grow", "highlight"], max_scale=1.5)
    cue = cues([(1, asked)])[0]
    assert cue.scale == pytest.approx(1.5)
    assert 0.1 < cue.highlight < 0.4
    assert cue.expected_probability == pytest.approx(0.5)


@pytest.mark.parametrize(
    "bounds",
    [{"max_move_deg": 4}, {"max_move": 0.2}, {"move_towards": [0, 0, 2.78], "max_move_deg": 4}],
    ids=str,
)
def test_no_cue_passes_its_bounds(bounds):
    everything = ["grow", "move", "highlight"]
    shown = cues([(1, guide(actions=everything, max_scale=1.3, max_highlight=0.3, **bounds))])[:-1]
    assert {cue.level for cue in shown} == {"subtle", "overt"}
    for cue in shown:
        assert cue.scale <= 1.3 and cue.highlight <= 0.3
        assert 3.5 < angle(cue.position, at(22)) <= 4 + 1e-6
        assert math.dist(cue.position, at(22)) <= bounds.get("max_move", 1) + 1e-9
        assert cue.expected_probability < 0.8
        if "move_towards" in bounds:
            assert cue.position[2] == pytest.approx(2.78, abs=0.005)


def test_an_object_is_never_put_under_gaze():
    asked = guide(probability=0.999, actions=["grow", "move"], max_scale=50, max_move_deg=90)
    for cue in cues([(1, asked)])[:-1]:
        half_deg = math.degrees(math.asin(0.12 * cue.scale / 3))
        assert angle(cue.position or at(22), (0, 0, 1)) - half_deg > 2.7


def test_by_default_a_door_neither_moves_nor_grows_and_the_cue_escalates_then_times_out():
    *on, last = cues([(1, guide(timeout_s=4))])
    assert all(cue.actions == ["highlight"] and 0 < cue.ttl_s <= 2 for cue in on)
    assert {(c.time >= 3, c.level, c.highlight) for c in on} == {
        (False, "subtle", 0.4),
        (True, "overt", 1.0),
    }
    assert np.diff([cue.time for cue in on]).max() < on[0].ttl_s / 3
    assert (last.state, last.reason, last.time, last.reached) == ("failed", "timeout", 5, "overt")
    assert (last.actions, last.ttl_s) == ([], 0)


def test_an_object_that_already_leads_gets_nothing_until_gaze_moves_off():
    shown = cues([(1, guide("lamp", probability=0.7, timeout_s=9))], saccades=[(2, 12)])
    assert {(cue.level, cue.reason) for cue in shown if cue.time < 2} == {("none", "likely")}
    assert all(cue.highlight > 0 for cue in shown if 2.3 < cue.time < 5)


def test_an_object_with_no_rival_is_still_cued():
    events = run([(0.1, ball("door", 30)), (1, guide(actions=["grow", "highlight"]))])
    shown = {(cue.level, cue.scale, cue.highlight) for cue in of(events, "cue")[:-1]}
    assert shown == {("subtle", 1, 0.1), ("overt", 2, 1)}


def test_a_subtle_cue_ends_in_flight_and_the_outcome_waits_for_the_look():
    shown = cues([(1, guide())], saccades=[(2, 22)])
    off = next(cue for cue in shown if not cue.actions)
    assert (off.state, off.reason) == ("on", "saccade") and 2 < off.time < 2.04
    assert not any(cue.actions for cue in shown if cue.time > off.time)
    assert (shown[-1].state, shown[-1].reason) == ("done", "looked") and shown[-1].time < 2.3


def test_a_saccade_elsewhere_leaves_the_cue_on():
    shown = cues([(1, guide())], saccades=[(2, -20)])
    assert all(cue.actions for cue in shown[:-1])


def test_a_saccade_that_falls_short_brings_the_cue_back():
    shown = cues([(1, guide(probability=0.95, timeout_s=9))], saccades=[(2, 8)])
    assert not any(cue.actions for cue in shown if 2.05 < cue.time < 2.4)
    assert all(cue.level == "subtle" for cue in shown if 2.6 < cue.time < 5)


def test_a_moved_object_stays_where_the_eye_is_landing():
    shown = cues([(1, guide(probability=0.6, actions=["move"]))], saccades=[(2, 9)])
    held = next(cue for cue in shown if cue.reason == "saccade")
    assert held.position == shown[0].position


def test_an_app_that_sends_back_the_changed_object_starts_no_loop():
    asked = guide(probability=0.6, actions=["grow", "move"], timeout_s=20)
    batch, engine, shown, echo = script([*ROOM, (1, asked)], seconds=4), headset_session(), [], []
    for start in np.arange(-0.05, 3.9, 0.05):
        part = piece(batch, start, start + 0.05)
        part.scene[:0] = [Stamped(start + 1e-6, message) for message in echo]
        for cue in of(engine.feed(part, start + 0.05), "cue"):
            changed = ball("door", 0, radius=0.12 * cue.scale) | {"position": cue.position}
            echo = [read_message(json.dumps(changed))]
            shown.append((cue.scale, cue.position))
    assert len(shown) > 20 and len(set(shown)) == 1


@pytest.mark.parametrize(
    ("yaw", "pitch", "way"), [(100, 0, "right"), (-170, 0, "left"), (0, 70, "up"), (5, -60, "down")]
)
def test_out_of_view_gives_the_way_to_turn(yaw, pitch, way):
    cue = cues([(0.5, ball("door", yaw, pitch)), (1, guide())])[0]
    assert (cue.actions, cue.turn, cue.reason) == (["turn"], way, "out_of_view")
    assert angle(cue.direction, at(yaw, pitch)) < 0.01


def test_the_turn_gives_way_to_a_highlight_once_in_view():
    shown = cues([(0.5, ball("door", 100)), (1, guide(timeout_s=20))], head_turns=[(2, 75)])
    steps = [key for key, _ in itertools.groupby(cue.actions for cue in shown if cue.actions)]
    assert steps == [["turn"], ["highlight"]]


@pytest.mark.parametrize("yaw", [50, 180], ids=["at the edge", "straight behind"])
def test_a_wavering_head_does_not_flip_the_turn(yaw):
    wobble = [(0.2 + i * 0.9, 3 * (-1) ** (i + 1)) for i in range(6)]
    shown = cues([(0.5, ball("door", yaw)), (1, guide())], head_turns=wobble)
    assert len({cue.turn for cue in shown[:-1]}) == 1 and shown[0].turn


def test_a_short_loss_pauses_the_cue_and_a_blink_does_not():
    shown = cues([(1, guide(timeout_s=20))], lost=[(1.5, 1.62), (3, 4)])[:-1]
    dark = [cue for cue in shown if not cue.actions]
    assert {cue.reason for cue in dark} == {"tracking_lost"}
    assert 3.15 < dark[0].time < 3.35 and dark[-1].time < 4.11 and shown[-1].actions


@pytest.mark.parametrize("how", ["lost", "silent"])
def test_a_long_loss_fails_the_guide(how):
    last = cues([(1, guide(timeout_s=20))], settings={"cues": {"shut_s": 2}}, **{how: [(2, 5.5)]})[
        -1
    ]
    assert (last.state, last.reason) == ("failed", "tracking_lost") and 4 < last.time < 4.4


def test_a_guide_before_any_gaze_waits_for_it():
    shown = cues([(0.2, guide())], lost=[(0, 1)])
    assert shown[0].reason == "tracking_lost" and shown[12].actions == ["highlight"]


@pytest.mark.parametrize(
    ("message", "state", "reason"),
    [
        ({"type": "remove", "id": "door"}, "failed", "removed"),
        ({"type": "cancel", "id": "g"}, "cancelled", "cancelled"),
        ({"type": "subject", "id": "next"}, "cancelled", "subject_left"),
        (guide(id="other"), "cancelled", "replaced"),
    ],
)
def test_each_end_is_reported_once(message, state, reason):
    shown = [cue for cue in cues([(1, guide()), (2, message)]) if cue.id == "g"]
    assert [(c.state, c.reason) for c in shown if c.state != "on"] == [(state, reason)]
    assert 2 <= shown[-1].time < 2.11 and shown[-1].state == state


def test_an_unknown_object_fails_the_guide_and_is_a_problem():
    events = run([*ROOM, (1, guide("ghost")), (2, {"type": "cancel", "id": "never sent"})])
    assert [(cue.state, cue.reason) for cue in of(events, "cue")] == [("failed", "unknown_object")]
    assert ["'ghost'" in problem.message for problem in of(events, "problem")] == [True]


def test_an_object_being_looked_at_is_done_at_once():
    assert [(c.state, c.time) for c in cues([(2, guide())], saccades=[(1, 22)])] == [("done", 2)]


def test_a_guide_sent_again_changes_nothing():
    assert cues([(1, guide()), (2.05, guide()), (3, guide())]) == cues([(1, guide())])


def test_a_changed_guide_carries_on_with_a_new_clock():
    shown = cues([(1, guide(timeout_s=2)), (1.5, guide(timeout_s=3))])
    assert all(cue.actions for cue in shown[:-1]) and shown[-1].time == 4.5


def test_an_object_has_a_cooldown_between_guides():
    again = [(1, guide()), (2, {"type": "cancel", "id": "g"}), (2.1, guide())]
    shown = [cue for cue in cues(again) if 2.05 < cue.time < 5]
    assert {cue.reason for cue in shown if cue.time < 2.99} == {"cooldown"}
    assert all(cue.actions for cue in shown if cue.time > 3.05)


@pytest.mark.parametrize("limit", [3, 1])
def test_all_cues_together_keep_to_the_flash_budget(limit):
    rng, scene = np.random.default_rng(1), []
    for i in range(8):
        scene.append((0.1, ball(f"o{i}", 10 * i - 35, 14)))
        for start in np.arange(0.5 + 0.01 * i, 9, 1.1 * 8 / limit / 2):
            scene.append((start, {"type": "cancel", "id": f"g{i}"}))
            scene.append((start, guide(f"o{i}", f"g{i}", actions=["grow", "move", "highlight"])))
    saccades = [(t, rng.uniform(-30, 30)) for t in np.arange(0.7, 9, 0.35)]
    settings = {"cues": {"cooldown_s": 0, "flashes_per_s": limit}}
    shown, before, rises = cues(scene, settings=settings, saccades=saccades, seconds=9), {}, []
    for cue in shown:
        scale, highlight, position = before.get(cue.id, (1, 0, None))
        if cue.scale > scale or cue.highlight > highlight or cue.position not in (None, position):
            rises.append(cue.time)
        before[cue.id] = cue.scale, cue.highlight, cue.position
    assert len(rises) > 6 * limit and any(cue.reason == "flash_budget" for cue in shown)
    assert min(np.subtract(rises[limit:], rises[:-limit])) > 1


def test_a_cued_trial_is_not_learnt_from():
    def taught(messages):
        scene = [*ROOM, (0.5, {"type": "trial_start", "trial": "1"}), *messages]
        (result,) = of(run(scene, model=GroupModel.default(), saccades=[(2, 22)]), "trial_end")
        return result.first, result.cued, result.taught

    assert taught([]) == ("door", False, True)
    assert taught([(1, guide())]) == taught([(0.3, guide())]) == ("door", True, False)


def test_positions_are_in_the_apps_axes():
    def unreal(message):
        x, y, z = message["position"]
        return message | {"position": [100 * z, 100 * x, 100 * y], "radius": 12}

    scene = [(t, unreal(m)) for t, m in ROOM] + [(1, guide(actions=["move"], max_move=20))]
    theirs = of(headset_session(axes="unreal").feed(script(scene)), "cue")[0].position
    x, y, z = cues([(1, guide(actions=["move"], max_move=0.2))])[0].position
    assert theirs == pytest.approx((100 * z, 100 * x, 100 * y))


def test_chunking_and_other_outputs_change_no_cue():
    scene = [*ROOM, (1, guide(actions=["grow", "move", "highlight"]))]
    scene += [(0.5, trigger(when, id=when, duration_s=0.3, repeat=True)) for when in CONDITIONS]
    batch = script(scene, saccades=[(1.5, -12), (2.5, 8), (4, 22)], lost=[(2, 2.15), (3, 3.5)])
    engine = headset_session(outputs=Outputs(attention=True, view=True))
    edges = [-1, *np.sort(np.random.default_rng(2).uniform(0, 5.9, 300)), batch.end()]
    pieces = [e for a, b in itertools.pairwise(edges) for e in engine.feed(piece(batch, a, b), b)]
    whole = headset_session().feed(batch)
    for kind in ("cue", "trigger"):
        assert len(of(whole, kind)) > 5 and of(pieces, kind) == of(whole, kind)


CONDITIONS = ("first", "dwell", "unseen", "reveal", "unnoticed")


def test_too_many_are_refused():
    many = [(1, trigger("first", id=f"t{i}")) for i in range(MAX_CUES + 1)]
    (problem,) = of(run([*ROOM, *many], seconds=1.5), "problem")
    assert f"limit of {MAX_CUES}" in problem.message


@pytest.mark.parametrize("seed", range(40))
def test_odd_scenes_and_messages_give_sound_cues_that_all_end(seed):
    rng = random.Random(seed)
    pick, names = rng.choice, ["a", "b", "c"]
    places = [[0, 0, 0], [0, 0, 2], [0, 0, -2], [0, 3, 0], [1, 0, 2], [1e9, 0, 1e9], [0, 0, 1e-200]]
    shapes = [{"radius": r} for r in (1e-300, 0.1, 1e9)] + [
        {"size": [0, 0, 1e-300]},
        {"size": [9, 1, 0]},
    ]

    def message():
        rivals = pick([None, [], ["a", "a", "ghost"], names])
        common = {"id": pick("xyz"), "rivals": rivals, "probability": pick([1e-12, 0.7, 1 - 1e-16])}
        bounds = {
            "actions": rng.sample(["grow", "move", "highlight", "turn"], rng.randint(1, 4)),
            "timeout_s": pick([1e-30, 0.5, 1e9]),
            "overt_after_s": pick([None, 0, 0.2]),
            "max_scale": pick([1, 100]),
            "max_move_deg": pick([0, 15, 180]),
            "max_move": pick([None, 1e-300, 1e9]),
            "move_towards": pick([None, *places]),
        }
        waits = {"duration_s": pick([1e-30, 0.2]), "repeat": True, "cooldown_s": pick([0, None])}
        return pick(
            [
                {"type": "object", "id": pick(names), "position": pick(places), **pick(shapes)},
                {"type": "object", "id": pick(names), "position": pick(places), **pick(shapes)},
                guide(pick(names), **common, **bounds),
                guide(pick(names), **common, **bounds),
                trigger(pick(CONDITIONS), pick(names), **common, **waits),
                {"type": pick(["remove", "cancel"]), "id": pick("axy")},
            ]
        )

    events = run(
        [(rng.uniform(0, 8), message()) for _ in range(120)],
        settings={"gaze": {"field_of_view_deg": pick([(100, 90), (360, 180), (1, 1)])}},
        model=GroupModel.default(),
        saccades=[(t, rng.uniform(-30, 30)) for t in range(1, 8)],
        lost=[(0, 0.3), (3, 3.15), (5, 5.6)],
        seconds=8,
    )
    last = {cue.id: cue for cue in of(events, "cue")}
    assert last and all(cue.state != "on" for cue in last.values())
    for cue in of(events, "cue"):
        assert read_event(encode(cue)) == cue  # no NaN, and nothing that a client would refuse
        assert 1 <= cue.scale <= 100 and 0 <= cue.highlight <= 1


@pytest.mark.parametrize("measured_from", ["gaze", "head"])
def test_a_subtle_cue_keeps_away_from_gaze_whatever_eccentricity_is_measured_from(measured_from):
    settings = {"gaze": {"eccentricity_from": measured_from}}
    asked = [(2, guide(probability=0.999))]
    assert cues(asked, settings=settings, saccades=[(1, 18)])[0].reason == "near"
    assert cues(asked, settings=settings, saccades=[(1, 10)])[0].actions == ["highlight"]
