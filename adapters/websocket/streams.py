"""Describes an app's frames as three input streams in gazecue's own layout."""

import math
import re
import struct
import uuid
from xml.etree import ElementTree

import numpy as np

from gazecue.adapters.devices.recognise import mapping_for, readers_of
from gazecue.adapters.lsl.own_streams import input_stream_xml
from gazecue.adapters.websocket.protocol import Eye, Gaze, Head, Hello
from gazecue.engine.fields import Role
from gazecue.engine.geometry.axes import INTO_ENGINE
from gazecue.engine.headset import Headset
from gazecue.engine.samples import Floats
from gazecue.engine.settings import Settings
from gazecue.engine.streams.description import describe
from gazecue.engine.streams.reader import StreamReader

_NOWHERE = (math.nan,) * 3
_LOST = Eye(confidence=0.0)
_pack_head = struct.Struct("7d").pack


def headset_of(hello: Hello) -> Headset:
    return Headset(
        hello.headset,
        hello.axes,
        hello.eye_delay_s,
        simulated=hello.simulated,
        extra_channels=hello.channels,
        gaze_source=hello.gaze_source,
    )


def uid_of(key: str, role: Role) -> str:
    """How the uid of a stream begins throughout one run of an app. It does not reveal the key."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{key} {role}"))


def run_of(uid: str) -> str | None:
    """How a stream's uid begins, if an app sent that stream over WebSocket."""
    found = re.fullmatch(r"([-0-9a-f]{36})-\d+", uid)
    return found[1] if found else None


def readers_for(
    role: Role, hello: Hello, peer: str, uid: str, settings: Settings
) -> list[StreamReader]:
    """Read by the stream's description alone, as a replay of the recording will be."""
    description = describe(_stream_xml(role, hello, peer, uid))
    return readers_of(description, mapping_for(description, settings))


def straight_ahead(hello: Hello) -> Gaze:
    """The gaze of a headset whose head stands for it."""
    x, y, z = INTO_ENGINE[hello.axes].inverse().direction((0.0, 0.0, 1.0))
    return Gaze((x, y, z))


def head_values(head: Head) -> bytes:
    return _pack_head(*head.position, *head.rotation)


def gaze_values(gaze: Gaze, hello: Hello) -> Floats:
    values = _eye_values(gaze)
    if hello.two_eyes:
        values += _eye_values(gaze.left or _LOST) + _eye_values(gaze.right or _LOST)
    if count := len(hello.channels):
        given = gaze.channels if len(gaze.channels) == count else (None,) * count
        values += tuple(math.nan if value is None else value for value in given)
    return np.array(values)


def _eye_values(eye: Eye) -> tuple[float, ...]:
    return (*(eye.direction or _NOWHERE), *(eye.origin or _NOWHERE), eye.confidence)


def _stream_xml(role: Role, hello: Hello, peer: str, uid: str) -> str:
    xml = input_stream_xml(
        role,
        hello.headset,
        two_eyes=hello.two_eyes,
        in_world=hello.in_world,
        axes=hello.axes,
        simulated=hello.simulated,
    )
    info = ElementTree.fromstring(xml)
    desc, channels = info.find("desc"), info.find("desc/channels")
    assert desc is not None and channels is not None
    _set(info, hostname=peer, uid=uid)
    if role == "gaze":
        _set(desc, gaze_source=hello.gaze_source, eye_delay_s=repr(hello.eye_delay_s))
        for name in hello.channels:
            _set(ElementTree.SubElement(channels, "channel"), label=name, type="extra")
    if role != "scene":  # as JSON's numbers are, so that the recording holds what was analysed
        _set(info, channel_format="double64", channel_count=str(len(channels)))
    return '<?xml version="1.0"?>' + ElementTree.tostring(info, encoding="unicode")


def _set(parent: ElementTree.Element, **texts: str) -> None:
    for tag, text in texts.items():
        found = parent.find(tag)
        (ElementTree.SubElement(parent, tag) if found is None else found).text = text
