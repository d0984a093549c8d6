// Starts the page. Every action changes the URL, and the page is drawn from that, so Back, Forward and reloading all work.

const page = JSON.parse(byId('data').textContent);
const chooser = byId('function');
let view = null;

// The worst function, or else the first that is not from a header.
function firstFunction() {
  const withVerdict = verdict => page.functions.find(story => story.verdict === verdict);
  const isOwn = story => page.files[story.lines[0].loc?.[0]]?.name === document.querySelector('h1').textContent;
  return withVerdict('refuted') ?? withVerdict('unknown') ?? page.functions.find(isOwn) ?? page.functions[0];
}

function showAddress() {
  const state = readAddress();
  const story = page.functions.find(it => it.name === state.function) ?? firstFunction();
  if (story !== view?.story) view = new View(page, story, navigate);
  chooser.selectedIndex = page.functions.indexOf(story);
  view.show(view.complete(state));
}

// With `replaces`, it is no step for Back to undo.
function goTo(state, { replaces = false } = {}) {
  const address = addressOf(state);
  if (address === addressOf(view.state)) return;
  history[replaces ? 'replaceState' : 'pushState'](null, '', address);
  showAddress();
}

function navigate(changes, options) {
  goTo({ ...view.state, ...changes }, options);
}

const SHORTCUTS = {
  Escape: () => navigate(NOTHING_SELECTED),
  n: () => view.stepThrough(view.current, 1),
  p: () => view.stepThrough(view.current, -1),
  ']': () => view.stepPass(1),
  '[': () => view.stepPass(-1),
};

const option = story => html('option', {}, story.name, story.verdict !== 'proved' && ` (${story.verdict})`);
setChildren(chooser, page.functions.map(option));
chooser.addEventListener('change', () => goTo({ function: page.functions[chooser.selectedIndex].name }));
byId('inspector').addEventListener('click', ({ target }) => {
  const block = target.closest('[data-block]')?.dataset.block;
  if (block) navigate({ ...NOTHING_SELECTED, block });
});
document.addEventListener('keydown', event => {
  // In the chooser, a letter picks a function.
  if (event.target !== chooser && !isBrowserKey(event)) SHORTCUTS[event.key]?.();
});
window.addEventListener('popstate', showAddress);
showAddress();
