// A site's live count over the last minutes, as a small chart.
/** @import { Job, Site } from '../types.js' */
import { h } from '../dom.js';
import { formatCount } from '../format.js';

// A sparkline's least height, so that one short-lived handle does not draw a storm.
const CALM_SCALE = 10;

/** @param {Job} job @param {Site} site */
export function sparkline(job, { trend = [], growing, ignored }) {
  if (trend.length < 2) return null;
  const top = Math.max(CALM_SCALE, ...trend);
  const line = trend.map((live, i) =>
    `${(i * 100 / (trend.length - 1)).toFixed(1)} ${(22 - live / top * 20).toFixed(1)}`).join('L');
  return h('svg.sparkline', {
    class: ignored ? 'quiet' : growing ? 'bad' : 'calm', viewBox: '0 0 100 24', role: 'img',
    preserveAspectRatio: 'none',
    'aria-label': `From ${formatCount(trend[0])} to ${formatCount(trend[trend.length - 1])} live`,
  }, h('path.area', { d: `M0 22L${line}V22z` }), h('path.line', { d: `M${line}` }));
}
