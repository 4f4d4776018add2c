// Reaching the page: from the printed address, through a portal, and after a restart.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { after, describe, test } from 'node:test';
import { NARROW, assertAccessible, launchChromium, openPage, seeHeadline } from './browser.js';
import { startProxy } from './proxy.js';
import { Sandbox, defer } from './sandbox.js';

const browser = await launchChromium();

const PORTAL = { host: 'portal.example', 'x-forwarded-for': '192.0.2.1' };
const VIEW = '#job=older&view=ranks';
const OLDER = /^older finished after/;
const expectedError = /Failed to load resource: (net::ERR_|.* (40[013]|50[23]))/;

/** A daemon with a token, and a job that the bare address would not open. */
async function guardedSandbox(t) {
  const box = new Sandbox();
  defer(t, () => box.close());
  box.token = `the-token-of-${box.dir}`;
  fs.writeFileSync(`${box.dir}/token`, box.token, { mode: 0o600 });
  await box.serve('--token-file', 'token');
  await once(box.run('older', ['-n', 1, 'true'], ['--name', 'older']), 'exit');
  await once(box.watch('newer', ['true']), 'exit');
  return box;
}

async function signIn(page, token) {
  await page.getByLabel('Token').fill(token);
  await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter')]);
}

async function cookiePaths(page) {
  return (await page.context().cookies()).map((cookie) => cookie.path).sort();
}

const banner = (page) => page.locator('.trouble');

