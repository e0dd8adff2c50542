"""Writes density maps and their tables to a folder, live or offline.

    ID.ply                      the input's points in order, then the vertices of faces that were
                                cut up; `density` is copied to `quality` for MeshLab, and to
                                `scalar_density` for CloudCompare
    ID.sides.png                the map from six sides, as the first viewer saw it
    ID.fixations.png            fixations' durations, errors and distances, and where viewers stood
    density.json                version, settings, warnings, and the paper's summary figures
    viewings.csv                each viewing: `valid`, why it was `left_out`, and its quality
    cloud_fixations.csv         each fixation cast: gaze type, error, and its ray in Unity's axes
    accuracy.csv, accuracy.png  the error of each gaze type at each marker

A table with no rows is not written, and a live run writes no pictures and no table of fixations.
"""

import re
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path

import msgspec
import numpy as np

from gazecue.engine.density.cloud import Cloud, index_cloud
from gazecue.engine.density.density_map import MappedFixation
from gazecue.engine.density.error_profile import error_profile_of
from gazecue.engine.density.eyes import GAZE_TYPES
from gazecue.engine.density.mapper import DensityMapper, SubjectRoutine
from gazecue.engine.density.settings import CloudSettings
from gazecue.engine.density.subdivision import area_of, subdivided
from gazecue.engine.density.summary import CloudSummary, summarise
from gazecue.engine.density.viewings import Viewing
from gazecue.engine.errors import InputError
from gazecue.engine.geometry.vectors import yaw_pitch_deg
from gazecue.engine.samples import Floats
from gazecue.recordings.formats.ply import CloudFile, Colours, density_ply, read_cloud
from gazecue.recordings.formats.spreadsheet import Cell, append_rows

SUMMARY = "density.json"
TABLES = VIEWINGS, ACCURACY, FIXATIONS = "viewings.csv", "accuracy.csv", "cloud_fixations.csv"

COLOUR_MAP = "plasma"
_UNSAFE = re.compile(r'[<>:"/\\|?*%]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w', re.IGNORECASE)
_CELLS = 5_000  # a face is cut up if its edge is longer than a side of one of so many squares
_FULLY_COLOURED = 0.1  # of the peak; below it the model's own shades show through

Row = dict[str, Cell]


class DensitySummary(msgspec.Struct, kw_only=True):
    """The content of density.json."""

    version: int = 1  # of this file and of the tables beside it
    gazecue: str
    profile: str  # "next" after each viewing, or the "latest" before it
    simulated: bool
    settings: CloudSettings
    clouds: list[CloudSummary]
    missing: list[str] = []  # what input the maps lack, and why


def file_stems(ids: Iterable[str]) -> dict[str, str]:
    """A file name for each id that stays in its folder, on every system."""
    stems: dict[str, str] = {}
    for id in ids:
        stem = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", id)
        if len(stem.encode()) > 240:
            raise InputError(f"the id '{id}' is too long for a file's name")
        for other, taken in stems.items():
            if taken.casefold() == stem.casefold():
                raise InputError(f"clouds '{other}' and '{id}' would share a file on Windows")
        stems[id] = stem
    return stems


def read_clouds(settings: CloudSettings) -> dict[str, CloudFile]:
    file_stems(settings.clouds)  # ids that cannot be saved are refused before any work
    return {id: read_cloud(Path(path)) for id, path in settings.clouds.items()}


def with_fine_faces(model: CloudFile) -> CloudFile:
    """The model with its large faces cut up. The new vertices follow its own."""
    if (triangles := model.triangles()) is None:
        return model
    columns = [each for each in (model.points, model.colours, model.normals) if each is not None]
    longest = (area_of(model.points, triangles) / _CELLS) ** 0.5
    vertices, triangles = subdivided(np.hstack(columns, dtype=float), triangles, longest)
    if len(vertices) == len(model.points):
        return model
    return CloudFile(
        vertices[:, :3],
        None if model.colours is None else vertices[:, 3:6].round().astype(np.uint8),
        None if model.normals is None else vertices[:, -3:],
        (np.full(len(triangles), 3), triangles.ravel()),
    )


def indexed(models: Mapping[str, CloudFile]) -> dict[str, Cloud]:
    return {id: index_cloud(each.points, each.triangles()) for id, each in models.items()}


def heat_colours(own: Colours | None, density: Floats) -> Colours:
    """The model in grey, turning to the colour map where it was looked at."""
    from matplotlib import colormaps

    share = density / (density.max() or 1.0)
    shades = np.ones(1) if own is None else 1 + own.mean(axis=1)
    grey = 110 + 110 * np.minimum(shades / np.quantile(shades, 0.95), 1)[:, None]
    cover = np.minimum(share / _FULLY_COLOURED, 1)[:, None]
    heat = colormaps[COLOUR_MAP](share, bytes=True)[:, :3]
    colours: Colours = (grey * (1 - cover) + heat * cover).round().astype(np.uint8)
    return colours


