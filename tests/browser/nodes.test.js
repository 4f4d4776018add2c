// One job on two nodes: two daemons under different host names that share a state directory.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import {
  NARROW, assertAccessible, launchChromium, openKind, openPage, openTab, region, rowsOf,
  seeHeadline,
} from './browser.js';
import { SHIM, Sandbox, defer } from './sandbox.js';

async function startNodes(t) {
  const browser = await launchChromium();
  const [n1, n2] = [new Sandbox(), new Sandbox()];
  for (const part of [browser, n2, n1]) defer(t, () => part.close());
  const config = `${n1.dir}/often.ini`;
  fs.writeFileSync(config, 'checkpoint_seconds = 1\n');
  for (const [name, node] of Object.entries({ n1, n2 })) {
    Object.assign(node.env, { TYPEWATCH_STATE_DIR: n1.state, ...node.hostName(name) });
    await node.serve('--config', config, '--alert', 'live > 15');
  }
  return { browser, n1, n2 };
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
  assert.deepEqual(await live(), ['0', '40']);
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
  const [lost, alive] = (await nodes()).map((row) => [...row.slice(0, 4), row[5]].join(' '));
  assert.match(lost, /^n2 2-3 Lost 20 1 h/);
  assert.match(alive, /^n1 0-1 Running 22 \d+ s$/);
  assert.match(await page.locator('.notice.warn').textContent(), /n2; its counts are from/);
  await page.setViewportSize(NARROW);
  await assertAccessible(page, 'the nodes');
});
