import base64
import hashlib
import json

import numpy as np
import pytest
from mesh_cases import boxes, card, knot
from msgspec.structs import replace
from scipy.spatial.transform import Rotation
from scripted import ball, of_type, run, session

from gazecue.engine.density.heat_map import SurfaceMap
from gazecue.engine.density.surfaces import GazeCone, within_cone
from gazecue.engine.errors import InputError
from gazecue.engine.geometry.axes import INTO_ENGINE
from gazecue.engine.geometry.meshes import digest_of, surface_of, triangles_digest
from gazecue.engine.geometry.scene import Scene
from gazecue.engine.messages import Mask, Mesh, SceneObject
from gazecue.engine.wire import encode, read_message

EYE = (0.0, 0.0, 0.0)
FRAME = [[1, 1, 1], [1, 0, 1], [1, 1, 1]]
AHEAD = SceneObject("o", (0, 0, 2), mesh="m")


def modelled(drawn):
    """What `card` gives, with a flat box for each drawn cell."""
    size = np.array([2 / drawn.shape[1], 2 / drawn.shape[0], 0])
    cells = [(np.array([x + 0.5, y + 0.5, 0]) * size - (1, 1, 0)) for y, x in np.argwhere(drawn)]
    return boxes("m", *[(centre, size) for centre in cells])


@pytest.mark.parametrize("repeats", [True, False])
def test_rays_meet_a_cut_out_mesh_as_they_do_one_whose_holes_are_modelled(repeats):
    rng = np.random.default_rng(0)
    drawn = rng.integers(0, 2, (7, 11)) * rng.integers(1, 256, (7, 11))
    tiled = np.pad(drawn, [(7, 7), (11, 11)], "wrap" if repeats else "edge")
    turn = tuple(Rotation.random(rng=1).as_quat())
    thing = replace(AHEAD, scale=(1.5, -0.7, 1.0), rotation=turn)
    directions = rng.normal((0, 0, 2), 0.6, (5000, 3))
    ours, wanted = (
        Scene.of([mesh, thing]).cast(EYE, directions).distances_m
        for mesh in (card("m", drawn, (-1, 2), repeats), modelled(tiled))
    )
    assert 0.1 < np.isfinite(wanted).mean() < 0.5
    np.testing.assert_allclose(ours, wanted, atol=1e-5)


def test_a_ray_through_a_hole_goes_on_to_the_same_meshs_far_side():
    vertices, triangles = knot(2000)
    rng = np.random.default_rng(0)
    corners, is_kept = vertices[triangles].ravel().tolist(), rng.random(len(triangles)) < 0.5
    uvs = np.repeat(0.25 + 0.5 * is_kept, 6).tolist()
    cut = Mesh("m", corners, list(range(triangles.size)), uvs=uvs, mask=Mask(2, 1, b"\0\1"))
    rest = Mesh("m", vertices.ravel().tolist(), triangles[is_kept].ravel().tolist())
    directions = rng.normal(size=(2000, 3))
    ours, wanted = (Scene.of([each, AHEAD]).cast(EYE, directions) for each in (cut, rest))
    np.testing.assert_allclose(ours.distances_m, wanted.distances_m)


def test_a_look_through_a_hole_goes_to_what_is_behind_until_the_mesh_is_sent_without_it():
    fence, behind = replace(AHEAD, position=(0, 0, 1), scale=0.5), ball("behind", 0)
    scene = [(0.1, each) for each in (card("m", FRAME), fence, behind)]
    events = run(session(2, scene=[*scene, (1.0, card("m", np.ones((3, 3))))]))
    assert [each.object for each in of_type(events, "object_enter")] == ["behind", "o"]


def test_shares_count_only_what_is_drawn():
    stripes = SceneObject("behind", (0, 0, 4), size=(2, 2, 0.01))
    scene = Scene.of([card("m", [[1, 0, 0, 0]], (0, 8)), AHEAD, stripes])
    assert scene.share_shown("behind", EYE) == pytest.approx(0.75, abs=0.06)
    points = surface_of(card("m", [[1] + [0] * 99])).points
    assert points[:, 0].max() <= -0.98 and np.ptp(points[:, 1]) > 1.8
    assert Scene.of([card("m", [[0]]), AHEAD]).share_shown("o", EYE) == 0


@pytest.mark.parametrize("drawn", [FRAME, np.pad([[1]], 2), np.eye(1, 50, 25), [[1]]])
def test_the_angle_to_a_cut_out_mesh_is_that_to_what_is_drawn(drawn):
    thing, slots = replace(AHEAD, scale=(0.2, -0.15, 1.0)), np.arange(1)
    scenes = [Scene.of([mesh, thing]) for mesh in (card("m", drawn), modelled(np.array(drawn)))]
    gazes = np.random.default_rng(0).normal((0, 0, 2), 0.1, (60, 3))
    gazes /= np.linalg.norm(gazes, axis=1, keepdims=True)
    ours, wanted = (
        np.concatenate([scene.edges_deg(EYE, tuple(gaze), slots) for gaze in gazes]).clip(max=5)
        for scene in scenes
    )
    assert (ours >= wanted - 1e-4).all()
    assert np.percentile((ours - wanted)[(wanted > 0) & (wanted < 2)], 80) < 0.4


