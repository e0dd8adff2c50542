// Reads points and lines as surfaces that are no wider than they are drawn, so gaze passes between them.
//
// They cannot go as glass, which takes no look in front of a wall.

import { MathUtils, Vector3 } from "three";
import { isClear } from "./materials.js";
import { coordinatesOf, drawnOf, versionOf, verticesOf, watchGeometry } from "./surfaces.js";

const PIXEL = MathUtils.degToRad(0.06); // about that of a monitor or a headset
const MOST_STROKES = 50_000;
const FACES = [0, 1, 2, 0, 3, 1, 0, 2, 3, 1, 3, 2];

const [a, b, along, across, up] = Array.from({ length: 5 }, () => new Vector3());

export const isStrokes = (node) => node.isPoints || node.isLine || node.isLineSegments2;

/** A tetrahedron for each point or segment, which shows from every side. */
export const STROKES = {
  watch(node, watch, { eye }) {
    const { material, geometry: { attributes }, matrixWorld } = node;
    watchGeometry(node, watch);
    watch.see(attributes.instanceStart).see(versionOf(attributes.instanceStart)).see(isClear(material));
    watch.see(material.size ?? material.linewidth).see(Math.round(4 * Math.log(matrixWorld.getMaxScaleOnAxis())));
    // A pixel's width depends on the distance.
    const { x, y, z } = a.setFromMatrixPosition(matrixWorld).sub(eye).round();
    if (!isInMetres(material)) watch.see(x).see(y).see(z);
  },
  read(node, _, { eye, camera }) {
    const { material, matrixWorld } = node;
    const { points, count, ends } = strokesOf(node);
    const step = Math.max(1, count / MOST_STROKES);
    const from = node.worldToLocal(eye.clone());
    // A glow hides nothing, so it counts as one pixel. Points that stand for several are as large as those.
    const drawn = isClear(material) || node.isLine ? 1 : (material.size ?? material.linewidth ?? 1);
    const width = drawn * (node.isPoints ? Math.sqrt(step) : 1);
    const metre = (node.isPoints ? 1 / camera.projectionMatrix.elements[5] : 1) / (matrixWorld.getMaxScaleOnAxis() || 1);
    const isFixed = isInMetres(material);
    const radiusAt = (end) => (width / 2) * (isFixed ? metre : PIXEL * end.distanceTo(from));
    const kept = Math.min(count, MOST_STROKES);
    const [vertices, triangles] = [new Float32Array(12 * kept), new Uint32Array(12 * kept)];
    for (let i = 0; i < kept; i++) {
      const [first, second] = ends(Math.floor(i * step));
      const [near, far] = [radiusAt(a.fromArray(points, 3 * first)), radiusAt(b.fromArray(points, 3 * second))];
      if (a.equals(b)) (a.z -= near), (b.z += near);
      along.subVectors(b, a).normalize();
      across.set(1, 0, 0).cross(along);
      if (across.lengthSq() < 0.1) across.set(0, 1, 0).cross(along);
      up.crossVectors(along, across.normalize()).add(across);
      across.multiplyScalar(2).sub(up);
      a.addScaledVector(up, near).toArray(vertices, 12 * i);
      a.addScaledVector(up, -2 * near).toArray(vertices, 12 * i + 3);
      b.addScaledVector(across, far).toArray(vertices, 12 * i + 6);
      b.addScaledVector(across, -2 * far).toArray(vertices, 12 * i + 9);
      for (let k = 0; k < 12; k++) triangles[12 * i + k] = 4 * i + FACES[k];
    }
    return [{ vertices, triangles }];
  },
};

function isInMetres(material) {
  return Boolean(material.sizeAttenuation || material.worldUnits) && !isClear(material);
}

/** The vertices, the number of strokes, and a function that gives the two vertices of each. */
function strokesOf(node) {
  const { geometry } = node;
  if (node.isLineSegments2) {
    const { instanceStart, instanceEnd } = geometry.attributes;
    if (!instanceStart) return { count: 0 };
    const points = Float32Array.from([...coordinatesOf(instanceStart), ...coordinatesOf(instanceEnd)]);
    return { points, count: Math.min(instanceStart.count, geometry.instanceCount), ends: (i) => [i, instanceStart.count + i] };
  }
  const [points, drawn] = [verticesOf(geometry, node.morphTargetInfluences), drawnOf(geometry)];
  if (node.isPoints) return { points, count: drawn.length, ends: (i) => [drawn[i], drawn[i]] };
  if (node.isLineSegments) return { points, count: drawn.length >> 1, ends: (i) => [drawn[2 * i], drawn[2 * i + 1]] };
  const count = Math.max(0, drawn.length - (node.isLineLoop ? 0 : 1));
  return { points, count, ends: (i) => [drawn[i], drawn[(i + 1) % drawn.length]] };
}
