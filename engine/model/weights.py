"""One subject's weights as arrays, and river's AdaGrad step on them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazecue.engine.kernel import kernel
from gazecue.engine.model import learning
from gazecue.engine.model.features import OBJECT_PREFIX, TERMS
from gazecue.engine.model.stored import Layer
from gazecue.engine.samples import Floats

Numbers = NDArray[np.intp]

# The axes of the state are these three, then the shared and personal layers, then the terms.
_WEIGHT, _EVIDENCE, _TAUGHT_AT = range(3)
# An L2 penalty on objects' pulls, shared among a choice's objects (ten at least). Looks between
# close neighbours are often put down to the wrong one, which unchecked would pile up as a pull.
_PULL_PENALTY, _MIN_OBJECTS_SHARING = 0.3, 10
# Without it AdaGrad takes a full step on the first trial, however well that was predicted.
_PRIOR_EVIDENCE = 1.0
# Objects that had no chance, and were not looked at, teach nothing and take no room.
_NEGLIGIBLE = 1e-3
_FIXED = learning.StepSize(np.inf, 0.0)


class Weights:
    """Numbers each term, and holds its shared and its personal weight. `TERMS` come first."""

    not_rewound = ("_optimizer", "_rates")  # each step gives the optimizer all its state

    def __init__(self, layers: tuple[Layer, Layer], rates: tuple[float, float]) -> None:
        self.names: list[str] = []
        self.numbers: dict[str, int] = {}
        self.totals = np.zeros(0)  # of both layers
        self._state, self._sizes = np.zeros((3, 2, 0)), np.zeros((2, 0))
        self._free: list[int] = []
        self._rates = float(rates[0]), float(rates[1])
        self._optimizer: Any = None
        self.number(TERMS)
        for place, layer in enumerate(layers):
            weighted, taught = self.number(layer.weights), self.number(layer.evidence)
            self._state[_WEIGHT, place, weighted] = list(layer.weights.values())
            self._state[_EVIDENCE, place, taught] = list(layer.evidence.values())
            self._state[_TAUGHT_AT, place, taught] = np.arange(len(taught)) + 1
        self._clock = len(self.names) + 1
        self.totals = self._state[_WEIGHT].sum(0)
        none, nothing = self.number(()), np.zeros((2, 0))  # so that no look waits for a kernel
        _scale_slopes(nothing, nothing, self._state, self._sizes, none, np.zeros(0), 0)
        self._take(none, nothing, nothing)

    def get(self, name: str, default: float, /) -> float:
        number = self.numbers.get(name)
        return default if number is None else self.totals.item(number)

    def number(self, names: Iterable[str]) -> Numbers:
        """Each term's place in the arrays. A new term gets one, with no weight."""
        known = self.numbers
        return np.array([known[n] if n in known else self._add(n) for n in names], np.intp)

    def number_of(self, name: str) -> int:
        return self.numbers[name] if name in self.numbers else self._add(name)

    def release(self, needed: Sequence[int]) -> None:
        """Free the numbers of the objects and features that hold nothing and are not needed."""
        is_kept = np.asarray(self._state.any((0, 1)))
        is_kept[: len(TERMS)] = is_kept[needed] = True
        for name in [name for name, number in self.numbers.items() if not is_kept[number]]:
            self._free.append(self.numbers.pop(name))

    def descend(self, numbers: Numbers, slopes: Floats, objects: int) -> None:
        """Take one step down these slopes, of which the last are objects'. NaN does not learn."""
        if self._optimizer is None:
            self._optimizer = learning.optimizer_class()(lr=1.0, eps=_PRIOR_EVIDENCE)
        scaled, evidence = np.empty((2, len(numbers))), np.empty((2, len(numbers)))
        _scale_slopes(scaled, evidence, self._state, self._sizes, numbers, slopes, objects)
        # The whole array is one parameter to river, which updates the evidence in place.
        self._optimizer.g2[0] = evidence
        self._take(numbers, self._optimizer.step({0: 0.0}, {0: scaled})[0], evidence)
        for place, most in enumerate((learning.MAX_SHARED_TERMS, learning.MAX_PERSONAL_TERMS)):
            if len(self.numbers) > most:
                self._forget_oldest(place, most)

    def layer(self, place: int) -> Layer:
        """The shared layer for 0, and the personal one for 1."""
        weights, evidence, taught_at = self._state[:, place].tolist()
        names = sorted(self.numbers.items(), key=lambda pair: (taught_at[pair[1]], pair[0]))
        return Layer(
            {name: weights[at] for name, at in names if weights[at] or taught_at[at]},
            {name: evidence[at] for name, at in names if taught_at[at]},
        )

    def _take(self, numbers: Numbers, steps: Floats, evidence: Floats) -> None:
        state, clock = self._state, self._clock
        _take_steps(state, self.totals, self._sizes, self._rates, numbers, steps, evidence, clock)
        self._clock += len(numbers)

    def _add(self, name: str) -> int:
        number = self.numbers[name] = self._free.pop() if self._free else len(self.names)
        self.names[number : number + 1] = [name]
        if number == len(self.totals):
            room = (0, max(number, 64))
            self.totals = np.pad(self.totals, room)
            self._sizes = np.pad(self._sizes, ((0, 0), room))
            self._state = np.pad(self._state, ((0, 0), (0, 0), room))
        size = learning.STEP_SIZES.get(name, _FIXED)
        if learning.is_named(name):
            size = learning.OBJECT_STEP if name.startswith(OBJECT_PREFIX) else learning.FEATURE_STEP
        self._sizes[:, number] = size.unit, size.rate / size.unit
        return number

    def _forget_oldest(self, place: int, most: int) -> None:
        taught_at = self._state[_TAUGHT_AT, place]
        if (surplus := np.count_nonzero(taught_at) - most) > 0:
            named = np.flatnonzero(taught_at[len(TERMS) :]) + len(TERMS)
            oldest = named[taught_at[named].argsort()[:surplus]]
            self._state[:, place, oldest] = 0.0
            self.totals[oldest] = self._state[_WEIGHT, 1 - place, oldest]


