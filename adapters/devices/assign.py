"""Decides which streams make up each headset, whatever the order in which they came.

Streams with one subject id go together. The rest go together by computer, and join a named subject
who is the only one on that computer. A subject that nothing names takes the file's name, or live
the computer's. `--subject` renames the only headset, and is not applied if there are several.

Of two streams for one role, the winner is the one that the user mapped, then a pose with "head",
"hmd" or "camera" in its name, then the one that has samples. A pose named as a hand or controller
is never taken for the head. A tie is reported, and not guessed.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import cast

import msgspec

from gazecue.adapters.devices import advice
from gazecue.adapters.devices.catalogue import fits_pattern
from gazecue.adapters.devices.recognise import (
    mapping_for,
    may_hold_gaze_or_head,
    readers_of,
)
from gazecue.engine.errors import InputError
from gazecue.engine.fields import AxesName, Id, Role
from gazecue.engine.headset import Headset
from gazecue.engine.limits import MAX_ID_LENGTH, MAX_SUBJECTS
from gazecue.engine.settings import Settings
from gazecue.engine.streams.description import StreamDescription
from gazecue.engine.streams.reader import StreamReader
from gazecue.engine.text import printable

_GAZE_OR_POSE = re.compile(r"gaze|eye|mocap|pose|transform|head|hmd", re.IGNORECASE)
_HEAD_NAME = re.compile(r"head|hmd|camera", re.IGNORECASE)
_LIMB_NAME = re.compile(r"hand|controller|foot|wrist|finger", re.IGNORECASE)

Groups = dict[str, list[StreamReader]]


@dataclass
class HeadsetStreams:
    """One headset, and the reader chosen for each of its roles."""

    headset: Headset
    gaze: StreamReader | None = None
    head: StreamReader | None = None
    scene: StreamReader | None = None
    undecided: bool = False  # two streams could fill one role, so neither was taken

    @property
    def readers(self) -> list[StreamReader]:
        return [reader for reader in (self.gaze, self.head, self.scene) if reader]


@dataclass
class Assignment:
    """The headsets that some streams make up, and what to tell the user about them."""

    headsets: list[HeadsetStreams] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # streams that could not be used
    notes: list[str] = field(default_factory=list)  # what was assumed about those that are


def _as_id(name: str) -> str:
    return printable(name)[:MAX_ID_LENGTH] or "subject"


def _likeness_to_head(name: str) -> int:
    """1 if a stream's name suggests a head, -1 if a limb, and otherwise 0."""
    name = name.partition(".LocalTo")[0]  # EDIA appends what the pose is relative to
    return bool(_HEAD_NAME.search(name)) - bool(_LIMB_NAME.search(name))


def _recognise(
    description: StreamDescription,
    settings: Settings,
    result: Assignment,
    unknown: list[StreamDescription],
) -> list[StreamReader]:
    """A stream's readers. With none, the reason goes to `result` or the stream to `unknown`."""
    try:
        mapping = mapping_for(description, settings)
        readers = readers_of(description, mapping)
        if readers and description.subject and not mapping.subject:
            msgspec.convert(description.subject, Id)
    except InputError as error:
        result.problems.append(f"{description.summary()} cannot be read: {error}")
        return []
    except msgspec.ValidationError:
        result.problems.append(
            f"{description.summary()} cannot be read: its subject id must be at most "
            f"{MAX_ID_LENGTH} characters, none of them a control character"
        )
        return []
    if not readers and not mapping.use and may_hold_gaze_or_head(description):
        unknown.append(description)
    if mapping.head and mapping.caveat and _likeness_to_head(description.name) < 0:
        result.notes.append(
            f"{description.summary()} is left out, because by its name it is not a head. If it "
            f'is one, give it profile = "{mapping.profile}" under [[streams]]'
        )
        return []
    return readers


def _roles(readers: list[StreamReader]) -> set[Role]:
    return {reader.role for reader in readers}


def _completes(group: list[StreamReader], other: list[StreamReader]) -> bool:
    """Whether the two have one gaze between them, and so may be one headset's."""
    return ("gaze" in _roles(group)) != ("gaze" in _roles(other))


