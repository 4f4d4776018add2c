// Tables that start with the worst row, and that a click on a column's head sorts by that column.
/** @import { Figures, Kind, Page } from '../types.js' */
/** @import { Column } from './parts.js' */
import { h } from '../dom.js';
import { compareNames, leastSize } from '../format.js';
import { harmOf } from '../harm.js';
import { icon } from './parts.js';

/**
 * @template T
 * @typedef {{id: string, label: string, value: (row: T) => number | string,
 *   ascends?: boolean}} Order which starts from the largest, unless it ascends
 */

/**
 * @template T @param {T[]} rows @param {Order<T>['value']} value @param {boolean} ascending
 */
function sortedBy(rows, value, ascending) {
  return rows.map((row) => ({ row, key: value(row) }))
    .sort(({ key: a }, { key: b }) => (ascending ? 1 : -1)
      * (typeof a === 'number' && typeof b === 'number' ? Number(a > b) - Number(a < b)
        : compareNames(String(a), String(b))))
    .map(({ row }) => row);
}

const BY_HARM = {
  sort: (/** @type {any[]} */ rows) => sortedBy(rows, (row) => harmOf(row), false),
  title: 'What grows, by the bytes that it gains; then the rest, by the bytes that they hold',
};

/**
 * The order that the route names, and its controls.
 * @template T @param {Page} page @param {Order<T>[]} orders
 * @param {{sort: (rows: T[]) => T[], title: string}} [worstFirst] for rows other than Figures
 */
export function tableSorting(page, orders, worstFirst = BY_HARM) {
  const order = orders.find((one) => one.id === page.route.sort);
  const reversed = Boolean(order && page.route.reverse);
  const ascending = Boolean(order?.ascends) !== reversed;
  return {
    /** @param {T[]} rows */
    sorted: (rows) => (order ? sortedBy(rows, order.value, ascending) : worstFirst.sort(rows)),
    /** @param {string} id */
    head(id) {
      const active = order?.id === id;
      const onclick = () => page.amend({ sort: id, reverse: active && !reversed ? '1' : '' });
      return {
        head: h('button.sort', { onclick }, orders.find((one) => one.id === id)?.label,
          icon('down')),
        headProps: { 'aria-sort': active && (ascending ? 'ascending' : 'descending') },
      };
    },
    harmButton: h('div.switcher', null, h('button', { 'aria-pressed': String(!order),
      title: worstFirst.title,
      onclick: () => page.amend({ sort: '', reverse: '' }) }, 'Worst first')),
  };
}

/**
 * No column for a document from before there were sizes.
 * @param {Kind} kind @param {Omit<Column<Figures>, 'cell'>} head @returns {Column<Figures>[]}
 */
export function sizeColumn(kind, head) {
  return kind.bytes == null ? []
    : [{ ...head, class: 'number size', cell: (row) => leastSize(row) ?? '–' }];
}
