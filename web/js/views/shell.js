// The frame around every view: the top bar, the daemon's state, and which job and tab to show.
/** @import { Content } from '../dom.js' */
/** @import { Job, Page } from '../types.js' */
import { h } from '../dom.js';
import { alertEpisodes } from '../episodes.js';
import { formatCount, formatMoment } from '../format.js';
import { chosen, routeLink } from '../route.js';
import { otherTheme, switchTheme } from '../theme.js';
import { verdictLook } from '../verdict.js';
import { alertsView } from './alerts.js';
import { chartsView } from './charts.js';
import { eventsView } from './events.js';
import { findingsView } from './findings.js';
import { flameView } from './flame.js';
import { headlineView } from './headline.js';
import { jobsView, welcomeView } from './jobs.js';
import { nodesView } from './nodes.js';
import { emptyNote, icon, notice } from './parts.js';
import { profileView } from './profile.js';
import { ranksView } from './ranks.js';
import { regionsView } from './regions.js';
import { sitesView } from './sites.js';

const JOBS_CONSIDERED = 20;

/** @typedef {{title?: string, job?: Job, content: Content[]}} Screen */

/**
 * @param {Page} page @param {Job} job
 * @returns {{id: string, label: string, count?: number, urgent?: boolean,
 *   views: ((page: Page, job: Job) => Content)[]}[]}
 */
function jobTabs(page, job) {
  const alerts = alertEpisodes(job.alerts);
  const firing = alerts.filter((alert) => alert.state === 'firing').length;
  return [
    { id: '', label: 'Overview', views: [chartsView, sitesView] },
    { id: 'ranks', label: 'Ranks', count: job.rank_count, views: [ranksView] },
    ...(job.hosts.length > 1
      ? [{ id: 'nodes', label: 'Nodes', count: job.hosts.length, views: [nodesView] }] : []),
    { id: 'flame', label: 'Flame graph', views: [flameView] },
    { id: 'calls', label: 'Calls', views: [profileView] },
    { id: 'regions', label: 'Regions', views: [regionsView] },
    { id: 'findings', label: 'Findings', count: job.finding_count, urgent: true,
      views: [findingsView] },
    { id: 'alerts', label: 'Alerts', count: firing || alerts.length, urgent: firing > 0,
      views: [alertsView] },
    ...(page.feed.live ? [{ id: 'events', label: 'Events', views: [eventsView] }] : []),
  ];
}

/** @param {Page} page @param {Job} job @returns {Screen} */
function jobScreen(page, job) {
  const tabs = jobTabs(page, job);
  const current = chosen(tabs, page.route.view);
  // Whatever the reader then adjusts stays with this job, also when a newer one starts.
  /** @type {Page} */
  const pinned = { ...page, amend: (changes) => page.amend({ job: job.id, ...changes }) };
  const links = tabs.map((tab) => h('a',
    { href: routeLink({ job: job.id, view: tab.id }), 'aria-current': tab === current && 'page' },
    tab.label,
    !!tab.count && [' ', h('span.count', { class: tab.urgent && 'bad' }, formatCount(tab.count))]));
  return {
    title: `${verdictLook(job).label}: ${job.name}`,
    job,
    content: [
      headlineView(page, job),
      h('nav.tabs', { 'aria-label': 'Views of this job' }, links),
      h('div.panels', { key: current.id }, ...current.views.map((view) => view(pinned, job))),
    ],
  };
}

/** @param {string} title @param {Content[]} content @returns {Screen} */
function messageScreen(title, ...content) {
  return { title, content: [h('div.welcome', null, h('h1', null, title), ...content)] };
}

/** @param {Page} page @returns {Screen} */
function pickScreen(page) {
  const { feed, route } = page;
  const loading = feed.trouble() ? messageScreen('Nothing to show yet')
    : { content: [h('h1.unseen', null, 'typewatch'), emptyNote('Loading…')] };
  if (route.view === 'jobs' && feed.live) return { title: 'Jobs', content: [jobsView(page)] };

  let name = route.job;
  if (!name) {
    const jobs = feed.jobs(JOBS_CONSIDERED)?.jobs;
    if (!jobs) return loading;
    if (!jobs.length) return { content: [welcomeView(page)] };
    const running = jobs.filter((job) => job.state === 'running');
    name = (running.find((job) => job.condition === 'leaking') ?? running[0] ?? jobs[0]).id;
  }
  const { value, failure } = feed.job(name);
  if (failure?.status && !feed.trouble()) {
    return messageScreen(failure.status === 404 ? 'No such job' : 'This job cannot be shown',
      h('p', null, failure.message), h('p', null, allJobsLink('See all jobs')));
  }
  return value ? jobScreen(page, value) : loading;
}

/** @param {string} text @param {boolean} [current] */
function allJobsLink(text, current) {
  return h('a', { href: routeLink({ view: 'jobs' }), 'aria-current': current && 'page' }, text);
}

/** @param {Page} page */
function connectionLabel({ feed }) {
  if (!feed.live) return h('span.connection', null, `Report of ${formatMoment(feed.now())}`);
  if (feed.trouble()) return h('span.connection.off', null, icon('cross'), 'Offline');
  const host = feed.status()?.host;
  return host && h('span.connection.on', null, 'Live', h('span.wide', null, ` on ${host}`));
}

/** @param {Page} page @param {Job | undefined} job */
function topBar(page, job) {
  const themeLabel = `Switch to the ${otherTheme()} theme`;
  return h('header.top', null, h('div.column', null,
    h('a.brand', { href: '#' }, icon('logo'), 'typewatch'),
    h('nav.crumbs', { 'aria-label': 'Jobs' },
      page.feed.live && allJobsLink('Jobs', page.route.view === 'jobs'),
      job && h('span.wide', null, job.name)),
    connectionLabel(page),
    h('button.icon-button', {
      'aria-label': themeLabel,
      title: themeLabel,
      onclick: () => {
        switchTheme();
        page.show({});
      },
    }, icon(otherTheme()))));
}

/** @param {Page} page @param {Screen} screen */
function troubleBanner({ feed }, screen) {
  const trouble = feed.trouble();
  if (!trouble) return null;
  if (trouble.status) {
    return notice('warn', 'warning', h('b', null, 'The daemon refuses this page: '),
      trouble.message, ' ', [401, 403].includes(trouble.status)
        && h('button.button', { onclick: () => location.reload() }, 'Log in again'));
  }
  return notice('warn', 'warning', h('b', null, 'The daemon is gone. '),
    screen.job && 'This is the last that it sent. ',
    'The page reconnects by itself when it is back.');
}

/** @param {Page} page */
export function shellView(page) {
  const screen = pickScreen(page);
  const offline = page.feed.trouble() && 'Offline';
  return {
    title: [offline, screen.title, 'typewatch'].filter(Boolean).join(' · '),
    body: [
      topBar(page, screen.job),
      h('div.trouble.column', { role: 'status' }, troubleBanner(page, screen)),
      h('main.column', null, ...screen.content),
    ],
  };
}

/** @param {string} reason */
export function unreadableView(reason) {
  const { content } = messageScreen('This job cannot be shown',
    h('p', null, `Its document is damaged, or from another version of typewatch (${reason}).`),
    h('p', null, allJobsLink('See all jobs')));
  return [h('main.column', null, ...content)];
}
