// Draws a graph of blocks in layers. Its nodes are in reverse postorder, so an edge that does not go forwards closes a loop.

const [LAYER_HEIGHT, BOX_HEIGHT, CHARACTER_WIDTH, GAP, LANE_GAP, MARGIN] = [46, 20, 7.3, 14, 7, 16];
const SWEEPS = 4;
// Past this many bends, long edges are drawn straight.
const MOST_BENDS = 20000;

// Each node gets a box, and each edge a chain of them from its upper end to its lower one.
function layers(labels, edges) {
  const boxes = labels.map(label => ({ layer: 0, width: label.length * CHARACTER_WIDTH + 12, above: [], below: [] }));
  for (const { from, to } of edges) if (from < to) boxes[to].layer = Math.max(boxes[to].layer, boxes[from].layer + 1);
  const span = ({ from, to }) => Math.abs(boxes[to].layer - boxes[from].layer);
  const bends = edges.reduce((sum, edge) => sum + span(edge), 0) <= MOST_BENDS;
  const all = [...boxes];
  const chains = edges.map(({ from, to }) => {
    const [top, bottom] = [boxes[from], boxes[to]].sort((a, b) => a.layer - b.layer);
    const chain = [top];
    for (let layer = top.layer + 1; bends && layer < bottom.layer; layer++) {
      chain.push({ layer, width: 0, above: [], below: [] });
      all.push(chain.at(-1));
    }
    chain.push(bottom);
    for (const [index, box] of top === bottom ? [] : chain.slice(1).entries()) {
      box.above.push(chain[index]);
      chain[index].below.push(box);
    }
    return chain;
  });
  const rows = [];
  for (const box of all) (rows[box.layer] ??= []).push(box);
  return { boxes, chains, rows };
}

// Puts each box of a row as near as it can be to the middle of its neighbours, by merging the groups that would overlap.
function settle(row, side) {
  for (const box of row) {
    box.wish = box[side].length ? box[side].reduce((sum, it) => sum + (it.x ?? 0), 0) / box[side].length : box.x ?? 0;
  }
  row.sort((a, b) => a.wish - b.wish);
  const groups = [];
  let offset = 0;
  row.forEach((box, index) => {
    const left = row[index - 1];
    offset += left ? (left.width + box.width) / 2 + (left.width || box.width ? GAP : LANE_GAP) : 0;
    box.offset = offset;
    let group = { first: index, count: 1, sum: box.wish - offset };
    while (groups.length && groups.at(-1).sum / groups.at(-1).count > group.sum / group.count) {
      const earlier = groups.pop();
      group = { first: earlier.first, count: earlier.count + group.count, sum: earlier.sum + group.sum };
    }
    groups.push(group);
  });
  for (const { first, count, sum } of groups) for (const box of row.slice(first, first + count)) box.x = sum / count + box.offset;
}

function pathOf(chain, goesUp) {
  const [top, bottom] = [chain[0], chain.at(-1)];
  if (top === bottom) return `M${top.x + top.width / 2},${top.y + 5} c22,12 22,-22 0,-10`;
  // An edge meets a box on the side that it leans to, and one that goes up keeps clear of the one that comes down.
  const port = (box, other) => box.x + Math.max(-1, Math.min(1, (other.x - box.x) / 120)) * box.width * 0.25 + (goesUp ? 9 : 0);
  const points = [
    [port(top, chain[1]), top.y + BOX_HEIGHT / 2],
    ...chain.slice(1, -1).flatMap(box => [-1, 1].map(end => [box.x, box.y + (end * BOX_HEIGHT) / 2])),
    [port(bottom, chain.at(-2)), bottom.y - BOX_HEIGHT / 2],
  ];
  if (goesUp) points.reverse();
  const curve = ([x, y], index) => {
    const [lastX, lastY] = points[index];
    return `C${lastX},${(lastY + y) / 2} ${x},${(lastY + y) / 2} ${x},${y}`;
  };
  return `M${points[0]} ${points.slice(1).map(curve).join(' ')}`;
}

// `edges` are {from, to, class} in order of `from`, and `classOf` gives a node's classes.
function drawGraph(labels, edges, classOf) {
  const { boxes, chains, rows } = layers(labels, edges);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    rows.forEach(row => settle(row, 'above'));
    rows.toReversed().forEach(row => settle(row, 'below'));
  }
  rows.forEach(row => settle(row, 'above'));
  const all = rows.flat();
  const left = all.reduce((least, box) => Math.min(least, box.x - box.width / 2), Infinity) - MARGIN;
  for (const box of all) [box.x, box.y] = [Math.round(box.x - left), box.layer * LAYER_HEIGHT + MARGIN];
  const width = all.reduce((most, box) => Math.max(most, box.x + box.width / 2), 0) + 2 * MARGIN;
  const arrow = { id: 'arrow', viewBox: '0 0 8 8', refX: 7, refY: 4, markerWidth: 8, markerHeight: 8, orient: 'auto' };
  const node = ({ x, y, width }, index) =>
    svg('g', { class: classes('node', classOf(index)), role: 'button', 'data-block': labels[index], transform: `translate(${x},${y})` },
      svg('rect', { x: -width / 2, y: -BOX_HEIGHT / 2, width, height: BOX_HEIGHT, rx: 4 }),
      svg('text', {}, labels[index]));
  return svg('svg', { width, height: (rows.length - 1) * LAYER_HEIGHT + 2 * MARGIN },
    svg('marker', { ...arrow, markerUnits: 'userSpaceOnUse' }, svg('path', { d: 'M0,0 L8,4 L0,8 z' })),
    edges.map((edge, index) =>
      svg('path', { class: classes('edge', edge.class), d: pathOf(chains[index], edge.to < edge.from) },
        svg('title', {}, `${labels[edge.from]} → ${labels[edge.to]}`))),
    boxes.map(node));
}
