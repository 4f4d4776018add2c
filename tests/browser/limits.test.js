// What a leak costs, and how long the job has left.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, describe, test } from 'node:test';
import {
  NARROW, WIDE, assertAccessible, kindLinks, launchChromium, openPage, openReport, openTab,
  region, rowsOf, seeHeadline,
} from './browser.js';
import { runHandles, servedSandbox, waitFor } from './sandbox.js';

const browser = await launchChromium();

const textOf = (page, selector) => page.locator(selector).first().textContent();
const cardNames = (page) => page.locator('.card h2').allTextContents();

/** The boxes of parts of the forecast, from one and the same drawing. */
function forecastBoxes(page, ...selectors) {
  return page.locator('.forecast').evaluate((chart, all) => all.flatMap((selector) =>
    [...chart.querySelectorAll(selector)].map((part) => part.getBoundingClientRect().toJSON())),
  selectors);
}

async function assertForecastReadable(page, what) {
  for (const viewport of [NARROW, WIDE]) {
    await page.setViewportSize(viewport);
    const [plot, past, ahead, limit, meeting] = await forecastBoxes(page,
      '.plot', '.line:not(.projection)', '.projection', '.limit-line', '.hollow');
    assert.ok(Math.min(past.width, ahead.width) > plot.width / 4, `${what} has room for both`);
    assert.ok(Math.abs(meeting.y + meeting.height / 2 - limit.y) < 3, `${what} meets the limit`);
    const labels = await forecastBoxes(page,
      '.time-tick, .meeting, .limit-line *, .time-limit > *');
    const clashes = labels.filter((a) => labels.some((b) => a !== b
      && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom));
    assert.deepEqual(clashes, [], `${what} at ${viewport.width} px`);
  }
}

/** The report of a job whose limit on communicators, or on `resource`, is in another state. */
function openVariant(t, box, job, changes, { seconds = 130, allowed, hosts = job.hosts } = {}) {
  const later = (span) => new Date(Date.parse(job.updated) + span * 1000).toISOString()
    .replace('.000', '');
  const row = { ...job.limits.find((limit) => limit.resource === 'communicators'), ...changes };
  row.series = [{ time: later(-seconds), used: 0 }];
  fs.writeFileSync(`${box.dir}/variant.json`, JSON.stringify({ ...job, limits: [row], hosts,
    started: later(-seconds), time_limit: allowed ? later(allowed) : null }));
  return openReport(t, browser, box, './variant.json');
}

