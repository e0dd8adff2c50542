"""Every other command, on simulated input. python benchmarks/features.py [SIZE...]"""

import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from processes import once

# Seconds in the room, subjects in a study, and objects in a scene.
SIZES = {"small": (60, 2, 5), "large": (3600, 16, 500), "huge": (36000, 128, 4000)}
API = (
    "import sys; from gazecue.recordings.analysis import analyze;"
    "analyze(sys.argv[1]).table('trials')"
)
REVIEW = (
    "import sys, pathlib; import gazecue.dashboards.review.app;"
    "from gazecue.dashboards.review.trials import trials_to_review;"
    "from gazecue.recordings.playback.playable import load_playable;"
    "trials_to_review([load_playable(pathlib.Path(sys.argv[1]))])"
)


def _scene(path: Path, count: int) -> Path:
    places = np.random.default_rng(0).uniform((-2, -1, 3), (2, 1, 6), (count, 3)).tolist()
    objects = [{"id": f"o{n}", "position": at, "radius": 0.1} for n, at in enumerate(places)]
    path.write_text(json.dumps({"objects": objects}))
    return path


def _commands(folder: Path, seconds: int, subjects: int, objects: int) -> dict[str, list[object]]:
    """In an order in which each finds its input."""
    room, study, walks = folder / "room.xdf", folder / "study", folder / "walks"
    scene, tables = _scene(folder / "scene.json", objects), folder / "tables"

    def gazecue(words: str, *more: object) -> list[object]:
        return ["gazecue", *words.split(), *more]

    simulate = f"simulate --seed 5 --subjects {subjects} --scenario"
    fit = tables / "trials.csv", "--out", folder / "model.json"
    return {
        "`simulate`, room": gazecue(f"simulate --seed 5 --duration {seconds} --out", room),
        "`simulate`, study": gazecue(f"{simulate} experiment --out", study),
        "`simulate`, walks": gazecue(f"{simulate} cloud --out", walks),
        "`analyze` with the report, room": gazecue("analyze", room, "--out", folder / "out"),
        "`analyze --no-report`, study": gazecue("analyze --no-report", study, "--out", tables),
        "The Python API to a table of trials, room": [sys.executable, "-c", API, room],
        "`replay` at full speed with hints, room": gazecue(
            "replay --speed 2000 --publish tcp://127.0.0.1:*", room
        ),
        "`review` until it can draw, room": [sys.executable, "-c", REVIEW, room],
        "`streams`, room": gazecue("streams", room),
        "`explain` at the end, room": gazecue(f"explain --at {seconds - 1}", room),
        "`export`, room": gazecue("export", room, "--bids", folder / "bids"),
        "`fit`, study": gazecue("fit", *fit),
        "`fit --no-ensemble`, study": gazecue("fit --no-ensemble", *fit),
        "`predict --why`, by that model": gazecue("predict 5,4 15,8 --why --model", fit[-1]),
        "`density` with pictures, walks": gazecue(
            "density", walks, "--cloud", f"model={walks / 'model.ply'}", "--out", folder / "maps"
        ),
        "`design map`, scene": gazecue("design map", scene, "o0", "--out", folder / "map.png"),
        "`design place`, scene": gazecue("design place --goal most --yaw -30 30", scene, "o0"),
    }


def _costs(size: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as name:
        commands = _commands(Path(name), *SIZES[size])
        return {title: f"{size}: {once(*command)}" for title, command in commands.items()}


def measure(sizes: Sequence[str] = ("small", "large")) -> Iterator[tuple[str, str]]:
    costs = [_costs(size) for size in sizes]
    for title in costs[0]:
        yield title, "; ".join(each[title] for each in costs)


if __name__ == "__main__":
    for row in measure(sys.argv[1:] or ("small", "large")):
        print("| {} | {} |".format(*row), flush=True)
