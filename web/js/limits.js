// Which of a job's limits are worth showing, and which is the nearest.
/** @import { Job, Kind, Limit } from './types.js' */
import { formatBytes, formatCount } from './format.js';
import { SHARE_COMMUNICATORS } from './harm.js';

const LIMIT_LEVELS = ['ok', 'warning', 'critical'];
const FAR_SECONDS = 7 * 86400; // as in the headline, memory that lasts so long is no news

/** From 0 to 1; 0 if the limit is not known. @param {Limit} limit */
export function limitShare({ used, limit }) {
  return limit ? Math.min(1, used / limit) : 0;
}

/** Other programs use memory too, so a small share of it says nothing. @param {Limit} limit */
export function isMuchUsed(limit) {
  return limit.reached || limitShare(limit) >= (limit.resource === 'memory' ? 0.5 : 0.01);
}

/** @param {Limit} limit */
export function amountFormat(limit) {
  return limit.resource === 'memory' ? formatBytes : formatCount;
}

/** Like "412 of 2,046", or without a known limit "412". @param {Limit} limit */
export function limitUse(limit) {
  const format = amountFormat(limit);
  return format(limit.used) + (limit.limit ? ` of ${format(limit.limit)}` : '');
}

/** As `tw_limit_nearness` in the daemon. @param {Limit} limit */
function limitNearness(limit) {
  const within = limit.seconds_left === null ? limitShare(limit)
    : 1 + 1 / (2 + Math.log1p(limit.seconds_left));
  return within + 2 * (LIMIT_LEVELS.indexOf(limit.level) + Number(limit.reached));
}

/** Whether it concerns the reader, whichever kind is shown. @param {Limit} limit */
function isPressing(limit) {
  return limit.level !== 'ok'
    || (!limit.after_time_limit && (limit.seconds_left ?? Infinity) < FAR_SECONDS);
}

/** Whether this kind's handles count toward a limit of MPI's. @param {Limit} limit
 * @param {string} name */
export function countsToward(limit, name) {
  return limit.resource === `${name}s`
    || (limit.resource === 'communicators' && SHARE_COMMUNICATORS.includes(name));
}

/** Those to list beside a kind: the headline's, and then the nearest first.
 * @param {Job} job @param {Kind} kind */
export function notableLimits(job, kind) {
  /** @param {Limit} limit */
  const isNotable = (limit) => {
    if (limit.resource === 'memory') {
      return limit.growth_per_minute !== null || kind.growing || isMuchUsed(limit);
    }
    return countsToward(limit, kind.name) && (isMuchUsed(limit)
      || (limit.resource === 'communicators' && (job.state === 'running' || limit.used > 0)));
  };
  const leads = (/** @type {Limit} */ limit) => Number(limit.resource === job.headline.resource);
  return job.limits.filter((limit) => isPressing(limit) || isNotable(limit))
    .sort((a, b) => leads(b) - leads(a) || limitNearness(b) - limitNearness(a));
}

/** Without a forecast, a small share would be a flat line far under the limit.
 * @param {Limit} limit */
export function isWorthAChart(limit) {
  return Boolean(limit.limit && limit.series?.length) && isPressing(limit)
    && (limit.seconds_left !== null || isMuchUsed(limit));
}
