// The two ways between ranks and sites: how a site divides among ranks, and one rank's sites.
/** @import { Job, Kind, Page, Rank, Site } from '../types.js' */
/** @import { Column } from './parts.js' */
import { h } from '../dom.js';
import {
  formatCount, formatRanks, formatRate, fromLeadingFrame, leastCount, plural, shortName,
  stacklessName,
} from '../format.js';
import {
  comparedHoldings, countRanges, holdingOfRow, holdingsInDocument, leakingRanks, parseRanges,
  rangesHave,
} from '../holdings.js';
import { hasLaunches } from '../launches.js';
import { siteLink, viewLink } from '../route.js';
import {
  badge, callersLine, card, emptyNote, frameLabel, meter, moreRowsFooter, shownRows, table,
  viaLabel,
} from './parts.js';

const LEAKERS_ADDED = 8;

/**
 * The way to one rank's sites, or to the Ranks view for several.
 * @param {Job} job @param {string} handle @param {string} ranges
 * @param {string | null} siteId tells apart the processes of launches that share the number
 */
export function ranksLink(job, handle, ranges, siteId) {
  return viewLink({ job: job.id, handle, view: 'ranks' }, { node: '', holds: '',
    rank: countRanges(ranges) === 1 ? ranges : '', at: (hasLaunches(job) && siteId) || '' });
}

/** Those that leak come first, also if others hold more. @param {Kind} kind @param {Site} site */
function siteShares(kind, site) {
  const leaking = leakingRanks(site);
  /** @type {{rank: number | null, host?: string, live?: number}[]} */
  const shares = [...site.top_ranks ?? []];
  const most = shares.length + LEAKERS_ADDED;
  for (const { first, last } of parseRanges(leaking)) {
    for (let rank = first; rank <= last && shares.length < most; rank++) {
      if (shares.some((share) => share.rank === rank)) continue;
      const own = kind.ranks.find((one) => one.rank === rank && site.id in (one.top_sites ?? {}));
      shares.push({ rank, host: own?.host, live: own?.top_sites?.[site.id] });
    }
  }
  return shares.map((share) => ({ ...share, leaks: rangesHave(leaking, share.rank) }))
    .sort((a, b) => Number(b.leaks) - Number(a.leaks));
}

/** @param {Job} job @param {Kind} kind @param {Site} site */
export function sharesBlock(job, kind, site) {
  const shares = siteShares(kind, site);
  if (job.rank_count < 2 || !shares.length) return null;
  const top = Math.max(1, ...shares.map(({ live = 0 }) => live));
  const rest = shares.reduce((left, { live = 0 }) => left - live, site.counts.live);
  const isUnique = new Set(shares.map(({ rank }) => rank)).size === shares.length;
  return h('div', { key: 'shares' }, h('h3', null, 'Live by rank'),
    h('ul.shares', null, shares.map(({ rank, host, live, leaks }) =>
      h('li', { key: isUnique ? `rank ${rank}` : null, class: leaks && !site.ignored && 'bad' },
        h('span', null, rank === null ? 'A process'
          : h('a', { href: ranksLink(job, kind.name, String(rank), site.id) }, `Rank ${rank}`),
        host && h('span.muted', null, ` on ${host}`), ' ',
        leaks && !site.ignored && badge('bad', 'rising', 'leaks')), ' ',
        h('b', null, live === undefined ? '–' : formatCount(live)), meter((live ?? 0) / top)))),
    rest > 0 && h('p.muted', null, `and ${leastCount(site, rest)} more on other ranks`));
}

/** @param {Page} page @param {Job} job @param {Kind} kind @param {Rank[]} ranks all of them
 * @param {Rank} rank */
function rankHoldings({ feed }, job, kind, ranks, rank) {
  if (rank.counts.live <= 0 && !rank.growing) return [];
  const numbers = new Set(ranks.map((one) => one.rank));
  const areUnique = numbers.size === ranks.length && !numbers.has(null);
  // The daemon adds up the processes that share a number.
  if (feed.rankSites && areUnique) {
    return feed.rankSites(job, kind, Number(rank.rank))?.map(holdingOfRow);
  }
  const sites = feed.allSites(job, kind);
  return sites && holdingsInDocument(sites, rank, areUnique);
}

