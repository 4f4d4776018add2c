// A sample of the most recent calls, newest first.
/** @import { CallEvent, Job, Kind, Page } from '../types.js' */
import { h } from '../dom.js';
import { formatClock, toSeconds } from '../format.js';
import { isHeld } from '../steady.js';
import { badge, card, emptyNote, frameLabel, moreRowsFooter, rowLimit, table } from './parts.js';

/** @type {CallEvent[]} */
let lastEvents = [];

/** @param {CallEvent} event */
function eventKey(event) {
  return String(event.sequence);
}

/** @param {CallEvent} event */
function eventCall(event) {
  return [h('code', null, event.call), ' ',
    event.result !== 0 && badge('bad', 'cross', `error ${event.result}`)];
}

/** @param {Page} page @param {Job} job @param {Kind} kind */
export function eventsView(page, job, kind) {
  const { pausedEvents } = page.passing;
  const latest = pausedEvents ?? page.feed.events(job, kind);
  // A call has no figures that change, so the whole list waits for a reader who holds one.
  const waits = lastEvents.some((event) => isHeld(eventKey(event)));
  const events = waits ? lastEvents : latest;
  lastEvents = events ?? [];
  if (!events?.length) {
    const none = job.state === 'running' ? `No ${kind.noun} call has been sampled on this node.`
      : 'Single calls are kept only while a job runs.';
    return card('Recent events', null, emptyNote(events ? none : 'Loading…'));
  }
  const shown = events.slice(-rowLimit(page, 50)).reverse();
  const tools = [
    h('span.muted', null, 'A sample', h('span.wide', null,
      waits ? ', paused while you point at it' : ': the counts do not depend on it')),
    h('button.button', { onclick: () => page.show({ pausedEvents: pausedEvents ? null : events }) },
      pausedEvents ? 'Resume' : 'Pause'),
  ];
  return card('Recent events', tools, table([
    { head: 'Time', class: 'muted wide', cell: (event) => formatClock(toSeconds(event.time)) },
    { head: 'Rank', class: 'number', cell: (event) => String(event.rank ?? '–') },
    { head: 'Call', class: 'call', cell: eventCall },
    { head: 'Handle', class: 'muted wider', cell: (event) => h('code', null, event.value) },
    { head: 'Place', class: 'grow',
      cell: (event) => (event.frame ? frameLabel(event.frame) : '–') },
  ], shown, eventKey), moreRowsFooter(page, shown.length, events.length));
}
