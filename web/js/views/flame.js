// A flame graph of the sites' stacks, hanging from the outermost caller.
/** @import { Box, Branch } from '../flametree.js' */
/** @import { Job, Kind, Page, Site } from '../types.js' */
import { moveByArrows } from '../arrows.js';
import { h } from '../dom.js';
import { growFlameTree, layOutFlame } from '../flametree.js';
import { formatCost, formatCount, formatShare, plural, shorten } from '../format.js';
import { chosen, routeLink } from '../route.js';
import { card, emptyNote, icon, switcher, toPercent } from './parts.js';

/**
 * @type {{id: string, label: string, weigh: (site: Site) => number,
 *   total: (kind: Kind) => number, format: (weight: number) => string, none: string}[]}
 */
const FLAME_WEIGHTS = [
  { id: 'live', label: 'Live', weigh: (site) => site.counts.live,
    total: (kind) => kind.counts.live,
    format: (weight) => `${formatCount(weight)} live`, none: 'is live' },
  { id: 'created', label: 'Created', weigh: (site) => site.counts.created,
    total: (kind) => kind.counts.created,
    format: (weight) => `${formatCount(weight)} created`, none: 'has been created' },
  { id: 'time', label: 'Time to create', weigh: (site) => site.seconds, total: () => 0,
    format: formatCost, none: 'constructor has been timed' },
];

/**
 * Pointing draws the page again, and must not rebuild a tree of thousands of stacks each time.
 * @type {{inputs: unknown[], root: Branch, zoomed: Branch} | undefined}
 */
let lastFlameTree;

/** @param {Kind} kind @param {Site[]} sites @param {(typeof FLAME_WEIGHTS)[0]} weight
 * @param {string | undefined} zoom */
function flameTree(kind, sites, { weigh, total }, zoom) {
  const inputs = [kind.sites, sites.length, sites[sites.length - 1], weigh, zoom];
  if (!lastFlameTree || lastFlameTree.inputs.some((input, i) => input !== inputs[i])) {
    lastFlameTree = { inputs, ...growFlameTree(sites, weigh, zoom, total(kind)) };
  }
  return lastFlameTree;
}

/** @param {Page} page @param {Box} box @param {string} amount @param {Branch} current */
function flameBox(page, { branch, depth, left, width }, amount, current) {
  const point = () => page.show({ pointedKey: branch.id });
  const look = branch.growing && branch.parent ? 'growing' : branch.user ? 'own' : 'other';
  return h(`button.box.${look}`, {
    key: branch.id, tabindex: branch === current ? 0 : -1, class: branch.site && 'call',
    'aria-label': [`${branch.name} ${branch.place}`.trim(), amount, look === 'growing' && look]
      .filter(Boolean).join(', '),
    style: { left: toPercent(left), width: toPercent(width), '--depth': String(depth) },
    onfocus: point, onpointerenter: point,
    onclick: () => page.amend({ zoom: branch.parent ? branch.id : '' }),
  }, width > 0.025 && h('span', null, look === 'growing' && icon('rising'),
    shorten(branch.name, 200), ' ', h('span.place', null, branch.place)));
}

/** @param {Page} page @param {Job} job @param {Kind} kind */
export function flameView(page, job, kind) {
  const weight = chosen(FLAME_WEIGHTS, page.route.weight);
  const tools = switcher(page, 'weight', 'Width', FLAME_WEIGHTS, weight);
  const sites = page.feed.allSites(job, kind);
  if (!sites) return card('Flame graph', tools, emptyNote('Loading…'));
  const { root, zoomed } = flameTree(kind, sites, weight, page.route.zoom);
  if (!root.weight) return card('Flame graph', tools, emptyNote(`No ${kind.noun} ${weight.none}.`));

  const { boxes, omitted } = layOutFlame(zoomed);
  const current = boxes.find((box) => box.branch.id === page.passing.pointedKey)?.branch ?? zoomed;
  const rows = 1 + Math.max(...boxes.map((box) => box.depth));
  return card('Flame graph', tools,
    h('div.card-body', null,
      h('p.finding-line.muted', null,
        'Callers lie above what they call. Choose a frame to zoom in, or one above to zoom out.'),
      h('div.flame', { role: 'group', 'aria-label': 'Frames', style: { '--rows': String(rows) },
        onkeydown: moveByArrows },
      boxes.map((box) => flameBox(page, box, weight.format(box.branch.weight), current))),
      h('ul.legend', null,
        h('li', null, h('span.box.growing', null, icon('rising')), 'leads to a growing site'),
        h('li', null, h('span.box.own'), 'your code'),
        h('li', null, h('span.box.other'), h('i', null, 'libraries and MPI')),
        omitted > 0 && h('li', null, `${plural(omitted, 'frame')} too thin to draw`))),
    h('div.pointed', null,
      h('h3', null, h('span.function', null, shorten(current.name, 200)), ' ',
        h('span.place', null, current.place)),
      h('p', null, h('b', null, weight.format(current.weight)),
        `, ${formatShare(current.weight / root.weight)} of the job `,
        current.site && h('a',
          { href: routeLink({ job: job.id, handle: kind.name, site: current.site.id }) },
          'Open this site'))));
}
