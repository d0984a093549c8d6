// Follows a value from one listing to the next, by what the passes recorded. Nothing is guessed.
//
// A mark is what is known of the value in one listing:
//
//   values     Its names. All their sites are marked.
//   sites      Those, and the operands that stand for it only there, such as a constant that replaced it.
//   rows       The instructions that have absorbed it, as a branch does its comparison.
//   constants  What the pass found it to be.
//
// Values are followed by the pass's links, and sites and rows from each line to those that were made of it.

// The value and all that the links lead to from it.
function linked(links, value, isFollowed) {
  const found = new Set([value]);
  for (const each of found) for (const link of links.get(each) ?? []) if (isFollowed(link)) found.add(link.value);
  return found;
}

// The sites of a related row that stand for this site, which `values` may have replaced.
function counterparts(from, site, to, row, values) {
  const isSamePlace = other => from.isAllocated && other.name === site.name && !isConstant(site.name);
  const found = to.sitesIn(row).filter(it => it.role === site.role && (values.has(it.value) || isSamePlace(it)));
  const hasSameShape = from.lines[site.row].pieces.length === to.lines[row].pieces.length;
  const inPosition = found.filter(it => hasSameShape && it.index === site.index);
  return inPosition.length ? inPosition : found;
}

// Whether a site's name has one value after another, so that only its line tells which.
const isReused = (listing, site) => !isConstant(site.value) && !listing.isOneValue(site.value);

// Completes a mark that began with these values and sites.
function markOf(listing, values, sites) {
  const whole = [...values].filter(value => listing.isOneValue(value)).flatMap(value => listing.sitesOf(value));
  const definitions = sites.filter(site => isDefinition(site) && isReused(listing, site));
  const uses = definitions.flatMap(site => reachedUses(listing, site)).filter(site => isReused(listing, site));
  return { values, sites: new Set([...whole, ...sites, ...uses]), rows: [], constants: [] };
}

// The step between two neighbouring listings, in either direction.
class Step {
  #relatives = new Map();

  constructor(from, to) {
    this.from = from;
    this.to = to;
    this.isForward = to === from.next;
    this.links = this.isForward ? to.targets : from.sources;
  }

  rows(row) {
    return this.isForward ? this.to.heirs.get(row) ?? [] : this.from.parents[row];
  }

  // Going back, a value that was there already is not the others that the pass merged into it.
  values(value) {
    const isLinked = this.isForward || !this.to.sitesOf(value).length;
    return [...linked(this.links, value, link => link.isWhole && isLinked)];
  }

  sites(site) {
    const { value } = site;
    if (!this.#relatives.has(value)) this.#relatives.set(value, linked(this.links, value, () => true));
    return this.rows(site.row).flatMap(row => counterparts(this.from, site, this.to, row, this.#relatives.get(value)));
  }

  constants(value) {
    return this.isForward ? (this.links.get(value) ?? []).map(link => link.value).filter(isConstant) : [];
  }

  // The sites of the copies of a value that become the constant, as it does. Their readers then have that constant for
  // the value, though they never named it.
  copiesBecoming(constant, value) {
    const copies = new Set([value]);
    for (const copy of copies) {
      const results = this.from.sitesOf(copy).flatMap(site => this.from.sitesIn(site.row).filter(isDefinition));
      for (const result of results) if (this.constants(result.value).includes(constant)) copies.add(result.value);
    }
    return [...copies].flatMap(copy => this.from.sitesOf(copy));
  }

  // The rows that still compute with what a site read, but no longer name it. A phi has only lost an edge.
  absorbers(site) {
    const { from, to } = this;
    const isOperand = !isDefinition(site) && !isConstant(site.value) && !isPhi(from, site.row);
    if (!this.isForward || to.isAllocated || !isOperand || this.sites(site).length) return [];
    return this.rows(site.row).filter(row => to.sitesIn(row).length);
  }
}

// The mark in `to`, which is just before or just after `from`.
function carry(from, mark, to) {
  const step = new Step(from, to);
  const values = new Set([...mark.values].flatMap(value => step.values(value)));
  const constants = [...new Set([...values].flatMap(value => step.constants(value)))];
  const copies = [...values].flatMap(value => step.constants(value).flatMap(it => step.copiesBecoming(it, value)));
  const origins = [...new Set([...mark.sites, ...copies])];
  const sites = origins.filter(site => !isReused(from, site)).flatMap(site => step.sites(site));
  // Where a reused name gives way to one for each value, that is the value's name from then on. A new phi may have taken
  // over some uses, so they count only if the definition is gone.
  const ofReused = origins.filter(site => isReused(from, site)).flatMap(site => step.sites(site));
  const followsDefinition = !from.isAllocated && ofReused.some(isDefinition);
  for (const site of followsDefinition ? ofReused.filter(isDefinition) : ofReused) {
    sites.push(site);
    if (to.isOneValue(site.value)) values.add(site.value);
  }
  // A phi that needs no move is defined by whatever put its inputs in its place.
  for (const { value, block, place } of step.isForward ? to.placed : []) {
    if (values.has(value)) sites.push(...definitionsAt(to, place, [{ block: to.blocks.get(block), before: 0 }]));
  }
  const rows = new Set([...mark.rows.flatMap(row => step.rows(row)), ...origins.flatMap(site => step.absorbers(site))]);
  return { ...markOf(to, values, sites), rows: [...rows], constants };
}

// The sites of the last IR and of the assembly that stand for these sites of the other.
function acrossPrinting(from, sites, to) {
  const step = new Step(from, to);
  const isSame = (site, other) => other.role === site.role && other.value === site.value;
  return sites.flatMap(site => step.rows(site.row).flatMap(row => to.sitesIn(row).filter(it => isSame(site, it))));
}

// The mark of the values that are named at these sites.
function markAt(listing, sites) {
  const values = sites.map(site => site.value).filter(value => listing.isOneValue(value));
  return markOf(listing, new Set(values), sites);
}

// For each listing of IR, the mark of the values that are named at these sites of one listing.
function trace(listing, sites) {
  if (listing.isAssembly) return trace(listing.previous, acrossPrinting(listing, sites, listing.previous));
  const marks = new Map([[listing, markAt(listing, sites)]]);
  for (const direction of ['previous', 'next']) {
    for (let from = listing; from[direction] && !from[direction].isAssembly; from = from[direction]) {
      marks.set(from[direction], carry(from, marks.get(from), from[direction]));
    }
  }
  return marks;
}

// What to highlight in a listing: the marked sites with the definitions that reach them, and the marked rows. The assembly
// does not spell every operand, such as that of `ret`, and then has the row marked instead.
function highlights(listing, marks) {
  if (listing.isAssembly) {
    const { previous } = listing;
    const { sites, rows } = highlights(previous, marks);
    const unspelt = sites.filter(site => !acrossPrinting(previous, [site], listing).length);
    const lastLine = row => listing.heirs.get(row)?.slice(-1) ?? [];
    return { sites: acrossPrinting(previous, sites, listing), rows: [...rows, ...unspelt.map(it => it.row)].flatMap(lastLine) };
  }
  const sites = [...marks.get(listing).sites];
  const uses = sites.filter(site => !isDefinition(site) && !isConstant(site.name) && !isSlot(site.name));
  return { sites: [...new Set([...sites, ...reachingDefinitions(listing, uses)])], rows: marks.get(listing).rows };
}
