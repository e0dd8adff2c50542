"""Finds the mapping that reads a stream: the user's, gazecue's own layout, or a profile."""

import sys
from collections import Counter
from typing import Any

import msgspec

from gazecue.adapters.devices.catalogue import (
    fitted,
    matches,
    may_match,
    profile_for,
    profile_named,
)
from gazecue.engine.errors import InputError
from gazecue.engine.fields import Role
from gazecue.engine.geometry.axes import INTO_ENGINE
from gazecue.engine.limits import MAX_CHANNELS, MAX_EXTRA_CHANNELS
from gazecue.engine.settings import Settings
from gazecue.engine.streams.channels import folded
from gazecue.engine.streams.description import StreamDescription
from gazecue.engine.streams.mapping import StreamMapping
from gazecue.engine.streams.reader import EYES, StreamReader

TRIALS_TYPE = "log of trials"  # the type of the scene stream that a log's trials become
OWN_PROFILE = "gazecue"

_OTHER_SIGNALS = {"eeg", "meg", "emg", "ecg", "eog", "exg", "eda", "nirs", "ppg", "audio", "video"}
_FRAMES = {"": "head", "camera-space": "head", "world-space": "world"}
_LENGTH_UNITS = {"m": "m", "meters": "m", "metres": "m", "cm": "cm", "mm": "mm"}
_LENGTH_UNITS |= {f"{p}{m}": f"{p[0]}m" for p in ("centi", "milli") for m in ("meters", "metres")}


def may_hold_gaze_or_head(description: StreamDescription) -> bool:
    """Whether it is numeric and not another signal. Devices' types are too varied to say more."""
    is_other = description.is_text or description.type.lower() in _OTHER_SIGNALS
    return not is_other and description.channel_count >= 2


def may_be_input(description: StreamDescription, settings: Settings | None = None) -> bool:
    """Whether a stream, known only from a resolver's short description, may be an input."""
    # A relay is another engine's copy of a headset, made for a recorder.
    if description.is_own or description.source_id.startswith("gazecue-relay:"):
        return False
    if settings and any(may_match(mapping, description) for mapping in settings.streams):
        return True
    return description.type.lower() == "scene" or may_hold_gaze_or_head(description)


def _own_gaze(description: StreamDescription, names: list[str]) -> dict[str, Any] | None:
    """The mapping, as a table, of a gaze stream in gazecue's own layout."""
    channels = description.channels
    keys = [(channel.eye or "both", name) for channel, name in zip(channels, names, strict=True)]
    index = {key: i for i, key in enumerate(keys)}
    for (eye, label), count in Counter(keys).items():
        if count > 1 and label.startswith(("direction", "position")):
            raise InputError(f"{label} is repeated for the eye {eye!r}; give each its `eye`")
    table: dict[str, Any] = {}
    for eye, key in zip(EYES, ("gaze", "left", "right"), strict=True):
        direction, origin = (
            [index[eye, name + axis] for axis in "xyz" if (eye, name + axis) in index]
            for name in ("direction", "position")
        )
        if len(direction) < 3:
            continue
        frame = _frame(description, direction)
        if table.setdefault("frame", frame) != frame:
            continue  # a sample has one frame, which is that of the combined eye if there is one
        table[key] = {"direction": direction}
        if len(origin) == 3 and _frame(description, origin, frame) == frame:
            table[key]["origin"] = origin
            table["length_unit"] = _LENGTH_UNITS.get(channels[origin[0]].unit)
        confidence = index.get((eye, "confidence"), index.get(("both", "confidence")))
        if confidence is not None:
            table[key] |= {"confidence": confidence, "min_confidence": sys.float_info.min}
    if not table:
        return None
    extras: dict[str, Any] = {c.label: i for i, c in enumerate(channels) if c.type == "extra"}
    pupils = [
        i
        for i, channel in enumerate(channels)
        if channel.type == "diameter" and _LENGTH_UNITS.get(channel.unit) == "mm"
    ]
    if len(pupils) in (1, 2):
        extras.setdefault("pupil_mm", (pupils[0], pupils[-1]))
    if len(extras) > MAX_EXTRA_CHANNELS:
        raise InputError(f"it has {len(extras)} extra channels; the limit is {MAX_EXTRA_CHANNELS}")
    return table | {"channels": extras or None, "eye_delay_s": description.eye_delay_s or None}


def _frame(description: StreamDescription, columns: list[int], default: str = "head") -> str:
    """Whether these channels are relative to the head or in the world."""
    systems = {description.channels[column].coordinate_system for column in columns} - {""}
    if len(systems) > 1 or not systems <= _FRAMES.keys():
        raise InputError(
            f"its coordinate_system is {' and '.join(sorted(systems))}; "
            "it must be either camera-space or world-space"
        )
    return _FRAMES[systems.pop()] if systems else default


