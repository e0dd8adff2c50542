"""A model as one subject session uses it."""

from collections.abc import Callable, Sequence

from gazecue.engine.events import Odds, Score
from gazecue.engine.geometry.candidates import Candidate
from gazecue.engine.model.classifier import FirstLookClassifier
from gazecue.engine.model.features import Context
from gazecue.engine.model.protocol import Model
from gazecue.engine.model.running_score import RunningScore
from gazecue.engine.model.scorer import Scorer


class SubjectModel(Scorer):
    """One subject's copy of the group's model: it predicts, is scored, and then learns."""

    not_rewound = ("_at_onset", "score")

    def __init__(self, estimator: Model, learns: bool) -> None:
        self.estimator = estimator
        self.learns = learns
        self.built_in = estimator if isinstance(estimator, FirstLookClassifier) else None
        self.context: Callable[[], Context] = Context  # the subject session gives its own
        self._at_onset = Context()
        self._ours, self._papers = RunningScore(), RunningScore()
        self.score = Score()

    def odds(self, candidates: Sequence[Candidate]) -> list[float]:
        if self.built_in:
            return self.built_in.odds(candidates, self.context())
        by_id = self.estimator.predict_proba_one({each.id: each for each in candidates})
        return [by_id[each.id] for each in candidates]

    def against(self, rivals: Sequence[Candidate]) -> Callable[[Candidate], float]:
        if self.built_in:
            return self.built_in.against(rivals, self.context())
        return super().against(rivals)

    def assess(self, candidates: Sequence[Candidate]) -> list[Odds]:
        """Predict a trial. Its context is kept, for `observe` to learn in."""
        if not self.built_in:
            return super().assess(candidates)
        self._at_onset = self.context()
        return self._beside_paper(candidates, self.built_in.odds(candidates, self._at_onset))

    def extrapolation_test(self) -> Callable[[Candidate], bool]:
        return self.built_in.extrapolation_test() if self.built_in else super().extrapolation_test()

    def observe(
        self, candidates: Sequence[Candidate], odds: Sequence[Odds], winner_id: str, teach: bool
    ) -> bool:
        """Score the odds given at onset, then learn from the outcome. Returns whether it learnt."""
        ids = [each.id for each in odds]
        if len(ids) < 2 or winner_id not in ids:
            return False
        ours, papers = self._ours, self._papers
        ours.add([each.probability for each in odds], ids.index(winner_id))
        papers.add([each.paper_probability for each in odds], ids.index(winner_id))
        self.score = Score(
            ours.trials, ours.log_loss, ours.accuracy, papers.log_loss, papers.accuracy
        )
        if teach and self.learns:
            by_id = {each.id: each for each in candidates}
            if self.built_in:
                self.built_in.learn_one(by_id, winner_id, self._at_onset)
            else:
                self.estimator.learn_one(by_id, winner_id)
        return teach and self.learns
