"""Writes the two-sphere experiment of Castellana et al. as a list of trials for an app.

Each record has `subject`, `trial` (from 1, in the order to show them), `block` and `condition`, and
for sphere A, as for B:

    A_eccentricity_deg, A_size_deg, A_depth_m  the nominal levels
    A_theta_deg                                round the line of sight: 0 is right, and 90 up
    A_x, A_y, A_z, A_radius                    from eyes that face forward, in the app's axes

JSON adds `trial_start`, the message to send. `axes` and `version` are columns in CSV, and keys
beside `trials` in JSON.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from gazecue.engine.errors import InputError
from gazecue.engine.fields import AxesName, Id
from gazecue.engine.geometry.axes import INTO_ENGINE
from gazecue.engine.messages import TrialStart
from gazecue.engine.simulation.experiment import Condition, Trial, trials_for
from gazecue.engine.wire import encode
from gazecue.recordings.formats.spreadsheet import append_rows

VERSION = 1
MAX_TRIALS = 200_000


def write_trial_list(
    path: Path, subjects: Sequence[str], conditions: list[Condition], seed: int, axes: AxesName
) -> None:
    """Write a record for each subject and trial, as CSV or JSON. Never replaces a file."""
    _check(path, subjects, len(subjects) * len(conditions))
    records = [
        _record(subject, trial, axes)
        for subject in subjects
        for trial in trials_for(subject, conditions, seed)
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".json":
        content = {"version": VERSION, "axes": axes, "seed": seed, "trials": records}
        path.write_bytes(msgspec.json.format(encode(content), indent=1) + b"\n")
        return
    # Without the message no cell needs quotes, so an app can split a line at its commas.
    columns = [name for name in records[0] if name != "trial_start"]
    rows = ([*map(record.get, columns), axes, VERSION] for record in records)
    append_rows(path, [[*columns, "axes", "version"], *rows])


def _record(subject: str, trial: Trial, axes: AxesName) -> dict[str, Any]:
    to_app = INTO_ENGINE[axes].inverse()
    record: dict[str, Any] = {
        "subject": subject,
        "trial": trial.number,
        "block": trial.block,
        "condition": trial.condition,
    }
    for sphere in trial.spheres:
        x, y, z = to_app.position(sphere.position)
        values = msgspec.structs.asdict(sphere.nominal) | {"theta_deg": sphere.theta_deg}
        values |= {"x": x, "y": y, "z": z, "radius": to_app.length(sphere.radius_m)}
        record |= {f"{sphere.id}_{name}": round(value, 4) + 0.0 for name, value in values.items()}
    nominal = {sphere.id: sphere.nominal for sphere in trial.spheres}
    start = TrialStart(
        str(trial.number),
        list(nominal),
        trial.condition,
        nominal=nominal,
        attributes={"block": trial.block},
    )
    return record | {"trial_start": encode(start).decode()}


def _check(path: Path, subjects: Sequence[str], trials: int) -> None:
    if path.suffix.lower() not in (".csv", ".json"):
        raise InputError(f"{path}: a trial list is written as .csv or .json")
    if path.exists():
        raise InputError(f"{path} exists, and a study may be using it; choose another name")
    if trials > MAX_TRIALS:
        raise InputError(f"{trials} trials are over the limit of {MAX_TRIALS}")
    for subject, uses in Counter(subjects).items():
        if uses > 1:
            raise InputError(f"subject {subject!r} is given more than once")
        try:
            msgspec.convert(subject, Id)
        except msgspec.ValidationError as error:
            raise InputError(f"subject {subject!r} is not a usable id: {error}") from None
