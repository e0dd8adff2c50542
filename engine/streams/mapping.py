"""How a stream's channels become gaze and head samples: a `[[streams]]` table.

A channel is a label, in which letter case, spaces and underscores do not count, or an index from 0.
A condition on one is a number, true or false, a range such as { min = 0.5, max = 1 }, "" for an
empty cell or NaN, or in a log a word.
"""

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
    """The channels that give an eye's or a head's orientation, and when they hold no data.

    Exactly one key gives the orientation. An eye looks along its forward axis.
    """

    direction: Channels | None = None  # a unit vector; a head so given has no roll
    quaternion: Channels | None = None  # of three, w is taken to be positive
    quaternion_order: Literal["xyzw", "wxyz"] = "xyzw"
    angles: Channels | None = None  # pitch, yaw and perhaps roll, signed as in `axes`' engine
    angle_unit: Literal["deg", "rad"] = "deg"
    # Of pitch, yaw and roll: [-1, 1, 1] reverses pitch.
    angle_signs: tuple[Literal[1, -1], Literal[1, -1], Literal[1, -1]] = (1, 1, 1)
    angle_order: tuple[Angle, Angle, Angle] = ("roll", "pitch", "yaw")  # the first is applied first
    # Three or four rows of four. One that mirrors is a camera's: its third column points backwards.
    matrix: Channels | None = None
    valid_if: Values = {}  # data only where each channel meets its condition
    no_data_if: tuple[Values, ...] = ()  # no data where all of any one table holds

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
    viewport: Channels | None = None  # 2D, on a plane; lens distortion is not modelled
    viewport_x: tuple[float, float] = (0.0, 1.0)  # the values at the left and right edges
    viewport_y: tuple[float, float] = (0.0, 1.0)  # bottom and top, such as [1200, 0] for pixels
    field_of_view_deg: tuple[FieldOfViewDeg, FieldOfViewDeg] | None = None  # of the viewport
    origin: Channels | None = None  # without it, the ray starts at the head
    confidence: Channel | None = None
    min_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.0  # below it, a sample is no data

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.viewport is not None and self.field_of_view_deg is None:
            raise ValueError("a 2D viewport needs field_of_view_deg = [width, height]")
        if len(set(self.viewport_x)) < 2 or len(set(self.viewport_y)) < 2:
            raise ValueError("the two edges of a viewport must differ")


class HeadMapping(Pointing, frozen=True):
    """The channels of the head's pose."""

    position: Channels | None = None  # without it, the head stays at the origin
    axes: AxesChoice | None = None  # where the head's differ from the eyes' in one stream or log
    length_unit: LengthUnit | None = None
    tilt_deg: Annotated[float, Meta(ge=-180, le=180)] = 0.0  # of the eyes' frame, below this one


class TrialMapping(Table, frozen=True):
    """The columns that give trials: beside the gaze, or in a table with a row for each.

    Beside the gaze, each run of rows with one name is a trial. Where the clock starts anew with
    each trial or file, each follows the last after a second.
    """

    name: Channel | None = None  # without it, each row of a table or each file is one trial
    end: Channel | None = None  # only in a table, whose `time` is the start
    condition: Channel | tuple[Channel, ...] | None = None  # several are joined with "/"
    attributes: tuple[Channel, ...] | None = None  # a table's other columns, by default
    # A pattern for the labels of columns that name each trial's logs. Give the table, not the logs.
    files: str | None = None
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
    labels: tuple[str, ...] | None = None  # that must be among the stream's

    profile: str | None = None  # a shipped mapping's own name; in a user's, the one to start from
    use: Literal["scene", "nothing"] | None = None  # "scene" takes a string stream of any type
    subject: Id | None = None
    priority: int | None = None  # the higher of two fills a role: 1 if you map channels, else 0
    fallback_names: tuple[str, ...] | None = None  # streams so named lose to others, the last most
    empty_if_2d: bool | None = None  # the device leaves the mapped channels empty in its 2D mode
    caveat: str | None = None  # told to the user whenever the mapping is used

    axes: AxesChoice | None = None  # unity by default; openxr is also OpenVR's and Godot's
    length_unit: LengthUnit | None = None  # cm for unreal, mm for sranipal and pupil, otherwise m
    frame: Literal["head", "world"] | None = None
    # Any value, even 0, turns the search for it off. `[gaze] eye_delay_s` wins over it.
    eye_delay_s: Annotated[float, Meta(ge=0, le=0.2)] | None = None
    gaze_source: GazeSource | None = None  # "head" or "mouse", if that stands for gaze
    gaze: EyeMapping | None = None
    left: EyeMapping | None = None
    right: EyeMapping | None = None
    head: HeadMapping | None = None
    # Further values to carry on each gaze row, by the names that they take there. A `pupil_mm`
    # of 0 or less, and an `openness` below 0, are no data.
    channels: Annotated[dict[Id, Extra], Meta(max_length=MAX_EXTRA_CHANNELS)] | None = None
    check: bool | None = None  # false takes the reading as it is, however implausible

    # Only for files: added to every stamp of a stream whose clock has another epoch.
    clock_shift_s: Annotated[float, Meta(ge=-1e11, le=1e11)] | None = None
    # Only for logs. Whole nanoseconds and ticks (.NET's 100 ns) count from the first row of gaze.
    time: Channel | None = None
    time_unit: Literal["s", "ms", "us", "ns", "ticks", "clock"] | None = None
    subject_column: Channel | None = None
    rows: Values | None = None  # only rows that meet all of these are read; others are no loss
    object: Channel | None = None  # what the app's own ray hit
    trials: TrialMapping | None = None
    join: bool | None = None  # logs whose names differ only in their last number are one recording
    # The table of Castellana et al. beside the log gives the subject, trials and spheres A and B.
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