describe('reaching the page', { concurrency: 2 }, () => {
  after(() => browser.close());

  test('a sign-in covers only its own prefix, with or without the last slash', async (t) => {
    const [box, neighbour] = await Promise.all([guardedSandbox(t), guardedSandbox(t)]);
    const [plain, beside] = ['/rnode/n1/28715', '/rnode/n1/287150'];
    const odd = ["/a%20b/caf%C3%A9;c=d,e/n1:it's%2F$&", '//rnode/login'];
    const targets = { ...Object.fromEntries([plain, ...odd].map((prefix) => [prefix, box.url])),
      [beside]: neighbour.url };
    const { origin, requests } = await startProxy(t, targets, PORTAL);

    for (const javaScriptEnabled of [true, false]) {
      const page = await openPage(t, browser, origin + odd[0],
        { expectedError, javaScriptEnabled });
      const typed = [[plain, ''], [odd[0], '?from=portal'], [plain, '/'], [odd[1], '?']];
      for (const [prefix, tail] of typed) {
        await page.context().clearCookies();
        await page.goto(origin + prefix + tail + VIEW);
        if (!tail) {
          await signIn(page, neighbour.token);
          await page.getByText("That is not this daemon's token").waitFor();
        }
        await signIn(page, box.token);
        assert.equal(page.url(), `${origin}${prefix}/${VIEW}`);
        assert.deepEqual(await cookiePaths(page), [prefix]);
        await seeHeadline(page, javaScriptEnabled ? OLDER : 'typewatch');
        assert.equal(await page.getByLabel('Token').count(), 0);
      }
    }

    const page = await openPage(t, browser, origin + plain, { expectedError });
    await assertAccessible(page, 'the sign-in form');
    await signIn(page, box.token);
    await page.goto(origin + beside);
    await signIn(page, neighbour.token);
    assert.deepEqual(await cookiePaths(page), [plain, beside]);
    for (const typed of [plain, `${beside}?a=/`, `${plain}/index.html`]) {
      await page.goto(origin + typed + VIEW);
      await seeHeadline(page, OLDER);
    }
    assert.deepEqual(requests.filter(({ prefix }) => !prefix), []);
    const sentTo = (prefix) => new Set(requests.filter((one) => one.prefix === prefix)
      .flatMap(({ cookie }) => cookie?.split('; ') ?? []));
    assert.deepEqual([sentTo(plain).size, sentTo(beside).size], [1, 1]);
    assert.notDeepEqual(sentTo(plain), sentTo(beside));

    await t.test('where nothing tells the prefix, there is no cookie', async () => {
      const blind = await startProxy(t, targets, { ...PORTAL, referer: null });
      const url = blind.origin + plain;
      const bare = await openPage(t, browser, url, { expectedError, javaScriptEnabled: false });
      await signIn(bare, box.token);
      await bare.getByText('You are not signed in').waitFor();
      assert.deepEqual(await cookiePaths(bare), []);
      await bare.goto(`${url}/login`);
      await signIn(bare, box.token);
      assert.deepEqual(await cookiePaths(bare), [plain]);

      const scripted = await openPage(t, browser, url + VIEW, { expectedError });
      await signIn(scripted, box.token);
      await seeHeadline(scripted, OLDER);
    });

    await t.test("two ports of one host keep each other's sign-in", async () => {
      const direct = await (await browser.newContext()).newPage();
      for (const { url, token } of [box, neighbour]) {
        await direct.goto(`${url}login${VIEW}`);
        await signIn(direct, token);
        await seeHeadline(direct, OLDER);
      }
      const cookies = await direct.context().cookies();
      assert.equal(new Set(cookies.map(({ name }) => name)).size, 2);
      assert.equal(new Set(cookies.map(({ value }) => value)).size, 2);
      await direct.context().close();
    });
  });

  test('after a restart the sign-in has ended, and a new one leads to the same view', async (t) => {
    const box = await guardedSandbox(t);
    const { origin } = await startProxy(t, { '/rnode/n1/28715': box.url }, PORTAL);
    const url = `${origin}/rnode/n1/28715/${VIEW}`;
    const page = await openPage(t, browser, url, { expectedError, viewport: NARROW });
    await signIn(page, box.token);
    await seeHeadline(page, OLDER);

    await box.stopDaemon('SIGKILL');
    await box.serve();
    await banner(page).getByText(/sign-in has ended.*without a token.*--token-file/).waitFor();
    assert.equal(await banner(page).getByRole('button').count(), 0);

    await box.stopDaemon();
    await box.serve('--token-file', 'token');
    await banner(page).getByText('Your sign-in has ended.').waitFor();
    await seeHeadline(page, OLDER);
    await assertAccessible(page, 'the ended sign-in');
    await page.getByRole('button', { name: 'Sign in again' }).press('Enter');
    await page.getByRole('alert').getByText('Your sign-in has ended').waitFor();
    await signIn(page, box.token);
    await seeHeadline(page, OLDER);
    assert.equal(page.url(), url);
    assert.equal(await banner(page).textContent(), '');

    await page.context().clearCookies();
    await banner(page).getByText('You are not signed in.').waitFor();
  });

  test('the printed address outlasts a restart, or the page says where to look', async (t) => {
    const box = new Sandbox();
    defer(t, () => box.close());
    const run = box.run('long', ['-n', 2, box.build('puppet.c')]);
    const puppet = await box.command(run);
    await once(box.watch('short', ['true']), 'exit');
    const printed = () => run.log.match(/http:\S+/g);
    const page = await openPage(t, browser, printed()[0], { expectedError, viewport: NARROW });
    await seeHeadline(page, 'puppet has no live handles');

    process.kill(Number(fs.readFileSync(`${box.dir}/socket.lock`)), 'SIGKILL');
    await puppet.tell('leak 4');
    await seeHeadline(page, /^puppet has 8 live datatypes/);
    await puppet.finish();
    assert.equal(printed().length, 1);

    box.typewatch('stop');
    const squatter = net.createServer((socket) => socket.destroy())
      .listen(new URL(page.url()).port, '127.0.0.1');
    defer(t, async () => squatter.close());
    await banner(page).getByText('The page is trying to reconnect').waitFor();
    await page.evaluate(() => {
      const now = performance.now.bind(performance);
      performance.now = () => now() + 60000;
    });
    await banner(page).getByText('typewatch url').waitFor();
    assert.doesNotMatch(await banner(page).textContent(), /reconnect/);
    await assertAccessible(page, 'the page whose daemon stays away');
  });
});
