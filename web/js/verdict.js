// The answer to "is it leaking, and where?", in words.
/** @import { Frame, Job, JobSummary, Site } from './types.js' */
import { formatCount, framePlace, fromLeadingFrame, plural, shorten } from './format.js';

/** @typedef {{label: string, tone: string, icon: string}} Look */

/** @type {Record<string, Look>} */
const VERDICT_LOOKS = {
  growing: { label: 'Leaking', tone: 'bad', icon: 'rising' },
  unfreed: { label: 'Unfreed', tone: 'calm', icon: 'level' },
  clean: { label: 'Clean', tone: 'good', icon: 'check' },
  unseen: { label: 'Unseen', tone: 'quiet', icon: 'unknown' },
};

/** @param {JobSummary} job */
export function verdictLook(job) {
  return VERDICT_LOOKS[job.verdict] ?? VERDICT_LOOKS.unseen;
}

/** The sites to blame, the worst first. @param {Job} job @param {Site[]} sites */
export function culprits(job, sites) {
  const holders = sites.filter((site) => !site.ignored && site.counts.live > 0);
  if (job.verdict !== 'growing') return holders;
  const growing = holders.filter((site) => site.growing);
  // A whole rank can grow with no single site doing so for certain.
  return (growing.length ? growing : holders.filter((site) => site.growth_per_minute > 0))
    .sort((a, b) => b.growth_per_minute - a.growth_per_minute);
}

/**
 * A helper is not at fault when its other callers free what it makes. The frame to name is then
 * the first that the leak does not share with them.
 * @param {Site} leak @param {Site[]} sites @returns {Frame | undefined}
 */
export function faultyFrame(leak, sites) {
  const frames = fromLeadingFrame(leak.stack);
  const places = frames.map((frame) => framePlace(frame, (path) => path));
  let shared = 0;
  for (const { growing, counts, stack } of sites) {
    if (growing || counts.freed <= counts.live) continue;
    const others = fromLeadingFrame(stack).map((frame) => framePlace(frame, (path) => path));
    shared = Math.max(shared, places.findIndex((place, depth) => place !== others[depth]));
  }
  return frames[shared]?.user ? frames[shared] : frames[0];
}

/** @param {number} perMinute */
function leakRate(perMinute) {
  if (perMinute >= 0.95) return `${plural(perMinute, 'datatype')} a minute`;
  if (perMinute * 60 >= 0.95) return `${plural(perMinute * 60, 'datatype')} an hour`;
  return 'datatypes';
}

/**
 * The sentence in three parts, of which the middle one is stressed. For a growing job, the place
 * of the leak may follow.
 * @param {JobSummary} job @param {Site[]} blamed @returns {string[]}
 */
export function verdictWords(job, blamed) {
  const name = shorten(job.name || job.id, 60);
  const live = job.counts.live - (job.ignored_live ?? 0);
  const ended = { finished: 'finished', died: 'died' }[job.state] ?? 'was last heard from';
  const running = job.state === 'running';

  if (job.verdict === 'growing') {
    // Types that other sites free can hide a leak from the job's own trend.
    const blamedRate = blamed.reduce((sum, site) => sum + site.growth_per_minute, 0);
    const useJobRate = job.growth_per_minute > 0 && (!job.ignored_live || !blamedRate);
    const rate = leakRate(useJobRate ? job.growth_per_minute : blamedRate);
    return [running ? `${name} is leaking ` : `${name} ${ended} while leaking `, rate, ''];
  }
  if (job.verdict === 'unfreed') {
    return running ? [`${name} holds `, plural(live, 'datatype'), ', with no leak found so far']
      : [`${name} ${ended} with `, plural(live, 'datatype'), ' not freed'];
  }
  if (job.verdict === 'clean') {
    const caveat = (job.ignored_live ? `, apart from ${formatCount(job.ignored_live)} ignored` : '')
      + (job.complete ? '' : ', as far as it was seen');
    return [running ? `${name} has ` : `${name} ${ended} with `, 'no live datatypes', caveat];
  }
  return running ? [`${name} has shown `, 'no MPI process', ' yet']
    : [`${name} ${ended}, and `, 'no MPI process', ' was seen'];
}
