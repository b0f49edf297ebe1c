// Narrows the sidebar's tags while you type. The text goes into the page's address, so live updates and Back keep it.
import { refresh } from "./refresh.js";

const PAUSE = 150;

for (const form of document.querySelectorAll("[data-tag-finder]")) {
  const input = form.elements.tags;
  let timer;

  function find() {
    clearTimeout(timer);
    const address = new URL(document.body.dataset.address, location);
    if (input.value.trim()) address.searchParams.set("tags", input.value);
    else address.searchParams.delete("tags");
    document.body.dataset.address = address.pathname + address.search;
    history.replaceState(history.state, "", address);
    refresh();
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(find, PAUSE);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    find();
  });
  if (input.value !== input.defaultValue) find(); // It was typed before this script ran.
}
