// Reads meshes and skins as surfaces: {vertices, triangles}, with three numbers for each, and a cutout's `uvs`.
//
// A kind of shape has `read`, which gives the surfaces of one section of a node, and `watch`, which shows
// a Watch all that they depend on. Nodes share their surfaces if `sharedBy` gives the same for them. One
// that `isSlowToWatch` is not watched in every frame.

import { Matrix4, Vector3 } from "three";

const UV_NAMES = ["uv", "uv1", "uv2", "uv3"];

const point = new Vector3();
const matrix = new Matrix4();
const skins = new WeakMap(); // by geometry, then by bind pose: what clones have in common
const splits = new WeakMap(); // into bones' pieces, by geometry and materials: a morph leaves them as they are

export const PLAIN = {
  sharedBy: (node) => node.geometry,
  watch: watchGeometry,
  read: (node, section) => [surfaceOf(node.geometry, node.morphTargetInfluences, section)],
};

/** A surface for each bone that leads any triangle, in that bone's frame. */
export const SKIN = {
  sharedBy: ({ geometry, skeleton }) => held(held(skins, geometry, WeakMap), skeleton.boneInverses, Object),
  watch: watchGeometry,
  read(node, section) {
    const { geometry, skeleton, bindMatrix } = node;
    const vertices = verticesOf(geometry, node.morphTargetInfluences);
    const uvs = uvsOf(geometry, section);
    return piecesOf(geometry, section).map(({ kept, triangles }, bone) => {
      matrix.multiplyMatrices(skeleton.boneInverses[bone], bindMatrix);
      return { vertices: place(vertices, kept, matrix, new Float32Array(3 * kept.length), 0), triangles, uvs: uvs && pickUvs(uvs, kept) };
    });
  },
};

export function held(map, key, Kind) {
  let value = map.get(key);
  if (!value) map.set(key, (value = new Kind()));
  return value;
}

export function versionOf(attribute) {
  return attribute?.version ?? attribute?.data.version;
}

export function watchGeometry({ geometry: { attributes: { position }, index, drawRange }, morphTargetInfluences }, watch) {
  watch.see(position).see(versionOf(position)).see(index).see(index?.version).see(drawRange.start).see(drawRange.count);
  if (morphTargetInfluences) for (const influence of morphTargetInfluences) watch.see(influence);
}

/** A copy of the vertices, as morphs have moved them. */
export function verticesOf({ attributes: { position }, morphAttributes, morphTargetsRelative }, influences) {
  if (!position) return new Float32Array();
  const base = coordinatesOf(position);
  const vertices = base.slice();
  morphAttributes.position?.forEach((attribute, number) => {
    const influence = influences?.[number];
    if (!influence) return;
    const [target, ofBase] = [coordinatesOf(attribute), morphTargetsRelative ? 0 : 1];
    for (let i = 0; i < vertices.length; i++) vertices[i] += influence * (target[i] - ofBase * base[i]);
  });
  return vertices;
}

/** The numbers of the vertices that are drawn, in their order. */
export function drawnOf({ index, attributes: { position }, drawRange }, { start, count } = drawRange) {
  const end = Math.min(start + count, (index ?? position)?.count ?? 0);
  return index ? index.array.slice(start, end) : new Uint32Array(Math.max(end - start, 0)).map((_, i) => start + i);
}

/** Those of them that belong to a section. */
export function cornersOf(geometry, { materials }) {
  if (!materials) return drawnOf(geometry);
  const { groups, drawRange } = geometry;
  const lists = groups.filter(({ materialIndex }) => materials.includes(materialIndex)).map((group) => {
    const [start, end] = [Math.max(group.start, drawRange.start), Math.min(group.start + group.count, drawRange.start + drawRange.count)];
    return drawnOf(geometry, { start, count: end - start });
  });
  const corners = new Uint32Array(lists.reduce((sum, list) => sum + list.length, 0));
  lists.reduce((start, list) => (corners.set(list, start), start + list.length), 0);
  return corners;
}

