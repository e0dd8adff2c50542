"""What a stream says about itself: the XML header that LSL and XDF share."""

import math
from dataclasses import dataclass, field
from xml.etree import ElementTree

from gazecue.engine.errors import InputError
from gazecue.engine.fields import GazeSource

LOG_FORMAT = "column"  # the channel format in the description of a log
_GAZE_SOURCES: dict[str, GazeSource] = {"head": "head", "mouse": "mouse"}


@dataclass(frozen=True)
class ChannelDescription:
    """One channel's label, and what its sender says that it measures."""

    label: str
    eye: str = ""  # these four are in lower case
    unit: str = ""
    coordinate_system: str = ""
    type: str = ""


@dataclass(frozen=True)
class StreamDescription:
    """A stream's name, format and channels, and whose samples it carries."""

    name: str
    type: str
    channel_count: int
    channel_format: str
    nominal_rate: float = 0.0
    source_id: str = ""
    hostname: str = ""
    uid: str = ""
    created_at: float = 0.0
    channels: tuple[ChannelDescription, ...] = ()
    subject: str | None = None
    axes: str | None = None
    simulated: bool = False
    gaze_source: GazeSource = "eyes"
    eye_delay_s: float = 0.0
    # For a log: the channels that its samples hold, in order. Where each eye has a row, they are
    # listed twice, and the second time is the right eye's row.
    held: tuple[int, ...] = ()
    xml: str = field(default="", repr=False, compare=False)

    @property
    def is_text(self) -> bool:
        return self.channel_format == "string"

    @property
    def is_log(self) -> bool:
        return self.channel_format == LOG_FORMAT

    @property
    def is_own(self) -> bool:
        """Whether gazecue wrote it as output, so that it is never an input."""
        is_markers = self.type == "Markers" and self.source_id.startswith("gazecue:")
        return is_markers or self.type.lower().startswith("gazecue.")

    @property
    def labels(self) -> list[str]:
        return [channel.label for channel in self.channels]

    @property
    def sender(self) -> tuple[str, str, str]:
        """What stays the same when its program is run again. Some draw a new source id."""
        return self.name, self.subject or "", self.hostname

    def summary(self) -> str:
        """The stream in a few words, for a message to the user."""
        facts = [f"type {self.type or 'none'}", f"{self.channel_count} x {self.channel_format}"]
        if self.hostname:
            facts.append(f"on {self.hostname}")
        if self.source_id:
            facts.append(f"source id {self.source_id}")
        return f"'{self.name}' ({', '.join(facts)})"


def _text(element: ElementTree.Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _number(element: ElementTree.Element, path: str) -> float:
    try:
        number = float(_text(element, path).replace(",", "."))  # old liblsl followed the locale
    except ValueError:
        return 0.0
    return number if math.isfinite(number) else 0.0


def _channel(element: ElementTree.Element) -> ChannelDescription:
    tags = "eye", "unit", "coordinate_system", "type"
    return ChannelDescription(_text(element, "label"), *(_text(element, t).lower() for t in tags))


def describe(xml: str) -> StreamDescription:
    """Parse a stream's XML header. What is missing takes its default."""
    try:
        info = ElementTree.fromstring(xml)
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"a stream's header is not XML ({error})") from None
    for element in info.iter():
        element.tag = element.tag.lower()
    count = int(_number(info, "channel_count"))
    return StreamDescription(
        name=_text(info, "name"),
        type=_text(info, "type"),
        channel_count=count,
        channel_format=_text(info, "channel_format").lower(),
        nominal_rate=_number(info, "nominal_srate") or _number(info, "desc/expected_srate"),
        source_id=_text(info, "source_id"),
        hostname=_text(info, "hostname"),
        uid=_text(info, "uid"),
        created_at=_number(info, "created_at"),
        channels=tuple(map(_channel, info.findall("desc/channels/channel")[:count])),
        subject=_text(info, "desc/subject/id") or None,
        axes=_text(info, "desc/axes").lower() or None,
        simulated=_text(info, "desc/simulated").lower() in ("true", "1"),
        gaze_source=_GAZE_SOURCES.get(_text(info, "desc/gaze_source").lower(), "eyes"),
        eye_delay_s=_number(info, "desc/eye_delay_s"),
        xml=xml,
    )
