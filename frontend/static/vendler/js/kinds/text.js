// A typed answer. Its length counts code points, as the server's does.
import { h, kbd, loadStyles } from "../dom.js";
import { Widget } from "./base.js";

const lengthOf = (text) => [...text].length;
const count = (n) => n.toLocaleString("en");

export default class Typed extends Widget {
  editable = true;
  style = "typed";

  static async load() {
    await loadStyles("editors");
  }

  suggestion() {
    if (!this.question.least && this.answer === undefined) return { answer: "" };
  }

  /** Why the text cannot be saved, or "". One that is too long is never cut, so that nothing pasted is lost unseen. */
  get problem() {
    const { least = 0, most = Infinity } = this.question;
    const text = this.answer ?? "";
    if (lengthOf(text) > most) return `${count(lengthOf(text) - most)} too many`;
    if (lengthOf(text.trim()) >= least) return "";
    return least > 1 ? `Type at least ${count(least)}` : "Type an answer";
  }

  valueAt() {
    return this.problem ? undefined : this.answer;
  }

  /** @param {Controls} controls */
  draw({ enter, edited, press }) {
    const id = `length-${this.question.name}`;
    const oninput = () => {
      this.answer = field.value.toWellFormed().replaceAll("\0", "");
      this.paint(false);
      edited();
    };
    const onkeydown = (event) => {
      const { key } = event;
      // Safari sends the Enter that ends a composition after it, with only this code to tell.
      if (event.isComposing || event.keyCode === 229 || event.shiftKey) return;
      const atEdge = { ArrowUp: field.selectionEnd === 0, ArrowDown: field.selectionStart === field.value.length }[key];
      if (key !== "Enter" && key !== "Escape" && !atEdge) return;
      event.preventDefault();
      if (key === "Escape") field.closest(".step").focus();
      else if (!event.repeat) press(key);
    };
    const names = { "aria-labelledby": `prompt-${this.question.name}`, "aria-describedby": id };
    const field = h("textarea", { rows: 2, dir: "auto", "data-typing": true, ...names, oninput, onkeydown, onfocus: enter });
    field.value = this.answer ?? "";
    this.field = field;
    this.counter = h("small", { id, class: "tally" });
    this.paint(false);
    return [field, h("div", { class: "row" }, this.counter,
      h("small", { class: "hints" }, kbd("Shift"), " ", kbd("Enter"), " new line · ", kbd("Esc"), " leave the field, to use shortcuts"))];
  }

  /** `refused` says that the person has tried to go on. */
  paint(refused) {
    const { field, counter, problem, question } = this;
    const [length, most] = [lengthOf(this.answer ?? ""), question.most ?? Infinity];
    const wrong = refused || length > most;
    const note = problem || (question.least ? "" : "May stay empty");
    counter?.replaceChildren(`${count(length)} of ${count(most)} characters${note && ` · ${note}`}`);
    counter?.classList.toggle("wrong", wrong);
    field?.setAttribute("aria-invalid", `${wrong}`);
  }

  press(key) {
    if (key !== "Enter" || !this.problem) return false;
    this.paint(true);
    this.field?.focus();
    return true;
  }

  inWords() {
    const letters = [...this.answer];
    // The isolate keeps right-to-left text from reordering what stands around it.
    return letters.length ? `“\u2068${letters.slice(0, 80).join("")}${letters.length > 80 ? "…" : ""}\u2069”` : "Left empty";
  }

  compared(_other, { named }) {
    const text = h("bdi", { class: "typed-text" }, this.answer || "Left empty");
    return h("li", {}, named && this.caption(), text, h("small", {}, "Typed answers are not compared."));
  }
}
