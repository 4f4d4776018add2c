// A real CTest suite as one job of several launches: live, and as an HTML report.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { after, before, describe, test } from 'node:test';
import {
  NARROW, WIDE, assertAccessible, launchChromium, openKind, openPage, openReport, openTab, region,
  rowsOf,
} from './browser.js';
import { Sandbox, markedPlace } from './sandbox.js';

const ODD = '</script><img src=x onerror=alert(1)>&amp\u001b[2J';
const ODD_SHOWN = ODD.replace('\u001b', '\ufffd');
const LONG = `solver/${'long_'.repeat(45)}07`;
const SCENES = { set_up: 'few', [ODD]: 'leak drip', [LONG]: 'leak', multigrid: 'hoard',
  hints: 'drip', clean_up: 'misuse few', last: 'wait' };

const box = new Sandbox();
const browser = await launchChromium();

const launchRows = async (page) => (await rowsOf(region(page, 'Launches')))
  .map(([name, verdict, left]) => [name.slice(0, 50), verdict, left]);
const blamed = async (card) => (await card.locator('.blame').first().getByRole('link')
  .allTextContents()).map((name) => name.slice(0, 12)).sort();

async function assertSuiteIsShown(page) {
  await openKind(page, 'Communicators');
  assert.match((await rowsOf(region(page, 'Sites')))[0][0], new RegExp(
    `^split_level ${markedPlace('suite.c', 'LEVEL')} hoarded.*`
    + 'held up to 200 on one rank, freed only at exithoarded in multigrid$'));
  await openKind(page, 'Infos');
  await region(page, 'Sites').getByText('too short to tell if it leaks').waitFor();

  await openTab(page, 'Launches');
  const rows = await launchRows(page);
  assert.deepEqual(rows.slice(0, 2).map(([name, ...rest]) => [name.slice(0, 7), ...rest]).sort(),
    [['</scrip', 'Leaked', '400 datatypes and 16 infos'], ['solver/', 'Leaked', '400 datatypes']]);
  assert.deepEqual(rows.slice(2), [['multigrid', 'Hoarded', '–'],
    ['clean_up', 'Misuse', '4 datatypes'], ['hints', 'Too short', '16 infos'],
    ['set_up', 'Unfreed', '4 datatypes'], ['last', 'Clean', '–']]);
  await page.getByRole('button', { name: ODD_SHOWN }).click();
  await page.getByRole('link', { name: `make_halo ${markedPlace('suite.c', 'HALO')}` }).click();
  await page.getByRole('button', { name: 'make_halo', expanded: true }).waitFor();
  assert.deepEqual(await blamed(region(page, 'Sites')), [ODD.slice(0, 12), LONG.slice(0, 12)]);

  await openTab(page, 'Findings');
  await region(page, 'Findings').getByRole('link', { name: 'clean_up' }).click();
  await page.getByRole('button', { name: 'clean_up', expanded: true }).waitFor();
  await openTab(page, 'Ranks');
  await page.getByRole('button', { name: 'Rank 1, 2 live, set_up' }).click();
  await page.getByRole('heading', { name: 'Rank 1 of set_up' }).waitFor();
  await region(page, 'Sites of rank 1').getByText(/^set_up, \d sites?$/).waitFor();
  assert.equal((await rowsOf(region(page, 'Sites of rank 1')))
    .reduce((live, row) => live + Number(row[1]), 0), 2, 'not those of other launches');
  assert.deepEqual((await rowsOf(region(page, 'Rank by rank')))
    .filter(([, launch]) => launch === ODD_SHOWN).map(([rank]) => rank).sort(), ['0', '1']);
  assert.equal(await page.locator('img').count(), 0);
}

describe('a suite of tests', () => {
  after(() => Promise.all([browser.close(), box.close()]));
  let run;
  before(async () => {
    await box.serve();
    const launch = `mpiexec.mpich -n 2 ${box.build('suite.c')}`;
    run = box.ctest('suite', Object.fromEntries(Object.entries(SCENES)
      .map(([name, scenes]) => [name, `${launch} ${scenes}`])));
  });

  test('the page follows its launches as they end', async (t) => {
    const page = await openPage(t, browser, `${box.url}#job=suite&view=launches`,
      { expectedError: /404/ });
    const tally = (last) => region(page, 'Launches').getByText('2 leaked, 1 hoarded, '
      + `1 with misuse, 1 too short to tell, ${last}`).waitFor();
    await tally('1 running and 1 with handles left but no leak');
    await box.stopJobs(run);
    await tally('1 with handles left but no leak and 1 clean');
    await openTab(page, 'Overview');
    await assertSuiteIsShown(page);
  });

  test('its report says the same', async (t) => {
    await assertSuiteIsShown(await openReport(t, browser, box, 'suite'));
  });

  test('its names fit a wide and a narrow screen', async (t) => {
    const page = await openPage(t, browser, `${box.url}#job=suite&handle=datatype`);
    const screens = [[NARROW, ['Overview', 'Ranks', 'Launches']], [WIDE, ['Launches']]];
    for (const [size, tabs] of screens) {
      await page.setViewportSize(size);
      for (const tab of tabs) {
        await openTab(page, tab);
        if (tab === 'Launches') await page.getByRole('button', { name: 'solver/' }).click();
        await assertAccessible(page, `${tab} at ${size.width}`);
      }
    }
  });

  test('a filter reaches the launches that the job\'s document has cut', async (t) => {
    await once(box.watch('many', ['sh', '-c', 'for n in $(seq 104); do '
      + `echo leak 1 | TYPEWATCH_TEST=case_$n ${box.build('puppet.c')} >/dev/null; done`]), 'exit');
    assert.equal((await box.api('jobs/many')).cut.launches, 104);
    const page = await openPage(t, browser, `${box.url}#job=many`);
    await region(page, 'Sites').getByText(/^left by case_.* and at least \d+ more$/).waitFor();
    await openTab(page, 'Launches');
    await page.getByText('25 of 104').waitFor();
    await page.getByRole('searchbox').fill('CASE_104 unfreed');
    assert.deepEqual(await launchRows(page), [['case_104', 'Unfreed', '1 datatype']]);
  });
});
