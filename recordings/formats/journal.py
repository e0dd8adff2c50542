"""What gazecue's own recordings hold beside their input, so that a replay repeats the live run."""

import msgspec

from gazecue.engine.headset import OwnMessage
from gazecue.engine.session.start import SessionStart
from gazecue.engine.settings import UserSettings

VERSION = 2
JOURNAL_TYPE = "gazecue.journal"


class Note(msgspec.Struct, tag_field="type"):
    """One entry of the journal."""


class Opening(Note, tag="opening"):
    """The first note: the versions and the settings that the file was made with."""

    version: int
    gazecue: str = ""
    settings: UserSettings = {}


class SessionBegan(Note, tag="arrived"):
    """A subject session began. The other notes refer to it by its number, `track`."""

    track: int
    arrival: SessionStart


class Inserted(Note, tag="inserted"):
    """A message of the engine's own. It goes before the app's that are due with it."""

    track: int
    due: float
    message: OwnMessage


class Timing(Note, tag="timing"):
    """How a stream's samples were taken, from the one at `index` until the next such note."""

    stream: int
    index: int
    track: int
    roles: list[str]
    offset_s: float  # added to each stamp
    due: float  # of this sample; a later one is due at its stamp or with the one before
    jumped: bool  # of this sample alone


class SessionEnded(Note, tag="left"):
    """A subject session ended."""

    track: int
    time: float


AnyNote = Opening | SessionBegan | Inserted | Timing | SessionEnded
