// Tells the engine of a three.js scene: all of it once, and from then on what changes.

import { Matrix4, Quaternion, Vector3 } from "three";
import { Shapes } from "./shapes.js";

const MOST_INSTANCES = 256; // more would use up the engine's objects, and go as one mesh
const CLEAR_OPACITY = 0.7;
const SAME = 1e-5;
const UNSCALED = new Vector3(1, 1, 1);

const place = new Vector3();
const turn = new Quaternion();
const matrix = new Matrix4();

/** A pose in the world, to which others may be relative. */
class Anchor {
  position = new Vector3();
  rotation = new Quaternion();
  scale = new Vector3(1, 1, 1);
  moved = true;
  hasSize = true;
  #world = new Matrix4().multiplyScalar(NaN);

  constructor(id) {
    this.id = id;
  }

  follow(world) {
    this.moved = !this.#world.equals(world);
    if (!this.moved) return;
    this.#world.copy(world).decompose(this.position, this.rotation, this.scale);
    this.hasSize = this.rotation.w < 1 || world.determinant() !== 0; // with none, it is left unturned and unscaled
  }
}

/** One of the engine's objects, with what it was last told of it. */
class Tracked extends Anchor {
  round = 0;
  sent = null;
  sentScale = new Vector3();
  parts = [];

  constructor(id, node) {
    super(id);
    this.node = node;
  }
}

export class SceneTracker {
  #client;
  #scene;
  #camera;
  #competes;
  #byNode = new Map();
  #byId = new Map();
  #shapes;
  #rig = new Anchor("@rig");
  #head = new Anchor("@head");
  #round = 0;
  #seen = 0;

  constructor(client, scene, camera, competes = (node) => node.name !== "" && !node.isBone) {
    this.#shapes = new Shapes(client);
    this.#client = client;
    this.#scene = scene;
    this.#camera = camera;
    this.#competes = competes;
  }

  nodeOf(id) {
    return this.#byId.get(id)?.node;
  }

  /** Where a cue puts its object, in the world. A parent may have moved since the cue was decided. */
  placeOf({ object, position, local_position }) {
    const parent = this.#byId.get(object)?.sent?.parent;
    if (!parent || !local_position) return new Vector3(...position);
    return new Vector3(...local_position).applyQuaternion(parent.rotation).add(parent.position);
  }

  /** Whatever the app asks about competes, named or not. */
  idOf(node) {
    const tracked = this.#track(node);
    tracked.isAskedAbout = true;
    return tracked.id;
  }

