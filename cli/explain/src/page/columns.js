// The source, and a column for each stage that changed the code.

// A longer file shows only the lines near those that the function came from.
const WHOLE_FILE = 300;
const CONTEXT = 6;

function sourceColumn(page, story) {
  const numbered = (number, text, place) =>
    html('div', { class: 'line', 'data-place': place }, html('span', { class: 'number' }, number), text);
  const listing = (name, lines) => [html('h3', {}, name), lines];
  if (page.ir_text !== null) return listing('IR text', page.ir_text.split('\n').map((text, at) => numbered(at + 1, text)));
  const used = new Map();
  for (const { loc } of story.lines) if (loc) addTo(used, loc[0], loc[1]);
  return [...used].map(([file, numbers]) => {
    const { name, text } = page.files[file];
    if (text === null) return listing(name, html('p', {}, 'This header is built into the compiler, or could not be read again.'));
    const lines = text.replace(/\r?\n$/, '').split(/\r\n?|\n/);
    const isShown = lines.map(() => lines.length <= WHOLE_FILE);
    for (const number of numbers) isShown.fill(true, Math.max(0, number - 1 - CONTEXT), number + CONTEXT);
    const show = (text, at) =>
      isShown[at] ? numbered(at + 1, text, `${file}:${at + 1}`) : isShown[at - 1] && numbered('', '⋯');
    return listing(name, lines.map(show));
  });
}

function pieceElement(piece, index, isNew) {
  if (!isName(piece)) return piece;
  const [name, role, value] = piece;
  const differs = isNew && 'differs';
  if (role === 'block') return html('span', { class: classes('block', differs), role: 'button', 'data-block': name }, name);
  if (isConstant(value ?? name) && isConstant(name)) return html('span', { class: classes(differs), 'data-index': index }, name);
  const title = value && `holds ${value}`;
  return html('span', { class: classes('value', differs), role: 'button', 'data-index': index, title }, name);
}

function lineElement(listing, row) {
  const line = listing.lines[row];
  const change = listing.change(row);
  const oldRow = change === 'changed' ? listing.formerRow(row) : null;
  const old = oldRow !== null && listing.previous.lines[oldRow];
  const isNew = piece => old && !old.pieces.some(it => isName(it) && it[0] === piece[0]);
  const title = old && `was, in ${listing.previous.blockOf[oldRow]?.label ?? 'the heading'}: ${textOf(old)}`;
  return html('div', { class: classes('line', line.kind, change), 'data-row': row, 'data-place': placeOf(line), title },
    line.pieces.map((piece, index) => pieceElement(piece, index, isNew(piece))));
}

// The runs of lines that are new, changed or removed.
function runsOfChanges(lines) {
  const isChange = line => line?.matches('.added, .changed, .removed');
  const runs = [];
  for (const line of lines.filter(isChange)) {
    if (!isChange(line.previousSibling)) runs.push([]);
    runs.at(-1).push(line);
  }
  return runs;
}

class Column {
  // `close` and `step` are what its buttons do.
  constructor(stage, { close, step }) {
    const button = (name, text, title, onclick) => html('button', { class: name, title, 'aria-label': title, onclick }, text);
    this.stage = stage;
    this.body = html('div', { class: 'code', role: 'group', 'aria-label': stage.name });
    this.counter = html('span', { class: 'counter', 'aria-live': 'polite' });
    this.stepper = html('span', { class: 'stepper' },
      button('earlier', '‹', 'Previous change (p)', () => step(-1)),
      this.counter,
      button('later', '›', 'Next change (n)', () => step(1)));
    this.element = html('section', { class: 'column', 'data-stage': stage.name, hidden: true },
      html('h2', {}, stage.name, stage.verdict && badge(stage.verdict), this.stepper, button('close', '×', `Close ${stage.name}`, close)),
      this.body);
    this.rows = null;
    this.changes = [];
    // Which of the changes is shown, counted from 1.
    this.change = null;
  }

  get isOpen() {
    return !this.element.hidden;
  }

  // A column is drawn when it is first opened.
  setOpen(isOpen) {
    this.element.hidden = !isOpen;
    if (this.rows || !isOpen) return;
    const { listing } = this.stage;
    const removals = listing.removals();
    const removed = line => html('div', { class: `line removed ${line.kind}` }, textOf(line));
    this.rows = listing.lines.map((_, row) => lineElement(listing, row));
    setChildren(this.body, this.rows.map((element, row) => [element, removals.get(row)?.map(removed)]));
    roving(this.body, '[data-row]', '.value, .block');
    this.changes = runsOfChanges([...this.body.children]);
    this.stepper.hidden = !this.changes.length;
  }

  highlight({ sites, rows }) {
    for (const { row, index, role } of sites) this.rows[row].querySelector(`[data-index="${index}"]`).classList.add(role);
    for (const row of rows) this.rows[row].classList.add('unspelt');
  }

  // Marks the change with this number, if there is one, and scrolls to it.
  showChange(number) {
    const run = this.changes[number - 1];
    const change = run ? number : null;
    const count = this.changes.length;
    this.counter.textContent = run ? `${number}/${count}` : `${count} ${count === 1 ? 'change' : 'changes'}`;
    if (change === this.change) return;
    this.changes[this.change - 1]?.forEach(line => line.classList.remove('stepped'));
    this.change = change;
    if (!run) return;
    run.forEach(line => line.classList.add('stepped'));
    this.element.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    reveal(this.body, run[0]);
    // A removed line cannot be selected, but the one before it can.
    const stop = run.find(line => line.dataset.row) ?? run[0].previousSibling;
    const hasFocus = this.body.contains(document.activeElement);
    setTabStop(stop);
    if (hasFocus) stop.focus({ preventScroll: true });
  }
}
