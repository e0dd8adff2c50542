"""The `[detector]` table of the settings file."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

from gazecue.engine.user_code import name_of, names_code

# Each is a module in this folder, with a `STATE` dtype and a `feed` kernel. A field of `STATE`
# that is named like a setting starts with that setting's value.
METHODS = ("adaptive", "ivt", "idt")


class DetectorSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Chooses the detector. The adaptive one takes its thresholds from the signal, not here."""

    method: str = "adaptive"  #: "adaptive", "ivt", "idt", or your own as "module:Class".
    #: I-VT: a saccade's least speed. The default is that of Tobii's filter (Olsen 2012).
    speed_deg_s: Annotated[float, Meta(gt=0, le=1000)] = 30.0
    #: I-DT: a fixation's greatest width plus height, as in Salvucci and Goldberg 2000.
    dispersion_deg: Annotated[float, Meta(gt=0, le=20)] = 1.0
    #: The shortest fixation, from its first stamp to its last.
    min_duration_s: Annotated[float, Meta(gt=0, le=1)] = 0.1
    min_samples: Annotated[int, Meta(ge=2, le=1000)] = 2  #: The fewest samples in a fixation.

    def __post_init__(self) -> None:
        if self.method not in METHODS and not names_code(self.method):
            allowed = ", ".join(METHODS)
            raise ValueError(
                f'no method is called {self.method!r:.80}; allowed: {allowed}, or "module:Class"'
            )

    def using(self, detector: object) -> "DetectorSettings":
        """These settings with the user's detector, which need not be importable by its name."""
        values = msgspec.structs.asdict(self)
        values.update(method=name_of(detector), given=detector)
        return _SettingsWithDetector(**values)


class _SettingsWithDetector(DetectorSettings, frozen=True):
    given: Any = None
