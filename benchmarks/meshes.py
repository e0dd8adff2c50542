"""Rays against embreex, and a large scene against a small one: python benchmarks/meshes.py

The meshes are generated, and the viewer is scripted. The engine is timed in processor time, and
the whole command by the clock.
"""

import math
import sys
import tempfile
import threading
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from embreex import mesh_construction, rtcore_scene
from msgspec.structs import replace
from processes import typical

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from mesh_cases import knot
from scripted import gaze_rows, head_rows, run, stamps, towards

from gazecue.adapters.lsl.own_streams import gaze_values, head_values, input_stream_xml
from gazecue.engine.foveation.hints import hints_for, new_hint_state
from gazecue.engine.geometry.meshes import surface_of
from gazecue.engine.geometry.scene import Scene
from gazecue.engine.geometry.shapes import span
from gazecue.engine.geometry.vectors import add, vector
from gazecue.engine.headset import Headset
from gazecue.engine.kernel import kernel
from gazecue.engine.messages import Mesh, SceneObject
from gazecue.engine.model.group import GroupModel
from gazecue.engine.samples import RAY, Batch, Stamped, blank
from gazecue.engine.session.headset import HeadsetSession
from gazecue.engine.session.outputs import Outputs
from gazecue.engine.settings import Settings
from gazecue.engine.wire import encode, read_message
from gazecue.recordings.formats import xdf_write

MINUTES = 5
LOOK_S = 0.35


def knot_mesh(id: str, triangles: int, ripples: int = 7) -> Mesh:
    vertices, indices = knot(triangles, ripples)
    return Mesh(id, vertices.astype("<f4").tobytes(), indices.astype("<u4").tobytes())


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    spans = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        spans.append(time.process_time() - start)
    return min(spans)


@kernel
def one_ray(table, ray):
    return span(table[0].shape, vector(ray), vector(ray[3:]), np.inf)[0]


def rays(count: int) -> Iterator[tuple[str, str]]:
    vertices, triangles = knot(count)
    scene = Scene.of([knot_mesh("m", count), SceneObject("o", (0, 0, 0), mesh="m")])
    peer = rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(peer, vertices.astype("f4"), triangles.astype("i4"))
    rng = np.random.default_rng(0)
    origins = rng.uniform(-5, 5, (100_000, 3))
    directions = rng.uniform(-2, 2, origins.shape) - origins
    singles, table = (origins.astype("f4"), directions.astype("f4")), scene.table
    ours = seconds(lambda: scene.cast(origins, directions))
    theirs = seconds(lambda: peer.run(*singles, query="DISTANCE"))
    yield f"A ray in bulk, {count:,} triangles", f"{ours * 10:.2f} µs; embreex {theirs * 10:.2f} µs"
    each = list(np.hstack([origins, directions])[:10_000])
    pairs = list(zip(singles[0][:10_000, None], singles[1][:10_000, None], strict=True))
    ours = seconds(lambda: [one_ray(table, ray) for ray in each])
    theirs = seconds(lambda: [peer.run(*pair, query="DISTANCE") for pair in pairs])
    yield "One at a time, from Python", f"{ours * 100:.2f} µs; embreex {theirs * 100:.2f} µs"


def viewing(count: int, meshes: list[Mesh], minutes: float = MINUTES) -> Batch:
    """A seated viewer who sways a little, and looks from one object in front to another."""
    rng, times = np.random.default_rng(1), stamps(60 * minutes, 90)
    yaws, pitches = rng.uniform(-180, 180, count), rng.uniform(-30, 30, count)
    yaws[:10] = np.linspace(-40, 40, 10)
    places = (towards(yaws, pitches) * rng.uniform(2, 12, (count, 1))).tolist()
    things = [
        SceneObject(f"o{i}", tuple(at), mesh=meshes[i % len(meshes)].id, scale=0.06)
        if meshes
        else SceneObject(f"o{i}", tuple(at), size=(0.4, 0.4, 0.2))
        for i, at in enumerate(places)
    ]
    starts = np.arange(0, times[-1], LOOK_S)
    chosen = np.repeat(rng.choice(np.flatnonzero(abs(yaws) <= 40), len(starts)), 2)
    knots = np.c_[starts + 0.05, starts + LOOK_S].ravel()
    gaze = gaze_rows(times, *(np.interp(times, knots, each[chosen]) for each in (yaws, pitches)))
    head = head_rows(times, position=np.sin(np.outer(times, [0.5, 0.3, 0.2])) * [0.06, 0.02, 0.04])
    return Batch(gaze, head, [Stamped(0.0, each) for each in (*meshes, *things)])


