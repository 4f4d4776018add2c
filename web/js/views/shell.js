// The frame around every view: the top bar, the daemon's state, and which job to show.
/** @import { Content } from '../dom.js' */
/** @import { Route } from '../route.js' */
/** @import { Job, Page } from '../types.js' */
import { h } from '../dom.js';
import { formatMoment } from '../format.js';
import { routeLink } from '../route.js';
import { otherTheme, switchTheme } from '../theme.js';
import { jobScreen } from './job.js';
import { jobsView, noJobsView } from './jobs.js';
import { emptyNote, icon } from './parts.js';
import { troubleBanner } from './trouble.js';

/** @typedef {{title?: string, job?: Job, content: Content[]}} Screen */

/** @param {string} title @param {Content[]} content @returns {Screen} */
function messageScreen(title, ...content) {
  return { title, content: [h('div.welcome', null, h('h1', null, title), ...content)] };
}

/** @type {Job | undefined} shown until it has come again, under its id */
let justResolvedJob;

/** @type {Route} how the reader left the list of jobs */
let jobsRoute = { view: 'jobs' };

/**
 * Puts a job's id in the address, since no job, "latest" and a batch job's id would all come to
 * mean another. @param {Page} page @param {string} id
 */
function keepToJob({ route }, id) {
  route.job = id;
  history.replaceState(null, '', routeLink(route));
}

/** @param {Page} page @returns {ReturnType<Page['feed']['job']>} */
function addressedJob(page) {
  const { feed, route } = page;
  const answer = feed.job(route.job);
  if (feed.live && answer.value && answer.value.id !== route.job) {
    justResolvedJob = answer.value;
    keepToJob(page, answer.value.id);
    return addressedJob(page);
  }
  if (answer.value || justResolvedJob?.id !== route.job) justResolvedJob = undefined;
  return { value: answer.value ?? justResolvedJob, failure: answer.failure };
}

/** @param {{status: number, message: string}} failure */
function failedJobScreen({ status, message }) {
  return messageScreen(status === 404 ? 'No such job' : 'This job cannot be shown',
    h('p', null, message),
    status === 404 && h('p.muted', null, 'If it is about to start, it appears here by itself.'),
    h('p', null, allJobsLink('See all jobs')));
}

/** @param {Page} page @returns {Screen} */
function pickScreen(page) {
  const { feed, route } = page;
  const loading = feed.trouble() ? messageScreen('Nothing to show yet')
    : { content: [h('h1.unseen', null, 'typewatch'), emptyNote('Loading…')] };
  if (route.view === 'jobs' && feed.live) {
    jobsRoute = route;
    return { title: 'Jobs', content: jobsView(page) };
  }
  if (!route.job && feed.live) {
    const list = feed.jobs({ running_first: 1, limit: 1 });
    if (!list) return loading;
    if (!list.jobs.length) return { content: noJobsView(page, list) };
    keepToJob(page, list.jobs[0].id);
  }
  const { value, failure } = addressedJob(page);
  if (failure?.status && !feed.trouble()) return failedJobScreen(failure);
  return value ? jobScreen(page, value) : loading;
}

/** @param {string} text @param {Route} [route] @param {boolean} [current] */
function allJobsLink(text, route = { view: 'jobs' }, current = false) {
  return h('a', { href: routeLink(route), 'aria-current': current && 'page' }, text);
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
      page.feed.live && allJobsLink('Jobs', jobsRoute, page.route.view === 'jobs'),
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
