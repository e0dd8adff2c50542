"""A recording's trials, each with the samples, scene and eye movements needed to play it."""

import dataclasses
import functools
import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from gazecue.engine.cues.messages import Cancel, Guide, Trigger
from gazecue.engine.events import Event, MarkerResult, Movement, SubjectEnd, TrialResult
from gazecue.engine.fields import IDENTITY
from gazecue.engine.gaze.markers import shift_deg
from gazecue.engine.gaze.usable import in_session
from gazecue.engine.geometry.objects import SceneMessage
from gazecue.engine.geometry.scene import Scene
from gazecue.engine.headset import Calibration
from gazecue.engine.limits import MAX_OBJECTS
from gazecue.engine.messages import RIG, MarkerStart, Rig, SceneObject
from gazecue.engine.model.group import GroupModel
from gazecue.engine.samples import RAY, Rows, SubjectSamples
from gazecue.engine.session.outputs import Outputs
from gazecue.engine.settings import UserSettings
from gazecue.recordings.formats.stored import StoredNumbers
from gazecue.recordings.load import load_recording
from gazecue.recordings.playback.packed_history import PackedHistory
from gazecue.recordings.playback.player import play
from gazecue.recordings.reading.recording import RecordedHeadset, Recording

LEAD_IN_S = 0.3  # shows where gaze was as the trial began
_CUE_MESSAGES = (Guide, Trigger, Cancel)


class PlayableScene(PackedHistory):
    """A subject session's scene, which is built again only when the playhead passes a change."""

    def __init__(self) -> None:
        super().__init__()
        self._changes = array("d")
        self._shown: tuple[int, Scene] | None = None

    def record(self, due: float, message: SceneMessage) -> None:
        if isinstance(message, SceneObject):
            if self.present.get(message.id) == message:
                return
            if message.id not in self.present and len(self.present) >= MAX_OBJECTS:
                return  # as the engine refused it
        self._changes.append(due)
        super().record(due, message)

    def scene_at(self, due: float = math.inf) -> Scene:
        passed = bisect_right(self._changes, due)
        if not self._shown or self._shown[0] != passed:
            self._shown = passed, super().scene_at(due)
        return self._shown[1]

    def rig_at(self, due: float) -> Rig | None:
        rig = self._message((Rig, RIG), due)
        return rig if isinstance(rig, Rig) else None


@functools.cache
def _ray_store() -> StoredNumbers:
    """The bytes of all recordings' rays, in one file, since a study may have hundreds."""
    return StoredNumbers(np.uint8, RAY.itemsize)


@functools.lru_cache(maxsize=4)
def _stored_rays(start: int, end: int) -> Rows:
    return _ray_store()[start:end].reshape(-1).view(RAY)


@dataclass
class TrialClip:
    """All that is needed to play one trial, with the calibration either on or off."""

    result: TrialResult
    ray_places: tuple[int, int]  # from and until, in the store
    movements: list[Movement]
    scene: PlayableScene
    correction_deg: float | None  # the last that was applied before the trial's end

    @property
    def rays(self) -> Rows:
        return _stored_rays(*self.ray_places)

    @property
    def start(self) -> float:
        return self.result.start - LEAD_IN_S

    @property
    def end(self) -> float:
        return self.result.time


@dataclass
class PlayableRecording:
    """A recording as the review screen plays it: a clip for each trial."""

    path: Path
    clips: list[TrialClip]  # with the calibration as the settings have it, and so as `analyze` does
    user_settings: UserSettings
    has_calibration: bool  # whether there are markers to calibrate by
    calibrated: bool  # the setting that `clips` have
    simulated: bool
    field_of_view_deg: tuple[float, float]
    notes: list[str] = field(default_factory=list)

    @property
    def results(self) -> list[TrialResult]:
        return [clip.result for clip in self.clips]

    @functools.cached_property
    def switched_clips(self) -> list[TrialClip] | None:
        """With the calibration switched, if there is one. The recording is played again for it."""
        if not self.has_calibration:
            return None
        recording = load_recording(self.path, self.user_settings)
        gaze = replace(recording.settings.gaze, calibration=not self.calibrated)
        recording.settings = replace(recording.settings, gaze=gaze)
        return _clips(recording)


