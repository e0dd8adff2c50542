"""Decides when a stream may take over from that of another run of its app."""

import math
from collections import Counter
from collections.abc import Collection

from gazecue.adapters.devices.catalogue import matches
from gazecue.adapters.lsl.inlet import FOUND_TOGETHER_S, UNCLAIMED_S, Inlet
from gazecue.engine.settings import Settings
from gazecue.engine.streams.description import StreamDescription

STOPPED_S = 0.15  # gaze that is silent this long may be about to lose its role


def sender_of(description: StreamDescription, settings: Settings) -> tuple[str, ...]:
    """What rivals have in common. Mappings may give streams that are alike to other headsets."""
    subjects = [m.subject for m in settings.streams if m.subject and matches(m, description)]
    return *description.sender, *subjects[-1:]


def may_be_assigned(inlets: Collection[Inlet], now: float) -> list[Inlet]:
    """The open inlets, less those that must not take over yet.

    A new run's scene and gaze each wait until the other has been found. A scene that was replaced
    or passed over stays so while the same gaze goes on.
    """
    described = {inlet: inlet.description for inlet in inlets if inlet.description}
    counts = Counter(inlet.sender for inlet in described)
    rivals = {inlet: each for inlet, each in described.items() if counts[inlet.sender] > 1}
    in_use = {inlet: inlet.stream for inlet in described if inlet.stream}
    contested_gaze = {
        rivals[inlet].hostname: stream
        for inlet, stream in in_use.items()
        if stream.role == "gaze" and inlet in rivals
    }
    new = {inlet for inlet in rivals if now < inlet.opened_at + FOUND_TOGETHER_S}
    hosts_with_only_an_old_scene = {
        stream.description.hostname for stream in in_use.values() if stream.role == "scene"
    } - {each.hostname for inlet, each in rivals.items() if each.is_text and not inlet.target}
    sources = {inlet.sender: stream.description.source_id for inlet, stream in in_use.items()}
    candidates = []
    for inlet, description in described.items():
        if inlet in in_use:
            must_wait = False
        elif not description.is_text:
            must_wait = inlet in new and description.hostname in hosts_with_only_an_old_scene
        elif inlet in rivals and (gaze := contested_gaze.get(description.hostname)):
            inlet.last_gaze, must_wait = gaze, False  # the choice of gaze decides
        else:
            # With another source id it may be no run of this app, and so has to speak first.
            is_alike = sources.get(inlet.sender) in (None, description.source_id)
            must_wait = inlet in new or not (is_alike or inlet.heard_at > -math.inf)
            must_wait |= bool(inlet.last_gaze and not inlet.last_gaze.gone)
        if not must_wait:
            candidates.append(inlet)
    return candidates


def about_to_be_replaced(inlets: Collection[Inlet], now: float) -> set[Inlet]:
    """The inlets in use whose rivals have only just been found."""
    waiting = {
        inlet.sender
        for inlet in inlets
        if not (inlet.target or inlet.is_claimed) and now < inlet.opened_at + UNCLAIMED_S
    }
    return {inlet for inlet in inlets if inlet.stream and inlet.sender in waiting}


def hosts_in_handover(inlets: Collection[Inlet], now: float) -> set[str]:
    """The computers whose gaze has only just stopped, so that another run may soon take over."""
    return {
        stream.description.hostname
        for inlet in inlets
        if (stream := inlet.stream) and stream.role == "gaze"
        if inlet.is_sending(now) and not inlet.is_sending(now, STOPPED_S)
    }
