// Reaching definitions within one listing, for the names that hold one value after another.

function sitesNamed(listing, row, name, role) {
  return listing.sitesIn(row).filter(site => site.name === name && site.role === role);
}

const isPhi = (listing, row) => listing.lines[row].kind === 'phi';

// A phi reads each input at the end of the block that is named just before it.
function phiSource(listing, { row, index }) {
  return listing.blocks.get(listing.lines[row].pieces.slice(0, index).findLast(isName)[0]);
}

// The definitions of the name that reach any of these points. A point is a block, and the row that it is just before.
function definitionsAt(listing, name, points) {
  const found = [];
  const seen = new Set();
  const pending = points.filter(point => point.block);
  while (pending.length) {
    const { block, before } = pending.pop();
    const last = block.rows.findLast(row => row < before && sitesNamed(listing, row, name, 'def').length);
    if (last !== undefined || !block.predecessors.length) {
      // The first row has the parameters.
      found.push(...sitesNamed(listing, last ?? 0, name, 'def'));
      continue;
    }
    for (const source of block.predecessors.filter(it => !seen.has(it))) {
      seen.add(source);
      pending.push({ block: source, before: Infinity });
    }
  }
  return found;
}

function reachingDefinitions(listing, uses) {
  const points = new Map();
  for (const use of uses) {
    const atEdge = isPhi(listing, use.row) && { block: phiSource(listing, use), before: Infinity };
    addTo(points, use.name, atEdge || { block: listing.blockOf[use.row], before: use.row });
  }
  return [...points].flatMap(([name, itsPoints]) => definitionsAt(listing, name, itsPoints));
}

function reachedUses(listing, { name, row }) {
  const found = [];
  const seen = new Set();
  const [entry] = listing.blocks.values();
  const pending = [{ block: listing.blockOf[row] ?? entry, after: row }];
  while (pending.length) {
    const { block, after } = pending.pop();
    const rows = block.rows.filter(it => it > after);
    const redefinition = rows.find(it => sitesNamed(listing, it, name, 'def').length) ?? Infinity;
    const readers = rows.filter(it => it <= redefinition && !isPhi(listing, it));
    found.push(...readers.flatMap(it => sitesNamed(listing, it, name, 'use')));
    if (redefinition !== Infinity) continue;
    for (const target of block.successors) {
      const inputs = target.rows.filter(it => isPhi(listing, it)).flatMap(it => sitesNamed(listing, it, name, 'use'));
      found.push(...inputs.filter(site => phiSource(listing, site) === block));
      if (!seen.has(target)) pending.push({ block: target, after: -1 });
      seen.add(target);
    }
  }
  return found;
}
