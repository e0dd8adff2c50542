"""Messages about streams that cannot be used as they are, each with a mapping to start from."""

import json
import re
from collections.abc import Sequence

from gazecue.engine.streams.channels import folded, listing
from gazecue.engine.streams.description import LOG_FORMAT, StreamDescription

_WHERE = "in a settings file (--config FILE.toml)"
_2D_LABEL = re.compile(r"screen|viewport|norm_pos|^(left_|right_|gaze_?)?[xy]$", re.IGNORECASE)
_DIRECTION = r"(dir|forward|vec|axis|normal).*[xyz]$"
_POSE = re.compile(r"mocap|pose|transform|head|hmd", re.IGNORECASE)
_EYE = re.compile(r"gaze|eye", re.IGNORECASE)


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _guess_channels(
    description: StreamDescription, pattern: str, count: int, first: int = 0
) -> str:
    """Channels whose labels match `pattern`, or else placeholders, as a TOML list."""
    labels = [label for label in description.labels if re.search(pattern, label, re.IGNORECASE)]
    is_usable = len(set(labels[:count])) == count
    return _toml(labels[:count] if is_usable else list(range(first, first + count)))


def _looks_2d(description: StreamDescription) -> bool:
    """Whether the channels look like 2D gaze."""
    labels = {label.lower() for label in description.labels}
    has_depth = any(label.endswith("z") for label in labels) and labels & {*"xyz"} != {*"xy"}
    has_2d_labels = any(map(_2D_LABEL.search, description.labels))
    is_pair = description.channel_count == 2 and description.channel_format != LOG_FORMAT
    return is_pair or (has_2d_labels and not has_depth)


def unknown_stream(description: StreamDescription, is_2d: bool = False) -> str:
    """Say that no mapping reads a stream, and guess one.

    `is_2d` says that its 3D channels are known to be empty.
    """
    title = f"{description.type} {description.name}"
    is_log = description.channel_format == LOG_FORMAT
    is_pose = not is_log and _POSE.search(title) and not _EYE.search(title)
    lines = ["[[streams]]"]
    if is_log:
        time = next((label for label in description.labels if "time" in label.lower()), 0)
        lines += [
            f"labels = {_toml(description.labels[:2])}  # logs with these columns",
            f"time = {_toml(time)}",
            'time_unit = "s"  # or ms, us, ns, ticks, clock',
        ]
    else:
        lines.append(f"name = {_toml(description.name)}")
    axes = 'axes = "unity"  # or openxr, unreal, sranipal, or right, up, forward: ["-x", "y", "z"]'
    head = [
        "[streams.head]",
        f"position = {_guess_channels(description, '(pos|^p|^t).*[xyz]$', 3)}",
        f"quaternion = {_guess_channels(description, '(rot|quat|ori|^q).*[xyzw]$', 4, 3)}"
        "  # x, y, z, w; or angles = [pitch, yaw, roll]",
    ]
    fault = "is in no layout that gazecue knows"
    if is_pose:
        lines += [axes, *head]
    elif is_2d or _looks_2d(description):
        fault = "holds 2D gaze, which gives no direction without a field of view"
        lines += [
            "[streams.gaze]",
            f"viewport = {_guess_channels(description, '[xy]$', 2)}",
            "viewport_x = [0, 1]  # the values at the left and right edges; pixels: [0, WIDTH]",
            "viewport_y = [0, 1]  # at the bottom and top edges; pixels: [HEIGHT, 0]",
            "# field_of_view_deg = [WIDTH, HEIGHT]  # fill these in",
        ]
        if "confidence" in map(folded, description.labels):
            lines += ['confidence = "confidence"', "min_confidence = 0.6"]
    else:
        lines += [
            axes,
            'frame = "head"  # or "world"',
            "[streams.gaze]",
            f"direction = {_guess_channels(description, _DIRECTION, 3)}",
            *(f"# {line}" for line in head if is_log),
        ]
    found = f"'{description.name}'" if is_log else description.summary()
    return (
        f"{found} {fault}.\nIts {'columns' if is_log else 'channels'} are {listing(description)}.\n"
        f"To read {'a head' if is_pose else 'gaze'} from it, correct this guess and put it "
        f"{_WHERE}:\n\n" + "\n".join(lines) + "\n"
    )


def _selector(description: StreamDescription, rivals: Sequence[StreamDescription]) -> str:
    """A line that matches this stream and none of its rivals."""
    for key in ("name", "hostname", "source_id", "type", "uid"):
        value = getattr(description, key)
        if [getattr(rival, key) for rival in rivals].count(value) == 1:
            name = "" if key == "name" else f"name = {_toml(description.name)}\n"
            return f"{name}{key} = {_toml(value)}"
    return f"name = {_toml(description.name)}"


def tied_streams(role: str, subject: str, rivals: Sequence[StreamDescription]) -> str:
    """Say that several streams could fill one role, and how to choose."""
    found = "".join(
        f"\n  {rival.summary()}" + (f", uid {rival.uid}" if rival.uid else "") for rival in rivals
    )
    tables = "\n".join(
        f'[[streams]]\n{_selector(rival, rivals)}\nuse = "nothing"\n' for rival in rivals
    )
    return (
        f"{len(rivals)} streams could be the {role} of {subject}:{found}\n"
        f"Put these tables {_WHERE} and delete the one for the stream that you want.\n"
        f'If they are different people, replace each `use` line with subject = "ID".\n\n{tables}'
    )


def unjoined_streams(streams: Sequence[StreamDescription], subject: str) -> str:
    """Say that streams from two computers may be one subject's, and how to join them."""
    found = " and ".join(stray.summary() for stray in streams)
    tables = "\n".join(
        f"[[streams]]\nname = {_toml(stray.name)}\nhostname = {_toml(stray.hostname)}\n"
        f"subject = {_toml(subject)}\n"
        for stray in streams
    )
    return (
        f"Nothing says whether {found} are one person's.\n"
        f"If so, give --subject ID, or put this {_WHERE}:\n\n{tables}"
    )