def _add_missing_roles(group: list[StreamReader], others: list[StreamReader]) -> None:
    taken = _roles(group)
    group += [reader for reader in others if reader.role not in taken]


def _group(
    readers: list[StreamReader], one_subject: bool, result: Assignment
) -> tuple[Groups, Groups]:
    """Readers by the subject that they name, and the rest by the computer that sends them."""
    named: Groups = defaultdict(list)
    by_host: Groups = defaultdict(list)
    for reader in readers:
        subject = reader.mapping.subject or reader.description.subject
        (named[subject] if subject else by_host[reader.description.hostname]).append(reader)
    for host, group in list(by_host.items()):
        hosted = [g for g in named.values() if any(s.description.hostname == host for s in g)]
        if len(hosted) == 1 and "gaze" not in _roles(group) & _roles(hosted[0]):
            _add_missing_roles(hosted[0], by_host.pop(host))
    # A tracker's software may run on one computer and the app on another.
    groups = [*named.values(), *by_host.values()]
    if len(groups) == 2 and by_host and _completes(*groups):
        with_gaze, other = groups if "gaze" in _roles(groups[0]) else groups[::-1]
        if _roles(other) - _roles(with_gaze):
            streams = list(dict.fromkeys(s.description for s in with_gaze + other))
            if one_subject:
                names = ", ".join(f"'{stream.name}'" for stream in streams)
                result.notes.append(
                    f"{names} come from two computers and are taken as one person's"
                )
                _add_missing_roles(groups[0], by_host.popitem()[1])
            else:
                result.problems.append(advice.unjoined_streams(streams, next(iter(named), "P01")))
    return named, by_host


def _rank(reader: StreamReader, sending: Collection[str]) -> tuple[int, ...]:
    """Among streams for one role, the highest rank wins."""
    name = reader.description.name
    fallbacks = enumerate(reader.mapping.fallback_names or (), 1)
    return (
        reader.mapping.priority or 0,
        _likeness_to_head(name) if reader.role == "head" else 0,
        -next((rank for rank, pattern in fallbacks if fits_pattern(pattern, name)), 0),
        reader.description.uid in sending,
    )


def _choose(
    rivals: list[StreamReader], subject: str, sending: Collection[str] | None, result: Assignment
) -> StreamReader | None:
    """The best stream for one role, or None if there is a tie."""
    best = max(_rank(reader, sending or ()) for reader in rivals)
    leaders = [reader for reader in rivals if _rank(reader, sending or ()) == best]
    streams = [reader.description for reader in leaders]
    if len(leaders) > 1:
        # An app that is run again may leave its old outlet behind, open and silent.
        is_one_sender = len({(stream.sender, stream.source_id) for stream in streams}) == 1
        if sending is None or not is_one_sender or any(s.uid in sending for s in streams):
            result.problems.append(advice.tied_streams(rivals[0].role, subject, streams))
            return None
    chosen = max(leaders, key=lambda reader: reader.description.created_at)
    if len(rivals) > 1:
        others = ", ".join(
            f"'{s.description.name}'" + (f" (uid {s.description.uid})" if s.description.uid else "")
            for s in rivals
            if s is not chosen
        )
        result.notes.append(
            f"{subject}: the {chosen.role} is read from {chosen.description.summary()}, "
            f"not from {others}"
        )
    if chosen.mapping.caveat:
        result.notes.append(
            f"'{chosen.description.name}' ({chosen.profile}): {chosen.mapping.caveat}"
        )
    return chosen


