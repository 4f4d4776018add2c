// One answer for jobs that use several kinds of handle, and the way from it to each kind.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { after, describe, test } from 'node:test';
import { KIND_NAMES } from '../../web/js/kinds.js';
import {
  NARROW, WIDE, assertAccessible, kindLinks, launchChromium, openKind, openPage, openReport,
  openTab, region, rowsOf, seeHeadline,
} from './browser.js';
import { ROOT, runHandles, servedSandbox } from './sandbox.js';

const browser = await launchChromium();

const seeChart = (page, noun) => page.getByRole('slider', { name: `Live ${noun} over` }).waitFor();
const textOf = (page, selector) => page.locator(selector).textContent();
const kindTexts = async (page) =>
  (await kindLinks(page).allTextContents()).map((text) => text.replace(/\s+/g, ' ').trim());

describe('kinds of handle', { concurrency: 2 }, () => {
  after(() => browser.close());

  test('nine kinds give one answer, which leads to every view of each', async (t) => {
    const box = await servedSandbox(t);
    const child = runHandles(box, 'nine', 2, 'leak:info:20:1 keep:communicator:5 keep:datatype:7 '
      + 'keep:file:2 keep:group:1 keep:keyval:1 churn:op:20 keep:errhandler:3 churn:window:1');
    const job = await box.waitForJob('nine', ({ handles }) => Object.keys(handles).length === 8);
    assert.deepEqual([...job.watched, 'request'].sort(), [...KIND_NAMES].sort());

    const page = await openPage(t, browser, `${box.url}#job=nine`, { colorScheme: 'dark' });
    await openKind(page, 'Datatypes');
    await seeChart(page, 'datatypes');
    assert.match(await textOf(page, '.charts'), /Committed/);
    assert.equal(await page.locator('.limit').count(), 0, 'not 7 of 8 million');
    await openKind(page, 'Communicators');
    await page.getByText(/^[78] of 2,046 communicators$/).waitFor();
    await region(page, 'Sites').getByRole('button', { name: /^make/ }).click();
    await page.getByText('Stack, innermost first').waitFor();
    assert.doesNotMatch(await textOf(page, '.panels'), /Committed|Example call|atatype/);
    for (const viewport of [NARROW, WIDE]) {
      await page.setViewportSize(viewport);
      await assertAccessible(page, `nine kinds at ${viewport.width} px`);
    }
    await openTab(page, 'Ranks');
    await page.getByRole('button', { name: 'Rank 1, 5 live' }).waitFor();
    await kindLinks(page).filter({ hasText: 'Datatypes' }).focus();
    await page.keyboard.press('Shift+Tab');
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await page.getByRole('button', { name: 'Rank 1, 7 live' }).waitFor();
    assert.match(await textOf(page, ':focus'), /^Datatypes/);
    await openTab(page, 'Flame graph');
    await openKind(page, '2 groups');
    await page.getByRole('button', { name: 'MPI_Comm_group, 2 live' }).waitFor();
    await openTab(page, 'Events');
    await openKind(page, 'Ops');
    await region(page, 'Recent events').getByText('MPI_Op_free').first().waitFor();
    await openTab(page, 'Calls');
    await page.getByText(/of the run went to ops/).waitFor();

    const fresh = await openPage(t, browser, box.url);
    await seeHeadline(fresh, /^handles is leaking [\d,]+ infos a minute in .* on rank 1($|; )/);
    await seeChart(fresh, 'infos');
    await fresh.getByText('Alert: info leak').waitFor();
    const kinds = await kindTexts(fresh);
    assert.match(kinds[0], /^Infos Leaking [\d,]+ live about [\d.]+ KiB \+[\d,]+\/min$/);
    const { handles, datatype_bytes: datatypeBytes } = await box.api('jobs/nine');
    const bytesOf = (name) => handles[name.toLowerCase().slice(0, -1)]?.bytes ?? datatypeBytes;
    const holding = ['Communicators', 'Files', 'Datatypes', 'Errhandlers']
      .sort((a, b) => bytesOf(b) - bytesOf(a));
    assert.deepEqual(kinds.slice(0, 7).map((text) => text.split(' ')[0]),
      ['Infos', ...holding, 'Windows', 'Ops']);
    assert.deepEqual(kinds.slice(7).sort(), ['2 groups', '2 keyvals']);
    assert.match(await textOf(fresh, '.folded'), /^Made once and kept: 2 \w+, 2 \w+$/);
    await assertAccessible(fresh, 'nine kinds, one of them leaking');

    await openKind(fresh, 'Files');
    assert.equal(await fresh.locator('.alert-mark').count(), 0);
    await openTab(fresh, 'Alerts');
    assert.match(await textOf(fresh, 'article'), /^Firing info leak.*Live infos/);
    await fresh.getByRole('link', { name: 'Open the site' }).click();
    await fresh.getByRole('button', { name: /growing/, expanded: true }).waitFor();
    await fresh.getByRole('link', { name: 'Jobs', exact: true }).click();
    await region(fresh, 'Running').getByText('nine').waitFor();
    assert.match((await rowsOf(region(fresh, 'Running')))[0].slice(1, 5).join('|'),
      /^Leaking about .* left at this rate\|Running\|[\d,]+ infos and \d+ others\|\+[\d,]+\/min$/);

    await box.stopJobs(child);
    const report = await openReport(t, browser, box, 'nine');
    await seeChart(report, 'infos');
    assert.ok(await report.getByRole('slider').first().getAttribute('aria-valuemax') > 5);
    await openTab(report, 'Calls');
    await openKind(report, 'Errhandlers');
    assert.deepEqual((await rowsOf(region(report, 'By routine'))).map((row) => row.slice(0, 2)),
      [['MPI_Comm_create_errhandler', '6']]);
  });

  test('a limit is critical, and names its holder and the library', async (t) => {
    const box = await servedSandbox(t);
    const compile = (...words) =>
      execFileSync('mpicc.mpich', [`${ROOT}/tests/browser/solver.c`, ...words], { cwd: box.dir });
    const installed = `${box.dir}/site-packages/solver`;
    fs.mkdirSync(installed, { recursive: true });
    compile('-DLIBRARY', '-shared', '-fPIC', '-o', `${installed}/core.so`);
    compile('-g', `${installed}/core.so`, '-o', 'heat');
    await once(box.run('full', ['-n', 1, './heat']), 'exit');

    const page = await openPage(t, browser, box.url);
    await seeHeadline(page,
      /out of communicators, with 2,046 of 2,046 .*: solve \(solver.c:\d+\) via solver held/);
    assert.equal(await page.title(), 'Exhausted: heat · typewatch');
    assert.match(await textOf(page, '.job-line'), /^Critical/);
    assert.match(await textOf(page, '.culprit'), /^2,044 live from MPI_Comm_dup, .* via solver/);
    assert.match(await textOf(page, '.limit'), /^Limit reached: 2,046 of 2,046 .* on rank 0/);
    assert.deepEqual(await kindTexts(page), []);
    assert.doesNotMatch(await textOf(page, 'main'), /atatype/);

    const sites = region(page, 'Sites');
    await sites.getByText('2 communicators from 2 sites were made once and kept').waitFor();
    assert.equal((await rowsOf(sites)).length, 1);
    await sites.getByRole('button', { name: 'Show them' }).click();
    assert.equal((await rowsOf(sites)).length, 3);
    await page.getByRole('heading', { level: 1 }).getByRole('link').click();
    await sites.getByRole('button', { name: /^solve .* via solver/, expanded: true }).waitFor();
    assert.match(await page.locator('.stack .user').first().textContent(), / via solver$/);
    await assertAccessible(page, 'a limit');
    await page.getByRole('button', { name: 'Switch to the dark theme' }).click();
    await page.setViewportSize(NARROW);
    await assertAccessible(page, 'a limit, dark and narrow');
  });

  test('the page follows the headline until the reader has chosen', async (t) => {
    const box = await servedSandbox(t);
    const child = runHandles(box, 'turn', 1, 'keep:communicator:3 keep:datatype:4 twice:group:1');
    const { sites } = await box.waitForJob('turn', (job) => job.sites[0]?.counts.live === 4
      && job.handles.communicator?.sites[0]?.counts.live === 3);
    const open = (route = '') => openPage(t, browser, `${box.url}#job=turn${route}`);
    const [idle, reader] = [await open(), await open()];
    for (const page of [idle, reader]) await seeChart(page, 'communicators');
    await reader.getByRole('button', { name: '1 min', exact: true }).click();

    await box.stopJobs(child);
    for (const page of [idle, reader]) await seeHeadline(page, /1 misuse in release/);
    await seeChart(idle, 'groups');
    assert.equal((await kindTexts(reader))[0], 'Groups Misuse 0 live 1 misuse');
    await seeChart(reader, 'communicators');
    await reader.reload();
    await seeChart(reader, 'communicators');

    await idle.getByRole('heading', { level: 1 }).getByRole('link').click();
    await region(idle, 'Findings').getByText('MPI_Group_free').waitFor();
    await openTab(reader, 'Findings');
    await reader.getByText('No misuse of communicators was seen').waitFor();
    await reader.getByRole('link', { name: '1 finding in groups' }).click();
    await region(reader, 'Findings').getByText('MPI_Group_free').waitFor();

    // Links from before there were kinds.
    for (const route of [`site=${sites[0].id}`, 'filter=make']) {
      await openKind(idle, 'Groups');
      await idle.goto(`${box.url}#job=turn&${route}`);
      await seeChart(idle, 'datatypes');
    }
  });

  test('a kind that was not watched, or not by all ranks, is said to be so', async (t) => {
    const box = await servedSandbox(t);
    const rank = (watch) => ['-n', 1, '-env', 'TYPEWATCH_WATCH', watch, box.build('handles.c'), 0,
      'keep:datatype:9', 'keep:op:2', 'keep:info:3'];
    await once(box.run('some', [...rank('op,info,file'), ':', ...rank('info,file')]), 'exit');

    const page = await openPage(t, browser, box.url);
    await page.getByText('only files, infos and ops watched').waitFor();
    assert.match((await kindTexts(page)).join('|'),
      /^Infos Unfreed 6 live about [^|]+\|Ops Incomplete 2 live about [^|]+$/);
    assert.doesNotMatch(await textOf(page, 'main'), /datatypes|Only some/i);
    await openKind(page, 'Ops');
    await page.getByText('Only some of the ranks watched ops.').waitFor();

    for (const [handle, words] of Object.entries({ datatype: 'Datatypes were not watched',
      file: 'This job has made no files.', '<b>': '“<b>” is not a kind of handle' })) {
      await page.goto(`${box.url}#job=some&handle=${handle}`);
      await page.getByText(words).waitFor();
      assert.equal(await page.getByRole('slider').count(), 0);
    }
  });

  test('requests in use come last, and those without a line say why', async (t) => {
    const box = await servedSandbox(t);
    const run = (id, flags, ...orders) => once(
      box.run(id, ['-n', 1, box.build('requests_in_use.c'), 1, ...orders], flags), 'exit');
    await Promise.all([run('calm', ['--watch', 'all'], 'persistent:500', 'idup:2'),
      run('copies', ['--watch', 'all'], 'sends:1', 'copies:1'), run('plain', [], 'halo:1')]);

    const page = await openPage(t, browser, `${box.url}#job=calm`);
    await seeChart(page, 'communicators');
    assert.match((await kindTexts(page)).join('|'),
      /^Communicators Unfreed 2 live [^|]+\|Requests Steady 1,000 live [^|]+$/);
    assert.doesNotMatch(await textOf(page, '.headline'), /not watched/);

    await page.goto(`${box.url}#job=copies`);
    await page.getByRole('heading', { name: /leaking .* in an unknown line \(requests/ }).waitFor();
    await region(page, 'Sites').getByRole('button', { name: /^An unknown line/ }).click();
    await page.getByText('their lines cannot be told apart').waitFor();
    assert.doesNotMatch(await textOf(page, 'main'), /MPI_Request|Unknown caller|-g|undefined/);
    await assertAccessible(page, 'requests without a line');

    await page.goto(`${box.url}#job=plain&handle=request`);
    await page.getByText('Requests were not watched in this job.').waitFor();
    await page.getByText('requests not watched').waitFor();
  });

  test('a released document says that only datatypes were watched', async (t) => {
    const box = await servedSandbox(t);
    const page = await openReport(t, browser, box,
      `${ROOT}/tests/fixtures/schema-1-nodes/report-2.json`);
    await seeChart(page, 'datatypes');
    await page.getByText('only datatypes watched').waitFor();
    assert.deepEqual(await kindTexts(page), []);
    await openTab(page, 'Nodes');
    assert.equal((await rowsOf(region(page, 'Nodes'))).length, 2);
    for (const tab of ['Nodes', 'Overview', 'Ranks', 'Alerts']) {
      await openTab(page, tab);
      assert.doesNotMatch(await textOf(page, 'main'), /NaN|undefined|Size|about|Limits/, tab);
    }
  });
});
