import asyncio
from unittest import mock

import numpy as np
import pytest
import zmq
from live_rig import (
    PATIENCE_S,
    ROLES,
    Sender,
    decided,
    numbers_recorded,
    replayed,
    running,
    streams_of,
    until,
)
from mesh_cases import boxes
from scripted import ball

from gazecue.adapters.lsl.discovery import Discovery
from gazecue.adapters.lsl.inlet import FOUND_TOGETHER_S, SENDING_S
from gazecue.adapters.lsl.own_streams import open_outlet, stream_xml
from gazecue.adapters.lsl.transport import LslTransport
from gazecue.adapters.shared_socket import link_zmq
from gazecue.engine.cues.messages import Guide
from gazecue.engine.limits import STEERING_A_SECOND
from gazecue.engine.live.sequencer import LOCAL_LAG_S
from gazecue.engine.messages import NewSubject, SceneObject, TrialEnd, TrialStart


def has_fault(code):
    return lambda status: any(fault.code == code for fault in status.faults)


TWO_BALLS = ball("a", 15), ball("b", -15)


async def one_trial(sender, name="1", shapes=TWO_BALLS):
    await sender.tell(*shapes)
    await sender.look(0.2)
    await sender.tell(TrialStart(name))
    await sender.look(0.7, (0.25, 15))
    await sender.tell(TrialEnd())


async def test_a_replay_repeats_the_live_run_whatever_went_wrong(tmp_path):
    path = tmp_path / "run.xdf"
    async with running(path) as engine:
        one, other = Sender("one"), Sender("other")
        await asyncio.gather(engine.serving(one), engine.serving(other))
        await asyncio.gather(one_trial(one), one_trial(other))
        one.say(b"\xff not JSON")
        one.say(ball("late", 30), age_s=0.08)
        await one.tell(Guide("g", "b"))
        other.shift_s = -300.0
        await asyncio.gather(one_trial(one, "2"), one_trial(other, "2"))
        one.push(one.lsl.local_clock() - 0.05, 0)
        await one.tell(NewSubject("third"))
        await one_trial(one, "3")
        await engine.first("trial_end", "third")
        status = await engine.first("status", "other", lambda status: status.counts["clock_jumps"])
    hits = [(hit.subject, hit.object) for hit in engine.events("first_hit")]
    assert sorted(hits) == [("one", "a")] * 2 + [("other", "a")] * 2 + [("third", "a")]
    assert has_fault("clock")(status) or has_fault("stream_stalled")(status)
    assert replayed(path) == decided(engine.events())
    assert sorted(numbers_recorded(path)) == sorted(
        [*range(1, one.sent + 1), *range(1, other.sent + 1)]
    )
    assert len(engine.events("foveation")) == one.sent + other.sent


async def test_each_person_gets_a_file_that_stands_alone(tmp_path):
    async with running(tmp_path, is_folder=True) as engine:
        sender = await engine.serving(Sender("first"))
        await one_trial(sender)
        await sender.tell(NewSubject("../second"))
        await one_trial(sender, "2", shapes=())
        await engine.first("trial_end", "../second")
    second, first = sorted(tmp_path.iterdir())
    assert second.name.startswith("___second_") and first.name.startswith("first_")
    assert numbers_recorded(first, second) == list(range(1, sender.sent + 1))
    assert replayed(second) == decided(engine.events(subject="../second"))
    assert replayed(first) == decided(engine.events(subject="first"))
    assert engine.events("first_hit", "../second")[0].object == "a"
    assert '"first"' not in str(streams_of(second)["gazecue.journal"][0]["time_series"]).replace(
        "\\", ""
    )


@pytest.mark.parametrize("order", [("scene", "head", "gaze"), ("gaze", "head", "scene")])
async def test_streams_may_start_in_any_order(tmp_path, order):
    async with running(tmp_path / "run.xdf") as engine:
        sender = Sender("p", roles=())
        for role in order:
            sender.open([role], axes="openxr" if role == "scene" else "unity")
            await engine.serving(sender)
        await one_trial(sender, shapes=[SceneObject("a", (0.8, 0, -3), radius=0.2)])
        assert (await engine.first("trial_end")).first == "a"
    assert engine.events("foveation")[-1].direction[2] < -0.9
    assert replayed(tmp_path / "run.xdf") == decided(engine.events())