@kernel
def _scale_slopes(
    scaled: Floats,
    evidence: Floats,
    state: Floats,
    sizes: Floats,
    numbers: Numbers,
    slopes: Floats,
    objects: int,
) -> None:
    """For each layer: the slopes in their terms' units with the penalty, and the evidence."""
    first_object, sharing = len(numbers) - objects, 0
    for at in range(first_object, len(numbers)):
        sharing += not math.isnan(slopes[at])
    penalty = _PULL_PENALTY / max(sharing, _MIN_OBJECTS_SHARING)
    for layer in range(2):
        for at in range(len(numbers)):
            slope = slopes[at] / sizes[0, numbers[at]]
            if at >= first_object:
                slope += penalty * state[_WEIGHT, layer, numbers[at]]
            scaled[layer, at] = slope if abs(slope) > _NEGLIGIBLE else 0.0
            evidence[layer, at] = state[_EVIDENCE, layer, numbers[at]]


@kernel
def _take_steps(
    state: Floats,
    totals: Floats,
    sizes: Floats,
    rates: tuple[float, float],
    numbers: Numbers,
    steps: Floats,
    evidence: Floats,
    clock: int,
) -> None:
    for at in range(len(numbers)):
        number = numbers[at]
        for layer in range(2):
            if steps[layer, at]:
                state[_WEIGHT, layer, number] += steps[layer, at] * sizes[1, number] * rates[layer]
                state[_EVIDENCE, layer, number] = evidence[layer, at]
                state[_TAUGHT_AT, layer, number] = clock + at
        totals[number] = state[_WEIGHT, 0, number] + state[_WEIGHT, 1, number]
