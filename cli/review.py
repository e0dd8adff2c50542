"""`gazecue review`: play recorded trials, and check their first hits."""

from pathlib import Path
from typing import Annotated

import typer

from gazecue.cli import options
from gazecue.cli.terminal import tell
from gazecue.engine.errors import InputError, NoGazeError


def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="XDF files, CSV logs or folders.")
    ],
    config: options.Config = None,
    rule: options.Rule = None,
    subject: options.Subject = None,
    speed: Annotated[float, typer.Option(metavar="X", help="The speed of play at first.")] = 0.5,
) -> None:
    """Play recorded trials, and confirm or override their first hits.

    Decisions are saved at once in FILE.overrides.json, and `gazecue analyze` applies them.
    """
    from gazecue.adapters.first_start import compile_kernels
    from gazecue.dashboards.review.app import Review
    from gazecue.dashboards.review.state import ReviewState
    from gazecue.dashboards.review.trials import summary, trials_to_review
    from gazecue.dashboards.widgets.panel_app import has_terminal
    from gazecue.recordings.playback.playable import load_playable
    from gazecue.recordings.results.inputs import find_inputs

    if not 0 < speed <= 1000:
        raise InputError(f"--speed must be above 0 and at most 1000, not {speed:g}")
    user_settings = options.user_settings(config, rule, subject)
    inputs = find_inputs(files, tell, user_settings)
    if not has_terminal():
        raise InputError("review needs a terminal; `gazecue analyze` works without one")
    compile_kernels("analysis")
    recordings = []
    for number, each in enumerate(inputs, 1):
        tell(f"Reading {each.path} ({number} of {len(inputs)})")
        try:
            recordings.append(load_playable(each.path, user_settings))
        except NoGazeError as error:
            tell(f"  Left out: {error}")
            continue
        for note in recordings[-1].notes:
            tell(f"  {note}")
    trials = trials_to_review(recordings)
    if not trials:
        raise InputError("there is no trial to review: no scene stream has a trial_start message")
    review = Review(ReviewState(trials, speed))
    review.run()
    tell(f"Trials: {summary(trials)}.")
    raise typer.Exit(review.return_code or 0)
