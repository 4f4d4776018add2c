// The kinds of handle in a job: which it used, the worst first, and which one an address means.
/** @import { Route } from './route.js' */
/** @import { Block, Job, JobSummary, Kind, Limit, Site } from './types.js' */
import { harmOf, areRequestsInUse, isKeptOnce } from './harm.js';

/** Of kinds that are equally bad, those that run out soonest come first. */
export const KIND_NAMES = ['communicator', 'window', 'file', 'datatype', 'group', 'info', 'op',
  'errhandler', 'keyval', 'request'];
const WORST_FIRST = ['exhausted', 'running-out', 'leaking', 'misuse', 'holding', 'incomplete',
  'other'];

/** The top level of a job is its datatypes' block.
 * @param {JobSummary} job @returns {[string, Block][]} */
export function jobBlocks(job) {
  return [['datatype', job], ...Object.entries(job.handles ?? {})];
}

/** @param {Site[]} sites */
export function liveAt(sites) {
  return sites.reduce((sum, site) => sum + site.counts.live, 0);
}

/** A kind's or a node's `verdict` in the words of a job's `condition`.
 * @param {string} verdict @param {string} state */
export function verdictCondition(verdict, state) {
  if (verdict === 'growing') return 'leaking';
  return verdict === 'unfreed' && state === 'running' ? 'steady' : verdict;
}

/** In the words of a job's `condition`. @param {Job} job @param {Omit<Kind, 'condition'>} kind */
function kindCondition(job, kind) {
  const holds = (/** @type {Limit} */ limit) =>
    (limit.handle ? limit.handle === kind.name : limit.resource === `${kind.name}s`);
  const own = job.limits.filter(holds);
  if (own.some((limit) => limit.reached)) return 'exhausted';
  if (own.some((limit) => limit.level === 'critical')) return 'running-out';
  if (kind.growing) return 'leaking';
  if (kind.misuse_count > 0) return 'misuse';
  if (kind.verdict === 'unseen') return 'unseen';
  if (kind.gaps.length > 0) return 'incomplete';
  if (areRequestsInUse(kind, kind.name) && kind.name !== job.headline.handle
    && kind.verdict === 'unfreed') return 'steady';
  return verdictCondition(kind.verdict, job.state);
}

/** @param {Job} job @param {string} name @param {Block} block @returns {Kind} */
function describeKind(job, name, block) {
  const kind = { .../** @type {Kind} */ (block), name, noun: name,
    growing: block.verdict === 'growing', bytes: block === job ? job.datatype_bytes : block.bytes,
    gaps: block === job ? [] : block.incomplete_reasons };
  return { ...kind, condition: kindCondition(job, kind) };
}

/** The top level, which has every rank and all memory whichever kinds were used.
 * @param {Job} job @returns {Kind} */
export function noKind(job) {
  return { ...describeKind(job, 'datatype', job), name: '', noun: 'handle' };
}

/**
 * A running site that frees what it makes holds a handle one moment and none the next. That must
 * not move its kind, so it does not count as holding.
 * @param {Job} job @param {Kind} kind
 */
function kindPlace(job, kind) {
  if (kind.name === job.headline.handle) return -1;
  if (WORST_FIRST.includes(kind.condition)) return WORST_FIRST.indexOf(kind.condition);
  if (areRequestsInUse(kind, kind.name)) return WORST_FIRST.indexOf('other');
  return WORST_FIRST.indexOf(kind.sites.some(({ counts, ignored }) => !ignored && counts.live > 0
    && (job.state !== 'running' || counts.freed <= counts.live)) ? 'holding' : 'other');
}

/** @param {Job} job @param {Kind} kind */
function kindHarm(job, kind) {
  return WORST_FIRST[kindPlace(job, kind)] === 'other' ? 0 : harmOf(kind, kind.name);
}

/** @param {Block} block */
export function wasUsed(block) {
  return block.counts.created > 0 || block.finding_count > 0;
}

/** Those that it used, or may have used unseen; the worst first. @param {Job} job */
export function jobKinds(job) {
  return jobBlocks(job).map(([name, block]) => describeKind(job, name, block))
    .filter((kind) => wasUsed(kind) || kind.gaps.length > 0)
    .sort((a, b) => kindPlace(job, a) - kindPlace(job, b) || kindHarm(job, b) - kindHarm(job, a)
      || KIND_NAMES.indexOf(a.name) - KIND_NAMES.indexOf(b.name));
}

/** Whether there is no more to say of a kind than that. @param {Job} job @param {Kind} kind */
export function isAllKeptOnce(job, kind) {
  return kind.name !== job.headline.handle && ['steady', 'unfreed'].includes(kind.condition)
    && !areRequestsInUse(kind, kind.name) && (job.state !== 'running' || kind.counts.freed === 0)
    && liveAt(kind.sites.filter(isKeptOnce)) === kind.counts.live;
}

/**
 * The kind to show, or undefined if the address names one that the job lacks. An address with no
 * kind that picks something out of a list is from when there were only datatypes.
 * @param {Job} job @param {Kind[]} kinds @param {Route} route @returns {Kind | undefined}
 */
export function chosenKind(job, kinds, route) {
  const named = (/** @type {string} */ name) => kinds.find((kind) => kind.name === name);
  if (route.handle) return named(route.handle);
  const picks = route.site || route.filter || route.zoom || route.function;
  return kinds.find((kind) => kind.sites.some((site) => site.id === route.site))
    ?? (picks ? named('datatype') : undefined) ?? kinds.find(wasUsed) ?? noKind(job);
}

/** What a list of jobs says of one: the headline's kind, or else all that it holds.
 * @param {JobSummary} job */
export function jobFigures(job) {
  const all = jobBlocks(job);
  const holding = all.filter(([, block]) => block.counts.live > 0 || block.verdict === 'growing');
  const blamed = holding.filter(([name]) => name === job.headline.handle);
  const others = holding.filter(([name]) => name !== 'request');
  const shown = [blamed, others].find((blocks) => blocks.length) ?? holding;
  /** @param {[string, Block][]} blocks @param {(block: Block) => number} figure */
  const sum = (blocks, figure) => blocks.reduce((total, [, block]) => total + figure(block), 0);
  const live = sum(shown, (block) => block.counts.live);
  return {
    noun: shown.length === 1 ? shown[0][0] : 'handle',
    live,
    otherLive: sum(all, (block) => block.counts.live) - live,
    growth: sum(shown, (block) => block.growth_per_minute),
    growing: shown.some(([, block]) => block.verdict === 'growing'),
    findings: sum(all, (block) => block.misuse_count),
  };
}

/** The library that a site's line called, where the document tells.
 * @param {Job} job @param {string | null} siteId */
export function viaOfSite(job, siteId) {
  if (!siteId) return null;
  if (siteId === job.headline.site_id) return job.headline.via;
  return jobBlocks(job).flatMap(([, block]) => /** @type {Kind} */ (block).sites)
    .find((site) => site.id === siteId)?.via;
}
