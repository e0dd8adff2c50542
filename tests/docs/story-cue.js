// Runs the page of docs/story.md, with the mouse as its text describes: story-cue.js PORT

import { readFileSync } from "node:fs";
import { withPage } from "../adapters/web/browser.js";

const manual = readFileSync(new URL("../../docs/story.md", import.meta.url), "utf8");
const [, example] = manual.match(/<script type="module">(.*?)<\/script>/s);

await withPage([800, 400], async (page, origin) => {
  await page.goto(`${origin}/empty`);
  const url = `ws://127.0.0.1:${process.argv[2]}`;
  const content = example.replace("renderer });", `renderer, url: "${url}" }); Object.assign(window, { gaze, door });`);
  await page.addScriptTag({ type: "module", content });
  await page.waitForFunction(() => window.gaze?.connected);
  await page.mouse.move(400, 200);
  await page.waitForFunction(() => door.children.length); // the glow
  const before = await page.evaluate(() => door.rotation.y);
  await page.mouse.move(540, 200);
  await page.waitForFunction(() => door.rotation.y);
  return { before, after: await page.evaluate(() => door.rotation.y) };
});
