// The filter and the order of Jobs. The address holds them, and the daemon applies them.
/** @import { Page } from '../types.js' */
/** @import { Route } from '../route.js' */
import { h } from '../dom.js';
import { chosen } from '../route.js';
import { filterBox, icon } from './parts.js';

// The daemon takes 200 bytes of a value, and a character has up to four.
const MOST_TYPED_CHARACTERS = 50;
const FILLS_BAR = { flex: '1 1 9rem', 'min-width': '0', margin: '0' };

/** @typedef {{id: string, label: string}} JobChoice */

/** @param {Record<string, string>} labels by id @returns {JobChoice[]} */
const jobChoices = (labels) => Object.entries(labels).map(([id, label]) => ({ id, label }));

const JOB_MENUS = [
  { parameter: 'level', label: 'Level', choices: jobChoices({ '': 'Any level',
    'warning,critical': 'Warning or worse', critical: 'Critical', warning: 'Warning', note: 'Note',
    ok: 'OK' }) },
  { parameter: 'state', label: 'State', choices: jobChoices({ '': 'Any state', running: 'Running',
    finished: 'Finished', died: 'Died', lost: 'Lost' }) },
  { parameter: 'since', label: 'Started', choices: jobChoices({ '': 'Any time', '1h': 'Last hour',
    '1d': 'Last day', '7d': 'Last 7 days', '30d': 'Last 30 days' }) },
];

// A link may ask for these, which the search box covers for a reader.
const JOB_FIELDS = jobChoices({ name: 'Name', scheduler_id: 'Batch job', user: 'User' });

const JOB_ORDERS = [
  { id: '', label: 'Most urgent first', ascends: false },
  { id: 'started', label: 'By start', ascends: false },
  { id: 'level', label: 'By level', ascends: false },
  { id: 'name', label: 'By name', ascends: true },
  { id: 'scheduler_id', label: 'By batch job', ascends: true },
  { id: 'user', label: 'By user', ascends: true },
  { id: 'state', label: 'By state', ascends: true },
];

/** @param {Route} route */
function jobOrder(route) {
  const { id, ascends } = chosen(JOB_ORDERS, route.sort);
  return { id, ascending: ascends !== Boolean(id && route.reverse) };
}

/** The API's parameters, of which the unused are empty. @param {Route} route @returns {Route} */
export function jobFilters(route) {
  const typed = (text = '') => [...text.trim()].slice(0, MOST_TYPED_CHARACTERS).join('');
  return Object.fromEntries([['q', typed(route.filter)],
    ...JOB_FIELDS.map(({ id }) => [id, typed(route[id])]),
    ...JOB_MENUS.map(({ parameter, choices }) => [parameter, chosen(choices, route[parameter]).id]),
  ]);
}

/** The same for the order. @param {Route} route */
export function jobSorting(route) {
  const { id, ascending } = jobOrder(route);
  return { running_first: 1, sort: id, order: id && (ascending ? 'asc' : 'desc') };
}

/** @param {Page} page */
export function clearJobFilters(page) {
  page.amend({ filter: '',
    ...Object.fromEntries([...JOB_FIELDS.map(({ id }) => [id, '']),
      ...JOB_MENUS.map(({ parameter }) => [parameter, ''])]) });
}

/** A column's head that sorts by it. @param {Page} page @param {string} id @param {string} label */
export function jobSortHead(page, id, label) {
  const order = jobOrder(page.route);
  const active = order.id === id;
  const onclick = () => page.amend({ sort: id, reverse: active && !page.route.reverse ? '1' : '' });
  return {
    head: h('button.sort', { onclick }, label, icon('down')),
    headProps: { 'aria-sort': active && (order.ascending ? 'ascending' : 'descending') },
  };
}

/**
 * @param {string} label @param {JobChoice[]} choices @param {string | undefined} id
 * @param {(id: string) => void} choose
 */
function jobMenu(label, choices, id, choose) {
  const current = chosen(choices, id);
  return h('select.button', { 'aria-label': label, value: current.label,
    style: { ...FILLS_BAR, font: 'inherit', background: 'var(--surface)' },
    onchange: (/** @type {Event} */ event) =>
      choose(choices[/** @type {HTMLSelectElement} */ (event.target).selectedIndex].id) },
  choices.map((choice) => h('option', { selected: choice === current && '' }, choice.label)));
}

/** @param {Page} page */
export function jobFilterBar(page) {
  const { route } = page;
  const order = jobOrder(route);
  return h('div.card', { role: 'search', 'aria-label': 'Jobs', key: 'filters' },
    h('div.card-head', null,
      filterBox(page, 'Filter jobs', 'Name, batch job, user or id'),
      JOB_MENUS.map(({ parameter, label, choices }) =>
        jobMenu(label, choices, route[parameter], (id) => page.amend({ [parameter]: id }))),
      jobMenu('Order', JOB_ORDERS, route.sort, (sort) => page.amend({ sort, reverse: '' })),
      order.id && h('div.switcher', { style: { margin: '0' } }, h('button', {
        'aria-pressed': String(Boolean(route.reverse)),
        onclick: () => page.amend({ reverse: route.reverse ? '' : '1' }) }, 'Reverse')),
      JOB_FIELDS.filter(({ id }) => route[id]).map(({ id, label }) =>
        h('button.button', { key: id, title: 'Remove this filter', style: FILLS_BAR,
          onclick: () => page.amend({ [id]: '' }) }, `${label}: ${route[id]} ×`))));
}
