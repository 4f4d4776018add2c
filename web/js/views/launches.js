// The launches of a job that has several, worst first, whose rows open to their sites.
/** @import { Leaf } from '../dom.js' */
/** @import { Blame, Fate } from '../launches.js' */
/** @import { Job, Kind, Launch, Leftover, Page } from '../types.js' */
/** @import { Column } from './parts.js' */
import { h } from '../dom.js';
import {
  formatCost, formatCount, formatMoment, formatRanks, formatRate, formatSpan, fromLeadingFrame,
  hasNoLine, listInWords, plural, shortName, toSeconds,
} from '../format.js';
import { jobBlocks } from '../kinds.js';
import { fatesInWords, judgedLaunches, leftoverFate } from '../launches.js';
import { routeLink, siteLink } from '../route.js';
import { isHeld } from '../steady.js';
import {
  badge, card, disclosure, emptyNote, facts, filterBox, filterWords, frameLabel, moreRowsFooter,
  openableTable, shownRows,
} from './parts.js';

const SITES_SHOWN = 20;

/**
 * Like "leaked in a, b and 3 more", with links to the launches.
 * @param {Page} page @param {Job} job @param {Blame | null} blame @param {number} most names
 */
export function blameLine({ route }, job, blame, most) {
  if (!blame) return null;
  /** @type {Leaf[]} */
  const items = blame.launches.slice(0, most).map(({ id, name }) => h('a',
    { title: name, href: routeLink({ job: job.id, handle: route.handle, view: 'launches',
      launch: id ?? '', filter: id ? '' : name }) }, shortName(name, 60)));
  const rest = blame.launches.length - items.length;
  if (rest > 0) items.push(`${blame.isWhole ? '' : 'at least '}${formatCount(rest)} more`);
  return h('p.blame', null, blame.verb, items.flatMap((item, i) =>
    [i === 0 ? ' ' : i + 1 < items.length ? ', ' : ' and ', item]));
}

/** @param {Fate} fate */
function fateBadge({ tone, icon, label }) {
  return badge(tone, icon, label);
}

/** The most numerous kinds, and the rest together. @param {Launch} launch @param {number} most */
function leftWords({ live }, most) {
  const kinds = Object.entries(live).sort(([, a], [, b]) => b - a);
  const rest = kinds.splice(kinds.length > most ? most - 1 : most);
  return listInWords([...kinds.map(([name, count]) => plural(count, name)),
    ...(rest.length ? [plural(rest.reduce((sum, [, count]) => sum + count, 0), 'other')] : [])]);
}

/** @param {Page} page @param {Launch} launch */
function launchTime({ feed }, launch) {
  const seconds = launch.seconds ?? feed.now() - toSeconds(launch.started);
  return launch.seconds != null && seconds < 10 ? formatCost(seconds) : formatSpan(seconds);
}

/** @param {Leftover} leftover */
function leftoverWords({ live, misuses, handle, judged, growing, ignored, ...more }) {
  return [live > 0 && `${plural(live, handle)} left`, misuses > 0 && plural(misuses, 'misuse'),
    judged === 'hoard' && `${handle}s freed only at exit`,
    judged === 'too_short' && 'too short to tell if it leaks',
    growing && formatRate(more.growth_per_minute), formatRanks(more.rank_ranges),
    ignored && 'ignored'].filter(Boolean).join(', ');
}

/** It leads to the site, or to the findings if it made no handle.
 * @param {Job} job @param {Leftover} leftover */
function leftoverItem(job, leftover) {
  const { id, handle } = leftover;
  const kind = /** @type {Kind | undefined} */ (new Map(jobBlocks(job)).get(handle));
  const isMisuse = leftover.misuses > 0 && leftover.live <= 0 && !leftover.judged;
  const row = isMisuse ? kind?.findings.find((finding) => finding.site_id === id)
    : kind?.sites.find((site) => site.id === id);
  const [frame] = fromLeadingFrame(row?.stack ?? []);
  const href = isMisuse ? routeLink({ job: job.id, handle, view: 'findings' })
    : siteLink(job.id, handle, id);
  const name = row && hasNoLine(row) ? 'An unknown line' : `Site ${id}`;
  return h('li', { key: id }, h('a', { href }, frame ? frameLabel(frame) : name), ' ',
    !leftover.ignored && fateBadge(leftoverFate(leftover)), ' ',
    h('span.muted', null, leftoverWords(leftover)));
}

/** @param {Page} page @param {Job} job @param {Launch} launch */
function launchDetail(page, job, launch) {
  const shown = launch.sites.slice(0, SITES_SHOWN);
  const rest = (launch.cut?.sites ?? launch.sites.length) - shown.length;
  const nothing = launch.state === 'running' ? 'Its sites are listed here as its ranks end.'
    : 'It left no handle, and misused none.';
  return h('div.detail-body', null,
    h('div', null, h('h3', null, 'Command'), h('pre', null, launch.command.join(' ')),
      h('h3', null, 'Sites, worst first'),
      shown.length ? h('ul.leftovers', null, shown.map((site) => leftoverItem(job, site)))
        : h('p', null, nothing),
      rest > 0 && h('p.muted', null, `and ${plural(rest, 'more site')}`)),
    facts([
      ['Left', leftWords(launch, Infinity)],
      ['Ranks', formatCount(launch.rank_count)],
      ['Time', launchTime(page, launch)],
      ['Started', formatMoment(toSeconds(launch.started))],
      ['Launch id', h('code', null, launch.id)],
    ]));
}

/** @param {Page} page @returns {Column<Launch & {fate: Fate}>[]} */
function launchColumns(page) {
  return [
    { head: 'Launch', class: 'grow', cell: ({ id, name }) => disclosure(page, 'launch', id,
      h('span.launch-name', null, page.route.launch === id ? name : shortName(name, 80))) },
    { head: 'Verdict', class: 'status', cell: (launch) => fateBadge(launch.fate) },
    { head: 'Left', class: 'number', cell: (launch) => leftWords(launch, 2) || '–' },
    { head: 'Ranks', class: 'number wider', cell: (launch) => formatCount(launch.rank_count) },
    { head: 'Time', class: 'number wide', cell: (launch) => launchTime(page, launch) },
  ];
}

/** @param {Page} page @param {Job} cutJob */
export function launchesView(page, cutJob) {
  const { filter = '', launch: openId } = page.route;
  const whole = cutJob.cut?.launches || openId ? page.feed.wholeJob(cutJob) : cutJob;
  const job = whole ?? cutJob;
  const all = judgedLaunches(job);
  const isPartial = all.length < (job.launch_count ?? 0);
  const words = filterWords(page);
  const matching = all.filter(({ id, name, fate }) => isHeld(id)
    || words.every((word) => `${name} ${fate.label}`.toLowerCase().includes(word)));
  const shown = shownRows(page, matching, (launch) => launch.id, 25, { openKey: openId });
  const status = isPartial ? `Reading all ${formatCount(job.launch_count ?? 0)}…`
    : filter ? `${formatCount(matching.length)} of ${formatCount(all.length)}` : fatesInWords(all);
  return card('Launches',
    [h('span.muted', { role: 'status' }, status),
      filterBox(page, 'Filter launches', 'Filter by name or verdict')],
    shown.length === 0 ? emptyNote(isPartial ? 'Searching…' : `No launch matches “${filter}”.`)
      : h('div.launches', { 'aria-busy': isPartial && 'true' },
        openableTable(launchColumns(page), shown, (launch) => launch.id, openId,
          (launch) => launchDetail(page, job, launch))),
    moreRowsFooter(page, shown.length, matching.length));
}