async def kept_trial(transport, sender, subject, name):
    """A trial with no engine yet. Returns once all of it has been kept."""
    await until(lambda: all(sender.outlets[role].have_consumers() for role in ("gaze", "scene")))
    while not sender.outlets["head"].have_consumers():
        await sender.look(0.05)
        sender._pushed["head"] = 0
    for message in NewSubject(subject), boxes("wall", ((0, 0, 9), 1)), *TWO_BALLS:
        sender.say(message)
    await sender.look(0.2)
    sender.say(TrialStart(name))
    await sender.look(0.5, (0.25, 15))
    sender.say(TrialEnd())
    await sender.look(0.1)
    pushed = {outlet.get_info().uid(): sender._pushed[r] for r, outlet in sender.outlets.items()}
    inlets = transport._discovery.inlets
    await until(lambda: all(len(inlets[id]._kept) >= n for id, n in pushed.items()))


@pytest.mark.parametrize("restarted", [ROLES, ("scene",)], ids=["app", "all but the tracker"])
async def test_what_comes_while_the_engine_compiles_is_analysed_and_recorded(tmp_path, restarted):
    sender, sent = Sender("rig"), []

    async def two_people(transport):
        await kept_trial(transport, sender, "P1", "1")
        sent.append(sender.sent)
        for role in restarted:
            del sender.outlets[role]
        await until(lambda: len(transport._discovery.ended) == len(restarted))
        sender.open(restarted)
        await kept_trial(transport, sender, "P2", "2")
        await asyncio.sleep(LOCAL_LAG_S)  # so that the engine does not take both for the present

    async with running(tmp_path, is_folder=True, while_compiling=two_people) as engine:
        await engine.serving(sender)
        await one_trial(sender, "3")
        await until(lambda: len(engine.events("trial_end")) == 3)
    results = [(e.subject, e.trial, e.first, e.late) for e in engine.events("trial_end")]
    assert results == [("P1", "1", "a", False), ("P2", "2", "a", False), ("P2", "3", "a", False)]
    for result in engine.events("trial_end"):
        assert result.first_start - result.start == pytest.approx(0.3, abs=0.15)
    first, second = sorted(tmp_path.glob("*.xdf"))
    assert numbers_recorded(first) == [*range(1, sent[0] + 1)]
    assert numbers_recorded(second) == [*range(sent[0] + 1, sender.sent + 1)]


async def test_an_app_that_waits_for_its_readers_waits_until_the_engine_has_compiled():
    sender = Sender("rig")

    async def wait(transport):
        await until(lambda: sender.outlets["scene"].have_consumers())
        sender.say(NewSubject("P1"))
        await asyncio.sleep(FOUND_TOGETHER_S)
        assert not sender.outlets["head"].have_consumers()

    async with running(while_compiling=wait) as engine:
        await one_trial(await engine.serving(sender))
        assert (await engine.first("trial_end", "P1")).first == "a"


async def test_a_stop_while_compiling_saves_what_had_come_and_nothing_later(tmp_path):
    sender, sent = Sender("rig"), []

    async def stop_between_people(transport):
        await kept_trial(transport, sender, "P1", "1")
        sent.append(sender.sent)
        assert transport.end_input()
        await kept_trial(transport, sender, "P2", "2")

    async with running(tmp_path, is_folder=True, while_compiling=stop_between_people):
        pass
    (path,) = tmp_path.glob("*.xdf")
    assert path.name.startswith("P1_") and numbers_recorded(path) == [*range(1, sent[0] + 1)]


def find_first(monkeypatch, kind):
    """One of liblsl's searches may find a single stream of an app, and the next one the rest."""
    update, firsts = Discovery._update, {}

    def with_the_rest_later(self, listed, now):
        for uid, found in listed.items():
            if found.type() == kind and uid not in self.inlets:
                firsts.setdefault(uid, now)
        if now < min(firsts.values(), default=now) + 0.6:
            listed = {uid: listed[uid] for uid in listed if uid in firsts or uid in self.inlets}
        update(self, listed, now)

    monkeypatch.setattr(Discovery, "_update", with_the_rest_later)


async def keep_naming(sender, subject):
    while True:
        sender.say(NewSubject(subject))
        await asyncio.sleep(0.05)


