// Follows an import, a look-up, a sync or a language model's job without reloading the page.
import { fetchHtml } from "./dom.js";

// Once Stop is pressed, leaving by ourselves would drop its answer.
let stopping = false;

async function follow() {
  // When the job is refused or gone, the page itself says why.
  const page = await fetchHtml(location.pathname).catch((error) => (error.status < 500 ? new Document() : null));
  if (stopping) return;
  const progress = page?.getElementById("progress");
  if (page && !progress) return location.replace("?watching");
  if (progress) document.getElementById("progress").replaceWith(progress);
  setTimeout(follow, 400);
}

if (document.getElementById("progress")) {
  setTimeout(follow, 400);
  document.addEventListener("submit", () => (stopping = true));
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
}
