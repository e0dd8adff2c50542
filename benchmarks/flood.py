"""Trials in a flood of object updates, live over LSL: flood.py [OBJECTS]

A simulated viewer looks at one of two balls 0.3 s after each of ten onsets, while other objects
move in every frame. A trial is right if its first hit has that ball and that latency.
"""

import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import numpy as np

from gazecue.adapters.lsl.library import load_lsl
from gazecue.adapters.lsl.own_streams import input_stream_xml, open_outlet
from gazecue.adapters.subscriber import Subscriber

RATE_HZ, TRIALS, TRIAL_FRAMES, LATENCY_FRAMES = 90, 10, 135, 27
ENDPOINT = "tcp://127.0.0.1:5598"


def ball(id: str, x: float, y: float, z: float, radius: float) -> list[str]:
    return [json.dumps({"type": "object", "id": id, "position": [x, y, z], "radius": radius})]


def play(outlets: dict, now, count: int) -> None:
    frames = [
        [ball(f"o{n}", n % 25 - 12, 4 + n // 25 + math.sin(k) / 9, 9, 0.1) for n in range(count)]
        for k in range(8)
    ]
    scene, begin = outlets["scene"], now()
    scene.push_chunk([ball("left", -1, 0, 3, 0.2), ball("right", 1, 0, 3, 0.2)])
    for frame in range((TRIALS + 1) * TRIAL_FRAMES):
        stamp = begin + frame / RATE_HZ
        time.sleep(max(0, stamp - now()))
        trial, phase = divmod(frame, TRIAL_FRAMES)
        outlets["head"].push_sample([0, 0, 0, 0, 0, 0, 1], stamp)
        scene.push_chunk(frames[frame % 8], stamp)
        if trial and phase in (0, 100):
            start = {"type": "trial_start", "trial": trial, "objects": ["left", "right"]}
            scene.push_sample([json.dumps({"type": "trial_end"} if phase else start)], stamp)
        away = np.interp(phase, [LATENCY_FRAMES - 3, LATENCY_FRAMES, 80, 83], [0, 1, 1, 0])
        direction = np.array([away * (-1) ** trial + math.sin(frame**2) / 1000, 0, 3])
        outlets["gaze"].push_sample([*direction / np.linalg.norm(direction), 0, 0, 0, 1], stamp)


def measure(count: int = 500) -> Iterator[tuple[str, str]]:
    lsl = load_lsl()
    roles = "gaze", "head", "scene"
    outlets = {role: open_outlet(lsl, input_stream_xml(role, "flood")) for role in roles}
    with tempfile.TemporaryDirectory() as folder, Subscriber(ENDPOINT, ["trial_end"]) as results:
        command = ["gazecue", "run", "--publish", ENDPOINT, "--listen", "off"]
        engine = subprocess.Popen([*command, "--record-dir", folder], stdout=subprocess.DEVNULL)
        try:
            all(outlet.wait_for_consumers(90) for outlet in outlets.values())
            time.sleep(1)
            play(outlets, lsl.local_clock, count)
            heard = []
            while len(heard) < TRIALS and (result := results.receive(10)):
                heard.append(result)
            behind_s = lsl.local_clock() - heard[-1].time - 35 / RATE_HZ if heard else math.inf
        finally:
            engine.terminate()
            engine.wait()
    right = sum(
        each.first == ("left" if int(each.trial) % 2 else "right")
        and abs(each.first_start - each.start - LATENCY_FRAMES / RATE_HZ) < 0.025
        and not each.late
        for each in heard
    )
    yield (
        f"{count} objects moving at {RATE_HZ} Hz",
        f"{right} of {TRIALS} trials right live; "
        f"the last result was heard within {max(0, behind_s):.1f} s of the run's end",
    )


if __name__ == "__main__":
    print(*next(measure(*map(int, sys.argv[1:]))), sep=": ")
