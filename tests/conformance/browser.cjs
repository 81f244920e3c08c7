// browser.cjs PROFILE-DIRECTORY URL STEP...: opens a page in headless Chromium and prints what the
// steps see. A step is "VERB ARGUMENT"; any script error, dialog or network request fails the run.
const { chromium } = require("playwright-core");

const FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
  "--disable-background-networking", "--disable-component-update"];

const box = (page, name) => page.locator("#boxes g", { hasText: name }).first().locator("rect");
const numbers = (text) => text.split(" ").map(Number);

// The page position of a bar of the first lane, before any zoom.
async function barPoint(page, bar) {
  const { left, width, lanes } = JSON.parse(await page.locator("#data").textContent());
  return [left + ((bar + 0.5) / lanes[0].bars.length) * width, lanes[0].top + 30];
}

const verbs = {
  text: async (page, selector) => (await page.locator(selector).allTextContents()).join("|"),
  count: (page, selector) => page.locator(selector).count(),
  width: async (page, name) => Math.round(await box(page, name).getAttribute("width")),
  click: (page, selector) => page.locator(selector).first().click(),
  zoom: (page, name) => box(page, name).click(),
  point: (page, name) => box(page, name).hover(),
  press: (page, key) => page.keyboard.press(key),
  type: (page, text) => page.keyboard.type(text),
  move: (page, point) => page.mouse.move(...numbers(point)),
  bar: async (page, bar) => page.mouse.move(...(await barPoint(page, Number(bar)))),
  drag: async (page, bars) => {
    const [from, to] = numbers(bars);
    await page.mouse.move(...(await barPoint(page, from)));
    await page.mouse.down();
    await page.mouse.move(...(await barPoint(page, to)));
    await page.mouse.up();
  },
  screenshot: async (page, path) => void (await page.screenshot({ path })),
  // Has speedscope save what it has imported, in its own format.
  speedscope: async (page, path) => {
    const download = page.waitForEvent("download");
    await page.getByText("Export").click();
    await (await download).saveAs(path);
  },
};

async function main(profile, url, ...steps) {
  const browser = await chromium.launchPersistentContext(profile, {
    executablePath: process.env.CHROMIUM,
    args: FLAGS,
    chromiumSandbox: process.getuid() !== 0,
    viewport: { width: 1200, height: 800 },
  });
  const page = await browser.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  await page.route(/^https?:/, (route) => faults.push(route.request().url()) && route.abort());
  try {
    await page.goto(url);
    for (const step of steps) {
      const [, verb, argument] = step.match(/^(\S+) (.*)$/);
      const seen = await verbs[verb](page, argument);
      if (seen !== undefined) console.log(seen);
    }
  } finally {
    await browser.close();
  }
  if (faults.length) throw new Error(faults.join("\n"));
}

main(...process.argv.slice(2));
