import asyncio
import threading

import pytest
from live_rig import PATIENCE_S, Sender, numbers_recorded
from scripted import ball

from gazecue.engine.errors import InputError
from gazecue.engine.messages import TrialStart
from gazecue.live import LiveEngine


async def test_a_program_reads_events_in_its_own_loop_and_nothing_outlives_it(
    tmp_path, monkeypatch
):
    # A busy computer may not run the inlets' threads within the usual time.
    monkeypatch.setattr("gazecue.adapters.lsl.discovery.CLOSE_S", PATIENCE_S)

    async def app():
        await sender.attached()
        await asyncio.sleep(0.3)
        for message in ball("a", 15), ball("b", -15):
            sender.say(message)
        await sender.look(0.2)
        sender.say(TrialStart("1"))
        await sender.look(0.7, (0.25, 15))

    sender, path, hints = Sender("p"), tmp_path / "run.xdf", []
    async with LiveEngine(events=["first_hit", "foveation"], record=path, publish=None) as engine:
        playing = asyncio.create_task(app())
        async with asyncio.timeout(PATIENCE_S):
            async for event in engine:
                if event.type == "first_hit":
                    break
                hints.append(event)
        await playing
    assert event.object == "a" and [hint.seq for hint in hints] == list(range(len(hints))) != []
    assert numbers_recorded(path)[: len(hints)] == list(range(1, len(hints) + 1))
    assert engine.saved == [f"Recorded to {path}"]
    assert asyncio.all_tasks() == {asyncio.current_task()}
    assert not [each for each in threading.enumerate() if each.name.startswith(("inlet", "disk"))]
    assert {event.type async for event in engine} <= {"foveation"}  # and the reading ends


async def test_a_bad_option_is_refused_before_anything_runs(tmp_path):
    with pytest.raises(InputError, match="anyone on the network"):
        async with LiveEngine(record=tmp_path / "run.xdf", publish="tcp://0.0.0.0:5590"):
            pass
    assert not list(tmp_path.iterdir())