def _of_same_run(
    rivals: list[StreamReader], gaze: StreamReader | None, group: list[StreamReader]
) -> list[StreamReader]:
    """Where several runs of an app have streams open, those that were made with the chosen gaze.

    If the gaze is another program's, the scene is that of the newest run.
    """
    gazes = [reader.description for reader in group if reader.role == "gaze"]
    if len({each.sender for each in gazes}) == len(gazes):
        by_age = sorted(rivals, key=lambda reader: reader.description.created_at)
        newest = {reader.description.sender: reader for reader in by_age}
        return list(newest.values()) if rivals[0].role == "scene" else rivals

    def gaze_made_with(reader: StreamReader) -> StreamDescription:
        return min(gazes, key=lambda each: abs(each.created_at - reader.description.created_at))

    counts = Counter(reader.description.sender for reader in rivals)
    return [
        reader
        for reader in rivals
        if counts[reader.description.sender] == 1
        or (gaze and gaze_made_with(reader) is gaze.description)
    ]


def _choose_streams(
    subject: str, group: list[StreamReader], sending: Collection[str] | None, result: Assignment
) -> HeadsetStreams:
    chosen: dict[Role, StreamReader | None] = {}
    for role in sorted(_roles(group)):  # gaze first
        rivals = [reader for reader in group if reader.role == role]
        if sending is not None and role != "gaze":
            rivals = _of_same_run(rivals, chosen.get("gaze"), group)
        chosen[role] = _choose(rivals, subject, sending, result) if rivals else None
    gaze, head, scene = chosen.get("gaze"), chosen.get("head"), chosen.get("scene")
    headset = Headset(
        subject,
        axes=cast(AxesName, (scene and scene.mapping.axes) or "unity"),
        eye_delay_s=gaze.mapping.eye_delay_s if gaze else None,
        has_head=head is not None,
        simulated=any(reader.description.simulated for reader in chosen.values() if reader),
        gaze_source=(gaze.mapping.gaze_source or gaze.description.gaze_source) if gaze else "eyes",
        extra_channels=tuple(gaze.mapping.channels or ()) if gaze else (),
    )
    return HeadsetStreams(headset, gaze, head, scene, undecided=None in chosen.values())


def assign(
    descriptions: Iterable[StreamDescription],
    settings: Settings,
    sending: Collection[str] = (),
    recording: str | None = None,
) -> Assignment:
    """Sort streams into headsets.

    Live, `sending` holds the uids that are delivering samples, which win a tie. For a file,
    `recording` is its name, which a subject takes if nothing else names them.
    """
    result = Assignment()
    ordered = sorted(descriptions, key=lambda d: (d.name, d.hostname, d.source_id, d.uid))
    unknown: list[StreamDescription] = []
    readers = [s for d in ordered if not d.is_own for s in _recognise(d, settings, result, unknown)]
    # Unknown streams whose names suggest gaze or a pose are reported; the rest if gaze is missing.
    suggestive = [d for d in unknown if _GAZE_OR_POSE.search(f"{d.type} {d.name}")]
    report_all = "gaze" not in _roles(readers) and not suggestive
    result.problems += map(advice.unknown_stream, unknown if report_all else suggestive)
    groups, by_host = _group(readers, bool(recording or settings.subject), result)
    unnamed_with_gaze = sum("gaze" in _roles(group) for group in by_host.values())
    for host, group in by_host.items():
        is_only_one = unnamed_with_gaze == 1 and "gaze" in _roles(group)
        subject = _as_id(
            host if not recording else recording if is_only_one else f"{recording}-{host}"
        )
        while subject in groups:
            subject = f"{subject[: MAX_ID_LENGTH - 8]}-{len(groups)}+"
        groups[subject] = group
    subjects = [subject for subject, group in groups.items() if "gaze" in _roles(group)] or [
        *groups
    ]
    if settings.subject and settings.subject not in groups:
        if len(subjects) == 1:
            groups[settings.subject] = groups.pop(subjects[0])
        elif subjects:
            result.problems.append(
                f"the subject {settings.subject!r} is not applied, because there are several "
                f"headsets ({', '.join(sorted(subjects))}); give each a subject under [[streams]]"
            )
    if len(groups) > MAX_SUBJECTS:
        result.problems.append(f"there are {len(groups)} subjects; the limit is {MAX_SUBJECTS}")
    for subject in sorted(groups)[:MAX_SUBJECTS]:
        chosen = _choose_streams(subject, groups[subject], None if recording else sending, result)
        result.headsets.append(chosen)
    return result
