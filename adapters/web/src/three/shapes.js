// Sends nodes' surfaces as the engine's meshes: each once, and again when it has moved enough to matter.

import { Box3, MathUtils, Quaternion, Vector3 } from "three";
import { Budget } from "./budget.js";
import { Cutouts } from "./cutouts.js";
import { holesOf } from "./holes.js";
import { MERGED } from "./instances.js";
import { SOLID, sectionsOf, watchSections } from "./sections.js";
import { STROKES } from "./strokes.js";
import { held } from "./surfaces.js";
import { Watch } from "./watch.js";

const READ_EVERY_MS = 100;
const READING_MS_A_SECOND = 30;
const READING_MS_A_FRAME = 1; // after which no further node is begun
const BYTES_A_SECOND = 250_000;
const UNNOTICED = MathUtils.degToRad(0.5); // within any tracker's error
const SLIGHT = MathUtils.degToRad(2); // as in speech
const SLIGHT_BYTES_A_SECOND = 20_000; // for a node that moves no more than that
const REST_MS = 1000; // with no change, after which one that has spent its share may go again
const LATE_MS = 3000;
const NEAREST_M = 0.3; // for a surface whose box holds the eye
const TURNED = MathUtils.degToRad(2); // by the head, before sprites follow
export const MOST_MERGED_TRIANGLES = 1_000_000; // what is sure to fit in one message
const ALL_MERGED_TRIANGLES = 3_000_000; // of the engine's four million

const point = new Vector3();
const box = new Box3();

/** A surface as the engine has it, and as it is now if that differs. */
class Mesh {
  latest = null;
  shift = 0; // of the vertex that has moved most
  moved = null; // the box round those that have
  isBorrowed;

  /** It may begin as another's `sent`, which is {name: {id}, vertices, triangles, holes}. */
  constructor(sent = null) {
    this.sent = sent;
    this.isBorrowed = sent !== null;
  }

  compare(surface) {
    const [{ vertices, triangles, holes }, { sent }] = [surface, this];
    [this.latest, this.shift] = [surface, Infinity];
    if (sent?.vertices.length !== vertices.length || !areEqual(sent.triangles, triangles) || !areSameHoles(sent.holes, holes)) return;
    const [before, moved] = [sent.vertices, (this.moved ??= new Box3()).makeEmpty()];
    let most = 0;
    for (let i = 0; i < vertices.length; i += 3) {
      const squared = (vertices[i] - before[i]) ** 2 + (vertices[i + 1] - before[i + 1]) ** 2 + (vertices[i + 2] - before[i + 2]) ** 2;
      if (squared === 0) continue;
      most = Math.max(most, squared);
      moved.expandByPoint(point.fromArray(vertices, i)).expandByPoint(point.fromArray(before, i));
    }
    this.shift = Math.sqrt(most);
    if (most === 0) this.latest = null;
  }

  /** The most, in radians, by which the engine's is wrong from `eye`. */
  errorAt(world, eye) {
    if (!(this.shift < Infinity)) return Infinity;
    const distance = box.copy(this.moved).applyMatrix4(world).distanceToPoint(eye);
    return (this.shift * world.getMaxScaleOnAxis()) / Math.max(distance, NEAREST_M);
  }
}

/** Where one node's meshes come from, and what it has spent on them. */
export class Follower {
  source = null; // {kind, sections, owner, watch, watchedIn, meshes}, which nodes may share
  sections = SOLID;
  material = null; // when they were found
  swappedIn = -1; // which turn
  sectionedIn = -1;
  areSectionsWatched = true; // since then
  isMorphed = false;
  isVisible = true;
  changes = -1; // as its source's watch had counted them
  changedAt = -Infinity;
  watchedAt = -Infinity;
  readAt = -Infinity;
  sentAt = -Infinity;
  reading = { paidUntil: -Infinity };
  sending = { paidUntil: -Infinity };
  isInDebt = false; // on either account

  constructor(node) {
    this.node = node;
  }
}

