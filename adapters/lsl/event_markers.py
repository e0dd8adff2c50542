"""Events as short labels on a stream of type `Markers`, which EEG tools take as their events.

fixation[/OBJECT], pursuit[/OBJECT], saccade[/suspect], blink  stamped at its start
first_hit/OBJECT, object_enter/OBJECT                          at the start of the look
object_leave/OBJECT                                            at the end of the visit
trial_start[/CONDITION], trial_end[/CONDITION]                 at the app's message
period_start/NAME, period_end/NAME                             at the app's message
trigger/ID                                                     when it fired
"""

from collections.abc import Iterable, Iterator

from gazecue.adapters.lsl.own_streams import stream_xml
from gazecue.engine import events
from gazecue.engine.cues.events import Triggered

MARKERS_TYPE = "Markers"


def markers_xml(subject: str, simulated: bool = False) -> str:
    channels = [{"label": "Marker", "type": "Marker"}]
    return stream_xml(MARKERS_TYPE, subject, channels, "string", simulated=simulated)


def markers_of(some: Iterable[events.Event]) -> Iterator[tuple[str, float, bytes]]:
    """The subject, stamp and label of each event that one might cut epochs at.

    The stamp is when it began, not when that was decided. MNE selects by the parts of a label.
    """
    for event in some:
        match event:
            case events.Fixation() | events.Pursuit() | events.FirstHit() | events.ObjectEnter():
                stamp, detail = event.start, event.object
            case events.Saccade():
                stamp, detail = event.start, "suspect" if event.suspect else None
            case events.Blink():
                stamp, detail = event.start, None
            case events.ObjectLeave():
                stamp, detail = event.end, event.object
            case events.TrialStarted() | events.TrialResult():
                stamp, detail = event.time, event.condition
            case events.PeriodStarted() | events.Period():
                stamp, detail = event.time, event.period
            case Triggered():
                stamp, detail = event.time, event.id
            case _:
                continue
        label = event.type if detail is None else f"{event.type}/{detail}"
        yield event.subject, stamp, label.encode(errors="replace")