/** The attribute that places a cutout. */
export function uvOf({ attributes }, { texture }) {
  return attributes[UV_NAMES[texture.channel]];
}

/** Two numbers a vertex, if the section has a cutout. With no attribute they are 0, as when drawn. */
export function uvsOf(geometry, { cutout }) {
  if (!cutout) return undefined;
  const [attribute, count] = [uvOf(geometry, cutout), geometry.attributes.position?.count ?? 0];
  const uvs = new Float32Array(2 * count);
  if (attribute) for (let i = 0; i < count; i++) (uvs[2 * i] = attribute.getX(i)), (uvs[2 * i + 1] = attribute.getY(i));
  return uvs;
}

export function pickUvs(uvs, kept) {
  return new Float32Array(2 * kept.length).map((_, i) => uvs[2 * kept[i >> 1] + (i & 1)]);
}

export function surfaceOf(geometry, influences, section) {
  return surfaceWithin(verticesOf(geometry, influences), cornersOf(geometry, section), uvsOf(geometry, section));
}

/** The surface of these corners, without the vertices before and after theirs. */
export function surfaceWithin(vertices, corners, uvs) {
  const triangles = corners.subarray(0, corners.length - (corners.length % 3));
  let [first, last] = [Infinity, 0];
  for (let i = 0; i < triangles.length; i++) (first = Math.min(first, triangles[i])), (last = Math.max(last, triangles[i]));
  return {
    vertices: vertices.subarray(3 * first, 3 * last + 3),
    triangles: first ? triangles.map((i) => i - first) : triangles,
    uvs: uvs?.subarray(2 * first, 2 * last + 2),
  };
}

/** Triangles renumbered to count only the vertices that they use, which are `kept`. */
export function renumbered(corners) {
  const numbers = new Map();
  for (const vertex of corners) if (!numbers.has(vertex)) numbers.set(vertex, numbers.size);
  return { kept: Uint32Array.from(numbers.keys()), triangles: Uint32Array.from(corners, (vertex) => numbers.get(vertex)) };
}

/** Write the `kept` vertices into `placed` from `start` on, as a matrix moves them. */
export function place(vertices, kept, by, placed, start) {
  for (let i = 0; i < kept.length; i++) point.fromArray(vertices, 3 * kept[i]).applyMatrix4(by).toArray(placed, start + 3 * i);
  return placed;
}

export function coordinatesOf(attribute) {
  const { array, count } = attribute;
  if (array instanceof Float32Array && array.length === 3 * count) return array;
  const coordinates = new Float32Array(3 * count); // from interleaved or quantised ones
  for (let i = 0; i < count; i++) point.fromBufferAttribute(attribute, i).toArray(coordinates, 3 * i);
  return coordinates;
}

/** Each triangle goes to the bone that moves most of its corners most. */
function piecesOf(geometry, section) {
  const { index, drawRange, attributes: { skinIndex, skinWeight } } = geometry;
  const split = held(held(splits, geometry, Map), `${section.materials}`, Object);
  const state = [index, index?.version, skinIndex, versionOf(skinIndex), versionOf(skinWeight), drawRange.start, drawRange.count];
  state.push(JSON.stringify(geometry.groups));
  if (split.state?.every((value, i) => value === state[i])) return split.pieces;
  const leading = Array.from({ length: skinIndex.count }, (_, vertex) => {
    const weights = [0, 1, 2, 3].map((i) => skinWeight.getComponent(vertex, i));
    return skinIndex.getComponent(vertex, weights.indexOf(Math.max(...weights)));
  });
  const [corners, groups] = [cornersOf(geometry, section), []]; // with holes, for bones that lead no triangle
  for (let i = 0; i + 2 < corners.length; i += 3) {
    const [a, b, c] = corners.subarray(i, i + 3);
    (groups[leading[leading[b] === leading[c] ? b : a]] ??= []).push(a, b, c);
  }
  return Object.assign(split, { state, pieces: groups.map(renumbered) }).pieces;
}
