"""Finds recordings that hold the same session, so that each moment of it counts once.

A backup, a second engine and LabRecorder store the same samples under other names and clocks. So
recordings are matched by the samples' values: by hashes of a few, which their values choose.

The copy that was reviewed counts, or else the one with the most trials and periods. Of files that
overlap in part, each moment and each trial comes from one, but their quality figures still describe
each whole file. The same gaze under two subjects' ids is reported, and both count.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazecue.engine.headset import NextSubject
from gazecue.engine.messages import NewSubject
from gazecue.engine.samples import BOTH, Floats
from gazecue.recordings.reading.recording import Borrowed, RecordedHeadset, Recording

Stretch = tuple[float, float]  # from and until, on a recording's clock

_NAMING = NewSubject, NextSubject
_ONE_IN = 16  # samples is hashed
_LEAST_MATCHES = 3
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_SCRAP_S = 10.0  # recorders start and stop this far apart; so short a rest needs a span to count
_MARGIN_S = 0.01  # keeps a cut clear of the onset beside it, on either clock


@dataclass
class Footprint:
    """What tells one headset's part of a recording from any other."""

    hashes: NDArray[np.uint64]  # sorted
    times: Floats
    start: float
    end: float
    subjects: set[str]
    is_named: bool  # otherwise its subject is only called after the file
    spans: list[Stretch] = field(default_factory=list)  # its trials and periods
    rank: tuple[float, ...] = ()  # of two copies, the higher counts
    began: float | None = None  # by our own journal
    borrowed: list[Borrowed] = field(default_factory=list)


@dataclass
class Overlap:
    """What a recording leaves to others."""

    skipped: dict[str, list[Stretch]] = field(default_factory=dict)  # by subject
    is_whole: bool = False  # so nothing of it counts
    others: list[int] = field(default_factory=list)
    namesakes: list[int] = field(default_factory=list)  # the same samples, under another subject
    lent: list[Borrowed] = field(default_factory=list)  # to the files of an earlier engine


def footprints(recording: Recording, name: str) -> list[Footprint]:
    """A footprint for each headset. `name` is what the recording called a subject with no id."""
    return [_footprint(each, name) for each in recording.headsets if len(each.outline.gaze)]


def _footprint(recorded: RecordedHeadset, name: str) -> Footprint:
    batch = recorded.outline
    gaze = ((rows["direction"][:, BOTH, :2], rows["due"]) for rows in recorded.pieces("gaze"))
    hashes, times = _landmarks(gaze)
    if len(hashes) < _LEAST_MATCHES:  # a frozen tracker, or none
        head = ((rows["rotation"][:, 1::2], rows["due"]) for rows in recorded.pieces("head"))
        hashes, times = _landmarks(head)
    subjects = subjects_of(recorded)
    named = subjects != {name}
    start = min(batch.start(), recorded.start.time if recorded.start else math.inf)
    end = max(recorded.last_due(), recorded.end or -math.inf)
    rank = recorded.start is not None, len(batch.gaze)  # our own recordings repeat the live run
    began = recorded.start.time if recorded.start else None
    return Footprint(hashes, times, start, end, subjects, named, [], rank, began, recorded.borrowed)


def subjects_of(recorded: RecordedHeadset) -> set[str]:
    later: list[Any] = [m for _, m in recorded.outline.scene if type(m) in _NAMING]
    return {recorded.headset.subject, *(message.id for message in later)}


