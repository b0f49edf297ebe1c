// After Back, puts what was typed and not saved into a book's form. The browser may not: it would refill a field but
// not the hidden initial value beside it, and so remove what was added since. Here the two go back together.
const KEY = `unsaved ${location.pathname}`;
const firsts = [...document.querySelectorAll('form input[name^="initial-"]')];
const cameBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
let left = [];

const named = (name) => [...firsts[0].form.querySelectorAll(`[name="${name}"]`)];
const isEdited = (control) => control.value !== control.defaultValue;

function refill(fields) {
  for (const [name, values] of fields) named(name).forEach((control, i) => (control.value = values[i] ?? ""));
}

// Any page that follows a Save is the server's answer, so what was typed has arrived.
if (!cameBack && sessionStorage.sentForm) sessionStorage.removeItem(sessionStorage.sentForm);
sessionStorage.removeItem("sentForm");

if (firsts.length) {
  if (cameBack) refill(JSON.parse(sessionStorage[KEY] ?? "[]"));
  firsts[0].form.addEventListener("submit", () => (sessionStorage.sentForm = KEY));
  addEventListener("pagehide", () => {
    const edited = firsts.map(({ name }) => name.slice("initial-".length)).filter((name) => named(name).some(isEdited));
    left = edited.flatMap((name) => [name, `initial-${name}`]).map((name) => [name, named(name).map(({ value }) => value)]);
    sessionStorage[KEY] = JSON.stringify(left);
  });
  // Safari resets fields with autocomplete="off" as it shows a page that it kept in memory.
  addEventListener("pageshow", () => setTimeout(refill, 0, left));
}
