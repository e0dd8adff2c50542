"""`--peer` between two network namespaces that the test makes: nothing leaves this computer."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
import uuid

import numpy as np
import pytest

from gazecue.adapters.lsl.discovery import FORGET_S
from gazecue.recordings.load import load_recording

GAZECUE = [sys.executable, "-c", "from gazecue.cli.main import main; main()"]
ENGINE_ADDRESS, HEADSET_ADDRESS = "10.213.0.1", "10.213.0.2"


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True, capture_output=True)


@pytest.fixture
def hosts():
    if not (shutil.which("ip") and shutil.which("unshare") and os.geteuid() == 0):
        pytest.skip("network namespaces need Linux, iproute2 and root")
    lab, headset = (f"gazecue-{uuid.uuid4().hex[:8]}" for _ in range(2))
    with contextlib.ExitStack() as stack:
        try:
            for name in lab, headset:
                ip("netns", "add", name)
                stack.callback(ip, "netns", "delete", name)
            ip(
                "-n",
                lab,
                "link",
                "add",
                "wifi",
                "type",
                "veth",
                "peer",
                "name",
                "wifi",
                "netns",
                headset,
            )
        except subprocess.CalledProcessError:
            pytest.skip("this system does not let us make network namespaces")
        for name, address in (lab, ENGINE_ADDRESS), (headset, HEADSET_ADDRESS):
            ip("-n", name, "address", "add", f"{address}/24", "dev", "wifi")
            for link in "lo", "wifi":
                ip("-n", name, "link", "set", link, "up")
        yield lab, headset


@contextlib.contextmanager
def on(host, *command, folder):
    # With no file of the user's, the product's own default decides: this host and the peer.
    environment = {name: value for name, value in os.environ.items() if name != "LSLAPICFG"}
    command = ["ip", "netns", "exec", host, *map(str, command)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=environment, cwd=folder
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(process, text):
    assert any(text in line for line in process.stdout), f"the engine never said {text!r}"


def test_a_headset_on_another_host_is_found_and_a_cut_link_loses_nothing(hosts, tmp_path):
    lab, headset = hosts
    elsewhere = ["unshare", "--uts", "sh", "-c", 'hostname headset; exec "$@"', "sh"]
    run = ["run", "--peer", HEADSET_ADDRESS, "--record", "run.xdf", "--duration", 120]
    with (
        on(headset, *elsewhere, *GAZECUE, "simulate", "--duration", 150, folder=tmp_path),
        on(lab, *GAZECUE, *run, folder=tmp_path) as engine,
    ):
        wait_for(engine, "first look")
        ip("-n", headset, "link", "set", "wifi", "down")
        cut = time.monotonic()  # on Linux, LSL's clock too
        wait_for(engine, "has stalled")
        time.sleep(FORGET_S)
        ip("-n", headset, "link", "set", "wifi", "up")
        for _ in range(2):  # trials are seconds apart
            wait_for(engine, "first look")
        engine.terminate()
        assert engine.wait(20) == 0
    (track,) = load_recording(tmp_path / "run.xdf").headsets
    for times in track.batch.gaze["time"], track.batch.head["time"]:
        assert times[-1] > cut + FORGET_S / 2 and np.diff(times).max() < FORGET_S / 2
