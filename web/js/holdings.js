// Which rank holds what: the sites of one rank, and the ranks that leak unlike the others.
/** @import { Job, Kind, Rank, Site } from './types.js' */
import { compareNames, fromLeadingFrame } from './format.js';
import { findOutliers } from './outliers.js';

const LEAST_EXCESS = 5;

/**
 * @typedef {object} Holding what one rank has at one site
 * @property {Site} site whose own counts are not to be read
 * @property {number} most its live count, or an upper bound
 * @property {boolean} isExact
 * @property {number} jobLive over all ranks
 * @property {boolean} leaks
 * @property {number | null} rate known if no other rank leaks there
 */

/** @param {string | null | undefined} ranges like "0-3,8" */
export function parseRanges(ranges) {
  return (ranges ? ranges.split(',') : []).map((range) => {
    const [first, last = first] = range.split('-').map(Number);
    return { first, last };
  });
}

/** @param {string | null | undefined} ranges */
export function countRanges(ranges) {
  return parseRanges(ranges).reduce((sum, { first, last }) => sum + last - first + 1, 0);
}

/** @param {string | null | undefined} ranges @param {number | null} number */
export function rangesHave(ranges, number) {
  return number !== null
    && parseRanges(ranges).some(({ first, last }) => first <= number && number <= last);
}

/** Empty for a site that does not leak, or whose document does not tell. @param {Site} site */
export function leakingRanks(site) {
  return (site.growing && site.growing_ranks) || '';
}

/**
 * The least and the most that a rank holds at a site, by the site's `top_ranks`. Each holder that
 * the list leaves out has at least one, and no more than the list's last.
 * @param {Site} site @param {number | null} number
 */
function boundsBySite({ top_ranks: top, counts, rank_ranges: holders }, number) {
  const listed = top?.find((share) => share.rank === number);
  if (listed) return [listed.live, listed.live];
  const rest = (top ?? []).reduce((left, share) => left - share.live, counts.live);
  const last = top?.[top.length - 1]?.live ?? rest;
  const others = countRanges(holders) - (top?.length ?? 0) - 1;
  return [Math.max(1, rest - others * last), Math.min(last, rest - others)];
}

/**
 * What a document tells of a rank's sites, as tw_sites_of_rank() does in the daemon. Where
 * processes share numbers, only a process's own `top_sites` are surely its.
 * @param {Site[]} sites @param {Rank} rank @param {boolean} numbersAreUnique @returns {Holding[]}
 */
export function holdingsInDocument(sites, rank, numbersAreUnique) {
  const own = rank.top_sites ?? {};
  const unlisted = Object.values(own).reduce((rest, live) => rest - live, rank.counts.live);
  return sites.flatMap((site) => {
    let [least, most] = [own[site.id] ?? 0, own[site.id] ?? 0];
    if (!(site.id in own)) {
      if (!numbersAreUnique) return [];
      if (site.counts.live > 0 && rangesHave(site.rank_ranges, rank.rank)) {
        [least, most] = boundsBySite(site, rank.rank);
        most = Math.min(most, unlisted);
      }
    }
    const leaks = rangesHave(leakingRanks(site), rank.rank)
      && (numbersAreUnique || rank.growing);
    const isAlone = leaks && numbersAreUnique && countRanges(site.growing_ranks) === 1;
    return most > 0 || leaks ? [{ site, most, isExact: least === most, jobLive: site.counts.live,
      leaks, rate: isAlone ? site.growth_per_minute : null }] : [];
  });
}

/** @param {Site} row of the route `sites?rank=N` @returns {Holding} */
export function holdingOfRow(row) {
  return { site: row, most: row.live_at_most ?? 0, isExact: row.counts.live !== null,
    jobLive: row.job_live ?? 0, leaks: row.growing, rate: row.growth_per_minute };
}

/** Whether at least half of the ranks do not leak there. @param {Job} job @param {Site} site */
function leaksOnFew(job, site) {
  return countRanges(site.growing_ranks) <= job.rank_count / 2;
}

/**
 * Each with the mean of the other ranks, and whether this rank differs from them. Leaks come first,
 * and among both leaks and the rest, those that differ.
 * @param {Job} job @param {Holding[]} holdings
 */
export function comparedHoldings(job, holdings) {
  return holdings.map((holding) => {
    const { site, most, isExact, leaks } = holding;
    const others = job.rank_count > 1 && isExact
      ? Math.max(0, holding.jobLive - most) / (job.rank_count - 1) : null;
    const holdsMore = others !== null && most - others >= Math.max(LEAST_EXCESS, others / 2);
    const isOwnLeak = leaks && leaksOnFew(job, site);
    const place = site.ignored ? -1 : 4 * Number(leaks) + 2 * Number(isOwnLeak) + Number(holdsMore);
    const name = fromLeadingFrame(site.stack)[0]?.function ?? '';
    return { ...holding, others, holdsMore, place, name };
  }).sort((a, b) => b.place - a.place || Number(b.isExact) - Number(a.isExact) || b.most - a.most
    || compareNames(a.name, b.name));
}

/**
 * Of the ranks that leak, those that do so at a site where most do not, or far faster than the
 * rest; else all of them. The fastest comes first.
 * @param {Job} job @param {Kind} kind @param {Rank[]} ranks
 */
export function worstLeakers(job, kind, ranks) {
  const rare = new Map(kind.sites.filter((site) => !site.ignored && leakingRanks(site)
    && leaksOnFew(job, site)).map((site) => [site.id, site.growing_ranks]));
  const { median, isOdd } = findOutliers(ranks.map((rank) => rank.growth_per_minute), 0.5);
  const leakers = ranks.filter((rank) => rank.growing)
    .sort((a, b) => b.growth_per_minute - a.growth_per_minute);
  const unlike = leakers.filter(({ rank, top_sites: own, growth_per_minute: rate }) =>
    (rate > median && isOdd(rate))
    || Object.keys(own ?? {}).some((id) => rangesHave(rare.get(id), rank)));
  return unlike.length ? unlike : leakers;
}
