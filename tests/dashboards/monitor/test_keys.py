import pytest
from screen_rig import heartbeat, status, until, view, view_object, watching
from textual.events import Key

from gazecue.dashboards.monitor.keys import TITLES
from gazecue.engine import events
from gazecue.engine.density.events import Density, DensitySide
from gazecue.engine.live.controls import Control


async def two_subjects(screen, **changes):
    await screen.send(status("p1"), status("p2"), heartbeat("p1", "p2", **changes))
    await until(lambda: next(iter(screen.app.state.engines.values())).status)
    await screen.shows("►p1", " p2")


def hit(subject, trial, name):
    return events.FirstHit(
        subject=subject, time=1, trial=trial, object=name, start=1, rule="default"
    )


async def test_arrows_and_clicks_choose_the_one_subject_whose_view_is_subscribed_to():
    async with watching() as screen:
        await two_subjects(screen)

        def views():
            return {topic for topic in screen.engines[0].topics if topic.startswith("view")}

        for key, name in ("down", "p2"), ("up", "p1"), ("j", "p2"), ("k", "p1"):
            await screen.pilot.press(key)
            await screen.shows(f"►{name}", f"View of {name}")
            await until(lambda name=name: views() == {f"view/{name}\n"})
        await screen.pilot.click("#subjects", offset=(5, 3))
        await screen.shows("►p2")
        await screen.pilot.press("8")
        await until(lambda: not views())
        assert not {"foveation/", "attention/", ""} & screen.engines[0].topics


async def test_enter_opens_a_subject_digits_enlarge_panels_and_escape_goes_back():
    async with watching() as screen:
        await two_subjects(screen)
        await screen.pilot.press("enter")
        await screen.shows("View", "Odds", "First looks", "Timeline", "Model", "Cues", "Log")
        assert "Subjects" not in screen.text
        for number, (name, title) in enumerate(TITLES.items(), 1):
            await screen.pilot.press(str(number))
            await screen.shows(f"{number} {title}")
            await until(lambda name=name: screen.app.layout[name].size == (80, 22))
        await screen.pilot.press("t")
        await screen.shows("Nothing is wrong")
        await screen.pilot.press("escape")
        await screen.shows("Timeline")
        await screen.pilot.press("escape")
        await screen.shows("Subjects (2)")


async def test_z_zooms_the_view():
    async with watching() as screen:
        await two_subjects(screen)
        await screen.send(view("p1", view_object("near"), view_object("far", yaw_deg=45)))
        await screen.pilot.press("1")
        await screen.shows("near", "far")
        await screen.pilot.press("z")
        await screen.hides("far")
        assert "near" in screen.text


async def test_the_log_is_filtered_by_words_subject_and_kind():
    async with watching() as screen:
        await two_subjects(screen)
        blink = events.Blink(subject="p1", time=1, start=0.5, end=0.62)
        await screen.send(
            blink, hit("p2", "1", "vase"), hit("p1", "1", "cup"), hit("p1", "2", "quilt")
        )
        await screen.pilot.press("8")
        await screen.shows("at cup", "at quilt")
        assert "vase" not in screen.text and "blink" not in screen.text
        await screen.pilot.press("a", "e")
        await screen.shows("at vase", "blink of 120 ms")
        await screen.pilot.press("slash", "q", "U", "enter")
        await screen.hides("at cup")
        await screen.shows("at quilt", "matching “qU”", "? help")
        await screen.pilot.press("escape")
        await screen.shows("at cup")
        await screen.pilot.press("slash", "minus", "c", "u")
        await screen.hides("at cup")
        await screen.pilot.press("escape")
        await screen.shows("at cup", "? help")


async def test_words_typed_in_a_burst_reach_the_filter_and_quit_nothing():
    async with watching() as screen:
        await two_subjects(screen)
        for name, character in ("slash", "/"), ("q", "q"), ("slash", "/"), ("t", "t"):
            screen.app.post_message(Key(name, character))
        await screen.shows("matching “q/t”")


