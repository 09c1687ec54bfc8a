// The questions on screen: draws a Draft, and turns keys and clicks into its steps.
import { byId, classes, h, kbd } from "../dom.js";
import { Draft } from "./draft.js";
import { filled, showPassage } from "./text.js";

const MOVES = { ArrowUp: -1, Backspace: -1, Escape: -1, ArrowDown: 1 };

export class Sheet {
  /** @param {Protocol} protocol @param {Item} item @param {Given | undefined} earlier @param {SheetListeners} listeners */
  constructor(protocol, item, earlier, listeners) {
    this.protocol = protocol;
    this.item = item;
    this.listeners = listeners;
    this.draft = new Draft(protocol, item, earlier);
    this.boxes = new Map();
    showPassage(protocol, item);
    this.draw({ scroll: false });
  }

  get body() {
    return structuredClone({ answers: this.draft.answers, confidence: this.draft.confidence });
  }

  choose(step, value) {
    this.draft.set(step, value);
    this.draw();
    this.listeners.onChange?.(this.body);
    if (this.draft.oneKey && !this.draft.step) this.submit();
  }

  submit() {
    // Keys that are pressed from here on must wait for the next item, and not land in this one's field.
    byId("questions").querySelector("[data-typing]:focus")?.blur();
    if (!this.draft.missing) return this.listeners.onSubmit(this.body);
    this.draft.step = this.draft.missing;
    this.draw();
  }

  /** Return whether the key was used. */
  press(key, shift) {
    const { step, goesOn, listening } = this.draft;
    if (step?.widget.press(key, shift)) return true;
    if (key === "Enter" && step && goesOn) this.choose(step, step.widget.valueAt(step.part));
    else if (key === "Enter") this.submit();
    else if (MOVES[key]) {
      this.draft.move(MOVES[key]);
      this.draw();
    } else {
      const optionAt = ({ widget }) => widget.options.find((option) => option.key === key);
      const meant = listening.find(optionAt);
      if (!meant) return false;
      this.choose(meant, optionAt(meant).value);
    }
    return true;
  }

  draw({ scroll = true } = {}) {
    const root = byId("questions");
    const asked = this.protocol.questions.filter((question) => this.draft.isAsked(question));
    this.boxes.clear();
    root.replaceChildren(...asked.flatMap((question) => this.question(question)), this.finish());
    this.lendPassage();
    const active = root.querySelector(".step.active") ?? root.querySelector(".finish button");
    // On a touch screen, a field with the focus would bring up a keyboard over the text.
    const field = !matchMedia("(pointer: coarse)").matches && active?.querySelector("[data-typing]");
    if (!document.querySelector("dialog[open]")) (field || active)?.focus({ preventScroll: true });
    if (scroll) active?.scrollIntoView({ block: "nearest" });
  }

  /** Draw all but one widget anew. That one is in use, and must keep its caret or its drag. */
  drawAround(kept) {
    const current = this.draft.step?.widget;
    for (const [widget, box] of this.boxes) {
      box.parentElement.classList.toggle("active", widget.question === current?.question);
      if (widget === kept) box.classList.toggle("active", widget === current);
      else box.replaceWith(this.box(widget));
    }
    byId("questions").lastElementChild?.replaceWith(this.finish());
    this.lendPassage();
  }

  /** Of the widgets that draw the text, the one that was last current has it. */
  lendPassage() {
    const holder = [this.draft.step?.widget, this.holder, ...this.boxes.keys()].find((one) => one?.passage && this.boxes.has(one));
    if (holder === this.holder) return;
    this.holder = holder;
    if (holder) byId("sentence").replaceChildren(holder.passage());
    else showPassage(this.protocol, this.item);
  }

  /** @param {Question} question */
  question(question) {
    const { draft, protocol, item } = this;
    const widgets = draft.widgets.filter((widget) => widget.question === question);
    // The choice has just saved the item, so an editor would only flash by.
    if (widgets[0].editable && draft.oneKey && !draft.step) return [];
    const id = `prompt-${question.name}`;
    const active = draft.step?.widget.question === question;
    return h("section", { class: classes("question", active && "active"), "data-question": question.name },
      h("div", { class: "prompt" },
        h("h2", { id }, filled(protocol, item, question.prompt)),
        question.help && h("small", {}, filled(protocol, item, question.help))),
      widgets.map((widget) => this.box(widget)));
  }

  /** @param {Step["widget"]} widget */
  box(widget) {
    const { step, steps } = this.draft;
    const part = step?.widget === widget ? step.part : undefined;
    const first = steps.find((one) => one.widget === widget);
    const choose = (value) => this.choose(part ? step : first, value);
    const enter = () => {
      if (this.draft.step?.widget === widget) return;
      this.draft.step = first;
      this.drawAround(widget);
    };
    let before = JSON.stringify(widget.answer);
    const edited = () => {
      if (before === (before = JSON.stringify(widget.answer))) return;
      delete this.draft.confidence[widget.question.name];
      this.drawAround(widget);
      this.listeners.onChange?.(this.body);
    };
    const name = "label" in widget ? { "aria-label": widget.label } : { "aria-labelledby": `prompt-${widget.question.name}` };
    const box = h("div", { class: classes("step", widget.style, part && "active"), role: "group", tabindex: -1, ...name },
      widget.draw({ part, choose, enter, edited, press: (key) => this.press(key) }));
    this.boxes.set(widget, box);
    return box;
  }

  finish() {
    const { draft, protocol, item } = this;
    const holds = ({ when }) => Object.entries(when).every(([name, value]) => draft.answers[name] === value);
    const readings = protocol.readings.filter(holds).map(({ text }) => filled(protocol, item, text));
    const hint = !draft.oneKey && h("p", { class: "muted hints" }, kbd("↑"), " ", kbd("↓"), " go to another answer");
    const save = h("button", { class: "primary", disabled: Boolean(draft.missing), onclick: () => this.submit() }, "Save ", kbd("Enter"));
    return h("div", { class: "finish" },
      readings.length ? readings.map((words) => h("p", { class: "notice", role: "status" }, words)) : hint || h("p"),
      (!draft.oneKey || (draft.step && !draft.missing)) && save);
  }
}
