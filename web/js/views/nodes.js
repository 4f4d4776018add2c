// The nodes of a job, and how old the data of each is.
/** @import { Host, Job, Kind, Page } from '../types.js' */
import { formatCount, formatMoment, formatSpan, spacedRanges, toSeconds } from '../format.js';
import { card, moreRowsFooter, rowLimit, stateBadge, table } from './parts.js';

/** In seconds; null for a node whose data is final. @param {Page} page @param {Host} host */
export function nodeAge(page, host) {
  const final = host.state === 'finished' || host.state === 'died';
  return final ? null : Math.max(0, page.feed.now() - toSeconds(host.updated));
}

/** @param {Page} page @param {Job} job @param {Kind} kind */
export function nodesView(page, job, kind) {
  // Lost nodes lead; the others keep their order, or the rows would never hold still.
  const isLost = (/** @type {Host} */ host) => Number(host.state === 'lost');
  const hosts = [...job.hosts].sort((a, b) => isLost(b) - isLost(a)).slice(0, rowLimit(page, 50));
  return card('Nodes', null, table([
    { head: 'Node', class: 'grow', cell: (host) => host.host },
    { head: 'Ranks', class: 'wide ranges', cell: (host) => spacedRanges(host.rank_ranges) },
    { head: 'State', cell: (host) => stateBadge(host.state) },
    { head: 'Live', class: 'number lead', cell: (host) => formatCount(host.live[kind.name] ?? 0) },
    { head: 'Updated', class: 'number wider',
      cell: (host) => formatMoment(toSeconds(host.updated)) },
    { head: 'Age', class: 'number', cell(host) {
      const age = nodeAge(page, host);
      return age === null ? 'final' : formatSpan(age);
    } },
  ], hosts, (host) => host.host), moreRowsFooter(page, hosts.length, job.hosts.length));
}
