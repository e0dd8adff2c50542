"""Moves a scene file's glass and cut-out triangles into nodes of their own, with marked names.

trimesh cannot say which they are: it drops transmission, wrap modes and texture transforms.
"""

import base64
import functools
import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

import msgspec
import numpy as np

from gazecue.recordings.formats.scene_masks import CutOut, Wrap
from gazecue.recordings.formats.text import read_text

CutOuts = dict[str, CutOut]  # by mark

GLASS = "glass"  # a mark
UVS = "_CUT_OUT_UVS"  # trimesh keeps a glTF attribute whose name begins so
_AROUND_MARK = "\x01"
# As in the three.js client.
_CLEAR_OPACITY = 0.7
_CLEAR_TRANSMISSION = 0.5
_MAX_MTL_BYTES = 2**26
_MAX_IMAGE_BYTES = 2**30
# glTF's codes: of modes, of wrap modes, and of integer types, with what stands for 1 in each.
_TRIANGLES = (4, 5)
_WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}
_ONES = {5120: 127, 5121: 255, 5122: 32767, 5123: 65535}
_MAP_OPTION = re.compile(r"-(\w+)((?:\s+(?:on|off|[a-z]|[-+]?\d*\.?\d+)(?=\s))+)\s+")


def name_and_mark(node: str) -> tuple[str, str]:
    """A node's own name, and `GLASS`, the mark of a cut-out or ""."""
    name, mark, *_ = *node.split(_AROUND_MARK), ""
    return name, mark


def gltf_header(content: bytes, kind: str) -> Any:
    return msgspec.json.decode(content[20 : _header_end(content)] if kind == "glb" else content)


def marked_gltf(
    content: bytes, kind: str, read_file: Callable[[str], bytes]
) -> tuple[bytes, CutOuts]:
    """The file with a child for each node's glass, and for each of its cut-out primitives."""
    header = gltf_header(content, kind)
    meshes, nodes = header.get("meshes", []), header.get("nodes", [])
    materials = _GltfMaterials(header, content, read_file)
    moved: dict[int, list[tuple[str, int]]] = {}
    for number, mesh in enumerate(meshes[:]):
        marked = [(materials.mark(each), each) for each in mesh["primitives"]]
        mesh["primitives"] = [each for mark, each in marked if not mark]
        # Cut-outs go one by one, since trimesh drops the uvs of primitives that it merges.
        groups = [(mark, [each]) for mark, each in marked if mark in materials.cut_outs]
        for mark, primitives in (GLASS, [each for mark, each in marked if mark == GLASS]), *groups:
            if primitives:
                moved.setdefault(number, []).append((mark, len(meshes)))
                meshes.append({"primitives": primitives})
    if not moved:
        return content, {}
    for node in nodes[:]:
        if (mesh := node.get("mesh")) in moved:
            for mark, number in moved[mesh]:
                node.setdefault("children", []).append(len(nodes))
                nodes.append({"name": f"{_in_name(mark)}{len(nodes)}", "mesh": number})
            if not meshes[mesh]["primitives"]:
                del node["mesh"]
    text = msgspec.json.encode(header)
    if kind != "glb":
        return text, materials.cut_outs
    rest = memoryview(content)[_header_end(content) :]
    sizes = (each.to_bytes(4, "little") for each in (20 + len(text) + len(rest), len(text)))
    return b"".join([content[:8], *sizes, b"JSON", text, rest]), materials.cut_outs


def marked_obj(text: str, path: Path, word: str) -> tuple[str, CutOuts]:
    """The file with more names for objects' glass and cut-outs. Their lines begin with `word`."""
    marks: dict[str, str] = {}
    cut_outs: CutOuts = {}
    for library, material, lines in _obj_materials(text, path):
        if _is_clear(lines):
            marks[material] = GLASS
        elif cut_out := _obj_cut_out(material, lines, library, path.parent):
            marks[material] = str(len(cut_outs))
            cut_outs[marks[material]] = cut_out
    if not marks:
        return text, {}
    name, mark = path.name, ""

    def marked(line: re.Match[str]) -> str:
        nonlocal name, mark
        if line[1] == word:
            name = line[2].strip()
        else:
            mark = marks.get(line[2].strip(), "")
        return f"\n{word} {name}{_in_name(mark)}"

    return f"{word} {name}" + re.sub(rf"\n({word}|usemtl) (.*)", marked, "\n" + text), cut_outs


def _in_name(mark: str) -> str:
    return mark and f"{_AROUND_MARK}{mark}{_AROUND_MARK}"


