// Starts the page, and draws it again whenever data, the address or the pointer changes.
/** @import { Page, Passing } from './types.js' */
import { patch } from './dom.js';
import { daemonFeed, documentFeed } from './feed.js';
import { Poller } from './poller.js';
import { readRoute, routeLink } from './route.js';
import { followTheme } from './theme.js';
import { shellView, unreadableView } from './views/shell.js';

/** @returns {Passing} */
const nothingPassing = () =>
  ({ pointedTime: null, pointedKey: null, pausedEvents: null, moreRows: 0 });

let drawPending = false;
// Whether the page has yet to bring what a followed link points at into view.
let arriving = true;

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
    draw();
  },
  show(changes) {
    Object.assign(thePage.passing, changes);
    drawSoon();
  },
};

function drawSoon() {
  if (drawPending) return;
  drawPending = true;
  (document.hidden ? setTimeout : requestAnimationFrame)(draw);
}

function draw() {
  drawPending = false;
  try {
    const { title, body } = shellView(thePage);
    if (document.title !== title) document.title = title;
    patch(document.body, body);
  } catch (error) {
    console.error(error);
    patch(document.body, unreadableView(String(error)));
  }
  activePoller.settle();

  const destination = arriving && document.querySelector('[data-destination]');
  if (destination instanceof HTMLElement) {
    arriving = false;
    destination.scrollIntoView({ block: 'center' });
    destination.focus({ preventScroll: true });
  }
}

addEventListener('hashchange', () => {
  const route = readRoute();
  if (!route.job || route.job !== thePage.route.job) scrollTo(0, 0);
  Object.assign(thePage, { route, passing: nothingPassing() });
  arriving = true;
  draw();
});
followTheme(draw);