def write_recording(path: Path, batch: Batch) -> None:
    times, chunks = batch.gaze["time"], [xdf_write.file_header()]
    for stream, role in enumerate(("gaze", "head", "scene"), 1):
        chunks.append(xdf_write.stream_header(stream, input_stream_xml(role, "p")))
        chunks.append(xdf_write.clock_offset(stream, 0.0, 0.0))
    chunks += [xdf_write.strings(3, [due], [[encode(message)]]) for due, message in batch.scene]
    chunks.append(xdf_write.numbers(1, times, gaze_values(batch.gaze, False)))
    chunks.append(xdf_write.numbers(2, times, head_values(batch.head)))
    for stream, count in enumerate((len(times), len(times), len(batch.scene)), 1):
        chunks.append(xdf_write.stream_footer(stream, times[0], times[-1], count))
    path.write_bytes(b"".join(chunks))


def whole_command(meshes: list[Mesh]) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as name:
        paths = [Path(name, "small.xdf"), Path(name, "large.xdf")]
        write_recording(paths[0], viewing(10, [], 60))
        write_recording(paths[1], viewing(1000, meshes, 60))
        few, many = (
            typical("gazecue", "analyze", path, "--out", path.with_suffix(""), rounds=2)
            for path in paths
        )
    yield (
        "`analyze` of an hour, with the report",
        f"{many.seconds / few.seconds:.1f}x: {many} with those, against {few} with ten boxes",
    )


def hint_delays_ms(work: Callable[[], object]) -> str:
    """How late a thread that wakes each millisecond has its hint, while another does `work`."""
    state, ray, delays = new_hint_state(Settings().foveation), blank(RAY, np.zeros(1)), []
    hints_for(state, ray)
    (worker := threading.Thread(target=work)).start()
    while worker.is_alive():
        due = time.perf_counter() + 0.001
        time.sleep(0.001)
        hints_for(state, ray)
        delays.append(time.perf_counter() - due)
    median, rare = 1000 * np.percentile(delays, [50, 99])
    return f"median {median:.2f} ms, 99th percentile {rare:.2f} ms"


def live_steps(count: int, meshes: list[Mesh], moving: int, span_s: int = 6) -> str:
    """A session with views and odds that is fed a frame at a time, once its scene is declared."""
    batch, spans = viewing(count, meshes, span_s / 60), []
    movers = [message for _, message in batch.scene[-moving:]]
    outputs = Outputs(attention=True, view=True)
    session = HeadsetSession(Headset("p"), Settings(), GroupModel.default(), outputs)
    session.feed(Batch(batch.gaze[:90], batch.head[:90], batch.scene))
    for frame, due in enumerate(batch.gaze["time"].tolist()[90:], 90):
        sway = (0.3 * math.sin(due), 0.0, 0.0)
        moves = [Stamped(due, replace(each, position=add(each.position, sway))) for each in movers]
        start = time.process_time()
        session.feed(Batch(batch.gaze[frame : frame + 1], batch.head[frame : frame + 1], moves))
        spans.append(time.process_time() - start)
    rare_ms = 1000 * np.percentile(spans, 99)
    return f"{90 * np.mean(spans):.3f} s a second; a frame's 99th percentile {rare_ms:.1f} ms"


def measure() -> Iterator[tuple[str, str]]:
    yield from rays(100_000)
    yield from rays(1_000_000)
    text = encode(knot_mesh("m", 1_000_000, 5))
    building = seconds(lambda: surface_of(read_message(text)), 1)
    yield "Reading and building a million triangles", f"{building:.2f} s"
    sys.setswitchinterval(0.0005)  # as the live engine does
    yield "A hint, with nothing else to do", hint_delays_ms(lambda: time.sleep(1))
    yield "A hint meanwhile", hint_delays_ms(lambda: surface_of(read_message(text)).sketch)

    meshes = [knot_mesh(f"m{i}", 10_000, i) for i in range(100)]
    small, large = viewing(10, []), viewing(1000, meshes)
    run(Batch(small.gaze[:500], small.head[:500], small.scene))
    tracemalloc.start()
    scenes, sizes = [], [0]
    for _ in range(2):
        scenes.append(Scene.of(read_message(encode(message)) for _, message in large.scene))
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    first, second = np.diff(sizes) / 1e6
    yield "1,000 objects, a million triangles", f"{first:.0f} MB; a second subject {second:.1f} MB"
    for model in "default", "paper":
        choices = {"model": {"learn": model == "default"}}
        few, many = (seconds(lambda b=b, c=choices: run(b, **c), 1) for b in (small, large))
        yield (
            f"The engine on {MINUTES} minutes, {'' if model == 'default' else 'not '}learning",
            f"{few:.2f} s with ten boxes, {many:.2f} s with those",
        )
    for count in 40, 400, 4000:
        yield f"Live among {count:,} meshes, ten of them moving", live_steps(count, meshes, 10)
    yield from whole_command(meshes)


if __name__ == "__main__":
    for what, result in measure():
        print(f"| {what} | {result} |", flush=True)
