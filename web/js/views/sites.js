// The sites that make handles: a table to sort and filter, whose rows open to their stacks.
/** @import { Job, Kind, Page, Site } from '../types.js' */
/** @import { Column } from './parts.js' */
/** @import { Order } from './sorting.js' */
import { h } from '../dom.js';
import {
  formatCost, formatCount, formatRanks, formatRate, frameName, framePlace, fromLeadingFrame,
  hasNoLine, judgedWords, leastCount, leastSize, plural, shorten, spacedRanges, stacklessName,
} from '../format.js';
import { MANY_BYTES, isKeptOnce } from '../harm.js';
import { leakingRanks } from '../holdings.js';
import { liveAt } from '../kinds.js';
import { siteBlame } from '../launches.js';
import { isHeld } from '../steady.js';
import { leakLine, sharesBlock } from './holdings.js';
import { blameLine } from './launches.js';
import {
  badge, callersLine, card, disclosure, emptyNote, facts, filterBox, filterWords, frameLabel,
  moreRowsFooter, openableTable, shownRows, stackBlock, viaLabel,
} from './parts.js';
import { sizeColumn, tableSorting } from './sorting.js';
import { sparkline } from './sparkline.js';

const NAMES_IN_ROW = 3;
const NAMES_WHEN_OPEN = 100;

/** @type {Order<Site>[]} */
const SITE_ORDERS = [
  { id: 'live', label: 'Live', value: (site) => site.counts.live },
  { id: 'growth', label: 'Growth', value: (site) => site.growth_per_minute },
  { id: 'size', label: 'Size', value: (site) => site.bytes ?? 0 },
  { id: 'created', label: 'Created', value: (site) => site.counts.created },
  { id: 'freed', label: 'Freed', value: (site) => site.counts.freed },
  { id: 'name', label: 'Site', value: (site) => siteText(site).name, ascends: true },
];

/** @type {WeakMap<Site, {name: string, all: string}>} */
const siteTexts = new WeakMap();

/** In lower case: what a site sorts by, and all that the filter looks in. @param {Site} site */
function siteText(site) {
  let text = siteTexts.get(site);
  if (!text) {
    const describe = (/** @type {Site['stack']} */ stack) => stack.map((frame) =>
      `${frameName(frame)} ${framePlace(frame, (path) => path)} ${frame.object ?? ''}`).join(' ');
    const all = [site.id, site.call, site.example, site.type_name, describe(site.stack),
      site.via && `via ${site.via}`, site.judged === 'hoard' && 'hoarded', judgedWords(site),
      site.growing && 'growing', site.ignored && 'ignored', site.overflow && 'overflow'];
    text = { name: describe(fromLeadingFrame(site.stack)).toLowerCase(),
      all: all.filter(Boolean).join(' ').toLowerCase() };
    siteTexts.set(site, text);
  }
  return text;
}

/** @param {Page} page @param {Job} job @param {Site[]} sites */
function filteredSites(page, job, sites) {
  const words = filterWords(page);
  return sites.filter((site) => isHeld(site.id) || words.every((word) =>
    siteText(site).all.includes(word)
    || siteBlame(job, site)?.launches.some(({ name }) => name.toLowerCase().includes(word))));
}

/** @param {Page} page @param {Job} job @param {Kind} kind @param {Site} site */
function siteCell(page, job, kind, site) {
  const judgement = judgedWords(site);
  const [frame] = fromLeadingFrame(site.stack);
  return [
    disclosure(page, 'site', site.id, frame ? frameLabel(frame) : stacklessName(site),
      viaLabel(site.via), ' ',
      site.growing && !site.ignored
        && badge('bad', 'rising', site.judged === 'hoard' ? 'hoarded' : 'growing'),
      site.ignored && badge('quiet', null, 'ignored'),
      site.overflow && badge('warn', null, 'overflow')),
    callersLine(site),
    judgement && h('p.judgement', null, judgement),
    leakLine(job, kind, site),
    blameLine(page, job, siteBlame(job, site), NAMES_IN_ROW),
  ];
}

/** @param {Page} page @param {Job} job @param {Kind} kind @returns {Column<Site>[]} */
function siteColumns(page, job, kind) {
  const { head } = tableSorting(page, SITE_ORDERS);
  return [
    { ...head('name'), class: 'grow', cell: (site) => siteCell(page, job, kind, site) },
    { head: 'Trend', class: 'wider', cell: (site) => sparkline(job, site) },
    { ...head('live'), class: 'number lead',
      cell: (site) => leastCount(site, site.counts.live) },
    { ...head('growth'), class: 'number',
      cell: (site) => h('span', { class: site.growing && !site.ignored ? 'hot' : 'muted' },
        formatRate(site.growth_per_minute)) },
    ...sizeColumn(kind, head('size')),
    { ...head('created'), class: 'number wider',
      cell: (site) => leastCount(site, site.counts.created) },
    { ...head('freed'), class: 'number widest',
      cell: (site) => leastCount(site, site.counts.freed) },
    { head: 'Ranks', class: 'widest ranges',
      cell: (site) => shorten(spacedRanges(leakingRanks(site) || site.rank_ranges), 16) },
  ];
}

