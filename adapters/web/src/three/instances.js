// Reads the instances of an InstancedMesh or a BatchedMesh, one by one or merged.
//
// A BatchedMesh has no public list of its instances, and no public sign that they changed.

import { Box3, Matrix4, Vector3 } from "three";
import { PLAIN, cornersOf, drawnOf, pickUvs, place, renumbered, surfaceOf, surfaceWithin, uvsOf, verticesOf, watchGeometry } from "./surfaces.js";

const FINEST_GRID = 64;

const point = new Vector3();
const matrix = new Matrix4();

export const hasInstances = (node) => node.isInstancedMesh || node.isBatchedMesh;
export const countOf = (node) => (node.isBatchedMesh ? node.instanceCount : node.count);

/** The surfaces that a node's instances are copies of. */
export const originalsOf = (node) => (node.isBatchedMesh ? BATCHED : PLAIN);

const BATCHED = {
  watch: watchGeometry,
  read({ geometry, _geometryInfo }, section) {
    const [vertices, uvs] = [verticesOf(geometry), uvsOf(geometry, section)];
    return _geometryInfo.map((range) => surfaceWithin(vertices, drawnOf(geometry, range.active ? range : { start: 0, count: 0 }), uvs));
  },
};

/** Call `use` with each instance's number, that of its original, and whether it is shown. */
export function forEachInstance(node, use) {
  if (node.isBatchedMesh) node._instanceInfo.forEach(({ active, geometryIndex, visible }, i) => active && use(i, geometryIndex, visible));
  else for (let i = 0; i < node.count; i++) use(i, 0, true);
}

export function watchInstances(node, watch) {
  if (node.isInstancedMesh) return watch.see(node.count).see(node.instanceMatrix).see(node.instanceMatrix.version).see(node.morphTexture?.version);
  let hash = 0;
  forEachInstance(node, (i, original, isShown) => isShown && (hash = Math.imul(hash ^ (hash >>> 15) ^ i, 0x9e3779b1) + original + 1));
  return watch.see(node._matricesTexture.version).see(hash);
}

export function trianglesOf(node) {
  const { index, attributes: { position } } = node.geometry;
  if (node.isInstancedMesh) return (node.count * ((index ?? position)?.count ?? 0)) / 3;
  let corners = 0;
  forEachInstance(node, (_, original) => (corners += node._geometryInfo[original].count));
  return corners / 3;
}

/** One surface of all that are shown, with at most its section's share of `view.mostTriangles`. */
export const MERGED = {
  isSlowToWatch: true,
  watch: (node, watch) => watchGeometry(node, watchInstances(node, watch)),
  read(node, section, view) {
    const { eye, warn } = view;
    const share = section.materials ? cornersOf(node.geometry, section).length / drawnOf(node.geometry).length : 1;
    const mostTriangles = share * view.mostTriangles;
    let copies = [];
    forEachInstance(node, (i, original, isShown) => {
      if (isShown && matrixAt(node, i).getMaxScaleOnAxis() > 0) copies.push({ i, original });
    });
    const originals = originalsOf(node).read(node, section);
    let pieces = originals.map(({ triangles }) => renumbered(triangles));
    const sizeOf = ({ original }) => pieces[original].triangles.length / 3;
    const isOver = () => copies.reduce((sum, copy) => sum + sizeOf(copy), 0) > mostTriangles;
    const wasOver = isOver();
    for (let cells = FINEST_GRID; cells >= 2 && isOver(); cells = Math.floor(0.75 * cells)) {
      pieces = originals.map((surface) => coarsened(surface, cells));
    }
    if (isOver()) {
      const from = node.worldToLocal(eye.clone());
      for (const copy of copies) copy.away = point.setFromMatrixPosition(matrixAt(node, copy.i)).distanceTo(from);
      let room = mostTriangles;
      copies = copies.sort((a, b) => a.away - b.away).filter((copy) => (room -= sizeOf(copy)) >= 0);
      warn(node, "has more instances than the engine can hold, so gaze goes through all but the nearest");
    } else if (wasOver) {
      warn(node, "has more triangles in its instances than the engine can hold, so their shapes are simplified");
    }
    return [merge(node, section, copies, originals, pieces)];
  },
};

function matrixAt(node, i) {
  node.getMatrixAt(i, matrix);
  return matrix;
}

function merge(node, section, copies, originals, pieces) {
  const total = (list) => copies.reduce((sum, { original }) => sum + pieces[original][list].length, 0);
  const [vertices, triangles] = [new Float32Array(3 * total("kept")), new Uint32Array(total("triangles"))];
  const uvs = section.cutout && new Float32Array(2 * total("kept"));
  const ownUvs = uvs && pieces.map(({ kept }, original) => pickUvs(originals[original].uvs, kept));
  const morphed = node.morphTexture && { morphTargetInfluences: node.geometry.morphAttributes.position?.map(() => 0) ?? [] };
  let [vertex, corner] = [0, 0];
  for (const { i, original } of copies) {
    if (morphed) node.getMorphAt(i, morphed);
    const surface = morphed ? surfaceOf(node.geometry, morphed.morphTargetInfluences, section) : originals[original];
    const { kept, triangles: own } = pieces[original];
    place(surface.vertices, kept, matrixAt(node, i), vertices, 3 * vertex);
    uvs?.set(ownUvs[original], 2 * vertex);
    for (let k = 0; k < own.length; k++) triangles[corner++] = own[k] + vertex;
    vertex += kept.length;
  }
  return { vertices, triangles, uvs };
}

/** The vertices in each cell of a grid become the outermost of them, and triangles that collapse go. */
function coarsened({ vertices, triangles }, cells) {
  const box = new Box3().setFromArray(vertices);
  const [centre, size] = [box.getCenter(new Vector3()), box.getSize(new Vector3()).addScalar(1e-9).multiplyScalar(1.001 / cells)];
  const reach = (vertex) => point.fromArray(vertices, 3 * vertex).distanceToSquared(centre);
  const outermost = new Map();
  const cellOf = Array.from({ length: vertices.length / 3 }, (_, vertex) => {
    const { x, y, z } = point.fromArray(vertices, 3 * vertex).sub(box.min).divide(size).floor();
    const cell = x + cells * (y + cells * z);
    if (!outermost.has(cell) || reach(vertex) > reach(outermost.get(cell))) outermost.set(cell, vertex);
    return cell;
  });
  const distinct = new Map();
  for (let i = 0; i < triangles.length; i += 3) {
    const [a, b, c] = [cellOf[triangles[i]], cellOf[triangles[i + 1]], cellOf[triangles[i + 2]]];
    if (a !== b && b !== c && c !== a) distinct.set([a, b, c].sort().join(), [a, b, c]);
  }
  return renumbered([...distinct.values()].flat().map((cell) => outermost.get(cell)));
}
