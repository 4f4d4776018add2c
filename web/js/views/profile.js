// Calls and their cost, by MPI routine and by the program's function.
/** @import { Cost, FunctionCost, Job, Kind, Page, Profile } from '../types.js' */
/** @import { Column } from './parts.js' */
import { h } from '../dom.js';
import { baseName, formatCost, formatCount, formatShare, plural, shorten } from '../format.js';
import {
  card, disclosure, emptyNote, meter, moreRowsFooter, openableTable, shownRows, table,
} from './parts.js';

const NEIGHBOURS_SHOWN = 12;

/** @param {Profile} profile @returns {Column<Cost>[]} */
function costColumns(profile) {
  return [
    { head: 'Calls', class: 'number lead', cell: (cost) => formatCount(cost.calls) },
    { head: 'Mean', class: 'number wide',
      cell: (cost) => formatCost(cost.calls && cost.seconds / cost.calls) },
    { head: 'Time', class: 'number', cell: (cost) => formatCost(cost.seconds) },
    { head: 'Share of time', class: 'wider',
      cell: (cost) => meter(profile.seconds && cost.seconds / profile.seconds) },
  ];
}

/** @param {Cost} cost */
function functionLabel(cost) {
  return [h('span.function', null, shorten(cost.name, 100)), ' ',
    h('span.place', null, baseName(cost.file ?? ''))];
}

/** @param {string} title @param {Cost[] | undefined} costs */
function neighbourList(title, costs = []) {
  const more = costs.length - NEIGHBOURS_SHOWN;
  return h('div', null, h('h3', null, title), h('ul.neighbours', null,
    costs.slice(0, NEIGHBOURS_SHOWN).map((cost) => h('li', null,
      h('span', null, functionLabel(cost)), ' ',
      h('span.muted', null, `${plural(cost.calls, 'MPI call')}, ${formatCost(cost.seconds)}`))),
    more > 0 && h('li.muted', null, `and ${formatCount(more)} more`),
    !costs.length && h('li.muted', null, 'Nothing')));
}

/** @param {Page} page @param {Profile} profile */
function functionsCard(page, profile) {
  const keyOf = (/** @type {Cost} */ cost) => `${cost.name} ${cost.file ?? ''}`;
  const openKey = page.route.function;
  const shown = shownRows(page, profile.functions, keyOf, 25, { openKey });
  /** @type {Column<FunctionCost>[]} */
  const columns = [
    { head: 'Function', class: 'grow',
      cell: (cost) => disclosure(page, 'function', keyOf(cost), functionLabel(cost)) },
    { head: 'With callees', class: 'number wide muted',
      cell: (cost) => formatCost(cost.total_seconds) },
    ...costColumns(profile),
  ];
  return card('By function', null,
    openableTable(columns, shown, keyOf, openKey, (cost) => h('div.stacks', null,
      neighbourList('Called by', cost.callers), neighbourList('Calls', cost.callees))),
    moreRowsFooter(page, shown.length, profile.functions.length));
}

/** @param {Page} page @param {Job} job @param {Kind} kind */
export function profileView(page, job, kind) {
  const profile = page.feed.profile(job, kind);
  if (!profile?.routines.length) {
    return card('By routine', null,
      emptyNote(!profile && page.feed.live ? 'Loading…' : `No ${kind.noun} call has been seen.`));
  }
  const routines = [...profile.routines].sort((a, b) => b.calls - a.calls);
  return [
    card('By routine', null,
      h('p.card-body', null, h('span', null,
        h('b', null, `${formatShare(profile.share)} of the run`), ` went to ${kind.noun}s: `
        + `${plural(profile.calls, 'call')} took ${formatCost(profile.seconds)} over all ranks. `,
        h('span.muted', null, 'Calls are exact; times are wall times'
          + (profile.sampled ? ', estimated from a sample.' : '.')))),
      table([{ head: 'Routine', class: 'grow', cell: (cost) => h('code', null, cost.name) },
        ...costColumns(profile)], routines, (cost) => cost.name)),
    profile.functions.length > 0 && functionsCard(page, profile),
  ];
}
