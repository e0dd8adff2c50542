"""What a loaded recording or log holds."""

from dataclasses import dataclass, field
from pathlib import Path

from gazecue.engine.headset import Headset
from gazecue.engine.samples import Batch, Rows
from gazecue.engine.session.start import SessionStart
from gazecue.engine.settings import Settings
from gazecue.engine.streams.plausibility import Finding
from gazecue.recordings.reading.told_trials import ToldTrial


@dataclass
class RecordedHeadset:
    """All the input of one headset."""

    headset: Headset
    batch: Batch
    # Only in gazecue's own recordings:
    start: SessionStart | None = None  # how the live subject session began
    end: float | None = None  # and when it ended

    @property
    def outline(self) -> Batch:
        """Each sample's `due`, and the messages but for most poses of objects and the rig."""
        return self.batch

    def gaze_between(self, start: float, end: float) -> Rows:
        """The gaze that is due from `start` until before `end`."""
        gaze = self.batch.gaze
        return gaze[slice(*gaze["due"].searchsorted([start, end]))]

    def scene_only(self) -> "RecordedHeadset":
        """With all its messages, but no head and only the first gaze."""
        batch = Batch(self.batch.gaze[:1], scene=self.batch.scene)
        return RecordedHeadset(self.headset, batch, self.start, self.end)


@dataclass
class Recording:
    """A recording or log as input for the engine, whatever its format was."""

    path: Path
    settings: Settings  # those asked for, over those that it was recorded with
    headsets: list[RecordedHeadset]
    notes: list[str] = field(default_factory=list)  # to tell the user: damage, no head stream
    files: tuple[Path, ...] = ()  # for a log: it, and the others that were read with it
    findings: list[Finding] = field(default_factory=list)  # their texts are among the notes too
    told: list[ToldTrial] = field(default_factory=list)  # the results that were given live

    @property
    def name(self) -> str:
        return self.path.stem