  update() {
    const rig = this.#camera.parent;
    this.#scene.updateMatrixWorld();
    if (rig && rig !== this.#scene) {
      this.#rig.follow(rig.matrixWorld);
      const { position, rotation, moved } = this.#rig;
      if (moved) this.#client.rig({ position: position.toArray(), rotation: rotation.toArray() });
    }
    this.#head.follow(this.#camera.matrixWorld);
    this.#round++;
    this.#seen = 0;
    for (const child of this.#scene.children) this.#visit(child, null, true);
    if (this.#seen < this.#byId.size) this.#removeUnseen();
  }

  #visit(node, parent, isVisible) {
    const options = node.userData.gazecue;
    if (options === false) return;
    isVisible &&= node.visible;
    if (node === this.#camera) {
      parent = this.#head;
    } else if (node === this.#camera.parent) {
      parent = this.#rig;
    } else if (node.isMesh || node.children.length || options) {
      const known = this.#byNode.get(node);
      const competes = options?.competes ?? Boolean(options || known?.isAskedAbout || this.#competes(node));
      if (node.isMesh || competes) {
        const tracked = known ?? this.#track(node);
        this.#tell(tracked, node.matrixWorld, parent, this.#meshOf(node), competes, isVisible, options);
        if (node.isInstancedMesh || isSkin(node)) this.#visitParts(tracked, isVisible);
        parent = tracked;
      }
    }
    for (const child of node.children) this.#visit(child, parent, isVisible);
  }

  /** The id of the mesh that a node is as a whole. What moves in pieces has none. */
  #meshOf(node) {
    if (node.isInstancedMesh) return node.count > MOST_INSTANCES ? this.#shapes.merged(node) : undefined;
    return node.isMesh && !isSkin(node) ? this.#shapes.whole(node.geometry) : undefined;
  }

  /** Tell of the instances, or of the pieces of a skin, as the whole's children. */
  #visitParts(whole, isVisible) {
    const { node, parts } = whole;
    const tell = (i, mesh) => {
      if (!parts[i]?.sent) parts[i] = this.#add(`${whole.id}#${i}`, node);
      this.#tell(parts[i], matrix.premultiply(node.matrixWorld), whole, mesh, false, isVisible);
    };
    if (isSkin(node)) {
      this.#shapes.onBones(node).forEach((mesh, i) => {
        matrix.multiplyMatrices(node.bindMatrixInverse, node.skeleton.bones[i].matrixWorld);
        tell(i, mesh);
      });
    } else if (node.count <= MOST_INSTANCES) {
      const mesh = this.#shapes.whole(node.geometry);
      for (let i = 0; i < node.count; i++) {
        node.getMatrixAt(i, matrix);
        tell(i, mesh);
      }
    }
  }

  #tell(tracked, world, parent, mesh, competes, visible, options) {
    tracked.round = this.#round;
    this.#seen++;
    tracked.follow(world);
    visible &&= tracked.hasSize;
    const { sent, scale, id } = tracked;
    const hides = !mesh || !isClear(tracked.node.material);
    const isWhole = competes && tracked.node.children.length > 0;
    const isAsSent =
      sent?.mesh === mesh && sent?.parent === parent && sent.competes === competes &&
      sent.visible === visible && sent.hides === hides && sent.isWhole === isWhole &&
      sent.options === options && isNear(scale, tracked.sentScale);
    if (isAsSent && !tracked.moved && !parent?.moved) return;

    let { position, rotation } = tracked;
    if (parent) {
      turn.copy(parent.rotation).invert();
      position = place.subVectors(position, parent.position).applyQuaternion(turn);
      rotation = turn.multiply(rotation);
    }
    if (isAsSent) {
      this.#client.move(id, position, rotation);
    } else {
      const hasOwnShape = options?.radius || options?.size || options?.radius_deg || options?.size_deg;
      this.#client.object(id, {
        position: position.toArray(),
        rotation: rotation.toArray(),
        parent: parent?.id,
        ...(mesh && !hasOwnShape && { mesh, scale: isNear(scale, UNSCALED) ? undefined : scale.toArray() }),
        // What has its usual value is left out, as it would be sent again with each move.
        competes: competes && undefined,
        visible: visible && undefined,
        hides: hides && undefined,
        includes_children: isWhole || !(mesh || hasOwnShape) || undefined,
        ...options,
        id,
      });
      tracked.sent = { mesh, parent, competes, visible, hides, isWhole, options };
      tracked.sentScale.copy(scale);
    }
  }

  #track(node) {
    if (!this.#byNode.has(node)) {
      const name = node.userData.gazecue?.id ?? (node.name.slice(0, 100) || "part");
      this.#byNode.set(node, this.#add(name, node));
    }
    return this.#byNode.get(node);
  }

  /** Ids depend only on names and the order of the scene, so they are the same in each run. */
  #add(name, node) {
    let id = name;
    for (let copy = name === "part" ? this.#byId.size : 2; this.#byId.has(id); copy++) id = `${name}-${copy}`;
    this.#byId.set(id, new Tracked(id, node));
    return this.#byId.get(id);
  }

  #removeUnseen() {
    for (const [id, tracked] of this.#byId) {
      if (tracked.round === this.#round) continue;
      if (tracked.sent) this.#client.remove(id);
      tracked.sent = null;
      // One that was asked about before it was added keeps its id.
      if (tracked.isAskedAbout && !tracked.round) continue;
      this.#byId.delete(id);
      if (this.#byNode.get(tracked.node) === tracked) this.#byNode.delete(tracked.node);
    }
  }
}

function isSkin(node) {
  return node.isSkinnedMesh && node.skeleton && node.geometry.attributes.skinIndex;
}

function isClear(material) {
  if (Array.isArray(material)) return material.every(isClear);
  const isGlass = material.transparent && (material.opacity < CLEAR_OPACITY || !material.depthWrite);
  return isGlass || material.transmission > 0.5 || !material.visible;
}

function isNear(a, b) {
  return Math.abs(a.x - b.x) + Math.abs(a.y - b.y) + Math.abs(a.z - b.z) < SAME;
}
