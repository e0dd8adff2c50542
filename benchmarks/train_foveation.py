"""Trains the hints' network, and writes engine/foveation/trained.py: train_foveation.py DATA

The loss is what a user pays: the mean area at 95% coverage, over a fixed circle's. It is pooled
over each set-up's sessions, which does better on new people than a loss for each session. No
library offers that loss for so small a network, so its gradient is written out here.
"""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from foveation_data import Session, headset, later_samples, lund, with_head

from gazecue.engine.foveation.forecast import latency_input, usual_radius_deg
from gazecue.engine.foveation.head_turn import follow_head
from gazecue.engine.foveation.hints import HINT, advance, new_hint_state
from gazecue.engine.foveation.network import LAYERS, pack
from gazecue.engine.foveation.settings import FoveationSettings
from gazecue.engine.foveation.terms import INPUTS, LEADS, forecast_terms
from gazecue.engine.geometry.vectors import put, quaternion, vector
from gazecue.engine.kernel import kernel
from gazecue.engine.samples import Rows

STEPS, BATCH, RATE, DECAY = 9_000, 512, 0.004, 0.1
INPUT_NOISE = 0.2  # without it, the network learns its few people by heart
MISS_RATE = 0.05
SHARPNESS = 3.0, 10.0  # of the circle's edge, at the first step and the last
CENTRING = 0.1  # the worth of a centre near the eye, beside that of a small circle
OTHER_LATENCIES_MS = 11, 22, 55, 100, 200
OTHER_LATENCIES_SHARE = 0.2
TARGET = Path(__file__).parents[1] / "engine/foveation/trained.py"

Groups = dict[str, list[Session]]


class Examples(NamedTuple):
    """A row for each hint. Distances are in usual radii."""

    inputs: Any
    leads: Any
    moved: Any  # from the latest sample to where the eye went
    case: Any  # the number of its set-up and latency
    chance: Any  # of being drawn, in proportion


def training_groups(data: Path) -> Groups:
    groups = {name: list(headset(data / name)) for name in ("vive-search", "quest-pro")}
    return groups | {f"Lund {rate} Hz": list(lund(data, rate)) for rate in (500, 125, 62, 31)}


def variants(groups: Groups) -> list[tuple[list[Session], float]]:
    """Each group as other set-ups would give it, with its share of the training."""
    vive, quest = groups["vive-search"], groups["quest-pro"]
    return [
        (vive, 0.18),
        (with_head(vive, 2), 0.08),
        (with_head(vive, None), 0.17),
        (quest, 0.17),
        (with_head(quest, 2), 0.07),
        (with_head(quest, -4), 0.05),  # as recorded, its head led its eye
        (with_head(quest, None), 0.08),
        *((sessions, 0.05) for name, sessions in groups.items() if name.startswith("Lund")),
    ]


@kernel
def _watch(states: Rows, rays: Rows, hints: Rows, inputs: Any, leads: Any) -> None:
    """Run the engine's own kernel, and keep what its network is given."""
    state = states[0]
    for i in range(len(rays)):
        ray = rays[i]
        follow_head(state.head, ray.latest_head_stamp, quaternion(ray.latest_head_rotation))
        advance(state, ray.stamp, vector(ray.eye), False, False, hints[0])
        for k in range(INPUTS):
            inputs[i, k] = state.forecaster.network.inputs[k]
        now = forecast_terms(state.motion, state.head, state.clock)[1]
        for k in range(LEADS):
            put(leads[i, k], now[k])


def examples(groups: Groups, rng: np.random.Generator) -> Examples:
    parts: list[tuple[Any, ...]] = []
    cases: dict[tuple[int, int], int] = {}
    for variant, (sessions, share) in enumerate(variants(groups)):
        lengths = np.sqrt([len(rays) for _, rays in sessions])
        for (_, rays), weight in zip(sessions, share * lengths / lengths.sum(), strict=True):
            inputs, leads = (
                np.zeros((len(rays), INPUTS), "f4"),
                np.zeros((len(rays), LEADS, 3), "f4"),
            )
            _watch(new_hint_state(FoveationSettings()), rays, np.zeros(1, HINT), inputs, leads)
            other = rng.choice(OTHER_LATENCIES_MS), OTHER_LATENCIES_SHARE, 3
            for latency_ms, part, every in (33, 1 - OTHER_LATENCIES_SHARE, 1), other:
                later, on_time = later_samples(rays["stamp"], latency_ms / 1000)
                usual = np.radians(usual_radius_deg(FoveationSettings(latency_ms)))
                moved = ((rays["eye"][later] - rays["eye"]) / usual).astype("f4")
                rows = np.flatnonzero(on_time & np.isfinite(moved[:, 0]))[::every]
                if len(rows) >= 5 / MISS_RATE and moved[rows].any():
                    inputs[:, -1] = latency_input(latency_ms)
                    marks = (
                        np.full(len(rows), cases.setdefault((variant, latency_ms), len(cases))),
                        np.full(len(rows), weight * part / len(rows)),
                    )
                    parts.append((inputs[rows], leads[rows], moved[rows], *marks))
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def forward(layers: list[Any], inputs: Any) -> list[Any]:
    """The inputs, and the outputs of each layer."""
    values = [inputs]
    for layer in layers:
        sums = values[-1] @ layer[:-1] + layer[-1]
        values.append(sums if layer is layers[-1] else np.maximum(sums, 0))
    return values