def heat(scene, id):
    """An object's vertices, and their densities after a wide look straight ahead."""
    cone, slot = GazeCone(EYE, (0.0, 0.0, 1.0), 1.0, 0.1, 3.0), scene.slots[id]
    surface = SurfaceMap(scene, slot, cone)
    surface.add(scene, within_cone(scene, cone), slot, cone, "all")
    return surface.vertices, surface.densities["all"]


def test_heat_falls_through_a_large_hole_and_not_on_it_but_evenly_on_fine_ones():
    wall = [card("plain", [[1]]), SceneObject("wall", (0, 0, 4), mesh="plain", scale=2.0)]
    scene = Scene.of([card("m", FRAME), AHEAD, *wall])
    vertices, density = heat(scene, "wall")
    assert density.any() and abs(vertices[density > 0]).max() < 2 / 3
    vertices, density = heat(scene, "o")
    assert density.any() and abs(vertices[density > 0]).max(1).min() > 0.2
    fine, whole = (Scene.of([card("m", each, (0, 40)), AHEAD]) for each in (FRAME, [[1]]))
    np.testing.assert_allclose(heat(fine, "o")[1], heat(whole, "o")[1])


@pytest.mark.parametrize("name", INTO_ENGINE)
def test_holes_outlast_a_change_of_axes_and_of_subject(name):
    axes, mesh = INTO_ENGINE[name], card("m", [[1, 0], [0, 0]])
    sent = [x for at in np.reshape(mesh.vertices, (-1, 3)) for x in axes.inverse().position(at)]
    first = Scene.of([axes.convert(replace(mesh, vertices=sent)), AHEAD])
    scene = Scene.of(read_message(encode(each)) for each in first.declarations())
    behind = [(x, y, 4) for y in (-1, 1) for x in (-1, 1)]
    assert scene.can_see(EYE, behind).tolist() == [False, True, True, True]


def test_digests_tell_holes_apart_and_a_plain_meshs_are_as_recordings_hold_them():
    cut = card("m", FRAME)
    plain = replace(cut, uvs=None, mask=None)
    lists = np.array(cut.vertices, "<f4").tobytes(), np.array(cut.triangles, "<u4").tobytes()
    assert digest_of(plain) == hashlib.sha256(b"48 " + b"".join(lists)).hexdigest()
    assert triangles_digest(plain) == hashlib.sha256(lists[1]).hexdigest()
    others = [card("m", FRAME, (0, 2)), card("m", FRAME, repeats=False), card("m", np.eye(3))]
    others.append(card("m", np.reshape(FRAME, (1, 9))))
    assert len({digest_of(each) for each in (plain, cut, *others)}) == 6


def test_a_large_mesh_is_read_in_pieces_with_its_mask_between_its_lists():
    uvs = np.random.default_rng(0).random(60_000).astype("<f4")
    mask = Mask(256, 256, b"\xff" * 256**2, repeats=False)
    mesh = Mesh("m", bytes(360_000), bytes(12), uvs=uvs.tobytes(), mask=mask)
    fields = json.loads(encode(mesh))
    assert read_message(encode(mesh).replace(b"/", b"\\/")) == mesh
    fields.pop("uvs")
    assert read_message(json.dumps(fields | {"uvs": uvs.tolist()})) == mesh
    assert read_message(json.dumps(fields | {"notes": {"uvs": [1]}})).uvs is None


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"uvs": None}, "mesh 'm' needs both `uvs` and `mask`"),
        ({"mask": None}, "mesh 'm' needs both `uvs` and `mask`"),
        ({"uvs": []}, "each of its 4 vertices, but has 0"),
        ({"uvs": bytes(30)}, "each of its 4 vertices, but has 7.5"),
        ({"uvs": [0] * 7 + [np.nan]}, "vertex 3 has the u or v nan"),
        ({"uvs": [1e300] + [0] * 7}, "vertex 0 has the u or v inf"),
    ],
)
def test_bad_uvs_are_named(changes, said):
    with pytest.raises(InputError, match=said):
        Scene.of([replace(card("m", FRAME), **changes)])


@pytest.mark.parametrize(
    ("width", "height", "count", "said"),
    [
        (2, 2, 3, "needs 4 bytes in `drawn`, not 3"),
        (0, 1, 0, ">= 1 - at `$.mask.width`"),
        (1, 257, 257, "<= 256 - at `$.mask.height`"),
        (512, 512, 512**2, "a mask's sides are at most 256"),
    ],
)
def test_a_bad_mask_is_refused(width, height, count, said):
    mask = {"width": width, "height": height, "drawn": base64.b64encode(bytes(count)).decode()}
    fields = json.loads(encode(card("fence", FRAME))) | {"mask": mask}
    reason = read_message(json.dumps(fields)).reason
    assert said in reason and "fence" in reason
    with pytest.raises(ValueError, match="a mask"):
        Mask(width, height, bytes(count))
