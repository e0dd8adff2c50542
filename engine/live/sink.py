"""Where a running engine's events go: a socket, a log, or a program's own loop."""

import numpy as np
from numpy.typing import NDArray

from gazecue.engine.events import Event, Foveation


class Sink:
    """Takes events. Each kind of sink overrides what it needs."""

    handle: NDArray[np.uintp] | None = None  # of a socket on which a kernel may send its hints

    def publish(self, events: list[Event]) -> None:
        """Take events in order, on the event loop. The list may be empty."""

    def send_hint(self, hint: Foveation) -> None:
        """Take a hint, on the thread that received its gaze. The next hint reuses the object."""

    def wants(self, kind: str, subject: str) -> bool:
        """Whether it takes this subject's `foveation`, `attention` or `view`, which cost work."""
        return False

    def close(self) -> None:
        """No more events will come."""