def _own_head(description: StreamDescription, names: list[str]) -> dict[str, Any] | None:
    """The mapping, as a table, of a head stream in gazecue's own layout."""
    names = [name.replace("orientation", "rotation") for name in names]
    # The convention does not say which of A to D is w. The check of plausibility finds that out.
    is_lettered = "rotationw" not in names and names.count("rotationd") == 1
    if is_lettered:
        letters = {f"rotation{a}": f"rotation{b}" for a, b in zip("abcd", "wxyz", strict=True)}
        names = [letters.get(name, name) for name in names]
    if "rotationw" not in names:
        return None
    rotation, position = (
        [i for axis in axes for i, name in enumerate(names) if name == quantity + axis]
        for quantity, axes in (("rotation", "xyzw"), ("position", "xyz"))
    )
    if len(rotation) != 4 or len(position) not in (0, 3):
        if is_lettered:  # a motion capture of many markers
            return None
        raise InputError("a head needs RotationX, Y, Z and W once, and PositionX, Y and Z or none")
    table: dict[str, Any] = {"head": {"quaternion": rotation}}
    if is_lettered:
        table = {"head": {"quaternion": [rotation[3], *rotation[:3]], "quaternion_order": "wxyz"}}
        table["priority"] = -1
    if position:
        table["head"]["position"] = position
        table["length_unit"] = _LENGTH_UNITS.get(description.channels[position[0]].unit)
    return table


def _own_mapping(description: StreamDescription, named_by: str) -> StreamMapping | None:
    """Reads channels named as XDF's convention names them, in their `label` or their `type`."""
    kind = description.type.lower()
    names = [folded(getattr(c, named_by)) * (c.type != "extra") for c in description.channels]
    table = None
    if description.is_text:
        table = {"use": "scene"} if kind == "scene" else None
    elif kind in ("gaze", "mocap"):
        table = (_own_gaze if kind == "gaze" else _own_head)(description, names)
    try:
        return msgspec.convert(table | {"profile": OWN_PROFILE}, StreamMapping) if table else None
    except msgspec.ValidationError as error:
        raise InputError(f"its description is wrong: {error}") from None


def mapping_for(description: StreamDescription, settings: Settings) -> StreamMapping:
    """The user's matching tables, in their order, over what is recognised without them."""
    if description.type == TRIALS_TYPE:
        return StreamMapping(profile=OWN_PROFILE, use="scene")
    asked = StreamMapping()
    for mapping in settings.streams:
        if matches(mapping, description):
            asked = mapping.over(asked)
    maps_channels = bool(asked.use or any(asked.eyes) or asked.head)
    if asked.profile:
        base = fitted(profile_named(asked.profile), description)
    elif maps_channels or asked.is_trial_table:
        base = StreamMapping()
    else:
        # Some publishers that have a profile use the convention's types loosely.
        base = (
            _own_mapping(description, "label")
            or profile_for(description)
            or _own_mapping(description, "type")
            or StreamMapping()
        )
    if maps_channels or asked.profile:
        # The user has mapped this stream, so it wins over one that merely looks right.
        base = msgspec.structs.replace(base, caveat=None, priority=1)
    mapping = asked.over(base)
    if description.axes and not asked.axes and roles(mapping):
        if description.axes not in INTO_ENGINE:
            known = ", ".join(INTO_ENGINE)
            raise InputError(f"its desc/axes is {description.axes!r}; it must be one of {known}")
        mapping = msgspec.structs.replace(mapping, axes=description.axes)
    return mapping


def roles(mapping: StreamMapping) -> list[Role]:
    if mapping.use:
        return ["scene"] if mapping.use == "scene" else []
    present: dict[Role, object] = {"gaze": any(mapping.eyes), "head": mapping.head}
    return [role for role, is_there in present.items() if is_there]


def is_input(description: StreamDescription, settings: Settings) -> bool:
    """Whether a stream's samples are worth reading. `assign` says what is wrong if they are not."""
    try:
        return not description.is_own and bool(roles(mapping_for(description, settings)))
    except InputError:
        return False


def readers_of(description: StreamDescription, mapping: StreamMapping) -> list[StreamReader]:
    """A reader for each of a stream's roles: one stream may hold both gaze and head."""
    its_roles = roles(mapping)
    if its_roles and not 0 < description.channel_count <= MAX_CHANNELS:
        raise InputError(
            f"it has {description.channel_count} channels; the limit is {MAX_CHANNELS}"
        )
    if its_roles == ["scene"]:
        if not description.is_text or description.channel_count != 1:
            raise InputError("a scene stream must have one channel, of strings")
        if (mapping.axes or "unity") not in INTO_ENGINE or mapping.length_unit:
            raise InputError(f"a scene's axes and units must be those of {', '.join(INTO_ENGINE)}")
    elif its_roles and description.is_text:
        raise InputError("it holds strings, but gaze and head must be numbers")
    return [StreamReader(description, role, mapping) for role in its_roles]
