// Draws one function in a given state. It changes no state itself, but asks `navigate` to.

const MARKS = ['def', 'use', 'unspelt', 'same-line', 'chosen', 'dominated', 'frontier', 'failed'];
const OPEN_AT_FIRST = ['phi-insert', 'rename', 'assembly'];

// Dragging to copy text is no click. One that the keyboard made has no count.
const isDrag = event => event.detail > 0 && !getSelection().isCollapsed;

// Scrolls to the first element that the earliest of the selectors finds, and makes Tab come there.
function revealIn(box, ...selectors) {
  const element = selectors.map(selector => box.querySelector(selector)).find(Boolean);
  if (!element) return;
  reveal(box, element);
  if (!element.matches('.removed') && !box.contains(document.activeElement)) setTabStop(element.closest('.line') ?? element);
}

class View {
  // `navigate` takes the fields of the state that are to change.
  constructor(page, story, navigate) {
    this.page = page;
    this.story = story;
    this.navigate = navigate;
    this.stages = prepare(story);
    this.listings = this.stages.filter(stage => stage.code).map(stage => stage.listing);
    this.columns = new Map(this.listings.map(({ stage }) => [stage, this.column(stage)]));
    this.chips = new Map(this.stages.map(stage => [stage, this.chip(stage)]));
    this.source = roving(html('div', { class: 'code', role: 'group', 'aria-label': 'Source' }, sourceColumn(page, story)), '[data-place]');
    this.source.addEventListener('click', event => {
      const source = event.target.closest('[data-place]')?.dataset.place;
      if (source && !isDrag(event)) navigate({ ...NOTHING_SELECTED, source });
    });
    const callee = story.unproved_callee;
    setChildren(byId('verdict'), badge(story.verdict), callee && ` It holds the body of ${callee}, which is not proved.`);
    setChildren(byId('passes'), roving(html('div', {}, [...this.chips.values()]), 'button'));
    setChildren(byId('source'), html('h2', {}, 'source'), this.source);
    setChildren(byId('columns'), [...this.columns.values()].map(column => column.element));
    revealIn(this.source, `[data-place="${placeOf(this.listings[0].lines[0])}"]`);
  }

  chip(stage) {
    const isIdle = !stage.code && !stage.removes;
    const title = [stage.verdict, isIdle && 'no change'].filter(Boolean).join(', ');
    const kind = classes(stage.verdict, isIdle && !hasFailed(stage) && 'idle');
    return html('button', { class: kind, title, tabindex: -1, onclick: () => this.openPass(stage) }, stage.name);
  }

  column(stage) {
    const close = () => {
      this.navigate({ open: this.openKeys().filter(key => key !== stage.key).join() });
      moveFocus(this.chips.get(stage));
    };
    const column = new Column(stage, { close, step: by => this.stepThrough(stage, by) });
    column.body.addEventListener('click', event => isDrag(event) || this.click(stage, event.target));
    return column;
  }

  openKeys() {
    return [...this.columns.values()].filter(column => column.isOpen).map(column => column.stage.key);
  }

  // The stages whose columns show this one. A failure is shown beside the code before it.
  stagesShowing(stage) {
    if (!hasFailed(stage)) return stage.code ? [stage] : [];
    return [stage.code && stage.listing.previous.stage, stage.listing.stage].filter(Boolean);
  }

  openPass(stage) {
    const open = new Set([...this.openKeys(), ...this.stagesShowing(stage).map(it => it.key)]);
    this.navigate({ pass: stage.key, open: [...open].join(), change: null });
  }

  // Opens the next pass that did something, or the one before.
  stepPass(by) {
    const index = this.stages.indexOf(this.current);
    const others = by > 0 ? this.stages.slice(index + 1) : this.stages.slice(0, index).reverse();
    const stage = others.find(it => it.code || it.removes || hasFailed(it));
    if (stage) this.openPass(stage);
  }

  // Goes to the next of the stage's changes, or the one before, and round again at the ends.
  stepThrough(stage, by) {
    const column = this.columns.get(stage);
    const count = column?.isOpen ? column.changes.length : 0;
    if (!count) return;
    const from = column.change ?? (by > 0 ? 0 : 1);
    this.navigate({ pass: stage.key, change: ((from - 1 + by + count) % count) + 1 }, { replaces: true });
  }

  click(stage, target) {
    const row = target.closest('[data-row]')?.dataset.row;
    const { block } = target.dataset;
    const value = target.matches('.value') ? `${stage.key}:${row}:${target.dataset.index}` : null;
    const line = row && !block && !value ? `${stage.key}:${row}` : null;
    const change = stage === this.current ? this.state.change : null;
    this.navigate({ ...(row && { ...NOTHING_SELECTED, block, value, line }), pass: stage.key, change });
  }

