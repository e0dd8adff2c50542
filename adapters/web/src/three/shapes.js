// Turns three.js geometry into the engine's meshes. Each is sent once, and again when it changes.

import { Matrix4, Vector3 } from "three";

const RESHAPE_MS = 1000; // between two sendings of a geometry that keeps changing
const MOST_MERGED_TRIANGLES = 1_000_000; // what is sure to fit in one message

const point = new Vector3();
const matrix = new Matrix4();

export class Shapes {
  #client;
  #known = new WeakMap(); // by owner: {ids, position, version, state, at}
  #skins = new WeakMap(); // by geometry, then by bind pose: an owner, which clones share
  #count = 0;

  constructor(client) {
    this.#client = client;
  }

  /** The id of a geometry's mesh, if it has one. */
  whole(geometry) {
    return this.#meshes(geometry, geometry, 0, asItIs)[0];
  }

  /** The id of one mesh that holds all of an InstancedMesh's instances. */
  merged(node) {
    return this.#meshes(node, node.geometry, `${node.count} ${node.instanceMatrix.version}`, merge, node)[0];
  }

  /** By bone, the id of the mesh that follows it, if any does. */
  onBones(node) {
    const { geometry, skeleton } = node;
    const owner = held(held(this.#skins, geometry, WeakMap), skeleton.boneInverses, Object);
    return this.#meshes(owner, geometry, 0, splitByBone, node);
  }

  #meshes(owner, geometry, state, make, node) {
    const { position } = geometry.attributes;
    if (!position || position.count < 3) return [];
    const version = position.version ?? position.data.version;
    const known = this.#known.get(owner);
    const isAsSent = known?.version === version && known.position === position && known.state === state;
    if (isAsSent || performance.now() < known?.at + RESHAPE_MS) return known.ids;
    const ids = make(geometry, node).map(({ vertices, triangles }, i) => {
      const id = known?.ids[i] ?? `mesh-${++this.#count}`;
      this.#client.mesh(id, vertices, triangles);
      return id;
    });
    this.#known.set(owner, { ids, position, version, state, at: performance.now() });
    return ids;
  }
}

function held(map, key, Kind) {
  if (!map.has(key)) map.set(key, new Kind());
  return map.get(key);
}

function asItIs({ index, attributes: { position } }) {
  let vertices = position.array;
  if (!(vertices instanceof Float32Array && vertices.length === 3 * position.count)) {
    vertices = new Float32Array(3 * position.count); // from interleaved or quantised ones
    for (let i = 0; i < position.count; i++) point.fromBufferAttribute(position, i).toArray(vertices, 3 * i);
  }
  const indices = index?.array ?? Uint32Array.from({ length: position.count }, (_, i) => i);
  return [{ vertices, triangles: indices.subarray(0, indices.length - (indices.length % 3)) }];
}

function merge(geometry, node) {
  const [one] = asItIs(geometry);
  const [coordinates, corners] = [one.vertices.length, one.triangles.length];
  if (node.count * Math.max(corners / 3, coordinates / 9) > MOST_MERGED_TRIANGLES) {
    const reason = `its instances have over ${MOST_MERGED_TRIANGLES} triangles in all`;
    console.error(`gazecue: gaze goes through "${node.name}", since ${reason}; use a simpler geometry`);
    return [];
  }
  const [vertices, triangles] = [new Float32Array(node.count * coordinates), new Uint32Array(node.count * corners)];
  for (let copy = 0; copy < node.count; copy++) {
    node.getMatrixAt(copy, matrix);
    for (let i = 0; i < coordinates; i += 3) {
      point.fromArray(one.vertices, i).applyMatrix4(matrix).toArray(vertices, copy * coordinates + i);
    }
    for (let i = 0; i < corners; i++) triangles[copy * corners + i] = one.triangles[i] + (copy * coordinates) / 3;
  }
  return [{ vertices, triangles }];
}

/** Each triangle goes to the bone that moves most of its corners most, in that bone's frame. */
function splitByBone(geometry, { skeleton, bindMatrix }) {
  const [{ vertices, triangles }] = asItIs(geometry);
  const { skinIndex, skinWeight } = geometry.attributes;
  const leading = Array.from({ length: skinIndex.count }, (_, vertex) => {
    const weights = [0, 1, 2, 3].map((i) => skinWeight.getComponent(vertex, i));
    return skinIndex.getComponent(vertex, weights.indexOf(Math.max(...weights)));
  });
  const groups = []; // with holes, for bones that lead no triangle
  for (let i = 0; i < triangles.length; i += 3) {
    const [a, b, c] = triangles.subarray(i, i + 3);
    (groups[leading[leading[b] === leading[c] ? b : a]] ??= []).push(a, b, c);
  }
  return groups.map((corners, bone) => {
    matrix.multiplyMatrices(skeleton.boneInverses[bone], bindMatrix);
    const numbers = new Map([...new Set(corners)].map((vertex, number) => [vertex, number]));
    return {
      vertices: [...numbers.keys()].flatMap((vertex) => point.fromArray(vertices, 3 * vertex).applyMatrix4(matrix).toArray()),
      triangles: corners.map((vertex) => numbers.get(vertex)),
    };
  });
}
