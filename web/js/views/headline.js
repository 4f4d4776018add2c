// The top of a job's page: the verdict, the place to look, and what limits their truth.
/** @import { Route } from '../route.js' */
/** @import { Job, Page, Site } from '../types.js' */
import { h } from '../dom.js';
import {
  aboutSpan, formatCount, formatMoment, formatRanks, formatSpan, frameName, framePlace,
  fromLeadingFrame, hasNoLine, judgedWords, leastCount, plural, shorten, toSeconds,
} from '../format.js';
import { countRanges } from '../holdings.js';
import { jobKinds } from '../kinds.js';
import { hasLaunches } from '../launches.js';
import { routeLink, siteLink, viewLink } from '../route.js';
import { verdictLook } from '../verdict.js';
import { ranksLink } from './holdings.js';
import { jobSeconds, timeLeftWords } from './jobs.js';
import { watchedWords } from './kinds.js';
import { nodeAge } from './nodes.js';
import { icon, levelBadge, notice, stateBadge, viaLabel } from './parts.js';

const FRAMES_SHOWN = 3;

/** The site that the headline blames, if it came with the job, and the way to it or to the finding.
 * @param {Job} job @returns {{site?: Site, href?: string}} */
function findBlamed(job) {
  const { handle, site_id: id } = job.headline;
  const kind = jobKinds(job).find((one) => one.name === handle);
  if (!kind || !id) return {};
  if (kind.condition === 'misuse') {
    return { href: routeLink({ job: job.id, handle: kind.name, view: 'findings' }) };
  }
  return { site: kind.sites.find((site) => site.id === id), href: siteLink(job.id, kind.name, id) };
}

/** Its line is a link. @param {Job} job @param {string} [href] */
function headlineWords(job, href) {
  const { text, frame } = job.headline;
  const place = frame ? framePlace(frame) : '';
  const at = text.lastIndexOf(place);
  if (!href || !place || at < 0) return text;
  return [text.slice(0, at), h('a', { href }, place),
    text.slice(at + place.length)];
}

/** @param {Site} site */
function culpritLine(site) {
  const chain = fromLeadingFrame(site.stack).slice(0, FRAMES_SHOWN).flatMap((frame, i) => [
    i ? ' ← ' : ', made in ',
    h('span.unbroken', null, h('code', null, shorten(frameName(frame), 60)),
      ` (${framePlace(frame)})`), !i && viaLabel(site.via)]);
  const judgement = judgedWords(site);
  // The headline has said all that is known.
  if (hasNoLine(site)) return null;
  return h('p.culprit', null,
    `${leastCount(site, site.counts.live)} live from `, h('code', null, site.example || site.call),
    chain, judgement && `; ${judgement}`);
}

/** The way to the ranks that the headline blames for a leak or a limit. @param {Job} job */
function blamedRanksLine(job) {
  const { handle, site_id: id, rank_ranges: ranges } = job.headline;
  const leaks = ['exhausted', 'running-out', 'leaking'].includes(job.condition);
  return leaks && handle && ranges && job.rank_count > 1
    && h('p.onward', null, h('a', { href: ranksLink(job, handle, ranges, id) },
      `See ${countRanges(ranges) === 1 ? 'the sites of ' : ''}${formatRanks(ranges)}`));
}

/** @param {Page} page @param {Job} job */
function jobLine(page, job) {
  const seconds = jobSeconds(page, job);
  const span = seconds < 1 ? 'less than a second' : formatSpan(seconds);
  const allowed = job.state === 'running' ? toSeconds(job.time_limit) - page.feed.now() : 0;
  const left = timeLeftWords(job);
  const items = [
    job.state === 'running' ? `for ${span}` : `after ${span}`,
    allowed > 0 && `time limit in ${aboutSpan(allowed)}`,
    job.exit_status != null && `exit status ${job.exit_status}`,
    plural(job.rank_count, 'rank')
      + (hasLaunches(job) ? ` in ${formatCount(job.launch_count ?? 0)} launches` : '')
      + (job.hosts.length > 1 ? ` on ${plural(job.hosts.length, 'node')}` : ''),
    `started ${formatMoment(toSeconds(job.started))} by ${job.user}`,
    `job ${job.id}`,
    job.scheduler_id && `batch job ${job.scheduler_alias ?? job.scheduler_id}`,
    watchedWords(job),
    job.mpi && shorten(job.mpi.replace(/ Version:\s*/, ' '), 40),
  ];
  return h('ul.job-line', null,
    (job.headline.level === 'critical' || job.condition === 'leaking')
      && h('li', null, levelBadge(job.headline.level, left ? `: ${left}` : '')),
    h('li', null, stateBadge(job.state), ' ', items[0]),
    items.slice(1).map((item) => item && h('li', null, item)),
    // Of several launches, it is only that of the first.
    job.command.length > 0 && !hasLaunches(job) && h('li', { title: job.command.join(' ') },
      h('code', null, shorten(job.command.join(' '), 80))));
}

/** @param {Page} page @param {Job} job @param {Route} here */
function jobNotices(page, job, here) {
  const nodesLink = h('a', { href: viewLink({ ...here, view: 'nodes' }) }, 'See the nodes');
  const oldest = Math.max(0, ...job.hosts.map((host) => nodeAge(page, host) ?? 0));
  return [
    job.state === 'lost' && notice('warn', 'warning', h('b', null, 'Contact was lost. '),
      `Nothing has updated this job since ${formatMoment(toSeconds(job.updated))}.`),
    !job.complete && notice('warn', 'warning', h('b', null, 'The counts are incomplete. '),
      job.incomplete_reasons.join(' ')),
    job.hosts.length > 1 && job.state === 'running' && notice('quiet', 'clock',
      `Merged from ${plural(job.hosts.length, 'node')}; `
      + `the oldest data is ${formatSpan(oldest)} old. `, nodesLink),
    job.verdict === 'unseen' && job.state !== 'running' && notice('quiet', 'info',
      h('code', null, 'typewatch doctor PROGRAM'), ' says whether a program can be watched.'),
    ...job.notes.map((note) => notice('quiet', 'info', note)),
  ];
}

/** @param {Page} page @param {Job} job @param {Route} here the job and kind that are shown */
export function headlineView(page, job, here) {
  const look = verdictLook(job);
  const { site, href } = findBlamed(job);
  return [
    h(`div.headline.${look.tone}`, null, h('span.emblem', null, icon(look.icon)),
      h('h1', null, headlineWords(job, href)), site && culpritLine(site), blamedRanksLine(job),
      jobLine(page, job)),
    h('div.notices', { key: 'notices' }, jobNotices(page, job, here)),
    h('p.unseen', { role: 'status' }, `Verdict: ${look.label}`),
  ];
}
