// A long leaking job and 60 short ones: the page, the API and the commands all lead to the leak.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';
import {
  NARROW, assertAccessible, launchChromium, openPage, region, seeHeadline,
} from './browser.js';
import { defer, runHandles, servedSandbox, waitFor } from './sandbox.js';

const SHORT_JOBS = 60;
const numbers = Array.from({ length: SHORT_JOBS }, (_, n) => n + 1);
const sites = (list) => list.map((n) => `site${n}`);

/** Waits until a card of Jobs lists exactly these. */
async function seeJobs(page, card, expected) {
  let names;
  await waitFor(async () => {
    names = await region(page, card).locator('a.lead').allTextContents();
    return names.join() === expected.join();
  }, card).catch(() => assert.deepEqual(names, expected));
}

/** Job N is named siteN, and is batch job 95 + N. Every 20th leaves a handle. */
async function runShortJob(box, n) {
  const child = box.watch(`short-${n}`, ['mpiexec.mpich', '-n', 1, box.build('handles.c'), 0,
    `keep:datatype:${Number(n % 20 === 0)}`], ['--name', `site${n}`]);
  assert.deepEqual(await once(child, 'exit'), [0, null], child.log);
}

test('among many jobs', async (t) => {
  const browser = await launchChromium();
  defer(t, () => browser.close());
  const box = await servedSandbox(t);
  const bare = await openPage(t, browser, box.url);
  await seeHeadline(bare, 'No job yet');
  const early = await openPage(t, browser, `${box.url}#job=long`, { expectedError: /of 404/ });
  await early.getByText('it appears here by itself').waitFor();

  const program = box.build('handles.c');
  const long = box.watch('long', ['sh', '-c', `read go && exec mpiexec.mpich -n 1 ${program} 600 `
    + 'leak:info:200'], ['--name', 'ocean']);
  const seeLeak = (page) => seeHeadline(page, /^ocean is leaking/);

  await t.test('a link waits for its job, and then for its ranks', async () => {
    for (const page of [bare, early]) await seeHeadline(page, /^ocean /);
    assert.equal((await box.api('jobs/long')).condition, 'unseen');
    long.stdin.write('\n');
    await box.waitForJob('long', (job) => job.rank_count);
  });

  const latest = await openPage(t, browser, `${box.url}#job=latest`);
  await seeHeadline(latest, /^ocean /);
  for (const n of numbers) {
    box.env.SLURM_JOB_ID = 95 + n;
    await runShortJob(box, n);
  }
  delete box.env.SLURM_JOB_ID;
  runHandles(box, 'calm', 1, 'keep:datatype:1');
  await box.waitForJob('calm', (job) => job.counts.live);
  await box.waitForJob('long', (job) => job.condition === 'leaking');

  await t.test('open pages keep to their job, and a new one chooses the leak', async () => {
    for (const page of [bare, early, latest, await openPage(t, browser, box.url)]) {
      await seeLeak(page);
      assert.equal(page.url(), `${box.url}#job=long`);
      if (page !== bare) await page.close();
    }
  });

  await t.test('the API stays newest first, and gives running jobs when asked', async () => {
    const ids = async (query) => (await box.api(`jobs?${query}`)).jobs.map((job) => job.id);
    assert.deepEqual(await ids('limit=3'), ['calm', 'short-60', 'short-59']);
    assert.equal((await box.api('jobs/latest')).id, 'calm');
    assert.deepEqual(await ids('limit=3&running_first=1'), ['long', 'calm', 'short-60']);
    assert.deepEqual(await ids('state=running'), ['calm', 'long']);
    assert.deepEqual(await ids('level=note&sort=name&offset=1'), ['short-40', 'short-60']);
    const { total, running } = await box.api('jobs?limit=1');
    assert.deepEqual([total, running], [SHORT_JOBS + 2, 2]);
    assert.deepEqual(box.typewatch('jobs').match(/^\S+/gm).slice(1, 4),
      ['long', 'calm', 'short-60']);
  });

  const page = bare;
  await t.test('Jobs has the running ones first, and filters and sorts them all', async () => {
    await page.getByRole('link', { name: 'Jobs', exact: true }).click();
    await seeJobs(page, 'Running', ['ocean', 'handles']);
    await seeJobs(page, 'Past', sites(numbers.slice(12).reverse()));
    await assertAccessible(page, 'the jobs');
    await region(page, 'Past').getByRole('button', { name: 'Job', exact: true }).click();
    await seeJobs(page, 'Running', ['handles', 'ocean']);
    await seeJobs(page, 'Past', sites(numbers.slice(0, 48)));
    await page.getByRole('button', { name: 'Show more' }).click();
    await seeJobs(page, 'Past', sites(numbers));

    await page.getByRole('searchbox').pressSequentially('SITE2');
    await page.getByRole('combobox', { name: 'Order' }).selectOption('By batch job');
    await page.getByRole('button', { name: 'Reverse' }).press('Enter');
    await seeJobs(page, 'Past', sites([29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 2]));
    await page.getByText('No running job matches.').waitFor();
    await page.getByRole('combobox', { name: 'Level' }).selectOption('Note');
    await seeJobs(page, 'Past', ['site20']);
  });

  await t.test('the filter survives a link and a visit to a job', async () => {
    const phone = await openPage(t, browser, page.url(), { viewport: NARROW, colorScheme: 'dark' });
    await region(phone, 'Past').getByRole('link', { name: 'site20' }).click();
    await seeHeadline(phone, /^site20 finished/);
    await phone.getByRole('link', { name: 'Jobs', exact: true }).click();
    await seeJobs(phone, 'Past', ['site20']);
    const controls = await phone.locator('input, select').evaluateAll((all) =>
      all.map((control) => control.value));
    assert.deepEqual(controls, ['SITE2', 'Note', 'Any state', 'Any time', 'By batch job']);

    await phone.goto(`${box.url}#view=jobs&scheduler_id=96&level=wrong&sort=wrong`);
    await seeJobs(phone, 'Past', ['site1']);
    await assertAccessible(phone, 'filtered jobs on a phone');
    await phone.getByRole('combobox', { name: 'State' }).selectOption('Died');
    await phone.getByRole('button', { name: 'Clear the filters' }).click();
    await seeJobs(phone, 'Running', ['ocean', 'handles']);
    await phone.close();
  });

  await t.test('a damaged job is named with the reason, also as the only one', async () => {
    await box.stopJobs(long);
    await box.waitForJob('calm', (job) => job.state === 'finished');
    await page.close();
    await box.stopDaemon();
    const jobs = `${box.state}/jobs`;
    for (const file of fs.readdirSync(`${jobs}/short-1`)) {
      fs.truncateSync(`${jobs}/short-1/${file}`, 200);
    }
    await box.serve();
    const damaged = await openPage(t, browser, `${box.url}#view=jobs`, { viewport: NARROW });
    const reason = /Job short-1 cannot be read\. .*\.json is damaged/;
    await region(damaged, 'Cannot be read').getByText(reason).waitFor();
    await assertAccessible(damaged, 'a damaged job');

    for (const id of fs.readdirSync(jobs).filter((name) => name !== 'short-1')) {
      fs.rmSync(`${jobs}/${id}`, { recursive: true });
    }
    for (const address of ['#view=jobs', '#']) {
      await damaged.goto(box.url + address);
      await seeHeadline(damaged, 'No job can be shown');
      await damaged.getByText(reason).waitFor();
    }
    assert.match(box.typewatch('jobs'), /^job short-1 cannot be read: .*\.json is damaged.*\n$/);
  });
});
