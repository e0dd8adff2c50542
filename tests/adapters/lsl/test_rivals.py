"""Streams that are alike but for their source ids."""

import math
from dataclasses import replace
from unittest import mock

import pytest

from gazecue.adapters.lsl.own_streams import input_stream_xml
from gazecue.adapters.lsl.rivals import about_to_be_replaced, may_be_assigned, sender_of
from gazecue.engine.settings import settings_from
from gazecue.engine.streams.description import describe

NOW = 100.0


def scene(source_id, age_s, in_use=False, has_spoken=False, streams=()):
    description = replace(describe(input_stream_xml("scene", "rig")), source_id=source_id)
    stream = mock.Mock(role="scene", description=description) if in_use else None
    return mock.Mock(
        description=description,
        sender=sender_of(description, settings_from({"streams": list(streams)})),
        stream=stream,
        target=stream,
        is_claimed=in_use,
        opened_at=NOW - age_s,
        heard_at=NOW if has_spoken else -math.inf,
        last_gaze=None,
    )


@pytest.mark.parametrize("has_spoken", [False, True])
def test_a_scene_takes_over_only_once_it_has_spoken(has_spoken):
    old, new = scene("A", 50, in_use=True), scene("B", 2, has_spoken=has_spoken)
    assert (new in may_be_assigned([old, new], NOW)) == has_spoken


@pytest.mark.parametrize("are_mapped_apart", [False, True])
def test_the_streams_of_two_headsets_do_not_wait_for_each_other(are_mapped_apart):
    streams = [{"source_id": id, "subject": id} for id in "AB" if are_mapped_apart]
    inlets = [scene("A", 50, in_use=True, streams=streams), scene("B", 0.1, streams=streams)]
    assert (inlets[1] in may_be_assigned(inlets, NOW)) == are_mapped_apart
    assert about_to_be_replaced(inlets, NOW) == (set() if are_mapped_apart else {inlets[0]})
