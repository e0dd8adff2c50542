"""A recording's trials, each with the samples, scene and eye movements needed to play it."""

import dataclasses
import math
from bisect import bisect_right
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from gazecue.engine.events import Event, MarkerResult, Movement, SubjectEnd, TrialResult
from gazecue.engine.geometry.objects import SceneMessage
from gazecue.engine.geometry.scene import Scene
from gazecue.engine.geometry.scene_history import SceneHistory
from gazecue.engine.limits import MAX_OBJECTS
from gazecue.engine.messages import MarkerStart, Rig, SceneObject
from gazecue.engine.model.group import GroupModel
from gazecue.engine.samples import Rows, SubjectSamples
from gazecue.engine.session.outputs import Outputs
from gazecue.engine.settings import UserSettings
from gazecue.recordings.load import load_recording
from gazecue.recordings.playback.player import play
from gazecue.recordings.reading.recording import RecordedHeadset, Recording

LEAD_IN_S = 0.3  # shows where gaze was as the trial began


class PlayableScene(SceneHistory):
    """A subject session's scene, which is built again only when the playhead passes a change."""

    def __init__(self) -> None:
        super().__init__()
        self._changes: list[float] = []
        self._rigs: list[tuple[float, Rig]] = []
        self._shown: tuple[int, Scene] | None = None

    def record(self, due: float, message: SceneMessage) -> None:
        if isinstance(message, SceneObject):
            if self.present.get(message.id) == message:
                return
            if message.id not in self.present and len(self.present) >= MAX_OBJECTS:
                return  # as the engine refused it
        elif isinstance(message, Rig):
            self._rigs.append((due, message))
        self._changes.append(due)
        super().record(due, message)

    def scene_at(self, due: float = math.inf) -> Scene:
        passed = bisect_right(self._changes, due)
        if not self._shown or self._shown[0] != passed:
            self._shown = passed, super().scene_at(due)
        return self._shown[1]

    def rig_at(self, due: float) -> Rig | None:
        passed = bisect_right(self._rigs, due, key=lambda each: each[0])
        return self._rigs[passed - 1][1] if passed else None


@dataclass
class TrialClip:
    """All that is needed to play one trial, with the calibration either on or off."""

    result: TrialResult
    rays: Rows
    movements: list[Movement]
    scene: PlayableScene
    correction_deg: float | None  # the last that was applied before the trial's end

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
    switched_clips: (
        list[TrialClip] | None
    )  # with the calibration switched; None if nothing was calibrated
    calibrated: bool  # the setting of `takes`
    simulated: bool
    field_of_view_deg: tuple[float, float]
    notes: list[str] = field(default_factory=list)

    @property
    def results(self) -> list[TrialResult]:
        return [clip.result for clip in self.clips]


def load_playable(path: Path, user_settings: UserSettings | None = None) -> PlayableRecording:
    recording = load_recording(path, user_settings)
    gaze = recording.settings.gaze
    switched_clips = None
    if any(
        isinstance(message, MarkerStart) and message.purpose == "calibrate"
        for recorded in recording.headsets
        for _, message in recorded.outline.scene
    ):
        switched = replace(recording.settings, gaze=replace(gaze, calibration=not gaze.calibration))
        switched_clips = _clips(dataclasses.replace(recording, settings=switched))
    simulated = any(recorded.headset.simulated for recorded in recording.headsets)
    return PlayableRecording(
        path,
        _clips(recording),
        switched_clips,
        gaze.calibration,
        simulated,
        gaze.field_of_view_deg,
        recording.notes,
    )


def _clips(recording: Recording) -> list[TrialClip]:
    clips = [clip for each in recording.headsets for clip in _headset_clips(recording, each)]
    return sorted(clips, key=attrgetter("end"))


def _headset_clips(recording: Recording, recorded: RecordedHeadset) -> list[TrialClip]:
    """Run one headset through the engine, and cut each of its subject sessions into clips."""
    samples: list[list[SubjectSamples]] = [[]]
    events: list[list[Event]] = [[]]

    def collect(part: SubjectSamples) -> None:
        samples[-1].append(dataclasses.replace(part, rays=part.rays.copy()))
        if part.last:
            samples.append([])

    alone = dataclasses.replace(recording, headsets=[recorded])
    # No first hit depends on the model, and the published one has nothing to import or learn.
    for batch in play(alone, GroupModel.paper(), Outputs(status=False), collect):
        for event in batch:
            events[-1].append(event)
            if isinstance(event, SubjectEnd):
                events.append([])
    sessions = zip(samples, events, strict=True)
    return [clip for session in sessions if session[0] for clip in _session_clips(*session)]


def _session_clips(samples: list[SubjectSamples], events: list[Event]) -> list[TrialClip]:
    rays = np.concatenate([part.rays for part in samples], dtype=samples[0].rays.dtype)
    scene = PlayableScene()
    for part in samples:
        for due, message in part.scene:
            if isinstance(message, SceneMessage):
                scene.record(due, message)
    movements = [event for event in events if isinstance(event, Movement)]
    starts = np.array([movement.start for movement in movements])
    ends = np.array([movement.end for movement in movements])
    dues = np.ascontiguousarray(rays["due"])
    clips, correction_deg = [], None
    for event in events:
        if isinstance(event, MarkerResult) and event.applied:
            correction_deg = event.error_deg
        elif isinstance(event, TrialResult):
            start = event.start - LEAD_IN_S
            inside = slice(dues.searchsorted(start), dues.searchsorted(event.time, "right"))
            during = [
                movements[at] for at in np.flatnonzero((ends >= start) & (starts <= event.time))
            ]
            clips.append(TrialClip(event, rays[inside], during, scene, correction_deg))
    return clips
