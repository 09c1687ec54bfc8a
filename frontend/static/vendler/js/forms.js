// What every form needs of the browser: a double click is one click, and typed text outlives a new page.
import { store } from "./store.js";

const DOUBLE_CLICK_MS = 500;
const SAME_SPOT = { touch: 24, mouse: 4 };

const handedOn = store("", "sessionStorage"); // From one page to the next in this tab.

function take(name) {
  const value = handedOn.get(name);
  handedOn.delete(name);
  return value;
}

// On a fast network the second click lands on the next page, which may have a button at the same spot.
let pressed = null;
let sentBy = take("sent-by");
addEventListener("click", (event) => {
  // A click that a key or a script made has no place.
  pressed = event.detail ? { x: event.clientX, y: event.clientY, at: Date.now() } : null;
  if (!pressed || !sentBy || pressed.at - sentBy.at > DOUBLE_CLICK_MS) return;
  if (Math.hypot(pressed.x - sentBy.x, pressed.y - sentBy.y) > (SAME_SPOT[event.pointerType] ?? SAME_SPOT.mouse)) return;
  event.preventDefault();
  event.stopPropagation();
}, true);

// Back may bring the very same page. With a new id, the server takes its forms as meant anew.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  leaving = false;
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  for (const field of document.getElementsByName("page_id")) field.value = id;
});

const isTick = (field) => field.type === "checkbox" || field.type === "radio";
const valueOf = (field) => (isTick(field) ? field.checked : field.value);

function drawnValue(field) {
  if (isTick(field)) return field.defaultChecked;
  if (!field.options) return field.defaultValue;
  return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0])?.value ?? "";
}

const isEdited = (field) => valueOf(field) !== drawnValue(field);

/** A box that must be ticked is a consent, which is given anew each time. */
function fields(within = "form") {
  const kinds = "input:not([type=hidden], [type=password], [type=file], [type=checkbox][required]), select, textarea";
  return [...document.querySelectorAll(`${within}[method=post] :is(${kinds})[name]`)];
}

/** A form is known by its id or else its address, in which the rows of a list differ. */
function keyOf(field) {
  const form = field.form.getAttribute("id") ?? field.form.getAttribute("action")?.split("?")[0] ?? location.pathname;
  return JSON.stringify([form, field.id, field.name, isTick(field) && field.value]);
}

let leaving = false;

/** Hand what was typed to the next page, in case it has these forms again. */
export function keepTyped(sentForm) {
  leaving = true;
  const edits = fields()
    .filter(isEdited)
    .map((field) => [keyOf(field), { value: valueOf(field), drawn: drawnValue(field), sent: field.form === sentForm }]);
  handedOn.set("typed", edits);
}

/** The form that was sent gets its text back only if it was refused. What the server has changed since stands. */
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

/** A page cannot give these back after a reload, which would also break off their upload. */
export const hasChosenFiles = () => [...document.querySelectorAll("[type=file]")].some(({ files }) => files.length);

addEventListener("beforeunload", (event) => {
  if (!leaving && fields("[data-unsaved]").some(isEdited)) event.preventDefault();
});

restoreTyped();
