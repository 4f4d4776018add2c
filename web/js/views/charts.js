// Live count and memory over time, with one read-out for both.
/** @import { Point } from '../timeline.js' */
/** @import { Job, Kind, Page } from '../types.js' */
import { h } from '../dom.js';
import { alertEpisodes, alertKind } from '../episodes.js';
import {
  formatBytes, formatClock, formatCount, formatDay, formatMoment, formatRate, formatShort, shorten,
  toSeconds,
} from '../format.js';
import { noKind } from '../kinds.js';
import { chosen } from '../route.js';
import { nearestIndex, timeTicks, timelinePoints, valueTicks } from '../timeline.js';
import { verdictLook } from '../verdict.js';
import { jobSeconds } from './jobs.js';
import { limitLines } from './kinds.js';
import { card, facts, icon, switcher, toPercent } from './parts.js';

const LABEL_ROOM = 0.45; // of a chart's width
const FIRST_GROWTH_SECONDS = 32; // the daemon compares two windows of 16 s
const TIME_RANGES = [
  { id: 'all', label: 'All', seconds: Infinity },
  { id: '1m', label: '1 min', seconds: 60 },
  { id: '10m', label: '10 min', seconds: 600 },
  { id: '1h', label: '1 h', seconds: 3600 },
  { id: '1d', label: '1 day', seconds: 86400 },
];

/**
 * @typedef {object} Curve
 * @property {string} name
 * @property {string} tone
 * @property {number} tickCount
 * @property {(point: Point) => number[]} read its value, and the lowest and highest before it
 * @property {(value: number) => string} format
 * @property {(value: number) => string} formatTick
 * @property {(most: number) => number} unit of its axis
 * @property {Job['alerts']} alerts
 * @typedef {(time: number) => number} TimeScale from 0 at the left to 1 at the right
 */

/** @param {Curve} curve @param {Point[]} points @param {TimeScale} x @param {number} top */
function curvePaths(curve, points, x, top) {
  const y = (/** @type {number} */ value) => (100 - value / top * 100).toFixed(1);
  const trace = (/** @type {number} */ which) => points.map((point) =>
    `${(x(point.time) * 1000).toFixed(1)} ${y(curve.read(point)[which])}`);
  const line = trace(0).join('L');
  const left = (x(points[0].time) * 1000).toFixed(1);
  return h('svg', { viewBox: '0 0 1000 100', preserveAspectRatio: 'none' },
    h('path.area', { d: `M${left} 100L${line}V100z` }),
    h('path.band', { d: `M${[...trace(1), ...trace(2).reverse()].join('L')}z` }),
    h('path.line', { d: `M${line}h0` }));
}

/** @param {number} start @param {number} end @param {number} count @param {TimeScale} x */
function timeAxis(start, end, count, x) {
  const { step, times } = timeTicks(start, end, count);
  return times.filter((time) => x(time) < 0.95).map((time) => {
    const clock = step < 60 ? formatClock(time) : formatClock(time).slice(0, 5);
    return h('span.time-tick',
      { key: time, class: Math.floor(time / step) % 2 === 1 && count > 4 && 'wide',
        style: { left: toPercent(x(time)) } },
      clock === '00:00' ? formatDay(time) : clock);
  });
}

