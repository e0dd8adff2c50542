"""Runs a model that the user wrote in place of the built-in one."""

import math
from collections.abc import Collection

from gazecue.engine.errors import InputError
from gazecue.engine.model.group import GroupModel, Reference
from gazecue.engine.model.protocol import Candidates, Model
from gazecue.engine.model.stored import default_start
from gazecue.engine.model.subject import SubjectModel
from gazecue.engine.user_code import blaming, instantiate, name_of


class _CheckedModel:
    """A copy of the user's model. Checks its answers, and keeps the trials that it learns from."""

    def __init__(self, given: object) -> None:
        self.model: Model = instantiate(given, "predict_proba_one", "learn_one")
        self.name = name_of(given)
        self.trials: list[tuple[Candidates, str]] = []

    def predict_proba_one(self, x: Candidates) -> dict[str, float]:
        with blaming(self.name):
            answer = self.model.predict_proba_one(dict(x))
            shares = [float(answer.get(id, 0.0)) for id in x]
        if not all(0 <= share < math.inf for share in shares):
            raise InputError(f"{self.name} gave a negative or non-finite number: {answer!r:.200}")
        if not any(shares):  # river's classifiers answer {} until they have learnt something
            shares = [1.0] * len(x)
        total = math.fsum(shares)
        return {id: share / total for id, share in zip(x, shares, strict=True)}

    def learn_one(self, x: Candidates, y: str) -> None:
        with blaming(self.name):
            self.model.learn_one(dict(x), y)
        self.trials.append((x, y))


class UserGroupModel(GroupModel):
    """Gives each subject a copy of the user's model, and teaches it their trials as they leave."""

    def __init__(self, given: object) -> None:
        super().__init__(default_start())
        self.model = _CheckedModel(given).model

    def for_subject(self, subject: str) -> SubjectModel:
        return SubjectModel(_CheckedModel(self.model), learns=True)

    def merge(self, model: SubjectModel, eccentricity_from: Reference = "gaze") -> None:
        if isinstance(copy := model.estimator, _CheckedModel):
            with blaming(copy.name):
                for x, y in copy.trials:
                    self.model.learn_one(x, y)
            copy.trials.clear()

    def to_json(self, subjects: Collection[str] | None = None) -> bytes:
        """Empty, because only pickle could store any object, and reading that runs code."""
        return b""
