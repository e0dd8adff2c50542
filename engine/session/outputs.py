"""Which of the frequent events a caller wants. The rest are always given."""

from collections.abc import Callable
from dataclasses import dataclass


def _always(kind: str, subject: str) -> bool:
    return True


@dataclass(frozen=True)
class Outputs:
    """Each flag turns on the events of that type."""

    hints: bool = False
    attention: bool = False
    view: bool = False
    status: bool = True
    is_hinted_elsewhere: bool = False  # so the caller sets the hint's radius that a `view` shows
    # Asked before each `attention` and `view`, with its type and subject. One that nobody
    # listens to is numbered but not built. It is also asked about the "odds" behind them.
    is_heard: Callable[[str, str], bool] = _always
