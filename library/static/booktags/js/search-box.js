// Completes what stands before the caret to a tag.
import { completeTags } from "./completion.js";

const TERM = /(?:(?:@[^\s()":]+:)?\w+:=?)?"(?:\\.|[^"\\])*"?|[^\s()"-][^\s()"]*/g;

// The last three terms, the last two, and the last one: "science fi" may be one tag or a word and a tag.
function endings(input) {
  const before = input.value.slice(0, input.selectionStart);
  const notATag = new RegExp(`^(AND|OR|NOT)$|^(${input.dataset.terms}|@[^:]+):`);
  const found = [];
  for (const term of [...before.matchAll(TERM)].slice(-3).reverse()) {
    const text = before.slice(term.index).replace(/^tag:/i, "");
    if (notATag.test(term[0]) || (found.length && /["():]/.test(text))) break;
    found.unshift({ start: term.index, text: text.replace(/^"|"$/g, "") });
  }
  return /[\s)]$/.test(before) ? [] : found;
}

for (const input of document.querySelectorAll("[data-query-input]")) {
  completeTags(input, document.body.dataset.completeUrl, () => endings(input).map(({ text }) => text), (match) => {
    const all = endings(input);
    const completed = all.find(({ text }) => match.tag.toLowerCase().includes(text.toLowerCase())) ?? all.at(-1);
    if (completed) input.setRangeText(match.query, completed.start, input.selectionStart, "end");
    input.form.requestSubmit();
  });
}
