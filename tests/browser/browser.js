// Chromium, and the checks that every page must pass.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { PATIENCE_MS, defer } from './sandbox.js';

export const WIDE = { width: 1280, height: 900 };
export const NARROW = { width: 400, height: 800 };

export function launchChromium(options = {}) {
  const executablePath = process.env.PATH.split(path.delimiter)
    .flatMap((dir) => ['chromium', 'chromium-browser'].map((name) => path.join(dir, name)))
    .find((file) => fs.existsSync(file));
  assert.ok(executablePath, 'the browser tests need chromium on PATH');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'], ...options });
}

/**
 * Opens a page for the length of test `t`, which then fails on any console error (but those that
 * match `expectedError`), dialog, or request to another origin. `page.requests` lists the URLs.
 */
export async function openPage(t, browser, url, { expectedError, ...options } = {}) {
  const context = await browser.newContext({ viewport: WIDE, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  page.requests = [];
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('dialog', (dialog) => {
    faults.push(`a dialog: ${dialog.message()}`);
    dialog.dismiss();
  });
  page.on('console', (message) => {
    const serious = ['error', 'warning'].includes(message.type());
    if (serious && !expectedError?.test(message.text())) faults.push(message.text());
  });
  page.on('request', (request) => {
    page.requests.push(request.url());
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(request.url());
  });
  defer(t, async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export function openReport(t, browser, box, id) {
  const file = `${box.dir}/report.html`;
  fs.writeFileSync(file, box.typewatch('report', id, '--format', 'html'));
  return openPage(t, browser, pathToFileURL(file).href, { offline: true });
}

export function seeHeadline(page, name) {
  return page.getByRole('heading', { level: 1, name, exact: true }).waitFor();
}

export function region(page, name) {
  return page.getByRole('region', { name, exact: true });
}

/** The text of the cells of each visible row in a card's table. */
export function rowsOf(card) {
  return card.locator('tbody tr:not(.detail)').evaluateAll((rows) =>
    rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim())));
}

export async function openTab(page, name) {
  const tab = page.getByRole('navigation', { name: 'Views of this job' })
    .getByRole('link', { name });
  await tab.click();
  await tab.and(page.locator('[aria-current]')).waitFor();
  await page.getByText('Loading…').waitFor({ state: 'detached' });
}

export function kindLinks(page) {
  return page.getByRole('navigation', { name: 'Kinds of handle' }).getByRole('link');
}

export async function openKind(page, name) {
  const link = kindLinks(page).filter({ hasText: name });
  await link.click();
  await link.and(page.locator('[aria-current]')).waitFor();
}

/** No serious or critical violation by axe-core, and nothing cut off at the side. */
export async function assertAccessible(page, what) {
  if (await page.evaluate(() => !('axe' in window))) await page.evaluate(axe.source);
  const faults = await page.evaluate(async () => {
    const { violations } = await window.axe.run({ resultTypes: ['violations'], preload: false });
    return violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
  });
  assert.deepEqual(faults, [], what);
  const excess = await page.evaluate(() =>
    document.documentElement.scrollWidth - document.documentElement.clientWidth);
  assert.equal(excess, 0, `${what} scrolls sideways`);
}
