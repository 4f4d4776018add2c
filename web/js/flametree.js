// Sites merged into one tree of callers, and that tree laid out as rows of boxes.
/** @import { Frame, Site } from './types.js' */
import { frameName, framePlace, hasNoLine, stacklessName } from './format.js';

/**
 * @typedef {object} Branch
 * @property {string} id the same for the same path of calls
 * @property {string} name
 * @property {string} place
 * @property {boolean} user
 * @property {boolean} growing
 * @property {number} weight
 * @property {Site | null} site on a leaf, which is the MPI call
 * @property {Branch | null} parent
 * @property {Map<string, Branch>} children
 * @typedef {{branch: Branch, depth: number, left: number, width: number}} Box
 */

const THINNEST_BOX = 0.004;

/** @param {string} text */
function shortHash(text) {
  let low = 0x811c9dc5;
  let high = 5381;
  for (let i = 0; i < text.length; i++) {
    low = Math.imul(low ^ text.charCodeAt(i), 0x01000193);
    high = Math.imul(high, 33) ^ text.charCodeAt(i);
  }
  return (low >>> 0).toString(36) + (high >>> 0).toString(36);
}

/** @param {Branch | null} parent @param {string} name @param {Frame} [frame] */
function branchOf(parent, name, frame) {
  const place = frame ? framePlace(frame) : '';
  const key = `${name}\n${place}`;
  /** @type {Branch} */
  const branch = parent?.children.get(key) ?? {
    id: shortHash(`${parent?.id}\n${key}`), name, place, user: frame?.user ?? false,
    growing: false, weight: 0, site: null, parent, children: new Map(),
  };
  parent?.children.set(key, branch);
  return branch;
}

/**
 * The list of all sites is asked for less often than the job, so it may fall short of `total`. The
 * rest then gets a branch of its own.
 * @param {Site[]} sites @param {(site: Site) => number} weigh @param {string} [zoomId]
 * @param {number} [total]
 * @returns {{root: Branch, zoomed: Branch}}
 */
export function growFlameTree(sites, weigh, zoomId, total = 0) {
  const root = branchOf(null, 'Whole job');
  let zoomed = root;
  for (const site of sites.filter((one) => weigh(one) > 0)) {
    let leaf = site.stack.length ? root : branchOf(root, stacklessName(site));
    for (const frame of [...site.stack].reverse()) leaf = branchOf(leaf, frameName(frame), frame);
    leaf = branchOf(leaf, hasNoLine(site) ? 'any call' : site.call);
    leaf.site = site;
    for (let branch = /** @type {Branch | null} */ (leaf); branch; branch = branch.parent) {
      branch.weight += weigh(site);
      branch.growing ||= site.growing && !site.ignored;
      if (branch.id === zoomId) zoomed = branch;
    }
  }
  if (total > root.weight) {
    branchOf(root, 'Not yet listed').weight = total - root.weight;
    root.weight = total;
  }
  return { root, zoomed };
}

/**
 * `zoomed` fills the width, under its callers. Siblings go by name, so they hold still as they
 * grow. Those too thin to point at are left out, and counted.
 * @param {Branch} zoomed
 */
export function layOutFlame(zoomed) {
  /** @type {Box[]} */
  const boxes = [];
  let omitted = 0;
  const callers = [];
  for (let branch = zoomed.parent; branch; branch = branch.parent) callers.unshift(branch);
  callers.forEach((branch, depth) => boxes.push({ branch, depth, left: 0, width: 1 }));

  /** @param {Branch} branch @param {number} depth @param {number} left */
  function place(branch, depth, left) {
    boxes.push({ branch, depth, left, width: branch.weight / zoomed.weight });
    const wide = [...branch.children].filter(([, c]) => c.weight / zoomed.weight >= THINNEST_BOX);
    omitted += branch.children.size - wide.length;
    for (const [, child] of wide.sort(([a], [b]) => (a < b ? -1 : 1))) {
      place(child, depth + 1, left);
      left += child.weight / zoomed.weight;
    }
  }
  place(zoomed, callers.length, 0);
  return { boxes, omitted };
}
