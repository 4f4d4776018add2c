// The page's wording and arithmetic, which need no browser.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { alertEpisodes } from '../../web/js/episodes.js';
import { growFlameTree, layOutFlame } from '../../web/js/flametree.js';
import {
  aboutBytes, aboutSpan, compareNames, formatBytes, formatCost, formatRate, formatShare, formatSpan,
  framePlace, leastCount, leastSize,
} from '../../web/js/format.js';
import { harmOf, isKeptOnce } from '../../web/js/harm.js';
import { comparedHoldings, holdingsInDocument } from '../../web/js/holdings.js';
import { siteBlame } from '../../web/js/launches.js';
import { findOutliers } from '../../web/js/outliers.js';
import { forecastScale, timeTicks, timelinePoints, valueTicks } from '../../web/js/timeline.js';

const site = (live, growth, more) =>
  ({ counts: { live }, growth_per_minute: growth, growing: growth > 0, ...more });

test('an alert of many nodes is one episode, and each return of it another', () => {
  const alert = (host, rule, second) =>
    ({ host, rule, state: 'resolved', started: new Date(second * 1000).toISOString() });
  const episodes = alertEpisodes([alert('n1', 'leak', 9), alert('n1', 'leak', 2),
    alert('n2', 'leak', 1), alert('n3', 'leak', 3), alert('n3', 'live > 5', 4)]);
  assert.deepEqual(episodes.map(({ host, rule, otherNodes }) => [host, rule, otherNodes]),
    [['n2', 'leak', 2], ['n3', 'live > 5', 0], ['n1', 'leak', 0]]);
});

test('an episode is as bad as its worst node, and as old as its first', () => {
  const alert = (host, second, level, left) => ({ host, rule: 'leak', state: 'firing', level,
    seconds_left: left, started: new Date(second * 1000).toISOString() });
  assert.deepEqual(alertEpisodes([alert('n1', 1, 'warning', 5), alert('n2', 2, 'critical', 90),
    alert('n3', 3, 'critical', 40), alert('n4', 4, 'critical', null)]),
  [{ ...alert('n3', 1, 'critical', 40), otherNodes: 3 }]);
});

test('estimates have two digits, in the daemon\'s units', () => {
  assert.deepEqual([0, 7.6, 99, 100, 5969, 10900, 172800, 1e9].map(aboutSpan),
    ['0 s', '8 s', '99 s', '1.7 min', '99 min', '3 h', '2 days', '32 years']
      .map((span) => `about ${span}`));
  assert.deepEqual([7, 994, 995, 1.9e6, 4.3e8, 2 ** 50].map(aboutBytes),
    ['7 B', '990 B', '1 KiB', '1.8 MiB', '410 MiB', '1000 TiB'].map((size) => `about ${size}`));
});

test('harm goes by bytes, and what is large is never merely kept once', () => {
  const held = (live, bytes, more) =>
    ({ counts: { created: live, freed: 0, live }, peak: live, bytes, ...more });
  const worstFirst = [held(20, 2e4, { growing: true, growth_per_minute: 1 }), held(12, 4e8),
    held(1, 10 * 2 ** 20), held(2000, 2e6), held(1e6, 0), held(5, null), held(1, 9e6),
    held(99, 1e9, { ignored: true }), held(0, 0)];
  assert.deepEqual([...worstFirst].reverse().sort((a, b) => harmOf(b) - harmOf(a)), worstFirst);
  assert.deepEqual([null, 10 * 2 ** 20 - 1, 10 * 2 ** 20].map((size) => isKeptOnce(held(1, size))),
    [true, true, false]);
  assert.ok(harmOf(worstFirst[0], 'window') > harmOf(worstFirst[0], 'info'));
});

test('a hoard that holds nothing is a leak, unless what grew is ignored', () => {
  const hoard = site(0, 60, { judged: 'hoard' });
  assert.ok(harmOf(hoard) > harmOf(site(1e6, 0, { bytes: 1e12 })));
  assert.ok(harmOf(site(9, 60, { ignored: true })) < 1);
});

test('a site is blamed on the launches that did the worst there', () => {
  const launch = (name, live, judged = null) =>
    ({ id: name, name, sites: [{ id: 's', live, misuses: 0, judged }] });
  const job = { launch_count: 4, launches: [launch('few', 2), launch('burst', 900),
    launch('brief', 8, 'too_short'), launch('slow', 20, 'leak')] };
  const blamed = (more) => {
    const { verb, launches } = siteBlame(job, site(930, 0, { id: 's', ...more }));
    return `${verb} ${launches.map(({ name }) => name)}`;
  };
  assert.equal(blamed({ judged: 'leak', launch: 'cut' }), 'leaked in cut,slow');
  job.launches = job.launches.slice(0, 3);
  assert.equal(blamed({ judged: 'too_short', launch: 'burst' }), 'left by brief');
  assert.equal(blamed({ growing: true, launch: 'running' }), 'leaking in running');
  assert.equal(blamed({ launch: 'burst' }), 'left by burst,brief,few');
  assert.equal(siteBlame({ ...job, launch_count: 1 }, site(2, 0, { launch: 'few' })), null);
});

test('a forecast has one time scale, unless that leaves one side no room', () => {
  for (const [ahead, present, isSplit] of [[120, 0.5, false], [3e5, 0.3, true], [0, 0.6, true]]) {
    const scale = forecastScale(0, 120, ahead);
    assert.deepEqual([scale.x(0), scale.x(120), scale.x(120 + (ahead || 1)), scale.isSplit],
      [0, present, 1, isSplit]);
    assert.equal(scale.timeAt(scale.x(60)), 60);
  }
});

