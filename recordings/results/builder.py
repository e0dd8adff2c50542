"""Writes one recording's events as they come, and gathers the rows of its tables."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import asdict

from gazecue.engine import events
from gazecue.engine.cues.events import Cue
from gazecue.engine.gaze.usable import in_session
from gazecue.engine.geometry.axes import INTO_ENGINE
from gazecue.engine.samples import SubjectSamples
from gazecue.recordings.formats.overrides import apply_overrides
from gazecue.recordings.formats.spreadsheet import append_columns
from gazecue.recordings.results.channels import Channels
from gazecue.recordings.results.columns import SUBJECT_ATTRIBUTE, file_of
from gazecue.recordings.results.copies import Stretch, is_covered, is_within, uncovered_s
from gazecue.recordings.results.folder import EVENTS, MOSTLY_LOST
from gazecue.recordings.results.tables import (
    TABLE_OF,
    Cells,
    SpanRows,
    event_columns,
    guide_rows,
    prefixed,
    span_rows,
)

SAMPLE_PARTS = "samples"
_COUNTS = ("trials", "usable_trials", "first_hits", "overridden", "problems")
_ROWS_AT_ONCE = 4096
_BOOKKEEPING = {
    *(events.SubjectStart, events.SubjectEnd),
    *(events.TrialResult, events.Period, events.Problem, Cue),
}
_encode_lines = msgspec.json.Encoder().encode_lines


@dataclass
class SubjectRecord:
    """What is gathered of one subject session."""

    start: events.SubjectStart
    end: events.SubjectEnd = field(init=False)
    counts: Counter[str] = field(default_factory=Counter)  # by column of the quality table

    def cells(self) -> Cells:
        """What each of the subject's rows says. Some of it may have come after the start."""
        return prefixed(SUBJECT_ATTRIBUTE, self.start.attributes | self.end.attributes) | {
            "simulated": self.start.simulated or self.end.simulated,
            "gaze_source": self.end.gaze_source,
        }


