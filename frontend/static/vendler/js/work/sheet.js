// The questions on screen: draws a Draft, and turns keys and clicks into its steps.
import { byId, classes, h, kbd } from "../dom.js";
import { Draft } from "./draft.js";
import { RevisionEditor } from "./revision.js";
import { filled, showPassage } from "./text.js";

const CONFIDENCES = ["Not at all sure", "Not very sure", "Somewhat sure", "Very sure", "Completely sure"].map(
  (help, n) => ({ value: n + 1, key: `${n + 1}`, label: `${n + 1}`, help }),
);
const optionsOf = ({ question, part }) => (part === "confidence" ? CONFIDENCES : question.options);

export class Sheet {
  constructor(protocol, item, earlier, { onChange = () => {}, onSubmit }) {
    Object.assign(this, { protocol, item, onChange, onSubmit, draft: new Draft(protocol, item, earlier) });
    // With a single thing to choose, the choice itself is the answer.
    const chosen = protocol.questions.filter(({ kind }) => kind !== "revision");
    this.oneKey = chosen.length === 1 && chosen[0].kind !== "range" && !protocol.questions.some((q) => q.confidence);
    // Its keys work at every step, so a reopened cut can have the editor's at once.
    if (this.oneKey && this.draft.complete) this.draft.step = this.draft.steps.at(-1);
    showPassage(protocol, item);
    this.draw();
  }

  get body() {
    return structuredClone({ answers: this.draft.answers, confidence: this.draft.confidence });
  }

  choose(step, value) {
    this.draft.set(step, value);
    this.draw();
    this.onChange(this.body);
    if (this.oneKey && !this.draft.step) this.submit();
  }

  submit() {
    if (this.draft.complete) return this.onSubmit(this.body);
    this.draft.step = this.draft.missing;
    this.draw();
  }

  /** Return whether the key was used. */
  press(key, shift) {
    const { draft } = this;
    if (draft.step?.part === "revision" && this.editor.press(key, shift)) return true;
    const by = { ArrowUp: -1, Backspace: -1, Escape: -1, ArrowDown: 1 }[key];
    if (key === "Enter" && draft.step?.part === "revision" && !draft.complete) this.choose(draft.step, this.editor.kept);
    else if (key === "Enter") this.submit();
    else if (by) {
      draft.move(by);
      this.draw();
    } else {
      const optionAt = (step) => optionsOf(step).find((option) => option.key === key);
      const step = this.listening.find(optionAt);
      if (!step) return false;
      this.choose(step, optionAt(step).value);
    }
    return true;
  }

  /** The steps that an option's key may be meant for. Until the next question has the keys, they mend the last. */
  get listening() {
    const { step, steps } = this.draft;
    if (this.oneKey) return [steps[0]];
    const { question, part } = step ?? steps.at(-1);
    const answer = steps.find((other) => other.question === question);
    return part === "confidence" ? [{ question, part }, answer] : [step ?? answer];
  }

  draw() {
    const root = byId("questions");
    const blocks = this.draft.questions.map((question) => this.question(question));
    root.replaceChildren(...blocks.filter(Boolean), this.finish());
    const active = root.querySelector(".step.active") ?? root.querySelector(".finish button");
    if (!document.querySelector("dialog[open]")) active?.focus({ preventScroll: true });
    if (this.drawn) active?.scrollIntoView({ block: "nearest" });
    this.drawn = true;
  }

  question(question) {
    const { draft, protocol, item } = this;
    const active = draft.isAt(question);
    if (question.kind === "revision" && this.oneKey && !draft.step) return null;
    const id = `prompt-${question.name}`;
    return h("section", { class: classes("question", active && "active"), "data-question": question.name },
      h("div", { class: "prompt" },
        h("h2", { id }, filled(protocol, item, question.prompt)),
        question.help && h("small", {}, filled(protocol, item, question.help))),
      question.kind === "revision" ? this.revision(question, id) : this.options(question, id),
      question.confidence && this.confidence(question));
  }

  group(kind, active, label, ...children) {
    return h("div", { class: classes("step", kind, active && "active"), role: "group", tabindex: -1, ...label }, children);
  }

  options(question, id) {
    const { draft } = this;
    const range = question.kind === "range";
    const part = !range ? "value" : draft.isAt(question, "upper") ? "upper" : "lower";
    const chosen = [draft.answers[question.name]].flat();
    const ranks = chosen.map((value) => question.options.findIndex((option) => option.value === value));
    const explained = !range && question.options.some((option) => option.help);
    const buttons = question.options.map((option, n) =>
      h("button",
        {
          type: "button",
          class: n > ranks[0] && n < ranks[1] && "between",
          "aria-pressed": chosen.includes(option.value),
          "aria-keyshortcuts": option.key,
          "data-twice": part === "upper" && n === ranks[0], // The most may be the same as the least.
          title: !explained && (option.help || null),
          onclick: () => this.choose({ question, part }, option.value),
        },
        h("span", {}, kbd(option.key), " ", option.label),
        explained && h("small", {}, filled(this.protocol, this.item, option.help))));
    const active = draft.isAt(question, part);
    const caption = range && active && h("span", {}, part === "lower" ? "First the least…" : "…then the most (it may be the same)");
    const kind = range ? "scale" : explained && "explained";
    return this.group(kind, active, { "aria-labelledby": id }, caption, buttons);
  }

  confidence(question) {
    const step = { question, part: "confidence" };
    const buttons = CONFIDENCES.map(({ value, label, help }) =>
      h("button",
        {
          type: "button",
          title: help,
          "aria-label": `${label}: ${help}`,
          "aria-pressed": this.draft.valueOf(step) === value,
          onclick: () => this.choose(step, value),
        },
        label));
    const active = this.draft.isAt(question, "confidence");
    const label = { "aria-label": "How sure are you, from 1 (not at all) to 5 (completely)?" };
    return this.group("confidence", active, label, h("span", {}, "Unsure"), buttons, h("span", {}, "Sure"));
  }

  revision(question, id) {
    const editor = new RevisionEditor(this.draft, question, () => this.onChange(this.body));
    const active = this.draft.isAt(question, "revision");
    if (active) this.editor = editor;
    return this.group("revision", active, { "aria-labelledby": id }, editor.nodes);
  }

  finish() {
    const { draft, protocol, item } = this;
    const holds = ({ when }) => Object.entries(when).every(([name, value]) => draft.answers[name] === value);
    const readings = protocol.readings.filter(holds).map(({ text }) => filled(protocol, item, text));
    const hint = !this.oneKey && h("p", { class: "muted hints" }, kbd("↑"), " ", kbd("↓"), " go to another answer");
    const save = h("button", { class: "primary", disabled: !draft.complete, onclick: () => this.submit() }, "Save ", kbd("Enter"));
    return h("div", { class: "finish" },
      readings.length ? readings.map((words) => h("p", { class: "notice", role: "status" }, words)) : hint || h("p"),
      (!this.oneKey || (draft.step && draft.complete)) && save);
  }
}
