"""What was looked at: a subject's latest visits, and counts of moves between pairs of objects."""

import numpy as np

from gazecue.engine.model.features import OBJECT_PREFIX
from gazecue.engine.model.learning import MAX_PERSONAL_MOVES, MAX_SHARED_MOVES
from gazecue.engine.model.stored import Move
from gazecue.engine.model.weights import Weights

NONE = -1  # in place of an object's number
KEPT_VISITS = 32
# The columns of `moves`. Each of the last three is two counts, as in a stored `Move`.
ORIGIN, TARGET, GROUP, OWN, GAINED = 0, 1, 2, 4, 6
_COLUMNS = 8
# The columns of `visits`.
OBJECT, START, END = range(3)


class History:
    """Objects go by the number of their term in `weights`."""

    def __init__(self, weights: Weights, shared: list[Move], personal: list[Move]) -> None:
        self._weights = weights
        self._moves = np.zeros((64, _COLUMNS), np.int64)
        self._rows: dict[tuple[int, int], int] = {}  # the last counted come last
        self.visits = np.full((KEPT_VISITS, 3), float(NONE))  # the latest first
        self.last = self.before_last = NONE  # two different objects
        for column, moves in (OWN, personal), (GROUP, shared):
            names = (OBJECT_PREFIX + id for move in moves for id in move[:2])
            pairs = weights.number(names).reshape(-1, 2).tolist()
            for (origin, target), move in zip(pairs, moves, strict=True):
                row = self._row(origin, target)
                self._moves[row, column : column + 2] = move[2:]

    @property
    def moves(self) -> np.ndarray:
        return self._moves[: len(self._rows)]

    def enter(self, number: int, start: float, counts: bool) -> None:
        """Begin a visit. If it `counts`, the move to it is added to what usually follows what."""
        if number != self.last:
            for lag, origin in enumerate((self.last, self.before_last) if counts else ()):
                if origin != NONE:
                    row = self._row(origin, number)
                    for column in GROUP + lag, OWN + lag, GAINED + lag:
                        self._moves[row, column] = self._moves.item(row, column) + 1
            self.last, self.before_last = number, self.last
        self.visits[1:] = self.visits[:-1]
        self.visits[0] = number, start, np.inf

    def leave(self, end: float) -> None:
        self.visits[0, END] = end

    def forget_visits(self) -> None:
        self.visits[:] = self.last = self.before_last = NONE

    def objects(self) -> list[int]:
        """The number of each object that it mentions."""
        visited = [*self.visits[:, OBJECT].astype(int).tolist(), self.last, self.before_last]
        return [*self.moves[:, :GROUP].ravel().tolist(), *(n for n in visited if n != NONE)]

    def take_moves(self) -> tuple[list[Move], list[Move]]:
        """The moves counted since the last call, and the latest of all the subject's own."""
        names, skip = self._weights.names, len(OBJECT_PREFIX)
        rows = self._moves[list(self._rows.values())].tolist()
        self._moves[:, GAINED:] = 0
        gained, own = (
            [
                (names[row[ORIGIN]][skip:], names[row[TARGET]][skip:], row[at], row[at + 1])
                for row in rows
                if row[at] or row[at + 1]
            ]
            for at in (GAINED, OWN)
        )
        return gained, own[-MAX_PERSONAL_MOVES:]

    def _row(self, origin: int, target: int) -> int:
        """The pair's row. When the table is full, a new pair takes the one counted longest ago."""
        rows = self._rows
        row = rows.pop((origin, target), None)
        if row is None:
            is_full = len(rows) == MAX_SHARED_MOVES + MAX_PERSONAL_MOVES
            row = rows.pop(next(iter(rows))) if is_full else len(rows)
            if row == len(self._moves):
                self._moves = np.pad(self._moves, ((0, row), (0, 0)))
            self._moves[row] = origin, target, 0, 0, 0, 0, 0, 0
        rows[origin, target] = row
        return row
