"""The monitor's subscriptions. An engine computes a `view` only while someone subscribes to it."""

from gazecue.adapters.subscriber import KINDS, Subscriber
from gazecue.dashboards.monitor.state import MonitorState
from gazecue.dashboards.monitor.subject import SubjectHistory
from gazecue.engine.wire import FREQUENT

_ALWAYS_SUBSCRIBED = [kind for kind in KINDS if kind not in FREQUENT]
_MAX_EVENTS_PER_FRAME = 4000  # so that keys still work in a flood


class Subscriptions:
    """Receives every engine's events, and the `view` of the subject on screen.

    A replay's own monitor takes `all_views`, so that any subject can be seen while paused.
    """

    def __init__(self, endpoints: list[str], all_views: bool) -> None:
        self._everyone = Subscriber(endpoints, _ALWAYS_SUBSCRIBED + ["view"] * all_views)
        self._all_views = all_views
        self._views: Subscriber | None = None
        self._watched: tuple[str, str] | None = None

    def watch(self, subject: SubjectHistory | None) -> None:
        wanted = (subject.endpoint, subject.name) if subject else None
        if wanted == self._watched or self._all_views:
            return
        if self._views:
            self._views.close()
        self._views = Subscriber(wanted[0], ["view"], wanted[1]) if wanted else None
        self._watched = wanted

    def drain_into(self, state: MonitorState) -> None:
        for subscriber in filter(None, (self._everyone, self._views)):
            for _ in range(_MAX_EVENTS_PER_FRAME):
                if (event := subscriber.receive(0)) is None:
                    break
                state.apply(subscriber.endpoint, event)
        state.unreadable = self._everyone.unreadable

    def close(self) -> None:
        self.watch(None)
        self._everyone.close()
