// Lays a cutout over a surface, as the `uvs` and `mask` of a mesh.

import { ClampToEdgeWrapping, MathUtils, Vector2 } from "three";
import { tilesOf } from "./mask-reader.js";

const MOST_CELLS = 256; // along a side, which is the engine's limit

const uv = new Vector2();

/** The mesh's fields for a geometry's own `uvs`. Nothing, if the cutout has no holes. */
export function holesOf(cutout, uvs) {
  if (!cutout?.shareOpen) return undefined;
  const placed = new Float32Array(uvs.length);
  for (let i = 0; i < uvs.length; i += 2) toMask(cutout, uv.fromArray(uvs, i)).toArray(placed, i);
  const [{ width, height, drawn }, { wrapS, wrapT }] = [cutout.mask, cutout.texture];
  const [isClampedU, isClampedV] = [wrapS === ClampToEdgeWrapping, wrapT === ClampToEdgeWrapping];
  const mask = { width, height, drawn, repeats: !(isClampedU && isClampedV) };
  return { uvs: placed, mask: isClampedU === isClampedV ? mask : padded(mask, placed, isClampedU ? 0 : 1) };
}

/** How opaque a cutout is, of 255, at a geometry's own uv. */
export function alphaAt(cutout, { x, y }) {
  const [{ width, height, alphas }, { wrapS, wrapT }] = [cutout.mask, cutout.texture];
  toMask(cutout, uv.set(x, y));
  return alphas[cellAt(uv.x, width, wrapS) + width * cellAt(uv.y, height, wrapT)];
}

function toMask({ matrix, texture }, point) {
  const { x, y } = point.applyMatrix3(matrix);
  // The engine would refuse the whole mesh for one NaN.
  return Number.isFinite(x + y) ? point.set(x / tilesOf(texture.wrapS), y / tilesOf(texture.wrapT)) : point.set(0, 0);
}

function cellAt(share, cells, wrap) {
  const cell = Math.floor(share * cells);
  return wrap === ClampToEdgeWrapping ? MathUtils.clamp(cell, 0, cells - 1) : MathUtils.euclideanModulo(cell, cells);
}

/** The engine repeats both axes or neither. So a clamped one is drawn out as far as `uvs` reach, and those are fitted to it. */
function padded(mask, uvs, axis) {
  const size = [mask.width, mask.height];
  const cells = size[axis];
  let [first, last] = [0, cells - 1];
  for (let i = axis; i < uvs.length; i += 2) {
    first = Math.min(first, Math.floor(uvs[i] * cells));
    last = Math.max(last, Math.ceil(uvs[i] * cells) - 1);
  }
  const span = last + 1 - first;
  if (span === cells) return mask;
  for (let i = axis; i < uvs.length; i += 2) uvs[i] = (uvs[i] * cells - first) / span;
  size[axis] = Math.min(span, MOST_CELLS);
  const [width, height] = size;
  const from = (cell) => MathUtils.clamp(Math.floor(first + ((cell + 0.5) * span) / size[axis]), 0, cells - 1);
  const drawn = new Uint8Array(width * height).map((_, i) => {
    const [column, row] = [i % width, Math.floor(i / width)];
    return mask.drawn[axis ? column + mask.width * from(row) : from(column) + mask.width * row];
  });
  return { ...mask, width, height, drawn };
}
