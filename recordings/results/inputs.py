"""Finds the recordings that a list of paths means, and gives each an order and a name."""

import filecmp
import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from gazecue.engine.errors import InputError
from gazecue.engine.fields import PathLike
from gazecue.engine.settings import UserSettings
from gazecue.recordings.reading.sessions import find_recordings, recording_name
from gazecue.recordings.results.folder import is_result

_REVIEW = ".overrides.json"
_HEADER_BYTES = 1024
_IN_HEADER = re.compile(r"<datetime>(\d{4}-\d\d-\d\d.\d\d:\d\d:\d\d)")
_IN_NAME = re.compile(r"_(\d{8}-\d{6})(?!\d)")


class Input(NamedTuple):
    """A recording to analyse."""

    path: Path
    name: str  # the `recording` of its events and rows


def find_inputs(
    paths: Iterable[PathLike], say: Callable[[str], None], user_settings: UserSettings | None = None
) -> list[Input]:
    """The recordings among these files and folders. One that is given twice counts once."""
    given = list(map(Path, paths))
    files = find_recordings(given, user_settings, say, is_result)
    for folder in filter(Path.is_dir, given):
        places = [i for i, file in enumerate(files) if folder in file.parents and file not in given]
        for place, file in zip(places, _by_time([files[i] for i in places]), strict=True):
            files[place] = file
        _tell_of_stray_reviews(folder, say)
    if not files:
        raise InputError("no recording was given")
    # A backup tends to lie deeper, away from its review and from the file after a restart.
    kept = set(distinct(sorted(files, key=lambda file: len(file.absolute().parts)), say))
    files = [file for file in dict.fromkeys(files) if file in kept]
    return list(map(Input, files, _names(files)))


def distinct(files: list[Path], say: Callable[[str], None]) -> list[Path]:
    """Leaves out each file that has the bytes of an earlier one."""
    kept = []
    by_size: dict[int, list[Path]] = {}
    for file in files:
        try:
            same_size = by_size.setdefault(file.stat().st_size, [])
            original = next((other for other in same_size if filecmp.cmp(other, file, False)), None)
        except OSError:  # reported in its turn, when it is read
            same_size, original = [], None
        if original:
            say(f"{file}: has the same content as {original}, so it counts once")
        else:
            same_size.append(file)
            kept.append(file)
    return kept


def _tell_of_stray_reviews(folder: Path, say: Callable[[str], None]) -> None:
    for review in sorted(folder.rglob("[!.]*" + _REVIEW)):
        if not (owner := review.with_name(review.name.removesuffix(_REVIEW))).exists():
            say(
                f"{review}: {owner.name} is not beside it. Its decisions apply to a recording "
                "that was only renamed; move it along with one that was moved"
            )


def _by_time(recordings: list[Path]) -> list[Path]:
    """In the order that they were made, if each says when. Copying changes a file's own dates."""
    times = {path: _made_at(path) for path in recordings}
    return sorted(recordings, key=times.__getitem__) if all(times.values()) else recordings


def _made_at(path: Path) -> str:
    """The digits of the date and time in an XDF file's header, or in the name that `run` gave."""
    try:
        with path.open("rb") as file:
            header = file.read(_HEADER_BYTES).partition(b"</info>")[0].decode("latin-1")
    except OSError:  # reported in its turn, when it is read
        header = ""
    found = _IN_HEADER.search(header) or _IN_NAME.search(path.stem)
    return re.sub(r"\D", "", found[1]) if found else ""


def _names(files: list[Path]) -> list[str]:
    """Each file's stem or, where two are alike, as much of the path as tells them apart."""
    spellings = []
    for file in files:
        parts, ends = file.resolve().parent.parts[1:], (recording_name(file), file.name)
        folders = ["".join(f"{part}/" for part in parts[-n:]) for n in range(1, len(parts) + 1)]
        endings = [folder + end for folder in ["", *folders] for end in ends]
        spellings.append([*endings, str(file.absolute())])
    uses = Counter(name for names in spellings for name in set(names))
    return [next((name for name in names if uses[name] == 1), names[-1]) for names in spellings]
