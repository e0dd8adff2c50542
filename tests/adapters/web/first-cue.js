// Runs the manual's first example, with the mouse and then in an emulated headset: first-cue.js PORT

import { readFileSync } from "node:fs";
import { emulateHeadset, withPage } from "./browser.js";

const manual = readFileSync(new URL("../../../docs/apps/web.md", import.meta.url), "utf8");
const [, example] = manual.match(/```js\r?\n(.*?)```/s);

await withPage([300, 150], async (page, origin) => {
  await emulateHeadset(page);
  await page.goto(`${origin}/empty`);
  await page.mouse.move(100, 75);
  const printed = page.waitForEvent("console", (line) => /^(done|failed)$/.test(line.text()));
  const content = example
    .replace("renderer });", `renderer, url: "ws://127.0.0.1:${process.argv[2]}" });`)
    .replace("console.log", "Object.assign(window, { THREE, gaze, door, renderer, camera, scene });\nconsole.log");
  await page.addScriptTag({ type: "module", content });
  await page.waitForFunction(() => window.gaze?.connected);
  await page.mouse.move(101, 75);
  await page.waitForFunction(() => door.children.length);
  await page.mouse.move(202, 75);
  const withMouse = (await printed).text();

  // The head is turned and carried, so that gaze finds the door only if all three are put together.
  const inHeadset = (features) =>
    page.evaluate(async (features) => {
      const until = async (holds) => {
        while (!holds()) await new Promise((next) => setTimeout(next, 20));
      };
      const yaw = (radians) => [0, Math.sin(radians / 2), 0, Math.cos(radians / 2)];
      const rig = new THREE.Group();
      rig.position.set(-3, -1.6, 0);
      rig.rotation.y = -0.1;
      scene.add(rig.add(camera));
      device.quaternion.set(...yaw(-0.2));
      device.gaze.quaternion.set(...yaw(0));
      renderer.xr.enabled = true;
      const began = new Promise((resolve) => gaze.on("subject_start", resolve));
      const session = await navigator.xr.requestSession("immersive-vr", { requiredFeatures: ["local-floor", ...features] });
      await renderer.xr.setSession(session);
      const { gaze_source } = await began;
      const guide = gaze.guide(door, { timeout_s: 60, overt_after_s: 0 });
      await until(() => door.children.length);
      if (features.length) device.gaze.quaternion.set(...yaw(0.3 - Math.PI / 4));
      else device.quaternion.set(...yaw(0.1 - Math.PI / 4));
      const { state, reached } = await guide;
      await session.end();
      await new Promise((resolve) => gaze.on("subject_start", resolve));
      return { gaze_source, state, reached };
    }, features);
  const [withEyes, withHead] = [await inHeadset(["gaze-tracking"]), await inHeadset([])];
  await page.evaluate(() => gaze.close());
  return { lines: example.trim().split("\n").length, withMouse, withEyes, withHead };
});
