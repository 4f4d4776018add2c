// One job on two nodes, with four kinds of handle, 300 sites that overtake each other and one
// leaking rank: the ways between its ranks, nodes and sites, and how they hold still.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, before, describe, test } from 'node:test';
import {
  NARROW, WIDE, assertAccessible, kindLinks, launchChromium, openKind, openPage, openReport,
  openTab, region, rowsOf, seeHeadline,
} from './browser.js';
import { SHIM, Sandbox, markedPlace, servedSandbox, waitFor } from './sandbox.js';

const [FORCING, HALO] = ['FORCING', 'HALO'].map((mark) => markedPlace('climate.c', mark));
// `growth` compares the floors of 16 s windows, so a set-up can show in it for three of them.
const SET_UP_SHOWS_MS = 50_000;
const browser = await launchChromium();
const [n2, n10] = [new Sandbox(), new Sandbox()];

const open = (t, route, options) => openPage(t, browser, `${n2.url}#job=climate${route}`, options);
const names = async (card) => (await rowsOf(card)).map(([name]) => name.split(' ')[0]);
const siteButton = (page, name) => page.locator('.disclose', { hasText: new RegExp(`^${name} `) });
const siteRow = (page, name) => page.locator('tbody', { hasText: new RegExp(`^${name} `) });
const topOf = async (locator) => (await locator.boundingBox()).y;

async function assertOnScreen(locator) {
  const { y, height } = await locator.boundingBox();
  assert.ok(y >= 0 && y + height <= locator.page().viewportSize().height, `${locator} at ${y}`);
}

/** Site N then holds 4 * (2 + (N + 5 * turn) % 12). */
function setTurn(turn) {
  fs.writeFileSync(`${n2.dir}/next`, String(turn));
  fs.renameSync(`${n2.dir}/next`, `${n2.dir}/turn`);
}

/** From now on, notes every height at which the element is drawn, and returns their range. */
async function trackDrift(locator) {
  const tops = await locator.evaluateHandle((element) => {
    const top = () => (element.isConnected ? element.getBoundingClientRect().top : -1e6);
    const seen = [top()];
    new MutationObserver(() => seen.push(top()))
      .observe(document.body, { subtree: true, childList: true, characterData: true });
    return seen;
  });
  return () => tops.evaluate((seen) => Math.max(...seen) - Math.min(...seen));
}

