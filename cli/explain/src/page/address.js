// The state of the page, which is kept in the fragment of its URL:
//
//   #function=swap&pass=rename&open=phi-insert,rename&value=rename:9:0&change=2
//
// `pass` and `open` have the keys of stages. What is selected is one of `value=STAGE:ROW:PIECE`, `line=STAGE:ROW`,
// `source=FILE:LINE` and `block=LABEL`. `change` counts the changes of the pass. What is missing, or names nothing on
// this page, has its default.

const NOTHING_SELECTED = { value: null, line: null, source: null, block: null };

const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function addressOf(state) {
  const given = Object.entries(state).filter(([, value]) => value !== null && value !== undefined);
  // A fragment may have these as they are, which is easier to read.
  return `#${new URLSearchParams(given)}`.replaceAll('%2C', ',').replaceAll('%3A', ':');
}
