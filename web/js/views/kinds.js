// The kinds that a job used, side by side, as the way from the headline to one of them.
/** @import { Content } from '../dom.js' */
/** @import { Job, Kind, Page } from '../types.js' */
import { h } from '../dom.js';
import { capitalized, formatCount, formatRate, listInWords, plural, sizeWords } from '../format.js';
import { KIND_NAMES, isAllKeptOnce, wasUsed } from '../kinds.js';
import { countsToward, isMuchUsed, limitShare, limitUse } from '../limits.js';
import { viewLink } from '../route.js';
import { isHeld } from '../steady.js';
import { verdictLook } from '../verdict.js';
import { card, emptyNote, notice, verdictBadge } from './parts.js';

/**
 * It keeps the view and how that is set, but nothing that was picked from the other kind's lists.
 * @param {Page} page @param {Job} job @param {Kind} kind @param {Kind | undefined} current
 */
function kindLinkProps({ route }, job, kind, current) {
  const { view = '', range, measure, weight } = route;
  return { key: kind.name, 'aria-current': kind === current && 'true',
    href: viewLink({ job: job.id, handle: kind.name, view }, { range, measure, weight }) };
}

/** A limit that kinds share is shown once, unless another of them is using it up.
 * @param {Job} job @param {Kind} kind */
function tileContent(job, kind) {
  const rises = kind.growing;
  const [limit] = job.limits.filter((one) => countsToward(one, kind.name) && isMuchUsed(one)
    && (one.resource === `${kind.name}s` || rises || one.handle === kind.name))
    .sort((a, b) => Number(b.reached) - Number(a.reached) || limitShare(b) - limitShare(a));
  const size = sizeWords(kind.bytes);
  return [
    h('span.kind-head', null, h('b', null, capitalized(`${kind.name}s`)), ' ', verdictBadge(kind)),
    ' ',
    h('span.kind-figures', null, h('span', null, h('b', null, formatCount(kind.counts.live)),
      ' live'), ' ', size && h('span', null, size), ' ',
    rises && kind.counts.live === 0 && h('span', null, `held up to ${formatCount(kind.peak)}`), ' ',
    (rises || formatRate(kind.growth_per_minute) !== formatRate(0))
      && h('span', { class: rises && 'hot' }, formatRate(kind.growth_per_minute)), ' ',
    kind.misuse_count > 0 && h('span.hot', null, plural(kind.misuse_count, 'misuse')), ' ',
    limit && h('span', null, `${limitUse(limit)} on a rank`)),
  ];
}

/**
 * A job with one kind has nothing to choose from, and so has no overview.
 * @param {Page} page @param {Job} job @param {Kind[]} kinds @param {Kind | undefined} current
 */
export function kindsView(page, job, kinds, current) {
  if (kinds.every((kind) => kind === current)) return null;
  const kept = kinds.filter((kind) => isAllKeptOnce(job, kind) && !isHeld(kind.name, '.tiles'));
  const uncounted = kinds.filter((kind) => !wasUsed(kind));
  const tiles = kinds.filter((kind) => !kept.includes(kind) && !uncounted.includes(kind));
  /** @param {string} label @param {Kind[]} some @param {(kind: Kind) => string} words */
  const line = (label, some, words) => some.length > 0 && h('p.folded', { key: label }, label,
    some.flatMap((kind, i) => [i ? ', ' : ': ',
      h('a', kindLinkProps(page, job, kind, current), words(kind))]));
  return h('nav.kinds', { key: 'kinds', 'aria-label': 'Kinds of handle' },
    tiles.length > 0 && h('div.tiles', null, tiles.map((kind) =>
      h(`a.kind.${verdictLook(kind).tone}`, kindLinkProps(page, job, kind, current),
        ...tileContent(job, kind)))),
    line('Made once and kept', kept, (kind) => plural(kind.counts.live, kind.noun)),
    line('Could not be counted', uncounted, (kind) => `${kind.name}s`));
}

/** Of the kinds watched and the rest, it names the fewer. @param {Job} job */
export function watchedWords({ watched }) {
  const others = KIND_NAMES.filter((name) => !watched.includes(name));
  const list = (/** @type {string[]} */ names) => listInWords(names.map((name) => `${name}s`));
  if (!watched.length || !others.length) return null;
  return watched.length < others.length ? `only ${list(watched)} watched`
    : `${list(others)} not watched`;
}

/** @param {Kind} kind */
export function kindNotice(kind) {
  return kind.gaps.length > 0 && notice('warn', 'warning',
    h('b', null, `The counts of ${kind.name}s are incomplete. `), kind.gaps.join(' '));
}

/** For an address that names a kind which the job lacks. @param {Job} job @param {string} name */
export function absentKindView(job, name) {
  if (!KIND_NAMES.includes(name)) {
    return card('No such kind', null,
      emptyNote(`“${name}” is not a kind of handle. The kinds are ${listInWords(KIND_NAMES)}.`));
  }
  /** @type {Content} */
  let words = `This job has made no ${name}s.`;
  if (job.verdict === 'unseen') words = 'No MPI call of this job has been seen.';
  else if (!job.watched.includes(name)) {
    words = [`${capitalized(name)}s were not watched in this job. `,
      ...name === 'request' ? [h('code', null, 'typewatch run --watch all'), ' watches them.']
        : [h('code', null, 'typewatch run --watch'), ' chooses the kinds.']];
  }
  return card(capitalized(`${name}s`), null, emptyNote(words));
}
