import os
import sys
import tempfile
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

# Before anything loads liblsl, here or in a child process: no test may leave this computer.
# A session of its own hides this process's streams from any engine that is running here.
_folder = tempfile.TemporaryDirectory()
_own = Path(_folder.name, "lsl_api.cfg")
_loopback = Path(__file__).with_name("loopback.cfg").read_text()
_own.write_text(_loopback.replace("[lab]", f"[lab]\nSessionID = test-{uuid.uuid4().hex}"))
os.environ["LSLAPICFG"] = str(_own)
os.environ["GAZECUE_RECORDINGS"] = str(Path(_folder.name, "recordings"))

pytest_plugins = ["client_fixtures", "study_cases"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def recordings_folder(monkeypatch):
    """Where an engine records by default, so that no test writes to the user's home."""
    folder = Path(_folder.name, uuid.uuid4().hex)
    monkeypatch.setenv("GAZECUE_RECORDINGS", str(folder))
    return folder


@pytest.fixture(scope="session")
def data():
    """The folder of public recordings, which is not part of the project."""
    folder = Path(os.environ.get("GAZECUE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public recordings are absent; set GAZECUE_DATA to their folder")
    return folder


@pytest.fixture(autouse=True)
def no_senders_left():
    """A failure's traceback would keep their streams open for the next test."""
    yield
    if live_rig := sys.modules.get("live_rig"):
        live_rig.close_senders()
