// Gathers a frame's scene messages, and remembers what stands, for an engine that joins late.

import { JsonList, openingOf } from "./json-list.js";
import { meshBytes } from "./mesh-bytes.js";

const FRESH_S = 1; // an older trial has lost its onset, and is not begun again
const SPANS = { trial_end: "trial_start", marker_end: "marker_start", period_end: "period_start" };
const LARGEST = 1e9;
const SAME = 1e-5; // a child of a moving parent differs from frame to frame by rounding

export class SceneOutbox {
  #subject = null;
  #rig = null;
  #meshes = new Map();
  #objects = new Map(); // by id: {rest, opening, pose, text, isDue}, with no text once it has moved
  #cues = new Map(); // the guides and triggers that may yet answer
  #spans = new Map(); // the open trial, marker and periods: {text, time, isPeriod}
  #time = -Infinity;
  // For the next frame. Objects go first, so that a trial or a guide finds them.
  #dueMeshes = new Set();
  #dueFirst = [];
  #dueObjects = [];
  #dueLast = [];
  #list = new JsonList();

  add(message) {
    const { type, id } = message;
    if (type === "mesh") {
      this.#meshes.set(id, meshBytes(message));
      this.#dueMeshes.add(id);
    } else if (type === "object") {
      this.#describe(message);
    } else if (type === "remove") {
      if (this.#objects.has(id)) this.#objects.get(id).isDue = false;
      this.#objects.delete(id);
      this.#dueFirst.push(JSON.stringify(message));
    } else if (type === "rig") {
      const text = JSON.stringify(message);
      if (text !== this.#rig) this.#dueFirst.push((this.#rig = text));
    } else {
      this.#steer(message, JSON.stringify(message));
    }
  }

  /** Give an object that was added a new pose, which is quicker than adding it again. */
  move(id, x, y, z, qx, qy, qz, qw) {
    const object = this.#objects.get(id);
    if (!object) throw new RangeError(`gazecue: there is no object "${id}" to move`);
    const { pose } = object;
    const shift = Math.abs(pose[0] - x) + Math.abs(pose[1] - y) + Math.abs(pose[2] - z);
    const turn = Math.abs(pose[3] - qx) + Math.abs(pose[4] - qy) + Math.abs(pose[5] - qz) + Math.abs(pose[6] - qw);
    if (shift < SAME && turn < SAME) return;
    (pose[0] = x), (pose[1] = y), (pose[2] = z), (pose[3] = qx), (pose[4] = qy), (pose[5] = qz), (pose[6] = qw);
    let size = 0;
    for (let i = 0; i < 7; i++) size += Math.abs(pose[i]);
    if (size < LARGEST) this.#set(object, null);
    else this.#describe({ ...JSON.parse(object.rest), position: [x, y, z], rotation: [qx, qy, qz, qw] });
  }

  /** A guide has ended, or a trigger cannot fire again. */
  retire(id) {
    this.#cues.delete(id);
  }

  repeatMesh(id) {
    if (this.#meshes.has(id)) this.#dueMeshes.add(id);
  }

  /** Make the next frame hold all that stands, for an engine that knows none of it. */
  repeatAll() {
    const spans = [...this.#spans.values()].filter(({ time, isPeriod }) => isPeriod || !(time < this.#time - FRESH_S));
    this.#dueMeshes = new Set(this.#meshes.keys());
    this.#dueFirst = [this.#subject, this.#rig].filter(Boolean);
    this.#dueObjects = [...this.#objects.values()];
    for (const object of this.#dueObjects) object.isDue = true;
    this.#dueLast = [...spans.map(({ text }) => text), ...this.#cues.values()];
  }

  /** What is due in the frame at this time: each mesh's bytes, and the other messages as bytes of JSON. */
  take(time) {
    const list = this.#list;
    for (const text of this.#dueFirst) list.add(text);
    for (const object of this.#dueObjects) {
      if (!object.isDue) continue;
      if (object.text) list.add(object.text);
      else list.addPosed((object.opening ??= openingOf(object.rest)), object.pose);
      object.isDue = false;
    }
    for (const text of this.#dueLast) list.add(text);
    const meshes = this.#dueMeshes.size ? Array.from(this.#dueMeshes, (id) => this.#meshes.get(id)) : [];
    for (const span of this.#spans.values()) span.time ??= time;
    this.#time = time;
    if (meshes.length) this.#dueMeshes.clear();
    this.#dueFirst = [];
    this.#dueObjects.length = this.#dueLast.length = 0;
    return { meshes, scene: list.take() };
  }

  #describe({ position, rotation, ...rest }) {
    const object = this.#objects.get(rest.id) ?? { rest: "", opening: null, pose: new Float64Array(7), text: null, isDue: false };
    this.#objects.set(rest.id, Object.assign(object, { rest: JSON.stringify(rest), opening: null }));
    for (let i = 0; i < 7; i++) object.pose[i] = i < 3 ? position?.[i] : rotation?.[i - 3];
    const text = JSON.stringify({ ...rest, position, rotation });
    if (text !== object.text) this.#set(object, text);
  }

  #set(object, text) {
    object.text = text;
    if (!object.isDue) this.#dueObjects.push(object);
    object.isDue = true;
  }

  #steer({ type, id, period = "" }, text) {
    this.#dueLast.push(text);
    if (type === "subject" && this.#subject && JSON.parse(this.#subject).id !== id) this.#spans.clear();
    if (type === "subject") this.#subject = text;
    else if (type === "guide" || type === "trigger") this.#cues.set(id, text);
    else if (type === "cancel") this.#cues.delete(id);
    else if (type in SPANS) this.#spans.delete(SPANS[type] + period);
    else if (Object.values(SPANS).includes(type)) this.#spans.set(type + period, { text, isPeriod: type === "period_start" });
  }
}
