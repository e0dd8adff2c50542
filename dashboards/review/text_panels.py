"""The review screen's text panels: the trial's answers, its objects, and the list of trials."""

from rich.cells import cell_len
from rich.segment import Segment

from gazecue.dashboards.review.moment import Moment
from gazecue.dashboards.review.picture_panels import OBJECT_KEYS
from gazecue.dashboards.review.state import ReviewState
from gazecue.dashboards.review.trials import ReviewTrial, summary
from gazecue.dashboards.widgets import palette
from gazecue.dashboards.widgets.lines import (
    Drawing,
    Line,
    bar,
    formatted,
    highlighted,
    length,
    shorten,
    span,
    spread,
    window,
)

NEAR_DEG = 15.0  # an object's bar starts to fill as gaze comes within this of its centre
NO_HIT = "no hit"


def draw_header(state: ReviewState, width: int, _: int) -> Drawing:
    trial, trials = state.trial, state.trials
    recording, result = trial.recording, trial.result
    left = [span(" review ", palette.BADGE)]
    left += [span(" SIMULATED ", palette.SIMULATED)] * recording.simulated
    left += [
        span(f" {shorten(result.subject, 20)}, trial {shorten(result.trial, 20)} ", palette.STRONG)
    ]
    right = f" {summary(trials)} "
    left += [span(recording.path.name, palette.DIM, max(0, width - length(left) - len(right)))]
    return Drawing([spread(left, [span(right, palette.DIM)], width)])


def draw_answer(state: ReviewState, width: int, _: int) -> Drawing:
    trial, shown = state.trial, state.clip.result
    if trial.decision is None:
        decision = span("automatic, not yet checked", palette.DIM)
    elif trial.overridden:
        decision = span(f"≠ your override of {trial.result.first or NO_HIT}, saved", palette.CUED)
    else:
        decision = span("✓ confirmed by you, saved", palette.GOOD)
    answer = [
        span(" First hit: ", palette.DIM),
        span(f"★ {shorten(trial.answer or NO_HIT, 24)}  ", palette.GOOD),
        decision,
    ]
    paper = (
        f"{shown.paper_first} at {shown.paper_angle_deg:g}°"
        if shown.paper_first and shown.paper_angle_deg
        else NO_HIT
    )
    rules = [
        span(" Default rule: ", palette.DIM),
        span(shown.default_first or NO_HIT),
        span("  Paper's rule: ", palette.DIM),
        span(paper),
    ]
    if shown.on_object_at_onset:
        rules += [span("  At onset on: ", palette.DIM), span(shown.on_object_at_onset)]
    doubts = span(" ✓ No reason for doubt ", palette.DIM)
    if trial.doubts:
        doubts = span(f" ▲ Doubtful: {', '.join(trial.doubts)} ", palette.WARNING)
    if width >= 130:
        return Drawing(
            [spread(answer, [doubts], width), spread(rules, [_calibration(state)], width)]
        )
    return Drawing([spread(answer, [_calibration(state)], width), rules, [doubts]])


def _calibration(state: ReviewState) -> Segment:
    recording = state.trial.recording
    if not recording.has_calibration:
        return span(" no calibration ", palette.FAINT)
    style = palette.WARNING if state.switched else palette.DIM
    if recording.calibrated == state.switched:
        return span(" calibration OFF ", style)
    return span(f" calibration on, {formatted(state.clip.correction_deg or 0, '.1f', '°')} ", style)


def draw_objects(state: ReviewState, moment: Moment, width: int, height: int) -> Drawing:
    answers = [*state.trial.objects, None]
    longest = max(cell_len(name or NO_HIT) for name in answers)
    name_width = max(1, min(longest, width - 15))
    lines: list[Line] = []
    rows = window(len(answers), answers.index(state.cursor), height)
    for row in rows:
        name, is_answer = answers[row], answers[row] == state.trial.answer
        style = palette.GOOD if is_answer else palette.PLAIN
        line = [
            span("►" if name == state.cursor else " ", palette.KEY),
            span("x" if name is None else OBJECT_KEYS[row : row + 1], palette.KEY, 1),
            span("★" if is_answer else " ", style),
            span(name or NO_HIT, style, name_width),
        ]
        if name is not None:
            angle_deg = moment.angles_deg.get(name)
            nearness = 0.0 if angle_deg is None else 1 - angle_deg / NEAR_DEG
            line.append(span(formatted(angle_deg, ".1f", "°") + " ", style, 8, right=True))
            line += bar(nearness, max(0, width - name_width - 11), palette.GAZE)
        lines.append(highlighted(line, name == state.cursor))
    hidden = len(answers) - len(rows)
    return Drawing(
        lines,
        f"{hidden} more · tab moves" if hidden else "its key makes it the hit",
        "(° from gaze)",
    )


def listed_trials(state: ReviewState, height: int) -> list[ReviewTrial]:
    return [
        state.queue[row] for row in window(len(state.queue), state.queue.index(state.trial), height)
    ]


def draw_trials(state: ReviewState, width: int, height: int) -> Drawing:
    trials = listed_trials(state, height)
    subject_width = min(max(cell_len(trial.result.subject) for trial in trials), max(8, width // 4))
    trial_width = min(max(cell_len(trial.result.trial) for trial in trials), max(5, width // 6))
    answer_width = max(1, min(16, width - subject_width - trial_width - 9))
    lines = []
    for trial in trials:
        sign, style = ("✓", palette.GOOD) if trial.decision else (" ", palette.PLAIN)
        if trial.overridden:
            sign, style = "≠", palette.CUED
        doubts = ", ".join(trial.doubts) if width >= 60 else "▲" * len(trial.doubts)
        line = [
            span("►" if trial is state.trial else " ", palette.KEY),
            span(trial.result.subject, palette.DIM, subject_width),
            span(trial.result.trial, palette.PLAIN, trial_width + 1, right=True),
            span(f" {sign} ", style),
            span(trial.answer or NO_HIT, style, answer_width),
            span(f" {doubts}", palette.WARNING),
        ]
        lines.append(highlighted(line, trial is state.trial))
    waiting = sum(bool(trial.doubts) and not trial.decision for trial in state.trials)
    order = "doubtful first" if state.doubtful_first else "as recorded"
    return Drawing(
        lines,
        f"▲ {waiting} doubtful to go",
        f"{state.queue.index(state.trial) + 1}/{len(state.queue)}, {order}",
    )
