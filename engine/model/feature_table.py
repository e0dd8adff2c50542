"""The app's features for many objects, as arrays."""

from collections.abc import Mapping, Sequence

import numpy as np

from gazecue.engine.model.features import FEATURE_PREFIX, Ranges
from gazecue.engine.model.ranges import MAX_FEATURE_NAMES, share_of_range
from gazecue.engine.samples import Floats


class FeatureTable:
    """The app's features for some objects, a row each. An object that lacks one has zero."""

    not_rewound = ("terms", "values", "given", "spans", "_shares", "_shares_for")

    def __init__(self, features: Sequence[Mapping[str, float]]) -> None:
        names = sorted({name for each in features for name in each})[-MAX_FEATURE_NAMES:]
        self.terms = [FEATURE_PREFIX + name for name in names]
        self._shares = self.values = np.zeros((len(features), len(names)))
        self._shares_for: list[tuple[float, float] | None] = []
        self.given = np.zeros(self.values.shape, bool)
        self.spans: Ranges = {}
        if not names:
            return
        places = {name: place for place, name in enumerate(names)}
        for row, each in enumerate(features):
            for name in each.keys() & places.keys() if each else ():
                self.values[row, places[name]], self.given[row, places[name]] = each[name], True
        for term, column in zip(self.terms, self.values.T.tolist(), strict=True):
            self.spans[term] = min(column), max(column)

    def shares(self, ranges: Ranges) -> Floats:
        """Each value's term. They are worked out again only when a range has changed."""
        if self.terms and (spans := [*map(ranges.get, self.terms)]) != self._shares_for:
            self._shares, self._shares_for = np.zeros(self.values.shape), spans
            for place, span in enumerate(spans):
                column = self.values[:, place].tolist()
                self._shares[:, place] = [share_of_range(value, span) for value in column]
        return self._shares
