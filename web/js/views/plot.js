// What all charts over time share: the curve, its value axis, and a read-out to point at.
/** @import { Leaf } from '../dom.js' */
/** @import { Outage } from '../outages.js' */
/** @import { Point, TimeScale } from '../timeline.js' */
/** @import { Page } from '../types.js' */
import { h } from '../dom.js';
import { formatMoment } from '../format.js';
import { measuredRuns } from '../outages.js';
import { nearestIndex } from '../timeline.js';
import { toPercent } from './parts.js';

/**
 * @typedef {object} Curve
 * @property {string} label
 * @property {string} [describedBy] the id of its description
 * @property {string} tone
 * @property {(point: Point) => number[]} read its value, and the lowest and highest before it
 * @property {(value: number) => string} format
 * @property {(value: number) => string} formatTick
 *
 * @typedef {{scale: TimeScale, top: number, ticks: number[], marks: Leaf[],
 *   outages: Outage[]}} Backdrop
 */

/** The unit for an axis of bytes. @param {number} most */
export function byteUnit(most) {
  return 1024 ** Math.max(2, Math.floor(Math.log2(most / 2.5) / 10));
}

/** @param {Curve} curve @param {Point[][]} runs @param {TimeScale} scale @param {number} top */
function curvePaths(curve, runs, { x }, top) {
  const across = (/** @type {Point} */ point) => (x(point.time) * 1000).toFixed(1);
  /** @param {Point[]} run @param {number} which */
  const trace = (run, which) => run.map((point) =>
    `${across(point)} ${(100 - curve.read(point)[which] / top * 100).toFixed(1)}`);
  /** @param {string} tag @param {(run: Point[]) => string} outline */
  const path = (tag, outline) => h(tag, { d: runs.map(outline).join('') });
  return h('svg', { viewBox: '0 0 1000 100', preserveAspectRatio: 'none' },
    path('path.area', (run) => `M${across(run[0])} 100L${trace(run, 0).join('L')}V100z`),
    path('path.band', (run) => `M${[...trace(run, 1), ...trace(run, 2).reverse()].join('L')}z`),
    path('path.line', (run) => `M${trace(run, 0).join('L')}h0`));
}

/** @param {Outage} outage @param {TimeScale} scale @param {string} label */
export function outageMark({ from, to }, { x }, label) {
  const [left, right] = [Math.max(0, x(from)), Math.min(1, x(to))];
  return right > left && h('span.outage',
    { style: { left: toPercent(left), width: toPercent(right - left) } }, h('span', null, label));
}

/** @param {Curve} curve @param {Point} point */
function readOut(curve, point) {
  const [value, low, high] = curve.read(point);
  return { value: curve.format(value), when: formatMoment(point.time),
    swing: high > low ? `${curve.format(low)} to ${curve.format(high)}` : '' };
}

/** @param {Page} page @param {Point[]} points @param {number} index
 * @param {TimeScale} scale */
function pointingHandlers(page, points, index, scale) {
  const last = points.length - 1;
  const leave = () => page.show({ pointedTime: null });
  /** @param {PointerEvent} event */
  const follow = (event) => {
    const box = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
    page.show({ pointedTime: scale.timeAt((event.clientX - box.left) / box.width) });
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

/** @param {Page} page @param {Curve} curve @param {Point[]} all @param {Backdrop} backdrop */
export function plot(page, curve, all, { scale, top, ticks, marks, outages }) {
  const { x } = scale;
  const runs = measuredRuns(all, outages);
  const points = runs.flat();
  const { pointedTime } = page.passing;
  const index = nearestIndex(points, pointedTime ?? points[points.length - 1].time);
  const point = points[index];
  const { value, when, swing } = readOut(curve, point);
  const left = toPercent(x(point.time));
  return h(`div.plot.${curve.tone}`, {
    role: 'slider', tabindex: 0, 'aria-label': curve.label, 'aria-describedby': curve.describedBy,
    'aria-valuemin': 0, 'aria-valuemax': points.length - 1, 'aria-valuenow': index,
    'aria-valuetext': `${value} at ${when}`, ...pointingHandlers(page, points, index, scale),
  },
  ticks.map((tick) => h('span.value-tick', { key: `y${tick}`,
    style: { bottom: toPercent(tick / top) } }, h('span', null, curve.formatTick(tick)))),
  h('div.outages', null, outages.map((outage) => outageMark(outage, scale, 'Not measured'))),
  marks,
  curvePaths(curve, runs, scale, top),
  h('i.dot', { style: { left, bottom: toPercent(curve.read(point)[0] / top) } }),
  pointedTime !== null && h('div.crosshair',
    { class: x(point.time) > 0.5 && 'flipped', style: { left } },
    h('div.read-out', null, h('b', null, value), swing && h('span', null, swing),
      h('span', null, when))));
}

/** @param {string} label @param {string} value @param {import('../dom.js').Content} aside */
export function figureHead(label, value, aside) {
  return h('div.figure-head', null,
    h('p.figure', null, h('span', null, label), ' ', h('b', null, value)), aside);
}