class _GltfMaterials:
    """Says which of a file's primitives are glass or cut out, and collects the cut-outs."""

    def __init__(self, header: Any, content: bytes, read_file: Callable[[str], bytes]) -> None:
        self.cut_outs: CutOuts = {}
        self._header, self._content, self._read_file = header, content, functools.cache(read_file)
        self._materials = dict(enumerate(header.get("materials", ())))

    def mark(self, primitive: Any) -> str:
        """Its mark, if any. One that is cut out is given the attribute `UVS`."""
        material = self._materials.get(number := primitive.get("material"))
        if not material or primitive.get("mode", 4) not in _TRIANGLES:
            return ""
        if _is_glass(primitive, material):
            return GLASS
        colour, attributes = material.get("pbrMetallicRoughness", {}), primitive["attributes"]
        if material.get("alphaMode") != "MASK" or not (used := colour.get("baseColorTexture")):
            return ""
        used = used | used.get("extensions", {}).get("KHR_texture_transform", {})
        if (uvs := attributes.get(f"TEXCOORD_{used.get('texCoord', 0)}")) is None:
            return ""
        attributes[UVS], accessor = uvs, self._header["accessors"][uvs]
        one = _ONES[accessor["componentType"]] if accessor.get("normalized") else 1
        if (mark := f"{number}/{one}") not in self.cut_outs:
            texture = self._header["textures"][used["index"]]
            sampler = self._header["samplers"][texture["sampler"]] if "sampler" in texture else {}
            cos, sin = math.cos(turn := used.get("rotation", 0)), math.sin(turn)
            linear = np.array([[cos, sin], [-sin, cos]]) * used.get("scale", 1) / one
            self.cut_outs[mark] = CutOut(
                str(material.get("name", number)),
                lambda: self._image(texture),
                np.column_stack([linear, used.get("offset", (0, 0))]).astype(float),
                (_wrap(sampler, "wrapS"), _wrap(sampler, "wrapT")),
                float(material.get("alphaCutoff", 0.5)),
                float(colour.get("baseColorFactor", [1])[-1]),
            )
        return mark

    def _image(self, texture: Any) -> bytes:
        holders = texture, *texture.get("extensions", {}).values()  # as for WebP
        sources = [each["source"] for each in holders if "source" in each]
        image = self._header["images"][sources[0]]
        if "uri" in image:
            return self._at(image["uri"])
        view = self._header["bufferViews"][image["bufferView"]]
        uri, start = self._header["buffers"][view["buffer"]].get("uri"), view.get("byteOffset", 0)
        if not uri:  # it is a .glb file's second chunk
            start += _header_end(self._content) + 8
        return (self._at(uri) if uri else self._content)[start : start + view["byteLength"]]

    def _at(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return self._read_file(unquote(uri))


def _wrap(sampler: Any, key: str) -> Wrap:
    return _WRAPS.get(sampler.get(key), "repeat")


def _header_end(content: bytes) -> int:
    return 20 + int.from_bytes(content[12:16], "little")


def _is_glass(primitive: Any, material: Any) -> bool:
    transmission = material.get("extensions", {}).get("KHR_materials_transmission", {})
    if transmission.get("transmissionFactor", 0) > _CLEAR_TRANSMISSION:
        return True
    # Some exporters blend even what has nothing to make it clear.
    colour = material.get("pbrMetallicRoughness")
    is_solid = (
        colour is not None
        and colour.get("baseColorFactor", [1])[-1] == 1
        and "baseColorTexture" not in colour
        and "COLOR_0" not in primitive["attributes"]
    )
    return material.get("alphaMode") == "BLEND" and not is_solid


def _files_named(line: str, beside: Path, folder: Path, max_bytes: int) -> list[Path]:
    """The files within `folder` that an OBJ or MTL file, which lies in `beside`, may mean."""
    # It is one name with spaces, several names, or a path on the computer that exported it.
    names = [line.strip().replace("\\", "/"), PureWindowsPath(line.strip()).name, *line.split()]
    return [
        each
        for each in dict.fromkeys((beside / name).resolve() for name in names)
        if each.is_relative_to(folder) and each.is_file() and each.stat().st_size <= max_bytes
    ]


def _obj_materials(text: str, path: Path) -> Iterator[tuple[Path, str, str]]:
    """Each material's library, name and lines."""
    for line in re.findall(r"\nmtllib (.*)", "\n" + text):
        for library in _files_named(line, path.parent, path.parent, _MAX_MTL_BYTES):
            for block in re.split(r"(?m)^\s*newmtl\s+", read_text(library))[1:]:
                name, _, lines = block.partition("\n")
                yield library, name.strip(), lines


def _is_clear(lines: str) -> bool:
    values = dict(re.findall(r"(?m)^\s*(d|tr)\s+(\d*\.?\d+(?:e[-+]?\d+)?)", lines.lower()))
    opacity = float(values["d"]) if "d" in values else 1 - float(values.get("tr", 0))
    return opacity < _CLEAR_OPACITY


def _obj_cut_out(name: str, lines: str, library: Path, folder: Path) -> CutOut | None:
    """From a material's `map_d`. As with a library, an image that is not there is passed over."""
    found = re.findall(r"(?mi)^\s*map_(d|kd)[ \t]+(.*\S)", lines)
    maps = {key.lower(): value for key, value in found}
    line, options = maps.get("d", ""), {}
    while option := _MAP_OPTION.match(line):
        line, options[option[1]] = line[option.end() :], option[2].split()
    if not (images := _files_named(line, library.parent, folder, _MAX_IMAGE_BYTES)):
        return None
    (u, v), (width, height) = (
        [*(float(each) for each in options.get(key, ()) if not each.isalpha()), usual, usual][:2]
        for key, usual in (("o", 0.0), ("s", 1.0))
    )
    wrap: Wrap = "clamp" if options.get("clamp") == ["on"] else "repeat"
    transform = np.array([[width, 0, u], [0, -height, 1 - v]])  # v = 0 is the last row
    # Exporters name the colours' image here to mean its alpha, even if it has none.
    is_grey = not maps.get("kd", "").endswith(line)
    return CutOut(name, images[0].read_bytes, transform, (wrap, wrap), is_grey=is_grey)
