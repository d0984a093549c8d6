// What is selected: {marks, places, block, placement, start}, of which any may be missing. `places` are lines of the
// source, and `start` is the listing where a value was picked.

// A longer list of names is cut short.
const MOST_NAMES = 6;

// One value, or else the line with the values that it defines.
function selectionInRow(listing, row, index) {
  const sites = listing.sitesIn(row).filter(site => (index === undefined ? isDefinition(site) : site.index === index));
  const marks = trace(listing, sites);
  const definitions = index === undefined ? [] : highlights(listing, marks).sites.filter(isDefinition);
  const rows = definitions.length ? definitions.map(site => site.row) : [row];
  return {
    marks,
    places: rows.map(it => placeOf(listing.lines[it])),
    placement: rows.map(it => listing.placementOf(it)).find(Boolean),
    start: sites.length ? listing : null,
  };
}

// The line, with the values that the front end or any pass defines there.
function selectionOfSource(listings, place) {
  const marks = new Map();
  for (const listing of listings.filter(it => !it.isAssembly)) {
    const sites = listing.lines.flatMap((line, row) => (placeOf(line) === place ? listing.sitesIn(row) : []));
    marks.set(listing, markAt(listing, sites.filter(isDefinition)));
  }
  return { marks, places: [place] };
}

// The selection that a state describes.
function selectionOf(listings, { value, line, source, block }) {
  if (block) return { block };
  if (source) return selectionOfSource(listings, source);
  const [key, ...numbers] = (value ?? line ?? '').split(':');
  const [row, index] = numbers.map(Number);
  const listing = listings.find(it => it.stage.key === key);
  return listing?.lines[row] ? selectionInRow(listing, row, index) : {};
}

function nameList(names) {
  const more = names.length - MOST_NAMES;
  return [html('code', {}, names.slice(0, MOST_NAMES).join(', ')), more > 0 && ` and ${more} more`];
}

// Where a mark has the value, in words.
function whereabouts({ sites, rows, constants }) {
  const spell = site => (isConstant(site.name) && !isConstant(site.value) ? 'the stack' : site.name);
  const names = [...new Set([...sites].map(spell))].sort();
  if (names.length) return html('span', {}, nameList(names));
  if (rows.length) return html('span', {}, 'part of other instructions');
  return html('span', {}, constants.length ? ['the constant ', nameList(constants)] : 'optimised out');
}

// Each pass after `start` that gave the value other names or places, up to the one that left nothing of it.
function journey({ marks, start }) {
  const steps = [];
  let last = null;
  for (let listing = start; marks.has(listing); listing = listing.next) {
    const mark = marks.get(listing);
    const words = whereabouts(mark);
    if (words.textContent !== last) steps.push([last && [html('b', {}, listing.stage.name), ': '], words]);
    last = words.textContent;
    if (!mark.sites.size && !mark.rows.length) break;
  }
  return steps.length > 1 && html('p', { id: 'journey' }, joined(steps, ' → '));
}

// What the panel says of the selection. `graph` is the one that it draws.
function selectionNotes(selection, graph) {
  const node = graph?.find(it => it.label === selection.block);
  const frontier = node?.frontier.map(it => graph[it].label);
  return [
    selection.placement && withBlockLinks(html('p', {}, placement(selection.placement))),
    selection.start && journey(selection),
    node && html('p', {}, 'The frontier of ', html('code', {}, node.label), ' is ', frontier.length ? nameList(frontier) : 'empty', '.'),
  ];
}