describe('a job with one leaking rank', () => {
  after(async () => {
    for (const part of [browser, n2, n10]) await part.close();
  });
  let child, setUpAt;
  before(async () => {
    fs.writeFileSync(`${n2.dir}/often.ini`, 'checkpoint_seconds = 1\n');
    for (const [name, node] of Object.entries({ n2, n10 })) {
      Object.assign(node.env, { TYPEWATCH_STATE_DIR: n2.state, ...node.hostName(name) });
      await node.serve('--config', `${n2.dir}/often.ini`);
    }
    const ranksOn = (node) => ['-n', 2, '-env', 'LD_PRELOAD', SHIM,
      '-env', 'TYPEWATCH_SOCKET', node.env.TYPEWATCH_SOCKET, n2.build('climate.c')];
    child = n2.watch('climate',
      ['env', 'LD_PRELOAD=', 'mpiexec.mpich', ...ranksOn(n2), ':', ...ranksOn(n10)],
      ['--name', 'climate', '--ignore', 'old_library']);
    const { updated } = await n2.waitForJob('climate', (job) => job.rank_count === 4
      && job.site_count >= 200 && job.handles.communicator?.counts.live >= 1500);
    setUpAt = Date.parse(updated);
  });

  test('an alert stays put under a newer one, and a job that ends in its list', async (t) => {
    const box = await servedSandbox(t);
    const puppet = await box.puppet('brief', ['--alert', 'live > 10', '--alert', 'live > 100']);
    await puppet.tell('leak 10');
    const page = await openPage(t, browser, `${box.url}#job=brief&view=alerts`);
    const alert = page.locator('article', { has: page.getByText('live > 10', { exact: true }) });
    await alert.hover();
    const drift = await trackDrift(alert);
    await puppet.tell('leak 100');
    await page.getByText('live > 100', { exact: true }).waitFor();
    assert.ok(await drift() <= 2, `the alert moved by ${await drift()} px`);

    await page.getByRole('link', { name: 'Jobs', exact: true }).click();
    await page.mouse.move(0, 0);
    await region(page, 'Running').getByRole('link').focus();
    const top = await topOf(page.locator('tbody tr'));
    await puppet.finish();
    await region(page, 'Past').locator('a:focus').waitFor();
    assert.ok(Math.abs(await topOf(page.locator('tbody tr')) - top) <= 2);
  });

  test('what is open, focused or pointed at stays put, and its figures change', async (t) => {
    const [phone, desk] = await Promise.all([NARROW, WIDE].map((viewport) =>
      open(t, '&handle=datatype', { viewport })));
    const held = [];
    const hold = async (page, place, take) => {
      const rows = await waitFor(async () => {
        const shown = await rowsOf(page.locator('.sites'));
        return shown[place]?.[2] === '52' && shown;
      }, 'the sites that hold most');
      const [name] = rows[place][0].split(' ');
      await take(siteButton(page, name));
      // The rows were free to move until now.
      held.push({ page, name, place: (await names(page.locator('.sites'))).indexOf(name) });
    };
    await hold(phone, 6, async (button) => {
      await button.click();
      await phone.mouse.move(0, 0);
      await button.blur();
    });
    await hold(desk, 6, (button) => button.focus());
    await hold(desk, 9, (button) => button.hover());
    const drifts = await Promise.all(held.map(({ page, name }) =>
      trackDrift(siteButton(page, name))));

    t.after(() => setTurn(0));
    setTurn(1); // which takes these sites out of the 100 that come with the job
    for (const [index, { page, place, name }] of held.entries()) {
      await siteRow(page, name).locator('td.lead').getByText('24', { exact: true }).waitFor();
      await siteRow(page, 'make_halo').getByText('growing').waitFor();
      const rows = await rowsOf(page.locator('.sites'));
      assert.equal(rows[place][0].split(' ')[0], name);
      assert.ok(Number(rows.at(-2)[2]) > 24, 'the others are sorted around it');
      assert.ok(await drifts[index]() <= 2, `${name} moved by ${await drifts[index]()} px`);
    }
    await desk.mouse.move(0, 0);
    await siteButton(desk, held[2].name).waitFor({ state: 'detached' });
  });

  test('a new user finds the kind, rank, line and time left by keyboard on a phone', async (t) => {
    const [address] = child.log.match(/http:\S+/);
    const page = await openPage(t, browser, address, { viewport: NARROW, colorScheme: 'dark' });
    const focused = page.locator(':focus');
    const tabTo = async (name, most) => {
      for (let stops = 0; stops < most; stops++) {
        await page.keyboard.press('Tab');
        if (name.test(await focused.textContent())) return page.keyboard.press('Enter');
      }
      assert.fail(`${most} tabs do not reach ${name}`);
    };
    await seeHeadline(page, new RegExp(`communicators.*read_forcing \\(${FORCING}\\).* on rank 3`));
    const timeLeft = page.locator('.job-line').getByText(/about [\d.]+ (min|s) left/);
    await assertOnScreen(timeLeft);
    assert.match(await kindLinks(page).first().textContent(), /^Communicators (Leaking|Running)/);
    await assertOnScreen(kindLinks(page).first());

    await tabTo(/^See the sites of rank 3$/, 6);
    const first = region(page, 'Sites of rank 3').locator('tbody tr').first();
    assert.match(await first.textContent(), /^read_forcing .*leaks on this rank alone/);
    await assertOnScreen(first);
    await assertAccessible(page, 'the sites of a rank');

    await tabTo(/^read_forcing/, 1);
    await assertOnScreen(page.locator('.stack li').filter({ hasText: FORCING }));
    assert.equal(await focused.getAttribute('aria-expanded'), 'true');
    await assertOnScreen(page.locator('.shares li').first());
    await assertAccessible(page, 'the open site');
    await page.goBack();
    await assertOnScreen(first);
  });

  /** The checks that hold both live and in the report. */
  async function assertWaysToRank3(page) {
    await openKind(page, 'Datatypes');
    await openTab(page, 'Overview');
    const halo = siteRow(page, 'make_halo');
    await halo.getByRole('link', { name: 'rank 3', exact: true }).waitFor();
    await siteRow(page, 'log_step').getByRole('link', { name: 'ranks 0-3' }).waitFor();
    assert.equal(await halo.locator('.ranges').textContent(), '3');
    await siteButton(page, 'make_halo').click();
    const [leaker, ...others] = await halo.locator('.shares li').allTextContents();
    assert.match(leaker, /^Rank 3 on n10 leaks \d+$/);
    assert.deepEqual(others.sort(), ['Rank 0 on n2  20', 'Rank 1 on n2  20', 'Rank 2 on n10  20']);

    await halo.getByRole('link', { name: 'Rank 3', exact: true }).click();
    const own = region(page, 'Sites of rank 3');
    await own.getByText('302 sites, 2 leaking').waitFor();
    const rows = await rowsOf(own);
    assert.match(rows[0].join('|'), /^make_halo .*on this rank alone.*\|\d+\|20\|\+\d+\/min$/);
    assert.match(rows[1][0], /^log_step .*leaks on every rank/);
    assert.deepEqual(rows[2].slice(1), ['13', '13', '–']);
    await page.getByText(/^Rank 3 stands out on n10: it leak.* 3 other ranks do too\.$/).waitFor();
    await page.getByRole('button', { name: /^Rank 1,/ }).click();
    await region(page, 'Sites of rank 1').getByText('302 sites, 1 leaking').waitFor();
    await region(page, 'Rank by rank').getByRole('link', { name: '3', exact: true }).click();
    await own.getByRole('link', { name: HALO }).click();
    await halo.locator('.stack').waitFor();

    // Here a steady rank on the steady node holds by far the most.
    await openKind(page, 'Communicators');
    await openTab(page, 'Nodes');
    const nodes = region(page, 'Nodes');
    const [bad, steady] = (await rowsOf(nodes)).map((row) => [row[0], ...row.slice(3, 6)].join());
    assert.match(bad, /^n10,\d+,\+\d+\/min,Leaking$/);
    assert.match(steady, /^n2,1,540,0\/min,(Steady|Unfreed)$/);
    for (const [column, order] of [['Node', 'n2,n10'], ['Growth', 'n10,n2'], ['Live', 'n2,n10']]) {
      await nodes.getByRole('button', { name: column, exact: true }).click();
      assert.equal(String(await names(nodes)), order, column);
    }
    await nodes.getByRole('link', { name: 'n10' }).click();
    await page.getByText('on n10 only').waitFor();
    assert.deepEqual(await names(region(page, 'Rank by rank')), ['3', '2']);
    await page.getByRole('link', { name: 'See all ranks' }).click();
    await page.getByRole('button', { name: 'Rank 0, 1,520 live', exact: true }).waitFor();
    assert.match(await page.locator('.finding-line').textContent(), /^Rank 3 .* No other rank/);
    assert.deepEqual(await page.locator('.heat-map .odd .label').allTextContents(), ['3']);
  }

  test('a site names the rank that leaks, and ranks and nodes lead to it', async (t) => {
    await n2.waitForJob('climate', ({ sites, updated }) =>
      Date.parse(updated) - setUpAt > SET_UP_SHOWS_MS
      && sites.some((site) => site.growing_ranks === '0-3')
      && sites.some((site) => site.growing_ranks === '3'));
    const page = await open(t, '');
    await assertWaysToRank3(page);
    await page.setViewportSize(NARROW);
    await openTab(page, 'Nodes');
    await assertAccessible(page, 'the nodes');
  });

  test('filter, order and open site survive other tabs, Back and a link', async (t) => {
    const page = await open(t, '&handle=datatype');
    const sites = region(page, 'Sites');
    await sites.getByRole('button', { name: 'Site', exact: true }).click();
    await page.getByRole('searchbox').fill('(2,');
    await sites.getByText('300 of 302').waitFor();
    assert.deepEqual(await names(sites), Array.from({ length: 25 }, (_, n) => `site${n}`));
    await sites.getByRole('button', { name: 'Show more' }).click();
    await siteButton(page, 'site96').click();
    const link = page.url();
    const assertRestored = async (one) => {
      await region(one, 'Sites').getByText('125 of 300').waitFor();
      assert.equal(await one.getByRole('searchbox').inputValue(), '(2,');
      assert.equal((await names(region(one, 'Sites')))[96], 'site96');
      await assertOnScreen(siteRow(one, 'site96').locator('.stack'));
    };

    await openTab(page, 'Ranks');
    await region(page, 'Rank by rank').getByRole('button', { name: 'Peak' }).click();
    await openTab(page, 'Overview');
    await assertRestored(page);
    await page.goBack();
    await page.locator('[aria-sort]').getByText('Peak').waitFor();
    await page.goBack();
    await assertRestored(page);
    await assertRestored(await openPage(t, browser, link, { viewport: NARROW }));

    // This site comes with the job, and sinks far down once the full list is there.
    const { sites: first } = await n2.api('jobs/climate');
    const { id } = first.find((site) => site.stack[0].function === 'site95');
    const late = await open(t, `&handle=datatype&sort=name&more=1&site=${id}`);
    await region(late, 'Sites').getByText('125 of 302').waitFor();
    assert.equal((await names(region(late, 'Sites')))[97], 'site95');
    await assertOnScreen(siteRow(late, 'site95').locator('.stack'));
  });

  test('figures that may lack a node say "at least"', async (t) => {
    const page = await open(t, '&handle=info');
    // Only a job of many more nodes has such rows.
    await page.route(/\/jobs\/climate(\?|$)/, async (route) => {
      const json = await n2.api('jobs/climate');
      json.handles.info.partial = json.handles.info.sites[0].partial = true;
      await route.fulfill({ json });
    });
    await page.locator('.sites td.lead').getByText('at least 12').waitFor();
    assert.equal(await region(page, 'Sites').getByRole('status').textContent(), 'at least 1');
    await page.unrouteAll({ behavior: 'wait' });
  });

  test('an ignored finding is neither red nor counted, and a new one moves nothing', async (t) => {
    const page = await open(t, '&handle=group&view=findings');
    const findings = region(page, 'Findings');
    const tab = page.getByRole('link', { name: /^Findings/ });
    const ignored = findings.getByRole('article').filter({ hasText: 'old_library' });
    await ignored.getByText('ignored', { exact: true }).waitFor();
    assert.equal(await tab.textContent(), 'Findings');
    assert.equal(await findings.locator('.bad').count(), 0);
    assert.match(await kindLinks(page).filter({ hasText: 'Groups' }).textContent(),
      /^Groups Clean(?!.*misuse)/);

    await ignored.hover();
    const top = await topOf(ignored);
    setTurn(9);
    await findings.getByText('1 finding and 1 ignored').waitFor();
    assert.equal(await tab.textContent(), 'Findings 1');
    assert.ok(Math.abs(await topOf(ignored) - top) <= 2);
    await page.mouse.move(0, 0);
    await findings.getByRole('article').first().getByText('tidy_up').waitFor();
  });

  test('the report leads the same ways without a daemon', async (t) => {
    await n2.stopJobs(child);
    await n2.waitForJob('climate', (job) => job.state === 'finished');
    await assertWaysToRank3(await openReport(t, browser, n2, 'climate'));
  });
});
