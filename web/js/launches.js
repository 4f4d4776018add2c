// A job of several launches, such as a test suite: how each fared, and which of them a site or a
// finding is of. A copy of text_launches.c and text_blame.c in daemon/views.
/** @import { Finding, Job, Kind, Launch, Leftover, Rank, Site } from './types.js' */
import { formatCount, listInWords } from './format.js';
import { jobBlocks } from './kinds.js';

/**
 * @typedef {{label: string, tone: string, icon: string, afterCount: string}} Fate
 * @typedef {{verb: string, launches: {name: string, id?: string}[], isWhole: boolean}} Blame
 *   each name once, and the worst first
 */

/** The worst first. @satisfies {Record<string, Fate>} */
const FATES = {
  leak: { label: 'Leaked', tone: 'bad', icon: 'rising', afterCount: 'leaked' },
  leaking: { label: 'Leaking', tone: 'bad', icon: 'rising', afterCount: 'leaking' },
  hoard: { label: 'Hoarded', tone: 'bad', icon: 'rising', afterCount: 'hoarded' },
  died: { label: 'Died', tone: 'bad', icon: 'cross', afterCount: 'died' },
  misuse: { label: 'Misuse', tone: 'warn', icon: 'warning', afterCount: 'with misuse' },
  lost: { label: 'Lost', tone: 'warn', icon: 'unknown', afterCount: 'lost' },
  too_short: { label: 'Too short', tone: 'quiet', icon: 'unknown',
    afterCount: 'too short to tell' },
  running: { label: 'Running', tone: 'plain', icon: 'play', afterCount: 'running' },
  unfreed: { label: 'Unfreed', tone: 'calm', icon: 'level',
    afterCount: 'with handles left but no leak' },
  clean: { label: 'Clean', tone: 'good', icon: 'check', afterCount: 'clean' },
};
const FATE_ORDER = Object.values(FATES);
/** @type {Map<unknown, string>} */
const LEAK_VERBS = new Map([['leak', 'leaked in'], ['hoard', 'hoarded in']]);

/** @param {Job} job */
export function hasLaunches(job) {
  return (job.launch_count ?? 0) > 1;
}

/** @param {unknown[]} names of fates, among other values */
function worstFate(names) {
  return Object.entries(FATES).find(([name]) => names.includes(name))?.[1] ?? FATES.clean;
}

/** @param {Leftover} leftover */
function fateNames({ ignored, judged, misuses, live }) {
  return ignored ? [] : [judged, misuses > 0 && 'misuse', live > 0 && 'unfreed'];
}

/** @param {Leftover} leftover */
export function leftoverFate(leftover) {
  return worstFate(fateNames(leftover));
}

/** The worst first. @param {Job} job @returns {(Launch & {fate: Fate})[]} */
export function judgedLaunches(job) {
  // A launch's `sites` are known only once its ranks end, but a rank that leaks says so at once.
  const leaking = new Set(jobBlocks(job).flatMap(([, block]) => /** @type {Kind} */ (block).ranks)
    .filter((rank) => rank.state === 'running' && rank.growing).map((rank) => rank.launch_id));
  return job.launches.map((launch) => ({ ...launch, fate: worstFate([launch.state,
    leaking.has(launch.id) && 'leaking', ...launch.sites.flatMap(fateNames)]) }))
    .sort((a, b) => FATE_ORDER.indexOf(a.fate) - FATE_ORDER.indexOf(b.fate)
      || (b.sites[0]?.live ?? 0) - (a.sites[0]?.live ?? 0));
}

/** Like "2 leaked and 10 clean". @param {{fate: Fate}[]} launches */
export function fatesInWords(launches) {
  return listInWords(FATE_ORDER.flatMap((fate) => {
    const count = launches.filter((launch) => launch.fate === fate).length;
    return count ? [`${formatCount(count)} ${fate.afterCount}`] : [];
  }));
}

/** @type {WeakMap<Launch[], Map<unknown, (Leftover & {launch: Launch})[]>>} */
const leftoverIndexes = new WeakMap();

/** What launches left at a site, the most first. @param {Job} job @param {string | null} id */
function leftoversAt({ launches }, id) {
  let index = leftoverIndexes.get(launches);
  if (!index) {
    leftoverIndexes.set(launches, index = new Map());
    const all = launches.flatMap((launch) => launch.sites.map((site) => ({ ...site, launch })));
    for (const leftover of all.sort((a, b) => b.misuses - a.misuses || b.live - a.live)) {
      if (!index.has(leftover.id)) index.set(leftover.id, []);
      index.get(leftover.id)?.push(leftover);
    }
  }
  return index.get(id) ?? [];
}

/**
 * @param {Job} job @param {string} verb @param {{launch: Launch}[]} leftovers
 * @param {string | null} [first] the row's own `launch`, which the headline names, and which may
 *   still run or have been cut from the job's list
 * @returns {Blame | null}
 */
function blameOf(job, verb, leftovers, first) {
  /** @type {Map<string, Blame['launches'][number]>} */
  const byName = new Map(first ? [[first, { name: first }]] : []);
  for (const { launch } of leftovers) {
    if (!byName.get(launch.name)?.id) byName.set(launch.name, launch);
  }
  return hasLaunches(job) && byName.size > 0
    ? { verb, launches: [...byName.values()], isWhole: !job.cut?.launches } : null;
}

/** Where some launches leaked, those that only kept a few are left out.
 * @param {Job} job @param {Site} site */
export function siteBlame(job, site) {
  const leftovers = leftoversAt(job, site.id);
  const leakVerb = (/** @type {Site | Leftover} */ { judged }) => LEAK_VERBS.get(judged);
  if (site.growing || leakVerb(site)) {
    return blameOf(job, leakVerb(site) ?? 'leaking in', leftovers.filter(leakVerb), site.launch);
  }
  // The launch that left most need not be one that was too short, unless those have been cut.
  const doubts = leftovers.filter((one) => one.judged);
  if (site.judged) return blameOf(job, 'left by', doubts, doubts.length ? null : site.launch);
  return blameOf(job, 'left by', leftovers.filter((one) => one.live > 0),
    site.counts.live > 0 ? site.launch : null);
}

/** @param {Job} job @param {Kind} kind @param {Finding} finding */
export function findingBlame(job, kind, finding) {
  // A launch counts its misuses by site, which does not tell one site's findings apart.
  const isAlone = kind.findings.every((one) => one === finding || one.site_id !== finding.site_id);
  const misused = leftoversAt(job, finding.site_id).filter((one) => isAlone && one.misuses > 0);
  return blameOf(job, 'in', misused, finding.launch);
}

/**
 * Ranks of several launches share numbers, so each gets its launch's name, in their order. The id
 * of a launch that was cut still tells its ranks from the others.
 * @param {Job} job @param {Rank[]} ranks @returns {Rank[]}
 */
export function withLaunchNames(job, ranks) {
  if (!hasLaunches(job)) return ranks;
  const places = new Map(job.launches.map(({ id }, place) => [id, place]));
  return ranks.map((rank) => {
    const launchPlace = places.get(rank.launch_id ?? '') ?? places.size;
    return { ...rank, launchPlace, launch: job.launches[launchPlace]?.name ?? rank.launch_id };
  });
}
