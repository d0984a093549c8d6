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

// Scrolls one box, and not those round it, so that the element is in its middle and a third of the way down, or
// higher if it is too tall for that.
function centre(box, element) {
  const outer = box.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  const above = Math.max(0, Math.min(box.clientHeight / 3, box.clientHeight - inner.height));
  box.scrollTop += inner.top - outer.top - above;
  box.scrollLeft += inner.left + inner.width / 2 - outer.left - box.clientWidth / 2;
}

// The same, if the element is out of the box's sight.
function reveal(box, element) {
  const outer = box.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  const isInSight = inner.top >= outer.top && inner.bottom <= Math.min(outer.bottom, outer.top + box.clientHeight)
    && inner.left >= outer.left && inner.right <= outer.right;
  if (!isInSight) centre(box, element);
}
