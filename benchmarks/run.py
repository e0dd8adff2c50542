"""Every speed figure, in one command: python benchmarks/run.py [SECTION...]

It needs `pip install ".[benchmark]"`, Linux and a quiet machine. All input is simulated, and LSL
stays on loopback.
"""

import importlib
import os
import sys
import tempfile
import uuid
from pathlib import Path

SECTIONS = (
    "live",
    "websocket_delay",
    "flood",
    "offline",
    "first_start",
    "logs",
    "detector_speed",
    "features",
    "meshes",
    "density",
    "clients",
)


def keep_lsl_to_ourselves(folder: Path) -> None:
    loopback = (Path(__file__).parents[1] / "tests" / "loopback.cfg").read_text()
    own = folder / "lsl_api.cfg"
    own.write_text(loopback.replace("[lab]", f"[lab]\nSessionID = benchmark-{uuid.uuid4().hex}"))
    os.environ["LSLAPICFG"] = str(own)


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"no section {', '.join(unknown)}; there are {', '.join(SECTIONS)}")
    with tempfile.TemporaryDirectory() as name:
        keep_lsl_to_ourselves(Path(name))
        for section in sys.argv[1:] or SECTIONS:
            print(f"\n## {section}", flush=True)
            for what, result in importlib.import_module(section).measure():
                print(f"| {what} | {result} |", flush=True)
