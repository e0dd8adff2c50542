"""The messages with which an app starts and ends guides and triggers."""

from typing import Annotated, Literal, get_args

from msgspec import Meta

from gazecue.engine.fields import Id, Length, NonNegative, Position, Positive, Probability
from gazecue.engine.limits import MAX_OBJECTS
from gazecue.engine.messages import Message

Action = Literal["grow", "move", "highlight", "turn"]
ACTIONS: tuple[Action, ...] = get_args(Action)
Actions = Annotated[tuple[Action, ...], Meta(min_length=1, max_length=4)]
Condition = Literal["first", "dwell", "unseen", "reveal", "unnoticed"]
Cover = Literal["out_of_view", "blink", "saccade"]
Rivals = Annotated[tuple[Id, ...], Meta(max_length=MAX_OBJECTS)]


class Guide(Message, tag="guide", frozen=True):
    """Asks to draw the next look to an object."""

    id: Id
    object: Id
    probability: Probability = 0.8  #: The wanted odds of that look.
    timeout_s: Positive = 5.0  #: When to give up.
    #: The ids of the objects to beat; by default all that compete and are in view.
    rivals: Rivals | None = None
    actions: Actions | None = None  #: What may be shown; by default as the settings say.
    max_scale: Annotated[float, Meta(ge=1, le=100)] = 2.0  #: The most that it may grow.
    #: The most that it may move, as the subject sees it.
    max_move_deg: Annotated[float, Meta(ge=0, le=180)] = 15.0
    max_move: Length | None = None  #: The same, as a length.
    move_towards: Position | None = None  #: A point. It then only slides along the line to there.
    max_highlight: Annotated[float, Meta(ge=0, le=1)] = 1.0
    #: When to become overt; by default after half of the timeout.
    overt_after_s: NonNegative | None = None
    withhold: Annotated[float, Meta(ge=0, le=1)] = 0.0  #: The chance that it shows nothing.
    #: Of that draw; by default the guide's time.
    seed: Annotated[int, Meta(ge=0, le=2**53)] | None = None


class Trigger(Message, tag="trigger", frozen=True):
    """Asks to be told when a condition comes to hold for an object."""

    id: Id
    object: Id
    when: Condition
    duration_s: NonNegative = 0.0  #: For dwell, unseen and reveal.
    cumulative: bool = False  #: For dwell: whether visits add up.
    probability: Probability = 0.6  #: For reveal.
    rivals: Rivals | None = None  #: For first and reveal.
    #: For unnoticed.
    during: Annotated[tuple[Cover, ...], Meta(min_length=1, max_length=3)] = (
        "out_of_view",
        "blink",
        "saccade",
    )
    repeat: bool = False  #: Whether it fires more than once.
    cooldown_s: NonNegative | None = None  #: Between firings; by default as the settings say.

    def __post_init__(self) -> None:
        if self.when in ("dwell", "unseen") and not self.duration_s:
            raise ValueError(f"a trigger on {self.when!r} needs a duration_s above zero")


class Cancel(Message, tag="cancel", frozen=True):
    """Ends the guide or trigger with this id."""

    id: Id
