// Opens pages in headless Chromium, served as the story is. CHROMIUM names the program.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { chromium } from "playwright-core";
import { answer } from "../../../examples/story/server.js";

export const FLAGS = [
  ...["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic", "--no-first-run"],
  ...["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server"],
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];
const IMPORTS = { three: "/three/three.module.js", "gazecue/three": "/gazecue/three/index.js" };
// An isolated page has a finer clock.
export const ISOLATED = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" };
export const EMPTY = `<!doctype html><link rel="icon" href="data:,"><body style="margin:0">
  <script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>`;

/** Give `use` a page and its origin, then print what it returns, with what went wrong, as JSON. */
export async function withPage([width, height], use) {
  const server = createServer((request, response) =>
    request.url === "/empty" ? response.writeHead(200, ISOLATED).end(EMPTY) : answer(request, response),
  );
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const origin = `http://127.0.0.1:${server.address().port}`;
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: FLAGS });
  const [errors, elsewhere] = [[], []];
  try {
    const page = await browser.newPage({ viewport: { width, height } });
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => errors.push(String(error.stack)));
    page.on("console", (line) => /^gazecue|^THREE/.test(line.text()) && errors.push(line.text()));
    page.on("request", (request) => request.url().startsWith(origin) || elsewhere.push(request.url()));
    console.log(JSON.stringify({ ...(await use(page, origin)), errors, elsewhere }));
  } catch (error) {
    console.error(errors.join("\n"));
    throw error;
  } finally {
    await browser.close();
    server.close();
  }
}

/** Make `window.device` an emulated Quest Pro. */
export function emulateHeadset(page) {
  const emulator = readFileSync(new URL("node_modules/iwer/build/iwer.min.js", import.meta.url), "utf8");
  const install = "window.device = new IWER.XRDevice(IWER.metaQuestPro, {stereoEnabled: true}); device.installRuntime({forceInstall: true});";
  return page.addInitScript(`${emulator}\n${install}`);
}
