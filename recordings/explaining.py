"""`gazecue.explain`: why each object has its odds, in a layout or at a moment of a recording."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from gazecue.engine.errors import InputError
from gazecue.engine.model.explanation import Explanation, explain_odds
from gazecue.engine.model.layouts import read_layout
from gazecue.recordings.formats.model_file import load_model


def explain(
    source: str | os.PathLike[str] | Sequence[str | Sequence[float]],
    time: float | None = None,
    *,
    subject: str | None = None,
    model: str | Path | None = None,
    config: str | os.PathLike[str] | None = None,
) -> list[Explanation]:
    """Each object's odds, with what each term adds to them.

    `source` is a recording, with a `time` as its events give it, and the likeliest object comes
    first. Or it is a list of objects as `predict` takes them, which keep their order.

    >>> [reason.term for reason in explain([(5, 4), (15, 8)])[0].reasons]
    ['eccentricity', 'size']
    """
    if isinstance(source, str | os.PathLike):
        if time is None:
            raise InputError("give the time in the recording at which to explain the odds")
        return _explain_moment(Path(source), time, subject, model, Path(config) if config else None)
    group, layout = load_model(model or "paper"), read_layout(source)
    explanations = explain_odds(group, layout, group.odds(layout))
    return [replace(each, id=str(number)) for number, each in enumerate(explanations, 1)]


def _explain_moment(
    path: Path, time: float, subject: str | None, model: str | Path | None, config: Path | None
) -> list[Explanation]:
    # Imported here so that a layout does not load numba.
    from gazecue.engine.session.outputs import Outputs
    from gazecue.recordings.formats.settings_file import read_user_settings
    from gazecue.recordings.load import load_recording
    from gazecue.recordings.playback.player import STRETCH_S, Player

    recording = load_recording(path, read_user_settings(config))
    group = load_model(model, recording.settings.model)
    player = Player(recording, group, Outputs(status=False), recorded_models=model is None)
    if not player.start <= time < player.end:
        raise InputError(
            f"{path} runs from {player.start:.3f} to {player.end:.3f} s, not at {time}"
        )
    while (until := player.next_due() + STRETCH_S) < time:
        player.advance(until)
    player.advance(time)
    present = {session.subject.id: session.subject for session in player.sessions}
    if subject is None and len(present) == 1:
        (subject,) = present
    if subject not in present:
        names = ", ".join(map(repr, present)) or "nobody"
        raise InputError(f"name one of the subjects who are there at {time} s: {names}")
    return present[subject].odds.explain()