/** @typedef {ReturnType<typeof comparedHoldings>[number]} Compared */

/** @param {Job} job @param {Compared} holding */
function holdingBadge(job, { site, leaks, holdsMore }) {
  if (site.ignored) return badge('quiet', null, 'ignored');
  if (!leaks) return holdsMore && badge('calm', null, 'more than other ranks');
  const count = countRanges(site.growing_ranks);
  if (job.rank_count < 2 || hasLaunches(job)) return badge('bad', 'rising', 'leaks');
  if (count === 1) return badge('bad', 'rising', 'leaks on this rank alone');
  return badge('bad', 'rising',
    `leaks on ${count < job.rank_count ? plural(count, 'rank') : 'every rank'}`);
}

/** @param {Job} job @param {Kind} kind @returns {Column<Compared>[]} */
function holdingColumns(job, kind) {
  return [
    { head: 'Site', class: 'grow', cell(holding) {
      const { site } = holding;
      const [frame] = fromLeadingFrame(site.stack);
      return [h('a.site-link', { href: siteLink(job.id, kind.name, site.id) },
        frame ? frameLabel(frame) : stacklessName(site)), viaLabel(site.via), ' ',
      holdingBadge(job, holding), callersLine(site)];
    } },
    { head: 'Live', class: 'number lead',
      cell: ({ most, isExact }) => `${isExact ? '' : 'at most '}${formatCount(most)}` },
    { head: 'Others’ mean', class: 'number muted',
      cell: ({ site, others }) => (others === null ? '–' : leastCount(site, others)) },
    { head: 'Growth', class: 'number', cell: ({ site, rate }) =>
      (rate === null ? '–' : h('span', { class: !site.ignored && 'hot' }, formatRate(rate))) },
  ];
}

/**
 * @param {Page} page @param {Job} job @param {Kind} kind @param {Rank[]} ranks all of them
 * @param {Rank} rank @param {string} name
 */
export function holdingsCard(page, job, kind, ranks, rank, name) {
  const holdings = rankHoldings(page, job, kind, ranks, rank);
  const keyOf = (/** @type {Compared} */ { site }) => site.id;
  const all = comparedHoldings(job, holdings ?? []);
  const shown = shownRows(page, all, keyOf, 8, { parameter: 'holds' });
  const rest = all.reduce((left, { most }) => left - most, rank.counts.live);
  const leaking = all.filter(({ leaks, site }) => leaks && !site.ignored).length;
  const summary = holdings && [shortName(rank.launch ?? '', 60), plural(all.length, 'site'),
    leaking > 0 && `${formatCount(leaking)} leaking`].filter(Boolean).join(', ');
  return h('div.sites', { key: 'holdings', tabindex: -1, 'data-destination': '',
    'aria-busy': !holdings && 'true' },
  card(`Sites of ${name}`, h('span.muted', null, summary),
    shown.length ? table(holdingColumns(job, kind), shown, keyOf)
      : emptyNote(holdings ? `No site is known to hold a ${kind.noun} for it.` : 'Loading…'),
    moreRowsFooter(page, shown.length, all.length, 'holds'),
    holdings && hasLaunches(job) && rest > 0 && h('p.card-foot', { key: 'rest' },
      `It holds ${formatCount(rest)} more at other sites.`)));
}

/** Like "leaks on rank 3", with the way there. @param {Job} job @param {Kind} kind
 * @param {Site} site */
export function leakLine(job, kind, site) {
  const ranges = leakingRanks(site);
  return ranges && !site.ignored && job.rank_count > 1 && !hasLaunches(job)
    && h('p.blame', null, job.state === 'running' ? 'leaks on ' : 'leaked on ',
      h('a', { href: ranksLink(job, kind.name, ranges, site.id) }, formatRanks(ranges)));
}
