"""What an app is asked to show for one guide."""

import itertools

from msgspec import Struct

from gazecue.engine.cues.events import Level, Turn
from gazecue.engine.cues.messages import Action
from gazecue.engine.fields import Vector

_ACTIONS: tuple[Action, ...] = ("grow", "move", "highlight", "turn")


class Effect(Struct, frozen=True):
    """How a cue changes its object, or which way it points. The fields are those of `Cue`."""

    level: Level = "none"
    scale: float = 1.0
    position: Vector | None = None
    highlight: float = 0.0
    turn: Turn | None = None

    @property
    def actions(self) -> list[Action]:
        used = self.scale > 1, self.position is not None, self.highlight > 0, self.turn is not None
        return [*itertools.compress(_ACTIONS, used)]

    def flashes_after(self, before: "Effect") -> bool:
        """Whether showing this after `before` counts as a flash: every change but a fading does."""
        return (
            self.scale > before.scale
            or self.highlight > before.highlight
            or self.position not in (None, before.position)
            or self.turn not in (None, before.turn)
            or (self.level == "overt" and before.level != "overt")
        )


NO_EFFECT = Effect()
