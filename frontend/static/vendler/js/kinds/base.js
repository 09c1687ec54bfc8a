// The contract of a kind of question on the page. The default export of js/kinds/KIND.js, in any static folder,
// extends Widget and overrides what differs. The defaults ask for one of the options, by its key or its button.
import { h, kbd } from "../dom.js";
import { filled } from "../work/text.js";

/** Whether the options are too many for each to have a key. @param {Question} question */
export const isLong = ({ options }) => options.some(({ key }) => !key);

/** One question about one item, with one person's answer. Only loading, drawing, `press` and `compared` may use the DOM. */
export class Widget {
  /** The steps in which the answer is given, in order. The arrow keys stop only at the first. */
  parts = ["value"];
  /** Whether the widget changes its answer in place until Enter confirms it. Otherwise one choice ends a step. */
  editable = false;
  /** If set, it draws the item's text, in place of the plain one. @type {(() => Node) | undefined} */
  passage;

  /** Fetch what these questions need beyond the kind's module. */
  static async load(_questions) {}

  /** @param {Protocol} protocol @param {Item} item @param {Question} question @param {Answers} answers */
  constructor(protocol, item, question, answers) {
    this.protocol = protocol;
    this.item = item;
    this.question = question;
    this.answers = answers;
    /** What can be chosen at each step. The sheet listens for their keys. */
    this.options = question.options;
    /** The CSS class of the box around what `draw` gives. */
    this.style = question.options.some(({ help }) => help) ? "explained" : "";
  }

  /** As the server stores it, or undefined while there is none. */
  get answer() {
    return this.answers[this.question.name];
  }

  set answer(answer) {
    if (answer === undefined) delete this.answers[this.question.name];
    else this.answers[this.question.name] = answer;
  }

  /** What has been given at a step, or undefined. */
  valueAt(_part) {
    return this.answer;
  }

  /** Put what was chosen at a step into the answer. */
  record(_part, value) {
    this.answer = value;
  }

  /** An `answer` to start from. If it is `automatic`, nobody need confirm it. @returns {Suggestion | void} */
  suggestion() {}

  /** The content of the box, drawn anew after each choice or move. `part` is the current step, if it is this widget's.
   * `choose(value)` ends that step, or else the first. An editable widget sets `answer` itself, then calls `edited()`.
   * `enter()` makes its step the current one. A field with `data-typing` gets the focus, and may hand a key to `press(key)`.
   * @param {Controls} controls @returns {Content} */
  draw({ choose }) {
    return this.options.map((option) => this.button(option, choose, { "aria-pressed": option.value === this.answer }));
  }

  /** @param {Option} option */
  button({ value, key, label, help }, choose, attributes) {
    const explained = this.style.includes("explained");
    const title = !explained && (help || null);
    return h("button", { type: "button", "aria-keyshortcuts": key, title, onclick: () => choose(value), ...attributes },
      h("span", {}, key && [kbd(key), " "], label),
      explained && h("small", {}, filled(this.protocol, this.item, help ?? "")));
  }

  /** Gets each key before the sheet, while one of its steps is current. @returns {boolean | void} whether it was used */
  press(_key, _shift) {}

  /** The answer as plain text, for messages and the history. */
  inWords(answer = this.answer) {
    return this.options.find(({ value }) => value === answer)?.label ?? String(answer);
  }

  /** The answer as a list item, beside someone's `other` answer. `named` asks for the question's name too. */
  compared(_other, { named, differs }) {
    return h("li", {}, named && this.caption(), h("span", { class: differs && "differs" }, this.inWords()));
  }

  caption() {
    return h("span", { class: "muted" }, `${this.question.name.replaceAll("_", " ")}: `);
  }
}
