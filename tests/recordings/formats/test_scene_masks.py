import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

from gazecue.engine.errors import InputError
from gazecue.engine.geometry.scene import Scene
from gazecue.engine.settings import settings_from
from gazecue.recordings.formats.scene_model import with_scene_file

ALPHA = np.random.default_rng(0).integers(0, 256, (5, 7), np.uint8)
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])
SPOTS = np.random.default_rng(1).random((500, 2))
REPEAT, CLAMP, MIRROR = 10497, 33071, 33648


def png(alpha, mode="RGBA"):
    image = Image.fromarray(alpha)
    if mode == "RGBA":
        image = Image.merge(mode, [Image.new("L", image.size)] * 3 + [image])
    image.convert(mode).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def data_uri(content):
    return "data:application/octet-stream;base64," + base64.b64encode(content).decode()


def masked(texture=(), colour=(), **fields):
    colour = {"baseColorTexture": {"index": 0, **dict(texture)}, **dict(colour)}
    return {"name": "leaf", "alphaMode": "MASK", "pbrMetallicRoughness": colour, **fields}


def write(path, materials, alpha=ALPHA, uri=None, wraps=(REPEAT, REPEAT)):
    """A node "tree" with a unit square for each material, side by side at z = -2.

    The first set of uvs is x and y within the square, and the second y and x, as integers.
    """
    places = [np.c_[CORNERS + np.array([x, 0]), [-2] * 6] for x in range(len(materials))]
    arrays = [CORNERS.astype("<f4"), (65535 * CORNERS[:, ::-1]).astype("<u2")]
    arrays += [each.astype("<f4") for each in places]
    blobs = [*(each.tobytes() for each in arrays), png(alpha)]
    content, starts = b"".join(blobs), np.cumsum([0, *map(len, blobs)]).tolist()
    uvs, floats = {"TEXCOORD_0": 0, "TEXCOORD_1": 1}, {"componentType": 5126}
    kinds = [floats, {"componentType": 5123, "normalized": True}] + [floats] * len(materials)
    primitives = [
        {"attributes": uvs | {"POSITION": 2 + n}, "material": n} for n in range(len(places))
    ]
    header = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "tree", "mesh": 0}],
        "meshes": [{"primitives": primitives}],
        "materials": materials,
        "textures": [{"source": 0, "sampler": 0}],
        "samplers": [{"wrapS": wraps[0], "wrapT": wraps[1]}],
        "images": [{"uri": uri} if uri else {"bufferView": len(arrays), "mimeType": "image/png"}],
        "accessors": [
            kind | {"bufferView": n, "count": 6, "type": f"VEC{arrays[n].shape[1]}"}
            for n, kind in enumerate(kinds)
        ],
        "bufferViews": [
            {"buffer": 0, "byteOffset": starts[n], "byteLength": len(blob)}
            for n, blob in enumerate(blobs)
        ],
        "buffers": [{"byteLength": len(content)}],
    }
    if path.suffix == ".gltf":
        header["buffers"][0]["uri"] = data_uri(content)
        path.write_text(json.dumps(header))
        return path
    text = json.dumps(header).encode()
    sizes = np.array([2, 28 + len(text) + len(content), len(text), len(content)], "<u4")
    chunks = b"JSON" + text + sizes[3:].tobytes() + b"BIN\0" + content
    path.write_bytes(b"glTF" + sizes[:3].tobytes() + chunks)
    return path


def read(path, **options):
    return settings_from(with_scene_file({"scene": {"file": str(path), **options}})).scene


def hidden(content, square=0):
    """Whether each of `SPOTS` in a square hides what is behind it."""
    starts = np.c_[SPOTS + np.array([square, 0]), np.zeros(len(SPOTS))]
    cast = Scene.of(content.declarations("openxr")).cast(starts, [(0, 0, 1)] * len(starts))
    return np.isfinite(cast.sight_m).tolist()


def drawn(uvs, least=128, wraps=(REPEAT, REPEAT)):
    modes = {REPEAT: "wrap", CLAMP: "edge", MIRROR: "symmetric"}
    texels = np.pad(ALPHA, [(0, 0), (70, 70)], modes[wraps[0]])
    texels = np.pad(texels, [(50, 50), (0, 0)], modes[wraps[1]])
    columns, rows = np.floor((uvs + 10) * (7, 5)).astype(int).T
    return (texels[rows, columns] >= least).tolist()


@pytest.mark.parametrize(
    ("name", "uri"),
    [("a.glb", None), ("a.gltf", None), ("a.gltf", "my%20leaf.png"), ("a.glb", "data")],
)
def test_a_masked_material_has_holes_wherever_its_image_is_kept(tmp_path, name, uri):
    (tmp_path / "my leaf.png").write_bytes(png(ALPHA))
    uri = data_uri(png(ALPHA)) if uri == "data" else uri
    assert hidden(read(write(tmp_path / name, [masked()], uri=uri))) == drawn(SPOTS)


