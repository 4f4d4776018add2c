// Live count and memory over time, with one read-out for both.
/** @import { Point, TimeScale } from '../timeline.js' */
/** @import { Job, Kind, Page } from '../types.js' */
/** @import { Curve } from './plot.js' */
import { h } from '../dom.js';
import { alertEpisodes } from '../episodes.js';
import {
  formatBytes, formatClock, formatCount, formatDay, formatMoment, formatRate, formatShort, plural,
  shorten, sizeWords, toSeconds,
} from '../format.js';
import { noKind } from '../kinds.js';
import { jobOutages } from '../outages.js';
import { chosen } from '../route.js';
import { evenScale, timeTicks, timelinePoints, valueTicks } from '../timeline.js';
import { verdictLook } from '../verdict.js';
import { jobSeconds } from './jobs.js';
import { card, facts, icon, switcher, toPercent } from './parts.js';
import { byteUnit, figureHead, outageMark, plot } from './plot.js';

const LABEL_ROOM = 0.45; // of a chart's width
const FIRST_GROWTH_SECONDS = 32; // the daemon compares two windows of 16 s
const TIME_RANGES = [
  { id: 'all', label: 'All', seconds: Infinity },
  { id: '1m', label: '1 min', seconds: 60 },
  { id: '10m', label: '10 min', seconds: 600 },
  { id: '1h', label: '1 h', seconds: 3600 },
  { id: '1d', label: '1 day', seconds: 86400 },
];

/** @param {number} start @param {number} end @param {number} count @param {TimeScale} scale */
function timeAxis(start, end, count, { x }) {
  const { step, times } = timeTicks(start, end, count);
  return times.filter((time) => x(time) < 0.95).map((time) => {
    const clock = step < 60 ? formatClock(time) : formatClock(time).slice(0, 5);
    return h('span.time-tick',
      { key: time, class: Math.floor(time / step) % 2 === 1 && count > 4 && 'wide',
        style: { left: toPercent(x(time)) } },
      clock === '00:00' ? formatDay(time) : clock);
  });
}

/** @param {Job['alerts']} alerts @param {TimeScale} scale */
function alertMarks(alerts, { x }) {
  const spans = alertEpisodes(alerts).filter((alert) => alert.state !== 'pending').map((alert) => ({
    rules: new Set([alert.rule]),
    from: Math.max(0, Math.min(1, x(toSeconds(alert.started)))),
    to: alert.ended ? Math.min(1, x(toSeconds(alert.ended))) : 1,
  })).filter(({ to }) => to >= 0);
  // Marks too close for a label each share that of the first.
  let labelled = spans[0];
  for (const span of spans.slice(1)) {
    if (span.from - labelled.from > LABEL_ROOM) {
      labelled = span;
    } else {
      span.rules.forEach((rule) => labelled.rules.add(rule));
      span.rules.clear();
    }
  }
  return spans.map(({ rules, from, to }) => h('span.alert-mark',
    { style: { '--from': toPercent(from), width: toPercent(to - from) } },
    rules.size > 0 && h('span', null, icon('warning'),
      `Alert: ${shorten([...rules].join(', '), 26)}`)));
}

/** @param {string[]} hosts */
function hostWords(hosts) {
  return hosts.length === 1 ? hosts[0] : plural(hosts.length, 'node');
}

/** The sum goes on with a lost node's last counts, or a long job would have no chart from then on.
 * @param {Job} job @param {TimeScale} scale */
function lostNodeMarks(job, scale) {
  const lost = job.hosts.filter((host) => host.state === 'lost');
  if (!lost.length) return [];
  const from = Math.min(...lost.map((host) => toSeconds(host.updated)));
  const hosts = lost.map(({ host }) => host);
  return [h('div.outages', null,
    outageMark({ from, to: Infinity, hosts: new Set(hosts) }, scale, `${hostWords(hosts)} lost`))];
}

/** What the gaps in the charts mean. @param {Job} job @param {number} start of the charts */
function outageNote(job, start) {
  const outages = jobOutages(job).filter(({ to }) => to > start);
  if (!outages.length) return null;
  const { from, to, hosts } = outages[outages.length - 1];
  return h('p.outage-note', null,
    `Nothing was measured on ${hostWords([...hosts])} from ${formatMoment(from)} to `,
    formatMoment(to), outages.length > 1 && `, nor in ${plural(outages.length - 1, 'earlier gap')}`,
    '. The counts after a gap include what happened in it.');
}

/**
 * @param {Page} page @param {Job} job @param {Curve} curve @param {Point[]} points
 * @param {{tickCount: number, unit: (most: number) => number, alerts: Job['alerts']}} axes
 */
function plotOverTime(page, job, curve, points, { tickCount, unit, alerts }) {
  const end = points[points.length - 1].time;
  const start = Math.min(points[0].time, end - 1);
  const scale = evenScale(start, end);
  const most = Math.max(...points.flatMap(curve.read));
  const ticks = valueTicks(most, unit(most));
  return plot(page, curve, points, { scale, ticks, top: ticks[ticks.length - 1],
    outages: jobOutages(job),
    marks: [...timeAxis(start, end, tickCount, scale), ...lostNodeMarks(job, scale),
      ...alertMarks(alerts, scale)] });
}

/** @param {Page} page @param {Job} job @param {Kind} kind */
export function chartsView(page, job, kind) {
  const range = chosen(TIME_RANGES, page.route.range);
  const end = Math.floor(toSeconds(job.started) + jobSeconds(page, job));
  const { counts } = kind;
  /** @param {Kind} source */
  const pointsOf = (source) => timelinePoints({ counts: source.counts, rss_bytes: job.rss_bytes },
    page.feed.series(job, source) ?? [], end, range.seconds);
  const tooEarly = job.state === 'running' && !kind.growth_per_minute
    && jobSeconds(page, job) < FIRST_GROWTH_SECONDS;
  const name = `Live ${kind.noun}s`;
  const live = plotOverTime(page, job, {
    label: `${name} over time`, tone: verdictLook(kind).tone, format: formatCount,
    formatTick: formatShort, read: (point) => [point.live, point.low, point.high],
  }, pointsOf(kind), { tickCount: 7, unit: () => 1,
    alerts: job.alerts.filter((alert) => !kind.name || alert.handle === kind.name) });
  const memory = plotOverTime(page, job, {
    label: 'Memory over time', tone: 'memory', format: formatBytes, formatTick: formatBytes,
    read: (point) => [point.bytes, point.bytes, point.bytes],
  }, pointsOf(noKind(job)), { tickCount: 3, unit: byteUnit, alerts: [] });
  return card('Over time', switcher(page, 'range', 'Time range', TIME_RANGES, range),
    h('div.charts', null,
      h('div', null, figureHead(`${name}, all ranks`, formatCount(counts.live), facts([
        ['Growth', tooEarly ? 'too early' : formatRate(kind.growth_per_minute)],
        ['Size', sizeWords(kind.bytes)],
        ['Created', formatCount(counts.created)],
        ['Committed', kind.name === 'datatype' && formatCount(counts.committed)],
        ['Freed', formatCount(counts.freed)],
        ['Peak on a rank', formatCount(kind.peak)],
        ['Ignored', kind.ignored_live > 0 && formatCount(kind.ignored_live)],
      ])), live),
      h('div', null, figureHead('Memory, all ranks', formatBytes(job.rss_bytes), null), memory)),
    outageNote(job, end - range.seconds));
}