describe('limits and sizes', { concurrency: 2 }, () => {
  after(() => browser.close());

  test('a job that runs out shows one rank\'s use, its limit, and when they meet', async (t) => {
    const box = await servedSandbox(t);
    const child = runHandles(box, 'doomed', 2, 'leak:communicator:20 keep:communicator:99:1');
    await box.waitForJob('doomed', (job) => job.condition === 'running-out');
    const job = JSON.parse(box.typewatch('report', 'doomed', '--format', 'json'));
    runHandles(box, 'calm', 1, 'keep:communicator:3');
    await box.waitForJob('calm', ({ handles }) => handles.communicator?.counts.live === 3);

    const page = await openPage(t, browser, box.url);
    await seeHeadline(page, /^handles will run out of communicators in about [\d.]+ (s|min): /);
    assert.equal(await page.title(), 'Running out: handles · typewatch');
    assert.match(await textOf(page, '.job-line'), /^Critical: about [\d.]+ (s|min) left/);
    assert.deepEqual(await cardNames(page), ['Limits', 'Over time', 'Sites']);
    assert.match(await textOf(page, '.limit'),
      /^[\d,]+ of 2,046 communicators in use on rank 1 .*Critical.*That leaves about/);
    const [onRank, inAll] = (await page.locator('.figure b').allTextContents())
      .map((text) => parseInt(text.replace(',', '')));
    assert.ok(onRank < 0.8 * inAll, `${onRank} on a rank and ${inAll} in all`);
    assert.match(await textOf(page, '.forecast .plot'), /Limit: 2,046.*Runs out around .*\d:\d\d/);
    assert.match(await textOf(page, '#forecast-words'),
      /on rank 1 .* went from \d+ to [\d,]+ in .* limit is 2,046\. The projection meets it in/);
    await page.getByRole('slider', { name: 'against the limit' }).press('Home');
    await page.locator('.forecast [aria-valuenow="0"] .read-out').waitFor();

    await openTab(page, 'Alerts');
    await region(page, 'Alerts').getByText('Critical', { exact: true }).waitFor();
    assert.match(await textOf(page, 'article'), /Time leftabout/);
    await page.getByRole('link', { name: 'Jobs', exact: true }).click();
    await region(page, 'Running').getByText('doomed').waitFor();
    assert.match((await rowsOf(region(page, 'Running'))).map((row) => row[1]).join('|'),
      /^Running out about [\d.]+ (s|min) left\|Steady$/);
    await page.setViewportSize({ width: 1000, height: 800 });
    assert.ok((await page.locator('td.grow').first().boundingBox()).width > 100, 'room for names');
    await page.goto(`${box.url}#job=calm`);
    await page.getByText('3 of 2,046 communicators').waitFor();
    assert.equal(await page.locator('.forecast, .critical, .bad, .warn').count(), 0);

    await page.goto(`${box.url}#job=doomed`);
    await page.locator('.projection').waitFor();
    await box.stopJobs(child);
    await page.locator('.projection').waitFor({ state: 'detached' });
    await page.getByText('Limit: 2,046').waitFor();
    assert.doesNotMatch(await textOf(page, 'main'), /Critical|left|run out/);

    // The job would not outlive slow checks, and the other states would take days to reach.
    let report = await openVariant(t, box, job, {}, { seconds: 12 });
    await assertForecastReadable(report, 'a critical job');
    await assertAccessible(report, 'a critical job');
    await report.getByRole('button', { name: 'Switch to the dark theme' }).click();
    await report.setViewportSize(NARROW);
    await assertAccessible(report, 'a critical job, dark and narrow');

    report = await openVariant(t, box, job,
      { used: 20, level: 'warning', seconds_left: 3 * 86400, after_time_limit: true },
      { allowed: 86400 });
    await report.getByText('Warning: the time limit comes first').waitFor();
    assert.match(await textOf(report, '.limit'), /about 3 days, but the time .* in about 24 h/);
    await assertForecastReadable(report, 'three days after two minutes');
    const [ahead, mark] = await forecastBoxes(report, '.future', '.time-limit');
    assert.equal(Math.round(30 * (mark.x - ahead.x) / ahead.width), 10);

    report = await openVariant(t, box, job, { resource: 'memory', limit: 2 ** 36, used: 2 ** 35,
      source: 'cgroup', rank: null, level: 'ok', explained: false, growth_per_minute: 2 ** 30,
      seconds_left: 1920, handle: null, site_id: null }, { seconds: 3 * 86400, allowed: 9000 });
    assert.match(await textOf(report, '.limit'),
      /^32 GiB of 64 GiB of memory .* about 1 GiB a minute.* 32 min\. Leaking handles do not/);
    assert.equal(await report.locator('.time-limit, .critical').count(), 0);
    await assertForecastReadable(report, 'half an hour after three days');

    const updated = `${new Date(Date.parse(job.updated) - 50e3).toISOString().slice(0, 19)}Z`;
    report = await openVariant(t, box, job, { host: 'n2', seconds_left: 20 },
      { hosts: [...job.hosts, { ...job.hosts[0], host: 'n2', updated }] });
    assert.deepEqual(await report.locator('.forecast .time-tick').allTextContents(),
      ['2 min ago', '50 s ago', 'about 70 s later']);
    await assertForecastReadable(report, 'the checkpoint of another node');

    report = await openVariant(t, box, job, { limit: null, level: 'warning', seconds_left: null });
    assert.match(await textOf(report, '.limit'), /^\d+ communicators .* The limit is not known/);
    assert.equal(await report.locator('.forecast, .limit .meter').count(), 0);
  });

  test('sites, ranks and kinds are ordered by what they hold', async (t) => {
    const box = await servedSandbox(t);
    box.run('heavy', ['-n', 2, box.build('weights.c')]);
    const job = await box.waitForJob('heavy', ({ counts, site_count }) =>
      counts.live === 2 * 128 * 20 + 500 + 13 && site_count === 131);
    assert.ok(job.sites.length < job.site_count, 'the large sites are past the first 100');

    const page = await openPage(t, browser, box.url);
    const sites = region(page, 'Sites');
    await sites.getByText('keep_huge').waitFor();
    const firstRows = async (card) => (await rowsOf(card)).slice(0, 3);
    const [dozen, huge, small] = await firstRows(sites);
    assert.match(dozen.join('|'), /keep_dozen.*\|12\|.*\|about [\d.]+ MiB\|/);
    assert.match(huge.join('|'), /keep_huge.*\|1\|.*\|about [\d.]+ MiB\|/);
    assert.match(small.join('|'), /\|500\|.*\|about [\d.]+ KiB\|/);
    assert.match((await kindLinks(page).allTextContents()).join('|'),
      /^Datatypes .* live about [\d.]+ MiB.*\|Groups .*100,000 live/);

    const leader = async () => (await firstRows(sites))[0][2];
    for (const [button, live] of [['Live', '500'], ['Size', '12'], ['Size', '40'],
      ['Worst first', '12']]) {
      await sites.getByRole('button', { name: button, exact: true }).click();
      await waitFor(async () => await leader() === live, `${live} live to lead by ${button}`);
    }
    await page.setViewportSize(NARROW);
    await assertAccessible(page, 'sites with sizes');

    await openTab(page, 'Ranks');
    const ranks = region(page, 'Rank by rank');
    assert.deepEqual((await firstRows(ranks)).map((row) => row[0]), ['1', '0']);
    await ranks.getByRole('button', { name: 'Live' }).click();
    assert.deepEqual((await firstRows(ranks)).map((row) => row[0]), ['0', '1']);
    await region(page, 'Ranks').getByRole('button', { name: 'Size' }).click();
    await page.getByRole('button', { name: /^Rank 1, about [\d.]+ MiB, stands out$/ }).waitFor();
    await assertAccessible(page, 'ranks with sizes');
  });
});
