// One job's screen: its headline, its kinds, and the tab that is chosen.
/** @import { Content } from '../dom.js' */
/** @import { Job, Kind, Page } from '../types.js' */
/** @import { Screen } from './shell.js' */
import { h } from '../dom.js';
import { alertEpisodes } from '../episodes.js';
import { formatCount } from '../format.js';
import { chosenKind, jobKinds, wasUsed } from '../kinds.js';
import { hasLaunches } from '../launches.js';
import { chosen, rememberView, viewLink } from '../route.js';
import { verdictLook } from '../verdict.js';
import { alertsView } from './alerts.js';
import { chartsView } from './charts.js';
import { eventsView } from './events.js';
import { findingsView } from './findings.js';
import { flameView } from './flame.js';
import { headlineView } from './headline.js';
import { absentKindView, kindNotice, kindsView } from './kinds.js';
import { launchesView } from './launches.js';
import { limitsView } from './limits.js';
import { nodesView } from './nodes.js';
import { profileView } from './profile.js';
import { ranksView } from './ranks.js';
import { regionsView } from './regions.js';
import { sitesView } from './sites.js';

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
    { id: 'findings', label: 'Findings', count: kind?.misuse_count, urgent: true,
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
export function jobScreen(page, job) {
  const kinds = jobKinds(job);
  const kind = chosenKind(job, kinds, page.route);
  const tabs = jobTabs(page, job, kind);
  const current = chosen(tabs, page.route.view);
  // Whatever the reader then adjusts stays with this job and kind, also when a newer job starts or
  // the headline turns to another kind.
  const here = { job: job.id, handle: kind?.name ?? page.route.handle };
  /** @type {Page} */
  const pinned = { ...page, amend: (changes) => page.amend({ ...here, ...changes }) };
  rememberView({ ...page.route, ...here, view: current.id });
  const links = tabs.map((tab) => h('a',
    { href: viewLink({ ...here, view: tab.id }), 'aria-current': tab === current && 'page' },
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