def write_density(
    folder: Path,
    mapper: DensityMapper,
    sources: Mapping[str, CloudFile],
    is_live: bool,
    missing: Iterable[str] = (),
) -> DensitySummary:
    """Write a PLY file for each cloud, the tables of viewings and accuracy, and the summary."""
    maps = mapper.maps
    summary = DensitySummary(
        gazecue=version("gazecue"),
        profile="latest" if is_live else "next",
        simulated=mapper.simulated,
        settings=mapper.settings,
        clouds=[summarise(each, mapper.settings) for each in maps.values()],
        missing=list(missing),
    )
    for cloud, stem in zip(summary.clouds, file_stems(maps).values(), strict=True):
        source, density_map = sources[cloud.cloud], maps[cloud.cloud]
        density = density_map.cloud.in_input_order(density_map.density)
        comments = [f"{cloud.valid_viewings} valid viewings of {cloud.viewings}"]
        if cloud.assumed_error_deg:
            comments.append(f"assumed gaze error {cloud.assumed_error_deg:g} degrees")
        if summary.simulated:
            comments.append("from simulated gaze")
        content = density_ply(source, density, heat_colours(source.colours, density), comments)
        (folder / f"{stem}.ply").write_bytes(content)
    viewings = [viewing for each in maps.values() for viewing in each.viewings]
    _write_table(folder / VIEWINGS, list(map(_viewing_row, viewings)))
    _write_table(
        folder / ACCURACY, [row for each in mapper.accuracy for row in _accuracy_rows(each)]
    )
    (folder / SUMMARY).write_bytes(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
    return summary


def write_fixations(folder: Path, mapped_fixations: Iterable[MappedFixation]) -> None:
    _write_table(folder / FIXATIONS, list(map(_fixation_row, mapped_fixations)))


def _write_table(path: Path, rows: list[Row]) -> None:
    if rows:
        append_rows(path, [list(rows[0]), *(list(row.values()) for row in rows)])


def _keys(viewing: Viewing) -> Row:
    names = "cloud", "recording", "subject", "trial", "condition"
    return {name: getattr(viewing, name) for name in names} | {"valid": not viewing.left_out}


def _viewing_row(viewing: Viewing) -> Row:
    profile, count = viewing.profile, viewing.fixations or np.nan
    errors = profile.mean_errors_deg.tolist() if profile else [None] * 3
    return _keys(viewing) | {
        "left_out": viewing.left_out,
        "start": viewing.start,
        "end": viewing.end,
        "duration_s": viewing.duration_s,
        "samples": viewing.samples,
        "blink_samples": viewing.blinks,
        "low_confidence": viewing.low_confidence,
        "in_range": viewing.in_range if profile else None,
        "fixations": viewing.fixations,
        "on_cloud": viewing.on_cloud,
        "fixation_duration_s": viewing.fixation_s / count,
        "fixation_error_deg": viewing.error_sum_deg / count,
        "distance_m": viewing.distance_sum_m / count,
        "error_assumed": viewing.error_assumed,
        "profile_start": profile.start if profile else None,
        **{f"{name}_error_deg": error for name, error in zip(GAZE_TYPES, errors, strict=True)},
    }


def _fixation_row(mapped: MappedFixation) -> Row:
    fixation = mapped.look.fixation
    return _keys(mapped.look.viewing) | {
        "start": fixation.start,
        "end": fixation.end,
        "gaze_type": GAZE_TYPES[fixation.gaze_type],
        "error_deg": fixation.error_deg,
        "points": mapped.points,
        "distance_m": mapped.distance_m,
        **{f"origin_{axis}_m": x for axis, x in zip("xyz", fixation.origin, strict=True)},
        **{f"direction_{axis}": x for axis, x in zip("xyz", fixation.direction, strict=True)},
    }


def _accuracy_rows(accuracy: SubjectRoutine) -> list[Row]:
    routine = accuracy.routine
    is_profile = error_profile_of(routine) is not None
    return [
        {
            "recording": accuracy.recording,
            "subject": accuracy.subject,
            "routine": accuracy.number,
            "is_profile": is_profile,
            "start": marker.start,
            "yaw_deg": yaw_pitch_deg(marker.direction)[0],
            "pitch_deg": yaw_pitch_deg(marker.direction)[1],
            "gaze_type": GAZE_TYPES[gaze_type],
            "samples": int(marker.samples[gaze_type]),
            "dropped": int(marker.tracked[gaze_type] - marker.samples[gaze_type]),
            "valid": bool(np.isfinite(marker.errors_deg[gaze_type])),
            "error_deg": float(marker.errors_deg[gaze_type]),
        }
        for marker in routine.markers
        for gaze_type in routine.gaze_types
    ]
