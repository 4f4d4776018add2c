// The job's alerts, of every kind: the critical ones, the rest of those firing, then the newest.
/** @import { Episode } from '../episodes.js' */
/** @import { Alert, Job, Page } from '../types.js' */
import { h } from '../dom.js';
import { alertEpisodes } from '../episodes.js';
import {
  aboutSpan, formatBytes, formatCount, formatMoment, formatRate, plural, sizeWords, spacedRanges,
  toSeconds,
} from '../format.js';
import { routeLink } from '../route.js';
import {
  badge, card, emptyNote, facts, levelBadge, moreRowsFooter, rowLimit, stackBlock,
} from './parts.js';

/** @type {Record<string, {order: number, tone: string, icon: string, label: string}>} */
const ALERT_LOOKS = {
  firing: { order: 0, tone: 'bad', icon: 'warning', label: 'Firing' },
  pending: { order: 1, tone: 'warn', icon: 'clock', label: 'Pending' },
  resolved: { order: 2, tone: 'quiet', icon: 'check', label: 'Resolved' },
};

/** @param {Alert} alert */
function alertLook(alert) {
  return ALERT_LOOKS[alert.state] ?? ALERT_LOOKS.pending;
}

/** @param {Alert} alert */
function alertPlace(alert) {
  return alert.state === 'firing' && alert.level === 'critical' ? -1 : alertLook(alert).order;
}

/** @param {Job} job @param {Episode} alert */
function alertEntry(job, alert) {
  const look = alertLook(alert);
  const handle = alert.handle ?? '';
  const fires = alert.state === 'firing';
  return h('article.entry', { key: `${alert.host} ${alert.id}` },
    h('h3', null, badge(look.tone, look.icon, look.label), ' ', h('code', null, alert.rule), ' ',
      fires && levelBadge(alert.level), ' ',
      alert.site_id && h('a', { href: routeLink({ job: job.id, handle, site: alert.site_id }) },
        'Open the site')),
    alert.text && h('p.sentence', null,
      alert.text.replace(/^[A-Z]+ [^:]*: /, '').replaceAll(' <- ', ' ← ')),
    facts([
      ['Time left', fires && job.state === 'running' && alert.seconds_left != null
        && aboutSpan(alert.seconds_left)],
      ['Started', formatMoment(toSeconds(alert.started))],
      ['Ended', alert.ended && formatMoment(toSeconds(alert.ended))],
      [`Live ${handle}s`, handle !== '' && formatCount(alert.live)],
      ['Size', sizeWords(alert.bytes)],
      ['Growth', handle !== '' && formatRate(alert.growth_per_minute)],
      ['Memory', formatBytes(alert.rss_bytes)],
      ['Ranks', spacedRanges(alert.rank_ranges ?? '')],
      ['Node', alert.host],
      ['Also on', alert.otherNodes > 0 && plural(alert.otherNodes, 'other node')],
    ]),
    stackBlock('Top site', alert.stack, alert.via));
}

/** @param {Page} page @param {Job} job */
export function alertsView(page, job) {
  const episodes = alertEpisodes(job.alerts);
  const shown = episodes
    .sort((a, b) => alertPlace(a) - alertPlace(b) || toSeconds(b.started) - toSeconds(a.started))
    .slice(0, rowLimit(page, 20));
  return card('Alerts', null,
    shown.length ? shown.map((alert) => alertEntry(job, alert))
      : emptyNote('No alert has fired. To add a rule of your own, start a job with ',
        h('code', null, 'typewatch run --alert "live > 10k"'), '.'),
    moreRowsFooter(page, shown.length, episodes.length));
}
