"""Where a live run keeps things when the user has not said: in folders that are theirs alone."""

import contextlib
import hashlib
import os
import time
from pathlib import Path

import msgspec
import platformdirs

from gazecue.engine.errors import InputError
from gazecue.engine.live.app_runs import LastSubject, SubjectMemory

VARIABLE = "GAZECUE_RECORDINGS"
SAME_SITTING_S = 30 * 60
KEPT_S = 24 * 3600


def default_folder() -> Path:
    """The folder for recordings, which is made if need be.

    It is not under Documents, which sync clients often upload.
    """
    try:
        folder = Path(os.environ.get(VARIABLE) or Path.home() / "gazecue-recordings")
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"there is nowhere to record ({error}); give --record-dir DIR, or --no-record"
        ) from None
    return folder


class _Stored(msgspec.Struct):
    subject: LastSubject
    folder: str  # where it was being recorded
    time: float


class StoredSubjects(SubjectMemory):
    """Each headset's last subject, kept on disk for an engine that starts again.

    That an app names its subjects is believed only within one sitting that records to one folder.
    """

    def __init__(self, recordings: Path) -> None:
        super().__init__()
        chosen, self._recordings = os.environ.get(VARIABLE), str(recordings.resolve())
        state = platformdirs.user_state_path("gazecue", appauthor=False)
        self._folder = Path(chosen, ".subjects") if chosen else state / "subjects"
        with contextlib.suppress(OSError):
            for path in self._folder.glob("*.json"):
                if path.stat().st_mtime < time.time() - KEPT_S:
                    path.unlink()

    def get(self, headset: str, scene_uid: str) -> LastSubject | None:
        if known := super().get(headset, scene_uid):
            return known
        try:
            stored = msgspec.json.decode(self._path(headset).read_bytes(), type=_Stored)
        except (OSError, msgspec.MsgspecError):
            return None
        is_recent = stored.folder == self._recordings and stored.time > time.time() - SAME_SITTING_S
        return stored.subject if is_recent or stored.subject.scene_uid == scene_uid else None

    def put(self, headset: str, subject: LastSubject) -> None:
        super().put(headset, subject)
        # Not synced, since that would stall the engine. A file cut short reads as no memory.
        with contextlib.suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            stored = _Stored(subject, self._recordings, time.time())
            self._path(headset).write_bytes(msgspec.json.encode(stored))

    def _path(self, headset: str) -> Path:
        return self._folder / f"{hashlib.sha256(headset.encode()).hexdigest()[:24]}.json"
