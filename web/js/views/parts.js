// The small pieces that every view is built from.
/** @import { Content, Props } from '../dom.js' */
/** @import { Frame, Job, Page, Site } from '../types.js' */
import { h } from '../dom.js';
import {
  WHY_NO_LINE, formatCount, frameName, framePlace, fromLeadingFrame, hasNoLine, shorten,
} from '../format.js';
import { isHeld } from '../steady.js';
import { verdictLook } from '../verdict.js';

const ROWS_ADDED = 100;

/** @type {Record<string, string>} */
const ICON_PATHS = {
  logo: 'M5 17h4v-4h5V8h5',
  rising: 'M3 17l6-6 4 4 8-8M15 7h6v6',
  level: 'M3 17l5-8h13',
  check: 'M4 12.5l5 5L20 6.5',
  cross: 'M6 6l12 12M18 6L6 18',
  unknown: 'M8 8.5a4 4 0 1 1 6 3.46c-1.2.7-2 1.4-2 3M12 19.5v.01',
  warning: 'M12 3.5L2.5 20h19zM12 10v4M12 17v.01',
  stop: 'M8.3 3h7.4L21 8.3v7.4L15.7 21H8.3L3 15.7V8.3zM12 8v4.5M12 16v.01',
  info: 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 11v5M12 8v.01',
  clock: 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 7v5l3 2',
  play: 'M7 5l12 7-12 7z',
  chevron: 'M9 6l6 6-6 6',
  down: 'M12 5v14M6 13l6 6 6-6',
  light: 'M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8M12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.4 1.4'
    + 'M17.6 17.6L19 19M5 19l1.4-1.4M17.6 6.4L19 5',
  dark: 'M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z',
};

/** @type {Record<string, string[]>} */
const STATE_LOOKS = {
  running: ['plain', 'play', 'Running'],
  finished: ['quiet', 'check', 'Finished'],
  died: ['bad', 'cross', 'Died'],
  lost: ['warn', 'unknown', 'Lost'],
};

/** @param {string} name */
export function icon(name) {
  return h(`svg.icon.icon-${name}`, { viewBox: '0 0 24 24', 'aria-hidden': 'true' },
    h('path', { d: ICON_PATHS[name] }));
}

/** @param {string} tone @param {string | null} iconName @param {string} text */
export function badge(tone, iconName, text) {
  return h(`span.badge.${tone}`, null, iconName && icon(iconName), text);
}

/** @param {{condition: string}} subject a job or a kind */
export function verdictBadge(subject) {
  const look = verdictLook(subject);
  return badge(look.tone, look.icon, look.label);
}

/** Nothing for a level that is no cause for concern. @param {string | undefined} level
 * @param {string} [more] to follow its name */
export function levelBadge(level, more = '') {
  if (level === 'critical') return badge('critical', 'stop', `Critical${more}`);
  return level === 'warning' && badge('warn', 'warning', `Warning${more}`);
}

/** @param {string} state of a job, a node or a rank */
export function stateBadge(state) {
  const [tone, iconName, text] = STATE_LOOKS[state] ?? ['quiet', 'unknown', state];
  return badge(tone, iconName, text);
}

/** @param {string} title @param {Content} tools @param {Content[]} content */
export function card(title, tools, ...content) {
  return h('section.card', { key: title, 'aria-label': title },
    h('div.card-head', null, h('h2', null, title), tools), ...content);
}

/** @param {Content[]} content */
export function emptyNote(...content) {
  return h('p.empty', { key: 'empty' }, ...content);
}

/** @param {string} tone @param {string} iconName @param {Content[]} content */
export function notice(tone, iconName, ...content) {
  return h(`div.notice.${tone}`, null, icon(iconName), h('div', null, ...content));
}

/**
 * Buttons that set one parameter of the route.
 * @param {Page} page @param {string} parameter @param {string} label
 * @param {{id: string, label: string}[]} choices @param {{id: string}} current
 */
export function switcher(page, parameter, label, choices, current) {
  return h('div.switcher', { role: 'group', 'aria-label': label }, choices.map((choice) =>
    h('button', {
      'aria-pressed': String(choice === current),
      onclick: () => page.amend({ [parameter]: choice === choices[0] ? '' : choice.id }),
    }, choice.label)));
}

/** @param {Page} page @param {string} label @param {string} placeholder */
export function filterBox(page, label, placeholder) {
  return h('input', { type: 'search', value: page.route.filter ?? '', placeholder,
    'aria-label': label, spellcheck: 'false',
    oninput: (/** @type {Event} */ event) =>
      page.amend({ filter: /** @type {HTMLInputElement} */ (event.target).value }) });
}

/** What was typed into it, in lower case. @param {Page} page */
export function filterWords({ route }) {
  return (route.filter ?? '').toLowerCase().split(/\s+/).filter(Boolean);
}

/**
 * A class on a column goes to all of its cells: `number` aligns it, and `wide`, `wider` and
 * `widest` hide it on narrower screens.
 * @template T
 * @typedef {{head: Content, class?: string, headProps?: Props, cell: (row: T) => Content}} Column
 */

/** @template T @param {Column<T>[]} columns @param {T} row @param {Props} props */
function tableRow(columns, row, props) {
  return h('tr', props,
    columns.map((column) => h('td', { class: column.class }, column.cell(row))));
}

/** @template T @param {Column<T>[]} columns */
function tableHead(columns) {
  return h('thead', null, h('tr', null, columns.map((column) =>
    h('th', { scope: 'col', class: column.class, ...column.headProps }, column.head))));
}

