// Views describe their elements anew on each refresh, and render changes only what differs, so
// that focus, selection and a click in progress survive it. Strings only ever become text nodes
// or attributes' values.

/**
 * @typedef {object} Props
 * @property {string | number} [key] what the element stands for, among its siblings
 * @property {() => void} [onClick]
 * @property {Record<string, string | number>} [vars] CSS variables, as the policy forbids `style`
 *
 * @typedef {Props & Record<string, unknown>} Attributes any others, where false leaves one out
 * @typedef {{tag: string, attributes: Attributes, children: Child[]}} Description
 * @typedef {Description | string | false} Child
 */

/**
 * @param {string} tag with any classes, as in "span.name.dim"
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {Description}
 */
export function h(tag, attributes = {}, ...children) {
  const [name = tag, ...classes] = tag.split(".");
  return { tag: name, attributes: { class: classes.join(" ") || false, ...attributes }, children };
}

/** @type {WeakMap<Node, string>} */
const keys = new WeakMap();

/**
 * If the element with the focus goes, the focus passes to the nearest one above it that has a tabindex.
 *
 * @param {Element} parent
 * @param {Child[]} children
 */
export function render(parent, ...children) {
  const heirs = [];
  const focused = document.activeElement;
  for (let e = parent.contains(focused) ? focused : null; e; e = e.parentElement?.closest("[tabindex]") ?? null) heirs.push(e);
  renderChildren(parent, children);
  const heir = heirs.find((element) => element.isConnected);
  if (heir instanceof HTMLElement && heir !== document.activeElement) heir.focus({ preventScroll: true });
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
function renderChildren(parent, children) {
  const wanted = new Map(children.flatMap((child, place) => (child === false ? [] : [[keyOf(child, place), child]])));
  /** @type {Map<string, ChildNode>} */
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const key = keys.get(node);
    if (key !== undefined && wanted.has(key)) kept.set(key, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [key, child] of wanted) {
    const node = kept.get(key) ?? create(parent, child);
    keys.set(node, key);
    if (typeof child !== "string") update(/** @type {HTMLElement} */ (node), child);
    else if (node.nodeValue !== child) node.nodeValue = child;
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * @param {Description | string} child
 * @param {number} place
 */
function keyOf(child, place) {
  if (typeof child === "string") return `text ${place}`;
  return child.attributes.key === undefined ? `${child.tag} ${place}` : `${child.tag}:${child.attributes.key}`;
}

/**
 * @param {Element} parent
 * @param {Description | string} child
 * @returns {ChildNode}
 */
function create(parent, child) {
  if (typeof child === "string") return document.createTextNode(child);
  const isSVG = child.tag === "svg" || parent instanceof SVGElement;
  return isSVG ? document.createElementNS("http://www.w3.org/2000/svg", child.tag) : document.createElement(child.tag);
}

/**
 * @param {HTMLElement} element
 * @param {Description} description
 */
function update(element, { attributes: { key: _, onClick, vars = {}, ...attributes }, children }) {
  element.onclick = onClick ?? null;
  for (const [name, value] of Object.entries(vars)) element.style.setProperty(`--${name}`, String(value));
  for (const name of element.getAttributeNames()) {
    if (name !== "style" && (attributes[name] ?? false) === false) element.removeAttribute(name);
  }
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
  }
  renderChildren(element, children);
}

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return element;
}

/** @param {string} id */
export const byID = (id) => find(id, HTMLElement);

/**
 * @param {string} id of a form
 * @param {() => void} act
 */
export function onSubmit(id, act) {
  byID(id).onsubmit = (event) => {
    event.preventDefault();
    act();
  };
}
