// The times at which a job was not measured, which no chart may draw a line through.
/** @import { Job } from './types.js' */
import { toSeconds } from './format.js';

/**
 * @typedef {{from: number, to: number, hosts: Set<string>}} Outage
 * @typedef {Job & {outages?: {host: string, from: string, to: string}[],
 *   trends_from?: string | null}} MeasuredJob a report file may lack both
 */

/**
 * Oldest first, with those that overlap joined. A sum is unknown while any of its nodes is.
 * @param {MeasuredJob} job @param {string} [onlyHost]
 */
export function jobOutages(job, onlyHost) {
  /** @type {Outage[]} */
  const joined = [];
  for (const row of job.outages ?? []) {
    if (onlyHost !== undefined && row.host !== onlyHost) continue;
    const [from, to] = [toSeconds(row.from), toSeconds(row.to)];
    const last = joined[joined.length - 1];
    if (last && from < last.to) {
      last.to = Math.max(last.to, to);
      last.hosts.add(row.host);
    } else {
      joined.push({ from, to, hosts: new Set([row.host]) });
    }
  }
  return joined;
}

/** Those of the job, after the time for which its sites have no history.
 * @param {MeasuredJob} job @returns {Outage[]} */
export function trendOutages(job) {
  const unknown = { from: -Infinity, to: toSeconds(job.trends_from ?? null), hosts: new Set() };
  return job.trends_from ? [unknown, ...jobOutages(job)] : jobOutages(job);
}

/**
 * The points that were measured, in runs that no outage interrupts. The last point is the figure
 * that the page shows, and always stays.
 * @template {{time: number}} T
 * @param {T[]} points oldest first @param {Outage[]} outages
 */
export function measuredRuns(points, outages) {
  /** @param {number} start @param {number} end */
  const isBroken = (start, end) => outages.some(({ from, to }) => from < end && start < to);
  /** @type {T[][]} */
  const runs = [];
  let before = null;
  for (const [index, point] of points.entries()) {
    if (index < points.length - 1 && isBroken(point.time, point.time)) continue;
    if (!before || isBroken(before.time, point.time)) runs.push([]);
    runs[runs.length - 1].push(point);
    before = point;
  }
  return runs;
}
