// The limits that matter to a job: how near it is to each, and the chart of one of them.
/** @import { Job, Kind, Limit, Page } from '../types.js' */
import { h } from '../dom.js';
import {
  aboutBytes, aboutSpan, capitalized, formatSigned, toSeconds,
} from '../format.js';
import { isWorthAChart, limitShare, limitUse, notableLimits } from '../limits.js';
import { chosen } from '../route.js';
import { forecastChart, limitPlace, limitTone } from './forecast.js';
import { card, levelBadge, meter, switcher } from './parts.js';

/** By a limit's source, or else its resource. @type {Record<string, string>} */
const LIMIT_REMARKS = {
  communicators: 'Windows and files count toward this limit.',
  files: 'The limit is ulimit -n, which other open files count toward too.',
  cgroup: 'The limit is that of the cgroup.',
  node: 'The limit is the node’s memory, which other programs use too.',
};

/** @param {Job} job @param {Limit} limit */
function growthSentence(job, { resource, growth_per_minute: rate }) {
  if (rate === null) return null;
  const amount = resource === 'memory' ? aboutBytes(rate)
    : rate < 0.05 ? 'less than 0.1' : formatSigned(rate).slice(1);
  return `It ${job.state === 'running' ? 'grows' : 'grew'} by ${amount} a minute. `;
}

/** @param {Page} page @param {Job} job @param {Limit} limit */
function outlook(page, job, limit) {
  if (!limit.limit) return 'The limit is not known, so nothing is forecast. ';
  if (limit.reached) return null;
  if (limit.seconds_left === null) return limit.level === 'critical' && 'It is nearly used up. ';
  const left = aboutSpan(limit.seconds_left);
  if (limit.after_time_limit) {
    return [`That would last ${left}, but `, h('b', null, 'the time limit comes first'),
      `, in ${aboutSpan(toSeconds(job.time_limit) - page.feed.now())}. `];
  }
  return limit.level === 'critical' ? ['That leaves ', h('b.hot', null, left), '. ']
    : ['That would last ', h('b', null, left), '. '];
}

/** @param {Page} page @param {Job} job @param {Limit} limit */
function limitEntry(page, job, limit) {
  const noun = limit.resource === 'memory' ? 'of memory' : limit.resource;
  return h('li.limit', { key: limit.resource, class: limitTone(limit) },
    h('p', null, limit.reached && h('b.hot', null, 'Limit reached: '),
      h('b', null, `${limitUse(limit)} ${noun}`), ` in use on ${limitPlace(limit)}. `,
      !limit.reached && levelBadge(limit.level)),
    limit.limit !== null && meter(limitShare(limit)),
    h('p', null, growthSentence(job, limit), outlook(page, job, limit),
      limit.explained === false && h('b', null, 'Leaking handles do not explain the growth. '),
      limit.limit !== null
        && h('span.muted', null, LIMIT_REMARKS[limit.source ?? limit.resource])));
}

/** @param {Page} page @param {Job} job @param {Kind} kind */
export function limitsView(page, job, kind) {
  const limits = notableLimits(job, kind);
  if (!limits.length) return null;
  const choices = limits.filter(isWorthAChart)
    .map((limit) => ({ id: limit.resource, label: capitalized(limit.resource), limit }));
  const charted = chosen(choices, page.route.limit);
  return card('Limits', choices.length > 1 && switcher(page, 'limit', 'Limit', choices, charted),
    h('div.limits', { class: charted && 'charted' },
      charted && forecastChart(page, job, charted.limit),
      h('ul', null, limits.map((limit) => limitEntry(page, job, limit)))));
}
