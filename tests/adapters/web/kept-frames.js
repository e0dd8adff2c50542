// Plays an app that has no link, and prints what it then sends to an engine that wants its backlog:
// kept-frames.js SCENE

import { Client } from "../../../adapters/web/src/client.js";

const sent = { frames: [], bytes: 0 };
let [socket, last] = [];
globalThis.WebSocket = class {
  constructor() {
    socket = this;
  }
  send(data) {
    sent.bytes += data.length;
    if (data[0] !== "M".charCodeAt(0)) sent.frames.push(Buffer.from(data).toString());
  }
  close() {}
};
const client = new Client();

/** Ten frames a second, with a trial in each second and a cup that moves during it. */
function play(from, until, each) {
  for (let frame = 10 * from; frame <= 10 * until; frame++) {
    if (frame % 10 === 0) client.startTrial(frame / 10);
    if (frame % 10 === 5) client.object("cup", { position: [frame, 0, -2], radius: 0.1 });
    each?.(frame);
    client.frame({ time: (last = frame / 10) });
  }
}

const SCENES = {
  long() {
    const holes = { uvs: [0, 0, 1, 0, 0, 1], mask: { width: 2, height: 1, drawn: [1, 0], repeats: false } };
    client.mesh("leaf", [0, 0, 0, 1, 0, 0, 0, 1, 0], [0, 1, 2], holes);
    play(0, 63);
  },
  heavy() {
    const vertices = new Float32Array(3 * 2 ** 19); // 6 MB
    play(0, 12, (frame) => frame % 10 === 0 && client.mesh("cloth", vertices, [0, 1, 2]));
  },
  stalled: () => (play(0, 9), play(100, 101)),
};

SCENES[process.argv[2]]();
socket.onmessage({ data: JSON.stringify({ type: "welcome", resumed: false, backlog: true }) });
client.frame({ time: last });
client.close();
console.log(JSON.stringify(sent));
