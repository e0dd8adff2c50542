// The connection to the engine: says hello, keeps frames until they are acknowledged, and returns.

const KEEP_S = 30;
const KEEP_BYTES = 64 * 2 ** 20;
const TICK_MS = 250;
// Waits are counted in ticks, so that a stall of the page is not taken for the engine's silence.
const SILENT_TICKS = 12;
const OPENING_TICKS = 20;
const RETRY_TICKS = 3;
const FINISHED = 1000;
const GIVEN_UP = 4000;
const encoder = new TextEncoder();
const CLOSING = encoder.encode("]}");
const MOST_SPARES = 128;

/** A frame's bytes, in the spare buffer if they suit it: a new one costs more than filling it. */
function withScene(opening, scene, spare) {
  const most = 3 * opening.length + scene.length + CLOSING.length;
  const suits = spare?.byteLength >= most && spare.byteLength < 4 * most;
  const bytes = new Uint8Array(suits ? spare : Math.ceil(1.1 * most));
  const { written } = encoder.encodeInto(opening, bytes);
  bytes.set(scene, written);
  bytes.set(CLOSING, written + scene.length);
  return bytes.subarray(0, written + scene.length + CLOSING.length);
}

export class Link {
  connected = false;
  #url;
  #hello;
  #onMessage;
  #socket = null;
  #timer;
  #ticks = 0;
  #key;
  #heard = 0;
  #seq = 0;
  #kept = []; // of {seq, time, parts, bytes}, the oldest first
  #keptBytes = 0;
  #spares = []; // the buffers of forgotten frames

  /** `hello` gives that message's fields. `onMessage` also gets `connected` and `disconnected`. */
  constructor(url, hello, onMessage) {
    this.#url = url;
    this.#hello = hello;
    this.#onMessage = onMessage;
    this.#open();
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
  }

  /** Whether an engine has this app's earlier frames, and so may come to want the next. */
  get wantsFrames() {
    return this.#key !== undefined && this.#timer !== undefined;
  }

  /** Send a frame: the JSON of its fields after `time`, its scene's bytes, and the meshes before it. */
  send(time, fields, scene, meshes) {
    const seq = ++this.#seq;
    const opening = `{"type":"frame","seq":${seq},"time":${time}${fields}`;
    const whole = scene ? withScene(`${opening},"scene":[`, scene, this.#spares.pop()) : `${opening}}`;
    const frame = { seq, time, parts: [...meshes, whole], bytes: whole.length };
    for (const mesh of meshes) frame.bytes += mesh.byteLength;
    this.#kept.push(frame);
    this.#keptBytes += frame.bytes;
    if (this.connected) this.#transmit(frame);
    this.#forget((oldest) => oldest.time < time - KEEP_S || this.#keptBytes > KEEP_BYTES);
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

  #open() {
    const socket = (this.#socket = new WebSocket(this.#url));
    this.#ticks = 0;
    socket.onopen = () => {
      const firstSeq = this.#kept[0]?.seq ?? this.#seq + 1;
      const resume = this.#key && { key: this.#key, first_seq: firstSeq, heard: this.#heard };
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
    if (!backlog) this.#forget((oldest) => !resumed || oldest.seq <= received);
    if (!resumed) this.#heard = 0;
    if (!resumed && !backlog) this.#seq = 0;
    for (const frame of this.#kept) this.#transmit(frame);
    this.connected = true;
    this.#onMessage({ type: "connected", resumed, backlog });
  }

  #transmit(frame) {
    for (const part of frame.parts) this.#socket.send(part);
  }

  #forget(isDone) {
    while (this.#kept.length && isDone(this.#kept[0])) {
      const { bytes, parts } = this.#kept.shift();
      const { buffer } = parts.at(-1);
      this.#keptBytes -= bytes;
      if (buffer && this.#spares.length < MOST_SPARES) this.#spares.push(buffer);
    }
  }
}
