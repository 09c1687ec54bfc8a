// What every form needs of the browser: a double click is one click, and typed text outlives a new page.
import { store } from "./store.js";

const DOUBLE_CLICK_MS = 500;
const SAME_SPOT = { touch: 24, mouse: 4 };

const handedOn = store("", "sessionStorage"); // From one page to the next in this tab.
let leaving = false;

function take(name) {
  const value = handedOn.get(name);
  handedOn.delete(name);
  return value;
}

// On a fast network the second click lands on the next page, which may have a button at the same spot.
let pressed = null;
let sentBy = take("sent-by");
addEventListener("click", (event) => {
  // A click that a key or a script made has no coordinates.
  pressed = event.detail ? { x: event.clientX, y: event.clientY, at: Date.now() } : null;
  if (!pressed || !sentBy || pressed.at - sentBy.at > DOUBLE_CLICK_MS) return;
  if (Math.hypot(pressed.x - sentBy.x, pressed.y - sentBy.y) > (SAME_SPOT[event.pointerType] ?? SAME_SPOT.mouse)) return;
  event.preventDefault();
  event.stopPropagation();
}, true);

// The server ignores a form that is sent twice with one page id. A page that Back restores needs a new id to send again.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  leaving = false;
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  for (const field of document.getElementsByName("page_id")) field.value = id;
});

const isTick = (field) => field.type === "checkbox" || field.type === "radio";
const valueOf = (field) => (isTick(field) ? field.checked : field.value);
const isEdited = (field) => valueOf(field) !== drawnValue(field);

/** The value that the server put in the field. */
function drawnValue(field) {
  if (isTick(field)) return field.defaultChecked;
  if (!field.options) return field.defaultValue;
  return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0])?.value ?? "";
}

/** The fields whose content is kept. A required checkbox is not: it is a consent, which must be given each time. */
function fields(within = "form") {
  const kinds = "input:not([type=hidden], [type=password], [type=file], [type=checkbox][required]), select, textarea";
  return [...document.querySelectorAll(`${within}[method=post] :is(${kinds})[name]`)];
}

/** Names a field across pages. A form without an id goes by its address, which tells apart the forms in a list's rows. */
function keyOf(field) {
  const form = field.form.getAttribute("id") ?? field.form.getAttribute("action")?.split("?")[0] ?? location.pathname;
  return JSON.stringify([form, field.id, field.name, isTick(field) && field.value]);
}

/** Hand what was typed to the next page, in case it has these forms again. */
export function keepTyped(sentForm) {
  leaving = true;
  const edits = fields()
    .filter(isEdited)
    .map((field) => [keyOf(field), { value: valueOf(field), drawn: drawnValue(field), sent: field.form === sentForm }]);
  handedOn.set("typed", edits);
}

/** Put back what was typed, except in a form that the server accepted or a field whose value it has changed since. */
function restoreTyped() {
  const edits = new Map(take("typed"));
  const refused = document.querySelector("[data-refusal]");
  for (const field of fields()) {
    const edit = edits.get(keyOf(field));
    if (!edit || (edit.sent && !refused) || edit.drawn !== drawnValue(field)) continue;
    field[isTick(field) ? "checked" : "value"] = edit.value;
    field.closest("details")?.setAttribute("open", "");
  }
}

export function noteSent({ target, submitter, defaultPrevented }) {
  if (defaultPrevented || target.method !== "post") return;
  if (pressed) handedOn.set("sent-by", (sentBy = pressed));
  if (!submitter?.formTarget) keepTyped(target);
}

/** A reload would empty a file field, which no script may fill again, and would break off its upload. */
export const hasChosenFiles = () => [...document.querySelectorAll("[type=file]")].some(({ files }) => files.length);

addEventListener("beforeunload", (event) => {
  if (!leaving && fields("[data-unsaved]").some(isEdited)) event.preventDefault();
});

restoreTyped();
