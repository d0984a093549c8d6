// The source, and a column for each stage that changed the code.

// A longer file shows only the lines near those that the function came from.
const WHOLE_FILE = 300;
const CONTEXT = 6;

const placeOf = line => line.loc?.join(':');

function sourceColumn(page, story) {
  const numbered = (number, text, place) =>
    html('div', { class: 'line', 'data-place': place }, html('span', { class: 'number' }, number), text);
  const listing = (name, lines) => [html('h3', {}, name), lines];
  if (page.ir_text !== null) return listing('IR text', page.ir_text.split('\n').map((text, at) => numbered(at + 1, text)));
  const used = new Map();
  for (const { loc } of story.lines) if (loc) (used.get(loc[0]) ?? used.set(loc[0], new Set()).get(loc[0])).add(loc[1]);
  return [...used].map(([file, numbers]) => {
    const { name, text } = page.files[file];
    if (text === null) return listing(name, html('p', {}, 'This file was only named, and not read.'));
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
  const [name, role] = piece;
  const target = role === 'block' ? { 'data-block': name } : { 'data-index': index };
  return html('span', { class: classes(role === 'block' ? 'block' : 'value', isNew && 'differs'), ...target }, name);
}

function lineElement(listing, row) {
  const [line, change] = [listing.lines[row], listing.change(row)];
  const old = change === 'changed' ? listing.previous.lines[listing.from[row]] : null;
  const isNew = piece => old && !old.pieces.some(it => it[0] === piece[0]);
  const title = old && `was, in ${listing.previous.blockOf[listing.from[row]]?.label ?? 'the heading'}: ${textOf(old)}`;
  return html('div', { class: classes('line', line.kind, change), 'data-row': row, 'data-place': placeOf(line), title },
    line.pieces.map((piece, index) => pieceElement(piece, index, isNew(piece))));
}

class Column {
  constructor(stage) {
    this.stage = stage;
    this.body = html('div', { class: 'code' });
    this.element = html('section', { class: 'column', 'data-stage': stage.name, hidden: true },
      html('h2', {}, stage.name, stage.verdict && badge(stage.verdict),
        html('button', { class: 'close', title: 'Close', 'aria-label': `Close ${stage.name}` }, '×')),
      this.body);
    this.rows = null;
  }

  get isOpen() {
    return !this.element.hidden;
  }

  // A column is drawn when it is first opened.
  open() {
    this.element.hidden = false;
    if (this.rows) return;
    const { listing } = this.stage;
    const removals = listing.removals();
    const removed = line => html('div', { class: `line removed ${line.kind}` }, textOf(line));
    this.rows = listing.lines.map((_, row) => lineElement(listing, row));
    setChildren(this.body, this.rows.map((element, row) => [element, removals.get(row)?.map(removed)]));
  }

  site([row, index]) {
    return this.rows[row].querySelector(`[data-index="${index}"]`);
  }
}
