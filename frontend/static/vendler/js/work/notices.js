// What the page tells the person: a status line, a warning line, and why there is no item.
import { byId, h } from "../dom.js";
import { store } from "../store.js";
import { config, prefix } from "./config.js";
import { forgetKeys } from "./keys.js";

const read = store(`${prefix}read:`);
let known = Math.max(config.guidelines.known ?? config.guidelines.current, read.get("guidelines") ?? 0);
let newest = config.guidelines.current;
let warning = "";

export const say = (message) => (byId("status").textContent = message);
export const sayAlso = (message) => say(`${byId("status").textContent}${byId("status").textContent && " — "}${message}`);
export const sayIdle = (title, text, button) => byId("idle").replaceChildren(h("h2", {}, title), h("p", {}, text), button || "");

/** The news that the guidelines have changed shares this line, and stays until they are opened. */
export function warn(message) {
  warning = message;
  const news = newest > known ? "The guidelines have changed. Press g or choose Guidelines to read them." : "";
  const text = [warning, news].filter(Boolean).join(" ");
  // Setting the same text would make a screen reader repeat it.
  if (text !== byId("alert").textContent) Object.assign(byId("alert"), { textContent: text, hidden: !text });
}

/** Warn, and drop the waiting keys, which were pressed by someone who expected the next item. */
export function interrupt(message) {
  forgetKeys();
  warn(message);
}

export function guidelinesAre(version) {
  newest = Math.max(newest, version);
  warn(warning);
}

export function guidelinesRead(version) {
  read.set("guidelines", (known = version));
  guidelinesAre(version);
}
