// The frame around every view: the top bar, the daemon's state, and which job and tab to show.
/** @import { Content } from '../dom.js' */
/** @import { Job, Kind, Page } from '../types.js' */
import { h } from '../dom.js';
import { alertEpisodes } from '../episodes.js';
import { formatCount, formatMoment } from '../format.js';
import { chosenKind, jobKinds, wasUsed } from '../kinds.js';
import { hasLaunches } from '../launches.js';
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
import { absentKindView, kindNotice, kindsView } from './kinds.js';
import { launchesView } from './launches.js';
import { limitsView } from './limits.js';
import { nodesView } from './nodes.js';
import { emptyNote, icon, notice } from './parts.js';
import { profileView } from './profile.js';
import { ranksView } from './ranks.js';
import { regionsView } from './regions.js';
import { sitesView } from './sites.js';

const JOBS_CONSIDERED = 20;

/** @typedef {{title?: string, job?: Job, content: Content[]}} Screen */

/**
 * A tab has views of the chosen kind, or one of the whole job.
 * @typedef {{id: string, label: string, count?: number, urgent?: boolean,
 *   views?: ((page: Page, job: Job, kind: Kind) => Content)[],
 *   jobView?: (page: Page, job: Job) => Content}} Tab
 */

/** @param {Page} page @param {Job} job @param {Kind | undefined} kind @returns {Tab[]} */
function jobTabs(page, job, kind) {
  const alerts = alertEpisodes(job.alerts);
  const firing = alerts.filter((alert) => alert.state === 'firing').length;
  return [
    { id: '', label: 'Overview', views: job.headline.level === 'critical'
      ? [limitsView, chartsView, sitesView] : [chartsView, limitsView, sitesView] },
    ...(hasLaunches(job) ? [{ id: 'launches', label: 'Launches', count: job.launch_count,
      jobView: launchesView }] : []),
    { id: 'ranks', label: 'Ranks', count: job.rank_count, views: [ranksView] },
    ...(job.hosts.length > 1
      ? [{ id: 'nodes', label: 'Nodes', count: job.hosts.length, views: [nodesView] }] : []),
    { id: 'flame', label: 'Flame graph', views: [flameView] },
    { id: 'calls', label: 'Calls', views: [profileView] },
    { id: 'regions', label: 'Regions', jobView: regionsView },
    { id: 'findings', label: 'Findings', count: kind?.finding_count, urgent: true,
      views: [findingsView] },
    { id: 'alerts', label: 'Alerts', count: firing || alerts.length, urgent: firing > 0,
      jobView: alertsView },
    ...(page.feed.live ? [{ id: 'events', label: 'Events', views: [eventsView] }] : []),
  ];
}

/** @param {Page} page @param {Job} job @param {Kind | undefined} kind @param {Tab} tab */
function tabPanels(page, job, kind, { views = [], jobView }) {
  if (jobView) return [jobView(page, job)];
  if (!kind) return [absentKindView(job, page.route.handle)];
  if (kind.name && !wasUsed(kind)) return [kindNotice(kind)];
  return [kindNotice(kind), ...views.map((view) => view(page, job, kind))];
}

/** @param {Page} page @param {Job} job @returns {Screen} */
function jobScreen(page, job) {
  const kinds = jobKinds(job);
  const kind = chosenKind(job, kinds, page.route);
  const tabs = jobTabs(page, job, kind);
  const current = chosen(tabs, page.route.view);
  // Whatever the reader then adjusts stays with this job and kind, also when a newer job starts or
  // the headline turns to another kind.
  const here = { job: job.id, handle: kind?.name ?? page.route.handle };
  /** @type {Page} */
  const pinned = { ...page, amend: (changes) => page.amend({ ...here, ...changes }) };
  const links = tabs.map((tab) => h('a',
    { href: routeLink({ ...here, view: tab.id }), 'aria-current': tab === current && 'page' },
    tab.label,
    !!tab.count && [' ', h('span.count', { class: tab.urgent && 'bad' }, formatCount(tab.count))]));
  return {
    title: `${verdictLook(job).label}: ${job.name}`,
    job,
    content: [
      headlineView(page, job, here),
      kindsView(page, job, kinds, kind),
      h('nav.tabs', { 'aria-label': 'Views of this job' }, links),
      h('div.panels', { key: `${current.id} ${here.handle}` },
        ...tabPanels(pinned, job, kind, current)),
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
    const inTrouble = ['exhausted', 'running-out', 'leaking']
      .flatMap((condition) => running.filter((job) => job.condition === condition));
    name = (inTrouble[0] ?? running[0] ?? jobs[0]).id;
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
