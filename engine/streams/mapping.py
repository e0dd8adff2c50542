"""How a stream's channels become gaze and head samples: a `[[streams]]` table."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from gazecue.engine.fields import GazeSource, Id
from gazecue.engine.limits import MAX_EXTRA_CHANNELS
from gazecue.engine.streams.conditions import Condition

MAX_NO_DATA_TERMS = 24

Channel = int | str  # an index from 0, or a label
Channels = tuple[Channel, ...] | str  # one name stands for NAME.x or NAME_x, and so on
Values = dict[str, Condition]  # channels, each with what is asked of it
Extra = Channel | tuple[Channel, Channel]  # two stand for their mean
AxesChoice = Literal["unity", "openxr", "unreal", "sranipal", "pupil"] | tuple[str, str, str]
LengthUnit = Literal["m", "cm", "mm"]
Angle = Literal["pitch", "yaw", "roll"]
FieldOfViewDeg = Annotated[float, Meta(gt=0, lt=180)]

_FORMS = ("direction", "point", "viewport", "quaternion", "angles", "matrix")
CHANNEL_COUNTS = {
    "direction": (3,),
    "point": (3,),
    "viewport": (2,),
    "quaternion": (3, 4),
    "angles": (2, 3),
    "matrix": (16, 12),
    "origin": (3,),
    "position": (3,),
}


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A TOML table in which an unknown key is an error."""


class Pointing(Table, frozen=True):
    """The channels that give an eye's or a head's orientation, and when they hold no data."""

    direction: Channels | None = None  # a unit vector; a head so given has no roll
    quaternion: Channels | None = None  # of three, w is taken to be positive
    quaternion_order: Literal["xyzw", "wxyz"] = "xyzw"
    angles: Channels | None = None  # pitch, yaw and perhaps roll
    angle_unit: Literal["deg", "rad"] = "deg"
    angle_signs: tuple[Literal[1, -1], Literal[1, -1], Literal[1, -1]] = (1, 1, 1)
    angle_order: tuple[Angle, Angle, Angle] = ("roll", "pitch", "yaw")
    matrix: Channels | None = None  # three or four rows of four
    valid_if: Values = {}
    no_data_if: tuple[Values, ...] = ()

    def __post_init__(self) -> None:
        for key, counts in CHANNEL_COUNTS.items():
            channels = getattr(self, key, None)
            if isinstance(channels, tuple) and len(channels) not in counts:
                wanted = " or ".join(map(str, counts))
                raise ValueError(f"{key} takes {wanted} channels, not {len(channels)}")
        forms = [form for form in _FORMS if hasattr(self, form)]
        if sum(getattr(self, form) is not None for form in forms) != 1:
            raise ValueError(f"give exactly one of {', '.join(forms)}")
        if len(set(self.angle_order)) != 3:
            raise ValueError("angle_order must name pitch, yaw and roll once each")
        if len(self.valid_if) + sum(map(len, self.no_data_if)) > MAX_NO_DATA_TERMS:
            raise ValueError(f"valid_if and no_data_if take {MAX_NO_DATA_TERMS} channels in all")

    @property
    def form(self) -> str:
        """The key that gives the orientation, such as "quaternion"."""
        return next(form for form in _FORMS if getattr(self, form, None) is not None)


class EyeMapping(Pointing, frozen=True):
    """The channels of one eye, or of both combined."""

    point: Channels | None = None  # somewhere along the ray
    viewport: Channels | None = None
    viewport_x: tuple[float, float] = (0.0, 1.0)  # the values at the left and right edges
    viewport_y: tuple[float, float] = (0.0, 1.0)  # at the bottom and top edges
    field_of_view_deg: tuple[FieldOfViewDeg, FieldOfViewDeg] | None = None
    origin: Channels | None = None
    confidence: Channel | None = None
    min_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.viewport is not None and self.field_of_view_deg is None:
            raise ValueError("a 2D viewport needs field_of_view_deg = [width, height]")
        if len(set(self.viewport_x)) < 2 or len(set(self.viewport_y)) < 2:
            raise ValueError("the two edges of a viewport must differ")


class HeadMapping(Pointing, frozen=True):
    """The channels of the head's pose."""

    position: Channels | None = None
    axes: AxesChoice | None = None  # where the head's differ from the eyes' in one stream or log
    length_unit: LengthUnit | None = None
    tilt_deg: Annotated[float, Meta(ge=-180, le=180)] = 0.0  # of the eyes' frame, below this one


