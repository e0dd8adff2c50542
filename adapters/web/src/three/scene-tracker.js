// Tells the engine of a three.js scene: all of it once, and from then on what changes.

import { Matrix4, Quaternion, Vector3 } from "three";
import { MERGED, countOf, forEachInstance, hasInstances, originalsOf, trianglesOf, watchInstances } from "./instances.js";
import { isClear, isFaint } from "./materials.js";
import { holdsMesh, isDecoration, isDrawn, kindOf } from "./nodes.js";
import { Follower, MOST_MERGED_TRIANGLES, Shapes } from "./shapes.js";
import { SPRITE, placeSprite } from "./sprites.js";
import { STROKES } from "./strokes.js";
import { SKIN } from "./surfaces.js";
import { Watch } from "./watch.js";

const FEW_INSTANCES = 256; // are followed in each frame
const MOST_OBJECTS = 3500; // of the engine's 4,096; instances that would be more are merged
const POSE_BYTES = 150;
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
  hasMeshes = false;
  hasMeshesRound = 0; // when that was found
  instances = null; // if there are many: {watch, look, hasMoved, isLarge}

  constructor(id, node, follower = new Follower(node)) {
    super(id);
    this.node = node;
    this.follower = follower;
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
  #withInstances = [];

  constructor(client, scene, camera, renderer, competes = (node) => node.name !== "" && !node.isBone) {
    this.#shapes = new Shapes(client, camera, renderer);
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
    this.#shapes.beginFrame(this.#head);
    this.#round++;
    this.#seen = 0;
    for (const child of this.#scene.children) this.#visit(child, null, true);
    // Instances come last, as they may have only the objects that nothing else needs.
    if (this.#withInstances.length) for (const whole of this.#withInstances.splice(0)) this.#visitInstances(whole);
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
    } else if (node.children.length || options || isDrawn(node)) {
      const known = this.#byNode.get(node);
      const competes = options?.competes ?? Boolean(options || known?.isAskedAbout || this.#competes(node));
      if (competes || (isDrawn(node) && (options || this.#countsUnnamed(node, parent)))) {
        const tracked = known ?? this.#track(node);
        this.#visitOne(tracked, parent, competes, isVisible, options);
        parent = tracked;
      }
    }
    for (const child of node.children) this.#visit(child, parent, isVisible);
  }

  /** A decoration counts only for an object that has nothing else by which to be looked at. */
  #countsUnnamed(node, parent) {
    if (!isDecoration(node)) return !(node.isSprite && parent === this.#head); // a crosshair would hide all that it is aimed at
    if (!parent?.sent?.competes) return false;
    if (parent.hasMeshesRound !== this.#round) [parent.hasMeshes, parent.hasMeshesRound] = [holdsMesh(parent.node), this.#round];
    return !parent.hasMeshes;
  }

  /** What moves in pieces, or has several sections, has no mesh of its own, but parts. */
  #visitOne(tracked, parent, competes, isVisible, options) {
    const { node, follower } = tracked;
    const kind = options && hasOwnShape(options) ? undefined : kindOf(node);
    if (kind) this.#shapes.findSections(follower, kind);
    const isInParts = kind === SKIN || hasInstances(node) || follower.sections.length > 1;
    follower.isVisible = isVisible;
    const mesh = kind && !isInParts ? this.#shapes.meshesOf(follower, kind)[0] : undefined;
    const world = kind === SPRITE ? placeSprite(node, this.#shapes.view, matrix) : node.matrixWorld;
    // Glass takes no look in front of a wall, so what is thin or trimmed to where it shows is not sent as that.
    const hides = !mesh || (kind === STROKES ? node.material.visible : !(kind === SPRITE ? isFaint : isClear)(node.material));
    this.#tell(tracked, world, parent, mesh, competes, isVisible, hides, options);
    if (kind === SKIN) this.#visitBones(tracked);
    else if (kind && isInParts && hasInstances(node)) this.#withInstances.push(tracked);
    else if (kind && isInParts) this.#tellInPlace(tracked, kind);
  }

  #tellInPlace(whole, kind) {
    this.#shapes.meshesOf(whole.follower, kind).forEach((mesh, i) => {
      matrix.identity();
      this.#tellPart(whole, i, mesh, true);
    });
  }

  #visitBones(whole) {
    const { node, follower } = whole;
    this.#shapes.meshesOf(follower, SKIN).forEach((mesh, i) => {
      const bone = node.skeleton.bones[Math.floor(i / follower.sections.length)];
      matrix.multiplyMatrices(node.bindMatrixInverse, bone.matrixWorld);
      this.#tellPart(whole, i, mesh, true);
    });
  }

  /** Many instances go as one mesh, unless that would be too large or they have moved. */
  #visitInstances(whole) {
    const { node, follower } = whole;
    const count = countOf(node);
    const fits = this.#seen + count * follower.sections.length <= MOST_OBJECTS && !node.morphTexture;
    if (fits && count <= FEW_INSTANCES) {
      whole.instances = null;
      return this.#tellInstances(whole);
    }

    const isFirst = !whole.instances;
    const many = (whole.instances ??= { watch: new Watch(), hasMoved: false, isLarge: false });
    const isTurn = isFirst || this.#shapes.mayRead(follower);
    if (isTurn) watchInstances(node, many.watch.begin());
    const hasChanged = isTurn && many.watch.hasChanged;
    if (hasChanged) {
      many.watch.hasChanged = false;
      many.isLarge ||= trianglesOf(node) > MOST_MERGED_TRIANGLES;
      many.hasMoved = !isFirst;
    }
    if (!fits || !(many.isLarge || many.hasMoved)) {
      this.#tellInPlace(whole, MERGED);
    } else if (hasChanged || follower.source?.kind !== originalsOf(node) || (isTurn && this.#hasOtherLook(whole))) {
      this.#tellInstances(whole);
      const moved = whole.parts.filter((part) => part.sent && part.moved).length;
      if (hasChanged && !isFirst) this.#shapes.charge(follower, POSE_BYTES * moved);
    } else {
      whole.parts.forEach((part) => part.sent && this.#keep(part));
    }
    if (isTurn) follower.readAt = this.#shapes.now;
  }

  /** Whether instances that have not moved must be told of again, for their scale, material or geometry. */
  #hasOtherLook({ node, follower, instances, sent }) {
    const watch = (instances.look ??= new Watch());
    const meshes = this.#shapes.meshesOf(follower, originalsOf(node));
    const { hasChanged } = watch.begin().see(sent).see(isClear(node.material)).see(meshes);
    watch.hasChanged = false;
    return hasChanged || meshes.some((mesh) => mesh.sent && mesh.latest);
  }

  #tellInstances(whole) {
    const { node, follower } = whole;
    const meshes = this.#shapes.meshesOf(follower, originalsOf(node));
    const { length } = follower.sections;
    forEachInstance(node, (i, original, isShown) => {
      for (let section = 0; section < length; section++) {
        const mesh = meshes[original * length + section];
        node.getMatrixAt(i, matrix);
        if (mesh) this.#tellPart(whole, i * length + section, mesh, isShown);
      }
    });
  }

  /** Tell of a part that `matrix` places within its whole. */
  #tellPart(whole, i, mesh, isShown) {
    const { node, parts, follower, sent } = whole;
    if (!parts[i]?.sent) parts[i] = this.#add(`${whole.id}#${i}`, node, follower);
    const hides = sent.options?.hides ?? !isClear(node.material);
    this.#tell(parts[i], matrix.premultiply(node.matrixWorld), whole, mesh, false, isShown, hides);
  }

  #keep(tracked) {
    tracked.round = this.#round;
    this.#seen++;
  }

  #tell(tracked, world, parent, shape, competes, visible, hides, options) {
    this.#keep(tracked);
    tracked.follow(world);
    visible &&= tracked.hasSize;
    const { sent, scale, id } = tracked;
    const mesh = shape && this.#shapes.nameOf(shape, world, tracked.follower);
    const isWhole = competes && tracked.node.children.length > 0;
    const isAsSent =
      sent?.mesh === mesh && sent?.parent === parent && sent.competes === competes &&
      sent.visible === visible && sent.hides === hides && sent.isWhole === isWhole &&
      sent.options === options && (!tracked.moved || isNear(scale, tracked.sentScale));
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
      this.#client.object(id, {
        position: position.toArray(),
        rotation: rotation.toArray(),
        parent: parent?.id,
        ...(mesh && { mesh: mesh.id, scale: isNear(scale, UNSCALED) ? undefined : scale.toArray() }),
        // What has its usual value is left out, as it would be sent again with each move.
        competes: competes && undefined,
        visible: visible && undefined,
        hides: hides && undefined,
        includes_children: isWhole || !(mesh || hasOwnShape(options)) || undefined,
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
  #add(name, node, follower) {
    let id = name;
    for (let copy = name === "part" ? this.#byId.size : 2; !this.#free(id); copy++) id = `${name}-${copy}`;
    this.#byId.set(id, new Tracked(id, node, follower));
    return this.#byId.get(id);
  }

  /** Take an id from a node that has left the scene, so that what replaces it has the same. Gives whether it is free. */
  #free(id) {
    const holder = this.#byId.get(id);
    if (holder?.round && !isWithin(holder.node, this.#scene)) this.#remove(holder);
    return !this.#byId.has(id);
  }

  #removeUnseen() {
    for (const tracked of this.#byId.values()) {
      // One that was asked about before it was added keeps its id.
      if (tracked.round !== this.#round && (tracked.round || !tracked.isAskedAbout)) this.#remove(tracked);
    }
  }

  #remove(tracked) {
    if (tracked.sent) this.#client.remove(tracked.id);
    tracked.sent = null;
    this.#byId.delete(tracked.id);
    if (this.#byNode.get(tracked.node) !== tracked) return;
    this.#byNode.delete(tracked.node);
    this.#shapes.forget(tracked.follower);
  }
}

function isWithin(node, scene) {
  return node === scene || (node !== null && isWithin(node.parent, scene));
}

function hasOwnShape(options) {
  return options?.radius || options?.size || options?.radius_deg || options?.size_deg;
}

function isNear(a, b) {
  return Math.abs(a.x - b.x) + Math.abs(a.y - b.y) + Math.abs(a.z - b.z) < SAME;
}
