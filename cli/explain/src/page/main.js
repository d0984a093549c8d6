// What is open and selected, and what clicks do to that.

const page = JSON.parse(byId('data').textContent);
const MARKS = ['def', 'use', 'same-line', 'chosen', 'dominated', 'frontier'];
const OPEN_AT_FIRST = ['phi-insert', 'rename', 'assembly'];

class View {
  constructor(story) {
    this.stages = prepare(story);
    this.columns = new Map(this.stages.filter(stage => stage.code).map(stage => [stage, new Column(stage)]));
    // The source lines, the sites in each listing, the block and the phi's placement that are selected.
    this.selection = {};
    this.chips = new Map(this.stages.map(stage => [stage, this.chip(stage)]));
    const callee = story.unproved_callee;
    setChildren(byId('verdict'), badge(story.verdict), callee && ` It holds the body of ${callee}, which is not proved.`);
    setChildren(byId('passes'), [...this.chips.values()]);
    setChildren(byId('source'), html('h2', {}, 'source'), html('div', { class: 'code' }, sourceColumn(page, story)));
    setChildren(byId('columns'), [...this.columns.values()].map(column => column.element));
    for (const column of this.columns.values()) column.element.addEventListener('click', event => this.click(column, event));
    const failure = this.stages.find(it => it.verdict === 'refuted') ?? this.stages.find(hasFailed);
    const usual = OPEN_AT_FIRST.map(name => [...this.columns.keys()].find(stage => stage.name === name)).filter(Boolean);
    const first = failure ? [failure.listing.previous?.stage, failure.listing.stage] : [this.stages[0], ...usual];
    for (const stage of first) this.columns.get(stage)?.open();
    this.inspect(failure ?? usual.find(stage => stage.name !== 'assembly') ?? this.stages[0]);
    this.columns.get(this.current)?.element.scrollIntoView({ inline: 'nearest' });
    const heading = byId('source').querySelector(`[data-place="${placeOf(this.stages[0].listing.lines[0])}"]`);
    if (heading) reveal(byId('source').lastChild, heading);
  }

  chip(stage) {
    const title = [stage.verdict, !stage.code && !stage.removes && 'no change'].filter(Boolean).join(', ');
    const kind = classes(stage.verdict, !stage.code && !stage.removes && !hasFailed(stage) && 'idle');
    return html('button', { class: kind, title, onclick: () => this.show(stage) }, stage.name);
  }

  show(stage) {
    const column = this.columns.get(stage);
    const isNew = column && !column.isOpen;
    column?.open();
    this.inspect(stage);
    column?.element.scrollIntoView({ inline: 'nearest' });
    if (isNew) this.revealIn(column.body, '.def, .use', '.same-line', '.added, .changed, .removed');
  }

  inspect(stage) {
    if (stage !== this.current) {
      this.current = stage;
      setChildren(byId('inspector'), inspector(page, stage));
      byId('inspector').scrollTop = 0;
    }
    this.paint();
  }

  click(column, { target }) {
    const [{ listing }, row] = [column.stage, target.closest('[data-row]')?.dataset.row];
    if (target.matches('.close')) {
      column.element.hidden = true;
      return this.paint();
    }
    // Dragging to copy text is no click.
    if (!getSelection().isCollapsed) return;
    this.inspect(column.stage);
    if (target.dataset.block) this.select({ block: target.dataset.block }, column.body);
    else if (row) this.selectInRow(listing, Number(row), target.dataset.index, column.body);
  }

  // One value, or else the line with the values that it defines.
  selectInRow(listing, row, index, origin) {
    const defined = listing.sitesIn(row).filter(site => roleAt(listing, site) === 'def');
    const webs = trace(listing, index ? [[row, Number(index)]] : defined);
    const definitions = index ? webs.get(listing).filter(site => roleAt(listing, site) === 'def').map(site => site[0]) : [];
    const rows = definitions.length ? definitions : [row];
    const places = rows.map(it => placeOf(listing.lines[it]));
    this.select({ webs, places, placement: rows.map(it => listing.placementOf(it)).find(Boolean) }, origin);
  }

