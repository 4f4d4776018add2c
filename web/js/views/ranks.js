// The ranks as a heat map that points out those that leak or are odd, and as a table.
/** @import { Shape } from '../dom.js' */
/** @import { Job, Kind, Page, Rank } from '../types.js' */
/** @import { Column } from './parts.js' */
/** @import { Order } from './sorting.js' */
import { moveByArrows } from '../arrows.js';
import { h } from '../dom.js';
import { rankKey } from '../feed.js';
import {
  aboutBytes, formatBytes, formatCount, formatRate, plural, shortName, sizeWords,
} from '../format.js';
import { harmOf } from '../harm.js';
import { parseRanges, worstLeakers } from '../holdings.js';
import { noKind } from '../kinds.js';
import { withLaunchNames } from '../launches.js';
import { findOutliers } from '../outliers.js';
import { chosen, viewLink } from '../route.js';
import { holdingsCard } from './holdings.js';
import {
  card, emptyNote, facts, moreRowsFooter, shownRows, stateBadge, switcher, table, toPercent,
} from './parts.js';
import { sizeColumn, tableSorting } from './sorting.js';

const MOST_CELLS = 1024;
const HEAT_STEPS = 5;

/**
 * @typedef {{id: string, label: string, value: (rank: Rank) => number,
 *   format: (value: number) => string, least: number, marksLeaks?: boolean}} Measure `least` is
 *   the smallest odd gap; with `marksLeaks`, ranks that leak stand out instead of the odd ones
 * @typedef {{number: number, rank?: Rank}} Slot a process, or the number of a missing one
 */

/** @type {Measure[]} */
const RANK_MEASURES = [
  { id: 'live', label: 'Live', value: (rank) => rank.counts.live,
    format: (value) => `${formatCount(value)} live`, least: 5, marksLeaks: true },
  { id: 'growth', label: 'Growth', value: (rank) => rank.growth_per_minute, format: formatRate,
    least: 0.5, marksLeaks: true },
  { id: 'size', label: 'Size', value: (rank) => rank.bytes ?? 0, format: aboutBytes,
    least: 1 << 20 },
  { id: 'peak', label: 'Peak', value: (rank) => rank.peak,
    format: (value) => `${formatCount(value)} at peak`, least: 5 },
  { id: 'memory', label: 'Memory', value: (rank) => rank.rss_bytes, format: formatBytes,
    least: 1 << 20 },
];

/** @type {Order<Rank>[]} */
const RANK_ORDERS = [
  ...RANK_MEASURES,
  { id: 'rank', label: 'Rank', value: (rank) => rank.rank ?? Infinity, ascends: true },
  { id: 'node', label: 'Node', value: (rank) => rank.host, ascends: true },
];

/** @param {Rank} rank */
function numberWords(rank) {
  return rank.rank === null ? `Process ${rank.pid}` : `Rank ${rank.rank}`;
}

/** Empty in a job of one launch. @param {Rank} rank */
function launchName(rank) {
  return shortName(rank.launch ?? '', 60);
}

/** @param {Rank} rank */
function rankName(rank) {
  return [numberWords(rank), launchName(rank)].filter(Boolean).join(' of ');
}

/** By launch, and then by number. @param {Rank[]} ranks @param {string} missing like "0-3,8" */
function rankSlots(ranks, missing) {
  /** @type {Slot[]} */
  const slots = ranks.map((rank) => ({ number: rank.rank ?? Number.MAX_SAFE_INTEGER, rank }));
  for (const { first, last } of parseRanges(missing)) {
    for (let number = first; number <= last && slots.length < 1 << 18; number++) {
      slots.push({ number });
    }
  }
  const launchPlace = (/** @type {Slot} */ slot) => slot.rank?.launchPlace ?? 0;
  return slots.sort((a, b) => launchPlace(a) - launchPlace(b) || a.number - b.number);
}

/**
 * Past MOST_CELLS, neighbours share a cell, which shows the most remarkable of them.
 * @param {Slot[]} slots @param {(rank: Rank) => number} remark
 */
