"""Applies the live rules for message order and subjects to a file, where names are known ahead."""

import math
from collections.abc import Iterable

from msgspec.structs import replace

from gazecue.adapters.lsl.phantoms import CLOSES_WITHIN_S
from gazecue.engine.headset import AppGone, Headset, Named, NextSubject, SubjectUnknown
from gazecue.engine.messages import MarkerStart, NewSubject, PeriodStart, TrialStart
from gazecue.engine.samples import Batch, Floats, Stamped
from gazecue.engine.session.current_subject import NAMING, CurrentSubject
from gazecue.engine.session.message_order import MessageOrder
from gazecue.recordings.formats.stored_poses import by_due, is_in_order, poses_in


def as_heard(headset: Headset, batch: Batch, sent: Iterable[Stamped]) -> Headset:
    """Give a batch the messages that were `sent`, in their turn. Gives the first subject's headset.

    `sent` are in the order of sending, at their own stamps.
    """
    dues = batch.gaze["due"]

    def first_gaze(since: float) -> float:
        index = dues.searchsorted(since)
        return float(dues[index]) if index < len(dues) else math.inf

    order, subject = MessageOrder(), CurrentSubject(headset.subject, first_gaze)
    scene: list[Stamped] = []
    began: int | None = None  # the place of the present subject's `NextSubject`
    sent = _without_phantoms(list(sent), dues)
    is_any_late = not is_in_order(sent)
    for stamped in sent:
        if poses := poses_in(stamped):
            scene.append(poses.in_turn(order, is_any_late))
            continue
        stamp, said = stamped
        due = order.due(stamp, said)
        if type(said) not in NAMING and type(said) is not AppGone:
            scene.append(Stamped(due, said))
            continue
        if type(said) is AppGone:
            scene.append(Stamped(due, said))
            said = SubjectUnknown()  # from just after the last sample
            due = order.due(math.nextafter(due, math.inf), said)
        for message in subject.hear(due, said):
            is_new_name = isinstance(message, NextSubject) and message.same_file
            if isinstance(message, Named | NextSubject) and (is_new_name or type(message) is Named):
                if began is None:
                    headset = replace(headset, subject=message.id)
                else:
                    named = NextSubject(message.id, message.attributes)
                    scene[began] = Stamped(scene[began].due, named)
            else:
                began = len(scene) if type(message) is NextSubject else began
                scene.append(Stamped(due, message))
    batch.scene = by_due(scene)
    return headset


def _without_phantoms(sent: list[Stamped], gaze_dues: Floats) -> list[Stamped]:
    """Leave out each old message that an outlet of liblsl 1.16 sent again as it closed."""
    ends = [index for index, each in enumerate(sent) if type(each.message) is AppGone]
    for last in reversed([end - 1 for end in (*ends, len(sent)) if end]):
        due, message = sent[last]
        if type(message) in (TrialStart, MarkerStart, PeriodStart, NewSubject):
            earlier = [each.message for each in sent[:last] if type(each.message) is type(message)]
            is_present_subject = type(message) is NewSubject and earlier[-1:] == [message]
            after = gaze_dues.searchsorted([due + CLOSES_WITHIN_S, due + 10 * CLOSES_WITHIN_S])
            if message in earlier and after[0] == after[1] and not is_present_subject:
                del sent[last]
    return sent