@pytest.mark.parametrize("kind", ["Scene", "Gaze"])
async def test_an_old_run_that_still_names_its_subject_gets_none_of_the_next_ones_gaze(
    tmp_path, monkeypatch, kind
):
    async with running(tmp_path, is_folder=True) as engine:
        old = await engine.serving(Sender("rig"))
        naming = asyncio.create_task(keep_naming(old, "P1"))
        await old.look(0.3)
        await asyncio.sleep(SENDING_S)
        find_first(monkeypatch, kind)
        new = Sender("rig")
        new.sent, streams = 10**6, engine.headsets["rig"].streams
        while streams["scene"].description.uid != new.outlets["scene"].get_info().uid():
            await new.look(0.1)
        new.say(NewSubject("P2"))
        await new.look(0.5)
        await until(lambda: streams["gaze"].latest.values()[-1] == new.sent)
        naming.cancel()
    assert numbers_recorded(*tmp_path.glob("P1_*")) == [*range(1, old.sent + 1)]
    assert numbers_recorded(*tmp_path.glob("P2_*"))[-1] == new.sent


async def test_what_a_new_run_sent_while_the_old_one_talked_is_its_own_but_no_usable_trial(
    tmp_path,
):
    async with running(tmp_path, is_folder=True) as engine:
        old = await engine.serving(Sender("rig"))
        await old.tell(NewSubject("P1"))
        await old.look(0.3)
        await asyncio.sleep(SENDING_S)
        with mock.patch.object(LslTransport, "_take_up"):  # the takeover comes late
            new = await Sender("rig").attached()
            new.sent = 10**6
            for message in NewSubject("P2"), *TWO_BALLS, TrialStart("1"):
                new.say(message)
            await new.look(0.2)
            await old.tell(NewSubject("P1"))
        await new.look(0.5, (0.1, 15))
        new.say(TrialEnd())
        await one_trial(await engine.serving(new), "2")
        await until(lambda: len(engine.events("trial_end")) == 2)
    first, second = sorted(tmp_path.glob("*.xdf"))
    assert numbers_recorded(first) == [*range(1, old.sent + 1)]
    assert numbers_recorded(second) == [*range(10**6 + 1, new.sent + 1)]
    results = [(e.subject, e.late, e.unusable_reason) for e in engine.events("trial_end")]
    assert results == [("P2", True, "out_of_order"), ("P2", False, None)]
    again = [event for event in replayed(second) if event["subject"] == "P2"]
    assert again == decided(engine.events(subject="P2"))


async def test_a_run_that_begins_as_the_old_one_stops_keeps_its_scene_with_its_gaze(
    tmp_path, monkeypatch
):
    async with running(tmp_path, is_folder=True) as engine:
        old = await engine.serving(Sender("rig"))
        await old.tell(NewSubject("P1"))
        looking = asyncio.create_task(old.look(PATIENCE_S * 3))
        naming = asyncio.create_task(keep_naming(old, "P1"))
        find_first(monkeypatch, "Scene")
        new = await Sender("rig", source_id="drawn anew").attached()
        looking.cancel()
        for message in NewSubject("P2"), *TWO_BALLS:
            new.say(message)
        await new.look(0.2)
        new.say(TrialStart("1"))
        await new.look(0.7, (0.25, 15))
        new.say(TrialEnd())
        await new.look(1)
        result = await engine.first("trial_end", "P2")
        assert (result.first, result.usable) == ("a", True)
        naming.cancel()
    assert sorted(path.name[:2] for path in tmp_path.glob("*.xdf")) == ["P1", "P2"]


async def test_a_second_app_with_the_same_id_comes_and_goes_in_a_file_of_its_own(
    tmp_path, monkeypatch
):
    async with running(tmp_path, is_folder=True) as engine:
        first = await engine.serving(Sender("rig"))
        await first.tell(NewSubject("P1"))
        looking = asyncio.create_task(first.look(PATIENCE_S * 3))
        find_first(monkeypatch, "Scene")
        second = await Sender("rig").attached()
        second.sent = 10**6
        while "second-rig" not in engine.headsets:
            await second.look(0.1)
        await second.look(1)
        for role in ROLES:
            del second.outlets[role]
            await asyncio.sleep(0.3)
        looking.cancel()
        await first.arrived()
    own, other = sorted(tmp_path.glob("*.xdf"))
    assert own.name.startswith("P1_") and numbers_recorded(own) == [*range(1, first.sent + 1)]
    assert other.name.startswith("second-rig_") and min(numbers_recorded(other)) == 10**6 + 1


