// Draws instances and a skin, then what the engine was told of them, and prints how the pictures differ.
// The cut-outs share its browser, which is slow to start.

import { withPage } from "./browser.js";
import { drawCutouts } from "./cutouts.js";

await withPage([64, 64], async (page, origin) => {
  await page.goto(`${origin}/empty`);
  const solids = await page.evaluate(async () => {
    const THREE = await import("three");
    const { SceneTracker } = await import("/gazecue/three/scene-tracker.js");
    const [scene, camera, renderer] = [new THREE.Scene(), new THREE.PerspectiveCamera(60), new THREE.WebGLRenderer()];
    const paint = (color) => new THREE.MeshBasicMaterial({ color, side: THREE.DoubleSide });
    const COLOURS = { fence: 0xff0000, arm: 0x00ff00, posts: 0x0000ff };
    const add = (name, node, x, y) => (scene.add(Object.assign(node, { name })), node.position.set(x, y, -10), node);

    function copies(name, count, geometry, x, y) {
      const node = add(name, new THREE.InstancedMesh(geometry, paint(COLOURS[name] ?? 0), count), x, y);
      for (let i = 0; i < count; i++) node.setMatrixAt(i, new THREE.Matrix4().makeTranslation((i % 20) * 0.4, Math.floor(i / 20) * 0.2, 0));
      return node;
    }
    const fence = copies("fence", 400, new THREE.BoxGeometry(0.2, 0.15, 0.1), -4, 1);
    const posts = copies("posts", 10, new THREE.BoxGeometry(0.2, 1, 0.1), -5, -4);
    posts.setMatrixAt(0, new THREE.Matrix4().makeScale(0, 0, 0)); // which is how an instance is hidden

    const limb = new THREE.PlaneGeometry(0.5, 2, 1, 40).translate(0, 1, 0).toNonIndexed();
    const corners = Array.from({ length: limb.attributes.position.count }, (_, i) => (i < 120 ? 1 : 0));
    limb.setAttribute("skinIndex", new THREE.Uint16BufferAttribute(corners.flatMap((bone) => [1 - bone, bone, 0, 0]), 4));
    limb.setAttribute("skinWeight", new THREE.Float32BufferAttribute(corners.flatMap(() => [0, 1, 0, 0]), 4));
    const arm = add("arm", new THREE.SkinnedMesh(limb, paint(COLOURS.arm)), 1, -4);
    const [shoulder, elbow] = ["shoulder", "elbow"].map((name) => Object.assign(new THREE.Bone(), { name }));
    elbow.position.y = 1;
    arm.add(shoulder.add(elbow)).scale.setScalar(2);
    arm.updateMatrixWorld();
    arm.bind(new THREE.Skeleton([shoulder, elbow]));

    // Builds a second scene from the messages alone.
    const [told, nodes, meshes, said] = [new THREE.Scene(), {}, {}, { meshes: 0 }];
    const client = {
      mesh(id, vertices, triangles) {
        said.meshes++;
        meshes[id] = new THREE.BufferGeometry().setAttribute("position", new THREE.Float32BufferAttribute(vertices, 3)).setIndex([...triangles]);
      },
      object(id, { position, rotation, parent, mesh, scale = [1, 1, 1], visible = true }) {
        const node = (nodes[id] ??= new THREE.Group().add(new THREE.Mesh(undefined, paint(COLOURS[parent ?? id] ?? 0))));
        (nodes[parent] ?? told).add(Object.assign(node, { visible, mesh }));
        node.position.fromArray(position), node.quaternion.fromArray(rotation), node.children[0].scale.fromArray(scale);
      },
      move: (id, position, rotation) => (nodes[id].position.copy(position), nodes[id].quaternion.copy(rotation)),
    };
    const tracker = new SceneTracker(client, scene, camera, renderer);

    const target = new THREE.WebGLRenderTarget(200, 200);
    function pixels(of) {
      const bytes = new Uint8Array(4 * 200 * 200);
      renderer.setRenderTarget(target), renderer.render(of, camera), renderer.readRenderTargetPixels(target, 0, 0, 200, 200, bytes);
      return bytes;
    }
    /** For each thing, the pixels that it covers, and those in which the two scenes differ. */
    function compare() {
      tracker.update();
      for (const node of Object.values(nodes)) if (node.mesh) node.children[0].geometry = meshes[node.mesh];
      const [drawn, sent] = [pixels(scene), pixels(told)];
      const count = (channel, holds) => drawn.filter((value, i) => i % 4 === channel && holds(value, sent[i])).length;
      return Object.fromEntries(Object.keys(COLOURS).map((name, i) => [name, [count(i, (a) => a), count(i, (a, b) => a !== b)]]));
    }
    const atRest = compare();
    elbow.rotation.z = -1.2;
    arm.position.x += 0.5;
    fence.rotation.z = 0.1;
    const [moved, meshesSoFar] = [compare(), said.meshes];
    fence.count = 300;
    await new Promise((next) => setTimeout(next, 110));
    return { views: [atRest, moved, compare()], meshes: [meshesSoFar, said.meshes], ids: Object.keys(nodes) };
  });
  return { ...solids, cutouts: await page.evaluate(drawCutouts) };
});
