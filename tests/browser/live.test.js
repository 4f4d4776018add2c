// The page follows jobs and the daemon as they come, change and go.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import {
  assertAccessible, launchChromium, openPage, openTab, region, rowsOf, seeHeadline,
} from './browser.js';
import { startProxy } from './proxy.js';
import { markedPlace, servedSandbox, waitFor } from './sandbox.js';

const browser = await launchChromium();

const holds = (count) => `puppet has ${count} live datatypes, no leak so far`;
const ended = (how, what) => new RegExp(`^puppet ${how} after [\\w ]+ with ${what}`);

// Each test has a daemon of its own, and mostly waits.
describe('the live page', { concurrency: 2 }, () => {
  after(() => browser.close());

  test('alerts fire and resolve, and events can be paused', async (t) => {
    const box = await servedSandbox(t);
    const puppet = await box.puppet('ruled', ['--alert', 'live > 100']);
    const page = await openPage(t, browser, `${box.url}#job=ruled`);
    await puppet.tell('leak 200');
    await page.getByRole('slider', { name: 'Live datatypes' }).getByText('Alert: live > 100')
      .waitFor();
    await openTab(page, 'Alerts');
    await region(page, 'Alerts').getByText('Firing', { exact: true }).waitFor();
    await puppet.tell('free 200');
    await region(page, 'Alerts').getByText('Resolved', { exact: true }).waitFor();

    await openTab(page, 'Events');
    const events = region(page, 'Recent events');
    await events.getByRole('button', { name: 'Pause' }).click();
    await events.getByRole('button', { name: 'Resume' }).waitFor();
    const paused = await rowsOf(events);
    await puppet.tell('churn 1');
    await puppet.tell('leak 1');
    await seeHeadline(page, holds(2));
    assert.deepEqual(await rowsOf(events), paused);
    await events.getByRole('button', { name: 'Resume' }).click();
    await events.getByText(markedPlace('puppet.c', 'CHURN')).first().waitFor();
  });

  test('it shows how to start a job, then follows one to its end, and keeps to it', async (t) => {
    const box = await servedSandbox(t);
    const page = await openPage(t, browser, box.url);
    await seeHeadline(page, 'No job yet');
    assert.match(await page.locator('pre').textContent(), /^typewatch run -- mpiexec /);
    await assertAccessible(page, 'the empty page');

    const first = await box.puppet('first');
    await seeHeadline(page, 'puppet has no live handles');
    await first.tell('leak 600');
    await seeHeadline(page, holds('1,200'));
    await first.tell('free 600');
    await first.finish();
    await seeHeadline(page, ended('finished', 'no live handles$'));
    assert.equal(await page.title(), 'Clean: puppet · typewatch');

    const second = await box.puppet('second');
    await second.tell('leak 4');
    await seeHeadline(await openPage(t, browser, box.url), holds(8));
    assert.equal(page.url(), `${box.url}#job=first`);
    await seeHeadline(page, ended('finished', 'no live handles$'));
    await page.getByRole('link', { name: 'Jobs', exact: true }).click();
    await region(page, 'Running').getByText('second').waitFor();
    await second.finish('abort');
    await region(page, 'Past').getByText('Died').first().waitFor();
    assert.deepEqual((await rowsOf(region(page, 'Past'))).map((row) => row.slice(1, 4)),
      [['Died', 'Died', '8 datatypes'], ['Clean', 'Finished', '0']]);
    await assertAccessible(page, 'the jobs');
    await region(page, 'Past').getByRole('link').first().click();
    await seeHeadline(page, ended('died', '8 live datatypes, made in leak_one'));
  });

  test('updates keep scroll, focus and selection, also when another row overtakes', async (t) => {
    const box = await servedSandbox(t);
    const puppet = await box.puppet('steady');
    await puppet.tell('churn 50');
    await puppet.tell('leak 10');
    const page = await openPage(t, browser, `${box.url}#job=steady&sort=created`,
      { viewport: { width: 1280, height: 500 } });
    await seeHeadline(page, holds(20));
    const sites = region(page, 'Sites');
    await sites.getByRole('button', { name: 'leak_one' }).click();
    await sites.locator('pre').selectText();
    await page.evaluate(() => scrollTo(0, 300));
    const reader = () => page.evaluate(() =>
      [scrollY, document.activeElement.textContent.trim(), String(getSelection())]);
    const expected = [300, `leak_one ${markedPlace('puppet.c', 'LEAK')}`,
      'MPI_Type_vector(64, 1, 64, MPI_DOUBLE)'];
    assert.deepEqual(await reader(), expected);

    for (const [order, created] of [['leak 100', '220'], ['churn 500', '1,100']]) {
      await puppet.tell(order);
      await waitFor(async () => (await rowsOf(sites)).some((row) => row[5] === created), created);
      assert.deepEqual(await reader(), expected);
    }

    await page.getByRole('searchbox').pressSequentially('lek');
    await page.keyboard.press('ArrowLeft');
    await puppet.tell('leak 1');
    await seeHeadline(page, holds(222));
    await page.keyboard.type('a');
    assert.equal(await page.getByRole('searchbox').inputValue(), 'leak');
    assert.equal((await rowsOf(sites)).length, 1);
  });

  test('it says when the daemon is gone and reconnects, directly and under a prefix', async (t) => {
    const box = await servedSandbox(t);
    const before = await box.puppet('before');
    await before.tell('leak 3');
    await before.finish();
    const { origin } = await startProxy(t, { '/user/ada/proxy/24897': box.url });
    const prefixed = `${origin}/user/ada/proxy/24897/`;
    const expectedError = /Failed to load resource: (net::ERR_|.* 50[23])/;
    const pages = [await openPage(t, browser, box.url, { expectedError }),
      await openPage(t, browser, prefixed, { expectedError })];
    for (const page of pages) await seeHeadline(page, ended('finished', '6 live datatypes'));

    await box.stopDaemon();
    for (const page of pages) {
      await page.getByText('The daemon is gone').waitFor();
      await seeHeadline(page, ended('finished', '6 live datatypes'));
      assert.match(await page.title(), /^Offline/);
    }
    await assertAccessible(pages[0], 'the page without a daemon');

    await box.serve();
    await (await box.puppet('after')).tell('leak 5');
    for (const page of pages) {
      await page.getByText('The daemon is gone').waitFor({ state: 'detached' });
      await seeHeadline(page, ended('finished', '6 live datatypes'));
      await page.getByRole('link', { name: 'typewatch', exact: true }).click();
      await seeHeadline(page, holds(10));
    }

    // A stalled tunnel refuses nothing: it only falls silent.
    box.daemon.kill('SIGSTOP');
    await pages[0].getByText('The daemon is gone').waitFor()
      .finally(() => box.daemon.kill('SIGCONT'));
    await pages[0].getByText('The daemon is gone').waitFor({ state: 'detached' });
    assert.deepEqual(pages[1].requests.filter((url) => !url.startsWith(prefixed)), []);
  });

  test('ignored sites, a job without MPI and an unknown job are each explained', async (t) => {
    const box = await servedSandbox(t);
    const puppet = await box.puppet('excused', ['--ignore', 'leak_*']);
    await puppet.tell('leak 7');
    const page = await openPage(t, browser, box.url, { expectedError: /status of 404/ });
    await seeHeadline(page, 'puppet has no live datatypes but the 14 ignored');
    await region(page, 'Sites').getByRole('button', { name: /leak_one.*ignored/ }).waitFor();

    box.run('plain', ['-n', 1, 'true'], ['--name', 'script']);
    await page.goto(`${box.url}#job=plain`);
    await seeHeadline(page, /^script finished after .*, and no MPI process was seen$/);
    const tabs = ['Ranks', 'Flame graph', 'Calls', 'Regions', 'Findings', 'Alerts', 'Events'];
    for (const tab of tabs) {
      await openTab(page, tab);
      assert.equal(await page.locator('.card .empty').count(), 1, tab);
    }

    await page.goto(`${box.url}#job=absent`);
    await seeHeadline(page, 'No such job');
  });
});