/** @template T @param {Column<T>[]} columns @param {T[]} rows @param {(row: T) => string} keyOf */
export function table(columns, rows, keyOf) {
  return h('table', null, tableHead(columns),
    h('tbody', null, rows.map((row) => tableRow(columns, row, { key: keyOf(row) }))));
}

/**
 * A table in which one row may be open, and then has its details under it.
 * @template T @param {Column<T>[]} columns @param {T[]} rows @param {(row: T) => string} keyOf
 * @param {string | undefined} openKey @param {(row: T) => Content} details
 */
export function openableTable(columns, rows, keyOf, openKey, details) {
  return h('table.openable', null, tableHead(columns), rows.map((row) => {
    const open = keyOf(row) === openKey;
    return h('tbody', { key: keyOf(row), class: open && 'open' }, tableRow(columns, row, {}),
      open && h('tr.detail', null, h('td', { colspan: columns.length }, details(row))));
  }));
}

/**
 * The button that opens a row, by putting its key in the route.
 * @param {Page} page @param {string} parameter @param {string} key @param {Content[]} label
 */
export function disclosure(page, parameter, key, ...label) {
  const open = page.route[parameter] === key;
  return h('button.disclose', { 'aria-expanded': String(open), 'data-destination': open && '',
    onclick: () => page.amend({ [parameter]: open ? '' : key }) },
  icon('chevron'), h('span', null, ...label));
}

/**
 * How many rows a long list shows.
 * @param {Page} page @param {number} atFirst
 * @param {string} [parameter] of the route, which says how often "Show more" was pressed
 */
export function rowLimit({ route }, atFirst, parameter = 'more') {
  return atFirst + ROWS_ADDED * Math.max(0, parseInt(route[parameter], 10) || 0);
}

/**
 * The first rows of a long list, and any later one that the reader holds or the address opens.
 * @template T @param {Page} page @param {T[]} rows @param {(row: T) => string} keyOf
 * @param {number} atFirst @param {{parameter?: string, openKey?: string}} [options]
 */
export function shownRows(page, rows, keyOf, atFirst, { parameter, openKey } = {}) {
  const limit = rowLimit(page, atFirst, parameter);
  return rows.filter((row, index) => index < limit || keyOf(row) === openKey || isHeld(keyOf(row)));
}

/** @param {Page} page @param {number} shown @param {number} total @param {string} [parameter] */
export function moreRowsFooter(page, shown, total, parameter = 'more') {
  const onclick = () =>
    page.amend({ [parameter]: String(rowLimit(page, 0, parameter) / ROWS_ADDED + 1) });
  // The new rows take this footer's place on the screen, so the page must not follow it down.
  return shown < total && h('div.card-foot.unanchored', { key: 'more' },
    `${formatCount(shown)} of ${formatCount(total)}`,
    h('button.button', { onclick }, 'Show more'));
}

/** Says so where the job came with only part of a list.
 * @param {Job} job @param {number} shown @param {number} [total] */
export function cutFooter(job, shown, total = 0) {
  return total > shown && h('p.card-foot', null, h('span', null,
    `${formatCount(shown)} of ${formatCount(total)}. `,
    h('code', null, `typewatch report ${job.id}`), ' lists them all.'));
}

/** Entries without a value are left out. @param {[string, Content][]} entries */
export function facts(entries) {
  return h('dl.facts', null, entries.filter(([, value]) => value).map(([name, value]) =>
    h('div', { key: name }, h('dt', null, name), h('dd', null, value))));
}

/** A picture of a figure that stands beside it. @param {number} fraction */
export function meter(fraction) {
  return h('span.meter', null,
    fraction > 0 && h('span', { style: { width: toPercent(fraction) } }));
}

/** @param {number} fraction */
export function toPercent(fraction) {
  return `${((fraction || 0) * 100).toFixed(2)}%`;
}

/** @param {Frame} frame */
export function frameLabel(frame) {
  return [h('span.function', null, shorten(frameName(frame), 100)), ' ',
    h('span.place', null, framePlace(frame))];
}

/** A site's call, and the first callers of its leading frame. @param {Site} site */
export function callersLine(site) {
  if (hasNoLine(site)) return h('div.subline', null, WHY_NO_LINE);
  return h('div.subline', null, !site.overflow && site.call,
    fromLeadingFrame(site.stack).slice(1, 4).map((caller) =>
      ` ← ${caller.function ? shorten(caller.function, 60) : framePlace(caller)}`
      + (caller.line ? `:${caller.line}` : '')).join(''));
}

/** The library that a line of the user's called. @param {string | null | undefined} via */
export function viaLabel(via) {
  return via ? h('span.via', null, ` via ${via}`) : null;
}

/** A long one wraps before the file's name, not within its line number. @param {Frame} frame */
function wholePlace(frame) {
  const short = framePlace(frame);
  return h('span.place', null, framePlace(frame, (path) => path).slice(0, -short.length),
    h('span.unbroken', null, short));
}

/**
 * @param {string} title @param {Frame[] | null} stack @param {string | null} [via]
 * @param {boolean} [truncated]
 */
export function stackBlock(title, stack, via, truncated) {
  if (!stack?.length) return null;
  const [leading] = fromLeadingFrame(stack);
  return h('div.stack', { key: title }, h('h3', null, title),
    h('ol', null, stack.map((frame) => h('li', { class: frame.user && 'user' },
      h('span.function', null, frameName(frame)), ' ', wholePlace(frame),
      frame === leading && viaLabel(via)))),
    truncated && h('p.muted', null, 'The outermost frames were not recorded.'));
}
