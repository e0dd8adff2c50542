"""What the built-in model has learnt, as a model file holds it."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from gazecue.engine.errors import InputError
from gazecue.engine.model.features import (
    FEATURE_PREFIX,
    OBJECT_PREFIX,
    PAPER_RANGES,
    START,
    TERMS,
)

FORMAT: Literal["gazecue-model"] = "gazecue-model"
VERSION = 2

# Bounded, so that no file can make a score overflow.
Bounded = Annotated[float, Meta(ge=-1e30, le=1e30)]
Count = Annotated[int, Meta(ge=0, le=2**48)]
# Two ids, how often the second was looked at right after the first, and how often one look later.
Move = tuple[str, str, Count, Count]
# For each kind of cue: its estimated strength times the precision of that, and the precision.
CueEvidence = dict[str, tuple[Bounded, Annotated[float, Meta(ge=0, le=1e30)]]]


class Layer(msgspec.Struct, forbid_unknown_fields=True):
    """Weights, the optimizer's sums of squared gradients, and moves. The last taught come last."""

    weights: dict[str, Bounded] = {}  # log-odds for one unit; for a feature, over its whole range
    evidence: dict[str, Annotated[float, Meta(ge=0, le=1e30)]] = {}
    moves: list[Move] = []
    cues: CueEvidence = {}


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0


class Stored(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """A whole model: the shared layer, and a personal one for each subject."""

    format: Literal["gazecue-model"] = FORMAT
    version: int = VERSION
    learns: bool  # false freezes the model wherever it is loaded
    # From first hits alone, only the terms of version 1 learn.
    learns_from: Literal["looks", "first_hits"] = "looks"
    # The setting that it learnt under. None before it has learnt, and in version 1.
    eccentricity_from: Literal["gaze", "head"] | None = None
    trials: Annotated[int, Meta(ge=0)]  # how many it was taught or fitted on
    looks: Annotated[int, Meta(ge=0)] = 0  # how many moves
    ranges: dict[str, tuple[Bounded, Bounded]]  # seen of eccentricity, size, depth and features
    shared: Layer
    subjects: dict[str, Layer] = {}

    def __post_init__(self) -> None:
        for name, (low, high) in self.ranges.items():
            if low > high:
                raise ValueError(f"the range of {name!r} ends before it starts")
        # A misspelt term would count as zero, and give wrong odds with no sign of it.
        for layer in self.shared, *self.subjects.values():
            for name in layer.weights:
                if not name.startswith((OBJECT_PREFIX, FEATURE_PREFIX)) and name not in TERMS:
                    known = ", ".join([*TERMS, f"{OBJECT_PREFIX}ID", f"{FEATURE_PREFIX}NAME"])
                    raise ValueError(f"no term is called {name[:80]!r}; the terms are {known}")


def default_start() -> Stored:
    """The model that learns, before its first trial."""
    return Stored(learns=True, trials=0, ranges=dict(PAPER_RANGES), shared=Layer(dict(START)))


def decode(text: bytes | str) -> Stored:
    try:
        header = msgspec.json.decode(text, type=_Header)
        if header.format != FORMAT:
            raise InputError(f'not a gazecue model: it lacks "format": "{FORMAT}"')
        if not 1 <= header.version <= VERSION:
            raise InputError(
                f"a model of version {header.version}, and this gazecue reads 1 to {VERSION}"
            )
        stored = msgspec.json.decode(text, type=Stored)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InputError(f"not a gazecue model: {error}") from None
    if stored.version == 1:
        # It goes on learning as it did, so that it and its recordings give the odds that they gave.
        stored.version, stored.learns_from = VERSION, "first_hits"
    return stored
