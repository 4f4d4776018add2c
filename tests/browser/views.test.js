// Every view of one really leaking job: live, and then as an HTML report.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import {
  NARROW, WIDE, assertAccessible, launchChromium, openPage, openTab, region, rowsOf, seeHeadline,
} from './browser.js';
import { Sandbox, markedPlace, waitFor } from './sandbox.js';

const MARKUP = '</script><img src=x onerror=alert(1)>';
const NAME = '<!--<script>"&lt;<img src=x>';
const TABS = ['Ranks', 'Flame graph', 'Calls', 'Regions', 'Findings', 'Alerts', 'Overview'];
const DRIP = markedPlace('menagerie.c', 'DRIP');
const leaking = (verb) =>
  new RegExp(`^${NAME} ${verb} leaking [\\d,]+ datatypes a minute in drip \\(${DRIP}\\) on rank`);

const box = new Sandbox();
const browser = await launchChromium();

const open = (t, route = '', options = {}) =>
  openPage(t, browser, `${box.url}#job=zoo${route}`, options);
const firstSite = async (page) => (await rowsOf(region(page, 'Sites')))[0]?.[0] ?? '';

describe('a leaking job', () => {
  after(() => Promise.all([browser.close(), box.close()]));
  let job;
  before(async () => {
    await box.serve();
    job = box.run('zoo', ['-n', 4, box.build('menagerie.c'), 300, 2, MARKUP, 'a\u202eb\u001b[2J'],
      ['--name', NAME]);
    await box.waitForJob('zoo', (document) => document.site_count === 303);
  });

  test('filter and sort reach sites that the first view does not load', async (t) => {
    const page = await open(t);
    const polls = () => page.requests.filter((url) => url.endsWith('/jobs/zoo')).length;
    await waitFor(() => polls() >= 3, 'three polls');
    assert.deepEqual(page.requests.filter((url) => /\/(sites|ranks|events|profile)\b/.test(url)
      && url.includes('/api/')), []);
    assert.equal((await rowsOf(region(page, 'Sites'))).length, 25);

    await page.getByRole('button', { name: 'Created' }).click();
    await waitFor(async () => (await firstSite(page)).startsWith('needle'), 'the sort');
    await page.getByRole('button', { name: 'Created' }).click();
    assert.match(await firstSite(page), /^descend/);
    await page.getByRole('searchbox').fill('type_DUP needle');
    assert.deepEqual((await rowsOf(region(page, 'Sites'))).map((row) => row.slice(2, 7)),
      [['0', '0/min', '–', '77,777', '77,777']]);
    await page.getByRole('searchbox').fill('nowhere');
    await page.getByText('No site matches “nowhere”.').waitFor();
    await page.getByRole('searchbox').fill('');
    await page.getByRole('button', { name: 'Show more' }).click();
    await page.getByText('125 of 303').waitFor();
  });

  test('a link brings back the same view, and Back the one before', async (t) => {
    const page = await openPage(t, browser, box.url);
    await page.getByRole('button', { name: '10 min' }).click();
    await page.getByRole('searchbox').fill('needle');
    await page.getByRole('button', { name: 'needle' }).click();
    const link = page.url();
    assert.match(link, /#job=zoo&/);
    await openTab(page, 'Calls');
    await page.goBack();

    const bare = await openPage(t, browser, link.replace('&filter=needle', ''));
    for (const one of [page, bare]) {
      await one.getByRole('button', { name: '10 min', pressed: true }).waitFor();
      await one.getByRole('button', { name: 'needle', expanded: true }).waitFor();
      assert.equal(await one.locator('.detail pre').textContent(), 'MPI_Type_dup(MPI_CHAR)');
    }
    assert.equal(await page.getByRole('searchbox').inputValue(), 'needle');
    assert.ok((await bare.locator('.detail').boundingBox()).y < WIDE.height, 'in view');
  });

  async function assertNamesStayText(page) {
    await page.getByRole('searchbox').fill('awkward');
    await page.getByRole('button', { name: 'awkward <img src=x onerror=alert(2)>&amp;.c' }).click();
    await page.locator('.detail').getByText(MARKUP, { exact: true }).waitFor();
    assert.match(await page.locator('.job-line code').textContent(), /alert\(1\)> a\ufffdb\ufffd/);
    assert.ok((await page.title()).includes(NAME));
    for (const tab of TABS) {
      await openTab(page, tab);
      assert.equal(await page.locator('img, body script').count(), 0, tab);
    }
    await assert.rejects(page.evaluate(() => document.body.innerHTML = '<p>'), /TrustedHTML/);
  }

  test('names stay text, and the policy forbids markup', async (t) => {
    await assertNamesStayText(await open(t, '', { expectedError: /requires 'TrustedHTML'/ }));
  });

  test('the profile, regions and findings give the job\'s figures', async (t) => {
    const page = await open(t, '&view=calls');
    await page.getByText(/of the run went to datatypes/).waitFor();
    const calls = Object.fromEntries(await rowsOf(region(page, 'By routine')));
    assert.deepEqual([calls.MPI_Type_dup, calls.MPI_Type_contiguous], ['77,777', '603']);
    await page.getByRole('button', { name: 'needle' }).click();
    assert.match(await page.locator('.detail').textContent(),
      /Called bymain .*155,554 MPI calls.*Calls.*MPI_Type_dup/);

    await openTab(page, 'Regions');
    const regions = (await rowsOf(region(page, 'Stopwatch regions'))).map((row) => row.slice(0, 5));
    assert.deepEqual(regions.filter(([name]) => name.includes('setup')), [
      ['setup', '4', '78,380', '77,777', '+603'], [`In setup: ${MARKUP}`, '1', '3', '0', '+3']]);
    await page.getByText('1 unmatched end').waitFor();

    await openTab(page, 'Findings');
    assert.match(await region(page, 'Findings').textContent(),
      new RegExp(`Invalid free.*once on rank 0.*Called at.*${markedPlace('menagerie.c', 'NULL')}`));
  });

  test('it opens on the verdict, which leads to the site', async (t) => {
    const page = await openPage(t, browser, box.url);
    await seeHeadline(page, leaking('is'));
    await page.getByText('Alert: leak').waitFor();
    await page.getByRole('heading', { level: 1 }).getByRole('link').click();
    await page.getByRole('button', { name: /drip.*growing/, expanded: true }).waitFor();
    assert.deepEqual(await page.locator('.detail .function').allTextContents(), ['drip', 'main']);
    await region(page, 'Sites').getByRole('img', { name: /^From \d+ to [\d,]+ live/ }).first()
      .waitFor();

    await page.getByRole('slider', { name: 'Memory over time' }).hover();
    await page.locator('.read-out').first().waitFor();
    const [live, memory] = await page.locator('.charts .read-out').allTextContents();
    assert.match(live, /^[\d,]+.*\d\d:\d\d:\d\d$/);
    assert.match(memory, /^[\d.]+ MiB/);
  });

  test('the keyboard reaches charts, sites, ranks and frames', async (t) => {
    const page = await open(t);
    await seeHeadline(page, leaking('is'));
    const focused = () => page.evaluate(() =>
      document.activeElement.ariaLabel ?? document.activeElement.textContent);
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const tabTo = async (name, key = 'Tab') => {
      for (let stops = 0; !name.test(await focused()); stops++) {
        assert.ok(stops < 40, `Tab does not reach ${name}`);
        await press(key);
      }
    };

    await tabTo(/^Live datatypes over time/);
    await press('Home', 'ArrowRight');
    await page.locator('[role=slider][aria-valuenow="1"] .read-out').first().waitFor();
    await tabTo(/^drip/);
    await press('Enter');
    await page.getByText('Stack, innermost first').waitFor();

    await tabTo(/^Ranks/, 'Shift+Tab');
    await press('Enter');
    await page.getByText('Rank 2 stands out').waitFor();
    await tabTo(/^Rank 2, [\d,]+ live, stands out$/);
    await press('ArrowLeft', 'Enter');
    assert.equal(await focused(), 'Rank 1, 150 live');
    await page.getByRole('heading', { name: 'Rank 1 Running' }).waitFor();
    assert.match(page.url(), /&rank=/);

    await tabTo(/^Flame graph/, 'Shift+Tab');
    await press('Enter');
    await page.getByRole('group', { name: 'Frames' }).waitFor();
    await tabTo(/^Whole job/);
    await page.getByRole('button', { name: /^main .*growing$/ }).focus();
    await press('ArrowDown', 'Enter');
    assert.match(await focused(), new RegExp(`^drip ${DRIP}, [\\d,]+ live, growing$`));
    assert.equal(await page.getByRole('group', { name: 'Frames' }).getByRole('button').count(), 4);
    await press('ArrowDown');
    await page.getByRole('link', { name: 'Open this site' }).waitFor();
  });

  for (const colorScheme of ['light', 'dark']) {
    test(`every view is accessible in the ${colorScheme} theme, wide and at 400 px`, async (t) => {
      const page = await open(t, '', { colorScheme });
      await seeHeadline(page, leaking('is'));
      for (const tab of ['Events', ...TABS]) {
        await openTab(page, tab);
        if (tab === 'Overview' || tab === 'Calls') await page.locator('.disclose').first().click();
        for (const viewport of [NARROW, WIDE]) {
          await page.setViewportSize(viewport);
          await assertAccessible(page, `${tab} at ${viewport.width} px`);
        }
      }
    });
  }

  test('the theme follows the system until the reader chooses', async (t) => {
    const page = await open(t, '', { colorScheme: 'dark' });
    const isDark = () => page.evaluate(() =>
      Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)) < 128);
    await page.getByRole('button', { name: 'Switch to the light theme' }).waitFor();
    assert.equal(await isDark(), true);
    await page.getByRole('button', { name: 'Switch to the light theme' }).click();
    await page.reload();
    await page.getByRole('button', { name: 'Switch to the dark theme' }).waitFor();
    assert.equal(await isDark(), false);
  });

  test('a report of a document with only the basic fields has every view', async (t) => {
    const counts = { created: 9, committed: 9, freed: 0, live: 9 };
    const stack = [{ function: 'make_column', file: '/src/halo.f90', line: 9, object: null }];
    const [started, updated] = ['2026-01-05T10:00:00Z', '2026-01-05T10:03:08Z'];
    fs.writeFileSync(`${box.dir}/basic.json`, JSON.stringify({
      schema: 1, id: 'basic', name: 'ocean', user: 'u1', state: 'finished', verdict: 'growing',
      complete: true, started, updated, ended: updated, counts, growth_per_minute: 1440,
      ranks: [{ rank: 0, host: 'n1', pid: 42, state: 'finished', counts, peak: 9, rss_bytes: 1e6 }],
      sites: [{ id: 'c4', call: 'MPI_Type_vector', counts, growth_per_minute: 1440, growing: true,
        rank_ranges: '0', stack }],
      findings: [{ kind: 'invalid_free', count: 1, stack: [] }],
      alerts: [{ id: 'a1', rule: 'leak', state: 'firing', host: 'n1', started, site_id: 'c4' }],
    }));
    const file = `${box.dir}/basic.html`;
    fs.writeFileSync(file, box.typewatch('report', './basic.json', '--format', 'html'));
    const page = await openPage(t, browser, `${pathToFileURL(file)}#site=c4`);
    for (const tab of ['', ...TABS]) {
      if (tab) await openTab(page, tab);
      await seeHeadline(page, /^ocean finished .* leaking 1,440 .* in make_column \(halo.f90:9\)/);
      assert.doesNotMatch(await page.locator('main').textContent(), /NaN|undefined/, tab);
    }
  });

  test('the HTML report is the same view in one file', async (t) => {
    await box.stopJobs(job);
    await box.stopDaemon();
    const file = `${box.dir}/report.html`;
    fs.writeFileSync(file, box.typewatch('report', 'zoo', '--format', 'html'));
    const url = pathToFileURL(file).href;
    const page = await openPage(t, browser, url,
      { offline: true, expectedError: /requires 'TrustedHTML'/ });
    await seeHeadline(page, leaking('died after .*,'));
    const samples = await page.getByRole('slider').first().getAttribute('aria-valuemax');
    assert.ok(Number(samples) > 5, `${samples} samples`);
    await assertAccessible(page, 'the report');
    await page.getByRole('searchbox').fill('needle');
    assert.match(await firstSite(page), /^needle/);
    await assertNamesStayText(page);
    await openTab(page, 'Findings');
    const [again, made, freed] =
      ['AGAIN', 'MADE', 'FREED'].map((m) => markedPlace('menagerie.c', m));
    assert.match(await region(page, 'Findings').textContent(),
      new RegExp(`Called at.*${again}.*Created at.*${made}.*First freed at.*${freed}`));
    assert.deepEqual(page.requests, [url]);
    const policy = await page.locator('meta[http-equiv]').getAttribute('content');
    assert.doesNotMatch(policy, /unsafe|\*/);
  });
});
