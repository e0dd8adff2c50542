// The median cost of a frame to a three.js page in Chromium: client_frame.mjs CHROMIUM FOLDER ADDRESS
//
// Nothing drives the browser, since a debugger is sent a copy of every WebSocket message.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { answer } from "../examples/story/server.js";
import { EMPTY, FLAGS, ISOLATED } from "../tests/adapters/web/browser.js";

async function measure(url) {
  const THREE = await import("three");
  const { Gazecue } = await import("gazecue/three");
  const [scene, camera, shape] = [new THREE.Scene(), new THREE.PerspectiveCamera(), new THREE.IcosahedronGeometry(0.1, 2)];
  const gaze = new Gazecue({ scene, camera, renderer: new THREE.WebGLRenderer(), screenGaze: "head", url });
  await new Promise((resolve) => gaze.on("connected", resolve));
  const lines = [];
  for (const count of [1, 10, 100]) {
    for (let i = scene.children.length; i < count; i++) scene.add(Object.assign(new THREE.Mesh(shape), { name: `prop-${i}` }));
    const costs = [];
    for (let frame = 0; frame < 900; frame++) {
      await new Promise((next) => setTimeout(next, 10));
      scene.children.forEach((prop, i) => {
        prop.position.set(3 * Math.sin(i + frame / 90), Math.cos(2 * i + frame / 70), -5 + Math.sin(frame / 50));
        prop.rotation.set(i + frame / 40, frame / 60, 0);
      });
      const began = performance.now();
      gaze.update();
      costs.push(performance.now() - began);
    }
    const compiled = costs.slice(300).sort((a, b) => a - b);
    lines.push(`${Math.round(1000 * compiled[300])} us`);
  }
  gaze.close();
  return lines.join("\n");
}

const [chromium, profile, address] = process.argv.slice(2);
const page = `${EMPTY}<script type="module">
  fetch("/result", { method: "POST", body: await (${measure})(${JSON.stringify(address)}).catch(String) });</script>`;
const server = createServer(async (request, response) => {
  if (request.url === "/page") return response.writeHead(200, ISOLATED).end(page);
  if (request.url !== "/result") return answer(request, response);
  console.log(await text(request));
  browser.kill();
});
await once(server.listen(0, "127.0.0.1"), "listening");
const flags = [...FLAGS, "--headless", `--user-data-dir=${profile}`, ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])];
const browser = spawn(chromium, [...flags, `http://127.0.0.1:${server.address().port}/page`], { stdio: "ignore", timeout: 120_000 });
await once(browser, "exit");
process.exit();
