// Makes a box of many things to click into one stop for Tab, within which the arrow keys move.

const ROWS_IN_A_PAGE = 20;

// Makes the element the one that Tab comes to in its box.
function setTabStop(element) {
  const box = element.closest('[data-roving]');
  box?.querySelector('[tabindex="0"]')?.setAttribute('tabindex', -1);
  element.setAttribute('tabindex', 0);
}

function moveFocus(element) {
  setTabStop(element);
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

// Whether the key came with a modifier that makes it the browser's, as Alt and Left are for Back.
const isBrowserKey = event => event.altKey || event.ctrlKey || event.metaKey;

// Up and Down go through the rows. Left and Right go through a row's cells or, if there are none to select, the rows.
// Enter and Space click.
function roving(box, rowSelector, cellSelector) {
  const stops = cellSelector ? `${cellSelector}, ${rowSelector}` : rowSelector;
  const neighbour = (current, key) => {
    const rows = [...box.querySelectorAll(rowSelector)];
    const row = current.closest(rowSelector);
    const across = cellSelector ? [row, ...row.querySelectorAll(cellSelector)] : rows;
    const step = (list, from, by) => list[Math.max(0, Math.min(list.length - 1, list.indexOf(from) + by))];
    const moves = {
      ArrowLeft: () => step(across, current, -1),
      ArrowRight: () => step(across, current, 1),
      ArrowUp: () => step(rows, row, -1),
      ArrowDown: () => step(rows, row, 1),
      PageUp: () => step(rows, row, -ROWS_IN_A_PAGE),
      PageDown: () => step(rows, row, ROWS_IN_A_PAGE),
      Home: () => rows[0],
      End: () => rows.at(-1),
    };
    return moves[key]?.();
  };
  box.addEventListener('keydown', event => {
    const current = event.target.closest(stops);
    if (!current || isBrowserKey(event)) return;
    const next = neighbour(current, event.key);
    const isClick = event.key === 'Enter' || event.key === ' ';
    if (next) moveFocus(next);
    if (isClick) current.dispatchEvent(new MouseEvent('click', { bubbles: true }));
    if (next || isClick) event.preventDefault();
  });
  box.addEventListener('click', ({ target }) => {
    const clicked = target.closest(stops);
    if (!clicked) return;
    setTabStop(clicked);
    clicked.focus({ preventScroll: true });
  });
  box.setAttribute('data-roving', '');
  box.querySelector(rowSelector)?.setAttribute('tabindex', 0);
  return box;
}
