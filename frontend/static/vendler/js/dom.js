/** Build an element. Strings among the children become text, never markup. @type {BuildElement} */
export const h = (tag, attributes = {}, ...children) => {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") || (value !== false && value != null)) element.setAttribute(name, value);
  }
  element.append(.../** @type {any[]} */ (children).flat(Infinity).filter(Boolean));
  return element;
};

export const byId = (id) => document.getElementById(id);
export const classes = (...names) => names.filter(Boolean).join(" ");
export const kbd = (key) => h("kbd", { "aria-hidden": true }, key);
export const keyButton = (key, label, onclick, style) =>
  h("button", { type: "button", class: style, "aria-keyshortcuts": key, onclick }, kbd(key), " ", label);
export const primaryButton = (label, onclick) => h("button", { class: "primary", onclick }, label);
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Add a file in css/ to the page. Resolves once it applies, or has failed. */
export const loadStyles = (name) => new Promise((done) =>
  document.head.append(h("link", { rel: "stylesheet", href: new URL(`../css/${name}.css`, import.meta.url), onload: done, onerror: done })));
