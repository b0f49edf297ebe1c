// Keeps the buttons of a list of proposals saying what they will do.
const form = document.querySelector("[data-ticks]");
const boxes = [...(form?.querySelectorAll('[type="checkbox"]') ?? [])];

function showCounts() {
  const ticked = boxes.filter((box) => box.checked);
  const counts = {
    ticked: ticked.length,
    unticked: boxes.length - ticked.length,
    likely: form.dataset.likely - boxes.filter((box) => "likely" in box.dataset).length + ticked.length,
  };
  for (const place of form.querySelectorAll("[data-label]")) {
    const label = (!ticked.length && place.dataset.labelUnticked) || place.dataset.label;
    place.textContent = label.replace(/{(\w+)}/g, (_, name) => counts[name].toLocaleString("en"));
  }
  for (const button of form.querySelectorAll("[data-needs-ticks]")) button.disabled = !ticked.length;
}

if (boxes.length) {
  form.querySelector(".tick-all").hidden = false;
  form.addEventListener("change", showCounts);
  form.addEventListener("click", (event) => {
    const { tick } = event.target.dataset;
    if (tick) {
      for (const box of boxes) box.checked = tick === "all";
      showCounts();
    }
    // The second half of a double click can land on the next screen, which no one has seen yet.
    if (event.detail > 1 && event.target.type === "submit") event.preventDefault();
  });
  // Enter on a box would answer the whole screen. As in the list of books, it opens the row.
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !boxes.includes(event.target)) return;
    event.preventDefault();
    event.target.closest("[data-row]").querySelector("summary, a").click();
  });
  // After Back, the browser restores the ticks only once this script has run.
  addEventListener("pageshow", () => setTimeout(showCounts));
  showCounts();
}
