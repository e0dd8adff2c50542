"""Notices when a headset's app goes, comes back or starts again, and remembers who wears it."""

import math
from collections.abc import Callable

import msgspec

from gazecue.engine.events import Fault
from gazecue.engine.fields import AxesName, Role
from gazecue.engine.gaze.markers import Markers
from gazecue.engine.geometry.axes import INTO_ENGINE
from gazecue.engine.headset import AppGone, AppRestarted, Calibration, Recalled, SubjectUnknown
from gazecue.engine.live.sequencer import Sequencer
from gazecue.engine.messages import Attributes
from gazecue.engine.streams.input_stream import InputStream

CLOSING_S = 1.5  # an app's streams close within this of each other
HANDOVER_S = 5.0  # and its next run's replace them within this
REMINDER_S = 60.0


class LastSubject(msgspec.Struct, frozen=True):
    """Who wore a headset, and their calibration."""

    scene_uid: str  # which lasts as long as that run of the app
    id: str | None
    attributes: Attributes = {}
    calibration: Calibration = Calibration()
    app_names: bool = True  # its subjects


class SubjectMemory:
    """Each headset's last subject, by its id. It outlasts a live headset that has been absent."""

    def __init__(self) -> None:
        self._known: dict[str, LastSubject] = {}

    def get(self, headset: str, scene_uid: str) -> LastSubject | None:
        return self._known.get(headset)

    def put(self, headset: str, subject: LastSubject) -> None:
        self._known[headset] = subject


class AppRuns:
    """Follows one headset's scene streams, and tells its sequencer what each change means."""

    def __init__(
        self,
        headset_id: str,
        streams: dict[Role, InputStream],
        sequencer: Sequencer,
        memory: SubjectMemory,
        now: Callable[[], float],
    ) -> None:
        self.markers = Markers(may_correct=False)  # the present subject's, to be remembered
        self.axes: AxesName = "unity"
        self._id, self._streams, self._sequencer = headset_id, streams, sequencer
        self._memory, self._now = memory, now
        self._scene: InputStream | None = None  # while it lives
        self._uid: str | None = None
        self._replaced: dict[Role, tuple[InputStream, float]] = {}  # and when
        self._gone_at: float | None = None  # until it is back, or its subject is in doubt
        self._went = -math.inf  # when that was noticed
        self._gaze_since = math.inf  # when the first gaze arrived after it went
        self._run_began = -math.inf  # when the last run's subject stopped counting
        self._last: LastSubject | None = None
        self._remind_at = -math.inf

    def note_stream(
        self, stream: InputStream, before: InputStream | None, is_seamless: bool
    ) -> None:
        """A stream has been taken up, maybe in place of another."""
        uid = stream.description.uid
        if before and before.may_be_replaced and stream.role != "gaze":
            # What the old run went on sending must not stand in the new one's way.
            before.end_by(math.nextafter(max(self._sequencer.until, _made_at(stream)), math.inf))
        if before and before.description.uid != uid and stream.role != "scene":
            self._replaced[stream.role] = before, self._now()
        self.check()
        if stream.role == "scene":
            self._note_scene(uid, is_seamless)
        # The old run may have talked on after the new one's first samples, which are never its own.
        for role in stream.role, *self._replaced_since(self._now() - HANDOVER_S):
            if current := self._streams.get(role):
                current.run_began = self._run_began

    def _note_scene(self, uid: str, is_seamless: bool) -> None:
        if self._uid not in (None, uid):
            self._doubt()
            self._sequencer.insert(AppRestarted(), -math.inf)
        elif last := self._memory.get(self._id, uid):
            is_same_run, calibration = last.scene_uid == uid, last.calibration
            if last.app_names:
                recalled = Recalled(last.id, last.attributes, is_seamless)
                self._sequencer.insert(recalled if is_same_run else Recalled(None))
            if not is_seamless:  # the marker may have ended unheard
                calibration = Calibration(calibration.correction)
            if is_same_run and self._uid is None and calibration != Calibration():
                self._sequencer.insert(calibration)
        self._uid, self._gone_at = uid, None

    def check(self) -> None:
        """Act on streams that have gone, and keep the memory up to date."""
        scene, gaze = self._streams.get("scene"), self._streams.get("gaze")
        alive = scene if scene and not scene.gone else None
        if self._scene and alive is not self._scene:
            ended = self._ended_at()
            self._gone_at = self._taken_over_at(alive) if ended is None else ended
            self._gaze_since, self._went = math.inf, self._now()
            self._sequencer.insert(AppGone(), self._gone_at)
        self._scene = alive
        if not alive and gaze and gaze.latest and self._gone_at is not None:
            # Gaze that goes on without the app may be the next person's.
            if gaze.latest.arrived > self._went:
                self._gaze_since = min(self._gaze_since, gaze.latest.arrived)
            if self._has_new_gaze() or gaze.latest.arrived > self._gaze_since + CLOSING_S:
                self._doubt()
        if alive:
            self.remember()

    def remember(self) -> None:
        subject = self._sequencer.subject
        marker, app_names = self.markers.open, subject.source != "streams"
        calibration = Calibration(
            self.markers.correction, marker and INTO_ENGINE[self.axes].inverse().convert(marker)
        )
        is_worth_it = app_names or self._last or calibration != Calibration()
        if not is_worth_it or self._uid is None or self._sequencer.has_own_messages:
            return
        if subject.is_unnamed:
            last = LastSubject(self._uid, None)
        else:
            last = LastSubject(self._uid, subject.id, subject.attributes, calibration, app_names)
        if last != self._last or self._now() > self._remind_at:
            self._memory.put(self._id, last)
            self._last, self._remind_at = last, self._now() + REMINDER_S

    def faults(self) -> list[Fault]:
        source = self._sequencer.subject.source
        if source == "unknown":
            text = (
                "The app has not said who wears this headset now; gaze is kept for whom it names."
            )
            return [Fault("unnamed", "warning", text)]
        if source == "refused":
            text = "The app's `subject` message was refused, so this gaze is kept under no name"
            return [Fault("unnamed", "error", f"{text}; note who it is, and correct the message.")]
        return []

    def _doubt(self) -> None:
        if self._gone_at is not None:
            ended = self._ended_at()
            self._sequencer.insert(SubjectUnknown(), self._gone_at if ended is None else ended)
            self._gone_at, self._run_began = None, self._sequencer.after_all_messages()

    def _replaced_since(self, time: float) -> dict[Role, InputStream]:
        return {role: each for role, (each, at) in self._replaced.items() if at > time}

    def _taken_over_at(self, successor: InputStream | None) -> float:
        """The present or, if the app's next run is there already, when that began a moment ago."""
        present = self._sequencer.until
        if not successor:
            return present
        made = _made_at(successor)
        return made if present - HANDOVER_S < made < present else present

    def _has_new_gaze(self) -> bool:
        return "gaze" in self._replaced_since(self._went)

    def _ended_at(self) -> float | None:
        """The time of the last sample of the gaze and head streams that ended with the app."""
        since = (self._now() if self._scene else self._went) - HANDOVER_S
        ended = {role: each for role, each in self._streams.items() if each.gone}
        ended |= self._replaced_since(since)
        lasts = [each.latest for role, each in ended.items() if role != "scene" and each.latest]
        if "gaze" not in ended or not lasts:
            return None
        return max(sample.stamp + sample.offset_s for sample in lasts)


def _made_at(stream: InputStream) -> float:
    return stream.description.created_at + stream.clock.sender.measured_s
