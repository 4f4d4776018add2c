// The top of a job's page: the verdict, the place to look, and what limits their truth.
/** @import { Job, Page, Site } from '../types.js' */
import { h } from '../dom.js';
import {
  formatCount, formatMoment, formatSpan, frameName, framePlace, fromLeadingFrame,
  plural, shorten, toSeconds,
} from '../format.js';
import { routeLink } from '../route.js';
import { verdictLook } from '../verdict.js';
import { jobSeconds } from './jobs.js';
import { nodeAge } from './nodes.js';
import { icon, notice, stateBadge } from './parts.js';

const FRAMES_SHOWN = 3;

/** Its line links to the site. @param {Job} job @param {Site} [site] */
function headlineWords(job, site) {
  const { text, frame } = job.headline;
  const place = frame ? framePlace(frame) : '';
  const at = text.lastIndexOf(place);
  if (!site || !place || at < 0) return text;
  return [text.slice(0, at), h('a', { href: routeLink({ job: job.id, site: site.id }) }, place),
    text.slice(at + place.length)];
}

/** @param {Site} site */
function culpritLine(site) {
  const chain = fromLeadingFrame(site.stack).slice(0, FRAMES_SHOWN).flatMap((frame, i) => [
    i ? ' ← ' : ', made in ',
    h('span.unbroken', null, h('code', null, shorten(frameName(frame), 60)),
      ` (${framePlace(frame)})`)]);
  return h('p.culprit', null,
    `${formatCount(site.counts.live)} live from `, h('code', null, site.example || site.call),
    chain);
}

/** @param {Page} page @param {Job} job */
function jobLine(page, job) {
  const seconds = jobSeconds(page, job);
  const span = seconds < 1 ? 'less than a second' : formatSpan(seconds);
  const items = [
    job.state === 'running' ? `for ${span}` : `after ${span}`,
    job.exit_status != null && `exit status ${job.exit_status}`,
    plural(job.rank_count, 'rank')
      + (job.hosts.length > 1 ? ` on ${plural(job.hosts.length, 'node')}` : ''),
    `started ${formatMoment(toSeconds(job.started))} by ${job.user}`,
    `job ${job.id}`,
    job.scheduler_id && `batch job ${job.scheduler_id}`,
    job.mpi && shorten(job.mpi.replace(/ Version:\s*/, ' '), 40),
  ];
  return h('ul.job-line', null, h('li', null, stateBadge(job.state), ' ', items[0]),
    items.slice(1).map((item) => item && h('li', null, item)),
    job.command.length > 0 && h('li', { title: job.command.join(' ') },
      h('code', null, shorten(job.command.join(' '), 80))));
}

/** @param {Page} page @param {Job} job */
function jobNotices(page, job) {
  const nodesLink = h('a', { href: routeLink({ job: job.id, view: 'nodes' }) }, 'See the nodes');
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

/** @param {Page} page @param {Job} job */
export function headlineView(page, job) {
  const look = verdictLook(job);
  const blamed = job.sites.find((site) => site.id === job.headline.site_id);
  return [
    h(`div.headline.${look.tone}`, null, h('span.emblem', null, icon(look.icon)),
      h('h1', null, headlineWords(job, blamed)), blamed && culpritLine(blamed),
      jobLine(page, job)),
    h('div.notices', { key: 'notices' }, jobNotices(page, job)),
    h('p.unseen', { role: 'status' }, `Verdict: ${look.label}`),
  ];
}