def load_playable(path: Path, user_settings: UserSettings | None = None) -> PlayableRecording:
    recording = load_recording(path, user_settings)
    gaze = recording.settings.gaze
    has_calibration = any(
        (isinstance(message, MarkerStart) and message.purpose == "calibrate")
        or (isinstance(message, Calibration) and message.correction != IDENTITY)
        for recorded in recording.headsets
        for _, message in recorded.outline.scene
    )
    return PlayableRecording(
        path,
        _clips(recording),
        user_settings or {},
        has_calibration,
        gaze.calibration,
        any(recorded.headset.simulated for recorded in recording.headsets),
        gaze.field_of_view_deg,
        recording.notes,
    )


def _clips(recording: Recording) -> list[TrialClip]:
    clips = [clip for each in recording.headsets for clip in _headset_clips(recording, each)]
    return sorted(clips, key=attrgetter("end"))


class _Session:
    """Gathers one subject session's rays, scene and events, and cuts them into clips."""

    def __init__(self) -> None:
        self._first_ray, self._dues = len(_ray_store()), array("d")
        self._scene = PlayableScene()
        self._recalled_deg: float | None = None
        self.events: list[Event] = []

    def take(self, samples: SubjectSamples) -> None:
        rays = np.ascontiguousarray(samples.rays)
        _ray_store().extend(rays.view(np.uint8).reshape(-1, RAY.itemsize))
        self._dues.frombytes(rays["due"].tobytes())
        for due, message in samples.scene:
            if isinstance(message, SceneMessage):
                self._scene.record(due, message)
            elif isinstance(message, Calibration):
                self._recalled_deg = shift_deg(message.correction) or None

    def clips(self) -> Iterator[TrialClip]:
        movements = [event for event in self.events if isinstance(event, Movement)]
        starts = np.array([movement.start for movement in movements])
        ends = np.array([movement.end for movement in movements])
        qualities = [event.quality for event in self.events if isinstance(event, SubjectEnd)]
        correction_deg = self._recalled_deg
        for event in self.events:
            if isinstance(event, MarkerResult) and event.applied:
                correction_deg = event.error_deg
            elif isinstance(event, TrialResult):
                start = event.start - LEAD_IN_S
                first, end = bisect_left(self._dues, start), bisect_right(self._dues, event.time)
                places = self._first_ray + first, self._first_ray + end
                during = np.flatnonzero((ends >= start) & (starts <= event.time))
                own = [movements[at] for at in during]
                result = in_session(event, qualities[-1])
                yield TrialClip(result, places, own, self._scene, correction_deg)


def _headset_clips(recording: Recording, recorded: RecordedHeadset) -> list[TrialClip]:
    """Run one headset through the engine, and cut each of its subject sessions into clips."""
    sessions, ended = [_Session()], 0

    def collect(samples: SubjectSamples) -> None:
        sessions[-1].take(samples)
        if samples.last:
            sessions.append(_Session())

    # No first hit depends on guides or the model, and the published one has nothing to learn.
    scene = [each for each in recorded.outline.scene if type(each.message) not in _CUE_MESSAGES]
    outline = dataclasses.replace(recorded.outline, scene=scene)
    unguided = dataclasses.replace(recorded, outline=outline)
    alone = dataclasses.replace(recording, headsets=[unguided])
    for batch in play(alone, GroupModel.paper(), Outputs(status=False), collect):
        for event in batch:
            if isinstance(event, Movement | MarkerResult | TrialResult | SubjectEnd):
                sessions[ended].events.append(event)
            ended += isinstance(event, SubjectEnd)
    return [clip for session in sessions for clip in session.clips()]
