"""The model that a group of subjects shares."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Literal

import msgspec

from gazecue.engine.errors import InputError
from gazecue.engine.limits import MAX_COORDINATE
from gazecue.engine.model.features import (
    FEATURE_PREFIX,
    GUESSES,
    HISTORY_TERMS,
    PAPER,
    PAPER_RANGES,
)
from gazecue.engine.model.learning import (
    MAX_PERSONAL_MOVES,
    fitted_evidence,
    merge,
    optimizer_class,
)
from gazecue.engine.model.ranges import unite
from gazecue.engine.model.scorer import LinearScorer
from gazecue.engine.model.stored import Layer, Stored, decode, default_start

# `predict` needs only the weights, so what loads river is imported when a subject comes.
if TYPE_CHECKING:
    from gazecue.engine.model.subject import SubjectModel

MAX_REMEMBERED_SUBJECTS = 512
Reference = Literal["gaze", "head"]  # what eccentricity is measured from


def warm_up() -> None:
    """Import river's optimizer now, so that the first trial does not stall a live run."""
    optimizer_class()


class GroupModel(LinearScorer):
    """Gives each subject a copy of the model, and merges what the copy learnt when they leave."""

    def __init__(self, stored: Stored) -> None:
        super().__init__(stored.shared.weights, stored.ranges)
        self._stored = stored

    @classmethod
    def default(cls) -> "GroupModel":
        """The model that learns, starting from the paper's coefficients."""
        return cls(default_start())

    @classmethod
    def paper(cls) -> "GroupModel":
        """The published coefficients, never updated."""
        ranges, shared = dict(PAPER_RANGES), Layer(dict(PAPER))
        return cls(
            Stored(learns=False, learns_from="first_hits", trials=0, ranges=ranges, shared=shared)
        )

    @classmethod
    def from_coefficients(
        cls,
        eccentricity: float,
        size: float,
        depth: float = 0.0,
        features: Mapping[str, float] | None = None,
        ranges: Mapping[str, tuple[float, float]] | None = None,
        feature_ranges: Mapping[str, tuple[float, float]] | None = None,
        trials: int = 0,
        eccentricity_from: Reference | None = None,
    ) -> "GroupModel":
        """A straight-line model fitted elsewhere, on `trials` trials within the given ranges."""
        weights = {"eccentricity": eccentricity, "size": size} | ({"depth": depth} if depth else {})
        habits = {name: weight for name, weight in GUESSES.items() if name in HISTORY_TERMS}
        seen = PAPER_RANGES | dict(ranges or {})
        for name, weight in (features or {}).items():
            low, high = (feature_ranges or {}).get(name, (-MAX_COORDINATE, MAX_COORDINATE))
            seen[FEATURE_PREFIX + name], weights[FEATURE_PREFIX + name] = (
                (low, high),
                weight * (high - low),
            )
        return cls(
            Stored(
                learns=True,
                eccentricity_from=eccentricity_from,
                trials=int(trials),
                ranges={name: (float(low), float(high)) for name, (low, high) in seen.items()},
                shared=Layer(
                    {name: float(weight) for name, weight in weights.items()} | habits,
                    fitted_evidence(weights, trials),
                ),
            )
        )

    @classmethod
    def from_json(cls, text: bytes | str) -> "GroupModel":
        return cls(decode(text))

    def adopt(self, text: bytes | str) -> None:
        """Replace this model's content with a stored model's."""
        self._stored = stored = decode(text)
        self.weights, self.ranges = stored.shared.weights, stored.ranges

    def to_json(self, subjects: Collection[str] | None = None) -> bytes:
        """All that it has learnt; with `subjects`, nothing personal about anyone else."""
        stored = self._stored
        if subjects is not None:
            kept = {name: layer for name, layer in stored.subjects.items() if name in subjects}
            stored = msgspec.structs.replace(stored, subjects=kept)
        return msgspec.json.encode(stored)

    @property
    def learns(self) -> bool:
        return self._stored.learns

    @property
    def trials(self) -> int:
        """How many trials it has been taught or fitted on, beyond the paper's."""
        return self._stored.trials

    @property
    def looks(self) -> int:
        """How many moves of gaze between objects it has learnt from."""
        return self._stored.looks

    def check_eccentricity(self, setting: Reference) -> None:
        """Refuse to run with another `eccentricity_from` than the weights were learnt under."""
        if (own := self._stored.eccentricity_from) not in (None, setting):
            raise InputError(
                f'the model has learnt with eccentricity_from = "{own}", so its odds would be '
                f'wrong with "{setting}"; set "{own}" under [gaze], or use another model'
            )

    def for_subject(self, subject: str) -> "SubjectModel":
        """A copy for one subject, with their personal weights if they have been here before."""
        from gazecue.engine.model.classifier import FirstLookClassifier
        from gazecue.engine.model.subject import SubjectModel

        return SubjectModel(FirstLookClassifier(start=self._stored, subject=subject), self.learns)

    def merge(self, model: "SubjectModel", eccentricity_from: Reference = "gaze") -> None:
        """Take in what a subject's copy has learnt. Copies that others hold do not change."""
        from gazecue.engine.model.classifier import FirstLookClassifier
        from gazecue.engine.model.cue_strengths import together, with_subject

        stored, copy = self._stored, model.estimator
        if not isinstance(copy, FirstLookClassifier):
            return
        if not (copy.trials_learnt or copy.looks_learnt or copy.cues.has_learnt):
            return
        if stored.eccentricity_from not in (None, eccentricity_from):
            return  # a recording that ran on its own stored model, and measured another angle
        stored.eccentricity_from = eccentricity_from
        shared, personal = copy.take_layers()
        merge(stored.shared, shared, copy.evidence_before)
        unite(stored.ranges, copy.ranges)
        earlier = stored.subjects.pop(copy.subject, None)
        cues_before = earlier.cues if earlier else {}
        if earlier and copy.subject != copy.began_as:  # named late, so the copy never had these
            merge(earlier, personal, {})
            earlier.cues = together(earlier.cues, personal.cues)
            personal, earlier.moves = earlier, earlier.moves[-MAX_PERSONAL_MOVES:]
        stored.shared.cues = with_subject(stored.shared.cues, cues_before, personal.cues)
        stored.subjects[copy.subject] = personal
        for subject in list(stored.subjects)[:-MAX_REMEMBERED_SUBJECTS]:
            del stored.subjects[subject]
        stored.trials += copy.trials_learnt
        stored.looks += copy.looks_learnt
        copy.trials_learnt, copy.looks_learnt, copy.evidence_before = 0, 0, shared.evidence
