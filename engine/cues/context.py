"""What one subject's guides and triggers share."""

import math
from collections.abc import Callable

from gazecue.engine.cues.contest import Contests
from gazecue.engine.cues.settings import CueSettings
from gazecue.engine.cues.shown import ShownCues
from gazecue.engine.cues.strengths import Strengths
from gazecue.engine.events import Event
from gazecue.engine.model.cue_strengths import CueStrengths
from gazecue.engine.model.subject import SubjectModel
from gazecue.engine.state import SubjectState

POLL_S = 0.1
# A little over a second, because events reach a display with uneven delays.
_FLASH_WINDOW_S = 1.05


class CueContext:
    """The settings, model and subject's state, with the flash budget and objects' cooldowns.

    `note_cued` is told of an object that is cued, or may be, and until when. With no `shown`,
    the cues that are planned count as shown.
    """

    not_rewound = ("app", "shown", "_flashes")  # no rerun takes a flash back

    def __init__(
        self,
        settings: CueSettings,
        model: SubjectModel,
        contests: Contests,
        state: SubjectState,
        emit: Callable[[Event], None],
        note_cued: Callable[[str, float], None],
        shown: ShownCues | None,
    ) -> None:
        self.settings, self.model, self.state, self.emit = settings, model, state, emit
        self.contests, self.note_cued = contests, note_cued
        self.shown = shown if shown and shown.are_known else None
        self.app = shown.app if shown else None
        self.is_guessing = bool(shown and not shown.are_known)  # what the subject was shown
        evidence = model.built_in.cues if model.built_in else CueStrengths({}, {})
        self.strengths = Strengths(settings, evidence)
        self.lifts: dict[str, float] = {}  # the log-odds that running guides add, by object
        self._flashes: list[tuple[float, str]] = []  # the latest, in order, with their guides
        self._cooldown_ends: dict[str, float] = {}

    def spend_flash(self, id: str) -> bool:
        """Spend one flash for a guide from the budget of all cues, if there is one left."""
        now, flashes, most = self.state.time, self._flashes, self.settings.flashes_per_s
        if (now, id) in flashes:  # a rerun has planned it again
            return True
        if len(flashes) == most and now - flashes[0][0] < _FLASH_WINDOW_S:
            return False
        flashes[:] = sorted([*flashes, (now, id)])[-most:]
        return True

    def start_cooldown(self, id: str) -> None:
        now = self.state.time
        self._cooldown_ends = {other: at for other, at in self._cooldown_ends.items() if at > now}
        self._cooldown_ends[id] = now + self.settings.cooldown_s

    def in_cooldown(self, id: str) -> bool:
        return self.state.time < self._cooldown_ends.get(id, -math.inf)
