// Marking labelled spans in the item's text. The answer is [{label, tokens}] in the order of the text.
//
// The pointer marks with the label in hand. A label's key marks the words that the keyboard has chosen, if any.
import { h, kbd, keyButton, loadStyles } from "../dom.js";
import { Passage } from "../spans/passage.js";
import { Selection, sorted, wordsOf } from "../spans/selection.js";
import { plain, runs } from "../work/text.js";
import { SetWidget } from "./sets.js";

const HUES = 8; // As in vendler.css.
/** By question, for as long as the page is open: the label in hand, and the keys lent to labels that were found by typing. */
const habits = {};

export default class Spans extends SetWidget {
  noun = "span";
  nothing = "Nothing to mark";
  style = "spans";
  habit = (habits[this.question.name] ??= { label: this.question.options.find(({ key }) => key)?.value, lent: new Map() });
  selection = new Selection([]);
  /** The span that a label or Delete is meant for, and the one that was marked last. @type {any} */
  chosen;
  /** @type {any} */
  latest;
  /** Whether the pointer adds words to a span, as it does with Ctrl, and whether written words are shown as their tokens. */
  adding = false;
  apart = false;

  static async load(questions) {
    await Promise.all([super.load(questions), loadStyles("spans")]);
  }

  idOf({ label, tokens }) {
    return JSON.stringify([label, tokens]);
  }

  order(one, other) {
    const at = one.tokens.findIndex((index, n) => index !== other.tokens[n]);
    const byTokens = at < 0 ? one.tokens.length - other.tokens.length : one.tokens[at] - (other.tokens[at] ?? -1);
    return byTokens || super.order(one.label, other.label);
  }

  /** With an ellipsis for each gap. */
  wordsIn(tokens) {
    const parts = runs(this.item, tokens, (index) => index - tokens.indexOf(index), (_, run) => plain(this.item, run));
    return parts.filter((_, n) => n % 2 === 0).join(" … ");
  }

  pieceInWords({ label, tokens }) {
    return `${this.labelOf(label)} “\u2068${this.wordsIn(tokens)}\u2069”`;
  }

  /** Words that the text has twice come with the word before them. */
  drawPiece({ label, tokens }) {
    const all = this.item.tokens;
    const twice = all.some((_, start) => start !== tokens[0] && tokens.every((index) => all[index - tokens[0] + start] === all[index]));
    return [
      h("bdi", { class: "words", dir: this.item.direction },
        twice && tokens[0] > 0 && h("span", { class: "muted" }, `(${all[tokens[0] - 1]}) `), this.wordsIn(tokens)),
      h("bdi", { class: `tag ${this.styleOf(label)}` }, this.labelOf(label)),
    ];
  }

  styleOf(label) {
    return `hue-${this.rank(label) % HUES}`;
  }

  // Changing the answer

  /** Mark these tokens, or unmark them if they have this label already. */
  mark(tokens, label) {
    const span = { label, tokens };
    const marks = !this.has(span);
    if (!this.change(marks ? [...this.pieces, span] : this.without(span))) return;
    this.latest = marks ? span : undefined;
    this.selection.collapse();
  }

  /** Put another span in the place of one, or none if it has no words left. */
  replace(old, span) {
    const stays = span?.tokens.length > 0;
    this.latest = stays ? span : undefined;
    this.chosen &&= this.latest;
    this.change([...this.without(old), ...(stays ? [span] : [])]);
  }

  /** Take a label in hand, and give it to the span or the words that are chosen. */
  useLabel(label) {
    const { chosen, selection } = this;
    this.habit.label = label;
    this.lendKey(label);
    this.chosen = undefined;
    this.adding = false;
    if (chosen) this.replace(chosen, { label, tokens: chosen.tokens });
    else if (selection.tokens.length) this.mark(selection.tokens, label);
    this.paint();
  }

  /** The labels that were found last get the free digits. A label keeps its digit until all are needed. */
  lendKey(label) {
    const { lent } = this.habit;
    if (this.question.options[this.rank(label)].key) return;
    const free = [..."123456789"].find((key) => this.freeKey(key) && ![...lent.values()].includes(key));
    const [oldest] = lent.keys();
    const key = lent.get(label) ?? free ?? lent.get(oldest);
    lent.delete(lent.has(label) || free ? label : oldest);
    if (key) lent.set(label, key);
  }

