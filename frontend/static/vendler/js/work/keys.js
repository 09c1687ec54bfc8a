// The page's keyboard: tools first, then the sheet.
import { byId, h, kbd } from "../dom.js";

const tools = new Map();

/** Add a button with a key to the toolbar, and return the button. A hidden button's key is off. */
export function addTool(key, label, action) {
  const button = h("button", { type: "button", "aria-keyshortcuts": key, onclick: action }, kbd(key), " ", label);
  tools.set(key, button);
  byId("tools").append(button);
  return button;
}

export function listen(currentSheet) {
  addEventListener("keydown", (event) => {
    const { target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || target.closest("input, textarea, select")) return;
    // On some layouts, such as the French, the top row gives digits only with Shift.
    const key = /^Digit\d$/.test(event.code) ? event.code.at(-1) : event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const dialog = document.querySelector("dialog[open]");
    if (dialog) return dialog.dataset.key === key ? dialog.close() : undefined;
    if ((key === "Enter" || key === " ") && target.closest("a, button, summary")) return;
    // A key that is held down must not label items that nobody has read.
    if (event.repeat && !key.startsWith("Arrow")) return;
    const tool = tools.get(key);
    if (tool && !tool.hidden) tool.click();
    else if (!currentSheet()?.press(key, event.shiftKey)) return;
    event.preventDefault();
  });
}