test('figures read well at their edges', () => {
  assert.deepEqual([0, 59.9, 60, 3601, 7440, 90000].map(formatSpan),
    ['0 s', '59 s', '1 min', '1 h', '2 h 4 min', '1 d 1 h']);
  assert.deepEqual([0, 3.12e-7, 9.9999e-4, 1.5, 12345].map(formatCost),
    ['–', '312 ns', '1 ms', '1.5 s', '12,345 s']);
  assert.deepEqual([0, 1023, 52e6].map(formatBytes), ['0 B', '0.999 KiB', '49.6 MiB']);
  assert.deepEqual([-0.01, -0.5, 1440.2].map(formatRate), ['0/min', '−0.5/min', '+1,440/min']);
  assert.deepEqual([0, 1e-7, 0.0123, 0.9999, 1].map(formatShare),
    ['0%', '<0.01%', '1.2%', '>99.9%', '100%']);
  assert.equal(framePlace({ file: null, object: '/lib/libm.so', offset: '0x1f' }), 'libm.so+0x1f');
});

test('names sort by the numbers in them, whatever their case', () => {
  const names = ['n2', 'N3', 'n10', 'site2 a.c:9', 'site2 a.c:10', 'site10'];
  assert.deepEqual([...names].reverse().sort(compareNames), names);
});

test('a figure that may lack a node is a least one', () => {
  assert.deepEqual([{ partial: true, bytes: 2048 }, { bytes: 2048 }]
    .map((row) => `${leastCount(row, 1200)}, ${leastSize(row)}`),
  ['at least 1,200, at least 2 KiB', '1,200, about 2 KiB']);
});

test('a report gives a rank\'s count where it follows, and else a bound', () => {
  const top = (live) => Array.from({ length: 8 }, (_, rank) => ({ rank, live }));
  const held = (id, live, more) =>
    site(live, 0, { id, stack: [], rank_ranges: '0-11', top_ranks: top(10), ...more });
  const sites = [held('even', 120), held('uneven', 100), held('own', 83, { rank_ranges: '0-7,11' }),
    held('others', 80, { rank_ranges: '0-7' }), held('released', 30, { top_ranks: null }),
    held('leak', 95, { growing: true, growing_ranks: '11', growth_per_minute: 6 })];
  const rank = { rank: 11, growing: true, counts: { live: 60 }, top_sites: { leak: 2 } };
  const listed = (areUnique) =>
    comparedHoldings({ rank_count: 12 }, holdingsInDocument(sites, rank, areUnique))
      .map((one) => `${one.site.id} ${one.isExact ? '' : '<='}${one.most} ${one.rate}`);
  assert.deepEqual(listed(true),
    ['leak 2 6', 'even 10 null', 'own 3 null', 'released <=19 null', 'uneven <=10 null']);
  assert.deepEqual(listed(false), ['leak 2 null']);
});

test('axes are round, and cover their data', () => {
  assert.deepEqual(valueTicks(0, 1), [0, 1]);
  assert.deepEqual(valueTicks(4500, 1), [0, 2000, 4000, 6000]);
  for (let span = 1; span < 1e8; span *= 3) {
    const { times } = timeTicks(1.7e9, 1.7e9 + span, 7);
    assert.ok(times.length >= 1 && times.length <= 7, `${times.length} ticks in ${span} s`);
  }
});

test('a time range begins with the count that held at its edge', () => {
  const sample = (time, live) => ({ time: new Date(time * 1000).toISOString(), counts: { live },
    low: live, high: live, rss_bytes: 0 });
  const points = timelinePoints({ counts: { live: 9 } }, [sample(10, 1), sample(90, 5)], 100, 60);
  assert.deepEqual(points.map(({ time, live }) => [time, live]), [[40, 1], [90, 5], [100, 9]]);
});

test('the band shows a swing between samples, and not a steady change', () => {
  const series = [[9, 0, 9], [20, 9, 20], [20, 3, 50], [4, 4, 20]].map(([live, low, high], time) =>
    ({ time: new Date(time * 1000).toISOString(), counts: { live }, low, high }));
  assert.deepEqual(timelinePoints({ counts: { live: 4 } }, series, 3, 60)
    .map(({ low, high }) => [low, high]), [[9, 9], [20, 20], [3, 50], [4, 4]]);
});

test('only a rank that is far from the rest is odd', () => {
  const odd = (values) => values.filter(findOutliers(values, 5).isOdd);
  assert.deepEqual(odd([...Array(255).fill(12), 900]), [900]);
  assert.deepEqual(odd([900, 910, 905, 0]), [0]);
  assert.deepEqual(odd([0, 900]), [900]);
  assert.deepEqual(odd([1000, 1000, 1000, 1020]), []);
  assert.deepEqual(odd([0, 0, 0, 2]), []);
  assert.deepEqual(odd([10, 200, 400, 600, 800]), []);
});

test('a flame graph adds callees up under their callers', () => {
  const path = (live, ...names) => site(live, 0,
    { call: 'MPI_Type_dup', stack: names.map((name) => ({ function: name })) });
  const sites = [path(750, 'b', 'main'), path(249, 'a', 'main'), path(1, 'c', 'main')];
  const { boxes, omitted } = layOutFlame(growFlameTree(sites, (s) => s.counts.live).zoomed);
  assert.deepEqual(boxes.filter(({ depth }) => depth < 3)
    .map(({ branch, left, width }) => [branch.name, left, width]),
  [['Whole job', 0, 1], ['main', 0, 1], ['a', 0, 0.249], ['b', 0.249, 0.75]]);
  assert.equal(omitted, 1);
});
