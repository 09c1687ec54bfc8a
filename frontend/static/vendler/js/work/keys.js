// The page's keyboard. A key goes to the toolbar's button that has it, or else to the sheet of questions.
//
// A key pressed during a request waits for its end. It is dropped if that brings an item or a dialog
// that the person could not have been looking at.
import { byId, keyButton } from "../dom.js";

const WAITS = /^(.|Enter|Backspace|Delete|Undo|Escape|Home|End|Arrow\w+)$/;
const tools = new Map();
const waiting = [];
let currentSheet, isBusy, pressedOn;

/**
 * Add a button with a key to the toolbar, and return the button. A hidden button's key is off.
 * `anyItem` says that the tool does the same whichever item is on screen.
 */
export function addTool(key, label, action, { anyItem = false } = {}) {
  const button = keyButton(key, label, action);
  tools.set(key, { button, anyItem });
  byId("tools").append(button);
  return button;
}

/** Drop the waiting keys, and return them. */
export const forgetKeys = () => waiting.splice(0).map(({ key }) => key);

/** Drop the waiting keys, unless the first is for a tool such as Undo: then they were not meant for the coming item. */
export const forgetItemKeys = () => (tools.get(waiting[0]?.key)?.anyItem ? [] : forgetKeys());

export function useWaitingKeys() {
  while (waiting.length && !isBusy()) use(waiting.shift());
}

/** Return whether the key meant anything. */
function use({ key, shift }) {
  const button = tools.get(key)?.button;
  if (!button || button.hidden) return currentSheet()?.press(key, shift);
  button.click();
  return true;
}

export function listen(sheet, busy = () => false) {
  [currentSheet, isBusy] = [sheet, busy];
  addEventListener("keydown", (event) => {
    if (!event.repeat) pressedOn = event.target;
    // A key that is still held from the step before must not type.
    if (event.target.closest("input, textarea, select")) return event.target !== pressedOn && event.key !== "Tab" && event.preventDefault();
    const undoes = (event.ctrlKey || event.metaKey) && event.key === "z";
    if (!undoes && (event.ctrlKey || event.metaKey || event.altKey)) return;
    // On some layouts, such as the French, the top row gives digits only with Shift.
    const typed = /^Digit\d$/.test(event.code) ? event.code.slice(-1) : event.key;
    const key = undoes ? "Undo" : typed.length === 1 ? typed.toLowerCase() : typed;
    const control = (key === "Enter" || key === " ") && event.target.closest("a, button, summary");
    // A key that is held down must not label items that nobody has read, nor press whatever gets the focus.
    if (event.repeat && !key.startsWith("Arrow")) return control ? event.preventDefault() : undefined;
    const dialog = document.querySelector("dialog[open]");
    if (dialog) return dialog.dataset.key === key ? dialog.close() : undefined;
    if (control && !(isBusy() && control.closest("#item"))) return;
    const press = { key, shift: event.shiftKey };
    if (isBusy() ? WAITS.test(key) && waiting.push(press) : use(press)) event.preventDefault();
  });
}
