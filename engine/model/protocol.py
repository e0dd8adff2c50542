"""What a model must do. A user's own model needs these two methods, and no base class."""

from typing import Protocol

from gazecue.engine.geometry.candidates import Candidate

Candidates = dict[str, Candidate]  # by object id


class Model(Protocol):
    """Predicts which candidate draws the next look. The verbs are river's.

    Each subject learns on a deep copy, and when they leave the group's model learns the same
    trials. Its odds are never marked as extrapolated, and an exception in it is an `InputError`.
    """

    def predict_proba_one(self, x: Candidates) -> dict[str, float]:
        """Each candidate's probability, by id. Any numbers in proportion to those will do.

        A missing id counts as zero, and an empty answer as even odds.
        """

    def learn_one(self, x: Candidates, y: str) -> object:
        """Learn that the candidate with the id `y` drew the first look."""
