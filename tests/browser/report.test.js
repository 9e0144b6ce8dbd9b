// Opens a report in headless Chromium. `VMAF` names the command, and `CHROMIUM` the browser if that
// is not `chromium` on the PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const MARKUP = `<img src=x onerror="console.error('ran')">&amp;<!--`;
const LADDER = "</script><script>console.error('ran')</script>";
/** The first encode has a blurred patch in these frames, of 75 at 25 a second. */
const DAMAGE = "between(n,40,54)";

const folder = mkdtempSync(join(tmpdir(), "vmaf-report-"));
const address = pathToFileURL(join(folder, "report.html")).href;
let browser;

before(async () => {
  const run = (program, ...words) => execFileSync(program, words.flat(), { cwd: folder });
  const ffmpeg = (...words) => run("ffmpeg", "-nostdin", "-v", "error", ...words);
  ffmpeg("-f", "lavfi", "-i", "testsrc2=320x180:25:3,noise=alls=12", "-pix_fmt", "yuv420p", "ref.y4m");
  const patch = `split[a][b];[b]crop=96:64:200:100,boxblur=8[p];[a][p]overlay=200:100:enable='${DAMAGE}'`;
  const ladders = [[`${MARKUP}.mp4`, "a2.mp4", "a3.mp4", "a4.mp4"], ["b1.mp4", "b2.mp4", "b3.mp4", "b4.mp4"]];
  const outputs = ladders.flatMap((files, ladder) =>
    files.flatMap((file, rung) => [
      ...["-vf", ladder + rung === 0 ? patch : "null", "-c:v", "libx264", "-crf", `${22 + 6 * rung}`],
      ...["-preset", ["ultrafast", "veryfast"][ladder], `file:${file}`],
    ]),
  );
  ffmpeg("-i", "ref.y4m", outputs);
  run(
    resolve(process.env.VMAF),
    ["-r", "ref.y4m", "--ladder", "fast", ...ladders[0], "--ladder", LADDER, ...ladders[1]],
    ["--feature", "psnr", "--report", "report.html", "--quiet"],
  );

  const onPath = process.env.PATH.split(delimiter).map((directory) => join(directory, "chromium"));
  browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath.find(existsSync),
    args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
      "--disable-component-update", "--disable-sync"],
  });
});

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

/** Runs `steps` on the report, which must log nothing and ask for nothing but itself. */
function scenario(name, device, steps) {
  test(name, async () => {
    const page = await browser.newPage({ offline: true, reducedMotion: "reduce", ...device });
    const faults = [];
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("request", (request) => request.url() === address || request.url().startsWith("data:") || faults.push(request.url()));
    await page.goto(address);
    await page.locator("#timeline").waitFor();
    await steps(page);
    assert.deepEqual(faults, []);
    await page.close();
  });
}

const DESKTOP = { viewport: { width: 1280, height: 900 } };
const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true, colorScheme: "dark" };

/** The page's coordinates of a point at these shares of an element's width and height. */
async function point(locator, across, down = 0.5) {
  await locator.scrollIntoViewIfNeeded();
  const box = await locator.boundingBox();
  return [box.x + across * box.width, box.y + down * box.height];
}

async function drag(page, locator, from, to) {
  await page.mouse.move(...(await point(locator, from)));
  await page.mouse.down();
  await page.mouse.move(...(await point(locator, to)), { steps: 3 });
  await page.mouse.up();
}

/** The seconds at which the timeline starts and ends. */
async function span(page) {
  const text = await page.locator("#timeline output").textContent();
  return [...text.matchAll(/00:(\d\d\.\d+)/g)].map(([, seconds]) => Number(seconds));
}

scenario("names stay text, beside the curves and the BD-rate", DESKTOP, async (page) => {
  assert.equal(await page.locator("tbody button").first().textContent(), `${MARKUP}.mp4`);
  assert.deepEqual(await page.locator("#curves .legend li").allTextContents(), ["fast", LADDER]);
  assert.equal(await page.locator("#curves circle:not(.halo)").count(), 8);
  assert.equal(await page.locator("#curves .hull").count(), 2);
  assert.match(await page.locator(".figure:visible").textContent(), /^-\d+\.\d%$/);
  await page.getByRole("button", { name: "psnr_y" }).click();
  assert.match(await page.locator("#curves svg").textContent(), /mean psnr_y/);
  assert.match(await page.locator(".metric:visible h2").textContent(), /psnr_y/);
});

