"""What is known about a headset, and the messages by which the engine itself reports changes."""

import msgspec

from gazecue.engine.fields import IDENTITY, AxesName, GazeSource, Quaternion
from gazecue.engine.messages import Attributes, MarkerStart, Message, Remove


class Headset(msgspec.Struct, frozen=True):
    """A headset, as its streams describe it."""

    subject: str  # who wears it
    axes: AxesName = "unity"  # of its scene stream, and so of the vectors in its events
    eye_delay_s: float | None = None  # from its mapping; the settings override it
    has_head: bool = True
    simulated: bool = False
    extra_channels: tuple[str, ...] = ()  # the names of a gaze row's `extra` values, in order
    logged_objects: tuple[str, ...] = ()  # those that a log names with each sample, without shapes
    gaze_source: GazeSource = "eyes"


class HeadsetUpdate(Message, tag="refit", frozen=True):
    """A stream came late, and more is now known about the headset."""

    headset: Headset


class AppGone(Message, tag="abandon", frozen=True):
    """The app has gone, and so will never end its open trial or marker."""


class AppRestarted(Message, tag="restarted", frozen=True):
    """The app has started again, so its next object begins a new scene."""


class SubjectUnknown(Message, tag="wearer_unknown", frozen=True):
    """The app's run is over, so whoever it named may have left."""


class Recalled(Message, tag="recalled", frozen=True):
    """This headset's app has named subjects before: this one, if it is still the same run."""

    id: str | None
    attributes: Attributes = msgspec.field(default_factory=dict)
    is_certain: bool = False  # nothing that the app said since was missed


class Calibration(Message, tag="calibration", frozen=True):
    """What the subject's last session had found, and any marker that it left open."""

    correction: Quaternion = IDENTITY
    marker: MarkerStart | None = None


class NextSubject(Message, tag="next_wearer", frozen=True):
    """A new subject session begins. With `same_file`, the last had no gaze and was nobody's."""

    id: str
    attributes: Attributes = msgspec.field(default_factory=dict)
    same_file: bool = False


class Named(Message, tag="named", frozen=True):
    """The present subject session has been this person's from its start."""

    id: str
    attributes: Attributes = msgspec.field(default_factory=dict)


class Repeated(Message, tag="repeated", frozen=True):
    """Stands in for a repeated `subject` message, or an update that a flood has superseded."""


class TooLate(Message, tag="too_late", frozen=True):
    """The app was told wrongly about the open trial, and any that starts by `until`."""

    until: float
    is_wrong: bool = False  # and the session itself could not be put right


OwnMessage = (
    HeadsetUpdate
    | AppGone
    | AppRestarted
    | SubjectUnknown
    | Recalled
    | Calibration
    | NextSubject
    | Named
    | TooLate
    | Remove  # only version 1 inserted removals
)
