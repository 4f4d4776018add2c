// What all charts over time share: the curve, its value axis, and a read-out to point at.
/** @import { Leaf } from '../dom.js' */
/** @import { Point, TimeScale } from '../timeline.js' */
/** @import { Page } from '../types.js' */
import { h } from '../dom.js';
import { formatMoment } from '../format.js';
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
 * @typedef {{scale: TimeScale, top: number, ticks: number[], marks: Leaf[]}} Backdrop
 */

/** The unit for an axis of bytes. @param {number} most */
export function byteUnit(most) {
  return 1024 ** Math.max(2, Math.floor(Math.log2(most / 2.5) / 10));
}

/** @param {Curve} curve @param {Point[]} points @param {TimeScale} scale
 * @param {number} top */
function curvePaths(curve, points, { x }, top) {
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

/** @param {Page} page @param {Curve} curve @param {Point[]} points @param {Backdrop} backdrop */
export function plot(page, curve, points, { scale, top, ticks, marks }) {
  const { x } = scale;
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
  marks,
  curvePaths(curve, points, scale, top),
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
