// The protocol editor: line numbers, mistakes by line, and a preview that follows the typing.
import { byId, h } from "../dom.js";
import { load, showAround } from "../work/context.js";
import { listen } from "../work/keys.js";
import { Sheet } from "../work/sheet.js";
import { loadKinds } from "../work/widgets.js";

const PAUSE_MS = 350;
const form = /** @type {HTMLFormElement} */ (document.forms.namedItem("editor"));
const text = /** @type {HTMLTextAreaElement} */ (form.elements.namedItem("protocol"));
const item = byId("item");
let sheet, timer;
let [asked, at, badLines] = [0, 0, new Set()];

function numberLines() {
  const numbers = text.value.split("\n").map((_, index) => index + 1);
  byId("lines").replaceChildren(...numbers.map((line) => h("span", { class: badLines.has(line) && "bad" }, String(line))));
  byId("lines").scrollTop = text.scrollTop;
}

function goTo(line) {
  const lines = text.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((length, one) => length + one.length + 1, 0);
  text.focus();
  text.setSelectionRange(start, start + (lines[line - 1] ?? "").length);
  text.scrollTop = (text.scrollHeight * (line - 1)) / lines.length - text.clientHeight / 2;
}

function showMistakes(errors) {
  const mistakes = errors.map((error) => /^(?:line (\d+): )?(.*)/s.exec(error) ?? []);
  badLines = new Set(mistakes.map(([, line]) => Number(line)));
  byId("mistakes").replaceChildren(...mistakes.map(([, line, words]) =>
    h("li", {}, line && h("button", { type: "button", class: "small", onclick: () => goTo(Number(line)) }, `Line ${line}`), words)));
  item.classList.toggle("stale", errors.length > 0);
  numberLines();
}

function draw(preview) {
  item.hidden = false;
  item.inert = true; // Or the new sheet would take the focus from the text.
  sheet = new Sheet(preview.protocol, preview.item, undefined, {
    onSubmit(body) {
      byId("status").textContent = `A study would store ${JSON.stringify(body)}`;
      draw(preview);
    },
  });
  showAround(preview.item, preview.context);
  item.inert = false;
}

async function check() {
  const [mine, body] = [++asked, new FormData(form)];
  body.delete("page_id"); // It stores nothing, so it may be sent any number of times.
  body.set("at", String(at));
  const found = await fetch(String(form.dataset.check), { method: "POST", body }).then((reply) => reply.json()).catch(() => null);
  if (found?.preview) await loadKinds(found.preview.kinds, found.preview.protocol.questions);
  if (mine !== asked) return;
  showMistakes(found?.errors ?? ["The server could not check this. Your text stays here, and the next key tries again."]);
  if (byId("outcome")) byId("outcome").innerHTML = found?.outcome ?? ""; // The server's template escapes it.
  if (byId("save")) byId("save").hidden = Boolean(found?.needs_copy);
  byId("copy")?.classList.toggle("primary", Boolean(found?.needs_copy));
  if (!found?.preview) return;
  byId("caption").textContent = found.caption;
  byId("stepping").hidden = !(found.items > 1);
  byId("status").textContent = "";
  draw(found.preview);
}

text.addEventListener("input", () => {
  numberLines();
  clearTimeout(timer);
  timer = setTimeout(check, PAUSE_MS);
});
text.addEventListener("scroll", () => (byId("lines").scrollTop = text.scrollTop));
for (const button of document.querySelectorAll("[data-by]")) {
  button.addEventListener("click", () => {
    at += Number(button.dataset.by);
    check();
  });
}
listen(() => (item.contains(document.activeElement) ? sheet : undefined));
numberLines();
await load();
check();