async def test_with_a_separate_tracker_the_scene_is_the_newest_runs_for_good():
    async with running() as engine:
        old = await engine.serving(Sender("rig"))
        streams, new = engine.headsets["rig"].streams, Sender("rig", ["scene"])
        uid = new.outlets["scene"].get_info().uid()
        await until(lambda: old.say(NewSubject("P1")) or streams["scene"].description.uid == uid)
        new.outlets.clear()
        await until(lambda: old.say(NewSubject("P1")) or streams["scene"].gone)
        await engine.first("status", where=has_fault("unnamed"))
        assert streams["scene"].description.uid == uid


async def test_with_a_separate_tracker_a_new_run_counts_from_when_it_began(tmp_path):
    async with running(tmp_path, is_folder=True) as engine:
        old = await engine.serving(Sender("rig"))
        await old.tell(NewSubject("P1"))
        await old.look(0.3)
        await asyncio.sleep(0.05)  # so that no sample is close enough to be either's
        with mock.patch.object(Discovery, "_update"):  # it is found late
            new, before = Sender("rig", ["scene"]), old.sent
            await asyncio.sleep(0.05)
            await old.look(0.5)
        while not new.outlets["scene"].have_consumers():
            await old.look(0.05)
        for message in NewSubject("P2"), *TWO_BALLS:
            new.say(message)
        await old.look(0.2)
        new.say(TrialStart("1"))
        await old.look(0.7, (0.25, 15))
        assert (await engine.first("first_hit", "P2")).object == "a"
    assert numbers_recorded(*tmp_path.glob("P1_*")) == [*range(1, before + 1)]
    assert numbers_recorded(*tmp_path.glob("P2_*")) == [*range(before + 1, old.sent + 1)]


async def test_with_a_separate_tracker_an_old_run_that_talks_on_costs_no_trial():
    async with running() as engine:
        old = await engine.serving(Sender("rig"))
        naming = asyncio.create_task(keep_naming(old, "P1"))
        new = await Sender("rig", ["scene"]).attached()
        scene = engine.headsets["rig"].streams["scene"]
        await until(lambda: scene.may_be_replaced or scene.gone)
        for message in NewSubject("P2"), *TWO_BALLS:
            new.say(message)
        await old.look(0.1)
        new.say(TrialStart("1"))
        await old.look(0.6, (0.25, 15))
        new.say(TrialEnd())
        result = await engine.first("trial_end", "P2")
        assert (result.first, result.usable) == ("a", True)
        naming.cancel()


async def test_a_sender_that_dies_is_reported_and_taken_up_again(tmp_path):
    async with running(tmp_path / "run.xdf") as engine:
        steady, sender = Sender("steady"), Sender("p")
        await asyncio.gather(engine.serving(steady), engine.serving(sender))
        await one_trial(sender, shapes=[ball("a", 15), ball("ghost", -15)])
        sender.say(TrialStart("cut short"))
        await engine.first("trial_start", "p", lambda trial: trial.trial == "cut short")
        sender.outlets.clear()
        await asyncio.gather(
            one_trial(steady), engine.first("status", "p", has_fault("stream_gone"))
        )
        sender.open(("gaze", "head", "scene"))
        await engine.serving(sender)
        await one_trial(sender, "2", shapes=[ball("a", 15)])
        result = await engine.first("trial_end", "p", lambda result: result.trial == "2")
    assert [each.truncated for each in engine.events("trial_end", "p")] == [False, True, False]
    assert (result.first, [each.id for each in result.objects]) == ("a", ["a"])
    assert (
        engine.events("first_hit", "steady")
        and engine.events("status", "p")[-1].counts["restarts"] == 3
    )
    assert all(event.end - event.start < 0.8 for event in engine.events("fixation", "p"))
    assert replayed(tmp_path / "run.xdf") == decided(engine.events())


async def test_a_silent_leftover_outlet_gives_way_to_the_one_that_sends():
    async with running() as engine:
        old = await engine.serving(Sender("p", roles=["gaze"]))
        await old.look(0.1)
        await engine.first("status", where=has_fault("stream_stalled"))
        new = await Sender("p", roles=["gaze"]).attached()
        sending = asyncio.create_task(new.look(20, (0, 30)))
        await engine.first("foveation", where=lambda hint: hint.direction[0] > 0.4)
        sending.cancel()


