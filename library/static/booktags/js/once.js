// A double click sends a form once. The server makes sure of that for changes to books, but not for passwords or uploads.
const DOUBLE_CLICK_MS = 1500;
let last;

export const isSendingAForm = () => last !== undefined;

addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  const isRepeat = last?.submitter === event.submitter && event.timeStamp - last.timeStamp < DOUBLE_CLICK_MS;
  if (isRepeat && last.target === event.target) event.preventDefault();
  else last = event;
});
addEventListener("pageshow", () => (last = undefined));

// When the next page is quick, the second click lands on it, perhaps on the button that merges the next pair of books.
function ignoreStrayClick(event) {
  if (event.detail > 1 && event.target.closest("button")?.form?.method === "post") event.preventDefault();
}
addEventListener("click", ignoreStrayClick, { capture: true, once: true });