  // The state with its defaults: the first failure, or else the way into SSA form and the assembly.
  complete(state) {
    const failure = this.stages.find(it => it.verdict === 'refuted') ?? this.stages.find(hasFailed);
    const usual = OPEN_AT_FIRST.map(name => this.listings.find(it => it.stage.name === name)?.stage).filter(Boolean);
    const named = this.stages.find(it => it.key === state.pass);
    const stage = named ?? failure ?? usual.find(it => it.name !== 'assembly') ?? this.stages[0];
    const open = new Set([...(hasFailed(stage) ? [] : [this.stages[0], ...usual]), ...this.stagesShowing(stage)]);
    return { ...state, function: this.story.name, pass: stage.key, open: state.open ?? [...open].map(it => it.key).join() };
  }

  // Shows a complete state. It scrolls only to what is new in it.
  show(state) {
    const before = this.state ?? {};
    const hasChanged = key => (state[key] ?? null) !== (before[key] ?? null);
    const isNewSelection = !this.state || Object.keys(NOTHING_SELECTED).some(hasChanged);
    this.state = state;
    this.current = this.stages.find(it => it.key === state.pass);
    if (isNewSelection) this.selection = selectionOf(this.listings, state);
    const open = state.open.split(',');
    const opened = [...this.columns.values()].filter(column => !column.isOpen && open.includes(column.stage.key));
    for (const [stage, column] of this.columns) column.setOpen(open.includes(stage.key));
    if (hasChanged('pass')) {
      setChildren(byId('inspector'), inspector(this.page, this.current));
      byId('inspector').scrollTop = 0;
    }
    this.paint();
    for (const column of opened) revealIn(column.body, '.def, .use', '.same-line', '.added, .changed, .removed');
    if (hasChanged('pass') || opened.length) this.revealPass();
    if (isNewSelection) this.revealSelection();
    for (const [stage, column] of this.columns) column.showChange(stage === this.current ? Number(state.change) : null);
  }

  revealPass() {
    reveal(byId('passes'), this.chips.get(this.current));
    const columns = this.stagesShowing(this.current).map(stage => this.columns.get(stage)).filter(column => column.isOpen);
    for (const column of columns) column.element.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    if (!hasFailed(this.current)) return;
    for (const box of [this.source, ...columns.map(column => column.body)]) {
      if (!box.contains(document.activeElement)) revealIn(box, '.failed:is(.added, .changed)', '.failed');
    }
  }

  revealSelection() {
    const boxes = [...document.querySelectorAll('.column:not([hidden]) > .code, figure > div')];
    // The box where the selection was made stays as it is, unless Back or Forward has left its place.
    const isOrigin = box => box.contains(document.activeElement) && document.activeElement.matches('.def, .use, .same-line, .chosen');
    for (const box of boxes.filter(it => !isOrigin(it))) {
      revealIn(box, '.def', '.use', '.unspelt', '.same-line', '.label > .chosen', '.node.chosen', '.node.frontier');
    }
  }

  paint() {
    const { marks, places = [], block, placement: placed } = this.selection;
    const all = selector => [...document.querySelectorAll(`main :is(${selector}):not(.note *)`)];
    const mark = (selector, name) => all(selector).forEach(element => element.classList.add(name));
    const atPlace = place => `[data-place="${CSS.escape(place)}"]`;
    all(MARKS.map(name => `.${name}`).join()).forEach(element => element.classList.remove(...MARKS));
    for (const [stage, chip] of this.chips) {
      chip.classList.toggle('current', stage === this.current);
      chip.setAttribute('aria-pressed', Boolean(this.columns.get(stage)?.isOpen));
    }
    for (const [stage, column] of this.columns) {
      column.element.classList.toggle('current', stage === this.current);
      if (column.isOpen && marks) column.highlight(highlights(stage.listing, marks));
    }
    const { listing, failed } = this.current;
    const { graph } = listing.isAssembly ? listing.previous : listing;
    setChildren(byId('selection'), selectionNotes(this.selection, graph));
    for (const place of new Set(places.filter(Boolean))) mark(atPlace(place), 'same-line');
    if (failed) mark(atPlace(failed.join(':')), 'failed');
    if (block) mark(`[data-block="${CSS.escape(block)}"]`, 'chosen');
    paintDominance(graph ?? [], placed ? placed.assigners : [block]);
  }
}

function paintDominance(graph, roots) {
  const dominated = new Set();
  const frontier = new Set();
  for (const node of graph) {
    if (roots.includes(node.label)) node.frontier.forEach(join => frontier.add(graph[join].label));
    if (roots.includes(node.label) || dominated.has(graph[node.dominator]?.label)) dominated.add(node.label);
  }
  for (const node of document.querySelectorAll('#flow .node, #dominators .node')) {
    node.classList.toggle('dominated', dominated.has(node.dataset.block));
    node.classList.toggle('frontier', frontier.has(node.dataset.block));
  }
}
