// Dropping a file, and changing the options of its preview.
const drop = document.querySelector(".drop");
if (drop) {
  const input = drop.querySelector('[type="file"]');
  const send = () => {
    const tooLarge = input.files[0]?.size > drop.dataset.largest;
    input.setCustomValidity(tooLarge ? "This file is over the limit of 1 GB. Compress it with gzip, or use import_books." : "");
    if (!drop.reportValidity()) return;
    drop.querySelector("label").textContent = `Sending ${input.files[0].name}…`;
    drop.requestSubmit();
  };
  input.addEventListener("change", send);
  drop.querySelector("button").hidden = true;
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    drop.classList.add("over");
  });
  document.addEventListener("dragleave", () => drop.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    drop.classList.remove("over");
    input.files = event.dataTransfer.files;
    send();
  });
}

// What gets imported is what was previewed, so changed options must be previewed first.
document.querySelector("#options")?.addEventListener("input", ({ currentTarget }) => {
  document.querySelector('[value="import"]')?.setAttribute("disabled", "");
  currentTarget.querySelector(".update").classList.add("active");
  currentTarget.querySelector("button").classList.add("primary");
});

// Or coming Back to a preview would announce its import again, and bounce on to the books.
if (document.getElementById("options")) history.replaceState(null, "", location.pathname + location.hash);
