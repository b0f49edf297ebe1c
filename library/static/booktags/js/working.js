// Waits for a job, such as working out the proposals. Only its own blocks change, so a message and its Undo button stay.
import { fetchHtml } from "./dom.js";

const waiting = () => [...document.querySelectorAll("[data-working]")];

async function follow() {
  try {
    const blocks = waiting();
    const page = blocks.length && (await fetchHtml(location.href));
    for (const block of blocks) {
      const fresh = page.getElementById(block.id);
      if (fresh?.matches("[data-working]")) {
        if (!fresh.isEqualNode(block)) block.replaceWith(fresh);
        continue;
      }
      // A list of candidates needs its scripts to start afresh.
      if (block.dataset.working === "reload") return location.reload();
      if (fresh) block.replaceWith(fresh);
      else block.removeAttribute("data-working");
    }
  } catch (error) {
    if (error.status < 500) return;
  }
  setTimeout(follow, 700);
}

// Scanning adds its cards later.
if (waiting().length || document.getElementById("scan")) setTimeout(follow, 300);
