"""The review screen: its layout, and what its keys do."""

import time
from collections.abc import Callable
from functools import partial

from textual import events
from textual.binding import Binding
from textual.geometry import Region

from gazecue.dashboards.review import picture_panels, text_panels
from gazecue.dashboards.review.keys import KEYS, TERMS
from gazecue.dashboards.review.moment import Moment, moment_of
from gazecue.dashboards.review.state import ReviewState
from gazecue.dashboards.widgets import palette
from gazecue.dashboards.widgets.field_of_view import EXTENTS_DEG
from gazecue.dashboards.widgets.keys import Help, bindings, key_lines, next_speed
from gazecue.dashboards.widgets.lines import Drawing, Line, wrap
from gazecue.dashboards.widgets.panel import Draw, Panel
from gazecue.dashboards.widgets.panel_app import Layout, PanelApp, columns, rows
from gazecue.engine.errors import InputError

WIDE = 130


class Review(PanelApp[None]):
    """The Textual app that plays trials and saves the reviewer's decisions."""

    FRAME_S = 1 / 30
    BINDINGS = [*bindings(KEYS), Binding("ctrl+c", "quit", priority=True)]  # noqa: RUF012

    def __init__(self, state: ReviewState, clock: Callable[[], float] = time.perf_counter) -> None:
        self.state = state
        self._moment = moment_of(state)
        self._list_alone = False
        self._message = ""  # shown until the next key
        self._band: list[Line] = []
        self._now = clock
        self._ticked_at = clock()
        panels = [
            Panel("header", partial(text_panels.draw_header, state)),
            Panel("band", lambda w, h: Drawing(self._band)),
            Panel("answer", partial(text_panels.draw_answer, state)),
            Panel("trials", partial(text_panels.draw_trials, state), "Trials"),
            Panel("view", self._at_playhead(picture_panels.draw_picture), "View"),
            Panel("objects", self._at_playhead(text_panels.draw_objects), "Objects"),
            Panel("timeline", partial(picture_panels.draw_timeline, state), "Time"),
            Panel("keys", lambda w, h: Drawing(key_lines(KEYS, w, h))),
        ]
        super().__init__(panels)

    def _at_playhead(self, draw: Callable[[ReviewState, Moment, int, int], Drawing]) -> Draw:
        return lambda width, height: draw(self.state, self._moment, width, height)

    def arrange(self, whole: Region) -> Layout:
        self._moment = moment_of(self.state)
        self._band = wrap(self._message, palette.ERROR_BAND, whole.width) if self._message else []
        wide = whole.width >= WIDE
        layout = rows(whole, header=1, band=len(self._band), answer=3 - wide, body=None, keys=2)
        body = layout.pop("body", None)
        if body is None or self._list_alone:
            return layout | ({"trials": body} if body else {})
        layout |= rows(body, top=None, timeline=min(5, body.height - 1))
        layout |= columns(layout.pop("top"), view=None, side=max(31, body.width // 4))
        side = layout.pop("side", body)
        objects = min(len(self.state.trial.objects), 10) + 3
        if side.height < objects + 6:
            return layout | {"objects": side}
        return layout | rows(side, objects=max(objects, side.height // 3), trials=None)

    def tick(self) -> None:
        before, self._ticked_at = self._ticked_at, self._now()
        if self.state.direction:
            self.state.advance(self._ticked_at - before)
            self._moment = moment_of(self.state)
            for name in "view", "objects", "timeline":
                self.panels[name].redraw()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self._message = ""
        await super().on_event(event)

    def on_click(self, event: events.Click) -> None:
        state, panel = self.state, event.widget
        if not isinstance(panel, Panel) or (offset := event.get_content_offset(panel)) is None:
            return
        if panel.id == "timeline":
            share = (offset.x + 0.5) / panel.size.width
            state.go_to(state.clip.start + share * (state.clip.end - state.clip.start))
        elif panel.id == "trials":
            for trial in text_panels.listed_trials(state, panel.size.height)[
                offset.y : offset.y + 1
            ]:
                state.open(trial)
        self.redraw()

    def action_play(self, direction: int) -> None:
        self.state.play(direction)

    def action_step(self, samples: int) -> None:
        self.state.step_samples(samples)

    def action_speed(self, step: int) -> None:
        self.state.speed = next_speed(self.state.speed, step)

    def action_to_onset(self) -> None:
        self.state.go_to(self.state.clip.result.start)

    def action_to_end(self) -> None:
        self.state.go_to(self.state.clip.end)

    def action_to_hit(self) -> None:
        self.state.go_to_hit()

    def action_trial(self, step: int) -> None:
        self.state.step_trials(step)

    def action_subject(self, step: int) -> None:
        self.state.step_subjects(step)

    def action_switch(self, name: str) -> None:
        setattr(self.state, name, not getattr(self.state, name))

    def action_calibration(self) -> None:
        if not self.state.trial.recording.has_calibration:
            self._message = (
                "This recording has no calibration marker, so there is no offset to switch."
            )
        else:
            self.state.switched ^= True

    def action_zoom(self) -> None:
        self.state.zoom = (self.state.zoom + 1) % len(EXTENTS_DEG)

    def action_list(self) -> None:
        self._list_alone ^= True

    def action_order(self) -> None:
        self.state.switch_order()

    def action_cursor(self, step: int) -> None:
        self.state.step_cursor(step)

    def action_help(self) -> None:
        self.push_screen(Help(KEYS, TERMS))

    def action_pick(self, index: int) -> None:
        trial = self.state.trial
        if index < len(trial.objects):
            self._save(lambda: trial.decide(trial.objects[index]))

    def action_clear(self) -> None:
        self._save(lambda: self.state.trial.decide(None))

    def action_withdraw(self) -> None:
        self._save(self.state.trial.withdraw)

    def action_accept(self) -> None:
        if self._list_alone:  # enter opens a listed trial; nobody accepts what they have not seen
            self._list_alone = False
        elif self._save(lambda: self.state.trial.decide(self.state.cursor)):
            self.state.step_trials(1)

    def _save(self, change: Callable[[], None]) -> bool:
        try:
            change()
        except InputError as error:
            self._message = f"NOT SAVED: {error}"
        except OSError as error:
            folder = self.state.trial.recording.path.parent
            self._message = f"NOT SAVED: {error.strerror} in {folder}. Review a copy elsewhere."
        self.state.cursor = self.state.trial.answer
        return not self._message
