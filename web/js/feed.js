// Where views get their data: a daemon, or the document inside an HTML report. A getter gives
// undefined until the answer has come, and calling it is what keeps that answer fresh.
/** @import { Poller } from './poller.js' */
/** @import { CallEvent, Job, JobSummary, Kind, Profile, Rank, Sample, Site } from './types.js' */
import { toSeconds } from './format.js';
import { jobBlocks } from './kinds.js';

const BRISK_MS = 750;
const IDLE_MS = 15000;
const API_PAGE = 10000;
// Whole lists are costly for the daemon, so they get at most this share of its time.
const WHOLE_LIST_SHARE = 0.1;

/** @typedef {{jobs: JobSummary[], total: number, unreadable?: string[]}} JobList */

/**
 * @typedef {object} Feed
 * @property {boolean} live
 * @property {() => number} now by the daemon's clock
 * @property {() => {host: string, version: string} | undefined} status
 * @property {() => {status: number, message: string} | undefined} trouble with the daemon itself
 * @property {(query: Record<string, string | number>) => JobList | undefined} jobs
 * @property {(name: string) => {value?: Job, failure?: {status: number, message: string}}} job
 * @property {(job: Job) => Job | undefined} wholeJob with none of its lists cut
 * @property {(job: Job, kind: Kind) => Sample[] | undefined} series
 * @property {(job: Job, kind: Kind) => Site[] | undefined} allSites
 * @property {(job: Job, kind: Kind, rank: number) => Site[] | undefined} [rankSites] from a daemon
 * @property {(job: Job, kind: Kind) => Rank[] | undefined} allRanks
 * @property {(job: Job, kind: Kind) => Profile | undefined} profile
 * @property {(job: Job, kind: Kind) => CallEvent[] | undefined} events
 */

/** A document from a file may lack lists and their totals. @param {Job} job */
function fillGaps(job) {
  /** @param {object} owner @param {string[]} lists */
  const fill = (owner, lists) =>
    lists.forEach((name) => Reflect.set(owner, name, Reflect.get(owner, name) ?? []));
  fill(job, ['command', 'notes', 'hosts', 'limits', 'alerts', 'regions', 'launches']);
  for (const [, block] of /** @type {[string, Kind][]} */ (jobBlocks(job))) {
    fill(block, ['incomplete_reasons', 'ranks', 'sites', 'findings']);
    block.site_count ??= block.sites.length;
    block.finding_count ??= block.findings.reduce((sum, finding) => sum + finding.count, 0);
  }
  job.watched ??= ['datatype'];
  job.rank_count ??= job.ranks.length;
  job.rss_bytes ??= job.ranks.reduce((sum, rank) => sum + rank.rss_bytes, 0);
}

/** @param {Job} job @returns {Feed} */
export function documentFeed(job) {
  fillGaps(job);
  return {
    live: false,
    now: () => toSeconds(job.updated),
    status: () => undefined,
    trouble: () => undefined,
    jobs: () => ({ jobs: [job], total: 1 }),
    job: () => ({ value: job }),
    wholeJob: () => job,
    series: (_, kind) => kind.series ?? [],
    allSites: (_, kind) => kind.sites,
    allRanks: (_, kind) => kind.ranks,
    profile: (_, kind) => kind.profile,
    events: () => [],
  };
}

/** Empty values are left out. @param {Record<string, string | number>} query */
function queryText(query) {
  return Object.entries(query).filter(([, value]) => value !== '')
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`).join('&');
}

/** @param {Poller} poller @returns {Feed} */
export function daemonFeed(poller) {
  const status = () => poller.want('status', { every: 1000, rest: 1, patience: 5000 });

  /** @param {Job} job @param {string} tail of the job's route @param {number} [rest] */
  function about(job, tail, rest) {
    return poller.want(`jobs/${job.id}${tail}`,
      { every: job.state === 'running' ? BRISK_MS : IDLE_MS, stamp: job.state, rest }).value;
  }

  /**
   * @param {Job} job @param {Kind} kind @param {string} route
   * @param {Record<string, number>} [query] @param {number} [rest]
   */
  function part(job, kind, route, query = {}, rest = undefined) {
    const handle = kind.name === 'datatype' ? '' : kind.name;
    return about(job, `/${route}?${queryText({ handle, ...query })}`, rest);
  }

  /**
   * The job's own entries are the freshest, and stand in for their older copies, unless they may
   * lack a node.
   * @template {object} T
   * @param {Job} job @param {Kind} kind @param {'sites' | 'ranks'} list @param {T[]} fresh
   * @param {(entry: T) => string} identify @returns {T[] | undefined}
   */
  function wholeList(job, kind, list, fresh, identify) {
    const total = kind.cut?.[list];
    if (!total) return fresh;
    const rest = Math.ceil(total / API_PAGE) / WHOLE_LIST_SHARE;
    const ask = (/** @type {number} */ page) =>
      part(job, kind, list, { limit: API_PAGE, offset: page * API_PAGE }, rest);
    // The job's own total may be only a least number.
    const pageCount = Math.max(1, Math.ceil((ask(0)?.total ?? total) / API_PAGE));
    const pages = Array.from({ length: pageCount }, (_, page) => ask(page)?.[list]);
    if (pages.includes(undefined)) return undefined;
    const entries = new Map(pages.flat().map((one) => [identify(one), one]));
    for (const one of fresh) {
      if (!('partial' in one && entries.has(identify(one)))) entries.set(identify(one), one);
    }
    return [...entries.values()];
  }

  return {
    live: true,
    now: () => Date.now() / 1000 + poller.skew,
    status: () => status().value,
    trouble: () => status().failure,
    jobs: (query) => poller.want(`jobs?${queryText(query)}`, { every: BRISK_MS, rest: 10 }).value,
    job(name) {
      const answer = poller.want(`jobs/${encodeURIComponent(name)}`, { every: BRISK_MS });
      if (answer.value) fillGaps(answer.value);
      return answer;
    },
    wholeJob(job) {
      const whole = about(job, '?full=1', 1 / WHOLE_LIST_SHARE);
      if (whole) fillGaps(whole);
      return whole;
    },
    series: (job, kind) => part(job, kind, 'series')?.series,
    allSites: (job, kind) => wholeList(job, kind, 'sites', kind.sites, (site) => site.id),
    rankSites: (job, kind, rank) =>
      part(job, kind, 'sites', { rank, limit: API_PAGE }, 1 / WHOLE_LIST_SHARE)?.sites,
    allRanks: (job, kind) => wholeList(job, kind, 'ranks', kind.ranks, rankKey),
    profile: (job, kind) =>
      part(job, kind, 'profile', {}, 1 / WHOLE_LIST_SHARE)?.profile ?? kind.profile,
    events: (job, kind) => part(job, kind, 'events', { limit: API_PAGE })?.events,
  };
}

/** Rank numbers may repeat or be null, and so cannot tell processes apart. @param {Rank} rank */
export function rankKey(rank) {
  return `${rank.host}:${rank.pid}:${rank.rank ?? ''}`;
}
