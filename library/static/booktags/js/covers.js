// Swaps in covers from Open Library once the server has fetched them. Until then, their addresses give a blank picture,
// through which the typographic cover shows.
const BLANK_WIDTH = 2;
const MOST_TRIES = 15;
const awaited = new Set();
const fetched = new Set();
let turn = Promise.resolve();

// Browsers keep an image by its address for as long as the page lasts.
function showFetched(page) {
  for (const image of page.querySelectorAll("img[data-cover]")) {
    if (fetched.has(image.getAttribute("src"))) image.setAttribute("src", `${image.getAttribute("src")}?fetched`);
  }
}

async function awaitCover(address) {
  for (let tries = 1; tries <= MOST_TRIES; tries++) {
    const response = await fetch(`${address}?fetched`).catch(() => null);
    await response?.blob().catch(() => null); // Read whole, it is in the cache when the image asks for it.
    if (response?.headers.get("Content-Type") === "image/jpeg") fetched.add(address);
    if (response?.status !== 202) break;
    await new Promise((resume) => setTimeout(resume, 400 * tries));
  }
  showFetched(document);
}

function check(image) {
  if (!image.matches?.("img[data-cover]")) return;
  const address = image.getAttribute("src");
  if (image.naturalWidth !== BLANK_WIDTH || awaited.has(address)) return;
  awaited.add(address);
  // The server fetches one at a time, so a page full of them asks after one at a time too.
  turn = turn.then(() => awaitCover(address));
}

document.addEventListener("load", ({ target }) => check(target), true);
document.addEventListener("refreshing", ({ detail }) => showFetched(detail.fresh));
document.querySelectorAll("img[data-cover]").forEach(check);