class TableBuilder:
    """Turns one recording's events and samples into its share of the results, in `folder`.

    What begins in a `skipped` stretch is left out, since another recording supplies it.
    """

    def __init__(
        self, folder: Path, name: str, skipped: dict[str, list[Stretch]], with_samples: bool
    ) -> None:
        self._folder, self._name, self._skipped = folder, name, skipped
        self.problems: Counter[str] = Counter()
        self.records: list[SubjectRecord] = []
        self.unused_decisions = 0  # a reviewer's, on skipped trials
        self._present: dict[str, SubjectRecord] = {}
        self._converts = False
        self._waiting: dict[type, list[Any]] = {kind: [] for kind in TABLE_OF}
        self._trials: list[tuple[events.TrialResult, SubjectRecord]] = []
        self._periods: list[tuple[events.Period, SubjectRecord]] = []
        self._guides: list[tuple[Cue, SubjectRecord]] = []
        self._channels = Channels(folder / "channels")
        self._samples = None
        if with_samples:
            from gazecue.recordings.results.samples import SampleWriter  # polars is slow to import

            self._samples = SampleWriter(folder / SAMPLE_PARTS, name, skipped)

    def take_samples(self, samples: SubjectSamples) -> None:
        self._channels.take(samples)
        if self._samples:
            self._samples.take(samples)

    def take_events(self, batches: Iterable[list[events.Event]]) -> None:
        name, waiting = self._name, self._waiting
        with (self._folder / EVENTS).open("wb") as lines:
            for batch in batches:
                if self._samples:
                    self._samples.hear(batch)
                for event in batch:
                    event.recording = name
                    if (kind := type(event)) in waiting:
                        waiting[kind].append(event)
                    elif kind in _BOOKKEEPING:
                        self._note(event)
                lines.write(_encode_lines(self._counted(batch)))
                self._write_rows(at_least=_ROWS_AT_ONCE)
        if self._samples:
            self._samples.close()

    def _counted(self, some: list[Any]) -> list[Any]:
        return [event for event in some if self._counts(event)] if self._skipped else some

    def _counts(self, event: events.Event) -> bool:
        if not (skipped := self._skipped.get(event.subject)):
            return True
        if isinstance(event, events.SubjectStart | events.SubjectEnd):
            return True
        return not is_within(np.array([getattr(event, "start", event.time)]), skipped)[0]

    def _note(self, event: events.Event) -> None:
        if isinstance(event, events.SubjectStart):
            self._present[event.subject] = SubjectRecord(event)
            self._converts |= event.axes != "unity"
            return
        record = self._present[event.subject]
        if isinstance(event, events.TrialResult):
            self._trials.append((event, record))
        elif isinstance(event, events.Period):
            self._periods.append((event, record))
        elif isinstance(event, Cue) and event.state != "on" and self._counts(event):
            self._guides.append((event, record))
        elif isinstance(event, events.Problem) and self._counts(event):
            record.counts["problems"] += 1
            self.problems[event.message] += 1
        elif isinstance(event, events.SubjectEnd):
            self._write_rows(at_least=1)
            record.end = event
            if not is_covered(
                (record.start.time, event.time), self._skipped.get(event.subject, [])
            ):
                self.records.append(record)

    def _write_rows(self, at_least: int) -> None:
        for kind, waiting in self._waiting.items():
            if len(waiting) < at_least:
                continue
            table, some = TABLE_OF[kind], self._counted(waiting)
            for subject, count in Counter(map(attrgetter("subject"), some)).items():
                self._present[subject].counts[table] += count
            if self._converts:
                some = [INTO_ENGINE[self._present[e.subject].start.axes].convert(e) for e in some]
            if some:
                append_columns(self._folder / file_of(table), event_columns(table, some))
            waiting.clear()

    def trials(self, recording: Path, rule: str) -> list[SpanRows]:
        """The trials, with a reviewer's decisions. They are counted for `sessions`."""
        results = [in_session(result, record.end.quality) for result, record in self._trials]
        numbers: Counter[str] = Counter()
        trials = []
        for verdict, (_, record) in zip(
            apply_overrides(recording, results), self._trials, strict=True
        ):
            result = verdict.result
            numbers[result.subject] += 1
            if not self._counts(result):
                self.unused_decisions += verdict.reviewed
                continue
            rows = self._span(result, record, "trial", result.trial, numbers[result.subject])
            rows.cells.update(
                reviewed=verdict.reviewed,
                overridden=verdict.overridden,
                automatic_first=verdict.automatic,
                gaze_source=result.gaze_source,
                rule=rule,
            )
            trials.append(rows)
            record.counts.update(
                trials=1,
                usable_trials=int(result.usable),
                first_hits=int(result.first is not None),
                overridden=int(verdict.overridden),
            )
        return trials

    def periods(self) -> list[SpanRows]:
        numbers: defaultdict[str, int] = defaultdict(int)
        periods = []
        for period, record in sorted(self._periods, key=lambda each: each[0].start):
            numbers[period.subject] += 1
            if self._counts(period):
                rows = self._span(period, record, "period", period.period, numbers[period.subject])
                reason = "gaze_lost" if period.data_loss > MOSTLY_LOST else None
                reason = "frozen" if period.frozen or record.end.quality.frozen else reason
                rows.cells.update(usable=not reason, unusable_reason=reason)
                periods.append(rows)
        return periods

    def guides(self) -> list[SpanRows]:
        guides = []
        for last, record in self._guides:
            guides.append(rows := guide_rows(last))
            quality = record.end.quality
            is_usable = not quality.frozen and (quality.data_loss or 0) <= MOSTLY_LOST
            rows.cells |= record.cells() | {"usable": is_usable}
        return guides

    def sessions(self) -> list[SpanRows]:
        # Until the app names its subject a headset has a name of its own, which is nobody's.
        worn = [each for each in self.records if each.end.quality.samples or each.counts.total()]
        sessions = []
        for record in worn or self.records:
            end, extent = record.end, (record.start.time, record.end.time)
            cells: Cells = dict.fromkeys([*TABLE_OF.values(), *_COUNTS], 0)
            cells |= asdict(end) | asdict(end.quality) | record.counts | record.cells()
            cells |= self._channels.means(end.subject, *extent)
            cells["start"], cells["end"] = extent
            if skipped := self._skipped.get(end.subject):
                cells["duration_s"] = uncovered_s(extent, skipped)
            sessions.append(SpanRows(cells))
        return sessions

    def _span(
        self,
        span: events.TrialResult | events.Period,
        record: SubjectRecord,
        kind: str,
        name: str,
        number: int,
    ) -> SpanRows:
        rows, key = span_rows(span), (self._name, span.subject, kind, name, number)
        rows.cells |= record.cells() | {f"{kind}_number": number}
        rows.cells |= self._channels.means(span.subject, span.start, span.time)
        trace = self._folder / file_of("pupil")
        rows.cells |= self._channels.write_trace(trace, key, span.start, span.time)
        return rows
