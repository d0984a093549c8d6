// Builds elements. A string always becomes a text node, never markup.

const SVG = 'http://www.w3.org/2000/svg';

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);
const byId = id => document.getElementById(id);
const classes = (...names) => names.filter(Boolean).join(' ');
const badge = verdict => html('span', { class: `badge ${verdict}` }, verdict);
const joined = (items, separator) => items.flatMap((item, index) => (index ? [separator, item] : [item]));

function setChildren(element, ...children) {
  element.replaceChildren();
  fill(element, {}, children);
}

// Scrolls one box, and not those round it, if the element is out of its sight.
function reveal(box, element) {
  const [outer, inner] = [box, element].map(it => it.getBoundingClientRect());
  if (inner.top < outer.top || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - outer.height / 3;
  if (inner.left < outer.left || inner.left > outer.right) box.scrollLeft += inner.left - outer.left - outer.width / 3;
}