async def test_nothing_found_names_the_options_and_an_unknown_stream_is_explained():
    async with running() as engine:
        waiting = await engine.first("engine", where=has_fault("nothing_found"))
        assert "--peer" in waiting.faults[0].message and "--network" in waiting.faults[0].message
        xml = stream_xml("Gaze", "p", [{"label": "u"}, {"label": "v"}], "float32")
        outlet = open_outlet(Sender("p", roles=()).lsl, xml)
        unknown = await engine.first("engine", where=has_fault("stream"))
        assert "[[streams]]" in unknown.faults[0].message and not unknown.subjects
        del outlet


async def test_an_empty_stream_is_reported_before_the_session_is_wasted():
    async with running() as engine:
        sender = await engine.serving(Sender("p"))
        first = engine.events("status", sender.subject)[0]
        assert not [fault for fault in first.faults if fault.severity == "error"]
        await engine.first("status", where=has_fault("stream_empty"))


async def test_world_space_gaze_gives_hints_relative_to_the_head():
    async with running() as engine:
        sender = await engine.serving(Sender("p", roles=["gaze", "head"], in_world=True))
        head = sender.outlets.pop("head")
        head.push_sample([0, 0, 0, 0, 0.5**0.5, 0, 0.5**0.5])
        await until(lambda: engine.headsets["p"].streams["head"].count)
        await sender.look(0.3, (-0.5, 90))
        await engine.caught_up(sender)
    hint = engine.events("foveation")[-1]  # its circle holds the eye, and need not centre on it
    assert np.degrees(np.arccos(hint.direction[2])) < min(hint.radius_deg, 5)


async def test_a_flood_and_a_stalled_subscriber_cost_the_others_nothing():
    async with running() as engine:
        with zmq.Context() as context, context.socket(zmq.SUB) as stalled:
            stalled.rcvhwm, stalled.linger = 1, 0
            stalled.subscribe(b"")
            stalled.connect(engine.publisher.endpoint)
            flooder, calm = Sender("flooder"), Sender("calm")
            await asyncio.gather(engine.serving(flooder), engine.serving(calm))
            for number in range(4000):
                flooder.say(TrialStart(number))
            await one_trial(calm)
            assert (await engine.first("trial_end", "calm")).first == "a"
            await engine.caught_up(calm, "calm")
            await engine.first("problem", "flooder")
            await until(lambda: len(engine.events("trial_start", "flooder")) >= STEERING_A_SECOND)
    numbers = [int(event.trial) for event in engine.events("trial_start", "flooder")]
    assert numbers[:STEERING_A_SECOND] == list(range(STEERING_A_SECOND))


async def test_a_fault_in_one_pipeline_loses_no_sample_and_is_reported(tmp_path, monkeypatch):
    async with running(tmp_path / "run.xdf") as engine:
        sender = await engine.serving(Sender("p"))
        with monkeypatch.context() as patch:
            patch.setattr("gazecue.engine.session.trials.Trials.start", lambda *_, **__: 1 / 0)
            await one_trial(sender)
            await engine.first("status", where=has_fault("engine"))
        await one_trial(sender, "2")
        assert (await engine.first("first_hit")).trial == "2"
        await until(lambda: len(engine.events("foveation")) == sender.sent)
    assert numbers_recorded(tmp_path / "run.xdf") == list(range(1, sender.sent + 1))


@pytest.mark.skipif(not link_zmq(), reason="only a kernel that sends hints keeps gaze waiting")
async def test_a_busy_engine_keeps_the_head_poses_of_a_sender_that_dies(tmp_path, monkeypatch):
    monkeypatch.setattr("gazecue.engine.live.headsets.next_gather_s", lambda *_: 1.5)
    async with running(tmp_path / "run.xdf") as engine:
        sender = await engine.serving(Sender("p"))
        await sender.look(2.5)
        head, poses = sender.outlets.pop("head"), sender.sent
        await sender.look(0.3)
        await engine.caught_up(sender)
        del head
        sender.outlets.clear()
        await engine.first("status", "p", has_fault("stream_gone"))
    assert len(streams_of(tmp_path / "run.xdf")["MoCap"][0]["time_stamps"]) == poses
