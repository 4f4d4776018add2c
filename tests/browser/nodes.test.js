// One job on two nodes: two daemons under different host names that share a state directory.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  NARROW, assertAccessible, launchChromium, openKind, openPage, openReport, openTab, region,
  rowsOf, seeHeadline,
} from './browser.js';
import { SHIM, Sandbox, defer, waitFor } from './sandbox.js';

async function startNodes(t) {
  const browser = await launchChromium();
  const [n1, n2] = [new Sandbox(), new Sandbox()];
  for (const part of [browser, n2, n1]) defer(t, () => part.close());
  const config = `${n1.dir}/often.ini`;
  fs.writeFileSync(config, 'checkpoint_seconds = 1\n');
  const serve = (node) => node.serve('--config', config, '--alert', 'live > 15');
  for (const [name, node] of Object.entries({ n1, n2 })) {
    Object.assign(node.env, { TYPEWATCH_STATE_DIR: n1.state, ...node.hostName(name) });
    await serve(node);
  }
  return { browser, n1, n2, serve };
}

const ranksOn = (node, ...command) => ['-n', 2, '-env', 'LD_PRELOAD', SHIM,
  '-env', 'TYPEWATCH_JOB', 'wide', '-env', 'TYPEWATCH_SOCKET', node.env.TYPEWATCH_SOCKET,
  ...command];

test('a kind that one node alone uses has every node and rank', async (t) => {
  const { browser, n1, n2 } = await startNodes(t);
  const command = [n1.build('handles.c'), 600, 'keep:datatype:2', 'keep:communicator:40:3'];
  n1.spawn('mpiexec.mpich', [...ranksOn(n1, ...command), ':', ...ranksOn(n2, ...command)],
    { LD_PRELOAD: '' });
  await n1.waitForJob('wide', (job) => job.counts.live === 8 && job.handles.communicator);

  const page = await openPage(t, browser, `${n1.url}#view=ranks`);
  await page.getByText('Rank 3 stands out on n2, with 40 live against a median of 0').waitFor();
  assert.equal(await page.locator('.heat-map button').count(), 4);
  await openTab(page, 'Nodes');
  const live = async () => (await rowsOf(region(page, 'Nodes'))).map((row) => row[3]);
  assert.deepEqual(await live(), ['40', '0']);
  await openKind(page, 'Datatypes');
  assert.deepEqual(await live(), ['4', '4']);
});

