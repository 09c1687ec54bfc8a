// What the kinds share whose answer is a set of pieces: options, or spans. [] is an answer, which must be given on purpose.
import { h, keyButton, loadStyles } from "../dom.js";
import { isLong, Widget } from "./base.js";

let finding;

export class SetWidget extends Widget {
  editable = true;
  /** A key changes the answer and does not end the step, so the sheet must not listen for any. @type {Option[]} */
  options = [];
  /** What a piece is called, and the empty answer. */
  noun = "";
  nothing = "";
  /** The answers before each change, for undoing. @type {any[]} */
  past = [];

  static async load(questions) {
    if (questions.some(isLong)) finding = await import("../work/finder.js");
    await Promise.all([loadStyles("editors"), finding?.load()]);
  }

  /** The answer that has these pieces: each once, in the server's order. */
  whole(pieces) {
    const unique = new Map(pieces.map((piece) => [this.idOf(piece), piece]));
    return [...unique.values()].sort((a, b) => this.order(a, b));
  }

  idOf(piece) {
    return JSON.stringify(piece);
  }

  order(one, other) {
    return this.rank(one) - this.rank(other);
  }

  rank(value) {
    return this.question.options.findIndex((option) => option.value === value);
  }

  labelOf(value) {
    return this.question.options[this.rank(value)]?.label ?? `${value}`;
  }

  /** @returns {string} */
  pieceInWords(piece) {
    return this.labelOf(piece);
  }

  /** @returns {Content} */
  drawPiece(piece) {
    return h("bdi", {}, this.pieceInWords(piece));
  }

  get pieces() {
    return this.answer ?? [];
  }

  has(piece, pieces = this.pieces) {
    return pieces.some((one) => this.idOf(one) === this.idOf(piece));
  }

  without(piece) {
    return this.pieces.filter((one) => this.idOf(one) !== this.idOf(piece));
  }

  counted(n) {
    return `${n} ${this.noun}${n === 1 ? "" : "s"}`;
  }

  /** Why so many pieces are no answer, or "". */
  problemWith(count) {
    const { least = 0, most = Infinity } = this.question;
    if (count < least) return `Give at least ${this.counted(least)}.`;
    return count > most ? `Give at most ${this.counted(most)}.` : "";
  }

  get problem() {
    return this.problemWith(this.pieces.length) || (this.answer ? "" : `Give at least 1 ${this.noun}, or choose “${this.nothing}”.`);
  }

  valueAt() {
    return this.problem ? undefined : this.answer;
  }

  /** Make these the pieces, unless they are too many. Taking the last away leaves no answer. Returns whether it was done. */
  change(pieces) {
    const tooMany = pieces.length > Math.max(this.question.most ?? Infinity, this.pieces.length);
    if (tooMany) this.tell(`${this.problemWith(pieces.length)} Take one away first.`, true);
    else this.become(pieces.length ? this.whole(pieces) : undefined);
    return !tooMany;
  }

  become(answer, undoing = false) {
    if (!undoing) this.past.push(this.answer);
    this.answer = answer;
    this.tell("");
    this.paint();
    this.controls?.edited();
  }

  /** The first of these keys that no option has. */
  freeKey(...keys) {
    return keys.find((key) => !this.question.options.some((option) => option.key === key));
  }

  /** A click's handler. Unlike a key, a click may come while another step is current. */
  clicked(action) {
    return (...values) => {
      this.controls?.enter();
      action(...values);
      // The focus may have been on a button that is gone, or in another step's field.
      const box = this.tally?.closest(".step");
      if (!box?.contains(document.activeElement)) box?.focus({ preventScroll: true });
    };
  }

  /** Make what every such widget has, for `draw` to place. @param {Controls} controls */
  prepare(controls, find) {
    const key = this.freeKey("n", ",");
    this.controls = controls;
    this.finder = isLong(this.question) ? finding.finder(this, controls, { ...find, pick: this.clicked(find.pick) }) : undefined;
    this.none = this.question.least ? undefined : keyButton(key, this.nothing, this.clicked(() => this.press(key)), "none");
    this.tally = h("small", { class: "tally", role: "status" });
    this.tell("");
  }

  /** Say something under the buttons, or else how many pieces are wanted. */
  tell(message, wrong = false) {
    const { least, most } = this.question;
    const wanted = least && most ? (least === most ? "exactly " : `${least} to `) : least ? "at least " : "up to ";
    const bounds = least || most ? `Give ${wanted}${this.counted(most ?? least)}. You have ${this.pieces.length}.` : "";
    this.tally?.replaceChildren(message || bounds);
    this.tally?.classList.toggle("wrong", wrong);
  }

  paint() {
    this.none?.setAttribute("aria-pressed", `${this.answer?.length === 0}`);
    this.finder?.tick();
  }

  press(key, _shift) {
    if (key === "Enter" && this.problem) this.tell(this.problem, true);
    else if (key === "Undo" && this.past.length) this.become(this.past.pop(), true);
    else if (key === this.freeKey("n", ",") && !this.question.least) this.become(this.answer?.length === 0 ? undefined : []);
    else return key.length === 1; // A slip of the finger must not answer another question.
    return true;
  }

  inWords() {
    const words = this.pieces.map((piece) => this.pieceInWords(piece));
    return (words.length > 6 ? [...words.slice(0, 5), `and ${words.length - 5} more`] : words).join(", ") || this.nothing;
  }

  /** Pieces that `other` lacks are highlighted, and have a plus. */
  compared(other = this.answer, { named }) {
    const shown = this.pieces.map((piece) =>
      this.has(piece, other) ? h("span", { class: "piece" }, this.drawPiece(piece))
        : h("ins", { class: "piece differs", title: "Not in the other answer" }, this.drawPiece(piece)));
    const lacking = other.filter((piece) => !this.has(piece));
    return h("li", { class: "pieces" }, named && this.caption(),
      shown.length ? shown : h("span", { class: other.length > 0 && "differs" }, this.nothing),
      lacking.length > 0 && h("small", {}, "Lacks: ", lacking.map((piece) => this.pieceInWords(piece)).join(", ")));
  }
}
