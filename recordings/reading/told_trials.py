"""Finds the trials whose results, by the true stamps, are not those that the app was told."""

from bisect import bisect_left
from operator import attrgetter

import msgspec

from gazecue.engine.events import TrialResult
from gazecue.engine.limits import MAX_SUBJECTS

SAME_S = 0.001
MOST_DESCRIBED = 5
_START = attrgetter("start")


class ToldTrial(msgspec.Struct):
    """The part of a recorded `trial_end` that every version has."""

    subject: str
    trial: str
    time: float
    start: float
    first: str | None
    first_start: float | None
    late: bool = False


def told_trials(events: list[str]) -> list[ToldTrial]:
    """The trials among a recording's events."""
    told = []
    for text in events:
        if text.startswith('{"type":"trial_end"'):
            try:
                told.append(msgspec.json.decode(text, type=ToldTrial))
            except (msgspec.MsgspecError, UnicodeError):
                continue
    return told


class Differences:
    """Compares each trial of a replay with the one of its name that began nearest to it, live."""

    def __init__(self, told: list[ToldTrial]) -> None:
        self._told: dict[str, list[ToldTrial]] = {}
        for each in sorted(told, key=_START):
            self._told.setdefault(each.trial, []).append(each)
        self._found: list[tuple[str, str]] = []  # each trial, and how it differs

    def hear(self, event: TrialResult) -> None:
        if not (event.objects and (alike := self._told.get(event.trial))):
            return
        place = bisect_left(alike, event.start, key=_START)
        told = min(
            alike[max(0, place - MAX_SUBJECTS) : place + MAX_SUBJECTS],
            key=lambda one: (one.subject != event.subject, abs(one.start - event.start)),
        )
        if told.first != event.first or abs(_latency_s(told) - _latency_s(event)) > SAME_S:
            text = f"{_outcome(event)}, and live {_outcome(told)}"
        elif event.late or told.late:
            text = f"{_outcome(event)}, but its live events were wrong or late"
        else:
            return
        self._found.append((f"{event.subject}'s trial {event.trial}", text))

    def notes(self) -> list[str]:
        if not (found := self._found):
            return []
        listed = "; ".join(f"{trial} has {text}" for trial, text in found[:MOST_DESCRIBED])
        if others := [trial for trial, _ in found[MOST_DESCRIBED:]]:
            listed += f"; also {', '.join(others)}"
        return [
            f"{len(found)} trial(s) differ from what the app was told, because input came late, "
            "the engine restarted, or the settings or gazecue have changed. These results go by "
            f"the true stamps: {listed}"
        ]


def _latency_s(trial: ToldTrial | TrialResult) -> float:
    return 0.0 if trial.first_start is None else trial.first_start - trial.start


def _outcome(trial: ToldTrial | TrialResult) -> str:
    return f"{trial.first} after {_latency_s(trial):.3f} s" if trial.first else "no first look"
