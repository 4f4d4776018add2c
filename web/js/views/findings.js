// Misuse of handles, each with the stacks that explain it.
/** @import { Block, Finding, Job, Kind, Page } from '../types.js' */
import { h } from '../dom.js';
import { formatCount, formatRanks, plural } from '../format.js';
import { jobBlocks, viaOfSite } from '../kinds.js';
import { findingBlame } from '../launches.js';
import { routeLink } from '../route.js';
import { blameLine } from './launches.js';
import { badge, card, cutFooter, emptyNote, stackBlock } from './parts.js';

/** @type {Record<string, string>} */
const FINDING_TITLES = {
  invalid_free: 'Invalid free',
  call_after_finalize: 'Call after MPI_Finalize',
  failed_call: 'Failed call',
};

/** @param {Page} page @param {Job} job @param {Kind} kind @param {Finding} finding */
function findingEntry(page, job, kind, finding) {
  const key = JSON.stringify([finding.kind, finding.call, finding.detail, finding.stack,
    finding.created_stack, finding.freed_stack]);
  const title = FINDING_TITLES[finding.kind] ?? finding.kind;
  return h('article.entry', { key },
    h('h3', null, finding.ignored ? badge('quiet', null, title) : badge('bad', 'warning', title),
      ' ', h('code', null, finding.call), ' ', h('span.muted', null, finding.partial && 'at least ',
        finding.count === 1 ? 'once' : plural(finding.count, 'time'),
        finding.rank_ranges && ` on ${formatRanks(finding.rank_ranges)}`),
      finding.ignored && [' ', badge('quiet', null, 'ignored')]),
    blameLine(page, job, findingBlame(job, kind, finding), 10),
    finding.detail && h('p.sentence', null, finding.detail),
    h('div.stacks', null,
      stackBlock('Called at', finding.stack, viaOfSite(job, finding.site_id)),
      stackBlock('Created at', finding.created_stack, viaOfSite(job, finding.created_site_id)),
      stackBlock('First freed at', finding.freed_stack, viaOfSite(job, finding.freed_site_id))));
}

/** Like "2 findings and 1 ignored". @param {Block} block */
function findingWords({ finding_count: all, misuse_count: counted }) {
  if (!counted) return plural(all, 'ignored finding');
  return plural(counted, 'finding')
    + (all > counted ? ` and ${formatCount(all - counted)} ignored` : '');
}

/** So that one kind's empty list does not pass for the job's.
 * @param {Job} job @param {Kind} kind */
function otherFindings(job, kind) {
  const others = jobBlocks(job)
    .filter(([name, block]) => name !== kind.name && block.finding_count > 0);
  return others.length > 0 && h('p.card-foot', { key: 'others' }, h('span', null, 'Other kinds',
    others.flatMap(([handle, block], i) => [i ? ', ' : ': ',
      h('a', { href: routeLink({ job: job.id, handle, view: 'findings' }) },
        `${findingWords(block)} in ${handle}s`)])));
}

/** @param {Page} page @param {Job} job @param {Kind} kind */
export function findingsView(page, job, kind) {
  const findings = [...kind.findings]
    .sort((a, b) => Number(a.ignored ?? false) - Number(b.ignored ?? false));
  return card('Findings',
    kind.finding_count > kind.misuse_count && h('span.muted', null, findingWords(kind)),
    findings.length ? findings.map((finding) => findingEntry(page, job, kind, finding))
      : emptyNote(`No misuse of ${kind.noun}s was seen: `
        + 'no invalid free, failed call or call after MPI_Finalize.'),
    cutFooter(job, kind.findings.length, kind.cut?.findings), otherFindings(job, kind));
}
