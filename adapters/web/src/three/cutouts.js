// Follows the textures that cut holes in materials, such as a leaf's or a fence's.

import { Matrix3 } from "three";
import { Budget } from "./budget.js";
import { MaskReader } from "./mask-reader.js";
import { leastAlphaOf } from "./materials.js";
import { held } from "./surfaces.js";
import { Watch } from "./watch.js";

// Reading waits for the graphics card, so a texture that keeps changing is followed slowly.
const REREAD_MS = 250;
const REREADING_MS_A_SECOND = 10;
const NONE = {};

/** A `map`, an `alphaMap` or both, and the least alpha that is drawn. */
class Cutout {
  mask = null; // once it has been read
  shareOpen = 0;
  matrix = new Matrix3(); // the texture's
  changes = 0;
  sections = null; // of a node that has only this
  watch = new Watch();
  checkedAt = -Infinity;
  readAt = -Infinity;
  paidUntil = -Infinity;

  constructor(map, alphaMap, least) {
    Object.assign(this, { map, alphaMap, least, texture: map ?? alphaMap });
  }
}

export class Cutouts {
  #reader;
  #rereading = new Budget(REREADING_MS_A_SECOND);
  #shared = new WeakMap(); // by map, then alphaMap, then least alpha
  #byMaterial = new WeakMap(); // {cutout, firstLeast, fading}, the last being its own `#shared`

  constructor(renderer) {
    this.#reader = renderer?.isWebGLRenderer ? new MaskReader(renderer) : null;
  }

  /** A material's cutout, or null if it has no holes. A blended sprite gets one anyway, to be trimmed by. */
  of(material, now) {
    const least = leastAlphaOf(material);
    const isTrimmed = material.isSpriteMaterial && material.transparent;
    if (!(least || isTrimmed) || !this.#reader) return null;
    const map = ifReady(material.map);
    const alphaMap = ifReady(material.alphaMap);
    if (!map && !alphaMap) return null;
    let cutout;
    if (map && alphaMap && !lieAlike(map, alphaMap)) {
      // A mask has one set of uvs, so the texture with more holes counts.
      const [one, other] = [this.#find(material, map, null, least, now), this.#find(material, null, alphaMap, least, now)];
      cutout = one.shareOpen > other.shareOpen ? one : other;
    } else {
      cutout = this.#find(material, map, alphaMap, least, now);
    }
    return cutout.shareOpen || (isTrimmed && cutout.mask) ? cutout : null;
  }

  /** Materials that are alike share one, and so share meshes. A fade must not leave one behind at each step. */
  #find(material, map, alphaMap, least, now) {
    const own = held(this.#byMaterial, material, Object);
    if (own.cutout?.least === least && own.cutout.map === map && own.cutout.alphaMap === alphaMap) return this.#refresh(own.cutout, now);
    const isShared = least === (own.firstLeast ??= least);
    const byMap = isShared ? this.#shared : (own.fading ??= new WeakMap());
    const [byLeast, key] = [held(held(byMap, map ?? NONE, WeakMap), alphaMap ?? NONE, Map), isShared ? least : NONE];
    if (!byLeast.has(key)) byLeast.set(key, new Cutout(map, alphaMap, least));
    own.cutout = Object.assign(byLeast.get(key), { least });
    return this.#refresh(own.cutout, now);
  }

  #refresh(cutout, now) {
    if (cutout.checkedAt === now) return cutout;
    cutout.checkedAt = now;
    const { map, alphaMap, least, texture, watch } = cutout;
    if (!cutout.matrix.equals(matrixOf(texture))) cutout.matrix.copy(texture.matrix), cutout.changes++;
    watch.begin().see(least).see(map?.version).see(map?.source.version).see(alphaMap?.version).see(alphaMap?.source.version);
    if (watch.hasChanged && now >= cutout.readAt + REREAD_MS && now >= cutout.paidUntil) this.#read(cutout, now);
    return cutout;
  }

  #read(cutout, now) {
    const began = performance.now();
    const mask = this.#reader.read(cutout);
    if (cutout.mask) this.#rereading.charge(cutout, performance.now() - began, now);
    cutout.readAt = now;
    if (!mask) return;
    const shareOpen = mask.drawn.reduce((holes, isDrawn) => holes + !isDrawn, 0) / mask.drawn.length;
    Object.assign(cutout, { mask, shareOpen, changes: cutout.changes + 1 });
    cutout.watch.hasChanged = false;
  }
}

/** A texture once it has loaded. A render target gives no sign of when it is drawn, so it never counts. */
function ifReady(texture) {
  return texture?.version > 0 && texture.image && texture.image.complete !== false && !texture.isRenderTargetTexture ? texture : null;
}

function matrixOf(texture) {
  if (texture.matrixAutoUpdate) texture.updateMatrix();
  return texture.matrix;
}

function lieAlike(a, b) {
  return a.channel === b.channel && a.wrapS === b.wrapS && a.wrapT === b.wrapT && matrixOf(a).equals(matrixOf(b));
}
