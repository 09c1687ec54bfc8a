// Refuses a table that is too large before it is sent, and sends the form once.
const form = document.querySelector("[data-max-bytes]");
const button = form.querySelector("button.primary");
const label = button.textContent;
const table = form.elements.table;

table.addEventListener("change", () => {
  table.setCustomValidity(table.files[0]?.size > Number(form.dataset.maxBytes) ? form.dataset.tooLarge : "");
  if (table.validity.customError) table.reportValidity();
});
form.addEventListener("submit", () => Object.assign(button, { disabled: true, textContent: "Uploading…" }));
// The Back button may bring the page back as it was left.
addEventListener("pageshow", () => Object.assign(button, { disabled: false, textContent: label }));
