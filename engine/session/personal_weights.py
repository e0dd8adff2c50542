"""Takes a person's own weights out of a live session that turns out to be someone else's."""

from collections.abc import Callable

from gazecue.engine.cues.shown import ShownCues
from gazecue.engine.messages import Message
from gazecue.engine.model.group import GroupModel
from gazecue.engine.samples import Batch, Stamped
from gazecue.engine.session.outputs import Outputs
from gazecue.engine.session.scheduler import Scheduler
from gazecue.engine.session.start import SessionStart
from gazecue.engine.session.subject import SubjectSession
from gazecue.engine.settings import Settings


def without_weights(
    group: GroupModel,
    start: SessionStart,
    declared: list[Message],
    settings: Settings,
    outputs: Outputs,
    shown: ShownCues | None,
) -> Callable[[], Scheduler] | None:
    """What begins a session again with the shared weights alone; None if it has no others."""
    shared = group.to_json(subjects=())
    if shared == group.to_json(subjects=[start.headset.subject]):
        return None

    def remake() -> Scheduler:
        model = GroupModel.from_json(shared).for_subject("")
        subject = SubjectSession(start, settings, model, shown)
        scheduler = Scheduler(subject, settings, outputs)
        scheduler.feed(Batch(scene=[Stamped(start.time, each) for each in declared]), start.time)
        subject.state.scene.meshes.spare_unused()
        subject.take_events()
        return scheduler

    return remake
