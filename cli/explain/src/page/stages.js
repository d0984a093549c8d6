// One function's stages, with what the drawing and the tracing look up in them.
//
// A site is one operand of a listing: {row, index, name, role, value}. Its value is what the passes call it: the name
// itself, or for a register or a stack word the variable that it holds there.

const isName = piece => Array.isArray(piece);
const textOf = line => line.pieces.map(piece => (isName(piece) ? piece[0] : piece)).join('');
const placeOf = line => line.loc?.join(':');
const hasFailed = stage => stage.verdict === 'refuted' || stage.verdict === 'unknown';
const isSlot = name => name.startsWith('$');
const isVariable = name => name.startsWith('%');
const isConstant = name => /^[-@\d]/.test(name);
const isDefinition = site => site.role === 'def';

// Adds an item to the list that a map has for the key.
function addTo(map, key, item) {
  if (!map.has(key)) map.set(key, []);
  map.get(key).push(item);
}

// The code that a stage left.
class Listing {
  #sites = [];
  #byValue = null;

  constructor(story, stage, previous) {
    const { code } = stage;
    this.stage = stage;
    this.previous = previous;
    this.next = null;
    if (previous) previous.next = this;
    this.lines = code.lines.map(index => story.lines[index]);
    this.graph = story.graphs[code.graph] ?? null;
    this.isAssembly = stage.name === 'assembly';
    this.isAllocated = code.is_allocated;
    this.placements = code.placements;
    this.placed = code.transfers.placed;
    // For each row, the rows of the listing before that it came from; and the other way round.
    this.parents = code.from;
    this.heirs = new Map();
    this.parents.forEach((olds, row) => olds.forEach(old => addTo(this.heirs, old, row)));
    // For each value of the listing before, where the pass took it; and the other way round.
    this.targets = new Map();
    this.sources = new Map();
    for (const link of code.transfers.links) {
      addTo(this.targets, link.old, { value: link.new, isWhole: link.is_whole });
      addTo(this.sources, link.new, { value: link.old, isWhole: link.is_whole });
    }
    this.findBlocks();
  }

  findBlocks() {
    this.blocks = new Map();
    let block = null;
    this.blockOf = this.lines.map((line, row) => {
      if (this.isAssembly) return this.previous.blockOf[this.parents[row][0]] ?? null;
      if (line.kind === 'label') {
        block = { label: line.pieces[0][0], rows: [], successors: [], predecessors: [] };
        this.blocks.set(block.label, block);
      }
      block?.rows.push(row);
      return block;
    });
    for (const node of this.graph ?? []) {
      const source = this.blocks.get(node.label);
      for (const successor of node.successors) {
        const target = this.blocks.get(this.graph[successor].label);
        source.successors.push(target);
        target.predecessors.push(source);
      }
    }
  }

  // A site is made once, so that sets can hold it.
  sitesIn(row) {
    const site = (piece, index) => {
      if (!isName(piece) || piece[1] === 'block') return [];
      return [{ row, index, name: piece[0], role: piece[1], value: piece[2] ?? piece[0] }];
    };
    return (this.#sites[row] ??= this.lines[row].pieces.flatMap(site));
  }

  sitesOf(value) {
    if (!this.#byValue) {
      this.#byValue = new Map();
      this.lines.forEach((_, row) => this.sitesIn(row).forEach(site => addTo(this.#byValue, site.value, site)));
    }
    return this.#byValue.get(value) ?? [];
  }

  // Whether the name stands for one value throughout. A register does not, nor a variable that is not yet in SSA form.
  isOneValue(value) {
    if (!isVariable(value)) return isSlot(value);
    const sites = this.sitesOf(value);
    return this.isAllocated ? sites.some(site => site.name !== value) : sites.filter(isDefinition).length <= 1;
  }

  // The row of the listing before that this one is the new form of. A copy in another block is not, but a move is.
  formerRow(row) {
    const parents = this.parents[row];
    const inPlace = parents.find(old => this.previous.blockOf[old]?.label === this.blockOf[row]?.label);
    const hasMoved = parents.length === 1 && this.heirs.get(parents[0]).length === 1;
    return inPlace ?? (hasMoved ? parents[0] : null);
  }

  // How a row differs from the listing before: 'added', 'changed' or not at all.
  change(row) {
    if (!this.previous || this.isAssembly) return null;
    const old = this.formerRow(row);
    if (old === null) return 'added';
    const hasMoved = this.blockOf[row]?.label !== this.previous.blockOf[old]?.label;
    return hasMoved || textOf(this.previous.lines[old]) !== textOf(this.lines[row]) ? 'changed' : null;
  }

  // For each row, the lines that the pass removed just after it.
  removals() {
    const removed = new Map();
    if (!this.previous || this.isAssembly) return removed;
    let anchor = 0;
    this.previous.lines.forEach((line, old) => {
      const heir = this.heirs.get(old)?.findLast(row => this.formerRow(row) === old);
      if (heir === undefined) addTo(removed, anchor, line);
      else if (this.blockOf[heir]?.label === this.previous.blockOf[old]?.label) anchor = heir;
    });
    return removed;
  }

  // The placement by `phi-insert` that a row descends from.
  placementOf(row) {
    const placement = this.placements.find(it => it.row === row);
    if (placement) return { listing: this, ...placement };
    return this.parents[row].length === 1 ? this.previous.placementOf(this.parents[row][0]) : null;
  }
}

// Each stage gets the listing that stands after it, which is its own if it changed the code; and a key that tells the
// runs of a pass apart, as in `gvn` and `gvn.2`.
function prepare(story) {
  const runs = new Map();
  let listing = null;
  return story.stages.map(data => {
    const run = (runs.get(data.name) ?? 0) + 1;
    runs.set(data.name, run);
    const stage = { ...data, key: run === 1 ? data.name : `${data.name}.${run}` };
    if (stage.code) listing = new Listing(story, stage, listing);
    stage.listing = listing;
    return stage;
  });
}
