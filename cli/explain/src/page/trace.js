// Follows a value: to its definitions and uses within a listing, and from one listing to the next.
// A site is a row and the index of a piece in it.

const roleAt = (listing, site) => listing.piece(site)[1];
const nameAt = (listing, site) => listing.piece(site)[0];
const isSlot = name => name.startsWith('$');

function sitesNamed(listing, row, name, role) {
  return listing.sitesIn(row).filter(site => nameAt(listing, site) === name && roleAt(listing, site) === role);
}

// A phi reads each input at the end of the block that is named just before it.
function phiSource(listing, [row, index]) {
  return listing.blocks.get(listing.lines[row].pieces.slice(0, index).findLast(isName)[0]);
}

function reachingDefinitions(listing, use) {
  const [name, row, found, seen] = [nameAt(listing, use), use[0], [], new Set()];
  const start = listing.lines[row].kind === 'phi' ? [phiSource(listing, use), Infinity] : [listing.blockOf[row], row];
  for (const pending = start[0] ? [start] : []; pending.length; ) {
    const [block, end] = pending.pop();
    const last = block.rows.findLast(it => it < end && sitesNamed(listing, it, name, 'def').length);
    if (last !== undefined || !block.predecessors.length) found.push(...sitesNamed(listing, last ?? 0, name, 'def'));
    if (last !== undefined) continue;
    for (const source of block.predecessors) if (!seen.has(source) && seen.add(source)) pending.push([source, Infinity]);
  }
  return found;
}

function reachedUses(listing, definition) {
  const [name, row, found, seen] = [nameAt(listing, definition), definition[0], [], new Set()];
  const isPhi = it => listing.lines[it].kind === 'phi';
  for (const pending = [[listing.blockOf[row] ?? listing.blocks.values().next().value, row]]; pending.length; ) {
    const [block, start] = pending.pop();
    const isRedefined = block.rows.some(it => {
      if (it > start && !isPhi(it)) found.push(...sitesNamed(listing, it, name, 'use'));
      return it > start && sitesNamed(listing, it, name, 'def').length;
    });
    for (const target of isRedefined ? [] : block.successors) {
      const inputs = target.rows.filter(isPhi).flatMap(it => sitesNamed(listing, it, name, 'use'));
      found.push(...inputs.filter(site => phiSource(listing, site) === block));
      if (!seen.has(target) && seen.add(target)) pending.push([target, -1]);
    }
  }
  return found;
}

// The definitions among the sites, or else those that reach them, and all their uses. A slot stands as a whole.
function web(listing, sites) {
  const slots = new Set(sites.map(site => nameAt(listing, site)).filter(isSlot));
  const everywhere = slots.size ? listing.lines.flatMap((_, row) => listing.sitesIn(row)) : [];
  const values = sites.filter(site => !isSlot(nameAt(listing, site)));
  const given = values.filter(site => roleAt(listing, site) === 'def');
  const definitions = given.length ? given : unique(values.flatMap(site => reachingDefinitions(listing, site)));
  const uses = definitions.length ? definitions.flatMap(site => reachedUses(listing, site)) : values;
  return unique([...definitions, ...uses, ...everywhere.filter(site => slots.has(nameAt(listing, site)))]);
}

function unique(sites) {
  return [...new Map(sites.map(site => [String(site), site])).values()];
}

// The site of a related row of another listing that stands for this one: by its name, its place or its C variable.
function counterparts(from, site, to, row) {
  const [name, role] = from.piece(site);
  const [own, others] = [from.sitesIn(site[0]), to.sitesIn(row)];
  const withRole = (listing, sites) => sites.filter(it => roleAt(listing, it) === role);
  const [peers, candidates] = [withRole(from, own), withRole(to, others)];
  const stem = text => /^[%$]([^.]+)\./.exec(text)?.[1];
  const [sameName, sameStem] = [text => text === name, text => stem(name) && stem(text) === stem(name)].map(test =>
    candidates.filter(it => test(nameAt(to, it))),
  );
  if (from.isAssembly || to.isAssembly) return sameName;
  // Registers are reused for other values, so between two of them the place says more than the name.
  if (sameName.length && /^[%$]/.test(name)) return sameName;
  if (peers.length === candidates.length) return [candidates[peers.findIndex(it => it[1] === site[1])]];
  return sameName.length ? sameName : sameStem;
}

function carry(from, sites, to) {
  const related = row => (to === from.next ? to.heirs.get(row) ?? [] : [from.from[row]].filter(it => it !== null));
  let carried = sites.flatMap(site => related(site[0]).flatMap(row => counterparts(from, site, to, row)));
  if (to.isAssembly) return carried;
  // A use may have been given to another value, which matters only if this one's definition is gone.
  const names = new Set(sites.filter(site => roleAt(from, site) === 'def').map(site => nameAt(from, site)));
  if (!carried.some(site => roleAt(to, site) === 'def')) {
    const isNamesake = site => roleAt(to, site) === 'def' && /^[%$]/.test(nameAt(to, site)) && names.has(nameAt(to, site));
    carried = carried.concat(to.lines.flatMap((_, row) => to.sitesIn(row).filter(isNamesake)));
  }
  return web(to, carried);
}

// For each listing, the sites of the values that are named at these sites of one.
function trace(listing, sites) {
  if (listing.isAssembly) return trace(listing.previous, carry(listing, sites, listing.previous));
  const webs = new Map([[listing, web(listing, sites)]]);
  for (const direction of ['previous', 'next']) {
    for (let from = listing; from[direction]; from = from[direction]) {
      webs.set(from[direction], carry(from, webs.get(from), from[direction]));
    }
  }
  return webs;
}
