"""Makes pictures/monitor.png and review.png from the running program, with simulated viewers.

    python docs/screenshot.py

It needs tmux. Pillow and the font come with matplotlib.
"""

import os
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont
from rich.console import Console
from rich.text import Text

from gazecue.dashboards.widgets.palette import BACKGROUND

WIDTH, HEIGHT = 12, 24
FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
BRAILLE_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))


def tmux(*arguments: str) -> str:
    command = ["tmux", "-u", "-L", f"screenshot{os.getpid()}", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def paint(screen: str, path: Path) -> None:
    """Draw what `tmux capture-pane -e` printed."""
    regular, bold = (
        ImageFont.truetype(FONTS / f"DejaVuSansMono{cut}.ttf", 20) for cut in ("", "-Bold")
    )
    lines, console = Text.from_ansi(screen.rstrip("\n")).split(), Console()
    image = Image.new("RGB", (max(map(len, lines)) * WIDTH, len(lines) * HEIGHT), BACKGROUND)
    pen = ImageDraw.Draw(image)
    for row, line in enumerate(lines):
        for column, glyph in enumerate(line.plain):
            style, x, y = line.get_style_at_offset(console, column), column * WIDTH, row * HEIGHT
            ink = style.color.get_truecolor().hex if style.color else "white"
            if style.bgcolor and not style.bgcolor.is_default:
                pen.rectangle(
                    (x, y, x + WIDTH - 1, y + HEIGHT - 1), style.bgcolor.get_truecolor().hex
                )
            if 0 <= (bits := ord(glyph) - 0x2800) < 256:  # the font has no braille
                for bit, (across, down) in enumerate(BRAILLE_DOTS):
                    if bits >> bit & 1:
                        pen.circle((x + 3 + 6 * across, y + 3 + 6 * down), 1.7, ink)
            else:
                pen.text((x, y), glyph, ink, bold if style.bold else regular)
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def take_screenshot(
    command: list[str], wanted: list[str], rows: int, path: Path, keys: tuple[str, ...] = ()
) -> None:
    """Run a command until its screen matches all the wanted patterns, and save that screen."""
    line = f"COLORTERM=truecolor {shlex.join(command)}"
    tmux("new-session", "-d", "-x", "150", "-y", str(rows), line)
    try:
        deadline = time.monotonic() + 240
        while True:
            screen = tmux("capture-pane", "-p", "-e", "-N")
            if all(re.search(pattern, Text.from_ansi(screen).plain) for pattern in wanted):
                break
            if time.monotonic() > deadline:
                raise SystemExit(f"{shlex.join(command)} never showed {wanted}")
            time.sleep(0.1)
        if keys:
            tmux("send-keys", *keys)
            time.sleep(1)
            screen = tmux("capture-pane", "-p", "-e", "-N")
        paint(screen, path)
    finally:
        tmux("kill-server")


def main() -> None:
    folder = Path(__file__).with_name("pictures")
    take_screenshot(
        ["gazecue", "demo", "--publish", "tcp://127.0.0.1:0"],
        [r"after \d\d trials", " s, odds ", "no faults"],
        46,
        folder / "monitor.png",
    )
    with tempfile.TemporaryDirectory() as scratch:
        recording = str(Path(scratch) / "simulated.xdf")
        subprocess.run(
            ["gazecue", "simulate", "--out", recording, "--duration", "120", "--slippage-deg", "4"],
            check=True,
        )
        take_screenshot(
            ["gazecue", "review", recording], ["First hit"], 36, folder / "review.png", keys=("g",)
        )


if __name__ == "__main__":
    main()
