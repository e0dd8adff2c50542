"""What `analyze` and `fit` say while they work through recordings."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Self

import typer

from gazecue.cli.terminal import tell
from gazecue.engine.text import printable
from gazecue.recordings.results.folder import FileSummary
from gazecue.recordings.results.inputs import Input
from gazecue.recordings.results.request import Request
from gazecue.recordings.results.results import Results
from gazecue.recordings.results.write import NothingUsableError, write_results

if TYPE_CHECKING:
    from rich.progress import Progress


def analyze_with_progress(request: Request, folder: Path) -> Results:
    """Write the results, showing progress and each file's notes."""
    try:
        with FileProgress(request.inputs) as progress:
            return write_results(request, folder, progress.done)
    except NothingUsableError:
        raise typer.Exit(2) from None  # each file's reason has been told


class FileProgress:
    """Shows progress: a bar on a terminal, and a line for each file elsewhere."""

    def __init__(self, inputs: list[Input]) -> None:
        self._names = [printable(source.name) for source in inputs]
        self._done = 0
        self._told: dict[str, set[str]] = {}  # by file
        self._bar = _bar() if sys.stderr.isatty() else None

    def __enter__(self) -> Self:
        if self._bar:
            first = f"{self._names[0]} (the first run after installing also compiles)"
            self._task = self._bar.add_task(first, total=len(self._names))
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def done(self, file: FileSummary) -> None:
        if file.path not in self._told:
            self._advance(file)
        told = self._told.setdefault(file.path, set())
        for line in file.lines():
            if line not in told:
                tell(f"gazecue: {line}" if file.error else line)
        told.update(file.lines())

    def _advance(self, file: FileSummary) -> None:
        self._done += 1
        if self._bar:
            upcoming = self._names[min(self._done, len(self._names) - 1)]
            self._bar.update(self._task, completed=self._done, description=upcoming)
        elif len(self._names) > 1 and file.is_used:
            tell(f"[{self._done}/{len(self._names)}] {file.recording}")


def _bar() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(20),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
    )


def closing_line(results: Results) -> str:
    """The summary that `analyze` ends with."""
    files = [file for file in results.manifest.files if file.is_used]
    trials = sum(file.trials for file in files)
    line = f"{len(files)} recording(s), {trials} trial(s)"
    if any(file.reviewed for file in files):
        overridden = sum(file.overridden for file in files)
        line += f", {overridden} ({overridden / trials:.2%}) overridden in review"
    if simulated := sum(file.simulated for file in files):
        line += f"; {simulated} recording(s) are simulated"
    line += f". Results are in {results.folder}"
    if results.failed:
        line += f"\n{len(results.failed)} file(s) left out: "
        line += ", ".join(file.path for file in results.failed)
    return line