export class Shapes {
  now = 0;
  /** What kinds of shape need to know besides their node. */
  view;
  #client;
  #sources = new Map(); // by kind, then sections, then owner
  #cutouts;
  #reading = new Budget(READING_MS_A_SECOND);
  #sending = new Budget(BYTES_A_SECOND);
  #readMs = 0; // in this frame
  #merged = new Map(); // the triangles that each follower's merged instances have
  #warned = new WeakMap(); // by node, what was said
  #count = 0;
  #frame = 0;
  #turn = 0; // materials are looked over once in each
  // The client keeps each id's mesh for an engine that joins late, so those of lost geometries are used again.
  #freeIds = [];
  #names = new FinalizationRegistry((id) => this.#freeIds.push(id));

  constructor(client, camera, renderer) {
    this.#client = client;
    this.#cutouts = new Cutouts(renderer);
    this.view = { camera, eye: new Vector3(), facing: new Quaternion(), mostTriangles: 0, warn: (node, text) => this.#warn(node, text) };
  }

  beginFrame({ position, rotation }) {
    [this.now, this.#readMs] = [performance.now(), 0];
    this.#frame++;
    this.#turn = Math.floor(this.now / READ_EVERY_MS);
    this.view.eye.copy(position);
    if (this.view.facing.angleTo(rotation) > TURNED) this.view.facing.copy(rotation);
  }

  /** Find a node's sections. Materials are slow to look over, so only a swap is noticed at once. */
  findSections(follower, kind) {
    const { material } = follower.node;
    const isSwapped = material !== follower.material;
    if ((isSwapped ? follower.swappedIn : follower.sectionedIn) === this.#turn) return;
    if (isSwapped) (follower.material = material), (follower.swappedIn = this.#turn);
    follower.sectionedIn = this.#turn;
    follower.sections = kind === STROKES ? SOLID : sectionsOf(material, this.#cutouts, this.now);
    follower.areSectionsWatched = follower.sections === SOLID;
  }

  /** A node's meshes: each section of its first surface, then of the next. Empty ones leave gaps. */
  meshesOf(follower, kind) {
    const { node, sections } = follower;
    follower.isMorphed ||= node.morphTargetInfluences?.some(Boolean) ?? false;
    const owner = (!follower.isMorphed && kind.sharedBy?.(node)) || node;
    let { source } = follower;
    const isNew = source?.kind !== kind || source.sections !== sections;
    if (isNew || source.owner !== owner) {
      source = follower.source = this.#sourceOf(kind, sections, owner, isNew ? [] : source.meshes);
      [follower.changes, follower.areSectionsWatched] = [-1, sections === SOLID];
      this.forget(follower);
    }
    if (isNew || !kind.isSlowToWatch || this.now >= follower.watchedAt + READ_EVERY_MS) this.#watch(follower);
    if (source.watch.hasChanged && (isNew || this.mayRead(follower))) this.#read(follower, isNew);
    return source.meshes;
  }

  /** Whether it is a node's turn to be looked over for changes. */
  mayRead({ readAt, reading, sending, isVisible }) {
    const { now } = this;
    const isPaid = now >= reading.paidUntil && now >= sending.paidUntil;
    return isVisible && isPaid && now >= readAt + READ_EVERY_MS && this.#readMs < READING_MS_A_FRAME;
  }

  /** The name of a mesh that stands at `world`, which is first sent if that is due. */
  nameOf(mesh, world, follower) {
    if (mesh.latest && (!mesh.sent || this.#isDue(mesh, world, follower))) {
      if (mesh.sent) this.charge(follower, bytesOf(mesh.latest));
      const name = mesh.sent && !mesh.isBorrowed ? mesh.sent.name : this.#newName();
      this.#client.mesh(name.id, mesh.latest.vertices, mesh.latest.triangles, mesh.latest.holes);
      Object.assign(mesh, { sent: { name, ...mesh.latest }, latest: null, isBorrowed: false });
    }
    return mesh.sent.name;
  }

  charge(follower, bytes) {
    const { node, sending, sentAt } = follower;
    if (sending.paidUntil > sentAt + LATE_MS) {
      this.#warn(node, "is too large to follow while it keeps changing, so the engine has its shape seconds late");
    }
    this.#sending.charge(sending, bytes, this.now);
    follower.sentAt = this.now;
    follower.isInDebt = true;
  }

  forget(follower) {
    this.#merged.delete(follower);
  }

  #isDue(mesh, world, { sending, sentAt, isVisible }) {
    // The pieces of a skin go together.
    if (!isVisible || (this.now < sending.paidUntil && sentAt !== this.now)) return false;
    const error = mesh.errorAt(world, this.view.eye);
    if (error < UNNOTICED) return false;
    return error > SLIGHT || sentAt === this.now || this.now > sentAt + (1000 * bytesOf(mesh.latest)) / SLIGHT_BYTES_A_SECOND;
  }

  /** A new one begins with the meshes that its node had, which serve until it differs enough from them. */
  #sourceOf(kind, sections, owner, had) {
    const sources = held(held(this.#sources, kind, WeakMap), sections, WeakMap);
    if (!sources.has(owner)) {
      const meshes = [];
      had.forEach((mesh, i) => {
        if (mesh.sent) (meshes[i] = new Mesh(mesh.sent)), (mesh.isBorrowed = true);
      });
      sources.set(owner, { kind, sections, owner, watch: new Watch(), watchedIn: 0, meshes });
    }
    return sources.get(owner);
  }

  /** Only what keeps changing is held to its share, so a new stimulus or a shape at rest is never late for long. */
  #watch(follower) {
    const { node, reading, sending, source } = follower;
    const { kind, watch } = source;
    if (follower.isInDebt && this.now > follower.changedAt + REST_MS) {
      reading.paidUntil = Math.min(reading.paidUntil, this.now);
      sending.paidUntil = Math.min(sending.paidUntil, this.now);
      follower.isInDebt = false;
    }
    // Once a frame is enough for a source that nodes share.
    if (source.watchedIn !== this.#frame || !follower.areSectionsWatched) kind.watch(node, watch.begin(), this.view);
    if (!follower.areSectionsWatched) watchSections(node, source.sections, watch);
    source.watchedIn = this.#frame;
    follower.areSectionsWatched = true;
    if (kind.isSlowToWatch) follower.watchedAt = this.now;
    if (follower.changes !== watch.changes) [follower.changes, follower.changedAt] = [watch.changes, this.now];
  }

  #read(follower, isNew) {
    const [{ node, source }, began, meshes] = [follower, performance.now(), []];
    if (source.kind === MERGED) this.view.mostTriangles = this.#roomFor(follower);
    let corners = 0;
    source.sections.forEach((section, number, { length }) => {
      source.kind.read(node, section, this.view).forEach(({ vertices, triangles, uvs }, surface) => {
        if (!triangles.length) return;
        const i = surface * length + number;
        (meshes[i] = source.meshes[i] ?? new Mesh()).compare({ vertices, triangles, holes: holesOf(section.cutout, uvs) });
        corners += triangles.length;
      });
    });
    if (source.kind === MERGED) this.#merged.set(follower, corners / 3);
    [source.meshes, source.watch.hasChanged] = [meshes, false];
    if (isNew) return;
    const spentMs = performance.now() - began;
    this.#reading.charge(follower.reading, spentMs, this.now);
    this.#readMs += spentMs;
    follower.readAt = this.now;
    follower.isInDebt = true;
  }

  /** Half of what is left, so that there is some for those that come later. */
  #roomFor(follower) {
    let left = ALL_MERGED_TRIANGLES;
    for (const [other, triangles] of this.#merged) if (other !== follower) left -= triangles;
    return Math.min(MOST_MERGED_TRIANGLES, Math.max(left / 2, this.#merged.get(follower) ?? 0));
  }

  #newName() {
    const name = { id: this.#freeIds.pop() ?? `mesh-${++this.#count}` };
    this.#names.register(name, name.id);
    return name;
  }

  #warn(node, text) {
    const said = held(this.#warned, node, Set);
    if (!said.has(text)) console.warn(`gazecue: "${node.name || node.type}" ${text}`);
    said.add(text);
  }
}

/** One with holes goes as base64. */
function bytesOf({ vertices, triangles, holes }) {
  const bytes = 4 * (vertices.length + triangles.length);
  return holes ? (4 / 3) * (bytes + 4 * holes.uvs.length + holes.mask.drawn.length) : bytes;
}

function areSameHoles(a, b) {
  if (!a || !b) return a === b;
  const isSameGrid = a.mask.width === b.mask.width && a.mask.repeats === b.mask.repeats;
  return isSameGrid && areEqual(a.uvs, b.uvs) && areEqual(a.mask.drawn, b.mask.drawn);
}

function areEqual(a, b) {
  if (a === b) return true;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return a.length === b.length;
}
