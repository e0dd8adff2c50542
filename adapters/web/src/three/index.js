// The three.js binding: a client that follows a scene, finds gaze, and shows the engine's cues.

import { Client } from "../client.js";
import { CueDisplay } from "./cue-display.js";
import { GazeInput } from "./gaze-input.js";
import { SceneTracker } from "./scene-tracker.js";

export const XR_FEATURES = ["gaze-tracking", "eye-tracking"];

// An eye tracker or a headset gives a sample only with a frame, but a mouse has one at any time.
const BETWEEN_FRAMES_MS = 25;
const ASLEEP_MS = 2000; // with no frame for this long, nothing is being seen

export class Gazecue extends Client {
  #input;
  #tracker;
  #display;
  #source;
  #timer;
  #updatedAt = -Infinity;

  constructor({ scene, camera, renderer, screenGaze = "mouse", competes, showCues = true, ...options }) {
    super({ ...options, axes: "openxr", gaze_source: screenGaze });
    this.#source = screenGaze;
    this.#input = new GazeInput(renderer, camera, screenGaze);
    this.#tracker = new SceneTracker(this, scene, camera, renderer, competes);
    this.#display = showCues ? new CueDisplay(scene, camera, this.#tracker) : null;
    this.#timer = setInterval(() => this.#sampleBetweenFrames(), BETWEEN_FRAMES_MS);
  }

  get gazeSource() {
    return this.#source;
  }

  get head() {
    return this.#input.head;
  }

  get direction() {
    return this.#input.direction;
  }

  update({ channels } = {}) {
    this.#updatedAt = performance.now();
    this.#display?.show(this.cues, this.#updatedAt / 1000);
    this.#tracker.update();
    const { source, head, gaze } = this.#input.read();
    this.#display?.placeArrow(this.#input.head);
    if (source !== this.#source) {
      this.#source = source;
      this.declare({ gaze_source: source });
    }
    this.frame({ head, gaze: gaze && { direction: gaze.direction, channels } });
  }

  idOf(object) {
    return typeof object === "string" ? object : this.#tracker.idOf(object);
  }

  objectOf(id) {
    return this.#tracker.nodeOf(id);
  }

  guide(object, fields) {
    return super.guide(this.idOf(object), this.#withIds(fields, "rivals"));
  }

  trigger(object, when, fields) {
    return super.trigger(this.idOf(object), when, this.#withIds(fields, "rivals"));
  }

  startTrial(trial, fields) {
    super.startTrial(trial, this.#withIds(fields, "objects"));
  }

  close() {
    clearInterval(this.#timer);
    this.#input.dispose();
    this.#display?.dispose();
    super.close();
  }

  #withIds(fields, key) {
    return fields?.[key] ? { ...fields, [key]: fields[key].map((each) => this.idOf(each)) } : fields;
  }

  #sampleBetweenFrames() {
    const sinceMs = performance.now() - this.#updatedAt;
    if (sinceMs < BETWEEN_FRAMES_MS || sinceMs > ASLEEP_MS || this.#input.isInXr) return;
    // The head as it was last drawn. Messages wait for a frame, which brings their objects.
    this.sample(this.#input.readOnScreen());
  }
}
