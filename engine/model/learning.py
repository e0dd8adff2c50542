"""How fast each term learns, how much is remembered, and how what subjects learnt is merged."""

import functools
import importlib.util
import itertools
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

from gazecue.engine.limits import MAX_OBJECTS
from gazecue.engine.model.features import FEATURE_PREFIX, OBJECT_PREFIX, Terms
from gazecue.engine.model.stored import Layer

# Past these, a model forgets what it was taught longest ago, so its memory levels off.
MAX_SHARED_TERMS, MAX_PERSONAL_TERMS = MAX_OBJECTS, 128
MAX_SHARED_MOVES, MAX_PERSONAL_MOVES = 4096, 256


class StepSize(NamedTuple):
    """How a term learns."""

    unit: float  # a typical difference in the term between two objects
    rate: float  # the most that one look can change the log-odds over that difference


# These start from a fitted model and move slowly.
_FIRST_LOOK_STEPS = {
    "eccentricity": StepSize(20.0, 0.3),
    "log_eccentricity": StepSize(0.5, 0.15),
    "log_size": StepSize(1.0, 0.15),
    "log_size_excess": StepSize(1.0, 0.15),
    "rightward": StepSize(0.5, 0.3),
    "upward": StepSize(0.5, 0.15),
    "off_head": StepSize(0.5, 0.15),
}
STEP_SIZES = _FIRST_LOOK_STEPS | {
    "hidden": StepSize(1.0, 0.4),
    "head_closing": StepSize(0.5, 0.1),
    "head_turn": StepSize(1.0, 0.2),
    "in_flight": StepSize(0.5, 0.3),
    "move_eccentricity": StepSize(20.0, 0.6),
    "move_off_head": StepSize(0.5, 0.3),
    "move_size": StepSize(1.0, 0.3),
    "move_rightward": StepSize(1.0, 0.4),
    "head_speeding": StepSize(1.0, 0.3),
    "motion": StepSize(1.0, 0.5),
    "appeared": StepSize(1.0, 0.7),
    "again": StepSize(1.0, 0.4),
    "again_from_afar": StepSize(0.5, 0.4),
    "before_last": StepSize(1.0, 0.3),
    "recency": StepSize(1.0, 0.2),
    "dwell": StepSize(1.0, 0.2),
    "lately": StepSize(1.0, 0.2),
    "popularity": StepSize(1.0, 0.2),
    "own_popularity": StepSize(1.0, 0.15),
    "follows": StepSize(1.0, 0.3),
    "own_follows": StepSize(1.0, 0.15),
    "follows_second": StepSize(1.0, 0.15),
}
# Of objects and features nothing is known at first.
OBJECT_STEP, FEATURE_STEP = StepSize(1.0, 0.5), StepSize(1.0, 1.0)

# The variance of an outcome predicted at about 0.8, which is what a trial adds on average.
_EVIDENCE_PER_TRIAL = 0.15


@functools.cache
def optimizer_class() -> Any:
    """AdaGrad, imported late: that is slow, and only a model that learns needs it."""
    # Two of river's losses, which we do not use, name this. It is most of the import's time.
    _import_on_first_use("scipy", "special")
    from river.optim import AdaGrad

    return AdaGrad


def _import_on_first_use(package: str, name: str) -> None:
    full_name = f"{package}.{name}"
    spec = None if full_name in sys.modules else importlib.util.find_spec(full_name)
    if spec and spec.loader:
        spec.loader = importlib.util.LazyLoader(spec.loader)
        sys.modules[full_name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        setattr(sys.modules[package], name, module)


def is_named(term: str) -> bool:
    """Whether a term is one object's or one feature's, of which there may be any number."""
    return term.startswith((OBJECT_PREFIX, FEATURE_PREFIX))


def merge(group: Layer, copy: Layer, evidence_before: Terms) -> None:
    """Move a group's weights towards those of a copy that was taken at `evidence_before`.

    Where others were merged meanwhile, the result is the mean by evidence gained. Adding up
    the changes would overshoot, because subjects in one room all teach much the same thing.
    The copy's moves are those that it saw itself, and these do add up.
    """
    for name, evidence in copy.evidence.items():
        before = evidence_before.get(name, 0.0)
        if (gained := evidence - before) <= 0:
            continue
        others = max(group.evidence.pop(name, 0.0) - before, 0.0)
        weight = copy.weights.get(name, 0.0)
        others_share = others / (others + gained)
        group.weights[name] = weight + others_share * (group.weights.get(name, 0.0) - weight)
        group.evidence[name] = evidence + others
    surplus = max(len(group.evidence) - MAX_SHARED_TERMS, 0)
    for name in list(itertools.islice(filter(is_named, group.evidence), surplus)):
        del group.evidence[name]
        group.weights.pop(name, None)

    moves = {move[:2]: move for move in group.moves}
    for origin, target, next_looks, second_looks in copy.moves:
        old = moves.pop((origin, target), (origin, target, 0, 0))
        moves[origin, target] = (origin, target, old[2] + next_looks, old[3] + second_looks)
    group.moves = list(moves.values())[-MAX_SHARED_MOVES:]


def fitted_evidence(names: Iterable[str], trials: int) -> Terms:
    """The optimizer's state for a model fitted on `trials`, so that a few more cannot upset it."""
    learnt = [*_FIRST_LOOK_STEPS, *filter(is_named, names)]
    return dict.fromkeys(learnt, _EVIDENCE_PER_TRIAL * float(trials))
