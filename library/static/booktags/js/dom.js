// Helpers that the other scripts share.
export function element(name, attributes = {}, ...children) {
  const made = document.createElement(name);
  for (const [attribute, value] of Object.entries(attributes)) made.setAttribute(attribute, value);
  made.append(...children);
  return made;
}

// The Undo button of an earlier message no longer stands for what was done last.
export const dropEarlierUndos = () => document.querySelectorAll(".outcome .undo, #messages > *").forEach((old) => old.remove());

export const selectedText = (count, most, elsewhere) =>
  `${count} selected${count < most ? "" : ", the most at once"}${elsewhere ? ` (${elsewhere} on other pages)` : ""}`;

function offerSigningIn() {
  const link = element("a", { class: "button primary", href: `/accounts/login/?${new URLSearchParams({ next: location.pathname + location.search })}` }, "Sign in");
  const notice = element("div", { id: "signed-out", class: "notice warning" }, element("p", {}, "Your session has ended."), link);
  if (!document.getElementById(notice.id)) document.querySelector("main").prepend(notice);
}

// Resolves to the page or fragment that came back, or fails with a sentence fit to show.
export async function fetchHtml(url, options = {}) {
  const response = await fetch(url, { headers: { "X-Requested-With": "fetch" }, ...options }).catch(() => {
    throw new Error("Booktags cannot be reached.");
  });
  const wasTurnedAway = response.redirected && new URL(response.url).pathname === "/accounts/login/";
  if (wasTurnedAway || response.headers.has("X-Signed-Out")) offerSigningIn();
  else if (response.ok && options.method === "POST") document.getElementById("signed-out")?.remove();
  if (wasTurnedAway) throw Object.assign(new Error("You are signed out."), { status: 403 });
  const text = await response.text();
  if (!response.ok) {
    const plain = response.headers.get("Content-Type")?.startsWith("text/plain");
    throw Object.assign(new Error(plain ? text : "Something went wrong."), { status: response.status });
  }
  return new DOMParser().parseFromString(text, "text/html");
}
