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
from gazecue.engine.settings import UserSettings
from gazecue.recordings.formats.model_file import load_model
from gazecue.recordings.results.design import Design
from gazecue.recordings.results.folder import FileSummary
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
    from gazecue.recordings.results.request import make_request
    from gazecue.recordings.results.write import write_results

    request = make_request(
        [files] if isinstance(files, str | os.PathLike) else files,
        warnings.warn,
        Outputs(hints=hints, attention=attention, view=view),
        Design.of(groups, by, names, participants),
        config=config,
        settings=settings,
        rule=rule,
        subject=subject,
        detector=detector,
        model=model,
        save_model_to=save_model_to,
        processes=processes,
        samples=samples,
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


def _warn_of(told: set[str], file: FileSummary) -> None:
    for text in file.lines():
        if text not in told:
            warnings.warn(text, stacklevel=4)
        told.add(text)