function groupSlots(slots, remark) {
  const size = 2 ** Math.max(0, Math.ceil(Math.log2(slots.length / MOST_CELLS)));
  const score = (/** @type {Slot} */ slot) => (slot.rank ? remark(slot.rank) : -1);
  const cells = [];
  for (let start = 0; start < slots.length; start += size) {
    cells.push(slots.slice(start, start + size).reduce((a, b) => (score(b) > score(a) ? b : a)));
  }
  return { cells, size };
}

/** @typedef {(rank: Rank, text: string) => Shape} RankLinker links to a rank's sites */

/** @param {Rank[]} ranks @param {Rank[]} worst those that leak most unusually
 * @param {RankLinker} link */
function leakSentence(ranks, worst, link) {
  const [first] = worst;
  const count = ranks.filter((rank) => rank.growing).length;
  const leaks = first.state === 'running' ? 'leaks' : 'leaked';
  const figures = `${formatRate(first.growth_per_minute)}, `
    + `with ${formatCount(first.counts.live)} live.`;
  if (worst.length === ranks.length && count > 1) {
    return [h('b', null, `Every rank ${leaks}.`), ' ', link(first, rankName(first)),
      ` on ${first.host} is the fastest, at ${figures}`];
  }
  const others = count > 1 ? `${plural(count - 1, 'other rank')} ${count > 2 ? 'do' : 'does'} too.`
    : ranks.length > 1 && 'No other rank does.';
  return [h('b', null, link(first, rankName(first)), ranks.length > 1 && ' stands out'),
    ` on ${first.host}: it ${leaks} at ${figures} `, others];
}

/**
 * @param {Measure} measure @param {Rank[]} odd @param {number} median @param {number} count
 * @param {RankLinker} link
 */
function oddSentence(measure, odd, median, count, link) {
  const typical = measure.format(median);
  if (count === 1) return [`The only rank has ${typical}.`];
  if (!odd.length) return [h('b', null, 'No rank stands out.'), ` The median is ${typical}.`];
  const others = odd.length > 1 ? ` So ${odd.length > 2 ? 'do' : 'does'} `
    + `${plural(odd.length - 1, 'other')}.` : '';
  return [h('b', null, link(odd[0], rankName(odd[0])), ' stands out'), ` on ${odd[0].host}, with `
    + `${measure.format(measure.value(odd[0]))} against a median of ${typical}.${others}`];
}

/**
 * @param {Page} page @param {Slot[]} cells @param {Measure} measure @param {number} top
 * @param {Set<Rank>} odd @param {Rank} current @param {Rank | undefined} picked
 */
function heatMap(page, cells, measure, top, odd, current, picked) {
  const tabStop = (cells.find((cell) => cell.rank === current) ?? cells.find((c) => c.rank))?.rank;
  const size = cells.length <= 32 ? 'roomy' : cells.length <= 256 ? 'snug' : 'dense';
  return h(`div.heat-map.${size}`, { role: 'group', 'aria-label': 'Heat map of the ranks',
    onkeydown: moveByArrows, onpointerleave: () => page.show({ pointedKey: null }) },
  cells.map(({ number, rank }) => {
    if (!rank) {
      return h('span.cell.missing', { key: number, role: 'img', title: `Rank ${number}: no data`,
        'aria-label': `Rank ${number}: no data` }, h('span.label', null, String(number)));
    }
    const key = rankKey(rank);
    const value = measure.value(rank);
    const heat = Math.max(0, value / top);
    const point = () => page.show({ pointedKey: key });
    const remarks = [odd.has(rank) ? 'stands out' : rank.growing && 'leaks',
      rank.state === 'died' && 'died'];
    return h('button.cell', {
      key, tabindex: rank === tabStop ? 0 : -1, 'aria-pressed': String(rank === picked),
      class: [`heat-${Math.ceil(heat * HEAT_STEPS)}`, odd.has(rank) && 'odd',
        rank.growing && 'leaks', rank.state === 'died' && 'died'].filter(Boolean).join(' '),
      'aria-label': [numberWords(rank), measure.format(value), launchName(rank), ...remarks]
        .filter(Boolean).join(', '),
      style: { '--heat': toPercent(heat) }, onfocus: point, onpointerenter: point,
      onclick: () => page.amend({ rank: rank === picked ? '' : key, at: '', holds: '' }),
    }, h('span.label', null, String(rank.rank ?? '?')),
    size === 'roomy' && [' ', h('span.value', null, measure.format(value)),
      ' ', rank.launch && h('span.value.launch-name', null, launchName(rank))]);
  }));
}