/** @param {Job['alerts']} alerts @param {TimeScale} x */
function alertMarks(alerts, x) {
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

/** @param {Curve} curve @param {Point} point */
function readOut(curve, point) {
  const [value, low, high] = curve.read(point);
  return { value: curve.format(value), when: formatMoment(point.time),
    swing: high > low ? `${curve.format(low)} to ${curve.format(high)}` : '' };
}

/** @param {Page} page @param {Point[]} points @param {number} index @param {number} start */
function pointingHandlers(page, points, index, start) {
  const last = points.length - 1;
  const leave = () => page.show({ pointedTime: null });
  /** @param {PointerEvent} event */
  const follow = (event) => {
    const box = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
    const fraction = (event.clientX - box.left) / box.width;
    page.show({ pointedTime: start + fraction * (points[last].time - start) });
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const from = nearestIndex(points, page.passing.pointedTime ?? points[index].time);
    const to = { ArrowLeft: from - 1, ArrowRight: from + 1, ArrowDown: from - 1, ArrowUp: from + 1,
      PageDown: from - 10, PageUp: from + 10, Home: 0, End: last }[event.key];
    if (event.key === 'Escape') leave();
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    page.show({ pointedTime: points[Math.max(0, Math.min(last, to))].time });
  };
  /** A finger leaves as it lifts, just when the read-out can be seen.
   * @param {PointerEvent} event */
  const onpointerleave = (event) => {
    if (event.pointerType !== 'touch') leave();
  };
  return { onpointermove: follow, onpointerdown: follow, onpointerleave, onkeydown, onblur: leave };
}

/** @param {Page} page @param {Curve} curve @param {Point[]} points */
function plot(page, curve, points) {
  const end = points[points.length - 1].time;
  const start = Math.min(points[0].time, end - 1);
  /** @type {TimeScale} */
  const x = (time) => (time - start) / (end - start);
  const most = Math.max(...points.flatMap(curve.read));
  const ticks = valueTicks(most, curve.unit(most));
  const top = ticks[ticks.length - 1];

  const { pointedTime } = page.passing;
  const index = nearestIndex(points, pointedTime ?? end);
  const point = points[index];
  const { value, when, swing } = readOut(curve, point);
  const left = toPercent(x(point.time));
  return h(`div.plot.${curve.tone}`, {
    role: 'slider', tabindex: 0, 'aria-label': `${curve.name} over time`, 'aria-valuemin': 0,
    'aria-valuemax': points.length - 1, 'aria-valuenow': index,
    'aria-valuetext': `${value} at ${when}`, ...pointingHandlers(page, points, index, start),
  },
  ticks.map((tick) => h('span.value-tick', { key: `y${tick}`,
    style: { bottom: toPercent(tick / top) } }, h('span', null, curve.formatTick(tick)))),
  timeAxis(start, end, curve.tickCount, x),
  alertMarks(curve.alerts, x),
  curvePaths(curve, points, x, top),
  h('i.dot', { style: { left, bottom: toPercent(curve.read(point)[0] / top) } }),
  pointedTime !== null && h('div.crosshair',
    { class: x(point.time) > 0.5 && 'flipped', style: { left } },
    h('div.read-out', null, h('b', null, value), swing && h('span', null, swing),
      h('span', null, when))));
}

/** @param {string} label @param {string} value @param {import('../dom.js').Content} aside */
function figureHead(label, value, aside) {
  return h('div.figure-head', null,
    h('p.figure', null, h('span', null, label), ' ', h('b', null, value)), aside);
}

/** @param {Page} page @param {Job} job @param {Kind} kind */
export function chartsView(page, job, kind) {
  const range = chosen(TIME_RANGES, page.route.range);
  const end = Math.floor(toSeconds(job.started) + jobSeconds(page, job));
  const { counts } = kind;
  /** @param {Kind} source */
  const pointsOf = (source) => timelinePoints({ counts: source.counts, rss_bytes: job.rss_bytes },
    page.feed.series(job, source) ?? [], end, range.seconds);
  const tooEarly = !kind.growth_per_minute && jobSeconds(page, job) < FIRST_GROWTH_SECONDS;
  /** @type {Curve} */
  const live = {
    name: `Live ${kind.noun}s`, tone: verdictLook(kind).tone, tickCount: 7,
    alerts: job.alerts.filter((alert) => !kind.name || alertKind(alert) === kind.name),
    read: (point) => [point.live, point.low, point.high],
    format: formatCount, formatTick: formatShort, unit: () => 1,
  };
  /** @type {Curve} */
  const memory = {
    name: 'Memory', tone: 'memory', tickCount: 3, alerts: [],
    read: (point) => [point.bytes, point.bytes, point.bytes],
    format: formatBytes, formatTick: formatBytes,
    unit: (most) => 1024 ** Math.max(2, Math.floor(Math.log2(most / 2.5) / 10)),
  };
  return card('Over time', switcher(page, 'range', 'Time range', TIME_RANGES, range),
    h('div.charts', null,
      h('div', null, figureHead(live.name, formatCount(counts.live), facts([
        ['Growth', tooEarly ? 'too early' : formatRate(kind.growth_per_minute)],
        ['Created', formatCount(counts.created)],
        ['Committed', kind.name === 'datatype' && formatCount(counts.committed)],
        ['Freed', formatCount(counts.freed)],
        ['Peak on a rank', formatCount(kind.peak)],
        ['Ignored', kind.ignored_live > 0 && formatCount(kind.ignored_live)],
      ])), plot(page, live, pointsOf(kind))),
      h('div', null, figureHead('Memory, all ranks', formatBytes(job.rss_bytes), null),
        plot(page, memory, pointsOf(noKind(job))))),
    limitLines(kind));
}
