// Striking words from an event, by keys, clicks, dragging or touch. The answer is the indices of the words that stay.
import { classes, h, kbd, keyButton } from "../dom.js";
import { markClass, marked, plain, runs, writtenWord } from "../work/text.js";
import { Widget } from "./base.js";

export default class Revision extends Widget {
  editable = true;
  style = "revision";
  mark = this.protocol.marks.filter(({ name }) => name === this.question.revises)[0];
  extent = this.item.spans[this.mark.extent];
  fixed = this.item.spans[this.mark.name];
  units = [];
  free = [];

  suggestion() {
    const cuts = this.item.suggestions[this.question.name] ?? {};
    const cut = Object.keys(this.question.show_if).map((parent) => cuts[this.answers[parent]]).find(Boolean);
    return { answer: cut?.kept ?? this.extent, automatic: cut?.automatic };
  }

  draw({ edited }) {
    const dir = this.item.direction;
    this.edited = edited;
    // A written word is one button, unless the verb or a cut begins or ends inside it.
    const edges = [this.fixed, this.answer, this.suggestion().answer];
    const keyOf = (index) => `${writtenWord(this.item, index)[0]} ${edges.map((tokens) => tokens.includes(index))}`;
    this.units = runs(this.item, this.extent, keyOf, (_, unit) => unit).filter(Array.isArray);
    this.free = this.units.map(([first]) => first).filter((index) => !this.fixed.includes(index));
    this.cursor = this.free.find((index) => !this.answer.includes(index)) ?? this.free[0];
    this.striking = undefined;
    this.words = this.units.map((unit) => this.word(unit));
    this.preview = h("span", { class: "words", dir });
    this.paint();
    const shortcut = (key, label) => keyButton(key, label, () => this.press(key), "small");
    const onpointerdown = (event) => this.startDrag(event);
    return [
      h("div", { class: classes("tokens", this.extent.length > 35 && "many"), dir, onpointerdown }, this.words),
      h("p", { "aria-live": "polite" }, h("span", { class: "muted" }, `${this.mark.label} will read: `), this.preview),
      h("div", { class: "row" }, shortcut("a", "Keep all"), shortcut("r", "Back to the suggestion"),
        h("small", { class: "hints" }, kbd("←"), " ", kbd("→"), " move · ", kbd("Space"), " strike or keep · ",
          kbd("Shift"), " and an arrow: several")),
    ];
  }

  word(unit) {
    const [index] = unit;
    const disabled = this.fixed.includes(index);
    // A screen reader's click comes without pointer events, so no drag has handled it.
    const onclick = (event) => event.detail === 0 && this.strike([index], this.answer.includes(index));
    const style = disabled && markClass(this.protocol, this.mark);
    return h("button", { type: "button", tabindex: -1, "data-index": index, class: style, disabled, onclick }, plain(this.item, unit));
  }

  paint() {
    this.words?.forEach((button, n) => {
      button.setAttribute("aria-pressed", String(!this.answer.includes(this.units[n][0])));
      button.classList.toggle("cursor", this.units[n][0] === this.cursor);
    });
    this.preview?.replaceChildren(...marked(this.protocol, this.item, this.answer, [this.mark]));
  }

  keep(indices) {
    this.answer = indices;
    this.paint();
    this.edited();
  }

  strike(indices, struck, before = this.answer) {
    const touched = this.units.filter(([first]) => indices.includes(first)).flat();
    const stays = (index) => this.fixed.includes(index) || (touched.includes(index) ? !struck : before.includes(index));
    this.keep(this.extent.filter(stays));
  }

  startDrag(event) {
    const indexAt = ({ clientX, clientY }) => Number(document.elementFromPoint(clientX, clientY)?.dataset.index);
    const [first, before] = [indexAt(event), this.answer];
    if (event.button || !this.free.includes(first)) return;
    event.preventDefault();
    const reach = (move) => {
      const last = indexAt(move);
      if (Number.isNaN(last)) return;
      if (this.free.includes(last)) this.cursor = last;
      const covered = this.extent.filter((index) => (index - first) * (index - last) <= 0);
      this.strike(covered, before.includes(first), before);
    };
    const drag = new AbortController();
    addEventListener("pointermove", reach, drag);
    addEventListener("pointerup", () => drag.abort(), drag);
    // The browser took the touch for scrolling, so put back what it struck.
    addEventListener("pointercancel", () => (drag.abort(), this.keep(before)), drag);
    reach(event);
  }

  press(key, shift) {
    const at = this.free.indexOf(this.cursor);
    const right = this.item.direction === "rtl" ? -1 : 1;
    const to = { ArrowLeft: at - right, ArrowRight: at + right, Home: 0, End: this.free.length - 1 }[key];
    if (to !== undefined) {
      const passed = this.free.slice(Math.max(Math.min(at, to), 0), Math.max(at, to) + 1);
      // While Shift is held, every word passed is treated as the first was: all struck, or all put back.
      this.striking = shift ? (this.striking ?? this.answer.includes(this.cursor)) : undefined;
      this.cursor = this.free[to] ?? this.cursor;
      this.strike(shift ? passed : [], this.striking);
    } else if (key === " ") {
      this.striking = this.answer.includes(this.cursor);
      this.strike([this.cursor], this.striking);
    } else if (key === "a") this.keep(this.extent);
    else if (key === "r") this.keep(this.suggestion().answer);
    else return false;
    return true;
  }

  inWords() {
    const words = plain(this.item, this.answer);
    // Plain text has no `dir`, but Unicode's right-to-left isolate does the same.
    return this.item.direction === "rtl" ? `“\u2067${words}\u2069”` : `“${words}”`;
  }

  /** The event with its struck words crossed out. Words that `other` treats otherwise are highlighted. */
  compared(other = this.answer) {
    const fate = (index) => [this.answer, other].map((kept) => kept.includes(index));
    const words = runs(this.item, this.extent, (index) => `${writtenWord(this.item, index)[0]} ${fate(index)}`, (_, word) => {
      const [stays, staysThere] = fate(word[0]);
      const differs = stays !== staysThere;
      return h(stays ? (differs ? "ins" : "span") : "del", { class: differs && "differs" }, plain(this.item, word));
    });
    return h("li", { class: "revision-answer", dir: this.item.direction }, words);
  }
}