def _landmarks(pieces: Iterable[tuple[Floats, Floats]]) -> tuple[NDArray[np.uint64], Floats]:
    """Hashes and their times, from pieces of samples that are each a pair of numbers."""
    values, found = np.empty(0, np.uint64), []
    for pairs, times in pieces:
        # The first value has no change before it, and the last three begin the next hashes.
        before = values[-4:]
        values = np.r_[before, pairs.astype(np.float32, "C").view(np.uint64)[:, 0]]
        changes = np.flatnonzero(values[1:] != values[:-1]) + 1
        values, changed = np.r_[values[:1], values[changes]], values[changes]
        # Four in a row, since a log that is rounded has few values.
        hashes = changed[3:] * _MIXER
        for earlier in changed[2:-1], changed[1:-2], changed[:-3]:
            hashes = (hashes ^ (hashes >> np.uint64(29)) ^ earlier) * _MIXER
        chosen = np.flatnonzero(hashes < np.uint64(2**64 // _ONE_IN))
        found.append((hashes[chosen], times[changes[chosen + 3] - len(before)]))
    all_hashes, all_times = map(np.concatenate, zip(*found, strict=True))
    hashes, first = np.unique(all_hashes, return_index=True)
    return hashes, all_times[first]


def find_overlaps(recordings: list[list[Footprint]]) -> dict[int, Overlap]:
    """What each recording must leave out, by its place in the list."""
    places = [(number, each) for number, own in enumerate(recordings) for each in own]
    places.sort(key=lambda place: place[1].rank, reverse=True)
    found: defaultdict[int, Overlap] = defaultdict(Overlap)
    skipped: defaultdict[int, list[Stretch]] = defaultdict(list)
    loans = sorted((lent, number) for number, each in places for lent in each.borrowed)
    borrowers = {lent.start: (number, lent) for lent, number in loans}  # the longest of each
    for index, (number, lender) in enumerate(places):
        if lender.began in borrowers:
            borrower, lent = borrowers[lender.began]
            start, end = _extent(lender)
            skipped[index].append((start, end if lent.is_whole else lent.until - lent.eye_delay_s))
            found[number].others.append(borrower)
            found[number].lent.append(lent)
    for better, worse in _sharing([each for _, each in places]):
        (kept_in, kept), (copied_in, copy) = places[better], places[worse]
        is_settled = kept_in == copied_in or _borrows(kept, copy) or _borrows(copy, kept)
        if is_settled or not (matched := _matched_times(kept, copy)):
            continue
        if kept.is_named and copy.is_named and not kept.subjects & copy.subjects:
            found[copied_in].namesakes.append(kept_in)
            continue
        yielded, taken = _divide(kept, copy, *matched)
        for index, other, stretches in (better, copied_in, yielded), (worse, kept_in, [taken]):
            if stretches:
                skipped[index] += stretches
                found[places[index][0]].others.append(other)
    whole = [id(places[i][1]) for i in skipped if is_covered(_extent(places[i][1]), skipped[i])]
    for index, stretches in skipped.items():
        number, footprint = places[index]
        found[number].is_whole = all(id(each) in whole for each in recordings[number])
        for subject in footprint.subjects:
            found[number].skipped.setdefault(subject, []).extend(stretches)
    return dict(found)


def _borrows(earlier: Footprint, later: Footprint) -> bool:
    return any(lent.start == later.began for lent in earlier.borrowed)


def _sharing(prints: list[Footprint]) -> Iterator[tuple[int, int]]:
    """The pairs that have a hash in common, found without comparing every pair."""
    if len(prints) < 2:
        return
    hashes = np.concatenate([each.hashes for each in prints])
    owners = np.repeat(np.arange(len(prints)), [len(each.hashes) for each in prints])
    order = np.argsort(hashes, kind="stable")
    repeats = np.flatnonzero(np.diff(hashes[order]) == 0)
    sharers: defaultdict[int, set[int]] = defaultdict(set)
    for hash, one, other in zip(
        hashes[order[repeats]], owners[order[repeats]], owners[order[repeats + 1]], strict=True
    ):
        sharers[hash] |= {int(one), int(other)}
    groups = {tuple(sorted(group)) for group in sharers.values()}
    yield from sorted({pair for group in groups for pair in combinations(group, 2)})


def _matched_times(kept: Footprint, copy: Footprint) -> tuple[Floats, Floats] | None:
    """The same moments on both clocks; None unless most of the time in common matches."""
    _, ours, theirs = np.intersect1d(kept.hashes, copy.hashes, True, return_indices=True)
    order = np.argsort(kept.times[ours])
    there, here = kept.times[ours][order], copy.times[theirs][order]
    shift = np.median(here - there)
    in_common = min(
        np.count_nonzero((times >= other.start) & (times <= other.end))
        for times, other in ((kept.times + shift, copy), (copy.times - shift, kept))
    )
    return (there, here) if len(here) >= max(_LEAST_MATCHES, in_common / 2) else None


def _divide(
    kept: Footprint, copy: Footprint, there: Floats, here: Floats
) -> tuple[list[Stretch], Stretch]:
    """What each leaves to the other. A span that one has only part of goes to the other."""

    def shift(moment: float) -> float:
        return float(np.interp(moment, there, here - there))

    (first, last), (start, end) = _extent(copy), _extent(kept)
    early, late = shift(start), shift(end)
    begin, until, yielded = kept.start - _MARGIN_S + early, end + late, []
    cut_off = [a + late for a, b in kept.spans if b >= kept.end - _MARGIN_S]
    if cut_off and last > until + 2 * _MARGIN_S and min(cut_off) > first:
        until = min(cut_off) - _MARGIN_S
        yielded.append((until - late, end))
    elif last - until < _SCRAP_S and all(a < until for a, _ in copy.spans):
        until = last
    if under_way := [b for a, b in copy.spans if a < begin < b]:
        begin = min(max(under_way) - _MARGIN_S, until)
        yielded.append((start, begin - early))
    elif begin - first < _SCRAP_S and all(a >= begin for a, _ in copy.spans):
        begin = first
    return yielded, (max(begin, first), min(until, last))


def _extent(footprint: Footprint) -> Stretch:
    # Events lie before their stamps by the eye delay.
    return footprint.start - 0.25, footprint.end + _MARGIN_S


def is_within(times: Floats, stretches: list[Stretch]) -> NDArray[np.bool_]:
    inside = np.zeros(len(times), bool)
    for start, end in stretches:
        inside |= (times >= start) & (times < end)
    return inside


def uncovered_s(extent: Stretch, stretches: list[Stretch]) -> float:
    """How much of `extent` lies outside all the stretches."""
    (reached, last), total = extent, 0.0
    for start, end in sorted(stretches):
        total += max(0.0, min(start, last) - reached)
        reached = max(reached, end)
    return total + max(0.0, last - reached)


def is_covered(extent: Stretch, stretches: list[Stretch]) -> bool:
    return bool(stretches) and uncovered_s(extent, stretches) < _MARGIN_S
