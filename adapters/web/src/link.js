// The connection to the engine: says hello, keeps frames until they are acknowledged, and returns.

import { isJson } from "./mesh-bytes.js";

const KEEP_S = 30;
const LONGEST_KEPT_S = 40; // where no frame restates the scene, as after a stall
const KEEP_BYTES = 64 * 2 ** 20;
const JSON_MESH_BYTES = 32 * 2 ** 20; // in a frame, which may have 64 MB
const TICK_MS = 250;
// Waits are counted in ticks, so that a stall of the page is not taken for the engine's silence.
const SILENT_TICKS = 12;
const OPENING_TICKS = 20;
const RETRY_TICKS = 3;
const FINISHED = 1000;
const GIVEN_UP = 4000;
const encoder = new TextEncoder();
const CLOSING = encoder.encode("]}");
const COMMA = ",".charCodeAt(0);
const MOST_SPARES = 128;

const lengthOf = (lists) => lists.reduce((sum, bytes) => sum + bytes.length, 0);

/** Lists of JSON as one, with commas between them. */
function joined(lists) {
  const bytes = new Uint8Array(lengthOf(lists) + lists.length - 1).fill(COMMA);
  lists.reduce((start, list) => (bytes.set(list, start), start + list.length + 1), 0);
  return bytes;
}

/** Fill the empty list that ends a frame's text, in the spare buffer if it suits: a new one costs more. */
function withScene(text, scene, spare) {
  const most = 3 * text.length + scene.length;
  const suits = spare?.byteLength >= most && spare.byteLength < 4 * most;
  const bytes = new Uint8Array(suits ? spare : Math.ceil(1.1 * most));
  const written = encoder.encodeInto(text, bytes).written - CLOSING.length;
  bytes.set(scene, written);
  bytes.set(CLOSING, written + scene.length);
  return bytes.subarray(0, written + scene.length + CLOSING.length);
}

export class Link {
  connected = false;
  /** At the welcome, the kept frames began with the first, so they held every mesh. */
  keptAll = false;
  #url;
  #hello;
  #onMessage;
  #socket = null;
  #timer;
  #ticks = 0;
  #key;
  #heard = 0;
  #seq = 0;
  #kept = []; // of {seq, time, meshes, whole, bytes}, the oldest first
  #keptBytes = 0;
  #restating = []; // those of them that restate the scene
  #spares = []; // the buffers of forgotten frames

  /** `hello` gives that message's fields. `onMessage` also gets `connected` and `disconnected`. */
  constructor(url, hello, onMessage) {
    this.#url = url;
    this.#hello = hello;
    this.#onMessage = onMessage;
    this.#open();
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
  }

