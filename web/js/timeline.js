// The arithmetic behind the charts: which samples a time range holds, and round axis values.
/** @import { Sample } from './types.js' */
import { toSeconds } from './format.js';

/** @typedef {{time: number, live: number, low: number, high: number, bytes: number}} Point */
/**
 * `x` runs from 0 at a chart's left to 1 at its right, and `timeAt` is its inverse.
 * @typedef {{x: (time: number) => number, timeAt: (x: number) => number, isSplit: boolean}}
 *   TimeScale
 */

const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600,
  43200, 86400];
// The least shares of a chart's width, which leave room for their labels on a phone.
const PAST_ROOM = 0.3;
const FUTURE_ROOM = 0.4;

/** @param {number} start @param {number} end @returns {TimeScale} */
export function evenScale(start, end) {
  return { x: (time) => (time - start) / (end - start),
    timeAt: (x) => start + x * (end - start), isSplit: false };
}

/**
 * Two minutes beside three days would be too narrow to see, so each side of the present then gets
 * a scale of its own.
 * @param {number} start @param {number} now @param {number | null} ahead in seconds, if at all
 * @returns {TimeScale}
 */
export function forecastScale(start, now, ahead) {
  if (ahead === null) return evenScale(start, now);
  const [past, future] = [evenScale(start, now), evenScale(now, now + Math.max(1, ahead))];
  const even = (now - start) / (now - start + ahead);
  const split = Math.max(PAST_ROOM, Math.min(1 - FUTURE_ROOM, even));
  return {
    x: (time) => (time <= now ? past.x(time) * split : split + future.x(time) * (1 - split)),
    timeAt: (x) => (x <= split ? past.timeAt(x / split) : future.timeAt((x - split) / (1 - split))),
    isSplit: split !== even,
  };
}

/**
 * On a steady rise or fall the extremes are only the two ends, and say nothing more than the line.
 * @param {Point} point @param {number} index @param {Point[]} points
 */
function keepSwings(point, index, points) {
  const { live, low, high } = point;
  const before = points[index - 1]?.live ?? 0;
  const steady = low >= Math.min(before, live) && high <= Math.max(before, live);
  return steady ? { ...point, low: live, high: live } : point;
}

/**
 * The last `span` seconds of a job, oldest first and ending in its present counts.
 * @param {Pick<Sample, 'counts' | 'rss_bytes'>} now
 * @param {Sample[]} series @param {number} end @param {number} span
 * @returns {Point[]}
 */
export function timelinePoints({ counts, rss_bytes }, series, end, span) {
  /** @type {Map<number, Point>} */
  const byTime = new Map();
  const present = { counts, rss_bytes, low: counts.live, high: counts.live };
  /** @param {number} time @param {Omit<Sample, 'time'>} sample */
  const add = (time, sample) => {
    const same = byTime.get(time) ?? sample;
    byTime.set(time, { time, live: sample.counts.live, bytes: sample.rss_bytes,
      low: Math.min(same.low, sample.low), high: Math.max(same.high, sample.high) });
  };
  for (const sample of series) add(Math.min(end, toSeconds(sample.time)), sample);
  add(end, present);

  const points = [...byTime.values()].map(keepSwings);
  const first = points.findIndex((point) => point.time >= end - span);
  const before = points[first - 1];
  if (!before || points[first].time === end - span) return points.slice(first);
  const edge = { ...before, time: end - span, low: before.live, high: before.live };
  return [edge, ...points.slice(first)];
}

/** @param {Point[]} points @param {number} time */
export function nearestIndex(points, time) {
  const distances = points.map((point) => Math.abs(point.time - time));
  return distances.indexOf(Math.min(...distances));
}

/** From 0 to at least `most`, in round multiples of `unit`.
 * @param {number} most @param {number} unit */
export function valueTicks(most, unit) {
  const rough = Math.max(1, most / unit / 4);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = unit * power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(most / step)) + 1 }, (_, i) => i * step);
}

/** At most `count` round times on the reader's clock.
 * @param {number} start @param {number} end @param {number} count */
export function timeTicks(start, end, count) {
  const rough = (end - start + 1) / count;
  const step = TIME_STEPS.find((one) => one >= rough) ?? Math.ceil(rough / 86400) * 86400;
  const zone = new Date(start * 1000).getTimezoneOffset() * 60;
  const times = [];
  for (let time = Math.ceil((start - zone) / step) * step + zone; time <= end; time += step) {
    times.push(time);
  }
  return { step, times };
}
