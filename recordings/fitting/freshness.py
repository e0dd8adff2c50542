"""Checks that a results folder still says what its recordings and their reviews do."""

from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec
import polars as pl

from gazecue.engine.errors import InputError
from gazecue.engine.model.group import Reference
from gazecue.recordings.formats.overrides import ONSET_TOLERANCE_S, stored_decisions
from gazecue.recordings.reading.names import XDF_SUFFIXES
from gazecue.recordings.results.folder import MANIFEST, is_result
from gazecue.recordings.results.inputs import distinct


class _Gaze(msgspec.Struct):
    eccentricity_from: Reference | None = None


class _Settings(msgspec.Struct):
    gaze: _Gaze | None = None


class _Source(msgspec.Struct):
    recording: str
    path: str
    settings: _Settings | None = None


class _Sources(msgspec.Struct):
    """What every version of analysis.json says of its recordings."""

    files: list[_Source]


def check_fresh(
    folder: Path, trials: pl.DataFrame, is_log: Callable[[Path], bool], say: Callable[[str], None]
) -> None:
    """Refuse results that lack a recording in their own folder, or a review decision."""
    sources = _sources(folder)
    advice = f"run `gazecue analyze` again, or name {folder / 'trials.csv'} to fit it as it is"
    if missed := _unanalysed(folder.rglob("*"), sources.values(), is_log):
        raise InputError(
            f"the analysis in {folder} lacks {len(missed)} recording(s) there, such as "
            f"{missed[0].name}; {advice}"
        )
    for name, path in sources.items():
        if path.is_file() and _was_reviewed_since(path, trials.filter(recording=name)):
            raise InputError(f"{path} has been reviewed since the analysis in {folder}; {advice}")
    # Elsewhere, they may have been left out on purpose.
    homes = {path.parent for path in sources.values() if path.is_file()}
    beside = [path for home in sorted(homes) for path in home.glob("*")]
    if missed := _unanalysed(beside, sources.values(), is_log):
        say(f"{folder} leaves out {len(missed)} recording(s) beside its own, such as {missed[0]}")


def references_in(folder: Path) -> dict[str, Reference]:
    """What each analysed recording's eccentricities were measured from, where that is known."""
    return {
        file.recording: gaze.eccentricity_from
        for file in _files(folder)
        if file.settings and (gaze := file.settings.gaze) and gaze.eccentricity_from
    }


def _files(folder: Path) -> list[_Source]:
    try:
        return msgspec.json.decode((folder / MANIFEST).read_bytes(), type=_Sources).files
    except (OSError, msgspec.MsgspecError):
        return []


def _sources(folder: Path) -> dict[str, Path]:
    """Each analysed recording's file, which may have moved with the folder."""
    found = {}
    for file in _files(folder):
        path = Path(file.path.replace("\\", "/"))
        places = [path, folder.parent / path, folder / path.name]
        found[file.recording] = next(filter(Path.is_file, places), path)
    return found


def _unanalysed(
    paths: Iterable[Path], sources: Iterable[Path], is_log: Callable[[Path], bool]
) -> list[Path]:
    known = list(sources)
    names = {path.name for path in known}
    suffixes = {*XDF_SUFFIXES, *(path.suffix.lower() for path in known)}
    new = [
        path
        for path in sorted(paths)
        if path.suffix.lower() in suffixes and path.name not in names
        if not path.name.startswith(".") and path.is_file() and not is_result(path)
        if path.suffix.lower() in XDF_SUFFIXES or is_log(path)
    ]
    return [path for path in distinct([*known, *new], lambda _: None) if path in new]


def _was_reviewed_since(recording: Path, trials: pl.DataFrame) -> bool:
    if "reviewed" not in trials.columns or (decisions := stored_decisions(recording)) is None:
        return False
    outcomes = trials.group_by("subject", "trial", "start", "reviewed").agg(
        pl.col("object").filter(pl.col("first") == 1).first()
    )
    for _, trial, start, reviewed, first in outcomes.drop_nulls("start").iter_rows():
        answers = [
            each.first and each.first.strip()
            for each in decisions
            if each.trial.strip() == trial.strip() and abs(each.start - start) <= ONSET_TOLERANCE_S
        ]
        if (first and first.strip()) not in answers if reviewed == 1 else answers:
            return True
    return False