  /** @returns {Option[]} */
  get keyed() {
    const lent = [...this.habit.lent].map(([value, key]) => ({ ...this.question.options[this.rank(value)], key }));
    return [...this.question.options.filter(({ key }) => key), ...lent.sort((a, b) => a.key - b.key)];
  }

  /** The pointer has let go of the words that it chose. */
  release(event) {
    const { selection, habit } = this;
    const [tokens, span] = [selection.stretch, this.chosen ?? this.latest];
    selection.cursor = selection.anchor = undefined;
    if (!event) return this.paintSelection();
    if (span && event.shiftKey) this.replace(span, { ...span, tokens: this.stretched(span.tokens, tokens) });
    else if (span && (this.adding || event.ctrlKey || event.metaKey)) {
      const within = tokens.every((index) => span.tokens.includes(index));
      const changed = within ? span.tokens.filter((index) => !tokens.includes(index)) : sorted([...span.tokens, ...tokens]);
      this.replace(span, { ...span, tokens: changed });
    } else if (habit.label === undefined) {
      selection.held = tokens;
      this.finder.field.focus();
    } else {
      this.chosen = undefined;
      selection.collapse();
      this.mark(tokens, habit.label);
    }
    this.paintSelection();
  }

  /** A span's tokens, with all between them and these. */
  stretched(own, tokens) {
    const edge = tokens[0] < own[0] ? own[0] : own.at(-1);
    return sorted([...own, ...tokens, ...this.selection.between(edge, tokens[0])]);
  }

  choose(span) {
    this.selection.collapse();
    this.selection.cursor = undefined;
    this.chosen = span;
    this.tell(span ? `${this.pieceInWords(span)}: choose another label for it, or delete it.` : "");
    this.paint();
  }

  /** The chosen span, or the shortest one at the cursor, or without a cursor the last one marked. */
  get target() {
    const { cursor } = this.selection;
    const here = this.pieces.filter(({ tokens }) => tokens.includes(cursor)).sort((a, b) => a.tokens.length - b.tokens.length);
    return this.chosen ?? (cursor === undefined ? this.latest : here[0]);
  }

  // The keyboard

  press(key, shift) {
    const { selection, pieces, chosen, target } = this;
    const option = this.keyed.find((one) => one.key === key);
    const turn = { "[": -1, PageUp: -1, "]": 1, PageDown: 1 }[key];
    if (this.move(key, shift)) return true;
    if (option) this.useLabel(option.value);
    else if (turn) {
      const at = chosen ? pieces.findIndex((span) => this.has(span, [chosen])) + turn : Math.min(turn, 0);
      this.choose(pieces.at(at % pieces.length));
    } else if (key === " ") selection.hold();
    else if (key === "Delete" || key === "Backspace") target && this.replace(target, undefined);
    else if (key === "Escape" && (chosen || this.adding || selection.tokens.length)) {
      this.adding = false;
      if (selection.isBegun) selection.collapse();
      else this.choose(undefined);
    } else if (key === "Enter" && selection.isBegun) this.tell("Give the chosen words a label, or press Esc to let go of them.", true);
    else if (key === this.freeKey("l", ";") && this.finder) this.finder.field.focus();
    else if (key === "-" && this.item.joined) (this.apart = !this.apart), this.paint();
    else return super.press(key, shift);
    this.paintSelection();
    return true;
  }

  /** Return whether the key moved the cursor. Up and down lead out of the text at its first and last line. */
  move(key, shift) {
    const { selection, view } = this;
    const right = this.item.direction === "rtl" ? -1 : 1;
    const [along, down] = [{ ArrowLeft: -right, ArrowRight: right }[key], { ArrowUp: -1, ArrowDown: 1 }[key]];
    const across = down && selection.cursor !== undefined ? view?.across(selection.placeOf(selection.cursor), down) : undefined;
    const place = { Home: 0, End: Infinity }[key] ?? across;
    if (!along && place === undefined) return false;
    if (this.chosen) {
      const [start] = this.chosen.tokens;
      this.choose(undefined);
      selection.cursor = start;
    }
    if (along) selection.step(along, shift);
    else selection.moveTo(place, shift);
    this.tell(`“\u2068${this.wordsIn(selection.tokens)}\u2069”`);
    this.paintSelection();
    view?.nodes[selection.placeOf(selection.cursor)].scrollIntoView({ block: "nearest" });
    return true;
  }

