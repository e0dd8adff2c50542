"""The events that answer an app's guides and triggers."""

from typing import Literal

from msgspec import Struct, field

from gazecue.engine.cues.messages import Action, Condition, Cover
from gazecue.engine.events import Event
from gazecue.engine.fields import Direction, Position

State = Literal["on", "done", "failed", "cancelled"]
Level = Literal["none", "subtle", "overt"]
Turn = Literal["left", "right", "up", "down"]
Reason = Literal[
    # Why a cue that is on shows less than it might:
    "likely",
    "saccade",
    "near",
    "cooldown",
    "flash_budget",
    "out_of_view",
    "hidden",
    "withheld",
    # It shows all that it may, and that is not enough:
    "out_of_reach",
    # Why it ended (tracking_lost is both):
    "tracking_lost",
    "looked",
    "timeout",
    "removed",
    "unknown_object",
    "cancelled",
    "replaced",
    "subject_left",
]


class Strength(Struct, frozen=True):
    """What one unit of a cue adds to its object's log-odds, and how uncertain that is."""

    action: Action
    log_odds: float
    sd: float


class Cue(Event, tag="cue", kw_only=True):
    """All that the app should show for one guide, in place of what it was told before.

    It comes ten times a second, and at once when a saccade or an outcome changes it.
    """

    id: str
    object: str
    #: After `on` comes exactly one of the others. `done` repeats `position` and `scale`: keep them
    #: until the object is out of view.
    state: State
    ttl_s: float  #: Stop showing it unless it is renewed within this long.
    level: Level = "none"
    actions: list[Action] = field(default_factory=list)  #: Those that ask for something now.
    scale: float = 1.0  #: Times the object's own size; never compounded.
    position: Position | None = None  #: Where to put it, in the world; null for its own place.
    local_position: Position | None = None  #: The same in its parent's frame.
    highlight: float = 0.0  #: A steady strength, from 0 to 1.
    turn: Turn | None = None
    direction: Direction | None = None  #: With `turn`: to the object, relative to the head.
    probability: float | None = None  #: Of the next look, with no cue.
    expected_probability: float | None = None  #: With the cue.
    #: Why it shows less than it might, or why it ended. `out_of_reach`: all that it may show is too
    #: little.
    reason: Reason | None = None
    elapsed_s: float = 0.0
    reached: Level = "none"  #: The strongest level so far.
    withhold: float = 0.0
    withheld: bool = False
    planned: list[Action] = field(default_factory=list)  #: Its first cue, shown or withheld.
    drew_next_look: bool | None = None  #: After that cue; null until gaze has moved to an object.
    strengths: list[Strength] = field(default_factory=list)  #: Given at its end.


class Triggered(Event, tag="trigger", kw_only=True):
    """A trigger's condition has come to hold."""

    id: str
    object: str
    when: Condition
    ttl_s: float  #: Act within this long, or not at all.
    count: int = 1  #: How often it has fired.
    duration_s: float | None = None  #: For dwell and unseen.
    probability: float | None = None  #: For reveal.
    cover: Cover | None = None  #: For unnoticed.
    trial: str | None = None  #: For first.
