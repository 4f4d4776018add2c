// Each node judges for itself, so one trouble may fire on many. The page shows it once.
/** @import { Alert } from './types.js' */
import { toSeconds } from './format.js';

/** @typedef {Alert & {otherNodes: number}} Episode as it is on the node that is worst off, or
 *   else fired first */

/** @param {Alert} one @param {Alert} other */
function isWorseOff(one, other) {
  if (one.level !== other.level) return one.level === 'critical';
  return (one.seconds_left ?? Infinity) < (other.seconds_left ?? Infinity);
}

/** Oldest first. @param {Alert[]} alerts @returns {Episode[]} */
export function alertEpisodes(alerts) {
  /** @type {Map<string, Episode>} */
  const episodes = new Map();
  /** @type {Map<string, number>} */
  const repeats = new Map();
  for (const alert of [...alerts].sort((a, b) => toSeconds(a.started) - toSeconds(b.started))) {
    const trouble = JSON.stringify([alert.rule, alert.handle, alert.site_id, alert.state]);
    const repeat = (repeats.get(trouble + alert.host) ?? 0) + 1;
    repeats.set(trouble + alert.host, repeat);
    const known = episodes.get(trouble + repeat);
    episodes.set(trouble + repeat, { ...(known && !isWorseOff(alert, known) ? known : alert),
      started: (known ?? alert).started, otherNodes: known ? known.otherNodes + 1 : 0 });
  }
  return [...episodes.values()];
}
