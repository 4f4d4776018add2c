// The frame around every view: the top bar, the daemon's state, and which job to show.
/** @import { Content } from '../dom.js' */
/** @import { Job, Page } from '../types.js' */
import { h } from '../dom.js';
import { formatMoment } from '../format.js';
import { routeLink } from '../route.js';
import { otherTheme, switchTheme } from '../theme.js';
import { jobScreen } from './job.js';
import { jobsView, welcomeView } from './jobs.js';
import { emptyNote, icon } from './parts.js';
import { troubleBanner } from './trouble.js';

const JOBS_CONSIDERED = 20;

/** @typedef {{title?: string, job?: Job, content: Content[]}} Screen */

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
    const jobs = feed.jobs({ limit: JOBS_CONSIDERED })?.jobs;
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
