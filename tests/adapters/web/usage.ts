// Compiled, not run: the types accept these uses, and reject those that are marked.

import * as THREE from "three";
import { Client } from "gazecue";
import { Gazecue } from "gazecue/three";

const client = new Client({ headset: "p01", channels: ["pupil_mm"] });
client.object("cup", { position: [0, 1, -2], radius: 0.1 });
client.mesh("leaf", [0, 0, 0, 1, 0, 0, 0, 1, 0], [0, 1, 2], { uvs: [0, 0, 1, 0, 0, 1], mask: { width: 2, height: 1, drawn: [1, 0] } });
// @ts-expect-error
client.mesh("leaf", [], [], { uvs: [] });
client.frame({ head: { position: [0, 0, 0], rotation: [0, 0, 0, 1] }, gaze: { direction: null } });
client.on("first_hit", ({ object, app_time }) => object.length + app_time);
// @ts-expect-error
client.on("first_hit", ({ highlight }) => highlight);
// @ts-expect-error
client.trigger("cup", "stare");

const door = new THREE.Mesh();
const gaze = new Gazecue({ scene: new THREE.Scene(), camera: new THREE.Camera(), renderer: new THREE.WebGLRenderer() });
const guide = gaze.guide(door, { rivals: [door, "cup"], actions: ["grow"] });
gaze.cancel(guide.id);
(await guide)?.highlight.toFixed();
// @ts-expect-error
gaze.guide(door, { timeout: 5 });
