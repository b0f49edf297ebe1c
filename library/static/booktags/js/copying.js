// A button that copies the box or text named by data-copy, and then moves on to the box named by data-then, if any.
for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const source = document.getElementById(button.dataset.copy);
    if (source.select) source.select();
    else getSelection().selectAllChildren(source);
    // navigator.clipboard is missing on a home network without HTTPS.
    const isCopied = document.execCommand("copy");
    button.textContent = isCopied ? "Copied" : "Selected: now copy it";
    if (isCopied) document.getElementById(button.dataset.then)?.focus();
  });
}
