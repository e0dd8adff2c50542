// What a material says of how a thing is seen.

const CLEAR_OPACITY = 0.7;

/** Whether it is too faint to hide anything, wherever it is drawn. */
export function isFaint(material) {
  return ((material.transparent || material.alphaHash) && material.opacity < CLEAR_OPACITY) || material.transmission > 0.5 || !material.visible;
}

/** The least alpha at which its textures let it be drawn, or 0 if it is no cut-out. A hash then draws half the pixels. */
export function leastAlphaOf(material) {
  const { alphaTest, alphaHash } = material;
  if (!(alphaTest > 0 || alphaHash) || material.isShaderMaterial) return 0;
  const opacity = Math.max(material.opacity, 1e-6);
  const hashed = !alphaHash ? 0 : isFaint(material) ? 0.5 : 0.5 / opacity; // a faint one is glass, and must not vanish
  return Math.max(alphaTest / opacity, hashed);
}

/** Whether it is glass or a glow. */
export function isClear(material) {
  if (Array.isArray(material)) return material.every(isClear);
  return isFaint(material) || (material.transparent && !material.depthWrite);
}
