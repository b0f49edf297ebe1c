// Follows the sentence model's download and its embedding of books. Only its own block changes, so ticks stay as they are.
import { element, fetchHtml } from "./dom.js";

const here = () => location.pathname + location.search;

function finished() {
  const link = element("a", { class: "button", href: here() }, "Show the new proposals");
  return element("div", { id: "model-status", class: "notice", role: "status" }, element("p", {}, "Every book has been read."), link);
}

async function follow() {
  const address = document.getElementById("model-status")?.dataset.follow;
  if (!address) return;
  try {
    const fresh = (await fetchHtml(address)).getElementById("model-status") ?? finished();
    fresh.querySelector("noscript")?.remove();
    fresh.querySelector('[name="next"]')?.setAttribute("value", here());
    document.getElementById("model-status")?.replaceWith(fresh);
  } catch (error) {
    if (error.status < 500) return;
  }
  setTimeout(follow, 1000);
}

setTimeout(follow, 1000);