  // Drawing

  passage = () => {
    const reach = this.clicked((first, last) => {
      Object.assign(this.selection, { anchor: first, cursor: last });
      this.paintSelection();
    });
    this.view = new Passage(this.protocol, this.item, { reach, release: (event) => this.release(event) });
    this.paint();
    return this.view.node;
  };

  /** @param {Controls} controls */
  draw(controls) {
    const pick = (label) => (this.tally?.closest(".step").focus({ preventScroll: true }), this.useLabel(label));
    this.prepare(controls, { pick, isChosen: (label) => label === this.habit.label, aside: true });
    const tool = (label, action) => h("button", { type: "button", class: "small", onclick: this.clicked(action) }, label);
    const findKey = this.freeKey("l", ";");
    this.finder?.field.before(kbd(findKey));
    this.labels = h("div", { class: "labels" });
    this.list = h("div", { class: "marked" });
    this.tools = {
      add: tool("Add words", () => ((this.adding = !this.adding), this.paintSelection())),
      remove: tool("Delete", () => this.press("Delete")),
      undo: tool("Undo change", () => this.press("Undo")),
      apart: this.item.joined && keyButton("-", "Parts of words", this.clicked(() => this.press("-")), "small"),
    };
    this.paintControls();
    return [
      h("div", { class: "row" }, this.labels, this.none), this.finder?.node, this.list,
      h("div", { class: "row editing" }, Object.values(this.tools), this.tally),
      h("small", { class: "hints" }, "Click or drag over words. Or ", kbd("←"), " ", kbd("→"), " move · ", kbd("Shift"), " extend · ",
        kbd("Space"), " hold, for a gap · a label’s key marks · ", kbd("["), " ", kbd("]"), " choose a span · ", kbd("Del"), " delete · ",
        kbd("Ctrl"), " ", kbd("z"), " undo"),
    ];
  }

  isChosen(span) {
    return Boolean(this.chosen) && this.has(span, [this.chosen]);
  }

  chooser(span) {
    return this.clicked(() => this.choose(this.isChosen(span) ? undefined : span));
  }

  paint() {
    // An undo may have taken them away.
    if (this.chosen && !this.has(this.chosen)) this.chosen = undefined;
    if (this.latest && !this.has(this.latest)) this.latest = undefined;
    this.selection.words = wordsOf(this.item, this.pieces, this.apart);
    this.view?.show(this.selection.words, this.pieces.map((span) => ({
      tokens: span.tokens, label: this.labelOf(span.label), style: this.styleOf(span.label), chosen: this.isChosen(span), choose: this.chooser(span),
    })));
    this.paintControls();
  }

  paintControls() {
    super.paint();
    const use = this.clicked((label) => this.useLabel(label));
    this.labels?.replaceChildren(...this.keyed.map((option) =>
      this.button(option, use, { class: this.styleOf(option.value), "aria-pressed": option.value === this.habit.label })));
    this.list?.replaceChildren(...this.pieces.map((span) =>
      h("button", { type: "button", class: "piece", "aria-pressed": this.isChosen(span), onclick: this.chooser(span) }, this.drawPiece(span))));
    this.paintSelection();
  }

  paintSelection() {
    const { selection, tools, chosen, latest } = this;
    this.view?.select(chosen && selection.cursor === undefined ? chosen.tokens : selection.tokens, selection.cursor);
    if (!tools) return;
    this.adding &&= Boolean(chosen ?? latest);
    tools.add.disabled = !(chosen ?? latest);
    tools.add.ariaPressed = `${this.adding}`;
    tools.remove.disabled = !this.target;
    tools.undo.disabled = !this.past.length;
    tools.apart?.setAttribute("aria-pressed", `${this.apart}`);
  }
}
