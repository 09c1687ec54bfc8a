// Finding one of many options by typing.
import { h, kbd, loadStyles } from "../dom.js";
import { filled } from "./text.js";

let styles;
export const load = () => (styles ??= loadStyles("finder"));

/** Without case or accents, and with single spaces between the words of "Cause_motion" or "Life:Die". */
const folded = (text) => `${text}`.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s_:./-]+/g, " ").trim();

/** The options that have every word of the query, the closest first. @param {Option[]} options */
export function matching(options, query) {
  const wanted = folded(query);
  if (!wanted) return options;
  const has = (text, before = "") => wanted.split(" ").every((word) => ` ${text}`.includes(before + word));
  const closeness = ({ label, value, help = "" }) => {
    const [name, code] = [label, value].map(folded);
    const both = `${name} ${code}`;
    const tests = [name === wanted || code === wanted, name.startsWith(wanted), has(both, " "), has(both)];
    return [...tests, has(`${both} ${folded(help)}`)].indexOf(true);
  };
  const found = options.map((option) => ({ option, rank: closeness(option) })).filter(({ rank }) => rank >= 0);
  return found.sort((a, b) => a.rank - b.rank).map(({ option }) => option);
}

/**
 * A field over a list of the widget's options. The list is open while the step is current, or, if `aside`, the field has the focus.
 * @param {Step["widget"]} widget @param {Controls} controls
 */
export function finder(widget, { part, enter, press }, { pick, isChosen, aside = false }) {
  const { protocol, item, question } = widget;
  const id = `found-${question.name}`;
  let found = question.options;
  let at = -1; // No option is lit until one types or moves, so that a stray Enter chooses none.
  const light = (to) => {
    at = to;
    for (const [n, row] of [...list.children].entries()) row.classList.toggle("lit", n === at);
    list.children[at]?.scrollIntoView({ block: "nearest" });
    if (found[at]) field.setAttribute("aria-activedescendant", `${id}-${at}`);
    else field.removeAttribute("aria-activedescendant");
  };
  const tick = () => [...list.children].forEach((row, n) => (row.ariaSelected = `${isChosen(found[n].value)}`));
  const search = () => {
    found = matching(question.options, field.value);
    list.replaceChildren(...found.map(({ value, label, help }, n) =>
      h("div", { id: `${id}-${n}`, role: "option", onclick: () => pick(value) },
        h("bdi", {}, label), help && h("small", {}, filled(protocol, item, help)))));
    list.hidden = !found.length;
    field.ariaExpanded = `${!list.hidden}`;
    count.textContent = field.value ? (found.length ? `${found.length} found` : "Nothing found") : "";
    tick();
    light(field.value.trim() ? 0 : -1);
  };
  const clear = () => ((field.value = ""), search());
  const leave = () => field.closest(".step").focus({ preventScroll: true });
  const onkeydown = (event) => {
    const { key } = event;
    if (event.isComposing || event.keyCode === 229 || !["Enter", "Escape", "ArrowUp", "ArrowDown"].includes(key)) return;
    event.preventDefault();
    if (key === "ArrowDown") light(Math.min(at + 1, found.length - 1));
    else if (key === "ArrowUp" && at >= 0) light(at - 1);
    else if (event.repeat) return;
    else if (key === "Enter" && found[at]) {
      const { value } = found[at];
      clear();
      pick(value);
    } else if (field.value) return key === "Escape" && clear();
    else if (key === "Escape" || aside) leave();
    else press(key);
  };
  const field = h("input", {
    type: "text", role: "combobox", dir: "auto", autocomplete: "off", spellcheck: "false", "data-typing": !aside,
    placeholder: `Type to find one of ${question.options.length}`, "aria-label": "Find an option", "aria-controls": id,
    "aria-autocomplete": "list", "aria-expanded": false, onkeydown, oninput: search, onfocus: () => (enter(), search()),
  });
  const count = h("small", { role: "status" });
  const list = h("div", { id, role: "listbox", "aria-label": "Options", hidden: true, onmousedown: (event) => event.preventDefault() });
  if (part && !aside) search();
  const hints = !aside && h("small", { class: "hints" }, kbd("Enter"), " choose · ", kbd("Esc"), " leave the field, to use shortcuts");
  return { field, tick, node: h("div", { class: aside ? "finder aside" : "finder" }, h("div", { class: "row" }, field, count, hints), list) };
}

/** A choice: the option that is chosen, any that have keys, and the finder. @param {Step["widget"]} widget */
export function drawChoice(widget, controls) {
  const isChosen = (value) => value === widget.answer;
  const shown = widget.options.filter(({ key, value }) => key || isChosen(value));
  return [
    shown.map((option) => widget.button(option, controls.choose, { "aria-pressed": isChosen(option.value) })),
    finder(widget, controls, { pick: controls.choose, isChosen }).node,
  ];
}
