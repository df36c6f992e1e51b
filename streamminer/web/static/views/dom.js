// Builds elements. Strings only ever become text nodes, so no name can turn into markup.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

export const el = (tag, attributes, ...children) =>
  dress(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  dress(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);

/** Replace the children. Nested arrays are flattened; null, undefined and false are left out. */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return parent;
}

/** Like `fill`, but leaves the page alone, with its focus and selection, if nothing differs. */
export function refill(parent, ...children) {
  const fresh = fill(parent.cloneNode(), children);
  if (!fresh.isEqualNode(parent)) parent.replaceChildren(...fresh.childNodes);
}

function isGiven(value) {
  return value !== null && value !== undefined && value !== false;
}

function dress(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (!isGiven(value)) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    // The content security policy forbids style attributes, but not this.
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}
