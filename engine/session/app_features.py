"""The numbers that an app gives its objects, for the model to weigh."""

from gazecue.engine.state import SubjectState

ByObject = dict[str, dict[str, float]]


class AppFeatures:
    """Keeps `state.features`: each object's own, with those of the open trial on top.

    That dictionary is replaced and never changed, so its identity tells whether it is the same.
    """

    not_rewound = ("_trial",)

    def __init__(self, state: SubjectState) -> None:
        self._state = state
        self._own: ByObject = {}
        self._trial: ByObject = {}

    def set_own(self, id: str, features: dict[str, float] | None) -> None:
        if (features or None) != self._own.get(id):
            self._own.pop(id, None)
            self._own.update({id: features} if features else {})
            self.set_trial(self._trial)

    def set_trial(self, features: ByObject) -> None:
        self._trial, own = features, self._own
        now = own | {id: own.get(id, {}) | each for id, each in features.items()}
        if now != self._state.features:
            self._state.features = now
