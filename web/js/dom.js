// Views describe the page with h(), and patch() changes only what differs, so that an update keeps
// scroll, focus and selection. Strings become text nodes and nothing else: no markup is parsed.

/**
 * `key` tells siblings apart, `on...` is a handler, `style` a map of CSS properties, and the rest
 * are attributes, left out when null or false.
 * @typedef {Record<string, any>} Props
 * @typedef {{tag: string, props: Props, children: (Shape | string)[]}} Shape
 * @typedef {Shape | string | false | null | undefined} Leaf
 * @typedef {Leaf | (Leaf | Leaf[])[]} Content
 * @typedef {(parent: Element, children: (Shape | string)[]) => (Shape | string)[]} Reorder
 */

const SVG_TAGS = new Set(['svg', 'path']);
// Controls, and the marks that reorder text, would let a name pass for another.
const INVISIBLE = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** @type {WeakMap<Node, Shape>} */
const drawnShapes = new WeakMap();

/**
 * @param {string} selector a tag and its classes, like "p.note"
 * @param {Props | null} [props]
 * @param {Content[]} content
 * @returns {Shape}
 */
export function h(selector, props, ...content) {
  const [tag, ...classes] = selector.split('.');
  const className = [...classes, props?.class].filter(Boolean).join(' ') || null;
  const children = /** @type {(Shape | string)[]} */ (content.flat(2).filter(Boolean));
  return { tag, props: { ...props, class: className }, children };
}

/** @param {Element} element @returns {unknown} */
export function drawnKey(element) {
  return drawnShapes.get(element)?.props.key;
}

/**
 * @param {Element} parent @param {(Shape | string)[]} children
 * @param {Reorder} reorder has the last word on the order of each element's children
 */
export function patch(parent, children, reorder) {
  const shapes = reorder(parent, children);
  /** @type {Map<string, ChildNode>} */
  const unused = new Map();
  const nameOld = siblingNamer();
  for (const node of parent.childNodes) unused.set(nameOld(drawnShapes.get(node) ?? node), node);

  const nameNew = siblingNamer();
  const nodes = shapes.map((shape) => {
    const name = nameNew(shape);
    const node = unused.get(name) ?? createNode(shape);
    unused.delete(name);
    if (typeof shape === 'string') patchText(/** @type {Text} */ (node), shape);
    else patchElement(/** @type {HTMLElement} */ (node), shape, reorder);
    return node;
  });
  for (const node of unused.values()) node.remove();
  arrange(parent, nodes);
}

/** Names siblings by their key or else their tag, and by how many like them came before. */
function siblingNamer() {
  /** @type {Map<string, number>} */
  const seen = new Map();
  return (/** @type {Shape | string | Node} */ item) => {
    let kind = '#text';
    if (item instanceof Node) kind = item.nodeName;
    else if (typeof item !== 'string') kind = `${item.tag} ${item.props.key ?? ''}`;
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    return `${seen.get(kind)} ${kind}`;
  };
}

/** @param {Shape | string} shape */
function createNode(shape) {
  if (typeof shape === 'string') return document.createTextNode('');
  if (!SVG_TAGS.has(shape.tag)) return document.createElement(shape.tag);
  return document.createElementNS('http://www.w3.org/2000/svg', shape.tag);
}

/**
 * Replaces only the part that changed, which leaves a selection of the rest in place.
 * @param {Text} node @param {string} raw
 */
function patchText(node, raw) {
  const old = node.data;
  const text = raw.replace(INVISIBLE, '\ufffd');
  if (old === text) return;
  const shorter = Math.min(old.length, text.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && old[head] === text[head]) head++;
  while (head + tail < shorter && old[old.length - 1 - tail] === text[text.length - 1 - tail]) {
    tail++;
  }
  node.replaceData(head, old.length - head - tail, text.slice(head, text.length - tail));
}

/** @param {HTMLElement} element @param {Shape} shape @param {Reorder} reorder */
function patchElement(element, shape, reorder) {
  const before = drawnShapes.get(element)?.props ?? {};
  for (const name of Object.keys({ ...before, ...shape.props })) {
    const value = shape.props[name];
    if (name === 'style') {
      for (const property of Object.keys({ ...before.style, ...value })) {
        if (value?.[property] === before.style?.[property]) continue;
        element.style.setProperty(property, value?.[property] ?? '');
      }
    } else if (name === 'value' || name.startsWith('on')) {
      if (Reflect.get(element, name) !== value) Reflect.set(element, name, value ?? null);
    } else if (name !== 'key' && value !== before[name]) {
      if (value == null || value === false) element.removeAttribute(name);
      else element.setAttribute(name, value);
    }
  }
  drawnShapes.set(element, shape);
  patch(element, shape.children, reorder);
}

/**
 * Moving a node drops its focus, selection and pointer, so the others move around the one in use.
 * @param {Element} parent @param {ChildNode[]} nodes
 */
function arrange(parent, nodes) {
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node !== next && node.isConnected && isInUse(node)) {
      while (next && next !== node) {
        const obstacle = next;
        next = obstacle.nextSibling;
        obstacle.remove();
      }
    }
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {Node} node */
function isInUse(node) {
  const selected = getSelection()?.anchorNode ?? null;
  return node.contains(document.activeElement) || node.contains(selected)
    || (node instanceof Element && node.matches(':hover'));
}
