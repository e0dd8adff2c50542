"""Decides how long to keep the connections to a sender that can no longer be found.

A cut link raises nothing, and TCP resumes by itself with all that was sent meanwhile. A new inlet
would be quicker, since TCP may wait as long again as the cut lasted, but it would lose all that.
"""

import math
from collections.abc import Collection, Iterable

from gazecue.adapters.lsl.inlet import Inlet

LONGEST_CUT_S = 30.0
SHORTEST_CUT_S = 1.5  # discovery is by UDP, which Wi-Fi drops, so a recent sample counts more
RESUME_S = 3.0  # beyond TCP's own wait
_KEPT_S = LONGEST_CUT_S + 2 * RESUME_S


class Cuts:
    """Notes when each open stream was last missing from LSL's list."""

    def __init__(self) -> None:
        self._missed_at: dict[Inlet, float] = {}

    def hopeless(
        self, inlets: Collection[Inlet], listed: Collection[str], now: float
    ) -> set[Inlet]:
        """The inlets whose connections will not resume."""
        self._missed_at = missed = {
            inlet: self._missed_at[inlet] if inlet.uid in listed else now
            for inlet in inlets
            if inlet.uid not in listed or self._missed_at.get(inlet, -math.inf) > now - _KEPT_S
        }
        found = {inlet for inlet in missed if self._is_overdue(inlet, inlets, now)}
        # A text stream may be silent for long, so it goes with the last of its computer's others.
        hosts = {_host(inlet) for inlet in found}
        hosts -= {_host(inlet) for inlet in missed.keys() - found if not _is_text(inlet)}
        return found | {inlet for inlet in missed if _is_text(inlet) and _host(inlet) in hosts}

    def is_cut(self, inlet: Inlet) -> bool:
        """Whether a stream that was sending has gone missing, and has not been heard since."""
        has_sent = inlet.heard_at > -math.inf and not _is_text(inlet)
        return has_sent and self._missed_at.get(inlet, -math.inf) > inlet.heard_at + SHORTEST_CUT_S

    def _is_overdue(self, inlet: Inlet, inlets: Iterable[Inlet], now: float) -> bool:
        if not inlet.description:
            return True
        near = [each for each in inlets if _host(each) == _host(inlet)]
        heard_at = max(_heard_at(each) for each in (near if _is_text(inlet) else [inlet]))
        cut_s = self._missed_at[inlet] - heard_at
        is_replaced = any(
            each.description
            and each.description.name == inlet.description.name
            and each.opened_at > heard_at
            for each in near
        )
        is_late = cut_s > LONGEST_CUT_S or now > heard_at + 2 * cut_s + RESUME_S
        return cut_s > SHORTEST_CUT_S and (is_replaced or is_late)


def _heard_at(inlet: Inlet) -> float:
    return max(inlet.heard_at, inlet.opened_at)


def _host(inlet: Inlet) -> str | None:
    return inlet.description.hostname if inlet.description else None


def _is_text(inlet: Inlet) -> bool:
    return bool(inlet.description and inlet.description.is_text)
