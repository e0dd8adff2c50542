"""The Python API: `gazecue analyze` and `gazecue predict`, for a script or a notebook."""

import functools
import os
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from gazecue.engine.fields import PathLike
from gazecue.engine.model.layouts import read_layout
from gazecue.engine.model.protocol import Model
from gazecue.engine.session.outputs import Outputs
from gazecue.engine.settings import UserSettings, merged
from gazecue.engine.user_code import name_of
from gazecue.recordings.formats.model_file import load_model
from gazecue.recordings.results.design import Design
from gazecue.recordings.results.folder import FileSummary
from gazecue.recordings.results.inputs import find_inputs
from gazecue.recordings.results.results import Results

if TYPE_CHECKING:
    from gazecue.engine.detectors.protocol import Detector


def analyze(
    files: PathLike | Iterable[PathLike],
    out: PathLike | None = None,
    *,
    config: PathLike | None = None,
    settings: UserSettings | None = None,
    rule: Literal["default", "paper"] | None = None,
    subject: str | None = None,
    detector: "Detector | type[Detector] | str | None" = None,
    model: Model | type[Model] | str | Path | None = None,
    save_model_to: PathLike | None = None,
    hints: bool = False,
    attention: bool = False,
    view: bool = False,
    processes: int | None = 1,
    samples: bool = False,
    by: Sequence[str] = (),
    groups: Mapping[str, Sequence[str]] | None = None,
    names: str | None = None,
    participants: PathLike | None = None,
) -> Results:
    """Run recordings, or folders of them, through the engine in the order given.

    With no `out`, the results last as long as the returned object. `settings` is shaped like
    the settings file and wins over `config`. A bad file is a warning and is listed in `failed`;
    if no file is usable, `InputError` is raised. More than one process (None: as many as pay)
    needs the usual `if __name__ == "__main__":` in a script.

    The other arguments are the command's options. `groups` is as `{"food": ["sushi"]}`.

    `detector` and `model` may be your own, as a class or an instance. An instance is copied for
    each subject and is not changed; the model that has learnt is the result's `model`.
    """
    # Imported here so that `predict` does not load numba.
    from gazecue.recordings.formats.scene_model import with_scene_file
    from gazecue.recordings.formats.settings_file import read_user_settings
    from gazecue.recordings.results.write import Request, write_results

    config = Path(config) if config else None
    user_settings = merged(
        read_user_settings(config, rule=rule, subject=subject), with_scene_file(settings or {})
    )
    if detector is not None:
        user_settings = merged(user_settings, {"detector": {"method": name_of(detector)}})
    if not isinstance(model, str | os.PathLike | None):
        user_settings = merged(user_settings, {"model": {"estimator": name_of(model)}})
    paths = [files] if isinstance(files, str | os.PathLike) else files
    inputs = find_inputs(paths, warnings.warn, user_settings)
    target = Path(save_model_to) if save_model_to else None
    outputs = Outputs(hints=hints, attention=attention, view=view)
    design = Design(
        groups={name: _listed(members) for name, members in (groups or {}).items()},
        by=_listed(by),
        names=names,
        participants=os.fspath(participants) if participants else None,
    )
    request = Request(
        inputs,
        user_settings,
        model,
        outputs,
        processes,
        config,
        target,
        detector,
        samples,
        design,
        design != Design(),
    )
    folder = Path(out or tempfile.mkdtemp(prefix="gazecue-"))
    try:
        results = write_results(request, folder, functools.partial(_warn_of, set()))
    except BaseException:
        if not out:
            shutil.rmtree(folder)
        raise
    if not out:
        weakref.finalize(results, shutil.rmtree, folder, ignore_errors=True)
    return results


def predict(objects: Sequence[Sequence[float]], model: str | Path = "paper") -> list[float]:
    """Each object's chance of the first look, from its eccentricity and size in degrees.

    >>> [round(chance, 3) for chance in predict([(5, 4), (15, 8)])]
    [0.74, 0.26]
    """
    return load_model(model).odds(read_layout(objects))


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _warn_of(told: set[str], file: FileSummary) -> None:
    for text in file.lines():
        if text not in told:
            warnings.warn(text, stacklevel=4)
        told.add(text)
