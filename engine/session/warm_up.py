"""Compiles or loads every kernel before the first real sample, which would otherwise wait."""

import numpy as np

from gazecue.engine.geometry.scene import Scene
from gazecue.engine.headset import Headset
from gazecue.engine.messages import Mesh, Message, Rig, SceneObject, TrialStart
from gazecue.engine.model import group
from gazecue.engine.samples import GAZE, Batch, Stamped, blank
from gazecue.engine.session.headset import HeadsetSession
from gazecue.engine.session.outputs import Outputs
from gazecue.engine.settings import Settings
from gazecue.engine.streams.evidence import evidence_of

BALL = SceneObject("ball", (0, 0, 2), radius=0.2)
TRIANGLE = Mesh("triangle", [0, 0, 0, 1, 0, 0, 0, 1, 0], [0, 1, 2])


def warm_up(settings: Settings, learns: bool, is_live: bool) -> None:
    gaze = blank(GAZE, np.arange(50) / 100)
    gaze["direction"] = (0, 0, 1)
    scene: list[Message] = [BALL, TrialStart("warm-up"), TRIANGLE, Rig((0, 0, 0))]
    Scene().cast((0, 0, 0), (0, 0, 1))  # for cues
    outputs = Outputs(hints=not is_live, attention=True, view=True, is_hinted_elsewhere=is_live)
    for source in ("eyes", "head"):  # each has a detector of its own
        headset = Headset("nobody", has_head=False, gaze_source=source)
        session = HeadsetSession(headset, settings, group.GroupModel.paper(), outputs)
        session.feed(Batch(gaze, scene=[Stamped(0.1, message) for message in scene]))
        session.close()
    evidence_of(gaze["direction"][:, 0], None, False, np.ones(len(gaze) - 1, bool))
    if learns and settings.model.learn:
        group.warm_up()