/** @param {Job} job @param {Kind} kind @param {Measure} measure @param {number} top
 * @param {number} groupSize */
function heatLegend(job, kind, measure, top, groupSize) {
  const steps = Array.from({ length: HEAT_STEPS + 1 }, (_, step) =>
    h(`span.cell.heat-${step}`, { style: { '--heat': toPercent(step / HEAT_STEPS) } }));
  return h('ul.legend', null,
    h('li', null, '0', h('span.steps', null, steps), measure.format(top)),
    h('li', null, h('span.cell.odd'), 'stands out'),
    kind.growing && h('li', null, h('span.cell.leaks'), 'leaks'),
    job.state === 'died' && h('li', null, h('span.cell.died'), 'died'),
    job.missing_ranks && h('li', null, h('span.cell.missing'), 'no data'),
    groupSize > 1 && h('li', null, `Each cell shows the oddest of ${groupSize} ranks`),
    h('li', null, 'Choose a rank to list its sites'));
}

/** @param {Rank} rank */
function rankDetail(rank) {
  return h('div.pointed', null, h('h3', null, rankName(rank), ' ', stateBadge(rank.state)), facts([
    ['Live', formatCount(rank.counts.live)], ['Growth', formatRate(rank.growth_per_minute)],
    ['Size', sizeWords(rank.bytes)],
    ['Created', formatCount(rank.counts.created)], ['Freed', formatCount(rank.counts.freed)],
    ['Peak', formatCount(rank.peak)], ['Memory', formatBytes(rank.rss_bytes)],
    ['Node', rank.host], ['Pid', String(rank.pid)],
  ]));
}

/** @param {Page} page @param {Kind} kind @param {Rank[]} ranks @param {RankLinker} link */
function rankTable(page, kind, ranks, link) {
  const { sorted, head, harmButton } = tableSorting(page, RANK_ORDERS);
  const listed = shownRows(page, sorted(ranks), rankKey, 8);
  /** @type {Column<Rank>[]} */
  const columns = [
    { ...head('rank'), cell: (rank) => link(rank, String(rank.rank ?? '–')), class: 'lead rank' },
    ...(ranks[0].launch ? [{ head: 'Launch', class: 'grow', cell: launchName }] : []),
    { ...head('node'), cell: (rank) => rank.host, class: ranks[0].launch ? 'wider' : 'grow wide' },
    { head: 'State', cell: (rank) => stateBadge(rank.state), class: 'wider' },
    { ...head('live'), cell: (rank) => formatCount(rank.counts.live), class: 'number lead' },
    { ...head('growth'), class: 'number', cell: (rank) =>
      h('span', { class: rank.growing ? 'hot' : 'muted' }, formatRate(rank.growth_per_minute)) },
    // On a narrow screen, the name of a launch needs the room.
    ...sizeColumn(kind, head('size'))
      .map((column) => (ranks[0].launch ? { ...column, class: `${column.class} wide` } : column)),
    { ...head('peak'), cell: (rank) => formatCount(rank.peak), class: 'number wider' },
    { ...head('memory'), cell: (rank) => formatBytes(rank.rss_bytes), class: 'number wide' },
  ];
  return card('Rank by rank', harmButton, table(columns, listed, rankKey),
    moreRowsFooter(page, listed.length, ranks.length));
}

/**
 * A node that never used a kind lists no ranks under it. They hold none, unless the kind's counts
 * have gaps.
 * @param {Page} page @param {Job} job @param {Kind} kind @returns {Rank[] | undefined}
 */
function ranksOfKind({ feed }, job, kind) {
  const listed = feed.allRanks(job, kind);
  if (!listed || listed.length >= job.rank_count || kind.gaps.length > 0) return listed;
  const known = new Set(listed.map(rankKey));
  const none = { counts: { created: 0, committed: 0, freed: 0, live: 0 }, peak: 0,
    growth_per_minute: 0, growing: false, bytes: 0, ignored_live: 0, ignored_bytes: 0 };
  const others = feed.allRanks(job, noKind(job))?.filter((rank) => !known.has(rankKey(rank)));
  return others && [...others.map((rank) => ({ ...rank, ...none })), ...listed];
}