def train(groups: Groups, seed: int = 0) -> Rows:
    rng = np.random.default_rng(seed)
    inputs, leads, moved, case, chance = examples(groups, rng)
    distance = np.linalg.norm(moved, axis=1)
    distances = (distance[case == number] for number in range(case.max() + 1))
    fixed = np.array([max(np.quantile(each, 1 - MISS_RATE), 0.2) for each in distances], "f4")
    # The price of a miss in each case, in areas. It rises until the stated share is missed.
    log_price = np.full(len(fixed), 1.7, "f4")
    draws = np.bincount(case, chance) / chance.sum() * BATCH
    network = np.zeros(1, LAYERS)
    layers, flat = [network[name][0] for name in LAYERS.names or ()], network.view("f4")
    for layer in layers[:-1]:
        layer[:-1] = rng.normal(0, len(layer) ** -0.5, layer[:-1].shape)
    mean, square = np.zeros_like(flat), np.zeros_like(flat)
    noise = rng.normal(0, INPUT_NOISE, (BATCH, INPUTS)).astype("f4")
    batches = rng.permutation(
        np.repeat(np.arange(len(case)), rng.poisson(chance / chance.sum() * (STEPS + 9) * BATCH))
    )
    for count, rows in enumerate(np.resize(batches, (STEPS, BATCH)), 1):
        done, cases, led = count / STEPS, case[rows], leads.take(rows, 0)
        values = forward(layers, inputs.take(rows, 0) + rng.permutation(noise))
        error = (values[-1][:, None, :LEADS] @ led)[:, 0] - moved.take(rows, 0)
        miss_squared, log_radius = (error**2).sum(1) + 1e-6, values[-1][:, LEADS]
        sharpness = SHARPNESS[0] + done * (SHARPNESS[1] - SHARPNESS[0])
        outside = np.log(miss_squared) / 2 - log_radius
        missed = (1 + np.tanh(sharpness * outside / 2)) / 2
        edge = np.exp(log_price[cases]) * sharpness * missed * (1 - missed)
        excess = np.bincount(cases, (outside > 0) - MISS_RATE, len(fixed))
        log_price = np.clip(log_price + 0.03 * excess / np.sqrt(draws + 1), 0.7, 3.0).astype("f4")

        pull = edge / miss_squared + CENTRING / (miss_squared + (fixed[cases] / 10) ** 2)
        slopes = np.empty_like(values[-1])
        slopes[:, :LEADS] = (led @ (error * pull[:, None])[:, :, None])[:, :, 0]
        slopes[:, LEADS] = 2 * np.exp(2 * log_radius) / fixed[cases] ** 2 - edge
        gradients = []
        for layer, before in zip(layers[::-1], values[-2::-1], strict=True):
            gradients += [slopes.sum(0), (before.T @ slopes).ravel()]
            slopes = (slopes @ layer[:-1].T) * (before > 0)
        gradient = np.concatenate(gradients[::-1]) / BATCH

        # AdamW
        mean += 0.1 * (gradient - mean)
        square += 0.005 * (gradient**2 - square)
        step = mean / (np.sqrt(square / (1 - 0.995**count)) + 1e-8) + DECAY * flat
        flat -= RATE * min(count / 200, 1 - done) * step
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public recordings")
    text = pack(train(training_groups(parser.parse_args().data)))
    about = "The weights of the hints' network. benchmarks/train_foveation.py writes this file."
    TARGET.write_text(f'"""{about}"""\n\nWEIGHTS = """\n{text}"""\n', "utf-8")


if __name__ == "__main__":
    main()
