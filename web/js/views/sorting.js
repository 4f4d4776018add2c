// Tables that start with the worst row, and that a click on a column's head sorts by that column.
/** @import { Figures, Kind, Page } from '../types.js' */
/** @import { Column } from './parts.js' */
import { h } from '../dom.js';
import { sizeWords } from '../format.js';
import { harmOf } from '../harm.js';
import { icon } from './parts.js';

/**
 * @template T
 * @typedef {{id: string, label: string, value: (row: T) => number | string}} Order
 */

/**
 * The order that the route names, and its controls. Numbers start from the largest and names
 * from "a".
 * @template {Figures} T @param {Page} page @param {Order<T>[]} orders
 */
export function tableSorting(page, orders) {
  const order = orders.find((one) => one.id === page.route.sort);
  const reversed = Boolean(order && page.route.reverse);
  const ascending = (order?.id === 'name') !== reversed;
  /** @type {Order<T>['value']} */
  const value = order?.value ?? harmOf;
  return {
    /** @param {T[]} rows */
    sorted: (rows) => rows.map((row) => ({ row, key: value(row) }))
      .sort((a, b) => (Number(a.key > b.key) - Number(a.key < b.key)) * (ascending ? 1 : -1))
      .map(({ row }) => row),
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
      title: 'What grows, by the bytes that it gains; then the rest, by the bytes that they hold',
      onclick: () => page.amend({ sort: '', reverse: '' }) }, 'Worst first')),
  };
}

/**
 * No column for a document from before there were sizes.
 * @param {Kind} kind @param {Omit<Column<Figures>, 'cell'>} head @returns {Column<Figures>[]}
 */
export function sizeColumn(kind, head) {
  return kind.bytes == null ? []
    : [{ ...head, class: 'number size', cell: (row) => sizeWords(row.bytes) ?? '–' }];
}
