"""Runs the check of plausibility on a live headset, a little each second."""

from collections.abc import Callable

import numpy as np

from gazecue.engine.events import Fault
from gazecue.engine.fields import Role
from gazecue.engine.geometry.axes import INTO_ENGINE
from gazecue.engine.messages import MarkerStart
from gazecue.engine.samples import Floats, Stamped
from gazecue.engine.streams.excerpt import Signal
from gazecue.engine.streams.input_stream import InputStream, ReceivedBatch, Sample
from gazecue.engine.streams.marker_looks import MOST_MARKERS, MarkerLook, marker_edges, marker_looks
from gazecue.engine.streams.plausibility import Finding, Steps, check_in_steps

_JUDGED_AFTER = (10, 30, 60, 120)  # reports, and so seconds; after the last it starts afresh
_REST = 290  # reports, once the reading is settled
_STEPS_A_REPORT = 2


class LiveCheck:
    """Gathers one subject's samples from a pair of streams, and says what is implausible."""

    def __init__(
        self, streams: dict[Role, InputStream], on_error: Callable[[Exception], None]
    ) -> None:
        self._streams, self._on_error = streams, on_error
        self._source: object = None
        self._new: list[Sample] = []
        self._gathered: dict[InputStream, list[tuple[Floats, Floats]]] = {}
        self._edges: list[Stamped] = []  # of markers that are not yet among the looks
        self._looks: list[MarkerLook] = []
        self._has_new_look = False
        self._reports = 0  # below zero while it rests
        self._steps: Steps | None = None
        self._findings: list[Finding] = []

    def gather(self, batch: ReceivedBatch) -> None:
        if batch.scene and (edges := marker_edges(batch.scene)):
            self._edges += edges
            self._reports = max(self._reports, 0)
        if self._reports >= 0:
            self._new += batch.gaze
            self._new += batch.head

    def faults(self, subject: str) -> list[Fault]:
        """Call this once a second."""
        gaze = self._streams.get("gaze")
        head = self._streams.get("head") or (gaze if gaze and "head" in gaze.roles else None)
        if self._source != (subject, gaze, head):
            self._source, self._steps, self._findings = (subject, gaze, head), None, []
            self._gathered, self._looks, self._reports = {}, [], 0
        self._reports += 1
        if self._reports > 0:
            try:
                self._work(gaze, head)
            except Exception as error:  # noqa: BLE001 - a check must never cost a recording
                self._steps, self._gathered, self._edges = None, {}, []
                self._on_error(error)
        # The subject session reports a stuck eye itself.
        return [_as_fault(finding) for finding in self._findings if finding.code != "stuck"]

    def _work(self, gaze: InputStream | None, head: InputStream | None) -> None:
        new, self._new = self._new, []
        for stream in {gaze, head}:
            if stream and (samples := [each for each in new if each.stream is stream]):
                times = np.array([each.stamp + each.offset_s for each in samples])
                values = np.frombuffer(b"".join([each.value for each in samples]))
                self._gathered.setdefault(stream, []).append(
                    (times, values.reshape(len(times), -1))
                )
        if len(self._edges) > 1:
            self._find_looks(self._signal(gaze, 0))
        is_due = self._has_new_look or self._reports in _JUDGED_AFTER
        if self._steps:
            self._go_on(self._steps)
        elif is_due and (signal := self._signal(gaze, 0)):
            self._steps = check_in_steps(signal, self._signal(head, -1), self._looks)
            self._has_new_look = False
        if self._reports >= _JUDGED_AFTER[-1]:
            self._gathered, self._reports = {}, 0

    def _find_looks(self, gaze: Signal | None) -> None:
        edges, self._edges = self._edges, self._edges[-1:]
        if gaze and (scene := self._streams.get("scene")):
            axes = INTO_ENGINE[str(scene.readers[0].mapping.axes or "unity")]
            if looks := marker_looks(edges, axes, gaze.rows_between):
                self._looks, self._has_new_look = [*self._looks, *looks][-MOST_MARKERS:], True

    def _signal(self, stream: InputStream | None, reader: int) -> Signal | None:
        if stream is None or stream not in self._gathered:
            return None
        times, values = map(np.concatenate, zip(*self._gathered[stream], strict=True))
        return Signal(stream.readers[reader], np.maximum.accumulate(times), values)

    def _go_on(self, steps: Steps) -> None:
        try:
            for _ in range(_STEPS_A_REPORT):
                next(steps)
        except StopIteration as end:
            found, is_settled = end.value
            # A wrong reading stays wrong, also while the head is too still to show it.
            is_shown = any(finding.stops_analysis for finding in found)
            kept = [] if is_shown else [each for each in self._findings if each.stops_analysis]
            self._findings, self._steps = kept + found, None
            at_marker = self._has_new_look or any(
                isinstance(edge.message, MarkerStart) for edge in self._edges
            )
            if is_settled and not (found or at_marker) and self._reports > _JUDGED_AFTER[0]:
                self._gathered, self._reports = {}, -_REST


def _as_fault(finding: Finding) -> Fault:
    text = finding.text[0].upper() + finding.text[1:]
    if not finding.stops_analysis:
        return Fault(finding.code, "warning" if finding.severity == "poor" else "note", f"{text}.")
    advice = finding.settings_in_a_line()
    return Fault(
        "implausible", "error", f"{text}. Events are wrong, but a recording keeps all.{advice}"
    )
