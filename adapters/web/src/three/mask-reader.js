// Finds where textures let a material be drawn, as a grid of cells.
//
// The renderer samples them, so every format, flip, filter and wrapping comes out as it is drawn.

import * as THREE from "three";

const MOST_CELLS = 128; // along a side of the texture
const MOST_SAMPLES = 8; // along a side of a cell
const CELLS_A_BLURRED_TEXEL = 4; // filtering draws an edge anywhere within one

const vertexShader = "in vec3 position; void main() { gl_Position = vec4(position, 1.0); }";
const fragmentShader = `precision highp float;
  uniform sampler2D map, alphaMap;
  uniform bool hasMap, hasAlphaMap;
  uniform float least;
  uniform vec2 cells, samples;
  out vec4 cell;
  void main() {
    vec2 sums = vec2(0.0);
    for (float x = 0.5; x < samples.x; x++) for (float y = 0.5; y < samples.y; y++) {
      vec2 uv = (floor(gl_FragCoord.xy) + vec2(x, y) / samples) / cells;
      float alpha = (hasMap ? textureLod(map, uv, 0.0).a : 1.0) * (hasAlphaMap ? textureLod(alphaMap, uv, 0.0).g : 1.0);
      sums += vec2(step(least, alpha), alpha);
    }
    float count = samples.x * samples.y;
    cell = vec4(step(count, 2.0 * sums.x), sums.y / count, 0.0, 1.0);
  }`;

/** A mirrored texture repeats after two tiles. */
export const tilesOf = (wrap) => (wrap === THREE.MirroredRepeatWrapping ? 2 : 1);

export class MaskReader {
  #renderer;
  #screen;
  #camera = new THREE.OrthographicCamera();

  constructor(renderer) {
    this.#renderer = renderer;
    const material = new THREE.RawShaderMaterial({ vertexShader, fragmentShader, glslVersion: THREE.GLSL3, depthTest: false });
    for (const name of ["map", "alphaMap", "hasMap", "hasAlphaMap", "least", "cells", "samples"]) material.uniforms[name] = {};
    this.#screen = Object.assign(new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material), { frustumCulled: false });
  }

  /** {width, height, drawn, alphas}, with a byte a cell in each list; null if the renderer cannot draw now. */
  read({ map, alphaMap, least }) {
    const textures = [map, alphaMap].filter(Boolean);
    const texels = textures.reduce((most, texture) => most.max(sizeOf(texture)), new THREE.Vector2());
    const isBlurred = textures.some(({ magFilter }) => magFilter !== THREE.NearestFilter);
    const cells = texels.clone().multiplyScalar(isBlurred ? CELLS_A_BLURRED_TEXEL : 1).clampScalar(1, MOST_CELLS);
    const samples = texels.divide(cells).ceil().clampScalar(1, MOST_SAMPLES);
    const [width, height] = [cells.x * tilesOf(textures[0].wrapS), cells.y * tilesOf(textures[0].wrapT)];
    const pixels = this.#draw(width, height, { map, alphaMap, hasMap: !!map, hasAlphaMap: !!alphaMap, least, cells, samples });
    if (!pixels[3]) return null;
    const [drawn, alphas] = [new Uint8Array(width * height), new Uint8Array(width * height)];
    for (let i = 0; i < drawn.length; i++) (drawn[i] = pixels[4 * i]), (alphas[i] = pixels[4 * i + 1]);
    return { width, height, drawn, alphas };
  }

  #draw(width, height, values) {
    const [renderer, { uniforms }] = [this.#renderer, this.#screen.material];
    const [target, pixels] = [new THREE.WebGLRenderTarget(width, height, { depthBuffer: false }), new Uint8Array(4 * width * height)];
    const before = [renderer.getRenderTarget(), renderer.getActiveCubeFace(), renderer.getActiveMipmapLevel()];
    const isXr = renderer.xr.enabled;
    for (const name in values) uniforms[name].value = values[name];
    try {
      renderer.xr.enabled = false; // or it would draw once for each eye
      renderer.setRenderTarget(target);
      renderer.render(this.#screen, this.#camera);
      renderer.readRenderTargetPixels(target, 0, 0, width, height, pixels);
    } finally {
      renderer.xr.enabled = isXr;
      renderer.setRenderTarget(...before);
      target.dispose();
      uniforms.map.value = uniforms.alphaMap.value = null;
    }
    return pixels;
  }
}

/** An image that the app has closed has no size, though the graphics card still has it. */
function sizeOf({ image }) {
  return new THREE.Vector2(image.videoWidth || image.width || MOST_CELLS, image.videoHeight || image.height || MOST_CELLS);
}
