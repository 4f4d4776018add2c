// A site's live count over the last minutes, as a small chart.
/** @import { Job, Site } from '../types.js' */
import { h } from '../dom.js';
import { formatCount, toSeconds } from '../format.js';
import { measuredRuns, trendOutages } from '../outages.js';

// A sparkline's least height, so that one short-lived handle does not draw a storm.
const CALM_SCALE = 10;
const TREND_SECONDS = 600;

/** @param {Job} job @param {Site} site */
export function sparkline(job, { trend = [], growing, ignored }) {
  if (trend.length < 2) return null;
  const end = toSeconds(job.ended ?? job.updated);
  const span = Math.min(TREND_SECONDS, end - toSeconds(job.started));
  const runs = measuredRuns(trend.map((live, i) => {
    const share = i / (trend.length - 1);
    return { live, time: end - span * (1 - share), x: (share * 100).toFixed(1) };
  }), trendOutages(job));
  const counts = runs.flat().map(({ live }) => live);
  const top = Math.max(CALM_SCALE, ...counts);
  const lines = runs.map((run) =>
    run.map(({ x, live }) => `${x} ${(22 - live / top * 20).toFixed(1)}`).join('L'));
  return h('svg.sparkline', {
    class: ignored ? 'quiet' : growing ? 'bad' : 'calm', viewBox: '0 0 100 24', role: 'img',
    preserveAspectRatio: 'none',
    'aria-label': `From ${formatCount(counts[0])} to ${formatCount(counts[counts.length - 1])} live`
      + (counts.length < trend.length || runs.length > 1 ? ', not measured throughout' : ''),
  },
  h('path.area', { d: lines.map((line, i) => `M${runs[i][0].x} 22L${line}V22z`).join('') }),
  h('path.line', { d: lines.map((line) => `M${line}h0`).join('') }));
}
