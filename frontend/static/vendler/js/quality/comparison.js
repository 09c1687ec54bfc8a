// The dialog in which a reviewer, having answered unaided, sees the others' answers. An expert also rules in it.
import { h, kbd } from "../dom.js";
import { openDialog } from "../work/dialogs.js";
import { marked } from "../work/text.js";
import { picker } from "./picking.js";
import { answerList, quote } from "./sides.js";

const AUTHORS = {
  annotation: "Annotator", rework: "Annotator’s rework", inspection: "Inspector", expert: "Expert",
  adjudication: "Expert’s ruling", audit: "Auditor", final_check: "Final check",
};

/** Opinions with the same answers share a column. Yours comes first. @param {Opinion[]} opinions */
function columns(protocol, opinions) {
  const inOrder = ({ answers }) => JSON.stringify(protocol.questions.map(({ name }) => answers[name]));
  return [...Map.groupBy(opinions.toSorted((a, b) => Number(b.yours) - Number(a.yours)), inOrder).values()];
}

function authors(group) {
  const byName = Map.groupBy(group, ({ yours, level }) => (yours ? "You" : AUTHORS[level]));
  return [...byName].map(([name, { length }]) => (length > 1 ? `${length} ${name.toLowerCase()}s` : name)).join(" · ");
}

/** Resolves when the dialog closes: to an `explanation` with `adopt` or `answers`, if `ruling` is set and the expert saved one. */
export function showComparison(protocol, item, { opinions, referral }, ruling) {
  const groups = columns(protocol, opinions);
  const [[own]] = groups;
  const column = (group, n) => {
    const [{ judgement, answers, differs }] = group;
    const base = n ? own.answers : (groups[1]?.[0] ?? own).answers;
    return h(ruling ? "label" : "section", {},
      ruling && h("input", { type: "radio", name: "adopt", value: judgement, class: "unseen", checked: !n, autofocus: !n }),
      h("h3", {}, ruling && n < 9 && [kbd(`${n + 1}`), " "], authors(group)),
      answerList(protocol, item, answers, base, (name) => differs.includes(name)),
      group.map(({ remark, yours }) => !(yours && ruling) && quote(remark)));
  };
  const field = h("textarea", { id: "explanation", name: "explanation", rows: 2, maxlength: 2000 }, own.remark);
  const picking = picker(protocol, item, ruling ? groups : [], authors);
  const save = h("button", { class: "primary", value: "save", autofocus: !ruling }, ruling ? "Save " : "Go on ", kbd("Enter"));
  const outcome = h("small", { role: "status" });
  const adopted = () => Number(new FormData(form).get("adopt"));
  const tell = () => {
    const mixed = picking.answers() && "What is ticked becomes the reference, with the framed answer to any other question.";
    save.disabled = Boolean(picking.problem());
    outcome.textContent = picking.problem() ?? mixed ?? "The framed answer becomes the reference. Press another’s number to choose it.";
  };
  const frame = () => (picking.startFrom(groups.find(([first]) => first.judgement === adopted())?.[0].answers), tell());
  const form = h("form", { method: "dialog", onchange: ({ target }) => (target.name === "adopt" ? frame() : tell()) },
    referral && h("p", { class: "notice" }, `${referral}.`),
    h("p", { class: "words large", dir: item.direction }, marked(protocol, item)),
    h("div", { class: "sides" }, groups.map(column)),
    ruling && picking.node,
    ruling && h("div", { class: "field" },
      h("label", { for: "explanation" }, kbd("e"), " Why? Those who answered otherwise will read this"), field),
    h("div", { class: "row" }, save, ruling && outcome));
  if (ruling) frame();
  const dialog = openDialog(ruling ? "Which answer is right?" : "The answers side by side", null, form);
  dialog.classList.add("comparison");
  dialog.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const choice = form.querySelectorAll("[name=adopt]")[Number(event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1]) - 1];
    if (key === "Enter" && event.repeat) event.stopPropagation(); // Still held down from saving the answer.
    else if (key === "Enter" && !event.shiftKey && !(target instanceof HTMLButtonElement)) save.click();
    else if (target === field || !ruling) return;
    else if (key === "e") field.focus();
    else if (choice) (choice.checked = true), choice.focus(), frame();
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      const saved = ruling && dialog.returnValue === "save";
      const answers = saved && picking.answers();
      resolve(saved && { ...(answers ? { answers } : { adopt: adopted() }), explanation: field.value.trim() });
    }));
}
