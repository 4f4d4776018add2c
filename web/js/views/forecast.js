// The chart of one rank's or node's use against its limit, and of where that use is heading.
/** @import { Point, TimeScale } from '../timeline.js' */
/** @import { Job, Limit, Page } from '../types.js' */
import { h } from '../dom.js';
import {
  aboutMoment, aboutSpan, capitalized, formatBytes, formatMoment, formatShort, formatSpan,
  toSeconds,
} from '../format.js';
import { amountFormat, limitUse } from '../limits.js';
import { jobOutages } from '../outages.js';
import { forecastScale, valueTicks } from '../timeline.js';
import { jobSeconds } from './jobs.js';
import { icon, toPercent } from './parts.js';
import { byteUnit, figureHead, plot } from './plot.js';

const FRESH_SECONDS = 3;

/** Like "rank 5 (n1)". Memory that ranks share has only a node. @param {Limit} limit */
export function limitPlace({ rank, host, resource }) {
  if (rank !== null) return `rank ${rank} (${host})`;
  return resource === 'memory' ? host : `a process (${host})`;
}

/** @param {Limit} limit */
export function limitTone({ level }) {
  return level === 'ok' ? 'calm' : level === 'warning' ? 'bad' : 'critical';
}

/** Oldest first, and ending in the present use. @param {Limit} limit @param {number} now
 * @returns {Point[]} */
function usePoints(limit, now) {
  const past = (limit.series ?? []).map(({ time, used }) => ({ time: toSeconds(time), used }));
  return [...past.filter(({ time }) => time < now), { time: now, used: limit.used }]
    .map(({ time, used }) => ({ time, live: used, low: used, high: used, bytes: used }));
}

/** Like "2 min ago", in one unit to fit a phone. @param {number} seconds */
function agoWords(seconds) {
  return `${formatSpan(seconds).split(' ', 2).join(' ')} ago`;
}

/** @param {string} text @param {number} x @param {string} [side] */
function timeLabel(text, x, side) {
  return h('span.time-tick', { class: side, style: { left: toPercent(x) } }, text);
}

/**
 * The label keeps to the half of the chart that the projection does not cross there.
 * @param {number} x @param {number} height of the projection, from 0 to 1
 */
function timeLimitMark(x, height) {
  return h('span.time-limit', { style: { left: toPercent(x) },
    class: `${x > 0.7 ? 'flipped' : ''} ${height > 0.5 ? 'low' : ''}`.trim() },
  h('span', null, icon('clock'), 'Time limit'));
}

/**
 * @param {Job} job @param {Limit} limit @param {TimeScale} scale @param {number} now
 * @param {number} age of the figures at `now` @param {number} top
 */
function projection(job, limit, { x, isSplit }, now, age, top) {
  const left = Number(limit.seconds_left) + age;
  const [from, to] = [limit.used / top, Number(limit.limit) / top];
  const timeLimit = toSeconds(job.time_limit);
  const moment = aboutMoment(now, left);
  return [
    h('span.future', { class: isSplit && 'split', style: { left: toPercent(x(now)) } }),
    timeLimit > now && timeLimit <= now + left
      && timeLimitMark(x(timeLimit), from + (to - from) * (timeLimit - now) / left),
    h('svg', { key: 'projection', viewBox: '0 0 1 1', preserveAspectRatio: 'none' },
      h('path.line.projection', { d: `M${x(now)} ${1 - from}L1 ${1 - to}` })),
    h('i.dot.hollow', { key: 'meeting', style: { left: '100%', bottom: toPercent(to) } }),
    moment && h('span.meeting', null,
      `${limit.level === 'critical' && !limit.after_time_limit ? 'Runs' : 'Would run'} out `,
      moment),
    timeLabel(age ? agoWords(age) : 'now', x(now)),
    timeLabel(age ? `${aboutSpan(left)} later` : `in ${aboutSpan(left)}`, 1, 'last'),
  ];
}

/** All that the chart shows, for a screen reader.
 * @param {Job} job @param {Limit} limit @param {Point} first @param {number} now */
function forecastSentence(job, limit, first, now) {
  const format = amountFormat(limit);
  const left = limit.seconds_left;
  return `The use of ${limit.resource} on ${limitPlace(limit)} went from ${format(first.live)} to `
    + `${format(limit.used)} in ${formatSpan(now - first.time)}. `
    + `The limit is ${format(Number(limit.limit))}.`
    + (left === null ? '' : ` The projection meets it in ${aboutSpan(left)}.`)
    + (limit.after_time_limit
      ? ` The time limit comes first, in ${aboutSpan(toSeconds(job.time_limit) - now)}.` : '');
}

/** Another node's use is that of its last checkpoint, but its time left counts from the present.
 * @param {Job} job @param {Limit} limit @param {number} present */
function figuresAge(job, limit, present) {
  const host = job.hosts.length > 1 && job.hosts.find((one) => one.host === limit.host);
  const age = host ? present - toSeconds(host.updated) : 0;
  return age > FRESH_SECONDS ? age : 0;
}

/** For a limit that is known. @param {Page} page @param {Job} job @param {Limit} limit */
export function forecastChart(page, job, limit) {
  const present = toSeconds(job.started) + jobSeconds(page, job);
  const age = figuresAge(job, limit, present);
  const now = present - age;
  const points = usePoints(limit, now);
  const start = Math.min(points[0].time, now - 1);
  const left = limit.seconds_left === null ? null : limit.seconds_left + age;
  const scale = forecastScale(start, now, left);
  const most = Number(limit.limit);
  const top = Math.max(most, ...points.map((point) => point.live));
  const isMemory = limit.resource === 'memory';
  const format = amountFormat(limit);
  const name = `${capitalized(limit.resource)} on ${limitPlace(limit)}`;
  const ticks = valueTicks(most, isMemory ? byteUnit(most) : 1).filter((tick) => tick < 0.9 * most);
  const marks = [
    h('span.limit-line', { style: { bottom: toPercent(most / top) } },
      h('span', null, `Limit: ${format(most)}`)),
    ...(left === null
      ? [timeLabel(formatMoment(start), 0, 'first'), timeLabel(formatMoment(now), 1, 'last')]
      : [timeLabel(agoWords(present - start), 0, 'first'),
        ...projection(job, limit, scale, now, age, top)]),
  ];
  return h('div.forecast', { key: limit.resource, class: isMemory && 'of-memory' },
    figureHead(name, limitUse(limit), scale.isSplit
      && h('span.scale-note', null, 'The time scale changes at the double line')),
    h('p.unseen', { id: 'forecast-words' }, forecastSentence(job, limit, points[0], now)),
    plot(page, {
      label: `${name} against the limit`, describedBy: 'forecast-words', tone: limitTone(limit),
      read: (point) => [point.live, point.low, point.high], format,
      formatTick: isMemory ? formatBytes : formatShort,
    }, points, { scale, top, ticks, marks, outages: jobOutages(job, limit.host) }));
}
