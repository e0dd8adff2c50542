"""What an analysis is asked to do, from the options that the commands and Python share."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from gazecue.engine.fields import PathLike
from gazecue.engine.session.outputs import Outputs
from gazecue.engine.settings import UserSettings, merged
from gazecue.engine.user_code import name_of
from gazecue.recordings.formats.scene_model import with_scene_file
from gazecue.recordings.formats.settings_file import read_user_settings
from gazecue.recordings.results.design import Design
from gazecue.recordings.results.inputs import Input, find_inputs


@dataclass(frozen=True)
class Request:
    """Which recordings to analyse, and how."""

    inputs: list[Input]
    user_settings: UserSettings
    model: object  # as `load_model` takes it
    outputs: Outputs
    design: Design = field(default_factory=Design)
    detector: object = None  # the user's own, if it was given as an object
    config: Path | None = None  # already read into `user_settings`
    save_model_to: Path | None = None
    processes: int | None = None  # as many as pay
    samples: bool = False
    summaries: bool = False  # whether to write the summary tables


def make_request(
    files: Iterable[PathLike],
    say: Callable[[str], None],
    outputs: Outputs,
    design: Design,
    *,
    config: PathLike | None = None,
    settings: UserSettings | None = None,
    rule: str | None = None,
    subject: str | None = None,
    detector: object = None,
    model: object = None,
    save_model_to: PathLike | None = None,
    processes: int | None = None,
    samples: bool = False,
    summaries: bool | None = None,
) -> Request:
    """Read the settings and find the recordings. By default a design asks for summaries."""
    config = Path(config) if config else None
    user_settings = merged(
        read_user_settings(config, rule=rule, subject=subject), with_scene_file(settings or {})
    )
    if detector is not None:
        user_settings = merged(user_settings, {"detector": {"method": name_of(detector)}})
    if not isinstance(model, str | os.PathLike | None):
        user_settings = merged(user_settings, {"model": {"estimator": name_of(model)}})
    return Request(
        find_inputs(files, say, user_settings),
        user_settings,
        model,
        outputs,
        design,
        detector,
        config,
        Path(save_model_to) if save_model_to else None,
        processes,
        samples,
        design != Design() if summaries is None else summaries,
    )
