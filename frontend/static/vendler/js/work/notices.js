// The page's two lines of messages, and the news that the guidelines have changed.
import { byId } from "../dom.js";
import { store } from "../store.js";
import { config, prefix } from "./config.js";

const read = store(`${prefix}read:`);
let known = Math.max(config.guidelines.known ?? config.guidelines.current, read.get("guidelines") ?? 0);
let newest = config.guidelines.current;
let warning = "";

export const say = (message) => (byId("status").textContent = message);
export const sayAlso = (message) => say(`${byId("status").textContent}${byId("status").textContent && " — "}${message}`);

/** The news outlasts warnings: it stays until the guidelines are opened. */
export function warn(message) {
  warning = message;
  const news = newest > known ? "The guidelines have changed. Press g or choose Guidelines to read them." : "";
  const text = [warning, news].filter(Boolean).join(" ");
  // Setting the same text would make a screen reader repeat it.
  if (text !== byId("alert").textContent) Object.assign(byId("alert"), { textContent: text, hidden: !text });
}

export function guidelinesAre(version) {
  newest = Math.max(newest, version);
  warn(warning);
}

export function guidelinesRead(version) {
  read.set("guidelines", (known = version));
  guidelinesAre(version);
}
