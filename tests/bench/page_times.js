// page_times.js URL: prints as JSON, in milliseconds, how long the dashboard of a leaking job takes
// to paint some of its views, and the waits between its updates.
import { launchChromium } from '../browser/browser.js';

const LOADS = 5;
const UPDATES = 10;
const VIEWS = {
  verdict: ['', 'h1 a'],
  'heat map': ['#view=ranks', '.heat-map .odd'],
  'flame graph': ['#view=flame', '.flame .growing'],
};

/** Runs in the page: notes the time after each frame that gives `selector` a new text. */
function noteChanges(selector) {
  let shown;
  window.changes = [];
  new MutationObserver(() => {
    const text = document.querySelector(selector)?.textContent;
    if (text === shown) return;
    shown = text;
    requestAnimationFrame(() => setTimeout(() => window.changes.push(performance.now())));
  }).observe(document, { subtree: true, childList: true, characterData: true });
}

async function changeTimes(browser, url, selector, count) {
  const page = await browser.newPage();
  await page.addInitScript(noteChanges, selector);
  await page.goto(url);
  await page.waitForFunction((least) => window.changes.length >= least, count, { polling: 250 });
  const times = await page.evaluate(() => window.changes);
  await page.close();
  return times;
}

const address = process.argv[2];
const chromium = await launchChromium();
const figures = {};
for (const [name, [route, selector]] of Object.entries(VIEWS)) {
  figures[name] = [];
  for (let load = 0; load < LOADS; load++) {
    figures[name].push((await changeTimes(chromium, address + route, selector, 1))[0]);
  }
}
const updates = await changeTimes(chromium, address, '.charts .figure b', UPDATES + 1);
figures.update = updates.slice(1).map((time, i) => time - updates[i]);
await chromium.close();
console.log(JSON.stringify(figures));