  // The line, with the values that the front end or any pass defines there.
  selectSourceLine(place, origin) {
    const definedOn = listing => listing.lines.flatMap((line, row) =>
      placeOf(line) === place ? listing.sitesIn(row).filter(site => roleAt(listing, site) === 'def') : []);
    const webs = new Map();
    for (const { listing } of this.columns.keys()) {
      const { previous, isAssembly } = listing;
      webs.set(listing, isAssembly ? carry(previous, webs.get(previous), listing) : web(listing, definedOn(listing)));
    }
    this.select({ webs, places: [place] }, origin);
  }

  select(selection, origin) {
    this.selection = selection;
    this.paint();
    for (const box of document.querySelectorAll('.column:not([hidden]) > .code')) {
      if (box !== origin) this.revealIn(box, '.def', '.use', '.same-line', '.label > .chosen');
    }
    for (const box of document.querySelectorAll('figure > div')) this.revealIn(box, '.chosen', '.frontier');
  }

  revealIn(box, ...selectors) {
    const element = selectors.map(selector => box.querySelector(selector)).find(Boolean);
    if (element) reveal(box, element);
  }

  paint() {
    const { webs, places = [], block, placement: placed } = this.selection;
    const main = document.querySelector('main');
    const all = selector => [...main.querySelectorAll(selector)].filter(element => !element.closest('.note'));
    const mark = (selector, name) => all(selector).forEach(element => element.classList.add(name));
    all(MARKS.map(name => `.${name}`).join()).forEach(element => element.classList.remove(...MARKS));
    for (const [stage, chip] of this.chips) {
      chip.classList.toggle('current', stage === this.current);
      chip.setAttribute('aria-pressed', Boolean(this.columns.get(stage)?.isOpen));
    }
    for (const [stage, column] of this.columns) {
      column.element.classList.toggle('current', stage === this.current);
      if (!column.isOpen) continue;
      for (const site of webs?.get(stage.listing) ?? []) column.site(site).classList.add(roleAt(stage.listing, site));
    }
    for (const place of new Set(places.filter(Boolean))) mark(`[data-place="${place}"]`, 'same-line');
    if (block) mark(`[data-block="${CSS.escape(block)}"]`, 'chosen');
    this.paintDominance(placed ? placed.assigners : [block]);
    setChildren(byId('selection'), placed && placement(placed));
  }

  paintDominance(roots) {
    const { listing } = this.current;
    const graph = (listing.isAssembly ? listing.previous : listing).graph ?? [];
    const [dominated, frontier] = [new Set(), new Set()];
    for (const node of graph) {
      if (roots.includes(node.label)) node.frontier.forEach(join => frontier.add(graph[join].label));
      if (roots.includes(node.label) || dominated.has(graph[node.dominator]?.label)) dominated.add(node.label);
    }
    for (const node of document.querySelectorAll('#flow .node, #dominators .node')) {
      node.classList.toggle('dominated', dominated.has(node.dataset.block));
      node.classList.toggle('frontier', frontier.has(node.dataset.block));
    }
  }
}

const chooser = byId('function');
const worst = ['refuted', 'unknown'].map(verdict => page.functions.findIndex(it => it.verdict === verdict));
const option = (story, index) =>
  html('option', { value: index }, story.name, story.verdict !== 'proved' && ` (${story.verdict})`);
setChildren(chooser, page.functions.map(option));
const isOwn = story => page.files[story.lines[0].loc?.[0]]?.name === document.querySelector('h1').textContent;
chooser.value = [...worst, page.functions.findIndex(isOwn)].find(index => index >= 0) ?? 0;
let view = new View(page.functions[chooser.value]);

chooser.addEventListener('change', () => (view = new View(page.functions[chooser.value])));
byId('source').addEventListener('click', ({ target }) => {
  const place = target.closest('[data-place]')?.dataset.place;
  if (place && getSelection().isCollapsed) view.selectSourceLine(place, byId('source').lastChild);
});
byId('inspector').addEventListener('click', ({ target }) => {
  const block = target.closest('[data-block]')?.dataset.block;
  if (block) view.select({ block });
});
document.addEventListener('keydown', ({ key }) => key === 'Escape' && view.select({}));
