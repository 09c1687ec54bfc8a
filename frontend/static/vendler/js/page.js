// Small behaviours that any page can ask for with a data attribute.
import { byId, h, sleep } from "./dom.js";
import { hasChosenFiles, keepTyped, noteSent } from "./forms.js";

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  noteSent(event);
});

// Enter in a field presses the button that its data-enter names. The browser would press the form's first.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.dataset?.enter) return;
  event.preventDefault();
  byId(event.target.dataset.enter).click();
});

document.addEventListener("change", ({ target }) => {
  if ("submit" in target.dataset) target.form.requestSubmit();
});

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = !navigator.clipboard; // Only HTTPS and localhost have one.
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.dataset.copy);
    button.textContent = "Copied";
  });
}

async function follow(box) {
  for (let wait = 300; ; wait = Math.min(wait * 1.3, 2000)) {
    await sleep(wait);
    const job = await fetch(box.dataset.job).then((reply) => reply.json()).catch(() => null);
    if (!job) continue;
    if (job.finished) break;
    box.querySelector("progress").value = job.progress;
    box.querySelector("[data-step]").textContent = job.step;
    box.querySelector("[data-stranded]").hidden = !job.stranded;
  }
  const offerReload = (words) => box.replaceChildren(h("a", { href: "", onclick: reload }, words));
  // A quiet job refreshes figures. In a busy study every reload would start another, so reloading is only offered.
  if ("quiet" in box.dataset) offerReload("Newer figures are ready. Show them");
  else if (hasChosenFiles()) offerReload("This has ended. Show the result");
  else reload();
}

function reload(event) {
  event?.preventDefault();
  keepTyped();
  location.reload();
}

document.querySelectorAll("[data-job]").forEach(follow);
