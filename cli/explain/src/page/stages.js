// One function's stages, with what the drawing and the tracing look up in them.

const isName = piece => Array.isArray(piece);
const isValue = piece => isName(piece) && piece[1] !== 'block';
const textOf = line => line.pieces.map(piece => (isName(piece) ? piece[0] : piece)).join('');
const hasFailed = stage => stage.verdict === 'refuted' || stage.verdict === 'unknown';

// The code that a stage left.
class Listing {
  constructor(story, stage, previous) {
    Object.assign(this, { stage, previous, next: null, from: stage.code.from, placements: stage.code.placements });
    this.lines = stage.code.lines.map(index => story.lines[index]);
    this.graph = story.graphs[stage.code.graph] ?? null;
    this.isAssembly = stage.name === 'assembly';
    // For each row of the listing before, the rows here that came from it.
    this.heirs = new Map();
    this.from.forEach((old, row) => old !== null && this.heirs.set(old, [...(this.heirs.get(old) ?? []), row]));
    this.blocks = new Map();
    let block = null;
    this.blockOf = this.lines.map((line, row) => {
      if (line.kind === 'label' && !this.isAssembly) {
        block = { label: line.pieces[0][0], rows: [], successors: [], predecessors: [] };
        this.blocks.set(block.label, block);
      }
      block?.rows.push(row);
      return this.isAssembly ? previous.blockOf[this.from[row]] ?? null : block;
    });
    for (const node of this.graph ?? []) {
      for (const successor of node.successors) {
        const [source, target] = [node, this.graph[successor]].map(it => this.blocks.get(it.label));
        source.successors.push(target);
        target.predecessors.push(source);
      }
    }
    if (previous) previous.next = this;
  }

  piece([row, index]) {
    return this.lines[row].pieces[index];
  }

  // The places in a row where a value is named.
  sitesIn(row) {
    return this.lines[row].pieces.flatMap((piece, index) => (isValue(piece) ? [[row, index]] : []));
  }

  // How a row differs from the listing before: 'added', 'changed' or not at all.
  change(row) {
    if (!this.previous || this.isAssembly) return null;
    const old = this.from[row];
    if (old === null) return 'added';
    const hasMoved = this.blockOf[row]?.label !== this.previous.blockOf[old]?.label;
    return hasMoved || textOf(this.previous.lines[old]) !== textOf(this.lines[row]) ? 'changed' : null;
  }

  // For each row, the lines that the pass removed just after it.
  removals() {
    const removed = new Map();
    let anchor = 0;
    for (const [old, line] of this.previous && !this.isAssembly ? this.previous.lines.entries() : []) {
      const heir = this.heirs.get(old)?.[0];
      if (heir === undefined) (removed.get(anchor) ?? removed.set(anchor, []).get(anchor)).push(line);
      else if (this.blockOf[heir]?.label === this.previous.blockOf[old]?.label) anchor = heir;
    }
    return removed;
  }

  // The placement by `phi-insert` that a row descends from.
  placementOf(row) {
    for (let listing = this; listing && row !== null; row = listing.from[row], listing = listing.previous) {
      const placement = listing.placements.find(it => it.row === row);
      if (placement) return { listing, ...placement };
    }
    return null;
  }
}

// Each stage gets the listing that stands after it, which is its own if it changed the code.
function prepare(story) {
  let listing = null;
  return story.stages.map(it => {
    const stage = { ...it };
    if (stage.code) listing = new Listing(story, stage, listing);
    return Object.assign(stage, { listing });
  });
}
