// What the reader has opened, focused, selected or is pointing at is "held", and stays where it is
// on the screen. A held row keeps its place in its list while the others are sorted around it, and
// the page scrolls by as much as whatever is above it grows. Views only have to give rows a key.
/** @import { Shape } from './dom.js' */
import { drawnKey, patch } from './dom.js';

const ROW_TAGS = ['tbody', 'tr', 'article', 'li', 'a'];
const CONTROLS = 'a, button, input, [tabindex]';
// A list that has yet to come in full, and one whose order is its meaning, such as a tree.
const UNPINNED = '[aria-busy=true], .in-order';

/** @type {Element[]} */
let heldRows = [];
// Room above the content, for when the page would have to scroll up from its top.
let roomAbove = 0;

/** Whether the reader holds a row with this key, so that a view must not drop it.
 * @param {string} key @param {string} [within] a selector for where that row is now */
export function isHeld(key, within = 'body') {
  return heldRows.some((row) => drawnKey(row) === key && row.closest(within));
}

/** The innermost first. @param {Element | null | undefined} element */
function rowsAround(element) {
  const rows = [];
  for (let at = element; at; at = at.parentElement) {
    if (ROW_TAGS.includes(at.localName) && drawnKey(at) != null) rows.push(at);
  }
  return rows;
}

/** What is most on the reader's mind comes first. @param {boolean} byReader */
function attendedElements(byReader) {
  const pointed = [...document.querySelectorAll(':hover')].pop();
  const focused = document.activeElement;
  // A reader who sorts or filters means all to move but the control in use. Safari gives a clicked
  // button no focus.
  if (byReader) return [focused === document.body ? pointed : focused];
  const inHand = focused?.matches(':focus-visible') ? [focused, pointed] : [pointed, focused];
  const selection = getSelection();
  return [...inHand, selection?.isCollapsed ? null : selection?.anchorNode?.parentElement,
    document.querySelector('[aria-expanded=true]')];
}

/** @param {Element} element */
function isOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** @param {Element} list */
const rowsIn = (list) => [...list.children].filter((child) => rowsAround(child)[0] === child);

/**
 * Two held rows of a list can both stay where they are only if the rows between them do.
 * @param {Element[]} rows
 */
function withRowsBetween(rows) {
  const lists = new Set(rows.flatMap((row) => row.parentElement ?? []));
  return [...lists].flatMap((list) => {
    const all = rowsIn(list);
    const taken = all.map((row) => rows.includes(row));
    return all.slice(taken.indexOf(true), taken.lastIndexOf(true) + 1);
  });
}

/**
 * Keeps the pinned rows of a list at their places.
 * @param {Element} list @param {(Shape | string)[]} shapes @param {Element[]} pinned
 */
function pinRows(list, shapes, pinned) {
  const own = pinned.filter((row) => row.parentElement === list);
  if (!own.length) return shapes;
  const rows = /** @type {Shape[]} */ (shapes.filter((shape) =>
    typeof shape !== 'string' && shape.tag === own[0].localName && shape.props.key != null));
  const first = rowsIn(list).indexOf(own[0]);
  const byKey = new Map(rows.map((row) => [row.props.key, row]));
  const still = new Set(own.flatMap((row) => byKey.get(drawnKey(row)) ?? []));
  const order = rows.filter((row) => !still.has(row));
  order.splice(first, 0, ...still);
  const moved = new Map(rows.map((row, place) => [row, order[place]]));
  return shapes.map((shape) => moved.get(/** @type {Shape} */ (shape)) ?? shape);
}

/**
 * A row that has gone to another list, like a job that has ended, is drawn anew there.
 * @param {Element} element
 */
function successorOf(element) {
  if (element.isConnected) return element;
  if (rowsAround(element)[0] !== element) return undefined;
  return [...document.querySelectorAll(element.localName)]
    .find((other) => drawnKey(other) === drawnKey(element));
}

/** Gives the focus back to the same control of such a row. @param {Element | null} focused */
function followFocus(focused) {
  const [row] = rowsAround(focused);
  const successor = row && !row.isConnected && successorOf(row);
  if (!successor) return;
  const controls = (/** @type {Element} */ one) => [one, ...one.querySelectorAll(CONTROLS)];
  const control = controls(successor)[controls(row).findIndex((one) => one === focused)];
  if (control instanceof HTMLElement) control.focus({ preventScroll: true });
}

/** @param {number} above @param {number} height the least that the page may have */
function makeRoom(above, height) {
  roomAbove = above;
  document.body.style.setProperty('--room-above', `${above}px`);
  document.body.style.minHeight = `${height}px`;
}

/** Scrolls the content up by this much, also past either end of the page. @param {number} shift */
function scrollContent(shift) {
  const top = scrollY - roomAbove + shift;
  makeRoom(Math.max(0, -top), top > 0 ? Math.ceil(top) + innerHeight : 0);
  scrollTo(scrollX, Math.max(0, top));
}

/**
 * Draws the page.
 * @param {() => Shape[]} view may ask isHeld()
 * @param {'data' | 'reader' | 'link'} cause of this drawing; after a link, nothing is held
 */
export function drawSteadily(view, cause) {
  const attended = cause === 'link' ? [] : attendedElements(cause === 'reader');
  const attendedRows = attended.flatMap(rowsAround);
  heldRows = withRowsBetween(attendedRows);
  const pinned = heldRows.filter((row) => !row.closest(UNPINNED));
  const controls = attended.map((element) => element?.closest(CONTROLS))
    .filter((control) => !control?.closest('.unanchored'));
  const anchors = [...attendedRows.filter((row) => !row.closest('[aria-busy=true]')), ...controls]
    .flatMap((element) => (element && isOnScreen(element)
      ? [{ element, top: element.getBoundingClientRect().top }] : []));
  const focused = document.activeElement;

  patch(document.body, view(), (list, shapes) => pinRows(list, shapes, pinned));

  if (cause !== 'link') followFocus(focused);
  const [shift] = anchors.flatMap(({ element, top }) => {
    const drawn = successorOf(element);
    return drawn ? [drawn.getBoundingClientRect().top - top] : [];
  });
  if (shift === undefined) makeRoom(0, 0);
  else if (Math.abs(shift) >= 1) scrollContent(shift);
}
