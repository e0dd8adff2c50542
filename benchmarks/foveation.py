"""How well foveation hints hold the eye on public recordings: foveation.py DATA [--held-out]"""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from foveation_data import Session, later_samples, pico, session, vive_logs, with_head
from train_foveation import Groups, train, training_groups

from gazecue.engine.foveation.hints import hints_for, new_hint_state
from gazecue.engine.foveation.settings import FoveationSettings
from gazecue.engine.samples import Floats, Rows, joined

DEFAULTS = FoveationSettings()
FOLDS = 4
STARE_S = 300

Case = tuple[list[Session], FoveationSettings]


def angle_deg(a: Floats, b: Floats) -> Any:
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=1), (a * b).sum(axis=1)))


def outcomes(
    sessions: list[Session], settings: FoveationSettings = DEFAULTS, layers: Rows | None = None
) -> pl.DataFrame:
    """Each valid hint against the sample nearest one latency later."""
    tables = []
    for number, (person, rays) in enumerate(sessions):
        state, times, eye = new_hint_state(settings), rays["stamp"], rays["eye"]
        if layers is not None:
            state["forecaster"]["network"]["layers"] = layers
        hints = hints_for(state, rays)
        later, on_time = later_samples(times, settings.latency_ms / 1000)
        table = pl.DataFrame(
            {
                "person": person,
                "session": number,
                "watched_s": np.minimum(np.diff(times, prepend=times[0]), 0.04).cumsum(),
                "moved": angle_deg(eye, eye[later]),
                "miss": angle_deg(hints["direction"], eye[later]),
                "radius": hints["radius_deg"].copy(),
                "saccade": hints["saccade"].copy(),
            }
        )
        tables.append(table.filter(on_time, pl.col("moved").is_not_nan()))
    return pl.concat(tables).with_columns(held=pl.col("miss") <= pl.col("radius"))


def area_ratio(table: pl.DataFrame, probability: float) -> float:
    """Mean area over a fixed circle's round the latest sample, both scaled to equal coverage."""
    moved, miss, radius = table.select("moved", "miss", "radius").to_numpy().T
    scaled = radius * np.quantile(miss / radius, probability)
    return float(np.mean(scaled**2) / np.quantile(moved, probability) ** 2)


def report(name: str, table: pl.DataFrame, probability: float = 0.95) -> None:
    people = table.group_by("person").agg(pl.col("held").mean())["held"].to_numpy()
    early = table.filter(pl.col("watched_s") < 10)["held"].to_numpy()
    each = [area_ratio(part, probability) for part in table.partition_by("person", "session")]
    print(
        f"{name:34} area {np.mean(each):.2f}, pooled {area_ratio(table, probability):.2f}"
        f"  covers {table['held'].mean():.1%}"
        f" (people {people.min():.1%} to {people.max():.1%}, first 10 s {early.mean():.1%})"
        f"  median radius {table['radius'].median():.1f}°"
    )


def report_by_movement(name: str, table: pl.DataFrame) -> None:
    flagged, far = pl.col("saccade"), pl.col("moved") > 5
    for part, rows in {
        "no saccade": table.filter(~flagged),
        "saccade": table.filter(flagged),
        "saccade, over 5° to go": table.filter(flagged, far),
    }.items():
        ours, latest = (np.quantile(rows[c].to_numpy(), [0.5, 0.95]) for c in ("miss", "moved"))
        print(
            f"{name + ', ' + part:38} {len(rows) / len(table):.0%} of hints"
            f"  covers {rows['held'].mean():.0%}  median radius {rows['radius'].median():.1f}°"
            f"  error (median, 95%) {ours.round(1)}, latest sample's {latest.round(1)}"
        )


def report_losses(sessions: list[Session]) -> None:
    held = []
    for _, rays in sessions:
        hints = hints_for(new_hint_state(DEFAULTS), rays)
        found = hints["valid"][1:] & ~hints["valid"][:-1] & (np.diff(rays["time"]) < 0.04)
        last = hints[:-1][found]
        held.extend(angle_deg(last["direction"], rays["eye"][1:][found]) <= last["radius_deg"])
    print(f"After {len(held)} losses the eye was inside the last hint in {np.mean(held):.1%}")


def with_stare(each: Session, rng: np.random.Generator) -> Session:
    """The session after five minutes of a simulated stare, with 0.05° of noise."""
    times = each.rays["stamp"][0] + np.arange(-STARE_S, 0, 1 / 90)
    eye = rng.normal([0, 0, 1], np.radians(0.05), (len(times), 3))
    return Session(each.person, joined([session(each.person, times, eye).rays, each.rays]))


def report_stares(name: str, sessions: list[Session]) -> None:
    rng = np.random.default_rng(0)
    after = outcomes([with_stare(each, rng) for each in sessions])
    after = after.with_columns(pl.col("watched_s") - STARE_S)
    for case, table in {"after a stare": after, "with none": outcomes(sessions)}.items():
        shares = (
            f"{table.filter(pl.col('watched_s').is_between(0, end))['held'].mean():.1%} in {end} s"
            for end in (1, 5, 30)
        )
        print(f"{name + ', ' + case:34} covers", ", ".join(shares))


def cases(groups: Groups) -> dict[str, Case]:
    found = {name: (sessions, DEFAULTS) for name, sessions in groups.items()}
    for name in "vive-search", "quest-pro":
        found[f"{name}, head 2 frames late"] = with_head(groups[name], 2), DEFAULTS
        found[f"{name}, no head"] = with_head(groups[name], None), DEFAULTS
    for latency_ms, probability in [
        *((latency_ms, 0.95) for latency_ms in (11, 22, 55, 100, 200)),
        *((33, probability) for probability in (0.8, 0.9, 0.99)),
    ]:
        settings = FoveationSettings(latency_ms, probability)
        found[f"vive-search, {latency_ms} ms, {probability:.0%}"] = groups["vive-search"], settings
    return found


def people_left_out(groups: Groups) -> dict[str, list[pl.DataFrame]]:
    """Every person is scored with a network that was trained without them."""
    fold = {
        person: number % FOLDS
        for sessions in groups.values()
        for number, person in enumerate(sorted({each.person for each in sessions}))
    }
    tables = defaultdict(list)
    for left_out in range(FOLDS):
        seen, unseen = (
            {
                name: [each for each in sessions if (fold[each.person] == left_out) == is_out]
                for name, sessions in groups.items()
            }
            for is_out in (False, True)
        )
        layers = train(seen)
        for name, case in cases(unseen).items():
            tables[name].append(outcomes(*case, layers))
    return tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public recordings")
    parser.add_argument(
        "--held-out", action="store_true", help="train without the people scored; takes minutes"
    )
    arguments = parser.parse_args()
    groups = training_groups(arguments.data)
    if not groups["vive-search"]:
        parser.error(f"no vive-search/*.xdf in {arguments.data}")
    left_out = people_left_out(groups) if arguments.held_out else {}
    for name, case in cases(groups).items():
        table = pl.concat(left_out[name]) if left_out else outcomes(*case)
        report(name, table, case[1].probability)
        if name in ("vive-search", "quest-pro"):
            report_by_movement(name, table)
    report("Pico Neo 2, never trained on", outcomes(list(pico(arguments.data))))
    report("Vive logs, never trained on", outcomes(list(vive_logs(arguments.data))))
    report_losses(groups["vive-search"])
    for name in "vive-search", "quest-pro":
        report_stares(name, groups[name])


if __name__ == "__main__":
    main()
