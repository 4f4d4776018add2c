// Misuse of datatypes, each with the stacks that explain it.
/** @import { Finding, Job, Page } from '../types.js' */
import { h } from '../dom.js';
import { formatRanks, plural } from '../format.js';
import { badge, card, cutFooter, emptyNote, stackBlock } from './parts.js';

/** @type {Record<string, string>} */
const FINDING_TITLES = {
  invalid_free: 'Invalid free',
  call_after_finalize: 'Call after MPI_Finalize',
  failed_call: 'Failed call',
};

/** @param {Finding} finding */
function findingEntry(finding) {
  const key = JSON.stringify([finding.kind, finding.call, finding.detail, finding.stack,
    finding.created_stack, finding.freed_stack]);
  return h('article.entry', { key },
    h('h3', null, badge('bad', 'warning', FINDING_TITLES[finding.kind] ?? finding.kind), ' ',
      h('code', null, finding.call), ' ', h('span.muted', null,
        finding.count === 1 ? 'once' : plural(finding.count, 'time'),
        finding.rank_ranges && ` on ${formatRanks(finding.rank_ranges)}`)),
    finding.detail && h('p.sentence', null, finding.detail),
    h('div.stacks', null, stackBlock('Called at', finding.stack),
      stackBlock('Created at', finding.created_stack),
      stackBlock('First freed at', finding.freed_stack)));
}

/** @param {Page} page @param {Job} job */
export function findingsView(page, job) {
  return card('Findings', null,
    job.findings.length ? job.findings.map(findingEntry)
      : emptyNote('No misuse was seen: no invalid free, failed call or call after MPI_Finalize.'),
    cutFooter(job, 'findings'));
}
