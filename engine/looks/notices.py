"""Notices: the rows in which the look tracker's kernel reports, since it cannot build events."""

import numpy as np

from gazecue.engine.detectors.movements import MOVEMENT
from gazecue.engine.fields import Vector
from gazecue.engine.kernel import step
from gazecue.engine.samples import Row, Rows
from gazecue.engine.unpacking import Unpacker

ENTER, LEAVE, FIRST_HIT, PAPER_HIT = range(100, 104)  # distinct from the kinds of eye movement

NOTICE = np.dtype(
    [("kind", "i8"), ("due", "f8"), ("slot", "i8"), ("start", "f8"), ("end", "f8")]
    + [(f"{point}_{axis}", "f8") for point in ("hit", "local") for axis in "xyz"]
    + [("movement", MOVEMENT)],  # only for the kinds of eye movement
    align=True,
)
FLAT_NOTICE = Unpacker(NOTICE)  # Python gets each as a tuple, and reads it by position


@step
def add_notice(state: Row, notices: Rows, kind: int, slot: int, start: float, end: float) -> Row:
    notice = notices[state.notice_count]
    notice.kind, notice.due, notice.slot = kind, state.due, slot
    notice.start, notice.end = start, end
    notice.hit_x = np.nan
    state.notice_count += 1
    return notice


@step
def put_hit(notice: Row, world: Vector, local: Vector) -> None:
    notice.hit_x, notice.hit_y, notice.hit_z = world
    notice.local_x, notice.local_y, notice.local_z = local
