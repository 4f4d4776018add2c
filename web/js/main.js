// Starts the page, and draws it again whenever data, the address or the pointer changes.
/** @import { Page, Passing } from './types.js' */
import { daemonFeed, documentFeed } from './feed.js';
import { Poller } from './poller.js';
import { readRoute, routeLink } from './route.js';
import { drawSteadily } from './steady.js';
import { followTheme } from './theme.js';
import { shellView, unreadableView } from './views/shell.js';

/** @returns {Passing} */
const nothingPassing = () => ({ pointedTime: null, pointedKey: null, pausedEvents: null });

let drawPending = false;
// Whether the page has yet to bring what a followed link points at into view.
let arriving = true;
/** @type {Element | null} what it has brought there while its list was still on the way */
let earlyDestination = null;

const embedded = document.getElementById('job-document')?.textContent;
const activePoller = new Poller(drawSoon);

/** @type {Page} */
const thePage = {
  feed: embedded ? documentFeed(JSON.parse(embedded)) : daemonFeed(activePoller),
  route: readRoute(),
  passing: nothingPassing(),
  amend(changes) {
    Object.assign(thePage.route, changes);
    history.replaceState(null, '', routeLink(thePage.route));
    arriving = false;
    draw('reader');
  },
  show(changes) {
    Object.assign(thePage.passing, changes);
    drawSoon();
  },
};

function drawSoon() {
  if (drawPending) return;
  drawPending = true;
  (document.hidden ? setTimeout : requestAnimationFrame)(() => draw('data'));
}

function pageBody() {
  try {
    const { title, body } = shellView(thePage);
    if (document.title !== title) document.title = title;
    return body;
  } catch (error) {
    console.error(error);
    return unreadableView(String(error));
  }
}

/** Brings what the address points at into view, and again once its list has come in full. */
function arrive() {
  const destination = document.querySelector('[data-destination]');
  if (!(destination instanceof HTMLElement)) return;
  arriving = Boolean(destination.closest('[aria-busy=true]'));
  if (arriving && destination === earlyDestination) return;
  earlyDestination = arriving ? destination : null;
  const whole = destination.closest('tbody') ?? destination;
  const { top, bottom, height } = whole.getBoundingClientRect();
  if (top < 0 || bottom > innerHeight) {
    whole.scrollIntoView({ block: height < innerHeight ? 'center' : 'start' });
  }
  destination.focus({ preventScroll: true });
}

/** @param {Parameters<typeof drawSteadily>[1]} cause */
function draw(cause) {
  drawPending = false;
  drawSteadily(pageBody, cause);
  activePoller.settle();
  if (arriving) arrive();
}

addEventListener('hashchange', () => {
  const route = readRoute();
  if (!route.job || route.job !== thePage.route.job) scrollTo(0, 0);
  Object.assign(thePage, { route, passing: nothingPassing() });
  arriving = true;
  draw('link');
});
// A link to the present address changes nothing, but its reader still wants to be taken there.
addEventListener('click', ({ target }) => {
  if (target instanceof Element && target.closest('a')?.href === location.href) arrive();
});
followTheme(() => draw('data'));
