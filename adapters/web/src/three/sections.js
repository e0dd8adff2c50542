// Splits a node by its materials' cutouts, since one of the engine's meshes has one mask.
//
// A section is {cutout, materials}: the triangles of those materials, by number, or else all of them.

import { held, uvOf, versionOf } from "./surfaces.js";

export const SOLID = [{ cutout: null, materials: null }];
const NONE = {};

const known = { next: new WeakMap() }; // a tree, by each material's cutout in turn

/** Equal cutouts give the very same list, so that nodes can share meshes by it. */
export function sectionsOf(material, cutouts, now) {
  if (!Array.isArray(material)) {
    const cutout = cutouts.of(material, now);
    return cutout ? (cutout.sections ??= [{ cutout, materials: null }]) : SOLID;
  }
  const own = material.map((each) => (each ? cutouts.of(each, now) : null));
  if (!own.some(Boolean)) return SOLID;
  const end = own.reduce((branch, cutout) => held((branch.next ??= new WeakMap()), cutout ?? NONE, Object), known);
  const numbersOf = (cutout) => [...own.keys()].filter((i) => own[i] === cutout);
  return (end.sections ??= Array.from(new Set(own), (cutout) => ({ cutout, materials: numbersOf(cutout) })));
}

export function watchSections({ geometry }, sections, watch) {
  for (const { cutout } of sections) {
    const uv = cutout && uvOf(geometry, cutout);
    watch.see(cutout?.changes).see(uv).see(versionOf(uv));
  }
  if (sections[0].materials) watch.see(JSON.stringify(geometry.groups));
}
