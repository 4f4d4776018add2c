// The nodes of a job, worst first: how each fares with one kind, and how old its data is.
/** @import { Host, Job, Kind, Page } from '../types.js' */
/** @import { Order } from './sorting.js' */
import { h } from '../dom.js';
import {
  compareNames, formatMoment, formatRate, formatSpan, leastCount, spacedRanges, toSeconds,
} from '../format.js';
import { verdictCondition } from '../kinds.js';
import { viewLink } from '../route.js';
import { card, moreRowsFooter, shownRows, stateBadge, table, verdictBadge } from './parts.js';
import { tableSorting } from './sorting.js';

const TROUBLES_WORST_LAST = ['lost', 'died', 'leaking'];

/**
 * @typedef {{host: Host, live: number, growth: number | null, condition: string | null,
 *   age: number | null}} NodeRow a released document has no growth or condition
 */

/** @type {Order<NodeRow>[]} */
const NODE_ORDERS = [
  { id: 'name', label: 'Node', value: (row) => row.host.host, ascends: true },
  { id: 'live', label: 'Live', value: (row) => row.live },
  { id: 'growth', label: 'Growth', value: (row) => row.growth ?? 0 },
  { id: 'verdict', label: 'Verdict', value: (row) => row.condition ?? '', ascends: true },
  { id: 'age', label: 'Age', value: (row) => row.age ?? -1 },
];

/** In seconds; null for a node whose data is final. @param {Page} page @param {Host} host */
export function nodeAge(page, host) {
  const final = host.state === 'finished' || host.state === 'died';
  return final ? null : Math.max(0, page.feed.now() - toSeconds(host.updated));
}

/** @param {Page} page @param {Kind} kind @param {Host} host @returns {NodeRow} */
function nodeRow(page, kind, host) {
  const unused = host.handles && { growth_per_minute: 0, verdict: 'clean' };
  const own = ['datatype', ''].includes(kind.name) ? host : host.handles?.[kind.name] ?? unused;
  return { host, live: host.live[kind.name] ?? 0, growth: own?.growth_per_minute ?? null,
    condition: own?.verdict ? verdictCondition(own.verdict, host.state) : null,
    age: nodeAge(page, host) };
}

/** Leaks by their rate, then nodes that died or are lost, then by what they hold.
 * @param {NodeRow} a @param {NodeRow} b */
function worseNodeFirst(a, b) {
  const trouble = (/** @type {NodeRow} */ { condition, host }) =>
    Math.max(...[condition ?? '', host.state].map((word) => TROUBLES_WORST_LAST.indexOf(word)));
  const leak = (/** @type {NodeRow} */ row) => (row.condition === 'leaking' && row.growth) || 0;
  return trouble(b) - trouble(a) || leak(b) - leak(a) || b.live - a.live;
}

/** @param {Page} page @param {Job} job @param {Kind} kind */
export function nodesView(page, job, kind) {
  const { sorted, head, harmButton } = tableSorting(page, NODE_ORDERS, {
    sort: (unsorted) => [...unsorted].sort(worseNodeFirst),
    title: 'Nodes that leak, by their rate; then the dead and the lost; then by live count' });
  const keyOf = (/** @type {NodeRow} */ row) => row.host.host;
  const rows = job.hosts.map((host) => nodeRow(page, kind, host))
    .sort((a, b) => compareNames(keyOf(a), keyOf(b)));
  const shown = shownRows(page, sorted(rows), keyOf, 50);
  const ranksOn = (/** @type {string} */ node) =>
    viewLink({ job: job.id, handle: kind.name, view: 'ranks' }, { node, rank: '' });
  return card('Nodes', harmButton, h('div.nodes', null, table([
    { ...head('name'), class: 'grow', cell: ({ host }) =>
      h('a', { href: ranksOn(host.host), title: 'See its ranks' }, host.host) },
    { head: 'Ranks', class: 'wide ranges', cell: ({ host }) => spacedRanges(host.rank_ranges) },
    { head: 'State', class: 'status second', cell: ({ host }) => stateBadge(host.state) },
    { ...head('live'), class: 'number lead second', cell: (row) => leastCount(row.host, row.live) },
    { ...head('growth'), class: 'number', cell: ({ growth, condition }) =>
      h('span', { class: condition === 'leaking' ? 'hot' : 'muted' },
        growth === null ? '–' : formatRate(growth)) },
    { ...head('verdict'), class: 'status verdict',
      cell: ({ condition }) => (condition ? verdictBadge({ condition }) : '–') },
    { head: 'Updated', class: 'number wider',
      cell: ({ host }) => formatMoment(toSeconds(host.updated)) },
    { ...head('age'), class: 'number second',
      cell: ({ age }) => (age === null ? 'final' : formatSpan(age)) },
  ], shown, keyOf)), moreRowsFooter(page, shown.length, rows.length));
}
