// Running and past jobs, and what to do when there is none.
/** @import { JobList } from '../feed.js' */
/** @import { JobSummary, Page } from '../types.js' */
import { h } from '../dom.js';
import {
  aboutSpan, formatCount, formatMoment, formatRate, formatSpan, plural, toSeconds,
} from '../format.js';
import { jobFigures } from '../kinds.js';
import { routeLink } from '../route.js';
import {
  clearJobFilters, jobFilterBar, jobFilters, jobSortHead, jobSorting,
} from './jobfilters.js';
import {
  badge, card, emptyNote, icon, moreRowsFooter, notice, rowLimit, stateBadge, table, verdictBadge,
} from './parts.js';

const MOST_LISTED_JOBS = 10000;
const MOST_DAMAGED_SHOWN = 10;

/** @typedef {JobList & {running?: number, unreadable_reasons?: Record<string, string>}} JobPage */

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
function welcomeView(page) {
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
    h('div.subline', null,
      [job.id, job.scheduler_alias ?? job.scheduler_id, job.user].filter(Boolean).join(' · '))];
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
    { ...jobSortHead(page, 'name', 'Job'), class: 'grow', cell: jobCell },
    { ...jobSortHead(page, 'level', 'Verdict'), class: 'status', cell: verdictCell },
    { ...jobSortHead(page, 'state', 'State'), class: 'status wide',
      cell: (job) => stateBadge(job.state) },
    { head: 'Live', class: 'number held', cell: liveCell },
    { head: 'Growth', class: 'number wider', cell: growthCell },
    { head: 'Ranks', class: 'number widest', cell: (job) => formatCount(job.rank_count) },
    { ...jobSortHead(page, 'started', 'Started'), class: 'number widest moment',
      cell: (job) => formatMoment(toSeconds(job.started)) },
    { head: 'Duration', class: 'number wider span',
      cell: (job) => formatSpan(jobSeconds(page, job)) },
  ], jobs, (job) => job.id);
}

/** @param {JobPage} list */
function damagedJobsCard({ unreadable: ids = [], unreadable_reasons: reasons = {} }) {
  const unshown = ids.length - MOST_DAMAGED_SHOWN;
  return ids.length > 0 && card('Cannot be read', null,
    h('div.card-body', null, ids.slice(0, MOST_DAMAGED_SHOWN).map((id) =>
      notice('warn', 'warning', h('b', null, `Job ${id} cannot be read. `), reasons[id]))),
    unshown > 0 && h('p.card-foot', null, h('span', null, `${formatCount(unshown)} more. `,
      h('code', null, 'typewatch jobs'), ' lists them all.')));
}

/** For a daemon that has no job that it can read. @param {Page} page @param {JobPage} list */
export function noJobsView(page, list) {
  const damaged = damagedJobsCard(list);
  return damaged ? [h('h1.page-title', null, 'No job can be shown'), damaged] : [welcomeView(page)];
}

/** @param {Page} page @param {JobPage} list @param {boolean} isFiltered */
function jobCards(page, list, isFiltered) {
  const { jobs, total } = list;
  if (!jobs.length) {
    return [h('div.card', { key: 'none' }, emptyNote('No job matches. ',
      h('button.button', { onclick: () => clearJobFilters(page) }, 'Clear the filters'))),
    damagedJobsCard(list)];
  }
  const running = jobs.filter((job) => job.state === 'running');
  const past = jobs.filter((job) => job.state !== 'running');
  const more = jobs.length < MOST_LISTED_JOBS && moreRowsFooter(page, jobs.length, total);
  return [
    card('Running', null, running.length ? jobTable(page, running)
      : emptyNote(isFiltered ? 'No running job matches.' : 'No job is running.')),
    damagedJobsCard(list),
    card('Past', null, past.length > 0 && jobTable(page, past),
      total === list.running
      && emptyNote(isFiltered ? 'No past job matches.' : 'No job has ended.'),
      more),
  ];
}

/** @type {{list: JobPage, isFiltered: boolean} | undefined} shown until the next has come */
let lastJobList;

/** @param {Page} page */
export function jobsView(page) {
  const filters = jobFilters(page.route);
  // However many jobs run, none of them is behind "Show more".
  const runningCount = lastJobList?.list.running ?? 0;
  /** @type {JobPage | undefined} */
  const fresh = page.feed.jobs({ ...filters, ...jobSorting(page.route),
    limit: Math.min(MOST_LISTED_JOBS, Math.max(rowLimit(page, 50), runningCount)) });
  if (fresh) lastJobList = { list: fresh, isFiltered: Object.values(filters).some(Boolean) };
  const title = h('h1.page-title', null, 'Jobs');
  if (!lastJobList) return [title, emptyNote('Loading…')];
  const { list, isFiltered } = lastJobList;
  if (!list.jobs.length && !isFiltered) return noJobsView(page, list);
  return [title, h('div.panels', { 'aria-busy': String(!fresh) },
    jobFilterBar(page), ...jobCards(page, list, isFiltered))];
}
