// Guidelines, history and comments, each over the page.
import { byId, h, kbd } from "../dom.js";
import { thisTab } from "./config.js";
import { forgetKeys } from "./keys.js";
import { pageChanged } from "./pointer.js";
import { marked } from "./text.js";
import { summary } from "./widgets.js";

export function openDialog(title, key, ...content) {
  const close = h("button", { type: "button", class: "small", onclick: () => dialog.close() }, "Close ", kbd("Esc"));
  const dialog = h("dialog", { "aria-label": title, "data-key": key, onclose: () => dialog.remove() },
    h("div", { class: "heading" }, h("h2", {}, title), close), content);
  document.body.append(dialog);
  keepText(dialog, title);
  forgetKeys();
  pageChanged();
  dialog.showModal();
  return dialog;
}

/** Keep what is typed in a dialog over a reload. It comes back if the same dialog is opened for the same sentence. */
function keepText(dialog, title) {
  const field = dialog.querySelector("textarea");
  if (!field) return;
  const about = dialog.querySelector(".words")?.innerHTML ?? byId("sentence").dataset.item;
  const kept = thisTab.get("text");
  if (kept?.title === title && kept.about === about) field.value = kept.text;
  field.addEventListener("input", () => thisTab.set("text", { title, about, text: field.value }));
  dialog.addEventListener("close", () => thisTab.delete("text"));
}

/** The title of the dialog that holds unsent text about the item on screen, if there is one. */
export function unsentText() {
  const kept = thisTab.get("text");
  return kept?.text && kept.about === byId("sentence").dataset.item ? kept.title : undefined;
}

export function showGuidelines(html) {
  const article = h("article", { class: "prose" });
  article.innerHTML = html || "This study has no guidelines."; // The server's Markdown escapes raw HTML.
  openDialog("Guidelines", "g", article);
}

/** Resolves to the text, or to null if the dialog is closed without it. */
export function askForText(title, label, action) {
  return new Promise((resolve) => {
    const onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    };
    const field = h("textarea", { id: "comment", rows: 3, maxlength: 2000, required: true, autofocus: true, onkeydown });
    const form = h("form", { method: "dialog", onsubmit: () => resolve(field.value.trim() || null) },
      h("div", { class: "field" }, h("label", { for: "comment" }, label), field),
      h("button", { class: "primary" }, action, " ", kbd("Enter")));
    openDialog(title, null, form).addEventListener("close", () => resolve(null));
  });
}

/** `load(offset)` gives the next entries; `reopen(entry, offset)` is called with the one that is chosen. */
export async function showHistory(protocol, load, reopen) {
  const list = h("div", { class: "history" });
  const row = (entry, offset) =>
    h("button", { type: "button", disabled: !entry.changeable, onclick: () => (dialog.close(), reopen(entry, offset)) },
      h("span", { class: "words", dir: entry.item.direction }, marked(protocol, entry.item)),
      h("small", {}, entry.answers ? summary(protocol, entry.item, entry.answers) : entry.faulty ? "Reported as faulty" : "Skipped",
        !entry.changeable && " (can no longer be changed)"));
  const extend = async () => {
    const offset = list.children.length;
    const entries = await load(offset);
    if (offset !== list.children.length) return; // A second click on a slow line has already added these.
    list.append(...entries.map((entry, n) => row(entry, offset + n)));
    more.hidden = entries.length < 30;
  };
  const more = h("button", { type: "button", onclick: extend }, "Show older");
  await extend();
  const hint = list.children.length ? "Choose an item to change your answer." : "You have not answered anything yet.";
  const dialog = openDialog("Your answers", "h", h("p", { class: "muted" }, hint), list, more);
  list.querySelector("button:enabled")?.focus();
  list.addEventListener("keydown", ({ key, target }) => {
    const open = [...list.querySelectorAll("button:enabled")];
    open[open.findIndex((button) => button === target) + { ArrowDown: 1, ArrowUp: -1 }[key]]?.focus();
  });
}
