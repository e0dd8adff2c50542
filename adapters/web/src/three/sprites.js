// Reads a sprite as the rectangle in which its picture shows, and turns that to the viewer.
//
// Only a cut-out one has holes too. A label or a glow must take the looks that fall between its strokes.

import { Box2, Quaternion, Vector2, Vector3 } from "three";
import { alphaAt } from "./holes.js";

const SIDE = 64; // of the grid on which a picture is searched
const SIZE_STEP = 0.02; // so that a sway of the head does not resend one whose size is fixed on the screen
const Z = new Vector3(0, 0, 1);

const [position, offset, scale] = [new Vector3(), new Vector3(), new Vector3()];
const turn = new Quaternion();
const uv = new Vector2();

export const SPRITE = {
  watch: ({ center }, watch) => watch.see(center.x).see(center.y),
  read({ center }, { cutout }) {
    const { min, max } = shownOf(cutout);
    const corners = [[min.x, min.y], [max.x, min.y], [max.x, max.y], [min.x, max.y]];
    const vertices = Float32Array.from(corners.flatMap(([u, v]) => [u - center.x, v - center.y, 0]));
    return [{ vertices, triangles: Uint32Array.of(0, 1, 2, 0, 2, 3), uvs: corners.flat() }];
  },
};

/** Set `matrix` to where a sprite is drawn, for a viewer at `eye` who is turned as `facing`. */
export function placeSprite({ matrixWorld, material }, { eye, facing, camera }, matrix) {
  position.setFromMatrixPosition(matrixWorld);
  scale.setFromMatrixScale(matrixWorld).setZ(1);
  if (!material.sizeAttenuation && camera.isPerspectiveCamera) {
    offset.subVectors(position, eye).applyQuaternion(turn.copy(facing).invert());
    const depth = Math.max(-offset.z, offset.length() / 2); // it keeps a size when out of view
    scale.multiplyScalar(Math.exp(SIZE_STEP * Math.round(Math.log(depth) / SIZE_STEP)));
  }
  return matrix.compose(position, turn.setFromAxisAngle(Z, material.rotation).premultiply(facing), scale);
}

/** The part of the unit square round all that is at least half as opaque as the most opaque. */
function shownOf(cutout) {
  if (!cutout) return new Box2(new Vector2(0, 0), new Vector2(1, 1));
  const centreOf = (i) => uv.set((i % SIDE) + 0.5, Math.floor(i / SIDE) + 0.5).divideScalar(SIDE);
  const alphas = Array.from({ length: SIDE * SIDE }, (_, i) => alphaAt(cutout, centreOf(i)));
  const [shown, least] = [new Box2(), Math.max(...alphas) / 2];
  alphas.forEach((alpha, i) => alpha >= least && shown.expandByPoint(centreOf(i)));
  return shown.expandByScalar(0.5 / SIDE);
}