def test_the_cutoff_the_colours_alpha_and_the_set_of_uvs_count(tmp_path):
    material = masked({"texCoord": 1}, {"baseColorFactor": [1, 1, 1, 0.5]}, alphaCutoff=0.15)
    assert hidden(read(write(tmp_path / "a.glb", [material]))) == drawn(SPOTS[:, ::-1], 77)


@pytest.mark.parametrize(
    "wraps", [(REPEAT, REPEAT), (CLAMP, CLAMP), (MIRROR, CLAMP), (CLAMP, REPEAT), (REPEAT, MIRROR)]
)
def test_a_texture_is_transformed_and_wraps(tmp_path, wraps):
    moved = {"offset": [-0.7, 2.2], "scale": [4, 3], "rotation": np.pi / 2, "texCoord": 0}
    material = masked({"texCoord": 1, "extensions": {"KHR_texture_transform": moved}})
    uvs = np.c_[3 * SPOTS[:, 1] - 0.7, 2.2 - 4 * SPOTS[:, 0]]
    content = read(write(tmp_path / "a.glb", [material], wraps=wraps))
    assert hidden(content) == drawn(uvs, wraps=wraps)


def test_a_cell_is_drawn_if_half_of_its_texels_are(tmp_path):
    alpha = np.zeros((512, 512), np.uint8)
    alpha[0, :3] = alpha[2:4, 4:6] = 255
    mask = read(write(tmp_path / "a.glb", [masked()], alpha)).meshes[0].mask
    assert (mask.width, mask.height) == (256, 256)
    assert np.flatnonzero(list(mask.drawn)).tolist() == [0, 256 + 2]


def test_a_texture_with_no_hole_leaves_a_plain_mesh(tmp_path):
    (mesh,) = read(write(tmp_path / "a.glb", [masked()], ALPHA | 128)).meshes
    assert mesh.mask is None and mesh.uvs is None


@pytest.mark.parametrize(
    ("third", "ids"),
    [(masked(), ["tree"]), (masked(alphaCutoff=0.25), ["tree", "tree#1", "tree#2"])],
)
def test_a_nodes_solid_and_cut_out_primitives_stay_one_thing(tmp_path, third, ids):
    content = read(write(tmp_path / "a.glb", [{"name": "bark"}, masked(), third]))
    least = 255 * third.get("alphaCutoff", 0.5)
    assert [hidden(content, n) for n in range(3)] == [drawn(SPOTS, n) for n in (0, 128, least)]
    scene = Scene.of(content.declarations("openxr"))
    assert [each.id for each in content.objects] == ids and scene.competing() == ["tree"]
    assert {scene.ids[scene.table["owner"][scene.slots[id]]] for id in ids[-2:]} == {"tree"}
    assert scene.object("tree").size[:2] == pytest.approx((3, 1))


@pytest.mark.parametrize("uri", ["absent.png", "../outside.png", data_uri(png(ALPHA)[:60])])
def test_an_unusable_image_is_refused_unless_its_node_is_listed_as_glass(tmp_path, uri):
    (tmp_path / "outside.png").write_bytes(png(ALPHA))
    (folder := tmp_path / "scene").mkdir()
    path = write(folder / "a.gltf", [masked()], uri=uri)
    with pytest.raises(InputError, match="texture of the material 'leaf' cannot be read"):
        read(path)
    assert not any(hidden(read(path, glass=["tree"])))


@pytest.mark.parametrize(
    ("lines", "mode", "uvs"),
    [
        ("map_Kd my leaf.png\nmap_d my leaf.png", "RGBA", SPOTS),
        ("map_d -s 2 3 1 -o -0.5 C:\\work\\my leaf.png", "L", SPOTS * (2, 3) - (0.5, 0)),
        ("map_Kd my leaf.png\nmap_d my leaf.png", "RGB", None),
        ("map_d ../outside.png", "RGBA", None),
    ],
)
def test_an_obj_materials_map_d_makes_holes(tmp_path, lines, mode, uvs):
    (folder := tmp_path / "scene").mkdir()
    for path in folder / "my leaf.png", tmp_path / "outside.png":
        path.write_bytes(png(ALPHA[::-1], mode))
    (folder / "a.mtl").write_text(f"newmtl leaf\n{lines}\nnewmtl bark\n", newline="\r\n")
    vertices = "".join(f"v {x} {y} -2\nvt {x} {y}\n" for y in range(2) for x in range(3))
    faces = "usemtl leaf\nf 1/1 2/2 5/5 4/4\nusemtl bark\nf 2 3 6 5\n"
    (folder / "a.obj").write_text(f"mtllib a.mtl\no tree\n{vertices}{faces}")
    content = read(folder / "a.obj")
    assert [each.id for each in content.objects] == ["tree"] and all(hidden(content, 1))
    assert hidden(content) == (drawn(SPOTS, 0) if uvs is None else drawn(uvs))
