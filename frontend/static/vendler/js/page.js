// Small behaviours that any page can ask for with a data attribute.
import { h, sleep } from "./dom.js";

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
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
  // In a busy study figures are always a little old, and reloading would never end.
  if ("quiet" in box.dataset) box.replaceChildren(h("a", { href: "" }, "Newer figures are ready. Show them"));
  else location.reload();
}

document.querySelectorAll("[data-job]").forEach(follow);