class TrialMapping(Table, frozen=True):
    """The columns that give trials: beside the gaze, or in a table with a row for each."""

    name: Channel | None = None  # without it, each row of a table or each file is one trial
    end: Channel | None = None  # only in a table, whose `time` is the start
    condition: Channel | tuple[Channel, ...] | None = None
    attributes: tuple[Channel, ...] | None = None  # a table's other columns, by default
    files: str | None = None  # a pattern for the labels of columns that name each trial's logs
    between: tuple[str, ...] = ()  # names that mean no trial, as an empty cell does

    def __post_init__(self) -> None:
        if self.files and self.end is None:
            raise ValueError("`files` belongs to a table of trials, which needs `end`")

    @property
    def conditions(self) -> tuple[Channel, ...]:
        if self.condition is None or isinstance(self.condition, tuple):
            return self.condition or ()
        return (self.condition,)


class StreamMapping(Table, frozen=True):
    """Selects streams or logs, and says how to read them.

    None leaves a setting as the profile, or the stream's own description, has it.
    """

    # Which streams or logs this is about. All that are given must hold; * and ? are wildcards.
    name: str | None = None
    type: str | None = None
    source_id: str | None = None
    hostname: str | None = None
    uid: str | None = None
    channel_count: int | None = None
    labels: tuple[str, ...] | None = None

    profile: str | None = None  # a shipped mapping's own name; in a user's, the one to start from
    use: Literal["scene", "nothing"] | None = None
    subject: Id | None = None
    priority: int | None = None  # decides between two streams for one role
    fallback_names: tuple[str, ...] | None = None  # streams so named lose to others, the last most
    empty_if_2d: bool | None = None  # the device leaves the mapped channels empty in its 2D mode
    caveat: str | None = None  # told to the user whenever the mapping is used

    axes: AxesChoice | None = None
    length_unit: LengthUnit | None = None
    frame: Literal["head", "world"] | None = None
    eye_delay_s: Annotated[float, Meta(ge=0, le=0.2)] | None = None
    gaze_source: GazeSource | None = None
    gaze: EyeMapping | None = None
    left: EyeMapping | None = None
    right: EyeMapping | None = None
    head: HeadMapping | None = None
    # Further values to carry on each gaze row, by the names that they take there.
    channels: Annotated[dict[Id, Extra], Meta(max_length=MAX_EXTRA_CHANNELS)] | None = None
    check: bool | None = None  # false takes the reading as it is, however implausible

    # Only for files: added to every stamp of a stream whose clock has another epoch.
    clock_shift_s: Annotated[float, Meta(ge=-1e11, le=1e11)] | None = None
    # Only for logs.
    time: Channel | None = None
    time_unit: Literal["s", "ms", "us", "ns", "ticks", "clock"] | None = None
    subject_column: Channel | None = None
    rows: Values | None = None  # only rows that meet all of these are read
    object: Channel | None = None  # what the app's own ray hit
    trials: TrialMapping | None = None
    join: bool | None = None  # the matching logs in one folder are parts of one recording
    trial_table: Literal["first-paper"] | None = None

    def __post_init__(self) -> None:
        for axes in (self.axes, self.head and self.head.axes):
            if isinstance(axes, tuple) and sorted(a.lstrip("+-").lower() for a in axes) != [*"xyz"]:
                raise ValueError(
                    'axes lists what points right, up and forward, as ["-x", "y", "z"]'
                )

    @property
    def eyes(self) -> tuple[EyeMapping | None, ...]:
        """The eyes' mappings, in the order of `samples.BOTH`, `LEFT` and `RIGHT`."""
        return self.gaze, self.left, self.right

    @property
    def head_axes(self) -> tuple[AxesChoice | None, LengthUnit | None]:
        """The head's axes and unit of length."""
        if self.head and self.head.axes:
            return self.head.axes, self.head.length_unit
        return self.axes, (self.head and self.head.length_unit) or self.length_unit

    @property
    def is_trial_table(self) -> bool:
        return self.trials is not None and self.trials.end is not None

    def over(self, base: "StreamMapping") -> "StreamMapping":
        """This mapping, with what it leaves open taken from `base`."""
        given = {key: v for key, v in msgspec.structs.asdict(self).items() if v is not None}
        return msgspec.structs.replace(base, **given)
