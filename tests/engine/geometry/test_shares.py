import numpy as np
import pytest
from msgspec.structs import replace

from gazecue.engine.fields import IDENTITY
from gazecue.engine.geometry.appearance import SHOWN
from gazecue.engine.geometry.meshes import SAMPLES
from gazecue.engine.geometry.scene import Scene
from gazecue.engine.messages import Remove, SceneObject
from gazecue.engine.session.snapshot import Snapshot

EYE = (0.0, 0.0, 0.0)
BALL = SceneObject("ball", (0, 0, 4), radius=0.2)


def shown(scene):
    rows = scene.appearances(EYE, (0.0, 0.0, 1.0), IDENTITY, (100.0, 100.0), scene.present_slots())
    return {scene.ids[slot]: rows[slot, SHOWN] for slot in scene.present_slots()}


def crowd(rng, count):
    places = map(tuple, rng.uniform(-3, 3, (count, 3)).tolist())
    return [
        SceneObject("whole", EYE, includes_children=True),
        SceneObject("wall", (0, 0, 3.5), size=(9, 9, 0.1)),
        *(
            SceneObject(f"o{n}", at, size=(0.3, 0.4, 0.02), parent=None if n % 9 else "whole")
            for n, at in enumerate(places)
        ),
    ]


def test_kept_shares_are_those_of_a_fresh_scene_after_any_change():
    rng = np.random.default_rng(0)
    things = crowd(rng, 200)
    scene = Scene.of(things)
    for turn in range(30):
        thing = things[rng.integers(len(things))]
        moved = replace(thing, position=tuple(rng.uniform(-1, 1, 3).tolist()))
        changes = (
            moved,
            replace(thing, visible=False),
            Remove(thing.id),
            replace(moved, id=f"{turn}"),
        )
        scene.apply(changes[turn % 4], turn)
        assert shown(scene) == pytest.approx(shown(Scene.of(scene.declarations())))


def test_the_index_misses_nothing_that_hides_an_object():
    rng = np.random.default_rng(1)
    specks = rng.normal(size=(300, 3))
    specks *= rng.uniform(1, 6, (300, 1)) / np.linalg.norm(specks, axis=1, keepdims=True)
    things = [replace(each, competes=False) for each in crowd(rng, 400)[1:] if not each.parent]
    things += [SceneObject(f"{n}", tuple(at), radius=1e-5) for n, at in enumerate(specks.tolist())]
    scene = Scene.of(things)
    shares = [scene.share_shown(f"{n}", EYE) for n in range(len(specks))]
    assert 0.2 < np.mean(shares) < 0.8
    assert shares == pytest.approx(scene.can_see(EYE, specks).astype(float), abs=1 / SAMPLES)


def test_shares_are_right_after_a_rerun_from_a_checkpoint():
    scene = Scene.of([BALL])
    assert shown(scene)["ball"] == 1
    checkpoint = Snapshot(scene)
    for x, share in (0, 0), (2, 1), (0, 0):
        scene.apply(SceneObject("board", (x, 0, 2), size=(1, 1, 0.1)))
        assert shown(scene)["ball"] == share
        checkpoint.restore()


def test_a_whole_shrinks_when_a_part_is_removed():
    parts = [replace(BALL, id=f"{x}", position=(x, 0, 4), parent="whole") for x in (0, 2)]
    scene = Scene.of([SceneObject("whole", EYE, includes_children=True), *parts])
    assert scene.object("whole").size[0] == pytest.approx(2.4)
    scene.apply(Remove("2"))
    assert scene.object("whole").size[0] == pytest.approx(0.4)