  get #firstSeq() {
    return this.#kept[0]?.seq ?? this.#seq + 1;
  }

  get isClosed() {
    return this.#timer === undefined;
  }

  /** Send a frame: its fields, its scene's bytes, and the meshes that go before it. */
  send(fields, scene, meshes) {
    if (!meshes.some(isJson)) return this.#sendFrame(fields, scene, meshes, 0);
    // Those in JSON go in its scene, or in frames before it if they are too much for one.
    let [texts, bytes] = [[], 0];
    for (const text of meshes.filter(isJson)) {
      if (bytes && bytes + text.length > JSON_MESH_BYTES) {
        this.#sendFrame({ time: fields.time }, joined(texts), [], bytes);
        [texts, bytes] = [[], 0];
      }
      texts.push(text);
      bytes += text.length;
    }
    this.#sendFrame(fields, joined(scene ? [...texts, scene] : texts), meshes.filter((mesh) => !isJson(mesh)), bytes);
  }

  /** Drop the kept frames, which no longer fit what the hello declares. */
  forgetKept() {
    this.#forget(() => true);
  }

  /** Say hello again, because what it declares has changed. */
  redeclare() {
    if (this.#socket?.readyState !== WebSocket.OPEN) return; // its hello is yet to come
    this.#drop(GIVEN_UP);
    this.#open();
  }

  close() {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#drop(FINISHED);
  }

  #sendFrame({ time, head, gaze, restates }, scene, meshes, jsonMeshBytes) {
    const seq = ++this.#seq;
    const text = JSON.stringify({ type: "frame", seq, time, head, gaze, restates, scene: scene ? [] : undefined });
    const whole = scene ? withScene(text, scene, this.#spares.pop()) : text;
    // The first holds the whole scene's meshes, which must not cost it its trial.
    const frame = { seq, time, meshes, whole, bytes: whole.length + (seq > 1 ? lengthOf(meshes) : -jsonMeshBytes) };
    this.#kept.push(frame);
    this.#keptBytes += frame.bytes;
    if (restates === "scene") this.#restating.push(frame);
    if (this.connected) this.#transmit(frame);
    this.#forgetOld(time);
  }

  #open() {
    const socket = (this.#socket = new WebSocket(this.#url));
    this.#ticks = 0;
    socket.onopen = () => {
      const resume = { key: this.#key, first_seq: this.#firstSeq, heard: this.#heard };
      socket.send(JSON.stringify({ type: "hello", ...this.#hello(), keep_s: KEEP_S, ...resume }));
    };
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    socket.onclose = socket.onerror = () => this.#drop(GIVEN_UP);
  }

  #drop(code) {
    const socket = this.#socket;
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = socket.onerror = null;
    socket.close(code);
    this.#socket = null;
    this.#ticks = 0;
    if (this.connected) {
      this.connected = false;
      this.#onMessage({ type: "disconnected" });
    }
  }

  #tick() {
    this.#ticks++;
    if (!this.#socket) {
      if (this.#ticks >= RETRY_TICKS) this.#open();
    } else if (this.#ticks > (this.connected ? SILENT_TICKS : OPENING_TICKS)) {
      this.#drop(GIVEN_UP);
    }
  }

  #receive(message) {
    this.#ticks = 0;
    if (message.type === "ack") {
      this.#forget((oldest) => oldest.seq <= message.received);
    } else if (message.type === "welcome") {
      this.#welcome(message);
    } else {
      if (message.type === "refused" && !message.retry) this.close();
      this.#heard = message.serial ?? this.#heard;
      this.#onMessage(message);
    }
  }

  #welcome({ key, resumed, received, backlog = false }) {
    this.#key = key;
    this.keptAll = this.#firstSeq === 1;
    if (!backlog) this.#forget((oldest) => !resumed || oldest.seq <= received);
    if (!resumed) this.#heard = 0;
    if (!resumed && !backlog) this.#seq = 0;
    for (const frame of this.#kept) this.#transmit(frame);
    this.connected = true;
    this.#onMessage({ type: "connected", resumed, backlog });
  }

  #transmit(frame) {
    for (const mesh of frame.meshes) this.#socket.send(mesh);
    this.#socket.send(frame.whole);
  }

  /** Stop at a restating frame, as the engine cannot trust the scene of a trial that began before one. */
  #forgetOld(time) {
    const isFull = this.#keptBytes > KEEP_BYTES;
    this.#forget((oldest) => oldest.time < time - LONGEST_KEPT_S || this.#keptBytes > KEEP_BYTES);
    const first = this.#restating.findLast((frame, i) => frame.time < time - KEEP_S || (isFull && i === 0));
    if (first) this.#forget((oldest) => oldest !== first);
  }

  #forget(isDone) {
    while (this.#kept.length && isDone(this.#kept[0])) {
      if (this.#kept[0] === this.#restating[0]) this.#restating.shift();
      const { bytes, whole: { buffer } } = this.#kept.shift();
      this.#keptBytes -= bytes;
      if (buffer && this.#spares.length < MOST_SPARES) this.#spares.push(buffer);
    }
  }
}
