// What there is to say of one stage: its verdict and the grounds for it, its graphs, and its phis.

const MOST_PATH_BLOCKS = 200;
const MOST_OPEN_LOOPS = 3;
const MOST_PLACEMENTS = 200;

const UNPROVED_STAGES = {
  'front-end': 'The IR that the front end made of the source. This step is tested against gcc, and not proved.',
  assembly: 'The last IR, printed for the assembler. This step is tested against gcc, and not proved.',
};

const blockLink = label => html('span', { class: 'block', role: 'button', 'data-block': label }, label);
const blockList = labels => (labels.length ? joined(labels.map(blockLink), ', ') : '–');
const part = (title, ...children) => html('details', { open: true }, html('summary', {}, title), children);
const withBlockLinks = element => roving(element, '.block');
const note = (...children) => html('p', { class: 'note' }, children);

function invariants(loops) {
  const loop = ({ heads: [before, after], unchanged, statements }) =>
    html('details', { class: 'invariant', open: loops.length <= MOST_OPEN_LOOPS },
      withBlockLinks(html('summary', {}, 'At ', blockLink(before), before !== after && [' before and ', blockLink(after), ' after'])),
      html('ul', {},
        unchanged.length > 0 && html('li', {}, 'the same in both: ', html('code', {}, unchanged.join(', '))),
        statements.map(statement => html('li', {}, html('code', {}, statement)))));
  return part('Loop invariants',
    note("Each holds on entering its loop, and again after any round that starts with it true. x' is x after the pass."),
    loops.map(loop));
}

function paths(both) {
  const path = (labels, side) =>
    html('p', { class: 'path' }, html('b', {}, side ? 'After: ' : 'Before: '),
      labels.length > MOST_PATH_BLOCKS && `${labels.length - MOST_PATH_BLOCKS} blocks, then `,
      joined(labels.slice(-MOST_PATH_BLOCKS).map(blockLink), ' → '));
  return part('The paths taken on that input', both.map(path).map(withBlockLinks));
}

function flowGraph(graph, path = []) {
  const labels = graph.map(node => node.label);
  const [ran, taken] = [new Set(path), new Set(path.slice(1).map((label, index) => `${path[index]} ${label}`))];
  const edges = graph.flatMap((node, from) =>
    node.successors.map(to => ({
      from,
      to,
      class: classes(node.critical.includes(to) && 'critical', taken.has(`${node.label} ${labels[to]}`) && 'taken'),
    })));
  return drawGraph(labels, edges, index => ran.has(labels[index]) && 'taken');
}

function dominatorTree(graph) {
  const edges = graph.flatMap(({ dominator }, to) => (dominator === null ? [] : [{ from: dominator, to }]));
  return drawGraph(graph.map(node => node.label), edges.sort((a, b) => a.from - b.from), () => null);
}

const figure = (id, caption, drawing) => new Figure(id, caption, drawing).element;

function graphs({ graph, previous }, taken) {
  const flow = taken && previous?.graph
    ? [figure('flow-before', 'The path before', flowGraph(previous.graph, taken[0])), figure('flow', 'The path after', flowGraph(graph, taken[1]))]
    : figure('flow', 'Control flow', flowGraph(graph));
  const frontiers = graph.filter(node => node.frontier.length).map(node =>
    html('tr', {}, html('td', {}, blockLink(node.label)), html('td', {}, blockList(node.frontier.map(it => graph[it].label)))));
  return part('Graphs',
    html('div', { class: 'figures' }, flow, figure('dominators', 'Dominator tree', dominatorTree(graph))),
    note('A ', html('span', { class: 'critical' }, 'critical edge'), ' leaves a branch and enters a join, so a copy for a phi ',
      'fits at neither end. Click a block to see what it ', html('span', { class: 'dominated' }, 'dominates'),
      ', which no path reaches except through it, and its ', html('span', { class: 'frontier' }, 'frontier'),
      ', the joins where that ends.'),
    frontiers.length > 0 && withBlockLinks(html('table', { id: 'frontiers' },
      html('tr', {}, html('th', {}, 'Block'), html('th', {}, 'Dominance frontier')), frontiers)));
}

function placement({ listing, row, assigners }) {
  const [{ name }] = listing.sitesIn(row);
  const join = listing.blockOf[row].label;
  return [html('code', {}, name), ' needs a phi in ', blockLink(join), ': it is live there, and is assigned in ',
    blockList(assigners), assigners.length === 1 ? ', whose frontier holds ' : ', whose frontiers hold ', blockLink(join), '.'];
}

function placements(listing) {
  const hidden = listing.placements.length - MOST_PLACEMENTS;
  return part('Why each phi is there',
    withBlockLinks(html('ul', { id: 'placements' },
      listing.placements.slice(0, MOST_PLACEMENTS).map(it => html('li', {}, placement({ listing, ...it }))))),
    hidden > 0 && note(`Click any of the other ${hidden} for its reason.`));
}

function inspector(page, stage) {
  const { listing, evidence } = stage;
  const shown = listing.isAssembly ? listing.previous : listing;
  const deed = stage.removes ? 'It removed this function.' : !stage.code && 'It left this function as it was.';
  return [
    html('h2', {}, stage.name, stage.verdict && badge(stage.verdict)),
    html('p', {}, UNPROVED_STAGES[stage.name] ?? `This pass ${page.summaries[stage.name]}. `, deed),
    html('div', { id: 'selection', 'aria-live': 'polite' }),
    stage.detail && html('pre', { id: 'detail' }, stage.detail),
    evidence?.paths && paths(evidence.paths),
    stage.code?.placements.length > 0 && placements(listing),
    evidence?.loops.length > 0 && invariants(evidence.loops),
    shown.graph ? graphs(shown, evidence?.paths) : note('This IR is ill-formed, so no graph is drawn.'),
    note('Keys: Tab, the arrows and Enter select; n and p step through changes, and ] and [ through passes.'),
  ];
}