test('a merged job shows each node, the age of its data, and the missing ranks', async (t) => {
  const { browser, n1, n2 } = await startNodes(t);
  const program = n1.build('puppet.c');
  const puppet = await n1.command(n1.spawn('mpiexec.mpich',
    [...ranksOn(n1, program), ':', ...ranksOn(n2, program), ':', '-n', 1, program],
    { LD_PRELOAD: '' }));
  await puppet.tell('leak 10');

  const page = await openPage(t, browser, n1.url);
  await seeHeadline(page, 'puppet has 40 live datatypes, no leak so far (incomplete)');
  await page.getByText('4 ranks on 2 nodes').waitFor();
  await page.getByText(/Merged from 2 nodes; the oldest data is \d+ s old/).waitFor();
  assert.match(await page.locator('.notice.warn').textContent(), /incomplete.*rank 4/);
  const sites = await rowsOf(region(page, 'Sites'));
  assert.deepEqual(sites.map((row) => [row[2], row[7]]), [['40', '0-3']]);

  await openTab(page, 'Alerts');
  await region(page, 'Alerts').getByText('1 other node').waitFor();
  assert.equal(await page.getByRole('article').count(), 1);

  await openTab(page, 'Ranks');
  await page.getByRole('img', { name: 'Rank 4: no data' }).waitFor();
  await page.getByRole('link', { name: 'See the nodes' }).click();
  await region(page, 'Nodes').waitFor();
  const nodes = () => rowsOf(region(page, 'Nodes'));
  assert.deepEqual((await nodes()).map((row) => row.slice(0, 4)).sort(),
    [['n1', '0-1', 'Running', '20'], ['n2', '2-3', 'Running', '20']]);

  await n2.stopDaemon('SIGKILL');
  await puppet.tell('leak 1');
  // As if n2 had been silent for an hour.
  const stale = `"updated": "${new Date(Date.now() - 3600e3).toISOString().slice(0, 19)}Z"`;
  for (const file of ['json', 'summary'].map((kind) => `${n1.state}/jobs/wide/n2.${kind}`)) {
    fs.writeFileSync(`${n1.dir}/aged`,
      fs.readFileSync(file, 'utf8').replace(/"updated": ?"[^"]*"/g, stale));
    fs.renameSync(`${n1.dir}/aged`, file);
  }
  await page.getByText(/the oldest data is 1 h.* old/).waitFor();
  await seeHeadline(page, 'puppet has 42 live datatypes, no leak so far (incomplete)');
  const [lost, alive] = (await nodes()).map((row) => [...row.slice(0, 4), row[7]].join(' '));
  assert.match(lost, /^n2 2-3 Lost 20 1 h/);
  assert.match(alive, /^n1 0-1 Running 22 \d+ s$/);
  assert.match(await page.locator('.notice.warn').textContent(), /n2; its counts are from/);
  await page.setViewportSize(NARROW);
  await assertAccessible(page, 'the nodes');
  const { alerts } = await n1.api('jobs/wide/alerts');
  assert.deepEqual(alerts.filter(({ rule }) => rule === 'live > 15')
    .map(({ host, state }) => `${host} ${state}`), ['n1 firing', 'n2 resolved']);
  await openTab(page, 'Overview');
  await page.locator('.plot').first().getByText('n2 lost').waitFor();
});

/** Starts tests/programs/spread.c with ranks 0-1 on n1 and 2-3 on n2. */
function spread(n1, n2) {
  const program = n1.build('spread.c');
  const job = n1.spawn('mpiexec.mpich', [...ranksOn(n1, program), ':', ...ranksOn(n2, program)],
    { LD_PRELOAD: '' });
  const order = (...lines) => fs.appendFileSync(`${n1.dir}/orders`, `${lines.join('\n')}\n`);
  return { job, order };
}

const SITES = Array.from({ length: 300 }, (_, site) => site);
const count = (number) => number.toLocaleString('en-US');
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const figuresOf = (sites) => sites.map((site) =>
  [site.id, site.counts, site.rank_ranges, site.top_ranks, site.partial]);

async function assertRoutesGiveTheReport(node) {
  const report = JSON.parse(node.typewatch('report', 'wide', '--format', 'json'));
  const job = await node.api('jobs/wide');
  assert.deepEqual(job.headline, report.headline);
  assert.deepEqual((await node.api('jobs')).jobs[0].headline, report.headline);
  const status = JSON.parse(node.typewatch('status', 'wide', '--json'));
  assert.deepEqual(status.headline, report.headline);
  for (const [kind, cut, whole] of
    [['datatype', job, report], ['info', job.handles.info, report.handles.info]]) {
    assert.deepEqual([cut.site_count, cut.cut.sites, cut.partial], [300, 300, undefined]);
    assert.deepEqual(figuresOf(cut.sites.slice(0, 100)), figuresOf(whole.sites.slice(0, 100)));
    for (const [offset, limit] of [[0, 100], [90, 20], [0, 10000]]) {
      const list = await node.api(`jobs/wide/sites?handle=${kind}&offset=${offset}&limit=${limit}`);
      assert.equal(list.total, 300);
      assert.deepEqual(figuresOf(list.sites), figuresOf(whole.sites.slice(offset, offset + limit)));
    }
  }
  return report;
}

/** `lives` has the count of each site of the kind. */
async function assertPageHasEverySite(page, kind, lives) {
  await openTab(page, 'Overview');
  await openKind(page, kind);
  const card = region(page, 'Sites');
  const more = card.getByRole('button', { name: /^Show / }).first();
  const shown = async () => (await rowsOf(card)).map((row) => Number(row[2]));
  assert.equal((await shown())[0], Math.max(...lives));
  await waitFor(async () => {
    if (await more.count()) await more.dispatchEvent('click');
    return (await shown()).length === lives.length;
  }, 'every row');
  assert.deepEqual((await shown()).sort(), [...lives].sort());
  await openTab(page, 'Flame graph');
  await page.locator('.pointed').getByText(`${count(sum(lives))} live`).waitFor();
  assert.equal(await page.getByRole('button', { name: /Not yet listed/ }).count(), 0);
}

test('300 sites on two nodes have the figures of the report, live and stored', async (t) => {
  const { browser, n1, n2, serve } = await startNodes(t);
  const { job, order } = spread(n1, n2);
  // Neither node has the largest site of datatypes among its own largest. The nodes share every
  // site of infos, with different counts.
  const types = SITES.map((site) => (site ? 30 : 58));
  const [here, there] = [(site) => 1 + site % 7, (site) => 1 + site * 5 % 11];
  const infos = SITES.map((site) => here(site) + there(site));
  order('2 datatype 0 29 keep', ...SITES.flatMap((site) => [
    `${site % 2 * 3} datatype ${site} ${site ? 30 : 29} keep`,
    `1 info ${site} ${here(site)} keep`, `2 info ${site} ${there(site)} keep`]));
  const isPlaced = (block, lives) =>
    sum(block?.sites.map((site) => site.counts.live) ?? []) === sum(lives);
  await waitFor(async () => {
    const whole = await n1.api('jobs/wide?full=1');
    return isPlaced(whole, types) && isPlaced(whole.handles.info, infos);
  }, 'all sites');
  await n1.waitForJob('wide', (cut) => cut.sites[0].counts.live === 58);

  await assertRoutesGiveTheReport(n1);
  const page = await openPage(t, browser, `${n1.url}#job=wide`, { expectedError: /ERR_CONN/ });
  await region(page, 'Sites').waitFor();
  await assertPageHasEverySite(page, 'Datatypes', types);
  await assertPageHasEverySite(page, 'Info', infos);

  await n1.stopJobs(job);
  await n1.waitForJob('wide', ({ state }) => state === 'finished');
  await n1.stopDaemon();
  const stored = JSON.parse(n1.typewatch('status', 'wide', '--json'));
  await serve(n1);
  const { headline, sites } = await assertRoutesGiveTheReport(n1);
  assert.deepEqual([headline.site_id, sites[0].counts.live], [sites[0].id, 58]);
  assert.deepEqual([stored.headline, stored.site_count], [headline, 300]);
  await seeHeadline(page, headline.text);
  await openTab(page, 'Overview');
  await openKind(page, 'Datatypes');
  assert.equal((await rowsOf(region(page, 'Sites')))[0][2], '58');
  assert.equal(await page.getByText('too early').count(), 0);
});

/** The unbroken stretches of a chart's line, each as [x, y] points. */
async function stretchesOf(chart) {
  const outline = await chart.locator('path.line:not(.projection)').getAttribute('d');
  return outline.split('M').slice(1).map((stretch) =>
    stretch.replace('h0', '').split('L').map((point) => point.split(' ').map(Number)));
}

async function assertGaps(page, gaps) {
  const charts = [...await page.locator('.plot').all(), page.locator('.sparkline').first()];
  assert.ok(charts.length >= 3);
  for (const chart of charts) {
    await waitFor(async () => (await stretchesOf(chart)).length === gaps + 1, `${gaps} gaps`);
  }
  const heights = (await stretchesOf(charts.at(-1))).flat().map(([, y]) => y);
  assert.deepEqual([heights[0], heights.at(-1)], [22, 2], 'the site rose from nothing');
}

test('a site keeps its history over a restart, and each outage is a gap', async (t) => {
  const { browser, n1, n2, serve } = await startNodes(t);
  const { job, order } = spread(n1, n2);
  order(...SITES.flatMap((site) => [`0 datatype ${site} 1 keep`, `2 datatype ${site} 1 keep`]));
  await n1.waitForJob('wide', ({ counts }) => counts.live === 600);
  order('3 datatype 0 10 leak');
  const riseBy = async (more) => {
    const { counts } = await n2.waitForJob('wide', ({ hosts }) => hosts.length === 2);
    await n1.waitForJob('wide', (now) => now.counts.live > counts.live + more);
  };
  await riseBy(600);
  const page = await openPage(t, browser, `${n1.url}#job=wide`, { expectedError: /ERR_CONN/ });
  await region(page, 'Sites').waitFor();
  await assertGaps(page, 0);

  await n2.stopDaemon('SIGKILL');
  await sleep(2000);
  await serve(n2);
  await n2.waitForJob('wide', ({ outages }) => outages.length === 1);
  await riseBy(1000);
  await assertGaps(page, 1);
  await page.getByText(/Nothing was measured on n2 from/).waitFor();
  // Two outages with no sample between them are drawn as one gap.
  await waitFor(async () => (await stretchesOf(page.locator('.sparkline').first()))[1].length > 2,
    'samples after the gap');

  n2.daemon.kill('SIGSTOP');
  await sleep(4000);
  n2.daemon.kill('SIGCONT');
  await riseBy(1600);
  await n1.stopJobs(job);
  const { outages } = await n1.waitForJob('wide', ({ state }) => state === 'finished');
  assert.deepEqual(outages.map(({ host }) => host), ['n2', 'n2']);
  await assertGaps(page, 2);
  const report = await openReport(t, browser, n1, 'wide');
  await assertGaps(report, 2);
  await report.setViewportSize(NARROW);
  await assertAccessible(report, 'charts with gaps');
});

test('a job that was killed while its daemon was down shows nothing as going on', async (t) => {
  const browser = await launchChromium();
  defer(t, () => browser.close());
  const box = new Sandbox();
  defer(t, () => box.close());
  await box.serve('--alert', 'any live > 15', '--alert', 'live > 1 for 1h');
  const job = box.spawn('mpiexec.mpich',
    ranksOn(box, box.build('handles.c'), 600, 'keep:datatype:20', 'keep:communicator:20'));
  await box.waitForJob('wide', ({ alerts }) => alerts.length === 3
    && alerts.filter(({ state }) => state === 'firing').length === 2);
  await box.stopDaemon();
  await box.kill(job);
  await box.serve();

  const lost = await box.api('jobs/wide?full=1');
  assert.deepEqual(lost.alerts.map(({ state }) => state), ['resolved', 'resolved']);
  assert.doesNotMatch(JSON.stringify(lost), /"running"|"firing"|"pending"|"seconds_left":\d|ALERT/);
  assert.doesNotMatch(box.typewatch('status', 'wide'), /firing|pending|running/i);
  for (const page of [await openPage(t, browser, `${box.url}#job=wide`),
    await openReport(t, browser, box, 'wide')]) {
    await region(page, 'Over time').waitFor();
    assert.doesNotMatch(await page.locator('main').textContent(), /too early|Running|Firing/);
    await openTab(page, 'Alerts');
    assert.deepEqual(await page.locator('article .badge').allTextContents(),
      ['Resolved', 'Resolved']);
  }
});
