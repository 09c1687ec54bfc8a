// Striking words from an event, by keys, clicks, dragging or touch.
import { classes, h, kbd } from "../dom.js";
import { marked } from "./text.js";

export class RevisionEditor {
  constructor(draft, question, onChange) {
    const mark = draft.markOf(question);
    Object.assign(this, { draft, question, onChange, mark });
    this.extent = draft.item.spans[mark.extent];
    this.fixed = draft.item.spans[mark.name];
    this.free = this.extent.filter((index) => !this.fixed.includes(index));
    this.cursor = this.free.find((index) => !this.kept.includes(index)) ?? this.free[0];
    this.buttons = this.extent.map((index) => this.button(index));
    this.preview = h("span", { class: "words", dir: draft.item.direction });
    const tokens = h("div", { class: classes("tokens", this.extent.length > 35 && "many"), dir: draft.item.direction }, this.buttons);
    tokens.addEventListener("pointerdown", (event) => this.startDrag(event));
    this.nodes = [
      tokens,
      h("p", { "aria-live": "polite" }, h("span", { class: "muted" }, `${mark.label} will read: `), this.preview),
      h("div", { class: "row" },
        this.shortcut("a", "Keep all"),
        this.shortcut("r", "Back to the suggestion"),
        h("small", { class: "hints" }, kbd("←"), " ", kbd("→"), " move · ", kbd("Space"), " strike or keep · ",
          kbd("Shift"), " and an arrow: several")),
    ];
    this.paint();
  }

  get kept() {
    return this.draft.answers[this.question.name];
  }

  shortcut(key, label) {
    const attributes = { type: "button", class: "small", "aria-keyshortcuts": key, onclick: () => this.press(key) };
    return h("button", attributes, kbd(key), " ", label);
  }

  button(index) {
    const fixed = this.fixed.includes(index);
    const attributes = {
      type: "button",
      tabindex: -1,
      "data-index": index,
      class: fixed && `mark-${this.draft.protocol.marks.indexOf(this.mark) + 1}`,
      disabled: fixed,
      // Screen readers click without a pointer.
      onclick: (event) => event.detail === 0 && this.strike([index], this.kept.includes(index)),
    };
    return h("button", attributes, this.draft.item.tokens[index]);
  }

  paint() {
    const { protocol, item } = this.draft;
    this.buttons.forEach((button, n) => {
      button.setAttribute("aria-pressed", !this.kept.includes(this.extent[n]));
      button.classList.toggle("cursor", this.extent[n] === this.cursor);
    });
    this.preview.replaceChildren(...marked(protocol, item, this.kept, [this.mark]));
  }

  keep(indices) {
    this.draft.answers[this.question.name] = indices;
    this.paint();
    this.onChange();
  }

  strike(indices, struck, before = this.kept) {
    const stays = (index) => this.fixed.includes(index) || (indices.includes(index) ? !struck : before.includes(index));
    this.keep(this.extent.filter(stays));
  }

  startDrag(event) {
    const indexAt = ({ clientX, clientY }) => Number(document.elementFromPoint(clientX, clientY)?.dataset.index);
    const [first, before] = [indexAt(event), this.kept];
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
    // The browser took the touch for scrolling.
    addEventListener("pointercancel", () => (drag.abort(), this.keep(before)), drag);
    reach(event);
  }

  /** Return whether the key was one of the editor's. */
  press(key, shift) {
    const at = this.free.indexOf(this.cursor);
    const right = this.draft.item.direction === "rtl" ? -1 : 1;
    const to = { ArrowLeft: at - right, ArrowRight: at + right, Home: 0, End: this.free.length - 1 }[key];
    if (to !== undefined) {
      const passed = this.free.slice(Math.max(Math.min(at, to), 0), Math.max(at, to) + 1);
      // A run keeps doing what its first step did.
      this.striking = shift ? (this.striking ?? this.kept.includes(this.cursor)) : undefined;
      this.cursor = this.free[to] ?? this.cursor;
      this.strike(shift ? passed : [], this.striking);
    } else if (key === " ") {
      this.striking = this.kept.includes(this.cursor);
      this.strike([this.cursor], this.striking);
    } else if (key === "a") this.keep(this.extent);
    else if (key === "r") this.keep(this.draft.suggestion(this.question).kept);
    else return false;
    return true;
  }
}