async def test_a_scrolled_log_stays_put_until_end():
    async with watching() as screen:
        await two_subjects(screen)
        await screen.send(*(hit("p1", str(number), "cup") for number in range(70)))
        await screen.pilot.press("8")
        await screen.shows("trial 69:")
        await screen.pilot.press("pageup", "pageup")
        await screen.send(hit("p1", "late", "cup"))
        await until(lambda: screen.app.page.subject.trials[-1].name == "late")
        await screen.pilot.press("pagedown")
        await screen.shows("trial 30:", "trial 49:", "scrolled back")
        await screen.pilot.press("end")
        await screen.shows("trial late:")


async def test_c_shows_each_point_cloud_with_its_warnings():
    async with watching() as screen:
        await two_subjects(screen)
        for name in "bust", "urn":
            await screen.send(
                Density(
                    time=1,
                    cloud=name,
                    points=9,
                    sides=[DensitySide("front", [" 09", "000"])],
                    viewers=["p1"],
                    fixations=7,
                    on_cloud=5,
                    valid_viewings=0,
                    left_out_viewings=0,
                    error_deg=1.5,
                    error_assumed=True,
                    warnings=["Few fixations hit it."],
                )
            )
        await screen.pilot.press("c")
        await screen.shows("Point cloud bust", "▄▀▀", "5 of 7", "1.5° assumed", "Few fixations")
        await screen.pilot.press("c")
        await screen.shows("Point cloud urn")


async def test_help_lists_the_keys_and_q_only_closes_it():
    async with watching() as screen:
        await screen.pilot.press("question_mark")
        await screen.shows("choose a subject", "zoom the view")
        await screen.pilot.press("q")
        await screen.shows("Waiting for an engine")


async def test_replay_keys_send_controls():
    async with watching("replay") as screen:
        playback = events.Playback(65, 600, 1.0, False, 3, 50)
        await two_subjects(screen, mode="replay", playback=playback)
        await screen.shows("playing 1× 1:05/10:00 trial 3/50", "space pause")
        for key, control in (
            ("space", Control("pause")),
            ("space", Control("resume")),
            ("plus", Control("speed", 2)),
            ("equals_sign", Control("speed", 4)),
            ("minus", Control("speed", 2)),
            ("right", Control("skip_trials", 1)),
            ("left", Control("skip_trials", -1)),
            ("shift+right", Control("skip_trials", 10)),
            ("shift+left", Control("skip_trials", -10)),
        ):
            await screen.pilot.press(key)
            await until(screen.pipe.poll)
            assert screen.pipe.recv() == control


@pytest.mark.parametrize(
    ("mode", "recorded_to", "keys", "asked"),
    [
        ("run", None, ["q"], "stop"),
        ("run", "a.xdf", ["q", "s"], "stop"),
        ("run", "a.xdf", ["ctrl+q", "d"], "detach"),
        ("run", "a.xdf", ["q", "q", "q", "enter", "escape", "q", "d"], "detach"),
        ("run", "a.xdf", ["ctrl+c"], "stop"),
        ("run", "a.xdf", ["q", "ctrl+c"], "stop"),
        ("run", "a.xdf", ["slash", "ctrl+c"], "stop"),
        (None, "a.xdf", ["q"], None),
    ],
)
async def test_only_a_deliberate_key_ends_a_recording(mode, recorded_to, keys, asked):
    async with watching(mode) as screen:
        await two_subjects(screen, recorded_to=recorded_to)
        await screen.pilot.press(*keys[:-1])
        assert screen.app.return_code is None
        await screen.pilot.press(keys[-1])
        await until(lambda: screen.app.return_code == 0)
    assert screen.app.return_value == (asked and Control(asked))


async def test_q_asks_while_a_live_engine_has_not_said_whether_it_records():
    async with watching("run") as screen:
        await screen.pilot.press("q")
        await screen.shows("may be recording", "keep recording")


async def test_q_asks_when_only_a_subject_is_recorded():
    async with watching("run") as screen:
        await screen.send(heartbeat("p1"), status("p1", recorded_to="people/p1.xdf"))
        await screen.shows("● REC")
        await screen.pilot.press("q")
        await screen.shows("A recording is running", "people/p1.xdf")


async def test_the_folder_is_not_counted_among_the_files():
    async with watching("run") as screen:
        files = [status(id, recorded_to=f"people/{id}.xdf") for id in ("p1", "p2")]
        await screen.send(heartbeat("p1", "p2", recorded_to="people"), *files)
        await screen.shows("● REC 2 files")
