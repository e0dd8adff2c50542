// Draws a row of cut-outs, each in a tile 1 m square. Gives the pixels drawn, and what the client sent.

export async function drawCutouts(side = 48) {
  const THREE = await import("three");
  const { Gazecue } = await import("gazecue/three");
  const { RepeatWrapping: REPEAT, MirroredRepeatWrapping: MIRROR } = THREE;
  const DISTANCE = 50;

  /** An F, which no flip or turn leaves the same. */
  function picture(ground = "#0000", [width, height] = [32, 32]) {
    const pen = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    pen.scale(width / 8, height / 8);
    for (const [colour, ...box] of [[ground, 0, 0, 8, 8], ["#fff", 0, 0, 3, 8], ["#fff", 0, 0, 7, 2], ["#ffffffb0", 3, 3, 3, 2]]) {
      pen.fillStyle = colour;
      pen.fillRect(...box);
    }
    return pen.canvas;
  }
  // Mipmaps would blur tiles as small as these.
  const sharp = { minFilter: THREE.LinearFilter, generateMipmaps: false, needsUpdate: true };
  const texture = (fields, image = picture()) => Object.assign(new THREE.Texture(image), sharp, fields);
  const tiled = (u, v, wrapS, wrapT) => ({ repeat: new THREE.Vector2(u, v), offset: new THREE.Vector2(0.13, -0.21), wrapS, wrapT });
  const [map, square] = [texture(), new THREE.PlaneGeometry(0.9, 0.9)];
  const opaque = texture({}, picture("#fff"));
  const cut = (fields) => new THREE.MeshBasicMaterial({ map, alphaTest: 0.5, ...fields });
  const card = (fields, geometry = square) => new THREE.Mesh(geometry, cut(fields));
  const scaled = (size, x, y) => new THREE.Matrix4().makeScale(size, size, size).setPosition(x, y, 0);

  const stripes = new THREE.PlaneGeometry(0.9, 0.9, 1, 3);
  [0, 1, 2].forEach((i) => stripes.addGroup(6 * i, 6, i));
  const several = [cut(), cut({ map: opaque }), cut({ map: texture(tiled(2, 2, REPEAT, REPEAT)) })];
  /** All but four are too small to see. */
  function copies(count) {
    const node = new THREE.InstancedMesh(stripes, several, count);
    for (let i = 0; i < count; i++) node.setMatrixAt(i, scaled(i < 4 ? 0.5 : 0, (i & 1) / 2 - 0.25, (i & 2) / 4 - 0.25));
    return node;
  }
  const batch = new THREE.BatchedMesh(2, 99, 99, cut());
  [square, new THREE.CircleGeometry(0.5, 8)].forEach((each, i) => batch.setMatrixAt(batch.addInstance(batch.addGeometry(each)), scaled(0.5, i / 2 - 0.25, 0)));
  const limb = stripes.clone();
  limb.setAttribute("skinIndex", new THREE.Uint16BufferAttribute(Array(8).fill([1, 0, 0, 0]).flat(), 4));
  limb.setAttribute("skinWeight", new THREE.Float32BufferAttribute(Array(8).fill([1, 0, 0, 0]).flat(), 4));
  const [skin, bones] = [new THREE.SkinnedMesh(limb, several), [new THREE.Bone(), new THREE.Bone()]];
  skin.add(...bones).bind(new THREE.Skeleton(bones));
  bones[1].rotation.z = Math.PI / 2;
  const twoUvs = square.clone().setAttribute("uv1", new THREE.Float32BufferAttribute([1, 1, 1, 0, 0, 1, 0, 0], 2));
  const texels = Uint8Array.from([1, 0, 0, 1, 1, 0].flatMap((isDrawn) => [255, 255, 255, 255 * isDrawn]));
  const data = Object.assign(new THREE.DataTexture(texels, 3, 2), { needsUpdate: true });
  // One block of DXT1, in which 3 is a hole. The CPU has no pixels of it.
  const block = { data: Uint8Array.of(0, 0, 255, 255, 0xf5, 0xd5, 0xfd, 0x5d), width: 4, height: 4 };
  const compressed = Object.assign(new THREE.CompressedTexture([block], 4, 4, THREE.RGBA_S3TC_DXT1_Format), sharp);

  const nodes = {
    leaf: card(),
    clone: card(),
    plain: card({ alphaTest: 0 }),
    "no holes": card({ map: opaque }),
    unflipped: card({ map: texture({ flipY: false }, picture("#0000", [400, 24])) }),
    bitmap: card({ map: texture({}, await createImageBitmap(picture())) }),
    data: card({ map: data }),
    compressed: card({ map: compressed }),
    tiled: card({ map: texture({ ...tiled(3, 2, REPEAT, REPEAT), rotation: 0.4 }) }),
    mirrored: card({ map: texture(tiled(3, 2, MIRROR, REPEAT)) }),
    clamped: card({ map: texture({ repeat: new THREE.Vector2(1.5, 1.5), offset: new THREE.Vector2(-0.2, -0.3) }) }),
    fence: card({ map: texture(tiled(3, 1.6, REPEAT, THREE.ClampToEdgeWrapping)) }),
    channel: card({ map: texture({ channel: 1 }) }, twoUvs),
    "both maps": card({ alphaMap: texture({ flipY: false }, picture("#000")) }),
    "tiled alphaMap": card({ map: opaque, alphaMap: texture(tiled(2, 3, REPEAT, REPEAT), picture("#000")) }),
    hash: card({ alphaTest: 0, alphaHash: true }),
    materials: new THREE.Mesh(stripes, several),
    instances: copies(4),
    merged: copies(300),
    batch,
    skin,
    sprite: new THREE.Sprite(new THREE.SpriteMaterial({ map, alphaTest: 0.5 })),
    late: card({ map: new THREE.Texture() }),
    redrawn: card({ map: texture() }),
    scrolled: card({ map: texture(tiled(1, 1, REPEAT, REPEAT)) }),
    faded: card(),
    swapped: card(),
    bent: card({}, square.clone()),
  };
  const names = Object.keys(nodes);
  const [scene, renderer] = [new THREE.Scene(), new THREE.WebGLRenderer()];
  const camera = new THREE.PerspectiveCamera(THREE.MathUtils.radToDeg(2 * Math.atan(0.5 / DISTANCE)), names.length);
  names.forEach((name, i) => {
    scene.add(Object.assign(nodes[name], { name }));
    nodes[name].position.set(i + 0.5 - names.length / 2, 0, -DISTANCE);
  });

  let [now, sent, reads, socket] = [0, [], 0];
  performance.now = () => now;
  window.WebSocket = class {
    constructor() {
      socket = this;
    }
    send(message) {
      if (typeof message !== "string") sent.push(btoa(Array.from(message, (byte) => String.fromCharCode(byte)).join("")));
    }
    close() {}
  };
  const gaze = new Gazecue({ scene, camera, renderer });
  socket.onmessage({ data: JSON.stringify({ type: "welcome", resumed: false }) });
  const readPixels = renderer.readRenderTargetPixels.bind(renderer);
  renderer.readRenderTargetPixels = (...all) => (reads++, readPixels(...all));
  const target = new THREE.WebGLRenderTarget(side * names.length, side);
  renderer.setRenderTarget(target); // which the client must leave as it is
  renderer.setClearAlpha(0);

  function play(frames) {
    [sent, reads] = [[], 0];
    for (let frame = 0; frame < frames; frame++) (now += 20), gaze.update();
    const pixels = new Uint8Array(4 * target.width * side);
    renderer.render(scene, camera);
    readPixels(target, 0, 0, target.width, side, pixels);
    return { sent, reads, drawn: pixels.filter((_, i) => i % 4 === 3).map(Boolean).join("") };
  }
  const steps = [play(1), play(30)];
  for (const name of ["late", "redrawn"]) Object.assign(nodes[name].material.map, { image: picture(), flipY: false }, sharp);
  nodes.redrawn.material.map.dispose();
  nodes.scrolled.material.map.offset.x = 0.6;
  nodes.faded.material.opacity = 0.6;
  nodes.swapped.material = cut({ map: texture({ flipY: false }) });
  nodes.bent.geometry.attributes.position.setXYZ(0, -0.2, 0.2, 0.8).needsUpdate = true;
  steps.push(play(20));
  gaze.close();
  return { names, side, distance: DISTANCE, steps };
}
