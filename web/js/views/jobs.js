// Running and past jobs, and what to do when there is none.
/** @import { JobSummary, Page } from '../types.js' */
import { h } from '../dom.js';
import {
  aboutSpan, formatCount, formatMoment, formatRate, formatSpan, plural, toSeconds,
} from '../format.js';
import { jobFigures } from '../kinds.js';
import { routeLink } from '../route.js';
import {
  badge, card, emptyNote, icon, moreRowsFooter, rowLimit, stateBadge, table, verdictBadge,
} from './parts.js';

/** How long it has run, as far as anyone knows. @param {Page} page @param {JobSummary} job */
export function jobSeconds({ feed }, job) {
  const current = job.state === 'running' && !feed.trouble();
  const end = Math.max(current ? feed.now() : 0, toSeconds(job.ended ?? job.updated));
  return end - toSeconds(job.started);
}

/** The headline's forecast in short, if it has one. @param {JobSummary} job */
export function timeLeftWords({ headline, limits }) {
  if (headline.seconds_left == null) return null;
  if (limits?.find((limit) => limit.resource === headline.resource)?.after_time_limit) {
    return 'the time limit comes first';
  }
  const doubt = headline.level === 'critical' ? '' : ' at this rate';
  return `${aboutSpan(headline.seconds_left)} left${doubt}`;
}

/** @param {Page} page */
export function welcomeView(page) {
  const host = page.feed.status()?.host;
  return h('div.welcome', null, h('span.emblem.calm', null, icon('logo')),
    h('h1', null, 'No job yet'),
    h('p', null, `Start one${host ? ` on ${host}` : ''}, and it appears here by itself:`),
    h('pre', null, 'typewatch run -- mpiexec -n 4 ./your-program'),
    h('p.muted', null, 'No need to recompile. With -g, leaks are named by file and line.'));
}

/** @param {JobSummary} job */
function jobCell(job) {
  const { findings } = jobFigures(job);
  return [h('a.lead', { href: routeLink({ job: job.id }) }, job.name || job.id), ' ',
    findings > 0 && badge('bad', 'warning', plural(findings, 'finding')), ' ',
    !job.complete && badge('warn', null, 'incomplete'),
    h('div.subline', null, [job.id, job.scheduler_id, job.user].filter(Boolean).join(' · '))];
}

/** @param {JobSummary} job */
function verdictCell(job) {
  const left = timeLeftWords(job);
  return [verdictBadge(job), ' ',
    left && h('div.subline', { class: job.headline.level === 'critical' && 'hot' }, left)];
}

/** @param {JobSummary} job */
function liveCell(job) {
  const { live, noun, otherLive } = jobFigures(job);
  return [h('span.lead', null, formatCount(live)), ' ', live > 0
    && h('div.subline', null, live === 1 ? noun : `${noun}s`,
      otherLive > 0 && h('span.wider', null, ` and ${plural(otherLive, 'other')}`))];
}

/** @param {JobSummary} job */
function growthCell(job) {
  const { growth, growing } = jobFigures(job);
  return h('span', { class: growing ? 'hot' : 'muted' }, formatRate(growth));
}

/** @param {Page} page @param {JobSummary[]} jobs */
function jobTable(page, jobs) {
  return table([
    { head: 'Job', class: 'grow', cell: jobCell },
    { head: 'Verdict', class: 'status', cell: verdictCell },
    { head: 'State', class: 'status wide', cell: (job) => stateBadge(job.state) },
    { head: 'Live', class: 'number held', cell: liveCell },
    { head: 'Growth', class: 'number wider', cell: growthCell },
    { head: 'Ranks', class: 'number widest', cell: (job) => formatCount(job.rank_count) },
    { head: 'Started', class: 'number widest moment',
      cell: (job) => formatMoment(toSeconds(job.started)) },
    { head: 'Duration', class: 'number wider span',
      cell: (job) => formatSpan(jobSeconds(page, job)) },
  ], jobs, (job) => job.id);
}

/** @type {{jobs: JobSummary[], total: number} | undefined} shown until a longer list has come */
let lastJobList;

/** @param {Page} page */
export function jobsView(page) {
  const list = lastJobList = page.feed.jobs({ limit: rowLimit(page, 50) }) ?? lastJobList;
  if (list?.jobs.length === 0) return welcomeView(page);
  const isCritical = (/** @type {JobSummary} */ job) => Number(job.headline.level === 'critical');
  const running = (list?.jobs ?? []).filter((job) => job.state === 'running')
    .sort((a, b) => isCritical(b) - isCritical(a));
  const past = list?.jobs.filter((job) => job.state !== 'running') ?? [];
  return [
    h('h1.page-title', null, 'Jobs'),
    !list ? emptyNote('Loading…') : h('div.panels', null,
      card('Running', null, running.length ? jobTable(page, running)
        : emptyNote('No job is running.')),
      card('Past', null, past.length ? jobTable(page, past) : emptyNote('No job has ended.'),
        moreRowsFooter(page, list.jobs.length, list.total))),
  ];
}
