// An app's side of gazecue. client.d.ts describes each verb.

import { Link } from "./link.js";
import { SceneOutbox } from "./scene-outbox.js";

const USUAL_EVENTS = [
  ...["subject_start", "subject_end", "object_enter", "object_leave", "trial_start", "prediction"],
  ...["first_hit", "trial_end", "marker", "fixation_start", "saccade_start", "foveation"],
];
const NEEDED_EVENTS = ["cue", "trigger", "status"];
const HINT_LASTS_S = 0.1;
const GUIDE_TIMEOUT_S = 5;
const RESTATE_S = 5;
const ANSWER_S = 1; // after a guide's timeout, before it fails without the engine's word

const now = () => performance.now() / 1000;

export class Client {
  #link;
  #outbox = new SceneOutbox();
  #hello;
  #listeners = new Map();
  #requests = new Map(); // guides and triggers by id: {message, settle, time}
  #cues = new Map(); // by id: {cue, until}
  #hint = null;
  #hintUntil = 0;
  #ids = 0;
  #warned = new Set();
  #usesOwnClock = false;
  #owesAll = false; // to an engine that has been sent a backlog
  #restatedAt = -Infinity; // in this cut

  constructor({ url = "ws://127.0.0.1:5589", events = USUAL_EVENTS, ...hello } = {}) {
    this.#hello = { headset: "web", axes: "openxr", ...hello, events: [...events, ...NEEDED_EVENTS] };
    this.#link = new Link(
      url,
      () => ({
        ...this.#hello,
        simulated: this.#hello.simulated || this.#hello.gaze_source === "mouse",
        time: this.#usesOwnClock ? now() : undefined,
      }),
      (message) => this.#receive(message),
    );
  }

  get connected() {
    return this.#link.connected;
  }

  get hint() {
    return now() < this.#hintUntil ? this.#hint : null;
  }

  get cues() {
    if (!this.#cues.size) return [];
    for (const [id, { until }] of this.#cues) if (now() > until) this.#cues.delete(id);
    return Array.from(this.#cues.values(), ({ cue }) => cue);
  }

  on(type, listener) {
    if (!this.#listeners.has(type)) this.#listeners.set(type, new Set());
    this.#listeners.get(type).add(listener);
    if (!["connected", "disconnected", "refused", "problem", ...this.#hello.events].includes(type)) {
      this.declare({ events: [...this.#hello.events, type] });
    }
    return () => void this.#listeners.get(type).delete(listener);
  }

  declare(fields) {
    const isNew = ([name, value]) => name !== "events" && `${value}` !== `${this.#hello[name]}`;
    if (!this.connected && Object.entries(fields).some(isNew)) this.#link.forgetKept();
    Object.assign(this.#hello, fields);
    this.#link.redeclare();
  }

  frame(sample = {}) {
    const time = this.#timeOf(sample);
    if (this.#requests.size) this.#timeOutGuides(time);
    this.#sendFrame(time, sample, this.#outbox.take(time));
    if (this.connected ? this.#owesAll : time > this.#restatedAt + RESTATE_S) this.#restate(time);
  }

  sample(sample) {
    this.#sendFrame(this.#timeOf(sample), sample, { meshes: [], scene: null });
  }

  send(message) {
    const { type, id } = message;
    if (type === "guide" || type === "trigger") return this.#request(message);
    if (type === "cancel") this.#settle(id, null);
    this.#outbox.add(message);
  }

  mesh(id, vertices, triangles, holes) {
    this.send({ type: "mesh", id, vertices, triangles, ...holes });
  }

  object(id, fields) {
    this.send({ type: "object", id, ...fields });
  }

  move(id, { x, y, z }, rotation) {
    this.#outbox.move(id, x, y, z, rotation.x, rotation.y, rotation.z, rotation.w);
  }

  remove(id) {
    this.send({ type: "remove", id });
  }

  rig(fields) {
    this.send({ type: "rig", ...fields });
  }

  subject(id, attributes) {
    this.send({ type: "subject", id, attributes });
  }

  startTrial(trial, fields) {
    this.send({ type: "trial_start", trial, ...fields });
  }

  endTrial() {
    this.send({ type: "trial_end" });
  }

  startPeriod(period, fields) {
    this.send({ type: "period_start", period, ...fields });
  }

  endPeriod(period) {
    this.send({ type: "period_end", period });
  }

  startMarker(purpose, direction, fields) {
    this.send({ type: "marker_start", purpose, direction, ...fields });
  }

  endMarker() {
    this.send({ type: "marker_end" });
  }

  guide(object, fields) {
    const draw = fields?.withhold ? { seed: Math.floor(Math.random() * 2 ** 31) } : {};
    return this.send({ type: "guide", id: `guide-${++this.#ids}`, object, ...draw, ...fields });
  }

  trigger(object, when, fields) {
    return this.send({ type: "trigger", id: `${when}-${++this.#ids}`, object, when, ...fields });
  }

  cancel(id) {
    this.send({ type: "cancel", id });
  }

  close() {
    this.#link.close();
    for (const id of [...this.#requests.keys()]) this.#settle(id, null);
  }

  #timeOf({ time }) {
    this.#usesOwnClock = time === undefined;
    if (!Number.isFinite(time ?? 0)) throw new RangeError(`gazecue: a frame's time cannot be ${time}`);
    return time ?? now();
  }

  #sendFrame(time, { head, gaze }, { meshes, scene }) {
    if (this.#link.isClosed) return;
    this.#link.send({ time, head, gaze: withUnitDirections(gaze) }, scene, meshes);
  }

  /** Say what stands, for an engine that may get the kept frames and none before them. */
  #restate(time) {
    if (this.#link.isClosed) return;
    this.#outbox.repeatAll();
    const { meshes, scene } = this.#outbox.take(time);
    const restates = this.connected ? "all" : "scene";
    this.#link.send({ time, restates }, scene, this.connected && !this.#link.keptAll ? meshes : []);
    [this.#owesAll, this.#restatedAt] = [false, time];
  }

  #request(message) {
    const { type, id } = message;
    this.#settle(id, null);
    if (type === "trigger") this.#outbox.add({ type: "cancel", id }); // or a spent one stays spent
    this.#outbox.add(message);
    const outcome = new Promise((settle) => this.#requests.set(id, { message, settle }));
    return Object.assign(outcome, { id });
  }

  #settle(id, outcome) {
    const request = this.#requests.get(id);
    request?.settle(outcome);
    this.#cues.delete(id);
    if (outcome && request?.message.repeat) return;
    this.#requests.delete(id);
    this.#outbox.retire(id);
  }

  /** With no engine to say so, a guide still ends, so that a story that awaits it goes on. */
  #timeOutGuides(time) {
    for (const request of this.#requests.values()) {
      const { type, id, object, timeout_s = GUIDE_TIMEOUT_S } = request.message;
      const elapsed_s = time - (request.time ??= time);
      if (type === "guide" && !this.connected && elapsed_s > timeout_s + ANSWER_S) {
        const moment = { subject: "", seq: 0, time, app_time: time, elapsed_s };
        const nothing = { ttl_s: 0, level: "none", reached: "none", actions: [], scale: 1, highlight: 0 };
        this.#receive({ type: "cue", id, object, state: "failed", reason: "timeout", ...moment, ...nothing });
      }
    }
  }

  #receive(message) {
    const { type } = message;
    if (type === "foveation") {
      this.#hint = message;
      this.#hintUntil = now() + HINT_LASTS_S;
    } else if (type === "cue") {
      this.#takeCue(message);
    } else if (type === "trigger") {
      this.#settle(message.id, message);
    } else if (type === "status") {
      for (const id of message.missing_meshes ?? []) this.#outbox.repeatMesh(id);
    } else if (type === "connected") {
      this.#owesAll = message.backlog;
      if (!message.resumed && !message.backlog) this.#outbox.repeatAll();
    } else if (type === "disconnected") {
      this.#restatedAt = -Infinity;
    } else if ((type === "refused" || type === "problem") && !this.#listeners.get(type)?.size) {
      this.#warn(message.reason ?? message.message);
    }
    for (const listener of this.#listeners.get(type) ?? []) {
      try {
        listener(message);
      } catch (error) {
        console.error(error); // one listener's fault must not reach the others, or the frame
      }
    }
  }

  #takeCue(cue) {
    const request = this.#requests.get(cue.id);
    if (!request) return;
    if (cue.state === "on") {
      this.#cues.set(cue.id, { cue, until: now() + cue.ttl_s });
    } else if (cue.state !== "cancelled" || cue.app_time > request.time + 0.001) {
      this.#settle(cue.id, cue); // and not the end of an earlier guide with this id
    }
  }

  #warn(text) {
    if (this.#warned.size > 100) this.#warned.clear();
    if (!this.#warned.has(text)) console.warn(`gazecue: ${text}`);
    this.#warned.add(text);
  }
}

/** The engine takes a length other than 1 for no data, which some trackers write as (-1, -1, -1). */
function withUnitDirections(gaze) {
  if (!gaze) return undefined;
  if (gaze.left || gaze.right) gaze = { ...gaze, left: withUnitDirections(gaze.left), right: withUnitDirections(gaze.right) };
  const { direction } = gaze;
  if (!Array.isArray(direction)) return gaze;
  const length = Math.sqrt(direction[0] ** 2 + direction[1] ** 2 + direction[2] ** 2);
  if (!(length > 0 && Math.abs(length - 1) > 1e-3) || direction.every((each) => each === -1)) return gaze;
  return { ...gaze, direction: direction.map((each) => each / length) };
}