scenario("the timeline zooms, pans and tells a frame's score", DESKTOP, async (page) => {
  const chart = page.locator("#timeline .chart");
  const drawing = () => chart.locator("canvas").evaluate((canvas) => canvas.toDataURL());
  const whole = await drawing();
  assert.deepEqual(await span(page), [0, 3]);

  await drag(page, chart, 0.5, 0.8);
  const [start, end] = await span(page);
  assert.ok(Math.abs(start - 1.45) < 0.1 && Math.abs(end - 2.4) < 0.1, `${start} to ${end}`);
  assert.notEqual(await drawing(), whole);

  // The tooltip agrees with the caption of the worst stretch.
  const [, frame, score] = (await page.locator("figcaption:visible").textContent()).match(/Frame (\d+) scores ([\d.]+)/);
  const { width } = await chart.boundingBox();
  await page.mouse.move(...(await point(chart, (46 + ((frame / 25 - start) / (end - start)) * (width - 50)) / width)));
  assert.match(await chart.locator(".tip small").textContent(), new RegExp(`frame ${frame}$`));
  const told = await chart.locator(".tip p", { hasText: MARKUP }).locator("b").textContent();
  assert.ok(Math.abs(told - score) < 0.011, `${told} for ${score}`);

  await drag(page, page.locator(".overview"), 0.6, 0.01);
  assert.equal((await span(page))[0], 0);
  await page.getByRole("button", { name: "All", exact: true }).click();
  assert.deepEqual(await span(page), [0, 3]);
  await page.getByRole("button", { name: "Show over time" }).click();
  assert.deepEqual(await span(page), [1, 2.8]);
});

scenario("the wipe moves between reference and encode, under a map", DESKTOP, async (page) => {
  assert.match(await page.locator("#stretches ol button").first().textContent(), /00:00:01.600 to 00:00:02.200/);
  const view = page.locator(".view:visible");
  const patch = async () => {
    await view.locator("img:visible").evaluateAll((images) => Promise.all(images.map((image) => image.decode())));
    const [x, y] = await point(view, 0.75, 0.7);
    return (await page.screenshot({ clip: { x, y, width: 40, height: 40 } })).toString("base64");
  };
  await view.scrollIntoViewIfNeeded();
  const encode = await patch();
  await drag(page, view, 0.5, 0.95);
  assert.equal(await view.getByRole("slider").getAttribute("aria-valuenow"), "95");
  assert.notEqual(await patch(), encode);
  await view.getByRole("slider").press("Home");
  assert.equal(await patch(), encode);

  await page.getByRole("button", { name: "VIF", exact: true }).click();
  assert.notEqual(await patch(), encode);
  const [inset, [x, y]] = [await view.locator(".inset").boundingBox(), await point(view, 248 / 320, 132 / 180)];
  assert.ok(inset.x < x && x < inset.x + inset.width && inset.y < y && y < inset.y + inset.height);
  await page.getByRole("button", { name: "Close-up" }).click();
  assert.equal(await view.locator(".inset").count(), 0);

  await page.locator("tbody:visible").getByText("b2.mp4").click();
  assert.match(await page.locator("#stretches ol [aria-pressed=true]").textContent(), /b2\.mp4/);
});

scenario("it fits a phone, and works by touch", PHONE, async (page) => {
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
  await page.getByRole("button", { name: "Zoom in" }).tap();
  assert.deepEqual(await span(page), [0.75, 2.25]);
  await page.touchscreen.tap(...(await point(page.locator("#timeline .chart"), 0.5)));
  assert.ok(await page.locator("#timeline .tip").isVisible());
  await page.touchscreen.tap(...(await point(page.locator(".view:visible"), 0.25)));
  assert.equal(await page.locator(".wipe:visible").getAttribute("aria-valuenow"), "25");
});
