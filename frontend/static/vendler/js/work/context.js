// What stands around an item and is not asked about: its source's columns, and the neighbouring sentences.
import { byId, h, loadStyles } from "../dom.js";
import { plain } from "./text.js";

const CAPTIONS = { before: "Before", between: "Between the two", after: "After" };
let opened = false;

export const load = () => loadStyles("context");

/** @param {Item} item @param {Context} [context] */
export function showAround(item, context) {
  const block = (side) => context && context[side].length > 0 &&
    h("div", { class: `around context ${side}`, role: "note", "aria-label": `Context: ${CAPTIONS[side].toLowerCase()}` },
      h("span", { "aria-hidden": true }, CAPTIONS[side]),
      h("p", { dir: item.direction }, context[side].map((sentence) =>
        [h("span", { dir: sentence.direction }, plain(sentence, [...sentence.tokens.keys()])), " "])));
  const columns = item.columns?.length && h("dl", { class: "around source" },
    item.columns.map(([header, cell]) => h("div", {}, h("dt", {}, header), h("dd", { dir: "auto" }, cell))));
  const passage = document.querySelector(".passage");
  for (const old of passage.querySelectorAll(".around")) old.remove();
  passage.prepend(columns || "", block("before") || "");
  passage.append(block("between") || "", block("after") || "");
  passage.normalize();
  opened = false;
}

/** Show all that `fetchContext` gives, or go back to what the protocol shows. Resolves to what to tell the person. */
export async function toggle({ item, context }, fetchContext) {
  const wider = !opened && (await fetchContext());
  const count = (sides) => Object.values(sides ?? {}).flat().length;
  if (wider && count(wider) === count(context)) return `This item has no ${count(wider) ? "more " : ""}sentences around it.`;
  showAround(item, wider || context);
  opened = Boolean(wider);
  byId("sentence").scrollIntoView({ block: "nearest" });
  return opened ? "The grey sentences are only context. Choose Context again to close them." : "";
}