/**
 * The address names a process by its key, or else by its number. Of the launches that share that,
 * it then means the one that holds most at the site in `at`, and else the worst.
 * @param {Page} page @param {Rank[]} ranks @returns {Rank | undefined}
 */
function pickedRank({ route }, ranks) {
  const held = (/** @type {Rank} */ rank) => rank.top_sites?.[route.at] ?? -1;
  return ranks.filter((rank) => [rankKey(rank), String(rank.rank)].includes(route.rank))
    .sort((a, b) => held(b) - held(a) || harmOf(b) - harmOf(a))[0];
}

/**
 * @param {Page} page @param {Job} job @param {Kind} kind @param {Rank[]} ranks
 * @param {Rank | undefined} picked @param {RankLinker} link
 */
function heatCard(page, job, kind, ranks, picked, link) {
  const { node } = page.route;
  const measures = RANK_MEASURES.filter(({ id }) => id !== 'size' || kind.bytes != null);
  const measure = chosen(measures, page.route.measure);
  const { median, isOdd } = findOutliers(ranks.map(measure.value), measure.least);
  const oddness = (/** @type {Rank} */ rank) => Math.abs(measure.value(rank) - median);
  const leakers = measure.marksLeaks ? worstLeakers(job, kind, ranks) : [];
  const odd = new Set(leakers.length ? leakers
    : ranks.filter((rank) => isOdd(measure.value(rank))).sort((a, b) => oddness(b) - oddness(a)));
  const highest = ranks.reduce((a, b) => (measure.value(b) > measure.value(a) ? b : a));
  const top = Math.max(1, measure.value(highest));
  const { cells, size } = groupSlots(rankSlots(ranks, node ? '' : job.missing_ranks),
    (rank) => (leakers.length && odd.has(rank) ? Infinity : oddness(rank)));
  const current = ranks.find((rank) => rankKey(rank) === page.passing.pointedKey) ?? picked
    ?? [...odd][0] ?? highest;
  return card('Ranks',
    [node && h('span.muted', null, `on ${node} only. `, allRanksLink(job, kind)),
      switcher(page, 'measure', 'Measure', measures, measure)],
    h('div.card-body', null,
      h('p.finding-line', null, leakers.length ? leakSentence(ranks, leakers, link)
        : oddSentence(measure, [...odd], median, ranks.length, link)),
      heatMap(page, cells, measure, top, odd, current, picked),
      heatLegend(job, kind, measure, top, size)),
    rankDetail(current));
}

/** @param {Job} job @param {Kind} kind */
function allRanksLink(job, kind) {
  return h('a', { href: viewLink({ job: job.id, handle: kind.name, view: 'ranks' }, { node: '' }) },
    'See all ranks');
}

/** @param {Page} page @param {Job} job @param {Kind} kind */
export function ranksView(page, job, kind) {
  const listed = ranksOfKind(page, job, kind);
  if (!listed?.length) {
    return card('Ranks', null, emptyNote(listed ? 'No MPI process has been seen.' : 'Loading…'));
  }
  const { node } = page.route;
  const all = withLaunchNames((job.cut?.launches && page.feed.wholeJob(job)) || job, listed);
  const ranks = all.filter((rank) => !node || rank.host === node);
  if (!ranks.length) {
    return card('Ranks', null,
      emptyNote(`No rank has been seen on ${node}. `, allRanksLink(job, kind)));
  }
  const picked = pickedRank(page, ranks);
  /** @type {RankLinker} */
  const link = (rank, text) => h('a', { 'aria-current': rank === picked && 'true',
    title: `The sites of ${rankName(rank)}`,
    href: viewLink({ job: job.id, handle: kind.name, view: 'ranks' },
      { rank: rankKey(rank), at: '', holds: '' }) }, text);
  return [
    heatCard(page, job, kind, ranks, picked, link),
    picked && holdingsCard(page, job, kind, all, picked, numberWords(picked).toLowerCase()),
    rankTable(page, kind, ranks, link),
  ];
}
