// The order of sites, ranks and kinds, worst first: a copy of daemon/model/figures.c.
/** @import { Figures } from './types.js' */

/** Handles that hold so much matter, however few they are. */
export const MANY_BYTES = 10 * 2 ** 20;
export const SHARE_COMMUNICATORS = ['communicator', 'window', 'file'];
const HARM_URGENT = 2 ** 600;
const LEAST_WEIGHT = 2 ** -10;
const SCARCE_WEIGHT = 4 * 2 ** 20;

/** @param {Figures} figures */
export function isKeptOnce({ counts, peak, growing, ignored, judged, bytes }) {
  return peak === 1 && counts.freed === 0 && !growing && !ignored && !judged
    && (bytes ?? 0) < MANY_BYTES * counts.created;
}

/** Requests that do not grow are in flight, preposted or used again.
 * @param {Figures} figures @param {string} kindName */
export function areRequestsInUse({ growing }, kindName) {
  return kindName === 'request' && !growing;
}

/**
 * What grows comes first, by the bytes that it gains; the rest by the bytes that they hold. A
 * handle without bytes still counts for a little.
 * @param {Figures} figures @param {string} [kindName] to compare figures of different kinds
 */
export function harmOf(figures, kindName = '') {
  const live = Math.max(0, figures.counts.live);
  const held = figures.ignored ? 0 : live - (figures.ignored_live ?? 0);
  // A hoard that was freed at exit grew, and holds nothing.
  if (held <= 0 && (live > 0 || !figures.growing)) return live / (live + 1);
  const weight = Math.max(LEAST_WEIGHT,
    ((figures.bytes ?? 0) - (figures.ignored_bytes ?? 0)) / Math.max(1, held));
  if (figures.growing) {
    const least = SHARE_COMMUNICATORS.includes(kindName) ? SCARCE_WEIGHT : 0;
    return HARM_URGENT * (1 + Math.max(weight, least) * Math.max(0, figures.growth_per_minute));
  }
  const bytes = held * weight;
  if (areRequestsInUse(figures, kindName)) return 1 + bytes / (bytes + 1) * LEAST_WEIGHT / 2;
  return 1 + (isKeptOnce(figures) ? bytes / (bytes + 1) : 1 + bytes);
}