/** @param {Page} page @param {Job} job @param {Kind} kind @param {Site} site */
function siteDetail(page, job, kind, site) {
  const blame = siteBlame(job, site);
  const { counts } = site;
  return h('div.detail-body', null,
    h('div', null,
      site.example && [h('h3', null, 'Example call'), h('pre', null, site.example)],
      site.overflow && h('p', null, 'This job has more sites than typewatch keeps apart. '
        + 'The counts of the rest are exact, but summed here without their stacks.'),
      hasNoLine(site) && h('p', null, 'MPI gives one handle to all requests that are complete at '
        + 'once, such as small sends. Where the program waits for a copy of one, their lines '
        + 'cannot be told apart, so they are counted here. They hold no memory.'),
      site.partial && h('p', null, 'This job has too many nodes to read all their sites while it '
        + 'runs, so these figures may lack some. Its report has them all.'),
      site.ignored && h('p', null, 'An ignore pattern keeps this site out of rules and verdict.'),
      stackBlock('Stack, innermost first', site.stack, site.via, site.truncated),
      sharesBlock(job, kind, site),
      blame && blame.launches.length > NAMES_IN_ROW
        && [h('h3', null, 'Launches'), blameLine(page, job, blame, NAMES_WHEN_OPEN)]),
    facts([
      ['Type name', site.type_name],
      ['Size', leastSize(site)],
      ['Created', leastCount(site, counts.created)],
      ['Committed', kind.name === 'datatype' && leastCount(site, counts.committed)],
      ['Freed', leastCount(site, counts.freed)],
      ['Peak on a rank', leastCount(site, site.peak)],
      ['Time in MPI', formatCost(site.seconds)],
      ['Leaks on', formatRanks(leakingRanks(site))],
      [counts.live > 0 ? 'Held on' : 'Made on', formatRanks(site.rank_ranges)],
      ['Site id', h('code', null, site.id)],
    ]));
}

/** @type {Site[]} */
let lastShownSites = [];

/**
 * The sites that come with the job will do, until the reader asks for what may lie beyond them.
 * They are those with the most handles, so the rest are also needed if they hold many bytes.
 * A held site that falls out of them keeps its last figures until the rest have come.
 * @param {Page} page @param {Job} job @param {Kind} kind
 */
function sitesInReach(page, job, kind) {
  const { filter, sort, site, more } = page.route;
  const unlisted = kind.sites.reduce((rest, one) => rest - (one.bytes ?? 0), kind.bytes ?? 0);
  const lacks = (/** @type {string} */ id) => !kind.sites.some((one) => one.id === id);
  const fallen = lastShownSites.filter(({ id }) => isHeld(id) && lacks(id));
  const isAsked = filter || sort || more || unlisted >= MANY_BYTES;
  const needsAll = isAsked || fallen.length > 0 || (site && lacks(site));
  const all = needsAll ? page.feed.allSites(job, kind) : undefined;
  return { sites: all ?? [...kind.sites, ...fallen],
    waiting: Boolean(needsAll && !all && (isAsked || !fallen.length)) };
}

/**
 * The sites that made one handle and kept it, where they would crowd out others. A reader who
 * filters or sorts wants every site.
 * @param {Page} page @param {Job} job @param {Site[]} sites
 */
function foldableSites({ route }, job, sites) {
  const kept = route.filter || route.sort ? []
    : sites.filter((site) => isKeptOnce(site) && site.id !== job.headline.site_id);
  return kept.length > 1 && kept.length < sites.length ? kept : [];
}

/** @param {Page} page @param {Kind} kind @param {Site[]} kept @param {boolean} isPartial */
function keptFooter(page, kind, kept, isPartial) {
  const open = Boolean(page.route.kept);
  return kept.length > 0 && h('div.card-foot.unanchored', { key: 'kept' },
    `${isPartial ? 'At least ' : ''}${plural(liveAt(kept), kind.noun)} `
    + `from ${plural(kept.length, 'site')} were made once and kept`,
    h('button.button', { onclick: () => page.amend({ kept: open ? '' : '1' }) },
      open ? 'Hide them' : 'Show them'));
}

/** @param {Page} page @param {Job} job @param {Kind} kind */
export function sitesView(page, job, kind) {
  const { filter = '', site: openId } = page.route;
  const { sites, waiting } = sitesInReach(page, job, kind);
  const kept = foldableSites(page, job, sites);
  const folded = new Set(page.route.kept ? []
    : kept.filter((site) => site.id !== openId && !isHeld(site.id)));
  const { sorted, harmButton } = tableSorting(page, SITE_ORDERS);
  const matching = sorted(filteredSites(page, job, sites)).filter((site) => !folded.has(site));
  const shown = shownRows(page, matching, (site) => site.id, 25, { openKey: openId });
  lastShownSites = shown;
  const total = filter ? matching.length : Math.max(kind.site_count, sites.length);
  const tools = [
    h('span.muted', { role: 'status' }, waiting ? `Reading all ${formatCount(kind.site_count)}…`
      : filter ? `${formatCount(total)} of ${formatCount(sites.length)}`
        : leastCount({ partial: kind.partial && sites.length <= kind.sites.length }, total)),
    harmButton,
    filterBox(page, 'Filter sites', 'Filter by function, file or call'),
  ];
  const isPartial = sites.length < total;
  const nothing = filter ? `No site matches “${filter}”.` : `No ${kind.noun} has been created.`;
  return card('Sites', tools,
    shown.length === 0 ? emptyNote(waiting ? 'Searching…' : nothing)
      : h('div.sites', { 'aria-busy': waiting && 'true' },
        openableTable(siteColumns(page, job, kind), shown, (site) => site.id, openId,
          (site) => siteDetail(page, job, kind, site))),
    moreRowsFooter(page, shown.length, isPartial ? total : total - folded.size),
    keptFooter(page, kind, kept, isPartial));
}
