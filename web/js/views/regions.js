// The stopwatch regions, each under its parent.
/** @import { Job, Page, Region } from '../types.js' */
/** @import { Column } from './parts.js' */
import { h } from '../dom.js';
import { formatCost, formatCount, formatSigned, plural } from '../format.js';
import { badge, card, cutFooter, emptyNote, moreRowsFooter, rowLimit, table } from './parts.js';

/** @param {Region} region */
function regionName(region) {
  const depth = Math.min(region.path.length - 1, 8);
  return h('span.region', { class: depth > 0 && 'nested', style: { '--depth': String(depth) } },
    depth > 0 && h('span.unseen', null, `In ${region.path[region.path.length - 2]}: `),
    h('span.function', null, region.name), ' ',
    region.unmatched_ends > 0
      && badge('warn', 'warning', plural(region.unmatched_ends, 'unmatched end')));
}

/** @type {Column<Region>[]} */
const REGION_COUNTS = [
  { head: 'Created', class: 'number wide', cell: (region) => formatCount(region.created) },
  { head: 'Freed', class: 'number wide', cell: (region) => formatCount(region.freed) },
  { head: 'Net live', class: 'number lead', cell: (region) =>
    h('span', { class: region.net_live > 0 ? 'hot' : 'muted' }, formatSigned(region.net_live)) },
];

/** @param {Page} page @param {Job} job */
export function regionsView(page, job) {
  if (!job.regions.length) {
    return card('Stopwatch regions', null, emptyNote('This job marks no regions. To count the '
      + 'datatypes that one part of a program makes and frees, put ',
    h('code', null, 'typewatch_begin("step")'), ' and ', h('code', null, 'typewatch_end("step")'),
    ' around it.'));
  }
  const shown = job.regions.slice(0, rowLimit(page, 100));
  const counted = job.watched.includes('datatype');
  const scope = `Regions count datatypes only${counted ? '' : ', which were not watched'}`;
  return card('Stopwatch regions', h('span.muted', null, scope), h('div.in-order', null, table([
    { head: 'Region', class: 'grow', cell: regionName },
    { head: 'Entries', class: 'number', cell: (region) => formatCount(region.entries) },
    ...(counted ? REGION_COUNTS : []),
    { head: 'Time', class: 'number wide', cell: (region) => formatCost(region.seconds) },
  ], shown, (region) => JSON.stringify(region.path))),
  moreRowsFooter(page, shown.length, job.regions.length)
    || cutFooter(job, job.regions.length, job.cut?.regions));
}
