// Shift-click gives every box from the one clicked before to this one the same tick.
const LISTS = ['.books [name="book"]', ".tag-tick input", ".to-sort input", '[data-ticks] [type="checkbox"]'].join();
// A live refresh may replace a box, so the last one is known by what it sends.
const keyOf = (box) => `${box.name}=${box.value}`;
let last;

function boxAt(target) {
  const box = target.closest("label")?.control ?? target;
  return box.matches(LISTS) && !box.disabled ? box : null;
}

function tickUpTo(box, checked) {
  const boxes = [...document.querySelectorAll(LISTS)];
  const end = boxes.indexOf(box);
  const start = boxes.findIndex((each) => keyOf(each) === last);
  const range = start < 0 ? [box] : boxes.slice(Math.min(start, end), Math.max(start, end) + 1);
  for (const each of range) {
    each.checked = checked;
    each.dispatchEvent(new Event("change", { bubbles: true }));
  }
}

document.addEventListener("click", (event) => {
  const box = boxAt(event.target);
  const isOnLabel = box !== event.target;
  if (!box || (isOnLabel && !event.shiftKey)) return;
  // Browsers differ on whether a label passes a shift-click on to its box.
  if (isOnLabel) event.preventDefault();
  if (event.shiftKey) tickUpTo(box, isOnLabel ? !box.checked : box.checked);
  last = keyOf(box);
});

// Or the text in between would be selected too.
document.addEventListener("mousedown", (event) => {
  const box = event.shiftKey && boxAt(event.target);
  if (!box) return;
  event.preventDefault();
  box.focus({ preventScroll: true });
});
